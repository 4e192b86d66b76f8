"""Todos, with their blockers, deferrals and claims."""

from collections.abc import Sequence
from typing import Any

from journal.context import Context
from journal.errors import Conflict, InvalidArgument
from journal.records import listing, lookup, model, store
from journal.records.filters import Filter
from journal.records.model import Record
from journal.util import refs, times

OPEN: tuple[model.TodoStatus, ...] = ("pending", "in_progress")
CLOSED: tuple[model.TodoStatus, ...] = ("completed", "cancelled")
DEFAULT_PRIORITY = 50
# The `until` of a todo that is deferred with no date. As text it sorts after every time.
SOMEDAY = "someday"

_DEFERRED = "coalesce(json_extract(details, '$.until'), '') > ?"
_BLOCKED = f"""EXISTS (
    SELECT 1 FROM blockers CROSS JOIN records AS earlier ON earlier.ref = blocker
    WHERE todo = records.id AND earlier.status IN {OPEN} AND NOT earlier.forgotten)"""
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
    until: str = "",
    tags: Sequence[str] | None = None,
    session: str | None = None,
) -> Record:
    """Store a new todo that waits for those in `after`, and for the time `until`."""
    draft = Record("todo", ctx.project, ctx.project, details, title, status=status, priority=priority, session=session)
    waits = model.with_details(draft, after=_blocker_refs(ctx, after), until=_parse_until(ctx, until))
    return store.create(ctx, draft._replace(tags=store.clean_tags(tags), details=waits, author=ctx.user_name))


def change(
    ctx: Context,
    todo: Record,
    *,
    title: str | None = None,
    details: str | None = None,
    status: model.TodoStatus | None = None,
    priority: int | None = None,
    after: Sequence[str] | None = None,
    until: str | None = None,
    tags: Sequence[str] | None = None,
    session: str | None = None,
) -> Record:
    """Change the fields that are given. `after` and `tags` replace what was there; an empty `until` clears it."""
    fields: dict[str, Any] = {
        "title": title,
        "text": details,
        "status": status,
        "priority": priority,
        "session": session,
    }
    if tags is not None:
        fields["tags"] = store.clean_tags(tags)
    waits: dict[str, object] = {} if until is None else {"until": _parse_until(ctx, until)}
    if after is not None:
        blockers = _blocker_refs(ctx, after)
        if cycle := find_cycle(ctx, todo.ref, blockers):
            raise Conflict(f"these todos would wait for each other in a cycle: {refs.chain(cycle)}")
        waits["after"] = blockers
    if waits:
        fields["details"] = model.with_details(todo, **waits)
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
    if todo.status in CLOSED:
        return []
    blockers = (lookup.by_ref(ctx, ref) for ref in todo.blockers)
    return [blocker for blocker in blockers if blocker and blocker.status in OPEN and not blocker.forgotten]


def open_waiters(ctx: Context, todo: Record) -> list[Record]:
    """Return the open todos that still wait for this one."""
    clauses = f"NOT INDEXED WHERE id IN (SELECT todo FROM blockers WHERE blocker = ?) AND status IN {OPEN}"
    return [] if todo.status in CLOSED else lookup.select(ctx, f"{clauses} AND NOT forgotten", (todo.ref,))


def until_at(at: int) -> str:
    """Return a time as `until` keeps it: in UTC and whole seconds, so that the texts compare as the times do."""
    return times.iso(at - at % times.SECOND)


def deferred_until(ctx: Context, todo: Record) -> str | None:
    """Return the todo's `until`, if it is open and that time is still to come."""
    until = todo.todo_details.get("until")
    return until if until and todo.status in OPEN and until > until_at(ctx.clock.now()) else None


def ready(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to todos that could be claimed now: not blocked, deferred, or held by a live claim."""
    open_todos = not_deferred(ctx, filter_._replace(statuses=OPEN))
    return open_todos.where(f"NOT {_HELD} AND NOT {_BLOCKED}", *[_lapse_time(ctx)] * 2)


def count_ready(ctx: Context, filter_: Filter) -> tuple[int, bool]:
    """Count the ready todos as `listing.count` would, without reading the pending ones that wait for nothing."""
    counts = [
        listing.count(ctx, part)
        for part in (
            filter_._replace(statuses=("pending",)),
            not_deferred(ctx, blocked(filter_))._replace(statuses=("pending",)),
            deferred(ctx, filter_)._replace(statuses=("pending",)),
            ready(ctx, filter_)._replace(statuses=("in_progress",)),
        )
    ]
    if not all(exact for _, exact in counts):
        return listing.count(ctx, ready(ctx, filter_))
    pending, held_up, put_off, lapsed = (count for count, _ in counts)
    return pending - held_up - put_off + lapsed, True


def deferred(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to open todos whose `until` is still to come."""
    return filter_._replace(statuses=OPEN, has_until=True).where(_DEFERRED, until_at(ctx.clock.now()))


def not_deferred(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to todos that have no `until`, or one that has passed."""
    return filter_.where(f"NOT {_DEFERRED}", until_at(ctx.clock.now()))


def blocked(filter_: Filter) -> Filter:
    """Narrow a filter to open todos that wait for another."""
    return filter_._replace(statuses=OPEN, has_blockers=True).where(_BLOCKED)


def is_held(ctx: Context, todo: Record) -> bool:
    """True if it is in progress under a claim that has not lapsed."""
    if todo.status != "in_progress":
        return False
    return bool(ctx.db.value(f"SELECT {_HELD} FROM records WHERE id = ?", (*[_lapse_time(ctx)] * 2, todo.id)))


def next_ready(ctx: Context, filter_: Filter, session: str | None) -> Record | None:
    """Return the ready todo of the highest priority: the session's own if it has one, else any."""
    own = listing.first(ctx, ready(ctx, filter_._replace(session=session))) if session else None
    return own or listing.first(ctx, ready(ctx, filter_))


def claim(ctx: Context, todo: Record, session: str) -> Record:
    """Set a todo in progress for a session, or raise Conflict if it is closed, held, blocked or deferred."""
    if todo.status in CLOSED:
        raise Conflict(f"{todo.ref} is {todo.status}; set it to pending to reopen it")
    if is_held(ctx, todo):
        holder = "this session, so carry on with it" if todo.claimant == session else f"session '{todo.claimant}'"
        raise Conflict(f"{todo.ref} is already " + (f"claimed by {holder}" if todo.claimant else "in progress"))
    if blockers := open_blockers(ctx, todo):
        raise Conflict(f"{todo.ref} is blocked by {', '.join(blocker.ref for blocker in blockers[:20])}")
    if until := deferred_until(ctx, todo):
        raise Conflict(f"{todo.ref} is deferred until {until}; an empty 'until' makes it ready now")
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


def _parse_until(ctx: Context, text: str) -> str | None:
    word = text.strip().lower()
    if word in ("", SOMEDAY):
        return word or None
    try:
        return until_at(times.parse_future(text, "until", ctx.clock.now()))
    except InvalidArgument as error:
        raise InvalidArgument(f"{error}, and so does {SOMEDAY}") from None


def _lapse_time(ctx: Context) -> int:
    return ctx.clock.now() - round(ctx.settings.claim_hours * times.HOUR)


def _blocker_refs(ctx: Context, after: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(lookup.resolve(ctx, ref, "todo").ref for ref in after))
