"""Projects: their names and locators."""

import os
from typing import NamedTuple

from journal import limits
from journal.errors import Conflict, InvalidArgument, NotFound, short_repr, suggestion
from journal.git import Checkout
from journal.storage.database import Database
from journal.util import jsonio
from journal.util.refs import Ids
from journal.util.times import Clock

# The id of a project that has never been written to.
UNKNOWN = -1


class Project(NamedTuple):
    id: int
    uid: str
    name: str
    named: int
    high: float | None
    low: float | None
    tuned: int | None


class Lineage(NamedTuple):
    """What identifies a project's repositories on any machine. A plain folder has none of it."""

    urls: list[str]
    first_commits: list[str]

    @property
    def is_known(self) -> bool:
        return bool(self.urls or self.first_commits)

    def rules_out(self, other: "Lineage") -> bool:
        """True if the two have different origins or different histories."""
        return any(ours and theirs and set(ours).isdisjoint(theirs) for ours, theirs in zip(self, other, strict=True))


def every(db: Database) -> list[Project]:
    return [Project(*row) for row in db.rows(f"SELECT {', '.join(Project._fields)} FROM projects ORDER BY name")]


def find(db: Database, name: str) -> int | None:
    """Return the id of the project with this name, if there is one."""
    check_name(name)
    project: int | None = db.value("SELECT id FROM projects WHERE name = ?", (name,))
    return project


def require(db: Database, name: str) -> int:
    """Return the id of the project with this name, or raise NotFound."""
    project = find(db, name)
    if project is None:
        raise NotFound(f"there is no project {short_repr(name)}.{suggestion(name, (p.name for p in every(db)))}")
    return project


def name_of(db: Database, project: int) -> str | None:
    name: str | None = db.value("SELECT name FROM projects WHERE id = ?", (project,))
    return name


def create(db: Database, name: str, uid: str, now: int) -> int:
    check_name(name)
    return db.execute("INSERT INTO projects (uid, name, named) VALUES (?, ?, ?)", (uid, name, now)).lastrowid or 0


def rename(db: Database, project: int, name: str, now: int) -> None:
    if find(db, name) not in (None, project):
        raise Conflict(f"there is already a project {short_repr(name)}; merge the two instead")
    # Always later than the name before, even when another machine's clock gave that one.
    db.execute("UPDATE projects SET name = ?, named = max(?, named + 1) WHERE id = ?", (name, now, project))


def dissolve(db: Database, source: int, target: int) -> None:
    """Remove a project that has no records left. The target gets all else that it had, and its id as a locator."""
    for table in (
        "locators",
        "tombstones",
        "showings",
        "worktrees",
        "checkouts",
        "first_commits",
        "conversation_sessions",
        "capture_modes",
        "reminders",
        "bookmarks",
        "shared_folders",
    ):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", (target, source))
    add_locator(db, target, "uid", db.value("SELECT uid FROM projects WHERE id = ?", (source,)))
    db.execute("DELETE FROM projects WHERE id = ?", (source,))


def put_name(db: Database, project: int, name: str, named: int) -> None:
    """Set a name and its time as they are, for a merge that has settled both."""
    db.execute("UPDATE projects SET name = ?, named = ? WHERE id = ?", (name, named, project))


def by_uid(db: Database, uid: str) -> int | None:
    """Return the project that has this id in exports, or that such a project was merged into."""
    own: int | None = db.value("SELECT id FROM projects WHERE uid = ?", (uid,))
    return own or located(db, "uid", uid)


def by_name(db: Database, name: str, ids: Ids, clock: Clock) -> int:
    """Return the named project's id. A write creates the project, and a read gets UNKNOWN."""
    return find(db, name) or (create(db, name, ids.new(), clock.now()) if db.writing else UNKNOWN)


def default_name(checkout: Checkout) -> str:
    """Return the name that a checkout's project gets: that of its main worktree's folder."""
    return os.path.basename(checkout.stored_path).strip()[:200] or "root"


def free_name(db: Database, name: str) -> str:
    """Return the name, with a suffix if a project has it."""
    candidate, suffix = name, 1
    while find(db, candidate):
        suffix += 1
        candidate = f"{name[: limits.NAME - 8]}-{suffix}"
    return candidate


def located(db: Database, locator_type: str, value: str) -> int | None:
    """Return the project that a URL, path or former id leads to, if any. A URL's case only settles a tie."""
    project: int | None = db.value("SELECT project FROM locators WHERE type = ? AND value = ?", (locator_type, value))
    if project is None and locator_type == "url" and not os.path.isabs(value):
        project = db.value(
            "SELECT min(project) FROM locators WHERE type = 'url' AND value = ? COLLATE NOCASE", (value,)
        )
    return project


def add_locator(db: Database, project: int, locator_type: str, value: str) -> None:
    db.execute("INSERT OR IGNORE INTO locators VALUES (?, ?, ?)", (locator_type, value, project))


def locators(db: Database, project: int, locator_type: str) -> list[str]:
    """Return a project's URLs, paths or former ids."""
    return db.column(
        "SELECT value FROM locators WHERE project = ? AND type = ? ORDER BY value", (project, locator_type)
    )


def first_commits(db: Database, project: int) -> list[str]:
    return db.column("SELECT hash FROM first_commits WHERE project = ? ORDER BY hash", (project,))


def add_first_commit(db: Database, project: int, commit: str) -> None:
    db.execute("INSERT OR IGNORE INTO first_commits VALUES (?, ?)", (project, commit))


def lineage_of(db: Database, project: int) -> Lineage:
    return Lineage(locators(db, project, "url"), first_commits(db, project))


def uids(db: Database, project: int) -> list[str]:
    """Return the project's id in exports and those of the projects merged into it, in an order that is the same on
    every machine.
    """
    return sorted(db.column("SELECT uid FROM projects WHERE id = ?", (project,)) + locators(db, project, "uid"))


def check_name(name: str) -> None:
    limits.check("the project's name", len(name), limits.NAME)
    if not name.strip() or not jsonio.is_encodable(name):
        raise InvalidArgument(f"{short_repr(name)} cannot be a project's name")
