"""Turns the bytes of a pipe or a file into text."""

from journal.errors import InvalidArgument
from journal.util import jsonio

REPLACED = "Some bytes of the input are not UTF-8; each is kept as U+FFFD."


def strictly(data: bytes) -> str:
    """Return the text of a file whose words an agent will go by, or raise InvalidArgument rather than garble them."""
    text, is_garbled = decode(data)
    if is_garbled or "\0" in text:
        raise InvalidArgument("it is not text in UTF-8; save it as that")
    return text


def decode(data: bytes) -> tuple[str, bool]:
    """Return the text, and whether any byte had to be replaced. One stray byte must not cost a whole log."""
    try:
        return data.decode(jsonio.encoding_of(data)), False
    except UnicodeDecodeError:
        return data.decode(jsonio.encoding_of(data), "replace"), True
