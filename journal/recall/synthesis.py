"""A cited digest of some lessons for a question, made without a model."""

import json
from collections.abc import Sequence

from journal.recall.search import search
from journal.records import citations, everywhere, evidence, lessons
from journal.records.model import Record
from journal.records.workspace import Workspace
from journal.text.words import shorten

_ADVICE = 600
_OCCASION = 200
# Trust scales relevance by 0.5 to 1.5, so it decides between lessons that match about equally.
_LEAST_WEIGHT = 0.5


def ordered(ws: Workspace, sources: Sequence[Record], question: str) -> list[Record]:
    """Active lessons before retired ones; then the most relevant and trusted first."""
    ids = json.dumps([lesson.id for lesson in sources])
    among = everywhere.among(ws, "lesson").where("records.id IN (SELECT value FROM json_each(?))", ids)
    hits = search(ws, question, among, len(sources), history=True).hits
    coverage = {hit.record.id: hit.coverage for hit in hits}

    def rank(lesson: Record) -> tuple[float, ...]:
        trust = lesson.score or 0
        return lesson.status == "active", coverage.get(lesson.id, 0) * (_LEAST_WEIGHT + trust), trust, lesson.updated

    return sorted(sources, key=rank, reverse=True)


def digest(ws: Workspace, sources: Sequence[Record]) -> str:
    """One Markdown line for each lesson: its id, its advice, and whether to rely on it."""
    return "\n".join(_line(ws, lesson) for lesson in sources)


def _line(ws: Workspace, lesson: Record) -> str:
    flags = [f"trust: {evidence.label(ws.db, lesson)}, {lesson.score:.2f}"]
    if lesson.status != "active":
        successor = lessons.successor_id(ws, lesson) if lesson.status == "superseded" else None
        flags.append(f"{lesson.status} by {successor}" if successor else str(lesson.status))
        if successor and (reason := lesson.details.get("reason")):
            flags.append(f"reason: {shorten(reason, _OCCASION)}")
    if stale := citations.stale(ws, lesson):
        flags.append(f"stale: {shorten(', '.join(stale), _OCCASION)}")
    advice, occasion = shorten(lesson.text, _ADVICE), shorten(lesson.title, _OCCASION)
    return f"- [{lessons.known_id(ws, lesson)}] {advice} (when: {occasion}; {'; '.join(flags)})"
