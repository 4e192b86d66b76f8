"""What lies behind a file, a line or a commit, and a search that keeps to some files."""

import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from host_events import Host
from support import command

from journal import JournalError
from journal.__main__ import main


def git(*arguments):
    command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.invalid", *arguments]
    date = {"GIT_AUTHOR_DATE": f"{time.time_ns() // 10**9} +0000"}
    return subprocess.run(command, env=os.environ | date, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def past(db, j, monkeypatch):
    """Three turns, an hour apart: two are committed, the second by the agent, and the file is renamed between them."""
    now = [time.time_ns() - 10 * 3600 * 10**9]

    def time_ns():
        now[0] += 10**9
        return now[0]

    monkeypatch.setattr(time, "time_ns", time_ns)
    git("init", "-q")
    os.mkdir("src")
    host = Host("claude", db)

    def turn(request, path, line):
        now[0] += 3600 * 10**9
        host.prompt(request)
        with open(path, "a") as file:
            file.write(f"{line}\n")
        host.edit(path)

    turn("Sign the tokens", "src/jwt.py", "algorithm = 'RS256'")
    during = j.log("Partners must verify, so RS256", type="decision")["ref"]
    host.stop("Signed.")
    git("add", ".")
    git("commit", "-m", "Sign tokens")
    git("mv", "src/jwt.py", "src/auth.py")
    git("commit", "-m", "Rename")
    turn("Let them expire", "src/auth.py", "lifetime = 900")
    host.run("git commit -am Expire", git("commit", "-am", "Expire"))
    host.stop("They expire.")
    turn("Allow for skew", "src/auth.py", "leeway = 30")
    host.stop("Allowed.")
    about = j.log("Caching keys broke rotation", type="failure", files=["src/auth.py"])["ref"]
    j.log("Rotation is weekly", type="decision", files=["src/oauth.py"])
    return SimpleNamespace(during=during, about=about)


def outline(found):
    parts = (("records", "ref"), ("exchanges", "request"), ("commits", "message"))
    return [[item[key] for item in found[part]] for part, key in parts]


def test_a_file_is_followed_to_its_earlier_name(j, past):
    requests = ["Allow for skew", "Let them expire", "Sign the tokens"]
    assert outline(j.why("src/auth.py")) == [[past.about], requests, ["Expire", "Rename", "Sign tokens"]]
    assert outline(j.why("src/auth.py", limit=1))[1:] == [["Allow for skew"], ["Expire"]]
    assert outline(j.why("src"))[1] == requests
    assert outline(j.why("src/jwt.py"))[1] == ["Sign the tokens"]


def test_a_line_is_explained_by_its_own_commit_or_by_what_came_since(j, past):
    assert outline(j.why("src/auth.py:1")) == [[past.during, past.about], ["Sign the tokens"], ["Sign tokens"]]
    assert outline(j.why("src/auth.py:2")) == [[past.about], ["Let them expire"], ["Expire"]]
    assert outline(j.why("src/auth.py:3")) == [[past.about], ["Allow for skew"], []]


def test_a_commit_has_its_own_exchanges(j, past):
    assert outline(j.why("HEAD")) == [[past.about], ["Let them expire"], ["Expire"]]
    assert outline(j.why(git("rev-parse", "--short", "HEAD~2").strip()))[:2] == [[past.during], ["Sign the tokens"]]


@pytest.mark.parametrize("target", ["src/auth.py:99", "src/auth.py:0", "nothing.py", "--all", "^HEAD", "", "../x"])
def test_a_target_that_names_nothing_is_refused(j, past, target):
    with pytest.raises(JournalError):
        j.why(target)


def test_the_command_works_from_a_subfolder(db, past, monkeypatch, capfd):
    monkeypatch.chdir("src")
    assert main(["why", "auth.py:2", "--db", str(db)]) == 0
    printed = capfd.readouterr().out
    assert printed.index("Expire") < printed.index("Caching keys") < printed.index("User: Let them expire")


def test_without_a_repository_the_records_still_answer(j):
    Path("a.py").touch()
    ref = j.log("Keep a.py small", type="decision")["ref"]
    assert outline(j.why("a.py")) == [[ref], [], []]


def test_a_search_keeps_to_the_files(j, past):
    def found(*query, **more):
        return [hit["excerpt"][:12] for hit in j.search(*query, **more)["results"]]

    assert found(files=["src/auth.py"]) == ["Caching keys", "User: Allow ", "User: Let th"]
    assert found("rotation", files=[os.path.abspath("src/auth.py")]) == ["Caching keys"]
    assert sorted(found("rotation", files=["src/"])) == ["Caching keys", "Rotation is "]
    assert found("expire", files=["src/auth.py"]) == ["User: Let th"]
    assert found(files=["src/auth.py"], kinds=["lesson"]) == found("rotation", files=["web"]) == []
    with pytest.raises(JournalError, match="'query' or 'files'"):
        j.search()


def test_a_commit_that_holds_the_reason_is_not_called_nothing(j, db):
    git("init", "-q")
    Path("total.py").write_text("cents = 0\n")
    git("add", ".")
    git("commit", "-m", "Add total in cents", "-m", "Floats lost a cent.")
    for is_backfilled in (False, True):
        for target in ("total.py", "total.py:1", "HEAD"):
            done = command("why", target, "--db", db)
            assert "    Add total in cents\n    Floats lost a cent.\n" in done.stdout
            assert "nothing" not in done.stderr and ("journal backfill" in done.stderr) != is_backfilled
        j.backfill()
    for found in (j.list("event", type="commit"), j.search("floats")):
        assert found["results"][0]["excerpt"] == "Add total in cents — Floats lost a cent."
