"""Opens a file to import, and recognises its format by its content."""

import gzip
import io
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple, cast

from journal.errors import BadRequest, InvalidArgument, JournalError
from journal.importers import json_source, sqlite_source
from journal.importers.drafts import Draft
from journal.importers.formats import (
    beads,
    engram,
    memory_server,
    memory_worth,
    notes,
    whimsicality_db,
    whimsicality_mcp,
)
from journal.sync import merge
from journal.sync.report import Report
from journal.util import files, jsonio

STDIN = "-"
FORMATS = (
    "its own exports, whimsicality-db, whimsicality-mcp, memory-worth, notes databases, "
    "the MCP memory server, beads and engram"
)
_EXPORT = "journal"
_GZIP_MAGIC = b"\x1f\x8b"


class Target(NamedTuple):
    """What readers need to know of the journal."""

    project: str
    last_numbers: Mapping[str, int]


class Source(NamedTuple):
    format: str
    # Drafts, or the numbered lines of a journal's export. Either is read as it is drawn.
    content: Iterator[Draft] | json_source.Values
    # When the file last changed, if it is one.
    modified: int | None = None


@contextmanager
def opened(path: str, target: Target, report: Report) -> Iterator[Source]:
    """Raises on entry, naming the file, if nothing can be taken from it."""
    name = "standard input" if path == STDIN else jsonio.encodable(path)
    with ExitStack() as stack:
        try:
            source = _open(path, target, report, stack)
        except JournalError as error:
            raise type(error)(f"cannot import {name}: {error}") from None
        except files.JournalFileError as error:
            raise InvalidArgument(f"cannot import {name}: {error.strerror}") from None
        except json_source.READ_ERRORS as error:
            raise BadRequest(f"cannot import {name}: {json_source.cause(error)}") from None
        yield source


def _open(path: str, target: Target, report: Report, stack: ExitStack) -> Source:
    stream = stack.enter_context(open(0, "rb", closefd=False) if path == STDIN else files.open_binary(path))  # noqa: SIM115
    status = os.fstat(stream.fileno())
    is_file = stat.S_ISREG(status.st_mode)
    is_zipped = stream.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)
    if is_zipped:
        stream = io.BufferedReader(cast(io.RawIOBase, stack.enter_context(gzip.GzipFile(fileobj=stream))))
    if stream.peek(len(files.SQLITE_HEADER)).startswith(files.SQLITE_HEADER):
        in_place = is_file and not is_zipped and path != STDIN
        source = _database(
            stack.enter_context(sqlite_source.opened(path if in_place else stream, report)), target, report
        )
    else:
        found = json_source.read(stream, partial(_json_format, path), report)
        source = _json(path, found, target, report) if found else None
    if source is None:
        raise BadRequest(f"its format is unknown; the journal imports {FORMATS}")
    return source._replace(modified=status.st_mtime_ns // 1000 if is_file else None)


def _database(tables: sqlite_source.Tables, target: Target, report: Report) -> Source | None:
    if memory_worth.recognises(tables):
        return Source(memory_worth.NAME, memory_worth.read(tables, report))
    if whimsicality_db.recognises(tables):
        return Source(whimsicality_db.NAME, whimsicality_db.read(tables, target.last_numbers, report))
    layout = notes.layout_of(tables)
    return Source(notes.NAME, notes.read(tables, layout, report)) if layout else None


def _json(path: str, found: json_source.Values, target: Target, report: Report) -> Source:
    match name := _json_format(path, found.first):
        case memory_server.NAME:
            return Source(name, memory_server.read(found.rows(), target.project, report))
        case beads.NAME:
            return Source(name, beads.read(found.rows(), target.project, report))
        case engram.NAME:
            return Source(name, engram.read(found.rows(), report))
        case whimsicality_mcp.NAME:
            return Source(name, whimsicality_mcp.read(path, found.rows(), report))
    return Source(name, found)


def _json_format(path: str, value: Any) -> str:
    """The name of the format that this value belongs to, or nothing."""
    if not isinstance(value, dict):
        return ""
    if merge.is_export(value):
        return _EXPORT
    for reader in (memory_server, beads, engram):
        if reader.recognises(value):
            return str(reader.NAME)
    return whimsicality_mcp.NAME if whimsicality_mcp.recognises(os.path.basename(path), value) else ""
