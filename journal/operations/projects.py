"""Lists, counts, renames and merges projects."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from journal.context import Context
from journal.conversations import capturing
from journal.conversations.model import PAGE
from journal.records import evidence, filters, listing, matching, projects, reminders, sessions
from journal.records.model import Record
from journal.records.trust import Thresholds
from journal.team import shared
from journal.util import times


class Project(NamedTuple):
    """A project, with how many records it has and the remotes and folders by which it is known."""

    name: str
    current: bool
    records: int
    at: datetime  # its last activity
    urls: tuple[str, ...]
    paths: tuple[str, ...]


class Stats(NamedTuple):
    """The current project in figures."""

    database: str
    bytes: int
    project: str
    session: str | None
    mode: capturing.Mode
    counts: dict[str, Counter[str]]  # for each kind, by status or type
    thresholds: Thresholds
    injected: reminders.Summary  # what the hooks told agents
    rules: list[tuple[Record, dict[str, int]]]  # those that stand, each with what it has done


def list_projects(ctx: Context) -> list[Project]:
    """Return every project, by name."""
    with ctx.db.read():
        return [_described(ctx, project) for project in projects.every(ctx.db) if not matching.is_deleted(ctx, project)]


def current_name(ctx: Context) -> str:
    """Return the current project's name."""
    with ctx.db.read():
        return ctx.project_name


def stats(ctx: Context) -> Stats:
    """Count the current project's records, with the global ones."""
    with ctx.db.read():
        standing = shared.standing_rules(ctx)
        deeds = reminders.deeds(ctx, [rule.ref for rule in standing])
        return Stats(
            database=ctx.db.path,
            bytes=ctx.db.size() if ctx.db.exists else 0,
            project=ctx.project_name,
            session=sessions.current_name(ctx),
            mode=capturing.mode(ctx),
            counts=_counts(ctx, filters.homes(ctx)),
            thresholds=evidence.thresholds(ctx.db, ctx.project),
            injected=reminders.summary(ctx),
            rules=[(rule, deeds[rule.ref]) for rule in standing],
        )


def set_mode(ctx: Context, mode: capturing.Mode) -> str:
    """Choose whether hooks capture and inject in the current project, and return the project's name."""
    with ctx.db.write():
        capturing.set_mode(ctx, mode)
        return ctx.project_name


def rename(ctx: Context, old: str, new: str) -> None:
    """Give a project another name. A deleted project that had that name gives it up."""
    with ctx.db.write():
        project = projects.require(ctx.db, old)
        for holder in projects.every(ctx.db):
            if holder.name == new and matching.is_deleted(ctx, holder):
                projects.rename(ctx.db, holder.id, projects.free_name(ctx.db, new), ctx.clock.now())
        projects.rename(ctx.db, project, new, ctx.clock.now())


def merge(ctx: Context, source: str, target: str) -> None:
    """Move the records, folders and URLs of one project into another, and remove the first."""
    from journal.sync import merge_projects

    with ctx.db.write():
        merge_projects.merge(ctx, projects.require(ctx.db, source), projects.require(ctx.db, target))


def join(ctx: Context, name: str) -> None:
    """Make the current folder one of the named project's, and move there what was written in it so far."""
    from journal.sync import merge_projects

    with ctx.db.write():
        target = projects.require(ctx.db, name)
        if ctx.project != target:
            merge_projects.merge(ctx, ctx.project, target)


def _described(ctx: Context, project: projects.Project) -> Project:
    active = listing.last_activity(ctx, project.id)
    return Project(
        name=project.name,
        current=project.id == ctx.project,
        records=sum(groups.total() for groups in _counts(ctx, [project.id]).values()),
        at=times.to_datetime(project.named if active is None else active),
        urls=tuple(projects.locators(ctx.db, project.id, "url")),
        paths=tuple(projects.locators(ctx.db, project.id, "path")),
    )


def _counts(ctx: Context, homes: Sequence[int]) -> dict[str, Counter[str]]:
    """Count the records as a user sees them, for whom a turn's pages are part of the turn."""
    counts = listing.count_by_kind(ctx, homes, bulk=True)
    del counts["event"][PAGE]
    return counts
