"""How syncing stands, for `journal sync status` and the doctor."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from journal import git
from journal.context import Context
from journal.git.mirror import BRANCH
from journal.records import projects, remote, synced_projects
from journal.redact import redact
from journal.sync import background, merge_projects, outgoing
from journal.util import times


@dataclass(frozen=True, kw_only=True)
class Behind:
    """A project whose changes stay on this machine."""

    project: str
    records: int
    is_off: bool


class SyncStatus(NamedTuple):
    """`remote` is None if syncing is not set up, and never shows a credential."""

    remote: str | None = None
    conversations: bool = False
    machine: str | None = None
    last_success: datetime | None = None
    last_failure: datetime | None = None
    failure: str | None = None
    unsent: int = 0
    held: tuple[str, ...] = ()  # the refs of records that look like they hold a credential
    bad_files: tuple[str, ...] = ()  # each file of the remote that could not be taken whole, and why
    warnings: tuple[str, ...] = ()
    all_projects: bool = False
    behind: tuple[Behind, ...] = ()
    namesakes: tuple[str, ...] = ()  # for each two projects that may be one, how to join them

    @property
    def is_failing(self) -> bool:
        """True if the last sync failed."""
        return self.last_failure is not None and (self.last_success is None or self.last_success < self.last_failure)


def status(ctx: Context) -> SyncStatus:
    with ctx.db.read():
        current = background.remote_in_force(ctx)
        if current is None:
            return SyncStatus()
        named = SyncStatus(
            redact(current.url)[0], current.conversations, warnings=tuple(origin_warnings(ctx, current.url))
        )
        if current != remote.stored(ctx):
            return named
        return named._replace(
            machine=outgoing.machine_name(ctx),
            last_success=times.to_datetime(current.succeeded) if current.succeeded else None,
            last_failure=times.to_datetime(current.failed) if current.failed else None,
            failure=current.failure,
            warnings=(*named.warnings, *refusal_warnings(current)),
            all_projects=current.all_projects,
            behind=tuple(behind(ctx)),
            namesakes=tuple(merge_projects.namesake_warnings(ctx)),
            unsent=remote.count_unsent(ctx, synced_projects.sent(ctx)),
            held=tuple(remote.held(ctx)),
            bad_files=tuple(f"{file.path}: {file.problem}" for file in remote.bad_files(ctx)),
        )


def refusal_warnings(current: remote.Remote) -> list[str]:
    """Return a warning if purged text is still in the remote because it refused the snapshot."""
    if not (current.may_hold_purged and current.refusal):
        return []
    return [
        "purged text is still in the remote and in each machine's copy of it, since the remote refused to have its "
        f"history replaced ({current.refusal}). All else is synced. Allow forced pushes to the branch {BRANCH}, and "
        "run `journal sync` again"
    ]


def behind(ctx: Context) -> list[Behind]:
    return [Behind(project=name, records=count, is_off=is_off) for name, count, is_off in synced_projects.behind(ctx)]


def origin_warnings(ctx: Context, url: str) -> list[str]:
    """Return a warning if the remote is a project's `origin`, whose readers are seldom one person."""
    spelled = git.normalise_url(url, ctx.folder)
    with ctx.db.read():
        project = projects.located(ctx.db, "url", spelled)
        if project is None and spelled not in ctx.checkout.urls():
            return []
        name = projects.name_of(ctx.db, project) if project else ctx.project_name
    return [
        f"this remote is the origin of the project {name}, so whoever can read that can read all your synced "
        f"records, in the branch {BRANCH}; a private repository of its own is safer"
    ]
