"""Many lessons at a glance: their counts, and the few worth seeing first."""

from collections import Counter
from itertools import islice
from math import fsum
from typing import NamedTuple

from journal.records import evidence, filters, listing, lookup, projects
from journal.records.filters import Filter
from journal.records.model import Record
from journal.records.workspace import Workspace

_RECENT = 10
_LABELLED = 5


class Census(NamedTuple):
    total: int
    statuses: Counter[str | None]
    labels: Counter[str]
    active_tags: Counter[str]
    mean_score: float | None


def census(ws: Workspace, chosen: Filter) -> Census:
    counted, scores = Census(0, Counter(), Counter(), Counter(), None), []
    for lesson in listing.every(ws, chosen, batch=1000):
        scores.append(lesson.score or 0.0)
        counted.statuses[lesson.status] += 1
        counted.labels[evidence.label(ws.db, lesson)] += 1
        if lesson.status == "active":
            counted.active_tags.update(lesson.tags)
    return counted._replace(total=len(scores), mean_score=fsum(scores) / len(scores) if scores else None)


def highlights(ws: Workspace) -> tuple[list[Record], list[Record], list[Record]]:
    """Of the active lessons in reach: the most trusted, the last changed, and the newest that are unproven."""
    active = Filter(filters.homes(ws), ("lesson",), ("active",))
    return (
        _labelled(ws, active, "high", "score DESC, updated DESC"),
        listing.page(ws, active, _RECENT),
        _labelled(ws, active, "unproven", "created DESC"),
    )


def _labelled(ws: Workspace, chosen: Filter, label: str, order: str) -> list[Record]:
    """A label depends on the thresholds of the lesson's own project, so SQL cannot choose by it."""
    if label == "high":
        lowest = min((projects.thresholds(ws.db, project.id).high for project in projects.every(ws.db)), default=0)
        chosen = chosen.where("score >= ? OR json_extract(details, '$.set_label') = 'high'", lowest)
    lessons = (lookup.by_id(ws, each) for each in listing.ids_by(ws, chosen, f"{order}, id DESC"))
    return list(islice((lesson for lesson in lessons if evidence.label(ws.db, lesson) == label), _LABELLED))
