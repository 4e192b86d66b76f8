"""What format 3 changes for syncing."""

STATEMENTS: tuple[str, ...] = (
    """CREATE TABLE first_commits (     -- of each project's repositories, on any machine; see records/checkouts.py
        project INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (project, hash)
    ) STRICT, WITHOUT ROWID""",
    "INSERT OR IGNORE INTO first_commits SELECT project, first_commit FROM checkouts WHERE first_commit <> ''",
    """CREATE TABLE synced_projects (   -- local; records/synced_projects.py explains this table and the next
        project INTEGER PRIMARY KEY, accepted INTEGER NOT NULL
    ) STRICT""",
    "CREATE TABLE awaited_projects (path TEXT, name TEXT) STRICT",
    """INSERT INTO synced_projects SELECT id, 1 FROM projects WHERE uid IN (SELECT uid FROM remote_projects)
        OR id IN (SELECT project FROM locators, remote_projects WHERE type = 'uid' AND value = uid)""",
    "ALTER TABLE remote ADD COLUMN all_projects INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE remote ADD COLUMN may_hold_purged INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE remote ADD COLUMN refused INTEGER",
    "ALTER TABLE remote ADD COLUMN refusal TEXT",
    "UPDATE remote SET may_hold_purged = EXISTS (SELECT 1 FROM tombstones)",
)
