"""Events: what happened, in order."""

from collections.abc import Mapping, Sequence
from typing import Any

from journal.context import Context
from journal.records import citations, listing, lookup, model, sessions, store, supersede
from journal.records.filters import Filter
from journal.records.model import Record

MEANINGFUL_TYPES = ("decision", "failure", "checkpoint", "milestone", "error", "note")
# These note their branch, for a recap of it.
_OF_A_BRANCH = ("decision", "failure", "milestone")
_MAX_MISDATED = 20


def known_type(given: str) -> str:
    """Return a type with meaning in its own spelling ("Decision" is "decision"); any other as it is."""
    spelled = given.strip().lower()
    return spelled if spelled in MEANINGFUL_TYPES else given


def log(
    ctx: Context,
    text: str,
    *,
    event_type: str | None = None,
    session: str | None = None,
    tags: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    replaces: str | None = None,
    author: str | None = None,
    at: int | None = None,
    details: Mapping[str, Any] = model.NO_DETAILS,
) -> Record:
    """Store an event in the session as it is given; `sessions.enter` chooses one.

    A checkpoint notes the branch and commit under details["git"].
    """
    replaced = lookup.resolve(ctx, replaces, "event") if replaces else None
    if replaced:
        supersede.refuse_if_replaced(ctx, replaced)
    if event_type is None:
        # As a note, a decision's replacement would be missing from the decisions that stand.
        event_type = replaced.type if replaced else "note"
    if files or event_type == "decision":
        is_decision = event_type == "decision"
        cited = citations.cite(ctx, files or (), text if is_decision else None, is_decision=is_decision)
        details = {**details, **cited}
    if event_type == "checkpoint" and at is None and (head := ctx.checkout.head()):
        details = {**details, "git": head}
    elif event_type in _OF_A_BRANCH and at is None and not ctx.clock.fixed and (branch := sessions.branch_here(ctx)):
        details = {**details, "branch": branch}
    project, now = ctx.project, ctx.clock.now()
    draft = Record(
        "event",
        project,
        model.home_of(project, replaced.scope if replaced else None),
        text,
        status="active",
        type=event_type,
        session=session,
        author=author,
        created=now if at is None else at,
        updated=now,
        tags=store.clean_tags(tags),
        details=details,
    )
    event = store.create(ctx, draft)
    if replaced:
        supersede.supersede(ctx, replaced, event)
    return event


def latest(ctx: Context, filter_: Filter, count: int = 1) -> list[Record]:
    """Return the events that happened last, newest first. One dated in the future gets the time of its writing."""
    now = ctx.clock.now()
    ahead = listing.page(ctx, filter_._replace(since=now + 1), _MAX_MISDATED)
    past = listing.page(ctx, filter_._replace(until=now), count + _MAX_MISDATED)
    dated = [event._replace(at=min(event.at, _written_at(ctx, event, now))) for event in ahead + past]
    return sorted(dated, key=lambda event: (event.at, event.id), reverse=True)[:count]


def _written_at(ctx: Context, event: Record, now: int) -> int:
    """Return when the event was stored. If a wrong clock stamped it, that was just before the next sound one."""
    if event.updated <= now:
        return event.updated
    following = lookup.first(
        ctx, "NOT INDEXED WHERE id > ? AND kind = 'event' AND updated <= ? ORDER BY id", (event.id, now)
    )
    return following.updated - 1 if following else now


def neighbours(ctx: Context, event: Record, count: int) -> tuple[list[Record], list[Record]]:
    """Return the events just before and just after it in its session, in order."""
    if event.session is None:
        return [], []
    session, cursor = Filter((event.home,), ("event",), session=event.session), listing.cursor_after(event)
    before = listing.page(ctx, session, count, cursor)
    return before[::-1], listing.page(ctx, session, count, cursor, oldest_first=True)
