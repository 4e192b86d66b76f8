"""Importing into a journal that has records already: the same store again, a changed one, or another."""

import os
import threading
from contextlib import closing

import pytest
import stores
from stores import MONDAY, WEDNESDAY, entity, imported, issue, lines_file
from support import refused
from syncing import exported_from

from journal import Journal
from journal.context import Context
from journal.importers.runner import import_path

SOURCES = {
    "whimsicality-db": lambda folder: stores.whimsicality_db(
        folder,
        sessions=[{"id": "ferry", "status": "odd"}],
        memory=[{"key": "port", "value": "8080"}],
        entries=[{"entry_id": "long", "content_text": "tide " * 20_000}],
        todos=[{"title": "Weld", "session_id": "ferry"}],
        events=[{"content": "Sailed", "session_id": "ferry"}],
    ),
    "whimsicality-mcp": lambda folder: stores.json_file(folder / "whim-mcp-store.json", {"facts": {"port": "8080"}}),
    "memory-worth": lambda folder: stores.memory_worth(
        folder,
        memories=[{"id": "a", "content": "Old", "status": "superseded", "superseded_by": "b"}, {"id": "b"}],
        trust_calibration=[{"memory_id": "b", "outcome": "failure"}],
    ),
    "notes": lambda folder: stores.database(
        folder / "notes.db", {"notes": "namespace, title, body"}, notes=[{"namespace": "a", "title": "T", "body": "B"}]
    ),
    "server-memory": lambda folder: lines_file(folder / "memory.jsonl", entity("API", "Port 8443")),
    "beads": lambda folder: lines_file(
        folder / "issues.jsonl",
        issue("bd-1", after=["bd-2"], comments=[{"text": "Seen"}]),
        issue("bd-2"),
        {"_type": "memory", "key": "port", "value": "8443"},
    ),
    "engram": lambda folder: stores.json_file(
        folder / "export.json", stores.engram(stores.observation(1), stores.observation(2, topic_key="plan"))
    ),
}


@pytest.fixture(params=SOURCES)
def source(request, tmp_path):
    return SOURCES[request.param](tmp_path / "old")


def counts(report):
    return sum(report["added"].values()), report["updated"], report["skipped"]


def test_a_second_import_changes_nothing_even_from_a_moved_copy(tmp_path, db, j, source):
    j.remember("port", "The journal's own")
    added, _, _ = counts(imported(db, source))
    before = exported_from(db)
    moved = source.parent.rename(tmp_path / "moved") / source.name
    os.utime(moved)
    again = imported(db, moved)
    assert added and counts(again) == (0, 0, added) and again["warnings"] == []
    assert exported_from(db) == before


def test_what_was_purged_stays_purged(db, j, source):
    added, _, _ = counts(imported(db, source))
    for line in stores.contents(db):
        if line["kind"] not in ("text", "outcome"):
            j.forget(line["ref"], purge=True)
    assert counts(imported(db, source)) == (0, 0, added)
    assert {line["kind"] for line in stores.contents(db)} == {"tombstone"}


def test_two_machines_that_import_one_store_have_the_same_records(tmp_path, db, source):
    other = tmp_path / "other.db"
    added, _, _ = counts(imported(db, source))
    imported(other, source)
    assert stores.contents(db) == stores.contents(other)
    (tmp_path / "export.jsonl").write_bytes(exported_from(other).encode())
    merged = imported(db, tmp_path / "export.jsonl")
    assert (merged["format"], counts(merged), merged["errors"]) == ("journal", (0, 0, added), [])


def test_a_dry_run_gives_the_report_of_the_real_one_and_writes_nothing(tmp_path, db, source):
    assert counts(imported(tmp_path / "new/journal.db", source, dry_run=True))[0]
    assert not (tmp_path / "new").exists()
    with Journal(db) as j:
        j.remember("port", "The journal's own")
        j.todo(title="Takes the id 1")
    before = db.read_bytes()
    preview = imported(db, source, dry_run=True)
    assert db.read_bytes() == before
    assert preview == imported(db, source) | {"dry_run": True}


