"""Finds the indexed terms that a word may stand for: longer ones that start with it, and ones a typo away."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from journal.context import Context
from journal.records import bodies, indexing, lookup
from journal.storage.fts import Index, fts_phrase
from journal.text import words
from journal.text.stemmer import stem

_MAX_COMPLETIONS = 40
_MAX_CANDIDATES = 3
_SAMPLED_PASSAGES = 12
_DISTINCTIVE_STEM_LENGTH = 6
_LONG_WORD = 7
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def completions(index: Index, start: str, limit: int = _MAX_COMPLETIONS) -> list[str]:
    """Return up to `limit` longer terms of the index that begin with `start`."""
    found: list[str] = []
    term = start
    while len(found) < limit and (term := index.term_from(term + "!") or "").startswith(start):
        found.append(term)
    return found


def correction(ctx: Context, word: str) -> tuple[str, str] | None:
    """Return the commonest word in the journal that is one edit away, as searched for and as written, or None."""
    edits = _edits(word)
    known = _indexed(ctx.index, map(stem.__wrapped__, edits))  # past the cache, which they would only flush
    if not known:
        return None
    for term in sorted(known, key=lambda term: -ctx.index.frequency(fts_phrase(term)))[:_MAX_CANDIDATES]:
        text = _uses(ctx, term)
        in_use = sorted(form for word in words.spellings(text) for form in word if stem(form) == term)
        # Sharing a stem with some edit is chance for a short word, but not for a long one.
        if meant := [form for form in in_use if form in edits] or (
            in_use if len(term) >= _DISTINCTIVE_STEM_LENGTH else []
        ):
            return meant[0], as_written(meant[0], text)
    return None


def as_written(form: str, text: str) -> str:
    """Return a word of the text. The joined parts of an identifier become that identifier again."""
    for spellings in words.spellings(text):
        if spellings[1:] and spellings[-1] == form:
            found = re.search(r"[\W_]*".join(map(re.escape, spellings[:-1])), text, re.IGNORECASE)
            return found[0] if found else form
    return form


def _edits(word: str) -> set[str]:
    """Return the strings that are one deletion, transposition, insertion or substitution away."""
    edits: set[str] = set()
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        edits.update((head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]))
        # A wrong first letter is rare, and in a short word mostly makes another word.
        if place or len(word) >= _LONG_WORD:
            edits.update(head + letter + rest for letter in _LETTERS for rest in (tail, tail[1:]))
    return edits - {word}


def _indexed(index: Index, terms: Iterable[str]) -> list[str]:
    """Return those of the terms that are in the index.

    Each lookup gives the next term in the index, which rules out all the candidates before it.
    """
    ordered, found, place = sorted(set(terms)), [], 0
    while place < len(ordered) and (following := index.term_from(ordered[place])) is not None:
        place = bisect_left(ordered, following, place)
        if ordered[place : place + 1] == [following]:
            found.append(following)
            place += 1
    return found


def _uses(ctx: Context, term: str) -> str:
    """Return the words that give this term in a few of the passages that hold it."""
    pieces: list[str] = []
    for passage in ctx.index.matches(fts_phrase(term), _SAMPLED_PASSAGES):
        for record_id, start, size in ctx.db.rows("SELECT record, start, size FROM passages WHERE id = ?", (passage,)):
            for record in lookup.by_ids(ctx, [record_id]).values():
                text = f"{indexing.labels(record)[:1000]} {bodies.read_or_empty(ctx, record, start, start + size)}"
                pieces += (piece for piece in text.split() if term in words.terms_of_piece(piece))
    return " ".join(dict.fromkeys(pieces))
