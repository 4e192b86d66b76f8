"""What `journal recap` says, and that stored text stays text in it."""

import json
from pathlib import Path

import past
import pytest
from host_events import Host
from support import command, git, refused, repository

from journal import Journal
from journal.text import markdown


def texts(recap):
    return {heading: [entry.text for entry in entries] for heading, entries in recap.sections.items()}


@pytest.fixture
def worked(db):
    """One session, with a decision on main and then a conversation on a branch."""
    here = repository(Path.cwd())
    with Journal(db) as j:
        j.log("Keep one database", type="decision", session="auth")
        git(here, "switch", "-c", "tokens")
        host = Host("claude", db)
        host.prompt("Please sign the tokens that the API gives out")
        Path("jwt.py").write_text("one")
        host.edit("jwt.py")
        git(here, "add", ".")
        host.run("git commit -m 'Sign tokens'", git(here, "commit", "-m", "Sign tokens"))
        host.run("ruff check .", "jwt.py:1:1: F821 Undefined name `one`", 1)
        host.run("ruff check .")
        host.run("pytest", "FAILED test_jwt.py::test_expiry - AssertionError", 1)
        host.stop(
            "Done.\n\n## Summary\n\n**Tokens** are now signed in [jwt.py](/x/jwt.py), with a key for each day. More."
        )
        old = j.log("Sign with RS256", type="decision")["ref"]
        j.log("Sign with EdDSA", replaces=old)
        j.log("Caching keys broke rotation", type="failure")
        j.log("Started", type="checkpoint")
        j.log("Signing works. " * 200 + "Next: expiry", type="checkpoint")
        j.todo("Publish the keys", status="completed", session="auth")
        j.todo("Rotate keys", session="auth")
        j.todo("Unrelated", session="billing")
        yield j, git(here, "rev-parse", "--short=7", "HEAD")


def test_a_branch(worked):
    j, commit = worked
    recap = j.recap(branch="tokens")
    found = texts(recap)
    (checkpoint,) = found.pop("Where it stands")
    assert checkpoint.endswith("Next: expiry") and len(checkpoint) < 1300
    assert found == {
        "Done": ["Asked: Please sign the tokens that the API gives out (1 file)", "Publish the keys"],
        "Committed": [f"`{commit}` Sign tokens"],
        "Decisions": ["Sign with EdDSA"],
        "Dead ends": ["Caching keys broke rotation"],
        "Still failing": ["`pytest`: FAILED test_jwt.py::test_expiry - AssertionError"],
        "Left to do": ["Rotate keys"],
    }
    assert recap.sections["Done"][0].points == ("Tokens are now signed in jwt.py, with a key for each day.",)
    assert "- Sign with EdDSA\n  - In place of: Sign with RS256\n" in recap.markdown()


def test_a_session_a_period_and_the_command(worked, db):
    j, commit = worked
    session = texts(j.recap(session="auth"))
    assert session["Decisions"] == ["Keep one database", "Sign with EdDSA"]
    assert session["Committed"] == [f"`{commit}` Sign tokens"]
    assert texts(j.recap())["Left to do"] == ["Rotate keys", "Unrelated"]
    assert command("recap", "--db", db, "--read-only").stdout == j.recap().markdown()
    assert json.loads(command("recap", "--db", db, "--json", "--until", "2020-01-01").stdout)["sections"] == {}
    (done, *_), (printed, *_) = (
        j.recap().sections["Done"],
        json.loads(command("recap", "--db", db, "--json").stdout)["sections"]["Done"],
    )
    assert (printed["text"], printed["at"][:19]) == (done.text, done.at.isoformat()[:19])
    with refused("not_found", "no session"):
        j.recap(session="auht")
    assert command("recap", "--since", "today", "--until", "3d", "--db", db).returncode == 2


def test_it_starts_on_the_last_working_day_and_cuts_no_decision(j):
    j.log("Long ago", at="2025-01-01T12:00:00Z")
    for number in range(12):
        for event_type in ("note", "decision"):
            j.log(f"The {event_type} {number}", type=event_type, at="2025-03-07T12:00:00Z")
    text = j.recap().markdown()
    assert "Long ago" not in text and "and 2 more" in text
    assert (text.count("The note"), text.count("The decision")) == (10, 12)
    assert j.recap().markdown(all=True).count("The note") == 12


def test_a_backlog_does_not_push_out_the_todos_of_the_period(j):
    old = [j.todo(f"Old {number}", priority=90)["ref"] for number in range(12)]
    j.todo(ref=old[-1], claim=True)
    new = j.todo("Rotate keys")["ref"]
    left = texts(j.recap(since=j.get(new).created))["Left to do"]
    assert left[:3] == ["Old 11 (in progress)", "Rotate keys", "Old 0"] and len(left) == 13


@pytest.mark.parametrize("zone", ["EAST-14", "WEST11"])
@pytest.mark.parametrize("period", ["--since=9999y", "--since=0001-01-01", "--until=9999-12-31"])
def test_a_period_may_reach_the_ends_of_the_calendar(j, db, period, zone):
    j.log("Sign with RS256")
    assert "Sign with RS256" in command("recap", period, "--db", db, TZ=zone).stdout


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("# One\n\n- two\x1b[2J", r"\# One - two"),
        ("1. ![a](b) <img src=x>", r"1\. !\[a\](b) &lt;img src=x>"),
        ("_a_ snake_case *b* &amp; `c<d>` `e", r"\_a\_ snake_case \*b\* \&amp; `c<d>` \`e"),
        ("ask @team/all, not a@b.c", "ask `@team/all`, not a@b.c"),
        ("http://a.invalid/`<b>`", r"http://a.invalid/\`&lt;b>\`"),
    ],
)
def test_stored_text_stays_text(text, written):
    assert markdown.inline(text) == written


def test_a_long_recap_tells_of_its_last_days_and_says_so(db):
    here = repository(Path.cwd())
    for day in range(1, 17):
        talk = past.Claude(f"day-{day}", here, minute=day * 1440)
        talk.turn(f"Please move the handler number {day} to the new queue", "It is on the new queue now.")
    command("backfill", "--db", db)
    brief, whole = (command("recap", "--since", "2020-01-01", *more, "--db", db).stdout for more in ((), ("--all",)))
    assert [f"number {day} " in brief for day in (2, 3, 16)] == [False, True, True]
    assert "This leaves out the conversations before" in brief
    assert "number 1 " in whole and "leaves out" not in whole
