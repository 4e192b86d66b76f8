"""Creates, changes and removes records, and keeps history, the index and the derived tables in step with them."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress, repeat
from operator import is_not
from typing import Any

from journal import limits
from journal.context import ENTERED, Workspace
from journal.errors import InvalidArgument, short_repr
from journal.records import evidence, indexing, lookup, model
from journal.records.model import Record
from journal.storage import compression, maintenance
from journal.util import jsonio, refs


def create(ws: Workspace, draft: Record, packed: compression.Packed | None = None) -> Record:
    """Stores a new record. A draft may bring its own ref, times, version and number, as an imported one does."""
    validate(draft)
    updated = draft.updated or ws.clock.now()
    created = draft.created if draft.created or draft.updated else updated
    number = draft.number
    if draft.kind in ("event", "todo"):
        # An integer id is never used twice, so one that is not above the last gives way to a new one.
        number = ws.counters.advance(draft.kind, number or 0)
    record_id = ws.counters.advance("record")
    at = created if draft.kind == "event" else max(updated, draft.at)
    ref = draft.ref or ws.ids.ref(draft.kind)
    record = draft._replace(id=record_id, ref=ref, number=number, created=created, updated=updated, at=at)
    if record.kind == "lesson":
        record = record._replace(score=evidence.recount(ws.db, record).score)
    # A None is several times slower to bind than any other value, and most columns are NULL.
    row = _row(record)
    present = tuple(map(is_not, row, repeat(None)))
    ws.db.execute(_insert(present), tuple(compress(row, present)))
    if packed:
        compression.save(ws.db, record.id, packed)
    _link(ws, record)
    indexing.add(ws, record)
    return record


def revise(ws: Workspace, record: Record, **changes: Any) -> Record:
    """Makes a new version and keeps the old one, unless nothing differs."""
    changed = record._replace(**changes)
    return record if changed == record else new_version(ws, record, changed)


def new_version(ws: Workspace, record: Record, changed: Record) -> Record:
    # A version is always later than the one before, even when another machine's clock wrote that one.
    changed = changed._replace(version=ws.ids.new(), updated=max(ws.clock.now(), record.updated + 1))
    validate(changed)
    if not record.automatic:
        keep_version(ws, record)
    return overwrite(ws, record, changed)


def keep_version(ws: Workspace, version: Record) -> None:
    """Adds a version to its record's history."""
    ws.db.execute(
        "INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?)",
        (version.id, version.updated, version.version_id, jsonio.compact(model.content_of(version))),
    )


def overwrite(ws: Workspace, old: Record, new: Record) -> Record:
    """Puts `new` in the record's row as it is, with no new version."""
    new = new._replace(at=new.created if new.kind == "event" else max(new.updated, new.at))
    if new.status != "in_progress":
        new = new._replace(claimant=None)
    if new.kind == "lesson" and (new.text, new.details) != (old.text, old.details):
        new = new._replace(score=evidence.recount(ws.db, new).score)
    changes = {
        field: value for field, value, was in zip(Record._fields, _row(new), _row(old), strict=True) if value != was
    }
    if changes:
        assignments = ", ".join(f"{field} = ?" for field in changes)
        ws.db.execute(f"UPDATE records SET {assignments} WHERE id = ?", (*changes.values(), old.id))
        _unlink(ws, old)
        _link(ws, new)
        indexing.update(ws, old, new)
    return new


def earlier_versions(ws: Workspace, record: Record, most: int = -1) -> list[Record]:
    """The record as it was, newest first."""
    return list(_versions(ws, record, "ORDER BY updated DESC, version DESC LIMIT ?", most))


def history(ws: Workspace, record: Record) -> Iterator[Record]:
    """The record as it was, oldest first and one at a time."""
    return _versions(ws, record, "ORDER BY updated, version")


def earlier_version(ws: Workspace, record: Record, version: str | None) -> Record | None:
    found = list(_versions(ws, record, "AND version = ?", version))
    return found[0] if found else None


def count_earlier_versions(ws: Workspace, record: Record) -> int:
    return int(ws.db.value("SELECT count(*) FROM versions WHERE record = ?", (record.id,)))


def add_alias(ws: Workspace, record: Record, alias: str) -> None:
    ws.db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (alias, record.id))


def take_alias(ws: Workspace, record: Record, alias: str) -> None:
    """As `add_alias`, but also from a record that has it."""
    ws.db.execute("REPLACE INTO aliases VALUES (?, ?)", (alias, record.id))


def aliases_of(ws: Workspace, record: Record) -> list[str]:
    return ws.db.column("SELECT alias FROM aliases WHERE record = ? ORDER BY alias", (record.id,))


def delete(ws: Workspace, record: Record) -> None:
    """Removes a record and all that hangs on it, with no tombstone."""
    _unlink(ws, record)
    indexing.remove(ws, record)
    for table, column in (
        *(("records", "id"), ("versions", "record"), ("chunks", "record"), ("aliases", "record")),
        *(("outcomes", "lesson"), ("evidence", "lesson"), ("unindexed", "record")),
    ):
        ws.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (record.id,))


