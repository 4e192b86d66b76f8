"""Sets up syncing through a git remote, and syncs: takes in the other machines' files, then adds this one's.

After a purge, or once its history is long, a sync also replaces the remote's branch with a snapshot.
"""

import os
import random
import shlex
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from journal import git, settings
from journal.context import Context, Progress
from journal.errors import Busy, Fault, InvalidArgument, NotFound, ReadOnly
from journal.git.mirror import GitFailed, Mirror
from journal.records import checkouts, listing, lookup, projects, remote, synced_projects
from journal.records.filters import Filter
from journal.records.remote import Remote
from journal.redact import redact
from journal.storage.lock import WriteLock
from journal.sync import background, incoming, outgoing, snapshot, status
from journal.sync.outgoing import Outgoing, Parcel
from journal.sync.report import Report
from journal.sync.snapshot import Purged
from journal.sync.status import Behind
from journal.util import files, jsonio

_MAX_PUSHES = 30
_MAX_DELAY_SECONDS = 1_000_000
_MAX_PAUSE_SECONDS = 2.0
# Each snapshot has every machine read the whole remote again, so one that no purge calls for is rare.
_MAX_COMMITS = 1000
# How long hooks leave a remote alone that refused a snapshot, in microseconds.
_REFUSED_FOR = 3600 * 10**6


class SyncPlan(NamedTuple):
    """What a first push to a remote is about to send."""

    remote: str
    outgoing: Outgoing
    warnings: list[str]
    behind: Sequence[Behind] = ()
    current: str | None = None  # the project that it was run in, if that goes too and has nothing to send yet


class SyncResult(NamedTuple):
    """What one sync did."""

    remote: str
    added: dict[str, int]  # the records that came, by kind
    updated: int
    sent: int  # records and purges
    held: list[str]  # the refs of records that stay here, since they look like they hold a credential
    warnings: list[str]
    errors: list[str]  # one for each file of the remote that could not be taken whole
    joined: str | None = None  # the current project, if it goes from this sync on
    behind: Sequence[Behind] = ()
    snapshot: bool = False  # it replaced the remote's history


def init(
    ctx: Context,
    url: str,
    *,
    conversations: bool = False,
    all_projects: bool = False,
    interactive: bool = False,
    progress: Progress | None = None,
) -> SyncPlan:
    """Name the remote, which must answer, and return what the first sync will send. Nothing is sent yet.

    The projects in that plan go from now on, and with `all_projects` so does any later one.
    """
    chosen = Remote(settings.remote_url(url, "REMOTE"), conversations, all_projects=all_projects)
    with _locked(ctx) as folder:
        mirror = Mirror(folder, chosen.url, interactive=interactive)
        mirror.reach()
        mirror.discard()
        with ctx.db.write():
            _put(ctx, chosen)
        with ctx.db.read():
            standings = synced_projects.standings(ctx)
            parcel = Parcel(
                ctx, {project for project, standing in standings.items() if standing != "off"}, progress=progress
            )
            summary = parcel.preview()
        with ctx.db.write():
            synced_projects.accept(ctx, parcel.used)
            synced_projects.accept_current(ctx)
            here = ctx.existing_project
            is_unlisted = here not in parcel.used and standings.get(here) != "off"
            name = projects.name_of(ctx.db, here) or ctx.given_project or projects.default_name(ctx.checkout)
            behind = status.behind(ctx)
        return _plan(ctx, chosen, summary)._replace(behind=behind, current=name if is_unlisted else None)


def stop(ctx: Context) -> None:
    """Forget the remote, and remove the local copy of it. The records stay, here and there."""
    with _locked(ctx) as folder:
        with ctx.db.write():
            _put(ctx, None)
        Mirror(folder, "", interactive=False).discard()


