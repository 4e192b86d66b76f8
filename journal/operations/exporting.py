"""Writes exports, backups and other files, and refuses a destination where one would destroy something."""

import os
import re
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import chain
from typing import NamedTuple

from journal import settings
from journal.context import Context, Progress
from journal.errors import Fault, InvalidArgument, NotFound
from journal.records import projects
from journal.storage import connection
from journal.sync import export
from journal.util import files
from journal.util.refs import fingerprint

_BLOCK = 1 << 20
_MAX_FILE_NAME = 60


class SavedFile(NamedTuple):
    """A file that was written: its absolute path, and its size in bytes, which a pipe or a device lacks."""

    path: str
    size: int | None


def export_to(
    ctx: Context, given: str, project: str | None = None, progress: Progress | None = None, *, written: bool = False
) -> SavedFile:
    """Write everything, or one project, to a file as JSON Lines. `written` leaves out captured records."""
    require_journal(ctx, "export")
    path = destination(ctx, given)
    with closing(_lines(ctx, project, progress, written)) as lines:
        return write_file(path, lines if _is_ordinary(path) else _spooled(lines))


def export_blocks(
    ctx: Context, project: str | None = None, progress: Progress | None = None, *, written: bool = False
) -> Iterator[bytes]:
    """Make an export, and return its blocks for a reader that may be slow."""
    require_journal(ctx, "export")
    with closing(_lines(ctx, project, progress, written)) as lines:
        blocks = _spooled(lines)
        return chain([next(blocks)], blocks)  # the first block comes only when all is spooled


def backup(ctx: Context, given: str, progress: Progress | None = None) -> SavedFile:
    """Copy the journal to a new file or over an earlier backup, while others go on writing."""
    if ctx.db.writing:
        raise InvalidArgument("a backup cannot be part of a transaction")
    path = destination(ctx, given)
    require_journal(ctx, "back up")
    if given == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise InvalidArgument("a backup must go to an ordinary file; `journal export` writes to a pipe")
    # SQLite would apply what is left in that log to the new file.
    if os.path.exists(os.path.realpath(path) + "-wal"):
        raise InvalidArgument(f"{path} is a database in use, with a -wal file beside it; choose another name")
    if connection.is_foreign_database(path):
        raise InvalidArgument(f"{path} is another program's database; choose another name")
    if files.size_of(path) and not (os.access(path, os.R_OK) and files.is_database(path)):
        raise InvalidArgument(f"{path} is not an earlier backup, and this would overwrite it; choose another name")
    ctx.db.copy_to(path, progress)
    return SavedFile(path, os.path.getsize(path))


def destination(ctx: Context, given: str) -> str:
    """Return the absolute path of a file to write. Refuses a folder, and the journal's own files."""
    path = settings.absolute_path(given, "FILE")
    if files.belongs_to(path, ctx.db.path):
        raise InvalidArgument(f"{path} is the journal's own file; choose another name")
    if os.path.isdir(path):
        raise InvalidArgument(f"{path} is a folder; give the name of a file")
    return path


def usual_report_path(ctx: Context) -> str:
    """Return the path of the project's report in a folder beside the journal, which it makes and hides from git."""
    if ctx.db.path == settings.MEMORY:
        raise InvalidArgument("a journal in memory has no folder for its report; give -o FILE")
    require_journal(ctx, "report on")
    folder = files.beside(ctx.db.path, files.REPORTS)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError as error:
        raise Fault(f"cannot make {folder}: {error.strerror}; give -o FILE") from None
    write_file(os.path.join(folder, ".gitignore"), [b"*\n"])
    with ctx.db.read():
        name = ctx.project_name
    stem = "-".join(re.findall(r"\w+", name))[:_MAX_FILE_NAME] or "report"
    # No two projects may share a report, although a file's name loses punctuation and may lose case.
    return os.path.join(folder, f"{stem}.html" if stem.lower() == name else f"{stem}-{fingerprint(name)}.html")


def require_journal(ctx: Context, purpose: str) -> None:
    """Refuse a journal that doesn't exist: a mistyped path must not replace a good file with an empty one."""
    if not ctx.db.exists:
        raise NotFound(f"there is no journal at {ctx.db.path} to {purpose}")


def write_file(path: str, lines: Iterable[bytes]) -> SavedFile:
    """Replace a `destination` whole or not at all. A pipe or a device is written as it is."""
    ordinary = _is_ordinary(path)
    try:
        if ordinary and files.is_database(path):
            raise InvalidArgument(f"{path} is a database, and this would overwrite it; choose another name")
        with files.replacing(path) if ordinary else nullcontext(path) as target, open(target, "ab") as file:
            file.writelines(lines)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Fault(f"cannot write {path}: {error.strerror}") from None
    return SavedFile(path, os.path.getsize(path) if ordinary else None)


def _is_ordinary(path: str) -> bool:
    """True if the path is free or names a regular file, and so can be replaced whole."""
    # /dev/stdout may lead to an ordinary file, which is then not ours to replace.
    return not os.path.exists(path) or (os.path.isfile(path) and not path.startswith(("/dev/std", "/dev/fd/")))


def _lines(ctx: Context, project: str | None, progress: Progress | None, written: bool) -> Generator[bytes, None, None]:
    with ctx.db.read():
        yield from export.lines(ctx, projects.require(ctx.db, project) if project else None, progress, written=written)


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
