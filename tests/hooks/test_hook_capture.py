"""What hooks store: checkpoints, summaries and failed commands."""

from pathlib import Path

import pytest
from host_events import Host, captured, learn, log
from support import git, repository

from journal.hooks import error_log, failures
from journal.records import captured as stored

HOSTS = ("claude", "codex", "gemini")
NO_YAML = "Traceback (most recent call last):\n  File \"app.py\", line 3\nModuleNotFoundError: No module named 'yaml'"


@pytest.fixture(autouse=True)
def no_hook_failed(db):
    yield
    assert error_log.recent(str(db)) == []


@pytest.fixture
def claude(db):
    return Host("claude", db)


@pytest.mark.parametrize("name", HOSTS)
def test_an_agent_that_never_called_a_tool_wakes_up_to_its_work(j, db, name):
    commit = git(repository(Path.cwd()), "rev-parse", "HEAD")
    host = Host(name, db)
    for request, file, answer in (
        ("Draft the basket", "a.py", "Drafted."),
        ("Add coupons", "src/b.py", "Tax is next."),
    ):
        assert (host.prompt(request), host.edit(file), host.stop(answer)) == (None, None, None)
    (checkpoint,) = captured(j, "checkpoint")
    assert checkpoint["text"].splitlines() == [
        "Last request: Add coupons",
        "Last answer: Tax is next.",
        "Files edited: src/b.py, a.py",
        f"Git: main at {commit[:10]}",
    ]
    digest = Host(name, db, "two").start()
    assert "Add coupons" in digest
    assert "Tax is next." in digest
    assert j.call("journal_list", {"kind": "session"})["total"] == 0


def test_a_go_ahead_loses_neither_the_request_nor_the_last_sessions_checkpoint(j, db, claude):
    claude.prompt("Add coupons")
    claude.prompt("ok, continue")
    claude.stop("Half done.")
    second = Host("claude", db, "two")
    second.prompt("keep going please")
    (first,) = captured(j, "checkpoint")
    assert "Last request: Add coupons" in first["text"]
    second.stop("Nearly there.")
    newest = captured(j, "checkpoint")[0]
    assert "Add coupons" in newest["text"]
    assert first["ref"] in newest["text"]


def test_what_a_host_adds_to_a_prompt_is_not_the_request(j, db, claude):
    Host("gemini", db).prompt("<hook_context># Journal of shop</hook_context>\n\nAdd coupons")
    claude.prompt("<task-notification>The build ended</task-notification>")
    assert [event["text"] for event in captured(j, "checkpoint")] == ["Last request: Add coupons"]


def test_an_update_moves_the_checkpoint_to_now(j, db, claude):
    claude.prompt("Add coupons")
    Host("claude", db, "two").prompt("Fix the footer")
    claude.stop("Done with coupons.")
    assert "coupons" in captured(j, "checkpoint")[0]["text"]


def test_a_long_answer_keeps_its_opening_and_its_close(j, claude):
    claude.stop("Built the basket. " + "filler " * 100_000 + "Tax is next.")
    (checkpoint,) = captured(j, "checkpoint")
    assert "Built the basket." in checkpoint["text"]
    assert "Tax is next." in checkpoint["text"]
    assert checkpoint["total"] < 1500


def test_a_forgotten_checkpoint_stays_forgotten_and_a_new_one_starts(j, claude):
    claude.prompt("Something private")
    j.call("journal_forget", {"ref": captured(j, "checkpoint")[0]["ref"]})
    claude.stop("Carried on.")
    assert [event["text"] for event in captured(j, "checkpoint")] == ["Last answer: Carried on."]


def test_a_compactions_summary_is_kept(j, claude):
    summary = "<analysis>musing</analysis>\n<summary>\nThe basket works; coupons remain.\n</summary>"
    for _ in range(2):
        assert claude.send("PostCompact", compact_summary=summary) is None
    assert [event["text"] for event in captured(j, "summary")] == ["The basket works; coupons remain."]


def test_automatic_records_are_bounded_and_spare_deliberate_ones_and_known_fixes(j, db, claude, monkeypatch):
    monkeypatch.setattr(stored, "KEPT", dict.fromkeys(stored.KEPT, 4))
    mine = log(j, "Basket done", "checkpoint")
    claude.run("python app.py", NO_YAML, 1)
    claude.run("python app.py")
    for letter in "abcdefg":
        host = Host("claude", db, letter)
        host.prompt(f"task {letter}x")
        host.send("PostCompact", compact_summary=letter)
        host.run(f"make {letter}", "", 2)
    assert [len(captured(j, event_type)) for event_type in ("checkpoint", "summary", "error")] == [4, 4, 4]
    assert "yaml" in captured(j, "error")[-1]["text"]
    assert j.call("journal_read", {"ref": mine})["text"] == "Basket done"


def test_capture_can_be_turned_off_while_injection_goes_on(j, claude, monkeypatch):
    lesson = learn(j, "Install pyyaml", "No module named yaml")
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    claude.prompt("Add coupons")
    claude.edit("a.py")
    claude.stop("Done.")
    claude.send("PostCompact", compact_summary="All of it")
    assert lesson in claude.run("python app.py", NO_YAML, 1)
    assert j.call("journal_list", {"kind": "event"})["total"] == 0


