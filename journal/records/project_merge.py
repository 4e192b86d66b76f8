"""Two projects become one."""

from journal.errors import InvalidArgument
from journal.records import indexing, lookup, projects, uniting
from journal.records.workspace import ENTERED, Workspace

_BATCH = 500


def merge(ws: Workspace, source: int, target: int) -> None:
    """Moves all that the source has into the target, which keeps its name and any thresholds of its own.

    Exports carry the merge to other journals, and older exports of the source land in the target.
    """
    if source == target:
        raise InvalidArgument("a project cannot be merged into itself")
    with ws.db.write():
        known = {project.id: project for project in projects.every(ws.db)}
        gone, kept = known[source], known[target]
        absorb(ws, source, target)
        # The later name and thresholds win when exports merge, so the chosen ones are made the later.
        now = max(ws.clock.now(), *(max(project.named, project.tuned or 0) + 1 for project in (gone, kept)))
        projects.rename(ws.db, target, kept.name, now)
        if tuned := next((project for project in (kept, gone) if project.tuned is not None), None):
            projects.put_thresholds(ws.db, target, now, tuned.high, tuned.low)


def absorb(ws: Workspace, source: int, target: int) -> None:
    """Moves the source's records and locators, and removes it. Its id lives on as a locator of the target."""
    db = ws.db
    db.settle()
    for record_id in db.column("SELECT id FROM records WHERE home = ? AND name IS NOT NULL", (source,)):
        record = lookup.by_id(ws, record_id)._replace(project=target, home=target)
        if holder := uniting.namesake(ws, record):
            # Under its own home, so that the source's tallies lose it.
            uniting.unite(ws, holder, record._replace(home=source))
    _move_records(ws, source, target)
    for table in ("locators", "tombstones", "showings", "worktrees"):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", (target, source))
    projects.add_locator(db, target, "uid", db.value("SELECT uid FROM projects WHERE id = ?", (source,)))
    db.execute("DELETE FROM projects WHERE id = ?", (source,))
    for key in (ENTERED, ("project", ws.given_project)):
        db.memo.pop(key, None)


def _move_records(ws: Workspace, source: int, target: int) -> None:
    """In bulk, since moving them one at a time would keep other writers out for many times as long."""
    db = ws.db
    db.settle()
    moved = db.column("SELECT id FROM records WHERE home = ? ORDER BY id", (source,))
    db.execute("UPDATE records SET project = ?, home = iif(home, ?, home) WHERE project = ?", (target, target, source))
    db.execute(
        "INSERT INTO tallies SELECT ?, kind, type, status, count FROM tallies WHERE home = ? "
        "ON CONFLICT DO UPDATE SET count = count + excluded.count",
        (target, source),
    )
    db.execute("DELETE FROM tallies WHERE home = ?", (source,))
    for start in range(0, len(moved), _BATCH):
        batch = moved[start : start + _BATCH]
        ws.index.remove(batch)
        for record in lookup.by_ids(ws, batch).values():
            indexing.add(ws, record)
