"""One lock across processes for every write, checkpoint and close. It dies with its holder.

Most SQLite builds can lose commits when two connections write or checkpoint a WAL at the same moment. Fixed
builds take the lock too, because they may share the file with one that isn't.
"""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakSet

# The queue file holds three numbers: the holder's process id, then the turn marker, which says when the longest
# waiter began to wait and when it last looked. They are only hints: a wrong one costs a turn, never a write.
_NUMBER_BYTES = 8
_HOLDER, _MARKER = 0, _NUMBER_BYTES
_MARKER_LIFE_NS = 100_000_000
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.0002, 0.002
# The queue file is written to, so a link must not lead that write elsewhere.
_OPEN_FLAGS = os.O_RDWR | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


class WriteLock:
    """The lock between processes. It is not safe across threads, so its owner lets one in at a time.

    The longest waiter keeps renewing a turn marker, and the others let it go first, so a busy writer cannot take
    the lock straight back. A waiter holds no lock: if it is suspended or killed, its marker expires.
    """

    def __init__(self, database_path: str) -> None:
        self._paths = (database_path + "-queue", database_path + "-lock")
        self._descriptors: list[int] = []
        self._database_path = database_path
        _EVERY_LOCK.add(self)

    def acquire(self, deadline: float, while_waiting: Callable[[], None]) -> bool:
        """Take the lock, unless time.monotonic() passes the deadline first or `while_waiting` raises."""
        for path in self._paths[len(self._descriptors) :]:
            self._descriptors.append(self._open(path))
        queue, lock = self._descriptors
        since, pause, waited = time.monotonic_ns(), _FIRST_PAUSE_SECONDS, False
        try:
            while True:
                is_next, is_late = _is_next(queue, since), time.monotonic() >= deadline
                # A writer whose wait is up goes out of turn, rather than fail at a lock that is free.
                if (is_next or (is_late and waited)) and _try_lock(lock):
                    _write(queue, _HOLDER, os.getpid())
                    return True
                if is_late:
                    return False
                waited = True
                if is_next:
                    _write(queue, _MARKER, since, time.monotonic_ns())
                time.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
                while_waiting()
        finally:
            if waited and _read(queue, _MARKER, 2)[0] == since:
                _write(queue, _MARKER, 0, 0)

    def release(self) -> None:
        queue, lock = self._descriptors
        _write(queue, _HOLDER, 0)
        _unlock(lock)

    def holder(self) -> int | None:
        """Return the id of the process that holds the lock, if it left one. Any thread may ask."""
        with suppress(OSError), open(self._paths[0], "rb") as queue:
            return _read(queue.fileno(), _HOLDER, 1)[0] or None
        return None

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())

    def __del__(self) -> None:
        self.close()

    def _open(self, path: str) -> int:
        with suppress(FileNotFoundError):
            return os.open(path, _OPEN_FLAGS)
        descriptor = os.open(path, _OPEN_FLAGS | os.O_CREAT, 0o600)
        if sys.platform != "win32":
            # Like SQLite's own side files, so that one command run as root doesn't lock the owner out.
            with suppress(OSError):
                journal = os.stat(self._database_path)
                os.fchmod(descriptor, journal.st_mode & 0o666 | 0o600)
                os.fchown(descriptor, journal.st_uid, journal.st_gid)
        return descriptor


_EVERY_LOCK: WeakSet[WriteLock] = WeakSet()


def _close_inherited() -> None:
    """Close the lock files in a forked child.

    A forked child's copy of a descriptor would keep the lock alive after its holder had died.
    """
    for lock in _EVERY_LOCK:
        lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)


def _is_next(queue: int, since: int) -> bool:
    """True if no live marker is older than a wait that began at `since`. Processes share the monotonic clock."""
    first_since, renewed = _read(queue, _MARKER, 2)
    return since <= first_since or not 0 <= time.monotonic_ns() - renewed < _MARKER_LIFE_NS


def _read(queue: int, offset: int, count: int) -> list[int]:
    """Return `count` numbers from the queue file, with 0 for any that cannot be read."""
    size, data = count * _NUMBER_BYTES, b""
    with suppress(OSError):
        os.lseek(queue, offset, os.SEEK_SET)
        data = os.read(queue, size)
    return [int.from_bytes(data[start : start + _NUMBER_BYTES]) for start in range(0, size, _NUMBER_BYTES)]


def _write(queue: int, offset: int, *numbers: int) -> None:
    with suppress(OSError):  # the lock must work on a full disk too
        os.lseek(queue, offset, os.SEEK_SET)
        os.write(queue, b"".join(number.to_bytes(_NUMBER_BYTES) for number in numbers))
