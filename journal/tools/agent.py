"""The agent toolset. Its listing is sent to every model, so each word of a description counts."""

from __future__ import annotations

from typing import Annotated, Literal

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.records import events, filters, lookup, model, sessions, store
from journal.records.model import Kind, Scope, SessionStatus, TodoStatus
from journal.records.trust import Result
from journal.tools.arguments import Arg, choose
from journal.tools.tool import Toolset
from journal.util import times
from journal.util.jsonio import Json

# A request starts a process, so each tool imports what only it needs.
toolset = Toolset()

Tags = Annotated[list[str] | None, Arg(maximum=limits.TAGS)]
Files = Annotated[list[str] | None, Arg("Paths it concerns", max_length=limits.PATH)]
Replaces = Annotated[str | None, Arg("Ref of the one it supersedes")]
Text = Annotated[str, Arg(max_length=limits.TEXT)]


@toolset.tool("read")
def journal_resume(
    ctx: Context,
    *,
    session: str | None = None,
    focus: Annotated[str | None, Arg("Topic to favour", max_length=limits.QUERY)] = None,
    budget: Annotated[int, Arg("Characters (6000)", minimum=1)] = 6000,
) -> Json:
    """Call first, and after any context reset: the goal, last checkpoint, todos, standing decisions, failed
    approaches and lessons."""
    from journal.resume import resume

    return {"text": resume(ctx, session, focus, budget)}


@toolset.tool("write", idempotent=True)
def journal_session(
    ctx: Context,
    name: str,
    *,
    goal: Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)] = None,
    status: SessionStatus | None = None,
) -> Json:
    """Call to start a long task with its goal, switch to one, or close it."""
    name = sessions.name_for(ctx, name) or name
    session = sessions.save(ctx, name, goal=goal, status=status)
    if status is None or status in sessions.OPEN:
        sessions.enter(ctx, name)
    return {"ref": session.ref, "name": name, "status": session.status}


@toolset.tool("write")
def journal_log(
    ctx: Context,
    text: Text,
    *,
    type: Annotated[str | None, Arg("decision, failure, checkpoint, milestone, error or note")] = None,
    session: str | None = None,
    tags: Tags = None,
    files: Files = None,
    replaces: Replaces = None,
    author: Annotated[str | None, Arg("Who said or did it", listed=False)] = None,
    at: Annotated[str | None, Arg("When it happened: ISO 8601, UTC if no zone", listed=False)] = None,
) -> Json:
    """Call when you decide something (say why), an approach fails (say why), or a step ends (checkpoint: what
    is done, what is next).

    Without `type`, an event is a note, or has the type of the one that it replaces.
    """
    event = events.log(
        ctx,
        text,
        event_type=events.known_type(type) if type else None,
        session=sessions.enter(ctx, sessions.name_for(ctx, session)),
        tags=tags,
        files=files,
        replaces=replaces,
        author=author,
        at=times.parse(at, "at") if at else None,
    )
    result = {"ref": event.ref, "session": event.session}
    if event.at > event.updated + times.CLOCK_SLACK:
        result["warning"] = f"'at' is in the future ({times.age(event.at, event.updated)}); a time with no zone is UTC"
    return result


@toolset.tool("write")
def journal_todo(
    ctx: Context,
    title: Annotated[str | None, Arg(max_length=limits.TEXT)] = None,
    *,
    ref: str | None = None,
    details: Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)] = None,
    status: TodoStatus | None = None,
    priority: Annotated[int | None, Arg("Higher first (50)", minimum=0, maximum=100)] = None,
    after: Annotated[list[str] | None, Arg("Refs of its blockers")] = None,
    tags: Tags = None,
    session: str | None = None,
    claim: bool = False,
) -> Json:
    """Call to add a todo (title) or change one (ref). claim alone takes the next ready todo.

    `after` and `tags` replace the earlier lists. With `claim`, `session` names the session that claims.
    """
    from journal.records import todos

    session = sessions.name_for(ctx, session)
    given = {"details": details, "status": status, "priority": priority, "after": after}
    fields: Json = {name: value for name, value in given.items() if value is not None}
    if claim and fields.pop("status", "in_progress") != "in_progress":
        raise InvalidArgument(f"'claim' sets a todo in_progress, so 'status' cannot be {status}")
    todo: model.Record | None
    if ref:
        existing = lookup.resolve(ctx, ref, "todo")
        if claim or status == "in_progress":
            existing = todos.release_if_lapsed(ctx, existing)
        todo = todos.change(ctx, existing, title=title, tags=tags, session=None if claim else session, **fields)
    elif title:
        todo = todos.add(ctx, title, tags=tags, session=session or sessions.current_name(ctx), **fields)
    elif claim and not fields:
        todo = todos.next_ready(ctx, filters.Filter(filters.homes(ctx), ("todo",), tags=store.clean_tags(tags)))
        todo = todo and todos.release_if_lapsed(ctx, todo)
    else:
        raise InvalidArgument("journal_todo needs 'title' to add a todo, 'ref' to change one, or 'claim' alone")
    if todo is None:
        return {"ref": None, "status": None}
    if claim:
        todo = todos.claim(ctx, todo, sessions.enter(ctx, session))
    elif status == "in_progress" and todo.claimant is None:
        todo = todos.hold(ctx, todo, sessions.current_name(ctx))
    result = {"ref": todo.ref, "status": todo.status}
    if not ref and not title:
        from journal.text.words import shorten

        result.update(title=shorten(todo.title, 500), details=shorten(todo.text, 2000))
    return result


