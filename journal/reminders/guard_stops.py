"""Which guards have stopped which contexts.

Each stop is an empty file in a folder beside the journal, because the journal itself may be locked or read-only. A call
is stopped only once that file is made, so no fault can make a guard stop the same call for ever.
"""

import os
import time
from contextlib import suppress

from journal.util import files
from journal.util.refs import fingerprint

_KEPT_SECONDS = 30 * 24 * 3600


def note_first(database: str, context: str, rule: str) -> bool:
    """Note that the rule stops the context. False if it has done so before."""
    os.makedirs(_folder(database), mode=0o700, exist_ok=True)
    try:
        files.create_private(os.path.join(_folder(database), f"{fingerprint(context)}-{rule}"))
    except FileExistsError:
        return False
    return True


def forget(database: str, context: str) -> None:
    """Let the guards stop a context again, since its model no longer knows of them. Old stops go too."""
    with suppress(OSError), os.scandir(_folder(database)) as entries:
        for entry in entries:
            if entry.name.startswith(fingerprint(context)) or entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.remove(entry.path)


def _folder(database: str) -> str:
    return f"{os.path.realpath(database)}-guards"
