"""A hook that meets a busy journal loses nothing, and no answer goes to another's request."""

import json
import os
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from host_events import Host, captured
from support import COMMAND, command, environment, git, repository
from test_live_transcript import Conversation

from journal.hooks import main

pytestmark = pytest.mark.usefixtures("no_hook_failed")


@pytest.fixture
def locked(j, db, monkeypatch):
    monkeypatch.setattr(main, "_WAIT_SECONDS", 0.01)
    j.log("Begin")

    @contextmanager
    def lock():
        with closing(sqlite3.connect(db, isolation_level=None)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            yield

    return lock


def turns(j):
    return [record.text.split("\n\n") for record in j.iter_records("event", type="exchange", scope="all")][::-1]


def waiting(db):
    return sorted(Path(f"{db}-waiting").glob("*"))


def test_a_prompt_that_met_the_lock_gets_its_own_answer(j, db, claude, locked):
    claude.prompt("Delete the staging bucket?"), claude.stop("No.")
    with locked():
        claude.prompt("Delete the tmp folder?")
    claude.stop("Yes.")
    assert turns(j) == [
        ["User: Delete the staging bucket?", "Agent: No."],
        ["User: Delete the tmp folder?", "Agent: Yes."],
    ]
    assert waiting(db) == []


def test_whole_turns_wait_masked_and_any_command_stores_them(j, db, claude, locked):
    with locked():
        claude.prompt("Log in with password=Zk81hq0Pw3x as <private>zebrafever</private>")
        claude.run("./login zebrafever Zk81hq0Pw3x", "error: Zk81hq0Pw3x is wrong", 1)
        claude.send(
            "PostToolUse", tool_name="TodoWrite", tool_input={"todos": [{"content": "Ask", "status": "pending"}]}
        )
        claude.stop("zebrafever is locked out."), claude.prompt("Try again"), claude.stop("In.")
        left = b"".join(file.read_bytes() for file in waiting(db))
        assert b"login" in left and b"Zk81" not in left and b"zebra" not in left
        assert "6 events of hooks wait" in command("--db", db, "doctor", JOURNAL_WAIT_SECONDS=0.1).stdout
    command("--db", db, "todo")
    assert [turn[1] for turn in turns(j)] == ["Agent: [private] is locked out.", "Agent: In."]
    assert captured(j, "plan")[0]["text"] == "[ ] Ask"


def test_a_file_that_outlives_its_commit_is_not_stored_again(j, db, claude, locked, tmp_path):
    with locked():
        claude.prompt("Once")
    copy = shutil.copytree(f"{db}-waiting", tmp_path / "copy")
    command("--db", db, "todo")
    shutil.copytree(copy, f"{db}-waiting", dirs_exist_ok=True)  # as a kill after the commit leaves it
    claude.stop("Done.")
    assert turns(j) == [["User: Once", "Agent: Done."]] and waiting(db) == []


def test_a_broken_file_holds_up_nothing_and_is_named(j, db, claude, locked):
    with locked():
        claude.prompt("Lost"), Host("claude", db, "two").prompt("Kept")
    waiting(db)[0].write_text("{")
    command("--db", db, "todo")
    assert ".unreadable" in command("--db", db, "doctor").stdout
    assert turns(j) == [["User: Kept"]]


def test_an_event_keeps_its_project_and_branch_though_its_worktree_is_gone(j, db, claude, locked, tmp_path):
    git(repository(Path.cwd()), "worktree", "add", "-b", "task", tmp_path / "task")
    j.log("Known")
    with locked():
        claude.prompt("In the worktree", cwd=str(tmp_path / "task"))
    git(Path.cwd(), "worktree", "remove", tmp_path / "task")
    command("--db", db, "todo")
    assert [exchange["branch"] for exchange in captured(j, "exchange")] == ["task"]


def test_a_transcript_that_has_moved_on_doubles_nothing(j, db, locked):
    talk = Conversation(db)
    with locked():
        for prompt, answer in (("yes", "One."), ("yes", "Two."), ("Go on", "Three.")):
            talk.prompt(prompt), talk.stop(answer)
    talk.prompt("Last"), talk.stop("Four.")
    assert ["|".join(turn) for turn in turns(j)] == [
        *("User: yes|Agent: One.", "User: yes|Agent: Two.", "User: Go on|Agent: Three.", "User: Last|Agent: Four.")
    ]


def test_what_waits_for_a_purged_turn_is_erased_with_it(j, db, claude, locked):
    claude.prompt("About my zebrafever")
    ref = captured(j, "exchange")[0]["ref"]
    with locked():
        claude.run("make zebrafever", "error: zebrafever", 2), claude.stop("Sorry about the zebrafever.")
    assert j.forget(ref, purge=True)["erased"]
    assert not [file for file in db.parent.rglob("*") if file.is_file() and b"zebrafev" in file.read_bytes()]


def test_an_answer_whose_prompt_never_came_is_nobodys(j, claude):
    claude.prompt("Delete the staging bucket?"), claude.stop("No."), claude.stop("No.")
    claude.send("Stop", last_assistant_message="The linter is clean.", stop_hook_active=True)
    claude.stop("Yes, go ahead.")
    first = ["User: Delete the staging bucket?", "Agent: No.", "Agent, to a hook: The linter is clean."]
    assert turns(j) == [first, ["Agent: Yes, go ahead."]]


def test_an_interrupted_request_does_not_get_the_answer_to_an_unreported_one(j, db):
    talk = Conversation(db)
    talk.prompt("Delete the staging bucket?")
    talk.user("No, the tmp folder?"), talk.stop("Yes.")
    assert turns(j) == [["User: Delete the staging bucket?"], ["User: No, the tmp folder?", "Agent: Yes."]]


def test_sixteen_conversations_keep_every_answer_while_purges_run(j, db):
    refs = [j.log(f"Note {number} " + "filler " * 500)["ref"] for number in range(200)]

    def talk(name):
        for turn in range(2):
            for event, fields in (
                ("UserPromptSubmit", {"prompt": f"Ask {name} {turn}"}),
                ("Stop", {"last_assistant_message": f"Answer {name} {turn}"}),
            ):
                sent = json.dumps(Host("claude", db, name).event(event, **fields)).encode()
                subprocess.run([*COMMAND, "hook", "claude", "--db", db], input=sent, env=environment(), check=True)

    with ThreadPoolExecutor(16) as pool:
        talks = [pool.submit(talk, f"c{number}") for number in range(16)]
        while refs and not all(each.done() for each in talks):
            j.forget(refs.pop(), purge=True)
    assert [each.result() for each in talks] == [None] * 16
    command("--db", db, "todo")
    expected = [[f"User: Ask c{n} {turn}", f"Agent: Answer c{n} {turn}"] for n in range(16) for turn in range(2)]
    assert sorted(turns(j)) == sorted(expected) and not os.path.exists(f"{db}-hooks.log")
