"""A hook never harms its host: the real process, given bad input and bad journals."""

import json
import os
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from host_events import Host, captured, context_of, errors, learn
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import COMMAND, FIXTURES, command, environment

from journal import hosts
from journal.errors import Fault
from journal.hooks import error_log

FAILURE = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2\nerror: webhook handler died"}
EVENTS = {
    "SessionStart": {},
    "UserPromptSubmit": {"prompt": "add a retry to the webhook handler"},
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "make"}},
    "PostToolUseFailure": FAILURE,
    "Stop": {"last_assistant_message": "Done."},
}


def hook(db, event, *arguments, **env):
    done = command(
        "hook", "claude", "--db", db, *arguments, stdin=Host("claude", db).event(event, **EVENTS[event]), **env
    )
    assert (done.returncode, done.stderr) == (0, "")
    return context_of(done.stdout, event)


@pytest.fixture
def lesson(j):
    return learn(j, "Verify the signature first", "changing the webhook handler")


@pytest.mark.bare
@pytest.mark.parametrize("stdin", [b"", b"{", b"[1]", b"\xff\xfe\x00", b"[" * 100_000], ids=range(5))
def test_an_unreadable_event_gives_silence_and_a_trace(db, stdin):
    done = command("hook", "claude", "--db", db, stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "not a JSON object" in error_log.recent(str(db))[0]


@pytest.mark.parametrize("arguments", [(), ("emacs",), ("--nonsense",)])
def test_a_wrong_command_line_still_exits_0(db, arguments):
    done = command("hook", *arguments, "--db", db, stdin={})
    assert (done.returncode, done.stdout) == (0, "")
    assert "names no host" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_as_windows_pipes_it_is_read(db, lesson, encoding):
    event = json.dumps(Host("cursor", db).event("sessionStart")).encode(encoding)
    assert lesson in command("hook", "cursor", "--db", db, stdin=event, LC_ALL="C").stdout


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["command", "file_path", "llmContent", "error", "exit_code", "text"]), inner)
    ),
    max_leaves=4,
)
_FIELDS = "session_id cwd prompt tool_input tool_response error compact_summary last_assistant_message workspace_roots"


@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(data=st.data(), fields=st.dictionaries(st.sampled_from(_FIELDS.split()), _VALUES))
def test_fields_of_any_type_cause_no_error(db, monkeypatch, data, fields):
    monkeypatch.setenv("JOURNAL_SYNC", "normal")
    name = data.draw(st.sampled_from([host.name for host in hosts.every() if host.events]))
    dialect = hosts.get(name)
    tool = data.draw(st.sampled_from([*dialect.shell_tools, *dialect.edit_tools, "other"]))
    fields = {"tool_name": tool, "tool_input": {"command": "make"}, **fields}
    Host(name, db).send(data.draw(st.sampled_from(sorted(dialect.events))), **fields)
    assert error_log.recent(str(db)) == []


def test_a_locked_journal_still_gives_its_context(db, lesson):
    with closing(sqlite3.connect(db, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert lesson in hook(db, "UserPromptSubmit")
    assert error_log.recent(str(db)) == []


def test_the_hooks_of_parallel_commands_all_count(j, db):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: hook(db, "PostToolUseFailure"), range(3)))
    hook(db, "Stop")
    assert len(errors(j)) == 3


def test_a_damaged_journal_is_left_as_it_is(db):
    db.write_bytes(b"not a database" * 100)
    assert [hook(db, event) for event in ("SessionStart", "Stop")] == [None, None]
    assert db.read_bytes() == b"not a database" * 100
    assert len(error_log.recent(str(db))) == 2


def test_a_bad_setting_leaves_a_trace(db):
    assert hook(db, "SessionStart", JOURNAL_SYNC="sometimes") is None
    assert "JOURNAL_SYNC" in error_log.recent(str(db))[0]


def test_read_only_hooks_inject_and_store_nothing(j, db, lesson):
    assert lesson in hook(db, "UserPromptSubmit", "--read-only")
    assert (captured(j, "checkpoint"), error_log.recent(str(db))) == ([], [])


def test_a_host_that_stops_listening_gets_status_0(db):
    reading, writing = os.pipe()
    os.close(reading)
    event = json.dumps(Host("claude", db).event("SessionStart")).encode()
    done = subprocess.run(
        [*COMMAND, "hook", "claude", "--db", db], input=event, stdout=writing, stderr=subprocess.PIPE, env=environment()
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_trace_is_private_bounded_and_quotes_nothing(db):
    for number in range(300):
        error_log.append(str(db), "claude Stop", Fault(f"{number} PASSWORD=Zq8hunterTwo99\n\x1b[2J" + "x" * 900))
    error_log.append(str(db), "claude Stop", KeyError("a private prompt"))
    file = db.with_name("journal.db-hooks.log")
    assert file.stat().st_size < 20_000
    assert sys.platform == "win32" or stat.S_IMODE(file.stat().st_mode) == 0o600
    *_, fault, unexpected = error_log.recent(str(db))
    assert "299" in fault
    assert "Zq8" not in fault
    assert fault.isprintable()
    assert unexpected.endswith("claude Stop: KeyError")
    file.write_text("2020-01-01T00:00:00Z claude Stop: long ago\n")
    assert error_log.recent(str(db)) == []


@pytest.mark.parametrize("event", EVENTS)
def test_a_hook_loads_only_what_its_event_needs(db, lesson, event):
    program = "import sys; from journal.__main__ import main; main(); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-S", "-c", program, "hook", "claude", "--db", db],
        input=json.dumps(Host("claude", db).event(event, **EVENTS[event])),
        capture_output=True,
        text=True,
        env=environment(),
    )
    loaded = set(done.stderr.split())
    heavy = "mcp argparse dataclasses inspect logging pathlib hashlib subprocess tempfile journal.tools journal.cli"
    assert "journal.hooks.handlers" in loaded
    assert not loaded & {*heavy.split(), "journal.text.synonyms"}
    assert ("journal.resume" in loaded) == (event == "SessionStart")
    assert "journal.search.engine" not in loaded
    assert ("journal.search" in loaded) == (event not in ("SessionStart", "PostToolUse", "Stop"))


@pytest.mark.parametrize(
    ("name", "event", "is_told"),
    [
        ("claude", "SessionStart", True),
        ("codex", "SessionStart", True),
        ("gemini", "SessionStart", True),
        ("copilot", "SessionStart", False),
    ],
)
def test_the_hook_that_upgrades_the_file_tells_the_user_once_what_is_now_kept(db, name, event, is_told):
    db.parent.mkdir(exist_ok=True)
    db.write_bytes((FIXTURES / "format-1.db").read_bytes())
    first, second = (Host(name, db, session).reply_to(event, source="startup") or {} for session in ("one", "two"))
    message = first.pop("systemMessage", "")
    assert ("every message" in message and f"{db}.format-1.backup" in message) == is_told
    assert first.keys() == second.keys() and bool(first) == (event == "SessionStart")
