"""Which guards have stopped which contexts, and which notices a conversation's user has had.

Each is an empty file in a folder beside the journal, because the journal itself may be locked or read-only. Where that
folder cannot be written, one among the system's temporary files takes its place.
"""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from journal.util import files
from journal.util.refs import fingerprint

_KEPT_SECONDS = 30 * 24 * 3600


def note_first(database: str, context: str, key: str) -> bool | None:
    """Note that the context gets a rule or a notice. False if it has before, and None if nothing can be noted."""
    name = f"{fingerprint(context)}-{key}"
    for folder in _folders(database):
        with suppress(OSError):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            _refuse_if_anothers(folder)
            try:
                files.create_private(os.path.join(folder, name))
            except FileExistsError:
                return False
            return True
    return None


def forget(database: str, context: str) -> None:
    """Let the guards stop a context again, since its model no longer knows of them. Old stops go too."""
    for folder in _folders(database):
        with suppress(OSError):
            _refuse_if_anothers(folder)
            for name in os.listdir(folder):
                path = os.path.join(folder, name)
                if name.startswith(fingerprint(context)) or os.path.getmtime(path) < time.time() - _KEPT_SECONDS:
                    os.remove(path)


def _folders(database: str) -> Iterator[str]:
    real = os.path.realpath(database)
    yield f"{real}-guards"
    # The module tempfile takes long to load, and may choose the working folder.
    temporary = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
    yield os.path.join(temporary, f"journal-guards-{fingerprint(real + os.path.expanduser('~'))}")


def _refuse_if_anothers(folder: str) -> None:
    """Raise for a link or for another user's folder, either of which anyone can leave among the temporary files."""
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or (hasattr(os, "geteuid") and status.st_uid != os.geteuid()):
        raise OSError(errno.EPERM, "it is not this user's folder", folder)
