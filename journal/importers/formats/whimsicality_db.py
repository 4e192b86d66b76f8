"""Reads whimsicality.db, versions 1 to 3. An interrupted migration leaves tables of two, so each is looked for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from journal.errors import InvalidArgument
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, each, record
from journal.importers.formats import whimsicality
from journal.importers.formats.whimsicality import FAMILY, times_of
from journal.importers.reader import DatabaseReader, Job
from journal.importers.sqlite_source import Tables
from journal.records import interop
from journal.sync.report import Report

NAME = "whimsicality-db"
_NEWEST_VERSION = 3


class WhimsicalityDbReader(DatabaseReader):
    name = label = NAME
    keeps_text = True
    patterns = whimsicality.patterns_for("whimsicality.db")

    def recognises(self, tables: Tables) -> bool:
        return tables.has("memory", "namespace", "key", "value") or (
            tables.has("schema_version") and tables.has("events", "event_type", "content")
        )

    def take(self, tables: Tables, job: Job) -> None:
        with job.ctx.db.read():
            last_numbers = {kind: interop.last_number(job.ctx, kind) for kind in ("todo", "event")}
        ingest.store_drafts(_drafts(tables, last_numbers, job.report), job)


def _drafts(tables: Tables, last_numbers: Mapping[str, int], report: Report) -> Iterator[Draft]:
    """Yield a draft for each row. `last_numbers` has the journal's last integer id for todos and for events."""
    version = max((row.number("version") or 0 for row in tables.rows("schema_version")), default=0)
    if version > _NEWEST_VERSION:
        report.errors.append(f"the store has version {version:g}; only the tables of versions 1 to 3 are taken")
    yield from each(tables.rows("sessions"), _session, report)
    yield from each(tables.rows("memory"), _fact, report)
    # Where ids clash the first keeps its name, as in the original's own migration.
    yield from each(tables.rows("entries"), partial(_entry, _tags(tables, "entry_tags", "entry_id")), report)
    yield from each(tables.rows("docs"), lambda row: whimsicality.doc(row, row.required("doc_id")), report)
    yield from each(tables.rows("cache"), partial(_cached, _tags(tables, "cache_tags", "cache_id")), report)
    context_tags = _tags(tables, "context_tags", "context_id")
    yield from each(tables.rows("context_entries"), partial(_context_entry, context_tags), report)
    # Rows whose ids are taken come last, or their new ids would displace those that are free.
    todo_tags = _tags(tables, "todo_tags", "todo_id")
    yield from each(tables.rows("todos", ids_above=last_numbers["todo"]), partial(_todo, todo_tags), report)
    yield from each(tables.rows("events", ids_above=last_numbers["event"]), _event, report)


_Tags = Mapping[object, list[object]]


def _tags(tables: Tables, table: str, owner: str) -> _Tags:
    """Return a table's tags by the integer id of the row that they belong to."""
    tags: dict[object, list[object]] = defaultdict(list)
    for row in tables.rows(table):
        tags[row.get(owner)].append(row.get("tag"))
    return tags


def _tags_of(row: Fields, tags: _Tags) -> tuple[str, ...]:
    """Return a row's tags. A version 2 file has them twice: in the row, and in a table."""
    own = row.texts("tags")
    return (*own, *(tag for tag in map(row.as_text, tags.get(row.get("id"), ())) if tag not in own))


def _session(row: Fields) -> Draft:
    session = record(
        "session",
        name=row.required("id"),
        title=row.text("name"),
        text=row.text("description"),
        status=row.text("status"),
        **times_of(row),
    )
    return Draft(row, (FAMILY, session.name, session.created), session)


def _fact(row: Fields) -> Draft:
    return whimsicality.fact(row, row.text("namespace"), row.required("key"))


def _entry(tags: _Tags, row: Fields) -> Draft:
    compressed = bool(row.number("is_compressed"))
    text = whimsicality.unpack(row, _blob(row)) if compressed else row.text("content_text", "content")
    return _titled(row, "entries", text, tags)._replace(compress=compressed)


def _context_entry(tags: _Tags, row: Fields) -> Draft:
    return _titled(row, "context", row.text("content"), tags)


def _titled(row: Fields, collection: str, text: str, tags: _Tags) -> Draft:
    name, details = row.required("entry_id"), {"source": row.text("source")}
    return whimsicality.document(
        row, collection, name, text=text, title=row.text("title"), tags=_tags_of(row, tags), details=details
    )


def _cached(tags: _Tags, row: Fields) -> Draft:
    return whimsicality.cached(row, row.required("chunk_id"), _blob(row), _tags_of(row, tags))


def _blob(row: Fields) -> bytes:
    data = row.get("content")
    if not isinstance(data, bytes):
        raise InvalidArgument("its compressed content is missing")
    return data


def _todo(tags: _Tags, row: Fields) -> Draft:
    todo = record(
        "todo",
        title=row.text("title"),
        text=row.text("description"),
        status=row.text("status"),
        priority=round(row.number("priority") or 0),
        tags=_tags_of(row, tags),
        session=row.text("session_id") or None,
        number=_number(row),
        **times_of(row),
    )
    return Draft(row, (FAMILY, row.text("id"), todo.created), todo)


def _event(row: Fields) -> Draft:
    metadata = row.text("metadata")
    event = record(
        "event",
        text=row.text("content"),
        type=row.text("event_type"),
        session=row.text("session_id") or None,
        number=_number(row),
        details={"metadata": None if metadata == "{}" else metadata},
        **times_of(row),
    )
    return Draft(row, (FAMILY, row.text("id"), event.created, event.text), event)


def _number(row: Fields) -> int | None:
    number = row.get("id")
    return number if isinstance(number, int) else None
