"""Forgetting by many refs or by filters, and deleting a project."""

import json
import os
from pathlib import Path

import pytest
from host_events import Host, captured
from support import FIXTURES, command, file_contents, refs, refused, repository, sql

from journal import Journal
from journal.operations import forgetting


def test_many_refs_change_together_or_not_at_all(j, db):
    one, two = (j.log(text)["ref"] for text in ("one", "two"))
    assert command("forget", one, two, "e-zzzz", "--db", db).returncode == 2
    assert refs(j.list("event")) == [two, one]
    assert command("forget", one, two, "--db", db).stdout.split() == [one, two]
    assert refs(j.list("event")) == []


def test_a_bad_run_is_previewed_undone_and_restored(j, db):
    good = j.log("Use Postgres", type="decision", session="base")["ref"]
    bad = j.log("Use Mongo", replaces=good, session="run")["ref"]
    worse = j.log("Use files", replaces=bad)["ref"]
    preview = command("forget", "--session", "run", "--db", db)
    assert "Use Mongo" in preview.stdout and "3 records (2 decisions, 1 session)" in preview.stderr
    assert j.get(worse).status == "active"
    command("forget", "--session", "run", "--yes", "--db", db)
    assert refs(j.list("event", status="active")) == [good]
    j.forget_matching(session="run", restore=True)
    assert refs(j.list("event", status="active")) == [worse] and j.get(good).replaced_by == bad


def test_a_period_takes_what_was_made_in_it_and_in_this_project(j, db):
    old = j.todo("Old")["ref"]
    new = j.todo("New")["ref"]
    j.todo(ref=old, priority=90)
    with Journal(db, project="other") as other:
        other.remember("editor", "vim", scope="global")
    assert j.forget_matching(since=j.get(new).created).refs == (new,)


@pytest.mark.parametrize("words", [[], ["--session", "", "--type", "note"], ["--tag", ""], ["e-4k9x", "--captured"]])
def test_a_filter_that_says_nothing_is_refused(j, db, words):
    j.log("one")
    assert command("forget", *words, "--yes", "--db", db).returncode == 2
    assert j.list("event")["total"] == 1


def test_a_purge_scrubs_once_and_leaves_no_bytes(j, db, monkeypatch):
    for number in range(30):
        j.log(f"xylophone {number}", tags=["bad"])
    scrubs, scrub = [], forgetting.erasing.scrub
    monkeypatch.setattr(forgetting.erasing, "scrub", lambda db, *more: scrubs.append(db) or scrub(db, *more))
    j.forget(refs(j.list("event"))[0])
    done = j.forget_matching(tags=["bad"], purge=True)
    assert (done.counts, done.erased, len(scrubs)) == ({"note": 30}, True, 1)
    assert command("doctor", "--db", db).returncode == 0
    assert not any(b"xylophone" in path.read_bytes() for path in db.parent.glob("journal.db*"))


