"""Lists, reads and writes the files in a worktree's .journal folder. No link is ever followed.

Paths are relative to the worktree, with forward slashes.
"""

import os
import stat
import time

from journal import limits
from journal.errors import InvalidArgument, short_repr
from journal.util import files

NAME = ".journal"
_MAX_DEPTH = 4
_MAX_BYTES = 4 * limits.TEXT
# A file can change again within one tick of the file system's clock, and look the same.
_TICK_NANOSECONDS = 20_000_000


def listing(root: str) -> dict[str, str]:
    """Return each Markdown file and each link, with a stamp that changes when it does. It stops just past the limit."""
    top = os.path.join(root, NAME)
    if not os.path.lexists(top):
        return {}
    if os.path.islink(top):
        return {NAME: "link"}
    found: dict[str, str] = {}
    waiting, now = [NAME], time.time_ns()
    while waiting and len(found) <= limits.SHARED_FILES:
        folder = waiting.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
            for entry in entries:
                path = f"{folder}/{entry.name}"
                if entry.name.startswith((".", "~")) or not entry.name.isprintable():  # editors' and systems' own
                    continue
                if entry.is_symlink():
                    found[path] = "link"
                elif entry.is_dir():
                    waiting += [path] if path.count("/") < _MAX_DEPTH else []
                elif entry.name.lower().endswith(".md") and entry.name.lower() != "readme.md":
                    status = entry.stat()
                    recent = now if abs(now - status.st_ctime_ns) < _TICK_NANOSECONDS else ""
                    found[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {recent}"
        except NotADirectoryError:
            pass  # a file of that name is someone else's
        except OSError:
            found[folder] = f"unreadable {now}"
    return found


def read(root: str, path: str) -> bytes | None:
    """Return a file's bytes, or None if there is no such file. Raises InvalidArgument if it cannot be taken."""
    whole = _whole(root, path)
    try:
        if not stat.S_ISREG(os.stat(whole).st_mode):
            raise InvalidArgument("it is not a file that can be read")
        with files.open_binary(whole) as file:
            data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidArgument(f"it cannot be read: {error.strerror}") from None
    if len(data) > _MAX_BYTES:
        raise InvalidArgument(f"it has more than {_MAX_BYTES:,} bytes")
    return data


def write(root: str, path: str, data: bytes | None) -> None:
    """Put the bytes in a file, whole or not at all. None deletes it."""
    whole = _whole(root, path)
    try:
        if data is None:
            os.remove(whole)
            return
        os.makedirs(os.path.dirname(whole), exist_ok=True)
        with files.replacing(whole) as partial:
            with open(partial, "wb") as file:
                file.write(data)
            os.chmod(partial, os.stat(os.path.dirname(whole)).st_mode & 0o666)
    except OSError as error:
        raise InvalidArgument(f"{short_repr(path)} cannot be changed: {error.strerror}") from None


def _whole(root: str, path: str) -> str:
    whole = os.path.join(root, *path.split("/"))
    if path.split("/")[0] != NAME or "\0" in path or os.path.realpath(whole) != whole:
        raise InvalidArgument(f"it is a link, or lies behind one, and links in {NAME} are never followed")
    return whole
