"""Which project a folder belongs to, as repositories move, change remotes and take each other's place."""

import shutil
import subprocess
from contextlib import closing

import pytest
from support import command, git, repository, sql

from journal import Journal
from journal.context import Context
from journal.records import checkouts, projects

URL = "https://example.invalid/team/api"


def project_of(db, folder, event_type="checkpoint"):
    with Journal(db, folder=folder) as j:
        return j.read(j.log("Here", type=event_type)["ref"])["project"]


def digest(db, folder):
    with Journal(db, folder=folder) as j:
        return j.call("journal_resume", {})["text"]


def unrelated(folder, origin=None):
    git(repository(folder, origin), "commit", "--amend", "--allow-empty", "-m", "Another start")
    git(folder, "reflog", "expire", "--expire=now", "--all")
    git(folder, "prune")
    return folder


def as_format_1_left_it(db):
    sql(db, "DELETE FROM checkouts")


def test_a_repository_that_moves_is_known_by_its_first_commit_even_if_that_came_late(db, tmp_path):
    git(tmp_path, "init", "api")
    project_of(db, tmp_path / "api")
    project_of(db, repository(tmp_path / "api"))
    moved = (tmp_path / "api").rename(tmp_path / "moved")
    assert "Here" in digest(db, moved) and project_of(db, moved) == "api"
    assert project_of(db, unrelated(tmp_path / "api")) == "api-2"


def test_a_fork_beside_its_source_is_another_project(db, tmp_path):
    project_of(db, repository(tmp_path / "api", URL))
    git(tmp_path, "clone", "api", "fork")
    git(tmp_path / "fork", "remote", "set-url", "origin", "https://example.invalid/other/api")
    assert project_of(db, tmp_path / "fork") == "fork"


@pytest.mark.parametrize(("first", "second"), [(URL, URL + "2"), (None, None), (URL, None), (None, URL)])
def test_repositories_at_one_path_in_turn_stay_apart(db, tmp_path, first, second):
    place = tmp_path / "workspace"
    project_of(db, repository(place, first))
    place.rename(tmp_path / "away")
    assert project_of(db, unrelated(place, second)) == "workspace-2"
    place.rename(tmp_path / "game")
    assert project_of(db, (tmp_path / "away").rename(place)) == "workspace"
    assert project_of(db, tmp_path / "game") == "workspace-2"


@pytest.mark.parametrize(("is_older", "event_type"), [(False, "note"), (True, "checkpoint"), (True, "note")])
def test_a_new_origin_at_a_known_path_is_the_same_project_only_if_the_history_is(db, tmp_path, is_older, event_type):
    folder = repository(tmp_path / "api", URL)
    for rename in ("-renamed", "-again"):
        assert project_of(db, folder, event_type) == "api"
        if is_older:
            as_format_1_left_it(db)
        git(folder, "remote", "set-url", "origin", URL + rename)
    folder.rename(tmp_path / "away")
    assert project_of(db, unrelated(folder, URL + "-other")) == "api-2"


@pytest.mark.parametrize(
    "config",
    [
        '[remote "origin"]\nurl = git@example.invalid:Team/API.git\n',
        '[url "https://example.invalid/"]\ninsteadOf = work:\n[remote "origin"]\nurl = work:team/api\n',
        '[remote "origin"]\nurl = home:api\n',
        "[include]\npath = remotes\n",
        f'[remote "origin"]\nurl = {URL} ; moved here\n',
    ],
)
def test_every_spelling_of_a_remote_is_one_project(db, tmp_path, config):
    project_of(db, repository(tmp_path / "api", URL))
    clone = unrelated(tmp_path / "clone")
    if "home:" in config:
        git(clone, "config", "--global", "url.https://example.invalid/team/.insteadOf", "home:")
    (clone / ".git" / "remotes").write_text(f'[remote "origin"]\nurl = {URL}\n')
    with (clone / ".git" / "config").open("a") as file:
        file.write(config)
    assert project_of(db, clone) == "api"


