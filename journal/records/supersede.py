"""One event or lesson replacing another."""

from journal.context import Workspace
from journal.errors import Conflict
from journal.records import lookup, model, store
from journal.records.model import Record
from journal.util import refs


def supersede(ws: Workspace, old: Record, new: Record, reason: str | None = None) -> Record:
    check_no_loop(ws, old, new)
    return store.revise(ws, old, status="superseded", successor=new.ref, details=model.with_details(old, reason=reason))


def check_no_loop(ws: Workspace, old: Record, new: Record) -> None:
    if old.id == new.id:
        raise Conflict(f"{old.ref} cannot replace itself")
    path = [new.ref]
    for later in _successors(ws, new):
        path.append(later.ref)
        if later.id == old.id:
            raise Conflict(f"that would make a loop of replacements: {refs.chain([old.ref, *path])}")


def refuse_if_replaced(ws: Workspace, old: Record) -> None:
    """Replacing a record twice would leave two successors that both seem to stand."""
    standing = latest(ws, old)
    if standing is not None and standing.id != old.id:
        raise Conflict(f"{old.ref} is already replaced by {standing.ref}; replace that one instead")


def latest(ws: Workspace, record: Record) -> Record | None:
    """What stands in the record's place: itself, its last successor, or nothing if that is gone."""
    if record.status == "superseded":
        record = next((later for later in _successors(ws, record) if later.status != "superseded"), record)
    return None if record.status in model.RETIRED or record.forgotten else record


def predecessors(ws: Workspace, record: Record) -> list[Record]:
    return lookup.select(
        ws,
        "WHERE successor IN (SELECT ? UNION SELECT alias FROM aliases WHERE record = ?) "
        "AND status = 'superseded' AND NOT forgotten ORDER BY at, id",
        (record.ref, record.id),
    )


def _successors(ws: Workspace, record: Record) -> list[Record]:
    chain, seen = [], {record.id}
    while record.successor and (later := lookup.by_ref(ws, record.successor)) and later.id not in seen:
        chain.append(record := later)
        seen.add(later.id)
    return chain
