"""Keeps the integer id of an imported todo or event, where the journal has never given it out."""

from journal.context import Context
from journal.records import lookup, store
from journal.records.model import Record
from journal.storage import compression

# Clients in JavaScript lose larger integers, and the ids after it need room.
_LARGEST = 2**52


def create(ctx: Context, record: Record, packed: compression.Packed | None) -> Record:
    """As `store.create`, which by itself keeps only an id above the last."""
    if record.number is None or not 0 < record.number <= _LARGEST:
        return store.create(ctx, record._replace(number=None), packed)
    last = ctx.counters[record.kind]
    if record.number > last or not _was_skipped(ctx, record):
        return store.create(ctx, record, packed)
    ctx.counters[record.kind] = record.number - 1
    stored = store.create(ctx, record, packed)
    ctx.counters[record.kind] = last
    return stored


def _was_skipped(ctx: Context, record: Record) -> bool:
    """Whether the id lies in a gap that an earlier import left. Events' ids have no index to say so. Once a todo
    is purged a gap may be its id, which an agent could still use."""
    return (
        record.kind == "todo"
        and lookup.first(ctx, "WHERE kind = 'todo' AND number = ?", (record.number,)) is None
        and not ctx.db.value("SELECT 1 FROM tombstones WHERE ref GLOB 't-*' LIMIT 1")
    )
