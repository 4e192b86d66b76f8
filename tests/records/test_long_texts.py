"""A long text is stored at once and indexed in steps, between which others may write."""

import json
import random
from contextlib import closing

import pytest
import stress
from support import command, refs, refused, sql

from journal import Journal
from journal.context import Context
from journal.importers.runner import import_path
from journal.storage.database import Database

# A term for each character, and more than two steps' worth.
TEXT = "aardvark " + "".join(random.Random(1).choices("天地玄黄宇宙洪荒日月盈昃", k=130_000)) + " zebra"
_KILLED = """
import os
from journal.storage.database import Database
usual, left = Database._unlock, [int(sys.argv[3])]
def unlock(db):
    left[0] -= 1
    usual(db) if left[0] else os._exit(9)
j = Journal(path)
Database._unlock = unlock
"""


@pytest.fixture
def steps(db, monkeypatch):
    """By how many terms each write has changed the index."""
    usual, changes, last = Database._unlock, [], [0]

    def unlock(database):
        usual(database)
        ((terms,),) = sql(db, "SELECT total(value) FROM counters WHERE name = 'terms'")
        changes.append(abs(terms - last[0]))
        last[0] = terms

    monkeypatch.setattr(Database, "_unlock", unlock)
    return changes


def found(j, word):
    return refs(j.search(f'"{word}"'))


@pytest.mark.parametrize(
    "store",
    [
        lambda j: j.save("big", TEXT),
        lambda j: j.call("db_entry_save", {"id": "big", "text": TEXT}),
        lambda j: j.log(TEXT),
        lambda j: j.learn(TEXT, "always"),
        lambda j: j.learn("take care", TEXT),
    ],
)
def test_a_long_text_is_indexed_in_steps_before_the_call_returns(j, db, steps, store):
    store(j)
    assert max(steps) < 60_000 < len(TEXT) < sum(steps)
    assert len(found(j, "zebra")) == 1
    stress.assert_sound(db)


@pytest.mark.parametrize(
    "drop", [lambda j: j.save("big", "short"), lambda j: j.forget("big"), lambda j: j.forget("big", purge=True)]
)
def test_a_long_text_leaves_the_index_in_steps(j, db, steps, drop):
    j.save("big", TEXT)
    steps.clear()
    drop(j)
    assert max(steps) < 60_000 < len(TEXT) < sum(steps)
    assert found(j, "zebra") == []
    stress.assert_sound(db)


def test_an_import_indexes_a_long_text_in_steps(db, tmp_path, request):
    with Journal(tmp_path / "other.db") as other:
        other.save("big", TEXT)
    assert command("--db", tmp_path / "other.db", "export", tmp_path / "all.jsonl").returncode == 0
    steps = request.getfixturevalue("steps")
    with closing(Context(db)) as ctx:
        import_path(ctx, str(tmp_path / "all.jsonl"))
    assert max(steps) < 60_000 < len(TEXT) < sum(steps)
    with Journal(db, read_only=True) as j:
        assert len(found(j, "zebra")) == 1


@pytest.mark.parametrize("writes", [1, 3, 5])
def test_a_killed_save_is_whole_and_the_next_opening_finishes_its_index(db, writes):
    with Journal(db) as j:
        ref = j.save("big", TEXT)["ref"]
    code = f"{_KILLED}j.save('big', j.read('big', offset=9, length=1000)['text'] * 130 + ' yak')"
    with stress.process(code, db, "one", writes) as child:
        assert child.wait() == 9
    with closing(Context(db)) as ctx:
        assert [(check.name, check.status) for check in stress.findings(ctx)] == [("index", "warning")]
    with Journal(db) as j:
        assert j.read("big", offset=130_000)["text"] == " yak"
        assert (found(j, "yak"), found(j, "zebra")) == ([ref], [])
    stress.assert_sound(db)


def test_a_text_replaced_between_two_steps_is_indexed_as_it_now_is(j, db, monkeypatch):
    j.log("the file exists now")
    usual, writes = Database._unlock, []

    def unlock(database):
        usual(database)
        writes.append(database)
        if len(writes) == 2:
            other.save("big", "yak")

    with Journal(db) as other:
        monkeypatch.setattr(Database, "_unlock", unlock)
        ref = j.save("big", TEXT)["ref"]
    assert (found(j, "yak"), found(j, "aardvark"), found(j, "zebra")) == ([ref], [], [])
    stress.assert_sound(db)


def test_a_save_among_other_calls_is_searchable_at_once_and_all_or_nothing(j, db):
    save = {"tool": "journal_save", "args": {"name": "big", "text": TEXT}}

    def request(tool, **args):
        return command("--db", db, stdin=json.dumps({"calls": [save, {"tool": tool, "args": args}]}).encode())

    assert request("journal_read", ref="missing").returncode == 2
    with refused("not_found"):
        j.read("big")
    assert "zebra" in str(request("journal_search", query="zebra").stdout)
    stress.assert_sound(db)
