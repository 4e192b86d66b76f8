"""Chooses what the page shows. Every part has a limit, and knows how much it left out."""

from collections import Counter, defaultdict
from datetime import date, datetime
from itertools import islice
from typing import NamedTuple

from journal.context import Workspace
from journal.errors import NotFound, short_repr, suggestion
from journal.records import bodies, evidence, filters, listing, lookup, sessions, todos, trust
from journal.records.filters import Filter
from journal.records.model import RETIRED, Record
from journal.util import times

MOST_SESSIONS = 200
# The newest events of any type, as many again of the key types, and the last few of every session.
MOST_EVENTS = 1000
LAST_OF_A_SESSION = 5
MOST_OF_A_LIST = 300
MOST_CHARACTERS = 2000
KEY_TYPES = ("decision", "failure", "checkpoint", "milestone")
# Every time zone's day starts at a multiple of this.
_SLOT = 15 * times.MINUTE


class Narrowing(NamedTuple):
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
    entries: list[Entry]
    total: int


class Session(NamedTuple):
    name: str | None
    entry: Entry | None  # none for events with no session, or whose session is gone
    checkpoint: Entry | None
    events: list[Entry]  # oldest first
    types: Counter[str]
    at: int


class Contents(NamedTuple):
    project: str
    now: int
    narrowing: Narrowing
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


def gather(ws: Workspace, narrowing: Narrowing) -> Contents:
    """Call inside one read transaction, so that the counts and the lists agree."""
    among = Filter(filters.homes(ws), session=narrowing.session, since=narrowing.since, until=narrowing.until)
    listed, session_total = _sessions(ws, among)
    # What is still to do matters however long ago it was noted.
    any_age = among._replace(kinds=("todo",), since=None, until=None)
    lessons = among._replace(kinds=("lesson",))
    return Contents(
        ws.project_name,
        ws.clock.now(),
        narrowing,
        listed,
        session_total,
        _days(ws, among._replace(kinds=("event",))),
        {
            "In progress": _part(ws, any_age._replace(statuses=("in_progress",))),
            "Ready": _part(ws, todos.ready(ws, any_age)._replace(statuses=("pending",))),
            "Blocked": _part(ws, todos.blocked(any_age)._replace(statuses=("pending",))),
            "Completed": _part(ws, among._replace(kinds=("todo",), statuses=("completed",)), "updated DESC"),
        },
        _part(ws, lessons._replace(statuses=("active",)), "score DESC, at DESC"),
        _part(ws, lessons._replace(statuses=RETIRED)),
        *(_part(ws, among._replace(kinds=(kind,))) for kind in ("fact", "document", "note")),
    )


def local(at: int) -> datetime:
    """The time in this machine's zone, or in UTC where the platform cannot say."""
    moment = times.to_datetime(at)
    try:
        return moment.astimezone()
    except (OverflowError, OSError, ValueError):
        return moment


def _part(ws: Workspace, chosen: Filter, order: str | None = None) -> Part:
    if order:
        ids = listing.ids_by(ws, chosen, order, MOST_OF_A_LIST)
        entries = [_entry(ws, lookup.by_id(ws, record)) for record in ids]
    else:
        entries = _first(ws, chosen, MOST_OF_A_LIST)
    return Part(entries, len(entries) if len(entries) < MOST_OF_A_LIST else listing.count(ws, chosen, 1 << 62)[0])


def _first(ws: Workspace, chosen: Filter, most: int) -> list[Entry]:
    return [_entry(ws, record) for record in islice(listing.every(ws, chosen, batch=min(most, 100)), most)]


def _entry(ws: Workspace, record: Record) -> Entry:
    related = todos.open_blockers(ws, record) if record.kind == "todo" else []
    if record.status == "superseded" and record.successor:
        successor = lookup.by_ref(ws, record.successor)
        related = [successor] if successor and not successor.forgotten else []
    entry = Entry(_cut(ws, record), record.size, tuple(_cut(ws, other) for other in related))
    if record.kind == "lesson":
        return entry._replace(evidence=evidence.of(ws.db, record), label=evidence.label(ws.db, record))
    if record.status == "in_progress" and not todos.is_held(ws, record):
        return entry._replace(label="claim lapsed")
    return entry


def _cut(ws: Workspace, record: Record) -> Record:
    title = record.title if len(record.title) <= MOST_CHARACTERS else record.title[:MOST_CHARACTERS] + "…"
    return record._replace(title=title, text=bodies.read_or_empty(ws.db, record, 0, MOST_CHARACTERS))


def _sessions(ws: Workspace, among: Filter) -> tuple[list[Session], int]:
    events = among._replace(kinds=("event",))
    types, latest = _census(ws, among)
    names = sorted(latest, key=lambda name: -latest[name])[:MOST_SESSIONS]
    newest = _first(ws, events, MOST_EVENTS) + _first(ws, events._replace(types=KEY_TYPES), MOST_EVENTS)
    newest += [e for name in names if name for e in _first(ws, events._replace(session=name), LAST_OF_A_SESSION)]
    timelines: defaultdict[str | None, dict[int, Entry]] = defaultdict(dict)
    for entry in sorted(newest, key=lambda entry: (entry.record.at, entry.record.id)):
        timelines[entry.record.session][entry.record.id] = entry
    checkpoints = events._replace(types=("checkpoint",), statuses=("active",))
    chosen = []
    for name in names:
        record = None if name is None else sessions.find(ws, name)
        checkpoint = None if name is None else next(iter(_first(ws, checkpoints._replace(session=name), 1)), None)
        timeline = list(timelines[name].values())
        chosen.append(Session(name, record and _entry(ws, record), checkpoint, timeline, types[name], latest[name]))
    return chosen, len(latest)


def _census(ws: Workspace, among: Filter) -> tuple[defaultdict[str | None, Counter[str]], dict[str | None, int]]:
    """Each session's events by type, and its latest time."""
    types: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    every = listing.every(ws, among._replace(kinds=("session",), session=None))
    latest: dict[str | None, int] = {session.name: session.at for session in every}
    if among.session is not None:
        known = sessions.find(ws, among.session)
        if known is None and not _has_events(ws, among, among.session):
            raise NotFound(
                f"there is no session {short_repr(among.session)}.{suggestion(among.session, map(str, latest))}"
            )
        latest = {among.session: known.at} if known else {}
    last_events: dict[str | None, int] = {}
    for name, event_type, number, at in listing.count_by_session(ws, among._replace(kinds=("event",))):
        types[name][event_type], last_events[name] = number, at
    if among.session is None:
        # A session belongs to the period of its events, even if they were imported or logged later.
        latest = {name: at for name, at in latest.items() if name not in types and not _has_events(ws, among, name)}
    return types, latest | last_events


def _has_events(ws: Workspace, among: Filter, session: str | None) -> bool:
    """Whether it has any, at any time."""
    return listing.count(ws, Filter(among.homes, ("event",), session=session), 1)[0] > 0


def _days(ws: Workspace, events: Filter) -> dict[date, Counter[str]]:
    days: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for at, event_type, number in listing.count_by_period(ws, events, _SLOT):
        days[local(at).date()][event_type] += number
    return dict(days)
