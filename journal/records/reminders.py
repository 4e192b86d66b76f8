"""A log of what the hooks said to models, and of what became of each reminded error. It is local, and holds no text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.util import times

DAYS = 30
_KEPT = DAYS * times.DAY
_JUDGED_WITHIN = 6 * times.HOUR
# What a rule did, by the kind of entry that names it. For the last two, nothing was said to the model.
_DEEDS = {"guard": "stopped", "file": "shown", "kept": "kept", "overridden": "overridden"}


class Said(NamedTuple):
    """What the hooks said of one kind."""

    times: int
    characters: int


class Summary(NamedTuple):
    """What the hooks said in the last `DAYS` days."""

    kinds: dict[str, Said]
    errors_gone: int  # error reminders after which the command passed
    errors_back: int  # and those after which it failed the same way


class Reply(NamedTuple):
    """One thing that a hook said."""

    at: int
    kind: str
    size: int
    refs: list[str]
    passed: bool | None  # after a reminder for an error, whether its command then did


def add(ctx: Context, kind: str, size: int, error: str | None = None, refs: Sequence[str] = ()) -> None:
    """Log one reply of a hook. It has the refs that it gave, and for an error that error's key."""
    now = ctx.clock.now()
    ctx.db.execute("DELETE FROM reminders WHERE project = ? AND at < ?", (ctx.project, now - _KEPT))
    ctx.db.execute(
        "INSERT INTO reminders VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        (ctx.project, now, kind, size, error, error and ctx.checkout.worktree_id, " ".join(refs)),
    )


def unsettled(ctx: Context, worktree: str, at: int) -> list[tuple[str, int]]:
    """Return the key and time of each error that a worktree was reminded of shortly before, with no result yet."""
    where = "project = ? AND at BETWEEN ? AND ? AND worktree = ? AND passed IS NULL"
    return ctx.db.rows(
        f"SELECT error, at FROM reminders WHERE {where}", (ctx.project, at - _JUDGED_WITHIN, at, worktree)
    )


def settle(ctx: Context, error: str, at: int, has_passed: bool) -> list[str]:
    """Store the result of a reminder, and return the refs that it gave."""
    query = "UPDATE reminders SET passed = ? WHERE project = ? AND at = ? AND error = ? RETURNING refs"
    return " ".join(ctx.db.column(query, (has_passed, ctx.project, at, error))).split()


def latest(ctx: Context, limit: int) -> list[Reply]:
    """Return the project's last reminders and stops, newest first."""
    rows = ctx.db.rows(
        "SELECT at, kind, size, coalesce(refs, ''), passed FROM reminders "
        "WHERE project = ? AND size AND kind NOT IN ('digest', 'subagent') ORDER BY at DESC LIMIT ?",
        (ctx.project, limit),
    )
    return [Reply(at, kind, size, refs.split(), passed and bool(passed)) for at, kind, size, refs, passed in rows]


def deeds(ctx: Context, rules: Sequence[str]) -> dict[str, dict[str, int]]:
    """Return how often each of these rules stopped a call, was shown on a file, was kept and was overridden."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    query = f"SELECT kind, refs FROM reminders WHERE project = ? AND at >= ? AND kind IN {tuple(_DEEDS)} AND refs <> ''"
    for kind, named in ctx.db.rows(query, (ctx.project, ctx.clock.now() - _KEPT)):
        counts[kind].update(named.split())
    return {ref: {deed: counts[kind][ref] for kind, deed in _DEEDS.items()} for ref in rules}


def summary(ctx: Context) -> Summary:
    rows = ctx.db.rows(
        "SELECT kind, count(*), sum(size), total(passed), total(NOT passed) FROM reminders "
        "WHERE project = ? AND at >= ? AND size GROUP BY kind ORDER BY sum(size) DESC",
        (ctx.project, ctx.clock.now() - _KEPT),
    )
    gone, back = (int(sum(row[column] for row in rows)) for column in (3, 4))
    return Summary({kind: Said(count, size) for kind, count, size, _, _ in rows}, gone, back)
