"""Lessons that hold a text literally, or match its words."""

import re

from journal.recall.search import search
from journal.records import listing, lookup
from journal.records.filters import Filter
from journal.records.model import Record
from journal.records.workspace import Workspace


def find(ws: Workspace, text: str, among: Filter, limit: int, least_score: float = 0) -> list[Record]:
    """The best of the lessons learned in the current project, and only then the best of the others."""
    found: list[Record] = []
    for whose in ("project = ?", "project <> ?"):
        if len(found) < limit:
            chosen = among.where(f"{whose} AND score >= ?", ws.project, least_score)
            found += _best(ws, text, chosen, limit - len(found))
    return found


def _best(ws: Workspace, text: str, chosen: Filter, limit: int) -> list[Record]:
    """Those that hold the text as whole words, then inside words, each by trust; then the rest by relevance."""
    hits = search(ws, text, chosen, limit, history=True, exact=True).hits
    relevance = {hit.record.id: hit.score for hit in hits}
    candidates = {lesson.id: lesson for lesson in (*_holding(ws, text, chosen, limit), *(hit.record for hit in hits))}
    lowered = text.lower()
    as_words = re.compile(rf"(?<!\w){re.escape(lowered)}(?!\w)")

    def rank(lesson: Record) -> tuple[float, ...]:
        parts = [part for part in (lesson.text.lower(), lesson.title.lower()) if lowered in part]
        trust, matches = lesson.score or 0, relevance.get(lesson.id, 0)
        if not parts:
            return 0, matches, trust, lesson.updated
        return 2 if any(map(as_words.search, parts)) else 1, trust, matches, lesson.updated

    return sorted(candidates.values(), key=rank, reverse=True)[:limit]


def _holding(ws: Workspace, text: str, chosen: Filter, limit: int) -> list[Record]:
    ids = listing.ids_by(ws, chosen.holding(text), "score DESC, updated DESC", limit)
    return [lookup.by_id(ws, each) for each in ids]
