"""Which versions each edit was made on, and what a merge left for someone to look at.

An edit's first parent is the version that it changed. Any others are edits from elsewhere that a merge had taken in.
sync/versions.py works out from these which fields each edit changed.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from journal.context import Context
from journal.records import model
from journal.records.model import Record
from journal.util import jsonio, refs
from journal.util.jsonio import Json

Parents = Mapping[str, tuple[str, ...]]  # by version id


class Version(NamedTuple):
    """One version of a record. One that is its own parent changes nothing, as when it was overruled as it came."""

    id: str
    updated: int
    content: Json
    parents: tuple[str, ...] = ()

    @staticmethod
    def of(record: Record, parents: Parents) -> "Version":
        return Version(record.version_id, record.updated, model.content_of(record), parents.get(record.version_id, ()))

    @staticmethod
    def merged(updated: int, content: Json) -> "Version":
        return Version(refs.derived_id("merged", updated, spelled(content)), updated, content)

    @property
    def order(self) -> tuple[int, str]:
        return self.updated, self.id

    @property
    def is_merged(self) -> bool:
        """True if a merge made it. Its id tells, so one that was edited in an export counts as an edit."""
        return not self.parents and self.id == Version.merged(self.updated, self.content).id

    def without_session(self, *, stands: bool) -> "Version":
        """Return it as the purge of its session leaves it: with its id, so that it takes the place of its copies."""
        content = {key: value for key, value in self.content.items() if key != "session"}
        if not self.is_merged:
            return self._replace(content=content)
        # It would now pass for an edit. In a history, later edits name it by its id.
        return Version.merged(self.updated, content) if stands else self._replace(content=content, parents=(self.id,))


class Fork(NamedTuple):
    """Edits of one record that were made apart, and that no edit has followed yet."""

    heads: tuple[str, ...] = ()  # their version ids
    clashes: tuple[str, ...] = ()  # the fields that they set to different values


def spelled(content: Json) -> str:
    """Return content as JSON that is the same on every machine. Merged versions' ids follow from it."""
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def parents_of(ctx: Context, record: Record) -> dict[str, tuple[str, ...]]:
    """Return the parents of each of the record's versions that has any, by version id."""
    rows = ctx.db.rows("SELECT version, parents FROM parents WHERE record = ?", (record.id,))
    return {version: tuple(json.loads(parents)) for version, parents in rows}


def has_had(ctx: Context, record: Record, version: str | None) -> bool:
    """True if the version is in the record's history, or was until the purge of a session took it out."""
    if ctx.db.value("SELECT 1 FROM versions WHERE record = ? AND version = ?", (record.id, version)):
        return True
    return any(version in parents for parents in parents_of(ctx, record).values())


def put_parents(ctx: Context, record: Record, version: str, parents: Sequence[str]) -> None:
    ctx.db.execute("REPLACE INTO parents VALUES (?, ?, ?)", (record.id, version, jsonio.compact(parents)))


def note_edit(ctx: Context, record: Record, version: str) -> None:
    """Note that a new version follows the record as it stands, which ends any fork."""
    ended = ctx.db.value("DELETE FROM forks WHERE record = ? RETURNING heads", (record.id,))
    put_parents(ctx, record, version, list(dict.fromkeys([record.version_id, *json.loads(ended or "[]")])))


def fork_of(ctx: Context, record: Record) -> Fork:
    rows = ctx.db.rows("SELECT heads, clashes FROM forks WHERE record = ?", (record.id,))
    return Fork(*(tuple(json.loads(names)) for names in rows[0])) if rows else Fork()


def put_fork(ctx: Context, record: Record, fork: Fork) -> None:
    if fork.heads:
        ctx.db.execute("REPLACE INTO forks VALUES (?, ?, ?)", (record.id, *map(jsonio.compact, fork)))
    else:
        ctx.db.execute("DELETE FROM forks WHERE record = ?", (record.id,))


def rivals_of(ctx: Context, record: Record) -> list[str]:
    """Return the refs of the record's successors, if it was replaced more than once apart."""
    return ctx.db.column("SELECT successor FROM rivals WHERE record = ? ORDER BY successor", (record.id,))


def put_rivals(ctx: Context, record: Record, successors: Collection[str]) -> None:
    ctx.db.execute("DELETE FROM rivals WHERE record = ?", (record.id,))
    ctx.db.execute_many("INSERT INTO rivals VALUES (?, ?)", [(record.id, ref) for ref in successors])