def test_projects_that_format_1_split_by_a_urls_case_are_each_still_found(db, tmp_path):
    folders = [repository(tmp_path / name, URL + name) for name in "ab"]
    assert [project_of(db, folder) for folder in folders] == ["a", "b"]
    as_format_1_left_it(db)
    sql(db, "UPDATE locators SET value = 'example.invalid/team/apiA' WHERE value = 'example.invalid/team/apib'")
    git(folders[1], "remote", "set-url", "origin", URL + "A")
    assert [project_of(db, folder) for folder in folders] == ["a", "b"]


def test_without_git_a_repository_is_known_by_its_files(db, tmp_path, monkeypatch):
    first, second = (repository(tmp_path / name, URL) for name in ("api", "clone"))
    alone = unrelated(tmp_path / "alone")
    monkeypatch.setenv("PATH", "")
    assert [project_of(db, folder) for folder in (first, second, alone, alone)] == ["api", "api", "alone", "alone"]


def test_a_reftable_repository_has_its_branch_and_commit(db, tmp_path):
    try:
        git(tmp_path, "init", "--ref-format=reftable", "api")
    except subprocess.CalledProcessError:
        pytest.skip("needs git 2.45")
    folder = tmp_path / "api"
    git(folder, "commit", "--allow-empty", "-m", "Start")
    git(folder, "switch", "-c", "feature")
    with Journal(db, folder=folder) as j:
        j.log("Here", type="checkpoint")
    assert f'branch "feature" at {git(folder, "rev-parse", "HEAD")[:7]}' in digest(db, folder)
    assert project_of(db, folder.rename(tmp_path / "moved")) == "api"


def test_a_plain_folder_belongs_to_the_known_project_above_it(db, tmp_path):
    (deep := tmp_path / "thesis" / "chapters" / "one").mkdir(parents=True)
    assert [project_of(db, folder) for folder in (tmp_path / "thesis", deep)] == ["thesis", "thesis"]


@pytest.mark.parametrize("is_repository", [False, True])
def test_the_home_folder_claims_nothing_under_it(db, tmp_path, is_repository):
    home = repository(tmp_path / "home") if is_repository else tmp_path / "home"
    (home / "notes").mkdir()
    assert project_of(db, home) == "home"
    assert ('"home" (' in digest(db, home / "notes")) == is_repository
    assert project_of(db, home / "notes") == "notes"


def test_an_empty_journal_names_those_above_and_below(db, tmp_path):
    for name in ("api", "web"):
        project_of(db, repository(tmp_path / "code" / name))
    assert '"api" (2 records), "web" (2 records)' in digest(db, tmp_path / "code")
    inner = digest(db, unrelated(tmp_path / "code" / "api" / "vendor"))
    assert '"api" (2 records)' in inner and '"web"' not in inner


def test_a_read_creates_no_project_and_what_it_showed_can_still_be_judged(db, j):
    lesson = j.call("journal_learn", {"text": "Read the error first", "when": "a test fails", "scope": "global"})["ref"]
    for read in (["resume"], ["search", "error"], ["read", lesson], ["todo"]):
        assert command(*read, "--db", db, "--project", "typo").returncode == 0
    assert [project.name for project in j.projects()] == ["shop"]
    assert lesson in command("outcome", "success", "--json", "--db", db, "--project", "typo").stdout


def test_a_folder_that_is_gone_is_known_by_its_remote_its_sessions_or_the_folder_above(db, tmp_path):
    main = repository(tmp_path / "api", URL)
    git(main, "worktree", "add", tmp_path / "feature")
    project_of(db, tmp_path / "feature")
    shutil.rmtree(tmp_path / "feature")
    expected = [
        ("feature", None, "api"),
        ("api/.claude/worktrees/fix", None, "api"),
        ("elsewhere/copy", "git@example.invalid:Team/api.git", "api"),
        ("api", URL + "-earlier", "api-2"),
        ("lost", None, "lost"),
        ("lost/src", None, "lost"),
    ]
    with closing(Context(db)) as ctx, ctx.db.write():
        for folder, url, name in expected:
            gone = tmp_path / folder
            found = checkouts.project_of_past_folder(ctx.db, str(gone), url, ctx.ids, ctx.clock, gone.name)
            assert projects.name_of(ctx.db, found) == name
    assert project_of(db, main) == "api"
