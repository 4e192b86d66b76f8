"""What was private, a credential or said with capture off stays out of the whole conversation."""

import asyncio
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import past
import pytest
from host_events import Host
from support import command, mcp_client

from journal.hooks import storing

pytestmark = pytest.mark.usefixtures("no_hook_failed")


def files_with(db, text):
    found = [
        file for file in db.parent.rglob("*") if file.is_file() and "home" not in file.relative_to(db.parent).parts
    ]
    return [file.name for file in found if text.lower().encode() in file.read_bytes().lower()]


@pytest.mark.parametrize(
    ("given", "repeated", "gone"),
    [
        ("Look up <private>zebrafever-4471</private>", "./lookup zebrafever-4471", "zebrafever"),
        ("Book <private>my patient is Zebulon Quimby, who has gout</private>", "./book --name 'ZEBULON'", "zebulon"),
        ("Bill <private>Quimby Holdings</private>", "./bill getQuimbyRows quimby2024 quimbyholdings", "quimby"),
        ("Bill <private>99817263</private>", "./bill acct99817263", "99817263"),
        ("Use the host <private>10.20.30.47</private>", "ssh root@10.20.30.47", "30.47"),
        ("查找 <private>张三丰先生</private>", "./find 姓名张三丰", "张三丰"),
        ("Use DB_PASSWORD=Madeup81x7 for staging", "./dbtool -pMadeup81x7", "madeup81x7"),
        ("Use DB_PASSWORD='Mad@up81x7' for staging", "./open 'db/Mad%40up81x7'", "up81x7"),
    ],
)
def test_it_stays_out_of_later_turns_and_of_what_the_agent_writes(j, db, claude, given, repeated, gone):
    claude.prompt(given), claude.stop("Noted.")
    claude.prompt("Go on")
    claude.run(repeated), claude.run(f"make {repeated}", f"error: {repeated} failed", 2)
    claude.send(
        "PostToolUse", tool_name="TodoWrite", tool_input={"todos": [{"content": repeated, "status": "pending"}]}
    )
    claude.send("SubagentStop", last_assistant_message=repeated, agent_id="a", agent_type="Explore")
    claude.send("PostCompact", compact_summary=repeated)
    command("--db", db, "log", "--type", "decision", repeated, CLAUDE_CODE_SESSION_ID="one")
    claude.stop(f"I ran {repeated} twice.")
    j.backup(db.with_name("backup.db"))
    assert files_with(db, gone) == []
    assert past.texts(j)[1].startswith("User: Go on\n\nAgent: I ran ") and len(past.texts(j, "decision")) == 1


def test_everyday_words_and_other_conversations_are_left_alone(j, db, claude):
    claude.prompt("Fix the importer. <private>the importer of Quimby will delete the database</private>")
    claude.stop("The importer for Quimby now keeps the database.")
    Host("claude", db, "two").prompt("Call Quimby")
    assert past.texts(j) == [
        "User: Fix the importer. [private]\n\nAgent: The importer for [private] now keeps the database.",
        "User: Call Quimby",
    ]


@pytest.mark.parametrize("small", [10_000_000, 0])
def test_a_credential_that_is_recognised_late_leaves_every_byte(j, db, claude, monkeypatch, small):
    monkeypatch.setattr(storing, "_SMALL_BYTES", small)
    (
        claude.prompt("Try Madeup81x7"),
        claude.run("./login Madeup81x7", "error: Madeup81x7 refused", 1),
        claude.stop("No."),
    )
    claude.prompt("Sorry, I meant DB_PASSWORD=Madeup81x7")
    deadline = time.monotonic() + 60  # a large file is erased in the background
    while files_with(db, "madeup81x7") and time.monotonic() < deadline:
        time.sleep(0.1)
    assert files_with(db, "madeup81x7") == [] and past.prompts(j)[0] == "Try [REDACTED]"


def test_a_backup_has_no_text_that_a_reader_kept_from_being_erased(j, db, tmp_path):
    ref = j.log("zebrafever")["ref"]
    with closing(sqlite3.connect(db, isolation_level=None)) as reader:
        reader.execute("BEGIN"), reader.execute("SELECT * FROM records").fetchall()
        assert not j.forget(ref, purge=True)["erased"]
        assert b"zebrafev" not in Path(j.backup(tmp_path / "copy.db").path).read_bytes()


def test_a_backfill_masks_later_turns_too_and_remembers_between_runs(j):
    transcript = past.Claude().turn("Use DB_PASSWORD=Madeup81x7 for <private>zebrafever</private>").turn("a").turn("b")
    j.backfill()
    transcript.user("Go on").run("./login zebrafever Madeup81x7", "error: Madeup81x7").agent("zebrafever is in.")
    j.backfill()
    exported = Path(j.export("all.jsonl").path).read_text()
    assert "[private] is in" in exported and "zebra" not in exported and "Madeup" not in exported


def now():
    return {"timestamp": datetime.now(UTC).isoformat()}


def test_no_backfill_takes_what_was_said_with_the_variable_off(j, db, claude, monkeypatch):
    transcript = past.Claude()

    def turn(prompt):
        transcript.user(prompt, **now()), claude.prompt(prompt)
        transcript.write("assistant", "Noted.", **now()), claude.stop("Noted.")

    turn("Kept before")
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    turn("My zebrafever")
    monkeypatch.delenv("JOURNAL_CAPTURE")
    claude.start("resume"), turn("Kept after")
    fork = transcript.path.with_name("a-fork.jsonl")
    fork.write_text(transcript.path.read_text().replace('"sessionId": "one"', '"sessionId": "fork"'))
    j.backfill()
    assert past.prompts(j) == ["Kept before", "Kept after"]


def test_that_holds_for_a_journal_that_did_not_exist_yet(j, db, claude, monkeypatch):
    past.Claude().turn("My zebrafever"), past.Claude("two").turn("Kept")
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    claude.start()
    monkeypatch.delenv("JOURNAL_CAPTURE")
    assert not db.exists()
    j.backfill()
    assert past.prompts(j) == ["Kept"]


@pytest.mark.parametrize("switch", ["command", "variable"])
def test_what_was_private_while_capture_was_off_stays_out_once_it_is_on(j, db, claude, monkeypatch, switch):
    j.off() if switch == "command" else monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    claude.prompt("Use DB_PASSWORD=Madeup81x7 for <private>zebrafever</private>"), claude.stop("Noted.")
    j.on() if switch == "command" else monkeypatch.delenv("JOURNAL_CAPTURE")
    claude.prompt("Go on"), claude.stop("zebrafever took Madeup81x7")
    assert past.texts(j) == ["User: Go on\n\nAgent: [private] took [REDACTED]"]


def test_a_server_that_is_not_told_its_conversation_keeps_it_out_during_the_turn(j, db, claude):
    async def steps():
        async with mcp_client("--db", db) as client:
            claude.prompt("Bill <private>Quimby</private>")
            await client.call_tool("journal_log", {"text": "Billed Quimby", "type": "decision"})
            assert files_with(db, "quimby") == []
            claude.stop("Done."), Host("claude", db, "two").prompt("Call Quimby")
            await client.call_tool("journal_log", {"text": "Called Quimby", "type": "decision"})

    asyncio.run(steps())
    assert past.texts(j, "decision") == ["Billed [private]", "Called Quimby"]
