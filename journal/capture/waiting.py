"""Deliveries that met a busy journal. Each waits in a file beside it, until the next writer stores them in order.

A file is removed after the commit that stored it. The same commit notes its name, so that a kill stores none twice.
"""

import os
import time
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from journal import settings
from journal.context import Context
from journal.conversations import capturing
from journal.errors import Fault, JournalError
from journal.util import files, refs

if TYPE_CHECKING:
    from journal.capture.delivery import Delivery

_BATCH_SECONDS = 0.2


def names(database_path: str) -> list[str]:
    """Return the files that wait, oldest first."""
    with suppress(FileNotFoundError):
        if database_path != settings.MEMORY and os.path.isdir(_folder(database_path)):
            return sorted(name for name in os.listdir(_folder(database_path)) if name.endswith(".json"))
    return []


def leave(database_path: str, delivery: "Delivery") -> None:
    """Leave a delivery for the next writer, behind all that wait, whatever the clock says."""
    files.make_private_folder(_folder(database_path))
    last = [int(number) for name in names(database_path)[-1:] if (number := name.partition("-")[0]).isdecimal()]
    name = f"{max([time.time_ns(), *last]) + 1:020}-{os.getpid()}-{refs.fingerprint(delivery.conversation)}.json"
    with (
        files.replacing(os.path.join(_folder(database_path), name)) as partial,
        open(partial, "w", encoding="ascii") as file,
    ):
        file.write(delivery.to_json())


def leave_showings(ctx: Context) -> None:
    """Leave for the next writer the lessons that were shown while the journal was busy."""
    while ctx.unsaved_showings:
        from journal.capture.delivery import Delivery

        own, showings = ctx.unsaved_showings.popitem()
        with suppress(OSError):  # a read does not fail for it
            leave(ctx.db.path, Delivery("", ctx.clock.now(), own.folder, own.given_project, showings=tuple(showings)))


def take(ctx: Context, conversation: str | None = None) -> bool:
    """Inside a write, store as many as fit in a moment, first those of one conversation.

    Return whether all of that conversation's are stored, or without one, all.
    """
    if not (waiting := names(ctx.db.path)):
        return True
    taken = capturing.keep_taken(ctx, waiting)
    ending = f"{refs.fingerprint(conversation)}.json" if conversation else ""
    due = sorted((name for name in waiting if name not in taken), key=lambda name: not name.endswith(ending))
    deadline = time.monotonic() + _BATCH_SECONDS
    ctx.db.afterwards(lambda: _remove(ctx.db.path, taken))
    for name in due:
        if time.monotonic() > deadline:
            return not name.endswith(ending)
        _store(ctx, os.path.join(_folder(ctx.db.path), name))
        capturing.note_taken(ctx, name)
        taken.add(name)
    return True


def take_all(ctx: Context, wait_seconds: float | None = None, seconds: float = inf) -> None:
    """Store what waits, in short transactions, for up to about `seconds`. A journal that is busy leaves it waiting."""
    deadline, is_done = time.monotonic() + seconds, ctx.db.read_only or not names(ctx.db.path)
    with suppress(Fault):
        while not is_done:
            with ctx.db.write(wait_seconds):
                is_done = take(ctx) or time.monotonic() > deadline


def _store(ctx: Context, path: str) -> None:
    from journal.capture import delivery
    from journal.capture.opt_outs import OptOuts

    try:
        with open(path, encoding="ascii") as file:
            left = delivery.Delivery.from_json(file.read())
        own = ctx.for_client(project=left.project, folder=left.folder)
        own.conversation, opt_outs = left.conversation, OptOuts(own, left.conversation)
        opt_outs.has_new_secrets = True  # its hook may have learned one
        delivery.store(own, left, opt_outs, delivery.read_tail(own, left, opt_outs))
    except Fault:
        raise
    except (JournalError, ValueError, TypeError, LookupError, AttributeError):
        # One that cannot be read must not hold up the rest for ever. `journal doctor` names it.
        os.replace(path, path + files.UNREADABLE)


def unreadable(database_path: str) -> list[str]:
    """Return the paths of the files that were set aside."""
    with suppress(OSError), os.scandir(_folder(database_path)) as entries:
        return sorted(entry.path for entry in entries if entry.name.endswith(files.UNREADABLE))
    return []


def _remove(database_path: str, taken: set[str]) -> None:
    for name in taken:
        with suppress(FileNotFoundError):
            os.remove(os.path.join(_folder(database_path), name))


def _folder(database_path: str) -> str:
    return files.beside(database_path, files.WAITING)
