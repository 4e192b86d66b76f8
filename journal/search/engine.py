"""Runs a search, from the text to the hits."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from journal.context import Context
from journal.records import bodies, indexing, listing, lookup, masking, supersede
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import candidates, later, ranking, speakers
from journal.search.candidates import Passage, Sieve
from journal.search.query import Query, parse, weigh_synonyms
from journal.search.scoring import Match
from journal.search.speakers import Speaker
from journal.storage.fts import fts_phrase
from journal.text import passages, periods, words

# How many records are scored properly.
POOL = 100
_LEAST_POOL = 30  # where they are turns, which have many passages
_WIDENING_FACTOR = 8
# A longer text is pasted, and its dates are its own, not the time asked about.
_MAX_QUESTION_LENGTH = 400
# How far down the rough order a second pass goes, for records of the time named or ones written on purpose.
_SECOND_PASS_DEPTH = 2000
# A conversation that has this share of the pool may have kept the others out.
_FILLED = 0.9


class Hit(NamedTuple):
    """A record that matched, with its best passage."""

    record: Record
    score: float  # above 0; comparable within one search
    coverage: float  # the share of the query's weight, from 0 to 1, that the best passage matches
    start: int  # where that passage lies in the text
    size: int
    replaced: Record | None = None  # the superseded record that matched, when this is its successor
    page: Record | None = None  # of its steps, where the passage lies in that
    others: tuple[tuple[int, int, int], ...] = ()  # its next best passages: a record's id, a start and a size
    later: tuple[Record, ...] = ()  # later turns that speak to the same matter
    is_command: bool = False  # the places are those of commands that hold the query's very characters


class Found(NamedTuple):
    """A search's hits, best first, and what was looked for."""

    hits: list[Hit]
    terms: dict[str, float]  # the index terms that were looked for, with their weights
    corrected: dict[str, str]
    literals: tuple[str, ...] = ()
    stands_for: Mapping[str, str] = MappingProxyType({})  # the query's own term for each variant or synonym
    speaker: Speaker | None = None  # whose words alone were searched


def search(
    ctx: Context,
    text: str,
    filter_: Filter,
    limit: int,
    *,
    history: bool = False,
    exact: bool = False,
    broad: bool = False,
    speaker: Speaker | None = None,
) -> Found:
    """Return the records that best match any text.

    `history` keeps superseded and archived records as they are. `exact` takes the words as typed, with no spelling
    correction or completion. `broad` takes more time to rank a question that is asked in other words: synonyms count,
    and so does the conversation around an exchange. It also shares the places among conversations, and finds each
    hit's later turns. With `speaker`, only what that one said can match.
    """
    period = period_in(ctx, text, filter_) if len(text) <= _MAX_QUESTION_LENGTH else None
    query = parse(ctx, text, exact=exact, broad=broad, period=period)
    if not any(word.is_present for word in query.words):
        return Found([], {}, {})
    if not history and not filter_.statuses:
        filter_ = filter_.where("status IS NOT 'archived'")
    size = max(POOL, 2 * limit)
    own_terms = {term for word in query.words for term in (word.term, *word.variants)}
    sieve = speakers.own_words(ctx, speaker, own_terms) if speaker else None
    if query.phrase:
        pool = _with_phrase(ctx, query.phrase, filter_, size, speaker, sieve)
    else:
        pool = _pool(ctx, query, filter_, size, limit, period, sieve)
    if query.is_question and pool:
        query = weigh_synonyms(ctx, query, [passage.terms for passage in pool])
    with masking.as_given():  # it shows nothing
        ranked = ranking.rank(ctx, query, pool, filter_, period)
    hits = _hits(ctx, query, ranking.spread(ranked, limit) if broad else ranked, filter_, limit, history)
    if broad and speaker != "command":
        matches = {match.passage.record: match for match in ranked}
        for place, hit in enumerate(hits):
            if not hit.replaced:
                turns = later.on_the_matter(ctx, query, hit.record, matches[hit.record.id], ranked)
                hits[place] = hit._replace(later=turns)
    terms = {synonym: word.synonym_weight for word in query.words for synonym in word.synonyms}
    terms |= {variant: word.variant_weight for word in query.words for variant in word.variants}
    terms |= (asked := {word.term: word.weight for word in query.words})
    stands_for = {
        term: word.term for word in query.words for term in (*word.synonyms, *word.variants) if term not in asked
    }
    return Found(hits, terms, query.corrected if hits else {}, tuple(query.literals), stands_for, speaker)


def search_raw(ctx: Context, expression: str, filter_: Filter, limit: int) -> Found:
    """Return the matches of an expression in FTS5's query syntax. A malformed one raises InvalidArgument."""
    from journal.search import fts_syntax

    order, wanted = fts_syntax.matches(ctx, expression)
    query = parse(ctx, " ".join(wanted), exact=True)
    query = fts_syntax.with_prefixes(ctx, query, wanted)._replace(phrase=expression, literals=[], is_identifier=False)
    pool = candidates.first_records(ctx, order, filter_, max(10 * POOL, limit))
    hits = _hits(ctx, query, ranking.rank(ctx, query, pool, filter_, None), filter_, limit, history=True)
    return Found(hits, {term: word.weight for word in query.words for term in (word.term, *word.variants)}, {})


