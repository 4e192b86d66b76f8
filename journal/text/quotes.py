"""Stored text as quoted data: on one line and in quotes, so that it can never start a heading or an item."""

from journal.text.controls import plain
from journal.text.words import shorten

NAME = 60
# How much longer than its visible part a text can be, by colours and spacing, and still fill its width.
_SLACK = 8


def quoted(text: str, width: int = NAME, keep_end: bool = False) -> str:
    """At most `width` characters of the text. `keep_end` cuts the middle: a reason or a next step often comes last."""
    reach = _SLACK * width
    if len(text) > 2 * reach:
        text = f"{text[:reach]} … {text[-reach:]}" if keep_end else f"{text[:reach]} …"
    text = " ".join(plain(text).split())
    if keep_end and len(text) > width:
        end = text[-(width // 3) :]
        return f'"{shorten(text, width - len(end) - 1)} {end.partition(" ")[2] or end}"'
    return f'"{shorten(text, width)}"'
