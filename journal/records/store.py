"""Creates, changes and removes records, and keeps history, the index and the derived tables in step with them.

Every hook loads this module, so what only lessons, documents, edits and purges need is imported where it is used.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from journal import limits
from journal.context import Context
from journal.conversations import tables
from journal.conversations.model import Exchange, page_ref
from journal.errors import InvalidArgument, short_repr
from journal.records import boundaries, indexing, lookup, masking, model
from journal.records.model import Record
from journal.util import jsonio, refs

if TYPE_CHECKING:
    from journal.storage.compression import Packed

# In a captured record's details: how often someone has forgotten, restored or replaced it. Merges go by that.
CURATED = "curated"

_MOVE_BATCH = 500
_COLUMNS = (*Record._fields, "conversation")
_INSERT = f"INSERT INTO records ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"


class _TallyChanges(dict[tuple[int, str, str, str], int]):
    """What this transaction has yet to add to the tallies, by home, kind, type and status."""


class _SessionChanges:
    count = 0


def session_changes(ctx: Context) -> int:
    """Return a count that grows whenever this transaction creates, changes, moves or removes a session."""
    return ctx.db.state(_SessionChanges).count


def create(ctx: Context, draft: Record, packed: "Packed | None" = None) -> Record:
    """Store a new record. A draft may bring its own ref, times, version and number, as an imported one does."""
    validate(draft)
    updated = draft.updated or ctx.clock.now()
    created = draft.created if draft.created or draft.updated else updated
    number = draft.number
    if draft.kind in ("event", "todo"):
        # An integer id is never used twice, so one that is not above the last gives way to a new one.
        number = ctx.counters.advance(draft.kind, number or 0)
    record_id = ctx.counters.advance("record")
    at = created if draft.kind == "event" else max(updated, draft.at)
    ref = draft.ref or ctx.ids.ref(draft.kind)
    record = draft._replace(id=record_id, ref=ref, number=number, created=created, updated=updated, at=at)
    if record.kind == "lesson":
        record = _scored(ctx, record)
    ctx.db.execute(_INSERT, _row(record))
    if packed:
        from journal.storage import compression

        compression.save(ctx.db, record.id, packed)
    _link(ctx, record)
    indexing.add(ctx, record)
    return record


def revise(ctx: Context, record: Record, **changes: Any) -> Record:
    """Make a new version and keep the old one, unless nothing differs."""
    changed = record._replace(**changes)
    return record if model.unmasked(changed) == model.unmasked(record) else new_version(ctx, record, changed)


def new_version(ctx: Context, record: Record, changed: Record) -> Record:
    """Store `changed` as the record's next version, and keep the present one in its history."""
    is_replaced = changed.successor and changed.successor != record.successor
    boundaries.check_change(ctx, record, changed, lookup.by_ref(ctx, str(changed.successor)) if is_replaced else None)
    # A version is always later than the one before, even when another machine's clock wrote that one.
    changed = changed._replace(version=ctx.ids.new(), updated=max(ctx.clock.now(), record.updated + 1))
    validate(changed)
    if changed.shared_file:
        ctx.write_back(record, masking.masked(changed) if ctx.settings.redact else changed)
    if not record.automatic:
        return put_version(ctx, record, changed)
    if (changed.forgotten, changed.status) != (record.forgotten, record.status):
        changed = changed._replace(details={**changed.details, CURATED: _curated(record) + 1})
    if changed.forgotten != record.forgotten:
        for page in pages(ctx, record):
            revise(ctx, page, forgotten=changed.forgotten)
    return overwrite(ctx, record, changed)


def curate(ctx: Context, record: Record, **details: object) -> Record:
    """Change a captured record's details for a person, so that no merge with what is captured later undoes it."""
    return revise(ctx, record, details={**record.details, **details, CURATED: _curated(record) + 1})


def put_version(ctx: Context, record: Record, version: Record) -> Record:
    """Make a version that has its own id and time the record's next, and keep the present one in its history."""
    from journal.records import lineage

    keep_version(ctx, record)
    lineage.note_edit(ctx, record, version.version_id)
    return overwrite(ctx, record, version)


def keep_overruled(ctx: Context, version: Record) -> None:
    """Add to the history a version that never stood here, so that no merge applies its changes either."""
    from journal.records import lineage

    keep_version(ctx, version)
    lineage.put_parents(ctx, version, version.version_id, [version.version_id])


def keep_version(ctx: Context, version: Record) -> None:
    """Add a version to its record's history."""
    ctx.db.execute(
        "INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?)",
        (version.id, version.updated, version.version_id, jsonio.compact(model.content_of(version))),
    )


def remove_version(ctx: Context, record: Record, version: str) -> None:
    ctx.db.execute("DELETE FROM versions WHERE record = ? AND version = ?", (record.id, version))


