"""The file format. Each entry of MIGRATIONS takes a file to the next format; released entries never change."""

APPLICATION_ID = int.from_bytes(b"JRNL")

_FORMAT_1 = (
    """CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT, WITHOUT ROWID""",
    """CREATE TABLE projects (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,       -- the same on every machine
        name TEXT NOT NULL UNIQUE,
        named INTEGER NOT NULL,         -- when it got that name
        high REAL, low REAL,            -- tuned trust thresholds
        tuned INTEGER                   -- when they were set
    ) STRICT""",
    """CREATE TABLE locators (
        type TEXT NOT NULL CHECK (type IN ('url', 'path', 'uid')),  -- uid: of a project merged into this one
        value TEXT NOT NULL,
        project INTEGER NOT NULL REFERENCES projects,
        PRIMARY KEY (type, value)
    ) STRICT, WITHOUT ROWID""",
    # records/model.py says what each kind keeps in these columns. Long values come last, so that a filter
    # never has to read past them.
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY,
        ref TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        project INTEGER NOT NULL,
        home INTEGER NOT NULL,          -- where it shows: its project, or 0 for everywhere
        at INTEGER NOT NULL,            -- its place in time: when an event happened, or the last activity
        created INTEGER NOT NULL,
        updated INTEGER NOT NULL,
        version TEXT,                   -- NULL for a first version, whose id is the ref
        forgotten INTEGER NOT NULL,
        automatic INTEGER NOT NULL,
        status TEXT,
        type TEXT,
        session TEXT,                   -- a name, since a todo may name a session that doesn't exist yet
        author TEXT,
        namespace TEXT NOT NULL,
        name TEXT,
        priority INTEGER,
        successor TEXT,                 -- a ref
        number INTEGER,                 -- local: the integer id of a todo or an event
        claimant TEXT,                  -- local: the session that claimed a todo
        score REAL,                     -- derived: a lesson's trust
        tags TEXT,                      -- JSON, in the order given
        details TEXT,                   -- JSON
        title TEXT NOT NULL,
        text TEXT NOT NULL,
        CONSTRAINT valid_priority CHECK (priority BETWEEN 0 AND 100),
        CONSTRAINT valid_status CHECK (coalesce(CASE kind
            WHEN 'event' THEN status IN ('active', 'superseded')
            WHEN 'session' THEN status IN ('active', 'paused', 'completed', 'abandoned')
            WHEN 'todo' THEN status IN ('pending', 'in_progress', 'completed')
            WHEN 'lesson' THEN status IN ('active', 'archived', 'superseded')
            ELSE kind IN ('fact', 'document', 'note') AND status IS NULL END, 0))
    ) STRICT""",
    "CREATE INDEX by_time ON records (home, kind, at) WHERE forgotten = 0",
    "CREATE INDEX by_session ON records (session, kind, at) WHERE session IS NOT NULL",
    "CREATE INDEX by_type ON records (home, type, status, at) WHERE type <> 'note'",
    "CREATE INDEX by_session_type ON records (session, type, at) WHERE type <> 'note'",
    "CREATE UNIQUE INDEX by_name ON records (name, kind, namespace, home) WHERE name IS NOT NULL",
    "CREATE INDEX by_successor ON records (successor) WHERE successor IS NOT NULL",
    "CREATE INDEX forgotten_by_time ON records (home, kind, at) WHERE forgotten = 1",
    "CREATE INDEX automatic_by_time ON records (home, type, at) WHERE automatic = 1",
    "CREATE INDEX sessions_by_status ON records (home, status, at) WHERE kind = 'session'",
    "CREATE INDEX todos_by_priority ON records (home, status, priority DESC, created) WHERE kind = 'todo'",
    """CREATE INDEX todos_with_blockers ON records (home, status, priority DESC, created)
        WHERE kind = 'todo' AND instr(details, '"after":')""",
    "CREATE UNIQUE INDEX todos_by_number ON records (number) WHERE kind = 'todo'",
    "CREATE INDEX lessons_by_score ON records (home, status, score, at) WHERE kind = 'lesson'",
    """CREATE TABLE tags (
        tag TEXT NOT NULL, record INTEGER NOT NULL, PRIMARY KEY (tag, record)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE blockers (
        todo INTEGER NOT NULL, blocker TEXT NOT NULL, PRIMARY KEY (todo, blocker)  -- the blocker is a ref
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX by_blocker ON blockers (blocker)",
    """CREATE TABLE tallies (           -- how many records are not forgotten, so that totals need no scan
        home INTEGER NOT NULL, kind TEXT NOT NULL, type TEXT NOT NULL, status TEXT NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (home, kind, type, status)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE versions (          -- earlier versions; the current one is the record's row
        record INTEGER NOT NULL, updated INTEGER NOT NULL, version TEXT NOT NULL,
        content TEXT NOT NULL,          -- JSON
        UNIQUE (record, version)
    ) STRICT""",
    """CREATE TABLE chunks (
        record INTEGER NOT NULL,
        body TEXT NOT NULL,             -- a digest of the whole text, shared by versions that have the same
        position INTEGER NOT NULL,
        codec TEXT NOT NULL CHECK (codec IN ('zlib', 'brotli', 'none')),
        data BLOB NOT NULL,
        UNIQUE (record, body, position)
    ) STRICT""",
    """CREATE TABLE aliases (           -- a merged record's other ref, or an imported record's own id
        alias TEXT PRIMARY KEY, record INTEGER NOT NULL
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX aliases_by_record ON aliases (record)",
    """CREATE TABLE tombstones (
        ref TEXT PRIMARY KEY, project INTEGER NOT NULL, at INTEGER NOT NULL
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE outcomes (          -- one row for each lesson that an outcome judged
        lesson INTEGER NOT NULL, uid TEXT NOT NULL, at INTEGER NOT NULL,
        result TEXT NOT NULL CHECK (result IN ('success', 'failure', 'neutral')),
        advice INTEGER NOT NULL,        -- a digest of the wording that was judged
        PRIMARY KEY (lesson, uid)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE evidence (          -- derived: the outcomes of each lesson's present wording
        lesson INTEGER PRIMARY KEY,
        successes INTEGER NOT NULL, failures INTEGER NOT NULL, neutrals INTEGER NOT NULL
    ) STRICT""",
    """CREATE TABLE showings (          -- local: lessons shown in a session since its last outcome
        project INTEGER NOT NULL, session TEXT NOT NULL, lesson TEXT NOT NULL,  -- the lesson is a ref
        PRIMARY KEY (project, session, lesson)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE worktrees (         -- local: when each worktree last turned to each session
        project INTEGER NOT NULL, path TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL,
        PRIMARY KEY (project, path, session)
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX worktrees_by_time ON worktrees (project, path, at)",
    """CREATE TABLE contexts (          -- local: what hooks put in each recent context of a host's model
        name TEXT PRIMARY KEY, at INTEGER NOT NULL,
        shown TEXT NOT NULL             -- refs and marks, with spaces between
    ) STRICT""",
    # The text index. All of it is derived from the records; storage/fts.py explains its shape.
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, record INTEGER NOT NULL, start INTEGER NOT NULL, size INTEGER NOT NULL,
        whole INTEGER,                  -- the size of the record's text, where the passage is not all of it
        terms ANY NOT NULL              -- see storage/packing.py
    ) STRICT""",
    "CREATE INDEX passages_by_record ON passages (record)",
    "CREATE VIEW passage_terms AS SELECT id, unpack_terms(terms) AS terms FROM passages",
    """CREATE VIRTUAL TABLE postings USING fts5(
        terms, content = passage_terms, content_rowid = id, columnsize = 0, tokenize = "ascii tokenchars '+#.@'"
    )""",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(postings, instance)",
    "CREATE TABLE unindexed (record INTEGER PRIMARY KEY) STRICT",
)

_FORMAT_2 = (
    # The status "cancelled" and the kind "rule" need a wider CHECK, which SQLite gives only to a new table.
    "ALTER TABLE records RENAME TO format_1_records",
    """CREATE TABLE records (           -- the columns are explained in format 1
        id INTEGER PRIMARY KEY, ref TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        project INTEGER NOT NULL, home INTEGER NOT NULL,
        at INTEGER NOT NULL, created INTEGER NOT NULL, updated INTEGER NOT NULL, version TEXT,
        forgotten INTEGER NOT NULL, automatic INTEGER NOT NULL,
        status TEXT, type TEXT, session TEXT, author TEXT, namespace TEXT NOT NULL, name TEXT,
        priority INTEGER, successor TEXT, number INTEGER, claimant TEXT, score REAL,
        tags TEXT, details TEXT, title TEXT NOT NULL, text TEXT NOT NULL,
        CONSTRAINT valid_priority CHECK (priority BETWEEN 0 AND 100),
        CONSTRAINT valid_status CHECK (coalesce(CASE kind
            WHEN 'event' THEN status IN ('active', 'superseded')
            WHEN 'session' THEN status IN ('active', 'paused', 'completed', 'abandoned')
            WHEN 'todo' THEN status IN ('pending', 'in_progress', 'completed', 'cancelled')
            WHEN 'lesson' THEN status IN ('active', 'archived', 'superseded')
            WHEN 'rule' THEN status IN ('active', 'superseded')
            ELSE kind IN ('fact', 'document', 'note') AND status IS NULL END, 0))
    ) STRICT""",
    "INSERT INTO records SELECT * FROM format_1_records",
    "DROP TABLE format_1_records",
    *(index for index in _FORMAT_1 if " ON records (" in index and index.split()[2] not in ("by_time", "by_session")),
    # Lists skip the records that come in bulk. Queries must spell the condition word for word: see model.NOT_BULK.
    """CREATE INDEX by_time ON records (home, kind, at) WHERE forgotten = 0
        AND (automatic = 0 OR coalesce(type, '') NOT IN ('exchange', 'commit', 'plan', 'subagent', 'summary'))""",
    """CREATE INDEX by_session ON records (session, kind, at) WHERE session IS NOT NULL
        AND (automatic = 0 OR coalesce(type, '') NOT IN ('exchange', 'commit', 'plan', 'subagent', 'summary'))""",
    # Not with json_extract: with trusted_schema off, SQLite 3.40 refuses a whole file that has it in an index.
    # Queries must spell this word for word too: see exchanges._IN_CONVERSATION.
    """CREATE INDEX by_conversation ON records (
        substr(details, instr(details, '"conversation":"') + 16,
            instr(substr(details, instr(details, '"conversation":"') + 16), '"') - 1),
        type, at
    ) WHERE automatic = 1 AND instr(details, '"conversation":"')""",
    # Those records are tallied under the kind "bulk". Format 1 had only summaries among them.
    "DELETE FROM tallies WHERE type = 'summary'",
    """INSERT INTO tallies SELECT home, iif(automatic, 'bulk', kind), type, status, count(*) FROM records
        WHERE type = 'summary' AND NOT forgotten GROUP BY 1, 2, 3, 4""",
    """CREATE TABLE conversations (     -- local: how far each has been captured; see records/conversations.py
        id TEXT PRIMARY KEY, at INTEGER NOT NULL, exchange TEXT, offset INTEGER NOT NULL, offset_exchange TEXT
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE messages (          -- local: which exchange each of the transcripts' prompts became
        id TEXT PRIMARY KEY, exchange TEXT NOT NULL  -- a fingerprint, and a ref
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX messages_by_exchange ON messages (exchange)",
    """CREATE TABLE bookmarks (         -- local: how far a backfill has read each source; see records/bookmarks.py
        project INTEGER NOT NULL, source TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (project, source)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE capture_modes (     -- local: each `journal on` and `journal off`
        project INTEGER NOT NULL, at INTEGER NOT NULL, mode TEXT NOT NULL CHECK (mode IN ('on', 'inject', 'off'))
    ) STRICT""",
    """CREATE TABLE reminders (         -- local: what hooks said lately; see records/reminders.py
        project INTEGER NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL, size INTEGER NOT NULL,
        error TEXT, worktree TEXT, refs TEXT,  -- for an error: its key, where it was, and the records given
        passed INTEGER                  -- whether its command then passed
    ) STRICT""",
    "CREATE INDEX reminders_by_time ON reminders (project, at)",
    "CREATE INDEX rules ON records (status) WHERE kind = 'rule'",
    """CREATE INDEX shared_records ON records (home) WHERE instr(details, '"shared_file":')""",
    """CREATE TABLE shared_folders (    -- local: the .journal folder that each project follows; see records/shared.py
        project INTEGER PRIMARY KEY, stamp TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE shared_files (      -- local: the files last found in each worktree's .journal folder
        worktree TEXT NOT NULL, path TEXT NOT NULL, stamp TEXT NOT NULL, checksum INTEGER, id TEXT, problem TEXT,
        PRIMARY KEY (worktree, path)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE sightings (         -- local: cited files and names that have appeared; see records/citations.py
        id TEXT PRIMARY KEY
    ) STRICT, WITHOUT ROWID""",
    """CREATE INDEX deferred_todos ON records (home, status, priority DESC, created)
        WHERE kind = 'todo' AND instr(details, '"until":')""",
    """CREATE TABLE unfinished (        -- long texts that are being indexed in steps; see records/indexing.py
        record INTEGER PRIMARY KEY,
        start INTEGER                   -- of the next passage; NULL while the earlier passages are being removed
    ) STRICT""",
    """CREATE TABLE checkouts (         -- local: the repositories seen at each path; see records/checkouts.py
        path TEXT NOT NULL, project INTEGER NOT NULL, stamp TEXT NOT NULL, first_commit TEXT,
        UNIQUE (path, project), UNIQUE (path, stamp)
    ) STRICT""",
    "ALTER TABLE worktrees RENAME TO format_1_worktrees",
    """CREATE TABLE worktrees (         -- local: when each worktree last turned to each session, on each branch
        project INTEGER NOT NULL, session TEXT NOT NULL, path TEXT NOT NULL, branch TEXT NOT NULL, at INTEGER NOT NULL,
        PRIMARY KEY (project, session, path, branch)  -- first, or SQLite 3.40's integrity check reports false NULLs
    ) STRICT, WITHOUT ROWID""",
    "INSERT INTO worktrees SELECT project, session, path, '', at FROM format_1_worktrees",
    "DROP TABLE format_1_worktrees",
    "CREATE INDEX worktrees_by_time ON worktrees (project, path, at)",
    "CREATE INDEX worktrees_by_branch ON worktrees (project, branch, at)",
    """CREATE TABLE conversation_sessions (  -- local: the session that each conversation last named or wrote to
        project INTEGER NOT NULL, conversation TEXT NOT NULL, session TEXT NOT NULL, PRIMARY KEY (project, conversation)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE parents (           -- the versions that each edit was made on; see records/lineage.py
        record INTEGER NOT NULL, version TEXT NOT NULL, parents TEXT NOT NULL, PRIMARY KEY (record, version)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE forks (             -- edits that were made apart, until another follows them
        record INTEGER PRIMARY KEY, heads TEXT NOT NULL, clashes TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE rivals (            -- the successors of a record that was replaced more than once apart
        record INTEGER NOT NULL, successor TEXT NOT NULL, PRIMARY KEY (record, successor)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE remote (            -- local, and at most one row; records/remote.py explains these tables
        url TEXT NOT NULL, conversations INTEGER NOT NULL, from_environment INTEGER NOT NULL,
        taken TEXT, pushed INTEGER, succeeded INTEGER, failed INTEGER, failure TEXT
    ) STRICT""",
    "CREATE TABLE unsent (ref TEXT PRIMARY KEY, state TEXT NOT NULL DEFAULT 'waiting') STRICT, WITHOUT ROWID",
    "CREATE TABLE remote_projects (uid TEXT NOT NULL, line TEXT NOT NULL, PRIMARY KEY (uid, line)) STRICT",
    "CREATE TABLE bad_files (path TEXT PRIMARY KEY, problem TEXT NOT NULL, reader TEXT NOT NULL) STRICT",
    "CREATE TABLE started_elsewhere (ref TEXT PRIMARY KEY) STRICT, WITHOUT ROWID",
    # Very long labels are now cut into passages. Only a title or a list of files can make them so.
    """INSERT OR IGNORE INTO unindexed SELECT id FROM records
        WHERE length(CAST(title || coalesce(details, '') AS BLOB)) > 40000""",
)

_FORMAT_3 = (
    "INSERT INTO counters SELECT 'upgrade to tell', 1 FROM projects LIMIT 1",  # see reminders/notices.py
    "ALTER TABLE conversations RENAME TO progress",
    "ALTER TABLE progress ADD COLUMN is_answered INTEGER NOT NULL DEFAULT 0",
    """CREATE TABLE taken (             -- local: waiting files that are stored; see capture/waiting.py
        name TEXT PRIMARY KEY
    ) STRICT, WITHOUT ROWID""",
    # A rule's status "proposed" needs a wider CHECK, and so a new table.
    "ALTER TABLE records RENAME TO format_2_records",
    """CREATE TABLE records (           -- the columns are explained in format 1
        id INTEGER PRIMARY KEY, ref TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
        project INTEGER NOT NULL, home INTEGER NOT NULL,
        at INTEGER NOT NULL, created INTEGER NOT NULL, updated INTEGER NOT NULL, version TEXT,
        forgotten INTEGER NOT NULL, automatic INTEGER NOT NULL,
        status TEXT, type TEXT, session TEXT, author TEXT, namespace TEXT NOT NULL, name TEXT,
        priority INTEGER, successor TEXT, number INTEGER, claimant TEXT, score REAL,
        tags TEXT, details TEXT, title TEXT NOT NULL, text TEXT NOT NULL,
        conversation TEXT,              -- derived: a captured record's, as in its details
        CONSTRAINT valid_priority CHECK (priority BETWEEN 0 AND 100),
        CONSTRAINT valid_status CHECK (coalesce(CASE kind
            WHEN 'event' THEN status IN ('active', 'superseded')
            WHEN 'session' THEN status IN ('active', 'paused', 'completed', 'abandoned')
            WHEN 'todo' THEN status IN ('pending', 'in_progress', 'completed', 'cancelled')
            WHEN 'lesson' THEN status IN ('active', 'archived', 'superseded')
            WHEN 'rule' THEN status IN ('active', 'superseded', 'proposed')
            ELSE kind IN ('fact', 'document', 'note') AND status IS NULL END, 0))
    ) STRICT""",
    """INSERT INTO records SELECT *, iif(automatic AND json_type(details, '$.conversation') = 'text',
        nullif(json_extract(details, '$.conversation'), ''), NULL) FROM format_2_records""",
    "DROP TABLE format_2_records",
    *(
        index
        for index in _FORMAT_2
        if " ON records (" in index and index.split()[2] not in ("by_conversation", "by_time", "by_session")
    ),
    """CREATE INDEX by_conversation ON records (conversation, type, forgotten, at, project)
        WHERE conversation IS NOT NULL""",
    # The pages of an exchange's steps come in bulk too, and so do the errors that earlier formats captured.
    """CREATE INDEX by_time ON records (home, kind, at) WHERE forgotten = 0 AND (automatic = 0
        OR coalesce(type, '') NOT IN ('exchange', 'commit', 'plan', 'subagent', 'summary', 'steps', 'error'))""",
    """CREATE INDEX by_session ON records (session, kind, at) WHERE session IS NOT NULL AND (automatic = 0
        OR coalesce(type, '') NOT IN ('exchange', 'commit', 'plan', 'subagent', 'summary', 'steps', 'error'))""",
    "DELETE FROM tallies WHERE type = 'error'",
    """INSERT INTO tallies SELECT home, iif(automatic, 'bulk', kind), type, coalesce(status, ''), count(*)
        FROM records WHERE type = 'error' AND NOT forgotten GROUP BY 1, 2, 4""",
    """CREATE TABLE conversations (     -- derived; see conversations/tables.py
        id TEXT NOT NULL, project INTEGER NOT NULL, ref TEXT NOT NULL,
        started INTEGER NOT NULL, ended INTEGER NOT NULL, position INTEGER NOT NULL, exchanges INTEGER NOT NULL,
        worktree TEXT NOT NULL, branch TEXT NOT NULL, first_branch TEXT NOT NULL, is_one_shot INTEGER NOT NULL,
        PRIMARY KEY (id, project)
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX conversations_by_ref ON conversations (ref)",
    "CREATE INDEX conversations_by_time ON conversations (project, position)",
    """CREATE TABLE runs (              -- derived; see conversations/tables.py
        record INTEGER NOT NULL, number INTEGER NOT NULL, step INTEGER NOT NULL, conversation TEXT NOT NULL,
        project INTEGER NOT NULL, worktree TEXT NOT NULL, branch TEXT NOT NULL, kind TEXT NOT NULL, at INTEGER NOT NULL,
        command TEXT NOT NULL, folder TEXT, passed INTEGER, error TEXT, is_open INTEGER NOT NULL,
        PRIMARY KEY (record, number)
    ) STRICT, WITHOUT ROWID""",
    "CREATE INDEX runs_by_time ON runs (project, at) WHERE kind <> 'edit'",
    "CREATE INDEX runs_by_place ON runs (project, worktree, branch, kind, at)",
    "CREATE INDEX runs_by_error ON runs (project, error, at) WHERE error IS NOT NULL",
    "CREATE INDEX open_runs ON runs (project, worktree, branch, at) WHERE is_open",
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
    """CREATE TABLE shared_choices (    -- local: whether the user takes a project's shared rules; see shared_rules.py
        uid TEXT NOT NULL,              -- the project's, which a merge of projects keeps
        place TEXT NOT NULL,            -- the main worktree of one repository, or '' for all of the project's
        is_accepted INTEGER NOT NULL,
        PRIMARY KEY (uid, place)
    ) STRICT, WITHOUT ROWID""",
    """INSERT INTO shared_choices SELECT uid, '', 1 FROM projects
        WHERE id IN (SELECT home FROM records WHERE kind = 'rule' AND instr(details, '"shared_file":'))""",
    """CREATE TABLE own_rules (         -- local: each rule that the user has shared, as they last gave it
        record INTEGER PRIMARY KEY, content TEXT NOT NULL  -- JSON, as in `versions`
    ) STRICT""",
    """CREATE TRIGGER own_rule_deleted AFTER DELETE ON records WHEN old.kind = 'rule'
        BEGIN DELETE FROM own_rules WHERE record = old.id; END""",
    # Files are checked more closely now, so each is read again.
    "UPDATE shared_files SET stamp = ''",
    """UPDATE records SET details = json_set(details, '$.shared_as', '')
        WHERE kind = 'rule' AND instr(details, '"shared_as":')""",
    "UPDATE shared_folders SET stamp = 'expired'",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (_FORMAT_1, _FORMAT_2, _FORMAT_3)
