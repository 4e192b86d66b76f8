"""What of a record goes into the text index, and keeping the index true to the records."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from journal.errors import Fault, MissingExtra
from journal.records import bodies, model
from journal.records.model import Record
from journal.records.workspace import Progress, Workspace
from journal.storage.index import facet
from journal.text import passages, words

# Stands between a passage's labels (name, title, tags) and its body. The index itself ignores it.
LABELS_END = "|"
_BATCH = 2000


def home_facet(home: int) -> str:
    return f"@{home}"


def kind_facet(kind: str) -> str:
    return f"@{kind[0]}"


def passages_of(ws: Workspace, record: Record) -> Iterator[tuple[int, int, str]]:
    """The start, size and terms of each passage. The first also carries the record's labels."""
    facets = _facets(record.home, record.kind, record.type, record.session, record.tags)
    labelled = labels(record)
    size = passages.DOCUMENT_SIZE if "body" in record.details else passages.SIZE
    short = size == passages.SIZE and len(record.text) <= size
    for start, text in [(0, record.text)] if short else passages.cut(bodies.pieces(ws.db, record), size):
        terms = words.terms(text)
        if labelled and not start:
            terms = f"{words.terms(labelled)} {LABELS_END} {terms}"
        yield start, len(text), f"{terms} {facets}"


def add(ws: Workspace, record: Record) -> None:
    if not record.forgotten:
        ws.index.add(record.id, record.size, passages_of(ws, record))


def update(ws: Workspace, old: Record, new: Record) -> None:
    if _indexed(old) != _indexed(new):
        ws.index.remove([old.id])
        add(ws, new)


def _is_behind(ws: Workspace) -> bool:
    """Whether this version has indexing to do. It has none in an index that a newer tokenizer owns."""
    built_by = ws.counters["tokenizer"]
    if built_by == words.TOKENIZER_VERSION:
        return ws.db.value("SELECT 1 FROM unindexed LIMIT 1") is not None
    return 0 < built_by < words.TOKENIZER_VERSION


def catch_up(ws: Workspace, progress: Progress | None = None) -> None:
    """Indexes again what another tokenizer indexed, in short transactions that can stop and resume anywhere."""
    with ws.db.write():
        if ws.counters["tokenizer"] < words.TOKENIZER_VERSION:
            _queue_everything(ws)
        total = ws.db.value("SELECT count(*) FROM unindexed")
    done = after = 0
    while True:
        with ws.db.write():
            batch = ws.db.column("SELECT record FROM unindexed WHERE record > ? LIMIT ?", (after, _BATCH))
            if not batch or ws.counters["tokenizer"] > words.TOKENIZER_VERSION:
                return
            _index_again(ws, batch)
        done, after = done + len(batch), batch[-1]
        if progress:
            progress(done, total)


def catch_up_if_free(ws: Workspace, progress: Progress | None = None) -> None:
    """For opening a journal: the old index serves until a moment when nobody is writing."""
    with ws.db.read():
        if ws.db.read_only or not _is_behind(ws):
            return
    with suppress(Fault):
        with ws.db.write(wait_seconds=0):
            pass
        catch_up(ws, progress)


def reset(ws: Workspace) -> None:
    """Empties the index, and leaves every record for `catch_up`."""
    ws.index.clear()
    _queue_everything(ws)


def _queue_everything(ws: Workspace) -> None:
    ws.db.execute("INSERT OR IGNORE INTO unindexed SELECT id FROM records")
    ws.counters["tokenizer"] = words.TOKENIZER_VERSION


def _index_again(ws: Workspace, batch: list[int]) -> None:
    waiting = set()
    chosen = "IN (SELECT value FROM json_each(?))"
    if ws.db.value(f"SELECT 1 FROM chunks WHERE record {chosen} LIMIT 1", (json.dumps(batch),)):
        waiting = {record for record in batch if not _is_readable(ws, record)}
    ready = [record for record in batch if record not in waiting]
    ws.index.remove(ready)
    for row in ws.db.execute(f"SELECT {model.COLUMNS} FROM records WHERE id {chosen}", (json.dumps(ready),)):
        add(ws, model.from_row(row))
    ws.db.execute(f"DELETE FROM unindexed WHERE record {chosen}", (json.dumps(ready),))


def _is_readable(ws: Workspace, record: int) -> bool:
    """A brotli document keeps its old passages until a Python with brotli comes by."""
    for row in ws.db.rows(f"SELECT {model.COLUMNS} FROM records WHERE id = ?", (record,)):
        try:
            bodies.read(ws.db, model.from_row(row), 0, 1)
        except MissingExtra:
            return False
    return True


def labels(record: Record) -> str:
    if record.type == "note" and not (record.author or record.tags or record.details):
        return ""
    # A note's name is a hash, an automatic event's is bookkeeping, and the type "note" says nothing.
    name = None if record.kind in ("event", "note") else record.name
    if record.kind == "todo":
        name = str(record.details.get("source_id", ""))  # people call an imported issue by its id
    named = (name, record.title, record.author, None if record.type == "note" else record.type)
    return " ".join(label for label in (*named, *record.tags, *record.details.get("files", ())) if label)


@lru_cache(maxsize=256)
def _facets(home: int, kind: str, event_type: str | None, session: str | None, tags: tuple[str, ...]) -> str:
    # Plain notes are most of a journal, so a facet for them would narrow nothing.
    facets = [home_facet(home)]
    if kind != "event":
        facets.append(kind_facet(kind))
    elif event_type and event_type != "note":
        facets.append(facet("y", event_type))
    if session:
        facets.append(facet("s", session))
    return " ".join(facets + [facet("t", tag) for tag in tags])


def _indexed(record: Record) -> tuple[object, ...]:
    place = (record.forgotten, record.home, record.type, record.session, record.tags)
    return (*place, labels(record), record.text, record.details.get("body"))
