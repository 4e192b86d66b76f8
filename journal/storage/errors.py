"""The one place where SQLite's and the system's errors become the journal's."""

import re
import sqlite3
from json import JSONDecodeError

from journal.errors import Busy, Damaged, Fault, JournalError, NotAJournal
from journal.storage import schema

_REASONS = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check the path and its permissions",
    sqlite3.SQLITE_PERM: "permission was denied",
    sqlite3.SQLITE_IOERR: "the disk reported an error, or is full",
    sqlite3.SQLITE_NOMEM: "memory ran out",
}
# Damage that SQLite reports as an ordinary error.
_SYMPTOMS = (
    *("Could not decode", "unsupported file format", "vtable constructor failed"),
    *("invalid fts5 file format", "user-defined function raised exception"),
)


def _primary_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_busy(error: BaseException) -> bool:
    """True if SQLite failed because another connection holds a lock."""
    return _primary_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


def read_only(path: str) -> Fault:
    return Fault(f"cannot use {path}: {_REASONS[sqlite3.SQLITE_READONLY]}")


def busy(path: str, seconds: float, holder: int | None = None) -> Busy:
    writer = f"another writer (process {holder})" if holder else "another writer"
    return Busy(f"{writer} kept {path} locked for more than {seconds:g} s; nothing was stored, try again")


def damaged(path: str, symptom: object) -> Damaged:
    return Damaged(f"{path} is damaged ({symptom})", "run `journal doctor`, or restore a backup")


def _is_lost_table(error: sqlite3.Error) -> bool:
    """True if SQLite misses a table that the schema creates. Any other name is a mistake in the statement."""
    missing = re.match(r"no such table: (?:main\.)?(\w+)", str(error))
    if not missing:
        return False
    created = re.compile(rf"\b(?:TABLE|VIEW)\s+{missing[1]}\b")
    return any(created.search(statement) for migration in schema.MIGRATIONS for statement in migration)


def translate(error: BaseException, path: str, wait_seconds: float) -> JournalError | None:
    """Return what to raise in the error's place, or None for a bug, which should surface as it is."""
    if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
        return Fault(f"cannot use {error.filename or path}: {error.strerror or error}")
    if isinstance(error, JSONDecodeError):  # users' JSON goes through jsonio, so this was a stored value
        return damaged(path, "a record is unreadable")
    if not isinstance(error, sqlite3.Error):
        return None
    code = _primary_code(error)
    if is_busy(error):
        return busy(path, wait_seconds)
    if code == sqlite3.SQLITE_NOTADB:
        return NotAJournal(f"{path} is not a journal: it is no SQLite database, or its header is damaged")
    if code == sqlite3.SQLITE_CORRUPT or str(error).startswith(_SYMPTOMS) or _is_lost_table(error):
        return damaged(path, str(error)[:100])
    return Fault(f"cannot use {path}: {_REASONS[code]} ({error})") if code in _REASONS else None
