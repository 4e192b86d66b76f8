"""The second stage of a search: scores each candidate by its words, and then by its context."""

import json
from collections.abc import Iterable
from math import log2

from journal.context import Context
from journal.records import bodies, indexing, lookup, model, trust
from journal.records.filters import Filter
from journal.search import candidates, weights
from journal.search.candidates import Passage
from journal.search.query import Query
from journal.text import words
from journal.text.periods import Period

_WINDOW = 4
_FITS_A_PASSAGE = 20
_PARAGRAPH = 400
_MAX_DOUBLINGS = 5
_SHORT_EVENT = 30
_SESSION_MATCHES = 3
_EVENTS_WITH_NEIGHBOURS = 15
_SPELLING_CHECKS = 30
_SAME_TERMS, _SAME_LETTERS, _SAME_CASE = 0.5, 0.9, 1.0
_DONE_WITH = (*model.RETIRED, "completed")
_DELIBERATE = frozenset(["decision", "failure", "fact", "lesson"])


class Match:
    """A record's best passage."""

    __slots__ = ("length", "passage", "score", "worth")

    def __init__(self, passage: Passage, worth: dict[int, float], length: int, score: float) -> None:
        self.passage = passage
        self.worth = worth  # what each of the query's words adds, by its place in the query
        self.length = length
        self.score = score


class _Scorer:
    def __init__(self, ctx: Context, query: Query) -> None:
        self._is_long = len(query.words) > _FITS_A_PASSAGE
        self._mean_length = ctx.index.mean_length
        self._meanings = {
            variant: (place, word.variant_weight) for place, word in enumerate(query.words) for variant in word.variants
        } | {word.term: (place, word.weight) for place, word in enumerate(query.words)}

    def best_of_each_record(self, passages: Iterable[Passage]) -> dict[int, Match]:
        best: dict[int, Match] = {}
        others = []
        for match in filter(None, map(self._match, passages)):
            known = best.setdefault(match.passage.record, match)
            if known is not match:
                if (match.score, known.passage.start) > (known.score, match.passage.start):
                    best[match.passage.record], match = match, known
                others.append(match)
        if not self._is_long:
            return best
        for other in others:
            match = best[other.passage.record]
            lacking = {place: weights.FAR * worth for place, worth in other.worth.items() if place not in match.worth}
            match.worth |= lacking
            match.score += sum(lacking.values()) * _brevity(match.passage)
        return best

    def _match(self, passage: Passage) -> Match | None:
        meanings, terms = self._meanings, passage.terms.split()
        found = [(position, term) for position, term in enumerate(terms) if term in meanings]
        if not found:
            return None
        labels_end = terms.index(indexing.LABELS_END) if indexing.LABELS_END in passage.terms else 0
        counts: dict[str, float] = {}
        together: dict[tuple[int, int], float] = {}
        last_position, last_place, last_weight = -_WINDOW - 1, -1, 0.0
        for position, term in found:
            counts[term] = counts.get(term, 0) + (1 + weights.LABEL if position < labels_end else 1)
            place, weight = meanings[term]
            if position - last_position <= _WINDOW and place != last_place:
                pair = (last_place, place) if last_place < place else (place, last_place)
                closeness = min(weight, last_weight) / (position - last_position) ** 0.5
                if closeness > together.get(pair, 0):
                    together[pair] = closeness
            last_position, last_place, last_weight = position, place, weight
        relative_length = len(terms) / self._mean_length
        worth: dict[int, float] = {}
        for term, count in counts.items():
            place, weight = meanings[term]
            worth[place] = max(worth.get(place, 0), weight * weights.saturated(count, relative_length))
        score = sum(worth.values()) + weights.PROXIMITY * sum(together.values())
        return Match(passage, worth, len(terms), score * _brevity(passage))


def _brevity(passage: Passage) -> float:
    if passage.whole <= _PARAGRAPH or not (passage.author or passage.is_captured):
        return 1.0
    return 1 - weights.LONG_TEXT * min(log2(passage.whole / _PARAGRAPH), _MAX_DOUBLINGS)


def rank(ctx: Context, query: Query, pool: list[Passage], filter_: Filter, period: Period | None) -> list[Match]:
    scorer = _Scorer(ctx, query)
    matches = scorer.best_of_each_record(pool)
    if not matches:
        return []
    ordered = _best_first(matches.values())
    best = ordered[0].score
    surroundings = _surroundings(
        ctx, [match for match in ordered if match.passage.kind == "event"][:_EVENTS_WITH_NEIGHBOURS]
    )
    unseen = {record for around in surroundings.values() for record in around.values()} - matches.keys()
    if unseen and not query.phrase:
        matches |= scorer.best_of_each_record(candidates.load(ctx, "record", sorted(unseen), filter_))
    project = ctx.project
    bonuses = dict.fromkeys(matches, 0.0)
    spelled = list(_spelled_alike(ctx, ordered, query))
    for signal in (
        _from_neighbours(matches, surroundings, best),
        _from_sessions(matches, best),
        _from_first_mentions(matches, best),
        _from_authors(matches, query),
        ((record, weights.LITERAL * share * closeness) for record, share, closeness in spelled),
    ):
        for record, bonus in signal:
            bonuses[record] += bonus
    for record, match in matches.items():
        timely = weights.PERIOD * period.closeness(match.passage.at) if period else 0
        match.score = (match.score / best + bonuses[record] + timely) * _standing(match.passage, project)
    if query.is_identifier:
        _lift_by_spelling(matches, spelled)
    return _best_first(matches.values())


