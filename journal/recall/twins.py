"""Lessons that a new one repeats, nearly repeats or may contradict."""

import json

from journal.recall.search import search
from journal.records import filters, indexing, lessons, lookup
from journal.records.model import EVERYWHERE, Record
from journal.records.workspace import Workspace
from journal.storage.index import quoted
from journal.text import english, words

_CANDIDATES = 20
_MOST_SIMILAR = 3
_NEGATIONS = frozenset(
    words.terms("not no never don't doesn't shouldn't mustn't cannot can't avoid without stop").split()
)


def same(ws: Workspace, text: str, when: str) -> Record | None:
    """The active lesson in reach that says exactly this."""
    among = filters.Filter(filters.homes(ws), ("lesson",), ("active",))
    where, values = among.sql()
    # Only plain words narrow the search: an identifier in another case is cut into other terms.
    plain = " ".join(word for word in text[:400].split()[:-1] if word.isalpha() and word[1:].islower())
    wanted = " ".join(quoted(term) for term in {indexing.kind_facet("lesson"), *words.terms(plain).split()})
    holding = "SELECT record FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    found = lookup.select(
        ws,
        f"NOT INDEXED WHERE id IN ({holding}) AND {where} ORDER BY home = {EVERYWHERE}, id",
        (json.dumps(ws.index.matches(wanted)), *values),
    )
    return next((lesson for lesson in found if lessons.is_same(lesson, text, when)), None)


def similar(ws: Workspace, lesson: Record) -> list[tuple[Record, str]]:
    """Other active lessons, each with its relation: "twin" or "contradiction"."""
    among = filters.Filter(filters.homes(ws), ("lesson",), ("active",))
    related = []
    for hit in search(ws, f"{lesson.text[:2000]} {lesson.title[:500]}", among, _CANDIDATES, exact=True).hits:
        if hit.record.id != lesson.id and (relation := _relation(lesson, hit.record)):
            related.append((hit.record, relation))
    return related[:_MOST_SIMILAR]


def _relation(one: Record, other: Record) -> str | None:
    advice, occasion = _overlap(one.text, other.text), _overlap(one.title, other.title)
    # The same occasion makes less shared advice enough: "use tabs" and "use spaces" are worth a look.
    if advice < (0.3 if occasion >= 0.6 else 0.6):
        return None
    return "contradiction" if _is_negated(one.text) != _is_negated(other.text) else "twin"


def _overlap(one: str, other: str) -> float:
    first, second = (set(words.terms(text).split()) - english.stop_terms() - _NEGATIONS for text in (one, other))
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def _is_negated(text: str) -> bool:
    return not _NEGATIONS.isdisjoint(words.terms(text).split())
