"""Exchanges and plans: the captured events that make up a conversation.

Their refs are derived from the conversation and the user's words. A hook, a transcript and another machine therefore
arrive at the same record, and a tombstone keeps a purged one away.
"""

import json
from collections.abc import Iterator, Mapping
from itertools import count, islice
from math import inf
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, get_args

from journal.context import Context
from journal.records import lookup, store
from journal.records.filters import Filter
from journal.records.model import Record
from journal.util import refs

Role = Literal["user", "correction", "choice", "queued", "agent"]
_Value = TypeVar("_Value")

_LABELS: dict[Role, str] = {
    "user": "User: ",
    "correction": "User, rejecting a step: ",
    "choice": "User, answering: ",
    "queued": "User, meanwhile: ",
    "agent": "Agent: ",
}
_ROLES = get_args(Role)
_GAP = "\n\n"
_BOXES = {"pending": "[ ] ", "in_progress": "[>] ", "completed": "[x] "}
_KEY_LETTERS = 200
_MAX_SCANNED = 3000
# Word for word as in the index. It cuts out details["conversation"], an id in which JSON has nothing to escape.
_IN_CONVERSATION = """INDEXED BY by_conversation WHERE automatic = 1 AND instr(details, '"conversation":"')
    AND substr(details, instr(details, '"conversation":"') + 16,
        instr(substr(details, instr(details, '"conversation":"') + 16), '"') - 1) = ?"""


class Origin(TypedDict, total=False):
    """The details that every record of a conversation has."""

    conversation: str  # the host's name, a colon and the host's own id
    worktree: str
    branch: str
    one_shot: bool  # a script started the conversation, not a person


class ExchangeDetails(Origin, total=False):
    parts: list[tuple[Role, int]]  # who speaks in the text, and how many characters
    files: list[str]
    commands: dict[str, bool | None]  # builds and tests, and whether each passed when it last ran
    starts: list[str]  # the outlines of the commands that ran, for trying a guard on the past
    commits: list[str]
    ran: bool  # a command ran that may have changed files
    hooked: bool  # hooks learned its errors, so a transcript must not count them again


class Part(NamedTuple):
    role: Role
    text: str


class PlanStep(NamedTuple):
    id: str
    status: str
    text: str


class Exchange:
    """An exchange's record, taken apart. An imported record can hold anything, so what is malformed is left out."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.conversation, self.worktree = _detail(record, "conversation", str), _detail(record, "worktree", str)
        self.branch = _detail(record, "branch", str)
        get = record.details.get
        self.is_one_shot, self.ran, self.hooked = get("one_shot") is True, get("ran") is True, get("hooked") is True
        self.files, self.starts, self.commits = _texts(get("files")), _texts(get("starts")), _texts(get("commits"))
        self.commands: dict[str, bool | None] = {
            command: passed
            for command, passed in _detail(record, "commands", dict).items()
            if passed is None or isinstance(passed, bool)
        }
        self.parts = list(_parts(record)) if record.text else []

    @property
    def request(self) -> str:
        """What the user asked, or "" for a turn that the user didn't start."""
        return self.parts[0].text if self.parts and self.parts[0].role == "user" else ""

    @property
    def answer(self) -> str:
        """The agent's last answer, or "" if none has come."""
        return next((part.text for part in reversed(self.parts) if part.role == "agent"), "")

    def save(self, ctx: Context) -> None:
        """Store it as it is now."""
        own: ExchangeDetails = {
            "parts": [(part.role, len(part.text)) for part in self.parts],
            "files": self.files,
            "commands": self.commands,
            "starts": self.starts,
            "commits": self.commits,
            "ran": self.ran,
            "hooked": self.hooked,
        }
        text = _GAP.join(_LABELS[part.role] + part.text for part in self.parts)
        details = {key: value for key, value in {**self.record.details, **own}.items() if value}
        details["parts"] = [list(part) for part in own["parts"]]  # as JSON gives them back, to compare equal
        self.record = put(ctx, self.record, text, details)


def draft(ctx: Context, event_type: str, ref: str, origin: Origin, at: int, session: str | None = None) -> Record:
    """Return a captured event that is not stored yet."""
    record = Record("event", ctx.project, ctx.project, status="active", type=event_type, automatic=1, session=session)
    return record._replace(ref=ref, created=at, updated=at, details=origin)


def put(ctx: Context, record: Record, text: str, details: Mapping[str, Any]) -> Record:
    """Store a draft, or change a stored record."""
    if record.id:
        return store.revise(ctx, record, text=text, details=details)
    return store.create(ctx, record._replace(text=text, details=details))


def key_of(text: str) -> str:
    """Return what identifies a text, whichever way a host spaced it or what it appended."""
    return "".join(islice(filter(str.isalnum, text), _KEY_LETTERS)) or text[:_KEY_LETTERS]


def refs_for(conversation: str, event_type: str, text: str = "") -> Iterator[str]:
    """Yield the refs of the first, the second and each later time that the text comes in the conversation."""
    key = key_of(text)
    return (f"e-{refs.quick_id(f'{number} {event_type} {conversation} {key}')}" for number in count())


def plan(ctx: Context, conversation: str) -> Record | None:
    """Return the conversation's plan, unless it was forgotten."""
    record = lookup.by_ref(ctx, next(refs_for(conversation, "plan")))
    return record if record and not record.forgotten else None


def steps_of(record: Record) -> list[PlanStep]:
    """Return a plan's steps, from its text of one line for each."""
    statuses = {box: status for status, box in _BOXES.items()}
    lines = zip(_detail(record, "steps", list), record.text.split("\n"), strict=False)
    return [PlanStep(str(ident), statuses.get(line[:4], "pending"), line[4:]) for ident, line in lines]


