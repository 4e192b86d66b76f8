"""Finds the lessons or decisions that a new one repeats, nearly repeats or may contradict."""

import heapq
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from journal.context import Context
from journal.records import filters, indexing, lessons, lookup
from journal.records.model import EVERYWHERE, Record
from journal.search.engine import search
from journal.storage.fts import fts_phrase
from journal.text import english, words

_MAX_CANDIDATES = 20
MAX_SIMILAR = 3
# Longer lessons are compared by their starts, since every candidate has to be cut into terms again.
_COMPARED_LENGTH = 20_000
_NEGATIONS = frozenset(
    words.terms("not no never don't doesn't shouldn't mustn't cannot can't avoid without stop").split()
)
# Where a decision stops saying what, and starts saying why.
_REASON = re.compile(r"[.:;!]\s|\n|\s[-\u2013\u2014(]|\b(?:because|since|so that|so|as)\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(?:instead of|rather than|in place of)\b|, not\b", re.IGNORECASE)
# A heading of these words says what sort of decision follows, where one such as "Database:" says what it is about.
_LABELS = frozenset(
    words.terms(
        """decision decided agreed note update important todo plan policy convention rule final temporary temp stopgap
        workaround hack interim now"""
    ).split()
)
_CLAIM_LENGTH = 400
_LEAST_SHARED = 0.3  # of two related lessons' advice


def same_lesson(ctx: Context, text: str, when: str) -> Record | None:
    """Return the active lesson, the project's or a global one, that says exactly this, or None."""
    filter_ = filters.Filter(filters.homes(ctx), ("lesson",), ("active",))
    where, values = filter_.sql()
    # Only plain words narrow the search: an identifier in another case is cut into other terms.
    plain = " ".join(word for word in text[:400].split()[:-1] if word.isalpha() and word[1:].islower())
    wanted = " ".join(fts_phrase(term) for term in {indexing.kind_facet("lesson"), *words.terms(plain).split()})
    holding = "SELECT record FROM passages WHERE id IN (SELECT value FROM json_each(?))"
    found = lookup.select(
        ctx,
        f"NOT INDEXED WHERE id IN ({holding}) AND {where} ORDER BY home = {EVERYWHERE}, id",
        (json.dumps(ctx.index.matches(wanted)), *values),
    )
    return next((lesson for lesson in found if lessons.is_same(lesson, text, when)), None)


class _Terms(NamedTuple):
    advice: set[str]
    occasion: set[str]
    is_negated: bool


def to_lesson(ctx: Context, text: str, when: str) -> list[tuple[Record, str]]:
    """Return the active lessons that are close to this one, each with its relation: "twin" or "contradiction"."""
    filter_ = filters.Filter(filters.homes(ctx), ("lesson",), ("active",))
    hits = search(ctx, f"{text[:2000]} {when[:500]}", filter_, _MAX_CANDIDATES, exact=True).hits
    if not hits:
        return []
    new = _terms(text, when)
    relations = ((hit.record, _relation(new, _terms(hit.record.text, hit.record.title))) for hit in hits)
    return [(other, relation) for other, relation in relations if relation]


def to_decision(ctx: Context, decision: Record) -> list[tuple[Record, str]]:
    """Return the other standing decisions that are close to a stored one, as `to_lesson` does."""
    filter_ = filters.Filter((decision.home,), ("event",), ("active",), ("decision",))
    query = decision.text[:_CLAIM_LENGTH].replace('"', " ")
    hits, new = search(ctx, query, filter_, _MAX_CANDIDATES, exact=True).hits, _claim(decision.text)
    relations = [(hit.record, _relation_of_claims(new, _claim(hit.record.text))) for hit in hits]
    related = ((other, how) for other, how in relations if how and other.id != decision.id)
    return sorted(related, key=lambda pair: pair[1] != "contradiction")


