"""Merges an export into a journal.

Each step gives the same result in any order and however often, so a merge that was cut short is finished by
running it again, and journals that swap exports end up alike.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from journal.context import Context, Progress
from journal.conversations.model import PAGE
from journal.conversations.store import exchange_of
from journal.errors import InvalidArgument, short_repr
from journal.records import batches, conflicts, evidence, forgetting, lineage, lookup, model, projects, store
from journal.records.model import Record
from journal.storage import compression, erasing
from journal.sync import cycles, merge_projects, merge_records, steps
from journal.sync.export_format import OutcomeLine, ProjectLine, RecordLine, TombstoneLine
from journal.sync.report import Report
from journal.sync.steps import Part, Step
from journal.util import refs


class Arrival(NamedTuple):
    """A record or a tombstone that was merged."""

    ref: str
    is_all: bool  # the journal knows no more of it than the export did
    was_started: bool = False  # it is a todo that was set in progress there
    changed: Record | None = None  # the record, if it is new here or now says something else


class _Extent(NamedTuple):
    """How much is known of a record. A merge only adds, so what it leaves equal here it has left as it was."""

    identity: tuple[object, ...]
    content: dict[str, Any]
    aliases: list[str]
    lines: int  # its earlier versions and outcomes

    @staticmethod
    def of(record: Record, aliases: list[str], lines: int) -> "_Extent":
        active = record.created if record.kind == "event" else record.at
        return _Extent(
            (record.ref, record.version_id, record.updated, active), model.content_of(record), aliases, lines
        )


def merge_export(
    ctx: Context, values: Iterator[tuple[int, Any]], report: Report, progress: Progress | None = None
) -> None:
    """Merge an export, given each line's number and value from the first on.

    A line that is wrong goes into the report.
    """
    merger = Merger(ctx, report)
    merger.merge(values, progress)
    merger.finish()


def _scrub(ctx: Context, report: Report) -> None:
    if not erasing.scrub(ctx.db):
        report.warnings.append("purged text is still in the file's bytes; run `journal doctor` to erase it")


def _sessions(history: Iterable[Record]) -> set[tuple[str, str | None]]:
    return {(version.version_id, model.unmasked(version).session) for version in history}


class Merger:
    """Merges any number of exports, and then `finish` sees to what depends on all of them.

    `on_arrival` is called in the transaction that merges a record or a tombstone.
    """

    def __init__(self, ctx: Context, report: Report, on_arrival: Callable[[Arrival], None] | None = None) -> None:
        self._ctx, self._report, self._on_arrival = ctx, report, on_arrival
        self._has_links = False
        # What was said of each record's conflicts. A later export may settle them.
        self._conflicts: dict[int, list[str]] = {}
        with ctx.db.read():
            self._namesakes = merge_projects.namesake_warnings(ctx)

    def merge(self, values: Iterator[tuple[int, Any]], progress: Progress | None = None) -> None:
        batches.write_each(self._ctx, steps.read(values, self._report), self._take, progress, steps.size_of)

    def finish(self) -> None:
        ctx, report = self._ctx, self._report
        with ctx.db.write():
            for record in lookup.by_ids(ctx, self._conflicts).values():
                report.warnings += [new for new in self._describe(record) if new not in self._conflicts[record.id]]
            report.warnings += [new for new in merge_projects.namesake_warnings(ctx) if new not in self._namesakes]
            for source, target in cycles.break_cycles(ctx) if self._has_links else ():
                report.warnings.append(f"{source} lost its link to {target}, the newest in a cycle")
            if erasing.is_pending(ctx.db):
                ctx.db.afterwards(lambda: _scrub(ctx, report))

    def _take(self, step: Step) -> None:
        if listed := [line for _, line, _ in step if isinstance(line, ProjectLine)]:
            merge_projects.merge_projects(self._ctx, listed)
        elif isinstance(step[0].line, TombstoneLine):
            for line in (part.line for part in step if isinstance(part.line, TombstoneLine)):
                project = self._project(line.project)
                self._report.updated += self._apply_tombstone(line.ref, project, line.at)
                if self._on_arrival:
                    self._on_arrival(Arrival(line.ref, lookup.tombstone(self._ctx, line.ref) == (line.at, project)))
        else:
            with self._reporting(step[0]):
                self._take_record(step)

    @contextmanager
    def _reporting(self, part: Part) -> Iterator[None]:
        try:
            yield
        except InvalidArgument as error:
            self._report.errors.append(f"line {part.number}: {error}")

    def _project(self, uid: str) -> int:
        project = projects.by_uid(self._ctx.db, uid)
        if project is None:
            project = merge_projects.placeholder_project(self._ctx, uid)
            self._report.warnings.append(f"no line gives the project {short_repr(uid)}, so its id is its name for now")
        return project

    def _take_record(self, step: Step) -> None:
        """Merge a record with its versions and outcomes. Those may also come without their record's own line."""
        ctx, head = self._ctx, step[0].line
        assert isinstance(head, RecordLine | OutcomeLine)
        if isinstance(head, RecordLine) and head.project is not None:
            project = self._project(head.project)
            record = head.record._replace(project=project, home=model.home_of(project, head.record.scope))
            if (copies := self._copies(record, head.aliases)) is None:
                return
            aliases, rest = head.aliases, step[1:]
        elif owner := self._owner(head.record.ref if isinstance(head, RecordLine) else head.ref):
            record, copies, aliases, rest = owner, [owner], [], step
        else:
            return
        before = copies[0] if copies else None
        had = before and self._extent(before)
        if rest is not step:
            self._bring_text(before, record, step[0].packed)
        stored = before or store.create(ctx, record, step[0].packed)
        history = self._history(stored, rest)
        if (history or (before and before.version_id != record.version_id)) and stored.id not in self._conflicts:
            self._conflicts[stored.id] = self._describe(stored)
        for copy_id in {copy.id for copy in copies} - {stored.id}:
            for copy in lookup.by_ids(ctx, [copy_id]).values():
                stored = merge_records.unite(ctx, stored, copy)
        lines = [part.line for part in step if isinstance(part.line, RecordLine)]
        parents = {line.record.version_id: line.parents for line in lines if line.parents}
        starts = record.status == "in_progress" and (before is None or self._has_new_start(before, lines))
        stored = merge_records.unite(ctx, stored, stored if rest is step else record, history, parents)
        stored = self._with_its_exchange(stored)
        for alias in aliases:
            self._take_alias(stored, alias)
        for part in rest:
            if isinstance(part.line, OutcomeLine):
                with self._reporting(part):
                    self._take_outcome(part.line)
        has = self._extent(stored) if had or self._on_arrival else None
        self._count(stored, is_new=before is None, is_changed=has != had)
        if stored.shared_file and has != had:
            store.expire_shared(ctx, stored.project)
            if before and model.content_of(stored) != model.content_of(before):
                self._report.warnings.append(
                    f"{stored.ref} was changed elsewhere, but it is shared here, so its file has the last word"
                )
        self._has_links |= any(one.blockers or one.successor for one in (stored, *history))
        if self._on_arrival:
            is_all = rest is not step and has == _Extent.of(record, aliases, len(rest))
            if is_all and any(one.session for one in history):  # the purge of a session changes no count
                is_all = _sessions(history) == _sessions(store.history(ctx, stored))
            changed = None if before and model.content_of(stored) == model.content_of(before) else stored
            self._on_arrival(Arrival(stored.ref, is_all, starts and stored.status == "in_progress", changed))

    def _with_its_exchange(self, record: Record) -> Record:
        """Keep pages forgotten just as their exchange is. Whoever forgot or restored it may not have had them."""
        ctx = self._ctx
        for page in store.pages(ctx, record):
            if page.forgotten != record.forgotten:
                store.overwrite(ctx, page, page._replace(forgotten=record.forgotten))
        is_apart = record.automatic and (forgotten := exchange_of(ctx, record).forgotten) != record.forgotten
        return store.overwrite(ctx, record, record._replace(forgotten=forgotten)) if is_apart else record

    def _has_new_start(self, todo: Record, lines: list[RecordLine]) -> bool:
        """True if the lines of a todo in progress have an edit that started it, and that is new here."""
        known, statuses = lineage.parents_of(self._ctx, todo), {one.version_id: one.status for one, *_ in lines}
        return todo.status != "in_progress" or any(
            version.version_id not in known and version.status == "in_progress" != statuses.get(parents[0])
            for version, _, _, parents in lines
            if parents
        )

    def _copies(self, record: Record, aliases: list[str]) -> list[Record] | None:
        """Return the stored records that are this one, or None if it was purged."""
        ctx = self._ctx
        # Only records that have had a name ever become one. Any other alias is an id from another tool.
        own_refs = [record.ref]
        if record.kind not in model.NAMELESS_KINDS:
            own_refs += [alias for alias in aliases if refs.is_whole(alias) and alias[0] == record.ref[0]]
        if (
            record.automatic
            and record.type == PAGE
            and (purged_at := lookup.tombstone(ctx, str(record.details.get("exchange"))))
            and not lookup.is_purged(ctx, record.ref)
        ):
            self._apply_tombstone(record.ref, record.project, purged_at[0])  # its exchange was purged before it came
        if tombstones := [tombstone for ref in own_refs if (tombstone := lookup.tombstone(ctx, ref))]:
            at, _ = min(tombstones)
            purged = [
                self._apply_tombstone(ref, record.project, at) for ref in own_refs if not lookup.is_purged(ctx, ref)
            ]
            self._report.updated += any(purged)
            self._report.skipped += not any(purged)
            return None
        copies = [copy for ref in own_refs if (copy := lookup.by_ref(ctx, ref))]
        if any(copy.kind != record.kind for copy in copies):
            raise InvalidArgument(f"{record.ref} is an alias of a record of another kind")
        return copies or list(filter(None, [merge_records.namesake(ctx, record)]))

    def _history(self, stored: Record, parts: list[Part]) -> list[Record]:
        """Return the earlier versions among the lines, with their texts stored."""
        history = []
        for part in parts:
            if isinstance(part.line, RecordLine):
                with self._reporting(part):
                    self._bring_text(stored, part.line.record, part.packed)
                    history.append(part.line.record)
        return history

    def _count(self, record: Record, *, is_new: bool, is_changed: bool) -> None:
        if is_new:
            self._report.added[record.kind] += 1
        else:
            self._report.updated += is_changed
            self._report.skipped += not is_changed

    def _extent(self, record: Record) -> _Extent:
        ctx = self._ctx
        outcomes = len(list(evidence.outcomes_of(ctx.db, record))) if record.kind == "lesson" else 0
        return _Extent.of(record, store.aliases_of(ctx, record), store.count_earlier_versions(ctx, record) + outcomes)

    def _describe(self, record: Record) -> list[str]:
        """Return a warning for each of the record's conflicts."""
        warnings = []
        if clashes := lineage.fork_of(self._ctx, record).clashes:
            warnings.append(
                f"both sides changed the {' and '.join(clashes)} of {record.ref}; "
                "the later change stands, and the other is in its history"
            )
        if rivals := conflicts.standing_rivals(self._ctx, record):
            warnings.append(f"{record.ref} was replaced by both {' and '.join(one.ref for one in rivals)}")
        return warnings

    def _take_alias(self, record: Record, alias: str) -> None:
        """Give the record an alias. Where two records have the same id from another tool, the older keeps it."""
        owner = lookup.by_ref(self._ctx, alias)
        if owner is None or (owner.ref != alias and (record.created, record.ref) < (owner.created, owner.ref)):
            store.take_alias(self._ctx, record, alias)

    def _take_outcome(self, line: OutcomeLine) -> None:
        if line.ref[0] != "l":
            raise InvalidArgument(f"only a lesson has outcomes, and {line.ref} is none")
        db, lesson = self._ctx.db, self._owner(line.ref)
        if lesson is None or evidence.add(db, lesson, line.uid, line.result, line.at, line.advice):
            return
        # One id for two outcomes, as when two machines import one store. Both settle on the earlier.
        if evidence.keep_earlier(db, lesson, line.uid, line.result, line.at, line.advice):
            store.overwrite(self._ctx, lesson, lesson._replace(score=evidence.recount(db, lesson).score))

    def _owner(self, ref: str) -> Record | None:
        """Return the record that a version or an outcome belongs to, or None if it was purged."""
        record = lookup.by_ref(self._ctx, ref)
        if (record is None and not lookup.is_purged(self._ctx, ref)) or (record and record.ref[0] != ref[0]):
            raise InvalidArgument(f"no line above gives the record {ref}")
        return record

    def _bring_text(self, stored: Record | None, version: Record, packed: compression.Packed | None) -> None:
        db, body = self._ctx.db, version.body
        if packed and stored:
            compression.save(db, stored.id, packed)
        if body and not packed and not (stored and compression.has(db, stored.id, body, version.size)):
            raise InvalidArgument(f"the text of {version.ref} is missing")

    def _apply_tombstone(self, ref: str, project: int, at: int) -> bool:
        """Leave the earliest tombstone that is known for the ref. True if that purged a record."""
        ctx = self._ctx
        record = lookup.by_ref(ctx, ref)
        if record is not None:
            forgetting.purge_alone(ctx, record, at)
        tombstones = {(at, project), lookup.tombstone(ctx, ref) or (at, project)}
        at, project = min(
            tombstones,
            key=lambda tombstone: (tombstone[0], len(tombstones) > 1 and projects.uids(ctx.db, tombstone[1])),
        )
        if lookup.tombstone(ctx, ref) != (at, project):
            store.put_tombstone(ctx, ref, project, at)
        return record is not None
