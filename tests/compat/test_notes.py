"""Notes: the toolset, the request shape and the Python API."""

import json

import pytest
from support import ROOT, command, refused

import journal
from journal import Journal

TIDE = {"title": "Tide table", "body": "Check it before every deploy."}
TIDE_ID = "dd09422293c0a5e36925b16f"
REQUEST = {"namespace": "ferry", "notes": [TIDE], "query": "deploy"}


def titles(reply):
    return [match["title"] for match in reply["matches"]]


@pytest.mark.bare
def test_the_example_prints_exactly_ids_and_matches_and_stores_nothing(db, tmp_path):
    example = ROOT / "examples" / "notes.json"
    printed = json.loads(command(example, JOURNAL_DB=db).stdout)
    assert printed == journal.run(json.loads(example.read_text()))
    assert printed == {"ids": [TIDE_ID, "ae7dc86faa02758e7a2060ef"], "matches": [{"id": TIDE_ID, **TIDE}]}
    assert not list(tmp_path.rglob("*.db"))


def test_a_named_database_keeps_the_notes(db):
    journal.run({**REQUEST, "database": str(db)})
    done = command("--db", db, "-", stdin={**REQUEST, "notes": []})
    assert json.loads(done.stdout) == {"ids": [], "matches": [{"id": TIDE_ID, **TIDE}]}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"namespace": None}, "'namespace'"),
        ({"namespace": ""}, "'namespace'"),
        ({"query": 5}, "'query'"),
        ({"notes": TIDE}, "'notes'"),
        ({"notes": [TIDE, {"title": "t"}]}, "notes[1]"),
        ({"notes": [TIDE, {"title": "t", "body": ""}]}, "'body'"),
        ({"notes": [{**TIDE, "namespace": "other"}]}, "notes[0]"),
        ({"limit": 0}, "'limit'"),
        ({"limt": 1}, "'limit'"),
    ],
)
def test_a_bad_request_names_its_fault_and_stores_nothing(db, j, change, named):
    with pytest.raises(journal.JournalError) as caught:
        journal.run({**REQUEST, "database": str(db), **change})
    assert named in str(caught.value) and caught.value.exit_status == 2
    assert j.list("note")["total"] == 0


def test_the_command_reports_a_bad_request_as_json():
    done = command("-", stdin={"namespace": "ferry", "notes": []})
    assert (done.returncode, done.stdout, json.loads(done.stderr)["error"]["code"]) == (2, "", "bad_request")


def test_add_is_idempotent_and_namespaces_never_leak(j):
    assert [j.notes.add(namespace, **TIDE) for namespace in ("a", "a", "b")] == [{"id": TIDE_ID}] * 3
    assert [len(j.notes.search(namespace, "")["matches"]) for namespace in ("a", "b", "A", "%")] == [1, 1, 0, 0]
    assert [j.notes.delete(namespace, TIDE_ID)["deleted"] for namespace in ("c", "a", "a")] == [False, True, False]
    assert (titles(j.notes.search("a", "tide")), titles(j.notes.search("b", "tide"))) == ([], ["Tide table"])
    assert j.notes.add("a", **TIDE) == {"id": TIDE_ID}


@pytest.mark.parametrize("query", ["%", "_", "\\", "'", '"', "\0", "é", "*"])
def test_a_query_is_literal(j, query):
    j.notes.add("n", "plain", "axb")
    j.notes.add("n", "special", f"a{query}b")
    assert titles(j.notes.search("n", query)) == titles(j.notes.search("n", f"A{query}B")) == ["special"]


def test_search_gives_ten_by_default_oldest_first(j):
    for number in range(12):
        j.notes.add("n", str(number), "body")
    assert titles(j.notes.search("n", "ody")) == list(map(str, range(10)))
    assert len(titles(j.notes.search("n", "ody", limit=11))) == 11
    with refused("invalid_argument", "'title'"):
        j.notes.add("n", 5, "body")


def test_notes_know_no_projects_and_show_in_the_journals_search(db, j):
    j.notes.add("n", **TIDE)
    assert [hit["kind"] for hit in j.search("deploy")["results"]] == ["note"]
    with Journal(db, project="other") as other:
        other.notes.add("n", **TIDE)
        assert titles(other.notes.search("n", "")) == ["Tide table"]
        assert other.notes.delete("n", TIDE_ID) == {"deleted": True}
    assert j.search("deploy")["results"] == []
