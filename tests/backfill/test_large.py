"""A backfill that is large enough to be read in other processes."""

import signal
import subprocess
import sys
import time

import past
import pytest
from support import COMMAND, command, environment, repository

from journal import Journal

KEY = "Zq8vLm3Xw9Tb4Rk7Pd2N"


@pytest.fixture
def year(tmp_path, monkeypatch):
    """Twelve conversations of 1 MB each. In each, a later turn shows that a word of the first is a password."""
    monkeypatch.chdir(repository(tmp_path / "shop"))
    for number in range(12):
        talk = past.Claude(f"talk-{number}", minute=100 * number)
        talk.user(f"Look at job {number} for {KEY.lower()}").run("pytest -q", f"E  KeyError: 'job{number}'")
        talk.call("Read", file_path="big.log").result("x" * 1_000_000).agent(f"Job {number} lacks a key.")
        talk.turn(f"Log in with DB_PASSWORD={KEY.lower()}", "I am in.")
    with talk.path.open("a") as file:
        file.write("not JSON\n{}\n")


def turns(db):
    with Journal(db) as j:
        return [
            (one.ref, one.id, [(turn.request, turn.answer, turn.steps) for turn in one.exchanges])
            for one in map(j.conversation, [listed.ref for listed in j.conversations()])
        ]


def test_it_gives_what_one_process_gives(year, db, tmp_path):
    done = command("backfill", "--db", db)
    assert "24 exchanges from 12 transcripts" in done.stdout
    assert "talk-11.jsonl, line 9: it is no JSON object" in done.stderr
    with Journal(tmp_path / "alone.db") as j, j.transaction():
        j.import_from(past.Claude().path.parent)
    assert turns(db) == turns(tmp_path / "alone.db") and len(turns(db)) == 12
    assert not [
        file for file in db.parent.glob(f"{db.name}*") if file.is_file() and KEY.lower().encode() in file.read_bytes()
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_it_can_be_interrupted_and_run_again(year, db):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "backfill", "--db", db], env=environment(), **streams) as process:
        while not db.exists():
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    command("backfill", "--db", db)
    assert [len(exchanges) for _, _, exchanges in turns(db)] == [2] * 12
