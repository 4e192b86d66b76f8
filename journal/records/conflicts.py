"""The conflicts that merges have left open."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.records import filters, lineage, lookup, supersede
from journal.records.model import Record


class OpenConflict(NamedTuple):
    """A record that was changed in two places apart. It has `replacements` or `fields`."""

    record: Record
    # What stands in its place, oldest first. The conflict ends when only one of them still stands.
    replacements: Sequence[Record] = ()
    # The fields in which the later edit overruled the other. The conflict ends with the record's next version.
    fields: Sequence[str] = ()


def open_conflicts(ctx: Context) -> list[OpenConflict]:
    """Return the open conflicts of this project and of global records: double replacements first, newest first."""
    clashing = _visible(ctx, "SELECT record FROM forks WHERE clashes <> '[]'")
    return double_replacements(ctx) + [OpenConflict(one, fields=lineage.fork_of(ctx, one).clashes) for one in clashing]


def double_replacements(ctx: Context) -> list[OpenConflict]:
    """Return the records in whose place several others stand."""
    replaced = _visible(ctx, "SELECT record FROM rivals")
    return [OpenConflict(record, rivals) for record in replaced if (rivals := standing_rivals(ctx, record))]


def _visible(ctx: Context, ids: str) -> list[Record]:
    """Return those of the records whose ids a query gives that show in this project, last changed first."""
    homes = filters.homes(ctx)
    records = lookup.select(ctx, f"WHERE id IN ({ids}) ORDER BY updated DESC")
    return [record for record in records if record.home in homes and not record.forgotten]


def standing_rivals(ctx: Context, record: Record) -> list[Record]:
    """Return the records that stand in this one's place, if there are several."""
    successors = filter(None, (lookup.by_ref(ctx, ref) for ref in lineage.rivals_of(ctx, record)))
    standing = {latest.id: latest for one in successors if (latest := supersede.latest(ctx, one))}
    return sorted(standing.values(), key=lambda one: (one.created, one.ref)) if len(standing) > 1 else []
