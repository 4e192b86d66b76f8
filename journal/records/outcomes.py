"""Outcomes, and which lessons a session was shown since its last one."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from journal.context import Context
from journal.errors import Fault
from journal.records import evidence, lookup, projects, sessions
from journal.records.model import Record

# Stands for the session while there is none.
_NO_SESSION = ""


def note_shown(ctx: Context, shown: Iterable[Record]) -> None:
    """Remember the active lessons among these records. A read neither waits nor fails for it."""
    refs = [record.ref for record in shown if record.kind == "lesson" and record.status == "active"]
    if not refs or ctx.db.read_only:
        return
    session = sessions.current_name(ctx) or _NO_SESSION
    known = _shown_in(ctx, session)
    new = {(session, ref) for ref in refs if ref not in known}
    if new:
        ctx.db.afterwards(lambda: _save_if_free(ctx))
        ctx.unsaved_showings.setdefault(ctx, set()).update(new)


def record(ctx: Context, result: str, lessons: Sequence[Record]) -> None:
    """Store one outcome, credited once to each lesson."""
    uid, now = ctx.ids.new(), ctx.clock.now()
    for lesson in lessons:
        evidence.add(ctx.db, lesson, uid, result, now)


def take_shown(ctx: Context) -> list[Record]:
    """Return the lessons shown in the current session since its last outcome, which this call makes the last.

    A task is often closed first and judged next, so a session just closed comes before the current one.
    """
    _save_unsaved(ctx)
    early = (ctx.project, _NO_SESSION, projects.UNKNOWN, _name_asked_for(ctx))
    ctx.db.execute("UPDATE OR REPLACE showings SET project = ?, session = ? WHERE project = ? AND session = ?", early)
    closed = sessions.just_closed(ctx)
    session = closed if closed and _shown_in(ctx, closed) else sessions.current_name(ctx)
    where = "FROM showings WHERE project = ? AND session IN (?, ?)"
    place = (ctx.project, session or _NO_SESSION, _NO_SESSION)
    shown = lookup.select(
        ctx, f"WHERE ref IN (SELECT lesson {where}) AND status = 'active' AND NOT forgotten ORDER BY id", place
    )
    ctx.db.execute(f"DELETE {where}", place)
    return shown


def _shown_in(ctx: Context, session: str) -> set[str]:
    return set(ctx.db.column("SELECT lesson FROM showings WHERE project = ? AND session = ?", (ctx.project, session)))


def save(ctx: Context, showings: Iterable[tuple[str, str]]) -> None:
    """Store which lesson this context has shown in which session."""
    project = ctx.existing_project
    if project == projects.UNKNOWN:  # a read creates no project, so these wait under its name or folder
        showings = {(_name_asked_for(ctx), lesson) for _, lesson in showings}
    ctx.db.execute_many("INSERT OR IGNORE INTO showings VALUES (?, ?, ?)", [(project, *row) for row in showings])


def _save_unsaved(ctx: Context) -> None:
    while ctx.unsaved_showings:
        save(*ctx.unsaved_showings.popitem())


def _name_asked_for(ctx: Context) -> str:
    return ctx.given_project or ctx.checkout.worktree_id


def _save_if_free(ctx: Context) -> None:
    if ctx.unsaved_showings:
        with suppress(Fault), ctx.db.write(wait_seconds=0):
            _save_unsaved(ctx)
