"""What format 3 changes for shared records."""

STATEMENTS: tuple[str, ...] = (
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
