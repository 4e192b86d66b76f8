"""Kills, full disks, read-only folders, migrations, and files that are not sound journals."""

import os
import random
import shutil
import sqlite3
import stat
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
import stress
from support import command, file_contents, refs, refused, sql

from journal import Journal, JournalError
from journal.context import Context
from journal.storage import schema

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
LOG = {"tool": "journal_log", "args": {"text": "one more"}}
NEXT_FORMAT = ("CREATE TABLE extra (value TEXT)", "UPDATE records SET author = 'migrated'")


@pytest.fixture
def filled(db):
    """A closed journal with twenty events."""
    with Journal(db, project="shop") as j:
        for number in range(20):
            j.log(f"entry {number} about invoices")
    return db


def test_killed_writers_lose_nothing_acknowledged(db):
    assert stress.kill_writers(db, rounds=5, seed=1) > 0


def test_a_killed_import_is_finished_by_running_it_again(db):
    stress.kill_imports(db, records=2500, rounds=1, seed=1)


@posix
def test_a_full_disk_refuses_writes_and_keeps_the_rest(filled):
    code = """
import os, resource
from journal import JournalError
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
with Journal(path, project="shop") as j:
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, most))
    try:
        for _ in range(1000):
            say(j.log(os.urandom(3000).hex())["ref"])
    except JournalError as error:
        refusal = error
    assert j.search("invoices")["results"]
    resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    say(j.log("there is room again")["ref"])
    say(f"{refusal.code} {refusal}")
"""
    before = stress.stored_refs(filled, "event")
    *acknowledged, refusal = stress.run(code, filled)
    assert refusal.startswith("io_error") and "full" in refusal
    assert stress.stored_refs(filled, "event") == before | set(acknowledged)
    stress.assert_sound(filled)


@posix
def test_a_disk_with_no_room_at_all_can_still_be_read(filled):
    code = """
import resource
from journal import JournalError
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
with Journal(path, project="shop") as j:
    say(j.list("event")["total"])
    try:
        j.log("no room")
    except JournalError as error:
        say(error.code)
"""
    assert stress.run(code, filled) == ["20", "io_error"]
    stress.assert_sound(filled)


@pytest.fixture
def shared_folder():
    """A folder that a user other than root can reach, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@posix
@pytest.mark.parametrize("locked", ["folder", "file"])
def test_a_read_only_journal_is_read_and_refuses_writes_by_name(filled, shared_folder, locked):
    code = """
import os
from journal import JournalError
with Journal(":memory:") as rehearsal:  # another user may not be able to read the modules
    rehearsal.log("x"), rehearsal.list("event"), rehearsal.search("x")
if os.getuid() == 0:
    os.chown(os.path.dirname(path), 65534, 65534), os.chown(path, 65534, 65534)
    os.setgid(65534), os.setuid(65534)
locked = sys.argv[3]
os.chmod(locked, 0o500)
with Journal(path, project="shop", folder=os.path.dirname(path)) as j:
    say(len(j.search("invoices")["results"]))
    try:
        j.log("refused")
    except JournalError as error:
        say(f"{error.code} {error}")
    say(os.listdir(os.path.dirname(path)))
    os.chmod(locked, 0o700)
    j.log("allowed again")
    say(j.list("event")["total"])
