"""Cuts long texts into passages for the index, so that a match is judged by its surroundings."""

from collections.abc import Iterable, Iterator

SIZE = 1200
# Large documents take longer passages: their terms then compress well, and there are fewer to rank.
DOCUMENT_SIZE = 4000
# Any stretch of half this length lies whole in some passage.
OVERLAP = 120


def cut(pieces: Iterable[str], size: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and text of each passage of a text that arrives in pieces. An empty text has one."""
    offset, rest = 0, ""
    for piece in pieces:
        rest += piece
        start = 0
        while len(rest) - start > size:
            end = _boundary(rest, start + size // 2, start + size)
            yield offset + start, rest[start:end]
            start = _boundary(rest, end - OVERLAP, end - OVERLAP // 2)
        offset, rest = offset + start, rest[start:]
    yield offset, rest


def _boundary(text: str, low: int, high: int) -> int:
    """Return the best place to cut between `low` and `high`: after a line, a sentence or a word."""
    for separator in ("\n", ". ", " ", ",", "。"):
        place = text.rfind(separator, low, high)
        if place >= 0:
            return place + len(separator)
    return high
