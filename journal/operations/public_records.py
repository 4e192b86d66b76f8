"""Records as the Python API gives them: whole, and with nothing of how they are stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from journal.context import Context
from journal.conversations.model import Exchange
from journal.operations import reading
from journal.records import bodies, listing, model, projects, standing
from journal.records.model import Kind, Scope
from journal.util import times

_BATCH = 200


@dataclass(frozen=True, kw_only=True)
class Trust:
    """What outcomes say of a lesson."""

    score: float
    label: str
    successes: int
    failures: int
    neutrals: int


@dataclass(frozen=True, kw_only=True)
class Record:
    """A record as it was when it was read. docs/python.md says what each attribute holds for each kind."""

    ref: str
    kind: Kind
    text: str
    title: str
    name: str | None
    namespace: str | None
    project: str
    scope: Scope
    status: str | None
    type: str | None
    session: str | None
    author: str | None
    tags: tuple[str, ...]
    files: tuple[str, ...]
    conversation: str | None
    branch: str | None
    commits: tuple[str, ...]
    at: datetime
    created: datetime
    updated: datetime
    replaced_by: str | None
    priority: int | None
    after: tuple[str, ...]
    until: str | None
    claimed_by: str | None
    trust: Trust | None
    shared: str | None
    automatic: bool
    forgotten: bool


def get(ctx: Context, ref: str, *, forgotten: bool = False) -> Record:
    """Return the record that has this ref, start of a ref, key or name."""
    with ctx.db.read():
        return public(ctx, reading.get(ctx, ref, forgotten=forgotten))


def iterate(ctx: Context, selection: reading.Selection) -> Iterator[Record]:
    """Yield every record of a list. No transaction stays open between two of them, so the caller may write."""
    # A document may be huge, so only one is held at a time.
    size = 1 if selection.kinds[0] == "document" else _BATCH
    with ctx.db.read():  # the order is settled now, since a write moves a record within it
        ids = listing.page_ids(ctx, reading.with_failed_runs(ctx, selection), -1)
    for start in range(0, len(ids), size):
        with ctx.db.read():
            stored = listing.among(ctx, reading.with_failed_runs(ctx, selection), ids[start : start + size])
            batch = [public(ctx, record) for record in reading.as_listed(selection, stored)]
        yield from batch


def public(ctx: Context, record: model.Record) -> Record:
    """Return a stored record as programs get it. It needs the caller's transaction."""
    captured, facts = Exchange(record), standing.of(ctx, record, check_files=False)
    counts = {name: getattr(facts.evidence, name) for name in ("score", "successes", "failures", "neutrals")}
    return Record(
        ref=record.ref,
        kind=record.kind,
        text=bodies.read(ctx, record),
        title=record.title,
        name=None if record.kind == "event" else record.name,
        namespace=record.namespace or None,
        project=projects.name_of(ctx.db, record.project) or "",
        scope=record.scope,
        status=record.status,
        type=record.type,
        session=record.session,
        author=record.author,
        tags=record.tags,
        files=tuple(record.details.get("files", ())),
        conversation=captured.conversation or None,
        branch=captured.branch or None,
        commits=tuple(captured.commits),
        at=times.to_datetime(record.at),
        created=times.to_datetime(record.created),
        updated=times.to_datetime(record.updated),
        replaced_by=record.successor,
        priority=record.priority,
        after=tuple(record.blockers),
        until=record.todo_details.get("until") if record.kind == "todo" else None,
        claimed_by=facts.claimed_by,
        trust=Trust(label=facts.label, **counts) if record.kind == "lesson" else None,
        shared=record.shared_file,
        automatic=bool(record.automatic),
        forgotten=bool(record.forgotten),
    )
