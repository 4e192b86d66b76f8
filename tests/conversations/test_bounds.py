"""Where the rules on open work and on fixes draw their lines."""

import time
from pathlib import Path

import pytest
from host_events import Host, log
from support import repository

from journal import Journal
from journal.util import times

TASK = "Write an importer for the bank's CSV statements"
NO_TABLE = "E   sqlite3.OperationalError: no such table: signing_keys"


@pytest.fixture(autouse=True)
def quick_writes(monkeypatch):
    monkeypatch.setenv("JOURNAL_SYNC", "normal")


def talk(db, name, *requests, answer="That is finished."):
    host = Host("claude", db, name)
    for request in requests:
        host.prompt(request), host.stop(answer)
    return host


def is_asked(j):
    return "question" in [item.concern for item in j.review()]


@pytest.mark.parametrize(
    ("requests", "is_sequel"),
    [
        (["ok", "ok", "Let the importer skip empty statements"], True),
        (["ok", "ok", "ok", "Let the importer skip empty statements"], False),
        (["Remove the importer of it all, for me"], False),
        (["Add it to the statements and to the importer"], True),
        ([f"{'It is as it is. ' * 15}Let the importer skip statements"], True),
        ([f"{'It is as it is. ' * 20}Let the importer skip statements"], False),
    ],
)
def test_a_subject_is_read_from_the_start_of_the_first_requests(j, db, requests, is_sequel):
    talk(db, "first", TASK, answer="May I push?")
    talk(db, "next", *requests)
    assert is_asked(j) != is_sequel


@pytest.mark.parametrize(("shared", "is_sequel"), [(2, False), (4, True)])
def test_long_requests_must_share_more(j, db, shared, is_sequel):
    ours = "importer statements ledger invoices currency rounding customers payments refunds receipts".split()
    theirs = "sidebar palette spacing tooltip gradient shadows buttons banner footer header".split()
    talk(db, "first", " ".join(ours), answer="May I push?")
    talk(db, "next", " ".join(ours[:shared] + theirs[shared:]))
    assert is_asked(j) != is_sequel


@pytest.mark.parametrize(("between", "is_sequel"), [(19, True), (20, False)])
def test_a_sequel_is_among_the_next_twenty_conversations(j, db, between, is_sequel):
    talk(db, "first", TASK, answer="May I push?")
    for number in range(between):
        Host("claude", db, f"other{number}").prompt("Give the sidebar another colour")
    talk(db, "next", TASK)
    assert is_asked(j) != is_sequel


@pytest.mark.parametrize(("later", "is_sequel"), [(79, True), (80, False)])
def test_a_conversations_files_are_those_of_its_first_and_its_last_eighty_turns(j, db, later, is_sequel):
    first = talk(db, "first", TASK, "ok", "ok", "ok")
    first.edit("importer.py")
    for number in range(later):
        first.prompt(f"Step {number}")
    first.stop("May I push?")
    talk(db, "next", "Give the sidebar another colour").edit("importer.py")
    assert is_asked(j) != is_sequel


@pytest.mark.parametrize(("words", "is_real"), [(90, False), (110, True)])
def test_a_long_answer_to_a_go_ahead_is_how_the_work_was_left(j, db, words, is_real):
    talk(db, "first", TASK, answer="The importer reads each statement.")
    talk(db, "first", "ok", answer="plum " * words)
    assert ("plum" in j.resume()["text"]) == is_real


def test_a_repository_keeps_its_failures_through_several_moves(db, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "z", "https://example.invalid/shop.git"))
    talk(db, "first", TASK).run("pytest", NO_TABLE, 1)
    for name in "abcde":
        monkeypatch.chdir(Path.cwd().rename(tmp_path / name))
        with Journal(db) as j:
            j.log("It has moved")
            assert "Still failing" in j.resume()["text"]


def advice(db, failed="pytest", error=NO_TABLE):
    return Host("claude", db, "asking").run(failed, error, 1) or ""


def cure(db, *commands):
    host = Host("claude", db, "curing")
    host.run("pytest", NO_TABLE, 1)
    for command in (*commands, "pytest"):
        host.run(command)


@pytest.mark.parametrize(("hours", "is_fix"), [(5.9, True), (6.1, False)])
def test_a_fix_comes_within_six_hours(db, monkeypatch, hours, is_fix):
    (host := Host("claude", db)).run("pytest", NO_TABLE, 1)
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + int(hours * times.HOUR) * 1000)
    host.run("make migrate"), host.run("pytest")
    assert ("make migrate" in advice(db)) == is_fix


@pytest.mark.parametrize(
    ("commands", "is_fix"),
    [
        (["make migrate", "uv sync"], True),
        (["make migrate", "uv sync", "npm install"], False),
        (["make migrate A=".ljust(200, "a")], True),
        (["make migrate A=".ljust(201, "a")], False),
        (["make migrate", *(f"python -c '{number}{' + 1' * 700}'" for number in range(6))], True),
        (["make migrate", *(f"python -c '{number}{' + 1' * 700}'" for number in range(8))], False),
    ],
)
def test_a_fix_is_one_or_two_short_commands_not_long_before_the_pass(db, commands, is_fix):
    cure(db, *commands)
    assert ("make migrate" in advice(db)) == is_fix


@pytest.mark.parametrize(
    ("conversations", "runs", "is_fix"), [(6, 1, True), (8, 1, False), (1, 58, True), (1, 60, False)]
)
def test_a_fix_is_looked_for_among_the_latest_failures(db, conversations, runs, is_fix):
    cure(db, "make migrate")
    for number in range(conversations * runs):
        Host("claude", db, f"other{number // runs}").run("pytest", NO_TABLE, 1)
    assert ("make migrate" in advice(db)) == is_fix


@pytest.mark.parametrize(("between", "is_form"), [(1, True), (2, False)])
def test_another_form_of_a_command_comes_straight_afterwards(db, between, is_form):
    missing = "sh: python: command not found"
    (host := Host("claude", db)).run("python app.py", missing, 127)
    for command in (*["mypy"] * between, "python3 app.py"):
        host.run(command)
    assert ("`python3 app.py` worked" in advice(db, "python app.py", missing)) == is_form


def test_a_fix_brings_two_of_the_notes_that_were_written_meanwhile(j, db):
    (host := Host("claude", db)).run("pytest", NO_TABLE, 1)
    notes = [log(j, f"Rounding twice loses {cents} cents") for cents in range(3)]
    host.run("pytest")
    said = advice(db)
    assert sum(ref in said for ref in notes) == 2
