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
from journal.text import english, words
from journal.text.periods import Period

_PROXIMITY_WINDOW = 4
_LONG_QUERY_WORDS = 20
_PARAGRAPH_LENGTH = 400
_MAX_DOUBLINGS = 5
_SHORT_EVENT_TERMS = 30
_STATEMENTS_COMPARED = 30
_STATEMENT_TERMS = 60
_STATEMENT_KINDS = ("event", "fact", "lesson", "rule")
_SLIGHT_BONUS = 0.1
_SESSION_MATCHES = 3
_EVENTS_WITH_NEIGHBOURS = 15
_MAX_SPELLING_CHECKS = 30
_SAME_TERMS, _SAME_LETTERS, _SAME_CASE = 0.5, 0.9, 1.0
_INACTIVE = (*model.RETIRED, "completed", "cancelled")
_DELIBERATE = frozenset(["decision", "failure", "fact", "lesson", "rule"])


class Match:
    """A record's best passage, and its score."""

    __slots__ = ("length", "passage", "score", "word_scores")

    def __init__(self, passage: Passage, word_scores: dict[int, float], length: int, score: float) -> None:
        self.passage = passage
        self.word_scores = word_scores  # what each of the query's words adds, by its index in the query
        self.length = length
        self.score = score


class _Scorer:
    """Scores passages by the query's words alone: BM25, labels and proximity."""

    def __init__(self, ctx: Context, query: Query) -> None:
        self._is_long = len(query.words) > _LONG_QUERY_WORDS
        self._mean_length = ctx.index.mean_length
        self._query_terms = {
            variant: (index, word.variant_weight) for index, word in enumerate(query.words) for variant in word.variants
        } | {word.term: (index, word.weight) for index, word in enumerate(query.words)}

    def best_of_each_record(self, passages: Iterable[Passage]) -> dict[int, Match]:
        """Return each record's best match, by record id. A long query also gets credit for its other passages."""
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
            missing = {
                word: weights.OTHER_PASSAGE * score
                for word, score in other.word_scores.items()
                if word not in match.word_scores
            }
            match.word_scores |= missing
            match.score += sum(missing.values()) * _length_penalty(match.passage)
        return best

    def _match(self, passage: Passage) -> Match | None:
        """Score one passage. Return None if it has none of the query's words."""
        query_terms, terms = self._query_terms, passage.terms.split()
        found = [(position, term) for position, term in enumerate(terms) if term in query_terms]
        if not found:
            return None
        labels_end = terms.index(indexing.LABELS_END) if indexing.LABELS_END in passage.terms else 0
        counts: dict[str, float] = {}
        proximity: dict[tuple[int, int], float] = {}
        last_position, last_word, last_weight = -_PROXIMITY_WINDOW - 1, -1, 0.0
        for position, term in found:
            counts[term] = counts.get(term, 0) + (1 + weights.LABEL if position < labels_end else 1)
            word, weight = query_terms[term]
            if position - last_position <= _PROXIMITY_WINDOW and word != last_word:
                pair = (last_word, word) if last_word < word else (word, last_word)
                closeness = min(weight, last_weight) / (position - last_position) ** 0.5
                if closeness > proximity.get(pair, 0):
                    proximity[pair] = closeness
            last_position, last_word, last_weight = position, word, weight
        relative_length = len(terms) / self._mean_length
        word_scores: dict[int, float] = {}
        for term, count in counts.items():
            word, weight = query_terms[term]
            word_scores[word] = max(word_scores.get(word, 0), weight * weights.bm25_tf(count, relative_length))
        score = sum(word_scores.values()) + weights.PROXIMITY * sum(proximity.values())
        return Match(passage, word_scores, len(terms), score * _length_penalty(passage))


def _length_penalty(passage: Passage) -> float:
    """Return the factor, up to 1, by which a long log or a speaker's long turn counts less."""
    if passage.whole <= _PARAGRAPH_LENGTH or not ((passage.author and passage.type == "note") or passage.is_captured):
        return 1.0
    return 1 - weights.LONG_TEXT * min(log2(passage.whole / _PARAGRAPH_LENGTH), _MAX_DOUBLINGS)


