"""Opens a file: refuses what is not ours before changing anything, then creates or migrates it."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import RLock
from weakref import WeakSet

from journal.errors import Fault, NewerFormat, NotAJournal, Unsupported
from journal.settings import MEMORY
from journal.storage import errors, schema
from journal.storage.packing import unpack_terms
from journal.util import files

_OLDEST_SQLITE = (3, 37)
# SQLite's name for a database in a temporary file, which it deletes itself.
SCRATCH = ""
_HEADER = ("application_id", "user_version", "schema_version", "page_size")
_FORK_WAIT_SECONDS = 2.0
_STEPS_BETWEEN_CALLS = 10_000
_COPIED_PAGES = 2000  # between reports of progress
_COPY = "{}.format-{}.backup"  # of a file and its format, made before it is migrated
# Two counters that only grow, so that a scrub never takes credit for a purge that came after it began.
PURGES, SCRUBBED = "purges", "scrubbed purges"
UNSCRUBBED = f"SELECT total(iif(name = '{PURGES}', value, -value)) > 0 FROM counters WHERE name IN {PURGES, SCRUBBED}"
# A deleted term stays in the index as a marker, which even 'optimize' may keep.
REBUILD_POSTINGS = "INSERT INTO postings (postings) VALUES ('rebuild')"
# Fills the tables that only Python can derive from the records, after a migration.
Derive = Callable[[sqlite3.Connection], None]


def uri(path: str, options: str) -> str:
    """Return the SQLite URI of a path."""
    escaped = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return f"file://{'' if escaped.startswith('/') else '/'}{escaped}?{options}"


def connect(path: str, synchronous: str, *, frozen: bool = False) -> sqlite3.Connection:
    """Return a connection that never waits for a lock. A `frozen` one takes none, and only reads the main file."""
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


@contextmanager
def interruptible(connection: sqlite3.Connection) -> Iterator[None]:
    """Let Ctrl-C end a long statement. Python sees a signal only when it runs, so SQLite calls it now and then."""
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_CALLS)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        raise
    finally:
        connection.set_progress_handler(None, 0)


def format_of(connection: sqlite3.Connection, path: str) -> int:
    """Return the file's format, or 0 for a blank one."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if found > len(schema.MIGRATIONS):
        raise _newer(path, found)
    return found


