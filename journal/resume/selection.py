"""Which records come first. Each order is read lazily from an index, so work follows the budget, not the journal.

The search is imported where it is needed, since a host waits for the start hook.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from journal.context import Context
from journal.records import evidence, filters, listing, lookup, model
from journal.records.filters import Filter
from journal.records.model import Record
from journal.text import english, words
from journal.text.stemmer import stem

_BATCH = 8
_MAX_MATCHES = 12
_MAX_TRUSTED_LESSONS = 40
_MAX_COMPARED = 100  # records, with each other or with a topic
_TOO_FEW_TO_RANK = 4
_MAX_PASSAGES_SEARCHED = 50_000  # passages
_COMPARED_LENGTH = 400
_DIGITS_AND_PUNCTUATION = b"0123456789.,:;!?#()[]'\"`"
_MIN_SIMILARITY = 0.8  # the share of their words that two texts have in common
_NEVER_DEFERRED = 2  # such as the newest and the oldest


def in_order(ctx: Context, filter_: Filter) -> Iterator[Record]:
    """Yield todos by priority, and any other kind newest first."""
    return listing.every(ctx, filter_, batch=_BATCH)


def _from_both_ends(ctx: Context, filter_: Filter) -> Iterator[Record]:
    """Yield the newest and the oldest in turn: the first decisions are often those that all the others rest on."""
    return round_robin(in_order(ctx, filter_), listing.every(ctx, filter_, oldest_first=True, batch=_BATCH))


def session_first(ctx: Context, filter_: Filter, session: str | None, topic: str) -> Iterator[Record]:
    """Yield four of the session's own records for each one from the whole project."""
    own = _most_relevant_first(ctx, filter_._replace(session=session), topic) if session else iter(())
    return round_robin(own, own, own, own, _most_relevant_first(ctx, filter_, topic))


