"""The Python API's whole records, transactions, files and types."""

import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict

import pytest
from support import ROOT, environment, refused

import journal
from journal import Journal


def test_a_list_has_no_cap_and_the_loop_may_write(j):
    with j.transaction():
        logged = [j.log(f"{n} " + "walrus " * 60)["ref"] for n in range(450)]
    assert len(j.list("event", limit=500)["results"]) < 450
    seen = []
    for event in j.iter_records("event"):
        seen.append(event.ref)
        assert event.text.count("walrus") == 60
        if len(seen) % 100 == 0:
            j.forget(event.ref)
    assert seen == logged[::-1]
    assert len(list(j.iter_records("event", status="forgotten"))) == 4


def test_documents_come_whole(j):
    texts = {name: f"{name} line\n" * 30_000 for name in ("a", "b", "c")}
    for name, text in texts.items():
        j.save(name, text)
    assert {document.name: document.text for document in j.iter_records("document")} == texts
    assert j.get("b").text == texts["b"]


def test_a_records_attributes(j):
    old = j.log("HS256", type="decision", session="auth", tags=["jwt"], files=["a.py"], author="ci", at="2025-03-01")
    new = j.log("RS256", replaces=old["ref"])
    event = j.get(old["ref"][:7])
    assert (event.kind, event.type, event.session, event.author) == ("event", "decision", "auth", "ci")
    assert (event.tags, event.files, event.project) == (("jwt",), ("a.py",), "shop")
    assert (event.status, event.replaced_by, event.at) == ("superseded", new["ref"], datetime(2025, 3, 1, tzinfo=UTC))
    first = j.todo("Publish", priority=80, claim=True)["ref"]
    j.todo("Switch", after=[first])
    todos = [(todo.title, todo.priority, todo.after, todo.claimed_by) for todo in j.iter_records("todo")]
    assert todos == [("Publish", 80, (), "auth"), ("Switch", 50, (first,), None)]


def test_filters(j, db):
    j.log("early", at="2025-01-01", tags=["a"])
    j.log("late", at="2025-06-01", session="s")
    with Journal(db, project="blog") as other:
        other.log("elsewhere", at="2024-01-01")

    def texts(**filters):
        return [event.text for event in j.iter_records("event", **filters)]

    assert texts(since=datetime(2025, 3, 1)) == texts(session="s") == ["late"]
    assert texts(until="2025-01-01") == texts(until=date(2025, 1, 1)) == texts(tags=["a"]) == ["early"]
    assert texts(scope="all") == ["late", "early", "elsewhere"]


@pytest.mark.parametrize(
    ("kind", "filters"), [("thing", {}), ("todo", {"status": "odd"}), ("todo", {"type": "x"}), ("fact", {"since": "x"})]
)
def test_a_bad_filter_is_refused(j, kind, filters):
    with refused("invalid_argument"):
        list(j.iter_records(kind, **filters))


def test_a_forgotten_record_is_found_only_if_asked_for(j):
    j.forget(j.remember("key", "value")["ref"])
    with refused("not_found"):
        j.get("key")
    assert j.get("key", forgotten=True).forgotten


def test_reading_whole_records_does_not_move_trust(j):
    ref = j.learn("Run the migrations first", "tests fail")["ref"]
    assert [lesson.ref for lesson in j.iter_records("lesson")] == [j.get(ref).ref]
    assert j.outcome("success")["lessons"] == []
    j.read(ref)
    j.outcome("success")
    assert j.get(ref).trust.successes == 1


def test_a_transaction_that_raises_stores_nothing(j):
    with pytest.raises(KeyError), j.transaction():
        j.log("x", session="lost")
        assert j.get("lost").kind == "session"
        raise KeyError
    assert j.log("y")["session"] != "lost"
    assert [event.text for event in j.iter_records("event")] == ["y"]


def test_half_a_write_is_never_committed(j):
    done = j.todo("Old title", status="completed")["ref"]
    with refused("conflict", "nothing in the transaction"), j.transaction(), refused("conflict", "is completed"):
        j.todo("New title", ref=done, claim=True)
    assert j.get(done).title == "Old title"


def test_a_failed_read_spoils_no_transaction(j):
    with j.transaction():
        with refused("not_found"):
            j.get("key")
        j.remember("key", "value")
    assert j.get("key").text == "value"


