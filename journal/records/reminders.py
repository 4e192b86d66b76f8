"""A log of what the hooks said to models, and of what became of each reminded error. It is local, and holds no text."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.util import times

DAYS = 30
_KEPT = DAYS * 24 * times.HOUR


class Said(NamedTuple):
    """What the hooks said of one kind."""

    times: int
    characters: int


class Summary(NamedTuple):
    """What the hooks said in the last `DAYS` days."""

    kinds: dict[str, Said]
    errors_gone: int  # error reminders after which the command passed
    errors_back: int  # and those after which it failed the same way


def add(ctx: Context, kind: str, size: int, error: str | None = None, refs: Sequence[str] = ()) -> None:
    """Log one reply of a hook. A reminder for an error has that error's key, and the refs that it gave."""
    now = ctx.clock.now()
    ctx.db.execute("DELETE FROM reminders WHERE project = ? AND at < ?", (ctx.project, now - _KEPT))
    ctx.db.execute(
        "INSERT INTO reminders VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (ctx.project, now, kind, size, error, error and ctx.checkout.worktree_id, error and " ".join(refs)),
    )


def settle(ctx: Context, error: str, worktree: str, period: tuple[int, int], has_passed: bool) -> list[str]:
    """Store the result of the period's open reminders for an error, and return the refs that they gave."""
    where = "WHERE project = ? AND at BETWEEN ? AND ? AND error = ? AND worktree = ? AND passed IS NULL"
    values = (ctx.project, *period, error, worktree)
    given = ctx.db.column(f"SELECT refs FROM reminders {where}", values)
    ctx.db.execute(f"UPDATE reminders SET passed = ? {where}", (has_passed, *values))
    return list(dict.fromkeys(" ".join(given).split()))


def summary(ctx: Context) -> Summary:
    rows = ctx.db.rows(
        "SELECT kind, count(*), sum(size), total(passed), total(NOT passed) FROM reminders "
        "WHERE project = ? AND at >= ? GROUP BY kind ORDER BY sum(size) DESC",
        (ctx.project, ctx.clock.now() - _KEPT),
    )
    gone, back = (int(sum(row[column] for row in rows)) for column in (3, 4))
    return Summary({kind: Said(count, size) for kind, count, size, _, _ in rows}, gone, back)
