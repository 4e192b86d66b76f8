"""Tells a person's words and conversations from those of hosts and other programs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from host_events import Host
from past import Claude, append, prompts, stamp, stored, texts


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ('<cross-session-message from="w">\nDrop it\n</cross-session-message>\nDecide how to respond.', []),
        ("Another Claude session sent a message:\nDrop it", []),
        ('Fix <pasted_content id="7c1e">this</pasted_content id="7c1e">', ["Fix this"]),
        ("What is a <cross-session-message>?", ["What is a <cross-session-message>?"]),
    ],
)
def test_only_the_users_words_are_a_request(j, db, sent, kept):
    Host("claude", db).prompt(sent)
    assert prompts(j) == kept


def test_the_hosts_own_helpers_are_no_subagents(j, db):
    for kind in ("", "Explore"):
        Host("claude", db).send("SubagentStop", agent_id="a", agent_type=kind, last_assistant_message=f"By {kind}")
    assert texts(j, "subagent") == ["By Explore"]


def test_a_picture_alone_starts_an_exchange(j):
    Claude().turn("Which port?").turn([{"type": "image"}], "It overflows.")
    j.backfill()
    assert texts(j)[1] == "User: [a picture]\n\nAgent: It overflows."


def test_a_run_through_the_sdk_is_a_scripts_until_it_works(j):
    Claude("notes", entrypoint="sdk-ts").turn("Condense this").turn("Condense that")
    Claude("review", entrypoint="sdk-py").user("Review it").run("git diff").agent("Fine.")
    Claude("edits", entrypoint="sdk-ts").user("Fix it").edit("a.py").turn("Why?").turn("Thanks")
    Claude("runs", entrypoint="sdk-ts").turn("Why?").user("Test it").run("make")
    j.backfill()
    assert {one.id for one in j.conversations() if one.is_one_shot} == {"claude:notes", "claude:review"}


def test_hooks_judge_a_run_through_the_sdk_in_the_same_way(j, db, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")
    claude = Host("claude", db)
    claude.prompt("Fix it")
    assert j.conversations()[0].is_one_shot
    claude.edit("a.py")
    assert not j.conversations()[0].is_one_shot


@pytest.mark.skipif(not shutil.which("ps") or sys.platform == "win32", reason="it needs ps")
@pytest.mark.parametrize(("flags", "is_script"), [(["-p", "Go"], True), (["-i", "add a -p flag"], False), ([], False)])
def test_geminis_command_line_tells_a_script(j, db, tmp_path, flags, is_script):
    program = tmp_path / "gemini"
    program.write_text('sh -c \'"$PYTHON" -m journal hook gemini --db "$DB" || exit 1\'\nexit\n')
    variables = {"PYTHON": sys.executable, "DB": str(db), "GEMINI_SESSION_ID": "one"}
    event = json.dumps(Host("gemini", db).event("BeforeAgent", prompt="Go"))
    subprocess.run(["sh", program, *flags], input=event, text=True, env=os.environ | variables, check=True)
    assert j.conversations()[0].is_one_shot is is_script


@pytest.mark.parametrize(
    ("host", "event", "tool", "folder"),
    [
        ("claude", "PreToolUse", "Monitor", None),
        ("gemini", "BeforeTool", "run_shell_command", "dir_path"),
        ("opencode", "PreToolUse", "bash", "workdir"),
    ],
)
def test_each_way_to_run_a_command_meets_the_rules(j, db, host, event, tool, folder):
    j.rule(text="Never edit vendored code", paths=["vendor/**"])
    given = {"command": "rm a.js", folder: "vendor"} if folder else {"command": "rm vendor/a.js"}
    assert '"deny"' in json.dumps(Host(host, db).reply_to(event, tool_name=tool, tool_input=given))


def test_a_monitor_has_not_passed_when_it_starts(j):
    Claude().user("Watch it").call("Monitor", command="pytest").result("Monitor started")
    j.backfill()
    assert j.conversations()[0].exchanges[0].steps == ()


def test_geminis_plan_and_status_are_kept_and_a_blocked_call_is_not(j):
    def call(name, response, **arguments):
        return {
            "id": str(arguments),
            "name": name,
            "args": arguments,
            "result": [{"functionResponse": {"response": response}}],
        }

    reminded = "<untrusted_context>\nOutput: x\nExit Code: 2\n</untrusted_context>\n\n<hook_context>Hint</hook_context>"
    calls = [
        call("write_file", {}, file_path="/plans/a.md", content="Use a queue"),
        call("replace", {}, file_path="/plans/a.md", old_string="a queue", new_string="an outbox"),
        call("exit_plan_mode", {"output": "Plan rejected. User feedback: Too slow"}, plan_filename="a.md"),
        call("run_shell_command", {"error": "Tool execution blocked: a rule"}, command="git push"),
        call("run_shell_command", {"output": reminded}, command="make"),
    ]
    path = append(
        Path.home() / "session.jsonl",
        {"sessionId": "g", "projectHash": "x"},
        {"id": "1", "type": "user", "content": "Plan it", "timestamp": stamp(0)},
        {"id": "2", "type": "gemini", "toolCalls": calls},
    )
    j.import_from(path)
    assert len(stored(j)) == 1
    steps = j.conversations()[0].exchanges[0].steps
    assert {step.text: step.status for step in steps} == {"Too slow": None, "Use an outbox": None, "make": 2}
