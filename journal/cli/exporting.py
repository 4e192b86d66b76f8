"""journal export and journal backup"""

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import closing

from journal.cli import AddCommand, terminal
from journal.errors import Fault, InvalidArgument, NotFound


def register(add: AddCommand) -> None:
    command = add(
        "export",
        "Write everything, or with --project one project, as JSON Lines",
        _export,
        "journal export > journal.jsonl\njournal export --project shop shop.jsonl",
    )
    command.add_argument("file", nargs="?", default="-", metavar="FILE", help="where to write (default: stdout)")
    command = add(
        "backup", "Copy the journal to a file, while others go on writing", _backup, "journal backup ~/journal-copy.db"
    )
    command.add_argument("file", metavar="FILE", help="the copy, which is a journal itself")


def _export(options: argparse.Namespace) -> int:
    from journal.records import projects
    from journal.records.workspace import Workspace
    from journal.transfer import export

    with closing(Workspace(options.db, read_only=options.read_only)) as ws, ws.db.read():
        lines = export.lines(ws, projects.require(ws.db, options.project) if options.project else None)
        if options.file == "-":
            _print(lines)
            return 0
        path = _destination(options.file, ws.db.path)
        size = _save(lines, path)
    _tell(options, "Exported to", path, size)
    return 0


def _backup(options: argparse.Namespace) -> int:
    from journal.records.workspace import Workspace

    with closing(Workspace(options.db, read_only=options.read_only)) as ws:
        path = _destination(options.file, ws.db.path)
        if not ws.db.exists:
            raise NotFound(f"there is no journal at {ws.db.path} to back up")
        if options.file == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise InvalidArgument("a backup must go to an ordinary file; `journal export` writes to a pipe")
        # SQLite would apply what is left in that log to the new file.
        if os.path.exists(os.path.realpath(path) + "-wal"):
            raise InvalidArgument(f"{path} is a database in use, with a -wal file beside it; choose another name")
        ws.db.copy_to(path)
    _tell(options, "Backed up to", path, os.path.getsize(path))
    return 0


def _destination(given: str, database_path: str) -> str:
    from journal import settings
    from journal.storage import files

    path = settings.absolute_path(given, "FILE")
    if files.belongs_to(path, database_path):
        raise InvalidArgument(f"{path} is the journal's own file; choose another name")
    if os.path.isdir(path):
        raise InvalidArgument(f"{path} is a folder; give the name of a file")
    return path


def _print(lines: Iterable[bytes]) -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would otherwise try the same bytes again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Fault(f"the export is incomplete: {error.strerror}") from None


def _save(lines: Iterable[bytes], path: str) -> int | None:
    """The size of the file, or None for a pipe or a device, which is written as it is."""
    from contextlib import nullcontext

    from journal.storage import files

    # /dev/stdout may lead to an ordinary file, which is then not ours to replace.
    ordinary = not os.path.exists(path) or (os.path.isfile(path) and not path.startswith(("/dev/std", "/dev/fd/")))
    try:
        if ordinary and files.is_database(path):
            raise InvalidArgument(f"{path} is a database, and an export would overwrite it; choose another name")
        with files.replacing(path) if ordinary else nullcontext(path) as target, open(target, "ab") as file:
            file.writelines(lines)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from None
    return os.path.getsize(path) if ordinary else None


def _tell(options: argparse.Namespace, done: str, path: str, size: int | None) -> None:
    if size is not None and options.json:
        terminal.print_json({"file": path, "bytes": size})
    elif size is not None:
        terminal.say(f"{done} {path} ({size:,} bytes)")
