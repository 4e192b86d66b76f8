"""The settings that Windows and macOS need, as far as another system can check them."""

import errno
import io
import os
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import repository

from journal import Journal
from journal.cli import output
from journal.storage import connection


def pragma(db, name, synchronous="full"):
    with closing(connection.connect(str(db), synchronous)) as opened:
        return opened.execute(f"PRAGMA {name}").fetchone()[0]


def test_windows_maps_no_file(j, db, monkeypatch):
    j.log("x")
    monkeypatch.setattr(sys, "platform", "win32")
    assert pragma(db, "mmap_size") == 0


def test_a_full_sync_reaches_the_disk_on_macos(j, db):
    j.log("x")
    assert (pragma(db, "fullfsync"), pragma(db, "fullfsync", "normal")) == (1, 0)
    assert pragma(db, "checkpoint_fullfsync", "normal") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="the planted program is a shell script")
def test_a_git_in_the_working_folder_is_never_run(db, monkeypatch):
    repository(Path.cwd())
    Path("git").write_text("#!/bin/sh\ntouch ran\n")
    Path("git").chmod(0o755)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")  # as Windows searches
    with Journal(db) as j:
        j.log("x")
        assert "1 uncommitted file" in j.resume()["text"]
    assert not Path("ran").exists()


def test_windows_invalid_argument_is_a_closed_pipe(monkeypatch):
    class Closed(io.StringIO):
        def flush(self):
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "stdout", Closed())
        output.say("x")
