"""Finds, counts, ranks and summarises lessons as memory-worth-mcp does."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import fsum
from typing import NamedTuple

from journal.compat import cross_project
from journal.context import Context
from journal.records import citations, evidence, filters, interop, lessons, listing
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search.engine import search
from journal.text.words import shorten

_MAX_RECENT = 10
_MAX_LABELLED = 5
_ADVICE_LENGTH = 600
_DETAIL_LENGTH = 200
# Trust scales relevance by 0.5 to 1.5, so it decides between lessons that match about equally.
_MIN_WEIGHT = 0.5


def find(ctx: Context, text: str, filter_: Filter, limit: int, min_score: float = 0) -> list[Record]:
    """Return the best of the lessons learned in the current project, and only then the best of the others."""
    found: list[Record] = []
    trusted = interop.with_min_score(filter_, min_score)
    for group in (trusted._replace(project=ctx.project), interop.made_outside(trusted, ctx.project)):
        if len(found) < limit:
            found += _best(ctx, text, group, limit - len(found))
    return found


def _best(ctx: Context, text: str, filter_: Filter, limit: int) -> list[Record]:
    """Return lessons with the text as whole words, then inside words, each by trust; then the rest by relevance."""
    hits = search(ctx, text, filter_, limit, history=True, exact=True).hits
    relevance = {hit.record.id: hit.score for hit in hits}
    literal = interop.sorted_lessons(ctx, filter_.holding(text), "most_trusted", limit)
    candidates = {lesson.id: lesson for lesson in (*literal, *(hit.record for hit in hits))}
    lowered = text.lower()
    as_words = re.compile(rf"(?<!\w){re.escape(lowered)}(?!\w)")

    def rank(lesson: Record) -> tuple[float, ...]:
        parts = [part for part in (lesson.text.lower(), lesson.title.lower()) if lowered in part]
        trust, matches = lesson.score or 0, relevance.get(lesson.id, 0)
        if not parts:
            return 0, matches, trust, lesson.updated
        return 2 if any(map(as_words.search, parts)) else 1, trust, matches, lesson.updated

    return sorted(candidates.values(), key=rank, reverse=True)[:limit]


class LessonCounts(NamedTuple):
    total: int
    statuses: Counter[str | None]
    labels: Counter[str]
    active_tags: Counter[str]
    mean_score: float | None


def count_lessons(ctx: Context, filter_: Filter) -> LessonCounts:
    counted, scores = LessonCounts(0, Counter(), Counter(), Counter(), None), []
    for lesson in listing.every(ctx, filter_, batch=1000):
        scores.append(lesson.score or 0.0)
        counted.statuses[lesson.status] += 1
        counted.labels[evidence.label(ctx.db, lesson)] += 1
        if lesson.status == "active":
            counted.active_tags.update(lesson.tags)
    return counted._replace(total=len(scores), mean_score=fsum(scores) / len(scores) if scores else None)


def highlights(ctx: Context) -> tuple[list[Record], list[Record], list[Record]]:
    """Return the most trusted, the last changed and the newest unproven of the active lessons in scope."""
    active = Filter(filters.homes(ctx), ("lesson",), ("active",))
    return (
        _labelled(ctx, interop.possibly_high_trust(ctx, active), "high", "most_trusted"),
        listing.page(ctx, active, _MAX_RECENT),
        _labelled(ctx, active, "unproven", "newest"),
    )


def _labelled(ctx: Context, filter_: Filter, label: str, order: interop.LessonOrder) -> list[Record]:
    """Return the first few lessons with a trust label. That depends on each one's project, so no filter has it."""
    found = interop.sorted_lessons(ctx, filter_, order)
    return list(islice((lesson for lesson in found if evidence.label(ctx.db, lesson) == label), _MAX_LABELLED))


def rank_for_question(ctx: Context, sources: Sequence[Record], question: str) -> list[Record]:
    """Sort lessons: active before retired, and then the most relevant and trusted first."""
    filter_ = interop.with_ids(cross_project.in_all_projects(ctx, "lesson"), (lesson.id for lesson in sources))
    hits = search(ctx, question, filter_, len(sources), history=True).hits
    coverage = {hit.record.id: hit.coverage for hit in hits}

    def rank(lesson: Record) -> tuple[float, ...]:
        trust = lesson.score or 0
        return lesson.status == "active", coverage.get(lesson.id, 0) * (_MIN_WEIGHT + trust), trust, lesson.updated

    return sorted(sources, key=rank, reverse=True)


def synthesize(ctx: Context, sources: Sequence[Record]) -> str:
    """Return one Markdown line for each lesson: its id, its advice, and whether to rely on it."""
    return "\n".join(_line(ctx, lesson) for lesson in sources)


def _line(ctx: Context, lesson: Record) -> str:
    flags = [f"trust: {evidence.label(ctx.db, lesson)}, {lesson.score:.2f}"]
    if lesson.status != "active":
        successor = lessons.successor_id(ctx, lesson) if lesson.status == "superseded" else None
        flags.append(f"{lesson.status} by {successor}" if successor else str(lesson.status))
        if successor and (reason := lesson.details.get("reason")):
            flags.append(f"reason: {shorten(reason, _DETAIL_LENGTH)}")
    if stale := citations.stale(ctx, lesson):
        flags.append(f"stale: {shorten(', '.join(stale), _DETAIL_LENGTH)}")
    advice, when = shorten(lesson.text, _ADVICE_LENGTH), shorten(lesson.title, _DETAIL_LENGTH)
    return f"- [{lessons.known_id(ctx, lesson)}] {advice} (when: {when}; {'; '.join(flags)})"
