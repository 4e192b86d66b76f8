"""Deferred and cancelled todos, through every way in and out."""

import time

import pytest
from support import command, refs, refused

from journal import Journal


@pytest.fixture(autouse=True)
def commands_use_the_same_file(db, monkeypatch):
    monkeypatch.setenv("JOURNAL_DB", str(db))


def listed(j, status):
    page = j.list("todo", status=status)
    assert page["total"] == len(page["results"])
    return refs(page)


def test_a_deferred_todo_is_ready_when_its_time_comes(j, monkeypatch):
    soon, never = (j.todo("Job", until=until)["ref"] for until in ("3d", "Someday"))
    assert (listed(j, "ready"), listed(j, "deferred"), listed(j, "open")) == ([], [soon, never], [soon, never])
    assert j.todo(claim=True)["ref"] is None
    with refused("conflict", "deferred until someday"):
        j.todo(ref=never, claim=True)
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 3 * 86_400 * 10**9)
    assert (listed(j, "ready"), listed(j, "deferred")) == ([soon], [never])
    assert j.todo(ref=never, until="", claim=True)["status"] == "in_progress"


def test_until_and_blockers_change_apart_and_are_counted_once(j):
    first = j.todo("First")["ref"]
    both = j.todo("Both", after=[first], until="2099-01-01T02:00+02:00")["ref"]
    assert (listed(j, "ready"), listed(j, "blocked"), listed(j, "deferred")) == ([first], [both], [both])
    j.todo(ref=both, until="9999y")
    assert (j.get(both).after, j.get(both).until) == ((first,), "9999-12-31T23:59:59Z")
    j.todo(ref=both, after=[])
    assert listed(j, "deferred") == [both]


def test_a_wrong_until_names_what_works(j):
    with refused("invalid_argument", "'until'", "3d", "someday"):
        j.todo("Job", until="after lunch")


def test_a_cancelled_todo_blocks_nothing_and_cannot_be_claimed(j):
    first = j.todo("First", until="someday")["ref"]
    second = j.todo("Second", after=[first])["ref"]
    j.todo(ref=first, status="cancelled")
    assert listed(j, "ready") == listed(j, "open") == [second] and listed(j, "cancelled") == [first]
    assert listed(j, "deferred") == listed(j, "completed") == []
    with refused("conflict", "cancelled"):
        j.todo(ref=first, claim=True)


@pytest.fixture
def both(j):
    return j.todo("Rewrite", until="2099-01-01")["ref"], j.todo("Dropped", status="cancelled")["ref"]


def test_the_digest_and_the_report_set_them_apart(j, both, tmp_path):
    digest = j.resume(focus="dropped")["text"]
    assert "deferred until 2099-01-01" in digest and "Todos ready" not in digest and "Dropped" not in digest
    assert command("report", "--output", tmp_path / "report.html").returncode == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "deferred until 2099-01-01" in page and "Cancelled" in page and "<b>1</b> open todo" in page


def test_they_survive_an_export_and_a_wrong_until_does_not(j, both, tmp_path):
    path = tmp_path / "export.jsonl"
    j.export(path)
    with Journal(tmp_path / "other.db") as other:
        other.import_from(path)
        assert (listed(other, "deferred"), listed(other, "cancelled")) == ([both[0]], [both[1]])
    path.write_text(path.read_text(encoding="utf-8").replace("2099-01-01T00:00:00Z", "soon"), encoding="utf-8")
    assert "details.until" in command("import", path).stderr


def test_the_db_toolset_keeps_its_three_statuses(j, both):
    (shown,) = j.call("db_todo_list", {"status": "completed"})["results"]
    assert (shown["ref"], shown["status"]) == (both[1], "completed")
    assert j.call("db_search", {"query": "dropped"})["results"][0]["status"] == "completed"
    assert j.call("db_todo_list", {"status": "cancelled"})["results"] == []
    with refused("invalid_argument", "pending, in_progress, completed, not"):
        j.call("db_todo_update", {"id": shown["id"], "status": "cancelled"})


def test_the_commands_defer_and_cancel(j):
    ref = command("todo", "add", "Job", "--until", "someday").stdout.strip()
    assert "until someday" in command("todo", "--status", "deferred").stdout
    command("todo", "edit", ref, "--until", "")
    assert listed(j, "ready") == [ref]
    command("todo", "cancel", ref)
    assert listed(j, "cancelled") == [ref]
