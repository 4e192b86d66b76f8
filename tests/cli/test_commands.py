"""People's commands, piped."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from host_events import Host, captured
from support import COMMAND, ROOT, command, environment, refs

from journal import Journal, JournalError, __version__
from journal.cli import COMMANDS, help, parser
from journal.cli.main import main


@pytest.fixture(autouse=True)
def default_journal(db, monkeypatch):
    monkeypatch.setenv("JOURNAL_DB", str(db))


def out(*arguments, **settings):
    done = command(*arguments, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def columns(*arguments):
    return [line.split("\t") for line in out(*arguments).splitlines()]


@pytest.mark.bare
def test_words_and_options_mix_and_a_write_prints_its_ref(j):
    first = out("log", "--type", "decision", "Sign with HS256").strip()
    second = out("log", "Sign", "-t", "decision", "with", "--replaces", first[:6], "RS256", "--tag", "a,b").strip()
    event = j.read(second)
    assert (event["text"], event["type"], event["tags"]) == ("Sign with RS256", "decision", ["a", "b"])
    assert j.read(first)["replaced_by"] == second
    ((ref, _, sort, _, excerpt, _),) = columns("search", "why", "--since", "3d", "RS256")
    assert (ref, sort, excerpt) == (second, "decision", "Sign with RS256")


@pytest.mark.parametrize(
    ("words", "text"),
    [(["--", "--json", "-h"], "--json -h"), (["-t is a flag"], "-t is a flag"), (["a", "--", "b", "-c"], "a b -c")],
)
def test_text_may_start_with_a_dash(j, words, text):
    assert j.read(out("log", *words).strip())["text"] == text


def test_common_options_work_in_any_place_and_beat_a_file_named_like_a_command(tmp_path):
    other = tmp_path / "other.db"
    Path("todo").write_text("not a request")
    out("--db", other, "todo", "--project=blog", "add", "Write")
    assert out("todo") == ""
    assert "Write" in out("todo", "--project", "blog", "--db", other)


def test_json_is_the_tools_result(j):
    ref = j.log("Sign with RS256")["ref"]
    assert json.loads(out("search", "RS256", "--json")) == j.search("RS256")
    assert json.loads(out("--json", "read", ref)) == j.read(ref)
    assert json.loads(out("list", "events", "--json")) == j.list("event")
    assert out("resume") == j.resume()["text"].rstrip("\n") + "\n"


def test_a_todos_life(j):
    keys = out("todo", "add", "Publish keys", "-p", "10").strip()
    rotate = out("todo", "add", "Rotate", "keys", "--after", keys[:6]).strip()
    assert [(row[0], row[2], row[-1]) for row in columns("todo")] == [
        (rotate, "blocked", f"after {keys}"),
        (keys, "pending", ""),
    ]
    assert out("todo", "claim").strip() == keys
    assert (out("todo", "claim"), j.read(keys)["status"]) == ("", "in_progress")
    out("todo", "edit", rotate, "--after", "", "--title", "Rotate them")
    assert (j.read(rotate)["after"], j.read(rotate)["title"]) == ([], "Rotate them")
    assert command("todo", "done", keys, "t-0000").returncode == 2
    assert j.read(keys)["status"] == "in_progress"
    out("todo", "done", keys, rotate)
    assert refs(j.list("todo", status="completed")) == [rotate, keys]


def test_a_wrong_lesson_is_corrected_judged_and_forgotten(j):
    wrong = j.learn("Skip the migrations", "tests fail on a fresh clone")["ref"]
    right = out("learn", "Run the migrations", "--replaces", wrong).strip()
    assert (j.read(wrong)["replaced_by"], j.read(right)["when"]) == (right, "tests fail on a fresh clone")
    assert columns("outcome", "success", right) == [[right, "unproven", "0.50"]]
    assert "1 success, 0 failure" in out("read", right)
    out("forget", right)
    assert refs(j.list("lesson")) == [wrong]
    assert "journal forget --restore" in command("read", right).stderr


def test_sessions_and_facts():
    out("session", "auth", "--goal", "Use tokens")
    assert columns("session")[0][2:5] == ["active", "auth", "Use tokens"]
    out("remember", "test-command", stdin="pytest -q\n")
    assert out("read", "test-command") == "pytest -q\n"


def test_a_build_log_is_saved_without_its_colours_and_found(j):
    done = command("save", "build-log", stdin=b"\x1b[1;31mlinker\x1b[0m failed at \xff\n")
    assert "not UTF-8" in done.stderr
    assert j.read("build-log")["text"] == "linker failed at \ufffd\n"
    assert refs(j.search("linker")) == [done.stdout.strip()]
    assert command("save", "build-log", stdin=b"").returncode == 2
    assert j.read("build-log")["version"] == 1


def test_a_long_document_is_read_whole():
    text = "".join(f"line {number} é\n" for number in range(9000))
    Path("long.txt").write_text(text, encoding="utf-8", newline="")
    out("save", "long", "long.txt")
    assert out("read", "long") == text
    assert out("read", "long", "--offset", "5", "--length", "50000") == text[5:50005]
    assert len(columns("read", "long", "--find", "LINE")) == 9000


def test_a_list_goes_past_one_reply_and_says_when_it_stops(j):
    logged = [j.log(f"{number} " + "word " * 60)["ref"] for number in range(90)]
    assert [row[0] for row in columns("list", "--all")] == logged[::-1]
    assert "Showing 2 of 90" in command("log", "-n", "2").stderr


def test_projects_are_counted_renamed_and_merged(j, db):
    j.log("Here", type="decision")
    with Journal(db, project="old") as old:
        old.remember("port", "8080")
    out("projects", "rename", "old", "older")
    assert [row[:3] for row in columns("projects")] == [["older", "", "1 record"], ["shop", "*", "2 records"]]
    out("projects", "merge", "older", "shop")
    stats = json.loads(out("stats", "--json"))
    assert (stats["counts"]["fact"], stats["groups"]["event"]) == (1, {"decision": 1})
    assert re.search(r"events +1 +\(1 decision\)", out("stats"))


def test_any_tool_can_be_called(j):
    out("call", "memory_tune", '{"highThreshold": 0.8, "lowThreshold": 0.2}')
    assert json.loads(out("stats", "--json"))["thresholds"] == {"high": 0.8, "low": 0.2}
    assert j.read(json.loads(out("call", "journal_log", stdin={"text": "Piped"}))["ref"])["text"] == "Piped"
    assert "db_todo_add" in out("call")


def test_looking_creates_no_journal(db):
    for name in ("stats", "projects", "todo"):
        out(name)
    assert not db.exists()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("serach redis", "Did you mean 'search'?"),
        ("show e-1234", "Did you mean 'read'?"),
        ("log --typ x", "Did you mean '--type'?"),
        ("todo dne t-1234", "Did you mean 'done'?"),
        ("todo edit t-1234", "say what to change"),
        ("read a b", "one argument too many"),
        ("list -n many", "invalid int value"),
        ("list -n 0", "'limit' must be"),
        ("list decisions", "journal list events --type decision"),
        ("help serach", "there is no command or tool 'serach'. Did you mean 'search'?"),
        ("list exchanges", "journal list events --type exchange"),
        ("list --since monday", "a date such as 2026-01-05, today, yesterday"),
        ("learn advice", "--when"),
        ("call journal_log [1]", "a JSON object"),
        ("--read-only log text", "read-only"),
        ("projects rename none other", "there is no project 'none'"),
        ("--db", "needs a value"),
    ],
)
def test_mistakes_are_explained(capsys, line, said):
    assert main(line.split()) == 2
    printed = capsys.readouterr()
    assert (printed.out, said in printed.err) == ("", True), printed.err


def test_json_errors_look_like_a_requests():
    for arguments, code in ((["read", "nothing"], "not_found"), (["read"], "bad_request")):
        done = command(*arguments, "--json")
        assert (done.returncode, done.stdout, json.loads(done.stderr)["error"]["code"]) == (2, "", code)


def test_a_script_that_logs_nothing_is_refused_and_told_how_to_list(j):
    done = command("log", "--type", "failure")
    assert (done.returncode, "journal log -n 20" in done.stderr, j.list("event")["total"]) == (2, True, 0)


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("log -t descision text", "Did you mean 'decision'?"),
        ("log -t Decision text", ""),
        ("log -t deploy text", ""),
        ("session aut --status completed", "There was no session 'aut'"),
        ("session auth --status completed", ""),
        ("session other", ""),
        ("search tokens --session aut", "has no session 'aut'"),
        ("todo --session aut", "has no session 'aut'"),
        ("todo --session auth", ""),
        ("list --since today --until 3d", "'since' is after 'until'"),
    ],
)
def test_a_slip_that_is_no_error_is_pointed_out(line, remark):
    out("session", "auth")
    done = command(*line.split())
    assert done.returncode == 0
    assert remark in done.stderr if remark else done.stderr == ""


def test_a_captured_turn_counts_once_and_a_list_points_to_its_conversation(j, db):
    host = Host("claude", db)
    host.prompt("Please sign the tokens")
    host.run("pytest -q", "1 failed", status=1)
    host.run("ruff check")
    host.stop("They are signed.")
    assert json.loads(out("stats", "--json"))["groups"] == {"event": {"exchange": 1}}
    assert [project.records for project in j.projects()] == [1]
    assert "'journal conversations'" in command("list").stderr
    ((ref, *_),) = columns("list", "--type", "exchange")
    assert "pytest -q (failed), ruff check (passed)" in out("read", ref)


def test_a_conversations_ref_in_place_of_a_records_gets_the_way_to_forget_it(j, db):
    Host("claude", db).prompt("Please sign the tokens")
    ((ref, *_),) = columns("conversations")
    for call in (j.forget, j.forget_many):
        with pytest.raises(JournalError, match=f"{ref} names a conversation.*'journal forget {ref}'"):
            call(ref)
    out("forget", ref, "--yes")
    assert columns("conversations") == []


def test_a_period_with_only_captured_work_does_not_look_idle(db):
    Host("claude", db).prompt("Please sign the tokens")
    assert "--type exchange" in command("log", "--since", "1h").stderr
    assert "sign the tokens" in out("log", "--since", "1h", "--type", "exchange")
    assert command("log", "--until", "1h").stderr == ""
    assert "journal recap" in command("search", "--since", "1h").stderr


def test_help_fits_the_terminal():
    for arguments in (["--help"], ["help", "journal_log"], ["log", "--help"]):
        assert max(map(len, out(*arguments, COLUMNS=80).splitlines())) <= 80


def test_the_commands_summaries_start_in_one_column():
    assert (
        len({len(re.search(rf"(?m)^  {name} +(?=[A-Z])", help.overview())[0]) for name in COMMANDS.keys() - {"help"}})
        == 1
    )


def test_version():
    assert out("--version") == f"journal {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_examples_that_parse(name):
    assert name == "help" or re.search(rf"^  {name} +[A-Z]", help.overview(), re.MULTILINE)
    for whole_name, declared in parser.declared(name).items():
        assert "examples:\n  " in help.page(whole_name)
        for example in re.findall(r"(?:^ +|\| )journal ([^|>\n]*)", declared.epilog, re.MULTILINE):
            parse(example)


def test_the_manuals_examples_parse():
    text = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    examples = re.findall(r"^journal ([^|>\n]*)", "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text)), re.MULTILINE)
    assert len(examples) > 10
    for example in examples:
        parse(example)


def parse(example):
    name, *words = shlex.split(example, comments=True)
    commands = parser.declared(name)
    if words and words[0] in commands[name].actions:
        name = f"{name} {words.pop(0)}"
    commands[name].read(words)


def test_an_ascii_locale_loses_nothing(j):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    ref = out("log", "café 日本", "--session", "été", **ascii_only).strip()
    assert (j.read(ref)["text"], j.read(ref)["session"]) == ("café 日本", "été")
    assert "café 日本" in out("list", **ascii_only)
    issue = {"id": "bd-1", "title": "Mend the net", "status": "open"}
    out("import", "-", "--project", "été", stdin=issue, **ascii_only)
    assert '"name":"été"' in out("export", "--project", "été", **ascii_only)


@pytest.mark.parametrize("words", [["learn", "advice", "--replaces"], ["why"], ["review", "keep"]])
def test_an_argument_that_is_not_utf_8_gets_an_error(j, words):
    j.log("Something")
    assert command(*words, os.fsdecode(b"\xff")).returncode == 2


def test_a_closed_stdout_ends_quietly(j):
    j.log("Something")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "list"], stdout=writer, stderr=subprocess.PIPE, env=environment())
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("word", ["tood", "todo2", "to_do"])
def test_a_mistyped_command_gets_a_suggestion(word):
    done = command(word)
    assert done.returncode == 2 and "Did you mean 'todo'?" in done.stderr


def test_a_request_file_may_have_a_bare_name():
    Path("todo2").write_text('{"tool": "journal_list", "args": {"kind": "todo"}}')
    assert json.loads(out("todo2"))["results"][0]["total"] == 0


@pytest.mark.parametrize("call", [("journal_log", {"text": "x"}), ("journal_list", {"kind": "event"})])
def test_a_plain_request_loads_neither_search_nor_argparse(call):
    program = "import sys; from journal.__main__ import main; main(['-']); print(*sys.modules, file=sys.stderr)"
    request = json.dumps({"tool": call[0], "args": call[1]})
    done = subprocess.run([COMMAND[0], "-c", program], input=request, env=environment(), capture_output=True, text=True)
    assert "results" in json.loads(done.stdout)
    assert {"journal.search", "journal.sync", "argparse", "dataclasses", "inspect"}.isdisjoint(done.stderr.split())


def test_read_keeps_the_bookkeeping_of_capture_to_itself(j, db):
    host = Host("claude", db)
    host.prompt("Make the tests pass")
    host.run("pytest -q", "FAILED test_cart.py::test_total", 1)
    (exchange,) = captured(j, "exchange")
    assert not {"worktree", "parts", "pages", "times", "ran"} & exchange.keys()
