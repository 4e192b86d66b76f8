"""For commands that write a file: where it may go, writing it whole, and saying so."""

import argparse
import os
from collections.abc import Iterable
from contextlib import nullcontext

from journal import settings
from journal.cli import terminal
from journal.errors import Fault, InvalidArgument
from journal.util import files


def destination(given: str, database_path: str) -> str:
    path = settings.absolute_path(given, "FILE")
    if files.belongs_to(path, database_path):
        raise InvalidArgument(f"{path} is the journal's own file; choose another name")
    if os.path.isdir(path):
        raise InvalidArgument(f"{path} is a folder; give the name of a file")
    return path


def save(lines: Iterable[bytes], path: str) -> int | None:
    """The size of the file, or None for a pipe or a device, which is written as it is."""
    # /dev/stdout may lead to an ordinary file, which is then not ours to replace.
    ordinary = not os.path.exists(path) or (os.path.isfile(path) and not path.startswith(("/dev/std", "/dev/fd/")))
    try:
        if ordinary and files.is_database(path):
            raise InvalidArgument(f"{path} is a database, and this would overwrite it; choose another name")
        with files.replacing(path) if ordinary else nullcontext(path) as target, open(target, "ab") as file:
            file.writelines(lines)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from None
    return os.path.getsize(path) if ordinary else None


def tell(options: argparse.Namespace, done: str, path: str, size: int | None) -> None:
    if size is not None and options.json:
        terminal.print_json({"file": path, "bytes": size})
    elif size is not None:
        terminal.say(f"{done} {path} ({size:,} bytes)")
