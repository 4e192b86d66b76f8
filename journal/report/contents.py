"""Selects what the page shows. Every part has a limit, and knows how much it left out."""

from collections import Counter, defaultdict
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from journal.context import Context
from journal.errors import NotFound, short_repr, suggestion
from journal.records import bodies, evidence, filters, listing, lookup, sessions, todos, trust
from journal.records.filters import Filter
from journal.records.model import RETIRED, Record
from journal.util import times

MAX_SESSIONS = 200
# The newest events of any type, as many again of the key types, and the last few of every session.
MAX_EVENTS = 1000
MIN_EVENTS_PER_SESSION = 5
MAX_LIST_ENTRIES = 300
MAX_CHARACTERS = 2000
KEY_TYPES = ("decision", "failure", "checkpoint", "milestone")
# Every time zone's day starts at a multiple of this.
_TIME_BUCKET = 15 * times.MINUTE


class ReportFilter(NamedTuple):
    """The session and the period that a report is limited to."""

    session: str | None = None
    since: int | None = None
    until: int | None = None


class Entry(NamedTuple):
    """A record with no more of its text than the page shows."""

    record: Record
    size: int
    related: tuple[Record, ...] = ()  # its successor, or its open blockers
    evidence: trust.Evidence = trust.Evidence()
    label: str = ""


class Part(NamedTuple):
    """The entries of one list that are shown, and how many there are in all."""

    entries: list[Entry]
    total: int


class Session(NamedTuple):
    """A session as the page shows it."""

    name: str | None
    entry: Entry | None  # none for events with no session, or whose session is gone
    checkpoint: Entry | None
    events: list[Entry]  # oldest first
    types: Counter[str]
    at: int


class Contents(NamedTuple):
    """Everything that the page shows."""

    project: str
    now: int
    report_filter: ReportFilter
    sessions: list[Session]
    session_total: int
    days: dict[date, Counter[str]]  # events by type
    todos: dict[str, Part]  # by state
    lessons: Part
    replaced_lessons: Part
    facts: Part
    documents: Part
    notes: Part

    @property
    def parts(self) -> list[Part]:
        return [*self.todos.values(), self.lessons, self.replaced_lessons, self.facts, self.documents, self.notes]


def gather(ctx: Context, report_filter: ReportFilter) -> Contents:
    """Read the page's contents. Call inside one read transaction, so that the counts and the lists agree."""
    filter_ = Filter(
        filters.homes(ctx), session=report_filter.session, since=report_filter.since, until=report_filter.until
    )
    listed, session_total = _sessions(ctx, filter_)
    # What is still to do matters however long ago it was noted.
    any_age = filter_._replace(kinds=("todo",), since=None, until=None)
    lessons = filter_._replace(kinds=("lesson",))
    return Contents(
        ctx.project_name,
        ctx.clock.now(),
        report_filter,
        listed,
        session_total,
        _days(ctx, filter_._replace(kinds=("event",))),
        {
            "In progress": _part(ctx, any_age._replace(statuses=("in_progress",))),
            "Ready": _part(ctx, todos.ready(ctx, any_age)._replace(statuses=("pending",))),
            "Blocked": _part(ctx, todos.not_deferred(ctx, todos.blocked(any_age))._replace(statuses=("pending",))),
            "Deferred": _part(ctx, todos.deferred(ctx, any_age)._replace(statuses=("pending",))),
            "Completed": _part(ctx, filter_._replace(kinds=("todo",), statuses=("completed",)), "last_changed"),
            "Cancelled": _part(ctx, filter_._replace(kinds=("todo",), statuses=("cancelled",)), "last_changed"),
        },
        _part(ctx, lessons._replace(statuses=("active",)), "most_trusted"),
        _part(ctx, lessons._replace(statuses=RETIRED)),
        *(_part(ctx, filter_._replace(kinds=(kind,))) for kind in ("fact", "document", "note")),
    )


def local_time(at: int) -> datetime:
    """Return the time in this machine's zone, or in UTC where the platform cannot say."""
    moment = times.to_datetime(at)
    try:
        return moment.astimezone()
    except (OverflowError, OSError, ValueError):
        return moment


def _part(ctx: Context, filter_: Filter, order: listing.Order | None = None) -> Part:
    if order:
        entries = [_entry(ctx, record) for record in listing.in_order(ctx, filter_, order, MAX_LIST_ENTRIES)]
    else:
        entries = _first(ctx, filter_, MAX_LIST_ENTRIES)
    return Part(entries, len(entries) if len(entries) < MAX_LIST_ENTRIES else listing.count(ctx, filter_, 1 << 62)[0])


