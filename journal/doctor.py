"""The checks of `journal doctor`, and its repair."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Literal, NamedTuple

from journal.context import Context, Progress
from journal.errors import Damaged, Fault, MissingExtra
from journal.records import bodies, credentials, indexing, integrity, model, store
from journal.records.model import Record
from journal.storage import maintenance
from journal.text import words

Status = Literal["ok", "warning", "damaged"]


class Check(NamedTuple):
    name: str
    status: Status
    message: str
    # Each problem, or the ref of each record that has it.
    details: tuple[str, ...] = ()


def examine(ctx: Context, *, repair: bool = False, progress: Progress | None = None) -> list[Check]:
    """Writes nothing to a file whose pages or records are damaged: only what is derived can be repaired."""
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
    index = _guarded(ctx, "index", lambda ctx: _index(ctx, progress))
    checks += [_postings(ctx) if index.status == "ok" else index, _guarded(ctx, "tables", _tables)]
    if all(check.status != "damaged" for check in checks):
        checks.append(_purges(ctx))
    return [*checks, _guarded(ctx, "secrets", _secrets)]


def _guarded(ctx: Context, name: str, check: Callable[[Context], Check]) -> Check:
    try:
        with ctx.db.read():
            return check(ctx)
    except Damaged as error:
        return Check(name, "damaged", _symptom(error))


def _symptom(error: Damaged) -> str:
    return str(error).partition("; run `journal doctor`")[0]


def _every_record(ctx: Context) -> Iterator[Record]:
    return map(model.from_row, ctx.db.execute(f"SELECT {model.COLUMNS} FROM records"))


def _with_history(ctx: Context, record: Record) -> list[Record]:
    return [record, *store.earlier_versions(ctx, record)]


def _missing(ctx: Context, check: str) -> list[str]:
    """The missing parts of the schema that concern a check. Only those of "file" held anything of their own."""

    def concerns(part: maintenance.Part) -> str:
        if part.is_text_index:
            return "index"
        return "tables" if part.type == "index" or part.name in integrity.TABLES else "file"

    parts = maintenance.missing_parts(ctx.db)
    return [f"the {part.type} '{part.name}' is missing" for part in parts if concerns(part) == check]


def _file(ctx: Context) -> Check:
    if problems := maintenance.page_problems(ctx.db) or _missing(ctx, "file"):
        return Check("file", "damaged", f"{ctx.db.path} is damaged", tuple(problems))
    return Check("file", "ok", f"{ctx.db.size():,} bytes, format {ctx.db.value('PRAGMA user_version')}")


def _records(ctx: Context) -> Check:
    homeless = ctx.db.column("SELECT ref FROM records WHERE project NOT IN (SELECT id FROM projects)")
    problems = [f"{ref} belongs to no project" for ref in homeless]
    unread, count = [], 0
    for record in _every_record(ctx):
        count += 1
        try:
            for version in _with_history(ctx, record):
                if "body" in version.details and sum(map(len, bodies.pieces(ctx.db, version))) != version.size:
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


def _index(ctx: Context, progress: Progress | None) -> Check:
    """Whether the passages are those that the records give."""
    db = ctx.db
    if missing := _missing(ctx, "index"):
        return Check("index", "damaged", "part of it is gone", tuple(missing))
    if ctx.counters["tokenizer"] not in (0, words.TOKENIZER_VERSION):
        return Check("index", "warning", "another version of journal built it, so it was not compared")
    waiting = set(db.column("SELECT record FROM unindexed UNION SELECT record FROM unfinished"))
    total, wrong = db.value("SELECT count(*) FROM records"), []
    for done, record in enumerate(_every_record(ctx)):
        with suppress(MissingExtra):
            if record.id not in waiting and not _is_indexed(ctx, record):
                wrong.append(record.ref)
        if progress:
            progress(done, total)
    if wrong:
        return Check("index", "damaged", "it disagrees with these records", tuple(wrong))
    if not waiting.issuperset(db.column("SELECT record FROM passages EXCEPT SELECT id FROM records")):
        return Check("index", "damaged", "it holds text that belongs to no record")
    if db.value("SELECT count(*) FROM passages") != ctx.counters["passages"]:
        return Check("index", "damaged", "its count of passages is wrong")
    if waiting:
        return Check("index", "warning", f"{len(waiting):,} records wait to be indexed; the next command does that")
    return Check("index", "ok", "")


def _is_indexed(ctx: Context, record: Record) -> bool:
    true: Iterable[tuple[int, int, str]] = () if record.forgotten else indexing.passages_of(ctx, record)
    stored = ctx.db.execute(
        "SELECT start, size, unpack_terms(terms) FROM passages WHERE record = ? ORDER BY id", (record.id,)
    )
    return all(one == other for one, other in zip_longest(true, stored))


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
    return Check("tables", "ok", "totals, tags, blockers and trust agree with the records")


def _purges(ctx: Context) -> Check:
    with ctx.db.read():
        pending = maintenance.is_scrub_pending(ctx.db)
    if not pending:
        return Check("purges", "ok", "none waits to be erased")
    if not ctx.db.read_only and maintenance.scrub(ctx.db):
        return Check("purges", "ok", "finished erasing purged text")
    return Check("purges", "warning", "purged text is still in the file; erasing needs write access and no reader")


def _secrets(ctx: Context) -> Check:
    found = [
        record.ref
        for record in _every_record(ctx)
        if any(credentials.in_stored(ctx, version) for version in _with_history(ctx, record))
    ]
    if found:
        advice = (
            "these records or their history hold text that looks like a secret; `journal forget --purge` erases one"
        )
        return Check("secrets", "warning", advice, tuple(found))
    return Check("secrets", "ok", "no text looks like one")
