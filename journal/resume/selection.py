"""Which records come first. Each order is read lazily from an index, so work follows the budget, not the journal.

The search is imported where it is needed, since a host waits for the start hook.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from journal.context import Workspace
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


def in_order(ws: Workspace, among: Filter) -> Iterator[Record]:
    """Todos by priority, and anything else newest first."""
    return listing.every(ws, among, batch=_BATCH)


def _from_both_ends(ws: Workspace, among: Filter) -> Iterator[Record]:
    """The newest and the oldest in turn: the first decisions are often those that all the others rest on."""
    return in_turn(in_order(ws, among), listing.every(ws, among, oldest_first=True, batch=_BATCH))


def session_first(ws: Workspace, among: Filter, session: str | None, topic: str) -> Iterator[Record]:
    """Four of the session's own for each one from the whole project."""
    own = _telling_first(ws, among._replace(session=session), topic) if session else iter(())
    return in_turn(own, own, own, own, _telling_first(ws, among, topic))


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


def matching(ws: Workspace, focus: str | None, among: Filter, *, exact: bool = False) -> list[Record]:
    if not focus:
        return []
    from journal.search import search

    return [hit.record for hit in search(ws, focus, among, _MATCHES, exact=exact).hits]


def relevant_lessons(ws: Workspace, topic: str, among: Filter) -> list[Record]:
    """A search slows as the journal grows, so a large one ranks only its newest and its most trusted lessons."""
    if ws.index.passage_count <= _LARGEST_SEARCHED:
        return matching(ws, topic, among, exact=True)
    ids = {lesson.id for lesson in listing.page(ws, among, _COMPARED)}
    ids.update(row[-1] for home in among.homes for row in _best_lessons(ws, home))
    return _sharing_words(ws, topic, sorted(ids), among, 0)


def facts(ws: Workspace, first: Iterable[Record]) -> Iterator[Record]:
    """Without the global ones whose key the project has too."""
    own, shared = (_from_both_ends(ws, Filter((home,), ("fact",))) for home in filters.homes(ws))
    for fact in once_each(chain(first, in_turn(own, own, shared))):
        rival = (
            None if fact.home == ws.project else lookup.in_home(ws, "fact", str(fact.name), ws.project, fact.namespace)
        )
        if rival is None or rival.forgotten:
            yield fact


def lessons(ws: Workspace, first: Iterable[Record], relevant: Iterable[Record]) -> Iterator[Record]:
    """Two relevant ones for each that is merely trusted. One of low trust comes early only if it is relevant."""
    ranked = sorted(
        (row for home in filters.homes(ws) for row in _best_lessons(ws, home)), key=lambda row: row[:3], reverse=True
    )
    best = (lookup.by_id(ws, lesson) for *_, lesson in ranked)
    trusted = (lesson for lesson in best if not is_low(ws, lesson))
    relevant = iter(relevant)
    others = in_order(ws, Filter(filters.homes(ws), ("lesson",), ("active",)))
    return once_each(chain(first, in_turn(relevant, trusted, relevant), others))


def is_low(ws: Workspace, lesson: Record) -> bool:
    return evidence.label(ws.db, lesson) == "low"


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


def _telling_first(ws: Workspace, among: Filter, topic: str) -> Iterator[Record]:
    """The newest, the oldest and one that bears on the topic, in turn."""
    ends = _from_both_ends(ws, among)
    return varied(in_turn(ends, ends, _bearing_on(ws, topic, among)))


def _bearing_on(ws: Workspace, topic: str, among: Filter) -> Iterator[Record]:
    """Of the newest. A generator, so that nothing is read for a section that has no room left."""
    if topic and len(newest := listing.page(ws, among, _COMPARED)) > _ALL_FIT:
        yield from _sharing_words(ws, topic, [record.id for record in newest], among, 1)


def _sharing_words(ws: Workspace, topic: str, ids: list[int], among: Filter, least: float) -> list[Record]:
    """Those that have most in common with the topic. A word is worth 1, divided among the records that hold it:
    that stands in for its rarity in the index, which is the slow part to look up."""
    from journal.search import candidates

    wanted = {stem(form) for word in words.spellings(topic) for form in word if form not in english.STOP_WORDS}
    openings = candidates.load(ws, "record", ids, among)
    shared = {opening.record: wanted.intersection(opening.terms.split()) for opening in openings}
    holders = Counter(chain.from_iterable(shared.values()))
    ranked = [(sum(1 / holders[term] for term in sorted(terms)), record) for record, terms in shared.items() if terms]
    best = [record for worth, record in sorted(ranked, reverse=True)[:_MATCHES] if worth >= least]
    found = lookup.by_ids(ws, best)
    return [found[record] for record in best]


def _best_lessons(ws: Workspace, home: int) -> list[tuple[float, bool, int, int]]:
    """Each as its score, whether it is the project's own, its time and its id."""
    rows = listing.most_trusted(ws, home, _BEST_LESSONS)
    return [(score, home != model.EVERYWHERE, at, lesson) for score, at, lesson in rows]
