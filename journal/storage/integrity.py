"""What SQLite can tell about a file: its pages, its schema and the inside of the text index."""

import sqlite3
from contextlib import closing

from journal.settings import MEMORY
from journal.storage import opening
from journal.storage.database import Database

_MOST_PROBLEMS = 10
# The first release of each series with the fix; every later series has it.
_WAL_FIXES = ((3, 44, 6), (3, 50, 7), (3, 51, 3))


def has_wal_race(version: tuple[int, ...] = sqlite3.sqlite_version_info) -> bool:
    """Whether this SQLite can lose commits when two connections write or checkpoint at once."""
    return version < _WAL_FIXES[-1] and not any(version[:2] == fix[:2] and version >= fix for fix in _WAL_FIXES)


def page_problems(db: Database) -> list[str]:
    reports = db.column(f"PRAGMA integrity_check({_MOST_PROBLEMS})")
    lines = [line for report in reports for line in report.splitlines()]
    # Newer SQLite looks inside the text index here too, and that can be rebuilt.
    return [line for line in lines if line != "ok" and not line.startswith("***") and "FTS5" not in line]


def missing_parts(db: Database) -> list[str]:
    """The tables, indexes and views that a new journal has and this one lacks."""
    names = "SELECT type || ' ' || name FROM sqlite_schema"
    with closing(opening.connect(MEMORY, "off")) as fresh:
        opening.migrate(fresh, MEMORY)
        wanted = {name for (name,) in fresh.execute(names)}
    return sorted(wanted - set(db.column(names)))


def check_postings(db: Database) -> None:
    """Raises if the postings don't match the passages. It changes nothing, but FTS5 asks for a write transaction."""
    db.execute("INSERT INTO postings (postings, rank) VALUES ('integrity-check', 1)")
