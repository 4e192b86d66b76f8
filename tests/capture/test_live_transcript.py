"""What the end of a turn learns from the new part of the host's transcript."""

import json
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from host_events import Host, captured, errors, runs
from support import command as run_journal

from journal.capture import tail
from journal.hooks import error_log

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Conversation:
    """Writes a Claude Code transcript, and sends the hooks that go with it."""

    def __init__(self, db, name="claude"):
        self.host, self.path, self._ids = Host(name, db), db.with_name("transcript.jsonl"), count()
        self.path.touch()

    def write(self, **entry):
        with self.path.open("a") as file:
            file.write(json.dumps(entry) + "\n")

    def user(self, content, **more):
        self.write(type="user", uuid=f"u{next(self._ids)}", message={"content": content}, **more)

    def agent(self, text):
        self.write(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def tool(self, name, arguments, result, structured=None, failed=False):
        call = f"call{next(self._ids)}"
        self.write(
            type="assistant", message={"content": [{"type": "tool_use", "id": call, "name": name, "input": arguments}]}
        )
        block = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        self.user([block], toolUseResult=structured)

    def send(self, event, **fields):
        return self.host.send(event, transcript_path=str(self.path), **fields)

    def prompt(self, text):
        self.send("UserPromptSubmit", prompt=text)
        self.user(text)

    def stop(self, answer):
        self.agent(answer)
        self.send("Stop", last_assistant_message=answer)


@pytest.fixture
def talk(db):
    yield Conversation(db)
    assert error_log.recent(str(db)) == []


def texts(j):
    return [record.text.split("\n\n") for record in j.iter_records("event", type="exchange")][::-1]


def test_what_the_user_says_outside_a_prompt_is_kept_once(j, talk):
    talk.prompt("Add coupons")
    talk.tool("Edit", {"file_path": "a.py"}, REJECTED + "not in a.py", failed=True)
    talk.tool("AskUserQuestion", {}, "answered", {"answers": {"Which kind?": "Percent"}})
    for text in ('{"task_id":"b1"}', "and no stacking"):
        talk.write(type="queue-operation", operation="enqueue", content=text)
    talk.write(type="queue-operation", operation="remove")
    talk.write(type="attachment", attachment={"type": "queued_command", "prompt": "and no stacking"})
    talk.user("Base text of a skill", isMeta=True)
    talk.stop("Done.")
    talk.send("SessionEnd")
    assert texts(j) == [
        [
            "User: Add coupons",
            "User, rejecting a step: not in a.py",
            "User, answering: Percent (asked: Which kind?)",
            "User, meanwhile: and no stacking",
            "Agent: Done.",
        ]
    ]
    assert "files" not in captured(j, "exchange")[0]


def test_an_interrupted_turn_keeps_its_own_words(j, talk):
    talk.prompt("yes")
    talk.agent("Starting with the tables.")
    talk.tool("Bash", {"command": "make"}, REJECTED + "wait", failed=True)
    talk.user("[Request interrupted by user]")
    talk.prompt("yes"), talk.stop("Done.")
    first = ["User: yes", "Agent: Starting with the tables.", "User, rejecting a step: wait"]
    assert texts(j) == [first, ["User: yes", "Agent: Done."]]


@pytest.mark.parametrize("has_edited", [False, True])
def test_a_prompt_that_no_hook_reported_is_found(j, talk, has_edited):
    talk.user("Implement the following plan: coupons")
    if has_edited:
        talk.host.edit("a.py")
    talk.stop("Done.")
    assert texts(j) == [["User: Implement the following plan: coupons", "Agent: Done."]]


def test_a_prompt_that_the_transcript_words_otherwise_is_not_doubled(j, talk):
    talk.send("UserPromptSubmit", prompt="Fix [Pasted text #1]")
    talk.user("Fix this long paste"), talk.stop("Done.")
    talk.send("UserPromptSubmit", prompt="/review the basket")
    talk.user(
        "<command-message>r</command-message><command-name>/review</command-name>"
        "<command-args>the basket</command-args>"
    )
    talk.stop("Fine.")
    assert texts(j) == [["User: Fix [Pasted text #1]", "Agent: Done."], ["User: /review the basket", "Agent: Fine."]]


def test_a_transcript_that_is_ahead_of_the_hooks_doubles_nothing(j, talk):
    for prompt, answer in (("One", "1."), ("Two", "2.")):
        talk.user(prompt), talk.agent(answer)
    for prompt, answer in (("One", "1."), ("Two", "2.")):
        talk.send("UserPromptSubmit", prompt=prompt), talk.send("Stop", last_assistant_message=answer)
    assert texts(j) == [["User: One", "Agent: 1."], ["User: Two", "Agent: 2."]]


def test_only_the_new_part_is_read_and_a_half_written_line_waits(j, talk):
    talk.prompt("Add coupons"), talk.stop("Done.")
    talk.path.write_text(talk.path.read_text().replace("Add coupons", "Not coupons"))
    talk.prompt("Add tax")
    line = json.dumps({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "in euros"}}) + "\n"
    for part in ("not JSON\n" + line[:30], line[30:]):
        with talk.path.open("a") as file:
            file.write(part)
        talk.send("Stop", last_assistant_message="Taxed.")
    assert texts(j) == [
        ["User: Add coupons", "Agent: Done."],
        ["User: Add tax", "Agent: Taxed.", "User, meanwhile: in euros"],
    ]


