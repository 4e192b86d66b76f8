"""Stored text as quoted data: on one line and in quotes, so that it can never start a heading or an item."""

import json

from journal.text.words import shorten

_NAME = 60
# Terminal controls, and the marks that reorder text.
_HIDDEN = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " ")


def quoted(text: str, width: int = _NAME, keep_end: bool = False) -> str:
    """At most `width` characters of the text. `keep_end` cuts the middle: a reason or a next step often comes last."""
    line = shorten(text, width)
    if keep_end and line.endswith("…") and len(text) > width:
        end = " ".join(text[-width:].split())[-(width // 3) :]
        line = f"{shorten(text, width - len(end) - 1)} {end.partition(' ')[2] or end}"
    return f'"{line if line.isprintable() else line.translate(_HIDDEN)}"'


def word(text: str) -> str:
    """A plain word as it is, and anything else quoted."""
    return text if len(text) <= _NAME and text.replace("-", "_").isidentifier() else quoted(text)


def call(tool: str, **arguments: str | None) -> str:
    """A call that can be made exactly as it is written."""
    given = {name: value for name, value in arguments.items() if value is not None}
    printable = all(value.isprintable() for value in given.values())
    return f"{tool} {json.dumps(given, ensure_ascii=not printable, separators=(',', ':'))}"
