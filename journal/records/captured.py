"""The events that hooks write: without credentials, bounded, and outside every session."""

from typing import Any

from journal.context import Workspace
from journal.records import lookup, store
from journal.records.model import Record
from journal.text.display import plain

# How many of each type a project keeps.
KEPT = {"checkpoint": 30, "summary": 20, "error": 200}

# Longer than any credential, a private key included.
_MARGIN = 16_000
# Marks a context that lost its digest, where the host gives no moment to inject one until the next prompt.
NEEDS_DIGEST = "needs-digest"

_KEPT_CONTEXTS = 100
_KEPT_MARKS = 1000


def cleaned(ws: Workspace, text: str, most: int, *, from_end: bool = False) -> str:
    """Up to `most` characters of the text's start or end, fit to store. Credentials go before the cut, because
    half of one would not be recognised; only a margin beyond the cut is searched, so size costs nothing."""
    is_cut = len(text) > most + 2 * _MARGIN
    if is_cut:
        text = text[-most - 2 * _MARGIN :] if from_end else text[: most + 2 * _MARGIN]
    text = plain(text)
    if ws.settings.redact:
        from journal.redact import redact

        text = redact(text)[0]
    if is_cut:
        text = text[_MARGIN:] if from_end else text[:-_MARGIN]
    text = text.strip()
    if len(text) <= most:
        return text
    return "…" + text[1 - most :] if from_end else text[: most - 1] + "…"


def find(ws: Workspace, name: str) -> Record | None:
    """The event with this key, unless someone has forgotten or replaced it."""
    record = lookup.in_home(ws, "event", name, ws.project)
    return record if record and record.status == "active" and not record.forgotten else None


def newest(ws: Workspace, event_type: str, most: int, since: int = 0) -> list[Record]:
    return lookup.select(
        ws,
        "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = ? AND at >= ? "
        "AND status = 'active' AND NOT forgotten ORDER BY at DESC LIMIT ?",
        (ws.project, event_type, since, most),
    )


def put(ws: Workspace, event_type: str, name: str, text: str, details: dict[str, Any], author: str) -> None:
    """Stores the event as happening now, in place of the one with the same key."""
    details = {key: value for key, value in details.items() if value or key == "fix"}
    if record := find(ws, name):
        store.revise(ws, record, text=text, details=details, author=author, created=ws.clock.now())
        return
    if retired := lookup.in_home(ws, "event", name, ws.project):
        store.revise(ws, retired, name=None)
    draft = Record("event", ws.project, ws.project, text, name=name, status="active", type=event_type, automatic=1)
    store.create(ws, draft._replace(details=details, author=author))
    _drop_oldest(ws, event_type)


def _drop_oldest(ws: Workspace, event_type: str) -> None:
    """Errors whose fix is known outlast the others, up to half of the room."""
    rows = ws.db.rows(
        "SELECT id, json_extract(details, '$.fix') IS NOT NULL FROM records INDEXED BY automatic_by_time "
        "WHERE automatic = 1 AND home = ? AND type = ? ORDER BY at DESC",
        (ws.project, event_type),
    )
    spared = set([record for record, is_fixed in rows if is_fixed][: KEPT[event_type] // 2])
    others = [record for record, _ in rows if record not in spared]
    for record in lookup.by_ids(ws, others[KEPT[event_type] - len(spared) :]).values():
        store.delete(ws, record)


def shown_in_context(ws: Workspace, name: str) -> list[str]:
    marks: str = ws.db.value("SELECT shown FROM contexts WHERE name = ?", (name,)) or ""
    return marks.split()


def mark_shown(ws: Workspace, name: str, marks: list[str], *, afresh: bool = False) -> None:
    kept = list(dict.fromkeys(marks if afresh else shown_in_context(ws, name) + marks))[-_KEPT_MARKS:]
    ws.db.execute("REPLACE INTO contexts VALUES (?, ?, ?)", (name, ws.clock.now(), " ".join(kept)))
    ws.db.execute(
        "DELETE FROM contexts WHERE rowid IN (SELECT rowid FROM contexts ORDER BY at DESC LIMIT -1 OFFSET ?)",
        (_KEPT_CONTEXTS,),
    )
