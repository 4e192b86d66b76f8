"""What backfill and doctor say when a host writes what its reader does not understand."""

import json
from pathlib import Path

import pytest
from past import Claude, append, codex, prompts, stamp
from support import command


def calls(name, count=12, result="ok", failed=False, **arguments):
    talk = Claude().user("Work").edit("a.py")
    for _ in range(count):
        talk.call(name, **arguments).result(result, failed)
    talk.agent("Done.")


def entries(kind, count=30):
    append(Claude().turn("Work").path, *[{"type": kind}] * count)


def rollout(*payloads):
    append(codex("c", "Work"), *({"timestamp": stamp(1), "type": "event_msg", "payload": one} for one in payloads))


def renamed(old, new):
    rollout(*[{"type": "user_message", "message": "More"}, {"type": "task_complete", "last_agent_message": "Yes"}] * 6)
    (path,) = Path.home().glob(".codex/**/*.jsonl")
    path.write_text(path.read_text().replace(old, new))


def said(j, db):
    checks = json.loads(command("doctor", "--json", "--db", db).stdout)["checks"]
    (check,) = [check for check in checks if check["name"] == "formats"]
    warnings = j.backfill().warnings
    assert (check["details"], check["status"]) == (warnings, "warning" if warnings else "ok")
    return warnings


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda: entries("utterance"), 'unknown kinds (30 of "utterance") in 1 transcript'),
        (lambda: rollout(*[{"type": "item_completed", "item": {"type": "Act"}}] * 30), '30 of "Act"'),
        (lambda: calls("Launch", command="make"), 'nothing was learned (12 of "Launch")'),
        (lambda: calls("Bash", line="make"), '12 of "Bash"'),
        (lambda: calls("Alter", 20, where="a.py"), '20 of "Alter"'),
        (lambda: renamed('"user_message"', '"human"'), 'answers without any prompt (7 of "human")'),
        (lambda: renamed("last_agent_message", "final"), "prompts without any answer"),
        (lambda: append(Claude().path, *[{"who": "user", "time": 1}] * 12), "no conversation in 1 of its latest files"),
    ],
)
def test_a_changed_format_is_named(j, db, write, expected):
    write()
    (warning,) = said(j, db)
    assert expected in warning and ".jsonl" in warning


@pytest.mark.parametrize(
    "write",
    [
        lambda: entries("novelty", 5),
        lambda: entries("attachment"),
        lambda: calls("Bash", command="make"),
        lambda: calls("tracker_close", 19, issue=1),
        lambda: calls("Grep", pattern="x"),
        lambda: calls("mcp__db__execute", command="SELECT 1"),
        lambda: calls("Bash", result="Permission denied", failed=True, command="make"),
    ],
)
def test_ordinary_work_and_a_little_news_pass_in_silence(j, db, write):
    write()
    assert (said(j, db), prompts(j)) == ([], ["Work"])
