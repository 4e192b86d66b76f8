"""Each host's own events and replies. Copilot's and opencode's are as their CLIs send them, Cursor's as documented."""

import itertools
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from host_events import Host, captured, errors, log, runs
from support import command

from journal.__main__ import main

ERROR = "error: the fixture store is not ready; touch ready makes it"
_IDS = itertools.count()


def send(db, registered_for, event, *arguments):
    printed = command("hook", registered_for, "--db", db, *arguments, stdin=event).stdout
    return json.loads(printed) if printed else None


def copilot(name, **fields):
    return {"hook_event_name": name, "session_id": "one", "timestamp": f"T{next(_IDS)}", "cwd": os.getcwd(), **fields}


def copilot_run(line, text):
    result = {"result_type": "success", "text_result_for_llm": text}
    return copilot("PostToolUse", tool_name="Bash", tool_input={"command": line}, tool_result=result)


def cursor(name, **fields):
    common = {"conversation_id": "one", "generation_id": f"g{next(_IDS)}", "cursor_version": "3.0"}
    return {"hook_event_name": name, **common, "workspace_roots": [os.getcwd()], **fields}


@pytest.fixture
def known(j):
    log(j, "Prices are in cents", "decision")
    j.call("journal_rule", {"text": "Never push", "commands": ["git push"]})


@pytest.mark.parametrize("registered_for", ["copilot", "claude"])
def test_a_turn_of_copilot(j, db, known, tmp_path, registered_for):
    assert "in cents" in send(db, registered_for, copilot("SessionStart", source="new"))["additionalContext"]
    transcript = tmp_path / "events.jsonl"
    messages = [
        {"type": "user.message", "id": "1", "data": {"content": "Add a retry"}},
        {"type": "user.message", "id": "2", "agentId": "sub", "data": {"content": "Look around"}},
        {"type": "assistant.message", "id": "3", "data": {"content": "The retry is in.", "toolRequests": []}},
    ]
    transcript.write_text("".join(json.dumps(message) + "\n" for message in messages))
    for event in (
        copilot("UserPromptSubmit", prompt="Add a retry"),
        copilot("UserPromptSubmit", prompt="Look around", session_id="sub", agent_id="sub", parent_agent_id="one"),
        copilot_run("make", f"{ERROR}\n<shellId: 0 completed with exit code 3>"),
        copilot("PostToolUse", tool_name="Write", tool_input={"path": os.path.abspath("retry.py")}, tool_result={}),
        copilot_run("touch ready", "<shellId: 1 completed with exit code 0>"),
        copilot_run("make", "<command with shellId: 1 is still running after 30 seconds>"),
        copilot("Stop", transcript_path=str(transcript)),
    ):
        send(db, registered_for, event)
    (exchange,), (error,) = captured(j, "exchange"), errors(j)
    assert all(part in str(exchange) for part in ("Add a retry", "The retry is in.", "retry.py"))
    assert "Look around" not in str(exchange)
    assert error == ERROR and runs(j)[-1].text == "touch ready"
    send(db, registered_for, copilot_run("make", "<shellId: 2 completed with exit code 0>"))
    assert (runs(j)[-1].text, runs(j)[-1].passed) == ("make", True)
    push = copilot("PreToolUse", tool_name="Bash", tool_input={"command": "git push"})
    assert send(db, registered_for, push)["permissionDecision"] == "deny"


def test_vs_code_gets_its_own_reply_from_copilots_hooks(db, known):
    start = {"hookEventName": "SessionStart", "sessionId": "one", "cwd": os.getcwd()}
    assert "in cents" in send(db, "copilot", start)["hookSpecificOutput"]["additionalContext"]
    push = copilot("PreToolUse", tool_name="run_in_terminal", tool_input={"command": "git push"})
    assert send(db, "copilot", push)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("registered_for", ["cursor", "claude"])
