"""Asks the operations for what the page has room for. Each list has its own limit, so none can push out another."""

from typing import NamedTuple

from journal.context import Context
from journal.operations import attention, entries, review, sharing
from journal.operations.entries import Listing
from journal.operations.reading import View
from journal.operations.review import ReviewItem
from journal.operations.sharing import SharedFolder
from journal.operations.work import Conversation, FailedCommand, Session, Work

MAX_STANDING = 1000  # decisions, dead ends, rules, and the open todos of each state
MAX_CLOSED_TODOS = 500
MAX_OTHERS = 300
MAX_RETIRED = 100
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
        work = Work(ctx, view)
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
            _standing(ctx, view),
            _retired(ctx, view),
        )


def _standing(ctx: Context, view: View) -> dict[str, Listing]:
    return {
        "decision": entries.listed(ctx, view, MAX_STANDING, "event", "decision", "active"),
        "failure": entries.listed(ctx, view, MAX_STANDING, "event", "failure", "active"),
        "error": entries.listed(ctx, view, MAX_OTHERS, "event", "error", "active"),
        "commit": entries.listed(ctx, view, MAX_OTHERS, "event", "commit"),
        # A rule holds for every session, however old it is.
        "rule": entries.listed(ctx, View(options=view.options), MAX_STANDING, "rule"),
        "lesson": entries.listed(ctx, view, MAX_OTHERS, "lesson"),
        "fact": entries.listed(ctx, view, MAX_OTHERS, "fact"),
        "document": entries.listed(ctx, view, MAX_OTHERS, "document"),
        "note": entries.listed(ctx, view, MAX_OTHERS, "note"),
    }


def _retired(ctx: Context, view: View) -> dict[str, list[Listing]]:
    return {
        "decision": [entries.listed(ctx, view, MAX_RETIRED, "event", "decision", "superseded")],
        "failure": [entries.listed(ctx, view, MAX_RETIRED, "event", "failure", "superseded")],
        "rule": [entries.listed(ctx, view, MAX_RETIRED, "rule", status="superseded")],
        "lesson": [entries.listed(ctx, view, MAX_RETIRED, "lesson", status=one) for one in ("superseded", "archived")],
    }