def put_plan(ctx: Context, record: Record, steps: list[PlanStep]) -> None:
    text = "\n".join(_BOXES[step.status] + step.text for step in steps)
    put(ctx, record, text, {**record.details, "steps": [step.id for step in steps]})


def of_conversation(
    ctx: Context, conversation: str, limit: int, *, oldest_first: bool = False, among: Filter | None = None
) -> list[Exchange]:
    """Return the newest or the oldest of a conversation's exchanges in this project or a filter, from that end on."""
    order = "at, id" if oldest_first else "at DESC, id DESC"
    where, values = (among or Filter((ctx.project,), bulk=True)).sql()
    clauses = f"{_IN_CONVERSATION} AND type = 'exchange' AND {where} ORDER BY {order} LIMIT ?"
    return list(map(Exchange, lookup.select(ctx, clauses, (conversation, *values, limit))))


def records_of(ctx: Context, conversation: str) -> list[Record]:
    """Return all that was captured of a conversation, forgotten or not, oldest first."""
    return lookup.select(ctx, f"{_IN_CONVERSATION} ORDER BY at, id", (conversation,))


def of_turn(ctx: Context, exchange: Record) -> list[Record]:
    """Return what else was captured in an exchange's turn: its errors, plan, reports, summaries and later answers."""
    found, until = [], inf
    for record in records_of(ctx, Exchange(exchange).conversation):
        if (record.at, record.id) <= (exchange.at, exchange.id) and record.type != "plan":
            continue
        if record.type == "exchange" and Exchange(record).request:
            until = record.at
            break
        found.append(record)
    return [one for one in found if any(exchange.at <= at < until for at in (one.at, one.updated))]


def onward(ctx: Context, record: Record, filter_: Filter, limit: int) -> list[Exchange]:
    """Return an exchange and those that follow it in its conversation, as far as they pass the filter."""
    where, values = filter_._replace(types=("exchange",), since=record.at, bulk=True).sql()
    clauses = f"{_IN_CONVERSATION} AND {where} ORDER BY at, id LIMIT ?"
    return list(map(Exchange, lookup.select(ctx, clauses, (Exchange(record).conversation, *values, limit))))


def conversations_of(ctx: Context, ids: list[int]) -> dict[int, str]:
    """Return the conversation of each of these records that has one, by id."""
    rows = ctx.db.rows(
        "SELECT id, json_extract(details, '$.conversation') FROM records WHERE id IN (SELECT value FROM json_each(?))",
        (json.dumps(ids),),
    )
    return {record: conversation for record, conversation in rows if isinstance(conversation, str)}


def ids_before(ctx: Context, conversation: str, at: int, record: int, limit: int) -> list[int]:
    """Return the ids of the exchanges that come just before a record in its conversation, nearest first."""
    clauses = f"{_IN_CONVERSATION} AND type = 'exchange' AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT ?"
    return ctx.db.column(f"SELECT id FROM records {clauses}", (conversation, at, record, limit))


def except_since(filter_: Filter, conversation: str, at: int) -> Filter:
    """Narrow a filter to leave out what one conversation has said from a time on."""
    return filter_.where("at < ? OR json_extract(details, '$.conversation') IS NOT ?", at, conversation)


def activity(
    ctx: Context, limit: int, *, one_shot: bool = False, worktree: str | None = None, since: int = 0
) -> list[Exchange]:
    """Return the latest exchanges of people, or of scripts, newest first and without their text."""
    rows = ctx.db.rows(
        "SELECT at, details FROM (SELECT at, details FROM records INDEXED BY automatic_by_time WHERE automatic = 1 "
        "AND home = ? AND type = 'exchange' AND NOT forgotten AND at >= ? ORDER BY at DESC LIMIT ?) "
        """WHERE (instr(details, '"one_shot":true') > 0) = ? AND instr(details, ?) LIMIT ?""",
        (ctx.project, since, _MAX_SCANNED, one_shot, f'"worktree":"{worktree}"' if worktree else "{", limit),
    )
    return [Exchange(Record("event", 0, 0, at=at, details=json.loads(details))) for at, details in rows]


def that_made(ctx: Context, commit: str) -> list[Record]:
    """Return the exchanges in which git printed the start of this hash for a new commit."""
    found = lookup.select(
        ctx,
        "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = 'exchange' AND NOT forgotten "
        "AND instr(details, ?)",
        (ctx.project, f'"{commit[:7]}'),
    )
    return [record for record in found if commit.startswith(tuple(Exchange(record).commits))]


def every_without_text(ctx: Context) -> Iterator[Exchange]:
    """Yield each of the project's exchanges."""
    rows = ctx.db.execute(
        "SELECT coalesce(details, '{}') FROM records INDEXED BY automatic_by_time "
        "WHERE automatic = 1 AND home = ? AND type = 'exchange' AND NOT forgotten",
        (ctx.project,),
    )
    return (Exchange(Record("event", 0, 0, details=json.loads(details))) for (details,) in rows)


def _detail(record: Record, key: str, expected: type[_Value]) -> _Value:
    value = record.details.get(key)
    return value if isinstance(value, expected) else expected()


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _parts(record: Record) -> Iterator[Part]:
    position = 0
    for part in _detail(record, "parts", list):
        match part:
            case [role, int(length)] if role in _ROLES:
                position += len(_LABELS[role])
                yield Part(role, record.text[position : position + length])
                position += length + len(_GAP)
