"""What this journal knows of its sync remote: how far it has read, and what it has yet to send.

It lies in the journal's own file, so a copy or a restored backup carries on from the place that matches its records.
Triggers put the ref of whatever changes in `unsent`, as `waiting`. A sync marks those as `sending`, and after its push
removes the ones that are still so marked. One that must not go is `held` until it changes again.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from journal.context import Context
from journal.records import lookup
from journal.records.model import Record

_REF_OF = "SELECT ref FROM records, remote WHERE id = new.{} AND automatic <= conversations"
_NOTE = "BEGIN INSERT INTO unsent (ref) {} ON CONFLICT DO UPDATE SET state = 'waiting'; END"
_NOTE_RECORD, _NOTE_OWNER = _NOTE.format(_REF_OF.format("id")), _NOTE.format(_REF_OF.format("record"))
# Triggers, so that no way of writing can forget to note a change. They slow every write and every opening of the file,
# so they are no part of its format, and exist only while there is a remote.
_TRIGGERS = {
    "unsent_record": f"INSERT ON records {_NOTE_RECORD}",
    "unsent_edit": f"UPDATE OF ref, at, updated, version, status, successor, details ON records {_NOTE_RECORD}",
    "unsent_version": f"INSERT ON versions {_NOTE_OWNER}",
    "unsent_alias": f"INSERT ON aliases {_NOTE_OWNER}",
    "unsent_outcome": f"INSERT ON outcomes {_NOTE.format(_REF_OF.format('lesson'))}",
    "unsent_tombstone": f"INSERT ON tombstones {_NOTE.format('VALUES (new.ref)')}",
    "end_started_elsewhere": "UPDATE OF status, claimant ON records WHEN new.kind = 'todo' "
    "BEGIN DELETE FROM started_elsewhere WHERE ref = new.ref; END",
}


class Remote(NamedTuple):
    url: str
    conversations: bool  # captured records go too
    from_environment: bool = False  # JOURNAL_REMOTE named it, and it counts only while that is set
    taken: str | None = None  # the commit up to which all its files are merged
    pushed: int | None = None  # these three are the times of the last push, success and failure
    succeeded: int | None = None
    failed: int | None = None
    failure: str | None = None


class BadFile(NamedTuple):
    path: str
    problem: str
    reader: str  # the version of journal that could not take all of it


def stored(ctx: Context) -> Remote | None:
    rows = ctx.db.rows(f"SELECT {', '.join(Remote._fields)} FROM remote")
    return Remote(rows[0][0], bool(rows[0][1]), bool(rows[0][2]), *rows[0][3:]) if rows else None


def put(ctx: Context, remote: Remote | None) -> None:
    """Set the remote or remove it. Nothing is then known of what it holds."""
    ctx.db.execute("DELETE FROM remote")
    if remote:
        ctx.db.execute(f"INSERT INTO remote VALUES ({', '.join('?' * len(remote))})", remote)
    else:
        ctx.db.execute("DELETE FROM started_elsewhere")
    for name, definition in _TRIGGERS.items():
        ctx.db.execute(f"DROP TRIGGER IF EXISTS {name}")
        if remote:
            ctx.db.execute(f"CREATE TRIGGER {name} AFTER {definition}")
    start_over(ctx)


def missing_triggers(ctx: Context) -> list[str]:
    """Return the names of the triggers that the remote needs and the file lacks, as when a table was made anew."""
    present = ctx.db.column("SELECT name FROM sqlite_schema WHERE type = 'trigger'")
    return [name for name in _TRIGGERS if name not in present] if stored(ctx) else []


def restore_triggers(ctx: Context) -> None:
    """Create any missing triggers, and then start over, since changes may have gone unnoted."""
    if missing_triggers(ctx):
        put(ctx, stored(ctx))


def start_over(ctx: Context) -> None:
    """Count all the remote's files as unread and all records as unsent. Reading them again shows what it lacks."""
    for table in ("unsent", "remote_projects", "bad_files"):
        ctx.db.execute(f"DELETE FROM {table}")
    ctx.db.execute("UPDATE remote SET taken = NULL")
    ctx.db.execute(
        "INSERT INTO unsent (ref) SELECT ref FROM remote, records WHERE automatic <= conversations "
        "UNION SELECT ref FROM remote, tombstones"
    )


