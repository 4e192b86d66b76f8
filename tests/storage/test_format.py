"""A journal of each released format opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import stress
import syncing
from host_events import Host
from support import FIXTURES, repository, sql

from journal import Journal, git

pytestmark = pytest.mark.bare


def test_format_1_opens_whole(db):
    with Journal(syncing.sample(db), project="shop") as j:
        totals = {kind: j.list(kind)["total"] for kind in ("session", "todo", "fact", "lesson", "document", "note")}
        assert totals == {"session": 1, "todo": 2, "fact": 2, "lesson": 1, "document": 1, "note": 1}
        assert j.read("test command")["text"] == "pytest -q"
        assert j.call("journal_read", {"ref": "test command", "version": 1})["text"] == "make test"
        assert j.list("todo", status="blocked")["total"] == j.list("event", status="forgotten")["total"] == 1
        (found,) = j.search("libzebra")["results"]
        assert j.read(found["ref"], offset=found["offset"])["text"].endswith("linker gave up on libzebra\n")
        assert "RS256" in j.resume()["text"]
    assert syncing.exported_from(db) == syncing.SAMPLE
    stress.assert_sound(db)


@pytest.mark.parametrize("source", ["format-2.db", "format-2.jsonl"])
def test_format_2_and_its_export_open_whole(db, source):
    if source.endswith(".db"):
        shutil.copy(FIXTURES / source, db)
    with Journal(db, project="shop") as j:
        if source.endswith(".jsonl"):
            assert not j.import_from(FIXTURES / source).errors
        assert [j.list("todo", status=status)["total"] for status in ("blocked", "deferred", "cancelled")] == [1, 1, 1]
        assert [item.concern for item in j.review()].count("conflict") == 2
        assert j.list("rule")["total"] == len(j.search("libzebra")["results"]) == 1
        assert "The token has no key id." in j.read(j.search("login test")["results"][0]["ref"])["text"]
    assert syncing.exported_from(db) == (FIXTURES / "format-2.jsonl").read_text(encoding="utf-8")
    stress.assert_sound(db)


@pytest.mark.parametrize("source", ["format-3.db", "format-3.jsonl"])
def test_format_3_and_its_export_open_whole(db, source):
    if source.endswith(".db"):
        shutil.copy(FIXTURES / source, db)
    with Journal(db, project="shop") as j:
        if source.endswith(".jsonl"):
            assert not j.import_from(FIXTURES / source).errors
        (turn,) = j.conversation("claude:keys").exchanges
        runs = [(step.text, step.passed) for step in turn.steps if step.kind == "run"]
        assert runs == [("pytest -q", False), ("pytest -q", True), ("mypy src", False)]
        assert (turn.files, turn.answer) == (("src/keys.py",), "The keys are rotated. Shall I mend the types?")
        assert [j.list("rule", status=status)["total"] for status in ("active", "proposed")] == [1, 1]
        assert j.read(j.list("rule")["results"][0]["ref"])["requires"] == ["pytest"]
        assert any("mypy src" in item.lines for item in j.review())
        assert len(j.search("libzebra")["results"]) == 1
    assert syncing.exported_from(db) == (FIXTURES / "format-3.jsonl").read_text(encoding="utf-8")
    stress.assert_sound(db)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_formats_fixes_are_offered_and_its_failures_last_until_they_pass(db, version):
    trying = {"worktree": git.locate(str(repository(Path.cwd()))).worktree_id, "since": 1}
    no_table, no_name = "E   sqlite3.OperationalError: no such table: keys", "src/a.py:3: error: Name x is not defined"
    errors = [
        {"command": "pytest -q", "error": no_table, "fix": {"commands": ["make migrate"]}},
        {"command": "mypy src", "error": no_name, "trying": trying | {"branch": "main"} if version == 2 else trying},
    ]
    shutil.copy(FIXTURES / f"format-{version}.db", db)
    with closing(sqlite3.connect(db)) as old, old:
        for number, error in enumerate(errors, 900):
            more = {"status": 1} if version == 1 else {"job": error["command"], "conversation": "claude:old"}
            old.execute(
                "INSERT INTO records (id, ref, kind, project, home, type, status, automatic, forgotten, text, title, "
                "namespace, created, updated, at, details) SELECT ?1, 'e-0000000' || ?1, 'event', id, id, 'error', "
                "'active', 1, 0, 'It failed', '', '', 1e15, 1e15, 1e15, ?2 FROM projects WHERE name = 'shop'",
                (number, json.dumps(error | more | {"count": 1})),
            )
    host = Host("claude", db, "new", "--project", "shop")
    assert "`mypy src`: src/a.py:3" in host.start().partition("## Still failing")[2]
    reminder = host.run("pytest -q", no_table, 1)
    assert "It passed after running `make migrate`" in reminder and "times" not in reminder
    with Journal(db, project="shop") as j:
        assert any("mypy src" in item.lines for item in j.review())
        host.run("mypy src", "Success")
        assert not any("mypy src" in item.lines for item in j.review())


@pytest.mark.parametrize("fixture", ["format-1.db", "format-2.db", "format-3.db"])
def test_each_format_ends_up_with_the_schema_of_a_new_journal(db, tmp_path, fixture):
    schemas = []
    for path in (shutil.copy(FIXTURES / fixture, db), tmp_path / "new.db"):
        with Journal(path) as j:
            j.log("one more")
        schemas.append(set(sql(path, "SELECT name, sql FROM sqlite_schema")))
    assert schemas[0] == schemas[1]


def test_format_1_keeps_every_row_and_index_of_its_records(db):
    rows, indexes = "SELECT * FROM records", "SELECT name FROM sqlite_schema WHERE tbl_name = 'records'"
    indexes += " AND type = 'index'"
    before = sql(syncing.sample(db), rows), set(sql(db, indexes))
    with Journal(db, project="shop") as j:
        j.list("todo")
    assert sql(db, "PRAGMA user_version") == [(3,)]
    assert [row[:-1] for row in sql(db, rows)] == before[0] and set(sql(db, indexes)) >= before[1]


@pytest.mark.parametrize("mode", [0o600, 0o400])
def test_format_1_is_searched_read_only_and_stays_as_it_is(db, mode):
    before = syncing.sample(db).read_bytes()
    db.chmod(mode)
    with Journal(db, project="shop", read_only=True) as j:
        assert j.search("libzebra")["results"] and j.search("RS256")["results"]
    assert db.read_bytes() == before
    assert not list(db.parent.glob("*.backup"))


def test_a_read_only_reader_of_format_1_sees_later_writes(db):
    with Journal(syncing.sample(db), project="shop", read_only=True) as reader:
        assert reader.read("test command")["text"] == "pytest -q"
        with Journal(db, project="shop") as writer:
            writer.remember("test command", "tox")
        assert reader.read("test command")["text"] == "tox"


def test_short_passages_keep_their_terms_as_text(j, db):
    j.log("plain words")
    assert sql(db, "SELECT terms FROM passages WHERE terms LIKE 'plain word %'")


def test_a_program_that_distrusts_schemas_can_read_the_file(j, db):
    j.log("plain words")
    with closing(sqlite3.connect(db)) as other:
        other.execute("PRAGMA trusted_schema = OFF")
        assert other.execute("SELECT text FROM records WHERE kind = 'event'").fetchall() == [("plain words",)]
