"""A project's traps: the errors that came back in several conversations, with what is known of each."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from journal.context import Context
from journal.conversations import open_ends, store
from journal.records import lookup
from journal.records.model import Record

if TYPE_CHECKING:
    from journal.conversations.fixes import Conclusion, Fix

# Only the latest runs are counted, so that a trap that was removed fades and the count stays quick.
_LATEST_RUNS = 4000


class Trap(NamedTuple):
    job: str  # the command that failed, the last time
    error: str  # the lines that stated it
    conversations: int
    turn: Record  # the last exchange that had it
    fix: "Fix | None"  # its `sentence` says what cured it
    conclusion: "Conclusion | None"  # what an agent said of it, where no command is known to cure it


def of_project(ctx: Context, *, at_least: int = 2, since: int = 0, depth: int | None = None) -> Iterator[Trap]:
    """Yield the errors that at least so many conversations had, the commonest first. Each is worked out when taken.

    One that has not come since the given time is left out. With `depth`, no more conversations are read for each,
    and only the latest if that shows a fix.
    """
    ctx.db.flush()
    latest = "SELECT error, conversation, at FROM runs INDEXED BY runs_by_time WHERE project = ? AND kind <> 'edit'"
    counted = f"SELECT error, count(DISTINCT conversation) AS n FROM ({latest} ORDER BY at DESC LIMIT ?)"
    counted += " WHERE error NOTNULL GROUP BY 1 HAVING n >= ? AND max(at) >= ? ORDER BY n DESC"
    for key, count in ctx.db.rows(counted, (ctx.project, _LATEST_RUNS, at_least, since)):
        # A start hook loads these only in a project that has traps.
        from journal.conversations import fixes
        from journal.shell import errors

        (run,) = store.failures(ctx, 1, error=key)
        record = lookup.by_id(ctx, run.record)
        if errors.is_particular((error := open_ends.error_of(record, run)).splitlines()):
            fix = (depth and fixes.find(ctx, key, error, 1)) or fixes.find(ctx, key, error, depth or fixes.DEPTH)
            fix = fix if fix and (fix.commands or fix.attempt.instead) else None
            said = None if fix else fixes.conclusion(ctx, key, error, depth=depth or fixes.DEPTH)
            yield Trap(run.command, error, count, store.exchange_of(ctx, record), fix, said)