def note_taken(ctx: Context, commit: str) -> None:
    ctx.db.execute("UPDATE remote SET taken = ?", (commit,))


def note_success(ctx: Context) -> None:
    ctx.db.execute("UPDATE remote SET succeeded = max(?, coalesce(failed + 1, 0))", (ctx.clock.now(),))


def note_failure(ctx: Context, failure: str) -> None:
    ctx.db.execute(
        "UPDATE remote SET failed = max(?, coalesce(succeeded + 1, 0)), failure = ?", (ctx.clock.now(), failure)
    )


def begin_sending(ctx: Context, released: Iterable[str] = ()) -> None:
    """Mark what waits as being sent, with the `released` among the held."""
    ctx.db.execute("UPDATE unsent SET state = 'sending' WHERE state = 'waiting'")
    ctx.db.execute_many("UPDATE unsent SET state = 'sending' WHERE ref = ?", [(ref,) for ref in released])


def hold(ctx: Context, refs: Iterable[str]) -> None:
    ctx.db.execute_many(
        "UPDATE unsent SET state = 'held' WHERE ref = ? AND state = 'sending'", [(ref,) for ref in refs]
    )


def end_sending(ctx: Context, commit: str | None) -> None:
    """Note that what was being sent has gone in this commit, or with None that none of it had to go."""
    ctx.db.execute("DELETE FROM unsent WHERE state = 'sending'")
    if commit:
        ctx.db.execute("UPDATE remote SET taken = ?, pushed = ?", (commit, ctx.clock.now()))


def note_present(ctx: Context, ref: str) -> None:
    """Note that the remote has all there is of a record or a tombstone."""
    ctx.db.execute("DELETE FROM unsent WHERE ref = ?", (ref,))


def count_unsent(ctx: Context) -> int:
    return int(ctx.db.value("SELECT count(*) FROM unsent WHERE state <> 'held'"))


def held(ctx: Context) -> list[str]:
    return ctx.db.column("SELECT ref FROM unsent CROSS JOIN records USING (ref) WHERE state = 'held' ORDER BY ref")


def unsent_records(ctx: Context) -> Iterator[Record]:
    """Yield the changed records that are not held, oldest first."""
    query = "SELECT id FROM unsent CROSS JOIN records USING (ref) WHERE state <> 'held' ORDER BY created, updated, ref"
    return (lookup.by_id(ctx, record_id) for record_id in ctx.db.column(query))


def unsent_tombstones(ctx: Context) -> list[tuple[str, int, int]]:
    """Return the ref, project and time of each purge that the remote lacks."""
    return ctx.db.rows("SELECT ref, project, at FROM unsent CROSS JOIN tombstones USING (ref) ORDER BY ref")


def project_lines(ctx: Context) -> list[tuple[str, str]]:
    """Return each id of a project that the remote has, with each line that describes it there."""
    return ctx.db.rows("SELECT uid, line FROM remote_projects")


def add_project_lines(ctx: Context, lines: Collection[tuple[str, str]]) -> None:
    ctx.db.execute_many("INSERT OR IGNORE INTO remote_projects VALUES (?, ?)", lines)


def bad_files(ctx: Context) -> list[BadFile]:
    return list(map(BadFile._make, ctx.db.rows("SELECT path, problem, reader FROM bad_files ORDER BY path")))


def add_bad_files(ctx: Context, files: Iterable[BadFile]) -> None:
    ctx.db.execute_many("REPLACE INTO bad_files VALUES (?, ?, ?)", files)


def note_started_elsewhere(ctx: Context, ref: str) -> None:
    """Note that another machine set a todo in progress. A trigger drops the note when its status or claim changes."""
    ctx.db.execute("INSERT OR IGNORE INTO started_elsewhere VALUES (?)", (ref,))


def is_started_elsewhere(ctx: Context, todo: Record) -> bool:
    return bool(ctx.db.value("SELECT 1 FROM started_elsewhere WHERE ref = ?", (todo.ref,)))
