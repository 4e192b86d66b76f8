"""Commands that write a file never spoil a good one, and leave nothing behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, command, environment, sql

# Exports as the command does, but stops after the first line until it is signalled.
STALLED = """
import signal, sys, time
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
from journal.__main__ import main
from journal.sync import export
def lines(*_, **__):
    yield b"start"
    print("ready", flush=True)
    time.sleep(60)
export.lines = lines
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize("words", [["export"], ["backup"], ["report", "-o"]])
def test_a_mistyped_journal_replaces_no_file(words):
    Path("good").write_text("precious")
    done = command("--db", "typo.db", *words, "good")
    assert done.returncode == 2 and "there is no journal at" in done.stderr
    assert Path("good").read_text() == "precious"


def test_a_backup_replaces_only_an_earlier_backup_or_an_empty_file(j, db):
    j.log("x")
    Path("notes.md").write_text("# Notes")
    done = command("--db", db, "backup", "notes.md")
    assert done.returncode == 2 and "not an earlier backup" in done.stderr
    assert Path("notes.md").read_text() == "# Notes"
    Path("copy.db").touch()
    assert [command("--db", db, "backup", "copy.db").returncode for _ in range(2)] == [0, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_terminated_export_leaves_no_partial_file(j, db, name):
    j.log("x")
    arguments = [sys.executable, "-c", STALLED, "--db", db, "export", "out.jsonl"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env=environment()) as child:
        assert child.stdout.readline() == b"ready\n"
        child.send_signal(getattr(signal, name))
    if name == "SIGKILL":
        (partial,) = os.listdir()
        os.utime(partial, (0, 0))
        command("--db", db, "export", "out.jsonl")
        os.remove("out.jsonl")
    assert os.listdir() == []


def test_an_export_that_nobody_reads_holds_no_snapshot(j, db):
    j.log("long " * 100_000)
    with subprocess.Popen([*COMMAND, "--db", db, "export"], stdout=subprocess.PIPE, env=environment()) as child:
        assert child.stdout.read(10) == b'{"format":'
        j.log("later")
        assert sql(db, "PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
        assert b"later" not in child.stdout.read()


def test_a_stray_byte_in_a_saved_file_gets_one_warning(db):
    Path("build.log").write_bytes(b"caf\xe9")
    done = command("--db", db, "save", "build", "build.log")
    assert (done.returncode, done.stderr.count("not UTF-8")) == (0, 1)
