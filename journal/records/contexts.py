"""What a model's present context already holds, so that nothing is injected twice."""

from journal.records.workspace import Workspace

# Marks a context that lost its digest, where the host gives no moment to inject one until the next prompt.
NEEDS_DIGEST = "needs-digest"

_KEPT_CONTEXTS = 100
_KEPT_MARKS = 1000


def shown(ws: Workspace, name: str) -> list[str]:
    marks: str = ws.db.value("SELECT shown FROM contexts WHERE name = ?", (name,)) or ""
    return marks.split()


def note(ws: Workspace, name: str, marks: list[str], *, afresh: bool = False) -> None:
    kept = list(dict.fromkeys(marks if afresh else shown(ws, name) + marks))[-_KEPT_MARKS:]
    ws.db.execute("REPLACE INTO contexts VALUES (?, ?, ?)", (name, ws.clock.now(), " ".join(kept)))
    ws.db.execute(
        "DELETE FROM contexts WHERE rowid IN (SELECT rowid FROM contexts ORDER BY at DESC LIMIT -1 OFFSET ?)",
        (_KEPT_CONTEXTS,),
    )
