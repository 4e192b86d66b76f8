"""Folds text outside ASCII: accents, case, width and normal forms.

Only Unicode 3.2's tables are used. Every Python carries them unchanged, so all Pythons index a text alike.
"""

from itertools import groupby
from unicodedata import ucd_3_2_0 as unicode

# Scripts written without spaces between words, and Korean, whose words carry their particles.
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1100, 0x11FF),  # Hangul letters
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7FF),  # Hangul
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
# Accents, and the optional vowel points of Hebrew and Arabic.
_DROPPED_MARKS = ((0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0xFE00, 0xFE0F))
# What was added to these blocks after 3.2 is symbols and emoji; additions elsewhere count as letters.
_SYMBOL_BLOCKS = ((0x2000, 0x2BFF), (0x2E00, 0x2E7F), (0xFE00, 0xFFFF), (0x1F000, 0x1FFFF), (0xE0000, 0x10FFFF))
_SPELLED_OUT = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}


def _within(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= code <= high for low, high in ranges)


class _Folds(dict[int, str]):
    """A table for str.translate that is filled as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = self._fold(code)
        return folded

    @staticmethod
    def _fold(code: int) -> str:
        character = chr(code)
        category = unicode.category(character)
        if code < 128:
            return character
        if category == "Cn":
            return " " if _within(code, _SYMBOL_BLOCKS) else character
        if category[0] not in "LMN":
            return " "
        if _within(code, _UNSPACED):
            return character
        bare = "".join(c for c in unicode.normalize("NFD", character) if not _within(ord(c), _DROPPED_MARKS))
        # ASCII keeps its case, which still marks the parts of an identifier.
        return bare if bare.isascii() else _SPELLED_OUT.get(bare.casefold(), bare.casefold())


_FOLDS = _Folds({ord("’"): "'", ord("ẞ"): "ss", 0xAD: "", 0x200C: "", 0x200D: ""})


def fold(text: str) -> str:
    """Return the text with plain letters, and spaces in place of symbols outside ASCII."""
    return unicode.normalize("NFKC", text).translate(_FOLDS)


def is_unspaced(character: str) -> bool:
    """True if the character's script is indexed as one without spaces between words."""
    return character >= "\u0e00" and _within(ord(character), _UNSPACED)


def runs(text: str) -> list[tuple[bool, str]]:
    """Return the folded text in runs, each marked with whether its script is written without spaces."""
    return [(unspaced, "".join(run)) for unspaced, run in groupby(fold(text), is_unspaced)]
