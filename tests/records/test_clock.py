"""A wrong clock, or a time in the future, does no lasting harm."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from support import command, refused

from journal import Journal


@pytest.fixture
def ahead(monkeypatch):
    @contextmanager
    def by(hours):
        real = time.time_ns
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: real() + hours * 3600 * 10**9)
            yield

    return by


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%S")


def latest_checkpoint(j):
    return j.resume()["text"].partition("## Latest checkpoint\n")[2].partition("\n")[0]


@pytest.mark.parametrize("cause", ["clock", "at"])
def test_a_checkpoint_in_the_future_hides_nothing(j, ahead, cause):
    j.log("Step one done", type="checkpoint")
    with ahead(9 if cause == "clock" else 0):
        j.log("Step two done", type="checkpoint", at=in_hours(9) if cause == "at" else None)
    j.log("The cache is cold")
    assert "Step two" in latest_checkpoint(j) and "The cache is cold" in j.resume()["text"]
    j.log("Step three done", type="checkpoint")
    j.log("The cache is warm")
    digest = j.resume()["text"]
    assert "Step three" in latest_checkpoint(j) and "is warm" in digest and "Step two" not in digest


def test_a_zoneless_time_stays_behind_once_it_has_passed(j, ahead):
    j.log("Step two done", type="checkpoint", at=in_hours(9))
    j.log("Step three done", type="checkpoint")
    with ahead(10):
        assert "Step three" in latest_checkpoint(j)


def test_a_future_time_gets_a_warning(j, db):
    assert "future" in j.log("x", at=in_hours(2))["warning"]
    assert "warning" not in j.log("x", at=in_hours(-2))
    assert "future" in command("--db", db, "log", "x", "--at", in_hours(2)).stderr


def test_a_process_that_read_a_wrong_time_leaves_live_claims_alone(j, db, ahead):
    with ahead(1000):
        j.resume()
    with Journal(db) as other:
        ref = other.todo("Rotate keys", claim=True, session="theirs")["ref"]
    with refused("conflict", "theirs"):
        j.todo(ref=ref, claim=True, session="mine")


def test_a_session_entered_under_a_wrong_clock_does_not_stay_current(db, ahead):
    with Journal(db) as j, ahead(1000):
        j.session("old")
    with Journal(db) as j:
        j.session("new")
    with Journal(db) as j:
        assert j.log("x")["session"] == "new"
