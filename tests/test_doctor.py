"""journal doctor, and what is left in the file after a purge."""

import json
import sqlite3
import sys
import zlib
from contextlib import closing

import pytest
import stress
import syncing
from host_events import Host, captured
from support import command, refs

import journal
from journal import Journal
from journal.__main__ import main
from journal.context import Context
from journal.errors import Busy
from journal.hooks import error_log
from journal.storage import maintenance

# No vowel at the end for a stemmer to take, so that the index holds it as it is.
SECRET = "qzxjvk7wqzxjvk"


@pytest.fixture
def doctor(db, capsys):
    """Runs the command, and gives its exit status and the checks that are not ok, by name."""

    def run(*options):
        status = main(["--db", str(db), "--json", "doctor", *options])
        checks = json.loads(capsys.readouterr().out)["checks"]
        return status, {check["name"]: check for check in checks if check["status"] != "ok"}

    return run


@pytest.fixture
def sample(db):
    syncing.sample(db).chmod(0o600)
    Journal(db).close()  # brings the index up to date
    return db


def traces(db):
    """The files that hold the secret, or the end of it: the index stores a term without its shared start."""
    return [file.name for file in db.parent.glob(db.name + "*") if SECRET[4:].encode() in file.read_bytes()]


@pytest.mark.bare
def test_a_sound_journal_passes(sample):
    done = command("--db", sample, "doctor")
    assert (done.returncode, done.stderr) == (0, "")
    assert sqlite3.sqlite_version in done.stdout and "No damage found" in done.stdout and "warning" not in done.stdout


def test_a_nul_in_a_tag_is_no_damage(j, doctor):
    ref = j.log("tagged", tags=["a\0b"])["ref"]
    assert doctor() == doctor("--repair") == (0, {})
    assert refs(j.list("event", tags=["a\0b"])) == [ref]


def test_no_journal_is_no_damage_and_none_is_made(db, doctor):
    assert doctor("--repair") == (0, {})
    assert not db.exists()


@pytest.mark.parametrize(
    ("statement", "check"),
    [
        ("INSERT INTO postings (postings) VALUES ('delete-all')", "index"),
        ("INSERT INTO postings (rowid, terms) VALUES (999999, 'ghost')", "index"),
        ("DELETE FROM postings_data WHERE id > 10", "index"),
        ("UPDATE postings_data SET block = x'ffffffffffffffff'", "index"),
        ("DELETE FROM postings_data", "index"),
        ("DELETE FROM postings_config", "index"),
        ("DROP TABLE postings", "index"),
        ("DELETE FROM passages", "index"),
        ("UPDATE passages SET terms = x'00'", "index"),
        ("UPDATE records SET text = 'changed behind its back' WHERE name = 'editor'", "index"),
        ("UPDATE tallies SET count = 7", "tables"),
        ("DELETE FROM tags", "tables"),
        ("DELETE FROM blockers", "tables"),
        ("UPDATE evidence SET successes = 50", "tables"),
        ("UPDATE counters SET value = 1 WHERE name = 'record'", "tables"),
        ("DROP INDEX by_time", "tables"),
    ],
)
def test_what_is_derived_is_checked_and_repaired(sample, doctor, statement, check):
    stress.tamper(sample, statement)
    records = syncing.exported_from(sample)
    status, found = doctor()
    assert (status, list(found)) == (1, [check])
    assert doctor("--repair") == doctor() == (0, {})
    assert syncing.exported_from(sample) == records
    with Journal(sample, project="shop") as j:
        assert len(refs(j.search("libzebra"))) == 1


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda path: stress.overwrite_table(path, "records"), "file"),
        (lambda path: stress.tamper(path, "DROP TABLE outcomes"), "file"),
        (lambda path: stress.tamper(path, "DELETE FROM chunks WHERE position = 1"), "records"),
        (lambda path: stress.tamper(path, "UPDATE versions SET content = '{'"), "records"),
    ],
)
def test_damage_beyond_repair_is_named_and_left_alone(sample, doctor, spoil, check):
    spoil(sample)
    before = sample.read_bytes()
    status, found = doctor("--repair")
    assert (status, list(found), sample.read_bytes() == before) == (1, [check], True)


