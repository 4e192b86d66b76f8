"""A guard stops the first matching call in a context, and nothing else."""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from guarding import SHELLS, attempt
from host_events import Host
from support import command, git

from journal import Journal


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")


@pytest.fixture
def j(db, repository):
    with Journal(db) as journal:
        yield journal


@pytest.mark.parametrize("name", SHELLS)
def test_the_first_call_is_denied_with_the_rule_and_a_repeat_goes_through(j, db, name):
    push = j.rule("Ask before pushing", commands=["git push"])["ref"]
    j.rule("Never edit vendored code", paths=["vendor/**"])
    host = Host(name, db)
    assert attempt(host, "git status") is None
    assert attempt(host, edit="src/a.py") is None
    reason = attempt(host, "git push")
    assert push in reason and '"Ask before pushing"' in reason and "vendored" not in reason
    assert attempt(host, "git push") is None
    assert attempt(host, "git push origin main") is None
    assert "vendored" in attempt(host, edit="vendor/lib/a.py")
    assert attempt(host, edit="vendor/lib/a.py") is None


@pytest.mark.parametrize(
    ("start", "stopped", "passed"),
    [
        (
            "git push",
            [
                *("make && git -C x push", "cd x; git push -u origin HEAD 2>&1 | tail", "(git push)", "a |\ngit push"),
                *("GIT_TRACE=1 /usr/bin/git push", "sudo -u bob git push", "timeout 60 git push", "rtk git push"),
                *("bash -lc 'make; git push'", 'echo "$(git push)"', "echo `git push`", "if git push; then :; fi"),
                *("git -c a=b --no-pager push", "'git' \"push\"", "git \\\n push", "eval git push", "{ git push; }"),
                *("ls | xargs -n 1 git push", "for r in a b; do git push $r; done", "env -i A=1 git push"),
            ],
            [
                *('echo "git push"', "echo git push", "git stash push", "git commit -m push", "git pushy", "git"),
                *("# git push", "cat <<EOF\ngit push\nEOF", "echo '$(git push)'", "grep 'git push' a", "legit push"),
                *("git commit -m \"$(cat <<'EOF'\nRun `git push`\nEOF\n)\"", "sudo echo git push", "", "'", "$("),
            ],
        ),
        ("git push --force", ["git push origin main --force"], ["git push", "git push --force-with-lease"]),
        ("rm -rf", ["rm -fr a", "rm -r -f a", "rm -rfv a"], ["rm -r a", "rm a"]),
        ("sudo", ["sudo make install", "a && sudo -n b"], ["make install", "man sudo"]),
        (
            "pip install",
            ["python3 -m pip install a", "uv run pip install a", "mise exec -- pip install a"],
            ["pip list", "command -v pip install"],
        ),
        ("npm publish:*", ["npm publish --tag next"], ["npm run publish"]),
    ],
)
def test_commands_match_as_a_shell_splits_them(j, db, start, stopped, passed):
    j.rule("Ask first", commands=[start])
    assert [line for line in stopped + passed if attempt(Host("claude", db, line or "empty"), line)] == stopped


@pytest.mark.parametrize(
    ("glob", "stopped", "passed"),
    [
        ("vendor/**", ["vendor/a", "src/../vendor/b/c"], ["src/vendor/a", "vendors/a", "../vendor/a"]),
        ("*.lock", ["a.lock", "web/b.lock"], ["a.lock.txt"]),
        ("./a.py", ["a.py"], ["src/a.py"]),
        ("/dist", ["dist/a.js"], ["web/dist/a.js"]),
        ("migrations/", ["db/migrations/1.sql"], ["migrations.py"]),
        ("src/*.{ts,tsx}", ["src/a.ts", "src/a.tsx"], ["src/b/a.ts", "src/a.js"]),
        ("app/[id]/**", ["app/[id]/page.ts"], ["app/page.ts"]),
        ("~/.ssh/**", ["~/.ssh/config"], [".ssh/config"]),
    ],
)
def test_paths_match_from_the_projects_top(j, db, glob, stopped, passed):
    j.rule("Leave it", paths=[glob])
    assert [path for path in stopped + passed if attempt(Host("claude", db, path), edit=path)] == stopped


def test_a_command_that_shows_that_it_changes_a_guarded_file_is_stopped(j, db):
    j.rule("Leave it", paths=[os.path.abspath("vendor") + "/**"])
    stopped = ["echo a > vendor/a", "cd vendor && sed -i s/a/b/ x.py", "rm -rf vendor", "rm vendor/*"]
    passed = ["cat vendor/a", "cp vendor/a b"]
    assert [line for line in stopped + passed if attempt(Host("claude", db, line), line)] == stopped


def test_one_denial_gives_every_rule_so_that_the_repeat_runs(j, db):
    for number in range(10):
        j.rule(f"Rule {number} " + "\U0001f600" * 1900, commands=["git push"])
    host = Host("codex", db)
    assert len(attempt(host, "git push").encode()) < 10_000
    assert attempt(host, "git push") is None


def test_each_context_is_stopped_once_and_again_after_a_compaction(j, db):
    j.rule("Ask first", commands=["git push"])
    host = Host("claude", db)
    assert attempt(host, "git push") and attempt(host, "git push", agent_id="a1")
    assert attempt(Host("claude", db, "two"), "git push")
    host.start("resume")
    assert attempt(host, "git push") is None
    host.start("compact")
    assert attempt(host, "git push")
    assert attempt(host, "git push", agent_id="a1") is None