def _first(ctx: Context, filter_: Filter, limit: int) -> list[Entry]:
    return [_entry(ctx, record) for record in islice(listing.every(ctx, filter_, batch=min(limit, 100)), limit)]


def _entry(ctx: Context, record: Record) -> Entry:
    related = todos.open_blockers(ctx, record) if record.kind == "todo" else []
    if record.status == "superseded" and record.successor:
        successor = lookup.by_ref(ctx, record.successor)
        related = [successor] if successor and not successor.forgotten else []
    entry = Entry(_truncated(ctx, record), record.size, tuple(_truncated(ctx, other) for other in related))
    if record.kind == "lesson":
        return entry._replace(evidence=evidence.of(ctx.db, record), label=evidence.label(ctx.db, record))
    if record.status == "in_progress" and not todos.is_held(ctx, record):
        return entry._replace(label="claim lapsed")
    if record.status == "pending" and (until := todos.deferred_until(ctx, record)):
        return entry._replace(label=f"deferred until {until}")
    return entry


def _truncated(ctx: Context, record: Record) -> Record:
    title = record.title if len(record.title) <= MAX_CHARACTERS else record.title[:MAX_CHARACTERS] + "…"
    return record._replace(title=title, text=bodies.read_or_empty(ctx.db, record, 0, MAX_CHARACTERS))


def _sessions(ctx: Context, filter_: Filter) -> tuple[list[Session], int]:
    """Return the most recently active sessions, and how many there are in all."""
    events = filter_._replace(kinds=("event",))
    types, latest = _session_counts(ctx, filter_)
    names = sorted(latest, key=lambda name: -latest[name])[:MAX_SESSIONS]
    newest = _first(ctx, events, MAX_EVENTS) + _first(ctx, events._replace(types=KEY_TYPES), MAX_EVENTS)
    newest += [e for name in names if name for e in _first(ctx, events._replace(session=name), MIN_EVENTS_PER_SESSION)]
    timelines: defaultdict[str | None, dict[int, Entry]] = defaultdict(dict)
    for entry in sorted(newest, key=lambda entry: (entry.record.at, entry.record.id)):
        timelines[entry.record.session][entry.record.id] = entry
    checkpoints = events._replace(types=("checkpoint",), statuses=("active",))
    listed = []
    for name in names:
        record = None if name is None else sessions.find(ctx, name)
        checkpoint = None if name is None else next(iter(_first(ctx, checkpoints._replace(session=name), 1)), None)
        timeline = list(timelines[name].values())
        listed.append(Session(name, record and _entry(ctx, record), checkpoint, timeline, types[name], latest[name]))
    return listed, len(latest)


def _session_counts(
    ctx: Context, filter_: Filter
) -> tuple[defaultdict[str | None, Counter[str]], dict[str | None, int]]:
    """Return each session's counts of events by type, and its latest time."""
    types: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    every = listing.every(ctx, filter_._replace(kinds=("session",), session=None))
    latest: dict[str | None, int] = {session.name: session.at for session in every}
    if filter_.session is not None:
        known = sessions.find(ctx, filter_.session)
        if known is None and not _has_events(ctx, filter_, filter_.session):
            raise NotFound(
                f"there is no session {short_repr(filter_.session)}.{suggestion(filter_.session, map(str, latest))}"
            )
        latest = {filter_.session: known.at} if known else {}
    last_events: dict[str | None, int] = {}
    for name, event_type, number, at in listing.count_by_session(ctx, filter_._replace(kinds=("event",))):
        types[name][event_type], last_events[name] = number, at
    if filter_.session is None:
        # A session belongs to the period of its events, even if they were imported or logged later.
        latest = {name: at for name, at in latest.items() if name not in types and not _has_events(ctx, filter_, name)}
    return types, latest | last_events


def _has_events(ctx: Context, filter_: Filter, session: str | None) -> bool:
    """True if the session has an event, at any time."""
    return listing.count(ctx, Filter(filter_.homes, ("event",), session=session), 1)[0] > 0


def _days(ctx: Context, events: Filter) -> dict[date, Counter[str]]:
    days: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for at, event_type, number in listing.count_by_period(ctx, events, _TIME_BUCKET):
        days[local_time(at).date()][event_type] += number
    return dict(days)
