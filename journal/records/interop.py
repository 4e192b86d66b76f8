"""Queries and id rules that only other tools' contracts need: those of compat/ and of importers/."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal

from journal.context import Context
from journal.records import evidence, listing, lookup, projects, store
from journal.records.filters import Filter
from journal.records.model import Record
from journal.storage import compression

LessonOrder = Literal["most_trusted", "newest"]

_LESSON_ORDERS: dict[LessonOrder, str] = {
    "most_trusted": "score DESC, updated DESC, id DESC",
    "newest": "created DESC, id DESC",
}
# Clients in JavaScript lose larger integers, and the ids after it need room.
_MAX_NUMBER = 2**52


def note_id(title: str, body: str) -> str:
    """Return a note's id. The namespace is no part of it, so equal notes in two namespaces share one."""
    from hashlib import sha256

    return sha256(f"{title}\0{body}".encode()).hexdigest()[:24]


def distinct_names(ctx: Context, filter_: Filter) -> list[str]:
    """Return the names of the matching records, once each and in byte order."""
    where, values = filter_.sql()
    return ctx.db.column(f"SELECT DISTINCT name FROM records INDEXED BY by_time WHERE {where} ORDER BY name", values)


def is_linked_to(ctx: Context, record: Record) -> bool:
    """True if some record has this one as a blocker or as its successor."""
    query = "SELECT 1 FROM blockers WHERE blocker = ? UNION ALL SELECT 1 FROM records WHERE successor = ? LIMIT 1"
    return bool(ctx.db.value(query, (record.ref, record.ref)))


def with_ids(filter_: Filter, ids: Iterable[int]) -> Filter:
    """Narrow a filter to the records with these row ids."""
    return filter_.where("records.id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))


def without_captured_documents(filter_: Filter) -> Filter:
    """Narrow a filter to all but the documents that follow a project's files."""
    return filter_.where("kind <> 'document' OR NOT automatic")


def with_min_score(filter_: Filter, score: float) -> Filter:
    """Narrow a filter to lessons with at least this trust score."""
    return filter_.where("score >= ?", score)


def made_outside(filter_: Filter, project: int) -> Filter:
    """Narrow a filter to records that were made in any other project."""
    return filter_.where("project <> ?", project)


def possibly_high_trust(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to lessons that the lowest of all projects' thresholds would label high."""
    lowest = min((evidence.thresholds(ctx.db, project.id).high for project in projects.every(ctx.db)), default=0)
    return filter_.where("score >= ? OR json_extract(details, '$.set_label') = 'high'", lowest)


def sorted_lessons(ctx: Context, filter_: Filter, order: LessonOrder, limit: int = -1) -> Iterator[Record]:
    """Yield the matching lessons in that order, loading each only as it is drawn."""
    return (lookup.by_id(ctx, each) for each in listing.ids_by(ctx, filter_, _LESSON_ORDERS[order], limit))


def todo_by_number(ctx: Context, number: int) -> Record | None:
    """Return the todo with this integer id, forgotten or not."""
    return lookup.first(ctx, "WHERE kind = 'todo' AND number = ?", (number,))


def last_number(ctx: Context, kind: str) -> int:
    """Return the highest integer id that was given to a todo, or to an event."""
    return ctx.counters[kind]


def create_keeping_number(ctx: Context, record: Record, packed: compression.Packed | None) -> Record:
    """Store a new record, and keep its integer id if the journal has never given that out.

    `store.create` by itself keeps only an id above the last.
    """
    if record.number is None or not 0 < record.number <= _MAX_NUMBER:
        return store.create(ctx, record._replace(number=None), packed)
    last = last_number(ctx, record.kind)
    # Events' ids have no index that could show a gap.
    if record.number > last or record.kind != "todo" or not _is_unused_todo_number(ctx, record.number):
        return store.create(ctx, record, packed)
    ctx.counters[record.kind] = record.number - 1
    stored = store.create(ctx, record, packed)
    ctx.counters[record.kind] = last
    return stored


def _is_unused_todo_number(ctx: Context, number: int) -> bool:
    """True if the id lies in a gap that an earlier import left.

    Once a todo is purged, any gap may be its id, which an agent could still use.
    """
    any_purged = "SELECT 1 FROM tombstones WHERE ref GLOB 't-*' LIMIT 1"
    return todo_by_number(ctx, number) is None and not ctx.db.value(any_purged)
