"""For commands that write a file: where it may go, writing it whole, and saying so."""

import argparse
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext

from journal import settings
from journal.cli import terminal
from journal.context import Context
from journal.errors import Fault, InvalidArgument, NotFound
from journal.util import files


def destination(given: str, database_path: str) -> str:
    path = settings.absolute_path(given, "FILE")
    if files.belongs_to(path, database_path):
        raise InvalidArgument(f"{path} is the journal's own file; choose another name")
    if os.path.isdir(path):
        raise InvalidArgument(f"{path} is a folder; give the name of a file")
    return path


def require_journal(ctx: Context, purpose: str) -> None:
    """Refuse a journal that doesn't exist: a mistyped path must not replace a good file with an empty one."""
    if not ctx.db.exists:
        raise NotFound(f"there is no journal at {ctx.db.path} to {purpose}")


def is_ordinary(path: str) -> bool:
    """Whether the path is free or names a regular file, and so can be replaced whole."""
    # /dev/stdout may lead to an ordinary file, which is then not ours to replace.
    return not os.path.exists(path) or (os.path.isfile(path) and not path.startswith(("/dev/std", "/dev/fd/")))


def save(lines: Iterable[bytes], path: str) -> int | None:
    """Write the lines and return the file's size, or None for a pipe or a device, which is written as it is."""
    ordinary = is_ordinary(path)
    try:
        if ordinary and files.is_database(path):
            raise InvalidArgument(f"{path} is a database, and this would overwrite it; choose another name")
        with (
            cleanup_on_termination(),
            files.replacing(path) if ordinary else nullcontext(path) as target,
            open(target, "ab") as file,
        ):
            file.writelines(lines)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from None
    return os.path.getsize(path) if ordinary else None


@contextmanager
def cleanup_on_termination() -> Iterator[None]:
    """Turn a request to terminate into an exception, so that a partial file is removed on the way out."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    # One that is ignored, as under nohup, stays so.
    handled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def tell(options: argparse.Namespace, done: str, path: str, size: int | None) -> None:
    if size is not None and options.json:
        terminal.print_json({"file": path, "bytes": size})
    elif size is not None:
        terminal.say(f"{done} {path} ({size:,} bytes)")
