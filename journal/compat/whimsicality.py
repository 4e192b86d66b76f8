"""The db toolset, which replaces whimsicality-db. Its memory is our facts, and its entries our documents."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from journal import limits
from journal.compat import cross_project
from journal.compat import whimsicality_replies as replies
from journal.context import Context
from journal.errors import InvalidArgument, NotFound, short_repr
from journal.records import bodies, documents, events, facts, interop, listing, lookup, model, sessions, todos
from journal.records.model import DEFAULT_NAMESPACE, Record
from journal.search.engine import search, search_raw
from journal.tools.arguments import Arg, ArgumentPolicy
from journal.tools.tool import Toolset
from journal.util.jsonio import Json

_Status = TypeVar("_Status", bound=str)

toolset = Toolset(ArgumentPolicy(compat=True, parses_strings=False, stringifies=(int, float, bool, dict, list)))

_TODO_STATUSES: tuple[model.TodoStatus, ...] = ("pending", "in_progress", "completed")
_MAX_ENTRY = 5_000_000
_MAX_TITLE = 10_000

Text = Annotated[str, Arg(max_length=limits.TEXT)]
Title = Annotated[str, Arg(max_length=_MAX_TITLE)]
NewText = Annotated[str | None, Arg(max_length=limits.TEXT, blank=True)]
Tags = Annotated[list[str] | None, Arg(maximum=limits.TAGS)]
Limit = Annotated[int, Arg(minimum=1, maximum=1000)]
SessionId = Annotated[str | None, Arg(aliases=("sid",))]
TodoStatus = Annotated[str | None, Arg("pending, in_progress or completed", blank=True)]
SessionStatus = Annotated[str | None, Arg("active, paused, completed or abandoned", blank=True)]


@toolset.tool("write", idempotent=True)
def db_memory_set(ctx: Context, key: str, value: Text, namespace: str = DEFAULT_NAMESPACE) -> Json:
    """Keep a small value under a key. The same key in the same namespace overwrites."""
    cross_project.mark_written(ctx, facts.remember(ctx, key, value, namespace=namespace, any_project=True))
    return {"stored": True}


@toolset.tool("read")
def db_memory_get(ctx: Context, key: str, namespace: str = DEFAULT_NAMESPACE) -> Json:
    """Get the value of a key."""
    return replies.memory(cross_project.require(ctx, "fact", key, "key", namespace))


@toolset.tool("read")
def db_memory_list(ctx: Context, namespace: str = DEFAULT_NAMESPACE) -> Json:
    """List the keys of a namespace."""
    return {
        "keys": interop.distinct_names(ctx, cross_project.in_all_projects(ctx, "fact")._replace(namespace=namespace))
    }


@toolset.tool("erase", idempotent=True)
def db_memory_delete(ctx: Context, key: str, namespace: str = DEFAULT_NAMESPACE) -> Json:
    """Delete a key for good."""
    return {"deleted": cross_project.purge(ctx, lookup.in_any_project(ctx, "fact", key, namespace))}


@toolset.tool("write", idempotent=True, own_transaction=True)
def db_entry_save(
    ctx: Context,
    id: str,
    text: Annotated[str, Arg(max_length=_MAX_ENTRY)],
    title: Text = "",
    tags: Tags = None,
    source: Text = "",
    compress: Annotated[bool | None, Arg("Default: only a long text", null=False)] = None,
) -> Json:
    """Keep a text of any length, searchable and read in pages. The same id replaces its text, title, tags and
    source."""
    body = documents.prepare(text, compress)
    with ctx.db.write():
        document = documents.save(ctx, id, body, title=title, tags=tags or (), source=source, any_project=True)
        cross_project.mark_written(ctx, document)
        return {"id": id, **replies.entry_sizes(ctx, document)}


@toolset.tool("read")
def db_entry_read(
    ctx: Context,
    id: str,
    offset: Annotated[int, Arg(minimum=0)] = 0,
    length: Annotated[int, Arg("Characters (8000)", minimum=1, maximum=_MAX_ENTRY)] = 8000,
) -> Json:
    """Read a page of an entry."""
    document = cross_project.require(ctx, "document", id, "entry")
    start = min(offset, document.size)
    content = bodies.read(ctx, document, start, start + length)
    place = {"offset": start, "length": len(content), "total_length": document.size}
    return {"content": content, **replies.entry_labels(document), **place, "has_more": start + length < document.size}


@toolset.tool("read")
def db_entry_list(ctx: Context, tag: str | None = None, limit: Limit = 100) -> Json:
    """List entries without their text, last saved first."""
    return _list(ctx, "document", replies.entry, limit, tags=[tag] if tag else [])


@toolset.tool("read")
def db_entry_by_tags(
    ctx: Context, tags: Annotated[list[str], Arg(minimum=1, maximum=limits.TAGS)], limit: Limit = 100
) -> Json:
    """List the entries that have any of these tags."""
    return _list(ctx, "document", replies.entry, limit, tags=tags)


@toolset.tool("erase", idempotent=True)
def db_entry_delete(ctx: Context, id: str) -> Json:
    """Delete an entry for good."""
    return {"deleted": cross_project.purge(ctx, lookup.in_any_project(ctx, "document", id))}


@toolset.tool("write")
def db_todo_add(
    ctx: Context,
    title: Title,
    description: Text = "",
    priority: Annotated[int, Arg("Higher first (0)", minimum=0, maximum=100)] = 0,
    tags: Tags = None,
    session_id: SessionId = None,
) -> Json:
    """Add a pending todo."""
    return {"id": todos.add(ctx, title, details=description, priority=priority, tags=tags, session=session_id).number}


@toolset.tool("read")
def db_todo_list(
    ctx: Context, status: TodoStatus = None, tag: str | None = None, session_id: SessionId = None, limit: Limit = 100
) -> Json:
    """List todos by priority, then oldest first."""
    return _list(ctx, "todo", replies.todo, limit, status=status, tags=[tag] if tag else [], session=session_id)


@toolset.tool("write", idempotent=True)
def db_todo_update(
    ctx: Context,
    id: int,
    status: TodoStatus = None,
    title: NewText = None,
    description: NewText = None,
    priority: Annotated[int | None, Arg(minimum=0, maximum=100)] = None,
) -> Json:
    """Change the given fields of a todo."""
    todo = cross_project.todo_numbered(ctx, id)
    if todo is None:
        raise NotFound(f"todo {id} not found")
    known = _checked_status(status, _TODO_STATUSES)
    if title == "":
        raise InvalidArgument("'title' cannot be emptied; leave it out to keep the todo's title")
    changed = todos.change(ctx, todo, title=title, details=description, status=known, priority=priority)
    cross_project.mark_written(ctx, changed)
    return {"updated": True}


@toolset.tool("erase", idempotent=True)
def db_todo_delete(ctx: Context, id: int) -> Json:
    """Delete a todo for good."""
    return {"deleted": cross_project.purge(ctx, cross_project.todo_numbered(ctx, id))}


@toolset.tool("write", idempotent=True)
def db_session_create(ctx: Context, id: str, name: Title, description: Text = "") -> Json:
    """Start a long task, with its goal as the description. An id in use gets the new name and description."""
    _work_in(ctx, sessions.save(ctx, id, title=name, goal=description, any_project=True))
    return {"id": id}


@toolset.tool("read")
def db_session_list(ctx: Context, id: str | None = None, status: SessionStatus = None, limit: Limit = 100) -> Json:
    """List sessions, last active first, or get one by its id."""
    if id:
        return replies.session(cross_project.require(ctx, "session", id, "session"))
    return _list(ctx, "session", replies.session, limit, status=status)


@toolset.tool("write", idempotent=True)
def db_session_update(
    ctx: Context, id: str, status: SessionStatus = None, name: NewText = None, description: NewText = None
) -> Json:
    """Change the given fields of a session."""
    cross_project.require(ctx, "session", id, "session")  # or `save` would create it
    known = _checked_status(status, model.SESSION_STATUSES)
    cross_project.mark_written(
        ctx, sessions.save(ctx, id, title=name, goal=description, status=known, any_project=True)
    )
    return {"updated": True}


@toolset.tool("write")
def db_event_log(
    ctx: Context,
    *,
    session_id: Annotated[str | None, Arg("Must exist", aliases=("sid",), blank=True)] = None,
    event_type: Annotated[str, Arg("Such as decision, failure, checkpoint, milestone, error, note", aliases=("type",))],
    content: Text,
    metadata: Annotated[str | None, Arg("JSON, as a string", max_length=limits.TEXT)] = None,
) -> Json:
    """Record what happened."""
    if session_id is not None:
        _work_in(ctx, cross_project.require(ctx, "session", session_id, "session"))
    details = {"metadata": metadata} if metadata else {}
    return {"id": events.log(ctx, content, event_type=event_type, session=session_id, details=details).number}


@toolset.tool("read")
def db_event_list(
    ctx: Context,
    session_id: SessionId = None,
    event_type: Annotated[str | None, Arg(aliases=("type",))] = None,
    limit: Limit = 100,
) -> Json:
    """List events, newest first."""
    return _list(ctx, "event", replies.event, limit, session=session_id, event_type=event_type)


@toolset.tool("read")
def db_search(
    ctx: Context,
    query: Annotated[str, Arg(max_length=limits.QUERY)],
    collections: list[Literal["memory", "entries", "todos", "events"]] | None = None,
    top_k: Annotated[int, Arg("Default 10", minimum=1, maximum=100, aliases=("k",))] = 10,
    raw: Annotated[bool, Arg("The query is in FTS5 syntax")] = False,
    session_id: Annotated[str | None, Arg("Only its todos and events", aliases=("sid",))] = None,
    namespace: Annotated[str | None, Arg("Only its memory")] = None,
) -> Json:
    """Search memory, entries, todos and events in one ranking. Takes plain words or a question."""
    if not raw and not re.search(r"\w", query):
        raise InvalidArgument(f"the query {short_repr(query)} has no searchable terms")
    kinds = [kind for name, kind in replies.KIND_OF_COLLECTION.items() if not collections or name in collections]
    filter_ = cross_project.in_all_projects(ctx, *kinds)._replace(session=session_id, namespace=namespace)
    found = search_raw(ctx, query, filter_, top_k) if raw else search(ctx, query, filter_, top_k)
    results = {"results": [replies.hit(ctx, hit, found) for hit in found.hits]}
    return {**results, "corrected": found.corrected} if found.corrected else results


@toolset.tool("read")
def db_stats(ctx: Context) -> Json:
    """Count the records of each collection, and give the database's size."""
    kinds: dict[str, model.Kind]
    kinds = {"memory": "fact", "entry": "document", "todo": "todo", "session": "session", "event": "event"}
    counts = {
        f"{name}_count": listing.count(ctx, cross_project.in_all_projects(ctx, kind), 2**62)[0]
        for name, kind in kinds.items()
    }
    return {**counts, "db_size_bytes": ctx.db.size()}


