"""Asks the operations for what the page has room for. Each list has its own limit, so none can push out another."""

from typing import NamedTuple

from journal.context import Context
from journal.operations import attention, entries, review, sharing
from journal.operations.entries import Listing
from journal.operations.reading import View
from journal.operations.review import ReviewItem
from journal.operations.sharing import SharedFolder
from journal.operations.work import Conversation, FailedCommand, Overview, Session
from journal.records.model import Kind

MAX_STANDING = 1000  # decisions, dead ends, rules, and the open todos of each state
MAX_CLOSED_TODOS = 500
MAX_OTHERS = 300
MAX_RETIRED = 100
MAX_NEEDS = 200  # under each heading
# Each list of records, with its kind, type and status as `journal list` takes them.
LISTS: dict[str, tuple[Kind, str | None, str | None]] = {
    "rule": ("rule", None, None),
    "decision": ("event", "decision", "active"),
    "failure": ("event", "failure", "active"),
    "lesson": ("lesson", None, None),
    "fact": ("fact", None, None),
    "document": ("document", None, None),
    "note": ("note", None, None),
    "error": ("event", "error", "active"),
    "commit": ("event", "commit", None),
}
_RETIRED = {
    "rule": ["superseded"],
    "decision": ["superseded"],
    "failure": ["superseded"],
    "lesson": ["superseded", "archived"],
}
_LONG_LISTS = ("rule", "decision", "failure")
# One number for each session or conversation, from the first on: how many of its events or exchanges it shows.
_EVENTS = [100] * 5 + [20] * 25 + [5] * 170
_EXCHANGES = [40] * 5 + [10] * 25 + [3] * 70


class Contents(NamedTuple):
    """Everything that the page shows."""

    project: str
    now: int
    view: View
    waiting: list[ReviewItem]
    recently: int  # how far back its questions and plans go, where no period is given
    folder: SharedFolder
    failed: list[FailedCommand]
    sessions: list[Session]
    session_count: int
    conversations: list[Conversation]
    conversation_count: int
    activity: list[tuple[int, str, int]]
    todos: dict[str, Listing]  # by state
    open_todos: int
    standing: dict[str, Listing]  # by kind, and events by type
    retired: dict[str, list[Listing]]


def gather(ctx: Context, view: View) -> Contents:
    """Read the page's contents, all as of one moment."""
    folder = sharing.contents(ctx)
    with ctx.db.read():
        work = Overview(ctx, view)
        failed, outside = work.failed_commands(MAX_OTHERS), work.outside_sessions(_EVENTS[0])
        # What is still to do matters however long ago it was noted.
        todos = {
            one: entries.listed(ctx, view.any_age, MAX_STANDING, "todo", status=one) for one in entries.OPEN_STATES
        }
        todos |= {one: entries.listed(ctx, view, MAX_CLOSED_TODOS, "todo", status=one) for one in entries.CLOSED_STATES}
        return Contents(
            ctx.project_name,
            ctx.clock.now(),
            view,
            review.review(ctx, view),
            attention.recently(ctx),
            folder,
            failed,
            work.sessions(_EVENTS) + ([outside] if outside else []),
            work.session_count,
            work.conversations(_EXCHANGES),
            work.conversation_count,
            list(work.activity()),
            todos,
            entries.listed(ctx, view.any_age, 0, "todo", status="open").total,
            {name: standing(ctx, view, name, MAX_STANDING if name in _LONG_LISTS else MAX_OTHERS) for name in LISTS},
            {name: retired(ctx, view, name, MAX_RETIRED) for name in LISTS},
        )


def standing(ctx: Context, view: View, name: str, limit: int) -> Listing:
    """Return the records of one of `LISTS` that stand."""
    # A rule holds for every session, however old it is.
    return entries.listed(ctx, View(options=view.options) if name == "rule" else view, limit, *LISTS[name])


def retired(ctx: Context, view: View, name: str, limit: int) -> list[Listing]:
    """Return those that were replaced, and those that were archived."""
    kind, event_type, _ = LISTS[name]
    return [entries.listed(ctx, view, limit, kind, event_type, status) for status in _RETIRED.get(name, ())]
