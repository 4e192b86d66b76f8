"""Tells a person who has purged records what becomes of their text in the remote."""

import os
import time
from collections.abc import Sequence
from contextlib import closing, suppress

from journal.context import Context
from journal.errors import Fault, InvalidArgument
from journal.git.mirror import Mirror
from journal.records import remote
from journal.storage.lock import WriteLock
from journal.sync import background, snapshot
from journal.text.display import first_few

_MAX_NAMED = 5
_SERVER = "A git server may keep unreachable commits, so if it was a credential, change it"


def warnings(ctx: Context, refs: Sequence[str]) -> list[str]:
    """Return a warning if any of the records was sent to a remote, or may have been.

    If no sync is to come, it removes the local copy of the remote, which would otherwise keep the text.
    """
    folder = background.folder_of(ctx)
    with ctx.db.read():
        stored = remote.stored(ctx)
    if not (stored or os.path.isdir(folder)):
        return []
    in_remote = _refs_in(ctx, stored) if stored else None
    if _will_sync(ctx):
        outcome = "The next sync erases it from the branch, and each other machine's next sync from its copy"
    else:
        outcome = "Syncing is off, so it stays there until this journal syncs with that remote again"
        with suppress(OSError), closing(WriteLock(background.lock_of(ctx))) as lock:
            # A sync that holds the lock is one that has a remote, and will be followed by another.
            if lock.acquire(time.monotonic(), lambda: None):
                Mirror(folder, "", interactive=False).discard()
    if in_remote is None:
        return [f"if it was ever synced, the purged text is in the remote. {outcome}. {_SERVER}"]
    sent = [ref for ref in refs if ref in in_remote]
    what = f"{first_few(sent, _MAX_NAMED)} {'was' if len(sent) == 1 else 'were'} sent to the remote"
    return [f"{what}. {outcome}. {_SERVER}"] if sent else []


def _will_sync(ctx: Context) -> bool:
    with suppress(InvalidArgument):  # JOURNAL_REMOTE cannot be a remote
        return background.remote_in_force(ctx) is not None
    return False


def _refs_in(ctx: Context, stored: remote.Remote) -> set[str] | None:
    """Return the refs of the records in the local copy of the remote, or None if there is none to tell."""
    if stored.taken is None:
        return set() if stored.succeeded and not stored.pushed else None
    try:
        return snapshot.refs_in_history(Mirror(background.folder_of(ctx), stored.url, interactive=False), stored.taken)
    except (Fault, OSError):
        return None