@toolset.tool("write", idempotent=True)
def journal_remember(ctx: Context, key: str, text: Text, *, scope: Scope = "project") -> Json:
    """Call to keep a small fact under a key, such as the test command. The same key overwrites."""
    from journal.records import facts

    return {"ref": facts.remember(ctx, key, text, scope=scope).ref}


@toolset.tool("write", idempotent=True, own_transaction=True)
def journal_learn(
    ctx: Context,
    text: Annotated[str, Arg("The advice", max_length=limits.TEXT)],
    when: Annotated[str, Arg("When it applies", max_length=limits.TEXT)],
    *,
    scope: Scope | None = None,
    tags: Tags = None,
    files: Files = None,
    replaces: Replaces = None,
) -> Json:
    """Call when you learn advice worth reusing. Replace any returned under similar that it outdates.

    The same lesson again returns the existing one, with `existing`.
    """
    from journal.records import lessons, supersede
    from journal.search import similar_lessons
    from journal.tools import replies

    with ctx.db.read():  # comparing long lessons is slow, so it is done without the lock
        related = similar_lessons.similar(ctx, text, when)
    with ctx.db.write():
        replaced = lookup.resolve(ctx, replaces, "lesson") if replaces else None
        existing = similar_lessons.same(ctx, text, when)
        if existing:
            lesson = lessons.reaffirm(ctx, existing, scope=scope, tags=tags, files=files)
        else:
            session = sessions.current_name(ctx)
            lesson = lessons.add(ctx, text, when, scope=scope, tags=tags, files=files, session=session)
        if replaced and replaced.successor != lesson.ref:
            supersede.refuse_if_replaced(ctx, replaced)
            supersede.supersede(ctx, replaced, lesson)
        similar = [
            {**replies.card(ctx, other), "excerpt": other.opening(), "relation": relation}
            for other, relation in related
            if other.id not in (lesson.id, replaced and replaced.id)
        ][: similar_lessons.MAX_SIMILAR]
    result = {"ref": lesson.ref, "scope": lesson.scope, "similar": replies.fitting(similar)}
    return {**result, "existing": True} if existing else result


@toolset.tool("write")
def journal_outcome(
    ctx: Context,
    result: Result,
    *,
    refs: Annotated[list[str] | None, Arg("Lessons used (default: those shown since the last outcome)")] = None,
) -> Json:
    """Call when a task succeeds or fails, so that lessons earn or lose trust."""
    from journal.records import evidence, outcomes
    from journal.tools import replies

    used = {lesson.id: lesson for lesson in (lookup.resolve(ctx, ref, "lesson") for ref in refs or ())}
    shown_since = outcomes.take_shown(ctx)
    judged = list(used.values()) or shown_since
    outcomes.record(ctx, result, judged)
    listed = replies.fitting(
        {"ref": lesson.ref, "score": evidence.of(ctx.db, lesson).score, "label": evidence.label(ctx.db, lesson)}
        for lesson in judged
    )
    if len(listed) < len(judged):
        return {"lessons": listed, "cut": f"all {len(judged)} were credited; journal_list shows every lesson"}
    return {"lessons": listed}


