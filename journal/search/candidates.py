"""The first stage of a search: the passages worth scoring properly, found from the index's lists alone."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from journal.context import Context
from journal.conversations.model import PAGE
from journal.records import indexing, listing
from journal.records.filters import Filter
from journal.records.model import BULK_TYPES
from journal.search import weights
from journal.storage.fts import CLASS_LENGTHS, LENGTH_BITS, any_of, facet
from journal.storage.packing import unpack_terms

# How many matches of the query's rarest words are read. Commoner words then only add to those passages' scores.
BUDGET = 2500
_BUDGET_PER_PASSAGE = 0.022
RESORTED = 3000
_PASSAGES_PER_RECORD = 4
_MAX_BATCH = 2000
# A repository's decision file is captured, but someone wrote it on purpose: it ranks as a decision does.
_DECISION_FILE = """(kind = 'document' AND automatic AND instr(coalesce(tags, ''), '"decision"'))"""
WRITTEN = f"(kind <> 'document' AND NOT automatic) OR {_DECISION_FILE}"
_OWNER = f"""coalesce((SELECT turn.id FROM records AS page CROSS JOIN records AS turn WHERE page.id = passages.record
    AND page.type = '{PAGE}' AND page.automatic AND turn.ref = json_extract(page.details, '$.exchange')), record)"""


class Passage(NamedTuple):
    """A passage, and what ranking needs to know of its record."""

    terms: str
    id: int
    start: int
    size: int
    whole: int  # the size of the record's text
    source: int  # the record that has its text: its own, or a page of its exchange's steps
    record: int
    kind: str
    type: str | None
    status: str | None
    home: int
    session: str | None
    at: int
    automatic: int
    score: float | None
    conversation: str | None
    author: str | None
    speaker: str | None  # the author, unless that is this user, whose name says nothing

    @property
    def is_captured(self) -> bool:
        """True for a document or an automatic record. These come in bulk, and must not crowd out the rest."""
        return bool(self.automatic) or (self.kind == "document" and not self.is_decision_file)

    @property
    def is_decision_file(self) -> bool:
        return (self.kind, self.type) == ("document", "decision")


# Gives a passage as it is to be scored, or None to leave it out.
Sieve = Callable[[Passage], Passage | None]


class Lookup(NamedTuple):
    """An FTS5 expression, how many passages match it, and what a match counts for."""

    frequency: int
    weight: float
    expression: str


def rough_order(
    ctx: Context, lookups: list[Lookup], filter_: Filter, widening: float = 1, *, rare_only: bool = False
) -> tuple[list[int], bool]:
    """Return the ids of matching passages, the likeliest first, and whether those are all that match.

    With `rare_only`, the common words play no part in the order, which saves a query for each.
    """
    if filter_.conversation is not None:
        return _in_conversation(ctx, lookups, filter_.conversation), True
    restriction, share = index_filter(ctx, filter_)
    lookups = sorted(lookups)
    budget = widening * (BUDGET + _BUDGET_PER_PASSAGE * ctx.index.passage_count)
    rare: list[Lookup] = []
    spent = 0.0
    for lookup in lookups:
        spent += lookup.frequency * share
        if rare and spent > budget:
            break
        rare.append(lookup)
    limit = int(2 * budget) if lookups[0].frequency * share > budget else -1
    scores: dict[int, float] = {}
    for lookup in rare:
        _add(scores, ctx.index.matches(f"({lookup.expression}){restriction}", limit), lookup.weight)
    any_rare = " OR ".join(lookup.expression for lookup in rare)
    for lookup in [] if rare_only else lookups[len(rare) :]:
        _add(scores, ctx.index.matches(f"({any_rare}) AND ({lookup.expression}){restriction}", limit), lookup.weight)
    return _best_first(scores, ctx.index.mean_length), len(rare) == len(lookups) and limit < 0


def _in_conversation(ctx: Context, lookups: list[Lookup], conversation: str) -> list[int]:
    """Return a conversation's matching passages. Their ids lie close together, so little of each list is read."""
    own = set(
        ctx.db.column(
            "SELECT passages.id FROM records INDEXED BY by_conversation CROSS JOIN passages ON record = records.id "
            "WHERE conversation = ?",
            (conversation,),
        )
    )
    scores: dict[int, float] = {}
    for lookup in lookups if own else ():
        matching = ctx.index.matches(lookup.expression, between=(min(own), max(own)))
        _add(scores, list(filter(own.__contains__, matching)), lookup.weight)
    return _best_first(scores, ctx.index.mean_length)


def _add(scores: dict[int, float], passages: list[int], weight: float) -> None:
    earlier = scores.get
    for passage in passages:
        scores[passage] = earlier(passage, 0.0) + weight