def _lift_by_spelling(matches: dict[int, Match], spelled: list[tuple[int, float, float]]) -> None:
    """A closer spelling goes ahead of every looser one, whatever their length and context. What was captured
    stays with the loosest, or a few logs would bury a decision over a hyphen."""
    levels = {record: _SAME_TERMS if matches[record].passage.is_captured else level for record, _, level in spelled}
    floor = 0.0
    for level in sorted({0.0, *levels.values()}):
        alike = [match for record, match in matches.items() if levels.get(record, 0.0) == level]
        for match in alike:
            match.score += floor
        floor = max((match.score for match in alike), default=floor)


def _best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.score, match.passage.at, match.passage.record), reverse=True)


def _surroundings(ctx: Context, sources: list[Match]) -> dict[int, dict[int, int]]:
    """For each event, the events around it in its session, by their distance from it."""
    near = "SELECT id FROM records INDEXED BY by_session WHERE session = e.session AND kind = 'event' AND (at, id)"
    rows = ctx.db.rows(
        f"SELECT id, (SELECT json_group_array(id) FROM ({near} < (e.at, e.id) ORDER BY at DESC, id DESC LIMIT 2)), "
        f"(SELECT json_group_array(id) FROM ({near} > (e.at, e.id) ORDER BY at, id LIMIT 2)) "
        "FROM records AS e WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps([match.passage.record for match in sources]),),
    )
    return {
        event: dict(zip((-1, -2), json.loads(before), strict=False))
        | dict(zip((1, 2), json.loads(after), strict=False))
        for event, before, after in rows
    }


def _from_neighbours(
    matches: dict[int, Match], surroundings: dict[int, dict[int, int]], best: float
) -> Iterable[tuple[int, float]]:
    for event, around in surroundings.items():
        source = matches[event]
        for distance, record in around.items():
            if neighbour := matches.get(record):
                shortness = min(1.0, _SHORT_EVENT / max(source.length, neighbour.length))
                lacking = sum(max(worth - neighbour.worth.get(place, 0), 0) for place, worth in source.worth.items())
                yield record, (weights.PREVIOUS if distance == 1 else weights.NEARBY) * shortness * lacking / best


def _from_sessions(matches: dict[int, Match], best: float) -> Iterable[tuple[int, float]]:
    sessions: dict[object, list[Match]] = {}
    for match in matches.values():
        passage = match.passage
        if passage.session and passage.kind == "event":
            sessions.setdefault((passage.home, passage.session), []).append(match)
        else:
            # What has no session is its own context, and must not lose for it.
            yield passage.record, weights.SESSION * match.score / best
    for members in sessions.values():
        support = sum(sorted([match.score for match in members])[-_SESSION_MATCHES:]) / _SESSION_MATCHES
        for match in members:
            own = match.score if match.passage.type in _DELIBERATE else 0
            yield match.passage.record, weights.SESSION * max(support, own) / best


def _from_first_mentions(matches: dict[int, Match], best: float) -> Iterable[tuple[int, float]]:
    mentioned: dict[str, set[int]] = {}
    for match in sorted(matches.values(), key=lambda match: (match.passage.at, match.passage.record)):
        passage, new = match.passage, match.worth.keys() | ()
        # Only notes are conversation. A decision or a checkpoint stands alone, and there the later one counts.
        if passage.type == "note" and passage.session:
            earlier = mentioned.setdefault(passage.session, set())
            new -= earlier
            earlier |= new
        yield passage.record, weights.FIRST_MENTION * sum(map(match.worth.__getitem__, new)) / best


def _from_authors(matches: dict[int, Match], query: Query) -> Iterable[tuple[int, float]]:
    asked = {word.term for word in query.words}
    authors = {match.passage.author for match in matches.values()}
    named = {author for author in authors if author and not asked.isdisjoint(words.terms(author).split())}
    return [(record, weights.AUTHOR) for record, match in matches.items() if match.passage.author in named]


def _spelled_alike(ctx: Context, ordered: list[Match], query: Query) -> Iterable[tuple[int, float, float]]:
    """Each record that holds a literal, the literal's share of the query, and how closely it is spelled."""
    checks = None if query.is_identifier else _SPELLING_CHECKS
    asked = {word.term: word.weight for word in query.words}
    for literal in query.literals:
        terms = words.terms(literal)
        share = min(sum(asked.get(term, 0) for term in set(terms.split())) / query.total_weight, 1.0)
        holding = [match for match in ordered if f" {terms} " in f" {match.passage.terms} "]
        records = lookup.by_ids(ctx, [match.passage.record for match in holding[:checks]]) if holding else {}
        for match in holding:
            passage, closeness = match.passage, _SAME_TERMS
            if record := records.get(passage.record):
                body = bodies.read_or_empty(ctx.db, record, passage.start, passage.start + passage.size)
                text = f"{indexing.labels(record)}\n{body}"
                if words.holds(text, literal):
                    closeness = _SAME_CASE
                elif words.holds(text.lower(), literal.lower()):
                    closeness = _SAME_LETTERS
            yield passage.record, share, closeness


def _standing(passage: Passage, project: int) -> float:
    factor = 1.0
    if passage.automatic:
        factor *= weights.AUTOMATIC
    elif (passage.type or passage.kind) in _DELIBERATE:
        factor *= weights.DELIBERATE
    if passage.score is not None:
        factor *= 1 + weights.TRUST * (passage.score - trust.NEUTRAL_SCORE)
    if passage.status in _DONE_WITH:
        factor *= weights.DONE_WITH
    return factor * weights.ELSEWHERE if passage.home != project else factor
