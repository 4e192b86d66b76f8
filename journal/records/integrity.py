"""Compares the index and the other derived tables with the records, and rewrites those tables."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from journal.context import Context
from journal.conversations import tables
from journal.records import evidence, indexing, lookup, model, remote
from journal.records.model import Record
from journal.storage.database import Row

TABLES = ("tallies", "tags", "blockers", "evidence", *tables.TABLES)
# The least that each counter may be, so that no id is given twice.
_COUNTERS = {
    "record": "SELECT max(id) FROM records",
    "event": "SELECT max(number) FROM records WHERE kind = 'event'",
    "todo": "SELECT max(number) FROM records WHERE kind = 'todo'",
}


def without_project(ctx: Context) -> list[str]:
    """Return the refs of the records whose project is gone."""
    return ctx.db.column("SELECT ref FROM records WHERE project NOT IN (SELECT id FROM projects)")


def with_history(ctx: Context) -> set[int]:
    """Return the ids of the records that have earlier versions."""
    return set(ctx.db.column("SELECT DISTINCT record FROM versions"))


def id_ranges(ctx: Context, size: int) -> list[range]:
    """Return ranges of this size that together hold every record's id."""
    starts = ctx.db.column("SELECT DISTINCT id - id % ? FROM records ORDER BY 1", (size,))
    return [range(start, start + size) for start in starts]


def awaiting_index(ctx: Context) -> set[int]:
    """Return the ids of the records whose indexing is yet to be done or finished."""
    return set(ctx.db.column("SELECT record FROM unindexed UNION SELECT record FROM unfinished"))


def indexed_but_gone(ctx: Context) -> set[int]:
    """Return the ids that have passages and no record."""
    return set(ctx.db.column("SELECT record FROM passages EXCEPT SELECT id FROM records"))


def is_passage_count_right(ctx: Context) -> bool:
    return bool(ctx.db.value("SELECT count(*) FROM passages") == ctx.counters["passages"])


def is_indexed(ctx: Context, record: Record) -> bool:
    """True if the record's stored passages are those that its text gives.

    They lack its author if that was the user who indexed it, and git's name for the user differs from place to place.
    """
    return _has_passages_of(ctx, record) or (
        record.author is not None and _has_passages_of(ctx, record._replace(author=None))
    )


def _has_passages_of(ctx: Context, record: Record) -> bool:
    expected: Iterable[tuple[int, int, str]] = () if record.forgotten else indexing.passages_of(ctx, record)
    stored = ctx.db.execute(
        "SELECT start, size, unpack_terms(terms) FROM passages WHERE record = ? ORDER BY id", (record.id,)
    )
    return all(one == other for one, other in zip_longest(expected, stored))


def disagreements(ctx: Context) -> list[str]:
    """Describe each derived table, counter and score that disagrees with the records, and each lost trigger."""
    found = [
        f"the table '{table}' disagrees with the records"
        for table, rows in _true_rows(ctx)
        if _digest(rows) != _digest(ctx.db.execute(f"SELECT * FROM {table}"))
    ]
    with ctx.db.scratch_copy() as copy:
        tables.rebuild(copy)
        for table, rows in ((table, f"SELECT * FROM {table}") for table in tables.TABLES):
            if _digest(copy.execute(rows)) != _digest(ctx.db.execute(rows)):
                found.append(f"the table '{table}' disagrees with the records")
    found += [f"the counter '{name}' is behind" for name, least in _least_counts(ctx) if ctx.counters[name] < least]
    found += [f"the trigger '{name}', which sync needs, is missing" for name in remote.missing_triggers(ctx)]
    return found + [
        f"the trust of {lesson.ref} disagrees with its outcomes"
        for lesson in _lessons(ctx)
        if not _is_scored(ctx, lesson)
    ]


def rewrite(ctx: Context) -> None:
    """Compute the derived tables, counters and scores again from the records, and restore sync's triggers."""
    with ctx.db.write():
        remote.restore_triggers(ctx)
        tables.rebuild(ctx.db)
        for table, rows in _true_rows(ctx):
            ctx.db.execute(f"DELETE FROM {table}")
            for row in rows:
                ctx.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        for name, least in _least_counts(ctx):
            ctx.counters[name] = max(ctx.counters[name], least)
        for lesson in _lessons(ctx):
            score = evidence.recount(ctx.db, lesson).score
            ctx.db.execute("UPDATE records SET score = ? WHERE id = ?", (score, lesson.id))


def _true_rows(ctx: Context) -> Iterator[tuple[str, Iterable[Row]]]:
    """Yield each derived table's name, and the rows that it should hold."""
    tallies = (
        f"SELECT home, iif({model.NOT_BULK}, kind, 'bulk'), coalesce(type, ''), coalesce(status, ''), count(*) "
        "FROM records WHERE NOT forgotten"
    )
    yield "tallies", ctx.db.rows(f"{tallies} GROUP BY 1, 2, 3, 4")
    # Not with json_each, which cuts a string at a NUL.
    tagged = ctx.db.execute("SELECT id, tags FROM records WHERE tags IS NOT NULL")
    yield "tags", ((tag, record) for record, tags in tagged for tag in set(json.loads(tags)))
    blockers = "SELECT DISTINCT records.id, ref.value FROM records, json_each(details, '$.after') AS ref"
    yield "blockers", ctx.db.execute(blockers)


def _digest(rows: Iterable[Row]) -> int:
    """Return a hash that is the same for the same rows in any order, with none of them kept in memory."""
    return sum(hash(repr(row)) for row in rows)


def _least_counts(ctx: Context) -> list[tuple[str, int]]:
    return [(name, ctx.db.value(query) or 0) for name, query in _COUNTERS.items()]


def _lessons(ctx: Context) -> list[Record]:
    return lookup.select(ctx, "WHERE kind = 'lesson'")


def _is_scored(ctx: Context, lesson: Record) -> bool:
    stored = evidence.of(ctx.db, lesson)
    return list(stored[:3]) == evidence.counted(ctx.db, lesson) and math.isclose(lesson.score or 0, stored.score)
