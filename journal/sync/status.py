"""How syncing stands, for `journal sync status` and the doctor."""

from datetime import datetime
from typing import NamedTuple

from journal import git
from journal.context import Context
from journal.git.mirror import BRANCH
from journal.records import projects, remote
from journal.redact import redact
from journal.sync import background, outgoing
from journal.util import times

_AWAITS_FIRST_SYNC = (
    "hooks do not sync with JOURNAL_REMOTE yet, since the records of other projects would go too; "
    "run `journal sync` once to send them, or `journal sync init REMOTE` to see first what would go"
)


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
        if background.awaits_first_sync(ctx, current):
            return named._replace(warnings=(_AWAITS_FIRST_SYNC, *named.warnings))
        if current != remote.stored(ctx):
            return named
        return named._replace(
            machine=outgoing.machine_name(ctx),
            last_success=times.to_datetime(current.succeeded) if current.succeeded else None,
            last_failure=times.to_datetime(current.failed) if current.failed else None,
            failure=current.failure,
            unsent=remote.count_unsent(ctx),
            held=tuple(remote.held(ctx)),
            bad_files=tuple(f"{file.path}: {file.problem}" for file in remote.bad_files(ctx)),
        )


def origin_warnings(ctx: Context, url: str) -> list[str]:
    """Return a warning if the remote is a project's `origin`, whose readers are seldom one person."""
    spelled = git.normalise_url(url, ctx.folder)
    with ctx.db.read():
        project = projects.located(ctx.db, "url", spelled)
        if project is None and spelled not in ctx.checkout.urls():
            return []
        name = projects.name_of(ctx.db, project) if project else ctx.project_name
    return [
        f"this remote is the origin of the project {name}, so whoever can read that can read all your projects' "
        f"records, in the branch {BRANCH}; a private repository of its own is safer"
    ]