def overwrite(ctx: Context, old: Record, new: Record) -> Record:
    """Put `new` in the record's row as it is, with no new version."""
    new = new._replace(at=new.created if new.kind == "event" else max(new.updated, new.at))
    if new.status != "in_progress":
        new = new._replace(claimant=None)
    if new.kind == "lesson" and (new.text, new.details) != (old.text, old.details):
        new = _scored(ctx, new)
    changes = {field: value for field, value, was in zip(_COLUMNS, _row(new), _row(old), strict=True) if value != was}
    if changes:
        assignments = ", ".join(f"{field} = ?" for field in changes)
        ctx.db.execute(f"UPDATE records SET {assignments} WHERE id = ?", (*changes.values(), old.id))
        _unlink(ctx, old)
        _link(ctx, new)
        indexing.update(ctx, old, new)
    return new


def earlier_versions(ctx: Context, record: Record, limit: int = -1) -> list[Record]:
    """Return the record as it was, newest first."""
    return list(_versions(ctx, record, "ORDER BY updated DESC, version DESC LIMIT ?", limit))


def history(ctx: Context, record: Record) -> Iterator[Record]:
    """Yield the record as it was, oldest first and one at a time."""
    return _versions(ctx, record, "ORDER BY updated, version")


def private_versions(ctx: Context, record: Record) -> list[Record]:
    """Return the earlier versions of a shared record that follow no file, oldest first."""
    return [version for version in history(ctx, record) if not version.shared_file]


def count_earlier_versions(ctx: Context, record: Record) -> int:
    return int(ctx.db.value("SELECT count(*) FROM versions WHERE record = ?", (record.id,)))


def add_alias(ctx: Context, record: Record, alias: str) -> None:
    ctx.db.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (alias, record.id))


def take_alias(ctx: Context, record: Record, alias: str) -> None:
    """Give the record an alias, even if another record has it."""
    ctx.db.execute("REPLACE INTO aliases VALUES (?, ?)", (alias, record.id))


def remove_alias(ctx: Context, alias: str) -> None:
    ctx.db.execute("DELETE FROM aliases WHERE alias = ?", (alias,))


def aliases_of(ctx: Context, record: Record) -> list[str]:
    return ctx.db.column("SELECT alias FROM aliases WHERE record = ? ORDER BY alias", (record.id,))


def delete(ctx: Context, record: Record) -> None:
    """Remove a record and all that hangs on it, with no tombstone."""
    _unlink(ctx, record)
    indexing.remove(ctx, record)
    for table, column in (
        *(("records", "id"), ("versions", "record"), ("chunks", "record"), ("aliases", "record")),
        *(("outcomes", "lesson"), ("evidence", "lesson"), ("unindexed", "record")),
        *(("parents", "record"), ("forks", "record"), ("rivals", "record")),
    ):
        ctx.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (record.id,))


def delete_into(ctx: Context, record: Record, heir: Record) -> None:
    """Delete a record, and give its chunks and aliases to another."""
    for table in ("chunks", "aliases"):
        ctx.db.execute(f"UPDATE OR IGNORE {table} SET record = ? WHERE record = ?", (heir.id, record.id))
    delete(ctx, record)


def move_all(ctx: Context, source: int, target: int) -> None:
    """Move all of one project's records to another, where none has a namesake.

    It works in bulk, since moving them one at a time would keep other writers out for many times as long.
    """
    db = ctx.db
    db.flush()
    db.state(_SessionChanges).count += 1
    moved = db.column("SELECT id FROM records WHERE home = ? ORDER BY id", (source,))
    db.execute("UPDATE records SET project = ?, home = iif(home, ?, home) WHERE project = ?", (target, target, source))
    db.execute(
        "INSERT INTO tallies SELECT ?, kind, type, status, count FROM tallies WHERE home = ? "
        "ON CONFLICT DO UPDATE SET count = count + excluded.count",
        (target, source),
    )
    db.execute("DELETE FROM tallies WHERE home = ?", (source,))
    tables.rebuild(db)
    for start in range(0, len(moved), _MOVE_BATCH):
        batch = moved[start : start + _MOVE_BATCH]
        ctx.index.remove(batch)
        for record in lookup.by_ids(ctx, batch).values():
            indexing.add(ctx, record)


def purge(ctx: Context, record: Record, at: int | None = None) -> None:
    """Leave only a tombstone for each of its refs. The bytes stay in the file until `scrub` runs."""
    from journal.storage import erasing

    boundaries.check_change(ctx, record, None)
    at = ctx.clock.now() if at is None else at
    for page in pages(ctx, record):
        purge(ctx, page, at)
    for ref in (record.ref, *filter(refs.is_whole, aliases_of(ctx, record))):
        ctx.db.execute("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", (ref, record.project, at))
    if record.kind == "session":
        named = (record.project, record.name)
        for table in ("worktrees", "conversation_sessions", "showings"):
            ctx.db.execute(f"DELETE FROM {table} WHERE project = ? AND session = ?", named)
        ctx.db.execute("UPDATE records SET claimant = NULL WHERE kind = 'todo' AND project = ? AND claimant = ?", named)
    if record.shared_file:
        ctx.db.execute("DELETE FROM shared_files WHERE path = ?", (record.shared_file,))  # it has the first words
        expire_shared(ctx, record.project)
    delete(ctx, record)
    ctx.counters[erasing.PURGES] += 1