def rank(ctx: Context, query: Query, pool: list[Passage], filter_: Filter, period: Period | None) -> list[Match]:
    """Return one match for each record of the pool, and for neighbouring events that match too, best first."""
    scorer = _Scorer(ctx, query)
    matches = scorer.best_of_each_record(pool)
    if not matches:
        return []
    ordered = _best_first(matches.values())
    best = ordered[0].score
    neighbours = _neighbours(
        ctx, [match for match in ordered if match.passage.kind == "event"][:_EVENTS_WITH_NEIGHBOURS]
    )
    unseen = {record for around in neighbours.values() for record in around.values()} - matches.keys()
    if unseen and not query.phrase:
        matches |= scorer.best_of_each_record(candidates.load(ctx, "record", sorted(unseen), filter_))
    project = ctx.project
    bonuses = dict.fromkeys(matches, 0.0)
    spelled = list(_literal_matches(ctx, ordered, query))
    borrowed = list(_neighbour_bonuses(matches, neighbours, best))
    for signal in (
        borrowed,
        _session_bonuses(matches, best),
        _first_mention_bonuses(matches, best),
        _author_bonuses(matches, query),
        ((record, weights.LITERAL * share * closeness) for record, share, closeness in spelled),
    ):
        for record, bonus in signal:
            bonuses[record] += bonus
    for record, match in matches.items():
        period_bonus = weights.PERIOD * period.closeness(match.passage.at) if period else 0
        match.score = (match.score / best + bonuses[record] + period_bonus) * _record_factor(match.passage, project)
    if query.is_identifier:
        _lift_by_spelling(matches, spelled)
    if query.is_identifier or period:
        return _best_first(matches.values())
    # An event that answers the query only with its neighbour's words is no statement by itself.
    dependent = {record for record, bonus in borrowed if bonus > _SLIGHT_BONUS}
    return _newer_first(_best_first(matches.values()), {record: level for record, _, level in spelled}, dependent)


def _newer_first(ordered: list[Match], spelling: dict[int, float], dependent: set[int]) -> list[Match]:
    """Let nearly equal statements among the leaders trade places and scores, so that the newest has the best."""
    peers: dict[object, list[int]] = {}
    for place, match in enumerate(ordered[:_STATEMENTS_COMPARED]):
        one = match.passage
        if one.kind in _STATEMENT_KINDS and match.length <= _STATEMENT_TERMS and one.record not in dependent:
            standing = (
                one.kind,
                one.type,
                one.status,
                one.home,
                one.type == "note" and one.author,
                one.automatic,
                one.score,
            )
            peers.setdefault((standing, frozenset(match.word_scores), spelling.get(one.record)), []).append(place)
    for places in peers.values():
        said = {place: _statement(ordered[place].passage) for place in places} if len(places) > 1 else {}
        while said:
            leader = said[min(said)]
            alike = [place for place, terms in said.items() if terms is leader or _nearly_equal(leader, terms)]
            wordings = {frozenset(said.pop(place)) for place in alike}
            if len(wordings) == 1:
                continue  # the same thing said again outdates nothing
            scores = [ordered[place].score for place in alike]
            newest = sorted((ordered[place] for place in alike), key=lambda m: (-m.passage.at, -m.passage.record))
            for place, match, score in zip(alike, newest, scores, strict=True):
                ordered[place], match.score = match, score
    return ordered


def _statement(passage: Passage) -> set[str]:
    """Return the terms that carry a passage's meaning, without its facets."""
    terms = {term for term in passage.terms.split() if term[0] != "@"} - {indexing.LABELS_END, "now"}
    return terms - (english.stop_terms() - {"not", "no"})


def _nearly_equal(first: set[str], second: set[str]) -> bool:
    """True if each differs from the other in one term at most, or in a quarter of them."""
    shared = first & second
    return bool(shared) and all(len(terms - shared) <= max(1, len(terms) // 4) for terms in (first, second))


def _lift_by_spelling(matches: dict[int, Match], spelled: list[tuple[int, float, float]]) -> None:
    """Raise scores so that a closer spelling goes ahead of every looser one, whatever their length and context.

    What was captured stays with the loosest, or a few logs would bury a decision over a hyphen.
    """
    levels = {record: _SAME_TERMS if matches[record].passage.is_captured else level for record, _, level in spelled}
    floor = 0.0
    for level in sorted({0.0, *levels.values()}):
        alike = [match for record, match in matches.items() if levels.get(record, 0.0) == level]
        for match in alike:
            match.score += floor
        floor = max((match.score for match in alike), default=floor)


def _best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.score, match.passage.at, match.passage.record), reverse=True)


