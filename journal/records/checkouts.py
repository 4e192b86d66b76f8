"""Tells which project a folder belongs to: by its repository's URL, its history and its path.

A name alone joins no repository to a project, since a stranger's may have the same one.
"""

import os
from contextlib import suppress

from journal import git
from journal.git import Checkout
from journal.git.history import Git
from journal.records import projects
from journal.storage.database import Database
from journal.util import jsonio
from journal.util.refs import Ids
from journal.util.times import Clock

_HAS_NO_FOLDER = (
    "id NOT IN (SELECT project FROM locators WHERE type = 'path') AND id NOT IN (SELECT project FROM checkouts)"
)
# How many commits git is asked about at once, which keeps its command line short enough for every platform.
MAX_COMMITS = 400


def find(db: Database, checkout: Checkout) -> int | None:
    """Return the checkout's project, if it has one."""
    place = (checkout.stored_path, checkout.stamp())
    seen: int | None = db.value("SELECT project FROM checkouts WHERE path = ? AND stamp = ?", place)
    return seen or _recognise(db, checkout) or _from_elsewhere(db, checkout)


def project_of(db: Database, checkout: Checkout, ids: Ids, clock: Clock) -> int:
    """Return the checkout's project. A write creates it and notes how to find it again, and a read gets UNKNOWN."""
    if not db.writing:
        return find(db, checkout) or projects.UNKNOWN
    path, stamp = checkout.stored_path, checkout.stamp()
    seen = db.rows("SELECT project, first_commit FROM checkouts WHERE path = ? AND stamp = ?", (path, stamp))
    project: int | None = seen[0][0] if seen else _recognise(db, checkout)
    if project and (checkout.git_dir is None or (seen and (seen[0][1] is not None or "commit" not in checkout.head()))):
        return project
    project = project or _from_elsewhere(db, checkout) or _create(db, checkout, ids, clock)
    _add_locators(db, project, path, checkout.urls())
    if stamp:
        commit = _first_commit(db, checkout, project)
        db.execute("REPLACE INTO checkouts VALUES (?, ?, ?, ?)", (path, project, stamp, commit))
        if commit:
            projects.add_first_commit(db, project, commit)
    return project


def project_of_past_folder(db: Database, folder: str, url: str | None, ids: Ids, clock: Clock, name: str) -> int:
    """Return the project of a folder that may be gone, or hold another repository by now. `url` was its remote.

    A write creates the project, with this name if the folder is gone, and a read gets UNKNOWN.
    """
    checkout = git.locate(folder)
    url = git.normalise_url(url, folder) if url else None
    if project := url and projects.located(db, "url", url):
        return project
    present = [known.lower() for known in checkout.urls()]
    if url and present and url.lower() not in present:
        checkout = Checkout(checkout.root, checkout.main)
    elif checkout.git_dir:
        return project_of(db, checkout, ids, clock)
    path = checkout.stored_path
    project = remembered(db, checkout.main) or _recognise(db, checkout)
    if url and (present or (project and projects.locators(db, project, "url"))):
        project = None
    project = project or (None if url else _from_elsewhere(db, checkout))
    if db.writing and not project:
        project = projects.create(db, projects.free_name(db, name), ids.new(), clock.now())
        projects.add_locator(db, project, *(("url", url) if url else ("path", path)))
    return project or projects.UNKNOWN


def remembered(db: Database, folder: str) -> int | None:
    """Return the project that was last worked on in this very folder, if any."""
    path = jsonio.encodable(folder)
    # A linked worktree has no locator, but its sessions tell whose it was.
    project: int | None = db.value("SELECT project FROM worktrees WHERE path = ? ORDER BY at DESC LIMIT 1", (path,))
    return projects.located(db, "path", path) or project


def named(db: Database, name: str, checkout: Checkout, ids: Ids, clock: Clock) -> int:
    """Return the named project's id. A write creates the project, and a read gets UNKNOWN.

    One that is first named in a repository of that name is that repository's, unless this has a project already.
    """
    is_own = db.writing and not projects.find(db, name) and name == projects.default_name(checkout)
    if is_own and _is_identifiable(checkout) and not find(db, checkout):
        return project_of(db, checkout, ids, clock)
    return projects.by_name(db, name, ids, clock)


def known_by_name(db: Database, checkout: Checkout) -> int | None:
    """Return the project that has the folder's name and nothing else to be known by, as an imported one has not."""
    query = f"SELECT id FROM projects WHERE name = ? AND {_HAS_NO_FOLDER}"
    project: int | None = db.value(query, (projects.default_name(checkout),))
    return project if project and not projects.lineage_of(db, project).is_known else None


def possible_namesake(db: Database, checkout: Checkout) -> int | None:
    """Return another project that has the folder's name, unless its origin or history shows that it is not this one."""
    project = projects.find(db, projects.default_name(checkout))
    if project is None or project == find(db, checkout):
        return None
    theirs = projects.lineage_of(db, project)
    if theirs.urls and checkout.urls():
        return None
    with suppress(OSError, LookupError):
        if theirs.first_commits and "commit" in checkout.head():
            return project if Git(checkout.root).existing(theirs.first_commits[:MAX_COMMITS]) else None
    return project


def related(db: Database, checkout: Checkout) -> list[int]:
    """Return the projects whose folders hold this checkout or lie in it."""
    above = git.folders_above(checkout.main)
    # Format 1 gave the home folder's repository all that lay under it.
    if (home := git.locate(os.path.expanduser("~"))).git_dir and home.contains(checkout.main):
        above.append(home.root)
    found = [projects.located(db, "path", jsonio.encodable(folder)) for folder in above]
    below = "SELECT project FROM locators WHERE type = 'path' AND instr(value, ?) = 1 ORDER BY value"
    found += db.column(below, (os.path.join(checkout.stored_path, ""),))
    return list(dict.fromkeys(filter(None, found)))


