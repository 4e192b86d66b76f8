"""Sets up syncing through a git remote, and syncs: takes in the other machines' files, then adds this one's."""

import os
import random
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from journal import settings
from journal.context import Context, Progress
from journal.errors import Busy, Fault, InvalidArgument, NotFound, ReadOnly
from journal.git.mirror import GitFailed, Mirror
from journal.records import lookup, remote
from journal.records.remote import Remote
from journal.redact import redact
from journal.storage.lock import WriteLock
from journal.sync import background, incoming, outgoing, status
from journal.sync.outgoing import Outgoing, Parcel
from journal.sync.report import Report
from journal.util import jsonio

_MAX_PUSHES = 30
_MAX_DELAY_SECONDS = 1_000_000
_MAX_PAUSE_SECONDS = 2.0


class SyncPlan(NamedTuple):
    """What a first push to a remote is about to send."""

    remote: str
    outgoing: Outgoing
    warnings: list[str]


class SyncResult(NamedTuple):
    """What one sync did."""

    remote: str
    added: dict[str, int]  # the records that came, by kind
    updated: int
    sent: int  # records and purges
    held: list[str]  # the refs of records that stay here, since they look like they hold a credential
    warnings: list[str]
    errors: list[str]  # one for each file of the remote that could not be taken whole


def init(ctx: Context, url: str, *, conversations: bool = False, interactive: bool = False) -> SyncPlan:
    """Name the remote, which must answer, and return what the first sync will send. Nothing is sent yet."""
    chosen = Remote(settings.remote_url(url, "REMOTE"), conversations)
    with _locked(ctx) as folder:
        mirror = Mirror(folder, chosen.url, interactive=interactive)
        mirror.reach()
        mirror.discard()
        with ctx.db.write():
            remote.put(ctx, chosen)
        with ctx.db.read():
            parcel = Parcel(ctx)
            deque(parcel.files(), maxlen=0)
        return _plan(ctx, chosen, parcel.summary())


def stop(ctx: Context) -> None:
    """Forget the remote, and remove the local copy of it. The records stay, here and there."""
    with _locked(ctx) as folder:
        with ctx.db.write():
            remote.put(ctx, None)
        Mirror(folder, "", interactive=False).discard()


def sync(
    ctx: Context,
    *,
    allow: Sequence[str] = (),
    interactive: bool = False,
    before_first_push: Callable[[SyncPlan], None] | None = None,
    progress: Progress | None = None,
) -> SyncResult:
    """Sync once. `allow` names held records that are to go after all. A failure is noted for `status`, and raised."""
    _require_remote(ctx)
    with ctx.db.read():
        allowed = {lookup.resolve(ctx, ref, forgotten=True).ref for ref in allow}
    with _locked(ctx) as folder:
        with ctx.db.write():
            current = _require_remote(ctx)
            if current != remote.stored(ctx):
                remote.put(ctx, current)
        run = _Run(ctx, current, Mirror(folder, current.url, interactive=interactive), allowed, before_first_push)
        try:
            sent = run.take_and_send(progress)
        except (Fault, OSError) as error:
            with suppress(Fault), ctx.db.write():
                remote.note_failure(ctx, jsonio.encodable(str(error)))
            raise
        with ctx.db.write():
            remote.note_success(ctx)
            held = remote.held(ctx)
    report = run.report
    return SyncResult(
        redact(current.url)[0], dict(report.added), report.updated, sent, held, report.warnings, report.errors
    )


def sync_later(ctx: Context, seconds: float) -> None:
    """Wait, and then sync as a hook asked. A journal that was removed meanwhile is not made again."""
    if not 0 <= seconds <= _MAX_DELAY_SECONDS:
        raise InvalidArgument(f"the wait must be from 0 to {_MAX_DELAY_SECONDS} seconds, not {seconds}")
    time.sleep(seconds)
    if os.path.isdir(background.folder_of(ctx)):
        sync(ctx)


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

    def take_and_send(self, progress: Progress | None) -> int:
        """Return how many records and purges went. A push that another one beat is made again on top of that."""
        refused: list[str | None] = []
        while True:
            parent = incoming.take(self._ctx, self._mirror, self.report, progress)
            try:
                return self._send(parent)
            except GitFailed:
                # Twice on one commit, and it is no race.
                if parent in refused or len(refused) >= _MAX_PUSHES:
                    raise
                refused.append(parent)
            time.sleep(random.uniform(0.5, 1) * min(0.1 * 2 ** len(refused), _MAX_PAUSE_SECONDS))

    def _send(self, parent: str | None) -> int:
        ctx = self._ctx
        with ctx.db.write():
            remote.begin_sending(ctx, self._allowed)
        with ctx.db.read():
            parcel = Parcel(ctx, self._allowed)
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
            remote.end_sending(ctx, commit)
        return summary.total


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
        background.make_folder(ctx)
        with closing(WriteLock(os.path.join(folder, "sync"))) as lock:
            if not lock.acquire(time.monotonic() + ctx.settings.wait_seconds, lambda: None):
                raise Busy(f"another sync is still running, in process {lock.holder()}")
            yield folder
    except OSError as error:
        raise Fault(jsonio.encodable(f"the sync stopped at {error.filename or folder}: {error.strerror}")) from None
