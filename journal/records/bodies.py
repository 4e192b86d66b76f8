"""A record's text, whether it lies in its row or in chunks. Offsets count in the text as it is stored."""

import re
from collections.abc import Iterator

from journal.context import Context
from journal.errors import MissingExtra
from journal.records import masking
from journal.records.model import Record, given
from journal.storage.database import Database

# This much on each side of a part is looked at with it, so that a cut shows no half of a token or a private key.
_MARGIN = 16_384
# Stands for each character of a credential. No stored text has a lone surrogate.
_BLANK = "\udfff"


def pieces(db: Database, record: Record, start: int = 0, end: int | None = None) -> Iterator[str]:
    """Yield the record's text from `start` to `end`, unmasked and a chunk at a time."""
    end = record.size if end is None else min(end, record.size)
    if record.body is not None:
        from journal.storage import compression  # most hooks meet no document

        yield from compression.pieces(db, record.id, record.body, start, end)
    else:
        yield given(record.text)[start:end]


def read(ctx: Context, record: Record, start: int = 0, end: int | None = None) -> str:
    """Return the record's text from `start` to `end`, with its credentials masked."""
    return _with_masks(_blanked(ctx, record, start, record.size if end is None else end))


def read_or_empty(ctx: Context, record: Record, start: int, end: int) -> str:
    """Return what `read` does, or "" for chunks that need brotli: one such document must not fail a whole search."""
    try:
        return read(ctx, record, start, end)
    except MissingExtra:
        return ""


def find_lines(ctx: Context, record: Record, wanted: str, start: int, width: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each line that holds `wanted`, in any case and outside a credential.

    A longer line than `width` gives the part around each match.
    """
    pattern = re.compile(re.escape(wanted), re.IGNORECASE)
    # Masking is far slower than searching, so only the stretches that have a match are masked.
    offset, stretch = 0, ""
    for begin, end in _matching_lines(ctx.db, record, pattern, start, width, width + len(wanted)):
        if not offset <= begin <= end <= offset + len(stretch):
            offset, stretch = begin, _blanked(ctx, record, begin, end + 4 * _MARGIN)
        if pattern.search(line := stretch[begin - offset : end - offset]):
            yield begin, _with_masks(line).rstrip("\r")


def _matching_lines(
    db: Database, record: Record, pattern: re.Pattern[str], start: int, width: int, margin: int
) -> Iterator[tuple[int, int]]:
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
            yield offset + begin, offset + min(position, len(text))
        dropped = max(settled - width, 0)
        offset, text, position = offset + dropped, text[dropped:], max(position, settled) - dropped


def _blanked(ctx: Context, record: Record, start: int, end: int) -> str:
    """Return a part of the text with blanks for its credentials, which keep every offset true."""
    if not masking.is_on(ctx) or masking.was_masked(record):
        return "".join(pieces(ctx.db, record, start, end))
    from journal.redact import redact
    from journal.redact.masking import MASK

    if record.body is None and not record.automatic:  # it was masked when it was loaded
        first, stored, masked = 0, given(record.text), record.text
    else:
        first = max(start - _MARGIN, 0)
        stored = "".join(pieces(ctx.db, record, first, end + _MARGIN))
        masked = redact(stored)[0]
    if masked != stored:
        head, *rest = masked.split(MASK)
        parts, position = [head], len(head)
        for number, kept in enumerate(rest, 1):
            place = stored.find(kept, position + 1) if number < len(rest) else len(stored) - len(kept)
            parts += _BLANK * (place - position), kept
            position = place + len(kept)
        stored = "".join(parts)
    return stored[start - first : end - first]


def _with_masks(blanked: str) -> str:
    if _BLANK not in blanked:
        return blanked
    from journal.redact.masking import MASK

    return re.sub(f"{_BLANK}+", MASK, blanked)
