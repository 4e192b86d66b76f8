"""How far a record can be relied on. The facts are gathered here, and whatever shows them chooses only the words."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.records import citations, evidence, todos
from journal.records.citations import Staleness
from journal.records.model import Record
from journal.records.trust import Evidence


class Standing(NamedTuple):
    stale: Staleness
    evidence: Evidence = Evidence()  # of a lesson
    label: str = ""  # of its trust
    blockers: Sequence[Record] = ()  # the open todos that a todo waits for
    deferred_until: str | None = None
    claimed_by: str | None = None  # the session whose claim holds
    has_lapsed: bool = False  # it is in progress, but its claim no longer holds


def of(ctx: Context, record: Record, *, check_files: bool = True) -> Standing:
    # What was captured only tells what happened, which stays true when its files change.
    stale = citations.check(ctx, record) if check_files and not record.automatic else Staleness([], [])
    if record.kind == "lesson":
        return Standing(stale, evidence.of(ctx.db, record), evidence.label(ctx.db, record))
    if record.kind != "todo":
        return Standing(stale)
    is_held = todos.is_held(ctx, record)
    return Standing(
        stale,
        blockers=todos.open_blockers(ctx, record),
        deferred_until=todos.deferred_until(ctx, record),
        claimed_by=record.claimant if is_held else None,
        has_lapsed=record.status == "in_progress" and not is_held,
    )
