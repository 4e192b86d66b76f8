"""Turns records into passages, and keeps the text index in step with the records.

A long text would hold the write lock for too long. Its record is therefore stored whole, with a row in `unfinished`,
and then indexed in short transactions before the call returns. The next opening resumes what was cut short.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from journal.context import Context, Progress
from journal.errors import Fault, MissingExtra
from journal.records import bodies, lookup, masking, model
from journal.records.model import Record
from journal.storage.fts import facet
from journal.text import passages, words

# Stands between a passage's labels (name, title, tags) and its body. The index itself ignores it.
LABELS_END = "|"
_BATCH = 2000
# The characters that are indexed along with their record, and the terms that one later step adds or removes.
# Chinese is the worst case, with a term for each character.
_LONG = 50_000
_STEP_TERMS = 50_000


def home_facet(home: int) -> str:
    """Return the term that marks the passages of a home."""
    return f"@{home}"


def kind_facet(kind: str) -> str:
    """Return the term that marks the passages of a kind."""
    return f"@{kind[0]}"


def passages_of(ctx: Context, record: Record) -> Iterator[tuple[int, int, str]]:
    """Yield the start, size and terms of each passage. The first also carries the record's labels."""
    return ((max(place, 0), size, terms) for place, size, terms in _passages_from(ctx, record))


def _passages_from(ctx: Context, record: Record, first: int | None = None) -> Iterator[tuple[int, int, str]]:
    """Yield the place, size and terms of each passage from the place `first` on.

    Labels that are too long for one step get passages of their own, at places below 0, which stand for the start of the
    text.
    """
    labelled = labels(record)
    if len(labelled) > _LONG:
        rest = labelled if first is None else labelled[first:] if first < 0 else ""
        for offset, text in passages.cut([rest], passages.SIZE) if rest else ():
            yield offset - len(rest), min(record.size, passages.SIZE), _terms(record, text, "")
        labelled = ""
    first = max(first or 0, 0)
    size = passages.SIZE if record.body is None else passages.DOCUMENT_SIZE
    for offset, text in passages.cut(bodies.pieces(ctx.db, record, first), size):
        yield first + offset, len(text), _terms(record, "" if first + offset else labelled, text)


def _terms(record: Record, labelled: str, text: str) -> str:
    """Return what one passage is indexed under: any labels, its text and the record's facets."""
    facets = _facets(record.home, record.kind, record.type, record.session, record.tags)
    if labelled:
        return f"{words.terms(labelled)} {LABELS_END} {words.terms(text)} {facets}"
    return f"{words.terms(text)} {facets}"


def add(ctx: Context, record: Record) -> None:
    """Index a record: at once, or after the commit if it is long."""
    if record.forgotten:
        return
    record = _as_searched(ctx, record)
    size, labelled = len(record.text), labels(record)
    if size + len(labelled) <= passages.SIZE and record.body is None:  # most records are one passage
        ctx.index.add(record.id, size, [(0, size, _terms(record, labelled, record.text))])
    elif _is_long(record):
        _put_off(ctx, record.id)
    else:
        ctx.index.add(record.id, record.size, passages_of(ctx, record))


def _as_searched(ctx: Context, record: Record) -> Record:
    """Return the record as it is stored, and without its author if that is this user, or for Max Page every record
    would match "page"."""
    record = model.unmasked(record)
    return record if record.author == ctx.if_someone_else(record.author) else record._replace(author=None)


def remove(ctx: Context, record: Record) -> bool:
    """Take a record out of the index. False if that is left to the steps, which then index what it has become."""
    if _is_long(model.unmasked(record)) or _next_start(ctx, record.id):
        _put_off(ctx, record.id)
        return False
    return ctx.index.remove([record.id])


def update(ctx: Context, old: Record, new: Record) -> None:
    """Index a record again if the change affects its passages."""
    if _indexed(old) != _indexed(new) and remove(ctx, old):
        add(ctx, new)


def _is_long(record: Record) -> bool:
    return not record.forgotten and record.size + len(labels(record)) > _LONG


class _PutOff(set[int]):
    """The ids of the records whose indexing this transaction has put off."""


def _put_off(ctx: Context, record: int) -> None:
    ctx.db.execute("REPLACE INTO unfinished VALUES (?, NULL)", (record,))
    ctx.db.afterwards(lambda: _finish_stored(ctx, record))
    records = ctx.db.state(_PutOff)
    records.add(record)

    def finish_all() -> None:
        while records:
            _finish(ctx, records.pop())

    ctx.index.before_reading(finish_all)


def _finish_stored(ctx: Context, record: int) -> None:
    try:
        _finish(ctx, record)
    except Fault as error:
        raise type(error)(
            f"everything is stored, so don't repeat the call, but a long text is not fully searchable until the "
            f"journal is next opened: {error}"
        ) from error


def _finish(ctx: Context, record_id: int, *, give_way: bool = False) -> None:
    """Bring an unfinished record's passages up to date.

    Any number of processes may do so at once; one that is to `give_way` stops when it meets another. Cutting text into
    terms is the slow part, and needs no lock.
    """
    while True:
        with ctx.db.read():
            state = _state(ctx, record_id)
            if state is None:
                return
            try:
                batch, following = _next_passages(ctx, state)
            except MissingExtra:
                return  # it waits for a Python with brotli
        with ctx.db.write():
            if _state(ctx, record_id) == state:
                _take_step(ctx, record_id, state, batch, following)
            elif give_way:
                return


class _State(NamedTuple):
    """All that a step depends on, and that any step changes."""

    record: Record | None  # None if it is deleted or forgotten
    start: int | None  # the place of the next passage; None until the first is added
    oldest_passage: int | None

    @property
    def is_removing(self) -> bool:
        return self.start is None and self.oldest_passage is not None


