"""Matches an export's projects with the journal's: by id, then URL, then name."""

from collections.abc import Sequence

from journal.records import project_merge, projects
from journal.records.projects import Project
from journal.records.workspace import Workspace
from journal.transfer.export_lines import ProjectLine

_NEVER_NAMED = 0


def merge_projects(ws: Workspace, incoming: Sequence[ProjectLine]) -> None:
    """All at once, since a name that one project gives up may be the one that another takes."""
    wanted = {project.id: (project.named, project.name) for project in projects.every(ws.db)}
    before = dict(wanted)
    claimed: set[int] = set()
    strangers = []
    for line in incoming:
        matches = _by_locator(ws, line)
        if any(wanted[project][0] != _NEVER_NAMED for project in matches):
            claimed.add(_join(ws, line, matches, wanted))
        else:
            strangers.append(line)
    for line in strangers:
        matches = _by_locator(ws, line)
        if claimed.isdisjoint(matches):
            matches = sorted({*matches, *_by_name(ws, line, claimed)})
        matches = matches or [projects.create(ws.db, projects.free_name(ws.db, line.name), line.uids[0], line.named)]
        claimed.add(_join(ws, line, matches, wanted))
    _give_names(ws, {project: name for project, name in wanted.items() if before.get(project) != name})


def stand_in(ws: Workspace, uid: str) -> int:
    """A project for records whose own project's line is lost. That line names it, whenever it comes."""
    return projects.create(ws.db, projects.free_name(ws.db, uid), uid, _NEVER_NAMED)


def _by_locator(ws: Workspace, line: ProjectLine) -> list[int]:
    found = [
        *(projects.by_uid(ws.db, uid) for uid in line.uids),
        *(projects.located(ws.db, "url", url) for url in line.urls),
    ]
    return sorted(set(filter(None, found)))


def _by_name(ws: Workspace, line: ProjectLine, claimed: set[int]) -> list[int]:
    """A namesake is the same project, unless the export lists it apart or the two have different origins."""
    project = projects.find(ws.db, line.name)
    if project is None or project in claimed or (line.urls and projects.locators(ws.db, project, "url")):
        return []
    return [project]


def _join(ws: Workspace, line: ProjectLine, matches: list[int], wanted: dict[int, tuple[int, str]]) -> int:
    """Makes one project of the line and all that it matches. The latest name and thresholds win."""
    known = [project for project in projects.every(ws.db) if project.id in matches]
    target = matches[0]
    wanted[target] = max([(line.named, line.name), *(wanted.pop(project) for project in matches if project in wanted)])
    for source in matches[1:]:
        project_merge.absorb(ws, source, target)
    for uid in line.uids:
        if projects.by_uid(ws.db, uid) is None:
            projects.add_locator(ws.db, target, "uid", uid)
    for url in line.urls:
        projects.add_locator(ws.db, target, "url", url)
    if tunings := list(filter(None, [line.thresholds, *map(_tuning, known)])):
        projects.put_thresholds(ws.db, target, *max(tunings))
    return target


def _tuning(project: Project) -> tuple[int, float, float] | None:
    if project.tuned is None or project.high is None or project.low is None:
        return None
    return project.tuned, project.high, project.low


def _give_names(ws: Workspace, renamed: dict[int, tuple[int, str]]) -> None:
    """Of two projects that want one name, the later gets a suffix. That is a rename, so it travels too."""
    if not renamed:
        return
    names = {name for _, name in renamed.values()}
    holders = {one.id: (one.named, one.name) for one in projects.every(ws.db) if one.name in names}
    queue = sorted((*wish, projects.uids(ws.db, project), project) for project, wish in (holders | renamed).items())
    for named, _, _, project in queue:
        # No project's name is blank, so these are free.
        projects.put_name(ws.db, project, " " * project, named)
    losers = []
    for named, name, _, project in queue:
        if projects.find(ws.db, name):
            losers.append((named, name, project))
        else:
            projects.put_name(ws.db, project, name, named)
    for named, name, project in losers:
        projects.put_name(ws.db, project, projects.free_name(ws.db, name), named + 1)
