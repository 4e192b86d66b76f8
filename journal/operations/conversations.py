"""Conversations as programs and people get them: listed, and whole."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from journal.context import Context
from journal.conversations import model, reading, store
from journal.conversations.open_ends import Thread
from journal.errors import NotFound, short_repr
from journal.operations.reading import check_choice, period
from journal.records import boundaries, filters, projects
from journal.records.filters import Filter
from journal.util import times


@dataclass(frozen=True, kw_only=True)
class Step:
    """One thing that was said or done between a request and its answer. The last four are a run's."""

    kind: str
    at: datetime
    text: str
    folder: str | None = None
    status: int | None = None
    passed: bool | None = None
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One message of the user, the steps that followed, and the agent's final answer."""

    ref: str
    started: datetime
    ended: datetime
    branch: str | None
    request: str
    steps: tuple[Step, ...]
    answer: str
    files: tuple[str, ...]
    commits: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """One run of a host."""

    ref: str
    id: str
    title: str
    project: str
    host: str
    folder: str | None
    branch: str | None
    started: datetime
    ended: datetime
    length: int  # in exchanges
    is_one_shot: bool
    _read: Callable[[], tuple[Exchange, ...]] = field(repr=False, compare=False)

    @cached_property
    def exchanges(self) -> tuple[Exchange, ...]:
        """Its exchanges from the oldest, which are read when they are first asked for."""
        return self._read()


class Choice(NamedTuple):
    since: str | None = None
    until: str | None = None
    branch: str | None = None
    host: str | None = None
    scope: str = "auto"


def listed(ctx: Context, choice: Choice, limit: int | None, skip: int = 0) -> tuple[list[Conversation], int]:
    """Return conversations that overlap the period, the last to have ended first, and how many there are."""
    with ctx.db.read():
        check_choice(ctx, None, choice.since, choice.until)
        start, end = period(ctx, choice.since, choice.until)
        homes = filters.homes(ctx, choice.scope)
        found = store.latest(ctx, -1, projects=homes, since=start, until=end, branch=choice.branch, host=choice.host)
        return [described(ctx, one) for one in found[skip:][:limit]], len(found)


def find(ctx: Context, given: str) -> model.Conversation:
    """Return the conversation that has this ref or id, or that holds this record. It needs the caller's transaction."""
    ident = store.id_of(ctx, given)
    found = store.get(ctx, ident) or store.get(ctx, ident, anywhere=True)
    if found is None:
        raise NotFound(f"every exchange of the conversation {short_repr(given)} is forgotten")
    boundaries.check_within(ctx, Thread(ctx, found).last.record._replace(ref=found.ref))
    return found


def get(ctx: Context, given: str) -> Conversation:
    with ctx.db.read():
        return described(ctx, find(ctx, given))


def described(ctx: Context, found: model.Conversation) -> Conversation:
    thread = Thread(ctx, found)
    return Conversation(
        ref=found.ref,
        id=found.id,
        title=reading.title(thread),
        project=projects.name_of(ctx.db, found.project) or "",
        host=found.host,
        folder=thread.first[0].folder or None,
        branch=found.branch or None,
        started=times.to_datetime(found.started),
        ended=times.to_datetime(found.ended),
        length=found.exchanges,
        is_one_shot=bool(found.is_one_shot),
        _read=lambda: _exchanges(ctx, found),
    )


def _exchanges(ctx: Context, conversation: model.Conversation) -> tuple[Exchange, ...]:
    with ctx.db.read():
        turns = store.exchanges(ctx, conversation.id, -1, oldest_first=True, among=Filter((conversation.project,)))
        return tuple(_exchange(ctx, turn) for turn in turns)


def _exchange(ctx: Context, turn: model.Exchange) -> Exchange:
    moments = reading.moments(ctx, turn)[bool(turn.request) :]
    answers = [moment for moment in moments if moment.kind == "agent"]
    return Exchange(
        ref=turn.record.ref,
        started=times.to_datetime(turn.record.at),
        ended=times.to_datetime(turn.ended),
        branch=turn.branch or None,
        request=turn.request,
        steps=tuple(_step(moment) for moment in moments if not (answers and moment is answers[-1])),
        answer=turn.answer,
        files=tuple(turn.files),
        commits=tuple(turn.commits),
    )


def _step(moment: reading.Moment) -> Step:
    run = moment.step if moment.step and moment.kind == "run" else model.Step("run", 0, "", folder=None)
    at = times.to_datetime(moment.at)
    return Step(
        kind=moment.kind,
        at=at,
        text=moment.text,
        folder=run.folder,
        status=run.status,
        passed=run.passed,
        error=run.error,
    )