def test_a_locked_or_read_only_journal_still_stops_once(j, db):
    j.rule("Ask first", commands=["git push"])
    with closing(sqlite3.connect(db, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        for host in (Host("claude", db), Host("claude", db, "two", "--read-only")):
            assert [bool(attempt(host, "git push")) for _ in range(2)] == [True, False]


def test_a_guard_stops_though_its_folder_cannot_be_written(j, db, tmp_path, monkeypatch):
    j.rule("Ask first", commands=["git push"])
    host, blocked = Host("claude", db), tmp_path / f"{db.name}-guards"
    blocked.touch()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "home"))
    for _ in range(2):
        assert [bool(attempt(host, "git push")) for _ in range(2)] == [True, False]
        host.start("compact")
    monkeypatch.setenv("TMPDIR", str(blocked))
    assert all("A repeat will be stopped too" in attempt(host, "git push") for _ in range(2))


def test_a_reworded_rule_guards_what_it_did_unless_that_is_given_anew(j, db):
    def reword(ref, text, *options):
        new = command("rule", "add", text, "--replaces", ref, *options, "--db", db).stdout.strip()
        host = Host("claude", db, text)
        calls = [{"command": "git push"}, {"command": "make"}, {"edit": "a.lock"}]
        return new, [bool(attempt(Host("claude", db, f"{host.session}{call}"), **call)) for call in calls]

    ref, stopped = reword(j.rule("Ask first", commands=["git push"], paths=["*.lock"])["ref"], "Ask me first")
    assert stopped == [True, False, True]
    ref, stopped = reword(ref, "Ask before building", "--command", "make")
    assert stopped == [False, True, True]
    assert reword(ref, "Use your judgement", "--no-guard")[1] == [False, False, False]


def test_only_this_projects_and_global_rules_that_stand_guard(j, db):
    with Journal(db, project="other") as other:
        other.rule("Theirs", commands=["make"])
        other.rule("Everywhere", commands=["curl"], scope="global")
    j.forget(j.rule("Forgotten", commands=["npm"])["ref"])
    j.rule("Pushing is fine now", commands=[], replaces=j.rule("Ask first", commands=["git push"])["ref"])
    host = Host("claude", db)
    assert attempt(host, "make; npm i; git push") is None
    j.off()
    assert attempt(host, "curl x") is None
    j.off(capture=True)
    assert "Everywhere" in attempt(host, "curl x")


def test_a_subagent_starts_with_the_rules_and_with_nothing_where_there_are_none(j, db):
    host = Host("claude", db)
    j.log("Sign with RS256", type="decision")
    assert host.send("SubagentStart", agent_id="a1") is None
    j.rule("Write in British English")
    digest = host.send("SubagentStart", agent_id="a2")
    assert "Write in British English" in digest and "RS256" not in digest


def test_a_resumed_conversation_gets_a_new_rule_first(j, db):
    host = Host("claude", db)
    j.rule("The old rule")
    host.start()
    j.rule("The new rule")
    j.log("Sign with RS256", type="decision")
    news = host.start("resume")
    assert news.index("The new rule") < news.index("RS256") and "The old rule" not in news


def test_a_new_guard_is_tried_on_the_captured_past(j, db):
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
    for name, commands in {"a": ["git -C . push", "git push -f"], "b": ["make && git push"], "c": ["git pull"]}.items():
        host = Host("claude", db, name)
        for line in commands:
            host.prompt(f"Do step {len(line)}")
            host.run(f"{line}; gh auth {secret}")
    host.edit("vendor/a.py")
    assert j.rule("Ask first", commands=["git push"])["past"] == {"conversations": 3, "stopped": 2, "exchanges": 3}
    assert j.rule("Leave it", paths=["vendor/**"])["past"] == {"conversations": 3, "stopped": 1, "exchanges": 1}
    j.export("all.jsonl")
    with open("all.jsonl") as exported:
        assert secret not in exported.read()


def stops(db, line, conversation=None, **fields):
    host = Host("claude", db, conversation or line)
    return host.reply_to("PreToolUse", tool_name="Bash", tool_input={"command": line}, **fields) is not None


def test_a_path_guard_sees_through_wrappers_folders_parents_and_worktrees(j, db, tmp_path):
    git(Path.cwd(), "commit", "--allow-empty", "-m", "Start"), git(Path.cwd(), "worktree", "add", tmp_path / "task")
    j.rule("Never edit vendored code", paths=["lib/vendor/**"])
    stopped = ["/bin/rm lib/vendor/a", "timeout 5 rm lib/vendor/a", "bash -c 'cd lib && rm vendor/a'", "rm -r lib"]
    stopped += ["rm -rf lib/ven*", "git restore .", "(cd src; ls); rm lib/vendor/a", f"rm {tmp_path}/task/lib/vendor/a"]
    passed = [
        "(cd lib/vendor && ls); echo > notes.md",
        "rm lib/a",
        "git rm --dry-run lib/vendor/a",
        "rm /tmp/lib/vendor/a",
    ]
    assert [line for line in stopped + passed if stops(db, line)] == stopped


def test_a_preview_does_not_spend_the_stop(j, db):
    j.rule("Ask first", commands=["git push", "terraform plan"])
    assert [stops(db, line, "one") for line in ("git push --dry-run", "git push", "git push")] == [False, True, False]
    assert stops(db, "terraform plan")
