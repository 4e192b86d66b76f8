"""The first stage of a search: the passages worth scoring properly, found from the index's lists alone."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from journal.recall import weights
from journal.recall.query import Query
from journal.records import indexing
from journal.records.filters import Filter
from journal.records.workspace import Workspace
from journal.storage.index import CLASS_LENGTHS, LENGTH_BITS, any_of, facet, quoted
from journal.storage.opening import unpack_terms

# How many matches of the query's rarest words are read. Commoner words then only add to those passages' scores.
BUDGET = 3000
_BUDGET_PER_PASSAGE = 0.01
_PASSAGES_PER_RECORD = 4


class Passage(NamedTuple):
    """A passage, and what ranking needs to know of its record."""

    id: int
    start: int
    size: int
    terms: str
    whole: int  # the size of the record's text
    record: int
    kind: str
    type: str | None
    status: str | None
    home: int
    session: str | None
    author: str | None
    at: int
    automatic: int
    score: float | None


class _Probe(NamedTuple):
    frequency: int
    weight: float
    expression: str


def rough_order(ws: Workspace, query: Query, among: Filter, widening: float = 1) -> tuple[list[int], bool]:
    """Matching passages, the likeliest first, and whether those are all that match."""
    narrowing, share = narrowing_of(ws, among)
    probes = sorted(
        [_Probe(word.frequency, word.weight, quoted(word.term)) for word in query.words if word.frequency]
        + [
            _Probe(word.variant_frequency, word.variant_weight, any_of(word.variants))
            for word in query.words
            if word.variants
        ]
    )
    budget = widening * (BUDGET + _BUDGET_PER_PASSAGE * ws.index.passage_count)
    rare: list[_Probe] = []
    spent = 0.0
    for probe in probes:
        spent += probe.frequency * share
        if rare and spent > budget:
            break
        rare.append(probe)
    most = int(2 * budget) if probes[0].frequency * share > budget else -1
    scores: dict[int, float] = {}
    for probe in rare:
        _add(scores, ws.index.matches(f"({probe.expression}){narrowing}", most), probe.weight)
    holding_rare = " OR ".join(probe.expression for probe in rare)
    for probe in probes[len(rare) :]:
        _add(scores, ws.index.matches(f"({holding_rare}) AND ({probe.expression}){narrowing}", most), probe.weight)
    mean, mask = ws.index.mean_length, (1 << LENGTH_BITS) - 1
    by_length = [weights.saturated(1, length / mean) for length in CLASS_LENGTHS]
    ranked = sorted([(score * by_length[passage & mask], passage) for passage, score in scores.items()], reverse=True)
    return [passage for _, passage in ranked], len(rare) == len(probes) and most < 0


def narrowing_of(ws: Workspace, among: Filter) -> tuple[str, float]:
    """The part of a filter that the index can apply, as text to append to an expression, and the share of
    passages that it leaves. It only saves work: `load` applies the whole filter."""
    choices = [[indexing.home_facet(home) for home in among.homes], *([facet("t", tag)] for tag in among.tags)]
    if among.session is not None:
        choices.append([facet("s", among.session)])
    if among.kinds and ("event" not in among.kinds or (among.types and "note" not in among.types)):
        kinds = [indexing.kind_facet(kind) for kind in among.kinds if kind != "event"]
        choices.append(kinds + [facet("y", event_type) for event_type in among.types])
    narrowing, share, total = "", 1.0, max(ws.index.passage_count, 1)
    for choice in choices:
        left = ws.index.frequency(any_of(choice)) / total
        if left < 0.5:
            narrowing, share = f"{narrowing} AND ({any_of(choice)})", min(share, left)
    return narrowing, share


def allowed(ws: Workspace, order: Sequence[int], among: Filter, first_batch: int) -> Iterator[Passage]:
    """Those of the passages whose records pass the filter, in order, loaded as they are wanted."""
    start, batch = 0, first_batch
    while start < len(order):
        yield from load(ws, "id", order[start : start + batch], among)
        start, batch = start + batch, min(2 * batch, 2000)


def first_records(passages: Iterable[Passage], count: int) -> list[Passage]:
    """The passages up to the `count`th record, with only a few of each, so that one long log can't fill them."""
    taken = []
    seen: dict[int, int] = {}
    for passage in passages:
        seen[passage.record] = repeats = seen.get(passage.record, 0) + 1
        if repeats <= _PASSAGES_PER_RECORD:
            taken.append(passage)
        if len(seen) >= count:
            break
    return taken


def load(ws: Workspace, key: str, values: Sequence[int], among: Filter) -> list[Passage]:
    """Passages by their "id", or the first passage of each "record"."""
    where, parameters = among.sql()
    first_only = "AND start = 0" if key == "record" else ""
    rows = ws.db.rows(
        "SELECT passages.id, start, size, terms, coalesce(whole, size), record, kind, type, status, home, session, "
        "author, at, automatic, score "
        f"FROM (SELECT value FROM json_each(?)) CROSS JOIN passages ON passages.{key} = value {first_only} "
        f"CROSS JOIN records NOT INDEXED ON records.id = record WHERE {where}",
        (json.dumps(values), *parameters),
    )
    return [Passage._make(row if type(row[3]) is str else (*row[:3], unpack_terms(row[3]), *row[4:])) for row in rows]


def _add(scores: dict[int, float], passages: list[int], weight: float) -> None:
    earlier = {passage: scores[passage] + weight for passage in scores.keys() & passages} if scores else {}
    scores.update(dict.fromkeys(passages, weight))
    scores.update(earlier)
