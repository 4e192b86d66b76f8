"""Finds the files to import, opens each, and picks its reader by its content."""

import glob
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from journal.errors import BadRequest, InvalidArgument, JournalError
from journal.importers import DATABASE_READERS, JSON_READERS, READERS, json_source, sqlite_source
from journal.importers.reader import Job, JsonReader, Reader
from journal.sync.report import Report
from journal.text.display import listed
from journal.util import files, unpacking

STDIN = "-"
_EXTENSIONS = (".db", ".sqlite", ".sqlite3", ".jsonl", ".json", ".gz")


class Source(NamedTuple):
    """An open file of a known format."""

    reader: Reader
    # The reader's `take`, bound to the file's content.
    take: Callable[[Job], None]
    # When it last changed. None for a pipe.
    modified: int | None = None


def known_formats() -> str:
    """Return the formats as a list in words."""
    return listed(sorted(["agents' transcripts", *(reader.label for reader in READERS)]))


def resolve(path: str) -> list[str]:
    """Return the path itself, or those that a reader knows to be meant where it does not exist."""
    if os.path.exists(path):
        return [path]
    return [other for reader in READERS for other in reader.alternatives(path)] or [path]


def companions(path: str) -> list[str]:
    """Return the other files of the store whose main file this is."""
    return [other for reader in READERS for other in reader.companions(path)]


def store_files(folder: str) -> list[str]:
    """Return the files under a folder that lie where some format keeps its own."""
    paths = (
        os.path.normpath(os.path.join(folder, match))
        for reader in READERS
        for pattern in reader.patterns
        for match in sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    )
    return list(filter(os.path.isfile, dict.fromkeys(paths)))


def possible_files(folder: str) -> list[str]:
    """Return the files in the folder itself that could be a store under any name."""
    paths = (os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(_EXTENSIONS))
    return list(filter(os.path.isfile, paths))


@contextmanager
def open_source(path: str, report: Report) -> Iterator[Source]:
    """Open a file or standard input. Raises on entry, naming the file, if nothing can be taken from it."""
    name = "standard input" if path == STDIN else path
    with ExitStack() as stack:
        try:
            source = _open(path, report, stack)
        except JournalError as error:
            raise type(error)(f"cannot import {name}: {error}") from None
        except files.JournalFileError as error:
            raise InvalidArgument(f"cannot import {name}: {error.strerror}") from None
        except unpacking.READ_ERRORS as error:
            raise json_source.refusal(f"cannot import {name}", error) from None
        yield source


def _open(path: str, report: Report, stack: ExitStack) -> Source:
    stream = stack.enter_context(open(0, "rb", closefd=False) if path == STDIN else files.open_binary(path))  # noqa: SIM115
    status = os.fstat(stream.fileno())
    is_file = stat.S_ISREG(status.st_mode)
    is_zipped = unpacking.is_gzip(stream)
    if is_zipped:
        stream = unpacking.gunzipped(stream)
    if stream.peek(len(files.SQLITE_HEADER)).startswith(files.SQLITE_HEADER):
        in_place = is_file and not is_zipped and path != STDIN
        source = _database_source(stack.enter_context(sqlite_source.open_tables(path if in_place else stream, report)))
    else:
        source = _json_source(path, stream, report)
    if source is None:
        raise BadRequest(f"its format is unknown; the journal imports {known_formats()}")
    return source._replace(modified=status.st_mtime_ns // 1000 if is_file else None)


def _database_source(tables: sqlite_source.Tables) -> Source | None:
    reader = next((reader for reader in DATABASE_READERS if reader.recognises(tables)), None)
    return Source(reader, partial(reader.take, tables)) if reader else None


def _json_source(path: str, stream: io.BufferedReader, report: Report) -> Source | None:
    values = json_source.read(stream, partial(_json_reader, path), report)
    if values and (reader := _json_reader(path, values.first)):
        return Source(reader, partial(reader.take, values))
    return None


def _json_reader(path: str, value: object) -> JsonReader | None:
    if not isinstance(value, dict):
        return None
    return next((reader for reader in JSON_READERS if reader.recognises(value, path)), None)
