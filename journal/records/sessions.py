"""Sessions, and which one is current."""

from collections.abc import Iterator

from journal.context import Context
from journal.records import boundaries, lookup, store
from journal.records.model import Record, SessionStatus
from journal.util import jsonio, refs, times

OPEN: tuple[SessionStatus, ...] = ("active", "paused")
_RECENT = 20
# For this long after another worktree has used a session, it is not taken up unasked.
_IN_USE = 4 * times.HOUR
# In a run of events, the session's time of activity moves this often.
_ACTIVITY_STEP = 100 * times.MILLISECOND


class _Branches(dict[str, str]):
    """The branches that this transaction has read, by worktree."""


class _LastEntered:
    """The session that this transaction last entered, when, and all that the choice depended on."""

    name = ""
    at = 0
    key: tuple[object, ...] = ()


def save(
    ctx: Context,
    name: str,
    *,
    goal: str | None = None,
    title: str | None = None,
    status: SessionStatus | None = None,
    any_project: bool = False,
) -> Record:
    """Create a session, or change the fields that are given."""
    draft = Record("session", ctx.project, ctx.project, name=name, status="active", author=ctx.user_name)
    return store.put_named(ctx, draft, any_project=any_project, text=goal, title=title, status=status)


def find(ctx: Context, name: str) -> Record | None:
    """Return the current project's session of that name, unless it is forgotten."""
    session = lookup.in_home(ctx, "session", name, ctx.project)
    return session if session and not session.forgotten else None


def name_for(ctx: Context, given: str | None) -> str | None:
    """Return a session's name, where its ref was given in place of that.

    Only a whole ref, since a new name is allowed.
    """
    if given is None or not refs.is_whole(given) or find(ctx, given):
        return given
    session = lookup.by_ref(ctx, given)
    return session.name if session and session.kind == "session" and boundaries.is_within(ctx, session) else given


def current(ctx: Context) -> Record | None:
    """Return the first that is open of: this client's or conversation's session, this branch's, this worktree's, and
    the project's latest unless someone else has it.
    """
    session = _last_named(ctx)
    # A closed session stays current if something was logged to it after it closed.
    if session and (session.status in OPEN or session.at > session.updated):
        return session
    for names in _worked_here(ctx):
        if session := _first_open(ctx, names):
            return session
    session = latest_open(ctx)
    return None if session is None or _is_anothers(ctx, session) else session


def latest_open(ctx: Context) -> Record | None:
    """Return the project's latest active session, else its latest paused one."""
    return _latest(ctx, "active") or _latest(ctx, "paused")


def current_name(ctx: Context) -> str | None:
    session = current(ctx)
    return session.name if session else None


def just_closed(ctx: Context) -> str | None:
    """Return the session last worked in, by this client or else in this worktree, if it is now closed."""
    session = _last_named(ctx) or next((find(ctx, name) for name in _of_worktree(ctx, ctx.project, 1)), None)
    return session.name if session and session.status not in OPEN else None


def enter(ctx: Context, name: str | None) -> str:
    """Return the name of the session to write in, and mark it as active.

    It is the named one, created if new; else the current one; else a new one.
    """
    last, now = ctx.db.state(_LastEntered), ctx.clock.now()
    # A run of events asks the same each time.
    if last.key == _entry_key(ctx, name) and 0 <= now - last.at < _ACTIVITY_STEP:
        return last.name
    session = (current(ctx) if name is None else find(ctx, name)) or save(ctx, name or _free_name(ctx))
    ctx.name_session(session.name)
    touch(ctx, session)
    # A server outlives the conversation that started it, so it leaves this to the hooks.
    if not ctx.confined:
        _give_to_conversation(ctx, str(session.name))
    last.name, last.at, last.key = str(session.name), now, _entry_key(ctx, name)
    return last.name


def _entry_key(ctx: Context, name: str | None) -> tuple[object, ...]:
    return ctx, name, ctx.named_session, store.session_changes(ctx)


def touch(ctx: Context, session: Record) -> None:
    """Mark activity in a session from this worktree."""
    ctx.db.state(_LastEntered).key = ()
    now = ctx.clock.now()
    ctx.db.execute("UPDATE records SET at = max(?, updated) WHERE id = ?", (now, session.id))
    _mark_worktree(ctx, session.project, str(session.name), branch_here(ctx))


def follow(ctx: Context, name: str, *, on_branch: bool) -> None:
    """Note that this conversation works in the session. With `on_branch`, the session becomes its branch's too."""
    _give_to_conversation(ctx, name)
    _mark_worktree(ctx, ctx.project, name, branch_here(ctx) if on_branch else "")


def worked_in(ctx: Context, name: str, ref: str) -> str | None:
    """Return the session that a call turned to, given the session that it named or the record that it wrote."""
    record = lookup.by_ref(ctx, ref) if ref else find(ctx, name_for(ctx, name) or name)
    if record is None or record.project != ctx.project:
        return None
    if record.kind == "session":
        return record.name if record.status in OPEN else None
    return record.claimant if record.kind == "todo" else record.session


