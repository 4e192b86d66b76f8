"""Machines that write and sync through one real remote at once, while they are killed."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import stress
from support import environment, git
from syncing import exported_from

from journal import Journal

# Its git runs in its own process group, as at a terminal, so that killing the group kills git in mid-step too.
_MACHINE = """
import sys
from contextlib import suppress
from journal import Journal, JournalError
from journal.operations import syncing
path, todo, name = sys.argv[1:]
with Journal(path, project="shop") as j:
    for number in range(10**6):
        j.todo(ref=todo, tags=[*{*j.get(todo).tags, name}], details=f"{name} {number}")
        print(j.log(f"{name} wrote {number}")["ref"], flush=True)
        with suppress(JournalError):
            syncing.sync(j._ctx, interactive=True)
"""


def bare_remote(path):
    git(path.parent, "init", "--bare", path)
    return path


def kill_syncing_machines(folder, machines, rounds, seed):
    """Return how many writes were acknowledged, and how many pushes landed. All machines end up with all of them."""
    chance, remote = random.Random(seed), bare_remote(folder / "remote.git")
    paths = [folder / f"machine-{number}.db" for number in range(machines)]
    with Journal(paths[0], project="shop") as j:
        todo = j.todo("Shared")["ref"]
    for path in paths:
        with Journal(path, project="shop") as j:
            j.sync_init(remote)
            j.sync()
    acknowledged = set()
    for _ in range(rounds):
        with ExitStack() as stack:
            children = [stack.enter_context(_start(path, todo)) for path in paths]
            try:
                acknowledged.update(child.stdout.readline().strip() for child in children)
                for child in chance.sample(children, machines):
                    time.sleep(chance.uniform(0, 1))
                    os.killpg(child.pid, signal.SIGKILL)
            finally:
                for child in children:
                    with suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)
            acknowledged.update(ref for child in children for ref in child.stdout.read().split())
        for lock in remote.glob("refs/heads/*.lock"):  # in place of waiting until it counts as abandoned
            os.utime(lock, (0, 0))
    for path in paths * 2:
        with Journal(path, project="shop") as j:
            assert j.sync().errors == []
            tags = j.get(todo).tags
    assert len(set(map(exported_from, paths))) == 1
    assert stress.stored_refs(paths[0], "event") >= acknowledged
    assert set(tags) == {path.stem for path in paths}
    for path in paths:
        stress.assert_sound(path)
    assert git(remote, "log", "--all", "--format=", "--name-only", "--diff-filter=a") == ""  # files were only added
    return len(acknowledged), int(git(remote, "rev-list", "--count", "--all"))


def _start(path, todo):
    arguments = [sys.executable, "-c", _MACHINE, path, todo, path.stem]
    return subprocess.Popen(
        arguments,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        env=environment(),
        start_new_session=True,
    )
