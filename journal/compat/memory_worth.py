"""The memory toolset, which replaces memory-worth-mcp. Its memories are our lessons."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, Literal

from journal import limits
from journal.compat import cross_project, memory_worth_queries
from journal.compat import memory_worth_replies as replies
from journal.context import Context
from journal.errors import Ambiguous, InvalidArgument, NotFound, short_repr
from journal.records import (
    checkouts,
    filters,
    lessons,
    listing,
    lookup,
    model,
    outcomes,
    projects,
    sessions,
    store,
    supersede,
)
from journal.records.model import LessonStatus, Record, Scope
from journal.records.trust import Result
from journal.tools.arguments import Arg, ArgumentPolicy
from journal.tools.tool import Toolset
from journal.util.jsonio import Json

toolset = Toolset(ArgumentPolicy(compat=True, parses_strings=False, stringifies=(), takes_null=False, camel_case=True))

_REMINDER = (
    "Search memories before you start, write down what you learn with the files it concerns, and report each memory's "
    "outcome with memory_update: high has worked, low has failed, and unproven has too little evidence."
)

Text = Annotated[str, Arg(max_length=limits.TEXT)]
NewText = Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)]
Query = Annotated[str, Arg(max_length=limits.QUERY)]
Project = Annotated[str | None, Arg("Default: the current one")]
Tags = Annotated[list[str] | None, Arg(maximum=limits.TAGS, blank=True)]
Score = Annotated[float | None, Arg(minimum=0, maximum=1)]


@toolset.tool("read")
def memory_search(
    ctx: Context,
    query: Query,
    scope: Literal["auto", "project", "global", "all"] = "auto",
    project: Project = None,
    limit: Annotated[int, Arg("Default 10", minimum=1, maximum=100)] = 10,
    min_trust: Score = None,
    tags: Tags = None,
    status: Annotated[Literal["active", "archived", "superseded", "all"], Arg("Default active")] = "active",
) -> list[Json]:
    """Find memories by words or by any literal substring. The project's own come first, then global ones."""
    scoped = _in_project(ctx, project)
    homes = filters.homes(scoped, "auto" if scope == "project" else scope)
    filter_ = filters.Filter(homes, ("lesson",), () if status == "all" else (status,), tags=store.clean_tags(tags))
    found = memory_worth_queries.find(scoped, query, filter_, limit, min_trust or 0)
    outcomes.note_shown(ctx, found)
    return [replies.row(ctx, lesson) for lesson in found]


@toolset.tool("read")
def memory_get(ctx: Context, id: str) -> Json:
    """Get one memory, of any project or status."""
    lesson = _lesson(ctx, id)
    outcomes.note_shown(ctx, [lesson])
    return replies.row(ctx, lesson)


@toolset.tool("write")
def memory_write(
    ctx: Context,
    *,
    project: Project = None,
    content: Text,
    applies_when: Text,
    tags: Tags = None,
    scope: Annotated[Scope | None, Arg("Default: project if it cites code, else global")] = None,
    session_id: str | None = None,
) -> Json:
    """Store advice and when it applies. It starts unproven."""
    scoped = _in_project(ctx, project)
    lesson = lessons.add(scoped, content, applies_when, scope=scope, tags=tags, session=session_id)
    return {"id": lesson.ref, **replies.scope_and_trust(ctx, lesson)}