def was_worked_in(ctx: Context, session: Record) -> bool:
    """True if any worktree on this machine has touched it."""
    query = "SELECT 1 FROM worktrees WHERE project = ? AND session = ? LIMIT 1"
    return ctx.db.value(query, (session.project, session.name)) is not None


def of_branch(ctx: Context, branch: str) -> list[str]:
    """Return the sessions that have worked on a branch on this machine."""
    return ctx.db.column("SELECT session FROM worktrees WHERE project = ? AND branch = ?", (ctx.project, branch))


def _last_named(ctx: Context) -> Record | None:
    name = ctx.named_session
    if name is None and ctx.conversation:
        query = "SELECT session FROM conversation_sessions WHERE project = ? AND conversation = ?"
        name = ctx.db.value(query, (ctx.project, ctx.conversation))
    return None if name is None else find(ctx, name)


def _give_to_conversation(ctx: Context, name: str) -> None:
    if ctx.conversation:
        ctx.db.execute("REPLACE INTO conversation_sessions VALUES (?, ?, ?)", (ctx.project, ctx.conversation, name))


def _mark_worktree(ctx: Context, project: int, name: str, branch: str) -> None:
    now, place = ctx.clock.now(), (project, _worktree(ctx))
    query = "SELECT session, branch, at FROM worktrees WHERE project = ? AND path = ? ORDER BY at DESC LIMIT 1"
    for session, on_branch, at in ctx.db.rows(query, place):
        if (session, on_branch) == (name, branch) and 0 <= now - at < times.MINUTE:
            return  # it is the latest already, and writing the row again would cost every commit several pages
        if at >= now:  # a row that a wrong clock dated ahead would stay the latest
            ahead = "UPDATE worktrees SET at = ? WHERE project = ? AND path = ? AND at >= ?"
            ctx.db.execute(ahead, (now - 1, *place, now))
    ctx.db.execute("REPLACE INTO worktrees VALUES (?, ?, ?, ?, ?)", (project, name, _worktree(ctx), branch, now))


def _worked_here(ctx: Context) -> Iterator[list[str]]:
    """Yield the sessions of this branch in this worktree, of this branch anywhere, and of this worktree."""
    if branch := branch_here(ctx):
        query = "SELECT session FROM worktrees WHERE project = ? AND branch = ? {} ORDER BY at DESC LIMIT ?"
        yield ctx.db.column(query.format("AND path = ?"), (ctx.project, branch, _worktree(ctx), _RECENT))
        yield ctx.db.column(query.format(""), (ctx.project, branch, _RECENT))
    yield _of_worktree(ctx, ctx.project, 2 * _RECENT)


def _first_open(ctx: Context, names: list[str]) -> Record | None:
    """Return the first of the sessions that is active, else the first that is paused."""
    paused = None
    for name in dict.fromkeys(names):
        session = find(ctx, name)
        if session and session.status == "active":
            return session
        paused = paused or (session if session and session.status == "paused" else None)
    return paused


def _is_anothers(ctx: Context, session: Record) -> bool:
    """True if the session is another person's, or in use in another worktree. Plain folders are no worktrees."""
    if session.author and ctx.user_name not in (None, session.author):
        return True
    query = "SELECT 1 FROM worktrees WHERE project = ? AND session = ? AND path <> ? AND at > ? LIMIT 1"
    used = (ctx.project, session.name, _worktree(ctx), ctx.clock.now() - _IN_USE)
    return bool(ctx.checkout.git_dir and ctx.db.value(query, used))


def branch_here(ctx: Context) -> str:
    """Return the branch that is checked out, or "" if there is none."""
    known, root = ctx.db.state(_Branches), ctx.checkout.root
    if root not in known:
        known[root] = ctx.checkout.branch()
    return known[root]


def _of_worktree(ctx: Context, project: int, limit: int) -> list[str]:
    """Return the sessions that this worktree worked in, latest first."""
    return ctx.db.column(
        "SELECT session FROM worktrees WHERE project = ? AND path = ? ORDER BY at DESC LIMIT ?",
        (project, _worktree(ctx), limit),
    )


def _worktree(ctx: Context) -> str:
    return jsonio.encodable(ctx.checkout.root)


def _latest(ctx: Context, status: SessionStatus) -> Record | None:
    return lookup.first(
        ctx,
        f"INDEXED BY sessions_by_status WHERE kind = 'session' AND home = ? AND status = {lookup.sql_word(status)} "
        "AND NOT forgotten ORDER BY at DESC, id DESC",
        (ctx.project,),
    )


def _free_name(ctx: Context) -> str:
    name = day = times.iso(ctx.clock.now())[:10]
    suffix = 1
    while lookup.in_home(ctx, "session", name, ctx.project):
        suffix += 1
        name = f"{day}-{suffix}"
    return name