def _neighbours(ctx: Context, sources: list[Match]) -> dict[int, dict[int, int]]:
    """Return for each event the ids of the events around it in its session, by their distance from it."""
    near = (
        "SELECT id FROM records INDEXED BY by_session WHERE session = e.session AND kind = 'event' "
        f"AND {model.NOT_BULK} AND (at, id)"
    )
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


def _neighbour_bonuses(
    matches: dict[int, Match], neighbours: dict[int, dict[int, int]], best: float
) -> Iterable[tuple[int, float]]:
    """Yield (record, bonus) for the query's words that an event lacks and a neighbour has."""
    for event, around in neighbours.items():
        source = matches[event]
        for distance, record in around.items():
            if neighbour := matches.get(record):
                shortness = min(1.0, _SHORT_EVENT_TERMS / max(source.length, neighbour.length))
                missing = sum(
                    max(score - neighbour.word_scores.get(word, 0), 0) for word, score in source.word_scores.items()
                )
                yield record, (weights.PREVIOUS if distance == 1 else weights.NEARBY) * shortness * missing / best


def _session_bonuses(matches: dict[int, Match], best: float) -> Iterable[tuple[int, float]]:
    """Yield (record, bonus) for how well the best few events of the record's session match."""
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


def _first_mention_bonuses(matches: dict[int, Match], best: float) -> Iterable[tuple[int, float]]:
    """Yield (record, bonus) for the query's words that no earlier note of the session has."""
    mentioned: dict[str, set[int]] = {}
    for match in sorted(matches.values(), key=lambda match: (match.passage.at, match.passage.record)):
        passage, new = match.passage, match.word_scores.keys() | ()
        # Only notes are conversation. A decision or a checkpoint stands alone, and there the later one counts.
        if passage.type == "note" and passage.session:
            earlier = mentioned.setdefault(passage.session, set())
            new -= earlier
            earlier |= new
        yield passage.record, weights.FIRST_MENTION * sum(map(match.word_scores.__getitem__, new)) / best


def _author_bonuses(matches: dict[int, Match], query: Query) -> Iterable[tuple[int, float]]:
    """Return (record, bonus) for each record whose author the query names."""
    asked = {word.term for word in query.words}
    authors = {match.passage.author for match in matches.values()}
    named = {author for author in authors if author and not asked.isdisjoint(words.terms(author).split())}
    return [(record, weights.AUTHOR) for record, match in matches.items() if match.passage.author in named]


def _literal_matches(ctx: Context, ordered: list[Match], query: Query) -> Iterable[tuple[int, float, float]]:
    """Yield each record that contains a literal, the literal's share of the query, and how closely it is spelled."""
    checks = None if query.is_identifier else _MAX_SPELLING_CHECKS
    asked = {word.term: word.weight for word in query.words}
    for literal in query.literals:
        terms = words.terms(literal)
        share = min(sum(asked.get(term, 0) for term in set(terms.split())) / query.total_weight, 1.0)
        containing = [match for match in ordered if f" {terms} " in f" {match.passage.terms} "]
        records = lookup.by_ids(ctx, [match.passage.record for match in containing[:checks]]) if containing else {}
        for match in containing:
            passage, closeness = match.passage, _SAME_TERMS
            if record := records.get(passage.record):
                body = bodies.read_or_empty(ctx.db, record, passage.start, passage.start + passage.size)
                text = f"{indexing.labels(record)}\n{body}"
                if words.holds(text, literal):
                    closeness = _SAME_CASE
                elif words.holds(text.lower(), literal.lower()):
                    closeness = _SAME_LETTERS
            yield passage.record, share, closeness


def _record_factor(passage: Passage, project: int) -> float:
    """Return the factor that settles near ties, from the record's origin, trust, status and project."""
    factor = 1.0
    if passage.automatic:
        factor *= weights.AUTOMATIC
    elif (passage.type or passage.kind) in _DELIBERATE:
        factor *= weights.DELIBERATE
    if passage.score is not None:
        factor *= 1 + weights.TRUST * (passage.score - trust.NEUTRAL_SCORE)
    if passage.status in _INACTIVE:
        factor *= weights.INACTIVE
    return factor * weights.OTHER_PROJECT if passage.home != project else factor
