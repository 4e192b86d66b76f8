"""Every time in the Python API takes a date, and every bad argument raises JournalError."""

import inspect
from datetime import UTC, date, datetime, timedelta, timezone
from functools import partial

import pytest
from host_events import Host

import journal
from journal import Journal, JournalError

METHODS = [name for name in vars(Journal) if not name.startswith("_") and name != "transaction"]
CALLS = [*METHODS, "notes.add", "notes.search", "notes.delete", "Journal", "run"]
TIMES = {"since", "until", "at"}
TIMED = [name for name in METHODS if TIMES.intersection(inspect.signature(getattr(Journal, name)).parameters)]
# No parameter takes any of these.
WRONG = [object(), b"bytes", [object()], {1, 2}, float("nan"), lambda: None]
# Some do take these.
ODD = [
    None,
    "",
    " ",
    "\0",
    "\udcff",
    "x" * 5000,
    -1,
    0,
    10**30,
    1.5,
    True,
    [],
    [""],
    [None],
    {},
    date.min,
    datetime.max,
]
SOUND = {"kind": "event", "result": "success", "tool": "journal_resume", "request": {"calls": []}, "path": "new.out"}


def callable_of(j, name):
    if name in ("Journal", "run"):
        return {"Journal": lambda *a, **k: Journal(*a, **k).close(), "run": journal.run}[name], getattr(journal, name)
    found = getattr(j.notes, name[6:]) if name.startswith("notes.") else getattr(j, name)
    return found, found


def with_each_parameter(j, name, values):
    """Yield calls that give one of the values to one parameter, and something sound to the required ones."""
    function, declared = callable_of(j, name)
    parameters = inspect.signature(declared).parameters.values()
    required = {one.name: SOUND.get(one.name, "walrus") for one in parameters if one.default is one.empty}
    for one in parameters:
        for value in values:
            if one.kind is one.VAR_POSITIONAL:
                yield one.name, value, lambda value=value: function(value)
            else:
                named = {key: given for key, given in required.items() if key != "refs" or name == "outcome"}
                yield one.name, value, lambda named=named | {one.name: value}: function(**named)


def outcome(call):
    try:
        result = call()
        if inspect.isgenerator(result):
            list(result)
    except JournalError as error:
        str(error).encode()
        return error.code
    except Exception as error:
        return error


@pytest.mark.parametrize("name", CALLS)
def test_a_wrong_type_is_refused(j, name):
    j.remember("walrus", "tusks")
    found = [(key, value, outcome(call)) for key, value, call in with_each_parameter(j, name, WRONG)]
    assert [one for one in found if one[2] not in ("invalid_argument", "bad_request")] == []


@pytest.mark.parametrize("name", CALLS)
def test_an_odd_value_raises_nothing_but_a_journal_error(j, name):
    j.remember("walrus", "tusks")
    found = [(key, str(value)[:9], outcome(call)) for key, value, call in with_each_parameter(j, name, ODD)]
    assert [one for one in found if isinstance(one[2], Exception)] == []


@pytest.mark.parametrize("name", CALLS)
def test_unknown_surplus_and_missing_arguments_are_refused(j, name):
    function, declared = callable_of(j, name)
    parameters = inspect.signature(declared).parameters.values()
    assert outcome(lambda: function(colour="red")) == "invalid_argument"
    if all(one.kind is not one.VAR_POSITIONAL for one in parameters):
        assert outcome(lambda: function(*"abcdef")) == "invalid_argument"
        if any(one.default is one.empty for one in parameters):
            assert outcome(function) == "invalid_argument"


@pytest.mark.parametrize("name", TIMED)
def test_every_time_takes_a_date_and_a_datetime_as_it_takes_their_text(j, db, name):
    j.log("walrus")
    Host("claude", db, "one").prompt("Why does the walrus not eat its dinner?")
    found = {
        "log": lambda **time: j.get(j.log("seal", **time)["ref"]).at,
        "todo": lambda **time: j.get(j.todo("Feed it", **time)["ref"]).until,
        "search": lambda **time: len(j.search("walrus", **time)["results"]),
        "list": lambda **time: len(j.list("event", **time)["results"]),
        "iter_records": lambda **time: len(list(j.iter_records("event", **time))),
        "conversations": lambda **time: len(j.conversations(**time)),
        "recap": lambda **time: len(j.recap(**time).sections.get("Notes", ())),
        "forget_matching": lambda **time: j.forget_matching(**time, dry_run=True).refs,
    }[name]
    years = (2024, 2025) if name == "log" else (2025, 2999)
    for key in TIMES.intersection(inspect.signature(getattr(Journal, name)).parameters):
        for make in (date, partial(datetime, hour=9), partial(datetime, hour=9, tzinfo=UTC)):
            moments = [make(year, 3, 1) for year in years]
            earlier, later = (found(**{key: moment}) for moment in moments)
            assert earlier != later
            assert [earlier, later] == [found(**{key: moment.isoformat()}) for moment in moments]


def test_a_date_is_a_whole_day_and_a_datetime_keeps_its_zone(j, db):
    j.log("walrus one", at=date(2025, 3, 1))
    j.log("walrus two", at=datetime(2025, 3, 2, 23, 30))
    j.log("walrus three", at=datetime(2025, 3, 2, 23, 30, tzinfo=timezone(timedelta(hours=-2))))
    day = {"since": date(2025, 3, 2), "until": date(2025, 3, 2)}
    assert [one["excerpt"] for one in j.list("event", **day)["results"]] == ["walrus two"]
    assert [one["excerpt"] for one in j.search("walrus", **day)["results"]] == ["walrus two"]
    assert [one.text for one in j.recap(**day).sections["Notes"]] == ["walrus two"]
    assert len(j.forget_matching(**day, dry_run=True).refs) == 1
    assert j.get(j.todo("Feed it", until=date(2999, 1, 2))["ref"]).until == "2999-01-02T00:00:00Z"
    Host("claude", db, "one").prompt("Why does the walrus not eat its dinner?")
    assert (len(j.conversations(since=day["since"])), len(j.conversations(**day))) == (1, 0)
    with Journal(":memory:", clock=date(2025, 3, 1)) as fixed:
        assert fixed.get(fixed.log("walrus")["ref"]).at.date() == date(2025, 3, 1)


def test_a_date_is_no_text_and_an_empty_filter_widens_nothing(j):
    j.log("walrus", tags=["a"])
    assert outcome(lambda: j.log(date(2025, 3, 1))) == "invalid_argument"
    for empty in ({"tags": ""}, {"tags": []}, {"session": ""}, {"since": " "}, {"type": ""}):
        assert outcome(lambda empty=empty: j.forget_matching(kind="event", **empty)) == "invalid_argument"
    assert j.list("event")["total"] == 1
