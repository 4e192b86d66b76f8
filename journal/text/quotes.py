"""Stored text as data for a model: one JSON string, which cannot end its own quotes or a host's tag."""

import json
import re

from journal.text.controls import plain
from journal.text.words import shorten

NAME = 60
# How much longer than its visible part a text can be, by colours and spacing, and still fill its width.
_SLACK = 8
# Characters that a model reads and a person cannot see. Scripts and emoji need one or two joiners or selectors.
_INVISIBLE = (
    r"[\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
    r"\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|[\u200c\u200d\ufe00-\ufe0f]{3,}"
)
_TAG_START = r"<(?=[^\s\d=<-]| ?/)"


def quoted(text: str, width: int = NAME, keep_end: bool = False) -> str:
    """Return the text on one line, in quotes, with at most `width` characters between them.

    `keep_end` cuts the middle: a reason or a next step often comes last.
    """
    reach = _SLACK * width
    if len(text) > 2 * reach:
        text = f"{text[:reach]} … {text[-reach:]}" if keep_end else f"{text[:reach]} …"
    text, size = " ".join(visible(text).split()), width
    while len(result := as_json(_cut(text, size, keep_end))) > width + 2 and size > 1:
        size = max(min(size, len(text)) * (width + 2) // len(result) - 1, 1)
    return result


def as_json(value: object, *, ascii_only: bool = False) -> str:
    """Return compact JSON in which nothing looks like the start or the end of a tag."""
    text = json.dumps(value, ensure_ascii=ascii_only, separators=(",", ":"))
    return re.sub(_TAG_START, r"\\u003c", text) if "<" in text else text


def visible(text: str) -> str:
    """Return the text without controls and invisible characters."""
    text = plain(text)
    return text if text.isascii() else re.sub(_INVISIBLE, "", text)


def _cut(text: str, size: int, keep_end: bool) -> str:
    if keep_end and len(text) > size >= 6:
        end = text[-(size // 3) :]
        return f"{shorten(text, size - len(end) - 1)} {end.partition(' ')[2] or end}"
    return shorten(text, size)
