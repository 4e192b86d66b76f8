"""Keeps the derived tables `conversations` and `runs` in step with the captured records.

`runs` has a row for each check, for each other command that failed, and for each turn's last
edit. Its times are corrected for a wrong clock. A failed check is open until a later one in its worktree and on its
branch covers it. One that ran on no branch, as in a rebase, is covered by one on any.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from journal.conversations import model
from journal.conversations.model import Conversation, Exchange
from journal.records import model as records
from journal.records.model import Record
from journal.storage.database import Database
from journal.util.refs import fingerprint

TABLES = ("conversations", "runs")
_TYPES = ("exchange", model.PAGE, "error")
# A migration has only the connection.
_Sql = Database | sqlite3.Connection
_Place = tuple[int, str, str]


class Run(NamedTuple):
    """A row of `runs`."""

    project: int
    worktree: str
    branch: str
    kind: Literal["check", "unclear", "error", "edit"]  # "unclear" is a check whose result is not known
    at: int
    command: str = ""
    folder: str | None = None
    passed: bool | None = None
    error: str | None = None  # see `error_key`
    conversation: str = ""
    record: int = 0
    number: int = 0  # among the record's rows
    step: int = 0  # its place on the page
    is_open: bool = False


RUN = ", ".join(Run._fields)


class _Changed(dict[int, tuple[Record, bool]]):
    """The captured records that this transaction has changed, by id, and whether each is still there."""

    def __init__(self) -> None:
        self.conversations: set[tuple[str, int]] = set()


def note(db: Database, record: Record, *, is_there: bool) -> None:
    """Have the tables follow a record that was stored or removed, before the transaction commits."""
    if record.type not in _TYPES or not record.automatic:
        return
    changed = db.state(_Changed)
    if not changed:
        db.before_commit(lambda: _follow(db, changed))
    changed[record.id] = records.unmasked(record), is_there
    if record.type == "exchange" and record.conversation:
        changed.conversations.add((record.conversation, record.project))


def rebuild(db: _Sql) -> None:
    """Make both tables anew."""
    for table in TABLES:
        db.execute(f"DELETE FROM {table}")
    exchanges = "SELECT DISTINCT conversation, project FROM records WHERE conversation NOTNULL AND type = 'exchange'"
    for conversation, project in db.execute(exchanges).fetchall():
        _refresh(db, conversation, project)
    stored = db.execute(f"SELECT {records.COLUMNS} FROM records WHERE automatic AND type IN {_TYPES}")
    places = {run[:3] for row in stored for run in _insert(db, records.from_row(row))}
    for place in places:
        _settle(db, place, 0)


def error_key(lines: list[str], job: str) -> str:
    """Return what is the same in each occurrence of an error."""
    from journal.shell import calls, errors

    return fingerprint(errors.identity(lines, calls.one(job)))


def covers(command: str, folder: str | None, other: str, other_folder: str | None) -> bool:
    """Whether a check's result speaks for another check too."""
    if None not in (folder, other_folder) and folder != other_folder:
        return False
    if command == other:
        return True
    from journal.shell import calls, checks

    return checks.covers(calls.one(command), calls.one(other))


def is_covered(db: Database, run: Run) -> bool:
    """Whether a later check in a run's worktree and on its branch speaks for it."""
    later = "SELECT DISTINCT command, folder FROM runs INDEXED BY runs_by_place "
    later += "WHERE (project, worktree, branch, kind) = (?, ?, ?, 'check') AND at > ?"
    return any(covers(one, folder, run.command, run.folder) for one, folder in db.execute(later, (*run[:3], run.at)))


def _follow(db: Database, changed: _Changed) -> None:
    for conversation, project in changed.conversations:
        _refresh(db, conversation, project)
    gone = f"DELETE FROM runs WHERE record IN (SELECT value FROM json_each(?)) RETURNING {RUN}"
    removed = list(map(Run._make, db.rows(gone, (json.dumps(list(changed)),))))
    added = [run for record, is_there in changed.values() if is_there for run in _insert(db, record)]
    changed.clear()
    changed.conversations.clear()
    since: dict[_Place, int] = {}
    for run in added:
        if run.kind == "check":
            since[run[:3]] = min(run.at, since.get(run[:3], run.at))
    # What a check that is gone had ended may be open again, unless it has only got another time.
    kept = {(*run[:4], run.command, run.folder) for run in added}
    since |= {run[:3]: 0 for run in removed if run.kind == "check" and (*run[:4], run.command, run.folder) not in kept}
    for place, at in since.items():
        _settle(db, place, at)
        failed = "SELECT 1 FROM runs WHERE (project, worktree, branch, kind) = (?, ?, '', 'check') AND NOT passed"
        if place[2] and db.value(f"{failed} LIMIT 1", place[:2]):
            _settle(db, (*place[:2], ""), at)


