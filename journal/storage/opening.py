"""Opens a file: refuses what is not ours before changing anything, then creates or migrates it."""

import os
import sqlite3
import sys
from contextlib import closing, suppress

from journal.errors import Fault, NewerFormat, NotAJournal, Unsupported
from journal.settings import MEMORY
from journal.storage import faults, schema
from journal.storage.packing import unpack_terms
from journal.util import files

_OLDEST_SQLITE = (3, 37)
# SQLite's name for a database in a temporary file, which it deletes itself.
SCRATCH = ""
_HEADER = ("application_id", "user_version", "schema_version", "page_size")


def uri(path: str, options: str) -> str:
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{options}"


def connect(path: str, synchronous: str, *, frozen: bool = False) -> sqlite3.Connection:
    """A connection that never waits for a lock. A `frozen` one takes none, and only reads the main file."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Unsupported(f"the journal needs SQLite 3.37 or later; this Python has {sqlite3.sqlite_version}")
    target = path if path in (MEMORY, SCRATCH) else uri(path, "mode=ro&immutable=1" if frozen else "mode=rw")
    connection = sqlite3.connect(target, uri=True, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.create_function("unpack_terms", 1, unpack_terms, deterministic=True)
        for pragma in (
            f"synchronous = {synchronous}",
            "foreign_keys = ON",
            "trusted_schema = ON",  # the index's view calls unpack_terms
            "secure_delete = OFF",  # a purge rewrites the file, which is surer
            "cache_size = -8000",
            # Windows cannot shorten a mapped file, so a purge would leave its text at the end.
            f"mmap_size = {0 if sys.platform == 'win32' else 2_000_000_000}",
            # On macOS a plain sync leaves the data in the drive's cache. Other systems ignore these two.
            f"fullfsync = {synchronous == 'full':d}",
            "checkpoint_fullfsync = ON",
            "journal_size_limit = 16000000",
        ):
            connection.execute(f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def format_of(connection: sqlite3.Connection, path: str) -> int:
    """The file's format, or 0 for a blank one."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > len(schema.MIGRATIONS):
        raise _newer(path, found)
    return found


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Brings a blank or older file to the present format, all or nothing. The caller holds the write lock."""
    found = format_of(connection, path)
    if found == len(schema.MIGRATIONS):
        return
    if found and path != SCRATCH:
        copy_to(connection, path, f"{path}.format-{found}.backup")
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


def copy_to(connection: sqlite3.Connection, path: str, destination: str) -> None:
    """Writes one snapshot of the database to a file, which appears whole and sound or not at all."""
    with files.replacing(destination) as partial:
        try:
            with closing(connect(partial, "off")) as copy:
                connection.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # one file, even while it is read
                (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.OperationalError as error:
            raise faults.translate(error, destination, 0) or error from None
        if verdict != "ok":
            raise faults.damaged(path, verdict.splitlines()[-1])


def refuse_unusable(path: str) -> None:
    """Raises for a file that is plainly foreign, newer or damaged, with nothing written in or beside it."""
    if not os.path.isfile(path):
        raise Fault(f"{path} is not a file; the journal is one file, such as {os.path.join(path, 'journal.db')}")
    size, _, _ = before = state(path)
    if not size:
        return
    try:
        owner, found, changes, page_size = _header(path)
    except sqlite3.DatabaseError:
        if _is_at_rest(path, before):
            raise
        return  # damaged, or caught in mid-write: a real connection tells which
    if owner != schema.APPLICATION_ID:
        in_use = owner or found or changes or size % page_size or files.size_of(path + "-wal")
        # Another process may have created the journal since the first look.
        if in_use and _header(path)[0] != schema.APPLICATION_ID:
            raise NotAJournal(
                f"{path} is another program's database, not a journal. If it is a memory tool's store, "
                "`journal import` may take it"
            )
    elif found > len(schema.MIGRATIONS):
        raise _newer(path, found)
    elif size % page_size and _is_at_rest(path, before):
        raise faults.damaged(path, "it ends in the middle of a page")


def is_foreign_database(path: str) -> bool:
    """Whether it is a readable SQLite file that is no journal."""
    with suppress(sqlite3.DatabaseError, OSError):
        return files.is_database(path) and _header(path)[0] != schema.APPLICATION_ID
    return False


def _header(path: str) -> list[int]:
    # An ordinary connection would checkpoint another program's WAL, and closing a plain file handle would
    # drop this process's SQLite locks. An immutable connection does neither.
    with closing(sqlite3.connect(uri(path, "mode=ro&immutable=1"), uri=True)) as probe:
        return [probe.execute(f"PRAGMA {name}").fetchone()[0] for name in _HEADER]


def state(path: str) -> tuple[int, int, bool]:
    """The file's size and time of change, and whether a log beside it may hold part of its content."""
    logged = os.path.exists(path + "-wal") or os.path.exists(path + "-journal")
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, logged


def _is_at_rest(path: str, before: tuple[int, int, bool]) -> bool:
    return not before[2] and state(path) == before


def _newer(path: str, found: int) -> NewerFormat:
    return NewerFormat(
        f"{path} has format {found}, and this version of journal reads up to format "
        f"{len(schema.MIGRATIONS)}; upgrade journal"
    )