def test_what_cannot_be_in_a_transaction(j):
    with j.transaction():
        for call in (j.doctor, lambda: j.backup("copy.db")):
            with refused("invalid_argument", "transaction"):
                call()


def test_files_are_refused_as_the_commands_refuse_them(j, db):
    j.log("x")
    Path("notes.md").write_text("# Notes")
    with refused("invalid_argument", "own file"):
        j.export(db)
    with refused("invalid_argument", "not an earlier backup"):
        j.backup(Path("notes.md"))
    with Journal(j.backup("copy.db").path) as copy:
        assert [event.text for event in copy.iter_records("event")] == ["x"]


def test_a_dry_run_imports_nothing(j):
    j.remember("key", "value")
    with Journal("other.db") as other:
        assert other.import_from(j.export("all.jsonl").path, dry_run=True).added == {"fact": 1}
        assert other.projects() == []


def test_public_names_load_on_first_use():
    program = "import sys, journal; print(*(name for name in sys.modules if name.startswith('journal.')))"
    done = subprocess.run([sys.executable, "-c", program], env=environment(), capture_output=True, text=True)
    assert done.stdout.split() == ["journal.errors"]
    assert all(getattr(journal, name) for name in journal.__all__)


def test_the_class_of_every_returned_object_is_public():
    def classes(hint):
        if get_args(hint):
            return {found for part in get_args(hint) for found in classes(part)}
        if not getattr(hint, "__module__", "").startswith("journal.") or is_typeddict(hint):
            return set()
        return {hint}.union(*map(classes, get_type_hints(hint).values()))

    methods = [member for name, member in vars(Journal).items() if not name.startswith("_")]
    returned = {found for method in methods for found in classes(get_type_hints(method)["return"])}
    assert journal.Trust in returned
    assert {found.__name__ for found in returned} <= set(dir(journal)) == set(journal.__all__)


def test_reading_shows_no_bookkeeping(j):
    refs = [j.log(text, type="decision")["ref"] for text in ("Use Redis", "Never use Redis")]
    j.keep(*refs)
    assert "kept_with" not in j.read(refs[0]) and "via" not in j.read(j.rule("Ask before pushing")["ref"])


def test_results_have_the_keys_that_their_types_declare(j):
    old = j.log("walrus", type="decision", tags=["a"], files=["a.py"], author="ci")
    new = j.log("walrus again", replaces=old["ref"], at="2999-01-01")
    todo = j.todo("walrus", after=[j.todo("first")["ref"]])
    lesson = j.learn("Feed the walrus", "it is hungry")
    j.remember("key", "one")
    written = [old, new, todo, lesson, j.remember("key", "two"), j.save("doc", "walrus"), j.session("s", goal="g")]
    results = {
        journal.LogResult: [old, new],
        journal.TodoResult: [todo, j.todo(claim=True)],
        journal.LearnResult: [lesson, j.learn("Feed the walrus", "it is hungry")],
        journal.ReadResult: [j.read(each["ref"], find=find) for each in written for find in (None, "walrus")],
        journal.SearchHit: j.search("walrus")["results"],
        journal.ListItem: [item for kind in journal.Kind.__args__ for item in j.list(kind)["results"]],
    }
    for declared, found in results.items():
        assert found
        for result in found:
            assert declared.__required_keys__ <= result.keys() <= declared.__annotations__.keys()


def test_mypy_rejects_a_mistyped_key_or_attribute():
    pytest.importorskip("mypy")
    Path("program.py").write_text(
        "from journal import Journal, LogResult, Record\n"
        "j = Journal()\n"
        "logged: LogResult = j.log('x')\n"
        "record: Record = j.get(j.todo('x')['ref'])\n"
        "j.log('x')['reff']\n"
        "record.txet\n"
    )
    check = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "program.py"]
    done = subprocess.run(check, env=environment(MYPYPATH=ROOT), capture_output=True, text=True)
    assert [line.split(":")[1] for line in done.stdout.splitlines() if ": error:" in line] == ["5", "6"], done.stdout


def test_a_loop_that_reorders_records_meets_each_once(j):
    with j.transaction():
        made = [j.todo(f"Step {number}")["ref"] for number in range(450)]
    met = []
    for todo in j.iter_records("todo", status="open"):
        if not met:
            j.todo(ref=todo.ref, priority=0)
            j.todo(ref=made[-2], priority=100)
            j.todo(ref=made[-1], status="completed")
        met.append(todo.ref)
    assert met == made[:-1]
