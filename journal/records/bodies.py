"""A record's text, whether it lies in its row or in chunks."""

import re
from collections.abc import Iterator

from journal.errors import MissingExtra
from journal.records.model import Record
from journal.storage.database import Database


def pieces(db: Database, record: Record, start: int = 0, end: int | None = None) -> Iterator[str]:
    """Yield the record's text from `start` to `end`, a chunk at a time."""
    end = record.size if end is None else min(end, record.size)
    if record.body is not None:
        from journal.storage import compression  # most hooks meet no document

        yield from compression.pieces(db, record.id, record.body, start, end)
    else:
        yield record.text[start:end]


def read(db: Database, record: Record, start: int = 0, end: int | None = None) -> str:
    """Return the record's text from `start` to `end`."""
    return "".join(pieces(db, record, start, end))


def read_or_empty(db: Database, record: Record, start: int, end: int) -> str:
    """Return what `read` does, or "" for chunks that need brotli: one such document must not fail a whole search."""
    try:
        return read(db, record, start, end)
    except MissingExtra:
        return ""


def find_lines(db: Database, record: Record, wanted: str, start: int, width: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each line that holds `wanted`, in any case.

    A longer line than `width` gives the part around each match.
    """
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    margin = width + len(wanted)
    offset, text, position = start, "", 0
    for piece in pieces(db, record, start):
        text += piece
        # A match near the end of a piece waits for the rest of its line.
        settled = len(text) + 1 if offset + len(text) >= record.size else max(len(text) - margin, 0)
        while (match := pattern.search(text, position)) and match.start() < settled:
            floor = max(match.start() - width, 0)
            begin = text.rfind("\n", floor, match.start()) + 1 or floor
            if match.end() - begin > width:
                begin = max(match.start() - width // 2, 0)
            reach = max(begin + width, match.end())
            end = text.find("\n", match.end(), reach)
            position = end if end >= 0 else reach
            yield offset + begin, text[begin:position].rstrip("\r")
        dropped = max(settled - width, 0)
        offset, text, position = offset + dropped, text[dropped:], max(position, settled) - dropped
