"""Which file and project a call uses, and which session is current."""

import json
import sys

import pytest
from support import command, git, refs, refused, repository

from journal import Journal, JournalError


def project_of(db, folder=None, **options):
    with Journal(db, folder=folder, **options) as j:
        return j.read(j.log("Here")["ref"])["project"]


def test_subfolders_worktrees_and_clones_are_one_project(db, tmp_path):
    main = repository(tmp_path / "api", "https://user:hunter2@Example.invalid/team/api.git")
    (main / "src").mkdir()
    git(main, "worktree", "add", tmp_path / "feature")
    clone = repository(tmp_path / "copy", "git@example.invalid:team/api")
    assert {project_of(db, folder) for folder in (main / "src", main, tmp_path / "feature", clone)} == {"api"}
    assert b"hunter2" not in db.read_bytes()


def test_a_project_survives_gaining_an_origin_and_then_moving(db, tmp_path):
    folder = repository(tmp_path / "api")
    project_of(db, folder)
    git(folder, "remote", "add", "origin", "https://example.invalid/api")
    project_of(db, folder)
    assert project_of(db, folder.rename(tmp_path / "moved")) == "api"


def test_a_plain_folder_joins_a_project_of_its_name_unless_another_has_and_a_repository_does_not(db, tmp_path):
    project_of(db, project="api")
    assert project_of(db, repository(tmp_path / "cloned" / "api")) == "api-2"
    assert [project_of(db, tmp_path / parent / "api") for parent in "ab"] == ["api", "api-3"]


def test_the_folder_is_the_hosts_else_the_working_one(db, tmp_path, monkeypatch):
    assert project_of(db) == "shop"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "home"))
    assert project_of(db) == "home"


def test_a_flag_beats_the_request_which_beats_the_environment(tmp_path):
    def used(*flags, **given):
        calls = [{"tool": "journal_log", "args": {"text": "x"}, "as": "a"}]
        calls.append({"tool": "journal_read", "args": {"ref": {"$from": "a.ref"}}})
        done = command(*flags, "-", stdin={**given, "calls": calls}, JOURNAL_PROJECT="env", JOURNAL_DB="env.db")
        reply = json.loads(done.stdout)
        return reply["results"][1]["project"], reply["database"]

    given, here = {"project": "request", "database": "request.db"}, (tmp_path / "shop").resolve()
    assert used() == ("env", str(here / "env.db"))
    assert used(**given) == ("request", str(here / "request.db"))
    assert used("--project", "flag", "--db", "flag.db", **given) == ("flag", str(here / "flag.db"))


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms have other folders")
def test_the_default_file_is_in_the_data_folder_and_appears_on_the_first_write(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    with Journal() as j:
        assert j.list("event")["total"] == 0 and not (tmp_path / "data").exists()
        j.log("First")
    assert (tmp_path / "data" / "journal" / "journal.db").exists()


def test_reads_see_the_project_and_what_is_global_and_the_project_wins_a_key(j, db):
    with Journal(db, project="blog") as blog:
        hidden = blog.remember("theme", "dark walrus")["ref"]
        shared = blog.remember("editor", "vim walrus", scope="global")["ref"]
    assert j.read("editor")["text"] == "vim walrus"
    with refused("not_found"):
        j.read("theme")
    own = j.remember("editor", "emacs walrus")["ref"]
    assert j.read("editor")["ref"] == own
    for scope, seen in {
        "auto": {own, shared},
        "project": {own},
        "global": {shared},
        "all": {own, shared, hidden},
    }.items():
        assert set(refs(j.search("walrus", scope=scope))) == seen


def test_logging_with_no_session_starts_one_and_a_closed_one_is_not_current(j):
    first = j.log("One")["session"]
    assert j.log("Two")["session"] == first and j.read(first)["status"] == "active"
    j.session(first, status="completed")
    assert j.log("Three")["session"] != first


@pytest.mark.parametrize("naming", [lambda j: j.log("Afterthought", session="done"), lambda j: j.session("done")])
def test_a_closed_session_that_is_named_again_is_current_for_this_process_alone(j, db, naming):
    j.session("other")
    j.session("done", status="completed")
    naming(j)
    assert j.log("Unnamed")["session"] == "done" and j.read("done")["status"] == "completed"
    with Journal(db) as fresh:
        assert fresh.log("Unnamed")["session"] == "other"


def test_a_refused_call_or_a_look_at_a_closed_session_leaves_the_current_one(j, db):
    j.session("done", status="completed")
    j.session("mine")
    with Journal(db) as other:
        other.session("theirs")
    with refused("invalid_argument", "at"):
        j.log("Misdated", session="theirs", at="soon")
    j.resume(session="done")
    assert j.log("Unnamed")["session"] == "mine"


def test_the_current_session_is_the_one_this_process_named_else_the_latest(j, db):
    j.session("mine")
    with Journal(db) as other:
        other.log("Theirs", session="theirs")
    with Journal(db) as fresh:
        assert fresh.log("Unnamed")["session"] == "theirs"
    assert j.log("Unnamed")["session"] == "mine"


def test_agents_in_two_worktrees_do_not_mix(db, tmp_path):
    main = repository(tmp_path / "api")
    for name in ("second", "third"):
        git(main, "worktree", "add", tmp_path / name)

    def log(folder, **named):
        with Journal(db, folder=tmp_path / folder) as j:
            return j.log("Work", **named)["session"]

    log("api", session="in-main")
    log("second", session="in-second")
    assert [log("api"), log("second")] == ["in-main", "in-second"]
    assert log("third") not in ("in-main", "in-second")


def test_changing_a_session_keeps_what_is_not_given(j):
    ref = j.session("work", goal="The goal")["ref"]
    assert j.session("work", status="paused") == {"ref": ref, "name": "work", "status": "paused"}
    assert j.read("work")["text"] == "The goal"


def test_events_keep_their_author_time_and_neighbours(j):
    late = j.log("Late", session="work", at="2026-01-05T12:00:00+02:00", author="agent")["ref"]
    early = j.log("Early", at="2026-01-05 09:00")["ref"]
    j.log("Elsewhere", session="other", at="2026-01-05T09:30")
    read = j.read(late)
    assert (read["at"], read["author"]) == ("2026-01-05T10:00:00Z", "agent")
    assert {side: [one["ref"] for one in near] for side, near in read["neighbours"].items()} == {
        "before": [early],
        "after": [],
    }


def test_python_joins_merges_and_renames_projects(j, db):
    for name in ("store", "kiosk"):
        with Journal(db, project=name) as other:
            other.log(f"in {name}")
    j.log("in this folder")
    j.join_project("store")
    j.merge_projects("kiosk", "store")
    j.rename_project("store", "market")
    assert [(one.name, one.current) for one in j.projects()] == [("market", True)]
    assert len(list(j.iter_records("event"))) == 3
    with pytest.raises(JournalError, match="nowhere"):
        j.join_project("nowhere")
