"""Replaces an event, a lesson or a rule with another, and follows chains of replacements."""

from journal.context import Context
from journal.errors import Conflict
from journal.records import lookup, model, projects, store
from journal.records.model import Record
from journal.util import refs


def supersede(ctx: Context, old: Record, new: Record, reason: str | None = None) -> Record:
    """Mark `old` as replaced by `new`, and return it."""
    check_no_loop(ctx, old, new)
    return store.revise(
        ctx, old, status="superseded", successor=new.ref, details=model.with_details(old, reason=reason)
    )


def context_of(ctx: Context, replaced: Record | None) -> Context:
    """Return the context in which to write a record's replacement, so that it stays in that record's project."""
    if replaced is None or replaced.home in (model.EVERYWHERE, ctx.project):
        return ctx
    return ctx.for_project(projects.name_of(ctx.db, replaced.project))


def check_no_loop(ctx: Context, old: Record, new: Record) -> None:
    """Raise Conflict if replacing `old` by `new` would make a loop."""
    if old.id == new.id:
        raise Conflict(f"{old.ref} cannot replace itself")
    path = [new.ref]
    for later in _successors(ctx, new):
        path.append(later.ref)
        if later.id == old.id:
            raise Conflict(f"that would make a loop of replacements: {refs.chain([old.ref, *path])}")


def refuse_if_replaced(ctx: Context, old: Record) -> None:
    """Raise Conflict if another record stands in this one's place.

    Replacing a record twice would leave two successors that both seem to stand.
    """
    standing = latest(ctx, old)
    if standing is not None and standing.id != old.id:
        raise Conflict(f"{old.ref} is already replaced by {standing.ref}; replace that one instead")


def latest(ctx: Context, record: Record) -> Record | None:
    """Return what stands in the record's place: itself, its last successor, or nothing if that is gone."""
    if record.status == "superseded":
        record = next((later for later in _successors(ctx, record) if later.status != "superseded"), record)
    return None if record.status in model.RETIRED or record.forgotten else record


def predecessors(ctx: Context, record: Record, *, forgotten: bool = False) -> list[Record]:
    """Return the records that this one replaced, oldest first. `forgotten` includes those too."""
    return lookup.select(
        ctx,
        "WHERE successor IN (SELECT ? UNION SELECT alias FROM aliases WHERE record = ?) "
        "AND status = 'superseded' AND (? OR NOT forgotten) ORDER BY at, id",
        (record.ref, record.id, forgotten),
    )


def chain(ctx: Context, record: Record, limit: int) -> list[Record]:
    """Return the record between those that it replaced and those that replaced it, at most `limit` on either side."""
    found = {record.id: record}
    for later in (frontier := [record]):
        earlier = [one for one in predecessors(ctx, later) if one.id not in found][: limit + 1 - len(found)]
        found |= {one.id: one for one in reversed(earlier)}
        frontier += earlier
    after = (one for one in _successors(ctx, record)[:limit] if not one.forgotten and one.id not in found)
    return [*reversed(found.values()), *after]


def leads_to(ctx: Context, record: Record, other: Record) -> bool:
    """True if `other` is this record, or replaces it directly or through others."""
    return other.id in (record.id, *(later.id for later in _successors(ctx, record)))


def _successors(ctx: Context, record: Record) -> list[Record]:
    chain, seen = [], {record.id}
    while record.successor and (later := lookup.by_ref(ctx, record.successor)) and later.id not in seen:
        chain.append(record := later)
        seen.add(later.id)
    return chain
