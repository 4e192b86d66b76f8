"""How many records there are, read from the tallies and so without a scan."""

from collections import Counter
from collections.abc import Sequence

from journal.records import model
from journal.records.workspace import Workspace


def by_kind(ws: Workspace, homes: Sequence[int]) -> dict[str, Counter[str]]:
    """Each kind's count by status, and events' by type. Kinds that have neither are counted under ""."""
    ws.db.settle()
    counts: dict[str, Counter[str]] = {kind: Counter() for kind in model.KINDS}
    for home in homes:
        for kind, event_type, status, number in ws.db.rows(
            "SELECT kind, type, status, count FROM tallies WHERE home = ?", (home,)
        ):
            counts[kind][event_type or status] += number
    return counts


def last_activity(ws: Workspace, home: int) -> int | None:
    latest = "SELECT max(at) FROM records INDEXED BY by_time WHERE home = ? AND kind = ? AND forgotten = 0"
    return max((at for kind in model.KINDS if (at := ws.db.value(latest, (home, kind))) is not None), default=None)
