"""The memory toolset, which stands in for memory-worth-mcp. Its memories are our lessons."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Literal

from journal import limits
from journal.compat import memory_worth_queries
from journal.compat import memory_worth_replies as shapes
from journal.context import Workspace
from journal.errors import Ambiguous, InvalidArgument, NotFound, short_repr
from journal.records import filters, lessons, listing, lookup, model, outcomes, sessions, store
from journal.records.model import LessonStatus, Record, Scope
from journal.records.trust import Result
from journal.tools.arguments import Arg, Manners
from journal.tools.tool import Toolset
from journal.util.jsonio import Json

toolset = Toolset(Manners(stand_in=True, parses_strings=False, stringifies=(), takes_null=False, camel_case=True))

_REMINDER = (
    "Search memories before you start, write down what you learn with the files it concerns, and report each memory's "
    "outcome with memory_update: high has worked, low has failed, and unproven has too little evidence."
)

Text = Annotated[str, Arg(longest=limits.TEXT)]
NewText = Annotated[str | None, Arg(longest=limits.TEXT, blank=True)]
Query = Annotated[str, Arg(longest=limits.QUERY)]
Project = Annotated[str | None, Arg("Default: the current one")]
Tags = Annotated[list[str] | None, Arg(most=limits.TAGS, blank=True)]
Score = Annotated[float | None, Arg(least=0, most=1)]


@toolset.tool("read")
def memory_search(
    ws: Workspace,
    query: Query,
    scope: Literal["auto", "project", "global", "all"] = "auto",
    project: Project = None,
    limit: Annotated[int, Arg("Default 10", least=1, most=100)] = 10,
    min_trust: Score = None,
    tags: Tags = None,
    status: Annotated[Literal["active", "archived", "superseded", "all"], Arg("Default active")] = "active",
) -> list[Json]:
    """Find memories by words or by any literal substring. The project's own come first, then global ones."""
    with ws.in_project(project):
        homes = filters.homes(ws, "auto" if scope == "project" else scope)
        among = filters.Filter(homes, ("lesson",), () if status == "all" else (status,), tags=store.clean_tags(tags))
        found = memory_worth_queries.find(ws, query, among, limit, min_trust or 0)
    outcomes.note_shown(ws, found)
    return [shapes.row(ws, lesson) for lesson in found]


@toolset.tool("read")
def memory_get(ws: Workspace, id: str) -> Json:
    """Get one memory, of any project or status."""
    lesson = _lesson(ws, id)
    outcomes.note_shown(ws, [lesson])
    return shapes.row(ws, lesson)


@toolset.tool("write")
def memory_write(
    ws: Workspace,
    *,
    project: Project = None,
    content: Text,
    applies_when: Text,
    tags: Tags = None,
    scope: Annotated[Scope | None, Arg("Default: project if it cites code, else global")] = None,
    session_id: str | None = None,
) -> Json:
    """Store advice and when it applies. It starts unproven."""
    with ws.in_project(project):
        lesson = lessons.add(ws, content, applies_when, scope=scope, tags=tags, session=session_id)
    return {"id": lesson.ref, **shapes.standing(ws, lesson)}


@toolset.tool("write")
def memory_update(
    ws: Workspace,
    id: str,
    content: NewText = None,
    applies_when: NewText = None,
    tags: Tags = None,
    trust_score: Score = None,
    status: LessonStatus | None = None,
    superseded_by: Annotated[str | None, Arg(blank=True)] = None,
    outcome: Annotated[Result | None, Arg("Of work that used it")] = None,
) -> Json:
    """Change a memory, or record an outcome so that it earns or loses trust. New content starts unproven again."""
    lesson = _lesson(ws, id)
    if all(value is None for value in (content, applies_when, tags, trust_score, status, superseded_by, outcome)):
        raise InvalidArgument("memory_update needs something to change, or an 'outcome'")
    if "" in (content, applies_when):
        raise InvalidArgument("'content' and 'appliesWhen' cannot be emptied; leave one out to keep it")
    if outcome:
        # First, because the work used the advice as it was.
        outcomes.record(ws, outcome, [lesson])
        lesson = _lesson(ws, lesson.ref)
    if superseded_by == "":
        lesson = store.revise(ws, lesson, successor=None, details=model.with_details(lesson, source_successor=None))
    successor = _lesson(ws, superseded_by) if superseded_by else None
    changed = lessons.change(
        ws, lesson, text=content, when=applies_when, tags=tags, score=trust_score, status=status, successor=successor
    )
    return shapes.row(ws, changed)


@toolset.tool("erase", idempotent=True)
def memory_delete(ws: Workspace, id: str, hard: bool = False) -> str:
    """Archive a memory, or with hard delete it for good."""
    lesson = _lesson(ws, id, whole=hard)
    if hard:
        store.purge(ws, lesson)
        return f"Memory permanently deleted: {id}"
    lessons.change(ws, lesson, status="archived")
    return f"Memory archived: {id}"


