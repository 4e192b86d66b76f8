"""Questions about every project at once, which let a hook find that it has nothing to say without loading the rest.

Each may answer with too much, and never with too little.
"""

import json
import os
from typing import Any

from journal.storage.database import Database

# Holds for each record that can be about the path. It takes `path_parameters`.
MAY_CITE = (
    "(instr(iif(automatic, '', title || ' ' || text), ?) OR instr(details, '\"files\":') AND EXISTS ("
    "SELECT 1 FROM json_each(details, '$.files') WHERE instr(value, ?) OR instr(?, '/' || rtrim(value, '/') || '/')))"
)
_ANY_HOME = "home IN (SELECT id FROM projects UNION SELECT 0)"
# A shared record that does not stand in the worktree that asked last may stand in this one.
_STANDS = """(status = 'active' AND NOT forgotten OR instr(details, '"shared_file":'))"""


def path_parameters(path: str) -> tuple[str, str, str]:
    name = os.path.basename(path)
    return name, name, f"/{path.replace(os.sep, '/')}/"


def guards(db: Database) -> list[dict[str, Any]]:
    """Return the details of the rules that stand, and of the user's own versions of shared ones."""
    query = f"SELECT details FROM records INDEXED BY rules WHERE kind = 'rule' AND {_STANDS} AND details IS NOT NULL"
    own = [json.loads(content).get("details", {}) for content in db.column("SELECT content FROM own_rules")]
    return own + [json.loads(details) for details in db.column(query)]


def has_followed(db: Database, stamp: str) -> bool:
    """True if a project's shared records say what the .journal folder with this stamp does."""
    return bool(db.value("SELECT 1 FROM shared_folders WHERE stamp = ?", (stamp,)))


def may_have_notes_on(db: Database, path: str) -> bool:
    """False if no decision, failure or lesson that stands is about the file."""
    sources = (
        "by_type WHERE type <> 'note' AND type IN ('decision', 'failure')",
        "lessons_by_score WHERE kind = 'lesson'",
    )
    return any(
        db.value(
            f"SELECT 1 FROM records INDEXED BY {source} AND {_ANY_HOME} AND status = 'active' AND {_STANDS} "
            f"AND {MAY_CITE} LIMIT 1",
            path_parameters(path),
        )
        for source in sources
    )
