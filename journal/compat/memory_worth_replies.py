"""Lessons in the shapes that memory-worth-mcp gives them."""

from collections.abc import Sequence

from journal.compat.memory_worth_queries import LessonCounts
from journal.context import Context
from journal.records import citations, evidence, lessons, projects
from journal.records.model import Record
from journal.util import jsonio, times
from journal.util.jsonio import Json

_TOP_TAGS = 20


def milliseconds(at: int) -> int:
    return at // times.MILLISECOND


def row(ctx: Context, lesson: Record) -> Json:
    """Return a lesson as a row of the original's table, where lists are JSON inside strings."""
    known = evidence.of(ctx.db, lesson)
    reply: Json = {
        "id": lessons.known_id(ctx, lesson),
        "project": projects.name_of(ctx.db, lesson.project),
        "scope": lesson.scope,
        "content": lesson.text,
        "applies_when": lesson.title,
        "tags": jsonio.compact(lesson.tags),
        "trust_score": known.score,
        "trust_label": evidence.label(ctx.db, lesson),
        "evidence_refs": jsonio.compact(lesson.details.get("evidence", ())),
        "created_at": milliseconds(lesson.created),
        "updated_at": milliseconds(lesson.updated),
        "status": lesson.status,
        "superseded_by": lessons.successor_id(ctx, lesson) or lesson.details.get("source_successor"),
        "session_id": lesson.session,
    }
    if known.successes or known.failures or known.neutrals:
        reply.update(successes=known.successes, failures=known.failures, neutrals=known.neutrals)
    if stale := citations.stale(ctx, lesson):
        reply["stale"] = stale
    return reply


def scope_and_trust(ctx: Context, lesson: Record) -> Json:
    return {"scope": lesson.scope, "trustScore": lesson.score, "trustLabel": evidence.label(ctx.db, lesson)}


def source(ctx: Context, lesson: Record) -> Json:
    return {
        "id": lessons.known_id(ctx, lesson),
        "content": lesson.text,
        "appliesWhen": lesson.title,
        "trustLabel": evidence.label(ctx.db, lesson),
        "evidenceRefs": list(lesson.details.get("evidence", ())),
        "status": lesson.status,
    }


def joined(sources: Sequence[Json], label: str) -> str:
    """Return the content of the sources that have this trust label, as one text."""
    return "\n---\n".join(source["content"] for source in sources if source["trustLabel"] == label)


def wakeup(ctx: Context, trusted: Sequence[Record], recent: Sequence[Record], unproven: Sequence[Record]) -> Json:
    def item(lesson: Record, size: int, **more: object) -> Json:
        reply = {"id": lessons.known_id(ctx, lesson), "summary": lesson.text[:size], **more}
        return {**reply, "trustLabel": "low"} if evidence.label(ctx.db, lesson) == "low" else reply

    return {
        "highTrustMemories": [item(each, 200, appliesWhen=each.title, trustScore=each.score) for each in trusted],
        "recentActivity": [item(each, 150, updatedAt=milliseconds(each.updated)) for each in recent],
        "needsReview": [item(each, 150, appliesWhen=each.title) for each in unproven],
    }


def stats(own: LessonCounts, shared: LessonCounts) -> Json:
    def common(counted: LessonCounts) -> Json:
        return {
            "total": counted.total,
            "active": counted.statuses["active"],
            "high_trust": counted.labels["high"],
            "avg_trust": counted.mean_score,
        }

    return {
        "projectStats": {
            **common(own),
            "archived": own.statuses["archived"],
            "superseded": own.statuses["superseded"],
            "low_trust": own.labels["low"],
            "unproven": own.labels["unproven"],
        },
        "globalStats": common(shared),
        "topTags": [{"tag": tag, "count": count} for tag, count in own.active_tags.most_common(_TOP_TAGS)],
    }
