"""One connection and its transactions."""

import os
import sqlite3
import time
from _thread import RLock, get_ident
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from journal.errors import Fault, ReadOnly
from journal.settings import MEMORY
from journal.storage import faults, opening, schema
from journal.storage.lock import WriteLock

Row = tuple[Any, ...]
Parameters = Sequence[object]

_CLOSE_WAIT_SECONDS = 2.0


class Database:
    """Safe across threads. Every statement runs inside `read()` or `write()`, which nest by joining.

    The file is created by the first write; until then reads see an empty journal.
    """

    def __init__(self, path: str, *, synchronous: str, wait_seconds: float, read_only: bool = False) -> None:
        self.path = path
        self.wait_seconds = wait_seconds
        self.read_only = read_only
        # Values that hold until the transaction ends.
        self.memo: dict[object, Any] = {}
        self._real_path = path if path == MEMORY else os.path.realpath(path)
        self._synchronous = synchronous
        self._connection: sqlite3.Connection | None = None
        self._is_stand_in = False
        self._has_written = False
        self._closed = False
        self._process = os.getpid()
        self._file_lock = None if path == MEMORY else WriteLock(self._real_path)
        # A thread that waits for another process holds only the turn, so that this one's readers go on.
        self._turn = RLock()
        self._mutex = RLock()
        self._owner: int | None = None
        self._writing = False
        self._before_commit: dict[Callable[[], None], None] = {}
        self._afterwards: list[Callable[[], None]] = []

    @property
    def in_transaction(self) -> bool:
        return self._owner == get_ident()

    @property
    def writing(self) -> bool:
        return self._writing and self.in_transaction

    @property
    def exists(self) -> bool:
        return self.path == MEMORY or os.path.exists(self._real_path)

    @property
    def changes(self) -> int:
        """A count that grows whenever this connection changes a row."""
        return self._connection.total_changes if self._connection else 0

    def read(self) -> "_Transaction":
        """One snapshot. It never waits for a writer."""
        return _Transaction(self, None)

    def write(self, wait_seconds: float | None = None) -> "_Transaction":
        """Everything inside is stored, or nothing."""
        if self.read_only:
            raise ReadOnly("the journal is open read-only, so nothing can be stored")
        return _Transaction(self, self.wait_seconds if wait_seconds is None else wait_seconds)

    def before_commit(self, flush: Callable[[], None]) -> None:
        """Puts off a write that is cheaper in bulk. It runs once, however often it is asked for."""
        self._before_commit[flush] = None

    def settle(self) -> None:
        """Does the writes that were put off. Needed before reading tallies or a session's time of activity."""
        while self._before_commit:
            self._before_commit.popitem()[0]()

    def afterwards(self, action: Callable[[], None]) -> None:
        """Runs when this transaction has ended well and its locks are released."""
        self._afterwards.append(action)

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        assert self._connection is not None and self._owner is not None, "no transaction"
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        assert self._connection is not None and self._writing, "no write transaction"
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return self.execute(sql, parameters).fetchall()

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of a query's only row, or None."""
        rows = self.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    def size(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def copy_to(self, destination: str) -> None:
        """Writes a consistent copy, while others go on writing."""
        with self.read():
            assert self._connection is not None
            opening.copy_to(self._connection, destination)

    @contextmanager
    def maintenance(self) -> Iterator[sqlite3.Connection]:
        """The write lock with no transaction, for VACUUM and checkpoints."""
        with self._translated(self.wait_seconds):
            self._lock(self.wait_seconds)
            try:
                with self._mutex:
                    yield self._open_for_writing(self.wait_seconds)
            finally:
                self._unlock()

    def close(self) -> None:
        if self._closed or os.getpid() != self._process:
            return
        # The last connection to close checkpoints. While someone else holds the lock this one is not the
        # last, so there is no need to wait long, and a reader doesn't wait at all.
        locked = False
        if self._connection is not None and not self._is_stand_in:
            with suppress(Fault, OSError):
                self._lock(min(self.wait_seconds, _CLOSE_WAIT_SECONDS) if self._has_written else 0)
                locked = True
        with self._turn, self._mutex:
            self._closed = True
            self._disconnect()
            if locked:
                self._unlock()
            if self._file_lock:
                self._file_lock.close()

    def _begin(self, wait_seconds: float | None) -> None:
        if os.getpid() != self._process:
            raise Fault("a Journal cannot be used across a fork; open a new one in this process")
        if wait_seconds is None:
            self._begin_reading()
        else:
            self._begin_writing(wait_seconds)
        self._owner, self._writing = get_ident(), wait_seconds is not None

    def _begin_reading(self) -> None:
        while True:
            self._mutex.acquire()
            try:
                connection = self._open_for_reading()
                connection.execute("BEGIN")
                if opening.format_of(connection, self.path) == len(schema.MIGRATIONS):
                    return
                connection.execute("ROLLBACK")
            except BaseException:
                self._roll_back()
                self._mutex.release()
                raise
            self._mutex.release()
            with self.maintenance():
                pass  # opening for writing migrates

    def _begin_writing(self, wait_seconds: float) -> None:
        self._lock(wait_seconds)
        self._mutex.acquire()
        try:
            connection = self._open_for_writing(wait_seconds)
            if wait_seconds == self.wait_seconds:
                connection.execute("BEGIN IMMEDIATE")
            else:
                with _busy_timeout(connection, wait_seconds, self.wait_seconds):
                    connection.execute("BEGIN IMMEDIATE")
            opening.format_of(connection, self.path)  # a newer version may have migrated the file meanwhile
        except BaseException:
            self._roll_back()
            self._mutex.release()
            self._unlock()
            raise

    def _end(self, commit: bool) -> None:
        try:
            if commit:
                self.settle()
                self.execute("COMMIT")
        finally:
            was_writing, actions = self._writing, self._afterwards
            self._owner, self._writing, self._afterwards = None, False, []
            self.memo.clear()
            self._before_commit.clear()
            self._roll_back()
            self._mutex.release()
            if was_writing:
                self._unlock()
        if commit:
            for action in actions:
                action()

    def _roll_back(self) -> None:
        if self._connection is not None and self._connection.in_transaction:
            with suppress(sqlite3.Error):  # it would hide the error that led here
                self._connection.execute("ROLLBACK")

    def _lock(self, wait_seconds: float) -> None:
        self._refuse_if_closed()
        deadline = time.monotonic() + wait_seconds
        if not self._turn.acquire(timeout=wait_seconds):
            raise faults.busy(self.path, wait_seconds)
        try:
            if self._file_lock and not self._has_written:
                os.makedirs(os.path.dirname(self._real_path), mode=0o700, exist_ok=True)
                with self._mutex:
                    self._open_for_reading()  # refuses a foreign file before lock files appear beside it
            if self._file_lock and not self._file_lock.acquire(deadline):
                raise faults.busy(self.path, wait_seconds)
        except BaseException:
            self._turn.release()
            raise

    def _unlock(self) -> None:
        if self._file_lock:
            self._file_lock.release()
        self._turn.release()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Fault("this Journal is closed")

    def _connect(self, path: str) -> sqlite3.Connection:
        return opening.connect(path, self._synchronous, self.wait_seconds)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection, self._is_stand_in = None, False

    def _open_for_reading(self) -> sqlite3.Connection:
        self._refuse_if_closed()
        if self._file_lock and (self._connection is None or self._is_stand_in) and self.exists:
            self._disconnect()
            self._connection = self._connect(self._real_path)
            try:
                if not opening.format_of(self._connection, self.path):
                    self._disconnect()
            except BaseException:
                self._disconnect()
                raise
        if self._connection is None:
            self._connection, self._is_stand_in = self._connect(MEMORY), self.path != MEMORY
            opening.migrate(self._connection, MEMORY)
        return self._connection

    def _open_for_writing(self, wait_seconds: float) -> sqlite3.Connection:
        if self._has_written and self._connection is not None:
            return self._connection
        if not self.exists:
            opening.create_private_file(self._real_path)
        if self._connection is None or self._is_stand_in:
            self._disconnect()
            self._connection = self._connect(self._real_path)
        opening.migrate(self._connection, self.path)
        opening.use_wal(self._connection, time.monotonic() + wait_seconds)
        self._has_written = True
        return self._connection

    @contextmanager
    def _translated(self, wait_seconds: float) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._raise_translated(error, wait_seconds)
            raise

    def _raise_translated(self, error: BaseException, wait_seconds: float | None) -> None:
        waited = self.wait_seconds if wait_seconds is None else wait_seconds
        if translated := faults.translate(error, self.path, waited):
            raise translated from error


class _Transaction:
    """A class, not a generator, because every call passes through here."""

    def __init__(self, database: Database, wait_seconds: float | None) -> None:
        self._database = database
        self._wait_seconds = wait_seconds
        self._joined = database.in_transaction

    def __enter__(self) -> None:
        if self._joined:
            assert self._wait_seconds is None or self._database.writing, "a write cannot start inside a read"
            return
        try:
            self._database._begin(self._wait_seconds)
        except (sqlite3.Error, OSError) as error:
            self._database._raise_translated(error, self._wait_seconds)
            raise

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if not self._joined:
                self._database._end(commit=error is None)
        except (sqlite3.Error, OSError) as failure:
            self._database._raise_translated(failure, self._wait_seconds)
            raise
        if error is not None:
            self._database._raise_translated(error, self._wait_seconds)


@contextmanager
def _busy_timeout(connection: sqlite3.Connection, seconds: float, usual: float) -> Iterator[None]:
    connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual * 1000:.0f}")
