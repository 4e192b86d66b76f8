"""Removes every trace of purged text from the file's bytes."""

from journal.errors import Fault
from journal.storage.database import Database

# The counter of purges whose text may still be in the file.
PENDING = "unscrubbed purges"
_READER_WAIT_MILLISECONDS = 1000


def scrub(db: Database) -> bool:
    """False if it could not finish, as when a reader still holds an older snapshot. It stays pending then."""
    try:
        with db.maintenance() as connection:
            if not connection.execute("SELECT 1 FROM counters WHERE name = ?", (PENDING,)).fetchall():
                return True
            # Deleted terms stay in the index until its segments merge, and deleted rows in unused parts of pages.
            connection.execute("INSERT INTO postings (postings) VALUES ('optimize')")
            connection.execute("VACUUM")
            connection.execute(f"PRAGMA busy_timeout = {_READER_WAIT_MILLISECONDS}")
            try:
                blocked = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
            finally:
                connection.execute(f"PRAGMA busy_timeout = {db.wait_seconds * 1000:.0f}")
            if not blocked:
                connection.execute("DELETE FROM counters WHERE name = ?", (PENDING,))
            return not blocked
    except Fault:
        return False
