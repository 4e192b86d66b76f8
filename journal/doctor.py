"""The checks of `journal doctor`, and its repair."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from journal import workers
from journal.capture import waiting
from journal.context import Context, Progress
from journal.errors import Damaged, Fault, InvalidArgument, MissingExtra
from journal.records import bodies, credentials, indexing, integrity, lookup, store
from journal.records.model import Record
from journal.storage import connection, erasing, maintenance
from journal.sync import status as sync_status
from journal.text import words
from journal.util import times

Status = Literal["ok", "warning", "damaged"]

# The checks of what is derived from the records, which a repair rebuilds.
_DERIVED = ("index", "tables")
_BATCH = 2000


class Check(NamedTuple):
    """The result of one check."""

    name: str
    status: Status
    message: str
    # Each problem, or the ref of each record that has it.
    details: tuple[str, ...] = ()


class Diagnosis(NamedTuple):
    """What the checks found. `ok` is false if any found damage; a warning is not damage."""

    database: str
    ok: bool
    repaired: bool
    checks: list[Check]

    @property
    def is_repairable(self) -> bool:
        """True if a repair would mend all the damage that was found."""
        return all(check.name in _DERIVED for check in self.checks if check.status == "damaged")


def diagnose(ctx: Context, *, repair: bool = False, progress: Progress | None = None) -> Diagnosis:
    """Run every check. `repair` first rebuilds the index and all else that is derived from the records."""
    if ctx.db.in_transaction:
        raise InvalidArgument("the checks cannot be part of a transaction")
    exists = ctx.db.exists
    if exists:
        checks = examine(ctx, repair=repair, progress=progress)
    else:
        checks = [Check("file", "ok", "there is none yet; the first write creates it")]
    if all(check.status != "damaged" for check in checks):
        checks += _sync(ctx)
    checks += [
        Check(
            "backup", "ok", f"{copy} is from before an upgrade; delete it once you are sure that you will not go back"
        )
        for copy in connection.copies_before_upgrades(ctx.db.path)
    ]
    checks += _waiting(ctx.db.path)
    checks += [*_privacy(ctx.db.path), _sqlite()]
    ok = all(check.status != "damaged" for check in checks)
    return Diagnosis(ctx.db.path, ok, repair and exists and ok, checks)


def examine(ctx: Context, *, repair: bool = False, progress: Progress | None = None) -> list[Check]:
    """Check the content of a file that exists.

    Nothing is written to one whose pages or records are damaged: only what is derived can be repaired.
    """
    checks = [_guarded(ctx, "file", _file)]
    if checks[-1].status != "damaged":
        checks.append(_guarded(ctx, "records", _records))
    if checks[-1].status == "damaged":
        return checks
    if repair:
        with ctx.db.write():
            maintenance.renew(ctx.db)
            integrity.rewrite(ctx)
            indexing.reset(ctx)
        indexing.catch_up(ctx, progress)
    with ctx.db.read():
        batches = integrity.id_ranges(ctx, _BATCH)
    with workers.results(ctx, _wrongly_indexed, batches, len(batches) > 1) as compared:
        tables, secrets = _guarded(ctx, "tables", _tables), _guarded(ctx, "secrets", _secrets)
        index = _guarded(ctx, "index", lambda ctx: _index(ctx, compared, len(batches), progress))
    checks += [_postings(ctx) if index.status == "ok" else index, tables]
    if all(check.status != "damaged" for check in checks):
        checks.append(_purges(ctx))
    return [*checks, secrets]


def _guarded(ctx: Context, name: str, check: Callable[[Context], Check]) -> Check:
    try:
        with ctx.db.read():
            return check(ctx)
    except Damaged as error:
        return Check(name, "damaged", error.problem)


def _versions(ctx: Context, record: Record, edited: set[int]) -> list[Record]:
    return [record, *store.earlier_versions(ctx, record)] if record.id in edited else [record]


def _missing(ctx: Context, check: str) -> list[str]:
    """List the missing parts of the schema that concern a check. Only those of "file" held anything of their own."""

    def concerns(part: maintenance.Part) -> str:
        if part.is_text_index:
            return "index"
        return "tables" if part.type == "index" or part.name in integrity.TABLES else "file"

    parts = maintenance.missing_parts(ctx.db)
    return [f"the {part.type} '{part.name}' is missing" for part in parts if concerns(part) == check]


def _file(ctx: Context) -> Check:
    if problems := maintenance.page_problems(ctx.db) or _missing(ctx, "file"):
        return Check("file", "damaged", f"{ctx.db.path} is damaged", tuple(problems))
    return Check("file", "ok", f"{ctx.db.size():,} bytes, format {ctx.db.format()}")


def _records(ctx: Context) -> Check:
    problems = [f"{ref} belongs to no project" for ref in integrity.without_project(ctx)]
    unread, count = [], 0
    edited = integrity.with_history(ctx)
    for record in lookup.every(ctx):
        count += 1
        try:
            for version in _versions(ctx, record, edited):
                if version.body and sum(map(len, bodies.pieces(ctx.db, version))) != version.size:
                    problems.append(f"a text of {record.ref} has the wrong length")
        except Damaged as error:
            problems.append(f"{record.ref}: {error}")
        except MissingExtra:
            unread.append(record.ref)
    if problems:
        return Check("records", "damaged", "some records cannot be read whole", tuple(problems))
    if unread:
        return Check("records", "warning", "these documents cannot be read without the 'brotli' extra", tuple(unread))
    return Check("records", "ok", f"{count:,} read, with their history")


def _wrongly_indexed(ctx: Context, ids: range) -> Iterator[list[str]]:
    """Yield one list, with the refs of those of these records whose passages are not the ones that they give."""
    wrong = []
    with ctx.db.read():
        queued = integrity.awaiting_index(ctx)
        for record in lookup.every(ctx, ids):
            with suppress(MissingExtra):
                if record.id not in queued and not integrity.is_indexed(ctx, record):
                    wrong.append(record.ref)
    yield wrong


def _index(ctx: Context, compared: Iterable[list[str]], total: int, progress: Progress | None) -> Check:
    """Check the passages, given what `_wrongly_indexed` finds in so many batches."""
    if missing := _missing(ctx, "index"):
        return Check("index", "damaged", "part of it is gone", tuple(missing))
    if ctx.counters["tokenizer"] not in (0, words.TOKENIZER_VERSION):
        return Check("index", "warning", "another version of journal built it, so it was not compared")
    queued, wrong = integrity.awaiting_index(ctx), []
    for done, refs in enumerate(compared, 1):
        wrong += refs
        if progress:
            progress(done, total)
    if wrong:
        return Check("index", "damaged", "it disagrees with these records", tuple(wrong))
    if integrity.indexed_but_gone(ctx) - queued:
        return Check("index", "damaged", "it holds text that belongs to no record")
    if not integrity.is_passage_count_right(ctx):
        return Check("index", "damaged", "its count of passages is wrong")
    if queued:
        return Check("index", "warning", f"{len(queued):,} records wait to be indexed; the next command does that")
    return Check("index", "ok", "")


def _postings(ctx: Context) -> Check:
    try:
        maintenance.check_postings(ctx.db)
    except Damaged:
        return Check("index", "damaged", "its terms disagree with the records' text")
    except Fault as error:
        return Check("index", "warning", f"its terms could not be checked, which takes a temporary copy: {error}")
    return Check("index", "ok", "agrees with the records")


def _tables(ctx: Context) -> Check:
    if problems := _missing(ctx, "tables") or integrity.disagreements(ctx):
        return Check("tables", "damaged", "what is derived from the records is out of step", tuple(problems))
    return Check("tables", "ok", "totals, tags, trust, conversations and runs agree with the records")


def _purges(ctx: Context) -> Check:
    with ctx.db.read():
        pending = erasing.is_pending(ctx.db)
    if not pending:
        return Check("purges", "ok", "none waits to be erased")
    if not ctx.db.read_only and erasing.scrub(ctx.db):
        return Check("purges", "ok", "finished erasing purged text")
    return Check("purges", "warning", "purged text is still in the file; erasing needs write access and no reader")


def _secrets(ctx: Context) -> Check:
    edited = integrity.with_history(ctx)
    found = [
        record.ref
        for record in lookup.every(ctx)
        if any(credentials.in_stored(ctx, version) for version in _versions(ctx, record, edited))
    ]
    if found:
        advice = (
            "these records or their history hold text that looks like a secret; `journal forget --purge` erases one"
        )
        return Check("secrets", "warning", advice, tuple(found))
    return Check("secrets", "ok", "no text looks like one")


def _sync(ctx: Context) -> list[Check]:
    try:
        found = sync_status.status(ctx)
    except InvalidArgument as error:
        return [Check("sync", "warning", str(error))]
    if found.remote is None:
        return []
    success, failure = (
        times.iso(times.from_datetime(at)) if at else "never" for at in (found.last_success, found.last_failure)
    )
    problems = (
        *([str(found.failure)] if found.is_failing else []),
        *(f"{ref} is held back, as it may hold a credential" for ref in found.held),
        *found.bad_files,
        *found.warnings,
    )
    return [Check("sync", "warning" if problems else "ok", f"last success {success}, last failure {failure}", problems)]


def _waiting(path: str) -> list[Check]:
    if unreadable := waiting.unreadable(path):
        return [Check("waiting", "warning", "these events of hooks cannot be read; delete them", tuple(unreadable))]
    if count := len(waiting.names(path)):
        return [Check("waiting", "warning", f"{count:,} events of hooks wait until the journal can be written")]
    return []


def _privacy(path: str) -> list[Check]:
    if sys.platform != "win32" and os.path.isfile(path) and os.stat(path).st_mode & 0o044:
        return [Check("privacy", "warning", "other users may read the file; `chmod 600` stops that")]
    return []


def _sqlite() -> Check:
    race = "; the journal's own lock guards against its WAL-reset race" if maintenance.has_wal_race() else ""
    return Check("sqlite", "ok", f"SQLite {sqlite3.sqlite_version}{race}")
