"""journal export and journal backup"""

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import closing

from journal.cli import AddCommand, inputs, saving, terminal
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

    with (
        closing(Workspace(options.db, read_only=options.read_only)) as ws,
        ws.db.read(),
        terminal.progress("Exporting") as progress,
    ):
        project = projects.require(ws.db, inputs.readable(options.project)) if options.project else None
        # A bar would land among the lines of an export that goes to the screen.
        on_screen = options.file == "-" and terminal.is_terminal(sys.stdout)
        lines = export.lines(ws, project, None if on_screen else progress)
        if options.file == "-":
            _print(lines)
            return 0
        path = saving.destination(options.file, ws.db.path)
        size = saving.save(lines, path)
    saving.tell(options, "Exported to", path, size)
    return 0


def _backup(options: argparse.Namespace) -> int:
    from journal.records.workspace import Workspace
    from journal.storage import opening

    with closing(Workspace(options.db, read_only=options.read_only)) as ws:
        path = saving.destination(options.file, ws.db.path)
        if not ws.db.exists:
            raise NotFound(f"there is no journal at {ws.db.path} to back up")
        if options.file == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise InvalidArgument("a backup must go to an ordinary file; `journal export` writes to a pipe")
        # SQLite would apply what is left in that log to the new file.
        if os.path.exists(os.path.realpath(path) + "-wal"):
            raise InvalidArgument(f"{path} is a database in use, with a -wal file beside it; choose another name")
        if opening.is_foreign_database(path):
            raise InvalidArgument(f"{path} is another program's database; choose another name")
        ws.db.copy_to(path)
    saving.tell(options, "Backed up to", path, os.path.getsize(path))
    return 0


def _print(lines: Iterable[bytes]) -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        terminal.abandon(sys.stdout)
        raise Fault(f"the export is incomplete: {error.strerror}") from None