def contradicting_lessons(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield the pairs of these lessons that likely contradict each other, some of them twice."""
    terms = [_terms(one.text, one.title) for one in records]
    least = [_LEAST_SHARED * len(each.advice) for each in terms]
    for one, other in _close_pairs([each.advice | each.occasion for each in terms], least):
        if _relation(terms[one], terms[other]) == "contradiction":
            yield records[one], records[other]


def contradicting_decisions(records: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield the pairs of these decisions that likely contradict each other, some of them twice."""
    claims = [_claim(one.text) for one in records]
    least = [len(claim.chosen) / 2 for claim in claims]
    for one, other in _close_pairs([claim.chosen | claim.rejected for claim in claims], least):
        if _relation_of_claims(claims[one], claims[other]) == "contradiction":
            yield records[one], records[other]


def _close_pairs(term_sets: Sequence[set[str]], least: Sequence[float]) -> Iterator[tuple[int, int]]:
    """Yield the place of each set with those of the few that are most like it. A search for each costs far more.

    `least` has how many terms each must share with another. A related pair reaches it on at least one side.
    """
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for place, terms in enumerate(term_sets):
        for term in terms:
            holders[term].append(place)
    for place, terms in enumerate(term_sets):
        shared = Counter(chain.from_iterable(holders[term] for term in terms))
        del shared[place]
        enough, size = least[place], len(terms)
        likeness = [(n / (size + len(term_sets[other])), -other) for other, n in shared.items() if n >= enough]
        yield from ((place, -other) for _, other in heapq.nlargest(_MAX_CANDIDATES, likeness))


class _Claim(NamedTuple):
    """What a decision says, without its reasons."""

    chosen: set[str]
    rejected: set[str]  # what follows "instead of"
    is_negated: bool


def _claim(text: str) -> _Claim:
    text = text[:_CLAIM_LENGTH]
    heading, _, rest = text.partition(": ")
    if rest and set(words.terms(heading).split()) - english.stop_terms() <= _LABELS:
        text = rest
    clauses = _REASON.split(text)
    # A word or two before a colon is the subject.
    statement = " ".join(clauses[: 1 if len(clauses[0].split()) > 2 else 2])
    # In lower case an identifier is one term, as it is one choice.
    chosen, *rejected = _ALTERNATIVE.split(statement.lower())
    terms = _terms(chosen, " ".join(rejected))
    return _Claim(terms.advice - english.LIGHT_VERBS, terms.occasion - english.LIGHT_VERBS, terms.is_negated)


def _relation_of_claims(one: _Claim, other: _Claim) -> str | None:
    if _rejects(one, other) or _rejects(other, one):
        return "contradiction"
    shared = one.chosen & other.chosen
    fewer, more = sorted(len(claim.chosen - shared) for claim in (one, other))
    if not shared or more > len(shared) or fewer > max(1, len(shared) // 3):
        return None
    # Where each has a word that the other lacks, the same matter is settled another way.
    return "contradiction" if fewer or one.is_negated != other.is_negated else "twin"


def _rejects(one: _Claim, other: _Claim) -> bool:
    """True if one names what the other chose as its alternative, and speaks of most of the other's words."""
    known = other.chosen & (one.chosen | one.rejected)
    return bool(one.rejected & (other.chosen - one.chosen)) and 2 * len(known) > len(other.chosen)


def _terms(text: str, when: str) -> _Terms:
    advice, occasion = (set(words.terms(part[:_COMPARED_LENGTH]).split()) for part in (text, when))
    empty = english.stop_terms() | _NEGATIONS
    return _Terms(advice - empty, occasion - empty, not _NEGATIONS.isdisjoint(advice))


def _relation(one: _Terms, other: _Terms) -> str | None:
    advice, occasion = _dice_coefficient(one.advice, other.advice), _dice_coefficient(one.occasion, other.occasion)
    # The same occasion makes less shared advice enough: "use tabs" and "use spaces" are worth a look.
    if advice < (_LEAST_SHARED if occasion >= 0.6 else 0.6):
        return None
    return "contradiction" if one.is_negated != other.is_negated else "twin"


def _dice_coefficient(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0