@toolset.tool("read")
def memory_synthesize(
    ws: Workspace,
    *,
    memory_ids: Annotated[list[str], Arg(least=1, blank=True)],
    project: Project = None,
    question: Query,
) -> Json:
    """Get a cited digest of some memories, the most relevant to the question and most trusted first."""
    found = {}
    for memory_id in memory_ids:
        with suppress(NotFound, Ambiguous, InvalidArgument):
            lesson = _lesson(ws, memory_id)
            found[lesson.id] = lesson
    if not found:
        raise NotFound("none of 'memoryIds' names a memory; memory_search gives their ids")
    ordered = memory_worth_queries.ordered(ws, list(found.values()), question)
    outcomes.note_shown(ws, ordered)
    sources = [shapes.source(ws, lesson) for lesson in ordered]
    return {
        "question": question,
        "digest": memory_worth_queries.synthesize(ws, ordered),
        "sources": sources,
        "combinedInsights": shapes.joined(sources, "high"),
        "conflictingViews": shapes.joined(sources, "low"),
        "generatedAt": shapes.milliseconds(ws.clock.now()),
    }


@toolset.tool("write", idempotent=True)
def memory_wakeup(ws: Workspace, *, project: Project = None, session_id: str) -> Json:
    """Start a session, and get the most trusted, the latest and the newest unproven memories."""
    with ws.in_project(project):
        sessions.save(ws, session_id, status="active")
        sessions.enter(ws, session_id)
        trusted, recent, unproven = memory_worth_queries.highlights(ws)
        name = ws.project_name
    outcomes.note_shown(ws, [*trusted, *recent, *unproven])
    return {
        "sessionId": session_id,
        "project": name,
        "timestamp": shapes.milliseconds(ws.clock.now()),
        **shapes.wakeup(ws, trusted, recent, unproven),
        "protocolReminder": _REMINDER,
    }


@toolset.tool("read")
def memory_stats(ws: Workspace, project: Project = None) -> Json:
    """Count a project's memories, and the global ones, by status, trust and tag."""
    with ws.in_project(project):
        own = memory_worth_queries.count_lessons(ws, lessons.of_project(ws))
        shared = memory_worth_queries.count_lessons(ws, filters.Filter((model.EVERYWHERE,), ("lesson",)))
        return {"project": ws.project_name, **shapes.stats(own, shared)}


@toolset.tool("write", idempotent=True)
def memory_tune(
    ws: Workspace, project: Project = None, high_threshold: Score = None, low_threshold: Score = None
) -> Json:
    """Set the scores at which a project's memories count as high and low. Default: the quartiles of those with
    evidence."""
    with ws.in_project(project):
        return {
            "project": ws.project_name,
            "previousQuantiles": lessons.quartiles(ws)._asdict(),
            "newThresholds": lessons.tune(ws, high_threshold, low_threshold)._asdict(),
            "relabeledCount": listing.count(ws, lessons.of_project(ws)._replace(statuses=("active",)), most=2**62)[0],
        }


@toolset.tool("write")
def memory_invalidate(ws: Workspace, id: str, superseded_by: str, reason: Text) -> Json:
    """Mark a memory as superseded by another, and say why."""
    lessons.invalidate(ws, _lesson(ws, id), _lesson(ws, superseded_by), reason)
    return {"invalidated": id, "supersededBy": superseded_by, "reason": reason}


@toolset.tool("write")
def memory_merge(
    ws: Workspace,
    memory_ids: Annotated[list[str], Arg(least=2)],
    new_content: Text,
    new_applies_when: Text,
    project: Project = None,
) -> Json:
    """Replace several memories with a new one, which keeps their tags and earns its own trust."""
    with ws.in_project(project):
        sources = [_lesson(ws, each) for each in memory_ids]
        merged = lessons.merge(ws, sources, new_content, new_applies_when)
    result = {"mergedId": merged.ref, "superseded": memory_ids, **shapes.standing(ws, merged)}
    left_out = store.clean_tags(tag for source in sources for tag in source.tags if tag not in merged.tags)
    return {**result, "tagsLeftOut": list(left_out)} if left_out else result


@toolset.tool("write", idempotent=True)
def memory_set_status(ws: Workspace, id: str, status: LessonStatus) -> Json:
    """Make a memory active, archived or superseded."""
    lessons.change(ws, _lesson(ws, id), status=status)
    return {"id": id, "status": status}


@toolset.tool("read")
def memory_list_tools(ws: Workspace) -> list[Json]:
    """List the memory tools and what each does."""
    return [{"name": name, "description": tool.description} for name, tool in toolset.tools.items()]


def _lesson(ws: Workspace, memory_id: str, *, whole: bool = False) -> Record:
    try:
        return lookup.resolve(ws, memory_id, "lesson", whole=whole)
    except NotFound:
        raise NotFound(f"memory {short_repr(memory_id)} not found; memory_search gives the ids of memories") from None
