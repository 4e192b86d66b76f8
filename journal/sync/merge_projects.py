"""Matches an export's projects with the journal's: by id, then URL, then name and first commit."""

import re
import shlex
from collections.abc import Sequence

from journal.context import Context
from journal.errors import InvalidArgument
from journal.records import evidence, lookup, projects, store, synced_projects
from journal.records.projects import Lineage, Project
from journal.sync import merge_records
from journal.sync.export_format import ProjectLine

_NEVER_NAMED = 0


def merge_projects(ctx: Context, incoming: Sequence[ProjectLine]) -> None:
    """Merge an export's projects all at once, since one may take the name that another gives up."""
    wanted = {project.id: (project.named, project.name) for project in projects.every(ctx.db)}
    before = dict(wanted)
    claimed: set[int] = set()
    strangers = []
    for line in incoming:
        matches = _by_locator(ctx, line)
        if any(wanted[project][0] != _NEVER_NAMED for project in matches):
            claimed.add(_join(ctx, line, matches, wanted))
        else:
            strangers.append(line)
    for line in strangers:
        matches = _by_locator(ctx, line)
        if claimed.isdisjoint(matches):
            matches = sorted({*matches, *_by_name(ctx, line, claimed)})
        matches = matches or [projects.create(ctx.db, projects.free_name(ctx.db, line.name), line.uids[0], line.named)]
        claimed.add(_join(ctx, line, matches, wanted))
    _give_names(ctx, {project: name for project, name in wanted.items() if before.get(project) != name})


def placeholder_project(ctx: Context, uid: str) -> int:
    """Create a project for records whose own project's line is lost. That line names it, whenever it comes."""
    return projects.create(ctx.db, projects.free_name(ctx.db, uid), uid, _NEVER_NAMED)


def _by_locator(ctx: Context, line: ProjectLine) -> list[int]:
    found = [
        *(projects.by_uid(ctx.db, uid) for uid in line.uids),
        *(projects.located(ctx.db, "url", url) for url in line.urls),
    ]
    return sorted(set(filter(None, found)))


def _by_name(ctx: Context, line: ProjectLine, claimed: set[int]) -> list[int]:
    """Return the project that matches by name, if any.

    A namesake is the same project if the two have one first commit, or neither is a repository's. It is another if the
    export lists it apart, or the two have different origins.
    """
    project = projects.find(ctx.db, line.name)
    if project is None or project in claimed:
        return []
    ours, theirs = projects.lineage_of(ctx.db, project), Lineage(line.urls, line.first_commits)
    if not (ours.is_known or theirs.is_known):
        return [project]
    return [project] if ours.first_commits and theirs.first_commits and not ours.rules_out(theirs) else []


def namesake_warnings(ctx: Context) -> list[str]:
    """Say how to join each two projects that wanted one name, where nothing shows whether they are the same."""
    named, warnings = {project.name: project.id for project in projects.every(ctx.db)}, []
    for name, project in named.items():
        if (plain := re.sub(r"-\d+$", "", name)) != name and plain in named:
            pair = (project, named[plain])
            ours, theirs = (projects.lineage_of(ctx.db, one) for one in pair)
            if not ours.rules_out(theirs) and not all(projects.locators(ctx.db, one, "path") for one in pair):
                warnings.append(
                    f"nothing but their name shows that the projects {plain} and {name} are one, so they stay apart; "
                    f"if they are, run `journal projects merge {shlex.join([name, plain])}`"
                )
    return warnings


def _join(ctx: Context, line: ProjectLine, matches: list[int], wanted: dict[int, tuple[int, str]]) -> int:
    """Make one project of the line and all that it matches. The latest name and thresholds win."""
    known = [project for project in projects.every(ctx.db) if project.id in matches]
    target = matches[0]
    wanted[target] = max([(line.named, line.name), *(wanted.pop(project) for project in matches if project in wanted)])
    for source in matches[1:]:
        absorb(ctx, source, target)
    for uid in line.uids:
        if projects.by_uid(ctx.db, uid) is None:
            projects.add_locator(ctx.db, target, "uid", uid)
    for url in line.urls:
        projects.add_locator(ctx.db, target, "url", url)
    for commit in line.first_commits:
        projects.add_first_commit(ctx.db, target, commit)
    if tunings := list(filter(None, [line.thresholds, *map(_tuning, known)])):
        evidence.put_thresholds(ctx.db, target, *max(tunings))
    return target


def _tuning(project: Project) -> tuple[int, float, float] | None:
    if project.tuned is None or project.high is None or project.low is None:
        return None
    return project.tuned, project.high, project.low


def _give_names(ctx: Context, renamed: dict[int, tuple[int, str]]) -> None:
    """Of two projects that want one name, the later gets a suffix. That is a rename, so it travels too."""
    if not renamed:
        return
    names = {name for _, name in renamed.values()}
    holders = {one.id: (one.named, one.name) for one in projects.every(ctx.db) if one.name in names}
    queue = sorted((*wish, projects.uids(ctx.db, project), project) for project, wish in (holders | renamed).items())
    for named, _, _, project in queue:
        # No project's name is blank, so these are free.
        projects.put_name(ctx.db, project, " " * project, named)
    losers = []
    for named, name, _, project in queue:
        if projects.find(ctx.db, name):
            losers.append((named, name, project))
        else:
            projects.put_name(ctx.db, project, name, named)
    for named, name, project in losers:
        projects.put_name(ctx.db, project, projects.free_name(ctx.db, name), named + 1)


def merge(ctx: Context, source: int, target: int) -> None:
    """Move all that the source has into the target, which keeps its name and any thresholds of its own.

    Exports carry the merge to other journals, and older exports of the source land in the target.
    """
    if source == target:
        raise InvalidArgument("a project cannot be merged into itself")
    with ctx.db.write():
        known = {project.id: project for project in projects.every(ctx.db)}
        gone, kept = known[source], known[target]
        absorb(ctx, source, target)
        # The later name and thresholds win when exports merge, so the chosen ones are made the later.
        now = max(ctx.clock.now(), *(max(project.named, project.tuned or 0) + 1 for project in (gone, kept)))
        projects.rename(ctx.db, target, kept.name, now)
        if tuned := next((project for project in (kept, gone) if project.tuned is not None), None):
            evidence.put_thresholds(ctx.db, target, now, tuned.high, tuned.low)


def absorb(ctx: Context, source: int, target: int) -> None:
    """Move the source's records and locators, and remove it. Its id lives on as a locator of the target."""
    synced_projects.unite(ctx, source, target)
    for record_id in lookup.named_ids(ctx, source):
        record = lookup.by_id(ctx, record_id)._replace(project=target, home=target)
        if holder := merge_records.namesake(ctx, record):
            # Under its own home, so that the source's tallies lose it.
            merge_records.unite(ctx, holder, record._replace(home=source))
    store.move_all(ctx, source, target)
    projects.dissolve(ctx.db, source, target)
    ctx.reload_projects()
