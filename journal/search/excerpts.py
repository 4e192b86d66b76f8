"""Cuts out the few lines around a match: for a log, and wherever there is no room for quotes.py's sentences."""

import re
from collections import Counter
from collections.abc import Iterable

from journal.context import Context
from journal.limits import EXCERPT
from journal.records import bodies
from journal.search.engine import Found, Hit
from journal.text import words

# Words, with long runs cut up so that a match inside one can still be centred.
_PIECE = re.compile(r"\S{1,80}(?!\S)|\w{1,64}|\S")
# In a conversation, the answer often lies a sentence or two from the question's words.
_EXCHANGE_EXCERPT = 2 * EXCERPT


def excerpt(ctx: Context, hit: Hit, found: Found, marks: tuple[str, str] = ("", "")) -> tuple[str, int]:
    """Return a few lines around the match, and the offset of the matching line.

    In a longer line, the offset is the excerpt's own. `marks` go around matching words.
    """
    record = hit.page or hit.record
    text = (
        bodies.read_or_empty(ctx, record, hit.start, hit.start + hit.size)
        or record.title[: 4 * EXCERPT]
        or record.name
        or ""
    )
    start, end, anchor = 0, len(text), 0
    width = _EXCHANGE_EXCERPT if hit.record.type == "exchange" else EXCERPT
    if len(text) > width or record.kind == "document":
        first, last = _densest(text, found, width)
        start, end = _around(text, first, last, width)
        line = text.rfind("\n", 0, first) + 1
        anchor = max(line, start)
    is_in_first_line = hit.start == 0 and "\n" not in text[:start]
    shown = " ".join((record.subject_set_off(text[start:end]) if is_in_first_line else text[start:end]).split())
    if marks != ("", ""):
        shown = _PIECE.sub(lambda piece: _marked(piece[0], found, marks), shown)
    before = "…" if hit.start + start > 0 else ""
    after = "…" if end < len(text) or hit.start + hit.size < record.size else ""
    return before + shown + after, hit.start + anchor


def cut(text: str, terms: Iterable[str], width: int) -> str:
    """Return the part of a text, about so wide, that has most of the terms."""
    if len(text) <= width:
        return text
    start, end = _around(text, *_densest(text, Found([], dict.fromkeys(terms, 1.0), {}), width), width)
    return "…" * (start > 0) + text[start:end].strip("… ") + "…" * (end < len(text))


def _matching_terms(piece: str, found: Found) -> set[str]:
    return found.terms.keys() & words.terms_of_piece(piece).split()


def _marked(piece: str, found: Found, marks: tuple[str, str]) -> str:
    if not _matching_terms(piece, found):
        return piece
    return re.sub(r"\w+", lambda word: word[0].join(marks) if _matching_terms(word[0], found) else word[0], piece)


def _densest(text: str, found: Found, width: int) -> tuple[int, int]:
    """Return the shortest span that fits an excerpt and holds the most of the query's weight."""
    matches = [(*piece.span(), terms) for piece in _PIECE.finditer(text) if (terms := _matching_terms(piece[0], found))]
    for literal in found.literals:
        if (place := text.find(literal)) >= 0:
            matches.append((place, place + min(len(literal), width // 2), {f'"{literal}'}))
    matches.sort(key=lambda match: match[:2])
    best, best_key, first = (0, 0), (0.0, 0), 0
    held: Counter[str] = Counter()
    for _, end, terms in matches:
        held.update(terms)
        while end - matches[first][0] > width or all(held[term] > 1 for term in matches[first][2]):
            held.subtract(matches[first][2])
            first += 1
        weight = sum(found.terms.get(term, 1.0) for term, count in held.items() if count)
        if (key := (round(weight, 6), matches[first][0] - end)) > best_key:
            best, best_key = (matches[first][0], end), key
    return best


def _around(text: str, first: int, last: int, width: int) -> tuple[int, int]:
    """Widen a span to an excerpt's length, preferring to start at a line and to cut between words."""
    start = max(0, min(first - (width - (last - first)) // 2, len(text) - width))
    if start:
        breaks = [text.find(separator, start - 1, first) for separator in "\n "]
        start = next((place + 1 for place in breaks if place >= 0), start)
    end = min(start + width, len(text))
    if end < len(text):
        cut = max(text.rfind(separator, max(last, end - width // 4), end + 1) for separator in "\n ")
        end = cut if cut > 0 else end
    return start, end