@toolset.tool("write", idempotent=True, own_transaction=True)
def db_import(ctx: Context, source_dir: Annotated[str, Arg(max_length=limits.PATH, aliases=("path",))]) -> Json:
    """Import a whimsicality-mcp folder or a whimsicality.db file. It is never changed, and a second time adds
    nothing."""
    from journal.importers.runner import import_store

    return replies.imported(import_store(ctx, source_dir))


def _list(
    ctx: Context,
    kind: model.Kind,
    shape: Callable[[Record], Json],
    limit: int,
    *,
    status: str | None = None,
    tags: list[str] | None = None,
    session: str | None = None,
    event_type: str | None = None,
) -> Json:
    statuses = [own for own in model.STATUSES.get(kind, ()) if replies.reported_status(own) == status]
    if status and not statuses:
        return {"results": []}
    filter_ = cross_project.in_all_projects(ctx, kind)._replace(
        statuses=statuses,
        types=(event_type,) if event_type else (),
        any_tag=[tag.strip() for tag in tags or ()],
        session=session,
    )
    return {"results": [shape(record) for record in cross_project.page(ctx, filter_, limit)]}


def _checked_status(status: str | None, choices: tuple[_Status, ...]) -> _Status | None:
    if status is not None and status not in choices:
        raise InvalidArgument(f"'status' must be one of {', '.join(choices)}, not {short_repr(status)}")
    return next((choice for choice in choices if choice == status), None)


def _work_in(ctx: Context, session: Record) -> None:
    sessions.touch(ctx, session)
    if session.project == ctx.project:
        ctx.name_session(session.name)