def period_in(ctx: Context, text: str, filter_: Filter) -> periods.Period | None:
    """Return the period that the text names, if any."""

    def newest() -> int | None:
        return max(filter(None, (listing.last_activity(ctx, home, ("event",)) for home in filter_.homes)), default=None)

    return periods.named_in(text, ctx.clock.now(), newest)


def _pool(
    ctx: Context,
    query: Query,
    filter_: Filter,
    size: int,
    limit: int,
    period: periods.Period | None,
    sieve: Sieve | None,
) -> list[Passage]:
    """Return the passages to score: the likeliest, and more if those lack the period or are mostly of one sort."""
    widening, least = 1, max(_LEAST_POOL, 2 * limit)
    while True:
        order, complete = candidates.rough_order(ctx, query.lookups, filter_, widening)
        pool = candidates.first_records(ctx, order, filter_, size, sieve, least)
        # The filter may have left too few of the passages that hold the rarest words.
        if complete or len({passage.record for passage in pool}) >= limit:
            break
        widening *= _WIDENING_FACTOR
    taken = {passage.record: passage for passage in pool}.values()
    rest = order[len(taken) : _SECOND_PASS_DEPTH] if len(taken) >= min(least, size) else []
    if period:
        then = filter_.where("at BETWEEN ? AND ?", period.start - period.slack, period.end + period.slack)
        pool += candidates.first_records(ctx, rest, then, size // 2, sieve)
    if 2 * sum(passage.is_captured for passage in taken) > len(taken) and not sieve:
        written = filter_.where(candidates.WRITTEN)._replace(steps=False)
        pool += candidates.first_records(ctx, rest, written, size // 2)
    talk = Counter(passage.conversation for passage in taken if passage.conversation)
    for conversation in {where for where, count in talk.items() if count > _FILLED * len(taken)} - {
        filter_.conversation
    }:
        elsewhere = filter_.where("conversation <> ?", conversation)
        pool += candidates.first_records(ctx, rest, elsewhere, least // 2, sieve)
    return list({passage.id: passage for passage in pool}.values())


@masking.as_given()
def _with_phrase(
    ctx: Context, phrase: str, filter_: Filter, size: int, speaker: Speaker | None, sieve: Sieve | None
) -> list[Passage]:
    """Return the passages that contain the phrase, newest first."""
    # Only its start is sure to lie in one passage. An identifier is looked for joined, since its parts depend on case.
    spelled = words.spellings(phrase)
    opening = spelled if len(phrase) <= passages.OVERLAP // 2 else words.spellings(phrase[: passages.OVERLAP // 2])[:-1]
    terms = words.sure_terms(opening or spelled[:1])
    distinct = (fts_phrase(term) + "*" * words.is_lone_character(term) for term in dict.fromkeys(terms))
    near = f"NEAR({' '.join(distinct)}, {3 * len(terms)})"
    order = ctx.index.matches(near + candidates.index_filter(ctx, filter_)[0])[::-1]
    wanted = words.comparable(phrase)

    @lru_cache(maxsize=1)  # a long text's passages come in a row
    def record_of(record_id: int) -> Record:
        return lookup.by_id(ctx, record_id)

    def with_phrase(passage: Passage) -> Passage | None:
        record, first, last = record_of(passage.source), passage.start, passage.start + passage.size + len(phrase)
        if speaker:
            parts = speakers.said_by(speaker, record, first, last)
        else:
            parts = [bodies.read_or_empty(ctx, record, first, last), indexing.labels(record)]
        if not any(words.holds(words.comparable(part), wanted) for part in parts):
            return None
        return sieve(passage) if sieve else passage

    return candidates.first_records(ctx, order, filter_, size, with_phrase)


def _hits(ctx: Context, query: Query, ranked: list[Match], filter_: Filter, limit: int, history: bool) -> list[Hit]:
    """Return the first `limit` matches as hits. Without `history`, a superseded record gives its successor."""
    hits: dict[int, Hit] = {}
    for first in range(0, len(ranked), limit):
        batch = ranked[first : first + limit]
        records = lookup.by_ids(ctx, {one for match in batch for one in (match.passage.record, match.passage.source)})
        for match in batch:
            record = records[match.passage.record]
            coverage = min(sum(query.words[index].weight for index in match.held) / query.total_weight, 1.0)
            rest = (other.passage for other in sorted(match.others, key=lambda other: -other.score))
            others = tuple((passage.source, passage.start, passage.size) for passage in rest)
            hit = Hit(record, match.score, coverage, match.passage.start, match.passage.size, others=others)
            hit = hit._replace(page=records[match.passage.source]) if match.passage.source != record.id else hit
            if record.status == "superseded" and not history:
                successor = _successor(ctx, record, filter_)
                if successor is None:
                    continue
                own = (other.passage for other in ranked if other.passage.record == successor.id)
                start, size = next(((passage.start, passage.size) for passage in own), (0, passages.SIZE))
                hit = hit._replace(record=successor, start=start, size=size, replaced=record, page=None, others=())
            known = hits.setdefault(hit.record.id, hit)
            if hit.replaced and not known.replaced:
                hits[hit.record.id] = known._replace(replaced=record)
            if len(hits) == limit:
                return list(hits.values())
    return list(hits.values())


def _successor(ctx: Context, record: Record, filter_: Filter) -> Record | None:
    """Return what replaces a record, even in a later session or under other tags, but never another project's."""
    successor = supersede.latest(ctx, record)
    return successor if successor and successor.home in filter_.homes else None