def test_a_purged_conversation_does_not_return_from_its_transcript(j, db):
    said = ["Before the hooks were there", "Sign the tokens"]
    common = {"type": "user", "sessionId": "one", "cwd": os.getcwd(), "timestamp": "2025-01-01T10:00:00Z"}
    lines = [common | {"uuid": text, "message": {"role": "user", "content": text}} for text in said]
    Path("one.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with Journal(":memory:", project="shop") as fresh:
        assert fresh.import_from("one.jsonl").added == {"event": 2}
    Host("claude", db).prompt(said[1])
    Host("claude", db, "two").prompt("Another talk")
    with refused("not_found"):
        j.forget_matching(conversation="three")
    assert j.forget_matching(conversation="one", purge=True).counts == {"exchange": 1}
    j.import_from("one.jsonl")
    Host("claude", db).prompt("A new turn")
    assert [one.text for one in j.iter_records("event", type="exchange")] == ["User: A new turn", "User: Another talk"]


def test_a_deleted_project_stays_away_and_its_global_records_stay(j, db):
    j.log("Kept")
    with Journal(db, project="scratch") as scratch:
        scratch.log("xylophone")
        scratch.remember("editor", "vim", scope="global")
    j.export("before.jsonl")
    preview = command("projects", "delete", "scratch", "--db", db)
    assert "xylophone" in preview.stdout and "delete the project scratch and purge its 2 records" in preview.stderr
    assert len(j.projects()) == 2
    assert command("projects", "delete", "scratch", "--yes", "--db", db).stdout.startswith(
        "Deleted the project scratch"
    )
    with Journal(":memory:") as elsewhere:
        for path in ("before.jsonl", j.export("after.jsonl").path):
            assert not elsewhere.import_from(path).errors
        j.import_from("before.jsonl")
        for journal in (j, elsewhere):
            assert [project.name for project in journal.projects()] == ["shop"]
            assert journal.search("xylophone", scope="all")["results"] == [] and journal.get("editor").text == "vim"
    assert command("projects", "rename", "shop", "scratch", "--db", db).returncode == 0


def test_neither_a_filter_nor_deleting_a_project_removes_the_teams_files(j):
    repository(Path.cwd())
    with Journal("own.db") as own:
        own.share(own.log("Use Postgres", type="decision")["ref"])
        files = sorted(Path(".journal").rglob("*"))
        assert own.forget_matching(type="decision").refs == ()
        own.delete_project("shop")
        assert files and sorted(Path(".journal").rglob("*")) == files


def test_forget_many_hides_restores_and_purges(j):
    old = j.log("Use Postgres", type="decision")["ref"]
    new = j.log("Use Mongo", replaces=old)["ref"]
    fact = j.remember("port", "8080")["ref"]
    with refused("not_found"):
        j.forget_many(new, "nothing")
    assert not j.get(new).forgotten
    done = j.forget_many("port", new[:8], new)
    assert (done.refs, done.counts, done.dry_run, done.erased) == (
        (new, fact),
        {"decision": 1, "fact": 1},
        False,
        False,
    )
    assert refs(j.list("event", status="active")) == [old] and refs(j.list("fact")) == []
    j.forget_many(new, fact, restore=True)
    assert refs(j.list("event", status="active")) == [new] and j.get("port").text == "8080"
    with refused("invalid_argument", "whole ref"):
        j.forget_many(fact, new[:8], purge=True)
    with refused("invalid_argument", "not both"):
        j.forget_many(fact, restore=True, purge=True)
    assert j.forget_many(new, fact, purge=True).erased
    with refused("not_found", "purged"):
        j.get(fact, forgotten=True)


@pytest.mark.parametrize("purge", [False, True])
def test_an_old_session_takes_along_nothing_that_the_filters_spare(j, purge):
    session = j.session("auth")["ref"]
    decision, todo = j.log("Sign with RS256", type="decision")["ref"], j.todo("Rotate keys")["ref"]
    assert j.forget_matching(until=j.get(session).created, purge=purge).refs == (session,)
    assert (refs(j.list("session")), refs(j.list("event")), refs(j.list("todo"))) == ([], [decision], [todo])


def test_forgetting_several_shared_records_names_their_files(j, db):
    repository(Path.cwd())
    with Journal(db) as own:
        shared = own.share(*(own.remember(key, "value")["ref"] for key in ("one", "two")))
        said = command("forget", "one", "two", "--db", db).stderr
        assert all(f"Changed {one.file}" in said for one in shared)
        assert set(own.forget_many("one", "two", restore=True).changed_files) == {one.file for one in shared}


def test_a_file_that_came_after_the_journal_was_opened_can_be_named(db):
    repository(Path.cwd())
    with Journal(db) as own, Journal("teammate.db") as teammate:
        own.log("Something")
        (first,) = teammate.share(teammate.log("Sign with RS256", type="decision")["ref"])
        assert [entry.ref for entry in own.recap().sections["Decisions"]] == [first.ref]
        (second,) = teammate.share(teammate.remember("port", "8080")["ref"])
        assert own.forget_many("port").changed_files == (second.file,)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("--kind todos", "This would forget 1 record (1 todo)"),
        ("--kind facts --yes", "No record of project shop matches, so there is nothing to forget"),
        ("--session auht", "no session 'auht'"),
        ("--since today --until 3d", "'since' is after 'until'"),
    ],
)
def test_a_choice_is_explained(j, db, line, said):
    j.todo("Rotate keys", session="auth")
    done = command("forget", *line.split(), "--db", db)
    assert (done.returncode, said in done.stderr) == (0, True), done.stderr


