"""What this journal knows of its sync remote: how far it has read, and what it has yet to send.

It lies in the journal's own file, so a copy or a restored backup carries on from the place that matches its records.
Triggers put the ref of whatever changes in `unsent`, as `waiting`. A sync marks those as `sending`, and after its push
removes the ones that are still so marked. One that must not go is `held` until it changes again.
What belongs to a project that stays behind remains `sending`, and goes when the project does.
"""

import json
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
    "unsent_edit": "UPDATE OF ref, at, updated, version, status, session, successor, details "
    f"ON records {_NOTE_RECORD}",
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
    all_projects: bool = False  # projects go without being named to a person first
    may_hold_purged: bool = False  # since the last purge, its history has not been searched for the records
    refused: int | None = None  # when it last refused a snapshot, and what git said
    refusal: str | None = None


class BadFile(NamedTuple):
    path: str
    problem: str
    reader: str  # the version of journal that could not take all of it


def stored(ctx: Context) -> Remote | None:
    rows = ctx.db.rows(f"SELECT {', '.join(Remote._fields)} FROM remote")
    if not rows:
        return None
    flags = {field for field, kind in Remote.__annotations__.items() if kind is bool}
    return Remote._make(
        bool(one) if field in flags else one for field, one in zip(Remote._fields, rows[0], strict=True)
    )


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


def note_purge(ctx: Context) -> None:
    """Note that the remote may hold purged text."""
    ctx.db.execute("UPDATE remote SET may_hold_purged = 1")


def purged_among(ctx: Context, refs: Collection[str]) -> set[str]:
    query = "SELECT ref FROM json_each(?) CROSS JOIN tombstones ON ref = value"
    return set(ctx.db.column(query, (json.dumps(list(refs)),)))


def note_clean(ctx: Context, commit: str | None) -> None:
    """Note that the remote is at this commit, whose history has no purged record."""
    ctx.db.execute("UPDATE remote SET taken = ?, may_hold_purged = 0, refused = NULL, refusal = NULL", (commit,))


def note_refusal(ctx: Context, refusal: str) -> None:
    ctx.db.execute("UPDATE remote SET refused = ?, refusal = ?", (ctx.clock.now(), refusal))


def begin_sending(ctx: Context, released: Iterable[str] = ()) -> None:
    """Mark what waits as being sent, with the `released` among the held."""
    ctx.db.execute(
        "UPDATE remote SET may_hold_purged = 1 "
        "WHERE EXISTS (SELECT 1 FROM unsent CROSS JOIN tombstones USING (ref) WHERE state = 'waiting')"
    )
    ctx.db.execute("UPDATE unsent SET state = 'sending' WHERE state = 'waiting'")
    ctx.db.execute_many("UPDATE unsent SET state = 'sending' WHERE ref = ?", [(ref,) for ref in released])


def hold(ctx: Context, refs: Iterable[str]) -> None:
    ctx.db.execute_many(
        "UPDATE unsent SET state = 'held' WHERE ref = ? AND state = 'sending'", [(ref,) for ref in refs]
    )


def end_sending(ctx: Context, refs: Iterable[str], commit: str | None) -> None:
    """Note that these have gone in this commit, or with None that none of them had to go."""
    ctx.db.execute_many("DELETE FROM unsent WHERE ref = ? AND state = 'sending'", [(ref,) for ref in refs])
    ctx.db.execute(
        "DELETE FROM unsent WHERE NOT EXISTS (SELECT 1 FROM records WHERE ref = unsent.ref) "
        "AND NOT EXISTS (SELECT 1 FROM tombstones WHERE ref = unsent.ref)"
    )
    if commit:
        ctx.db.execute("UPDATE remote SET taken = ?, pushed = ?", (commit, ctx.clock.now()))


def note_present(ctx: Context, ref: str) -> None:
    """Note that the remote has all there is of a record or a tombstone."""
    ctx.db.execute("DELETE FROM unsent WHERE ref = ?", (ref,))


def count_unsent(ctx: Context, projects: Collection[int]) -> int:
    """Count the changes of these projects that wait, and the purges that no sync has seen yet."""
    query = """SELECT count(*) FROM unsent LEFT JOIN records USING (ref) LEFT JOIN tombstones USING (ref)
        WHERE state <> 'held' AND (state = 'waiting' AND tombstones.at IS NOT NULL
            OR coalesce(records.project, tombstones.project) IN (SELECT value FROM json_each(?)))"""
    return int(ctx.db.value(query, (json.dumps(list(projects)),)))


def held(ctx: Context) -> list[str]:
    return ctx.db.column("SELECT ref FROM unsent CROSS JOIN records USING (ref) WHERE state = 'held' ORDER BY ref")


def unsent_records(ctx: Context, projects: Collection[int]) -> Iterator[Record]:
    """Yield the changed records of these projects that are not held, oldest first."""
    query = """SELECT id FROM unsent CROSS JOIN records USING (ref)
        WHERE state <> 'held' AND project IN (SELECT value FROM json_each(?)) ORDER BY created, updated, ref"""
    return (lookup.by_id(ctx, record_id) for record_id in ctx.db.column(query, (json.dumps(list(projects)),)))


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