def _refresh(db: _Sql, conversation: str, project: int) -> None:
    among = "FROM records INDEXED BY by_conversation WHERE conversation = ? AND type = 'exchange'"
    among += " AND forgotten = 0 AND project = ?"
    key = (conversation, project)
    (number,) = db.execute(f"SELECT count(*) {among}", key).fetchone()
    if not number:
        db.execute("DELETE FROM conversations WHERE id = ? AND project = ?", key)
        return
    first, last = (
        Exchange(records.from_row(db.execute(f"SELECT {records.COLUMNS} {among} ORDER BY {order}", key).fetchone()))
        for order in ("at, id LIMIT 1", "at DESC, id DESC LIMIT 1")
    )
    times = (first.record.at, last.ended, last.ended + last.ahead)
    place = (last.worktree, last.branch, first.branch, last.is_one_shot)
    row = Conversation._make((*key, model.ref_of(conversation), *times, number, *place))
    db.execute(f"REPLACE INTO conversations VALUES ({', '.join('?' * len(row))})", row)


def _insert(db: _Sql, record: Record) -> list[Run]:
    own: dict[str, Any] = {"conversation": record.conversation or record.ref, "record": record.id}
    runs = [run._replace(**own, number=number) for number, run in enumerate(() if record.forgotten else _runs(record))]
    for run in runs:
        db.execute(f"INSERT INTO runs ({RUN}) VALUES ({', '.join('?' * len(run))})", run)
    return runs


def _runs(record: Record) -> Iterator[Run]:
    origin = Exchange(record._replace(text=""))
    here = (record.project, origin.worktree, origin.branch)
    if record.type == "exchange":
        if origin.edited:
            yield Run(*here, "edit", origin.edited + origin.ahead)
        # Format 2 kept no steps. Its failures are records of their own.
        passed = (command for command in origin.commands if origin.commands[command] and not origin.pages)
        yield from (Run(*here, "check", record.at, command, None, True) for command in filter(_is_check, passed))
    elif record.type == "error":
        yield _earlier_error(record)
    else:
        for place, (_, step) in enumerate(model.steps_in(record)):
            here, at = (record.project, step.worktree, step.branch), step.at + origin.ahead
            error = error_key(step.error.splitlines(), step.job) if step.passed is False else None
            for check in step.checks:
                kind: Literal["unclear", "check"] = "unclear" if check.passed is None else "check"
                yield Run(*here, kind, at, *check, error if check.passed is False else None, step=place)
            if error and all(check.passed is not False for check in step.checks):
                yield Run(*here, "error", at, step.job, step.folder, False, error, step=place)


def _earlier_error(record: Record) -> Run:
    """Return the row of an error that format 1 or 2 stored. It has "trying" if it had not passed since."""
    from journal.shell import errors

    details, text = record.details, str(record.details.get("error", ""))
    failed = errors.outcome(str(details.get("job") or details.get("command", "")), text, 2)
    job = failed.failed.text if failed.failed else ""
    trying: dict[str, Any] = found if isinstance(found := details.get("trying"), dict) else {}
    place = (record.project, str(trying.get("worktree", "")), str(trying.get("branch", "")))
    is_failing = trying and any(passed is False for _, passed in failed.checks)
    return Run(*place, "check" if is_failing else "error", record.at, job, None, False, error_key(failed.lines, job))


def _is_check(command: str) -> bool:
    from journal.shell import calls, checks

    return checks.is_check(calls.one(command))


def _settle(db: _Sql, place: _Place, since: int) -> None:
    """Mark which of a place's failed checks are open, given that only those from a time on have changed."""
    chosen = "SELECT at, record, number, branch, command, folder, passed, is_open FROM runs INDEXED BY {} "
    chosen += "WHERE (project, worktree) = (?1, ?2) AND {}"
    changed = ("runs_by_place", "branch = ?3") if place[2] else ("runs_by_time", "kind <> 'edit'")
    earlier = chosen.format("open_runs", "branch = ?3 AND is_open AND at < ?4")
    order = "ORDER BY 1 DESC, 2 DESC, 3 DESC"
    rows: Iterable[tuple[Any, ...]] = db.execute(
        f"{chosen.format(*changed)} AND kind = 'check' AND at >= ?4 UNION ALL {earlier} {order}", (*place, since)
    ).fetchall()
    later: dict[tuple[str, str | None], None] = {}  # the nearest in time last
    for at, record, number, branch, command, folder, passed, was_open in rows:
        is_ended = passed or (command, folder) in later or branch != place[2]
        is_open = not (is_ended or any(covers(*other, command, folder) for other in reversed(later)))
        if is_open != was_open and branch == place[2]:
            db.execute("UPDATE runs SET is_open = ? WHERE record = ? AND number = ?", (is_open, record, number))
        if at >= since:
            later.pop((command, folder), None)
            later[command, folder] = None