def test_a_purge_creates_no_journal(db):
    assert command("forget", "--captured", "--purge", "--yes", "--db", db).returncode == 0
    assert not db.exists()


@pytest.mark.parametrize("found", [1, 2])
def test_a_purge_reaches_the_reports_and_the_copy_that_the_upgrade_made(tmp_path, found):
    db, copy = tmp_path / "old [1].db", tmp_path / f"old [1].db.format-{found}.backup"
    db.write_bytes((FIXTURES / f"format-{found}.db").read_bytes())
    ((ref, text, project),) = sql(
        db,
        "SELECT ref, text, projects.name FROM records JOIN projects ON projects.id = project WHERE type = 'decision' "
        "AND status = 'active' AND NOT forgotten ORDER BY length(text) DESC LIMIT 1",
    )
    (count,) = sql(db, "SELECT count(*) FROM records")[0]
    command("report", "--db", db, "--project", project)
    (report,) = (tmp_path / "old [1].db-reports").glob("*.html")
    assert text.encode() in copy.read_bytes() and ref in report.read_text()
    done = command("forget", "--purge", ref, "--db", db, "--project", project)
    assert (done.returncode, done.stderr) == (0, "")
    assert not report.exists() and not any(text.encode() in data for data in file_contents(tmp_path).values())
    assert sql(copy, "SELECT count(*) FROM records") + sql(copy, "PRAGMA user_version") == [(count - 1,), (found,)]
    assert str(copy) in command("doctor", "--db", db).stdout
    assert command("doctor", "--db", copy.rename(tmp_path / "restored.db")).returncode == 0


def test_a_purged_sessions_name_leaves_the_records_in_the_copy_that_the_upgrade_made(tmp_path):
    db, copy = tmp_path / "old.db", tmp_path / "old.db.format-2.backup"
    db.write_bytes((FIXTURES / "format-2.db").read_bytes())
    ((ref, project),) = sql(
        db, "SELECT ref, projects.name FROM records JOIN projects ON projects.id = project WHERE records.name = 'auth'"
    )
    naming = "SELECT 1 FROM records WHERE session = 'auth' "
    naming += "UNION SELECT 1 FROM versions WHERE json_extract(content, '$.session') = 'auth'"
    assert sql(db, naming)
    assert command("forget", "--purge", ref, "--db", db, "--project", project).returncode == 0
    assert sql(db, naming) == sql(copy, naming) == []
    assert command("doctor", "--db", copy.rename(tmp_path / "restored.db")).returncode == 0


def test_a_purge_reaches_a_report_that_was_made_through_a_link(j, db, tmp_path):
    ref = j.log("Sign with RS256", type="decision")["ref"]
    (link := tmp_path / "link.db").symlink_to(db)
    command("report", "--db", link)
    (report,) = tmp_path.rglob("*.html")
    assert j.forget(ref, purge=True)["erased"] and not report.exists()


def test_a_purged_exchange_takes_its_own_turn_along(j, db):
    claude = Host("claude", db)
    for word in ("before", "zebrafever", "after"):
        claude.prompt(f"Deploy for {word}"), claude.run(f"make {word}", f"Error: {word} is missing", 1)
        claude.send("SubagentStop", last_assistant_message=f"Found {word}", agent_id="a", agent_type="Explore")
        claude.send("PostCompact", compact_summary=f"It is about {word}"), claude.stop("Failed.")
    j.forget(captured(j, "exchange")[1]["ref"], purge=True)
    assert not any(b"zebrafev" in data for data in file_contents(db.parent).values())
    assert [len(captured(j, kind)) for kind in ("exchange", "subagent", "summary")] == [2, 2, 2]


def test_the_command_takes_a_conversations_ref(j, db):
    host = Host("claude", db)
    host.prompt("Rename the cart"), host.stop("Renamed.")
    ref = j.conversations()[0].ref
    assert "This would purge 1 record" in command("--db", db, "forget", ref, "--purge").stderr and j.conversations()
    assert command("--db", db, "forget", ref, "--purge", "--yes").returncode == 0 and not j.conversations()
