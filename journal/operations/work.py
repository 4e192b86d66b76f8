"""Gathers the work of a period: its sessions, conversations and failed commands, and how much happened when."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from journal.context import Context
from journal.conversations import open_ends
from journal.conversations import store as conversations
from journal.conversations.model import Exchange, Role
from journal.conversations.reading import title
from journal.errors import NotFound, short_repr, suggestion
from journal.operations import entries
from journal.operations.entries import Entry, Listing
from journal.operations.reading import View
from journal.records import events, filters, listing, lookup
from journal.records.filters import Filter
from journal.text.words import Excerpt, both_ends
from journal.util import times

_REQUEST = 800
_ANSWER = 1600
_LAST_ANSWER = 4000
_MAX_PARTS = 6
_DIAGNOSTIC = 600
# An agent often writes a checkpoint just before it answers. Only an answer that comes later than this outdates it.
_WRAPPING_UP = 15 * times.MINUTE
# Every time zone's day starts at a multiple of this.
_TIME_BUCKET = 15 * times.MINUTE


class Turn(NamedTuple):
    """An exchange: what the user and the agent said, in order."""

    ref: str
    at: int  # when it ended
    parts: list[tuple[Role, Excerpt]]
    files: list[str]
    commits: list[str]


class Conversation(NamedTuple):
    """A conversation's newest exchanges, newest first, and the one that named its task."""

    id: str
    title: str
    session: str | None  # the last that it worked in
    branch: str
    opening: Turn
    turns: list[Turn]
    total: int
    command: str  # lists the exchanges that are left out


class Session(NamedTuple):
    """A session, or with no name the events that belong to none."""

    name: str | None
    entry: Entry | None  # none if its record is gone
    at: int
    checkpoint: Entry | None
    is_outdated: bool  # work went on after the checkpoint
    events: Listing  # newest first, with the checkpoint
    types: Counter[str]  # of its events that stand
    last_turn: Turn | None


class FailedCommand(NamedTuple):
    """An error, however often it came, as it last did."""

    ref: str  # of the exchange
    at: int
    job: str
    error: str
    runs: int
    is_failing: bool


class _Activity(NamedTuple):
    exchanges: int
    at: int
    ref: str  # of the last exchange
    session: str | None


