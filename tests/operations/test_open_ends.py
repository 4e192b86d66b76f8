"""What later work has followed is no longer open, in the recap, the report and the digest alike."""

from pathlib import Path

import pytest
from host_events import Host
from pages import parse
from support import command, git, repository

from journal import Journal

ORIGIN = "https://example.invalid/shop.git"


@pytest.fixture
def left_open(db):
    """A conversation on the branch csv that ends with a failing test, an open plan and a question."""
    git(repository(Path.cwd(), ORIGIN), "switch", "-c", "csv")
    host = Host("claude", db, "first")
    host.prompt("Write an importer for the bank's CSV files, with tests")
    host.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": [{"content": "Parse", "status": "pending"}]})
    host.run("pytest", "ImportError: no module named ledger", 1)
    host.stop("It does not import yet. May I push csv?")
    return host


def finish(host, request="Finish the importer for the bank's CSV files, please"):
    host.prompt(request)
    host.edit("importer.py")
    host.stop("Importer done, 4 tests pass.")


def still_open(db):
    """Return the recap's headings on what is open, the report's, and whether the digest has the failure."""
    with Journal(db) as j:
        recap = [heading for heading in j.recap().sections if heading in ("Still failing", "Left to do")]
        is_in_digest = "Still failing" in j.resume()["text"]
    return recap, parse(command("report", "-o", "-", "--db", db).stdout).texts("#needs .concern h3"), is_in_digest


ALL_OPEN = (["Still failing", "Left to do"], ["Still failing 1", "Questions for you 1", "Unfinished plans 1"], True)


def test_the_next_conversation_in_the_same_place_settles_it(left_open, db):
    Host("claude", db, "interrupted").prompt("Also skip the rows that have no amount")
    assert "Requests with no answer 1" in still_open(db)[1]
    finish(Host("claude", db, "next"))
    assert still_open(db) == ([], [], False)


def test_so_does_another_machines_work_on_the_branch(left_open, db, tmp_path, monkeypatch):
    git(tmp_path, "clone", "shop", "desk/shop")
    git(tmp_path / "desk/shop", "remote", "set-url", "origin", ORIGIN)
    assert still_open(db) == ALL_OPEN
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "desk/shop")
        finish(Host("claude", db, "desk"))
    recap = command("recap", "--db", db).stdout
    assert "Write an importer" in recap and "Importer done" in recap
    assert still_open(db) == ([], [], False)


def test_work_on_another_branch_settles_nothing(left_open, db, tmp_path, monkeypatch):
    git(Path.cwd(), "worktree", "add", tmp_path / "side", "main")
    monkeypatch.chdir(tmp_path / "side")
    finish(Host("claude", db, "other"), "Round the invoice totals only once, at the very end")
    assert still_open(db)[:2] == ALL_OPEN[:2]
    monkeypatch.chdir(tmp_path / "shop")
    assert still_open(db) == ALL_OPEN


def test_a_scripted_run_that_failed_in_the_night_is_reported(db, monkeypatch):
    finish(Host("claude", db, "evening"))
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    night = Host("claude", db, "night")
    night.prompt("Upgrade the dependencies and run the tests")
    night.run("pytest", "ImportError: no module named ledger", 1)
    night.stop("The tests fail.")
    assert still_open(db) == (["Still failing"], ["Still failing 1"], False)


def test_a_go_ahead_is_no_piece_of_work(j, db):
    finish(Host("claude", db, "next"), "ok, continue")
    Host("claude", db, "idle").prompt("thanks")
    finish(Host("claude", db, "short"), "銀行のCSVを取り込む機能を書いて")
    done = [(entry.text, entry.points) for entry in j.recap().sections["Done"]]
    assert done == [
        ("Importer done, 4 tests pass. (1 file)", ()),
        ("Asked: 銀行のCSVを取り込む機能を書いて (1 file)", ("Importer done, 4 tests pass.",)),
    ]