def _next_start(ctx: Context, record: int) -> list[int | None]:
    """Return a list of the place where indexing goes on, which is empty unless the record is unfinished."""
    return ctx.db.column("SELECT start FROM unfinished WHERE record = ?", (record,))


def _state(ctx: Context, record_id: int) -> _State | None:
    for start in _next_start(ctx, record_id):
        ctx.index.flush()
        with masking.as_given():
            record = lookup.by_ids(ctx, [record_id]).get(record_id)
        oldest = ctx.db.value("SELECT min(id) FROM passages WHERE record = ?", (record_id,))
        return _State(None if record is None or record.forgotten else record, start, oldest)
    return None


def _next_passages(ctx: Context, state: _State) -> tuple[list[tuple[int, int, str]], int | None]:
    """Return the passages that the next step adds, and the place of the one after them, if there is one."""
    batch: list[tuple[int, int, str]] = []
    if state.record is None:
        return batch, None
    if state.is_removing:
        next(bodies.pieces(ctx.db, state.record, 0, 1), "")  # the old passages must stay if no new ones can be made
        return batch, None
    term_count = 0
    for place, size, terms in _passages_from(ctx, _as_searched(ctx, state.record), state.start):
        if term_count >= _STEP_TERMS:
            return batch, place
        batch.append((max(place, 0), size, terms))
        term_count += terms.count(" ")
    return batch, None


def _take_step(
    ctx: Context, record_id: int, state: _State, batch: list[tuple[int, int, str]], following: int | None
) -> None:
    if state.is_removing:
        ctx.index.remove([record_id], _STEP_TERMS)
        return
    if state.record:
        ctx.index.add(record_id, state.record.size, batch)
    if following is None:
        ctx.db.execute("DELETE FROM unfinished WHERE record = ?", (record_id,))
    else:
        ctx.db.execute("UPDATE unfinished SET start = ? WHERE record = ?", (following, record_id))


def _is_behind(ctx: Context) -> bool:
    """True if this version has indexing to do. It has none in an index that a newer tokenizer owns."""
    built_by = ctx.counters["tokenizer"]
    if built_by == words.TOKENIZER_VERSION:
        return ctx.db.value("SELECT 1 FROM unindexed LIMIT 1") is not None
    return 0 < built_by < words.TOKENIZER_VERSION


def catch_up(ctx: Context, progress: Progress | None = None) -> None:
    """Index again what another tokenizer indexed, in short transactions that can stop and resume anywhere."""
    with ctx.db.write():
        if ctx.counters["tokenizer"] < words.TOKENIZER_VERSION:
            _queue_everything(ctx)
        total = ctx.db.value("SELECT count(*) FROM unindexed")
    done = after = 0
    while True:
        with ctx.db.write():
            batch = ctx.db.column("SELECT record FROM unindexed WHERE record > ? LIMIT ?", (after, _BATCH))
            if not batch or ctx.counters["tokenizer"] > words.TOKENIZER_VERSION:
                return
            with masking.as_given():
                _index_again(ctx, batch)
        done, after = done + len(batch), batch[-1]
        if progress:
            progress(done, total)


def catch_up_if_free(ctx: Context, progress: Progress | None = None) -> None:
    """Finish any indexing that is due, unless someone is writing. The old index serves until then."""
    with ctx.db.read():
        if ctx.db.read_only:
            return
        behind, unfinished = _is_behind(ctx), ctx.db.column("SELECT record FROM unfinished")
    if not (behind or unfinished):
        return
    with suppress(Fault):
        with ctx.db.write(wait_seconds=0):
            pass
        for record in unfinished:
            _finish(ctx, record, give_way=True)
        if behind:
            catch_up(ctx, progress)


def reset(ctx: Context) -> None:
    """Empty the index, and leave every record for `catch_up`."""
    ctx.index.clear()
    _queue_everything(ctx)


def _queue_everything(ctx: Context) -> None:
    ctx.db.execute("INSERT OR IGNORE INTO unindexed SELECT id FROM records")
    ctx.counters["tokenizer"] = words.TOKENIZER_VERSION


def _index_again(ctx: Context, batch: list[int]) -> None:
    found = lookup.by_ids(ctx, batch)
    # A brotli document keeps its old passages until a Python with brotli comes by.
    ready = [one for one in batch if one not in found or _is_readable(ctx, found[one])]
    records = [found[one] for one in ready if one in found]
    stepwise = {record.id for record in records if _is_long(record) or _next_start(ctx, record.id)}
    ctx.index.remove([record for record in ready if record not in stepwise])
    for record in records:
        if record.id in stepwise:
            _put_off(ctx, record.id)
        else:
            add(ctx, record)
    ctx.db.execute("DELETE FROM unindexed WHERE record IN (SELECT value FROM json_each(?))", (json.dumps(ready),))


def _is_readable(ctx: Context, record: Record) -> bool:
    """True if the record's text can be unpacked here."""
    return record.body is None or not record.size or bool(bodies.read_or_empty(ctx, record, 0, 1))


def labels(record: Record) -> str:
    """Return what is indexed beside the text: the name, title, author, type, tags and files."""
    if record.type == "note" and not (record.tags or record.details):
        return record.author or ""
    # A note's name is a hash, an automatic event's is bookkeeping, and the type "note" says nothing.
    name = None if record.kind in ("event", "note") else record.name
    if record.kind == "todo":
        name = str(record.todo_details.get("source_id", ""))  # people call an imported issue by its id
    named = (name, record.title, record.author, None if record.type == "note" else record.type)
    return " ".join(filter(None, (*named, *record.tags, *record.files)))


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
    record = model.unmasked(record)
    place = (record.forgotten, record.home, record.type, record.session, record.tags)
    return (*place, labels(record), record.text, record.body)
