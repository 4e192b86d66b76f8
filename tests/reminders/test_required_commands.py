"""A guard that requires a command is silent once that has passed since the last edit."""

import json
import os
from pathlib import Path

import pytest
from guarding import attempt
from host_events import Host
from support import command, git, refused, repository

from journal import Journal

PR = "gh pr create --fill"


@pytest.fixture
def host(j, db):
    j.rule("Verify before a pull request", commands=["gh pr create"], requires=["bun verify"])
    host = Host("claude", db)
    host.prompt("Fix the cart")
    host.edit("cart.ts")
    return host


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_it_stops_until_a_pass_and_again_after_an_edit_or_a_failure(host, db, name):
    host = Host(name, db, "two")
    host.prompt("Open a pull request")
    assert 'First "bun verify" must pass, and it has not passed since the last edit ("cart.ts")' in attempt(host, PR)
    host.run("bun verify", "error: 2 tests failed", 1)
    assert "it failed when it last ran" in attempt(host, PR)
    host.run("bun verify")
    assert attempt(host, PR) is None
    assert attempt(Host(name, db, "three"), PR) is None
    host.edit("cart.ts")
    assert "since the last edit" in attempt(host, PR)


@pytest.mark.parametrize(
    ("line", "output", "status", "counts"),
    [
        ("bun run verify", "", 0, True),
        ("cd . && CI=1 timeout 600 bun verify 2>&1 | tail -20", "12 pass\n0 fail", 0, True),
        ("bun verify 2>&1 | tail -3", "done", 0, True),
        ("bun verify > /tmp/log 2>&1", "", 0, True),
        ("bun verify && git commit -m x", "nothing to commit, working tree clean", 1, True),
        ("bun verify 2>&1 | tail -20", '3 fail\nerror: script "verify" exited with code 1', 0, False),
        ("bun verify > /tmp/log 2>&1; echo finished", "finished", 0, False),
        ("bun verify &", "", 0, False),
        ("bun verify --help", "", 0, False),
        ("echo bun verify", "bun verify", 0, False),
        ("bun verify && sed -i s/a/b/ cart.ts", "", 0, False),
        ("bun test", "", 0, False),
    ],
)
def test_which_runs_count_as_a_pass(host, line, output, status, counts):
    host.run(line, output, status)
    assert (attempt(host, PR) is None) == counts


@pytest.mark.parametrize(
    ("line", "is_silent"),
    [
        (f"bun verify && {PR}", True),
        (f"bun run verify 2>&1 && git add -A && git commit -m x && git push | cat && {PR}", True),
        (f'bun verify && {PR} --body "$(cat /tmp/body)"', True),
        (f"set -euo pipefail\nbun verify | tail\n{PR}", True),
        (f"bash -c 'bun verify && {PR}'", True),
        (f"bun verify; {PR}", False),
        (f"bun verify || {PR}", False),
        (f"bun verify | tail && {PR}", False),
        (f"bun verify && git push; {PR}", False),
        (f"{PR} && bun verify", False),
        (f"bun verify && echo x >> cart.ts && {PR}", False),
    ],
)
def test_a_line_may_run_the_required_command_itself(host, line, is_silent):
    assert (attempt(host, line) is None) == is_silent


@pytest.mark.parametrize(("output", "counts"), [("12 pass\n0 fail", True), ("built", True), ("2 fail", False)])
def test_a_host_that_gives_no_status_is_judged_by_the_output(host, db, output, counts):
    Host("codex", db).send("PostToolUse", tool_name="Bash", tool_input={"command": "bun verify"}, tool_response=output)
    assert (attempt(host, PR) is None) == counts


def test_all_are_needed_and_a_part_of_the_tests_is_not_enough(j, db):
    j.rule("Check first", commands=["git push"], requires=["pytest && pnpm changeset"])
    host = Host("claude", db)
    host.run("pytest tests/test_cart.py")
    host.run("pnpm run changeset")
    reason = attempt(host, "git push")
    assert '"pytest" must pass' in reason and "changeset" not in reason
    host.run("uv run pytest -q")
    assert attempt(Host("claude", db, "two"), "git push") is None


def test_a_commit_is_no_edit_but_one_by_hand_is_and_each_worktree_is_its_own(db, tmp_path, monkeypatch):
    shop = repository(tmp_path / "shop")
    Path("cart.ts").write_text("a")
    with Journal(db) as j:
        j.rule("Verify first", commands=["gh pr create"], requires=["bun verify"])
    host = Host("claude", db)
    host.run("bun verify")
    for words in (("checkout", "-b", "cart"), ("add", "."), ("commit", "-m", "Cart"), ("worktree", "add", "../other")):
        git(shop, *words)
    host.run("git checkout -b cart && git commit -am Cart")
    assert attempt(host, PR) is None
    Path("cart.ts").write_text("b")
    assert '("cart.ts")' in attempt(host, PR)
    host.run("bun verify")
    monkeypatch.chdir(tmp_path / "other")
    assert "no pass of it is known in this worktree" in attempt(Host("claude", db, "two"), PR)


def test_the_user_sees_a_stop_and_an_override_and_stats_counts_them(host, db):
    def told():
        reply = host.reply_to("PreToolUse", tool_name="Bash", tool_input={"command": PR})
        return reply and reply["systemMessage"]

    assert told().startswith('The journal stopped a call: "Verify before a pull request" (r-')
    assert "let a repeated call through" in told()
    host.run("bun verify")
    assert told() is None
    (rule,) = json.loads(command("--db", db, "stats", "--json").stdout)["rules"]
    assert (rule["stopped"], rule["overridden"], rule["kept"]) == (1, 1, 1)
    assert "stopped 1 call, kept 1 time, overridden 1 time" in command("--db", db, "stats").stdout


def test_the_user_sees_a_reminder_in_one_line(j, db):
    ref = j.log("Keep patch.py,\nbecause upstream wants it", type="decision", files=["patch.py"])["ref"]
    Path("patch.py").write_text("")
    reply = Host("claude", db).reply_to(
        "PostToolUse", tool_name="Read", tool_input={"file_path": os.path.abspath("patch.py")}
    )
    assert reply["systemMessage"] == (
        f'The journal reminded the agent about a file: "Keep patch.py, because upstream wants it" ({ref})'
    )


def test_it_travels_in_a_shared_file(db, tmp_path):
    repository(tmp_path / "shop")
    with Journal(db) as j:
        j.share(j.rule("Verify first", commands=["gh pr create"], requires=["bun verify"])["ref"])
    with Journal(tmp_path / "teammate.db") as other:
        other.accept_shared()
    host = Host("claude", tmp_path / "teammate.db")
    assert attempt(host, f"bun verify && {PR}") is None
    assert '"bun verify" must pass' in attempt(host, PR)


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ({"requires": ["make test"]}, "needs the 'commands' or 'paths'"),
        ({"commands": ["git push"], "requires": ["make a || make b"]}, "is a command"),
        ({"commands": ["git push"], "requires": ["git status"]}, "only looks"),
    ],
)
def test_a_requirement_that_could_never_be_met_is_refused(j, guard, cause):
    with refused("invalid_argument", cause):
        j.rule("Check first", **guard)
