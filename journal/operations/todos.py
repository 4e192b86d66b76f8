"""Adds, changes and claims todos."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from journal.context import Context
from journal.errors import InvalidArgument
from journal.operations.redaction import redacting
from journal.records import filters, lookup, sessions, store, todos
from journal.records.model import Record, TodoStatus

# The status that each action of `journal todo` sets.
MOVES: dict[str, TodoStatus] = {"start": "in_progress", "done": "completed", "cancel": "cancelled", "reopen": "pending"}


class SavedTodo(NamedTuple):
    """The todo as it now is, or None if the next one was to be claimed and none is ready."""

    record: Record | None
    redacted: int = 0


@redacting
def save_todo(
    ctx: Context,
    title: str | None = None,
    *,
    ref: str | None = None,
    details: str | None = None,
    status: TodoStatus | None = None,
    priority: int | None = None,
    after: Sequence[str] | None = None,
    until: str | None = None,
    tags: Sequence[str] | None = None,
    session: str | None = None,
    claim: bool = False,
) -> SavedTodo:
    """Change the todo `ref`, else add one with `title`, else find the next that is ready; then claim it, if asked.

    With `claim`, `session` is the session that claims.
    """
    given = {"details": details, "status": status, "priority": priority, "after": after, "until": until}
    fields: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if claim and fields.pop("status", "in_progress") != "in_progress":
        raise InvalidArgument(f"'claim' sets a todo in_progress, so 'status' cannot be {status}")
    with ctx.db.write():
        session = sessions.name_for(ctx, session)
        if ref:
            todo = lookup.resolve(ctx, ref, "todo")
            if claim or status == "in_progress":
                todo = todos.release_if_lapsed(ctx, todo)
            todo = todos.change(ctx, todo, title=title, tags=tags, session=None if claim else session, **fields)
        elif title:
            todo = todos.add(ctx, title, tags=tags, session=session or sessions.current_name(ctx), **fields)
        elif claim and not fields:
            wanted = filters.Filter(filters.homes(ctx), ("todo",), tags=store.clean_tags(tags))
            ready = todos.next_ready(ctx, wanted, session or sessions.current_name(ctx))
            if ready is None:
                return SavedTodo(None)
            todo = todos.release_if_lapsed(ctx, ready)
        else:
            raise InvalidArgument("journal_todo needs 'title' to add a todo, 'ref' to change one, or 'claim' alone")
        if claim:
            todo = todos.claim(ctx, todo, sessions.enter(ctx, session))
        elif status == "in_progress" and todo.claimant is None:
            todo = todos.hold(ctx, todo, sessions.current_name(ctx))
    return SavedTodo(todo)
