"""How a passage's terms are stored: as text, at six bits a character, or for a long passage with zlib."""

import zlib
from binascii import a2b_base64, b2a_base64

# Terms have no capitals, so these stand for the symbols that base64 lacks. Reading the result as base64 packs it.
_SYMBOLS, _STAND_INS = b" .#@|", b"/DHAL"
_TO_BASE64 = bytes.maketrans(_SYMBOLS + _STAND_INS + b"P=", _STAND_INS + b"!" * 7)
_FROM_BASE64 = bytes.maketrans(_STAND_INS, _SYMBOLS)
_ZLIB_START = 0x78  # which a leading "P" rules out


def pack_terms(terms: str, *, long: bool) -> str | bytes:
    data = terms.encode()
    if long:
        return zlib.compress(data, 3)
    try:
        return a2b_base64(b"P" + data.translate(_TO_BASE64) + b"PPP"[len(data) % 4 :], strict_mode=True)
    except ValueError:  # it has other characters
        return terms


def unpack_terms(stored: str | bytes) -> str:
    if isinstance(stored, str):
        return stored
    if stored[0] == _ZLIB_START:
        return zlib.decompress(stored).decode()
    return b2a_base64(stored).translate(_FROM_BASE64, b"P\n").decode()