def test_a_dry_run_does_not_wait_for_a_writer(tmp_path, db, j, monkeypatch):
    j.log("First")
    monkeypatch.setenv("JOURNAL_WAIT_SECONDS", "0")
    with closing(Context(db)) as writer, writer.db.write():
        assert imported(db, SOURCES["beads"](tmp_path), dry_run=True)["added"]["todo"] == 2


def test_others_write_in_the_course_of_a_long_import(tmp_path, db, j):
    source = lines_file(tmp_path / "issues.jsonl", *(issue(f"bd-{number}") for number in range(1100)))
    seen = []

    def meanwhile(_done, _total):
        j.log("Still here")
        seen.append(j.list("todo")["total"])

    imported(db, source, progress=meanwhile)
    assert 0 < seen[0] < seen[-1] == 1100


def test_two_imports_at_once_add_each_record_once(tmp_path, db, j):
    source = lines_file(tmp_path / "issues.jsonl", *(issue(f"bd-{number}") for number in range(200)))
    reports = []
    threads = [threading.Thread(target=lambda: reports.append(imported(db, source))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sum(counts(report)[0] for report in reports) == j.list("todo")["total"] == 200


def test_an_import_that_was_cut_short_is_finished_by_the_next(tmp_path, db, j):
    def interrupt(_done, _total):
        raise KeyboardInterrupt

    source = SOURCES["beads"](tmp_path)
    with pytest.raises(KeyboardInterrupt):
        imported(db, source, progress=interrupt)
    imported(db, source)
    assert j.read("bd-1")["blocked_by"] == [j.read("bd-2")["ref"]]


def test_inside_a_transaction_an_import_is_undone_with_it(tmp_path, db, j):
    with closing(Context(db)) as ctx, pytest.raises(LookupError), ctx.db.write():
        assert import_path(ctx, str(SOURCES["beads"](tmp_path))).added["todo"] == 2
        raise LookupError
    assert j.list("todo")["total"] == 0


def test_an_issue_closed_since_is_closed_and_an_old_file_does_not_reopen_it(tmp_path, db, j):
    old = lines_file(tmp_path / "old.jsonl", issue("bd-1", after=["bd-2"]), issue("bd-2"))
    closed = issue("bd-2", status="closed", title="Renamed", updated_at=WEDNESDAY)
    imported(db, old)
    assert counts(imported(db, lines_file(tmp_path / "new.jsonl", issue("bd-1", after=["bd-2"]), closed))) == (0, 1, 1)
    assert counts(imported(db, old)) == (0, 0, 2)
    assert [version["status"] for version in j.read("bd-2")["versions"]] == ["pending"]
    assert [todo["title"] for todo in j.list("todo", status="ready")["results"]] == ["Mend bd-1"]


def test_an_issue_without_times_is_known_again_by_its_title(tmp_path, db, j):
    for status in ("open", "closed"):
        imported(db, lines_file(tmp_path / "issues.jsonl", {"id": "bd-1", "title": "Weld", "status": status}))
    assert [todo["status"] for todo in j.list("todo", status="completed")["results"]] == ["completed"]
    assert j.list("todo", status="pending")["total"] == 0


def test_a_later_edit_in_the_journal_stands_and_the_sources_is_in_its_history(tmp_path, db, j):
    source = lines_file(tmp_path / "issues.jsonl", issue("bd-1", after=["bd-2"]), issue("bd-2"))
    imported(db, source)
    j.todo(ref="bd-1", title="Ours", after=[])
    assert counts(imported(db, source)) == (0, 0, 2)
    report = imported(db, lines_file(source, issue("bd-1", title="Theirs", after=["bd-2"], updated_at=WEDNESDAY)))
    assert counts(report) == (0, 1, 0) and "later edit" in report["warnings"][0]
    todo = j.read("bd-1")
    assert (todo["title"], todo["after"]) == ("Ours", [])
    assert [version["title"] for version in todo["versions"]] == ["Theirs", "Mend bd-1"]


def test_a_forgotten_record_stays_forgotten_and_a_deleted_issue_is_forgotten(tmp_path, db, j):
    source = lines_file(tmp_path / "issues.jsonl", issue("bd-1"), issue("bd-2"))
    imported(db, source)
    j.forget("bd-1")
    lines_file(source, issue("bd-1", updated_at="2999-01-01"), issue("bd-2", status="tombstone", deleted_at=WEDNESDAY))
    assert counts(imported(db, source)) == (0, 2, 0)
    assert j.list("todo")["total"] == 0


def test_a_blocker_that_comes_in_a_later_file_is_linked(tmp_path, db, j):
    imported(db, lines_file(tmp_path / "issues.jsonl", issue("bd-1", after=["bd-2"])))
    imported(db, lines_file(tmp_path / "issues.jsonl", issue("bd-1", after=["bd-2"]), issue("bd-2")))
    assert j.read("bd-1")["blocked_by"] == [j.read("bd-2")["ref"]]


def test_new_outcomes_of_an_imported_lesson_are_added(tmp_path, db, j):
    imported(db, SOURCES["memory-worth"](tmp_path))
    source = stores.memory_worth(tmp_path, trust_calibration=[{"memory_id": "b", "outcome": "failure"}])
    assert counts(imported(db, source)) == (0, 1, 1)
    assert j.read("b")["failures"] == 2


def test_an_entity_that_grew_is_updated_and_another_of_its_name_is_kept_beside_it(tmp_path, db, j):
    for observations in ([], ["Likes tea"], ["Likes tea", "Sails"]):
        imported(db, lines_file(tmp_path / "memory.jsonl", entity("user", *observations)))
    other = lines_file(tmp_path / "other.jsonl", entity("user", "Keeps bees"))
    assert [counts(imported(db, other)) for _ in range(2)] == [(1, 0, 0), (0, 0, 1)]
    assert [j.read(name)["text"] for name in ("user", "user-2")] == ["Likes tea\nSails", "Keeps bees"]


@pytest.mark.parametrize("second_created", [MONDAY, "2024-01-01T00:00:00Z"])
def test_two_stores_that_use_the_same_ids_both_come_in_whole(tmp_path, db, j, second_created):
    def store(name, count, created):
        return stores.whimsicality_db(
            tmp_path / name,
            sessions=[{"id": "work", "name": name, "created_at": created}],
            memory=[{"key": "owner", "value": name, "created_at": created}],
            todos=[{"title": f"{name} {n}", "session_id": "work", "created_at": created} for n in range(1, count + 1)],
            events=[{"content": name, "session_id": "work", "created_at": created}],
        )

    imported(db, store("laptop", 2, MONDAY))
    second = store("desk", 4, second_created)
    report = imported(db, second)
    assert counts(report) == (7, 0, 0) and counts(imported(db, second)) == (0, 0, 7)
    moved = [(entry["kind"], entry["old"], entry["new"]) for entry in report["renumbered"]]
    assert moved == [("todo", 1, 5), ("todo", 2, 6), ("event", 1, 2)]
    todos = j.call("db_todo_list", {"session_id": "work-2"})["results"]
    assert {todo["id"]: todo["title"] for todo in todos} == {3: "desk 3", 4: "desk 4", 5: "desk 1", 6: "desk 2"}
    assert [j.read(key)["text"] for key in ("owner", "owner-2")] == ["laptop", "desk"]
    assert [event["excerpt"] for event in j.list("event", session="work-2")["results"]] == ["desk"]


def test_two_beads_stores_with_the_same_ids_each_keep_their_own_blockers(tmp_path, db, j):
    for name in ("hull", "mast"):
        issues = issue("bd-1", title=f"Paint {name}", after=["bd-2"]), issue("bd-2", title=f"Sand {name}")
        imported(db, lines_file(tmp_path / "issues.jsonl", *issues))
    blocked = j.list("todo", status="blocked")["results"]
    blockers = {todo["title"]: j.read(todo["blocked_by"][0])["title"] for todo in blocked}
    assert blockers == {"Paint hull": "Sand hull", "Paint mast": "Sand mast"}


def test_a_record_that_the_journal_has_word_for_word_is_not_doubled(tmp_path, db, j):
    ref = j.remember("port", "8080")["ref"]
    source = stores.whimsicality_db(tmp_path / "old", memory=[{"key": "port", "value": "8080"}])
    assert counts(imported(db, source)) == (0, 0, 1)
    j.remember("port", "9090")
    assert counts(imported(db, source)) == (0, 0, 1) and j.read("port")["text"] == "9090"
    j.forget(ref, purge=True)
    assert counts(imported(db, source)) == (0, 0, 1)
    with refused("not_found"):
        j.read("port")


def test_an_import_leaves_the_current_session_alone(tmp_path, db):
    with Journal(db) as j:
        j.session("mine", goal="Sail")
    imported(db, stores.whimsicality_db(tmp_path / "old", sessions=[{"id": "theirs", "updated_at": "2999-01-01"}]))
    with Journal(db) as j:
        assert j.log("Onwards")["session"] == "mine"


def test_a_second_import_from_another_project_says_where_the_records_are(tmp_path, db):
    source = lines_file(tmp_path / "issues.jsonl", issue("bd-1"))
    imported(db, source, project="ferry")
    assert imported(db, source)["warnings"] == ["records that an earlier import put in the project 'ferry': 1"]


@pytest.mark.parametrize(("purged", "expected"), [(False, [2, 8, 9]), (True, [8, 9, 10])])
def test_a_todo_keeps_an_id_in_a_gap_unless_a_purged_one_may_have_had_it(tmp_path, db, j, purged, expected):
    imported(db, stores.whimsicality_db(tmp_path / "a", todos=[{"id": n, "title": f"Sand {n}"} for n in (3, 7)]))
    if purged:
        j.call("db_todo_delete", {"id": 3})
    imported(db, stores.whimsicality_db(tmp_path / "b", todos=[{"id": n, "title": f"Paint {n}"} for n in (2, 7)]))
    j.todo(title="Paint again")
    todos = j.call("db_todo_list")["results"]
    assert sorted(todo["id"] for todo in todos if "Paint" in todo["title"]) == expected


def test_an_imported_session_does_not_take_over_from_the_one_in_use(tmp_path, db):
    with Journal(db, project="shop") as here:
        here.session("mine")
        lately = here.call("db_session_list", {"id": "mine"})["updated_at"].replace("Z", "999Z")
    imported(db, stores.whimsicality_db(tmp_path, sessions=[{"id": "old", "updated_at": lately}]), project="shop")
    with Journal(db, project="shop", folder=tmp_path / "home") as elsewhere:
        assert elsewhere.log("Carry on")["session"] == "mine"


def test_with_no_session_in_use_the_latest_imported_one_is_current_and_times_stay(tmp_path, db, j):
    for name, at in (("first", MONDAY), ("second", WEDNESDAY)):
        imported(db, stores.whimsicality_db(tmp_path / name, sessions=[{"id": name, "updated_at": at}]))
    assert j.call("db_session_list", {"id": "first"})["updated_at"] == MONDAY
    assert j.log("Carry on")["session"] == "second"


def test_db_import_refuses_an_export_whose_tombstone_would_purge(tmp_path, db, j):
    ref = j.remember("port", "8080")["ref"]
    export, other = tmp_path / "sync" / "laptop.jsonl", tmp_path / "other.db"
    export.parent.mkdir()
    export.write_bytes(exported_from(db).encode())
    imported(other, export)
    with Journal(other) as laptop:
        laptop.forget(ref, purge=True)
    export.write_bytes(exported_from(other).encode())
    with refused("invalid_argument", "journal import"):
        j.call("db_import", {"source_dir": str(export)})
    with refused("not_found"):
        j.call("db_import", {"source_dir": str(export.parent)})
    assert j.read(ref)["text"] == "8080"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_db_import_does_not_wait_on_a_pipe(tmp_path, j):
    os.mkfifo(tmp_path / "pipe")
    with refused("invalid_argument", "neither a file nor a folder"):
        j.call("db_import", {"source_dir": str(tmp_path / "pipe")})


def test_equal_comments_are_each_taken_once(tmp_path, db):
    source = lines_file(tmp_path / "issues.jsonl", issue("bd-1", comments=[{"text": "Retried"}] * 2))
    assert [counts(imported(db, source)) for _ in range(2)] == [(3, 0, 0), (0, 0, 3)]


def test_a_purged_sessions_name_does_not_return_with_its_store(tmp_path, db, j):
    store = SOURCES["whimsicality-db"](tmp_path / "old")
    imported(db, store)
    j.forget(j.get("ferry").ref, purge=True)
    assert imported(db, store)["updated"] == 0
    assert "ferry" not in str(stores.contents(db))
