"""Finds conversations and what they hold, and stores their records."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from typing import Any

from journal.context import Context
from journal.conversations import model
from journal.conversations.model import Conversation, Exchange, Origin, Step
from journal.conversations.tables import RUN, Run
from journal.errors import Ambiguous, NotFound, short_repr
from journal.records import lookup, store
from journal.records.filters import Filter, marks
from journal.records.model import AT_CAPTURE, RULES_VERSION, Record
from journal.util import refs

_IN = "INDEXED BY by_conversation WHERE conversation = ?"
_EXCHANGES = f"{_IN} AND type = 'exchange' AND forgotten = 0"


def latest(
    ctx: Context,
    limit: int,
    *,
    projects: Sequence[int] | None = None,
    worktree: str | None = None,
    branch: str | None = None,
    host: str | None = None,
    is_one_shot: bool | None = None,
    since: int | None = None,
    until: int | None = None,
    start: Conversation | None = None,
    backwards: bool = False,
) -> list[Conversation]:
    """Return the conversations that ended last, of this project unless others are named. Each choice must hold.

    With `start`, the list goes on from that one. `backwards` gives those before it instead, the nearest first.
    """
    chosen = {
        "worktree = ?": worktree,
        "? IN (branch, first_branch)": branch,
        "instr(id, ? || ':') = 1": host,
        "is_one_shot = ?": is_one_shot,
        "ended >= ?": since,
        "position >= ?": since,  # for the index
        "started <= ?": until,
    }
    given = {clause: value for clause, value in chosen.items() if value is not None}
    projects = [ctx.project] if projects is None else projects
    clauses, values = " AND ".join([f"project IN ({marks(projects)})", *given]), [*projects, *given.values()]
    if start:
        clauses += (
            " AND position >= ? AND (position > ? OR id < ?)"
            if backwards
            else " AND position <= ? AND (position < ? OR id >= ?)"
        )
        values += [start.position, start.position, start.id]
    order = "position, id DESC" if backwards else "position DESC, id"
    return _conversations(ctx, f"{clauses} ORDER BY {order} LIMIT ?", *values, limit)


def after(ctx: Context, earlier: Conversation, limit: int) -> list[Conversation]:
    """Return the next conversations on the same branch, or in the same worktree where there is no branch."""
    place = "? IN (branch, first_branch)" if earlier.branch else "worktree = ?"
    clauses = f"project = ? AND position > ? AND {place} ORDER BY position, id LIMIT ?"
    return _conversations(ctx, clauses, earlier.project, earlier.position, earlier.branch or earlier.worktree, limit)


def get(ctx: Context, conversation: str, *, anywhere: bool = False) -> Conversation | None:
    """Return the conversation that has this id in this project, or in any."""
    return next(iter(_conversations(ctx, "id = ? AND (? OR project = ?)", conversation, anywhere, ctx.project)), None)


def is_ref(text: str) -> bool:
    """True for what looks like a conversation's ref, or the start of one."""
    return text.lower().startswith("c-") and refs.is_prefix(f"e{text[1:].lower()}")


def ids_like(ctx: Context, text: str) -> set[str]:
    """Return the conversations that have this id, with or without their host's name before it."""
    from journal import hosts

    ids = (text, *(f"{name}:{text}" for name in hosts.ALL_NAMES))
    return {one for one in ids if lookup.first(ctx, _IN, (one,))}


def id_of(ctx: Context, given: str) -> str:
    """Return the id of the conversation that a user means: by its ref, its id, its host's id, or one of its records."""
    text = given.strip()
    if is_ref(text):
        found = {one.id for one in _conversations(ctx, "ref BETWEEN ? AND ?", text.lower(), f"{text.lower()}~")}
    elif refs.is_prefix(text.lower()):
        found = set(filter(None, [lookup.resolve(ctx, text, forgotten=True).conversation]))
    else:
        found = ids_like(ctx, text)
    if len(found) > 1:
        raise Ambiguous(f"{short_repr(given)} could be {', '.join(sorted(map(model.ref_of, found))[:6])}")
    if not found:
        raise NotFound(f"{short_repr(given)} is neither a conversation nor a record of one")
    return found.pop()


def exchanges(
    ctx: Context, conversation: str, limit: int, *, oldest_first: bool = False, among: Filter | None = None
) -> list[Exchange]:
    """Return the newest or the oldest of a conversation's exchanges in this project or a filter, from that end on."""
    order = "at, id" if oldest_first else "at DESC, id DESC"
    where, values = (among or Filter((ctx.project,)))._replace(types=(), bulk=True).sql()
    clauses = f"{_EXCHANGES} AND {where} ORDER BY {order} LIMIT ?"
    return list(map(Exchange, lookup.select(ctx, clauses, (conversation, *values, limit))))


