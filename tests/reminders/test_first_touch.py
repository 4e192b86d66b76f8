"""The first read or change of a file in a context brings what is known about it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from host_events import Host

from journal import Journal


@pytest.fixture(autouse=True)
def files(scratch):
    for name in ("src/auth.py", "src/oauth.py", "src/index.ts", "web/index.ts", "README.md", "web/README.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("a\n")
    subprocess.run("git init -q && git add .", shell=True, check=True)


def read(host, path, **fields):
    """Read a file as the host's model would, and return the refs that the hook gives."""
    if host.name == "codex":
        said = host.run(f"cd {os.path.dirname(path) or '.'} && sed -n 1,80p {os.path.basename(path)}", "a", **fields)
    elif host.name == "gemini":
        said = host.send("AfterTool", tool_name="read_file", tool_input={"file_path": path}, **fields)
    else:
        said = host.send("PostToolUse", tool_name="Read", tool_input={"file_path": os.path.abspath(path)}, **fields)
    return re.findall(r"(?m)^- (\S+)", said or "")


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_read_brings_the_files_records_once_even_after_the_digest(j, db, name):
    decision = j.log("Sign with RS256", type="decision", files=["src/auth.py"])["ref"]
    host = Host(name, db)
    assert decision in host.start()
    assert read(host, "src/oauth.py") == []
    assert read(host, "src/auth.py") == [decision]
    assert read(host, "src/auth.py") == [] and host.edit("src/auth.py") is None
    assert decision in Host(name, db, "two").edit("src/auth.py")


def test_a_subagent_and_a_compacted_context_get_it_again_and_nobody_while_off(j, db):
    decision = j.log("Sign with RS256", type="decision", files=["src/auth.py"])["ref"]
    host = Host("claude", db)
    assert read(host, "src/auth.py") == read(host, "src/auth.py", agent_id="a1") == [decision]
    host.start("compact")
    assert read(host, "src/auth.py") == [decision]
    j.off()
    assert read(Host("claude", db, "two"), "src/auth.py") == []


def test_the_closest_three_come_and_no_more_on_a_second_touch(j, db):
    listed = j.learn("Freeze the clock", "testing expiry", files=["src/auth.py:12"])["ref"]
    older = j.log("Caching keys in src/auth.py broke rotation", type="failure")["ref"]
    newer = j.log("Keep auth.py free of I/O", type="decision")["ref"]
    folder = j.log("No new dependencies here", type="decision", files=["src/"])["ref"]
    host = Host("claude", db)
    assert read(host, "src/auth.py") == [listed, newer, older]
    assert read(host, "src/auth.py") == []
    assert read(host, "src/oauth.py") == [folder]
    assert read(host, "src/index.ts") == []


def test_a_name_that_several_files_have_means_only_the_one_at_the_top(j, db):
    j.log("Export nothing from index.ts", type="decision")
    readme = j.log("Keep README.md short", type="decision")["ref"]
    host = Host("claude", db)
    assert [read(host, path) for path in ("src/index.ts", "web/README.md", "README.md")] == [[], [], [readme]]


def test_what_does_not_stand_here_is_left_out(j, db):
    about = {"files": ["src/auth.py"]}
    j.log("Looked at it", **about)
    j.forget(j.log("Wrong", type="decision", **about)["ref"])
    j.log("Use sessions", replaces=j.log("Use tokens", type="decision", **about)["ref"])
    failing = j.learn("Retry twice", "signing fails", **about)["ref"]
    for _ in range(8):
        j.outcome("failure", refs=[failing])
    with Journal(db, project="other") as other:
        other.learn("Mind the salt", "hashing", scope="global", **about)
    assert read(Host("claude", db), "src/auth.py") == []


def test_the_model_is_not_told_what_it_has_just_logged(j, db):
    host, result = Host("claude", db), j.log("Sign with RS256", type="decision", files=["src/auth.py"])
    host.send("PostToolUse", tool_name="mcp__journal__journal_log", tool_response=json.dumps(result))
    assert read(host, "src/auth.py") == []


def test_reading_a_guarded_file_brings_its_rule(j, db):
    rule = j.rule("Never edit the web client", paths=["web/**"])["ref"]
    host = Host("claude", db)
    assert [read(host, path) for path in ("src/auth.py", "web/index.ts", "web/README.md")] == [[], [rule], []]
