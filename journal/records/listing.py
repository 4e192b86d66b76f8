"""Pages and counts of one kind of record, each read from the index that fits the filter."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.records import lookup, masking, model
from journal.records.filters import Filter, marks
from journal.records.model import Record
from journal.util import jsonio

_RARE_TAG = 2000


def page(
    ctx: Context, filter_: Filter, limit: int, cursor: str | None = None, *, oldest_first: bool = False
) -> list[Record]:
    """Return a page of matches: todos by priority and then age, and any other kind newest first."""
    ids = page_ids(ctx, filter_, limit, cursor, oldest_first=oldest_first)
    found = lookup.by_ids(ctx, ids) if ids else {}
    return [found[record] for record in ids]


def page_ids(
    ctx: Context, filter_: Filter, limit: int, cursor: str | None = None, *, oldest_first: bool = False
) -> list[int]:
    """Return the ids of the records that `page` would."""
    source, values = _source(ctx, filter_)
    if filter_.kinds[0] == "todo":
        order, after = "priority DESC, created, id", "priority <= ? AND (priority < ? OR (created, id) > (?, ?))"
    elif oldest_first:
        order, after = "at, id", "(at, id) > (?, ?)"
    else:
        order, after = "at DESC, id DESC", "(at, id) < (?, ?)"
    if cursor:
        source, values = f"{source} AND {after}", [*values, *_parse_cursor(cursor, filter_.kinds[0])]
    return ctx.db.column(f"SELECT id FROM records {source} ORDER BY {order} LIMIT ?", (*values, limit))


def among(ctx: Context, filter_: Filter, ids: Sequence[int]) -> list[Record]:
    """Return the records with these ids that match, in the same order."""
    where, values = filter_.sql()
    clauses = f"NOT INDEXED WHERE id IN (SELECT value FROM json_each(?)) AND {where}"
    found = {record.id: record for record in lookup.select(ctx, clauses, (json.dumps(ids), *values))}
    return [found[record] for record in ids if record in found]


def first(ctx: Context, filter_: Filter) -> Record | None:
    return next(iter(page(ctx, filter_, 1)), None)


def every(ctx: Context, filter_: Filter, *, oldest_first: bool = False, batch: int = 200) -> Iterator[Record]:
    """Yield every match, in the order of `page`, with few in memory at a time."""
    cursor = None
    while records := page(ctx, filter_, batch, cursor, oldest_first=oldest_first):
        yield from records
        if len(records) < batch:
            return
        cursor = cursor_after(records[-1])


def to_sift(ctx: Context, filter_: Filter) -> list[Record]:
    """Return every match unmasked, which is far quicker. Pass the few that are to be shown to `masking.shown`."""
    with masking.as_given():
        return list(every(ctx, filter_))


def last_changed(ctx: Context, filter_: Filter, limit: int) -> list[Record]:
    """Return the matches that changed last. It reads every record of the kind, so it is not for events."""
    return [lookup.by_id(ctx, record) for record in ids_by(ctx, filter_, "updated DESC", limit)]


def without_session(filter_: Filter) -> Filter:
    """Narrow a filter to records that belong to no session."""
    return filter_.where("session IS NULL")


def not_on_other_branch(filter_: Filter, branch: str) -> Filter:
    """Narrow a filter to the records that name this branch, or none."""
    return filter_.where(
        """instr(details, ?) OR NOT instr(details, '"branch":')""", f'"branch":{jsonio.compact(branch)}'
    )


def ids_by(ctx: Context, filter_: Filter, order: str, limit: int = -1) -> list[int]:
    """Return the ids of the matches in an order given as SQL, and so only for records/ and search/."""
    where, values = filter_.sql()
    query = f"SELECT id FROM records INDEXED BY by_time WHERE {where} ORDER BY {order} LIMIT ?"
    return ctx.db.column(query, (*values, limit))


def most_trusted(ctx: Context, lessons: Filter, limit: int) -> list[tuple[float, int, int]]:
    """Return the score, time and id of the best lessons of one home and status."""
    where, values = lessons.sql()
    return ctx.db.rows(
        f"SELECT score, at, id FROM records INDEXED BY lessons_by_score WHERE {where} "
        "ORDER BY score DESC, at DESC LIMIT ?",
        (*values, limit),
    )


def cursor_after(record: Record) -> str:
    """Return the cursor for the page that follows this record."""
    keys = (record.priority, record.created, record.id) if record.kind == "todo" else (record.at, record.id)
    return ".".join(f"{key:x}" for key in keys)


def count(ctx: Context, filter_: Filter, limit: int = limits.COUNT) -> tuple[int, bool]:
    """Return how many match, and whether that is exact.

    Counts by kind, type and status always are; others stop at `limit`.
    """
    if filter_ == Filter(filter_.homes, filter_.kinds, filter_.statuses, filter_.types, bulk=filter_.bulk):
        return sum(
            number
            for kind, event_type, status, number in tallies(ctx, filter_.homes, bulk=filter_.bulk)
            if (not filter_.kinds or kind in filter_.kinds)
            and (not filter_.statuses or status in filter_.statuses)
            and (not filter_.types or kind != "event" or event_type in filter_.types)
        ), True
    source, values = _source(ctx, filter_)
    counted: int = ctx.db.value(f"SELECT count(*) FROM (SELECT 1 FROM records {source} LIMIT ?)", (*values, limit + 1))
    return min(counted, limit), counted <= limit


def tallies(ctx: Context, homes: Sequence[int], *, bulk: bool = False) -> list[tuple[str, str, str, int]]:
    """Return (kind, type, status, count) of each home's records that are not forgotten, with "" for none."""
    ctx.db.flush()
    return ctx.db.rows(
        "SELECT iif(kind = 'bulk', 'event', kind), type, status, count FROM tallies "
        "WHERE home IN (SELECT value FROM json_each(?)) AND (? OR kind <> 'bulk')",
        (json.dumps(list(homes)), bulk),
    )


