"""Prepares stored text for a terminal or a model's prompt, so that it is shown and not obeyed. Also counts nouns."""

import json
import re
from collections.abc import Sequence

from journal.text.words import both_ends, shorten
from journal.util import jsonio

# Compiled on first use: every hook loads this module, and most text needs neither pattern.
_ESCAPE_SEQUENCE = r"""(?x)
    (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                                          # colours, cursor movement
    | (?:\x1b[]PX^_]|[\x90\x98\x9d-\x9f]) [^\x07\x1b\x90-\x9f\n]* (?:\x07|\x1b\\|\x9c)   # titles, links, clipboard
    | \x1b [ -/]* [0-~]"""
# With the controls go the marks that reorder a line, which can make text read as something else.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
NAME_WIDTH = 60
# How much longer than its visible part a text can be, by colours and spacing, and still fill its width.
_MAX_EXPANSION = 8
# Characters that a model reads and a person cannot see. Scripts and emoji need one or two joiners or selectors.
_INVISIBLE = (
    r"[\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|[\u200c\u200d\ufe00-\ufe0f]{3,}"
)
_TAG_START = r"<(?=[^\s\d=<'-]| ?/)"


def without_escapes(text: str) -> str:
    """Return the text without terminal escape sequences."""
    return re.sub(_ESCAPE_SEQUENCE, "", text)


def plain(text: str) -> str:
    """Return the text without escape sequences and controls. Tabs and line breaks stay."""
    if text.replace("\n", "").isprintable():
        return text
    if not re.search(_CONTROL, text):
        return jsonio.encodable(text)
    lines = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL, "", jsonio.encodable(lines))


def quote_for_prompt(text: str, width: int = NAME_WIDTH, keep_end: bool = False) -> str:
    """Return the text on one line, in quotes, with at most `width` characters between them.

    `keep_end` cuts the middle: a reason or a next step often comes last.
    """
    reach = _MAX_EXPANSION * width
    if len(text) > 2 * reach:
        text = f"{text[:reach]} … {text[-reach:]}" if keep_end else f"{text[:reach]} …"
    text, size = " ".join(visible(text).split()), width
    while len(result := as_json(_cut(text, size, keep_end))) > width + 2 and size > 1:
        size = max(min(size, len(text)) * (width + 2) // len(result) - 1, 1)
    return result


def quote_to_read(text: str, width: int = NAME_WIDTH) -> str:
    """As `quote_for_prompt`, for a text that nothing parses, so that a tag can start with ‹ in place of an escape."""
    return re.sub(r"(\\\\)|\\u003c", lambda found: found[1] or "‹", quote_for_prompt(text, width))


def as_json(value: object, *, ascii_only: bool = False) -> str:
    """Return compact JSON in which nothing looks like the start or the end of a tag."""
    text = json.dumps(value, ensure_ascii=ascii_only, separators=(",", ":"))
    return re.sub(_TAG_START, r"\\u003c", text) if "<" in text else text


def visible(text: str) -> str:
    """Return the text without controls and invisible characters."""
    text = plain(text)
    return text if text.isascii() else re.sub(_INVISIBLE, "", text)


def _cut(text: str, size: int, keep_end: bool) -> str:
    return str(both_ends(text, size - 2, size // 3)) if keep_end and len(text) > size >= 6 else shorten(text, size)


def counted(number: int, noun: str) -> str:
    """Return the number with its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {plural(noun, number)}"


def listed(items: Sequence[str]) -> str:
    """Return the items, of which there must be one, as in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def first_few(items: Sequence[str], limit: int, between: str = ", ") -> str:
    """Return up to `limit` of the items, as in "a, b and 3 more"."""
    rest = len(items) - limit
    return between.join(items[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def plural(noun: str, number: int) -> str:
    """Return the noun, in the plural unless the number is 1."""
    return noun if number == 1 else f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
