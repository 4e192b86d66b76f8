"""A numbered log of the records that syncs brought lately, so that a model's context can be told what it lacks.

A record's own times cannot tell that, since it may have been written long before it came. Each context has a mark with
the number of the last arrival that it knows of. The log is local, holds only refs, and lies among the bookmarks.
"""

import json
from collections.abc import Collection
from typing import NamedTuple

from journal.context import Context
from journal.records import bookmarks, captured, filters, lessons, lookup, model
from journal.records.model import Record
from journal.util.refs import fingerprint

_KEPT = 1000
_BETWEEN = f"FROM bookmarks WHERE project = {model.EVERYWHERE} AND source > ? AND source <= ?"
_LAST_NUMBER = 10**12 - 1


class News(NamedTuple):
    """What came that concerns a context."""

    records: list[Record]
    conversations: list[str]  # each is news only the first time that any of it comes
    marks: list[str]  # what the context notes of having been told
    is_whole: bool = True  # false if more came than the log keeps


def note(ctx: Context, record: Record) -> None:
    """Log a record that is new here or has changed, if it was written on purpose or is an exchange."""
    if not record.automatic or record.type == "exchange":
        number = _latest(ctx) + 1
        bookmarks.put(ctx, model.EVERYWHERE, _source(number), {"ref": record.ref})
        ctx.db.execute(f"DELETE {_BETWEEN}", (_source(0), _source(max(number - _KEPT, 0))))


def mark(ctx: Context) -> str:
    """Return the mark of a context that knows of all that has come so far."""
    return f"{captured.ARRIVAL}{_latest(ctx)}"


def mark_contexts(ctx: Context) -> None:
    """Give that mark to the contexts that have none, such as those that began before there was a remote."""
    ctx.db.execute(
        "UPDATE contexts SET shown = shown || ' ' || ? WHERE NOT instr(shown, ?)", (mark(ctx), captured.ARRIVAL)
    )


def news(ctx: Context, shown: list[str], told: Collection[str] = ()) -> News:
    """Return what is news to a context with these marks. `told` are refs that it is just being given anyway."""
    known, latest = captured.last_arrival(shown) or 0, _latest(ctx)
    if not 0 < latest - known <= _KEPT:
        return News([], [], [mark(ctx)], is_whole=False) if latest > known else News([], [], [])
    states = ctx.db.column(f"SELECT state {_BETWEEN}", (_source(known), _source(latest)))
    refs = {json.loads(state)["ref"] for state in states}.difference(told)
    # That a record was forgotten matters only to a context that was given it.
    found = _here(ctx, refs, forgotten=False) + _here(ctx, refs.intersection(shown), forgotten=True)
    talks = {one.conversation for one in found if one.conversation and not one.forgotten}
    unheard = {talk: heard for talk in sorted(talks) if (heard := f"heard:{fingerprint(talk)}") not in shown}
    return News([one for one in found if not one.automatic], list(unheard), [*unheard.values(), mark(ctx)])


def _here(ctx: Context, refs: Collection[str], *, forgotten: bool) -> list[Record]:
    """Return those of the records that may come unasked in this project."""
    where, values = lessons.unasked(ctx, filters.Filter(filters.homes(ctx), bulk=True, forgotten=forgotten)).sql()
    among = "NOT INDEXED WHERE id IN (SELECT records.id FROM json_each(?) CROSS JOIN records ON ref = value)"
    return lookup.select(ctx, f"{among} AND {where}", (json.dumps(list(refs)), *values))


def _latest(ctx: Context) -> int:
    last = ctx.db.value(f"SELECT max(source) {_BETWEEN}", (_source(0), _source(_LAST_NUMBER)))
    return int(last.split()[1]) if last else 0


def _source(number: int) -> str:
    return f"arrival {number:012}"
