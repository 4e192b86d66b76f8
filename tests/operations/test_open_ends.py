"""What is open is the same in the recap, the report, `review` and the digest."""

import re
import shlex
from pathlib import Path

import past
import pytest
from host_events import Host
from hypothesis import given, settings
from hypothesis import strategies as st
from pages import parse
from support import command, git, repository

from journal import Journal
from journal.operations.reading import View
from journal.report.page import render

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


ONLY_FAILING = (["Still failing"], ["Still failing 1"], True)


def test_later_work_on_its_subject_settles_all_but_the_check(left_open, db):
    Host("claude", db, "interrupted").prompt("The importer should skip the bank's rows that have no amount")
    assert "Requests with no answer 1" in still_open(db)[1]
    finish(next_one := Host("claude", db, "next"))
    assert still_open(db) == ONLY_FAILING
    next_one.run("pytest -q", "4 passed")
    assert still_open(db) == ([], [], False)


def test_other_work_in_the_same_place_settles_nothing(left_open, db):
    other = Host("claude", db, "other")
    other.prompt("Fix the spelling in the README"), other.edit("README.md"), other.stop("Spelling fixed.")
    assert still_open(db) == ALL_OPEN
    assert "not run since a change" in command("recap", "--db", db).stdout


@pytest.mark.parametrize(
    ("request_", "is_sequel"),
    [("Fix the README typo", False), ("fix typos", False), ("yes, go ahead", True), ("weiter", True), ("继续", True)],
)
def test_a_short_request_settles_things_only_if_it_says_to_go_on(left_open, db, request_, is_sequel):
    finish(Host("claude", db, "next"), request_)
    assert still_open(db) == (ONLY_FAILING if is_sequel else ALL_OPEN)


def test_a_greeting_answers_no_question(left_open, db):
    (other := Host("claude", db, "next")).prompt("hi"), other.stop("Hello.")
    assert still_open(db) == ALL_OPEN


@pytest.mark.parametrize(("request_", "concerns"), [("Fix the login bug", ["unanswered"]), ("ok, thanks", [])])
def test_a_short_task_needs_an_answer_too(j, db, request_, concerns):
    Host("claude", db).prompt(request_)
    assert [item.concern for item in j.review()] == concerns


def test_only_a_checkpoint_on_its_branch_overtakes_a_plan(left_open, j):
    for branch, is_open in (("main", True), ("csv", False)):
        git(Path.cwd(), "switch", branch)
        j.log("All is in place", type="checkpoint")
        assert ("plan" in [item.concern for item in j.review()]) == is_open


@pytest.mark.parametrize("change", ["move", "rename"])
def test_a_failure_follows_a_moved_repository_and_a_renamed_branch(left_open, db, tmp_path, monkeypatch, change):
    if change == "move":
        monkeypatch.chdir(Path.cwd().rename(tmp_path / "moved"))
    else:
        git(Path.cwd(), "branch", "-m", "bank")
        git(Path.cwd(), "switch", "main")
        assert still_open(db) == (*ALL_OPEN[:2], False)
        git(Path.cwd(), "switch", "bank")
    assert still_open(db) == ALL_OPEN
    left_open.run("pytest -q", "4 passed")
    recap, _, is_in_digest = still_open(db)
    assert "Still failing" not in recap and not is_in_digest


def test_a_failure_on_no_branch_lasts_until_it_passes_in_that_worktree(j, db):
    git(repository(Path.cwd()), "switch", "--detach")
    finish(host := Host("claude", db))
    host.run("pytest", "ImportError: no module named ledger", 1)
    git(Path.cwd(), "switch", "main")
    assert still_open(db) == ONLY_FAILING
    host.prompt("again"), host.run("pytest -q", "4 passed")
    assert still_open(db) == ([], [], False) and j.doctor().ok
    j.forget(j.conversations()[0].exchanges[-1].ref)
    assert still_open(db) == ONLY_FAILING and j.doctor().ok


def test_a_pass_in_another_worktree_or_on_another_branch_ends_nothing(left_open, db, tmp_path):
    git(Path.cwd(), "worktree", "add", "-f", tmp_path / "side", "csv")
    left_open.run(f"cd {tmp_path / 'side'} && pytest", "4 passed")
    Host("claude", db, "side").run("pytest", "4 passed", cwd=str(tmp_path / "side"))
    git(Path.cwd(), "switch", "main")
    left_open.run("pytest", "4 passed")
    git(Path.cwd(), "switch", "--ignore-other-worktrees", "csv")
    assert "Still failing" in still_open(db)[0] and still_open(db)[2]


def test_all_is_over_when_its_branch_is_gone(left_open, db):
    git(Path.cwd(), "switch", "main")
    assert still_open(db)[:2] == ALL_OPEN[:2]
    git(Path.cwd(), "branch", "-D", "csv")
    assert still_open(db) == ([], [], False)


def test_each_dismissal_takes_only_its_own_item_and_can_be_undone(left_open, j):
    def run(*words):
        assert command(*words).returncode == 0
        return [item.concern for item in j.review()]

    check, question = (shlex.split(item.remedies[0].command)[1:] for item in j.review()[:2])
    assert run(*question) == ["failing", "plan"]
    assert run(*check) == ["plan"]
    assert run(*question, "--undo") == ["question", "plan"]
    assert run(*check, "--undo") == ["failing", "question", "plan"]
    assert "was dismissed" in command(*check, "--undo").stderr
    whole = [word for word in question if word != "--keep-checks"]
    assert run(*whole) == ["plan"]
    assert run(*whole, "--undo") == ["failing", "question", "plan"]


