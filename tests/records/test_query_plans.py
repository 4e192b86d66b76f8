"""Speed, by what can be counted: the everyday calls scan no table, and do no more work in a larger journal."""

import re
import sqlite3

import pytest
from host_events import Host

import journal
from journal import Journal

GROWING_TABLES = "records|passages|tags|versions|chunks|outcomes|aliases|blockers|e|earlier|holder"
CALLS = [
    ("journal_log", {"text": "one more", "type": "decision", "tags": ["t"]}),
    ("journal_read", {"ref": "key"}),
    ("journal_list", {"kind": "event"}),
    ("journal_list", {"kind": "event", "type": "decision", "status": "active"}),
    ("journal_list", {"kind": "event", "session": "s1"}),
    ("journal_list", {"kind": "todo", "status": "ready"}),
    ("journal_list", {"kind": "todo", "status": "deferred"}),
    ("journal_list", {"kind": "session"}),
    ("journal_todo", {"claim": True}),
    ("journal_resume", {}),
    ("journal_search", {"query": "word7 last week"}),
    ("journal_search", {"query": "common", "session": "s1"}),
]


def build(path, events):
    calls = [("journal_remember", {"key": "key", "text": "value"})]
    calls += [("journal_todo", {"title": f"todo {n}"}) for n in range(30)]
    for n in range(events):
        kind = ("note", "decision", "failure", "checkpoint")[n % 4]
        calls.append(("journal_log", {"text": f"common word{n}", "type": kind, "session": f"s{n // 100}"}))
    journal.run({"calls": [{"tool": tool, "args": args} for tool, args in calls]}, database=path, project="shop")
    return path


@pytest.fixture(scope="module")
def journals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    return build(folder / "small.db", 3000), build(folder / "large.db", 12_000)


def observe(path, tool, args, project="shop"):
    """The statements of a call with their plans, and how many hundred steps SQLite took for it."""
    connections, statements, steps = [], [], []
    connect = sqlite3.connect
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(connect(*a, **k)) or connections[-1])
        with Journal(path, project=project) as opened:
            opened.list("fact")
            connection = connections[-1]
            connection.set_trace_callback(statements.append)
            connection.set_progress_handler(lambda: steps.append(1), 100)
            opened.call(tool, args)
            connection.set_trace_callback(None)
            connection.set_progress_handler(None, 0)
            queries = {sql for sql in statements if sql.startswith(("SELECT", "UPDATE", "DELETE"))}
            plans = [(row[3], sql) for sql in queries for row in connection.execute(f"EXPLAIN QUERY PLAN {sql}")]
    assert statements
    return plans, len(steps)


@pytest.mark.parametrize(("tool", "args"), CALLS)
def test_a_call_scans_nothing_that_grows(journals, tool, args):
    (_, few), (plans, many) = (observe(path, tool, args) for path in journals)
    assert [plan for plan in plans if re.match(rf"SCAN ({GROWING_TABLES})\b", plan[0])] == []
    assert many <= 1.5 * few + 10


def test_a_conversation_is_found_by_its_index(db):
    Host("claude", db).prompt("Rotate the signing keys")
    plans, _ = observe(db, "journal_resume", {}, project=None)
    used = {plan for plan, _ in plans if "by_conversation" in plan}
    assert used and all("conversation=?" in plan for plan in used)