def sync(
    ctx: Context,
    *,
    allow: Sequence[str] = (),
    interactive: bool = False,
    by_hook: bool = False,
    before_first_push: Callable[[SyncPlan], None] | None = None,
    progress: Progress | None = None,
) -> SyncResult:
    """Sync once. `allow` names held records that are to go after all. A failure is noted for `status`, and raised.

    The current project goes from now on, unless a hook asked for the sync.
    """
    _require_remote(ctx)
    with ctx.db.read():
        allowed = {lookup.resolve(ctx, ref, forgotten=True).ref for ref in allow}
    with _locked(ctx) as folder:
        with ctx.db.write():
            current = _require_remote(ctx)
            if current != remote.stored(ctx):
                _put(ctx, current)
            joined = ctx.project_name if not by_hook and synced_projects.accept_current(ctx) else None
            if current.from_environment:
                synced_projects.accept_only(ctx, must_be_current=by_hook)
        run = _Run(ctx, current, Mirror(folder, current.url, interactive=interactive), allowed, before_first_push)
        try:
            run.complete(progress, by_hook=by_hook)
        except (Fault, OSError) as error:
            with suppress(Fault), ctx.db.write():
                remote.note_failure(ctx, jsonio.encodable(str(error)))
            raise
        with ctx.db.write():
            remote.note_success(ctx)
            held, behind = remote.held(ctx), status.behind(ctx)
            warnings = run.report.warnings + status.refusal_warnings(_require_remote(ctx))
        warnings += [] if by_hook else _namesake_warnings(ctx)
    added, updated, errors = dict(run.report.added), run.report.updated, run.report.errors
    url = redact(current.url)[0]
    return SyncResult(url, added, updated, run.sent, held, warnings, errors, joined, behind, run.made_snapshot)


def sync_later(ctx: Context, seconds: float) -> None:
    """Wait, and then sync as a hook asked. A journal that was removed meanwhile is not made again."""
    if not 0 <= seconds <= _MAX_DELAY_SECONDS:
        raise InvalidArgument(f"the wait must be from 0 to {_MAX_DELAY_SECONDS} seconds, not {seconds}")
    time.sleep(seconds)
    if os.path.isdir(background.folder_of(ctx)):
        sync(ctx, by_hook=True)


class _Run:
    """One sync with the remote, and the report of what it took in."""

    def __init__(
        self,
        ctx: Context,
        current: Remote,
        mirror: Mirror,
        allowed: Collection[str],
        before_first_push: Callable[[SyncPlan], None] | None,
    ) -> None:
        self._ctx, self._remote, self._mirror, self._allowed = ctx, current, mirror, allowed
        self._is_first, self._announce = current.pushed is None, before_first_push
        self.report = Report()
        self.sent = 0  # records and purges
        self.made_snapshot = False

    def complete(self, progress: Progress | None, *, by_hook: bool) -> None:
        """Take in, send, and then make a snapshot if one is due. A push that loses a race is made again."""
        ctx, refused = self._ctx, list[str | None]()
        since_refusal = ctx.clock.now() - (self._remote.refused or 0)
        is_resting = by_hook and 0 <= since_refusal < _REFUSED_FOR
        while True:
            last = incoming.take(ctx, self._mirror, self.report, progress)
            with ctx.db.write():
                synced_projects.settle(ctx)
                remote.begin_sending(ctx, self._allowed)
                is_searching = _require_remote(ctx).may_hold_purged
            exposed = snapshot.purged_in_history(ctx, self._mirror, last) if is_searching and last else Purged()
            try:
                last = self._send(last, exposed.refs, progress)
            except GitFailed:
                # Twice on one commit, and it is no race.
                if last in refused or len(refused) >= _MAX_PUSHES:
                    raise
            else:
                if is_searching and not exposed:
                    # A push that failed may have left the text in the mirror.
                    self._start_from(last, discard=not self._mirror.is_new)
                if not last or is_resting or not (exposed or self._mirror.count_commits(last) > _MAX_COMMITS):
                    return
                if self._replace(last, exposed) or not exposed:
                    return
                if len(refused) >= _MAX_PUSHES:
                    raise Busy("other machines kept pushing, so purged text is still in the remote; sync again")
            refused.append(last)
            time.sleep(random.uniform(0.5, 1) * min(0.1 * 2 ** len(refused), _MAX_PAUSE_SECONDS))

    def _replace(self, last: str, purged: Purged) -> bool:
        """Replace the remote's history with a snapshot, or note its refusal. False if another push came first."""
        commit = snapshot.commit(self._ctx, self._mirror, last, purged)
        try:
            self._mirror.push(commit, replacing=last)
        except GitFailed as error:
            if self._mirror.fetch() != last:
                return False
            with self._ctx.db.write():
                remote.note_refusal(self._ctx, str(error))
        else:
            self.made_snapshot = True
            self._start_from(commit, discard=True)
        return True

    def _start_from(self, commit: str | None, *, discard: bool) -> None:
        """Note that this commit's history holds no purged text. `discard` leaves the mirror with nothing else."""
        if discard:
            self._mirror.discard()  # first, so that after a kill it is still to be done
        with self._ctx.db.write():
            remote.note_clean(self._ctx, commit)
        if discard:
            self._mirror.fetch()

    def _send(self, parent: str | None, exposed: Collection[str], progress: Progress | None) -> str | None:
        """Push what is unsent, and return the remote's last commit."""
        ctx = self._ctx
        with ctx.db.read():
            parcel = Parcel(ctx, synced_projects.sent(ctx), self._allowed, exposed, progress)
            commit = self._mirror.commit(parent, parcel.files(), f"Sync from {outgoing.machine_name(ctx)}")
        summary = parcel.summary()
        if summary.held:
            with ctx.db.write():
                remote.hold(ctx, summary.held)
        if commit:
            if self._is_first:
                self._is_first, plan = False, _plan(ctx, self._remote, summary)
                if self._announce:
                    self._announce(plan)
                else:
                    self.report.warnings += plan.warnings
            self._mirror.push(commit)
        with ctx.db.write():
            remote.add_project_lines(ctx, parcel.project_entries())
            remote.end_sending(ctx, parcel.refs, commit)
        self.sent += summary.total
        return commit or parent


