"""Merges an export into a journal.

Each step gives the same result in any order and however often, so a merge that was cut short is finished by
running it again, and journals that swap exports end up alike.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from journal.context import Context, Progress
from journal.errors import BadRequest, InvalidArgument, NewerFormat, TooLarge, short_repr
from journal.records import batches, evidence, lookup, model, projects, store
from journal.records.model import Record
from journal.storage import compression, maintenance
from journal.sync import cycles, export, export_format, merge_projects, merge_records
from journal.sync.export_format import OutcomeLine, ProjectLine, RecordLine, TextLine, TombstoneLine
from journal.sync.report import Report
from journal.util import refs


class _Step(NamedTuple):
    """What is stored whole or not at all: a run of projects, or one line with the text that follows it."""

    number: int
    line: list[ProjectLine] | RecordLine | TombstoneLine | OutcomeLine
    packed: compression.Packed | None = None

    def size(self) -> int:
        return self.line.record.size + len(self.line.record.title) if isinstance(self.line, RecordLine) else 0


def is_export(value: Any) -> bool:
    """True if it is a line of an export. Any will do, since the first may be the one that is spoiled."""
    if _is_header(value):
        return True
    try:
        export_format.read(value)
    except (InvalidArgument, TooLarge):
        return False
    return True


def _is_header(value: Any) -> bool:
    return isinstance(value, dict) and value.get("format") == export.FORMAT and "kind" not in value


def merge_export(
    ctx: Context, values: Iterator[tuple[int, Any]], report: Report, progress: Progress | None = None
) -> None:
    """Merge an export, given each line's number and value from the first on.

    A line that is wrong goes into the report.
    """
    batches.write_each(ctx, _steps(_lines(values, report), report), _Merger(ctx, report).take, progress, _Step.size)
    with ctx.db.write():
        for source, target in cycles.break_cycles(ctx):
            report.warnings.append(f"{source} lost its link to {target}, the newest in a cycle")
        if maintenance.is_scrub_pending(ctx.db):
            ctx.db.afterwards(lambda: _scrub(ctx, report))


def _scrub(ctx: Context, report: Report) -> None:
    if not maintenance.scrub(ctx.db):
        report.warnings.append("purged text is still in the file's bytes; run `journal doctor` to erase it")


def _lines(values: Iterator[tuple[int, Any]], report: Report) -> Iterator[tuple[int, export_format.Line]]:
    for number, value in values:
        if _is_header(value):
            _check_version(value.get("version"), number)
            continue
        try:
            line = export_format.read(value)
        except (InvalidArgument, TooLarge) as error:
            report.errors.append(f"line {number}: {error}")
        else:
            yield number, line


def _check_version(version: Any, number: int) -> None:
    if type(version) is not int or version < 1:
        raise BadRequest(f"line {number}: an export's 'version' is a positive integer, not {short_repr(version)}")
    if version > export.VERSION:
        raise NewerFormat(
            f"the export has version {short_repr(version)}, and this journal reads up to {export.VERSION}; "
            "upgrade journal"
        )


def _steps(lines: Iterator[tuple[int, export_format.Line]], report: Report) -> Iterator[_Step]:
    end = (0, None)
    number, line = next(lines, end)
    while line is not None:
        start, head = number, line
        number, line = next(lines, end)
        if isinstance(head, ProjectLine):
            run = [head]
            while isinstance(line, ProjectLine):
                run.append(line)
                number, line = next(lines, end)
            yield _Step(start, run)
        elif isinstance(head, TextLine):
            report.errors.append(f"line {start}: this text of {head.ref} follows no document that could be read")
            while isinstance(line, TextLine) and line.ref == head.ref:
                number, line = next(lines, end)
        elif isinstance(head, RecordLine) and head.record.body is not None:
            document = head.record
            packer = compression.Packer(compress="uncompressed" not in document.document_details)
            while isinstance(line, TextLine) and line.ref == document.ref:
                if packer.size <= document.size:
                    packer.add(line.text)
                number, line = next(lines, end)
            packed = packer.finish()
            if document.size and not packer.size:
                yield _Step(start, head)  # an earlier line brought this text
            elif (packed.body, packer.size) == (document.body, document.size):
                yield _Step(start, head, packed)
            else:
                report.errors.append(f"line {start}: the text of {document.ref} is cut short or was changed")
        else:
            yield _Step(start, head)


class _Merger:
    def __init__(self, ctx: Context, report: Report) -> None:
        self._ctx, self._report = ctx, report
        # The record whose lines are passing, while none of them has brought anything new.
        self._unchanged: str | None = None

    def take(self, step: _Step) -> None:
        line, db = step.line, self._ctx.db
        if isinstance(line, list):
            merge_projects.merge_projects(self._ctx, line)
            return
        ref = line.record.ref if isinstance(line, RecordLine) else line.ref
        changes = db.changes
        try:
            if isinstance(line, TombstoneLine):
                self._report.updated += self._apply_tombstone(ref, self._project(line.project), line.at)
            elif isinstance(line, OutcomeLine):
                self._take_outcome(line)
            elif line.project is None:
                self._take_version(line.record, step.packed)
            else:
                self._unchanged = None
                self._take_record(line, self._project(line.project), step.packed)
        except InvalidArgument as error:
            self._report.errors.append(f"line {step.number}: {error}")
        if ref == self._unchanged and db.changes != changes:
            self._unchanged = None
            self._report.skipped -= 1
            self._report.updated += 1

    def _project(self, uid: str) -> int:
        project = projects.by_uid(self._ctx.db, uid)
        if project is None:
            project = merge_projects.placeholder_project(self._ctx, uid)
            self._report.warnings.append(f"no line gives the project {short_repr(uid)}, so its id is its name for now")
        return project

    def _take_record(self, line: RecordLine, project: int, packed: compression.Packed | None) -> None:
        ctx = self._ctx
        record = line.record._replace(project=project, home=model.home_of(project, line.record.scope))
        # Only records that have had a name ever become one. Any other alias is an id from another tool.
        own_refs = [record.ref]
        if record.kind not in model.NAMELESS_KINDS:
            own_refs += [alias for alias in line.aliases if refs.is_whole(alias) and alias[0] == record.ref[0]]
        if tombstones := [tombstone for ref in own_refs if (tombstone := lookup.tombstone(ctx, ref))]:
            at, _ = min(tombstones)
            purged = [self._apply_tombstone(ref, project, at) for ref in own_refs if not lookup.is_purged(ctx, ref)]
            self._report.updated += any(purged)
            self._report.skipped += not any(purged)
            return
        copies = [copy for ref in own_refs if (copy := lookup.by_ref(ctx, ref))]
        if any(copy.kind != record.kind for copy in copies):
            raise InvalidArgument(f"{record.ref} is an alias of a record of another kind")
        stored = copies[0] if copies else merge_records.namesake(ctx, record)
        self._bring_text(stored, record, packed)
        if stored is None:
            stored = store.create(ctx, record, packed)
            self._report.added[record.kind] += 1
        else:
            for copy_id in {copy.id for copy in copies} - {stored.id}:
                for copy in lookup.by_ids(ctx, [copy_id]).values():
                    stored = merge_records.unite(ctx, stored, copy)
            stored = merge_records.unite(ctx, stored, record)
            self._report.skipped += 1
            self._unchanged = record.ref
        for alias in line.aliases:
            self._take_alias(stored, alias)

    def _take_alias(self, record: Record, alias: str) -> None:
        """Give the record an alias. Where two records have the same id from another tool, the older keeps it."""
        owner = lookup.by_ref(self._ctx, alias)
        if owner is None or (owner.ref != alias and (record.created, record.ref) < (owner.created, owner.ref)):
            store.take_alias(self._ctx, record, alias)

    def _take_version(self, version: Record, packed: compression.Packed | None) -> None:
        if stored := self._owner(version.ref):
            self._bring_text(stored, version, packed)
            earlier = model.with_content(stored, model.content_of(version))
            merge_records.unite(self._ctx, stored, earlier._replace(version=version.version, updated=version.updated))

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
            store.purge(ctx, record, at)
        tombstones = {(at, project), lookup.tombstone(ctx, ref) or (at, project)}
        at, project = min(
            tombstones,
            key=lambda tombstone: (tombstone[0], len(tombstones) > 1 and projects.uids(ctx.db, tombstone[1])),
        )
        store.put_tombstone(ctx, ref, project, at)
        return record is not None
