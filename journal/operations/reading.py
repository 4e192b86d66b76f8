"""Finds and lists records. Nothing here counts a lesson as shown, so reading has no effect on trust."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.conversations import store as conversations
from journal.conversations.model import PAGE
from journal.errors import InvalidArgument, NotFound, short_repr
from journal.records import events, filters, listing, lookup, model, sessions, store, todos
from journal.records.filters import Filter
from journal.records.model import Kind, Record
from journal.util import times


class Selection(NamedTuple):
    """Which records a list or a search is about, in a user's terms. Every field that is set must hold."""

    kinds: Sequence[Kind] = ()  # a list takes exactly one
    status: str | None = None  # of a list: one of `statuses_of` its kind
    event_type: str | None = None
    session: str | None = None
    tags: Sequence[str] | None = None
    since: str | None = None  # a time, or an age such as 3d
    until: str | None = None
    scope: str = "auto"


class View(NamedTuple):
    """The session and the period to keep to. `options` end each command, and lead it to this journal and project."""

    session: str | None = None
    since: int | None = None
    until: int | None = None
    options: Sequence[str] = ()

    @property
    def is_narrow(self) -> bool:
        return (self.session, self.since, self.until) != (None, None, None)

    @property
    def any_age(self) -> "View":
        return self._replace(since=None, until=None)

    def narrow(self, filter_: Filter) -> Filter:
        return filter_._replace(session=self.session, since=self.since, until=self.until)

    def command(self, *words: str) -> str:
        """Return a `journal` command, as a line for a POSIX shell."""
        return shlex.join(["journal", *words, *self.options])

    def list_command(self, kind: Kind, event_type: str | None = None, status: str | None = None) -> str:
        """Return the command that lists all such records of this session and period."""
        since, until = (None if at is None else times.iso(at) for at in (self.since, self.until))
        given = {"type": event_type, "status": status, "session": self.session, "since": since, "until": until}
        return self.command("list", f"{kind}s", *(f"--{key}={word}" for key, word in given.items() if word), "--all")


def get(ctx: Context, ref: str, *kinds: Kind, forgotten: bool = False) -> Record:
    """Return the record that has this ref, start of a ref, key or name."""
    with ctx.db.read():
        return lookup.resolve(ctx, ref, *kinds, forgotten=forgotten)


def lacks_session(ctx: Context, given: str | None) -> bool:
    """True if a session is named, and this project has none of that name."""
    with ctx.db.read():
        name = sessions.name_for(ctx, given)
        return name is not None and sessions.find(ctx, name) is None


def check_choice(ctx: Context, session: str | None, since: str | None, until: str | None) -> None:
    """Raise if nothing can match: the project has no such session, or the period ends before it starts."""
    start, end = period(ctx, since, until)
    if start is not None and end is not None and start > end:
        raise InvalidArgument("the period is empty, because 'since' is after 'until'")
    if lacks_session(ctx, session):
        raise NotFound(f"this project has no session {short_repr(session)}; 'journal session' lists them")


def types_left_out(ctx: Context, selection: Selection) -> list[str]:
    """Return the types of captured event that match a list's selection, and that it has only when asked for them."""
    if tuple(selection.kinds) != ("event",) or selection.event_type:
        return []
    with ctx.db.read():
        chosen = (selection._replace(event_type=name) for name in model.BULK_TYPES if name != PAGE)
        return [str(one.event_type) for one in chosen if listing.first(ctx, list_filter(ctx, one))]


def statuses_of(kind: Kind) -> tuple[str, ...]:
    """Return the statuses that a list of this kind can ask for."""
    derived = ("ready", "blocked", "deferred", "open") if kind == "todo" else ()
    return (*model.STATUSES.get(kind, ()), *derived, "forgotten")


def page(ctx: Context, selection: Selection, limit: int | None, cursor: str | None = None) -> list[Record]:
    """Return the records after the cursor, up to any limit: todos by priority, others newest first."""
    with ctx.db.read():
        found = listing.page(ctx, with_failed_runs(ctx, selection), -1 if limit is None else limit, cursor)
    return as_listed(selection, found)


def as_listed(selection: Selection, records: list[Record]) -> list[Record]:
    """Return the records that match `with_failed_runs`, as the list shows them."""
    return list(map(conversations.as_error, records)) if selection.event_type == "error" else records


def count(ctx: Context, selection: Selection) -> tuple[int, bool]:
    """Return how many records a list has, and whether that is exact."""
    with ctx.db.read():
        if selection.status == "ready":
            return todos.count_ready(ctx, filter_of(ctx, selection))
        return listing.count(ctx, with_failed_runs(ctx, selection))


def filter_of(ctx: Context, selection: Selection) -> Filter:
    """Return the selection, but for its status, as a filter. It holds for the caller's transaction."""
    if selection.event_type and tuple(selection.kinds) != ("event",):
        raise InvalidArgument(f"'type' is for events, and 'kind' is {short_repr(', '.join(selection.kinds))}")
    since, until = period(ctx, selection.since, selection.until)
    filter_ = Filter(
        filters.homes(ctx, selection.scope),
        selection.kinds,
        types=(events.known_type(selection.event_type),) if selection.event_type else (),
        session=sessions.name_for(ctx, selection.session),
        tags=store.clean_tags(selection.tags),
        since=since,
        until=until,
        bulk=selection.event_type in model.BULK_TYPES or selection.status == "forgotten",
    )
    is_of_turns = selection.event_type in (None, "exchange") and "event" in (selection.kinds or ["event"])
    return conversations.overlapping(ctx, filter_) if is_of_turns else filter_


def list_filter(ctx: Context, selection: Selection) -> Filter:
    """Return the selection of a list, with its status, as a filter. It holds for the caller's transaction."""
    return _with_status(ctx, filter_of(ctx, selection), selection)


def with_failed_runs(ctx: Context, selection: Selection) -> Filter:
    """Return `list_filter`, widened for a list of errors to the steps that failed. `as_listed` shows its matches."""
    filter_ = list_filter(ctx, selection)
    return conversations.with_failed_runs(filter_) if filter_.types == ("error",) else filter_


def period(ctx: Context, since: str | None, until: str | None) -> tuple[int | None, int | None]:
    """Return the two ends of a period as times. Each is given as a date, a time or an age."""
    return (
        times.parse_bound(since, "since", ctx.clock.now()) if since else None,
        times.parse_bound(until, "until", ctx.clock.now(), end=True) if until else None,
    )


def _with_status(ctx: Context, filter_: Filter, selection: Selection) -> Filter:
    status = selection.status or ("active" if selection.kinds[0] in ("lesson", "rule") else None)
    if status == "ready":
        return todos.ready(ctx, filter_)
    if status == "blocked":
        return todos.blocked(filter_)
    if status == "deferred":
        return todos.deferred(ctx, filter_)
    if status == "open":
        return filter_._replace(statuses=todos.OPEN)
    if status == "forgotten":
        return filter_._replace(forgotten=True, without_types=(PAGE,))
    if status is None:
        return filter_
    if not model.is_status(status, filter_.kinds[0]):
        raise InvalidArgument(f"{short_repr(status)} is not a status that a {filter_.kinds[0]} can have")
    return filter_._replace(statuses=(status,))
