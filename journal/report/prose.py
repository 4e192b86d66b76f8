"""Renders text as it was typed, or an agent's as Markdown. Nothing in either becomes a link, an image or HTML."""

import re
from itertools import groupby

from journal.report.markup import Content, Html, has_right_to_left, tag
from journal.text.markdown import BOLD
from journal.text.words import shorten

_PREVIEW_LINES = 4
_FEW_WORDS = 30
_FENCE = re.compile(r"(?m)^ *```[^`\n]*(?:\n|\Z)")
_HEADING = re.compile(r"#{1,6} +")
_BULLET = re.compile(r"( *)(?:[-*]|(\d{1,3}\.)) (?! )")
# A line that only divides others, as under a table's headings.
_DIVIDER = re.compile(r"[-|: ]{3,}")
_ITALIC = r"(?<![^\s(])\*([^\W\d_][^*\n`]*)(?<![\s/])\*(?![\w*/])"
_SPAN = re.compile(rf"(?<!`)`([^`\n]+)`(?!`)|{BOLD}|{_ITALIC}|(?<![\w\])])\[([^\][\n]+)\]\(([^()\s]+)\)")


def typed(text: str) -> Html:
    """Render text letter for letter. Each line runs in its own direction."""
    if not has_right_to_left(text):
        return tag("p.text", text)
    return tag("p.text", [tag("span.own-line", line, dir="auto") for line in text.splitlines(keepends=True)])


def inline(text: str) -> Content:
    """Render words within a line, with code and emphasis set off. A link's target shows under the pointer."""
    first, *rest = _SPAN.split(text)
    rendered: list[Content] = [first]
    for code, bold, italic, label, target, after in zip(*(rest[place::6] for place in range(6)), strict=True):
        name = "b" if bold else "i" if italic else "u"
        rendered += [tag("code", code) if code else tag(name, inline(bold or italic or label), title=target), after]
    return rendered


def blocks(text: str, *, is_ending: bool = False) -> Html:
    """Render a message's paragraphs, headings, lists, tables and code. An ending may start inside a block of code."""
    pieces = _FENCE.split(text)
    if is_ending and len(pieces) % 2 == 0:
        pieces.insert(0, "")
    return tag(
        "div.prose",
        [
            tag("pre", piece.rstrip()) if place % 2 else [_paragraph(one) for one in re.split(r"\n\s*\n", piece)]
            for place, piece in enumerate(pieces)
            if piece.strip()
        ],
    )


def preview(text: str, size: int) -> Content:
    """Render a message's first few lines, in about `size` characters."""
    rendered: list[Content] = []
    for line in _lines(_FENCE.sub("", text))[:_PREVIEW_LINES]:
        heading, bullet = _HEADING.match(line), _BULLET.match(line)
        words = f"{bullet[2] or '•'} {line[bullet.end() :]}" if bullet else line[heading.end() if heading else 0 :]
        shown = inline(shorten(words, size))
        rendered += ["\n" if rendered else None, tag("b", shown) if heading else shown]
        if (size := size - len(words)) < _FEW_WORDS:
            break
    return rendered


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip() and not _DIVIDER.fullmatch(line)]


def _paragraph(text: str) -> Content:
    runs = [(is_table, list(lines)) for is_table, lines in groupby(_lines(text), _is_row)]
    return [_table(lines) if is_table else tag("div", map(_line, lines)) for is_table, lines in runs]


def _is_row(line: str) -> bool:
    return line.startswith("|") and line.rstrip().endswith("|")


def _line(line: str) -> Html:
    if heading := _HEADING.match(line):
        return tag("p", tag("b", inline(line[heading.end() :])), dir="auto")
    if bullet := _BULLET.match(line):
        selector = "p.point.inner" if bullet[1] else "p.point"
        return tag(selector, inline(line[bullet.end() :]), data_marker=bullet[2] or "•", dir="auto")
    return tag("p", inline(line), dir="auto")


def _table(lines: list[str]) -> Html:
    rows = (re.split(r"(?<!\\)\|", line.rstrip()[1:-1]) for line in lines)
    return tag("table", [tag("tr", [tag("td", inline(cell.strip()), dir="auto") for cell in row]) for row in rows])
