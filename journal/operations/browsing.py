"""What a person pages through: conversations, the turns around one, and what agents are told.

Each reads no more than it returns, however large the journal is, and holds for the caller's transaction.
"""

from typing import NamedTuple

from journal import limits, resume
from journal.capture import waiting
from journal.context import Context
from journal.conversations import capturing, reading, store
from journal.conversations.model import Conversation, Exchange
from journal.conversations.open_ends import Thread
from journal.conversations.reading import Moment
from journal.errors import NotFound
from journal.operations import conversations
from journal.records import lookup, projects, reminders, supersede
from journal.records.filters import Filter
from journal.records.model import EVERYWHERE, Record
from journal.team import shared

# How many turns, or conversations, lead up to the one that was asked for.
_LEAD_IN = 2


class Titled(NamedTuple):
    conversation: Conversation
    title: str


class Shelf(NamedTuple):
    """One page of the list of conversations, and the refs with which the pages before and after it start."""

    conversations: list[Titled]
    newer: str | None
    older: str | None


class Stretch(NamedTuple):
    """Turns in a row, and the refs around which to read the stretches before and after them, and the last turn."""

    turns: list[tuple[Exchange, list[Moment]]]
    earlier: str | None
    later: str | None
    last: str


class Told(NamedTuple):
    mode: capturing.Mode
    digest: str
    replies: list[tuple[reminders.Reply, list[Record]]]  # each with the records that it named


def catch_up(ctx: Context) -> None:
    """Take in what hooks left waiting and what shared files say, as opening a journal does. It needs no transaction."""
    if ctx.db.exists:
        waiting.take_all(ctx, wait_seconds=0)
        # Only what can never write needs a copy. A busy journal is tried again at the next call.
        (shared.follow if ctx.db.read_only else shared.try_to_follow)(ctx)


def titled(ctx: Context, conversation: Conversation) -> Titled:
    return Titled(conversation, reading.title(Thread(ctx, conversation)))


def title_of(ctx: Context, given: str) -> str:
    """Return the title of a conversation, named as `conversations.find` takes it, or "" if none of it is left."""
    try:
        return titled(ctx, conversations.find(ctx, given)).title
    except NotFound:
        return ""


def shelf(
    ctx: Context,
    size: int,
    start: Conversation | None = None,
    holding: Conversation | None = None,
    host: str | None = None,
    branch: str | None = None,
) -> Shelf:
    """Return the conversations from `start` on, or else the newest, or else those around the one to be held."""

    def newer_than(one: Conversation, limit: int) -> list[Conversation]:
        return store.latest(ctx, limit, host=host, branch=branch, start=one, backwards=True)

    if holding and not start and len(before := newer_than(holding, size)) == size:
        start = before[_LEAD_IN - 1]
    found = store.latest(ctx, size + 1, host=host, branch=branch, start=start)
    newer = newer_than(start, size) if start else []
    return Shelf(
        [titled(ctx, one) for one in found[:size]],
        newer[-1].ref if newer else None,
        found[size].ref if len(found) > size else None,
    )


def stretch(ctx: Context, conversation: Conversation, at: Record | None, size: int) -> Stretch:
    """Return so many turns from the start, or from just before one of its exchanges, which may be forgotten."""
    before: list[Record] = []
    if at:
        before, after = store.around(ctx, at, size)
        found = [Exchange(one) for one in (*before[-_LEAD_IN:], at, *after) if not one.forgotten]
    else:
        among = Filter((conversation.project,))
        found = store.exchanges(ctx, conversation.id, size + 1, oldest_first=True, among=among)
    return Stretch(
        [(one, reading.moments(ctx, one)) for one in found[:size]],
        before[0].ref if len(before) > _LEAD_IN else None,
        found[size].record.ref if len(found) > size else None,
        Thread(ctx, conversation).last.record.ref,
    )


def turn_of(ctx: Context, record: Record) -> Record | None:
    """Return the exchange in whose turn the record is read, if it is part of one."""
    if not record.conversation or record.forgotten:
        return None
    if record.type in ("plan", "subagent"):
        return next(iter(store.around(ctx, record, 1)[0]), None)
    return turn if (turn := store.exchange_of(ctx, record)).type == "exchange" else None


def replaced_by(ctx: Context, record: Record) -> list[Record]:
    """Return the records that this one replaced, and that may stand again without it."""
    return supersede.predecessors(ctx, record)


def told(ctx: Context, limit: int) -> Told:
    """Return the digest that a new agent would get now, and the latest reminders and stops."""
    digest = resume.for_hook(ctx, None, None, limits.DIGEST, lambda _: 0)
    replies = [
        (reply, [one for ref in reply.refs if (one := lookup.by_ref(ctx, ref))])
        for reply in reminders.latest(ctx, limit)
    ]
    return Told(capturing.mode(ctx), digest.text if digest else "", replies)


def other_project(ctx: Context, home: int) -> str | None:
    """Return the name of the project in which something shows, unless it shows in this one."""
    return None if home in (EVERYWHERE, ctx.project) else projects.name_of(ctx.db, home)
