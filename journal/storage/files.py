"""Files that hold a journal's text: private to their owner, and whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

SQLITE_HEADER = b"SQLite format 3\0"
HOOK_LOG = "-hooks.log"
# What SQLite, the write lock and hooks keep beside a journal.
_SIDE_FILES = ("-wal", "-shm", "-journal", "-lock", "-queue", HOOK_LOG)


def create_private(path: str) -> None:
    """An empty file that only its owner can read. SQLite gives its side files the same permissions."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def may_write(path: str) -> bool:
    """Whether this user can change the database and create files beside it."""
    return os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)


def size_of(path: str) -> int:
    """0 for a file that is not there."""
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def is_database(path: str) -> bool:
    """Not for a database that this process has open: closing a second handle would drop SQLite's locks on it."""
    if not size_of(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def belongs_to(path: str, database_path: str) -> bool:
    """Whether the path leads to the journal or to one of its side files."""
    real = os.path.realpath(database_path)
    with suppress(OSError):
        if os.path.samefile(path, real):
            return True
    return os.path.realpath(path) in [real + suffix for suffix in ("", *_SIDE_FILES)]


@contextmanager
def replacing(destination: str) -> Iterator[str]:
    """Gives the path of a new file, which takes the destination's place once it is written and on disk."""
    real = os.path.realpath(destination)
    partial = os.path.join(os.path.dirname(real), f".journal-{os.urandom(4).hex()}.partial")
    try:
        create_private(partial)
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


def _sync(path: str, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
