"""Sessions, and which one is current."""

from journal.context import ENTERED, Workspace
from journal.records import lookup, store
from journal.records.model import Record
from journal.util import jsonio, refs, times

OPEN = ("active", "paused")
_RECENT = 20
# In a run of events, the session's time of activity moves this often.
_ACTIVITY_STEP = 100 * times.MILLISECOND


def save(
    ws: Workspace,
    name: str,
    *,
    goal: str | None = None,
    title: str | None = None,
    status: str | None = None,
    any_project: bool = False,
) -> Record:
    """Creates a session, or changes the fields that are given."""
    draft = Record("session", ws.project, ws.project, name=name, status="active")
    return store.put_named(ws, draft, any_project=any_project, text=goal, title=title, status=status)


def find(ws: Workspace, name: str) -> Record | None:
    session = lookup.in_home(ws, "session", name, ws.project)
    return session if session and not session.forgotten else None


def name_for(ws: Workspace, given: str | None) -> str | None:
    """A session's name, where its ref was given in place of that. Only a whole ref, since a new name is allowed."""
    if given is None or not refs.is_whole(given) or find(ws, given):
        return given
    session = lookup.by_ref(ws, given)
    return session.name if session and session.kind == "session" else given


def current(ws: Workspace) -> Record | None:
    """The session that this process last named, unless it has been closed since; else this worktree's latest open
    one, else the project's."""
    session = _last_named(ws)
    # Only work in a closed session, which takes naming it, puts its activity after its last change.
    if session and (session.status in OPEN or session.at > session.updated):
        return session
    paused = None
    for name in _of_worktree(ws, ws.project, _RECENT):
        session = find(ws, name)
        if session and session.status == "active":
            return session
        paused = paused or (session if session and session.status == "paused" else None)
    return paused or _latest(ws, "active") or _latest(ws, "paused")


def current_name(ws: Workspace) -> str | None:
    session = current(ws)
    return session.name if session else None


def just_closed(ws: Workspace) -> str | None:
    """The session last worked in, by this process or else in this worktree, if it is now closed."""
    session = _last_named(ws) or next((find(ws, name) for name in _of_worktree(ws, ws.project, 1)), None)
    return session.name if session and session.status not in OPEN else None


def turn_to(ws: Workspace, name: str) -> None:
    """Notes that this process named the session."""
    ws.named_sessions[ws.project] = name


def enter(ws: Workspace, name: str | None) -> str:
    """The session to write in: the named one, created if new; else the current one; else a new one."""
    project = ws.project
    if name is not None:
        ws.named_sessions[project] = name
    # A run of events asks the same each time.
    key = (project, name, ws.named_sessions.get(project))
    entered: tuple[object, Record, int] | None = ws.db.memo.get(ENTERED)
    now = ws.clock.now()
    if entered and entered[0] == key and 0 <= now - entered[2] < _ACTIVITY_STEP:
        return str(entered[1].name)
    session = (current(ws) if name is None else find(ws, name)) or save(ws, name or _free_name(ws))
    if session.name != ws.named_sessions.get(project):
        ws.named_sessions.pop(project, None)
    touch(ws, session)
    ws.db.memo[ENTERED] = (key, session, now)
    return str(session.name)


def touch(ws: Workspace, session: Record) -> None:
    """Marks activity in a session from this worktree."""
    ws.db.memo.pop(ENTERED, None)
    now = ws.clock.now()
    ws.db.execute("UPDATE records SET at = max(?, updated) WHERE id = ?", (now, session.id))
    if _of_worktree(ws, session.project, 1) != [session.name]:
        place = (session.project, _worktree(ws))
        # A row that a wrong clock dated ahead would stay the latest.
        ws.db.execute("UPDATE worktrees SET at = ? WHERE project = ? AND path = ? AND at >= ?", (now - 1, *place, now))
        ws.db.execute("REPLACE INTO worktrees VALUES (?, ?, ?, ?)", (*place, session.name, now))


def was_worked_in(ws: Workspace, session: Record) -> bool:
    """Whether any worktree on this machine has touched it."""
    query = "SELECT 1 FROM worktrees WHERE project = ? AND session = ? LIMIT 1"
    return ws.db.value(query, (session.project, session.name)) is not None


def _last_named(ws: Workspace) -> Record | None:
    name = ws.named_sessions.get(ws.project)
    return None if name is None else find(ws, name)


def _of_worktree(ws: Workspace, project: int, most: int) -> list[str]:
    """The sessions that this worktree worked in, latest first."""
    return ws.db.column(
        "SELECT session FROM worktrees WHERE project = ? AND path = ? ORDER BY at DESC LIMIT ?",
        (project, _worktree(ws), most),
    )


def _worktree(ws: Workspace) -> str:
    return jsonio.encodable(ws.checkout.root)


def _latest(ws: Workspace, status: str) -> Record | None:
    return lookup.first(
        ws,
        f"INDEXED BY sessions_by_status WHERE kind = 'session' AND home = ? AND status = {lookup.sql_word(status)} "
        "AND NOT forgotten ORDER BY at DESC, id DESC",
        (ws.project,),
    )


def _free_name(ws: Workspace) -> str:
    name = day = times.iso(ws.clock.now())[:10]
    suffix = 1
    while lookup.in_home(ws, "session", name, ws.project):
        suffix += 1
        name = f"{day}-{suffix}"
    return name
