"""Refs: a kind's first letter, a dash and ten Crockford base-32 characters."""

import os
import re
import zlib

_ALPHABET = b"0123456789abcdefghjkmnpqrstvwxyz"
_BYTE_TO_LETTER = _ALPHABET * 8
_LENGTH = 10
_PRIME = 1_118_033_988_750_121  # a little below 32 ** _LENGTH
_CHAIN_END = 50
_KIND, _LETTER = "[setfldnr]", "[0-9a-hjkmnp-tv-z]"
_REF_OR_PREFIX = rf"{_KIND}-{_LETTER}{{2,{_LENGTH}}}"
# The pattern of a ref among other words, or of as much of one as is ever shown.
IN_TEXT = rf"\b{_KIND}-{_LETTER}{{4,{_LENGTH}}}\b"


class Ids:
    """Makes random ids, which are repeatable when seeded."""

    def __init__(self, seed: int | None = None) -> None:
        self._random_bytes = os.urandom
        if seed is not None:
            from random import Random

            self._random_bytes = Random(seed).randbytes

    def new(self) -> str:
        """Return ten random characters."""
        return self._random_bytes(_LENGTH).translate(_BYTE_TO_LETTER).decode()

    def ref(self, kind: str) -> str:
        """Return a new ref for a record of this kind."""
        return f"{kind[0]}-{self.new()}"


def derived_id(*identity: object) -> str:
    """Return an id that every machine works out alike from the same identity."""
    from hashlib import sha256

    digest = sha256("\0".join(map(str, identity)).encode(errors="surrogatepass")).digest()
    return digest[:_LENGTH].translate(_BYTE_TO_LETTER).decode()


def quick_id(text: str) -> str:
    """Return an id that follows from the text, as `derived_id` does, for hooks: hashlib takes long to load."""
    number = int.from_bytes(text.encode(errors="replace") + bytes(8)) % _PRIME
    return bytes(_ALPHABET[number >> 5 * place & 31] for place in range(_LENGTH)).decode()


def fingerprint(text: str) -> str:
    """Return a short key for a text. It is two checksums, and stored records are named by it, so it cannot change."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def chain(refs: list[str]) -> str:
    """Return a cycle of refs as text for an error's message. A long one shows its two ends."""
    if len(refs) > 2 * _CHAIN_END:
        refs = [*refs[:_CHAIN_END], f"({len(refs) - 2 * _CHAIN_END:,} more)", *refs[-_CHAIN_END:]]
    return " -> ".join(refs)


def pattern(*kinds: str) -> str:
    """Return the pattern of a complete ref of one of these kinds."""
    return rf"[{''.join(kind[0] for kind in kinds)}]-{_LETTER}{{{_LENGTH}}}\b"


def is_prefix(text: str) -> bool:
    """True if the text is a ref, or enough of one to look up: four characters, as in "t-4k"."""
    return re.fullmatch(_REF_OR_PREFIX, text) is not None


def is_whole(text: str) -> bool:
    """True if the text is a complete ref."""
    return len(text) == _LENGTH + 2 and is_prefix(text)
