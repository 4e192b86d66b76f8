"""Removes every trace of purged text from the file's bytes."""

from journal.errors import Fault
from journal.storage.database import Database

# Two counters that only grow, so that a scrub never takes credit for a purge that came after it began.
PURGES = "purges"
_SCRUBBED = "scrubbed purges"
_READER_WAIT_SECONDS = 1.0


def is_pending(db: Database) -> bool:
    """Whether purged text may still be in the file."""
    db.settle()
    return _count(db, PURGES) > _count(db, _SCRUBBED)


def scrub(db: Database) -> bool:
    """False if it could not finish, as when a reader still holds an older snapshot. It stays pending then.

    Each step takes the lock anew, so that other writers get in between them.
    """
    try:
        with db.write():
            if not is_pending(db):
                return True
            if db.value("SELECT 1 FROM unfinished WHERE record NOT IN (SELECT id FROM records)"):
                return False  # a purged text is still being taken out of the index
            purges = _count(db, PURGES)
            # A deleted term stays in the index as a marker, which even 'optimize' may keep.
            db.execute("INSERT INTO postings (postings) VALUES ('rebuild')")
        with db.maintenance() as connection:
            connection.execute("VACUUM")  # deleted rows stay in the unused parts of pages
        with db.maintenance(_READER_WAIT_SECONDS) as connection:
            blocked = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
            if not blocked:
                connection.execute(
                    "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)",
                    (_SCRUBBED, purges),
                )
        return not blocked
    except Fault:
        return False


def _count(db: Database, name: str) -> int:
    return db.value("SELECT value FROM counters WHERE name = ?", (name,)) or 0
