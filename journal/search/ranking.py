"""The second stage of a search: ranks the scored candidates by their context."""

import json
from collections import Counter
from collections.abc import Iterable

from journal.context import Context
from journal.records import bodies, indexing, lookup, model, trust
from journal.records.filters import Filter
from journal.search import candidates, weights
from journal.search.candidates import Passage
from journal.search.query import Query
from journal.search.scoring import Match, Scorer
from journal.text import english, words
from journal.text.periods import Period

_SHORT_EVENT_TERMS = 30
_STATEMENTS_COMPARED = 30
_STATEMENT_TERMS = 60
_STATEMENT_KINDS = ("event", "fact", "lesson", "rule")
_SLIGHT_BONUS = 0.1
_SESSION_MATCHES = 3
_EVENTS_WITH_NEIGHBOURS = 15
_EVENTS_IN_CONVERSATIONS = 30
_EARLIER_EXCHANGES = 3
_MAX_SPELLING_CHECKS = 30
_NEARLY = 0.75
_MOST_PLACES = 0.8
_SUBJECT_LENGTH = 80
_SAME_TERMS, _SAME_LETTERS, _SAME_CASE = 0.5, 0.9, 1.0
_INACTIVE = (*model.RETIRED, "completed", "cancelled")
_DELIBERATE = frozenset(["decision", "failure", "fact", "lesson", "rule"])


def rank(ctx: Context, query: Query, pool: list[Passage], filter_: Filter, period: Period | None) -> list[Match]:
    """Return one match for each record of the pool, and for neighbouring events that match too, best first."""
    scorer = Scorer(ctx, query)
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
    conversations, earlier = _conversations(ctx, ordered) if query.is_question else ({}, {})
    borrowed = [*_neighbour_bonuses(matches, neighbours, best), *_earlier_exchange_bonuses(matches, earlier, best)]
    for signal in (
        borrowed,
        _session_bonuses(matches, conversations, best),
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


def spread(ranked: list[Match], places: int) -> list[Match]:
    """Return the matches in order, but keep one conversation from filling the first places.

    Past half of them it gives way to a match that is nearly as good, and at last to any.
    """
    first: list[Match] = []
    rest = ranked.copy()
    counts: Counter[str | None] = Counter()
    while rest and len(first) < places:
        most = (len(first) + 1) // 2
        fits = (place for place, one in enumerate(rest) if counts[one.passage.conversation] <= most)
        other = next(fits, 0)
        is_full = counts[rest[0].passage.conversation] >= int(_MOST_PLACES * places)
        first.append(match := rest.pop(other if is_full or rest[other].score >= _NEARLY * rest[0].score else 0))
        counts[match.passage.conversation] += match.passage.conversation is not None
    return first + rest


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
                one.type == "note" and one.speaker,
                one.automatic,
                one.score,
            )
            peers.setdefault((standing, frozenset(match.held), spelling.get(one.record)), []).append(place)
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


def _conversations(ctx: Context, ordered: list[Match]) -> tuple[dict[int, str], dict[int, list[int]]]:
    """Return the conversation of each leading captured event, and the exchanges before each exchange, nearest first."""
    captured = [match.passage for match in ordered if match.passage.automatic][:_EVENTS_IN_CONVERSATIONS]
    if not captured:
        return {}, {}
    from journal.conversations import store  # only a question pays for loading it

    conversations = {passage.record: passage.conversation for passage in captured if passage.conversation}
    earlier = {
        one.record: store.ids_before(ctx, conversations[one.record], one.at, one.record, _EARLIER_EXCHANGES)
        for one in captured
        if one.type == "exchange" and one.record in conversations
    }
    return conversations, earlier


def _earlier_exchange_bonuses(
    matches: dict[int, Match], earlier: dict[int, list[int]], best: float
) -> Iterable[tuple[int, float]]:
    """Yield (record, bonus) for the query's words that an exchange lacks and one shortly before it has."""
    for record, before in earlier.items():
        own = matches[record].word_scores
        missing: dict[int, float] = {}
        for distance, other in enumerate(before, 1):
            for word, score in matches[other].word_scores.items() if other in matches else ():
                missing[word] = max(missing.get(word, 0), weights.EARLIER**distance * (score - own.get(word, 0)))
        # The words count as the exchange's own do, after its length and breadth.
        yield record, sum(missing.values()) / sum(own.values()) * matches[record].score / best


def _session_bonuses(
    matches: dict[int, Match], conversations: dict[int, str], best: float
) -> Iterable[tuple[int, float]]:
    """Yield (record, bonus) for how well the best few events of the record's conversation, or else session, match."""
    sessions: dict[object, list[Match]] = {}
    for match in matches.values():
        passage = match.passage
        if passage.record in conversations:
            sessions.setdefault(conversations[passage.record], []).append(match)
        elif passage.session and passage.kind == "event":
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
    authors = {match.passage.speaker for match in matches.values()}
    named = {author for author in authors if author and not asked.isdisjoint(words.terms(author).split())}
    return [(record, weights.AUTHOR) for record, match in matches.items() if match.passage.speaker in named]


def _literal_matches(ctx: Context, ordered: list[Match], query: Query) -> Iterable[tuple[int, float, float]]:
    """Yield each record that contains a literal, the literal's share of the query, and how closely it is spelled."""
    checks = None if query.is_identifier else _MAX_SPELLING_CHECKS
    asked = {word.term: word.weight for word in query.words}
    for literal in query.literals:
        terms = words.terms(literal)
        share = min(sum(asked.get(term, 0) for term in set(terms.split())) / query.total_weight, 1.0)
        containing = [match for match in ordered if f" {terms} " in f" {match.passage.terms} "]
        records = lookup.by_ids(ctx, [match.passage.source for match in containing[:checks]]) if containing else {}
        for match in containing:
            passage, closeness = match.passage, _SAME_TERMS
            if record := records.get(passage.source):
                body = bodies.read_or_empty(ctx, record, passage.start, passage.start + passage.size)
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
        factor *= weights.AUTOMATIC * (weights.SUBAGENT if passage.type == "subagent" else 1)
        factor *= weights.BARE_COMMIT if passage.type == "commit" and passage.whole <= _SUBJECT_LENGTH else 1
    elif (passage.type or passage.kind) in _DELIBERATE:
        factor *= weights.DELIBERATE
    if passage.score is not None:
        factor *= 1 + weights.TRUST * (passage.score - trust.NEUTRAL_SCORE)
    if passage.status in _INACTIVE:
        factor *= weights.INACTIVE
    return factor * weights.OTHER_PROJECT if passage.home != project else factor
