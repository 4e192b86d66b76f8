"""Blockers and successors. They are made last, because a record may name one that comes later in its source."""

from typing import NamedTuple

from journal.context import Context
from journal.errors import Conflict, short_repr
from journal.importers.drafts import Draft
from journal.records import lookup, model, store, supersede, todos
from journal.records.model import Record
from journal.sync.report import Report


class Wanted(NamedTuple):
    where: str
    ref: str
    version: str | None
    after: tuple[str, ...]
    successor: str
    is_news: bool


class Links:
    def __init__(self, ctx: Context, report: Report) -> None:
        self._ctx = ctx
        self._report = report
        self._refs: dict[str, str] = {}
        self.wanted: list[Wanted] = []

    def note(self, draft: Draft, stored: Record, is_news: bool) -> None:
        if draft.source_id:
            self._refs[draft.source_id] = stored.ref
        if draft.after or draft.successor:
            version = draft.record.version
            self.wanted.append(Wanted(draft.fields.where, stored.ref, version, draft.after, draft.successor, is_news))

    def make(self, wanted: Wanted) -> None:
        """Completes the imported version, so that importing again finishes an import that was cut short.
        A record that was edited since keeps the links that it has."""
        record = lookup.by_ref(self._ctx, wanted.ref)
        if record is None or record.version != wanted.version:
            return
        if wanted.after:
            blockers = [ref for target in wanted.after if (ref := self._link(wanted, record, target))]
            linked = record._replace(details=model.with_details(record, after=list(dict.fromkeys(blockers))))
        else:
            linked = record._replace(successor=self._link(wanted, record, wanted.successor))
        if linked != record:
            store.overwrite(self._ctx, record, linked)

    def _link(self, wanted: Wanted, record: Record, source_id: str) -> str | None:
        """The ref to link to, if that record exists and closes no loop."""
        target = self._target(record, source_id)
        if target is None:
            problem = "the source has no such record"
        elif target.ref in (record.successor, *record.blockers) or not self._closes_loop(record, target):
            return target.ref
        else:
            problem = "it would close a loop"
        if wanted.is_news:
            self._report.warnings.append(f"{wanted.where}: the link to {short_repr(source_id)} is not made: {problem}")
        return None

    def _target(self, record: Record, source_id: str) -> Record | None:
        """A record of this source, else one that an earlier import put in the same project."""
        if source_id in self._refs:
            return lookup.by_ref(self._ctx, self._refs[source_id])
        earlier = lookup.by_ref(self._ctx, source_id)
        return earlier if earlier and (earlier.kind, earlier.project) == (record.kind, record.project) else None

    def _closes_loop(self, record: Record, target: Record) -> bool:
        # No way leads back to a record that nothing links to. Asking that first keeps a long chain quick.
        linked_to = (
            "SELECT 1 FROM blockers WHERE blocker = ? UNION ALL SELECT 1 FROM records WHERE successor = ? LIMIT 1"
        )
        if record.id != target.id and not self._ctx.db.value(linked_to, (record.ref, record.ref)):
            return False
        if record.kind == "todo":
            return todos.find_cycle(self._ctx, record.ref, [target.ref]) is not None
        try:
            supersede.check_no_loop(self._ctx, record, target)
        except Conflict:
            return True
        return False
