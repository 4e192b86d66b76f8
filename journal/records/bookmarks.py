"""How far each source of a backfill has been read. Bookmarks are local to a file, and hold none of a source's text."""

import json

from journal.context import Context
from journal.util import jsonio

# The source whose bookmark says, by a document's name, why its file could not be taken.
UNREAD_DOCUMENTS = "unread documents"
# And the one that says which of the user's messages `journal reflect` has covered.
REFLECTION = "reflection"


def get(ctx: Context, project: int, source: str) -> jsonio.Json:
    """Return what was last noted for a source, which is empty if it has never been read."""
    state = ctx.db.value("SELECT state FROM bookmarks WHERE project = ? AND source = ?", (project, source))
    return json.loads(state) if state else {}


def exist(ctx: Context, project: int) -> bool:
    """True if the project has had a backfill."""
    return ctx.db.value("SELECT 1 FROM bookmarks WHERE project = ? AND source <> ?", (project, REFLECTION)) is not None


def put(ctx: Context, project: int, source: str, state: jsonio.Json) -> None:
    ctx.db.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", (project, source, jsonio.compact(state)))
