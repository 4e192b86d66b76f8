"""Forgetting and restoring a record, with what follows for the records that it replaced and for a session's own."""

from journal.context import Context
from journal.conversations import store as conversations
from journal.records import lineage, listing, lookup, model, store, supersede, todos
from journal.records.filters import Filter
from journal.records.model import Record


def forget(ctx: Context, record: Record, along_with: Record | None = None) -> Record:
    """Hide a record. What it replaced stands again, and a session takes its decisions and open todos along."""
    if record.kind == "session":
        # The newest first, so that each in a chain of replacements stands when its turn comes.
        for own in _of_session(ctx, record, forgotten=False):
            forget(ctx, lookup.by_id(ctx, own.id), record)
    details = model.with_details(record, forgotten_with=along_with.ref) if along_with else record.details
    return _reinstate_predecessors(ctx, store.revise(ctx, record, forgotten=1, details=details))


def restore(ctx: Context, record: Record) -> Record:
    """Bring a record back, and undo all that followed from forgetting it."""
    if record.kind == "session":
        for own in reversed(_of_session(ctx, record, forgotten=True)):
            if own.details.get("forgotten_with") == record.ref:
                restore(ctx, lookup.by_id(ctx, own.id))
    details = model.with_details(record, forgotten_with=None) if "forgotten_with" in record.details else record.details
    restored = store.revise(ctx, record, forgotten=0, details=details)
    waiting = [restored]
    while waiting:
        later = lookup.by_id(ctx, waiting.pop().id)
        for ref in later.details.get("reinstated", ()):
            earlier = lookup.by_ref(ctx, ref)
            if earlier and earlier.status == "active" and not supersede.leads_to(ctx, later, earlier):
                waiting.append(supersede.supersede(ctx, earlier, later))
        if "reinstated" in later.details:
            store.revise(ctx, later, details=model.with_details(later, reinstated=None))
    return lookup.by_id(ctx, record.id)


def purge(ctx: Context, record: Record) -> None:
    """Erase a record, with the same effect on others as forgetting it. An exchange takes its whole turn along."""
    if record.conversation and record.type == "exchange":
        for part in conversations.of_turn(ctx, record):
            store.purge(ctx, part)
    record = forget(ctx, record)
    for earlier in supersede.predecessors(ctx, record, forgotten=True):
        store.revise(ctx, earlier, successor=record.successor)
    purge_alone(ctx, record)


def purge_alone(ctx: Context, record: Record, at: int | None = None) -> None:
    """Erase a record, and change no other but to take a session's name out of it."""
    store.purge(ctx, record, at)
    if record.kind == "session":
        naming = "SELECT record FROM versions WHERE json_extract(content, '$.session') = ?2"
        query = f"SELECT id FROM records WHERE project = ?1 AND (session = ?2 OR id IN ({naming}))"
        for record_id in ctx.db.column(query, (record.project, record.name)):
            _leave_session(ctx, lookup.by_id(ctx, record_id), model.given(str(record.name)))


def _leave_session(ctx: Context, record: Record, name: str) -> None:
    """Take a session's name out of a record and its history."""
    parents = lineage.parents_of(ctx, record)
    for one in (*store.history(ctx, record), record):
        if model.unmasked(one).session != name:
            continue
        left = lineage.Version.of(one, parents).without_session(stands=one is record)
        without = one._replace(session=None, version=one.version and left.id)
        if one is record:
            # A captured record has no versions, and its later state stands.
            store.overwrite(ctx, record, without._replace(updated=record.updated + bool(record.automatic)))
        else:
            store.remove_version(ctx, record, left.id)
            keep = store.keep_overruled if left.id in left.parents else store.keep_version
            keep(ctx, without)


def _reinstate_predecessors(ctx: Context, forgotten: Record) -> Record:
    """Let what a forgotten record replaced stand again, unless a third has replaced that record in turn."""
    waiting = [] if forgotten.status == "superseded" else [forgotten]
    while waiting:
        later = waiting.pop()
        if earlier := supersede.predecessors(ctx, later, forgotten=True):
            store.revise(ctx, later, details=model.with_details(later, reinstated=[one.ref for one in earlier]))
        for one in earlier:
            one = store.revise(ctx, one, status="active", successor=None, details=model.with_details(one, reason=None))
            if one.forgotten:
                waiting.append(one)
    return lookup.by_id(ctx, forgotten.id)


def _of_session(ctx: Context, session: Record, *, forgotten: bool) -> list[Record]:
    own = Filter((session.project,), session=session.name, forgotten=forgotten)
    found = [
        *listing.every(ctx, own._replace(kinds=("event",), types=("decision",))),
        *listing.every(ctx, own._replace(kinds=("todo",), statuses=todos.OPEN)),
    ]
    return [record for record in found if not record.shared_file]  # those are the team's now
