"""Many processes and threads on one file."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import stress
from support import command, refs, refused

from journal import Journal
from journal.context import Context

WRITE_HOLDERS = ["journal", "maintenance", "immediate", "exclusive"]
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def test_sixteen_writers_on_a_new_path_lose_nothing(tmp_path):
    stress.write_together(tmp_path / "new" / "folder" / "journal.db", writers=16, each=15)


def test_each_todo_goes_to_exactly_one_claimer(j, db):
    todos = [j.todo(f"task {number}")["ref"] for number in range(100)]
    assert sorted(stress.claim_together(db, 8)) == sorted(todos)


def test_one_journal_serves_many_threads(j, db):
    def work(number):
        ref = j.log(f"entry number{number}")["ref"]
        assert refs(j.search(f"number{number}"))[0] == ref
        return ref

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(120))) == stress.stored_refs(db, "event")
    stress.assert_sound(db)


@pytest.mark.parametrize("holder", WRITE_HOLDERS)
def test_a_held_lock_delays_a_writer_and_no_reader(j, db, holder):
    first = j.log("before the lock")["ref"]
    with ThreadPoolExecutor(1) as pool, stress.held(db, holder) as child:
        write = pool.submit(j.log, "during the lock")
        with pytest.raises(TimeoutError):
            write.result(timeout=0.2)
        # The lock is released only after these return, so none of them can have waited for it.
        assert refs(j.list("event")) == [first]
        with Journal(db) as reader:
            assert refs(reader.search("lock")) == [first]
        assert not write.done()
        stress.release(child)
        assert j.read(write.result()["ref"])["text"] == "during the lock"


@pytest.mark.parametrize("holder", WRITE_HOLDERS)
def test_past_the_wait_comes_busy(j, db, holder):
    j.log("before the lock")
    with stress.held(db, holder):
        done = command("--db", db, stdin={"tool": "journal_log", "args": {"text": "x"}}, JOURNAL_WAIT_SECONDS=0.1)
    assert (done.returncode, stress.error_of(done)["code"]) == (1, "busy")
    assert "0.1 s" in done.stderr
    assert j.list("event")["total"] == 1


@pytest.mark.parametrize("holder", WRITE_HOLDERS)
def test_what_must_not_wait_never_sleeps(db, holder, monkeypatch):
    with Journal(db) as j:
        lesson = j.learn("Run the linter first", "committing")["ref"]
    with stress.held(db, holder), monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda _: pytest.fail("it waited"))
        with Journal(db) as reader:
            assert refs(reader.search("linter")) == [lesson]  # tries to note the showing
        with closing(Context(db)) as ctx:
            with refused("busy"), ctx.db.write(wait_seconds=0):
                pass
            with ctx.db.read():
                assert ctx.db.value("PRAGMA busy_timeout") == 0


def test_busy_names_the_holders_process(j, db):
    j.log("first")
    with stress.held(db, "journal") as holder:
        done = command("--db", db, "log", "second", JOURNAL_WAIT_SECONDS=0.01)
    assert done.returncode == 1 and f"(process {holder.pid})" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
@pytest.mark.parametrize("holder", ["journal", "immediate"])
def test_a_suspended_waiter_blocks_nobody(j, db, holder):
    j.log("first")
    code = """
import os, signal, time
sleep = time.sleep
def suspend(_):
    time.sleep = sleep
    os.kill(os.getpid(), signal.SIGSTOP)