@toolset.tool("write")
def memory_update(
    ctx: Context,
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
    lesson = _lesson(ctx, id)
    if all(value is None for value in (content, applies_when, tags, trust_score, status, superseded_by, outcome)):
        raise InvalidArgument("memory_update needs something to change, or an 'outcome'")
    if "" in (content, applies_when):
        raise InvalidArgument("'content' and 'appliesWhen' cannot be emptied; leave one out to keep it")
    if outcome:
        # First, because the work used the advice as it was.
        outcomes.record(ctx, outcome, [lesson])
        lesson = _lesson(ctx, lesson.ref)
    if superseded_by == "":
        lesson = store.revise(ctx, lesson, successor=None, details=model.with_details(lesson, source_successor=None))
    successor = _lesson(ctx, superseded_by) if superseded_by else None
    changed = lessons.change(
        ctx, lesson, text=content, when=applies_when, tags=tags, score=trust_score, status=status, successor=successor
    )
    return replies.row(ctx, changed)


@toolset.tool("erase", idempotent=True)
def memory_delete(ctx: Context, id: str, hard: bool = False) -> str:
    """Archive a memory, or with hard delete it for good."""
    lesson = _lesson(ctx, id, whole=hard)
    if hard:
        retired = supersede.predecessors(ctx, lesson)
        cross_project.purge(ctx, lesson)
        for earlier in retired:  # a purge lets them stand again, and the original does not
            store.revise(ctx, lookup.by_id(ctx, earlier.id), status="superseded", successor=earlier.successor)
        return f"Memory permanently deleted: {id}"
    lessons.change(ctx, lesson, status="archived")
    return f"Memory archived: {id}"


@toolset.tool("read")
def memory_synthesize(
    ctx: Context,
    *,
    memory_ids: Annotated[list[str], Arg(minimum=1, blank=True)],
    project: Project = None,
    question: Query,
) -> Json:
    """Get a cited digest of some memories, the most relevant to the question and most trusted first."""
    found = {}
    for memory_id in memory_ids:
        with suppress(NotFound, Ambiguous, InvalidArgument):
            lesson = _lesson(ctx, memory_id)
            found[lesson.id] = lesson
    if not found:
        raise NotFound("none of 'memoryIds' names a memory; memory_search gives their ids")
    ordered = memory_worth_queries.rank_for_question(ctx, list(found.values()), question)
    outcomes.note_shown(ctx, ordered)
    sources = [replies.source(ctx, lesson) for lesson in ordered]
    return {
        "question": question,
        "digest": memory_worth_queries.synthesize(ctx, ordered),
        "sources": sources,
        "combinedInsights": replies.joined(sources, "high"),
        "conflictingViews": replies.joined(sources, "low"),
        "generatedAt": replies.milliseconds(ctx.clock.now()),
    }


@toolset.tool("write", idempotent=True)
def memory_wakeup(ctx: Context, *, project: Project = None, session_id: str) -> Json:
    """Start a session, and get the most trusted, the latest and the newest unproven memories."""
    scoped = _in_project(ctx, project)
    sessions.save(scoped, session_id, status="active")
    sessions.enter(scoped, session_id)
    trusted, recent, unproven = memory_worth_queries.highlights(scoped)
    name = scoped.project_name
    outcomes.note_shown(ctx, [*trusted, *recent, *unproven])
    return {
        "sessionId": session_id,
        "project": name,
        "timestamp": replies.milliseconds(ctx.clock.now()),
        **replies.wakeup(ctx, trusted, recent, unproven),
        "protocolReminder": _REMINDER,
    }


@toolset.tool("read")
def memory_stats(ctx: Context, project: Project = None) -> Json:
    """Count a project's memories, and the global ones, by status, trust and tag."""
    scoped = _in_project(ctx, project)
    own = memory_worth_queries.count_lessons(scoped, lessons.of_project(scoped))
    shared = memory_worth_queries.count_lessons(scoped, filters.Filter((model.EVERYWHERE,), ("lesson",)))
    return {"project": scoped.project_name, **replies.stats(own, shared)}


@toolset.tool("write", idempotent=True)
def memory_tune(
    ctx: Context, project: Project = None, high_threshold: Score = None, low_threshold: Score = None
) -> Json:
    """Set the scores at which a project's memories count as high and low. Default: the quartiles of those with
    evidence."""
    scoped = _in_project(ctx, project)
    active = lessons.of_project(scoped)._replace(statuses=("active",))
    return {
        "project": scoped.project_name,
        "previousQuantiles": lessons.quartiles(scoped)._asdict(),
        "newThresholds": lessons.tune(scoped, high_threshold, low_threshold)._asdict(),
        "relabeledCount": listing.count(scoped, active, limit=2**62)[0],
    }


@toolset.tool("write")
def memory_invalidate(ctx: Context, id: str, superseded_by: str, reason: Text) -> Json:
    """Mark a memory as superseded by another, and say why."""
    lessons.invalidate(ctx, _lesson(ctx, id), _lesson(ctx, superseded_by), reason)
    return {"invalidated": id, "supersededBy": superseded_by, "reason": reason}


@toolset.tool("write")
def memory_merge(
    ctx: Context,
    memory_ids: Annotated[list[str], Arg(minimum=2)],
    new_content: Text,
    new_applies_when: Text,
    project: Project = None,
) -> Json:
    """Replace several memories with a new one, which keeps their tags and earns its own trust."""
    scoped = _in_project(ctx, project)
    sources = [_lesson(scoped, each) for each in memory_ids]
    merged = lessons.merge(scoped, sources, new_content, new_applies_when)
    result = {"mergedId": merged.ref, "superseded": memory_ids, **replies.scope_and_trust(ctx, merged)}
    left_out = store.clean_tags(tag for source in sources for tag in source.tags if tag not in merged.tags)
    return {**result, "tagsLeftOut": list(left_out)} if left_out else result


@toolset.tool("write", idempotent=True)
def memory_set_status(ctx: Context, id: str, status: LessonStatus) -> Json:
    """Make a memory active, archived or superseded."""
    lessons.change(ctx, _lesson(ctx, id), status=status)
    return {"id": id, "status": status}


@toolset.tool("read")
def memory_list_tools(ctx: Context) -> list[Json]:
    """List the memory tools and what each does."""
    return [{"name": name, "description": tool.description} for name, tool in toolset.tools.items()]


def _lesson(ctx: Context, memory_id: str, *, whole: bool = False) -> Record:
    try:
        return lookup.resolve(ctx, memory_id, "lesson", whole=whole)
    except NotFound:
        raise NotFound(f"memory {short_repr(memory_id)} not found; memory_search gives the ids of memories") from None


def _in_project(ctx: Context, name: str | None) -> Context:
    """Return the context of the project named. With none, the folder's name finds an imported project."""
    imported = None if name or ctx.given_project else checkouts.known_by_name(ctx.db, ctx.checkout)
    return ctx.for_project(projects.name_of(ctx.db, imported) if imported else name)
