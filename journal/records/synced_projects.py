"""Which projects a sync may send: those that a person was told of, unless they are off.

`synced_projects` has those that were accepted for the present remote, and those that a merge has made wait again.
A folder with no project yet is accepted in `awaited_projects`, so that syncing in it makes no empty project.
"""

from collections.abc import Iterable
from typing import Literal

from journal.context import Context
from journal.records import projects

Standing = Literal["sent", "new", "off"]

_AWAITED = """SELECT project FROM awaited_projects, locators WHERE type = 'path' AND value = path
    UNION SELECT id FROM awaited_projects JOIN projects USING (name)"""
_STANDINGS = f"""SELECT id, CASE
    WHEN (SELECT mode FROM capture_modes WHERE project = id ORDER BY rowid DESC LIMIT 1) = 'off' THEN 'off'
    WHEN coalesce(
        (SELECT accepted FROM synced_projects WHERE project = id),
        id IN ({_AWAITED}) OR (SELECT all_projects FROM remote)
    ) THEN 'sent' ELSE 'new' END FROM projects"""
# Shared records never go, so they don't stay behind either.
_UNSENT = """SELECT project, count(*) FROM unsent CROSS JOIN records USING (ref)
    WHERE NOT instr(coalesce(details, ''), '"shared_file":') GROUP BY project"""


def standings(ctx: Context) -> dict[int, Standing]:
    return dict(ctx.db.rows(_STANDINGS))


def sent(ctx: Context) -> set[int]:
    """Return the projects that go."""
    return {project for project, standing in standings(ctx).items() if standing == "sent"}


def behind(ctx: Context) -> list[tuple[str, int, bool]]:
    """Return the projects that have changes and don't go, by name, each with their number and whether it is off."""
    found = standings(ctx)
    return sorted(
        (str(projects.name_of(ctx.db, project)), count, found[project] == "off")
        for project, count in ctx.db.rows(_UNSENT)
        if found[project] != "sent"
    )


def accept(ctx: Context, chosen: Iterable[int]) -> None:
    ctx.db.execute_many("REPLACE INTO synced_projects VALUES (?, 1)", [(project,) for project in chosen])


def accept_current(ctx: Context) -> bool:
    """Accept the current project unless it is off, or the one that its folder will have. True if one joined by it."""
    if ctx.existing_project == projects.UNKNOWN:
        place = (None, ctx.given_project) if ctx.given_project else (ctx.checkout.stored_path, None)
        ctx.db.execute("INSERT INTO awaited_projects SELECT ?, ? EXCEPT SELECT * FROM awaited_projects", place)
        return False
    project = ctx.project
    if is_joining := standings(ctx)[project] == "new":
        accept(ctx, [project])
    return is_joining


def accept_only(ctx: Context, *, must_be_current: bool) -> None:
    """Accept the one project that has records. In an empty journal, that is to be the current one."""
    having = ctx.db.column("SELECT DISTINCT project FROM records LIMIT 2")
    if not having and must_be_current:
        ctx.db.execute("DELETE FROM awaited_projects")
        accept_current(ctx)
    elif len(having) == 1 and (not must_be_current or having == [ctx.existing_project]):
        accept(ctx, [project for project in having if standings(ctx)[project] == "new"])


def settle(ctx: Context) -> None:
    """Accept the awaited projects that now exist, and those that the remote has, which a person was told of before."""
    ctx.db.execute(f"INSERT OR IGNORE INTO synced_projects SELECT *, 1 FROM ({_AWAITED})")
    ctx.db.execute(
        "DELETE FROM awaited_projects "
        "WHERE path IN (SELECT value FROM locators WHERE type = 'path') OR name IN (SELECT name FROM projects)"
    )
    for uid in ctx.db.column("SELECT DISTINCT uid FROM remote_projects"):
        if project := projects.by_uid(ctx.db, uid):
            ctx.db.execute("INSERT OR IGNORE INTO synced_projects VALUES (?, 1)", (project,))


def unite(ctx: Context, source: int, target: int) -> None:
    """Before two projects become one, see that what stayed behind in one of them does not go along with the other."""
    found = standings(ctx)
    staying = {project for project in (source, target) if found[project] != "sent"}
    if len(staying) == 2 and "off" not in (found[source], found[target]):
        # Both may be just arriving from the remote, so the choice is left to `settle`, unless one waits already.
        ctx.db.execute("UPDATE OR REPLACE synced_projects SET project = ? WHERE project = ?", (target, source))
        return
    has_unsent = bool(staying and staying.intersection(dict(ctx.db.rows(_UNSENT))))
    ctx.db.execute("REPLACE INTO synced_projects VALUES (?, ?)", (target, len(staying) < 2 and not has_unsent))
    ctx.db.execute("DELETE FROM synced_projects WHERE project = ?", (source,))


def clear(ctx: Context) -> None:
    """Accept none, as for another remote."""
    for table in ("synced_projects", "awaited_projects"):
        ctx.db.execute(f"DELETE FROM {table}")
