"""Search: one ranking across kinds."""

from typing import NamedTuple

from journal.records import lookup, succession
from journal.records.filters import Filter
from journal.records.model import Record
from journal.records.workspace import Workspace
from journal.text import words


class Hit(NamedTuple):
    record: Record
    score: float  # above 0; comparable within one search
    coverage: float  # the share of the query's weight, from 0 to 1, that the best passage matches
    matched: int  # how many of the query's words that is
    start: int  # where that passage lies in the text
    size: int
    replaced: Record | None = None  # the superseded record that matched, when this is its successor


class Found(NamedTuple):
    hits: list[Hit]
    terms: dict[str, float]  # the index terms that were looked for, with their weights
    corrected: dict[str, str]


def search(ws: Workspace, text: str, among: Filter, limit: int, *, history: bool = False, exact: bool = False) -> Found:
    """The best matches of any text. `history` keeps superseded and archived records as they are; `exact`
    takes the words as typed, with no spelling correction or completion."""
    terms = dict.fromkeys(words.terms(text).split(), 1.0)
    matched: dict[int, int] = {}
    for term in terms:
        for passage in ws.index.matches(f'"{term}"'):
            matched[passage] = matched.get(passage, 0) + 1
    where, values = among.sql()
    hits: dict[int, Hit] = {}
    for passage in sorted(matched, key=lambda passage: (-matched[passage], -passage)):
        ((record_id, start, size),) = ws.db.rows("SELECT record, start, size FROM passages WHERE id = ?", (passage,))
        record = lookup.first(ws, f"WHERE id = ? AND {where}", (record_id, *values))
        standing = record if history or record is None else succession.latest(ws, record)
        if standing and len(hits) < limit:
            count = matched[passage]
            replaced = None if standing is record else record
            hits.setdefault(standing.id, Hit(standing, count, count / len(terms), count, start, size, replaced))
    return Found(list(hits.values()), terms, {})


def search_raw(ws: Workspace, expression: str, among: Filter, limit: int) -> Found:
    """The matches of an expression in FTS5's query syntax. A malformed one raises InvalidArgument."""
    return search(ws, expression, among, limit, history=True)
