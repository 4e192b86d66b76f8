"""Arguments as models really send them, and the limits on them."""

import pytest
from support import refused

from journal import Journal


@pytest.mark.parametrize(
    ("name", "sent", "stored"),
    [
        *(("priority", sent, 3) for sent in ("3", 3.0, " 3 ", "3.0")),
        *(("priority", sent, 50) for sent in (None, "")),
        *(("tags", sent, ["a", "b"]) for sent in ('["a", "b"]', "a, b", ["a", " b", "a"])),
        *(("tags", sent, []) for sent in (None, "", "[]")),
        ("tags", [1, "b"], ["1", "b"]),
        *(("status", sent, "in_progress") for sent in ("In Progress", "in-progress", "IN_PROGRESS")),
        ("title", 404, "404"),
    ],
)
def test_a_value_is_taken_for_what_it_spells(name, sent, stored):
    with Journal(":memory:") as j:
        assert j.read(j.call("journal_todo", {"title": "Job", name: sent})["ref"])[name] == stored


def test_booleans_plurals_and_geminis_extra_argument(j):
    assert j.call("journal_todo", {"title": "Job", "claim": "True"})["status"] == "in_progress"
    assert j.call("journal_todo", {"title": "Job", "claim": "false"})["status"] == "pending"
    assert j.call("journal_list", {"kind": "Todos", "wait_for_previous": True})["total"] == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        *(
            ("todo", {"title": "x", "priority": bad}, ("priority", "0 to 100"))
            for bad in (101, -1, 2.5, "high", True, "nan", "²")
        ),
        ("todo", {"title": "x", "status": "someday"}, ("status", "pending, in_progress, completed")),
        ("todo", {"title": "x", "claim": "maybe"}, ("claim", "true or false")),
        ("todo", {"titel": "x"}, ("titel", "Did you mean 'title'")),
        ("log", {}, ("text",)),
        *(("log", {"text": bad}, ("text",)) for bad in (None, " ", ["x"], {"a": 1}, "\ud800")),
        *(("log", {"text": "x", "tags": bad}, ("tags", "list")) for bad in ("[a", [None], [["a"]], {"a": 1})),
        ("log", {"text": "x", "at": "yesterday"}, ("'at'", "ISO 8601")),
        ("learn", {"text": "x"}, ("when",)),
        ("search", {"query": "x", "limit": 51}, ("limit", "50")),
        ("search", {"query": "x", "since": "soon"}, ("since",)),
        ("read", {"ref": "x", "offset": 2**64}, ("offset",)),
    ],
)
def test_a_bad_argument_is_named_with_what_would_be_right_and_nothing_is_stored(tool, arguments, told):
    with Journal(":memory:") as j:
        with refused("invalid_argument", *told):
            j.call(f"journal_{tool}", arguments)
        assert "Empty so far" in j.resume()["text"]


@pytest.mark.parametrize(
    ("tool", "limit", "arguments"),
    [
        ("log", 1_000_000, lambda size: {"text": "😀" * size}),
        ("remember", 256, lambda size: {"key": "k" * size, "text": "x"}),
        ("session", 256, lambda size: {"name": "n" * size}),
        ("log", 256, lambda size: {"text": "x", "tags": ["t" * size]}),
        ("log", 20, lambda size: {"text": "x", "tags": list(map(str, range(size)))}),
        ("search", 10_000, lambda size: {"query": "q" * size}),
    ],
)
def test_a_limit_is_allowed_and_one_more_is_refused_by_name(tool, limit, arguments):
    with Journal(":memory:") as j:
        j.call(f"journal_{tool}", arguments(limit))
        with refused("too_large", f"{limit:,}"):
            j.call(f"journal_{tool}", arguments(limit + 1))


def test_a_document_past_the_limit_is_refused(j):
    with refused("too_large", "50,000,000"):
        j.save("big", "x" * 50_000_001)


def test_an_unknown_tool_gets_the_nearest_name(j):
    with refused("unknown_tool", "journal_log"):
        j.call("journal_logs")


def test_read_only_refuses_writes_and_answers_reads(j, db):
    ref = j.log("Stored")["ref"]
    with Journal(db, read_only=True) as reader:
        assert reader.read(ref)["text"] == "Stored"
        with refused("read_only"):
            reader.forget(ref)