def _best_first(scores: dict[int, float], mean_length: float) -> list[int]:
    """Order passages by the words that they hold, newest first among equals. Only the leaders are weighed by length."""
    order = sorted(scores, key=scores.__getitem__)[::-1]
    by_length = [weights.bm25_tf(1, length / mean_length) for length in CLASS_LENGTHS]
    mask = (1 << LENGTH_BITS) - 1
    order[:RESORTED] = sorted(order[:RESORTED], key=lambda passage: -scores[passage] * by_length[passage & mask])
    return order


def index_filter(ctx: Context, filter_: Filter) -> tuple[str, float]:
    """Return the part of a filter that the index can apply, and the share of passages that it leaves.

    The first is text to append to an expression. It only saves work: `load` applies the whole filter.
    """
    choices = [[indexing.home_facet(home) for home in filter_.homes], *([facet("t", tag)] for tag in filter_.tags)]
    if filter_.session is not None:
        choices.append([facet("s", filter_.session)])
    if filter_.kinds and ("event" not in filter_.kinds or (filter_.types and "note" not in filter_.types)):
        kinds = [indexing.kind_facet(kind) for kind in filter_.kinds if kind != "event"]
        choices.append(kinds + [facet("y", event_type) for event_type in (*filter_.types, *[PAGE] * filter_.steps)])
    restriction, share, total = "", 1.0, max(ctx.index.passage_count, 1)
    for choice in choices:
        left = ctx.index.frequency(any_of(choice)) / total
        if left < 0.5:
            restriction, share = f"{restriction} AND ({any_of(choice)})", min(share, left)
    if filter_.types and "note" in filter_.types and "exchange" not in filter_.types:
        # Notes have no facet to ask for, but what is captured, which may be most of the journal, has some to leave out.
        # It is counted in records: the index estimates from its two ends, where what was written may lie.
        types = tuple(one for one in BULK_TYPES if one not in filter_.types)
        captured, every = f"({any_of([facet('y', one) for one in types])})", Filter(filter_.homes, bulk=True)
        left_out = listing.count(ctx, every._replace(kinds=("event",), types=types))[0]
        if (left := 1 - left_out / max(listing.count(ctx, every)[0], 1)) < 0.5:
            restriction, share = f"{restriction} NOT {captured}", min(share, left)
    return restriction, share


def first_records(
    ctx: Context,
    order: Sequence[int],
    filter_: Filter,
    count: int,
    sieve: Sieve | None = None,
    least: int | None = None,
) -> list[Passage]:
    """Return the passages of the first `count` records that pass the filter and the sieve.

    Each record gives only a few, so that one long log can't fill the pool. Turns have many, and long ones, so
    the `least` number of records will do once conversations have given twice as many passages.
    """
    taken = []
    seen: dict[int, int] = {}
    start, batch, spoken = 0, 2 * least if least else count, 0
    while start < len(order):
        full = [record for record, passages in seen.items() if passages == _PASSAGES_PER_RECORD]
        wanted = (
            filter_.where("records.id NOT IN (SELECT value FROM json_each(?))", json.dumps(full)) if full else filter_
        )
        loaded = load(ctx, "id", order[start : start + batch], wanted)
        for one in loaded:
            if seen.get(one.record, 0) < _PASSAGES_PER_RECORD and (passage := sieve(one) if sieve else one):
                seen[passage.record] = seen.get(passage.record, 0) + 1
                taken.append(passage)
                spoken += passage.conversation is not None
                if len(seen) == count or (least and len(seen) >= least and spoken >= 2 * least):
                    return taken
        start += batch
        if len(loaded) < batch // 2:
            batch = min(2 * batch, _MAX_BATCH)
    return taken


def load(ctx: Context, key: str, values: Sequence[int], filter_: Filter) -> list[Passage]:
    """Return the passages that pass the filter: by their "id", or the first of each "record", as `key` says."""
    where, parameters = filter_.sql()
    first_only = "AND start = 0" if key == "record" else ""
    rows = ctx.db.rows(
        "SELECT terms, passages.id, start, size, coalesce(whole, size), record, records.id, kind, "
        f"iif({_DECISION_FILE}, 'decision', type), status, home, session, at, automatic AND NOT {_DECISION_FILE}, "
        "score, conversation, author "
        f"FROM (SELECT value FROM json_each(?)) CROSS JOIN passages ON passages.{key} = value {first_only} "
        f"CROSS JOIN records NOT INDEXED ON records.id = {_OWNER if filter_.steps else 'record'} "
        f"WHERE {where} AND NOT (automatic AND type IS '{PAGE}')",
        (json.dumps(values), *parameters),
    )
    return [Passage._make((unpack_terms(row[0]), *row[1:], ctx.if_someone_else(row[-1]))) for row in rows]
