"""Opens and writes files: never a journal's own, and what holds its text is private, and whole or absent.

Closing any handle on a file drops every POSIX lock that the process has on it, SQLite's included. Another process
would then take the write-ahead log for abandoned, and commits would be lost. So every file that a user, a record or
a host names is opened through `open_binary`.
"""

import errno
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

SQLITE_HEADER = b"SQLite format 3\0"
HOOK_LOG = "-hooks.log"
HOOK_ARRIVALS = "-hooks.seen"
# The endings of the folders beside a journal, and of a waiting file that was set aside.
WAITING, OPT_OUTS, REPORTS, UNREADABLE = "-waiting", "-opt-outs", "-reports", ".unreadable"
# What SQLite, the write lock and hooks keep beside a journal.
_SIDE_FILES = ("-wal", "-shm", "-journal", "-lock", "-queue", HOOK_LOG, HOOK_ARRIVALS)
_ABANDONED_SECONDS = 3600

# The real path of each journal that is open in this process, by the object that holds it open.
_journals: WeakKeyDictionary[object, str] = WeakKeyDictionary()


class JournalFileError(OSError):
    """The path leads to one of a journal's own files."""


def protect(holder: object, real_path: str) -> None:
    """Keep `open_binary` away from a journal and its side files for as long as `holder` lives."""
    _journals[holder] = real_path


def open_binary(path: str) -> io.BufferedReader:
    """Open a file for reading. Raises JournalFileError for a journal's own file, by whatever link."""
    if any(_is_file_of(path, journal) for journal in set(_journals.copy().values())):
        raise JournalFileError(errno.EPERM, "it is the journal itself", path)
    return open(path, "rb")


def find_program(name: str) -> str:
    """Return a program's absolute path. Given a bare name, Windows would run one from the working folder."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, f"{name}.exe" if os.name == "nt" else name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise FileNotFoundError(f"{name} is not on PATH")


def create_private(path: str) -> None:
    """Create an empty file that only its owner can read. SQLite gives its side files the same permissions."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def private_opener(path: str, flags: int) -> int:
    """Open a file for `open`, so that only its owner can read a new one."""
    return os.open(path, flags, 0o600)


def beside(database_path: str, ending: str) -> str:
    """Return the path of one of a journal's side files or folders."""
    return os.path.realpath(database_path) + ending


def make_private_folder(folder: str) -> None:
    """Make a folder beside a journal, and the journal's own, that only the owner can read."""
    for each in (os.path.dirname(folder), folder):  # makedirs gives its mode to the last alone
        os.makedirs(each, mode=0o700, exist_ok=True)


def may_write(path: str) -> bool:
    """True if this user can change the database and create files beside it."""
    return os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)


def size_of(path: str) -> int:
    """Return the file's size in bytes, or 0 if it is not there."""
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def is_database(path: str) -> bool:
    """True if the file starts as an SQLite database does."""
    if not size_of(path):
        return False
    with open_binary(path) as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def belongs_to(path: str, database_path: str) -> bool:
    """True if the path leads to the journal or to one of its side files, by name, symbolic link or hard link."""
    journal = os.path.realpath(database_path)
    return os.path.realpath(path) in _files_of(journal) or _is_file_of(path, journal)


def _is_file_of(path: str, journal: str) -> bool:
    """True if the path leads to one of the files that exist of the journal, whose real path is given."""
    found = identity(path)
    return found is not None and found in map(identity, _files_of(journal))


def _files_of(journal: str) -> list[str]:
    return [journal + suffix for suffix in ("", *_SIDE_FILES)]


def identity(path: str) -> tuple[int, int] | None:
    """Return the device and inode of the file at the path, or None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def replacing(destination: str) -> Iterator[str]:
    """Yield the path of a new file, which takes the destination's place once it is written and on disk."""
    from tempfile import mkstemp  # it takes long to load, and few hooks need it

    real = os.path.realpath(destination)
    _remove_abandoned(os.path.dirname(real))
    try:
        descriptor, partial = mkstemp(".partial", ".journal-", os.path.dirname(real))
        os.close(descriptor)
    except OSError as error:
        raise OSError(error.errno, error.strerror, destination) from None
    try:
        yield partial
        _sync(partial, os.O_RDWR)
        os.replace(partial, real)
    except BaseException:
        for leftover in (partial, partial + "-journal"):
            with suppress(OSError):
                os.remove(leftover)
        raise
    with suppress(OSError):  # Windows and some file systems cannot open or sync a folder
        _sync(os.path.dirname(real), os.O_RDONLY)


def _remove_abandoned(folder: str) -> None:
    """Remove the partial files that killed processes left in the folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_partial = entry.name.startswith(".journal-") and entry.name.endswith((".partial", ".partial-journal"))
            if is_partial and time.time() - entry.stat().st_mtime > _ABANDONED_SECONDS:
                os.remove(entry.path)


def _sync(path: str, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
