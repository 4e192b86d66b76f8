"""Says what a captured conversation was about, and what it left open. Each function needs the caller's transaction."""

import re
from collections.abc import Container, Sequence

from journal.context import Context
from journal.records import exchanges, listing
from journal.records.exchanges import Exchange
from journal.records.filters import Filter
from journal.records.model import Record

# How many of the first requests may be the one that names the task.
OPENING_REQUESTS = 3
# A request no longer than this is a go-ahead or a chore, and names no task.
_LITTLE = 25
# "Shall I?" means nothing alone, so a question keeps the sentences before it that fit in this many characters.
_LEAD_IN = 240
_QUESTION = re.compile(r"？|[?؟][*_)\"']*(?:\s|$)")
_SENTENCE_END = re.compile(r"。|[.!] +(?=[^a-z])")


def opening(thread: Sequence[Exchange]) -> Exchange:
    """Return the exchange that names the task, given a conversation's exchanges from the oldest on."""
    asked = [one for one in thread if one.request] or thread
    return next((one for one in asked[:OPENING_REQUESTS] if len(one.request) > _LITTLE), asked[0])


def ended(exchange: Exchange) -> int:
    """Return when the exchange was last worked on, which can be hours after its request. Only hooks see that."""
    return max(exchange.record.at, exchange.record.updated) if exchange.hooked else exchange.record.at


def is_unanswered(ctx: Context, exchange: Exchange) -> bool:
    """True if its conversation ends with it, and it is a real request that has no answer."""
    return len(exchange.request) > _LITTLE and not exchange.answer and _is_last(ctx, exchange)


def open_question(ctx: Context, exchange: Exchange) -> str:
    """Return the question in the answer's last line, if the conversation ends with that, or else ""."""
    line = exchange.answer.rstrip().rpartition("\n")[2]
    if not (question := _QUESTION.search(line)) or not _is_last(ctx, exchange):
        return ""
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(line, 0, question.start()))]
    return line[next((start for start in starts if question.start() - start <= _LEAD_IN), starts[-1]) :]


def open_steps(ctx: Context, conversation: str) -> list[tuple[Record, str]]:
    """Return the steps of the conversation's plan that are not completed, each after the plan's record."""
    plan = exchanges.plan(ctx, conversation)
    return [(plan, step.text) for step in exchanges.steps_of(plan) if step.status != "completed"] if plan else []


def errors(ctx: Context, period: Filter, conversations: Container[str] | None) -> list[Record]:
    """Return the period's failed commands, newest first: all, or those that last failed in these conversations.

    A failed command belongs to no session, so only its conversation can tie it to one.
    """
    found = listing.every(ctx, period._replace(types=("error",), session=None, automatic=True))
    return [one for one in found if conversations is None or str(one.details.get("conversation")) in conversations]


def _is_last(ctx: Context, exchange: Exchange) -> bool:
    return any(one.record.id == exchange.record.id for one in exchanges.of_conversation(ctx, exchange.conversation, 1))