@toolset.tool("write", idempotent=True, own_transaction=True)
def journal_save(
    ctx: Context,
    name: str,
    text: Annotated[str | None, Arg(max_length=limits.DOCUMENT)] = None,
    *,
    path: Annotated[str | None, Arg("File to save in place of text", max_length=limits.PATH)] = None,
    title: Annotated[str | None, Arg(max_length=limits.TEXT)] = None,
    tags: Tags = None,
) -> Json:
    """Call to keep a long text (log, spec, output) out of your context, searchable and read in pages."""
    from journal.records import documents
    from journal.redact import redact
    from journal.text import decoding

    if (text is None) == (path is None):
        raise InvalidArgument("journal_save needs either 'text' or 'path'" + (", not both" if text else ""))
    redacted, replaced = 0, False
    if text is None:
        text, replaced = decoding.decode(documents.read_file(ctx, str(path)))
        limits.check("the document", len(text), limits.DOCUMENT)
        text, redacted = redact(text) if ctx.settings.redact else (text, 0)
    body = documents.prepare(text)
    with ctx.db.write():
        document = documents.save(ctx, name, body, title=title, tags=tags)
    result = {"ref": document.ref, "size": document.size}
    if replaced:
        result["warning"] = decoding.REPLACED
    return {**result, "redacted": redacted} if redacted else result


@toolset.tool("read")
def journal_search(
    ctx: Context,
    query: Annotated[str, Arg(max_length=limits.QUERY, blank=True)],
    *,
    kinds: list[Kind] | None = None,
    session: str | None = None,
    tags: Tags = None,
    since: Annotated[str | None, Arg("ISO date or an age like 3d")] = None,
    until: str | None = None,
    scope: Literal["auto", "project", "global", "all"] = "auto",
    history: Annotated[bool, Arg("Include superseded")] = False,
    limit: Annotated[int, Arg(minimum=1, maximum=50)] = 10,
) -> Json:
    """Call before retrying or deciding again. Takes a plain question, identifier, path, "exact phrase" or
    pasted error."""
    from journal.tools.replies import search_reply

    now = ctx.clock.now()
    filter_ = filters.Filter(
        filters.homes(ctx, scope),
        kinds or (),
        session=sessions.name_for(ctx, session),
        tags=store.clean_tags(tags),
        since=times.parse_bound(since, "since", now) if since else None,
        until=times.parse_bound(until, "until", now, end=True) if until else None,
    )
    return search_reply(ctx, query, filter_, limit, history)


@toolset.tool("read")
def journal_read(
    ctx: Context,
    ref: Annotated[str, Arg("Ref, key or name")],
    *,
    offset: Annotated[int, Arg(minimum=0)] = 0,
    length: Annotated[int, Arg(minimum=1)] = 8000,
    find: Annotated[str | None, Arg("Give only lines holding this", max_length=1000)] = None,
    version: Annotated[int | None, Arg("An earlier version's number", minimum=1, listed=False)] = None,
) -> Json:
    """Call for one record in full, with its history. For more text, pass next as offset."""
    from journal.records import outcomes
    from journal.tools import read_reply

    record = lookup.resolve(ctx, ref)
    outcomes.note_shown(ctx, [record])
    return read_reply.read(ctx, record, offset, length, find, version)


@toolset.tool("read")
def journal_list(
    ctx: Context,
    kind: Kind,
    *,
    status: Annotated[str | None, Arg("For todos also ready, blocked, open")] = None,
    type: Annotated[str | None, Arg("Of events")] = None,
    session: str | None = None,
    tags: Tags = None,
    limit: Annotated[int, Arg(minimum=1, maximum=1000)] = 20,
    cursor: str | None = None,
) -> Json:
    """Call to browse one kind: todos by priority, others newest first.

    The status `forgotten` lists what was forgotten. Lessons are the active ones unless `status` says otherwise.
    """
    from journal.tools.replies import list_reply, statuses_of

    if type and kind != "event":
        raise InvalidArgument(f"'type' is for events, and 'kind' is {short_repr(kind)}")
    types = (events.known_type(type),) if type else ()
    session = sessions.name_for(ctx, session)
    filter_ = filters.Filter(filters.homes(ctx), (kind,), types=types, session=session, tags=store.clean_tags(tags))
    status = choose("status", status, statuses_of(kind)) if status else None
    return list_reply(ctx, filter_, status, limit, cursor)


@toolset.tool("erase")
def journal_forget(ctx: Context, ref: str, *, restore: bool = False, purge: bool = False) -> Json:
    """Call to hide a wrong record. restore undoes that; purge erases it for good."""
    if restore and purge:
        raise InvalidArgument("give 'restore' or 'purge', not both")
    record = lookup.resolve(ctx, ref, whole=purge, forgotten=True)
    result: Json = {"ref": record.ref}
    if purge:
        from journal.storage.maintenance import scrub

        store.purge(ctx, record)
        result["erased"] = False
        ctx.db.afterwards(lambda: result.update(erased=scrub(ctx.db)))
    else:
        store.revise(ctx, record, forgotten=int(not restore))
    return result