def repeats_last(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records, moving to the end each that repeats an earlier one but for its numbers or a word."""
    records = iter(records)
    earlier: list[set[str]] = []
    repeats = []
    for record in islice(records, _MAX_COMPARED):
        wording = set(
            record.text[:_COMPARED_LENGTH].lower().encode().translate(None, _DIGITS_AND_PUNCTUATION).decode().split()
        )
        if len(earlier) >= _NEVER_DEFERRED and any(
            len(wording & other) >= _MIN_SIMILARITY * len(wording | other) for other in earlier
        ):
            repeats.append(record)
        else:
            earlier.append(wording)
            yield record
    yield from chain(repeats, records)


def matching(ctx: Context, focus: str | None, filter_: Filter, *, exact: bool = False) -> list[Record]:
    """Return the best search results for `focus`, or none without one."""
    if not focus:
        return []
    from journal.search.engine import search

    return [hit.record for hit in search(ctx, focus, filter_, _MAX_MATCHES, exact=exact).hits]


def relevant_lessons(ctx: Context, topic: str, filter_: Filter) -> list[Record]:
    """Return the lessons that best match the topic.

    Too many to compare with it are searched. A search slows as the journal grows, so a large one compares only its
    newest and its most trusted lessons.
    """
    ids = {lesson.id for lesson in listing.page(ctx, filter_, _MAX_COMPARED)}
    if len(ids) == _MAX_COMPARED and ctx.index.passage_count <= _MAX_PASSAGES_SEARCHED:
        return matching(ctx, topic, filter_, exact=True)
    ids.update(row[-1] for home in filter_.homes for row in _most_trusted_lessons(ctx, filter_, home))
    return _sharing_words(ctx, topic, sorted(ids), filter_, 0) if ids and topic else []


def facts(ctx: Context, first: Iterable[Record]) -> Iterator[Record]:
    """Yield `first` and then the other facts, without the global ones whose key the project has too."""
    own, shared = (_from_both_ends(ctx, Filter((home,), ("fact",))) for home in filters.homes(ctx))
    for fact in unique(chain(first, round_robin(own, own, shared))):
        override = (
            None
            if fact.home == ctx.project
            else lookup.in_home(ctx, "fact", str(fact.name), ctx.project, fact.namespace)
        )
        if override is None or override.forgotten:
            yield fact


def lessons(ctx: Context, filter_: Filter, first: Iterable[Record], relevant: Iterable[Record]) -> Iterator[Record]:
    """Yield `first`, then two relevant lessons for each that is merely trusted, then the rest.

    One of low trust comes early only if it is relevant.
    """
    ranked = sorted(
        (row for home in filter_.homes for row in _most_trusted_lessons(ctx, filter_, home)),
        key=lambda row: row[:3],
        reverse=True,
    )
    best = (lookup.by_id(ctx, lesson) for *_, lesson in ranked)
    trusted = (lesson for lesson in best if not has_low_trust(ctx, lesson))
    relevant = iter(relevant)
    return unique(chain(first, round_robin(relevant, trusted, relevant), in_order(ctx, filter_)))


def is_on_topic(lesson: Record, topic: str) -> bool:
    """True if the topic has all the words of the lesson's occasion, or a third of all its words and at least two."""
    wanted, occasion = _content_terms(topic), _content_terms(lesson.title)
    whole = occasion | _content_terms(lesson.text)
    shared = len(whole & wanted)
    return bool(occasion and occasion <= wanted) or (shared > 1 and 3 * shared >= len(whole))


def _content_terms(text: str) -> set[str]:
    spelled = words.spellings(text[: 2 * _COMPARED_LENGTH])
    return {stem(form) for word in spelled for form in word if form not in english.STOP_WORDS} - english.LIGHT_VERBS


def has_low_trust(ctx: Context, lesson: Record) -> bool:
    return evidence.label(ctx.db, lesson) == "low"


def round_robin(*sources: Iterator[Record]) -> Iterator[Record]:
    """Yield one record from each source in turn, none twice. A source that is given twice has two turns."""
    seen: set[int] = set()
    while True:
        before = len(seen)
        for source in sources:
            yield from islice(unique(source, seen), 1)
        if len(seen) == before:
            return


def unique(records: Iterable[Record], seen: set[int] | None = None) -> Iterator[Record]:
    """Yield the records whose ids are not yet in `seen`, and add them to it."""
    seen = set() if seen is None else seen
    for record in records:
        if record.id not in seen:
            seen.add(record.id)
            yield record


def _most_relevant_first(ctx: Context, filter_: Filter, topic: str) -> Iterator[Record]:
    """Yield the newest, the oldest and one that is related to the topic, in turn."""
    ends = _from_both_ends(ctx, filter_)
    return repeats_last(round_robin(ends, ends, _related_to(ctx, topic, filter_)))


def _related_to(ctx: Context, topic: str, filter_: Filter) -> Iterator[Record]:
    """Yield those of the newest records that share words with the topic.

    It is a generator, so that nothing is read for a section that has no room left.
    """
    if topic and len(newest := listing.page(ctx, filter_, _MAX_COMPARED)) > _TOO_FEW_TO_RANK:
        yield from _sharing_words(ctx, topic, [record.id for record in newest], filter_, 1)


def _sharing_words(ctx: Context, topic: str, ids: list[int], filter_: Filter, min_score: float) -> list[Record]:
    """Return the records among `ids` that have most words in common with the topic, best first.

    A word scores 1, divided among the records that hold it. That approximates its rarity in the index, which is the
    slow part to look up.
    """
    from journal.search import candidates

    wanted = {stem(form) for word in words.spellings(topic) for form in word if form not in english.STOP_WORDS}
    openings = candidates.load(ctx, "record", ids, filter_)
    shared = {opening.record: wanted.intersection(opening.terms.split()) for opening in openings}
    holders = Counter(chain.from_iterable(shared.values()))
    ranked = [(sum(1 / holders[term] for term in sorted(terms)), record) for record, terms in shared.items() if terms]
    best = [record for score, record in sorted(ranked, reverse=True)[:_MAX_MATCHES] if score >= min_score]
    found = lookup.by_ids(ctx, best)
    return [found[record] for record in best]


def _most_trusted_lessons(ctx: Context, filter_: Filter, home: int) -> list[tuple[float, bool, int, int]]:
    """Return the most trusted lessons, each as (score, whether it is the project's own, time, id)."""
    rows = listing.most_trusted(ctx, filter_._replace(homes=(home,)), _MAX_TRUSTED_LESSONS)
    return [(score, home != model.EVERYWHERE, at, lesson) for score, at, lesson in rows]
