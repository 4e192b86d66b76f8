"""Chooses the records of a bulk change, and marks a conversation or a project as erased.

A mark is a tombstone under a ref that no record has, so exports and sync carry it like any other.
"""

from journal.context import Context
from journal.records import lookup, projects, store
from journal.records.filters import Filter
from journal.util import refs

# When a record was made, its id, its ref, and its type or else its kind.
Match = tuple[int, int, str, str]


def made_between(filter_: Filter, since: int | None, until: int | None) -> Filter:
    """Narrow to what was made in a period. An old todo that was only changed then does not belong to it."""
    return filter_.where("created >= coalesce(?, created) AND created <= coalesce(?, created)", since, until)


def of_session(filter_: Filter, name: str) -> Filter:
    """Narrow to a session and the records in it."""
    return filter_.where("session = ? OR (kind = 'session' AND name = ?)", name, name)


def unshared(filter_: Filter) -> Filter:
    """Leave out what is shared with the team, since forgetting that deletes a file of the repository."""
    return filter_.where("json_extract(details, '$.shared_file') IS NULL")


def every(ctx: Context, filter_: Filter) -> list[Match]:
    """Return the matching records of all kinds, without their text. An exchange stands for its pages."""
    where, values = filter_.where("NOT automatic OR type IS NOT 'steps'").sql()
    return ctx.db.rows(f"SELECT created, id, ref, coalesce(type, kind) FROM records WHERE {where}", values)


def mark_erased(ctx: Context, name: str) -> None:
    """Note that a conversation, or the project with this uid, is erased up to now."""
    store.put_tombstone(ctx, _mark(name), ctx.project, ctx.clock.now())


def was_erased(ctx: Context, name: str, at: int = 0) -> bool:
    """True if the conversation or project was erased after this time."""
    found = lookup.tombstone(ctx, _mark(name))
    return found is not None and at <= found[0]


def deleted_at(ctx: Context, project: int) -> int:
    """Return when the project was last deleted, or 0 if it never was."""
    marks = (lookup.tombstone(ctx, _mark(uid)) for uid in projects.uids(ctx.db, project))
    return max((mark[0] for mark in marks if mark), default=0)


def is_deleted(ctx: Context, project: projects.Project) -> bool:
    """True if the project was deleted and has got no record since. Its row stays, for its tombstones' sake."""
    has_records = "SELECT 1 FROM records WHERE home = ? LIMIT 1"
    return was_erased(ctx, project.uid) and ctx.db.value(has_records, (project.id,)) is None


def _mark(name: str) -> str:
    return f"e-{refs.quick_id(f'erased {name}')}"