def test_of_a_long_unread_past_only_the_end_is_read(j, talk, monkeypatch):
    monkeypatch.setattr(tail, "_MAX_UNREAD", 2000)
    monkeypatch.setattr(tail, "_END", 1000)
    talk.user("Long ago"), talk.agent("old " * 1000)
    talk.prompt("Add tax"), talk.stop("Taxed.")
    assert texts(j) == [["User: Add tax", "Agent: Taxed."]]


def test_what_was_purged_does_not_return_from_the_transcript(j, db, talk):
    talk.prompt("About my zebrafever")
    j.forget(captured(j, "exchange")[0]["ref"], purge=True)
    talk.tool("Bash", {"command": "make zebrafever"}, "Exit code 2\nerror: zebrafever", failed=True)
    talk.stop("Sorry about the zebrafever.")
    talk.prompt("Add tax"), talk.stop("Taxed.")
    assert texts(j) == [["User: Add tax", "Agent: Taxed."]]
    assert not any(b"zebrafev" in file.read_bytes() for file in db.parent.glob("journal.db*"))


def test_what_was_said_while_off_does_not_come_from_the_transcript(j, talk):
    j.off()
    talk.prompt("Unkept"), talk.stop("Unkept too.")
    talk.prompt("Turn the journal on")
    j.on()
    talk.stop("It is on.")
    talk.prompt("Add tax"), talk.stop("Taxed.")
    assert texts(j) == [["User: Add tax", "Agent: Taxed."]]


def test_a_fork_does_not_take_its_parents_exchanges_again(j, talk):
    talk.prompt("Add coupons"), talk.stop("Done.")
    talk.host.session = "fork"
    talk.send("SessionStart", source="fork")
    talk.prompt("Add tax"), talk.stop("Taxed.")
    assert [text[0] for text in texts(j)] == ["User: Add coupons", "User: Add tax"]


def test_an_error_that_hooks_and_the_transcript_both_report_counts_once(j, talk):
    talk.prompt("Build it")
    talk.host.run("make", "error: no rule for the target all", 2)
    talk.tool("Bash", {"command": "make"}, "Exit code 2\nerror: no rule for the target all", failed=True)
    talk.stop("It fails.")
    assert errors(j) == ["error: no rule for the target all"]


def test_the_digest_after_a_compaction_has_the_turn_in_progress(talk):
    talk.prompt("Add coupons")
    talk.tool("TodoWrite", {"todos": [{"content": "Test stacking", "status": "pending"}]}, "ok")
    talk.tool("Edit", {}, REJECTED + "never touch the vendor folder", failed=True)
    digest = talk.send("SessionStart", source="compact")
    assert "never touch the vendor folder" in digest and "Test stacking" in digest


