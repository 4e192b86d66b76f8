"""One lock across processes for every write, checkpoint and close. It dies with its holder.

Most SQLite builds can lose commits when two connections write or checkpoint a WAL at the same moment. Fixed
builds take the lock too, because they may share the file with one that isn't.
"""

import os
import sys
import time
from _weakrefset import WeakSet
from contextlib import suppress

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
    """Not safe across threads: its owner lets one in at a time.

    Whoever is next holds the queue file while it waits, so a busy writer cannot take the lock straight back.
    """

    def __init__(self, database_path: str) -> None:
        self._paths = (database_path + "-queue", database_path + "-lock")
        self._descriptors: list[int] = []
        self._database_path = database_path
        _EVERY_LOCK.add(self)

    def acquire(self, deadline: float) -> bool:
        """Takes the lock, unless time.monotonic() passes the deadline first."""
        for path in self._paths[len(self._descriptors) :]:
            self._descriptors.append(self._open(path))
        queue, lock = self._descriptors
        if not _poll(queue, deadline, longest_pause=0.005):
            return False
        try:
            return _poll(lock, deadline, longest_pause=0.002)
        finally:
            _unlock(queue)

    def release(self) -> None:
        _unlock(self._descriptors[1])

    def close(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())

    def __del__(self) -> None:
        self.close()

    def _open(self, path: str) -> int:
        with suppress(FileNotFoundError):
            return os.open(path, os.O_RDWR)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        if sys.platform != "win32":
            # Like SQLite's own side files, so that one command run as root doesn't lock the owner out.
            with suppress(OSError):
                journal = os.stat(self._database_path)
                os.fchmod(descriptor, journal.st_mode & 0o666 | 0o600)
                os.fchown(descriptor, journal.st_uid, journal.st_gid)
        return descriptor


_EVERY_LOCK: WeakSet[WriteLock] = WeakSet()


def _close_inherited() -> None:
    """A forked child's copy of a descriptor would keep the lock alive after its holder had died."""
    for lock in _EVERY_LOCK:
        lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)


def _poll(descriptor: int, deadline: float, longest_pause: float) -> bool:
    pause = longest_pause / 16
    while not _try_lock(descriptor):
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)
    return True
