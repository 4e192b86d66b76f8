"""How many records there are."""

from collections import Counter
from collections.abc import Iterable, Sequence

from journal.records import listing, model
from journal.records.filters import Filter
from journal.records.workspace import Workspace


def by_kind(ws: Workspace, homes: Sequence[int]) -> dict[str, Counter[str]]:
    """Each kind's count by status, and events' by type. Kinds that have neither are counted under "".
    It comes from the tallies, and so without a scan."""
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in model.KINDS}
    for home in homes:
        for kind, event_type, status, number in listing.tallies(ws, [home]):
            counts[kind][event_type or status] += number
    return counts


def by_session(ws: Workspace, events: Filter) -> Iterable[tuple[str | None, str, int, int]]:
    """(session, type, count, latest time), with the latest last."""
    where, values = events.sql()
    return ws.db.execute(
        f"SELECT session, type, count(*), max(at) FROM records WHERE {where} GROUP BY 1, 2 ORDER BY 4", values
    )


def by_period(ws: Workspace, events: Filter, length: int) -> Iterable[tuple[int, str, int]]:
    """(earliest time, type, count) for each period of that length that has events."""
    where, values = events.sql()
    return ws.db.execute(
        f"SELECT min(at), type, count(*) FROM records WHERE {where} GROUP BY at / {length}, type", values
    )


def last_activity(ws: Workspace, home: int, kinds: tuple[str, ...] = model.KINDS) -> int | None:
    latest = "SELECT max(at) FROM records INDEXED BY by_time WHERE home = ? AND kind = ? AND forgotten = 0"
    return max((at for kind in kinds if (at := ws.db.value(latest, (home, kind))) is not None), default=None)
