"""Finds records by id, ref, the start of a ref, alias or name.

`select`, `first` and `sql_word` deal in SQL text, and are only for the folders that hold SQL.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from journal.context import Context
from journal.errors import Ambiguous, InvalidArgument, NotFound, short_repr
from journal.records import boundaries, masking, model
from journal.records.model import Record
from journal.util import refs


def select(ctx: Context, clauses: str, parameters: Sequence[object] = ()) -> list[Record]:
    """Return the records that the SQL clauses after FROM choose, with their credentials masked."""
    rows = ctx.db.execute(f"SELECT {model.COLUMNS} FROM records {clauses}", parameters)
    return [masking.shown(ctx, model.from_row(row)) for row in rows]


def first(ctx: Context, clauses: str, parameters: Sequence[object] = ()) -> Record | None:
    """Return the first record that `select` would, if there is one."""
    found = select(ctx, f"{clauses} LIMIT 1", parameters)
    return found[0] if found else None


def every(ctx: Context, ids: range = range(1 << 62)) -> Iterator[Record]:
    """Yield every record of every project as it is stored, forgotten ones too, or those with these ids."""
    query = f"SELECT {model.COLUMNS} FROM records WHERE id >= ? AND id < ?"
    return map(model.from_row, ctx.db.execute(query, (ids.start, ids.stop)))


def total(ctx: Context, project: int | None = None) -> int:
    """Count the records made in one project or in all, forgotten ones too."""
    return int(ctx.db.value("SELECT count(*) FROM records WHERE project = coalesce(?, project)", (project,)))


def is_empty(ctx: Context) -> bool:
    """True if no project has a record."""
    return not ctx.db.value("SELECT 1 FROM records LIMIT 1")


def oldest_first(ctx: Context, project: int | None = None) -> Iterator[Record]:
    """Yield the records made in one project or in all as they are stored, in the same order on every machine."""
    # Only ids are sorted, never text.
    query = "SELECT id FROM records WHERE project = coalesce(?, project) ORDER BY created, updated, ref"
    for (record_id,) in ctx.db.execute(query, (project,)):
        yield model.from_row(ctx.db.rows(f"SELECT {model.COLUMNS} FROM records WHERE id = ?", (record_id,))[0])


def named_ids(ctx: Context, home: int) -> list[int]:
    """Return the ids of a home's records that have a name."""
    return ctx.db.column("SELECT id FROM records WHERE home = ? AND name IS NOT NULL", (home,))


