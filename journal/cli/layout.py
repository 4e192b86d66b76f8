"""Colour and columns on a terminal; plain, tab-separated lines anywhere else."""

import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from journal.cli import output
from journal.util import times

_CODES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "blue": "34",
    "magenta": "35",
    "cyan": "36",
    "match": "1;31",
}
_GAP = "  "
_WIDEST_LABEL = 28
_NARROWEST_TEXT = 16


class Span(NamedTuple):
    """Text, which may be anyone's, and one of the styles in _CODES."""

    text: str
    style: str = ""


def on_terminal() -> bool:
    return output.is_terminal(sys.stdout)


def columns() -> int:
    return shutil.get_terminal_size().columns


def line(*parts: str | Span) -> None:
    lines([parts])


def lines(rows: Sequence[Sequence[str | Span]]) -> None:
    """Print one line a row, in colour on a terminal that wants it."""
    coloured = on_terminal() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    output.write("".join("".join(_painted(part, coloured) for part in row) + "\n" for row in rows))


def table(rows: Sequence[Sequence[Span]], *, remarks: bool = False) -> None:
    """Print one line a row: labels, then a text, then with `remarks` a remark. On a terminal, empty columns go
    and the text is cut to the room that is left. A remark is never cut, and goes below if it has to."""
    cells = [[Span(one_line(cell.text), cell.style) for cell in row] for row in rows]
    if not on_terminal():
        lines([["\t".join(cell.text for cell in row)] for row in cells])
        return
    labels = list(zip(*cells, strict=True))[: -2 if remarks else -1]
    widths = [min(max(width(cell.text) for cell in column), _WIDEST_LABEL) for column in labels]
    room = max(columns() - sum(size + len(_GAP) for size in widths if size), _NARROWEST_TEXT)
    lines([one for row in cells for one in _laid_out(row, widths, room)])


def one_line(text: str) -> str:
    """Return the text on one line, without any control characters."""
    return " ".join(output.plain(text).split())


def when(iso: str) -> str:
    """Return a time from a tool's result: relative for people, as it is for programs."""
    return times.age(times.parse(iso, "at"), times.Clock().now()) if on_terminal() else iso


def width(text: str) -> int:
    """Return how many cells of a terminal the text fills."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def clipped(text: str, room: int) -> str:
    """Return the text, cut with an ellipsis to fit so many cells of a terminal."""
    if width(text) <= room:
        return text
    used = end = 0
    while (used := used + _cells(text[end])) < room:
        end += 1
    return text[:end] + "…"


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _laid_out(row: Sequence[Span], widths: Sequence[int], room: int) -> list[list[str | Span]]:
    """Return a row's lines, given the widths of its labels and the room for its text and any remark."""
    *first, remark = row if len(row) > len(widths) + 1 else [*row, Span("")]
    text, size = width(first[-1].text), width(remark.text)
    left = room - size - len(_GAP)
    # A short remark may take room from a text that is cut anyway.
    if size and (text <= left or (text > room and size <= room // 3)):
        return [_aligned(row, [*widths, min(text, left), size])]
    indent = " " * sum(one + len(_GAP) for one in widths if one)
    letters = max(room * len(remark.text) // max(size, 1), 1)
    parts = textwrap.wrap(remark.text, letters, break_on_hyphens=False)
    below: list[list[str | Span]] = [[indent, Span(part, remark.style)] for part in parts]
    return [_aligned(first, [*widths, room]), *below]


def _aligned(row: Sequence[Span], widths: Sequence[int]) -> list[str | Span]:
    parts: list[str | Span] = []
    padding = ""
    for cell, room in zip(row, widths, strict=True):
        text = clipped(cell.text, room)
        if text:
            parts += [padding, Span(text, cell.style)]
            padding = ""
        if room:
            padding += " " * (room - width(text)) + _GAP
    return parts


def _painted(part: str | Span, coloured: bool) -> str:
    text, style = Span(part) if isinstance(part, str) else part
    text = output.plain(text)
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if coloured and style and text else text
