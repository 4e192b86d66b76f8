"""journal export and journal backup"""

import argparse
import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from journal.cli import AddCommand, inputs, saving, terminal
from journal.context import Context
from journal.errors import Fault, InvalidArgument
from journal.storage import connection
from journal.util import files

_BLOCK = 1 << 20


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
    from journal.sync import export

    def lines() -> Generator[bytes, None, None]:
        with ctx.db.read(), terminal.progress("Exporting") as progress:
            project = projects.require(ctx.db, inputs.decode_argument(options.project)) if options.project else None
            yield from export.lines(ctx, project, progress)

    with closing(Context(options.db, read_only=options.read_only)) as ctx, closing(lines()) as exported:
        saving.require_journal(ctx, "export")
        if options.file == "-":
            for block in _spooled(exported):
                terminal.deliver(block, "the export is incomplete")
            return 0
        path = saving.destination(options.file, ctx.db.path)
        size = saving.save(exported if saving.is_ordinary(path) else _spooled(exported), path)
    saving.tell(options, "Exported to", path, size)
    return 0


def _spooled(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the same bytes from a temporary file. A slow reader would otherwise keep the snapshot open, and the
    journal's log cannot be emptied past an open snapshot."""
    try:
        with tempfile.SpooledTemporaryFile(_BLOCK) as spool:
            for line in lines:
                spool.write(line)
            spool.seek(0)
            while block := spool.read(_BLOCK):
                yield block
    except OSError as error:
        raise Fault(f"cannot hold the export in a temporary file: {error.strerror}; export to a FILE") from None


def _backup(options: argparse.Namespace) -> int:
    with closing(Context(options.db, read_only=options.read_only)) as ctx:
        path = saving.destination(options.file, ctx.db.path)
        saving.require_journal(ctx, "back up")
        if options.file == "-" or (os.path.exists(path) and not os.path.isfile(path)):
            raise InvalidArgument("a backup must go to an ordinary file; `journal export` writes to a pipe")
        # SQLite would apply what is left in that log to the new file.
        if os.path.exists(os.path.realpath(path) + "-wal"):
            raise InvalidArgument(f"{path} is a database in use, with a -wal file beside it; choose another name")
        if connection.is_foreign_database(path):
            raise InvalidArgument(f"{path} is another program's database; choose another name")
        if files.size_of(path) and not (os.access(path, os.R_OK) and files.is_database(path)):
            raise InvalidArgument(f"{path} is not an earlier backup, and this would overwrite it; choose another name")
        with saving.cleanup_on_termination():
            ctx.db.copy_to(path)
    saving.tell(options, "Backed up to", path, os.path.getsize(path))
    return 0
