"""Input that is past a limit is refused as soon as it passes it."""

import gzip
import json
import subprocess

import pytest
from stores import issue
from support import COMMAND, command, environment

from journal import limits

MIB = 1 << 20


def swelling(start, repeated):
    """Return gzip data that unpacks to `start` and then 4 GiB, and ends in damage that a quick reader never meets."""
    return gzip.compress(start) + gzip.compress(repeated * (16 * MIB // len(repeated))) * 256 + b"damage"


@pytest.mark.parametrize(
    ("start", "repeated"),
    [(b"", b"a"), (b"", b"\n"), (b"[\n", b"1,\n"), (b"SQLite format 3\0", b"\0")],
    ids=["line", "blank lines", "list", "database"],
)
def test_gzip_that_swells_is_refused(db, start, repeated):
    done = command("--db", db, "import", "-", "--json", stdin=swelling(start, repeated))
    assert (done.returncode, json.loads(done.stderr)["error"]["code"]) == (2, "too_large")


def test_what_came_before_the_limit_is_stored(j, db, tmp_path):
    (tmp_path / "issues.gz").write_bytes(swelling(json.dumps(issue("bd-1")).encode() + b"\n", b"a"))
    done = command("--db", db, "import", tmp_path / "issues.gz")
    assert done.returncode == 1 and "256 MiB" in done.stderr
    assert j.list("todo")["total"] == 1


def test_a_text_that_packs_very_well_is_taken(j, db):
    rows = "\n".join(json.dumps(issue(f"bd-{number}", description="again " * 100_000)) for number in range(3))
    assert command("--db", db, "import", "-", stdin=gzip.compress(rows.encode())).returncode == 0
    assert j.list("todo")["total"] == 3


@pytest.mark.parametrize(
    ("mode", "following", "answer"),
    [("serve", {"jsonrpc": "2.0", "id": 1, "method": "ping"}, "id"), ("--lines", {"tool": "db_stats"}, "result")],
)
def test_a_stream_refuses_a_huge_line_before_its_end_and_goes_on(db, mode, following, answer):
    if mode == "serve":
        pytest.importorskip("mcp")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, mode, "--db", db], **pipes, env=environment()) as process:
        for _ in range(limits.REQUEST_BYTES // MIB + 1):
            process.stdin.write(b"a" * MIB)
        process.stdin.flush()
        assert b"too_large" in process.stdout.readline()
        rest, _ = process.communicate(f"\n{json.dumps(following)}\n".encode())
    assert json.loads(rest)[answer]
