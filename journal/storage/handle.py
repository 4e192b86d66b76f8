"""A journal's connection, opened when it is needed and again when the file is no longer the one it opened."""

import os
import sqlite3
from _thread import RLock
from _weakrefset import WeakSet
from contextlib import suppress

from journal.settings import MEMORY
from journal.storage import faults, opening
from journal.util import files

_FORK_WAIT_SECONDS = 2.0


class Handle:
    """Whoever uses it holds `mutex`. Until the first write creates the file, reads get an empty stand-in."""

    def __init__(self, path: str, synchronous: str, wait_seconds: float) -> None:
        self.real_path = path if path == MEMORY else os.path.realpath(path)
        self.mutex = RLock()
        self.connection: sqlite3.Connection | None = None
        # Whether the connection is to a file in the present format and in WAL mode.
        self.writable = False
        self._path = path
        self._synchronous = synchronous
        self._wait_seconds = wait_seconds
        # The file that the connection has open. None for one that must be looked for anew each time.
        self._identity: tuple[int, int] | None = None
        self._is_stand_in = False
        # While `connection` is to a private copy: the connection to the file, and its state when copied.
        self._original: tuple[sqlite3.Connection, object] | None = None
        if path != MEMORY:
            _ON_DISK.add(self)
            files.protect(self, self.real_path)

    @property
    def is_on_file(self) -> bool:
        return self._identity is not None

    def for_reading(self) -> sqlite3.Connection:
        if self._original and self.connection:
            if self._state(self._original[0]) == self._original[1]:
                return self.connection
            self.disconnect()
        if self._path != MEMORY and not self.is_current():
            if self._file_at_path():
                self._open_file(writing=False)
            elif not self._is_stand_in:
                self.disconnect()
        if self.connection is None:
            self.connection, self._is_stand_in = opening.connect(MEMORY, self._synchronous), self._path != MEMORY
            opening.migrate(self.connection, MEMORY)
        return self.connection

    def read_from_upgraded_copy(self) -> None:
        """Serves an older file that must not be changed from a temporary copy, until someone writes to the file."""
        original = self.for_reading()
        if self._original:
            return  # another thread came first
        state, copy = self._state(original), opening.connect(opening.SCRATCH, "off")
        try:
            original.backup(copy)
            opening.migrate(copy, opening.SCRATCH)
        except BaseException:
            copy.close()
            raise
        self.connection, self._original = copy, (original, state)

    def for_writing(self) -> sqlite3.Connection:
        """The caller holds the write lock, and tries again after SQLITE_BUSY."""
        if self._path == MEMORY:
            return self.for_reading()
        # What went to a file that was deleted or replaced would be lost.
        if not self.is_current():
            self.disconnect()
            if not self._file_at_path():
                self._create_file()
            self._open_file(writing=True)
        connection = self.connection
        assert connection is not None
        if not self.writable:
            opening.migrate(connection, self._path)
            # After migrating, so that the application id is in the main file, where `refuse_unusable` looks.
            if connection.execute("PRAGMA journal_mode = WAL").fetchall() != [("wal",)]:
                # On a file system with no WAL, a commit has to wait for readers.
                connection.execute(f"PRAGMA busy_timeout = {self._wait_seconds * 1000:.0f}")
            self.writable = True
        return connection

    def make_way(self) -> None:
        """Before lock files appear beside it: refuses a file that cannot be written, or makes a new one's folder."""
        if not self._file_at_path():
            os.makedirs(os.path.dirname(self.real_path), mode=0o700, exist_ok=True)
            return
        if not self.is_on_file:
            opening.refuse_unusable(self.real_path)
        if not files.may_write(self.real_path):
            raise faults.read_only(self._path)

    def is_current(self) -> bool:
        """Whether the connection's file is still the one at the path."""
        return self._identity is not None and self._identity == self._file_at_path()

    def disconnect(self) -> None:
        connection, self.connection = self.connection, None
        self._identity, self._is_stand_in, self.writable = None, False, False
        if connection is not None:
            connection.close()
        original, self._original = self._original, None
        if original:
            original[0].close()

    def _file_at_path(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.real_path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_dev, status.st_ino

    def _state(self, connection: sqlite3.Connection) -> object:
        """Differs once the file is written to or replaced. A frozen connection notices neither by itself."""
        identity = self._file_at_path()
        written = opening.state(self.real_path) if identity and not self.is_on_file else None
        return identity, written, connection.execute("PRAGMA data_version").fetchall()

    def _create_file(self) -> None:
        for suffix in ("-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.remove(self.real_path + suffix)  # left by a journal that was deleted
        with suppress(FileExistsError):
            files.create_private(self.real_path)

    def _open_file(self, *, writing: bool) -> None:
        """To a reader, a blank file is as good as none."""
        self.disconnect()
        opening.refuse_unusable(self.real_path)
        self.connection, self._identity = self._connect(writing)
        try:
            if not opening.format_of(self.connection, self._path) and not writing:
                self.disconnect()
        except BaseException:
            self.disconnect()
            raise

    def _connect(self, writing: bool) -> tuple[sqlite3.Connection, tuple[int, int] | None]:
        """Reading a WAL database means writing files beside it. Where that is impossible and there is no log,
        the main file alone will do, for one transaction."""
        path, identity = self.real_path, self._file_at_path()
        if files.may_write(path) or os.path.exists(path + "-wal"):
            try:
                return opening.connect(path, self._synchronous), identity
            except sqlite3.OperationalError as error:
                disk_is_full = error.sqlite_errorcode in (sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN)
                if writing or not disk_is_full or files.size_of(path + "-wal"):
                    raise
        return opening.connect(path, self._synchronous, frozen=True), None


_ON_DISK: WeakSet[Handle] = WeakSet()
_held_over_fork: list[Handle] = []


def _before_fork() -> None:
    """A child's SQLite would believe that it held its parent's locks, and could then write to a deleted log."""
    for handle in list(_ON_DISK):
        if handle.mutex.acquire(timeout=_FORK_WAIT_SECONDS):
            _held_over_fork.append(handle)
            if handle.connection is not None and not handle.connection.in_transaction:
                handle.disconnect()


def _after_fork() -> None:
    while _held_over_fork:
        _held_over_fork.pop().mutex.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
