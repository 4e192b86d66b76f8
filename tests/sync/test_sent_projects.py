"""Sync sends no project that a person was not told of, and none that is off."""

import json
import shutil

import pytest
import sync_stress
from host_events import Host
from support import FIXTURES, command, repository, sql
from syncing import eventually, exported, sent

from journal import Journal


@pytest.fixture
def run(db):
    def journal(*arguments, **options):
        done = command("--db", db, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return journal


@pytest.fixture
def client(run, remote, tmp_path):
    """The folder of a project that began after `sync init`."""
    run("log", "mine")
    run("sync", "init", remote)
    folder = repository(tmp_path / "client", "https://example.invalid/acme/merger.git")
    run("log", "libzebra", cwd=folder)
    return folder


def test_nothing_of_a_later_project_goes_until_sync_is_run_in_it(run, db, remote, client, monkeypatch):
    run("remember", "mascot", "libyak", "--scope", "global", cwd=client)
    purged = run("log", "A mistake", cwd=client).split()[0]
    run("forget", "--purge", purged, cwd=client)
    with Journal(db) as j:
        Host("claude", db, "one", "--project", "client").start()
        eventually(lambda: j.sync_status().last_success)
    for said in (run("sync"), run("sync", "status")):
        assert "client, with 3 unsent records; run `journal sync` in it" in said
    status = json.loads(run("sync", "status", "--json"))
    assert (status["unsent"], status["behind"]) == (0, [{"project": "client", "records": 3, "is_off": False}])
    ((uid,),) = sql(db, "SELECT uid FROM projects WHERE name = 'client'")
    private = ("libzebra", "libyak", "client", "merger", purged, uid)
    assert "mine" in sent(remote) and not any(word in sent(remote) for word in private)
    assert "client is synced from now on" in run("sync", cwd=client)
    assert all(word in sent(remote) for word in private)


def test_a_project_that_is_off_sends_only_purges_until_it_is_on_again(run, remote, client):
    purged = run("log", "libyak", cwd=client).split()[0]
    run("sync", cwd=client)
    for change in (["off"], ["log", "quokka"], ["projects", "rename", "client", "acme-deal"]):
        run(*change, cwd=client)
    run("forget", "--purge", purged, cwd=client)
    assert "it is off" in run("sync", "init", remote, "--all-projects") and "it is off" in run("sync", cwd=client)
    assert not any(word in sent(remote) for word in ("quokka", "acme-deal", "libyak"))
    run("on", cwd=client)
    run("sync")
    assert "quokka" in sent(remote) and "acme-deal" in sent(remote)


def test_switching_a_project_on_does_not_make_it_go(run, remote, client):
    for step in ("off", "sync", "on"):
        run(step, cwd=client)
    run("sync")
    assert "libzebra" not in sent(remote)


def test_all_projects_takes_in_later_ones_and_another_remote_starts_with_none(run, remote, client, tmp_path):
    assert "client" in run("sync", "init", remote, "--all-projects")
    run("--project", "hobby", "log", "libyak")
    run("sync")
    assert "libzebra" in sent(remote) and "libyak" in sent(remote)
    run("sync", "off")
    other = sync_stress.bare_remote(tmp_path / "other.git")
    assert "hobby" in run("sync", JOURNAL_REMOTE=other)
    assert [word in sent(other) for word in ("mine", "libzebra", "libyak")] == [True, False, False]


@pytest.mark.parametrize("order", [("client", "shop"), ("shop", "client")])
def test_a_merge_does_not_send_what_stayed_behind(run, remote, client, order):
    run("sync")
    run("projects", "merge", *order)
    assert "Stays here" in run("--project", "other", "sync")
    assert not any(word in sent(remote) for word in ("libzebra", "merger", "client"))
    run("sync")
    assert "libzebra" in sent(remote)


def test_a_project_that_the_remote_has_goes_from_every_machine(run, remote, client, machine):
    run("sync", cwd=client)
    desk = machine("desk")
    desk.sync()
    command("--db", desk._ctx.db.path, "--project", "client", "log", "libyak")
    assert desk.sync().behind == [] and "libyak" in sent(remote)


@pytest.mark.parametrize("has_written_here", [False, True])
def test_under_the_variable_hooks_send_neither_of_two_projects(run, db, remote, monkeypatch, has_written_here):
    run("--project", "hobby", "log", "libzebra")
    if has_written_here:
        run("log", "libyak")
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    with Journal(db) as j:
        Host("claude", db).start()
        eventually(lambda: j.sync_status().last_success)
    assert sent(remote) == "" and "hobby" in run("sync", "status")


def test_a_container_sends_its_new_project_though_the_remote_brought_others(run, remote, client, tmp_path, monkeypatch):
    run("sync", cwd=client)
    monkeypatch.setenv("JOURNAL_REMOTE", str(remote))
    monkeypatch.setenv("JOURNAL_REMOTE_SECONDS", "0")
    monkeypatch.chdir(repository(tmp_path / "wiki", "https://example.invalid/wiki"))
    host = Host("claude", tmp_path / "container.db")
    host.start()
    with Journal(tmp_path / "container.db") as j:
        eventually(lambda: j.sync_status().last_success)
        j.log("libyak")
        host.stop("Done.")
        eventually(lambda: "libyak" in sent(remote) and j.sync_status().unsent == 0)
        assert "libzebra" in exported(j._ctx)


@pytest.mark.parametrize("was_sent", [False, True])
def test_an_upgrade_accepts_the_projects_that_were_sent(run, db, remote, was_sent):
    shutil.copy(FIXTURES / "format-2.db", db)
    sql(db, f"INSERT INTO remote (url, conversations, from_environment) VALUES ('{remote}', 0, 0)")
    sql(db, f"INSERT INTO remote_projects SELECT uid, '{{}}' FROM projects WHERE {was_sent}")
    assert ("Stays here: shop" in run("--project", "other", "sync")) != was_sent
    assert ('"name":"shop"' in sent(remote)) == was_sent