def records_of(ctx: Context, conversation: str) -> list[Record]:
    """Return all that was captured of a conversation, forgotten or not, oldest first."""
    return lookup.select(ctx, f"{_IN} ORDER BY at, id", (conversation,))


def steps(ctx: Context, exchange: Record) -> list[Step]:
    return [step for page in store.pages(ctx, exchange) for _, step in model.steps_in(page)]


def steps_from(ctx: Context, page: Record, place: int, limit: int) -> Iterator[tuple[Record, int, Step]]:
    """Yield a step and those that follow it in its conversation, for so many more pages, with page and place."""
    clauses = f"{_IN} AND type = '{model.PAGE}' AND forgotten = 0 AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?"
    later = lookup.select(ctx, clauses, (page.conversation, page.at, page.id, limit))
    every = ((each, number, step) for each in (page, *later) for number, (_, step) in enumerate(model.steps_in(each)))
    return islice(every, place, None)


def exchange_of(ctx: Context, record: Record) -> Record:
    """Return the exchange whose page this is, or else the record itself."""
    return (record.type == model.PAGE and lookup.by_ref(ctx, str(record.details.get("exchange")))) or record


def reports(ctx: Context, exchange: Record) -> list[Record]:
    """Return the subagents' reports, and the plan, that came in an exchange's turn."""
    following = lookup.first(ctx, f"{_EXCHANGES} AND at > ? ORDER BY at", (exchange.conversation, exchange.at))
    period = (exchange.at, following.at - 1 if following else 1 << 62)
    clauses = f"{_IN} AND type IN ('subagent', 'plan') AND forgotten = 0 AND at BETWEEN ? AND ? ORDER BY at"
    return lookup.select(ctx, clauses, (exchange.conversation, *period))


def of_turn(ctx: Context, exchange: Record) -> list[Record]:
    """Return what else was captured in an exchange's turn: its plan, reports, summaries and later answers."""
    found, until = [], inf
    for record in records_of(ctx, str(exchange.conversation)):
        if record.type == model.PAGE or (
            record.type != "plan" and (record.at, record.id) <= (exchange.at, exchange.id)
        ):
            continue
        if record.type == "exchange" and Exchange(record).request:
            until = record.at
            break
        found.append(record)
    times = ((one, (one.at, model.planned(one) if one.type == "plan" else one.at)) for one in found)
    return [one for one, both in times if any(exchange.at <= at < until for at in both)]


def plan(ctx: Context, conversation: str) -> Record | None:
    """Return the conversation's plan, unless it was forgotten."""
    record = lookup.by_ref(ctx, next(model.refs_for(conversation, "plan")))
    return record if record and not record.forgotten else None


def overlapping(ctx: Context, filter_: Filter) -> Filter:
    """Widen a filter's period to the turns that began before it and ended in it."""
    if filter_.since is None:
        return filter_
    before = Filter(filter_.homes, until=filter_.since - 1)
    spanning = latest(ctx, -1, projects=filter_.homes, since=filter_.since, until=before.until)
    last = (found for one in spanning for found in exchanges(ctx, one.id, 1, among=before))
    if not (long := [one.record for one in last if one.ended >= filter_.since]):
        return filter_
    ids = [record.id for one in long for record in (one, *store.pages(ctx, one))]
    widened = filter_.where("at >= ? OR records.id IN (SELECT value FROM json_each(?))", filter_.since, json.dumps(ids))
    return widened._replace(since=min(one.at for one in long))


def with_failed_runs(errors: Filter, *, as_turns: bool = False) -> Filter:
    """Widen a filter of the events of type "error" to the pages on which a command failed, or to their exchanges."""
    pages = "id IN (SELECT record FROM runs INDEXED BY runs_by_error WHERE error NOTNULL)"
    turns = f"ref IN (SELECT json_extract(details, '$.exchange') FROM records WHERE {pages})"
    widened = errors._replace(types=("error", "exchange" if as_turns else model.PAGE), bulk=True)
    return widened.where(f"type = 'error' OR records.{turns if as_turns else pages}")


def as_error(record: Record) -> Record:
    """Return a page as an event that has only its failed commands and their errors, and any other record as it is."""
    if record.type != model.PAGE or not record.automatic:
        return record
    failed = (step for _, step in model.steps_in(record) if step.passed is False)
    text = "\n\n".join(dict.fromkeys(f"`{step.job}` failed: {step.error}".rstrip(": ") for step in failed))
    return record._replace(type="error", text=text)


