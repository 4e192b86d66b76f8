"""Erases purged text from the bytes of the file, and from what the journal has made beside it."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress

from journal import settings
from journal.errors import Fault
from journal.storage import connection
from journal.storage.connection import PURGES, SCRUBBED
from journal.storage.database import Database
from journal.util import files

__all__ = ["PURGES", "is_pending", "scrub"]

_READER_WAIT_SECONDS = 1.0
# Where the released formats keep a record's id. Format 1 lacks the last four.
_OF_RECORD = (
    *(("records", "id"), ("versions", "record"), ("chunks", "record"), ("aliases", "record"), ("tags", "record")),
    *(("blockers", "todo"), ("outcomes", "lesson"), ("evidence", "lesson"), ("passages", "record")),
    *(("unindexed", "record"), ("unfinished", "record"), ("parents", "record"), ("forks", "record")),
    ("rivals", "record"),
)
_BULK = "automatic AND type IN ('exchange', 'commit', 'plan', 'subagent', 'summary')"


def is_pending(db: Database) -> bool:
    """True if purged text may still be in the file."""
    db.flush()
    return bool(db.value(connection.UNSCRUBBED))


def scrub(db: Database, progress: Callable[[int, int], None] = lambda *_: None) -> bool:
    """Erase purged text. False if it could not finish, as when a reader still holds an older snapshot.

    It stays pending then. Each step takes the lock anew, so that other writers get in between them.
    """
    try:
        with db.write():
            if not is_pending(db):
                return True
            if db.value("SELECT 1 FROM unfinished WHERE record NOT IN (SELECT id FROM records)"):
                return False  # a purged text is still being taken out of the index
            purges = db.value("SELECT value FROM counters WHERE name = ?", (PURGES,))
            progress(0, 2)
            with db.interruptible():
                db.execute(connection.REBUILD_POSTINGS)
        progress(1, 2)
        is_gone_beside = db.path == settings.MEMORY or _erase_beside(db)
        with db.maintenance() as opened, db.interruptible():
            opened.execute("VACUUM")  # deleted rows stay in the unused parts of pages
        with db.maintenance(_READER_WAIT_SECONDS) as opened:
            is_done = not opened.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0] and is_gone_beside
            if is_done:
                opened.execute(
                    "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)",
                    (SCRUBBED, purges),
                )
        return is_done
    except Fault:
        return False


def _erase_beside(db: Database) -> bool:
    """Remove the reports, which can be made again, and purge the copies that upgrades made. False if any is left."""
    copies = connection.copies_before_upgrades(db.path)
    with db.read():
        tombstones = db.rows("SELECT at, ref FROM tombstones") if copies else []
    try:
        for folder in {files.beside(db.path, files.REPORTS), db.path + files.REPORTS}:  # 1.1 put them beside a link
            with suppress(FileNotFoundError), os.scandir(folder) as entries:
                for report in [entry.path for entry in entries if entry.name.endswith(".html")]:
                    os.remove(report)
        for copy in copies:
            with closing(connection.connect(copy, "full")) as opened:
                _purge_copy(opened, tombstones)
    except (OSError, sqlite3.Error):
        return False
    return True


def _purge_copy(copy: sqlite3.Connection, tombstones: list[tuple[object, ...]]) -> None:
    """Purge records from a file of an earlier format, and leave it as its release expects."""
    tables = {name for (name,) in copy.execute("SELECT name FROM sqlite_schema")}
    copy.execute("BEGIN IMMEDIATE")
    copy.executemany("INSERT OR IGNORE INTO tombstones SELECT ref, project, ? FROM records WHERE ref = ?", tombstones)
    copy.execute("CREATE TEMP TABLE purged AS SELECT * FROM records WHERE ref IN (SELECT ref FROM tombstones)")
    if copy.execute("SELECT 1 FROM purged").fetchall():
        sessions = "(SELECT project, name FROM purged WHERE kind = 'session')"
        for table in {"worktrees", "conversation_sessions", "showings"} & tables:
            copy.execute(f"DELETE FROM {table} WHERE (project, session) IN {sessions}")
        copy.execute(f"INSERT OR IGNORE INTO unindexed SELECT id FROM records WHERE (project, session) IN {sessions}")
        for column in ("session", "claimant"):
            copy.execute(f"UPDATE records SET {column} = NULL WHERE (project, {column}) IN {sessions}")
        copy.execute(
            "UPDATE versions SET content = json_remove(content, '$.session') "
            f"WHERE ((SELECT project FROM records WHERE id = record), json_extract(content, '$.session')) IN {sessions}"
        )
        if "shared_files" in tables:
            copy.execute("DELETE FROM shared_files WHERE id IN (SELECT ref FROM purged)")
        for table, column in _OF_RECORD:
            if table in tables:
                copy.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM purged)")
        kind = f"iif({_BULK}, 'bulk', kind)" if "forks" in tables else "kind"
        copy.execute("DELETE FROM tallies")
        copy.execute(
            f"INSERT INTO tallies SELECT home, {kind}, coalesce(type, ''), coalesce(status, ''), count(*) "
            "FROM records WHERE NOT forgotten GROUP BY 1, 2, 3, 4"
        )
        copy.execute("REPLACE INTO counters SELECT 'passages', count(*) FROM passages")
        copy.execute("INSERT INTO counters VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", (PURGES,))
    copy.execute("COMMIT")
    connection.scrub_copy(copy)
