"""The checks of `journal doctor`, and its repair."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Literal, NamedTuple

from journal.context import Progress, Workspace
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


def examine(ws: Workspace, *, repair: bool = False, progress: Progress | None = None) -> list[Check]:
    """Writes nothing to a file whose pages or records are damaged: only what is derived can be repaired."""
    checks = [_guarded(ws, "file", _file)]
    if checks[-1].status != "damaged":
        checks.append(_guarded(ws, "records", _records))
    if checks[-1].status == "damaged":
        return checks
    if repair:
        with ws.db.write():
            maintenance.renew(ws.db)
            integrity.rewrite(ws)
            indexing.reset(ws)
        indexing.catch_up(ws, progress)
    index = _guarded(ws, "index", lambda ws: _index(ws, progress))
    checks += [_postings(ws) if index.status == "ok" else index, _guarded(ws, "tables", _tables)]
    if all(check.status != "damaged" for check in checks):
        checks.append(_purges(ws))
    return [*checks, _guarded(ws, "secrets", _secrets)]


def _guarded(ws: Workspace, name: str, check: Callable[[Workspace], Check]) -> Check:
    try:
        with ws.db.read():
            return check(ws)
    except Damaged as error:
        return Check(name, "damaged", _symptom(error))


def _symptom(error: Damaged) -> str:
    return str(error).partition("; run `journal doctor`")[0]


def _every_record(ws: Workspace) -> Iterator[Record]:
    return map(model.from_row, ws.db.execute(f"SELECT {model.COLUMNS} FROM records"))


def _with_history(ws: Workspace, record: Record) -> list[Record]:
    return [record, *store.earlier_versions(ws, record)]


def _missing(ws: Workspace, check: str) -> list[str]:
    """The missing parts of the schema that concern a check. Only those of "file" held anything of their own."""

    def concerns(part: maintenance.Part) -> str:
        if part.is_text_index:
            return "index"
        return "tables" if part.type == "index" or part.name in integrity.TABLES else "file"

    parts = maintenance.missing_parts(ws.db)
    return [f"the {part.type} '{part.name}' is missing" for part in parts if concerns(part) == check]


def _file(ws: Workspace) -> Check:
    if problems := maintenance.page_problems(ws.db) or _missing(ws, "file"):
        return Check("file", "damaged", f"{ws.db.path} is damaged", tuple(problems))
    return Check("file", "ok", f"{ws.db.size():,} bytes, format {ws.db.value('PRAGMA user_version')}")


def _records(ws: Workspace) -> Check:
    homeless = ws.db.column("SELECT ref FROM records WHERE project NOT IN (SELECT id FROM projects)")
    problems = [f"{ref} belongs to no project" for ref in homeless]
    unread, count = [], 0
    for record in _every_record(ws):
        count += 1
        try:
            for version in _with_history(ws, record):
                if "body" in version.details and sum(map(len, bodies.pieces(ws.db, version))) != version.size:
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


def _index(ws: Workspace, progress: Progress | None) -> Check:
    """Whether the passages are those that the records give."""
    db = ws.db
    if missing := _missing(ws, "index"):
        return Check("index", "damaged", "part of it is gone", tuple(missing))
    if ws.counters["tokenizer"] not in (0, words.TOKENIZER_VERSION):
        return Check("index", "warning", "another version of journal built it, so it was not compared")
    waiting = set(db.column("SELECT record FROM unindexed UNION SELECT record FROM unfinished"))
    total, wrong = db.value("SELECT count(*) FROM records"), []
    for done, record in enumerate(_every_record(ws)):
        with suppress(MissingExtra):
            if record.id not in waiting and not _is_indexed(ws, record):
                wrong.append(record.ref)
        if progress:
            progress(done, total)
    if wrong:
        return Check("index", "damaged", "it disagrees with these records", tuple(wrong))
    if not waiting.issuperset(db.column("SELECT record FROM passages EXCEPT SELECT id FROM records")):
        return Check("index", "damaged", "it holds text that belongs to no record")
    if db.value("SELECT count(*) FROM passages") != ws.counters["passages"]:
        return Check("index", "damaged", "its count of passages is wrong")
    if waiting:
        return Check("index", "warning", f"{len(waiting):,} records wait to be indexed; the next command does that")
    return Check("index", "ok", "")


def _is_indexed(ws: Workspace, record: Record) -> bool:
    true: Iterable[tuple[int, int, str]] = () if record.forgotten else indexing.passages_of(ws, record)
    stored = ws.db.execute(
        "SELECT start, size, unpack_terms(terms) FROM passages WHERE record = ? ORDER BY id", (record.id,)
    )
    return all(one == other for one, other in zip_longest(true, stored))


def _postings(ws: Workspace) -> Check:
    try:
        maintenance.check_postings(ws.db)
    except Damaged:
        return Check("index", "damaged", "its terms disagree with the records' text")
    except Fault as error:
        return Check("index", "warning", f"its terms could not be checked, which takes a temporary copy: {error}")
    return Check("index", "ok", "agrees with the records")


def _tables(ws: Workspace) -> Check:
    if problems := _missing(ws, "tables") or integrity.disagreements(ws):
        return Check("tables", "damaged", "what is derived from the records is out of step", tuple(problems))
    return Check("tables", "ok", "totals, tags, blockers and trust agree with the records")


def _purges(ws: Workspace) -> Check:
    with ws.db.read():
        pending = maintenance.is_scrub_pending(ws.db)
    if not pending:
        return Check("purges", "ok", "none waits to be erased")
    if not ws.db.read_only and maintenance.scrub(ws.db):
        return Check("purges", "ok", "finished erasing purged text")
    return Check("purges", "warning", "purged text is still in the file; erasing needs write access and no reader")


def _secrets(ws: Workspace) -> Check:
    found = [
        record.ref
        for record in _every_record(ws)
        if any(credentials.in_stored(ws, version) for version in _with_history(ws, record))
    ]
    if found:
        advice = (
            "these records or their history hold text that looks like a secret; `journal forget --purge` erases one"
        )
        return Check("secrets", "warning", advice, tuple(found))
    return Check("secrets", "ok", "no text looks like one")
