"""What is kept of Codex's scripts, items, goals and plans."""

import json
import os
from pathlib import Path

import pytest
from host_events import Host
from past import append, stamp
from support import repository

ERROR = "ModuleNotFoundError: No module named 'coupons'"


def asked(text, **more):
    return {"type": "user_message", "message": text, **more}


def item(kind, **fields):
    return {"type": "item_completed", "item": {"type": kind, **fields}}


def script(code, *printed, header="Script completed", name="exec"):
    given = {"input": code} if name == "exec" else {"arguments": code}
    output = [{"type": "input_text", "text": text} for text in (f"{header}\nWall time 1 seconds\nOutput:\n", *printed)]
    return [
        {"type": "custom_tool_call", "call_id": "k", "name": name, **given},
        {"type": "custom_tool_call_output", "call_id": "k", "output": output},
    ]


def exchanges(j, *payloads):
    meta = {"timestamp": stamp(0), "type": "session_meta", "payload": {"id": "x", "cwd": os.getcwd(), "source": "cli"}}
    rest = ({"timestamp": stamp(at), "type": "event_msg", "payload": one} for at, one in enumerate(payloads, 1))
    append(Path.home() / ".codex/sessions/rollout-x.jsonl", meta, *rest)
    assert not j.backfill().errors
    return j.conversations()[0].exchanges


def ran(j, *payloads):
    (turn,) = exchanges(j, asked("Go"), *payloads)
    return [(step.text, step.folder, step.status) for step in turn.steps if step.kind == "run"]


@pytest.mark.parametrize(
    ("code", "printed", "wanted"),
    [
        ('text(await tools.exec_command({cmd: "make"}))', ['{"exit_code": 2, "output": ""}'], [("make", ".", 2)]),
        ("tools.exec_command({'cmd': 'make \\'a\\'', \"workdir\": `api`})", ["ok"], [("make 'a'", "api", None)]),
        ('const cmd = "make {a}";\n// {cmd: "no"}\ntools.exec_command({cmd})', [""], [("make {a}", ".", None)]),
        ("r = tools.exec_command({cmd: `make`}); text(`exit=${r.exit_code}`)", ["x", "exit=3"], [("make", ".", 3)]),
        ("tools.exec_command({cmd: `cat log`})", ["exit=3"], [("cat log", ".", None)]),
        (
            'tools.mcp__x({a: 1}); tools.exec_command({cmd: "make"})',
            ['{"exit_code": 9, "output": ""}', '{"exit_code": 0, "output": ""}'],
            [("make", ".", 0)],
        ),
        (
            'const all = [["a", "make a"], ["b", "make b"]]; all.map(([name, cmd]) => tools.exec_command({cmd}))',
            ['{"exit_code": 1, "output": ""}'],
            [("make a", ".", None), ("make b", ".", None)],
        ),
        (
            'const all = ["make a", "make b"]; for (const one of all) tools.exec_command({cmd: one})',
            [],
            [("make a", ".", None), ("make b", ".", None)],
        ),
        ('tools.exec_command({cmd: "make " + target})', ["ok"], []),
        ("tools.apply_patch(\"+ tools.exec_command({cmd: 'make'})\")", ["{}"], []),
        ('tools.exec_command({cmd: "' + "\\\"{'" * 50_000, [], []),
    ],
    ids=range(11),
)
def test_a_script_gives_the_commands_that_it_spells_out(j, code, printed, wanted):
    assert ran(j, *script(code, *printed)) == wanted


def test_a_slow_command_is_followed_through_its_polls_and_waits(j):
    end = json.dumps({"exit_code": 1, "output": ERROR})
    (turn,) = exchanges(
        j,
        asked("Go"),
        *script('text(await tools.exec_command({cmd: "pytest"}))', '{"session_id": 7, "output": ""}'),
        *script("text(await tools.write_stdin({session_id: 7}))", header="Script running with cell ID 4"),
        *script('{"cell_id": "4"}', end, name="wait"),
        *script('await tools.exec_command({cmd: "git push"})', "It was blocked", header="Script failed"),
    )
    assert [(step.text, step.status, step.error) for step in turn.steps] == [("pytest", 1, ERROR)]


def test_an_item_stands_for_its_call(j):
    call, output = script('tools.exec_command({cmd: "make"})', "")
    done = {"command": ["/bin/bash", "-lc", "make"], "cwd": Path("my api").resolve().as_uri(), "exit_code": 2}
    items = [item("CommandExecution", status=status, **done) for status in ("failed", "declined")]
    assert ran(j, call, *items, output) == [("make", "my api", 2)]


def test_only_a_patch_that_was_applied_is_an_edit_and_it_counts_once(j):
    (turn,) = exchanges(
        j,
        asked("Go"),
        {"type": "custom_tool_call", "call_id": "p", "name": "apply_patch", "input": "*** Add File: a.py"},
        {"type": "patch_apply_end", "call_id": "p", "success": True, "changes": {os.path.abspath("a.py"): {}}},
        {"type": "custom_tool_call_output", "call_id": "p", "output": "Success."},
        {"type": "patch_apply_end", "call_id": "exec-1", "success": False, "changes": {"b.py": {}}},
        item("FileChange", status="completed", changes={"c.py": {"move_path": "d.py"}}),
    )
    assert [step.text for step in turn.steps] == ["a.py", "c.py\nd.py"]


@pytest.mark.parametrize("closing", ["", "Shall I?"])
def test_a_plan_is_kept_as_one(j, closing):
    end = {"type": "task_complete", "last_agent_message": closing or None}
    said = [item("AgentMessage", content=[{"text": closing}])]
    (turn,) = exchanges(j, asked("Plan it"), item("Plan", text="Use an outbox"), *said, end)
    assert [(step.kind, step.text) for step in turn.steps] == [("plan", "Use an outbox")]
    assert turn.answer == (closing or "Use an outbox")


def test_what_starts_an_exchange(j):
    def goal(objective, **more):
        return {"type": "thread_goal_updated", "goal": {"objective": objective, "status": "active"}, **more}

    turns = exchanges(
        j,
        asked("\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nLine it up\n"),
        goal("The agent's own", turnId="t"),
        asked("<heartbeat>\nLook again\n</heartbeat>"),
        asked("", local_images=["/a.png"]),
        item("UserMessage", content=[{"type": "local_image"}]),
        *[goal("Be fast")] * 2,
    )
    assert [turn.request for turn in turns] == ["Line it up", "[a picture]", "[a picture]", "/goal Be fast"]


@pytest.mark.parametrize("is_captured", [True, False])
def test_a_command_in_another_folder_stays_in_the_project(j, db, tmp_path, monkeypatch, is_captured):
    j.rule(text="Ask before merging", commands=["gh pr merge"])
    codex, elsewhere, names = Host("codex", db), str(repository(tmp_path / "elsewhere")), [j.projects()[0].name]
    if is_captured:  # the turn then tells the folder, wherever the hook is started
        codex.prompt("Finish it")
        monkeypatch.chdir(elsewhere)
    reply = codex.reply_to("PreToolUse", cwd=elsewhere, tool_name="Bash", tool_input={"command": "gh pr merge 7"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    codex.run("make", ERROR, 2, cwd=elsewhere)
    assert [one.name for one in j.projects()] == names