def expire_shared(ctx: Context, project: int) -> None:
    """Make the next transaction compare the project's shared records with their files again."""
    ctx.db.execute("REPLACE INTO shared_folders VALUES (?, 'expired')", (project,))


def put_tombstone(ctx: Context, ref: str, project: int, at: int) -> None:
    ctx.db.execute("REPLACE INTO tombstones VALUES (?, ?, ?)", (ref, project, at))


def clean_tags(tags: Iterable[str] | None) -> tuple[str, ...]:
    """Return the tags trimmed, once each, in the order given."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, tags)))) if tags else ()


def validate(record: Record) -> None:
    """Raise if the record is past a limit, or has a status or a priority that its kind cannot have."""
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


def _curated(record: Record) -> int:
    return times if isinstance(times := record.details.get(CURATED), int) else 0


def pages(ctx: Context, record: Record) -> list[Record]:
    """Return the records that hold an exchange's steps, and so share its fate."""
    if record.type != "exchange" or not record.conversation:
        return []
    # A merge can bring more pages than the state that stands knows of.
    known = Exchange(record).pages
    found = ((number, lookup.by_ref(ctx, page_ref(record.ref, number))) for number in count())
    return [page for _, page in takewhile(lambda one: one[1] or one[0] < known, found) if page]


def _scored(ctx: Context, lesson: Record) -> Record:
    from journal.records import evidence

    return lesson._replace(score=evidence.recount(ctx.db, lesson).score)


def _versions(ctx: Context, record: Record, clauses: str, *parameters: object) -> Iterator[Record]:
    query = f"SELECT version, updated, content FROM versions WHERE record = ? {clauses}"
    for version, updated, content in ctx.db.execute(query, (record.id, *parameters)):
        earlier = model.with_content(record, json.loads(content))
        yield masking.shown(ctx, earlier._replace(version=version, updated=updated))


def _save_tallies(ctx: Context) -> None:
    if changes := ctx.db.state(_TallyChanges):
        ctx.db.execute_many(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*group, change) for group, change in changes.items() if change],
        )
        if min(changes.values()) < 0:
            ctx.db.execute("DELETE FROM tallies WHERE count = 0")
        changes.clear()


def _row(record: Record) -> tuple[object, ...]:
    record = model.unmasked(record)
    tags = jsonio.compact(record.tags) if record.tags else None
    return (*record[:-2], tags, jsonio.compact(dict(record.details)) if record.details else None, record.conversation)


def _link(ctx: Context, record: Record) -> None:
    _count(ctx, record, 1)
    tables.note(ctx.db, record, is_there=True)
    if record.shared_file:
        expire_shared(ctx, record.project)
    if record.tags:
        ctx.db.execute_many("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(tag, record.id) for tag in record.tags])
    if "after" in record.details:
        ctx.db.execute_many(
            "INSERT OR IGNORE INTO blockers VALUES (?, ?)", [(record.id, ref) for ref in record.blockers]
        )


def _unlink(ctx: Context, record: Record) -> None:
    _count(ctx, record, -1)
    tables.note(ctx.db, record, is_there=False)
    if record.tags:
        ctx.db.execute_many("DELETE FROM tags WHERE tag = ? AND record = ?", [(tag, record.id) for tag in record.tags])
    if "after" in record.details:
        ctx.db.execute("DELETE FROM blockers WHERE todo = ?", (record.id,))


def _count(ctx: Context, record: Record, change: int) -> None:
    if record.kind == "session":
        ctx.db.state(_SessionChanges).count += 1
    if record.forgotten:
        return
    changes = ctx.db.state(_TallyChanges)
    if not changes:
        ctx.db.before_commit(lambda: _save_tallies(ctx))
    group = (record.home, "bulk" if record.is_bulk else record.kind, record.type or "", record.status or "")
    changes[group] = changes.get(group, 0) + change


def find_namesake(ctx: Context, draft: Record, *, any_project: bool = False) -> Record | None:
    """Return the record that a write of this draft would change, which may be a forgotten one."""
    assert draft.name is not None
    elsewhere = lookup.in_any_project(ctx, draft.kind, draft.name, draft.namespace) if any_project else None
    return elsewhere or lookup.in_home(ctx, draft.kind, draft.name, draft.home, draft.namespace)


def put_named(ctx: Context, draft: Record, *, any_project: bool = False, **fields: Any) -> Record:
    """Set the fields that aren't None on the record of that name, creating or restoring it if need be."""
    given = {field: value for field, value in fields.items() if value is not None}
    existing = find_namesake(ctx, draft, any_project=any_project)
    if existing is None:
        return create(ctx, draft._replace(**given))
    return revise(ctx, existing, forgotten=0, **given)
