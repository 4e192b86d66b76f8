"""Drives the journal as its users do: as a process, and through the MCP client."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import pytest

from journal import JournalError

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, "-m", "journal"]


def environment(**extra):
    """Return this process's environment, with this checkout on the path."""
    return {**os.environ, "PYTHONPATH": str(ROOT), **{name: str(value) for name, value in extra.items()}}


def command(*arguments, stdin=b"", cwd=None, **env):
    """Run `journal`, and return the finished process with its stdout and stderr as text."""
    data = stdin if isinstance(stdin, bytes) else (stdin if isinstance(stdin, str) else json.dumps(stdin)).encode()
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=data, capture_output=True, cwd=cwd, env=environment(**env), timeout=120
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def on_a_terminal(arguments, **env):
    """Run a program that must succeed on a pseudo-terminal, and return what it shows."""
    master, slave = os.openpty()
    env = environment(**{"TERM": "xterm", "PYTHONUTF8": 1, **env})
    with subprocess.Popen(arguments, stdin=slave, stdout=slave, stderr=slave, env=env) as process:
        os.close(slave)
        shown = b""
        with suppress(OSError):
            while block := os.read(master, 65536):
                shown += block
    os.close(master)
    assert process.returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")


@contextmanager
def refused(code, *fragments):
    """Assert that the block raises this error, with each fragment in its message."""
    with pytest.raises(JournalError) as caught:
        yield
    assert caught.value.code == code, caught.value
    for fragment in fragments:
        assert fragment in str(caught.value)


def refs(reply):
    return [result["ref"] for result in reply["results"]]


def sql(path, statement):
    """Run and commit one statement behind the journal's back, and return its rows."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def file_contents(folder):
    """Return the bytes of each file under the folder, by its relative path."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git(folder, *arguments):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"]
    done = subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def repository(folder, origin=None):
    """Make the folder a git repository with one commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


@asynccontextmanager
async def mcp_client(*arguments, mode="auto", **env):
    """Yield a real client of a real server process. Skips the test without the extra."""
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "journal.server", *map(str, arguments)],
        env=environment(**env),
        cwd=os.getcwd(),
    )
    async with mcp.Client(server, mode=mode) as client:
        yield client


async def mcp_call(client, tool, **arguments):
    """Call a tool that must succeed, and return its result."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.content[0].text if tool == "journal_resume" else json.loads(result.content[0].text)
