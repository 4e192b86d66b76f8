"""Opens a file: refuses what is not ours before changing anything, then creates or migrates it."""

import os
import sqlite3
import time
import zlib
from contextlib import closing

from journal.errors import Fault, NewerFormat, NotAJournal, Unsupported
from journal.settings import MEMORY
from journal.storage import faults, schema

_OLDEST_SQLITE = (3, 37)


def uri(path: str, options: str) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{options}"


def unpack_terms(stored: str | bytes) -> str:
    return stored if isinstance(stored, str) else zlib.decompress(stored).decode()


def connect(path: str, synchronous: str, wait_seconds: float) -> sqlite3.Connection:
    """A connection to an existing file that is a journal or blank, or to a blank database in memory."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Unsupported(f"the journal needs SQLite 3.37 or later; this Python has {sqlite3.sqlite_version}")
    target = MEMORY
    if path != MEMORY:
        _refuse_foreign(path)
        # Reading a WAL database means creating files beside it. Where nobody can, nobody is writing either.
        frozen = not os.access(os.path.dirname(path), os.W_OK) and not os.path.exists(path + "-wal")
        target = uri(path, "mode=ro&immutable=1" if frozen else "mode=rw")
    connection = sqlite3.connect(target, uri=True, timeout=wait_seconds, isolation_level=None, check_same_thread=False)
    try:
        connection.create_function("unpack_terms", 1, unpack_terms, deterministic=True)
        for pragma in (
            f"synchronous = {synchronous}",
            "foreign_keys = ON",
            "trusted_schema = ON",  # the index's view calls unpack_terms
            "secure_delete = OFF",  # a purge rewrites the file, which is surer
            "cache_size = -8000",
            "mmap_size = 2000000000",
            "journal_size_limit = 16000000",
        ):
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def create_private_file(path: str) -> None:
    """An empty file that only its owner can read. SQLite gives its side files the same permissions."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def format_of(connection: sqlite3.Connection, path: str) -> int:
    """The file's format, or 0 for a blank one."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > len(schema.MIGRATIONS):
        raise NewerFormat(
            f"{path} has format {found}, and this version of journal reads up to format "
            f"{len(schema.MIGRATIONS)}; upgrade journal"
        )
    return found


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Brings a blank or older file to the present format, all or nothing. The caller holds the write lock."""
    found = format_of(connection, path)
    if found == len(schema.MIGRATIONS):
        return
    if found:
        copy_to(connection, f"{path}.format-{found}.backup")
    connection.execute("BEGIN IMMEDIATE")
    try:
        for statements in schema.MIGRATIONS[format_of(connection, path) :]:
            for statement in statements:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
        connection.execute("COMMIT")
    except BaseException as error:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        if "no such module: fts5" in str(error):
            raise Unsupported("the journal needs SQLite with FTS5, and this Python's has none") from None
        raise


def use_wal(connection: sqlite3.Connection, deadline: float) -> None:
    """Switching ignores SQLite's own timeout, so it is retried. It comes after `migrate`, so that the
    application id is in the main file, where `_refuse_foreign` looks."""
    while connection.execute("PRAGMA journal_mode").fetchone()[0] == "delete":
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if faults.primary_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def copy_to(connection: sqlite3.Connection, destination: str) -> None:
    """Writes one snapshot of the database to a file, which appears whole or not at all."""
    partial = f"{destination}.{os.urandom(4).hex()}.partial"
    create_private_file(partial)
    try:
        with closing(sqlite3.connect(partial)) as copy:
            connection.backup(copy)
        os.replace(partial, destination)
    except BaseException:
        os.remove(partial)
        raise


def _refuse_foreign(path: str) -> None:
    if not os.path.isfile(path):
        raise Fault(f"{path} is not a file; the journal is one file, such as {os.path.join(path, 'journal.db')}")
    # An ordinary connection would checkpoint another program's WAL, and closing a plain file handle would
    # drop this process's SQLite locks. An immutable connection does neither.
    with closing(sqlite3.connect(uri(path, "mode=ro&immutable=1"), uri=True)) as probe:
        try:
            owner, changes = (
                probe.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "schema_version")
            )
        except sqlite3.DatabaseError:
            return  # damaged, or caught in mid-write: the real connection tells which
    has_wal = os.path.exists(path + "-wal") and os.path.getsize(path + "-wal") > 0
    if owner != schema.APPLICATION_ID and (owner or changes or has_wal):
        with closing(sqlite3.connect(uri(path, "mode=ro&immutable=1"), uri=True)) as probe:
            # Another process may have created the journal between those two reads.
            if probe.execute("PRAGMA application_id").fetchone()[0] == schema.APPLICATION_ID:
                return
        raise NotAJournal(
            f"{path} is another program's database, not a journal. If it is a memory tool's store, "
            "`journal import` may take it"
        )
