"""Cuts documents and queries into the same terms."""

import re
from typing import NamedTuple

from journal.text.stemmer import stem

# Raise this whenever any text would give other terms or passages: journals then rebuild their index.
TOKENIZER_VERSION = 1

_MAX_WORD_LENGTH = 64
_LETTER = r"[^\x00-/:-@\[-^`{-\x7f]"  # ASCII letters, digits and underscore, and all else that folding left
_WORD = re.compile(
    r"[vV]?([0-9]+(?:\.[0-9]+)+)"  # a version, which stays whole
    rf"|([A-Za-z](?:\+\+|#)(?![A-Za-z])|{_LETTER}+(?:'{_LETTER}+)*)"  # C++ and C#, or a word
)
_PART_BOUNDARY = re.compile(r"[_']+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z](?!s(?![a-z]))[a-z])")
_PUNCTUATION = '.,:;!?()[]`*"'
_CLITICS = frozenset(["s", "d", "m", "ll", "re", "ve"])


def spellings(text: str) -> list[list[str]]:
    """Return each word in lower case: alone, or for an identifier as its parts and then the parts joined.

    Scripts without spaces give each pair of neighbouring characters, and then their last character.
    """
    if text.isascii():
        return _spaced(text)
    from journal.text import folding

    found = []
    for unspaced, run in folding.runs(text):
        found += [[run[at : at + 2]] for at in range(len(run))] if unspaced else _spaced(run)
    return found


def _spaced(text: str) -> list[list[str]]:
    """Return the spellings of text in a script that has spaces between words."""
    found = []
    for version, word in _WORD.findall(text):
        if "'" in word:
            base, _, ending = word.rpartition("'")
            word = base if ending.lower() in _CLITICS else base + ending if ending in "tT" else word
        if version or (word.islower() and word.isalnum()):
            found.append([(version or word)[:_MAX_WORD_LENGTH]])
            continue
        # A longer run of mixed case is encoded data, not an identifier.
        pieces = _PART_BOUNDARY.split(word) if len(word) <= 2 * _MAX_WORD_LENGTH else re.split("[_']", word)
        parts = [piece[:_MAX_WORD_LENGTH].lower() for piece in pieces if piece]
        if parts:
            found.append(parts if len(parts) == 1 else [*parts, "".join(parts)[:_MAX_WORD_LENGTH]])
    return found


class _TermCache(dict[str, str]):
    """Terms by whitespace-free piece of text. Most pieces recur, which makes indexing one lookup a word."""

    def __missing__(self, piece: str) -> str:
        bare = piece.strip(_PUNCTUATION)
        if bare.isalpha() and bare.isascii() and bare[1:].islower() and len(bare) <= _MAX_WORD_LENGTH:
            found = stem(bare.lower())
        else:
            found = " ".join([stem(form) for word in spellings(piece) for form in word])
        if len(piece) <= 2 * _MAX_WORD_LENGTH:
            if len(self) >= 50_000:
                self.clear()
            self[piece] = found
        return found


terms_of_piece = _TermCache().__getitem__


def terms(text: str) -> str:
    """Return the text's terms in order, with one space between them."""
    return " ".join(filter(None, map(terms_of_piece, text.split())))


def is_lone_character(form: str) -> bool:
    """True for one character of a script without spaces. In a text it mostly starts a pair."""
    if len(form) > 1 or form.isascii():
        return False
    from journal.text.folding import is_unspaced

    return is_unspaced(form)


def sure_terms(spelled: list[list[str]]) -> list[str]:
    """Return the terms that any text holding these words has, whatever their case and whatever follows.

    A lone character may stand there as the start of a term.
    """
    forms = [word[-1] for word in spelled]
    pairs = zip(["", *forms], forms, strict=False)
    return [stem(form) for before, form in pairs if not (is_lone_character(form) and before[1:] == form)]


def holds(text: str, part: str) -> bool:
    """True if the part stands in the text, and not merely inside a longer ASCII word."""
    place = text.find(part)
    while place >= 0:
        edges = (text[place - 1 : place] + part[:1], part[-1:] + text[place + len(part) : place + len(part) + 1])
        if not any(len(edge) == 2 and edge.isascii() and edge.isalnum() for edge in edges):
            return True
        place = text.find(part, place + 1)
    return False


def comparable(text: str) -> str:
    """Return the text as it is compared letter for letter: without case, accents or differences of spacing."""
    if not text.isascii():
        from journal.text import folding

        text = folding.fold(text)
    return " ".join(text.lower().split())


class Excerpt(NamedTuple):
    """A text, or its two ends: a reason or a next step often comes last."""

    start: str
    left_out: int = 0
    end: str = ""

    def __str__(self) -> str:
        return f"{self.start}… {self.end}" if self.left_out else self.start


def both_ends(text: str, size: int, end_size: int | None = None) -> Excerpt:
    """Return the text, or at most `size` characters of its ends, cut between lines or words where it has any.

    The end gets half of them, unless `end_size` says otherwise.
    """
    if len(text) <= size:
        return Excerpt(text)
    start, end = text[: size - (end_size or size // 2)], text[-(end_size or size // 2) :]
    start, end = start[: _last_gap(start)], end[-_last_gap(end[::-1]) :]
    return Excerpt(start, len(text) - len(start) - len(end), end)


def _last_gap(text: str) -> int:
    """Return where the text's second half last breaks a line, or else has a space, or else its length."""
    gaps = (text.rfind(gap, len(text) // 2) for gap in "\n ")
    return next((place for place in gaps if place > 0), len(text))


def sentences(text: str) -> list[str]:
    """Return the sentences, each with the space that follows it. A line's end ends one, and "e.g." does not."""
    return re.findall(r"(?s).+?(?:(?<=[.!?])(?<!\b\w\.[a-z]\.)(?<!\betc\.)(?<!\bvs\.)\s+|(?<=[。！？\n])\s*|\Z)", text)


def shorten(text: str, size: int) -> str:
    """Return the text on one line of at most `size` characters, with an ellipsis where it was cut."""
    line = " ".join(text[: 4 * size + 1].split())
    if len(line) <= size and len(text) <= 4 * size:
        return line
    cut = line.rfind(" ", size * 3 // 4, size)
    return line[: cut if cut > 0 else size - 1] + "…"
