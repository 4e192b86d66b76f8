"""Todos, their blockers and their claims."""

from collections.abc import Sequence
from typing import Any

from journal.context import Context
from journal.errors import Conflict
from journal.records import listing, lookup, model, store
from journal.records.filters import Filter
from journal.records.model import Record
from journal.util import refs, times

OPEN: tuple[model.TodoStatus, ...] = ("pending", "in_progress")
DEFAULT_PRIORITY = 50

_BLOCKED = """EXISTS (
    SELECT 1 FROM blockers CROSS JOIN records AS earlier ON earlier.ref = blocker
    WHERE todo = records.id AND earlier.status <> 'completed' AND NOT earlier.forgotten)"""
_HELD = """(status = 'in_progress' AND (updated > ? OR EXISTS (
    SELECT 1 FROM records AS holder INDEXED BY by_name
    WHERE holder.name = records.claimant AND holder.kind = 'session' AND holder.namespace = ''
    AND holder.home = records.project AND holder.at > ?)))"""


def add(
    ctx: Context,
    title: str,
    *,
    details: str = "",
    status: model.TodoStatus = "pending",
    priority: int = DEFAULT_PRIORITY,
    after: Sequence[str] = (),
    tags: Sequence[str] | None = None,
    session: str | None = None,
) -> Record:
    """Store a new todo that waits for those in `after`."""
    blockers = _blocker_refs(ctx, after)
    draft = Record("todo", ctx.project, ctx.project, details, title, status=status, priority=priority, session=session)
    return store.create(
        ctx, draft._replace(tags=store.clean_tags(tags), details={"after": blockers} if blockers else {})
    )


def change(
    ctx: Context,
    todo: Record,
    *,
    title: str | None = None,
    details: str | None = None,
    status: model.TodoStatus | None = None,
    priority: int | None = None,
    after: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    session: str | None = None,
) -> Record:
    """Change the fields that are given. `after` and `tags` replace what was there."""
    fields: dict[str, Any] = {
        "title": title,
        "text": details,
        "status": status,
        "priority": priority,
        "session": session,
    }
    if tags is not None:
        fields["tags"] = store.clean_tags(tags)
    if after is not None:
        blockers = _blocker_refs(ctx, after)
        if cycle := find_cycle(ctx, todo.ref, blockers):
            raise Conflict(f"these todos would wait for each other in a cycle: {refs.chain(cycle)}")
        fields["details"] = model.with_details(todo, after=blockers)
    return store.revise(ctx, todo, **{field: value for field, value in fields.items() if value is not None})


def find_cycle(ctx: Context, ref: str, blockers: Sequence[str]) -> list[str] | None:
    """Return the refs along a way from a todo through these blockers back to itself, if there is one."""
    waiter_of, frontier = dict.fromkeys(blockers, ref), list(blockers)
    for waiter in frontier:
        if waiter == ref:
            way = [waiter_of[ref], ref]
            while way[0] != ref:
                way.insert(0, waiter_of[way[0]])
            return way
        for blocker in ctx.db.column(
            "SELECT blocker FROM blockers WHERE todo = (SELECT id FROM records WHERE ref = ?)", (waiter,)
        ):
            if blocker not in waiter_of:
                waiter_of[blocker] = waiter
                frontier.append(blocker)
    return None


def open_blockers(ctx: Context, todo: Record) -> list[Record]:
    """Return the open todos that this one still waits for."""
    if todo.status == "completed":
        return []
    blockers = (lookup.by_ref(ctx, ref) for ref in todo.blockers)
    return [blocker for blocker in blockers if blocker and blocker.status in OPEN and not blocker.forgotten]


def ready(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to todos that could be claimed now: unblocked, and pending or with a lapsed claim."""
    return filter_._replace(statuses=OPEN).where(f"NOT {_HELD} AND NOT {_BLOCKED}", *[_lapse_time(ctx)] * 2)


def count_ready(ctx: Context, filter_: Filter) -> tuple[int, bool]:
    """Count the ready todos as `listing.count` would, without reading the pending ones that have no blockers."""
    pending = filter_._replace(statuses=("pending",))
    counts = [
        listing.count(ctx, part)
        for part in (
            pending,
            blocked(filter_)._replace(statuses=("pending",)),
            ready(ctx, filter_)._replace(statuses=("in_progress",)),
        )
    ]
    if not all(exact for _, exact in counts):
        return listing.count(ctx, ready(ctx, filter_))
    (waiting, _), (held_up, _), (lapsed, _) = counts
    return waiting - held_up + lapsed, True


def blocked(filter_: Filter) -> Filter:
    """Narrow a filter to open todos that wait for another."""
    return filter_._replace(statuses=OPEN, has_blockers=True).where(_BLOCKED)


def is_held(ctx: Context, todo: Record) -> bool:
    """True if it is in progress under a claim that has not lapsed."""
    if todo.status != "in_progress":
        return False
    return bool(ctx.db.value(f"SELECT {_HELD} FROM records WHERE id = ?", (*[_lapse_time(ctx)] * 2, todo.id)))


def next_ready(ctx: Context, filter_: Filter) -> Record | None:
    return listing.first(ctx, ready(ctx, filter_))


def claim(ctx: Context, todo: Record, session: str) -> Record:
    """Set a todo in progress for a session, or raise Conflict if it is completed, held or blocked."""
    if todo.status == "completed":
        raise Conflict(f"{todo.ref} is completed; set it to pending to reopen it")
    if is_held(ctx, todo):
        holder = "this session, so carry on with it" if todo.claimant == session else f"session '{todo.claimant}'"
        raise Conflict(f"{todo.ref} is already " + (f"claimed by {holder}" if todo.claimant else "in progress"))
    if blockers := open_blockers(ctx, todo):
        raise Conflict(f"{todo.ref} is blocked by {', '.join(blocker.ref for blocker in blockers[:20])}")
    return store.new_version(ctx, todo, todo._replace(status="in_progress", claimant=session))


def release_if_lapsed(ctx: Context, todo: Record) -> Record:
    """Set a todo back to pending if its claim has lapsed.

    Call it before taking a todo over, since any change to it or to its session would revive the old claim.
    """
    lapsed = todo.status == "in_progress" and not is_held(ctx, todo)
    return store.revise(ctx, todo, status="pending") if lapsed else todo


def hold(ctx: Context, todo: Record, session: str | None) -> Record:
    """Note which session works on a todo that was set in progress without a claim."""
    return store.overwrite(ctx, todo, todo._replace(claimant=session))


def _lapse_time(ctx: Context) -> int:
    return ctx.clock.now() - round(ctx.settings.claim_hours * times.HOUR)


def _blocker_refs(ctx: Context, after: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(lookup.resolve(ctx, ref, "todo").ref for ref in after))
