"""One connection and its transactions."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from threading import RLock, get_ident
from typing import Any, TypeVar

from journal.errors import Busy, Fault, ReadOnly
from journal.settings import MEMORY
from journal.storage import connection, errors, schema
from journal.storage.connection import Handle, format_of
from journal.storage.lock import WriteLock

Row = tuple[Any, ...]
Parameters = Sequence[object]
_State = TypeVar("_State")

_CLOSE_WAIT_SECONDS = 2.0
# No writer holds a reader up, but another process's recovery or last checkpoint does, for a moment.
_LEAST_READ_WAIT_SECONDS = 1.0
_RETRY_SECONDS = 0.002

_cancel_check: ContextVar[Callable[[], None]] = ContextVar("cancel_check", default=lambda: None)


@contextmanager
def cancellable(check: Callable[[], None] | None) -> Iterator[None]:
    """Make this thread's writes call `check` while they wait and just before they begin. It cancels by raising."""
    token = _cancel_check.set(check or (lambda: None))
    try:
        yield
    finally:
        _cancel_check.reset(token)


class Database:
    """A journal's file, safe across threads.

    Every statement runs inside `read()` or `write()`, which nest by joining.
    The file is created by the first write; until then reads see an empty journal.
    """

    def __init__(
        self,
        path: str,
        *,
        synchronous: str,
        wait_seconds: float,
        read_only: bool = False,
        derive: connection.Derive | None = None,
    ) -> None:
        self.path = path
        self.wait_seconds = wait_seconds
        self.read_only = read_only
        self._handle = Handle(path, synchronous, wait_seconds, derive)
        self._closed = False
        self._process = os.getpid()
        self._file_lock = None if path == MEMORY else WriteLock(self._handle.real_path)
        # A thread that waits for another process holds only the turn, so that this one's readers go on.
        self._turn = RLock()
        # Held by the thread that is next for the turn, so that a busy one cannot take it straight back.
        self._next_turn = RLock()
        self._owner: int | None = None
        self._writing = False
        # These four belong to the open transaction.
        self._states: dict[type, Any] = {}
        self._on_rollback: list[Callable[[], None]] = []
        self._before_commit: dict[Callable[[], None], None] = {}
        self._afterwards: list[Callable[[], None]] = []

    @property
    def in_transaction(self) -> bool:
        return self._owner == get_ident()

    @property
    def writing(self) -> bool:
        return self._writing and self._owner == get_ident()

    @property
    def exists(self) -> bool:
        return self.path == MEMORY or os.path.exists(self._handle.real_path)

    def read(self) -> "_Transaction":
        """Return a read transaction, which sees one snapshot. It never waits for a writer."""
        return _Transaction(self, None)

    def write(self, wait_seconds: float | None = None) -> "_Transaction":
        """Return a write transaction: everything inside is stored, or nothing."""
        if self.read_only and not self.writing:
            raise ReadOnly("the journal is open read-only, so nothing can be stored")
        return _Transaction(self, self.wait_seconds if wait_seconds is None else wait_seconds)

    def state(self, kind: type[_State]) -> _State:
        """Return this transaction's one instance of a class, made on first use and dropped when the transaction ends.

        A module keeps what it has read or put off in a private class of its own, so no other can touch it.
        """
        state: _State | None = self._states.get(kind)
        if state is None:
            assert self._owner is not None, "no transaction"
            state = self._states[kind] = kind()
        return state

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """Call `undo` if this transaction fails, the latest first and before another thread can start one."""
        self._on_rollback.append(undo)

    def before_commit(self, flush: Callable[[], None]) -> None:
        """Put off a write that is cheaper in bulk. It runs once, however often it is asked for."""
        self._before_commit[flush] = None

    def flush(self) -> None:
        """Do the writes that were put off. Needed before reading the tallies or the index."""
        while self._before_commit:
            self._before_commit.popitem()[0]()

    def afterwards(self, action: Callable[[], None]) -> None:
        """Run `action` when this transaction has ended well and its locks are released. It cannot be cancelled."""
        self._afterwards.append(action)

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        connection = self._handle.connection
        assert connection is not None and self._owner is not None, "no transaction"
        return connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        connection = self._handle.connection
        assert connection is not None and self._writing, "no write transaction"
        connection.executemany(sql, rows)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        return self.execute(sql, parameters).fetchall()

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """Return the first column of a query's rows."""
        return [row[0] for row in self.execute(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """Return the first column of a query's only row, or None."""
        rows = self.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    def size(self) -> int:
        """Return the database's size in bytes."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def data_version(self) -> int:
        """Return a number that differs whenever another connection has changed the file."""
        return int(self.value("PRAGMA data_version"))

    def format(self) -> int:
        """Return the file's format number."""
        return int(self.value("PRAGMA user_version"))

    def interruptible(self) -> AbstractContextManager[None]:
        """Let Ctrl-C end this transaction's long statements."""
        assert self._handle.connection is not None
        return connection.interruptible(self._handle.connection)

    def copy_to(self, destination: str, progress: Callable[[int, int], None] | None = None) -> None:
        """Write a consistent copy, while others go on writing."""
        with self.read():
            assert self._handle.connection is not None
            self.format()  # a first read fixes the snapshot, or each write by another would start the copy again
            connection.copy_to(self._handle.connection, self.path, destination, progress)

    @contextmanager
    def scratch_copy(self) -> Iterator[sqlite3.Connection]:
        """Yield a snapshot that can be written to with no lock, and is then thrown away."""
        with self.read(), closing(connection.connect(connection.SCRATCH, "off")) as copy:
            assert self._handle.connection is not None
            self._handle.connection.backup(copy)
            copy.execute("BEGIN")  # a commit for each row would double the time
            with connection.interruptible(copy):
                yield copy

    @contextmanager
    def write_to_copy(self) -> Iterator[None]:
        """Write to a temporary copy, with no lock. It then answers this process's reads, until the file changes."""
        with self._handle.mutex:
            try:
                copy = self._handle.read_from_copy()
            except (sqlite3.Error, OSError) as error:
                self._raise_translated(error, None)
                raise
            with self.read():
                if self._handle.connection is not copy:
                    raise Fault("the journal changed while it was being copied")
                self._writing = True
                try:
                    yield
                    self.flush()
                finally:
                    self._writing, self._afterwards = False, []

    @contextmanager
    def maintenance(self, wait_seconds: float | None = None) -> Iterator[sqlite3.Connection]:
        """Hold the write lock with no transaction, for VACUUM and checkpoints.

        `wait_seconds` is how long one of those waits for SQLite's own locks.
        """
        with self.write():
            connection = self._handle.connection
            assert connection is not None
            connection.execute("COMMIT")
            usual = self.value("PRAGMA busy_timeout")
            connection.execute(f"PRAGMA busy_timeout = {(wait_seconds or self.wait_seconds) * 1000:.0f}")
            try:
                yield connection
            finally:
                connection.execute(f"PRAGMA busy_timeout = {usual}")
            connection.execute("BEGIN")  # for the end of `write` to commit

    def close(self) -> None:
        if self._closed or os.getpid() != self._process:
            return
        # The last connection to close checkpoints. While someone else holds the lock this one is not the
        # last, so there is no need to wait long, and a reader doesn't wait at all.
        locked = False
        if self._handle.is_on_file:
            with suppress(Fault, OSError, sqlite3.Error):
                wait_seconds = min(self.wait_seconds, _CLOSE_WAIT_SECONDS) if self._handle.writable else 0
                self._lock(time.monotonic() + wait_seconds, wait_seconds)
                locked = True
        with self._turn, self._handle.mutex:
            self._closed = True
            self._handle.disconnect()
            if locked:
                self._unlock()
            if self._file_lock:
                self._file_lock.close()

    def _begin(self, wait_seconds: float | None) -> None:
        if os.getpid() != self._process:
            raise Fault("a Journal cannot be used across a fork; open a new one in this process")
        if wait_seconds is None:
            deadline = time.monotonic() + max(self.wait_seconds, _LEAST_READ_WAIT_SECONDS)
            while self._start(self._handle.for_reading, "BEGIN", deadline) < len(schema.MIGRATIONS):
                self._rollback_and_release()
                self._migrate()
        else:
            self._start_writing(wait_seconds)
        self._owner, self._writing = get_ident(), wait_seconds is not None

    def _start_writing(self, wait_seconds: float) -> None:
        """Take the write lock and start a transaction. It waits for SQLite's own lock without holding ours."""
        deadline = time.monotonic() + wait_seconds
        while True:
            self._lock(deadline, wait_seconds)
            try:
                _cancel_check.get()()
                self._start(self._handle.for_writing, "BEGIN IMMEDIATE", deadline=0)
                return
            except BaseException as error:
                self._unlock()
                if not errors.is_busy(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(_RETRY_SECONDS)

    def _start(self, connect: Callable[[], sqlite3.Connection], begin: str, deadline: float) -> int:
        """Take the mutex, start a transaction and return the file's format, which may change between any two.

        The waiting is done here, because SQLite skips its own at times, and would keep this process's readers out.
        """
        while True:
            self._handle.mutex.acquire()
            try:
                self._refuse_if_closed()
                connection = connect()
                connection.execute(begin)
                return format_of(connection, self.path)
            except BaseException as error:
                self._rollback_and_release()
                if not errors.is_busy(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(_RETRY_SECONDS)

    def _migrate(self) -> None:
        """Bring an older file to the present format, or a copy of it if this database only reads."""
        if self.read_only:
            with self._handle.mutex:
                self._handle.read_from_copy()
            return
        with self.write():
            pass  # opening for writing migrates

    def _end(self, commit: bool) -> None:
        try:
            if commit:
                self.flush()
                self.execute("COMMIT")
                self._on_rollback.clear()
        finally:
            was_writing, actions = self._writing, self._afterwards
            self._owner, self._writing, self._afterwards = None, False, []
            while self._on_rollback:
                self._on_rollback.pop()()
            self._states.clear()
            self._before_commit.clear()
            self._rollback_and_release()
            if was_writing:
                self._unlock()
        if commit and actions:
            with cancellable(None):
                for action in actions:
                    action()

    def _rollback_and_release(self) -> None:
        """Roll back what is not committed, and release the mutex."""
        connection = self._handle.connection
        try:
            if connection is not None and connection.in_transaction:
                with suppress(sqlite3.Error):  # it would hide the error that led here
                    connection.execute("ROLLBACK")
        finally:
            self._handle.mutex.release()

    def _lock(self, deadline: float, wait_seconds: float) -> None:
        """Take the turn and the file lock by the deadline, a time.monotonic(), or raise Busy."""
        self._refuse_if_closed()
        if not self._take_turn(deadline):
            raise self._busy(wait_seconds)
        try:
            if self._file_lock and not (self._handle.writable and self._handle.is_current()):
                self._file_lock.close()  # its files may have been deleted with the journal
                self._handle.prepare_path()
            if self._file_lock and not self._file_lock.acquire(deadline, _cancel_check.get()):
                raise self._busy(wait_seconds)
        except BaseException:
            self._turn.release()
            raise

    def _take_turn(self, deadline: float) -> bool:
        if not self._next_turn.acquire(timeout=max(deadline - time.monotonic(), 0)):
            return False
        try:
            return self._turn.acquire(timeout=max(deadline - time.monotonic(), 0))
        finally:
            self._next_turn.release()

    def _busy(self, wait_seconds: float) -> Busy:
        return errors.busy(self.path, wait_seconds, self._file_lock.holder() if self._file_lock else None)

    def _unlock(self) -> None:
        if self._file_lock:
            self._file_lock.release()
        self._turn.release()

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise Fault("this Journal is closed")

    def _raise_translated(self, error: BaseException, wait_seconds: float | None) -> None:
        waited = self.wait_seconds if wait_seconds is None else wait_seconds
        if translated := errors.translate(error, self.path, waited):
            raise translated from error


class _Transaction:
    """What `read` and `write` return. It is a class, not a generator, because every call passes through here."""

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


class _CounterValues:
    """The counters as a transaction has read them, and the names of those that it has changed."""

    def __init__(self) -> None:
        self.values: dict[str, int] = {}
        self.changed: set[str] = set()


class Counters:
    """The named integers in the `counters` table, read once in a transaction and written when it commits."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, name: str) -> int:
        return self._state().values.get(name, 0)

    def __setitem__(self, name: str, value: int) -> None:
        self._to_change(name)[name] = value

    def advance(self, name: str, at_least: int = 0) -> int:
        """Increase a counter, and return its new value."""
        values = self._to_change(name)
        values[name] = value = max(values.get(name, 0) + 1, at_least)
        return value

    def _state(self) -> _CounterValues:
        state = self._db.state(_CounterValues)
        if not state.values:
            state.values.update(self._db.rows("SELECT name, value FROM counters"))
        return state

    def _to_change(self, name: str) -> dict[str, int]:
        """Return the counters, of which the named one will be saved at the commit."""
        state = self._state()
        if name not in state.changed:
            state.changed.add(name)
            self._db.before_commit(self._save)
        return state.values

    def _save(self) -> None:
        changed = self._db.state(_CounterValues).changed
        self._db.execute_many("REPLACE INTO counters VALUES (?, ?)", [(name, self[name]) for name in changed])
        changed.clear()
