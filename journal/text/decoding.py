"""Turns the bytes of a pipe or a file into text."""

import codecs

from journal.errors import InvalidArgument

REPLACED = "Some bytes of the input are not UTF-8; each is kept as U+FFFD."


def strictly(data: bytes) -> str:
    """Return the text of a file whose words an agent will go by, or raise InvalidArgument rather than garble them."""
    text, is_garbled = decode(data)
    if is_garbled or "\0" in text:
        raise InvalidArgument("it is not text in UTF-8; save it as that")
    return text


def decode(data: bytes) -> tuple[str, bool]:
    """Return the text, and whether any byte had to be replaced. One stray byte must not cost a whole log."""
    # PowerShell writes UTF-16, with a byte-order mark.
    text = data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig", "replace")
    return text, text.count("\ufffd") > data.count("\ufffd".encode())
