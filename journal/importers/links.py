"""Links imported records to their blockers and successors. It runs last, since a target may come later."""

from collections.abc import Callable
from typing import NamedTuple

from journal.context import Context
from journal.errors import Conflict, short_repr
from journal.importers.drafts import Draft, Waits
from journal.records import interop, lookup, model, store, supersede, todos
from journal.records.model import Record
from journal.sync.report import Report


class Pending(NamedTuple):
    """The links that one imported version asks for, by the source's own ids."""

    where: str
    ref: str
    version: str | None
    after: tuple[str, ...]
    waits: Callable[[], Waits] | None
    successor: str
    is_changed: bool


class Links:
    """The links that one source asks for, gathered while its records are stored."""

    def __init__(self, ctx: Context, report: Report) -> None:
        self._ctx = ctx
        self._report = report
        self._refs: dict[str, str] = {}
        self.pending: list[Pending] = []

    def collect(self, draft: Draft, stored: Record, is_changed: bool) -> None:
        """Remember a stored record as a possible target, and the links that it asks for."""
        if draft.source_id:
            self._refs[draft.source_id] = stored.ref
        if draft.after or draft.waits or draft.successor:
            where, version = draft.fields.where, draft.record.version
            self.pending.append(
                Pending(where, stored.ref, version, draft.after, draft.waits, draft.successor, is_changed)
            )

    def make(self, pending: Pending) -> None:
        """Add the links to the imported version itself, so that importing again finishes an interrupted import.
        A record that was edited since keeps the links that it has."""
        record = lookup.by_ref(self._ctx, pending.ref)
        if record is None or record.version != pending.version:
            return
        if pending.successor:
            linked = record._replace(successor=self._link(pending, record, pending.successor))
        else:
            after, until = pending.waits() if pending.waits else Waits(pending.after)
            blockers = dict.fromkeys(ref for target in after if (ref := self._link(pending, record, target)))
            linked = record._replace(details=model.with_details(record, after=list(blockers), until=until))
        if linked != record:
            store.overwrite(self._ctx, record, linked)
            if not pending.is_changed:
                self._report.skipped -= 1
                self._report.updated += 1

    def _link(self, pending: Pending, record: Record, source_id: str) -> str | None:
        """Return the ref to link to, if that record exists and closes no loop."""
        target = self._target(record, source_id)
        if target is None:
            problem = "the source has no such record"
        elif target.ref in (record.successor, *record.blockers) or not self._closes_loop(record, target):
            return target.ref
        else:
            problem = "it would close a loop"
        if pending.is_changed:
            self._report.warnings.append(f"{pending.where}: the link to {short_repr(source_id)} is not made: {problem}")
        return None

    def _target(self, record: Record, source_id: str) -> Record | None:
        """Return the record with that id: of this source, else of an earlier import into the project."""
        if source_id in self._refs:
            return lookup.by_ref(self._ctx, self._refs[source_id])
        earlier = lookup.by_ref(self._ctx, source_id)
        return earlier if earlier and (earlier.kind, earlier.project) == (record.kind, record.project) else None

    def _closes_loop(self, record: Record, target: Record) -> bool:
        # No way leads back to a record that nothing links to. Asking that first keeps a long chain quick.
        if record.id != target.id and not interop.is_linked_to(self._ctx, record):
            return False
        if record.kind == "todo":
            return todos.find_cycle(self._ctx, record.ref, [target.ref]) is not None
        try:
            supersede.check_no_loop(self._ctx, record, target)
        except Conflict:
            return True
        return False
