"""People's dates are their local days, and the tools' dates are UTC's."""

import json
import time
from datetime import datetime, timedelta

import pytest
from support import command, refs


@pytest.fixture
def zone():
    with pytest.MonkeyPatch.context() as patch:

        def move(name):
            patch.setenv("TZ", name)
            time.tzset()

        yield move
    time.tzset()


def test_a_commands_date_is_local_even_on_a_day_of_25_hours(j, db, zone):
    zone("EST5EDT,M3.2.0,M11.1.0")
    moments = ("02T03:59:59", "02T04:00:00", "03T04:59:59", "03T05:00:00")
    before, first, last, _ = (j.log("work", at=f"2025-11-{moment}Z")["ref"] for moment in moments)
    for words in (["log"], ["list"], ["search", "work"]):
        done = command(*words, "--since", "2025-11-02", "--until", "2025-11-02", "--json", "--db", db)
        assert set(refs(json.loads(done.stdout))) == {first, last}
    assert refs(j.list("event", since="2025-11-02", until="2025-11-02")) == [first, before]
    assert command("log", "text", "--since", "1d", "--db", db).returncode == 2


@pytest.mark.parametrize("name", ["EAST-14", "WEST11"])
def test_yesterday(j, zone, name):
    zone(name)
    midnight = datetime.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)

    def log(text, seconds, event_type="note"):
        return j.log(text, type=event_type, at=(midnight + timedelta(seconds=seconds)).isoformat())["ref"]

    log("We did this yesterday", -86401)
    decision, note = log("Sign with EdDSA", -86400, "decision"), log("Tidied the logs", -1)
    log("What we do about yesterday", 0)
    assert refs(j.list("event", since="yesterday", until="yesterday")) == [note, decision]
    assert refs(j.search("what did we do yesterday?")) == [decision, note]
    assert refs(j.search("what happened to the logs yesterday?"))[0] == note
    assert refs(j.search("what did we do in 1999?")) == []