def test_codex_commands_get_their_status_from_the_transcript(j, db):
    talk = Conversation(db, "codex")

    def call(ident, name, arguments, output):
        talk.write(
            payload={"type": "function_call", "name": name, "call_id": ident, "arguments": json.dumps(arguments)}
        )
        talk.write(payload={"type": "function_call_output", "call_id": ident, "output": output})

    talk.send("UserPromptSubmit", prompt="Test it")
    talk.write(payload={"type": "user_message", "message": "Test it"})
    for command in ("go test ./...", "go vet ./..."):
        talk.send("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response="")
    call("a", "exec_command", {"cmd": "go test ./..."}, "Process running with session ID 7\nOutput:\n")
    call("b", "exec_command", {"cmd": "go vet ./..."}, "Process exited with code 0\nOutput:\n")
    call("c", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n--- FAIL: TestTax")
    talk.write(payload={"type": "task_complete", "last_agent_message": "One fails."})
    talk.send("Stop", last_assistant_message="One fails.")
    (exchange,) = captured(j, "exchange")
    assert exchange["commands"] == {"go test ./...": False, "go vet ./...": True}
    assert exchange["text"] == (
        "User: Test it\n\nRan: go vet ./...\n\n"
        "Ran, and it failed: go test ./...  # exit 1\n  | --- FAIL: TestTax\n\nAgent: One fails."
    )
    assert [(run.status, run.error) for run in runs(j)] == [(0, ""), (1, "--- FAIL: TestTax")]


PHRASE = "maple-otter-9152-river"
GIVES = f"The key's passphrase={PHRASE} is in the vault. Unlock the key with {PHRASE} please."


def exported(j):
    return Path(j.export("all.jsonl").path).read_text()


def test_a_value_that_is_masked_in_the_prompt_is_masked_in_all_of_the_turn(j, talk):
    talk.prompt(GIVES)
    talk.host.run(f"make test {PHRASE}", f"error: {PHRASE} was refused", 2)
    todos = [{"content": f"Try {PHRASE}", "status": "pending"}]
    talk.send("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
    talk.send("SubagentStop", last_assistant_message=f"It takes {PHRASE} well.", agent_id="a1", agent_type="Explore")
    talk.stop(f"I unlocked it with {PHRASE}.")
    ((asked, answer),) = texts(j)
    assert answer == "Agent: I unlocked it with [REDACTED]." and asked.count("[REDACTED]") == 2
    assert errors(j) and all(captured(j, kind) for kind in ("plan", "subagent"))
    assert PHRASE not in exported(j) and not j.search("otter")["results"]


def test_a_password_that_is_a_plain_word_is_masked_only_where_it_is_given(j, talk):
    talk.prompt("Start it with DB_PASSWORD=postgres")
    talk.stop("The postgres container is up.")
    assert texts(j) == [["User: Start it with DB_PASSWORD=[REDACTED]", "Agent: The postgres container is up."]]


def test_the_mask_outlasts_a_compaction_and_a_transcript_that_lags(j, talk):
    talk.prompt(GIVES)
    talk.send("SessionStart", source="compact")
    talk.send("Stop", last_assistant_message=f"I unlocked it with {PHRASE}.")
    talk.agent(f"I unlocked it with {PHRASE}.")
    talk.prompt("Now sign the release"), talk.stop("Signed.")
    talk.prompt("And publish it"), talk.stop("Published.")
    assert [turn[1:] for turn in texts(j)] == [
        ["Agent: I unlocked it with [REDACTED]."],
        ["Agent: Signed."],
        ["Agent: Published."],
    ]
    assert PHRASE not in exported(j)


def test_a_value_that_is_masked_only_in_the_answer_is_masked_in_the_prompt(j, talk):
    talk.prompt(f"Use {PHRASE} for the key")
    talk.stop(f"I set passphrase={PHRASE} there.")
    talk.prompt("Thanks"), talk.stop("Welcome.")
    assert texts(j)[0] == ["User: Use [REDACTED] for the key", "Agent: I set passphrase=[REDACTED] there."]
    assert len(texts(j)) == 2 and PHRASE not in exported(j)


def built_in(talk, name, words):
    talk.user(f"<command-name>{name}</command-name><command-args>{words}</command-args>")
    talk.user("<local-command-stdout>Set</local-command-stdout>")


def test_a_built_in_command_with_a_masked_value_keeps_its_own_answer(j, talk):
    talk.prompt("Hello"), talk.stop("Hi.")
    built_in(talk, "/goal", "log in with password=Zk81hq0Pw3x")
    talk.stop("Logged in with Zk81hq0Pw3x.")
    talk.prompt("Thanks"), talk.stop("Welcome.")
    assert texts(j) == [
        ["User: Hello", "Agent: Hi."],
        ["User: /goal log in with password=[REDACTED]", "Agent: Logged in with [REDACTED]."],
        ["User: Thanks", "Agent: Welcome."],
    ]


def test_a_turn_that_is_read_again_for_its_mask_is_not_doubled(j, talk):
    talk.prompt("Log in")
    talk.write(type="attachment", attachment={"type": "queued_command", "prompt": "try zk81hq0pw3x"})
    talk.stop("I set password=zk81hq0pw3x and it works.")
    once = texts(j)
    talk.send("SessionEnd")
    assert "zk81hq0pw3x" not in str(once)
    assert texts(j) == once


def test_a_credential_of_the_turn_is_masked_in_a_failures_folder(db, talk):
    talk.prompt("log in with password=Zk81hq0Pw3x")
    ran = {"command": "cd /srv/Zk81hq0Pw3x && pytest"}
    talk.send("PostToolUseFailure", tool_name="Bash", tool_input=ran, error="Exit code 1\nKeyError: 'total'")
    talk.stop("They fail.")
    exported = run_journal("--db", db, "export").stdout
    assert '"folder":"/srv/[REDACTED]"' in exported and "Zk81" not in exported


class Dated(Conversation):
    """Its entries have times and say where they are from, as a backfill needs."""

    def write(self, **entry):
        super().write(**entry, timestamp=datetime.now(UTC).isoformat(), sessionId="one", cwd=str(Path.cwd()))


@pytest.fixture
def dated(db, no_hook_failed):
    return Dated(db)


def test_what_is_said_while_capture_is_off_for_part_of_a_turn_is_not_kept(j, db, dated):
    def queue(text):
        dated.write(type="attachment", attachment={"type": "queued_command", "prompt": text})

    dated.prompt("Add coupons")
    run_journal("--db", db, "off")
    queue("they are for the merger")
    run_journal("--db", db, "on")
    queue("and no stacking")
    dated.stop("Added.")
    assert texts(j) == [["User: Add coupons", "User, meanwhile: and no stacking", "Agent: Added."]]


def work_on_a_goal(talk, error=""):
    built_in(talk, "/goal", "make the build pass")
    talk.tool("Bash", {"command": "make"}, f"Exit code 2\n{error}" if error else "", failed=bool(error))
    talk.host.run("make", error, 2 if error else 0)


def test_a_turn_with_no_prompt_hook_that_never_ended_is_not_doubled_by_a_backfill(j, dated):
    dated.user("Hello"), dated.agent("Hi.")
    work_on_a_goal(dated)
    j.import_from(dated.path)
    assert texts(j) == [["User: Hello", "Agent: Hi."], ["User: /goal make the build pass"]]


def test_a_turn_with_no_prompt_hook_that_was_interrupted_is_not_doubled_by_the_next(j, dated):
    work_on_a_goal(dated)
    dated.prompt("Leave it"), dated.stop("Left.")
    assert texts(j) == [["User: /goal make the build pass"], ["User: Leave it", "Agent: Left."]]


def test_an_error_in_a_turn_with_no_prompt_hook_is_counted_once(j, dated):
    dated.prompt("Hello"), dated.stop("Hi.")
    work_on_a_goal(dated, "error: linker `cc` not found")
    dated.stop("There is no linker.")
    j.import_from(dated.path)
    assert errors(j) == ["error: linker `cc` not found"]
