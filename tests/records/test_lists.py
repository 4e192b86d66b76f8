"""Listing, paging, and the size of replies."""

import json

import pytest
from support import refs, refused

import journal


def size(reply):
    return len(json.dumps(reply, ensure_ascii=False))


def pages(j, kind, **options):
    found = [j.list(kind, **options)]
    while found[-1]["cursor"]:
        found.append(j.list(kind, cursor=found[-1]["cursor"], **options))
    return found


def test_paging_gives_each_record_once_even_when_times_and_priorities_tie(j):
    events = [j.log("Same moment", at="1969-07-20")["ref"] for _ in range(6)]
    todos = [j.todo("Job", priority=n % 2)["ref"] for n in range(7)]
    for kind, order, count in (("event", events[::-1], 2), ("todo", todos[1::2] + todos[::2], 3)):
        found = pages(j, kind, limit=3)
        assert [ref for page in found for ref in refs(page)] == order
        assert [page["total"] for page in found] == [len(order)] * count


def test_a_write_between_pages_shifts_nothing(j):
    first, second = j.log("One")["ref"], j.log("Two")["ref"]
    page = j.list("event", limit=1)
    j.log("Three")
    assert refs(page) + refs(j.list("event", cursor=page["cursor"])) == [second, first]


def test_filters_combine_and_totals_follow_them(j):
    both = j.log("A", session="one", type="decision", tags=[" db ", "api", "db"])["ref"]
    only_db = j.log("B", session="one", tags=["db"])["ref"]
    other = j.log("C", session="two", type="decision", tags=["dbx"])["ref"]
    assert j.read(both)["tags"] == ["db", "api"]
    for chosen, expected in (
        ({"tags": ["db"]}, [only_db, both]),
        ({"tags": ["db", "api"]}, [both]),
        ({"type": "decision"}, [other, both]),
        ({"type": "note"}, [only_db]),
        ({"session": "one", "type": "decision"}, [both]),
        ({"session": "none"}, []),
    ):
        listed = j.list("event", **chosen)
        assert (refs(listed), listed["total"]) == (expected, len(expected))


def test_a_filtered_count_stops_at_ten_thousand_and_says_so():
    calls = [{"tool": "journal_log", "args": {"text": "x", "session": "big"}}] * 10_001
    calls += [{"tool": "journal_list", "args": {"kind": "event", **more}} for more in ({}, {"session": "big"})]
    everything, filtered = journal.run({"database": ":memory:", "calls": calls})["results"][-2:]
    assert everything["total"] == 10_001 and "total_is_at_least" not in everything
    assert (filtered["total"], filtered["total_is_at_least"]) == (10_000, True)


@pytest.mark.parametrize("arguments", [{"cursor": "nonsense"}, {"cursor": "1.2.3"}, {"status": "ready"}, {"limit": 0}])
def test_a_bad_argument_is_named(j, arguments):
    with refused("invalid_argument", *arguments):
        j.list("event", **arguments)


@pytest.mark.parametrize("filler", ["x", '"', "\x01"])
def test_no_reply_passes_the_limit_and_a_cut_list_goes_on(j, filler):
    tags, text = [f"{n}".ljust(256, filler) for n in range(20)], "walrus " + filler * 30_000
    session, files = filler * 256, [f"{n}".ljust(4000, filler) for n in range(30)]
    replies = [
        j.session(session, goal=text),
        j.remember(session + "", text),
        j.save("doc", text, title=text, tags=tags),
    ]
    for n in range(8):
        replies.append(j.log(text, tags=tags, files=files, author=session, type=session))
        replies.append(j.todo(text, details=text, tags=tags))
        replies.append(j.learn(f"{n} {text}", text, tags=tags))
    replies += [j.read(reply["ref"], length=10**6) for reply in replies[:6]]
    replies += [j.todo(claim=True), j.search("walrus", limit=50), j.resume(budget=10**6), j.outcome("success")]
    for kind in ("event", "todo", "lesson"):
        found = pages(j, kind, limit=100)
        assert len({ref for page in found for ref in refs(page)}) == 8
        replies += found
    assert max(map(size, replies)) <= 20_000


def test_a_reply_of_many_small_items_fits_with_spaces_between_them():
    with journal.Journal(":memory:") as j:
        for _ in range(300):
            j.log("Step")
        j.save("log", "x\n" * 5000)
        for reply in (j.list("event", limit=1000), j.read("log", find="x")):
            assert 15_000 < len(json.dumps(reply)) <= 20_000


def test_writes_do_not_echo_their_text(j):
    text = "walrus"
    replies = [j.session("s", goal=text), j.log(text), j.todo(text, details=text), j.remember("k", text)]
    assert text not in json.dumps([*replies, j.learn(text, text), j.save("d", text)])
