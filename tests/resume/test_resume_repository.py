import os
import subprocess
import time

import pytest
from support import git, repository

from journal import Journal

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses shell scripts")


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "shop")


def commit(repo, name, subject):
    (repo / name).write_text(subject)
    git(repo, "add", name)
    git(repo, "commit", "-m", subject)


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_it_shows_what_changed_since_the_checkpoint(repo, j):
    commit(repo, "old.py", "Before the checkpoint")
    j.log("Ready to start", type="checkpoint")
    assert "as at the checkpoint\n- 0 uncommitted files" in j.resume()["text"]
    git(repo, "checkout", "-b", "feature")
    commit(repo, "one.py", "Add one")
    commit(repo, "two.py", "## Add two")
    (repo / "old.py").write_text("edited")
    (repo / "né w.py").write_text("new")
    text = j.resume()["text"]
    assert 'on branch "feature"' in text and 'the checkpoint was on branch "main"' in text
    assert '2 commits since, newest first: "## Add two; Add one"' in text
    assert '2 committed files changed: "one.py, two.py"' in text
    assert '2 uncommitted files: "old.py, né w.py"' in text


def test_a_clone_that_lacks_the_commit_says_so(tmp_path, db):
    for name in ("here", "there"):
        commit(repository(tmp_path / name, "https://example.invalid/shop.git"), "a.py", name)
    with Journal(db, folder=tmp_path / "here") as here, Journal(db, folder=tmp_path / "there") as there:
        here.log("Committed, not pushed", type="checkpoint")
        assert "commit is not in this clone" in there.resume()["text"]


def test_without_a_repository_it_is_left_out(j):
    j.log("A note")
    assert "Repository" not in j.resume()["text"]


def test_without_git_it_is_left_out(repo, j, monkeypatch, tmp_path):
    j.log("A note")
    monkeypatch.setenv("PATH", str(tmp_path / "home"))
    text = j.resume()["text"]
    assert "A note" in text and "Repository" not in text


def test_variables_that_name_another_repository_are_ignored(repo, j, monkeypatch, tmp_path):
    other = repository(tmp_path / "other")
    commit(other, "theirs.py", "Theirs")
    j.log("A note")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    assert "0 uncommitted files" in j.resume()["text"]


@posix_only
def test_a_slow_git_is_cut_short(repo, j, monkeypatch, tmp_path):
    j.log("A note")
    monkeypatch.setenv("PATH", f"{script(tmp_path / 'bin' / 'git', 'exec sleep 600').parent}:{os.environ['PATH']}")
    text = j.resume()["text"]
    assert 'on branch "main"' in text and "too slow" in text


@posix_only
def test_nothing_that_the_repository_names_is_run_and_its_index_is_untouched(repo, j, tmp_path):
    j.log("Start", type="checkpoint")
    commit(repo, ".gitattributes", "* filter=own diff=own")
    commit(repo, "a.py", "Same size")
    ran = tmp_path / "ran"
    program = script(tmp_path / "bin" / "program", f"touch '{ran}'; cat")
    for key in ("core.fsmonitor", "core.pager", "filter.own.clean", "diff.own.textconv", "diff.external"):
        git(repo, "config", key, program)
    git(repo, "config", "filter.own.required", "true")
    os.utime(repo / "a.py", (1, 1))
    index = (repo / ".git" / "index").read_bytes()
    assert "0 uncommitted files" in j.resume()["text"]
    assert not ran.exists() and (repo / ".git" / "index").read_bytes() == index


def test_a_checkpoint_without_a_commit_is_compared_by_date(repo, j):
    commit(repo, "one.py", "Add one")
    commit(repo, "two.py", "Add two")
    j.log("Long ago", type="checkpoint", at="1960-01-01")
    assert 'newest first: "Add two; Add one' in j.resume()["text"]
    assert 'changed: "one.py, two.py"' in j.resume()["text"]
    time.sleep(1)  # git dates commits to the second, and a future checkpoint counts from its writing
    j.log("Later than any commit", type="checkpoint", at="2090-01-01")
    assert "Add two" not in j.resume()["text"]


@pytest.mark.parametrize(
    "command", [("merge", "other"), ("rebase", "other"), ("rebase", "--apply", "other"), ("cherry-pick", "other")]
)
def test_it_names_an_operation_that_stopped_at_a_conflict(repo, j, command):
    j.log("Ready to start")
    git(repo, "checkout", "-b", "other")
    commit(repo, "one.py", "Theirs")
    git(repo, "checkout", "main")
    commit(repo, "one.py", "Ours")
    with pytest.raises(subprocess.CalledProcessError):
        git(repo, *command)
    assert f"; a {command[0]} is in progress\n" in j.resume()["text"]
    git(repo, command[0], "--abort")
    assert "is in progress" not in j.resume()["text"]
