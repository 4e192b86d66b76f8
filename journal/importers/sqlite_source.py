"""Reads another program's SQLite file through a private copy.

Even a read-only connection creates files beside a WAL database, and an immutable one misses the rows in its WAL.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import BinaryIO

from journal.errors import Busy, Damaged, InvalidArgument, short_repr
from journal.importers.drafts import Fields
from journal.storage import schema
from journal.sync.report import Report
from journal.util.files import open_binary

_ATTEMPTS = 20
_WAL_HEADER = 32


class Tables:
    """The plain tables of a database, with their column names in lower case."""

    def __init__(self, connection: sqlite3.Connection, report: Report) -> None:
        self._connection = connection
        self._report = report
        # Views and virtual tables run code of the file's choosing, and hold nothing of their own.
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
        self.columns: dict[str, list[str]] = {}
        for (name,) in names:
            with suppress(UnicodeError):
                found = connection.execute("SELECT name FROM pragma_table_info(?)", (name,))
                self.columns[name] = [column.lower() for (column,) in found]

    def has(self, table: str, *columns: str) -> bool:
        return table in self.columns and set(columns) <= set(self.columns[table])

    def rows(self, table: str, ids_above: int | None = None) -> Iterator[Fields]:
        """Yield a table's rows, or none if there is no such table. Damage ends the table and is reported.

        With `ids_above` they come in the order of their ids, starting above that one and wrapping round.
        """
        if table not in self.columns:
            return
        quoted = table.replace('"', '""')
        order, parameters = ("", ()) if ids_above is None else ("ORDER BY id <= ?, id", (ids_above,))
        count = 0
        try:
            cursor = self._connection.execute(f'SELECT * FROM "{quoted}" {order}', parameters)
            columns = [column[0].lower() for column in cursor.description]
            for count, row in enumerate(cursor, 1):
                values = dict(zip(columns, row, strict=True))
                yield Fields(f"{table} row {short_repr(values.get('id', count))}", values)
        except (sqlite3.DatabaseError, UnicodeError) as error:
            self._report.errors.append(f"the table {short_repr(table)} cannot be read after {count:,} rows: {error}")


@contextmanager
def open_tables(source: str | BinaryIO, report: Report) -> Iterator[Tables]:
    """Yield the tables of a file as they stand now, or of a stream."""
    with tempfile.TemporaryDirectory(prefix="journal-import-") as folder:
        copy = os.path.join(folder, "source.db")
        if isinstance(source, str):
            _copy_snapshot(os.path.realpath(source), copy)
        else:
            with open(copy, "wb") as file:
                shutil.copyfileobj(source, file)
        with closing(sqlite3.connect(copy)) as connection:
            connection.text_factory = lambda data: data.decode(errors="surrogateescape")
            try:
                connection.execute("PRAGMA trusted_schema = OFF")
                if connection.execute("PRAGMA application_id").fetchone()[0] == schema.APPLICATION_ID:
                    raise InvalidArgument("it is a journal; run `journal export` on it with --db, and import that")
                tables = Tables(connection, report)
            except (sqlite3.DatabaseError, UnicodeError) as error:
                raise Damaged(f"it is a damaged SQLite database: {error}") from None
            yield tables


def _copy_snapshot(path: str, copy: str) -> None:
    """Copy the file with its log. A running server may append to the log meanwhile, but not move it into the file."""
    for _ in range(_ATTEMPTS):
        before = _state(path)
        _copy(path, copy)
        for suffix in ("-wal", "-journal"):
            with suppress(FileNotFoundError):
                os.remove(copy + suffix)
            with suppress(FileNotFoundError):
                _copy(path + suffix, copy + suffix)
        if _state(path) == before:
            return
    raise Busy("it kept changing while it was read; stop the program that writes it, and import again")


def _copy(path: str, copy: str) -> None:
    with open_binary(path) as source, open(copy, "wb") as file:
        shutil.copyfileobj(source, file)


def _state(path: str) -> tuple[int, int, bytes]:
    status, header = os.stat(path), b""
    if os.path.isfile(path + "-wal"):
        with suppress(FileNotFoundError), open_binary(path + "-wal") as log:
            header = log.read(_WAL_HEADER)
    return status.st_mtime_ns, status.st_size, header