time.sleep = suspend
say(Journal(path).log("suspended")["ref"])
"""
    with stress.held(db, holder) as child, stress.process(code, db) as waiter:
        assert os.WIFSTOPPED(os.waitpid(waiter.pid, os.WUNTRACED)[1])
        stress.release(child)
        child.wait()
        with closing(Context(db)) as ctx, ctx.db.write(wait_seconds=0.02):
            assert ctx.db.writing
        waiter.send_signal(signal.SIGCONT)
        assert j.read(waiter.stdout.readline().strip())["text"] == "suspended"


@pytest.mark.parametrize("connection", ["shared", "separate"])
def test_a_waiter_gets_a_turn_between_back_to_back_transactions(j, db, connection):
    j.log("first")

    def wait_for_a_turn(database):
        with database.write():
            return finished

    with closing(Context(db)) as busy, closing(Context(db)) as other, ThreadPoolExecutor(1) as pool:
        for _ in range(5):
            finished, waiter = 0, None
            while finished < 3:
                with busy.db.write():
                    waiter = waiter or pool.submit(wait_for_a_turn, (busy if connection == "shared" else other).db)
                    time.sleep(0.05)
                    finished += 1
            assert waiter.result() < 3


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_the_lock_never_writes_through_a_link(db, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes")
    db.parent.mkdir(exist_ok=True)
    db.with_name(db.name + "-queue").symlink_to(notes)
    with refused("io_error", "-queue"), Journal(db) as j:
        j.log("first")
    assert notes.read_text() == "my notes"


def test_the_lock_dies_with_its_holder(j, db):
    j.log("first")
    with stress.held(db, "journal") as child:
        child.kill()
        j.log("second")
    assert j.list("event")["total"] == 2


@needs_fork
def test_a_forked_child_does_not_keep_a_dead_holders_lock(j, db):
    j.log("first")
    code = """
import os
from journal.context import Context
ctx = Context(path)
with ctx.db.write():
    if not os.fork():
        wait_for_release()
        os._exit(0)
    os._exit(0)
"""
    with stress.process(code, db) as parent:
        assert parent.stdout.readline() == "ready\n"
        parent.wait()
        with closing(Context(db)) as ctx, ctx.db.write(wait_seconds=0):
            assert ctx.db.writing


@needs_fork
def test_a_forked_child_keeps_its_writes_when_the_parent_closes(db):
    code = """
import os
from journal import JournalError
inherited = Journal(path)
say(inherited.log("parent")["ref"])
child_is_open, parent_is_closed = os.pipe(), os.pipe()
if not os.fork():
    try:
        inherited.log("refused")
    except JournalError:
        own = Journal(path)
        say(own.log("child, early")["ref"])
    os.write(child_is_open[1], b".")
    os.read(parent_is_closed[0], 1)
    say(own.log("child, late")["ref"])
    os._exit(0)
os.read(child_is_open[0], 1)
say(inherited.log("parent, after the fork")["ref"])
inherited.close()
os.write(parent_is_closed[1], b".")
os.wait()
"""
    acknowledged = stress.run(code, db)
    assert len(acknowledged) == 4
    assert stress.stored_refs(db, "event") == set(acknowledged)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps an open file from being deleted")
@pytest.mark.parametrize("pattern", ["journal.db", "journal.db*"])
def test_writes_follow_the_path_when_the_file_is_deleted(j, db, pattern):
    j.log("in the deleted file")
    for file in db.parent.glob(pattern):
        file.unlink()
    ref = j.log("in the new file")["ref"]
    assert ref in command("--db", db, "export").stdout
    assert refs(j.list("event")) == [ref]


def test_a_reader_sees_a_journal_that_appears_later(j, db):
    assert j.list("event")["total"] == 0
    assert not db.exists()
    with Journal(db) as writer:
        ref = writer.log("first")["ref"]
    assert refs(j.list("event")) == [ref]


def test_writers_get_in_during_a_long_import(j, db):
    from journal.records import batches

    seen = []

    def write(_):
        if not seen:
            writer.start()
        seen.append(ctx.db.value("SELECT count(*) FROM records WHERE kind = 'fact'"))

    def until_the_writer_is_done():
        while not seen or writer.is_alive():
            yield None
        yield None

    writer = threading.Thread(target=j.remember, args=("key", "value"))
    with closing(Context(db)) as ctx:
        batches.write_each(ctx, until_the_writer_is_done(), write)
    assert (seen[0], seen[-1]) == (0, 1)


@pytest.mark.parametrize(("setting", "level"), [("", 2), ("normal", 1)])
def test_commits_are_synced_unless_relaxed(db, monkeypatch, setting, level):
    monkeypatch.setenv("JOURNAL_SYNC", setting)
    with closing(Context(db)) as ctx, ctx.db.write():
        assert (ctx.db.value("PRAGMA synchronous"), ctx.db.value("PRAGMA journal_mode")) == (level, "wal")