class Overview:
    """The work that a view covers. It holds for the caller's transaction."""

    def __init__(self, ctx: Context, view: View) -> None:
        self._ctx, self._view = ctx, view
        self._events = view.narrow(Filter(filters.homes(ctx), ("event",)))
        self._exchanges = conversations.overlapping(ctx, self._events.exchanges())
        self._by_session: dict[str | None, _Activity] = {}
        found: dict[str, _Activity] = {}
        for conversation, session, number, at, ref in listing.count_by_conversation(ctx, self._exchanges):
            earlier = found.pop(conversation, _Activity(0, at, ref, None))
            latest = _Activity(earlier.exchanges + number, at, ref, session or earlier.session)
            found[conversation] = self._by_session[session] = latest
        self._by_conversation = dict(reversed(found.items()))
        self._types: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        for name, event_type, number, _ in listing.count_by_session(ctx, self._events._replace(statuses=("active",))):
            self._types[name][event_type] = number
        every_session = Filter((ctx.project,), ("session",))
        self._sessions = {str(one.name): one for one in listing.every(ctx, every_session)}
        self._session_times = self._find_sessions()

    @property
    def conversation_count(self) -> int:
        return len(self._by_conversation)

    @property
    def session_count(self) -> int:
        """How many of the sessions have a record, as those that `journal session list` gives do."""
        return len(self._session_times.keys() & self._sessions.keys())

    def conversations(self, limits: list[int]) -> list[Conversation]:
        """Return the newest conversations, one for each limit, with no more exchanges than that."""
        return [self._conversation(name, limit) for name, limit in zip(self._by_conversation, limits, strict=False)]

    def sessions(self, limits: list[int]) -> list[Session]:
        """Return a session for each limit, with about that many events. The last to be worked in comes first."""
        names = sorted(self._session_times, key=lambda name: -self._session_times[name])
        return [self._session(name, limit) for name, limit in zip(names, limits, strict=False)]

    def outside_sessions(self, limit: int) -> Session | None:
        """Return the events of no session, such as imported ones, but for the types that have lists of their own."""
        others = listing.without_session(self._events._replace(without_types=("error", "decision", "failure")))
        newest = None if self._view.session else listing.first(self._ctx, others)
        if newest is None:
            return None
        found = self._timeline(None, others, newest.at, limit)
        # The first format kept conversations as checkpoints of no session, so any later conversation outdates those.
        went_on = any(activity.at > newest.at for activity in self._by_conversation.values())
        return found._replace(is_outdated=found.is_outdated or went_on)

    def failed_commands(self, limit: int) -> list[FailedCommand]:
        """Return the errors of the latest failed runs. Those that still fail lead, and then the newest."""
        ctx, view, by_error = self._ctx, self._view, defaultdict(list)
        for run in conversations.failures(ctx, 10 * limit, since=view.since, until=view.until):
            if not view.session or run.conversation in self._by_conversation:
                by_error[run.error].append(run)
        failing, found = {one.run.error for one in open_ends.failing(ctx)}, []
        for last, *earlier in islice(by_error.values(), limit):
            record = lookup.by_id(ctx, last.record)
            ref, error = conversations.exchange_of(ctx, record).ref, open_ends.error_of(record, last)[:_DIAGNOSTIC]
            runs = len({(one.record, one.step) for one in (last, *earlier)})
            found += [FailedCommand(ref, last.at, last.command, error, runs, last.error in failing)] * (
                record.type != "error"
            )
        return sorted(found, key=lambda one: not one.is_failing)

    def activity(self) -> Iterator[tuple[int, str, int]]:
        """Yield (time, type, count) of events and exchanges, in stretches that never span a local midnight."""
        sources = (self._events, self._exchanges)
        return chain.from_iterable(listing.count_by_period(self._ctx, source, _TIME_BUCKET) for source in sources)

    def _find_sessions(self) -> dict[str, int]:
        """Return when each session of the view was last worked in."""
        ctx, wanted = self._ctx, self._view.session
        # A conversation stands by itself where its session is gone. Written events need a session to be shown in.
        named = {*self._sessions, wanted}
        worked = {name: activity.at for name, activity in self._by_session.items() if name and name in named}
        for name, _, _, at in listing.count_by_session(ctx, self._events):
            if name:
                worked[name] = max(at, worked.get(name, at))
        if wanted is None:
            every = self._events._replace(kinds=("session",))
            # A session belongs to the period of its events, even if they were imported or logged later.
            begun = (one for one in listing.every(ctx, every) if one.name not in worked)
            return {str(one.name): one.at for one in begun if not self._has_events(one.name)} | worked
        if known := self._sessions.get(wanted):
            return {wanted: known.at} | worked
        if not (worked or self._has_events(wanted)):
            raise NotFound(f"there is no session {short_repr(wanted)}.{suggestion(wanted, self._sessions)}")
        return worked

    def _has_events(self, session: str | None) -> bool:
        return listing.first(self._ctx, Filter(self._events.homes, ("event",), session=session)) is not None

    def _conversation(self, name: str, limit: int) -> Conversation:
        ctx, activity = self._ctx, self._by_conversation[name]
        newest = conversations.exchanges(ctx, name, limit, among=self._exchanges)
        first = conversations.exchanges(ctx, name, open_ends.OPENING_REQUESTS, oldest_first=True, among=self._exchanges)
        span = self._view._replace(since=first[0].record.at, until=newest[-1].record.at)
        return Conversation(
            name,
            title(open_ends.Thread(ctx, whole)) if (whole := conversations.get(ctx, name)) else "",
            activity.session,
            newest[0].branch,
            _turn(open_ends.opening(first), _ANSWER),
            [_turn(one, _ANSWER if place else _LAST_ANSWER) for place, one in enumerate(newest)],
            activity.exchanges,
            span.list_command("event", "exchange"),
        )

    def _session(self, name: str, limit: int) -> Session:
        ctx = self._ctx
        session = self._timeline(name, self._events._replace(session=name), self._session_times[name], limit)
        record = self._sessions.get(name)
        session = session._replace(entry=record and entries.describe(ctx, record))
        last = lookup.by_ref(ctx, self._by_session[name].ref) if name in self._by_session else None
        if last is None:
            return session
        turn = _turn(Exchange(last), _ANSWER)
        went_on = bool(session.checkpoint and max(last.at, turn.at - _WRAPPING_UP) > session.checkpoint.record.at)
        return session._replace(at=max(session.at, turn.at), is_outdated=session.is_outdated or went_on, last_turn=turn)

    def _timeline(self, name: str | None, own: Filter, at: int, limit: int) -> Session:
        ctx = self._ctx
        last = events.latest(ctx, own._replace(types=("checkpoint",), statuses=("active",)))
        notable = [listing.page(ctx, own._replace(types=(sort,)), limit) for sort in ("milestone", "failure")]
        found = {one.id: one for one in chain(listing.page(ctx, own, limit), *notable, last)}
        ordered = sorted(found.values(), key=lambda one: (one.at, one.id), reverse=True)
        shown = [entries.describe(ctx, event) for event in ordered]
        checkpoint = next((entry for entry in shown if last and entry.record.id == last[0].id), None)
        later = ordered[: ordered.index(last[0])] if last else []
        command = self._view._replace(session=name).list_command("event")
        return Session(
            name,
            None,
            at,
            checkpoint,
            any(event.type != "checkpoint" for event in later),
            Listing(shown, entries.total(ctx, own), command),
            self._types[name] if name else Counter(),
            None,
        )


def _turn(exchange: Exchange, answer_size: int) -> Turn:
    """Return the exchange with its request and its last few parts. Of the agent's answers only the last counts."""
    answers = [part for part in exchange.parts if part.role == "agent"]
    said = [part for part in exchange.parts if part.is_users or part in answers[-1:]]
    parts = [
        (role, both_ends(text, answer_size if role == "agent" else _REQUEST))
        for role, text, _ in said[:1] + said[1:][-_MAX_PARTS:]
    ]
    return Turn(exchange.record.ref, exchange.ended, parts, exchange.files, exchange.commits)
