"""Puts a turn together again, in order, and says what a conversation is called."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from journal.context import Context
from journal.conversations import open_ends, store
from journal.conversations.model import Exchange, Role, Step, StepKind
from journal.conversations.open_ends import Thread
from journal.records.model import Record
from journal.text import markdown
from journal.text.words import shorten

_TITLE = 100


class Moment(NamedTuple):
    """One thing that was said or done in a turn."""

    kind: Role | StepKind | Literal["subagent"]
    at: int
    text: str
    step: Step | None = None


def title(thread: Thread) -> str:
    """Return the name that the host gave the conversation, or else the gist of the request that set its task."""
    named = (one.record.details.get("title") for one in (thread.last, *thread.first))
    opening = open_ends.opening(thread.first)
    given = next((name for name in named if isinstance(name, str)), "")
    return shorten(given, _TITLE) or markdown.gist(open_ends.title_of(opening.request) or opening.answer, _TITLE)


def moments(ctx: Context, exchange: Exchange, reports: Sequence[Record]) -> list[Moment]:
    """Return all of a turn, given its subagents' reports. The request comes first, and the last answer last."""
    said = [Moment(part.role, part.at, part.text) for part in exchange.parts]
    done = [Moment(step.kind, step.at, step.text, step) for step in store.steps(ctx, exchange.record)]
    done += [Moment("subagent", report.at, report.text) for report in reports]
    first = 1 if exchange.request else 0
    last = len(said)
    while last > first and not exchange.parts[last - 1].is_users and (last == len(said) or said[last].kind == "aside"):
        last -= 1
    return [*said[:first], *sorted([*done, *said[first:last]], key=lambda moment: moment.at), *said[last:]]