@pytest.mark.parametrize("padding", [0, 185, 485, 15_990, 100_000])
def test_credentials_reach_no_file_even_across_a_cut(db, claude, padding):
    text = "x " * (padding // 2) + "PASSWORD=Zq8hunterTwo99 " + "y " * (padding // 2)
    claude.prompt(text)
    claude.stop(text)
    claude.send("PostCompact", compact_summary=text)
    claude.run(f"deploy {text}", f"error: {text}", 1)
    claude.run(f"export {text}")
    assert not any(b"Zq8" in file.read_bytes() or b"Two99" in file.read_bytes() for file in db.parent.glob("*.db*"))


def test_lone_surrogates_and_controls_are_stored_harmlessly(j, claude):
    claude.prompt("half \ud83d emoji\0 \x1b[31mred")
    claude.edit("odd\udcff.py")
    assert captured(j, "checkpoint")[0]["text"] == "Last request: half \ufffd emoji red\nFiles edited: odd\ufffd.py"


@pytest.mark.parametrize("name", HOSTS)
def test_an_error_learns_its_fix_and_brings_it_back(j, db, name):
    host = Host(name, db)
    assert host.run("python app.py", NO_YAML, 1) is None
    host.run("cat requirements.txt | grep yaml", "")
    host.edit("requirements.txt")
    host.run("pip install pyyaml", "Successfully installed")
    noted = log(j, "The package is named differently from its import")
    host.run("python app.py 2>&1 | tail -5", "started")
    later = Host(name, db, "two")
    context = later.run("python worker.py", NO_YAML.replace("line 3", "line 9"), 1)
    assert all(part in context for part in ("requirements.txt", "pip install pyyaml", noted, "named differently"))
    assert "cat " not in context
    assert later.run("python worker.py", NO_YAML, 1) is None
    (error,) = captured(j, "error")
    assert "3 times" in error["text"]


def test_a_lesson_comes_with_its_error_even_after_the_digest_had_it(j, claude):
    lesson = learn(j, "Install pyyaml, not yaml", "ModuleNotFoundError: No module named 'yaml'")
    assert lesson in claude.start()
    assert claude.run("make", "error: linker `cc` not found", 2) is None
    assert claude.run("python b.py", "ModuleNotFoundError: No module named 'requests'", 1) is None
    assert lesson in claude.run("python app.py", NO_YAML, 1)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("src/a.ts(12,5): error TS2345: Bad argument type", "src/a.ts(40,1): error TS2345: Bad argument type", True),
        ("Error: worker 812 died after 3.2s at 0x7f3a", "Error: worker 9914 died after 11s at 0x55d0", True),
        ("OSError: cannot lock /tmp/tmpab3x/db file", "OSError: cannot lock /tmp/tmpzz9q/db file", True),
        ("12:00:01 fatal: pool is closed now", "2026-01-05T09:10:11Z fatal: pool is closed now", True),
        ("FAILED t.py::test_a - boom\n1 failed in 2s", "FAILED t.py::test_a - boom\n1 failed, 3 passed in 9s", True),
        ("FAILED t.py::test_a - boom", "FAILED t.py::test_b - boom", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: the server answered 404", "Error: the server answered 503", False),
        ("KeyError: 'price'", "KeyError: 'name'", False),
    ],
)
def test_repeats_fold_and_different_errors_do_not(j, claude, one, other, is_same):
    claude.run("make check", one, 1)
    claude.run("make check", other, 1)
    assert len(captured(j, "error")) == (1 if is_same else 2)


def test_a_failure_is_logged_briefly(j, claude):
    claude.run("make " + "x" * 5000, "compiling\n" * 200_000 + "error: the linker ran out of memory\nbye", 2)
    (error,) = captured(j, "error")
    assert error["text"].endswith("failed with status 2:\nerror: the linker ran out of memory")
    assert error["total"] < 400


@pytest.mark.parametrize("name", HOSTS)
def test_what_is_no_failure_is_not_logged(j, db, name):
    host = Host(name, db)
    host.run("grep -r coupon src", "", 1)
    host.run("git diff --exit-code", "-old\n+new", 1)
    host.run("cat old.log | tail", NO_YAML)
    host.run("./report", "Exit Code: 3\nerror: only quoted\nall good")
    host.run("sleep 99; make", "", 130, is_interrupt=True)
    assert captured(j, "error") == []


def test_without_a_status_the_output_decides(j, db, claude):
    for command, output in (("python app.py", NO_YAML), ("pytest", "3 passed, 0 errors"), ("cat log", "error: old")):
        Host("codex", db).send("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output)
    claude.run("pytest 2>&1 | tail -3", "FAILED t.py::test_tax - assert 1 == 2")
    assert [error["text"].split("`")[1] for error in captured(j, "error")] == ["pytest 2>&1 | tail -3", "python app.py"]


def test_a_fix_names_what_was_written_meanwhile():
    fix = {"files": ["a.py"], "commands": ["make"], "notes": ["e-1", "l-2"]}
    assert failures.fix_of({"fix": fix}) == "It passed after editing a.py; running `make`. Written meanwhile: e-1, l-2."