"""
    copy = shutil.copy(filled, shared_folder)
    found, refusal, files, total = stress.run(code, copy, shared_folder if locked == "folder" else copy)
    assert (found, files, total) == ("10", "['journal.db']", "21")
    assert refusal.startswith("io_error") and "read-only" in refusal and copy in refusal


@posix
def test_every_file_is_private(tmp_path):
    path = tmp_path / "data" / "journal.db"
    with Journal(path) as j:
        j.log("private")
        modes = {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert (modes, stat.S_IMODE(path.parent.stat().st_mode)) == ({0o600}, 0o700)


def _foreign(path):
    path.unlink()
    stress.tamper(path, "CREATE TABLE invoices (total)")


def _foreign_with_a_log(path):
    path.unlink()
    stress.run(
        "import os, sqlite3\nheld = sqlite3.connect(path, isolation_level=None)\n"
        "held.execute('PRAGMA journal_mode = WAL')\nheld.execute('CREATE TABLE invoices (total)')\nos._exit(0)",
        path,
    )


def _foreign_and_empty(path):
    path.unlink()
    stress.tamper(path, "PRAGMA user_version = 1")


UNUSABLE = {
    "text": (lambda path: path.write_text("Dear diary,\n" * 40), "not_a_journal"),
    "one byte": (lambda path: path.write_text("\n"), "not_a_journal"),
    "foreign": (_foreign, "not_a_journal"),
    "foreign with a log": (_foreign_with_a_log, "not_a_journal"),
    "foreign and empty": (_foreign_and_empty, "not_a_journal"),
    "header overwritten": (lambda path: path.write_bytes(b"\0" * 100 + path.read_bytes()[100:]), "not_a_journal"),
    "half gone": (lambda path: os.truncate(path, path.stat().st_size // 8192 * 4096), "damaged"),
    "last bytes gone": (lambda path: os.truncate(path, path.stat().st_size - 10), "damaged"),
    "newer": (lambda path: stress.tamper(path, "PRAGMA user_version = 99"), "newer_format"),
}


@pytest.mark.parametrize("case", UNUSABLE)
def test_an_unusable_file_is_refused_by_name_and_left_alone(filled, case):
    spoil, code = UNUSABLE[case]
    for side_file in filled.parent.glob("journal.db-*"):
        side_file.unlink()
    spoil(filled)
    before = file_contents(filled.parent)
    with refused(code, str(filled)), Journal(filled) as j:
        j.log("one more")
    assert command("--db", filled, "doctor", "--repair").returncode == 1
    assert file_contents(filled.parent) == before


def test_random_damage_gives_an_answer_or_a_named_error(filled):
    sound, chance = filled.read_bytes(), random.Random(1)
    codes = set()
    for trial in range(60):
        copy, spoiled = filled.with_name(f"copy-{trial}.db"), bytearray(sound)
        start = chance.randrange(1, len(sound) // 4096) * 4096
        spoiled[start : start + 4096] = chance.randbytes(4096)
        copy.write_bytes(spoiled)
        try:
            with Journal(copy, project="shop") as j:
                j.search("invoices"), j.list("event"), j.resume(), j.log("one more", tags=["tag"])
        except JournalError as error:
            codes.add(error.code)
            assert copy.read_bytes() == spoiled
    assert codes == {"damaged"}


def test_a_lost_table_is_damage_and_a_misspelt_one_is_not(filled):
    stress.tamper(filled, "DROP TABLE counters")
    with closing(Context(filled)) as ctx:
        with refused("damaged", "counters"), ctx.db.read():
            ctx.db.rows("SELECT * FROM counters")
        with pytest.raises(sqlite3.OperationalError, match="no such table"), ctx.db.read():
            ctx.db.rows("SELECT * FROM counter")


def test_a_blank_file_becomes_a_journal(db):
    db.touch()
    with Journal(db) as j:
        assert j.list("event")["total"] == 0
        ref = j.log("first")["ref"]
        assert refs(j.list("event")) == [ref]


@pytest.mark.parametrize("name", ["a b?c#d%20.db", "журнал.db", "file:x.db"])
def test_any_file_name_works(tmp_path, name):
    with Journal(tmp_path / name) as j:
        ref = j.log("first")["ref"]
    assert stress.stored_refs(tmp_path / name, "event") == {ref}
    assert (tmp_path / name).stat().st_size > 0


def test_a_folder_in_place_of_the_file_is_refused(tmp_path):
    done = command("--db", tmp_path, stdin=LOG)
    assert (done.returncode, "is not a file" in stress.error_of(done)["message"]) == (1, True)


def test_a_migration_backs_up_first(filled, monkeypatch):
    current = len(schema.MIGRATIONS)
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, NEXT_FORMAT))
    with Journal(filled, project="shop") as j:
        assert len(j.search("invoices")["results"]) == 10
    state = "SELECT DISTINCT author, user_version FROM records, pragma_user_version"
    assert sql(filled, state) == [("migrated", current + 1)]
    assert sql(f"{filled}.format-{current}.backup", state) == [(None, current)]


def test_a_failed_migration_changes_nothing(filled, monkeypatch):
    before = filled.read_bytes()
    full_disk = ("PRAGMA max_page_count = 1", "INSERT INTO extra VALUES (hex(randomblob(1000000)))")
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, NEXT_FORMAT + full_disk))
    with refused("io_error", "full"), Journal(filled) as j:
        j.log("one more")
    assert filled.read_bytes() == before


def test_a_killed_migration_is_all_or_nothing(filled):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO extra SELECT i FROM n"
    code = f"from journal.storage import schema\nschema.MIGRATIONS += ({(*NEXT_FORMAT, endless)!r},)\nJournal(path)"
    log = Path(f"{filled}-wal")
    with stress.process(code, filled) as child:
        while child.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.01)
        assert child.poll() is None
    assert sql(filled, "SELECT DISTINCT author FROM records") == [(None,)]
    assert len(stress.stored_refs(filled, "event")) == 20
    stress.assert_sound(filled)


def test_an_open_journal_stops_when_a_newer_version_migrates_the_file(j, db):
    j.log("first")
    stress.tamper(db, "PRAGMA user_version = 99")
    with refused("newer_format", "99"):
        j.log("second")