def purge(ws: Workspace, record: Record, at: int | None = None) -> None:
    """Leaves only a tombstone for each of its refs. The bytes stay in the file until `scrub` runs."""
    at = ws.clock.now() if at is None else at
    for ref in (record.ref, *filter(refs.is_whole, aliases_of(ws, record))):
        ws.db.execute("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", (ref, record.project, at))
    if record.kind == "session":
        named = (record.project, record.name)
        for table in ("worktrees", "showings"):
            ws.db.execute(f"DELETE FROM {table} WHERE project = ? AND session = ?", named)
        ws.db.execute("UPDATE records SET claimant = NULL WHERE kind = 'todo' AND project = ? AND claimant = ?", named)
    delete(ws, record)
    ws.counters[maintenance.PURGES] += 1


def put_tombstone(ws: Workspace, ref: str, project: int, at: int) -> None:
    ws.db.execute("REPLACE INTO tombstones VALUES (?, ?, ?)", (ref, project, at))


def clean_tags(tags: Iterable[str] | None) -> tuple[str, ...]:
    """Trimmed, once each, in the order given."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, tags)))) if tags else ()


def validate(record: Record) -> None:
    """Refuses, before anything is written, what no record may be."""
    kind = record.kind
    if len(record.text) > limits.NAME or len(record.title) > limits.NAME:
        limits.check(f"the {kind}'s text", len(record.text), limits.TEXT)
        limits.check(f"the {kind}'s title", len(record.title), limits.TEXT)
    for name in (record.name, record.namespace, record.type, record.session, record.author, *record.tags):
        if name and len(name) > limits.NAME:
            limits.check(f"the name, key or tag {short_repr(name)}", len(name), limits.NAME)
    if len(record.tags) > limits.TAGS:
        limits.check(f"the {kind}", len(record.tags), limits.TAGS, "tags")
    if record.status not in model.STATUSES.get(kind, (None,)):
        raise InvalidArgument(f"{short_repr(record.status)} is not a status that a {kind} can have")
    if kind == "todo" and not (record.priority is not None and 0 <= record.priority <= 100):
        raise InvalidArgument(f"a todo's priority must be from 0 to 100, not {short_repr(record.priority)}")


def _versions(ws: Workspace, record: Record, clauses: str, *parameters: object) -> Iterator[Record]:
    query = f"SELECT version, updated, content FROM versions WHERE record = ? {clauses}"
    for version, updated, content in ws.db.execute(query, (record.id, *parameters)):
        yield model.with_content(record, json.loads(content))._replace(version=version, updated=updated)


def _save_tallies(ws: Workspace) -> None:
    if changes := ws.db.memo.pop("tallies", None):
        ws.db.execute_many(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*group, change) for group, change in changes.items() if change],
        )
        if min(changes.values()) < 0:
            ws.db.execute("DELETE FROM tallies WHERE count = 0")


@cache
def _insert(present: tuple[bool, ...]) -> str:
    columns = list(compress(Record._fields, present))
    return f"INSERT INTO records ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def _row(record: Record) -> tuple[object, ...]:
    tags = jsonio.compact(record.tags) if record.tags else None
    return (*record[:-2], tags, jsonio.compact(dict(record.details)) if record.details else None)


def _link(ws: Workspace, record: Record) -> None:
    _count(ws, record, 1)
    if record.tags:
        ws.db.execute_many("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(tag, record.id) for tag in record.tags])
    if "after" in record.details:
        ws.db.execute_many(
            "INSERT OR IGNORE INTO blockers VALUES (?, ?)", [(record.id, ref) for ref in record.blockers]
        )


def _unlink(ws: Workspace, record: Record) -> None:
    _count(ws, record, -1)
    if record.kind == "session":
        ws.db.memo.pop(ENTERED, None)
    if record.tags:
        ws.db.execute_many("DELETE FROM tags WHERE tag = ? AND record = ?", [(tag, record.id) for tag in record.tags])
    if "after" in record.details:
        ws.db.execute("DELETE FROM blockers WHERE todo = ?", (record.id,))


def _count(ws: Workspace, record: Record, change: int) -> None:
    if record.forgotten:
        return
    changes = ws.db.memo.get("tallies")
    if changes is None:
        changes = ws.db.memo["tallies"] = {}
        ws.db.before_commit(lambda: _save_tallies(ws))
    group = (record.home, record.kind, record.type or "", record.status or "")
    changes[group] = changes.get(group, 0) + change


def find_namesake(ws: Workspace, draft: Record, *, any_project: bool = False) -> Record | None:
    """The record that a write of this draft would change, which may be a forgotten one."""
    assert draft.name is not None
    elsewhere = lookup.in_any_project(ws, draft.kind, draft.name, draft.namespace) if any_project else None
    return elsewhere or lookup.in_home(ws, draft.kind, draft.name, draft.home, draft.namespace)


def put_named(ws: Workspace, draft: Record, *, any_project: bool = False, **fields: Any) -> Record:
    """Sets the fields that aren't None on the record of that name, creating or restoring it if need be."""
    given = {field: value for field, value in fields.items() if value is not None}
    existing = find_namesake(ws, draft, any_project=any_project)
    if existing is None:
        return create(ws, draft._replace(**given))
    return revise(ws, existing, forgotten=0, **given)