def around(ctx: Context, record: Record, limit: int) -> tuple[list[Record], list[Record]]:
    """Return the exchanges just before and just after a record of a conversation, in order."""
    values = (record.conversation, record.project, record.at, record.id, limit)
    before, later = (
        lookup.select(ctx, f"{_EXCHANGES} AND project = ? AND (at, id) {side} (?, ?) ORDER BY {order} LIMIT ?", values)
        for side, order in (("<", "at DESC, id DESC"), (">", "at, id"))
    )
    return before[::-1], later


def ids_before(ctx: Context, conversation: str, at: int, record: int, limit: int) -> list[int]:
    """Return the ids of the exchanges that come just before a record in its conversation, nearest first."""
    clauses = f"{_EXCHANGES} AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT ?"
    return ctx.db.column(f"SELECT id FROM records {clauses}", (conversation, at, record, limit))


def except_since(filter_: Filter, conversation: str, at: int) -> Filter:
    """Narrow a filter to leave out what one conversation has said from a time on."""
    return filter_.where("at < ? OR conversation IS NOT ?", at, conversation)


def that_made(ctx: Context, commit: str) -> list[Record]:
    """Return the exchanges in which git printed the start of this hash for a new commit."""
    found = lookup.select(
        ctx,
        "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = 'exchange' AND NOT forgotten "
        "AND instr(details, ?)",
        (ctx.project, f'"{commit[:7]}'),
    )
    return [record for record in found if commit.startswith(tuple(Exchange(record).commits))]


def open_checks(ctx: Context, place: tuple[str, str] | None = None) -> list[Run]:
    """Return the project's failed checks that no later one covers, or those of a worktree and branch, newest first."""
    here = " AND worktree = ? AND branch = ?" if place else ""
    return list(_runs(ctx, "open_runs", f"is_open{here}", *(place or ())))


def checks(ctx: Context, limit: int) -> list[Run]:
    """Return the project's latest checks, newest first."""
    return list(_runs(ctx, "runs_by_time", "kind <> 'edit' AND kind = 'check'", limit=limit))


def failures(
    ctx: Context, limit: int, *, error: str | None = None, since: int | None = None, until: int | None = None
) -> Iterator[Run]:
    """Yield the project's failed runs, or those with one error, newest first."""
    period = (since or 0, 1 << 62 if until is None else until)
    if error:
        return _runs(ctx, "runs_by_error", "error = ? AND at BETWEEN ? AND ?", error, *period, limit=limit)
    return _runs(ctx, "runs_by_time", "kind <> 'edit' AND error NOTNULL AND at BETWEEN ? AND ?", *period, limit=limit)


def unclear_after(ctx: Context, run: Run, limit: int) -> Iterator[Run]:
    """Yield the latest checks after a run, in its worktree and on its branch, whose result is not known."""
    clauses = "worktree = ? AND branch = ? AND kind = 'unclear' AND at > ?"
    return _runs(ctx, "runs_by_place", clauses, run.worktree, run.branch, run.at, limit=limit)


def last_edit(ctx: Context, worktree: str, branch: str) -> int:
    """Return when a conversation last changed a file in a worktree and on a branch, or 0."""
    clauses = "worktree = ? AND branch = ? AND kind = 'edit'"
    return next((run.at for run in _runs(ctx, "runs_by_place", clauses, worktree, branch, limit=1)), 0)


def draft(ctx: Context, event_type: str, ref: str, origin: Origin, at: int, session: str | None = None) -> Record:
    """Return a captured event that is not stored yet."""
    record = Record("event", ctx.project, ctx.project, status="active", type=event_type, automatic=1, session=session)
    return record._replace(ref=ref, created=at, updated=at, at=at, details=origin)


def put(ctx: Context, record: Record, text: str, details: Mapping[str, Any], **more: Any) -> Record:
    """Store a draft, or change a stored record. What is new in its text must have been cleaned."""
    details = {key: value for key, value in details.items() if key != AT_CAPTURE}
    if ctx.settings.redact and (not record.id or record.details.get(AT_CAPTURE) == RULES_VERSION):
        details[AT_CAPTURE] = RULES_VERSION
    if record.id:
        curated = {key: value for key, value in record.details.items() if key == store.CURATED}
        return store.revise(ctx, record, text=text, details={**details, **curated}, **more)
    return store.create(ctx, record._replace(text=text, details=details, **more))


def _conversations(ctx: Context, clauses: str, *values: object) -> list[Conversation]:
    ctx.db.flush()
    return list(map(Conversation._make, ctx.db.execute(f"SELECT * FROM conversations WHERE {clauses}", values)))


def _runs(ctx: Context, index: str, clauses: str, *values: object, limit: int = -1) -> Iterator[Run]:
    ctx.db.flush()
    query = f"SELECT {RUN} FROM runs INDEXED BY {index} WHERE project = ? AND {clauses} ORDER BY at DESC LIMIT ?"
    return map(Run._make, ctx.db.execute(query, (ctx.project, *values, limit)))
