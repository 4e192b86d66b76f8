"""Lists, reads and writes the files in a worktree's .journal folder. No link is ever followed.

Paths are relative to the worktree, with forward slashes.
"""

import os
import stat
import time

from journal import limits, settings
from journal.errors import InvalidArgument, short_repr
from journal.util import files, refs

NAME = ".journal"
# The problem of a rule's file in a repository that is not accepted. Nothing of such a rule is stored.
WAITS = "its rule waits for `journal share --accept`"
_MAX_DEPTH = 4
_PARTIAL = f"{NAME}/.partial"
# A file can change again within one tick of the file system's clock, and look the same.
_TICK_NANOSECONDS = 20_000_000


def listing(root: str) -> dict[str, str]:
    """Return each Markdown file and each link, with a stamp that changes when it does.

    It starts with the folder of rules, and stops just past the limit.
    """
    top = os.path.join(root, NAME)
    if not os.path.lexists(top):
        return {}
    if os.path.islink(top):
        return {NAME: "link"}
    found: dict[str, str] = {}
    _scan(root, NAME, found, time.time_ns())
    return found


def _scan(root: str, folder: str, found: dict[str, str], now: int) -> None:
    try:
        with os.scandir(os.path.join(root, folder)) as scan:
            entries = {f"{folder}/{entry.name}": entry for entry in scan}
        for path in sorted(entries, key=lambda path: (folder == NAME and not is_among_rules(path), path)):
            entry = entries[path]
            if len(found) > limits.SHARED_FILES:
                return
            if entry.name.startswith((".", "~")) or not entry.name.isprintable():  # editors' and systems' own
                continue
            if entry.is_symlink():
                found[path] = "link"
            elif entry.is_dir():
                if path.count("/") < _MAX_DEPTH:
                    _scan(root, path, found, now)
                else:
                    found[path] = "deep"
            elif entry.name.lower().endswith(".md") and entry.name.lower() != "readme.md":
                status = entry.stat()
                recent = now if abs(now - status.st_ctime_ns) < _TICK_NANOSECONDS else ""
                found[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {recent}"
    except NotADirectoryError:
        pass  # a file of that name is someone else's
    except OSError:
        found[folder] = f"unreadable {now}"


def stamp(root: str, listed: dict[str, str]) -> str:
    """Return a text that changes with all that decides which records a listing gives, but for the journal itself."""
    return refs.fingerprint(f"{root} {listed} {settings.accepts_shared()}")


def size(file_stamp: str) -> int:
    """Return the bytes of the file that has this stamp in a listing."""
    first = file_stamp.partition(" ")[0]
    return int(first) if first.isdigit() else 0


def is_among_rules(path: str) -> bool:
    """True for the folder of rules, and for all that is in it."""
    return path.partition("/")[2].partition("/")[0].lower() in ("rule", "rules")


def read(root: str, path: str) -> bytes | None:
    """Return a file's bytes, or None if there is no such file. Raises InvalidArgument if it cannot be taken."""
    whole = _whole(root, path)
    if path.count("/") == _MAX_DEPTH and os.path.isdir(whole):
        raise InvalidArgument(f"it is more than {_MAX_DEPTH - 1} folders deep")
    try:
        if not stat.S_ISREG(os.stat(whole).st_mode):
            raise InvalidArgument("it is not a file that can be read")
        with files.open_binary(whole) as file:
            data = file.read(limits.SHARED_BYTES + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidArgument(f"it cannot be read: {error.strerror}") from None
    if len(data) > limits.SHARED_BYTES:
        raise InvalidArgument(f"it has more than {limits.SHARED_BYTES:,} bytes")
    return data


def write(root: str, path: str, data: bytes | None) -> None:
    """Put the bytes in a file, whole or not at all. None deletes it."""
    import shutil

    whole, aside = _whole(root, path), _whole(root, _PARTIAL)
    try:
        if data is None:
            os.remove(whole)
            return
        os.makedirs(os.path.dirname(whole), exist_ok=True)
        # The folder ignores itself, so git stages nothing that a killed process leaves there.
        shutil.rmtree(aside, ignore_errors=True)
        os.mkdir(aside)
        with open(os.path.join(aside, ".gitignore"), "wb") as file:
            file.write(b"*\n")
        with open(partial := os.path.join(aside, "file"), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(partial, os.stat(os.path.dirname(whole)).st_mode & 0o666)
        os.replace(partial, whole)
    except OSError as error:
        raise InvalidArgument(f"{short_repr(path)} cannot be changed: {error.strerror}") from None
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _whole(root: str, path: str) -> str:
    whole = os.path.join(root, *path.split("/"))
    if path.split("/")[0] != NAME or "\0" in path or os.path.realpath(whole) != whole:
        raise InvalidArgument(f"it is a link, or lies behind one, and links in {NAME} are never followed")
    return whole