def _namesake_warnings(ctx: Context) -> list[str]:
    """Say how to join the project that has this folder's name, if the folder's own is empty and they may be one."""
    with ctx.db.read():
        if ctx.given_project or listing.count(ctx, Filter((ctx.project,), bulk=True))[0]:
            return []
        if not checkouts.possible_namesake(ctx.db, ctx.checkout):
            return []
    name = projects.default_name(ctx.checkout)
    return [
        f"only its name ties this folder to the project {name}; if it is the same, run "
        f"`journal projects join {shlex.quote(name)}` here"
    ]


def _put(ctx: Context, chosen: Remote | None) -> None:
    """Set the remote or remove it. What a person let go to one remote does not go to another."""
    # A URL's credential may change from one run to the next.
    if len({one and git.normalise_url(one.url, ctx.folder) for one in (remote.stored(ctx), chosen)}) > 1:
        synced_projects.clear(ctx)
    remote.put(ctx, chosen)


def _require_remote(ctx: Context) -> Remote:
    current = background.remote_in_force(ctx)
    if current is None:
        raise NotFound("no remote is named; run `journal sync init REMOTE`, or set JOURNAL_REMOTE")
    return current


def _plan(ctx: Context, chosen: Remote, summary: Outgoing) -> SyncPlan:
    return SyncPlan(redact(chosen.url)[0], summary, status.origin_warnings(ctx, chosen.url))


@contextmanager
def _locked(ctx: Context) -> Iterator[str]:
    """Yield the journal's sync folder, which one process uses at a time."""
    if ctx.db.read_only:
        raise ReadOnly("the journal is open read-only, so it cannot sync")
    if ctx.db.path == settings.MEMORY or ctx.db.in_transaction:
        raise InvalidArgument("syncing needs a journal in a file, and cannot be part of a transaction")
    folder = background.folder_of(ctx)
    try:
        files.make_private_folder(folder)
        with closing(WriteLock(background.lock_of(ctx))) as lock:
            if not lock.acquire(time.monotonic() + ctx.settings.wait_seconds, lambda: None):
                raise Busy(f"another sync is still running, in process {lock.holder()}")
            yield folder
    except OSError as error:
        raise Fault(f"the sync stopped at {error.filename or folder}: {error.strerror}") from None