def test_the_whole_index_is_checked_without_the_write_lock(sample, doctor, monkeypatch):
    stress.tamper(sample, "PRAGMA journal_mode = WAL", "INSERT INTO postings (rowid, terms) VALUES (999999, 'ghost')")
    monkeypatch.setenv("JOURNAL_WAIT_SECONDS", "0")
    with stress.held(sample, "journal"):
        status, found = doctor()
    assert (status, list(found), found["index"]["status"]) == (1, ["index"], "damaged")


def test_secrets_and_hook_errors_are_warnings(j, db, doctor):
    assigned = "password=" + SECRET
    overwritten = j.call("db_memory_set", {"key": "login", "value": assigned}) and j.remember("login", "ask")["ref"]
    # Across the end of the first chunk.
    j.call("db_entry_save", {"id": "log", "text": "." * 65_530 + f" {assigned} "})
    j.log(assigned)  # redacted as it is stored
    error_log.append(str(db), "prompt", Busy("locked"))
    status, found = doctor()
    assert (status, set(found)) == (0, {"secrets", "hooks"})
    assert found["secrets"]["details"] == [overwritten, j.read("log")["ref"]]
    assert "busy: locked" in found["hooks"]["details"][0] and SECRET not in str(found)


@pytest.mark.parametrize(
    ("version", "has_race"),
    [((3, 40, 1), True), ((3, 44, 6), False), ((3, 45, 1), True), ((3, 50, 7), False), ((3, 51, 2), True)],
)
def test_which_sqlite_has_the_wal_race(version, has_race):
    assert maintenance.has_wal_race(version) == has_race


WRITES = {
    "event": lambda j: j.log(f"the code is {SECRET}", tags=[SECRET], files=[SECRET], author=SECRET)["ref"],
    "history": lambda j: j.remember("code", SECRET) and j.remember("code", "gone")["ref"],
    "key": lambda j: j.remember(SECRET, "value")["ref"],
    "todo": lambda j: j.todo(SECRET, details="long " * 3000 + SECRET)["ref"],
    "lesson": lambda j: j.learn(SECRET, SECRET)["ref"],
    "session": lambda j: j.session(SECRET, goal=SECRET)["ref"],
    "note": lambda j: j.notes.add(SECRET, SECRET, SECRET) and refs(j.list("note"))[0],
    "chunks": lambda j: (
        j.call("db_entry_save", {"id": "log", "text": "line\n" * 20_000 + SECRET, "compress": False})
        and j.save("log", "short now")["ref"]
    ),
}


@pytest.mark.parametrize("kind", WRITES)
def test_erased_means_gone_from_every_byte(j, db, kind):
    with Journal(db) as other:
        for _ in range(2):
            kept = other.log("stays", session="work")["ref"]
            ref = WRITES[kind](j)
            assert traces(db)
            assert j.forget(ref, purge=True) == {"ref": ref, "erased": True}
            assert traces(db) == []
            assert kept in refs(other.search("stays"))
    stress.assert_sound(db)


def test_a_purged_session_leaves_its_name_in_no_claim_or_showing(j, db):
    j.todo("task"), j.learn("Run the linter first", "committing")
    ref = j.session(SECRET)["ref"]
    assert j.todo(claim=True)["ref"] and refs(j.search("linter"))
    assert j.forget(ref, purge=True)["erased"]
    assert traces(db) == []


def test_a_purged_sessions_records_lose_its_name_and_keep_their_history(j, db):
    ref = j.session(SECRET)["ref"]
    note, moved = j.log("Tried the cache")["ref"], j.todo("First title", session=SECRET)["ref"]
    j.todo("Second title", ref=moved, session="other")
    host = Host("claude", db)
    host.prompt("Rename the parser module"), host.edit("parser.py"), host.stop("It is renamed.")
    assert [turn["session"] for turn in captured(j, "exchange")] == [SECRET]
    assert j.forget(ref, purge=True)["erased"]
    assert traces(db) == []
    assert (j.get(note).session, j.get(moved).session) == (None, "other")
    assert j.read(moved, version=1)["title"] == "First title"
    assert note in refs(j.search("cache"))
    stress.assert_sound(db)


