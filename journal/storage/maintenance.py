"""Checks a file's pages, schema and postings, and restores missing parts."""

import re
import sqlite3
from contextlib import closing
from typing import NamedTuple

from journal.settings import MEMORY
from journal.storage import connection
from journal.storage.database import Database

_MAX_PROBLEMS = 10
_TEXT_INDEX = ("passage", "postings", "vocabulary", "unindexed", "unfinished")
# The first release of each series with the fix; every later series has it.
_WAL_FIXES = ((3, 44, 6), (3, 50, 7), (3, 51, 3))


def has_wal_race(version: tuple[int, ...] = sqlite3.sqlite_version_info) -> bool:
    """True if this SQLite can lose commits when two connections write or checkpoint at once."""
    return version < _WAL_FIXES[-1] and not any(version[:2] == fix[:2] and version >= fix for fix in _WAL_FIXES)


def page_problems(db: Database) -> list[str]:
    """Return what SQLite's integrity check finds, apart from the text index."""
    # Newer SQLite looks inside the text index here too, and that can be rebuilt.
    with db.interruptible():
        try:
            reports = db.column(f"PRAGMA integrity_check({_MAX_PROBLEMS})")
        except sqlite3.DatabaseError as error:
            if not re.search("fts5|vtable", str(error)):
                raise
            tables = db.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")
            reports = [
                line for name in tables for line in db.column("SELECT * FROM pragma_integrity_check(?)", (name,))
            ]
    lines = [line for report in reports for line in report.splitlines()]
    return [line for line in lines if line != "ok" and not line.startswith("***") and "fts5" not in line.lower()]


class Part(NamedTuple):
    """A table, an index or a view."""

    type: str
    name: str
    sql: str

    @property
    def is_text_index(self) -> bool:
        return self.name.startswith(_TEXT_INDEX)


def missing_parts(db: Database) -> list[Part]:
    """Return what a new journal has and this one lacks."""
    present = set(db.column("SELECT name FROM sqlite_schema"))
    return [part for part in _parts() if part.name not in present]


def renew(db: Database) -> None:
    """Create what is missing, and the postings anew and empty, in whatever state they were."""
    with db.write():
        # FTS5 cannot drop a table whose own tables are damaged, so the entry goes, and then those as plain tables.
        db.execute("PRAGMA writable_schema = ON")
        db.execute("DELETE FROM sqlite_schema WHERE name = 'postings'")
        db.execute("PRAGMA writable_schema = RESET")
        made_by_fts5 = [part for part in _parts() if part.name.startswith("postings_")]
        for part in made_by_fts5:
            db.execute(f"DROP TABLE IF EXISTS {part.name}")
        for part in missing_parts(db):
            if part not in made_by_fts5:
                db.execute(part.sql)


def _parts() -> list[Part]:
    with closing(connection.connect(MEMORY, "off")) as fresh:
        connection.migrate(fresh, MEMORY)
        return list(map(Part._make, fresh.execute("SELECT type, name, sql FROM sqlite_schema WHERE sql NOTNULL")))


def check_postings(db: Database) -> None:
    """Raise if the postings don't match the passages. FTS5 checks only in a write, so it is given a copy."""
    with db.scratch_copy() as copy:
        copy.execute("INSERT INTO postings (postings, rank) VALUES ('integrity-check', 1)")
