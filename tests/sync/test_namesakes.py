"""A name alone never joins a repository to a project that a sync or an import brought."""

import json

import pytest
from host_events import Host
from support import command, git

from journal import Journal

ORIGIN = "https://example.invalid/acme/shop.git"


def begun(folder, message, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", message)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def cloned(source, folder):
    git(source, "clone", source, folder)
    git(folder, "remote", "remove", "origin")
    return folder


@pytest.fixture(params=["sync", "import"])
def bring(request, db, remote, tmp_path):
    """Returns a function that writes in a folder of the desk, brings that to `db`, and returns what it was told."""

    def from_desk(folder):
        desk = ("--db", tmp_path / "desk.db")
        command(*desk, "log", "Acme buys libzebra", "--type", "decision", cwd=folder)
        if request.param == "sync":
            command(*desk, "sync", cwd=folder, JOURNAL_REMOTE=remote)
            done = command("--db", db, "sync", cwd=tmp_path / "home", JOURNAL_REMOTE=remote)
        else:
            command(*desk, "export", tmp_path / "desk.jsonl")
            done = command("--db", db, "import", tmp_path / "desk.jsonl", cwd=tmp_path / "home")
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return from_desk


@pytest.fixture
def is_given(db, monkeypatch):
    def at_start(folder):
        monkeypatch.chdir(folder)
        return "libzebra" in (Host("claude", db, str(folder)).start() or "")

    return at_start


@pytest.mark.parametrize("has_written", [False, True])
@pytest.mark.parametrize(("ours", "theirs"), [(None, ORIGIN), (None, None), (ORIGIN, None), ("plain", ORIGIN)])
def test_a_strangers_repository_gets_nothing(db, bring, is_given, tmp_path, ours, theirs, has_written):
    stranger = begun(tmp_path / "downloads/shop", "Theirs", theirs)
    if has_written:
        command("--db", db, "log", "Trying it out", cwd=stranger)
    bring(tmp_path / "shop" if ours == "plain" else begun(tmp_path / "desk/shop", "Mine", ours))
    assert not is_given(stranger)


def test_a_plain_folder_gets_nothing_of_a_repositorys_project(bring, is_given, tmp_path):
    bring(begun(tmp_path / "desk/shop", "Mine"))
    assert not is_given(tmp_path / "shop")


@pytest.mark.parametrize(("name", "has_written"), [("shop", False), ("shop", True), ("store", False)])
def test_a_clone_with_no_origin_is_known_by_its_first_commit(db, bring, is_given, tmp_path, name, has_written):
    source = begun(tmp_path / "desk/shop", "Mine", ORIGIN)
    clone = cloned(source, tmp_path / "laptop" / name)
    if has_written:
        command("--db", db, "log", "Cloned it", cwd=clone)
    assert "stay apart" not in bring(source) and is_given(clone)


def test_a_fork_with_the_name_and_the_history_stays_apart(bring, is_given, tmp_path):
    source = begun(tmp_path / "desk/shop", "Mine", ORIGIN)
    fork = cloned(source, tmp_path / "laptop/shop")
    git(fork, "remote", "add", "origin", "https://example.invalid/stranger/shop.git")
    bring(source)
    assert not is_given(fork)


def test_without_evidence_a_person_is_told_how_to_join_the_two(db, bring, is_given, tmp_path):
    own = begun(tmp_path / "laptop/shop", "Now under git")
    command("--db", db, "log", "Began again", cwd=own)
    assert "`journal projects merge shop-2 shop`" in bring(tmp_path / "shop") and not is_given(own)
    command("--db", db, "projects", "merge", "shop-2", "shop")
    assert is_given(own)


def test_a_folder_joins_a_project_when_told_to(db, remote, bring, is_given, tmp_path):
    bring(tmp_path / "shop")
    own = begun(tmp_path / "laptop/shop", "Now under git")
    assert "journal projects join" in command("--db", db, "resume", cwd=own).stdout and not is_given(own)
    assert "`journal projects join shop`" in command("--db", db, "sync", cwd=own, JOURNAL_REMOTE=remote).stderr
    assert command("--db", db, "projects", "join", "shop", cwd=own).returncode == 0 and is_given(own)


def test_a_project_that_is_first_named_in_its_repository_is_that_ones(db, is_given, tmp_path):
    own = begun(tmp_path / "code/api", "Mine")
    command("--db", db, "--project", "api", "log", "libzebra", "--type", "decision", cwd=own)
    assert is_given(own) and not is_given(begun(tmp_path / "downloads/api", "Theirs"))


def test_the_memory_tools_find_a_project_that_has_only_a_name_and_the_digest_does_not(db, is_given, tmp_path):
    with Journal(db, project="api") as j:
        j.learn("Pin libzebra", when="installing", scope="project")
        j.log("Chose libzebra", type="decision")
    folder = begun(tmp_path / "code/api", "Mine")
    assert not is_given(folder)
    with Journal(db, folder=folder) as j:
        j.log("Here")
        assert "Pin libzebra" in str(j.call("memory_search", {"query": "libzebra"}))


def test_an_export_with_no_first_commit_is_recognised_by_its_checkpoints(db, is_given, tmp_path):
    source, desk = begun(tmp_path / "desk/shop", "Mine"), ("--db", tmp_path / "desk.db")
    command(*desk, "log", "Halfway through libzebra", "--type", "checkpoint", cwd=source)
    header, rest = command(*desk, "export").stdout.split("\n", 1)
    assert list(json.loads(header)["first_commits"].values()) == [[git(source, "rev-parse", "HEAD")]]
    (older := tmp_path / "older.jsonl").write_text('{"format":"journal-export","version":2}\n' + rest)
    command("--db", db, "import", older)
    assert not is_given(begun(tmp_path / "downloads/shop", "Theirs"))
    assert is_given(cloned(source, tmp_path / "laptop/shop"))
