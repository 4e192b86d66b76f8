"""What went wrong in hooks. They cannot tell their host, so `journal doctor` reads it here.

It is a plain file beside the journal, because the journal itself may be what is locked or damaged.
"""

import os
import time
from contextlib import suppress

from journal.errors import JournalError
from journal.settings import MEMORY
from journal.util import times
from journal.util.files import HOOK_LOG, beside

_KEPT = 20
_LONGEST_LINE = 400
_MAX_BYTES = 16_000
_RECENT = 7 * times.DAY


def recent(database_path: str) -> list[str]:
    """The last errors of the past week, oldest first. Each line starts with its time."""
    since = times.iso(time.time_ns() // 1000 - _RECENT)
    return [line for line in _last_lines(database_path) if line >= since]


def append(database_path: str, hook: str, error: BaseException) -> None:
    """Notes an error. Where even that is impossible, nothing happens."""
    from journal.redact import redact

    if database_path == MEMORY:
        return
    now = times.iso(time.time_ns() // 10**9 * times.SECOND)
    line = redact(f"{now} {hook}: {_described(error)}")[0][:_LONGEST_LINE]
    lines = ["".join(letter if letter.isprintable() else " " for letter in line)]
    path, mode = beside(database_path, HOOK_LOG), os.O_APPEND
    with suppress(OSError):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        if os.path.exists(path) and os.path.getsize(path) > _MAX_BYTES:
            lines, mode = _last_lines(database_path)[-_KEPT // 2 :] + lines, os.O_TRUNC
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | mode, 0o600), "w", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")


def _described(error: BaseException) -> str:
    """An unexpected error gives only its place: its message might quote a prompt or a command's output."""
    if isinstance(error, JournalError):
        return f"{error.code}: {error}"
    place, frame = "", error.__traceback__
    while frame is not None:
        place = f" at {os.path.basename(frame.tb_frame.f_code.co_filename)}:{frame.tb_lineno}"
        frame = frame.tb_next
    return type(error).__name__ + place


def _last_lines(database_path: str) -> list[str]:
    try:
        with open(beside(database_path, HOOK_LOG), encoding="utf-8", errors="replace") as file:
            return file.read(2 * _MAX_BYTES).splitlines()[-_KEPT:]
    except OSError:
        return []
