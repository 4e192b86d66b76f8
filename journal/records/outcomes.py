"""Outcomes, and which lessons a session was shown since its last one."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from journal.context import Workspace
from journal.errors import Fault
from journal.records import evidence, lookup, sessions
from journal.records.model import Record

# Stands for the session while there is none.
_NO_SESSION = ""


def note_shown(ws: Workspace, shown: Iterable[Record]) -> None:
    """Remembers the active lessons among these records. Best effort: a read neither waits nor fails for it."""
    refs = [record.ref for record in shown if record.kind == "lesson" and record.status == "active"]
    if not refs or ws.db.read_only:
        return
    session = sessions.current_name(ws) or _NO_SESSION
    known = _shown_in(ws, session)
    new = {(session, ref) for ref in refs if ref not in known}
    if new:
        ws.db.afterwards(lambda: _save_if_free(ws))
        ws.unsaved_showings.setdefault(ws.given_project, set()).update(new)


def record(ws: Workspace, result: str, lessons: Sequence[Record]) -> None:
    """One outcome, credited once to each lesson."""
    uid, now = ws.ids.new(), ws.clock.now()
    for lesson in lessons:
        evidence.add(ws.db, lesson, uid, result, now)


def take_shown(ws: Workspace) -> list[Record]:
    """The lessons shown in the current session since its last outcome, which this call makes the last. A task is
    often closed first and judged next, so a session just closed comes before the current one."""
    _save(ws)
    closed = sessions.just_closed(ws)
    session = closed if closed and _shown_in(ws, closed) else sessions.current_name(ws)
    where = "FROM showings WHERE project = ? AND session IN (?, ?)"
    place = (ws.project, session or _NO_SESSION, _NO_SESSION)
    shown = lookup.select(
        ws, f"WHERE ref IN (SELECT lesson {where}) AND status = 'active' AND NOT forgotten ORDER BY id", place
    )
    ws.db.execute(f"DELETE {where}", place)
    return shown


def _shown_in(ws: Workspace, session: str) -> set[str]:
    return set(ws.db.column("SELECT lesson FROM showings WHERE project = ? AND session = ?", (ws.project, session)))


def _save(ws: Workspace) -> None:
    while ws.unsaved_showings:
        project_name, showings = ws.unsaved_showings.popitem()
        with ws.in_project(project_name):
            ws.db.execute_many(
                "INSERT OR IGNORE INTO showings VALUES (?, ?, ?)", [(ws.project, *row) for row in showings]
            )


def _save_if_free(ws: Workspace) -> None:
    if ws.unsaved_showings:
        with suppress(Fault), ws.db.write(wait_seconds=0):
            _save(ws)