def test_each_remedy_of_a_review_settles_its_item(left_open, j, db):
    left_open.run("make lint", "error: unused variable", 2)
    while items := j.review():
        assert command(*shlex.split(items[0].remedies[0].command)[1:]).returncode == 0
        assert [item.lines for item in j.review()] == [item.lines for item in items[1:]]
    assert still_open(db) == ([], [], False)
    left_open.prompt("again"), left_open.run("pytest", "ImportError: no module named ledger", 1)
    assert still_open(db)[2]


def test_forgetting_the_turn_that_passed_opens_the_failure_again(left_open, j, db):
    left_open.prompt("again"), left_open.run("pytest", "4 passed"), left_open.stop("Green.")
    j.forget(ref := j.conversations()[0].exchanges[-1].ref)
    assert still_open(db)[2]
    j.forget(ref, restore=True)
    assert not still_open(db)[2] and j.doctor().ok


def test_a_turn_belongs_to_each_period_that_it_overlaps(j):
    talk = past.Claude().user("Port the importer to the new queue")
    talk.minute = 600
    talk.agent("The importer is ported.")
    j.backfill()
    for since, until, is_in in ((300, 700, True), (0, 10, True), (602, 700, False)):
        period = {"since": past.stamp(since), "until": past.stamp(until)}
        found = (
            j.recap(**period).sections,
            j.list("event", type="exchange", **period)["results"],
            j.conversations(**period),
        )
        assert list(map(bool, found)) == [is_in] * 3


CHECKS = ("pytest", "pytest t/a.py", "make lint")
ACTIONS = st.tuples(
    st.sampled_from("abc"),
    st.sampled_from(["ask", "answer", "edit", "plan", "tick", "switch", "forget", *CHECKS, *CHECKS]),
    st.booleans(),
)


@settings(max_examples=25)
@given(actions=st.lists(ACTIONS, min_size=6, max_size=16))
def test_every_reader_agrees_on_what_is_open_and_the_tables_rebuild_alike(tmp_path_factory, monkeypatch, actions):
    monkeypatch.setenv("JOURNAL_SYNC", "normal")
    monkeypatch.chdir(shop := repository(tmp_path_factory.mktemp("shop")))
    git(shop, "branch", "side")
    db, branch, last, has_forgotten = shop / ".git/journal.db", "main", {}, False
    with Journal(db) as j:
        j.log("Begin")
        for name, action, flag in actions:
            host = Host("claude", db, name)
            if action in CHECKS:
                host.run(action, "error: it is broken" * flag, int(flag))
                last.pop((branch, "pytest t/a.py"), None) if action == "pytest" else None
                last[branch, action] = flag
            elif action == "switch":
                git(shop, "switch", branch := "side" if flag else "main")
            elif action == "forget" and (talks := j.conversations()):
                has_forgotten = bool(j.forget(talks[0].exchanges[-1].ref, purge=flag))
            elif action in ("plan", "tick"):
                todos = [{"content": f"Step of {name}", "status": "pending" if action == "plan" else "completed"}]
                host.prompt(f"Set up the {name * 9} thing properly")
                host.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
            else:
                {"ask": host.prompt, "answer": host.stop}.get(action, host.edit)(f"{name * 30}.py")
        review, recap, digest = j.review(), j.recap(since="1d").sections, j.resume()["text"]
        failing = sorted(item.lines[0] for item in review if item.concern == "failing")
        here = sorted(one.lines[0] for one in review if one.concern == "failing" and " on " not in one.reason)
        steps = sorted(line for item in review if item.concern == "plan" for line in item.lines)
        page = parse(render(j._ctx, View()))
        assert has_forgotten or failing == sorted(check for (_, check), has_failed in last.items() if has_failed)
        assert sorted(entry.text.split("`")[1] for entry in recap.get("Still failing", ())) == failing
        assert sorted(page.texts("#needs .failing .title")) == failing
        assert sorted(re.findall(r'"`(.*?)`: error', digest)) == here
        assert sorted(one.text for one in recap.get("Left to do", ()) if one.text.startswith("Step")) == steps
        assert sorted(page.texts("#needs .plan .title")) == steps
        assert set(re.findall(r'pending: "(Step of .)"', digest)) <= set(steps)
        assert len(re.findall('pending: "Step|step of its plan open', digest)) == len(steps)
        assert bool(page.all(".calm")) == (not review)
        assert j.doctor().ok


def test_another_machines_work_on_the_branch_counts_too(left_open, db, tmp_path, monkeypatch):
    git(tmp_path, "clone", "shop", "desk/shop")
    git(tmp_path / "desk/shop", "remote", "set-url", "origin", ORIGIN)
    assert still_open(db) == ALL_OPEN
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "desk/shop")
        finish(Host("claude", db, "desk"))
    recap = command("recap", "--db", db).stdout
    assert "Write an importer" in recap and "Importer done" in recap
    assert still_open(db) == ONLY_FAILING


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
    assert still_open(db) == (["Still failing"], ["Still failing 1"], True)


def test_a_go_ahead_is_no_piece_of_work(j, db):
    finish(Host("claude", db, "next"), "ok, continue")
    Host("claude", db, "idle").prompt("thanks")
    finish(Host("claude", db, "short"), "銀行のCSVを取り込む機能を書いて")
    done = [(entry.text, entry.points) for entry in j.recap().sections["Done"]]
    assert done == [
        ("Importer done, 4 tests pass. (1 file)", ()),
        ("Asked: 銀行のCSVを取り込む機能を書いて (1 file)", ("Importer done, 4 tests pass.",)),
    ]
