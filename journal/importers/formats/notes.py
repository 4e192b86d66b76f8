"""Reads a notes database. Its table and columns have no published names, so they are found by looking."""

from functools import partial
from itertools import islice, permutations
from typing import NamedTuple

from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, each, record
from journal.importers.reader import DatabaseReader, Job
from journal.importers.sqlite_source import Tables
from journal.records import model
from journal.records.interop import note_id

NAME = "notes"
_NAMESPACE_COLUMNS = ("namespace", "ns")
_MAX_COLUMNS = 12
_ROWS_TO_TRY = 3


class Layout(NamedTuple):
    """The names of the notes' table and columns."""

    table: str
    namespace: str
    id: str
    title: str
    body: str


class NotesReader(DatabaseReader):
    name = NAME
    label = "notes databases"
    keeps_text = True

    def recognises(self, tables: Tables) -> bool:
        return _find_layout(tables) is not None

    def take(self, tables: Tables, job: Job) -> None:
        layout = _find_layout(tables)
        assert layout is not None
        ingest.store_drafts(each(tables.rows(layout.table), partial(_note, layout), job.report), job)


def _find_layout(tables: Tables) -> Layout | None:
    for guess in (_by_names, _by_ids):
        for table in tables.columns:
            if layout := guess(tables, table):
                return layout
    return None


def _by_names(tables: Tables, table: str) -> Layout | None:
    def column(*names: str) -> str:
        return next((name for name in names if tables.has(table, name)), "")

    namespace, title, body = column(*_NAMESPACE_COLUMNS), column("title"), column("body", "content", "text")
    return (
        Layout(table, namespace, column("ident", "note_id", "id"), title, body)
        if namespace and title and body
        else None
    )


def _by_ids(tables: Tables, table: str) -> Layout | None:
    """Find the title and body as the two columns from which a third, the id, can be worked out."""
    columns = tables.columns[table]
    for row in islice(tables.rows(table), _ROWS_TO_TRY if len(columns) <= _MAX_COLUMNS else 0):
        texts = {column: row.text(column) for column in columns if isinstance(row.get(column), str)}
        column_of = {text: column for column, text in texts.items()}
        for title, body in permutations(texts, 2):
            if identifier := column_of.get(note_id(texts[title], texts[body])):
                others = [column for column in texts if column not in (identifier, title, body)]
                others.sort(key=lambda column: (column not in _NAMESPACE_COLUMNS, column.endswith("_at")))
                return Layout(table, others[0] if others else "", identifier, title, body)
    return None


def _note(layout: Layout, row: Fields) -> Draft:
    title, body = row.text(layout.title), row.text(layout.body)
    note = record(
        "note",
        name=note_id(title, body),
        namespace=row.text(layout.namespace) or model.DEFAULT_NAMESPACE,
        title=title,
        text=body,
        created=row.time("created_at", "created"),
        updated=row.time("updated_at", "updated"),
    )
    if isinstance(row.get(layout.id), str) and row.text(layout.id) != note.name:
        row.adjustments.append(f"its id does not match its title and body, and became {note.name}")
    return Draft(row, (NAME, note.namespace, note.name), note, sole_store=True)
