"""How a passage's terms are stored: as text, or for a long passage with zlib."""

import zlib
from binascii import b2a_base64

_ZLIB_START = 0x78
# Format 1 stored short passages as the bytes whose base64 spells their terms, with capitals for the symbols that
# base64 lacks and "P" as padding. An upgraded file keeps those until their records are indexed again.
_FORMAT_1_SYMBOLS = bytes.maketrans(b"/DHAL", b" .#@|")


def pack_terms(terms: str, *, long: bool) -> str | bytes:
    """Return a passage's terms as they are stored."""
    return zlib.compress(terms.encode(), 3) if long else terms


def unpack_terms(stored: str | bytes) -> str:
    """Return stored terms as text."""
    if isinstance(stored, str):
        return stored
    if stored[0] == _ZLIB_START:
        return zlib.decompress(stored).decode()
    return b2a_base64(stored).translate(_FORMAT_1_SYMBOLS, b"P\n").decode()