def test_another_journal_takes_records_out_of_a_purged_session_and_keeps_its_own_edits(j, db, tmp_path):
    ref, todo = j.session(SECRET)["ref"], j.todo("Rotate keys", session=SECRET, status="completed")["ref"]
    with Journal(tmp_path / "other.db") as other:

        def carry(source, target):
            source.export(tmp_path / "export.jsonl")
            assert not target.import_from(tmp_path / "export.jsonl").warnings

        carry(j, other)
        other.todo(ref=todo, priority=90)
        j.forget(ref, purge=True)
        carry(other, j), carry(j, other)
        assert [(one.get(todo).session, one.get(todo).priority) for one in (j, other)] == [(None, 90)] * 2
        assert traces(tmp_path / "other.db") == []
        carry(other, j)
        assert traces(db) == []


def test_compressed_text_is_erased_too(j, db, monkeypatch):
    monkeypatch.setitem(sys.modules, "brotli", None)
    text = "x" * 65_536 + SECRET
    ref = j.save("log", text)["ref"]
    packed = zlib.compress(SECRET.encode())
    assert packed in db.with_name("journal.db-wal").read_bytes()
    assert j.forget(ref, purge=True)["erased"]
    assert not any(packed in file.read_bytes() for file in db.parent.glob("journal.db*"))


def test_text_written_and_purged_in_one_request_is_erased(db):
    log = {"tool": "journal_log", "args": {"text": SECRET}, "as": "it"}
    purge = {"tool": "journal_forget", "args": {"ref": {"$from": "it.ref"}, "purge": True}}
    assert journal.run({"calls": [log, purge]}, database=db)["results"][1]["erased"]
    assert traces(db) == []


def test_a_reader_delays_erasing_and_doctor_finishes_it(j, db, doctor):
    ref = j.log(SECRET)["ref"]
    with stress.held(db, "reader"):
        assert j.forget(ref, purge=True)["erased"] is False
        assert traces(db)
    assert list(doctor("--read-only")[1]) == ["purges"]
    assert doctor() == (0, {})
    assert traces(db) == []


def test_a_purge_that_arrives_in_an_export_erases_too(j, db, tmp_path):
    ref = j.log(SECRET)["ref"]
    with Journal(tmp_path / "other.db") as other, closing(Context(db)) as ctx:
        syncing.merged(other._ctx, syncing.exported(ctx))
        other.forget(ref, purge=True)
        syncing.merged(ctx, syncing.exported(other._ctx))
    assert traces(db) == []


def test_it_says_when_the_hooks_are_off(db):
    def said(*options, **env):
        return command("doctor", "--db", db, *options, **env).stdout

    assert "inject" not in command("off", "--db", db).stdout
    assert "keep nothing and tell the agent nothing" in said() and "`journal on`" in said()
    assert "keep nothing" not in said("--project", "another")
    command("off", "--capture", "--db", db)
    assert "keep nothing, but still" in said()
    command("on", "--db", db)
    assert "keep nothing" not in said() and "JOURNAL_CAPTURE" in said(JOURNAL_CAPTURE=0)


def test_each_record_of_a_large_journal_is_compared_with_the_index(j, db, doctor):
    with j.transaction():
        logged = [j.log(f"Note {number}")["ref"] for number in range(4100)]
    spoiled = [logged[0], logged[2050], logged[-1]]
    assert doctor() == (0, {})
    stress.tamper(db, f"UPDATE records SET text = 'Other' WHERE ref IN {tuple(spoiled)}")
    status, found = doctor()
    assert (status, found["index"]["details"]) == (1, spoiled)


@pytest.mark.parametrize("unmasked", ["prompt", "answer"])
def test_a_turn_that_was_partly_kept_without_masking_is_searched_for_secrets(db, doctor, monkeypatch, unmasked):
    host, text = Host("claude", db), "The database has DB_PASSWORD=hunter2hunter2 in its settings"
    for part, say in (("prompt", host.prompt), ("answer", host.stop)):
        monkeypatch.setenv("JOURNAL_REDACT", "0" if part == unmasked else "1")
        say(text if part == unmasked else "Please look at the settings")
    assert list(doctor()[1]) == ["secrets"]
