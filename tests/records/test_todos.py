import time
from contextlib import closing

import pytest
from support import refs, refused

from journal import Journal
from journal.context import Context
from journal.records import listing, todos
from journal.records.filters import Filter


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some hours."""

    def move(hours):
        before = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: before() + int(hours * 3600e9))

    return move


def test_todos_come_by_priority_and_then_by_age(j):
    low, first, high, second = (j.todo("Job", priority=priority)["ref"] for priority in (0, None, 100, 50))
    assert refs(j.list("todo")) == [high, first, second, low]


def test_a_change_keeps_what_is_not_given(j):
    ref = j.todo("Job", details="How", priority=70, tags=["a"], session="not-yet")["ref"]
    assert j.todo(ref=ref, status="completed") == {"ref": ref, "status": "completed"}
    read = j.read(ref)
    assert [read[key] for key in ("title", "text", "priority", "tags", "session")] == [
        "Job",
        "How",
        70,
        ["a"],
        "not-yet",
    ]
    assert read["versions"][0]["status"] == "pending"


@pytest.mark.parametrize("way", ["completed", "forgotten", "purged", "unlinked"])
def test_a_todo_is_ready_once_its_blocker_is_out_of_the_way(j, way):
    blocker = j.todo("First")["ref"]
    waiting = j.todo("Second", after=[blocker[:8]], priority=90)["ref"]
    assert refs(j.list("todo", status="ready")) == [blocker]
    assert [(one["ref"], one["blocked_by"]) for one in j.list("todo", status="blocked")["results"]] == [
        (waiting, [blocker])
    ]
    with refused("conflict", blocker):
        j.todo(ref=waiting, claim=True)
    if way == "completed":
        j.todo(ref=blocker, status="completed")
    elif way == "unlinked":
        j.todo(ref=waiting, after=[])
    else:
        j.forget(blocker, purge=way == "purged")
    assert refs(j.list("todo", status="ready"))[0] == waiting and not refs(j.list("todo", status="blocked"))


def test_a_cycle_is_refused_and_named(j):
    a = j.todo("A")["ref"]
    b = j.todo("B", after=[a])["ref"]
    c = j.todo("C", after=[b])["ref"]
    with refused("conflict", f"{a} -> {c} -> {b} -> {a}"):
        j.todo(ref=a, after=[c], title="Changed")
    with refused("conflict", f"{a} -> {a}"):
        j.todo(ref=a, after=[a])
    assert (j.read(a)["title"], j.read(a)["after"]) == ("A", [])


def test_a_long_cycle_is_named_by_its_ends():
    with Journal(":memory:") as j:
        first = last = j.todo("Job")["ref"]
        for _ in range(119):
            last = j.todo("Job", after=[last])["ref"]
        with refused("conflict", f"{first} -> {last}", "(21 more)"):
            j.todo(ref=first, after=[last])


def test_claim_alone_takes_each_ready_todo_once(j):
    low, high = j.todo("Low", priority=1, tags=["docs"])["ref"], j.todo("High", priority=9)["ref"]
    j.todo("Blocked", after=[low], priority=99)
    j.session("work")
    assert j.todo(claim=True, tags=["code"])["ref"] is None
    assert [j.todo(claim=True)["ref"] for _ in range(3)] == [high, low, None]
    assert (j.read(high)["status"], j.read(high)["claimed_by"]) == ("in_progress", "work")


def test_a_taken_or_finished_todo_cannot_be_claimed(j):
    ref = j.todo("Job", claim=True, session="first")["ref"]
    with refused("conflict", "first"):
        j.todo(ref=ref, claim=True, session="second")
    j.todo(ref=ref, status="pending")
    assert j.todo(ref=ref, claim=True, session="second")["status"] == "in_progress"
    j.todo(ref=ref, status="completed")
    with refused("conflict", "completed"):
        j.todo(ref=ref, claim=True)


def test_a_claim_lapses_after_four_hours_in_which_neither_todo_nor_session_changed(j, wait):
    ref = j.todo("Job", claim=True, session="first")["ref"]
    for stay_active in (lambda: j.log("Working", session="first"), lambda: j.todo(ref=ref, priority=60), lambda: None):
        wait(3.9)
        assert j.todo(claim=True, session="second")["ref"] is None
        stay_active()
    wait(0.2)
    assert j.read(ref)["claim_lapsed"] and "claim lapsed" in j.resume()["text"]
    assert j.todo(claim=True, session="second")["ref"] == ref and j.read(ref)["claimed_by"] == "second"


@pytest.mark.parametrize("taking", [{"claim": True, "priority": 80}, {"status": "in_progress"}])
def test_a_lapsed_claim_passes_to_whoever_takes_up_the_todo(j, wait, taking):
    ref = j.todo("Job", claim=True, session="first")["ref"]
    wait(5)
    j.session("second")
    j.todo(ref=ref, **taking)
    assert j.read(ref)["claimed_by"] == "second"


def test_a_session_can_take_up_its_own_lapsed_claim(j, wait):
    ref = j.todo("Job", claim=True)["ref"]
    wait(5)
    assert [j.todo(claim=True)["ref"] for _ in range(2)] == [ref, None]


def test_the_time_to_lapse_is_a_setting(db, wait, monkeypatch):
    monkeypatch.setenv("JOURNAL_CLAIM_HOURS", "0.5")
    with Journal(db) as j:
        ref = j.todo("Job", claim=True)["ref"]
        wait(0.6)
        assert refs(j.list("todo", status="ready")) == [ref]


def test_a_call_that_means_nothing_is_refused(j):
    with refused("invalid_argument", "title", "ref", "claim"):
        j.todo(priority=3)
    with refused("invalid_argument", "status"):
        j.todo("Job", claim=True, status="completed")
    with refused("not_found", "t-0000"):
        j.todo("Job", after=["t-0000"])
    assert j.list("todo")["total"] == 0


def test_the_ready_total_counts_unblocked_and_lapsed_todos(db, monkeypatch):
    with Journal(db) as j:
        first = j.todo("first")["ref"]
        j.todo("blocked", after=[first])
        j.todo("freed", after=[j.todo("done", status="completed")["ref"]])
        j.todo("taken", claim=True)
        assert j.list("todo", status="ready", limit=1)["total"] == 2
    monkeypatch.setenv("JOURNAL_CLAIM_HOURS", "0")
    with Journal(db) as j:
        assert j.list("todo", status="ready", limit=1)["total"] == 3


def test_ready_and_blocked_keep_a_filters_earlier_condition():
    with closing(Context(":memory:", project="shop")) as ctx, ctx.db.write():
        cart, search = todos.add(ctx, "build the cart"), todos.add(ctx, "build the search")
        ship_cart = todos.add(ctx, "ship the cart", after=[cart.ref])
        todos.add(ctx, "ship the search", after=[search.ref])
        about_cart = Filter((ctx.project,), ("todo",)).holding("cart")
        assert listing.page(ctx, todos.ready(ctx, about_cart), 10) == [cart]
        assert listing.page(ctx, todos.blocked(about_cart), 10) == [ship_cart]
