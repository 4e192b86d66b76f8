"""Nothing opens a journal's own files except SQLite: closing a second handle would drop its locks."""

import ast
import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import stress
from support import ROOT, command, mcp_call, mcp_client

from journal import Journal, JournalError

INSIDE = ".agent/journal.db"
# Asks for all of a file's bytes, which fails while any other process has a lock on one.
PROBE = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
# The one home, and the owners of the side files that SQLite never opens.
MAY_OPEN = {"util/files.py", "hooks/error_log.py", "storage/lock.py", "capture/opt_outs.py", "capture/waiting.py"}


def is_locked(path):
    return subprocess.run([sys.executable, "-c", PROBE, path], capture_output=True).returncode != 0


def test_no_write_is_lost_after_a_decision_cites_the_journal():
    async def write_in_turns():
        async with mcp_client(JOURNAL_DB=INSIDE) as client:
            await mcp_call(client, "journal_log", text="Start")
            written = [await mcp_call(client, "journal_log", text=f"Keep {INSIDE} out of git", type="decision")]
            for number in range(4):
                written.append(json.loads(command("log", "--json", f"shell {number}", JOURNAL_DB=INSIDE).stdout))
                written.append(await mcp_call(client, "journal_log", text=f"server {number}"))
            return {reply["ref"] for reply in written}

    assert asyncio.run(write_in_turns()) <= stress.stored_refs(INSIDE, "event")
    stress.assert_sound(INSIDE)


def cite(j, path):
    j.log("Keep it out of git", type="decision", files=[path])
    j.learn(f"Never delete {path}", "cleaning up")


def check_staleness(j, path):
    Path("notes.txt").write_text("at first an ordinary file")
    j.learn("See notes.txt", "in doubt")
    os.remove("notes.txt")
    os.link(path, "notes.txt")
    assert "stale" in j.resume()["text"]


def save(j, path):
    with pytest.raises(JournalError, match="the journal itself"):
        j.save("copy", path=path)


def save_through_another_journal(_, path):
    with Journal(":memory:") as other:
        save(other, path)


def read_as_git_file(j, path):
    os.makedirs(".git")
    os.link(path, ".git/HEAD")
    with Journal(INSIDE) as second:
        second.log("Half done", type="checkpoint")


@pytest.mark.skipif(sys.platform == "win32", reason="these are POSIX locks")
@pytest.mark.parametrize("action", [cite, check_staleness, save, save_through_another_journal, read_as_git_file])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("suffix", ["", "-shm"])
def test_the_locks_outlast_every_way_of_naming_the_file(action, link, suffix):
    with Journal(INSIDE) as j:
        j.log("Start")
        path = INSIDE + suffix
        if link:
            link(os.path.abspath(path), path := "other-name.db")
        assert is_locked(INSIDE + suffix)
        action(j, path)
        assert is_locked(INSIDE + suffix)


def test_only_one_module_opens_a_path_for_reading():
    def reads_a_path(call):
        name = ast.unparse(call.func)
        if name != "open":
            return name in ("shutil.copyfile", "shutil.copy", "gzip.open", "io.open")
        mode = call.args[1].value if len(call.args) > 1 else "r"
        return "r" in mode and ast.unparse(call.args[0]) not in ("0", "source", "sys.stdin.fileno()")

    found = {
        path.relative_to(ROOT / "journal").as_posix()
        for path in (ROOT / "journal").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and reads_a_path(node)
    }
    assert found == MAY_OPEN
