"""Says which remote is in force, and lets hooks start a sync in a process of its own. It loads little."""

import os
import sys
import time
from contextlib import suppress

from journal import settings
from journal.context import Context
from journal.errors import JournalError
from journal.records import lookup, remote, synced_projects
from journal.records.remote import Remote
from journal.util import files

_WAKE_SECONDS = 4
_LAUNCHER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "hosts", "launcher.py")


def folder_of(ctx: Context) -> str:
    """Return the folder beside the journal that holds the mirror of the remote, the lock and the schedule."""
    return files.beside(ctx.db.path, "-sync")


def lock_of(ctx: Context) -> str:
    """Return the path of the lock that whoever changes the mirror holds."""
    return os.path.join(folder_of(ctx), "sync")


def remote_in_force(ctx: Context) -> Remote | None:
    """Return the remote that `sync init` named, else the one in JOURNAL_REMOTE, which may not be stored yet."""
    with ctx.db.read():
        stored = remote.stored(ctx)
    if stored and not stored.from_environment:
        return stored
    if not (url := settings.remote()):
        return None
    return stored if stored and stored.url == url else Remote(url, conversations=False, from_environment=True)


def at_start(ctx: Context) -> bool:
    """See that a sync is coming, and return whether one is. An empty journal waits a few seconds for its records."""
    with suppress(OSError, JournalError):  # the digest matters more, and the turn's end will log the same error
        if _is_left_to_hooks(ctx):
            with ctx.db.read():
                is_waiting = lookup.is_empty(ctx)
            _schedule(ctx, at_once=is_waiting, wait_seconds=_WAKE_SECONDS if is_waiting else 0)
            return True
    return False


def after_turn(ctx: Context, *, is_last: bool) -> None:
    """See that a sync is coming. What a conversation leaves unsent goes at once, as its machine may go too."""
    if _is_left_to_hooks(ctx):
        with ctx.db.read():
            at_once = is_last and remote.count_unsent(ctx, synced_projects.sent(ctx)) > 0
        _schedule(ctx, at_once=at_once)


def _is_left_to_hooks(ctx: Context) -> bool:
    """True if there is a remote, and hooks are to sync with it."""
    return not ctx.db.read_only and ctx.db.path != settings.MEMORY and remote_in_force(ctx) is not None


def _schedule(ctx: Context, *, at_once: bool, wait_seconds: float = 0) -> None:
    """Start a process that syncs when the interval since the last one is over, unless one is waiting to."""
    # The file's time says when the last one was to start.
    stamp, interval, now = os.path.join(folder_of(ctx), "scheduled"), ctx.settings.remote_seconds, time.time()
    delay = 0.0
    with suppress(FileNotFoundError):
        ahead = os.path.getmtime(stamp) - now
        if not at_once and ahead <= interval:  # or else the clock was set back
            if ahead > 0:
                return
            delay = max(ahead + interval, 0)
    files.make_private_folder(folder_of(ctx))
    with open(stamp, "a"):
        os.utime(stamp, (now, now + delay))
    named = [f"--project={ctx.given_project}"] if ctx.given_project else []
    arguments = ["--db", ctx.db.path, *named, "sync", "--background", f"{delay:.3f}", f"--folder={ctx.folder}"]
    start(arguments, wait_seconds)


def start(arguments: list[str], wait_seconds: float) -> None:
    """Run a command of the journal in a process that outlives this one."""
    import subprocess
    import warnings

    # With none of the hook's pipes and outside its group, so that the host neither waits for it nor ends it.
    process = subprocess.Popen(
        [sys.executable, _LAUNCHER, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    with suppress(subprocess.TimeoutExpired):
        process.wait(wait_seconds)
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        del process  # it is meant to outlive us
