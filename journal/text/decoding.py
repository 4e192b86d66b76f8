"""Turns the bytes of a pipe or a file into text."""

from journal.util import jsonio

REPLACED = "Some bytes of the input are not UTF-8; each is kept as U+FFFD."


def decode(data: bytes) -> tuple[str, bool]:
    """Return the text, and whether any byte had to be replaced. One stray byte must not cost a whole log."""
    try:
        return data.decode(jsonio.encoding_of(data)), False
    except UnicodeDecodeError:
        return data.decode(jsonio.encoding_of(data), "replace"), True
