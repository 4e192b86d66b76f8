"""A journal that an earlier release's hooks and commands filled opens whole, and a backfill fills it in."""

import json
import os
import re
from contextlib import closing

import earlier
import pytest
import stress
import syncing
from host_events import Host
from past import Claude
from support import command, git, sql

from journal import Journal
from journal.context import Context

pytestmark = pytest.mark.bare
RELEASES = ["1.0", "1.1"]
KEYS = """User: Rotate the signing keys

Agent, while working: I will run the tests first.

Ran, and it failed: pytest -q  # exit 1
  | E   sqlite3.OperationalError: no such table: keys

Ran: make migrate

Ran: pytest -q

User, meanwhile: Keep the old key for a week

Edited: keys.py

Agent's plan: [ ] Publish the public key

Subagent: Only login.py signs tokens.

Agent: The keys are rotated."""


def run(db, *arguments):
    done = command("--db", db, "--project", "shop", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def backfilled(db):
    """Return what a backfill says once the transcripts of release 1.1's journal lie in this folder."""
    earlier.transcripts(os.getcwd())
    return run(db, "backfill")


@pytest.mark.parametrize("release", RELEASES)
def test_every_record_is_there_and_can_be_read_and_found(db, release):
    export = earlier.journal(release, db)
    lines = map(json.loads, export.splitlines())
    standing = [one for one in lines if "created" in one and not one.get("forgotten") and "successor" not in one]
    assert len(standing) > 12
    with Journal(db, project="shop") as j:
        for line in standing:
            text = line.get("text") or line["title"]
            assert all(part in j.read(line["ref"])["text"] for part in text.split("\n\n"))
            assert line["ref"] in [hit["ref"] for hit in j.search(text[:60], limit=20)["results"]]
    assert syncing.exported_from(db).splitlines()[1:] == export.splitlines()[1:]
    stress.assert_sound(db)


@pytest.mark.parametrize("release", RELEASES)
def test_its_export_gives_the_same_derived_rows_as_its_upgrade_and_as_a_repair(db, tmp_path, release):
    def derived(path):
        runs = "SELECT ref, runs.conversation, kind, command, passed, error, is_open FROM runs JOIN "
        runs += "(SELECT id, ref FROM records) ON id = record"
        return sorted(sql(path, runs), key=repr), sql(path, "SELECT * FROM conversations")

    with closing(Context(tmp_path / "other.db")) as other:
        assert not syncing.merged(other, earlier.journal(release, db)).errors
    run(db, "stats")
    upgraded = derived(db)
    stress.tamper(db, "DELETE FROM runs", "DELETE FROM conversations")
    run(db, "doctor", "--repair")
    assert upgraded[0] and upgraded == derived(db) == derived(tmp_path / "other.db")


@pytest.mark.parametrize("release", RELEASES)
def test_captured_errors_are_listed_only_when_asked_for_and_keep_their_fixes(db, release):
    earlier.journal(release, db)
    listed = run(db, "list")
    assert "written by hand" in listed and "psycopg" not in listed
    assert all(words in run(db, "list", "--type", "error") for words in ("written by hand", "psycopg"))
    host = Host("claude", db, "new", "--project", "shop")
    assert "pip install psycopg" in host.run("pytest -q", "E   ModuleNotFoundError: No module named 'psycopg'", 1)


@pytest.mark.parametrize("release", RELEASES)
def test_the_user_is_told_once_what_is_kept_now(db, release):
    earlier.journal(release, db)
    run(db, "list")  # with no terminal, nobody would see it
    first, second = (Host("claude", db, name, "--project", "shop").reply_to("SessionStart") for name in "ab")
    assert all(words in first["systemMessage"] for words in ("journal off --capture", "journal backfill"))
    assert "systemMessage" not in second


def test_a_trigger_such_as_syncs_outlasts_the_upgrade(db):
    earlier.journal("1.1", db)
    sql(
        db, "CREATE TRIGGER unsent_record AFTER INSERT ON records BEGIN REPLACE INTO unsent (ref) VALUES (new.ref); END"
    )
    ref = run(db, "log", "Upgraded").strip()
    assert ref in str(sql(db, "SELECT ref FROM unsent"))


def test_a_backfill_fills_in_the_turns_in_order_and_under_their_refs(db):
    earlier.journal("1.1", db)
    before = sql(db, "SELECT ref, text, forgotten FROM records")
    Claude("first").user("Why do customers see old prices?").run("redis-cli ttl price").agent(
        "The cache kept them, so I dropped it."
    )
    assert "filled in the stored exchanges from 3 transcripts" in backfilled(db)
    assert sql(db, "SELECT ref, text, forgotten FROM records WHERE type IS NOT 'steps'") == before
    with Journal(db, project="shop") as j:
        [keys], [hooked] = (j.conversation(f"claude:{name}").exchanges for name in ("keys", "first"))
        assert j.read(keys.ref)["text"] == KEYS and keys.ended.minute == 20
        assert [step.text for step in hooked.steps] == ["redis-cli ttl price"]
    assert "nothing new" in run(db, "backfill")
    stress.assert_sound(db)


def test_a_backfill_revives_no_turn_and_no_error_that_was_forgotten_or_purged(db):
    earlier.journal("1.1", db)
    backfilled(db)
    for words in ("quimby", "zanzibar", "forgotten", "purged", "gone answer"):
        assert not json.loads(run(db, "search", f'"{words}"', "--json"))["results"]
    stored = b"".join(path.read_bytes() for path in db.parent.glob(f"{db.name}*") if path.is_file())
    assert not [words for words in (b"quimby", b"make purged", b"make gone") if words in stored]


def test_steps_share_the_fate_of_a_turn_that_another_machine_forgot_before_they_came(db, tmp_path):
    other, remote = tmp_path / "other.db", tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", remote)
    for path in (db, other):
        earlier.journal("1.1", path)
        run(path, "sync", "init", remote, "--conversations")
    backfilled(db)
    [(ref,)] = sql(db, "SELECT ref FROM records WHERE text LIKE 'User: Rotate%'")

    def after(*change):
        run(other, "forget", ref, *change)
        for path in (db, other, db):
            run(path, "sync")
        assert syncing.exported_from(db) == syncing.exported_from(other)
        return [hit["ref"] for hit in json.loads(run(other, "search", '"run the tests first"', "--json"))["results"]]

    assert after() == []
    assert after("--restore") == [ref] and json.loads(run(other, "read", ref, "--json"))["text"].count("Ran") == 3
    assert after("--purge") == [] and "run the tests first" not in syncing.exported_from(db) + syncing.sent(remote)


def test_a_credential_that_is_recognised_after_the_upgrade_leaves_the_earlier_records(db):
    earlier.journal("1.1", db)
    stress.tamper(db, "UPDATE records SET details = replace(details, 'pytest -q', 'pytest Madeup81x7')")
    Host("claude", db, "first", "--project", "shop").prompt("That was DB_PASSWORD=Madeup81x7")
    details = str(sql(db, "SELECT details FROM records WHERE conversation = 'claude:first'"))
    assert "Madeup81x7" not in details and details.count("pytest [REDACTED]") == 4


@pytest.mark.parametrize("release", RELEASES)
def test_a_check_that_was_left_failing_can_be_dismissed(db, release):
    earlier.journal(release, db)
    [advice] = re.findall(r"journal (review dismiss e-\w+) '--check=mypy src'", run(db, "review"))
    run(db, *advice.split(), "--check=mypy src")
    assert "mypy src" not in run(db, "review")


def test_a_fix_that_was_counted_before_is_not_counted_again_when_its_turns_are_filled_in(db):
    earlier.journal("1.1", db)
    stress.tamper(db, "UPDATE records SET details = json_set(details, '$.fix.helped', 2) WHERE type = 'error'")
    for name in ("a", "b"):
        talk = Claude(name, minute=-50).user(f"Run the tests, {name}").run("pytest -q", earlier.NO_TABLE)
        talk.run("make migrate").run("pytest -q").agent("They pass.")
    run(db, "backfill")
    assert "worked 3 times" in Host("claude", db, "new", "--project", "shop").run("pytest -q", earlier.NO_TABLE, 1)
