"""Exports and merges without starting a process, and looks into a sync remote."""

import json
import shutil
import time
from contextlib import closing
from pathlib import Path

from support import FIXTURES, git

from journal.context import Context
from journal.sync import export, merge
from journal.sync.report import Report

FIXTURE = FIXTURES / "format-1.db"
# What the release exported of it, and the same under today's header.
VERSION_1 = FIXTURE.with_suffix(".jsonl").read_text(encoding="utf-8")
SAMPLE = VERSION_1.replace('"version":1', '"version":2', 1)


def sample(path):
    """Copy the journal that has every kind of record to the path, and return the path."""
    return Path(shutil.copy(FIXTURE, path))


def exported(ctx):
    with ctx.db.read():
        return b"".join(export.lines(ctx)).decode()


def exported_from(path):
    with closing(Context(path)) as ctx:
        return exported(ctx)


def merged(ctx, text):
    """Merge an export's text into the journal, and return the report."""
    report = Report()
    merge.merge_export(ctx, enumerate(map(json.loads, text.splitlines()), 1), report)
    return report


def sent(remote):
    return git(remote, "log", "--all", "-p", "--text")


def files(remote):
    return git(remote, "ls-tree", "-r", "--name-only", "journal-sync").splitlines()


def settle(*machines):
    for j in machines * 2:
        j.sync()
    assert len({exported(j._ctx) for j in machines}) == 1


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def as_version_1(text):
    """Return an export as the release would have written it, which names no parents."""
    _, *lines = map(json.loads, text.splitlines())
    lines = [{key: value for key, value in line.items() if key != "parents"} for line in lines]
    return "\n".join(map(json.dumps, [{"format": "journal-export", "version": 1}, *lines]))