def by_ids(ctx: Context, ids: Iterable[int]) -> dict[int, Record]:
    found = select(ctx, "WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),))
    return {record.id: record for record in found}


def by_id(ctx: Context, record_id: int) -> Record:
    """Return the record with an id that was read in this transaction."""
    (record,) = select(ctx, "WHERE id = ?", (record_id,))
    return record


def by_ref(ctx: Context, ref: str) -> Record | None:
    """Return the record with this whole ref or alias, forgotten or not."""
    return first(ctx, "WHERE ref = ?", (ref,)) or first(
        ctx, "WHERE id = (SELECT record FROM aliases WHERE alias = ?)", (ref,)
    )


def is_purged(ctx: Context, ref: str) -> bool:
    return tombstone(ctx, ref) is not None


def has_purged(ctx: Context, kind: str) -> bool:
    """True if any record of this kind has been purged."""
    return bool(ctx.db.value("SELECT 1 FROM tombstones WHERE ref GLOB ?", (f"{kind[0]}-*",)))


def tombstone(ctx: Context, ref: str) -> tuple[int, int] | None:
    """Return when the ref was purged, and in which project."""
    return next(iter(ctx.db.rows("SELECT at, project FROM tombstones WHERE ref = ?", (ref,))), None)


def tombstones(ctx: Context, project: int | None = None) -> Iterable[tuple[str, int, int]]:
    """Return the ref, project and time of each purge in one project or in all, by ref."""
    query = "SELECT ref, project, at FROM tombstones WHERE project = coalesce(?, project) ORDER BY ref"
    return ctx.db.execute(query, (project,))


def chained_links(ctx: Context) -> list[tuple[str, str, str]]:
    """Return the links to blockers and successors that have another link before and after them, as any in a cycle has.

    Each is its record's ref, the ref or alias that it names, and the ref that this stands for.
    """
    return ctx.db.rows("""
        WITH links AS MATERIALIZED (
            SELECT source, written, coalesce(
                (SELECT ref FROM records WHERE id = (SELECT record FROM aliases WHERE alias = written)), written
            ) AS target
            FROM (SELECT ref AS source, blocker AS written FROM blockers CROSS JOIN records ON id = todo
                  UNION ALL SELECT ref, successor FROM records WHERE successor IS NOT NULL))
        SELECT * FROM links WHERE +source IN (SELECT target FROM links) AND +target IN (SELECT source FROM links)""")


def in_home(ctx: Context, kind: model.Kind, name: str, home: int, namespace: str = "") -> Record | None:
    """Return the one record that has this name in a project, or among global records. It may be forgotten."""
    clauses = f"WHERE name = ? AND kind = {sql_word(kind)} AND namespace = ? AND home = ?"
    return first(ctx, clauses, (name, namespace, home))


def in_any_project(ctx: Context, kind: model.Kind, name: str, namespace: str = "") -> Record | None:
    """Return the current project's record of that name, else the newest. It is for toolsets that know no projects."""
    return first(
        ctx,
        f"WHERE name = ? AND kind = {sql_word(kind)} AND namespace = ? AND NOT forgotten "
        "ORDER BY home = ? DESC, updated DESC, id DESC",
        (name, namespace, ctx.project),
    )


def resolve(ctx: Context, text: str, *kinds: model.Kind, whole: bool = False, forgotten: bool = False) -> Record:
    """Return the record that a user means. `whole` refuses a prefix; `forgotten` lets a forgotten record be found."""
    ref = text.strip().lower()
    record = first(ctx, "WHERE ref = ?", (ref,)) or _by_name(ctx, text, kinds) or by_ref(ctx, text.strip())
    if record is None and refs.is_prefix(ref):
        record = _by_prefix(ctx, ref)
        if record and whole and not refs.is_whole(ref):
            raise InvalidArgument(f"this cannot be undone, so give the whole ref: {record.ref}")
    if record is None:
        if is_purged(ctx, ref):
            raise NotFound(f"{ref} was purged")
        what = " or ".join(kinds) or "record"
        if re.fullmatch(refs.pattern("conversation"), ref):
            raise NotFound(
                f"{ref} names a conversation, and this takes one {what}. Reading it gives the refs of its turns, "
                f"and the command 'journal forget {ref}' forgets all of it"
            )
        raise NotFound(f"no {what} has the ref, key or name {short_repr(text)}; search or list to find its ref")
    boundaries.check_within(ctx, record)
    if kinds and record.kind not in kinds:
        raise InvalidArgument(f"{record.ref} is of kind {record.kind}, and this takes: {', '.join(kinds)}")
    if record.forgotten and not forgotten:
        raise NotFound(f"{record.ref} is forgotten; journal_forget with restore: true brings it back", record.ref)
    return record


def sql_word(word: str) -> str:
    """Return a kind or status as an SQL literal.

    SQLite would plan a statement anew each time that one was bound, to see whether a partial index applies.
    """
    assert word.isidentifier() and word.isascii(), word
    return f"'{word}'"


def _by_name(ctx: Context, name: str, kinds: Sequence[model.Kind]) -> Record | None:
    found = select(ctx, "WHERE name = ? AND home IN (?, ?)", (name, ctx.project, model.EVERYWHERE))

    def rank(record: Record) -> tuple[bool, ...]:
        return bool(record.forgotten), record.home == model.EVERYWHERE, bool(record.own_namespace)

    found = sorted((r for r in found if r.kind in model.NAMED_KINDS and r.kind in (kinds or model.KINDS)), key=rank)
    return _only(name, [record for record in found if rank(record) == rank(found[0])])


def _by_prefix(ctx: Context, prefix: str) -> Record | None:
    found = select(
        ctx,
        "WHERE id IN (SELECT id FROM records WHERE ref BETWEEN ? AND ? "
        "UNION SELECT record FROM aliases WHERE alias BETWEEN ? AND ?) LIMIT 6",
        (prefix, prefix + "~") * 2,
    )
    return _only(prefix, [record for record in found if boundaries.is_within(ctx, record)])


def _only(text: str, found: list[Record]) -> Record | None:
    if len(found) > 1:
        choices = ", ".join(f"{record.ref} ({record.kind})" for record in found[:6])
        raise Ambiguous(f"{short_repr(text)} could be {choices}; give one of these refs")
    return found[0] if found else None