def _recognise(db: Database, checkout: Checkout) -> int | None:
    """Return the project of a checkout that is new, or whose config has changed since it was last seen."""
    urls = checkout.urls()
    if checkout.git_dir is None:
        folders = (checkout.main, *git.folders_above(checkout.main))
        return next(filter(None, (projects.located(db, "path", jsonio.encodable(one)) for one in folders)), None)
    if project := next(filter(None, (projects.located(db, "url", url) for url in urls)), None):
        return project
    path = checkout.stored_path
    owner = projects.located(db, "path", path)
    with suppress(OSError, LookupError):  # without git, the URL and the path must do
        if project := _by_history(db, checkout):
            return project
        if db.value("SELECT 1 FROM checkouts WHERE path = ? AND project = ? AND first_commit <> ''", (path, owner)):
            return None
        if owner and urls and _was_there(db, checkout, owner):
            return owner
    return None if owner and urls and projects.locators(db, owner, "url") else owner


def _by_history(db: Database, checkout: Checkout) -> int | None:
    """Return the project whose first commit the repository has, if it was at this path or has left its own.

    While both are there, two repositories with one first commit may be a fork, or made from one template.
    """
    path = checkout.stored_path
    known = db.rows(
        "SELECT path, project, first_commit FROM checkouts WHERE first_commit <> '' "
        "ORDER BY path = ? DESC, rowid DESC LIMIT ?",
        (path, MAX_COMMITS),
    )
    shared = Git(checkout.root).existing([commit for *_, commit in known])
    for place, project, commit in known:
        if commit in shared and (place == path or not _holds(place, commit)):
            return int(project)
    return None


def _holds(folder: str, commit: str) -> bool:
    try:
        return os.path.isdir(folder) and bool(Git(folder).existing([commit]))
    except LookupError:
        return False


def _was_there(db: Database, checkout: Checkout, project: int) -> bool:
    """True if this is the repository that a project with no first commit was written in, as format 1 kept none.

    It has a commit that the project's checkpoints name. Where they name none, it is older than the last record.
    """
    if commits := _checkpoint_commits(db, project):
        return bool(Git(checkout.root).existing(commits))
    # Git writes this file when it makes a repository, and never again.
    made = os.stat(os.path.join(str(checkout.common_dir), "description")).st_mtime_ns // 1000
    return made < (db.value("SELECT max(updated) FROM records WHERE home = ? AND forgotten = 0", (project,)) or 0)


def _checkpoint_commits(db: Database, project: int) -> list[str]:
    found = db.column(
        "SELECT json_extract(details, '$.git.commit') FROM records WHERE home = ? AND type = 'checkpoint' "
        "AND type <> 'note' AND status = 'active' ORDER BY at DESC LIMIT ?",
        (project, MAX_COMMITS),
    )
    return [commit for commit in found if isinstance(commit, str)]


def _first_commit(db: Database, checkout: Checkout, project: int) -> str | None:
    """Return the repository's first commit: None before there is one, and "" if git does not tell."""
    if "commit" not in checkout.head():
        return None
    known = projects.first_commits(db, project)
    try:
        # Walking a long history is slow, so it is done once.
        repository = Git(checkout.root)
        return next(iter(repository.existing(known[:MAX_COMMITS])), None) or repository.first_commit()
    except (OSError, LookupError):
        return ""


def _is_identifiable(checkout: Checkout) -> bool:
    """True if it has an origin or a commit, as every clone has."""
    return "commit" in checkout.head() or bool(checkout.urls())


def _from_elsewhere(db: Database, checkout: Checkout) -> int | None:
    """Return the checkout's project among those that have no folder here, as a sync or an import brings them.

    A repository must have the project's history, and no other origin. Since repositories that were made from one
    template have one history too, it must also have the project's name, or have no origin and fit no other project.
    """
    if not _is_identifiable(checkout):
        return known_by_name(db, checkout)
    name, has_origin = projects.default_name(checkout), bool(checkout.urls())
    known: list[tuple[int, str]] = []
    namesake = projects.find(db, name)
    for project in db.column(f"SELECT id FROM projects WHERE {_HAS_NO_FOLDER} ORDER BY name <> ?", (name,)):
        urls, commits = projects.lineage_of(db, project)
        if project == namesake and not (has_origin and urls):
            # Exports did not always say what the first commit is.
            known += [(project, commit) for commit in commits or _checkpoint_commits(db, project)]
        elif not has_origin:
            known += [(project, commit) for commit in commits]
    with suppress(OSError, LookupError):
        shared = Git(checkout.root).existing([commit for _, commit in known[:MAX_COMMITS]])
        fitting = {project for project, commit in known if commit in shared}
        return namesake if namesake in fitting else fitting.pop() if len(fitting) == 1 else None
    return None


def _create(db: Database, checkout: Checkout, ids: Ids, clock: Clock) -> int:
    return projects.create(db, projects.free_name(db, projects.default_name(checkout)), ids.new(), clock.now())


def _add_locators(db: Database, project: int, path: str, urls: list[str]) -> None:
    """Give the project the URLs that no other has, and the path, which belongs to whichever was there last."""
    for url in urls:
        if projects.located(db, "url", url) is None:
            projects.add_locator(db, project, "url", url)
    db.execute("REPLACE INTO locators VALUES ('path', ?, ?)", (path, project))
