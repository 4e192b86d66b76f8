"""Which session a call works in when it names none."""

import pytest
from support import git, repository, sql

from journal import Journal


@pytest.fixture
def main(tmp_path):
    return repository(tmp_path / "api", "https://example.invalid/api")


def log(db, folder, **arguments):
    with Journal(db, folder=folder) as j:
        return j.log("Halfway", type="checkpoint", **arguments)["session"]


def worktree(main, name):
    git(main, "worktree", "add", main.parent / name)
    return main.parent / name


def age_by_hours(db, hours):
    sql(db, f"UPDATE worktrees SET at = at - {hours * 3_600_000_000}")


def test_a_client_stays_in_the_session_that_it_wrote_to(j, db):
    log(db, None, session="first")
    j.log("One")
    log(db, None, session="second")
    assert j.log("Two")["session"] == "first"


def test_going_back_to_a_branch_brings_its_session_and_a_new_branch_keeps_the_worktrees(db, main):
    log(db, main, session="on-main")
    git(main, "switch", "-c", "feature")
    log(db, main, session="on-feature")
    git(main, "switch", "main")
    assert log(db, main) == "on-main"
    git(main, "switch", "-c", "fresh")
    assert log(db, main) == "on-main"
    git(main, "worktree", "add", main.parent / "elsewhere", "feature")
    assert log(db, main.parent / "elsewhere") == "on-feature"


def test_two_clones_on_one_branch_keep_their_own(db, main, tmp_path):
    clone = repository(tmp_path / "clone", "https://example.invalid/api")
    log(db, main, session="first")
    log(db, clone, session="second")
    assert [log(db, main), log(db, clone)] == ["first", "second"]


def test_a_new_worktree_lists_its_neighbours_session_and_takes_it_only_once_that_is_idle(db, main):
    log(db, main, session="neighbour")
    age_by_hours(db, 3)
    with Journal(db, folder=worktree(main, "second")) as j:
        digest = j.call("journal_resume", {})["text"]
        assert "neighbour" in digest.partition("## Open sessions of other")[2] and "Halfway" not in digest
        age_by_hours(db, 2)
        assert j.log("Work")["session"] == "neighbour"


@pytest.mark.parametrize(("user", "is_taken"), [("first", True), ("second", False), ("", True)])
def test_another_persons_session_is_not_taken(db, main, user, is_taken):
    git(main, "config", "user.name", "first")
    log(db, main, session="theirs")
    age_by_hours(db, 100)
    git(main, "config", "user.name", user)
    assert (log(db, worktree(main, "second")) == "theirs") == is_taken


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ('[User]\r\n\tName = "Ünal T"\r\n', "Ünal T"),
        ("[user]\nname = old\nname = new # since May\n", "new"),
        ("[user] name = inline\n", "inline"),
        ("[user]\nname = outer\n[include]\npath = more\n", "included"),
        ("[author]\nname = other\n", None),
    ],
)
def test_a_session_has_gits_user_as_its_author(j, tmp_path, config, name):
    (tmp_path / "home" / ".gitconfig").write_bytes(config.encode())
    (tmp_path / "home" / "more").write_text("[user]\nname = included\n")
    assert j.read(j.session("work")["ref"]).get("author") == name


def test_a_bare_claim_takes_its_own_sessions_todos_first(j):
    theirs = j.call("journal_todo", {"title": "Urgent", "priority": 90, "session": "other"})["ref"]
    j.session("mine")
    own = j.call("journal_todo", {"title": "Small", "priority": 10})["ref"]
    assert [j.call("journal_todo", {"claim": True})["ref"] for _ in range(3)] == [own, theirs, None]
