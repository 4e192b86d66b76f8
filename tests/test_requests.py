"""Requests and streams, through the real command."""

import json
import subprocess

import pytest
from support import COMMAND, ROOT, command, environment, refused

import journal

pytestmark = pytest.mark.bare

LOG = {"tool": "journal_log", "args": {"text": "Stored"}}
COUNT = {"tool": "journal_list", "args": {"kind": "event"}}


def test_the_demo_prints_what_is_expected_from_a_file_and_from_stdin():
    demo, expected = ROOT / "examples" / "demo.json", (ROOT / "examples" / "expected.json").read_text("utf-8")
    for done in (command(demo), command("-", stdin=demo.read_bytes()), command(stdin=demo.read_bytes())):
        assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")


def test_a_lone_call_is_a_request_and_a_new_process_sees_it(db):
    reply = json.loads(command("--db", db, "-", stdin=LOG).stdout)
    assert reply.keys() == {"database", "results"} and reply["database"] == str(db)
    listed = json.loads(command("--db", db, "-", stdin=COUNT).stdout)["results"][0]
    assert listed["results"][0]["ref"] == reply["results"][0]["ref"]


def test_from_takes_any_part_of_an_earlier_result():
    calls = [
        {"tool": "journal_todo", "args": {"title": "First"}, "as": "first"},
        {"tool": "journal_todo", "args": {"title": "Second", "after": [{"$from": "first.ref"}]}},
        {"tool": "journal_list", "args": {"kind": "todo", "status": "blocked"}, "as": "blocked"},
        {"tool": "journal_read", "args": {"ref": {"$from": "blocked.results.0.blocked_by.0"}}},
    ]
    assert journal.run({"database": ":memory:", "calls": calls})["results"][-1]["title"] == "First"


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        ({"tool": "journal_read", "args": {"ref": "missing"}}, "not_found"),
        ({"tool": "journal_read", "args": {"ref": {"$from": "nobody.ref"}}}, "bad_request"),
        ({"tool": "no_such_tool"}, "unknown_tool"),
    ],
)
def test_a_failure_names_its_call_and_stores_nothing(j, db, bad, code):
    save = {"tool": "journal_save", "args": {"name": "doc", "text": "x"}}
    done = command("--db", db, "-", stdin={"calls": [LOG, save, bad, LOG]})
    error = json.loads(done.stderr)["error"]
    assert (done.returncode, done.stdout, error["code"], error["call"]) == (2, "", code, 2)
    assert [j.list(kind)["total"] for kind in ("event", "session", "document")] == [0, 0, 0]


def test_a_fault_of_the_environment_exits_with_one(db):
    db.write_text("Not a database, though long enough to be taken for one. " * 20)
    done = command("--db", db, "-", stdin=LOG)
    assert (done.returncode, done.stdout) == (1, "") and "call" not in json.loads(done.stderr)["error"]


def test_clock_and_seed_repeat_a_run_and_only_in_memory(db):
    request = {"database": ":memory:", "clock": "2026-01-05T09:00:00Z", "seed": 7, "calls": [LOG, COUNT]}
    first = journal.run(request)
    assert first == journal.run(request) != journal.run({**request, "seed": 8})
    assert first["results"][1]["results"][0]["at"] == "2026-01-05T09:00:00Z"
    with refused("invalid_argument", ":memory:"):
        journal.run(request, database=db)


def test_floats_are_rounded_when_printed_and_not_in_python():
    lesson = {"tool": "journal_learn", "args": {"text": "Advice", "when": "always"}, "as": "it"}
    outcome = {"tool": "journal_outcome", "args": {"result": "success", "refs": [{"$from": "it.ref"}]}}
    request = {"database": ":memory:", "calls": [lesson, *[outcome] * 5]}
    exact, printed = (
        reply["results"][-1]["lessons"][0]["score"]
        for reply in (journal.run(request), json.loads(command("-", stdin=request).stdout))
    )
    assert printed == round(exact, 12) != exact


def test_a_stream_commits_each_call_before_its_answer_and_outlives_a_bad_line(j, db):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "--lines", "--db", db], env=environment(), **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        assert j.read(ask(json.dumps(LOG))["result"]["ref"])["text"] == "Stored"
        assert ask("{not json")["error"]["code"] == "bad_request"
        assert ask('{"tool": "journal_log"}')["error"].keys() == {"code", "message"}
        assert ask(json.dumps(COUNT))["result"]["total"] == 1
    assert process.returncode == 0
