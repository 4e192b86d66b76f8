"""Reads a host's database in place, while the host runs. Such a file can hold gigabytes, so it is not copied."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from sqlite3 import Connection as Connection

from journal.hosts.payload import Payload
from journal.util.files import SQLITE_HEADER, open_binary

_BUSY_SECONDS = 2
_WAL_FORMAT = b"\2"


@contextmanager
def opened(path: str, *tables: str) -> Iterator[Connection | None]:
    """Yield a connection by which only these tables can be read, or None if the file has not all of them.

    The same file may hold the host's logins. Any fault is raised as an OSError.
    """
    path = os.path.realpath(path)
    before = os.stat(path).st_mtime_ns
    with open_binary(path) as file:
        header = file.read(100)
    if not header.startswith(SQLITE_HEADER):
        yield None
        return
    # Even a read-only connection would leave a log and its index beside a file that the host has closed.
    is_closed = header[18:19] == _WAL_FORMAT and not os.path.exists(f"{path}-wal")
    escaped = re.sub("[%?#]", lambda sign: f"%{ord(sign[0]):02x}", path)
    try:
        address = f"file:{escaped}?mode=ro&immutable={is_closed:d}"
        with closing(sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            # Views and virtual tables run code of the file's choosing.
            names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage").fetchall()
            connection.set_authorizer(
                lambda action, table, *_: sqlite3.SQLITE_DENY * (action == sqlite3.SQLITE_READ and table not in tables)
            )
            yield connection if {(table,) for table in tables} <= set(names) else None
    except sqlite3.Error as error:
        raise OSError(0, f"SQLite says: {error}") from None
    if is_closed and os.stat(path).st_mtime_ns != before:
        raise OSError(0, "its host began to write it meanwhile; the next run will read it")


def rows(connection: Connection, query: str, *parameters: str) -> list[Payload]:
    """Return all of a query's rows at once, so that its lock holds the host up as briefly as can be."""
    cursor = connection.execute(query, parameters)
    names = [column[0] for column in cursor.description]
    return [Payload(dict(zip(names, row, strict=True))) for row in cursor.fetchall()]
