"""Commits as captured events."""

from pathlib import Path

import pytest
from host_events import Host
from past import START, stored, texts
from support import git, repository

from journal import Journal
from journal.backfill import commits


@pytest.fixture(autouse=True)
def shop(scratch, tmp_path):
    return repository(tmp_path / "shop")


def commit(message, *names, options=()):
    for name in names:
        Path(name).write_text(message)
    git(".", "add", "--all")
    git(".", "commit", "--allow-empty", "-m", message, *options)
    return git(".", "rev-parse", "HEAD")


def test_a_commit_has_its_message_time_author_and_files(j):
    name = commit("Round down\n\nThe bank does. password=hunter2hunter2", "a b.py", "é.py", options=["--date", START])
    assert j.backfill().projects[0].commits == 2
    found = j.read(j.search("why does the bank round")["results"][0]["ref"])
    assert found["text"].startswith("Round down\n\nThe bank does.")
    assert "hunter2" not in found["text"]
    assert (found["author"], found["commit"], found["files"]) == ("test", name, ["a b.py", "é.py"])
    assert j.get(found["ref"]).created == START
    assert j.list("event")["results"] == []


def test_rewritten_commits_do_not_pile_up_or_come_back(j):
    git(".", "switch", "-c", "work")
    for name in "abc":
        commit(f"Add {name}", name)
    j.backfill()
    j.forget(next(each.ref for each in stored(j, "commit") if each.text == "Add a"), purge=True)
    git(".", "switch", "main")
    commit("Meanwhile", "m")
    git(".", "switch", "work")
    git(".", "rebase", "main")
    last = commit("Add c, reworded", options=["--amend"])
    j.backfill()
    assert sorted(texts(j, "commit")) == ["Add b", "Add c, reworded", "Meanwhile", "Start"]
    hashes = {j.read(each.ref)["commit"] for each in stored(j, "commit")}
    assert last in hashes
    assert hashes < set(git(".", "rev-list", "HEAD").split())


def test_later_commits_arrive_at_a_start_once_there_was_a_backfill(j, db, monkeypatch):
    host = Host("claude", db)
    j.log("Makes the file")
    host.start()
    assert texts(j, "commit") == []
    j.backfill()
    monkeypatch.setattr(commits, "_HOOK_PAGE", 2)
    for name in "abc":
        commit(name)
    host.start()
    assert sorted(texts(j, "commit")) == ["Start", "b", "c"]
    host.start()
    j.off(capture=True)
    commit("While off")
    host.start()
    assert sorted(texts(j, "commit")) == ["Start", "a", "b", "c"]


def test_the_newest_are_read_up_to_the_bound(j, monkeypatch):
    monkeypatch.setattr(commits, "MAX_COMMITS", 3)
    monkeypatch.setattr(commits, "_PAGE", 2)
    for name in "abc":
        commit(name)
    assert j.backfill().warnings == ["only the newest 3 commits of shop were read"]
    assert sorted(texts(j, "commit")) == ["a", "b", "c"]


def test_two_machines_agree_and_a_fork_has_its_own(j, db, tmp_path):
    git(tmp_path, "clone", "shop", "fork")
    j.backfill()
    with Journal(tmp_path / "other.db", folder=tmp_path / "fork") as other:
        other.backfill()
        assert stored(other, "commit")[0].ref == stored(j, "commit")[0].ref
    with Journal(db, folder=tmp_path / "fork", project="fork") as fork:
        fork.backfill()
        assert texts(fork, "commit") == texts(j, "commit") == ["Start"]


def test_more_reworded_commits_than_git_is_asked_about_at_once_are_all_replaced(j, monkeypatch):
    monkeypatch.setattr(commits, "_ASKED_AT_ONCE", 2)
    first = git(".", "rev-parse", "HEAD")
    for verb in ("Add", "Create"):
        git(".", "reset", "--hard", first)
        for name in "abcde":
            commit(f"{verb} {name}", name, options=["--date", START])
        j.backfill()
    assert sorted(texts(j, "commit")[:-1]) == [f"Create {name}" for name in "abcde"]
