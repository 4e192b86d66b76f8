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
_MATCHES = 12
_BEST_LESSONS = 40
_COMPARED = 100  # records, with each other or with a topic
_ALL_FIT = 4
_LARGEST_SEARCHED = 50_000  # passages
_OPENING = 400
_NOT_WORDING = b"0123456789.,:;!?#()[]'\"`"
_ALIKE = 0.8  # the share of their words that two texts have in common
_NEVER_WAIT = 2  # such as the newest and the oldest


def in_order(ctx: Context, filter_: Filter) -> Iterator[Record]:
    """Todos by priority, and anything else newest first."""
    return listing.every(ctx, filter_, batch=_BATCH)


def _from_both_ends(ctx: Context, filter_: Filter) -> Iterator[Record]:
    """The newest and the oldest in turn: the first decisions are often those that all the others rest on."""
    return in_turn(in_order(ctx, filter_), listing.every(ctx, filter_, oldest_first=True, batch=_BATCH))


def session_first(ctx: Context, filter_: Filter, session: str | None, topic: str) -> Iterator[Record]:
    """Four of the session's own for each one from the whole project."""
    own = _most_relevant_first(ctx, filter_._replace(session=session), topic) if session else iter(())
    return in_turn(own, own, own, own, _most_relevant_first(ctx, filter_, topic))


def varied(records: Iterable[Record]) -> Iterator[Record]:
    """One that repeats an earlier one, but for its numbers or a word, waits behind those that say something new."""
    records = iter(records)
    said: list[set[str]] = []
    repeats = []
    for record in islice(records, _COMPARED):
        wording = set(record.text[:_OPENING].lower().encode().translate(None, _NOT_WORDING).decode().split())
        if len(said) >= _NEVER_WAIT and any(len(wording & other) >= _ALIKE * len(wording | other) for other in said):
            repeats.append(record)
        else:
            said.append(wording)
            yield record
    yield from chain(repeats, records)


def matching(ctx: Context, focus: str | None, filter_: Filter, *, exact: bool = False) -> list[Record]:
    if not focus:
        return []
    from journal.search import search

    return [hit.record for hit in search(ctx, focus, filter_, _MATCHES, exact=exact).hits]


def relevant_lessons(ctx: Context, topic: str, filter_: Filter) -> list[Record]:
    """A search slows as the journal grows, so a large one ranks only its newest and its most trusted lessons."""
    if ctx.index.passage_count <= _LARGEST_SEARCHED:
        return matching(ctx, topic, filter_, exact=True)
    ids = {lesson.id for lesson in listing.page(ctx, filter_, _COMPARED)}
    ids.update(row[-1] for home in filter_.homes for row in _best_lessons(ctx, home))
    return _sharing_words(ctx, topic, sorted(ids), filter_, 0)


def facts(ctx: Context, first: Iterable[Record]) -> Iterator[Record]:
    """Without the global ones whose key the project has too."""
    own, shared = (_from_both_ends(ctx, Filter((home,), ("fact",))) for home in filters.homes(ctx))
    for fact in once_each(chain(first, in_turn(own, own, shared))):
        rival = (
            None
            if fact.home == ctx.project
            else lookup.in_home(ctx, "fact", str(fact.name), ctx.project, fact.namespace)
        )
        if rival is None or rival.forgotten:
            yield fact


def lessons(ctx: Context, first: Iterable[Record], relevant: Iterable[Record]) -> Iterator[Record]:
    """Two relevant ones for each that is merely trusted. One of low trust comes early only if it is relevant."""
    ranked = sorted(
        (row for home in filters.homes(ctx) for row in _best_lessons(ctx, home)), key=lambda row: row[:3], reverse=True
    )
    best = (lookup.by_id(ctx, lesson) for *_, lesson in ranked)
    trusted = (lesson for lesson in best if not is_low(ctx, lesson))
    relevant = iter(relevant)
    others = in_order(ctx, Filter(filters.homes(ctx), ("lesson",), ("active",)))
    return once_each(chain(first, in_turn(relevant, trusted, relevant), others))


def is_low(ctx: Context, lesson: Record) -> bool:
    return evidence.label(ctx.db, lesson) == "low"


def in_turn(*sources: Iterator[Record]) -> Iterator[Record]:
    """One record from each source in turn, none twice. A source that is given twice has two turns."""
    seen: set[int] = set()
    while True:
        before = len(seen)
        for source in sources:
            yield from islice(once_each(source, seen), 1)
        if len(seen) == before:
            return


def once_each(records: Iterable[Record], seen: set[int] | None = None) -> Iterator[Record]:
    seen = set() if seen is None else seen
    for record in records:
        if record.id not in seen:
            seen.add(record.id)
            yield record


def _most_relevant_first(ctx: Context, filter_: Filter, topic: str) -> Iterator[Record]:
    """The newest, the oldest and one that bears on the topic, in turn."""
    ends = _from_both_ends(ctx, filter_)
    return varied(in_turn(ends, ends, _bearing_on(ctx, topic, filter_)))


def _bearing_on(ctx: Context, topic: str, filter_: Filter) -> Iterator[Record]:
    """Of the newest. A generator, so that nothing is read for a section that has no room left."""
    if topic and len(newest := listing.page(ctx, filter_, _COMPARED)) > _ALL_FIT:
        yield from _sharing_words(ctx, topic, [record.id for record in newest], filter_, 1)


def _sharing_words(ctx: Context, topic: str, ids: list[int], filter_: Filter, least: float) -> list[Record]:
    """Those that have most in common with the topic. A word is worth 1, divided among the records that hold it:
    that stands in for its rarity in the index, which is the slow part to look up."""
    from journal.search import candidates

    wanted = {stem(form) for word in words.spellings(topic) for form in word if form not in english.STOP_WORDS}
    openings = candidates.load(ctx, "record", ids, filter_)
    shared = {opening.record: wanted.intersection(opening.terms.split()) for opening in openings}
    holders = Counter(chain.from_iterable(shared.values()))
    ranked = [(sum(1 / holders[term] for term in sorted(terms)), record) for record, terms in shared.items() if terms]
    best = [record for worth, record in sorted(ranked, reverse=True)[:_MATCHES] if worth >= least]
    found = lookup.by_ids(ctx, best)
    return [found[record] for record in best]


def _best_lessons(ctx: Context, home: int) -> list[tuple[float, bool, int, int]]:
    """Each as its score, whether it is the project's own, its time and its id."""
    rows = listing.most_trusted(ctx, home, _BEST_LESSONS)
    return [(score, home != model.EVERYWHERE, at, lesson) for score, at, lesson in rows]