def test_a_turn_of_cursor(j, db, known, registered_for):
    def shell(name, line, **fields):
        return send(db, registered_for, cursor(name, tool_name="Shell", tool_input={"command": line}, **fields))

    assert "in cents" in send(db, registered_for, cursor("sessionStart"))["additional_context"]
    assert send(db, registered_for, cursor("beforeSubmitPrompt", prompt="Add a retry")) == {"continue": True}
    assert shell("preToolUse", "make") == {}
    assert "Never push" in shell("preToolUse", "git push")["agent_message"]
    shell("postToolUseFailure", "make", error_message="error: timed out", failure_type="timeout")
    shell("postToolUse", "make", tool_output=json.dumps({"exitCode": 2, "stdout": ERROR}))
    send(db, registered_for, cursor("afterFileEdit", file_path=os.path.abspath("retry.py")))
    for line in ("touch ready", "make"):
        shell("postToolUse", line, tool_output=json.dumps({"exitCode": 0, "stdout": ""}))
    send(db, registered_for, cursor("afterAgentResponse", text="The retry is in."))
    (exchange,), (error,) = captured(j, "exchange"), errors(j)
    assert all(part in str(exchange) for part in ("Add a retry", "The retry is in.", "retry.py"))
    again = shell("postToolUseFailure", "make", error_message=ERROR, failure_type="error", conversation_id="two")
    assert (
        error == ERROR
        and exchange["ref"] in again["additional_context"]
        and "touch ready" in again["additional_context"]
    )


def test_an_event_that_arrives_twice_at_once_is_handled_once(j, db, known):
    def twice(event):
        with ThreadPoolExecutor(2) as pool:
            return list(filter(None, pool.map(lambda name: send(db, name, event), ("copilot", "claude"))))

    assert len(twice(copilot("SessionStart"))) == 1
    for _ in range(2):
        twice(copilot("UserPromptSubmit", prompt="Try it again"))
    assert len(captured(j, "exchange")) == 2


def test_the_same_words_again_are_a_new_event(j, db):
    for _ in range(2):
        send(db, "claude", Host("claude", db).event("UserPromptSubmit", prompt="Try it again"))
    assert len(captured(j, "exchange")) == 2


def test_geminis_command_in_the_background_has_not_passed(j, db):
    gemini = Host("gemini", db)
    gemini.run("make", ERROR, 2)
    gemini.run("touch ready")
    response = {"llmContent": "Command is running in background. PID: 7. Initial output:\n"}
    gemini.send("AfterTool", tool_name="run_shell_command", tool_input={"command": "make"}, tool_response=response)
    assert runs(j)[-1].text == "touch ready"
    gemini.run("make")
    assert (runs(j)[-1].text, runs(j)[-1].passed) == ("make", True)


_OPENCODE = """
const { Journal } = await import("./journal.mjs")
const on = await Journal({ directory: process.cwd() })
const event = (type, properties) => on.event({ event: { type, properties } })
const say = (sessionID, text) =>
  on["chat.message"]({ sessionID }, { message: { id: text }, parts: [{ type: "text", text }] })
const answer = (sessionID, text) => on["experimental.text.complete"]({ sessionID }, { text })
const seen = ["You are an agent."]
await event("session.created", { info: { id: "main" } })
await say("main", "Add a retry")
await event("session.created", { info: { id: "sub", parentID: "main" } })
await say("sub", "Look around")
await answer("sub", "Nothing there.")
await event("session.idle", { sessionID: "sub" })
await answer("main", "So far: a retry.")
await event("session.compacted", { sessionID: "main" })
await on["experimental.chat.system.transform"]({ sessionID: "main" }, { system: seen })
await on["tool.execute.before"]({ tool: "bash", sessionID: "main" }, { args: { command: "git push" } })
  .catch((error) => seen.push(`stopped: ${error.message}`))
await answer("main", "The retry is in.")
await event("session.idle", { sessionID: "main" })
await on.dispose()
console.log(JSON.stringify(seen))
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencodes_plugin(j, db, known):
    def run(*flags, **options):
        main(["setup", "opencode", *flags])
        folder = Path(".opencode") if "--portable" in flags else Path.home() / ".config/opencode"
        shutil.copy(folder / "plugin/journal.js", "journal.mjs")
        Path("turn.mjs").write_text(_OPENCODE)
        return json.loads(subprocess.check_output([shutil.which("node"), "turn.mjs"], **options))

    digest, stopped = run("--db", str(db))
    assert digest.startswith("You are an agent.")
    assert "in cents" in digest and stopped.startswith("stopped") and "Never push" in stopped
    (exchange,) = captured(j, "exchange")
    assert "The retry is in." in exchange["text"] and "Look around" not in exchange["text"]
    assert [captured(j, kind)[0]["text"] for kind in ("subagent", "summary")] == ["Nothing there.", "So far: a retry."]
    assert run("--portable", env={"PATH": os.getcwd()}) == ["You are an agent."]
