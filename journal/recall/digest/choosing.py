"""Which records come first. Each order is read lazily from an index, so work follows the budget, not the journal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from journal.recall import candidates
from journal.recall.search import search
from journal.records import evidence, filters, listing, lookup, model
from journal.records.filters import Filter
from journal.records.model import Record
from journal.records.workspace import Workspace
from journal.text import english, words

_BATCH = 8
_MATCHES = 12
_BEST_LESSONS = 40
_NEWEST_LESSONS = 100
_LARGEST_SEARCHED = 50_000  # passages


def in_order(ws: Workspace, among: Filter) -> Iterator[Record]:
    """Todos by priority, and anything else newest first."""
    return listing.every(ws, among, batch=_BATCH)


def from_both_ends(ws: Workspace, among: Filter) -> Iterator[Record]:
    """The newest and the oldest in turn: the first decisions are often those that all the others rest on."""
    return in_turn(in_order(ws, among), listing.every(ws, among, oldest_first=True, batch=_BATCH))


def session_first(ws: Workspace, among: Filter, session: str | None) -> Iterator[Record]:
    """Four of the session's own for each one from the whole project."""
    own = from_both_ends(ws, among._replace(session=session)) if session else iter(())
    return in_turn(own, own, own, own, from_both_ends(ws, among))


def matching(ws: Workspace, focus: str | None, among: Filter) -> list[Record]:
    return [hit.record for hit in search(ws, focus, among, _MATCHES).hits] if focus else []


def relevant_lessons(ws: Workspace, topic: str, among: Filter) -> list[Record]:
    """A search slows as the journal grows, so a large one ranks only its newest and its most trusted lessons."""
    if ws.index.passage_count <= _LARGEST_SEARCHED:
        return [hit.record for hit in search(ws, topic, among, _MATCHES, exact=True).hits]
    ids = {lesson.id for lesson in listing.page(ws, among, _NEWEST_LESSONS)}
    ids.update(row[-1] for home in among.homes for row in _best_lessons(ws, home))
    wanted = set(words.terms(topic).split()) - english.stop_terms()
    openings = candidates.load(ws, "record", sorted(ids), among)
    shared = {opening.record: wanted.intersection(opening.terms.split()) for opening in openings}
    # Rarity among these lessons stands in for rarity in the index, which is the slow part to look up.
    holders = Counter(chain.from_iterable(shared.values()))
    worth = {lesson: sum(1 / holders[term] for term in terms) for lesson, terms in shared.items() if terms}
    best = sorted(worth, key=lambda lesson: (worth[lesson], lesson), reverse=True)[:_MATCHES]
    found = lookup.by_ids(ws, best)
    return [found[lesson] for lesson in best]


def facts(ws: Workspace, first: Iterable[Record]) -> Iterator[Record]:
    """Without the global ones whose key the project has too."""
    own, shared = (from_both_ends(ws, Filter((home,), ("fact",))) for home in filters.homes(ws))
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
    best = (lookup.by_ids(ws, [row[3]])[row[3]] for row in ranked)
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


def _best_lessons(ws: Workspace, home: int) -> list[tuple[float, bool, int, int]]:
    """Each as its score, whether it is the project's own, its time and its id."""
    rows = ws.db.rows(
        "SELECT score, at, id FROM records INDEXED BY lessons_by_score WHERE kind = 'lesson' AND home = ? "
        "AND status = 'active' AND NOT forgotten ORDER BY score DESC, at DESC LIMIT ?",
        (home, _BEST_LESSONS),
    )
    return [(score, home != model.EVERYWHERE, at, lesson) for score, at, lesson in rows]