def _source(ctx: Context, filter_: Filter) -> tuple[str, list[object]]:
    """Return the clauses after FROM, and their parameters.

    The index is named because a journal has no statistics for SQLite to choose one by.
    """
    (kind,) = filter_.kinds
    typed = kind == "event" and filter_.types and "note" not in filter_.types
    if filter_.forgotten:
        index = "forgotten_by_time"
    elif filter_.session is not None:
        index = "by_session_type" if typed else "by_session"
    elif rare := _rare_tags(ctx, filter_):
        where, values = filter_.sql()
        tagged = f"SELECT record FROM tags WHERE tag IN ({marks(rare)})"
        return f"NOT INDEXED WHERE id IN ({tagged}) AND {where}", [*rare, *values]
    elif filter_.automatic:
        index = "automatic_by_time"
    elif filter_.has_until:
        index = "deferred_todos"
    elif filter_.has_blockers:
        index = "todos_with_blockers"
    elif typed or kind == "todo" or (kind == "session" and filter_.statuses):
        index = {"event": "by_type", "todo": "todos_by_priority", "session": "sessions_by_status"}[kind]
        filter_ = filter_._replace(statuses=filter_.statuses or model.STATUSES[kind])
    else:
        index = "by_time"
    where, values = filter_.sql()
    return f"INDEXED BY {index} WHERE {where}", values


def _rare_tags(ctx: Context, filter_: Filter) -> list[str]:
    """Return tags that so few records have that starting from them beats walking the kind in order."""
    for choice in filter_.tag_choices:
        tagged = f"SELECT 1 FROM tags WHERE tag IN ({marks(choice)}) LIMIT 1 OFFSET ?"
        if ctx.db.value(tagged, (*choice, _RARE_TAG)) is None:
            return choice
    return []


def _parse_cursor(cursor: str, kind: str) -> list[int]:
    """Return the parameters of `page`'s condition, which names a todo's priority twice."""
    try:
        keys = [int(key, 16) for key in cursor.split(".")]
    except ValueError:
        keys = []
    if len(keys) != (3 if kind == "todo" else 2) or any(key.bit_length() > 63 for key in keys):
        raise InvalidArgument(
            f"'cursor' must be the one that the last page of this list gave, not {short_repr(cursor)}"
        )
    return [keys[0], *keys] if kind == "todo" else keys


def count_by_kind(ctx: Context, homes: Sequence[int], *, bulk: bool = False) -> dict[str, Counter[str]]:
    """Return each kind's count by status, and events' by type.

    Kinds that have neither are counted under "". It comes from the tallies, and so without a scan.
    """
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in model.KINDS}
    for kind, event_type, status, number in tallies(ctx, homes, bulk=bulk):
        counts[kind][event_type or status] += number
    return counts


def count_by_session(ctx: Context, events: Filter) -> Iterable[tuple[str | None, str, int, int]]:
    """Return rows of (session, type, count, latest time), with the latest last."""
    where, values = events.sql()
    return ctx.db.execute(
        f"SELECT session, type, count(*), max(at) FROM records WHERE {where} GROUP BY 1, 2 ORDER BY 4", values
    )


def count_by_conversation(ctx: Context, exchanges: Filter) -> Iterable[tuple[str, str | None, int, int, str]]:
    """Return rows of (conversation, session, count, latest time, ref of the latest), with the latest last."""
    source, values = _source(ctx, exchanges)
    return ctx.db.execute(
        f"SELECT conversation, session, count(*), max(at), ref FROM records {source} AND conversation NOTNULL "
        "GROUP BY 1, 2 ORDER BY (SELECT max(position) FROM conversations WHERE id = conversation), 4",
        values,
    )


def count_by_period(ctx: Context, events: Filter, length: int) -> Iterable[tuple[int, str, int]]:
    """Return (earliest time, type, count) for each period of that length that has events."""
    source, values = _source(ctx, events)
    return ctx.db.execute(f"SELECT min(at), type, count(*) FROM records {source} GROUP BY at / {length}, type", values)


def last_activity(ctx: Context, home: int, kinds: Sequence[model.Kind] = model.KINDS) -> int | None:
    """Return the latest time of a home's records of these kinds, if it has any."""
    listed = f"INDEXED BY by_time WHERE home = ? AND kind = ? AND forgotten = 0 AND {model.NOT_BULK}"
    bulk = "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = ? AND NOT forgotten"
    sources = [(listed, kind) for kind in kinds] + [(bulk, name) for name in model.BULK_TYPES if "event" in kinds]
    found = (ctx.db.value(f"SELECT max(at) FROM records {source}", (home, value)) for source, value in sources)
    return max((at for at in found if at is not None), default=None)
