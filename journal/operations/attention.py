"""Chooses what is open in a period, a session or a branch, and lets a person dismiss it."""

from typing import NamedTuple

from journal.context import Context
from journal.conversations import open_ends
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.conversations.open_ends import Failing, OpenEnds
from journal.errors import InvalidArgument, short_repr
from journal.records import lookup, store
from journal.records.model import Record
from journal.util import times

_RECENT = 7 * times.DAY


class LeftOpen(NamedTuple):
    """Each list is newest first."""

    failing: list[Failing]
    ends: list[OpenEnds]  # of the conversations that left anything open


def left_open(
    ctx: Context, since: int | None, until: int | None, session: str | None = None, branch: str | None = None
) -> LeftOpen:
    """Return what the conversations of a period left open, and the checks that fail, however long ago they ran."""

    def is_chosen(exchange: Record, on: str) -> bool:
        return session in (None, exchange.session) and branch in (None, on) and (until is None or exchange.at <= until)

    branches = open_ends.Branches(ctx)
    every = open_ends.of_each(ctx, conversations.latest(ctx, -1, since=since, until=until, branch=branch), branches)
    ends = (one for one in every if is_chosen(one.last.record, one.last.branch))
    return LeftOpen(
        [one for one in open_ends.failing(ctx, None, branches) if is_chosen(one.turn, one.run.branch)],
        [one for one in ends if one.question or one.is_unanswered or one.left_to_do],
    )


def recently(ctx: Context) -> int:
    """Return how far back to look when no period is given. Older questions and plans were settled out of sight."""
    now = ctx.clock.now()
    return min([now, *(one.ended for one in conversations.latest(ctx, 1))]) - _RECENT


def dismiss(
    ctx: Context, ref: str, check: str | None = None, *, keep_checks: bool = False, undo: bool = False
) -> Record:
    """Wave aside one failing check of an exchange, or else all of them, its question and its lack of an answer.

    `keep_checks` leaves the checks as they are. `undo` brings back what the same choice would wave aside.
    """
    if check is not None and keep_checks:
        raise InvalidArgument("name a check or keep the checks, not both")
    with ctx.db.write():
        record = lookup.resolve(ctx, ref, "event")
        if not (record.conversation or (record.automatic and record.type == "error")):  # format 1 names none
            raise InvalidArgument(f"{record.ref} is no exchange; `journal forget` drops other records")
        before = set(Exchange(record).dismissed)
        checks = before if undo else {one.run.command for one in open_ends.failing(ctx) if one.turn.id == record.id}
        if check is not None and (check == open_ends.TURN or check not in checks):
            state = "was dismissed" if undo else "is failing; `journal review` lists them"
            raise InvalidArgument(f"no check {short_repr(check)} of {record.ref} {state}")
        chosen = {check} if check else {open_ends.TURN, *(() if keep_checks else checks)}
        return store.curate(ctx, record, dismissed=sorted(before - chosen if undo else before | chosen))
