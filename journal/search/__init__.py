"""Search: one ranking across kinds."""

from functools import lru_cache
from typing import NamedTuple

from journal.context import Workspace
from journal.records import bodies, indexing, listing, lookup, supersede
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import candidates, ranking
from journal.search.candidates import Passage
from journal.search.query import Query, parse
from journal.storage.fts import fts_phrase
from journal.text import passages, periods, words

# How many records are scored properly.
POOL = 100
_WIDENING = 8
# A longer text is pasted, and its dates are its own, not the time asked about.
_LONGEST_QUESTION = 400
# How far down the rough order a second look goes, for records of the time named or ones written on purpose.
_SECOND_LOOK = 2000


class Hit(NamedTuple):
    record: Record
    score: float  # above 0; comparable within one search
    coverage: float  # the share of the query's weight, from 0 to 1, that the best passage matches
    start: int  # where that passage lies in the text
    size: int
    replaced: Record | None = None  # the superseded record that matched, when this is its successor


class Found(NamedTuple):
    hits: list[Hit]
    terms: dict[str, float]  # the index terms that were looked for, with their weights
    corrected: dict[str, str]
    literals: tuple[str, ...] = ()


def search(ws: Workspace, text: str, among: Filter, limit: int, *, history: bool = False, exact: bool = False) -> Found:
    """The best matches of any text. `history` keeps superseded and archived records as they are; `exact`
    takes the words as typed, with no spelling correction or completion."""
    period = _period(ws, text, among) if len(text) <= _LONGEST_QUESTION else None
    query = parse(ws, text, exact=exact, period=period)
    if not query.words:
        return Found([], {}, {})
    if not history and not among.statuses:
        among = among.where("status IS NOT 'archived'")
    size = max(POOL, limit)
    pool = _with_phrase(ws, query.phrase, among, size) if query.phrase else _pool(ws, query, among, size, limit, period)
    hits = _hits(ws, query, ranking.rank(ws, query, pool, among, period), among, limit, history)
    terms = {variant: word.variant_weight for word in query.words for variant in word.variants}
    terms |= {word.term: word.weight for word in query.words}
    return Found(hits, terms, query.corrected if hits else {}, tuple(query.literals))


def search_raw(ws: Workspace, expression: str, among: Filter, limit: int) -> Found:
    """The matches of an expression in FTS5's query syntax. A malformed one raises InvalidArgument."""
    from journal.search import fts_syntax

    order, wanted = fts_syntax.matches(ws, expression)
    query = parse(ws, " ".join(wanted), exact=True)
    query = fts_syntax.with_prefixes(ws, query, wanted)._replace(phrase=expression, literals=[], is_identifier=False)
    pool = candidates.first_records(ws, order, among, max(10 * POOL, limit))
    hits = _hits(ws, query, ranking.rank(ws, query, pool, among, None), among, limit, history=True)
    return Found(hits, {term: word.weight for word in query.words for term in (word.term, *word.variants)}, {})


def _period(ws: Workspace, text: str, among: Filter) -> periods.Period | None:
    def newest() -> int | None:
        return max(filter(None, (listing.last_activity(ws, home, ("event",)) for home in among.homes)), default=None)

    return periods.named_in(text, ws.clock.now(), newest)


def _pool(
    ws: Workspace, query: Query, among: Filter, size: int, limit: int, period: periods.Period | None
) -> list[Passage]:
    widening = 1
    while True:
        order, complete = candidates.rough_order(ws, query, among, widening)
        pool = candidates.first_records(ws, order, among, size)
        # The filter may have left too few of the passages that hold the rarest words.
        if complete or len({passage.record for passage in pool}) >= limit:
            break
        widening *= _WIDENING
    if period and len(order) > size:
        then = among.where("at BETWEEN ? AND ?", period.start - period.slack, period.end + period.slack)
        pool += candidates.first_records(ws, order[size:_SECOND_LOOK], then, size // 2)
    captured = {passage.record for passage in pool if passage.is_captured}
    if len(captured) > size // 2:
        written = among.where("kind <> 'document' AND NOT automatic")
        pool += candidates.first_records(ws, order[size:_SECOND_LOOK], written, size // 2)
    return pool


def _with_phrase(ws: Workspace, phrase: str, among: Filter, size: int) -> list[Passage]:
    # Only its start is sure to lie in one passage. An identifier is looked for joined, since its parts depend on case.
    spelled = words.spellings(phrase)
    opening = spelled if len(phrase) <= passages.OVERLAP // 2 else words.spellings(phrase[: passages.OVERLAP // 2])[:-1]
    terms = words.sure_terms(opening or spelled[:1])
    distinct = (fts_phrase(term) + "*" * words.is_lone_character(term) for term in dict.fromkeys(terms))
    near = f"NEAR({' '.join(distinct)}, {3 * len(terms)})"
    order = ws.index.matches(near + candidates.narrowing_of(ws, among)[0])[::-1]
    wanted = words.comparable(phrase)

    @lru_cache(maxsize=1)  # a long text's passages come in a row
    def record_of(record_id: int) -> Record:
        return lookup.by_id(ws, record_id)

    def holds_phrase(passage: Passage) -> bool:
        record = record_of(passage.record)
        text = bodies.read_or_empty(ws.db, record, passage.start, passage.start + passage.size + len(phrase))
        return any(words.holds(words.comparable(part), wanted) for part in (text, indexing.labels(record)))

    return candidates.first_records(ws, order, among, size, holds_phrase)


def _hits(
    ws: Workspace, query: Query, ranked: list[ranking.Match], among: Filter, limit: int, history: bool
) -> list[Hit]:
    hits: dict[int, Hit] = {}
    for first in range(0, len(ranked), limit):
        batch = ranked[first : first + limit]
        records = lookup.by_ids(ws, [match.passage.record for match in batch])
        for match in batch:
            record = records[match.passage.record]
            coverage = min(sum(query.words[place].weight for place in match.worth) / query.total_weight, 1.0)
            hit = Hit(record, match.score, coverage, match.passage.start, match.passage.size)
            if record.status == "superseded" and not history:
                standing = _successor(ws, record, among)
                if standing is None:
                    continue
                own = (other.passage for other in ranked if other.passage.record == standing.id)
                start, size = next(((passage.start, passage.size) for passage in own), (0, passages.SIZE))
                hit = hit._replace(record=standing, start=start, size=size, replaced=record)
            known = hits.setdefault(hit.record.id, hit)
            if hit.replaced and not known.replaced:
                hits[hit.record.id] = known._replace(replaced=record)
            if len(hits) == limit:
                return list(hits.values())
    return list(hits.values())


def _successor(ws: Workspace, record: Record, among: Filter) -> Record | None:
    """What stands in a record's place, even in a later session or under other tags, but never another project's."""
    standing = supersede.latest(ws, record)
    return standing if standing and standing.home in among.homes else None
