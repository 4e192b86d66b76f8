"""Lessons that hold a text literally, or match its words."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import fsum
from typing import NamedTuple

from journal.compat import cross_project
from journal.context import Context
from journal.records import citations, evidence, filters, lessons, listing, lookup, projects
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import search
from journal.text.words import shorten

_RECENT = 10
_LABELLED = 5
_ADVICE = 600
_OCCASION = 200
# Trust scales relevance by 0.5 to 1.5, so it decides between lessons that match about equally.
_LEAST_WEIGHT = 0.5


def find(ctx: Context, text: str, filter_: Filter, limit: int, least_score: float = 0) -> list[Record]:
    """The best of the lessons learned in the current project, and only then the best of the others."""
    found: list[Record] = []
    for whose in ("project = ?", "project <> ?"):
        if len(found) < limit:
            chosen = filter_.where(f"{whose} AND score >= ?", ctx.project, least_score)
            found += _best(ctx, text, chosen, limit - len(found))
    return found


def _best(ctx: Context, text: str, chosen: Filter, limit: int) -> list[Record]:
    """Those that hold the text as whole words, then inside words, each by trust; then the rest by relevance."""
    hits = search(ctx, text, chosen, limit, history=True, exact=True).hits
    relevance = {hit.record.id: hit.score for hit in hits}
    candidates = {lesson.id: lesson for lesson in (*_holding(ctx, text, chosen, limit), *(hit.record for hit in hits))}
    lowered = text.lower()
    as_words = re.compile(rf"(?<!\w){re.escape(lowered)}(?!\w)")

    def rank(lesson: Record) -> tuple[float, ...]:
        parts = [part for part in (lesson.text.lower(), lesson.title.lower()) if lowered in part]
        trust, matches = lesson.score or 0, relevance.get(lesson.id, 0)
        if not parts:
            return 0, matches, trust, lesson.updated
        return 2 if any(map(as_words.search, parts)) else 1, trust, matches, lesson.updated

    return sorted(candidates.values(), key=rank, reverse=True)[:limit]


def _holding(ctx: Context, text: str, chosen: Filter, limit: int) -> list[Record]:
    ids = listing.ids_by(ctx, chosen.holding(text), "score DESC, updated DESC", limit)
    return [lookup.by_id(ctx, each) for each in ids]


class LessonCounts(NamedTuple):
    total: int
    statuses: Counter[str | None]
    labels: Counter[str]
    active_tags: Counter[str]
    mean_score: float | None


def count_lessons(ctx: Context, chosen: Filter) -> LessonCounts:
    counted, scores = LessonCounts(0, Counter(), Counter(), Counter(), None), []
    for lesson in listing.every(ctx, chosen, batch=1000):
        scores.append(lesson.score or 0.0)
        counted.statuses[lesson.status] += 1
        counted.labels[evidence.label(ctx.db, lesson)] += 1
        if lesson.status == "active":
            counted.active_tags.update(lesson.tags)
    return counted._replace(total=len(scores), mean_score=fsum(scores) / len(scores) if scores else None)


def highlights(ctx: Context) -> tuple[list[Record], list[Record], list[Record]]:
    """Of the active lessons in reach: the most trusted, the last changed, and the newest that are unproven."""
    active = Filter(filters.homes(ctx), ("lesson",), ("active",))
    return (
        _labelled(ctx, active, "high", "score DESC, updated DESC"),
        listing.page(ctx, active, _RECENT),
        _labelled(ctx, active, "unproven", "created DESC"),
    )


def _labelled(ctx: Context, chosen: Filter, label: str, order: str) -> list[Record]:
    """A label depends on the thresholds of the lesson's own project, so SQL cannot choose by it."""
    if label == "high":
        lowest = min((projects.thresholds(ctx.db, project.id).high for project in projects.every(ctx.db)), default=0)
        chosen = chosen.where("score >= ? OR json_extract(details, '$.set_label') = 'high'", lowest)
    lessons = (lookup.by_id(ctx, each) for each in listing.ids_by(ctx, chosen, f"{order}, id DESC"))
    return list(islice((lesson for lesson in lessons if evidence.label(ctx.db, lesson) == label), _LABELLED))


def ordered(ctx: Context, sources: Sequence[Record], question: str) -> list[Record]:
    """Active lessons before retired ones; then the most relevant and trusted first."""
    ids = json.dumps([lesson.id for lesson in sources])
    filter_ = cross_project.in_all_projects(ctx, "lesson").where("records.id IN (SELECT value FROM json_each(?))", ids)
    hits = search(ctx, question, filter_, len(sources), history=True).hits
    coverage = {hit.record.id: hit.coverage for hit in hits}

    def rank(lesson: Record) -> tuple[float, ...]:
        trust = lesson.score or 0
        return lesson.status == "active", coverage.get(lesson.id, 0) * (_LEAST_WEIGHT + trust), trust, lesson.updated

    return sorted(sources, key=rank, reverse=True)


def synthesize(ctx: Context, sources: Sequence[Record]) -> str:
    """One Markdown line for each lesson: its id, its advice, and whether to rely on it."""
    return "\n".join(_line(ctx, lesson) for lesson in sources)


def _line(ctx: Context, lesson: Record) -> str:
    flags = [f"trust: {evidence.label(ctx.db, lesson)}, {lesson.score:.2f}"]
    if lesson.status != "active":
        successor = lessons.successor_id(ctx, lesson) if lesson.status == "superseded" else None
        flags.append(f"{lesson.status} by {successor}" if successor else str(lesson.status))
        if successor and (reason := lesson.details.get("reason")):
            flags.append(f"reason: {shorten(reason, _OCCASION)}")
    if stale := citations.stale(ctx, lesson):
        flags.append(f"stale: {shorten(', '.join(stale), _OCCASION)}")
    advice, occasion = shorten(lesson.text, _ADVICE), shorten(lesson.title, _OCCASION)
    return f"- [{lessons.known_id(ctx, lesson)}] {advice} (when: {occasion}; {'; '.join(flags)})"