def migrate(connection: sqlite3.Connection, path: str, derive: Derive | None = None) -> None:
    """Bring a blank or older file to the present format, all or nothing. The caller holds the write lock."""
    found = format_of(connection, path)
    if found == len(schema.MIGRATIONS):
        return
    backup = _COPY.format(path, found) if found and path != SCRATCH else None
    if backup:
        copy_to(connection, path, backup)
    connection.execute("BEGIN IMMEDIATE")
    try:
        # Sync's triggers are no part of a format, and would go with a table that is made anew.
        triggers = dict(connection.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'"))
        for name in triggers:
            connection.execute(f'DROP TRIGGER "{name}"')
        for statements in (*schema.MIGRATIONS[format_of(connection, path) :], triggers.values()):
            for statement in statements:
                connection.execute(statement)
        if found and derive:
            derive(connection)
        connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
        connection.execute("COMMIT")
    except BaseException as error:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        if "no such module: fts5" in str(error):
            raise Unsupported("the journal needs SQLite with FTS5, and this Python's has none") from None
        raise


def copies_before_upgrades(path: str) -> list[str]:
    """Return the copies that `migrate` has left beside the file."""
    places = dict.fromkeys((os.path.realpath(path), path))
    copies = (_COPY.format(place, found) for place in places for found in range(1, len(schema.MIGRATIONS)))
    return list({os.path.realpath(copy): copy for copy in copies if os.path.isfile(copy)}.values())


def copy_to(
    connection: sqlite3.Connection, path: str, destination: str, progress: Callable[[int, int], None] | None = None
) -> None:
    """Write one snapshot of the database to a file, which appears whole and sound or not at all."""
    with files.replacing(destination) as partial:
        try:
            with closing(connect(partial, "off")) as copy, interruptible(copy):
                if progress:
                    connection.backup(
                        copy, pages=_COPIED_PAGES, progress=lambda _, left, total: progress(total - left, total)
                    )
                else:
                    connection.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # one file, even while it is read
                (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
                if verdict == "ok":
                    scrub_copy(copy)
        except sqlite3.OperationalError as error:
            raise errors.translate(error, destination, 0) or error from None
        if verdict != "ok":
            raise errors.damaged(path, verdict.splitlines()[-1])


def scrub_copy(copy: sqlite3.Connection) -> None:
    """Erase from a copy, which nobody else has open, the purged text that is still in its bytes."""
    if copy.execute(UNSCRUBBED).fetchone()[0]:
        copy.execute(REBUILD_POSTINGS)
        copy.execute("VACUUM")
        copy.execute("REPLACE INTO counters SELECT ?, value FROM counters WHERE name = ?", (SCRUBBED, PURGES))


def refuse_unusable(path: str) -> None:
    """Raise for a file that is plainly foreign, newer or damaged, with nothing written in or beside it."""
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
        raise errors.damaged(path, "it ends in the middle of a page")


def is_foreign_database(path: str) -> bool:
    """True if it is a readable SQLite file that is no journal."""
    with suppress(sqlite3.DatabaseError, OSError):
        return files.is_database(path) and _header(path)[0] != schema.APPLICATION_ID
    return False


def _header(path: str) -> list[int]:
    # An ordinary connection would checkpoint another program's WAL, and closing a plain file handle would
    # drop this process's SQLite locks. An immutable connection does neither.
    with closing(sqlite3.connect(uri(path, "mode=ro&immutable=1"), uri=True)) as probe:
        return [probe.execute(f"PRAGMA {name}").fetchone()[0] for name in _HEADER]


def state(path: str) -> tuple[int, int, bool]:
    """Return the file's size and time of change, and whether a log beside it may hold part of its content."""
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


class Handle:
    """The connection to a path, reopened when the file there changes. Whoever uses it holds `mutex`.

    Until the first write creates the file, reads get an empty database.
    """

    def __init__(self, path: str, synchronous: str, wait_seconds: float, derive: Derive | None) -> None:
        self._derive = derive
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
        self._is_empty_database = False
        # While `connection` is to a private copy: the connection to the file, and its state when copied.
        self._original: tuple[sqlite3.Connection, object] | None = None
        if path != MEMORY:
            _ON_DISK.add(self)
            files.protect(self, self.real_path)

    @property
    def is_on_file(self) -> bool:
        return self._identity is not None

    def for_reading(self) -> sqlite3.Connection:
        """Return a connection to the file, or to an empty database if there is none yet."""
        if self._original and self.connection:
            if self._state(self._original[0]) == self._original[1]:
                return self.connection
            self.disconnect()
        if self._path != MEMORY and not self.is_current():
            if self._file_at_path():
                self._open_file(writing=False)
            elif not self._is_empty_database:
                self.disconnect()
        if self.connection is None:
            self.connection, self._is_empty_database = connect(MEMORY, self._synchronous), self._path != MEMORY
            migrate(self.connection, MEMORY)
        return self.connection

    def read_from_copy(self) -> sqlite3.Connection:
        """Serve reads from a temporary copy in the present format, until someone writes to the file."""
        original = self.for_reading()
        if self._original:
            return original  # it is a copy already
        state, copy = self._state(original), connect(SCRATCH, "off")
        try:
            original.backup(copy)
            migrate(copy, SCRATCH, self._derive)
        except BaseException:
            copy.close()
            raise
        self.connection, self._original = copy, (original, state)
        return copy

    def for_writing(self) -> sqlite3.Connection:
        """Return a connection to the file, creating or migrating it if need be.

        The caller holds the write lock, and tries again after SQLITE_BUSY.
        """
        if self._path == MEMORY:
            return self.for_reading()
        # What went to a file that was deleted or replaced would be lost.
        if self._original or not self.is_current():
            self.disconnect()
            if not self._file_at_path():
                self._create_file()
            self._open_file(writing=True)
        connection = self.connection
        assert connection is not None
        if not self.writable:
            migrate(connection, self._path, self._derive)
            # After migrating, so that the application id is in the main file, where `refuse_unusable` looks.
            if connection.execute("PRAGMA journal_mode = WAL").fetchall() != [("wal",)]:
                # On a file system with no WAL, a commit has to wait for readers.
                connection.execute(f"PRAGMA busy_timeout = {self._wait_seconds * 1000:.0f}")
            self.writable = True
        return connection

    def prepare_path(self) -> None:
        """Refuse a file that cannot be written, or make a new one's folder, before lock files appear beside it."""
        if not self._file_at_path():
            os.makedirs(os.path.dirname(self.real_path), mode=0o700, exist_ok=True)
            return
        if not self.is_on_file:
            refuse_unusable(self.real_path)
        if not files.may_write(self.real_path):
            raise errors.read_only(self._path)

    def is_current(self) -> bool:
        """True if the connection's file is still the one at the path."""
        return self._identity is not None and self._identity == self._file_at_path()

    def disconnect(self) -> None:
        connection, self.connection = self.connection, None
        self._identity, self._is_empty_database, self.writable = None, False, False
        if connection is not None:
            connection.close()
        original, self._original = self._original, None
        if original:
            original[0].close()

    def _file_at_path(self) -> tuple[int, int] | None:
        """Return what `files.identity` does, but raise where the path is out of reach: that is no empty journal."""
        try:
            status = os.stat(self.real_path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return status.st_dev, status.st_ino

    def _state(self, connection: sqlite3.Connection) -> object:
        """Return a value that differs once the file is written to or replaced.

        A frozen connection notices neither by itself.
        """
        identity = self._file_at_path()
        written = state(self.real_path) if identity and not self.is_on_file else None
        return identity, written, connection.execute("PRAGMA data_version").fetchall()

    def _create_file(self) -> None:
        for suffix in ("-wal", "-shm"):
            with suppress(FileNotFoundError):
                os.remove(self.real_path + suffix)  # left by a journal that was deleted
        with suppress(FileExistsError):
            files.create_private(self.real_path)

    def _open_file(self, *, writing: bool) -> None:
        """Connect to the file. To a reader, a blank file is as good as none."""
        self.disconnect()
        refuse_unusable(self.real_path)
        self.connection, self._identity = self._connect(writing)
        try:
            if not format_of(self.connection, self._path) and not writing:
                self.disconnect()
        except BaseException:
            self.disconnect()
            raise

    def _connect(self, writing: bool) -> tuple[sqlite3.Connection, tuple[int, int] | None]:
        """Return a connection, and the file's identity if the connection can be kept.

        Reading a WAL database means writing files beside it. Where that is impossible and there is no log, the main
        file alone will do, for one transaction.
        """
        path, identity = self.real_path, self._file_at_path()
        if files.may_write(path) or os.path.exists(path + "-wal"):
            try:
                return connect(path, self._synchronous), identity
            except sqlite3.OperationalError as error:
                disk_is_full = error.sqlite_errorcode in (sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN)
                if writing or not disk_is_full or files.size_of(path + "-wal"):
                    raise
        return connect(path, self._synchronous, frozen=True), None


_ON_DISK: WeakSet[Handle] = WeakSet()
_held_over_fork: list[Handle] = []


def _before_fork() -> None:
    """Close idle connections before a fork.

    A child's SQLite would believe that it held its parent's locks, and could then write to a deleted log.
    """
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
