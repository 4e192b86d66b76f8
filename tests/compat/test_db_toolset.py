"""The db toolset, beyond its recorded calls. Many of these tests pin a defect of whimsicality-db."""

import json
import re

import pytest
from support import refused

from journal import Journal, tools


@pytest.fixture
def call(j):
    return lambda tool, **args: j.call(f"db_{tool}", args)


def ids(reply, key="id"):
    return [result[key] for result in reply["results"]]


def test_the_listing_is_no_larger_than_the_originals():
    assert len(json.dumps([tool.listing() for tool in tools.toolset("db").values()])) <= 11_000


def test_hints_are_true():
    hints = {name: tool.listing()["annotations"] for name, tool in tools.toolset("db").items()}
    assert {name for name in hints if hints[name].get("destructiveHint")} == {
        f"db_{what}_delete" for what in ("memory", "entry", "todo")
    }
    assert {name for name in hints if not (hints[name]["readOnlyHint"] or hints[name].get("idempotentHint"))} == {
        "db_todo_add",
        "db_event_log",
    }


def test_what_it_writes_shows_in_search_and_resume(j, call):
    call("session_create", id="ferry", name="Ferry", description="Move the bookings")
    call("event_log", session_id="ferry", event_type="decision", content="Bookings use a durable queue")
    call("todo_add", title="Drain old bookings", session_id="ferry")
    call("memory_set", key="engine", value="Postgres holds bookings")
    call("entry_save", id="runbook", text="Pause bookings first")
    assert sorted(ids(j.search("bookings"), "kind")) == ["document", "event", "fact", "session", "todo"]
    digest = j.resume()["text"]
    for text in ("Move the bookings", "durable queue", "Drain old bookings"):
        assert text in digest
    assert j.log("Started")["session"] == "ferry"


def test_it_sees_what_the_agent_toolset_writes_and_not_what_was_forgotten(j, call):
    todo = j.todo("Rotate keys")["ref"]
    j.remember("tests", "pytest -q")
    assert [(each["id"], each["ref"]) for each in call("todo_list")["results"]] == [(1, todo)]
    assert call("memory_get", key="tests")["value"] == "pytest -q"
    j.forget(todo), j.forget("tests")
    assert call("todo_list") == {"results": []} and call("memory_list") == {"keys": []}
    assert call("todo_delete", id=1) == {"deleted": False}


def test_it_reads_across_projects_and_writes_to_the_record_that_it_finds(db):
    with Journal(db, project="a") as a, Journal(db, project="b") as b, Journal(db, project="c") as c:
        for journal, text in ((a, "first"), (b, "second")):
            journal.remember("key", text)
            journal.save("doc", text, title=text)
        assert [j.call("db_memory_get", {"key": "key"})["value"] for j in (a, b, c)] == ["first", "second", "second"]
        assert c.call("db_memory_list") == {"keys": ["key"]}
        assert [ids(j.call("db_entry_list"), "title") for j in (a, c)] == [["first"], ["second"]]
        c.call("db_memory_set", {"key": "key", "value": "third"})
        c.call("db_memory_set", {"key": "new", "value": "mine"})
        assert (a.read("key")["text"], b.read("key")["text"]) == ("first", "third")
        assert ids(c.list("fact"), "key") == ["new"]
        a.session("work")
        c.call("db_event_log", {"session_id": "work", "event_type": "note", "content": "from afar"})
        assert ids(b.call("db_event_list", {"session_id": "work"}), "content") == ["from afar"]


def test_deletes_purge_and_ids_are_never_used_again(j, call):
    call("todo_add", title="one")
    (ref,) = ids(call("todo_list"), "ref")
    call("todo_delete", id=1)
    with refused("not_found", "purged"):
        j.forget(ref, restore=True)
    assert call("todo_add", title="two") == {"id": 2}


def test_short_names_are_taken_and_answered_with_long_ones(call):
    call("session_create", id="s", name="S")
    call("todo_add", title="tide", sid="s")
    call("event_log", sid="s", type="Decision", content="tide")
    call("event_log", type="note", content="tide")
    assert ids(call("event_list", sid="s", type="Decision"), "event_type") == ["Decision"]
    assert ids(call("todo_list", sid="s"), "session_id") == ["s"]
    assert len(call("search", query="tide", k=2)["results"]) == 2
    with refused("not_found", "nowhere"):
        call("import", path="nowhere")


@pytest.mark.parametrize("text", ["  ", " padded\r\n", "a\0b", "PASSWORD=hunter2hunter2 ghp_" + "a1B2" * 9])
def test_text_is_stored_as_given(call, text):
    call("memory_set", key="k", value=text)
    call("entry_save", id="e", text=text)
    assert call("memory_get", key="k")["value"] == call("entry_read", id="e")["content"] == text


def test_saving_again_keeps_created_at_and_resets_what_is_left_out(db):
    with Journal(db) as j:
        j.call("db_entry_save", {"id": "a", "text": "x", "title": "T" * 300, "source": "s", "tags": ["z", "a"]})
        (before,) = j.call("db_entry_list")["results"]
        j.call("db_entry_save", {"id": "a", "text": "x"})
        (after,) = j.call("db_entry_list")["results"]
    assert before["tags"] == ["z", "a"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", before["created_at"])
    assert (after["title"], after["source"], after["tags"], after["created_at"]) == ("", "", [], before["created_at"])


def test_a_write_that_changes_nothing_still_counts_as_the_latest(j, call):
    for name in "aba":
        call("entry_save", id=name, text="same")
    assert ids(call("entry_list"), "entry_id") == ["a", "b"]
    assert not j.read("a").get("versions")


@pytest.mark.parametrize(
    ("size", "given", "compressed"),
    [
        (65_536, {}, False),
        (65_537, {}, True),
        (65_537, {"compress": False}, False),
        (65_537, {"compress": None}, False),
    ],
)
def test_when_an_entry_is_compressed(call, size, given, compressed):
    saved = call("entry_save", id="e", text="é" * size, **given)
    assert saved["original_size"] == 2 * size
    assert saved["ratio"] == saved["compressed_size"] / saved["original_size"]
    assert (saved["ratio"] < 1) == call("entry_read", id="e")["is_compressed"] == compressed
    assert call("entry_read", id="e")["length"] == 8000


def test_list_filters(call):
    call("session_create", id="s", name="S")
    for number in range(101):
        call("todo_add", title=f"todo {number}", tags=["Ops"] if number == 7 else None)
    assert ids(call("todo_list", status="", tag="", session_id="")) == list(range(1, 101))
    assert ids(call("todo_list", tag="Ops")) == [8]
    for filtered in ({"tag": "ops"}, {"status": "done"}, {"status": "x'y"}, {"session_id": "s"}):
        assert ids(call("todo_list", **filtered)) == []
    assert ids(call("session_list", id="", status="")) == ["s"]
    assert ids(call("session_list", status="done")) == []


def test_empty_strings_empty_a_session(call):
    call("session_create", id="s", name="S", description="goal")
    call("session_update", id="s", name="", description="")
    assert [call("session_list", id="s")[key] for key in ("name", "description")] == ["", ""]


@pytest.mark.parametrize(
    ("tool", "args", "code", "named"),
    [
        ("memory_set", {"key": "k" * 257, "value": "v"}, "too_large", "'key'"),
        ("memory_set", {"key": "k", "value": "v" * 1_000_001}, "too_large", "'value'"),
        ("entry_save", {"id": "e", "text": "v" * 5_000_001}, "too_large", "'text'"),
        ("entry_save", {"id": "e", "text": "v", "tags": "a"}, "invalid_argument", "'tags'"),
        ("entry_save", {"id": "e", "text": "v", "tags": [""]}, "invalid_argument", "'tags'"),
        ("entry_save", {"id": "e", "text": "v", "tags": [1]}, "invalid_argument", "'tags'"),
        ("entry_read", {"id": "e", "offset": -1}, "invalid_argument", "'offset'"),
        ("todo_add", {"title": "t" * 10_001}, "too_large", "'title'"),
        ("todo_update", {"id": "1"}, "invalid_argument", "'id'"),
        ("todo_update", {"id": 1, "status": ""}, "invalid_argument", "in_progress"),
        ("todo_update", {"id": 9, "status": "done"}, "not_found", "todo 9"),
        ("todo_list", {"limit": 1001}, "invalid_argument", "'limit'"),
        ("event_log", {"session_id": "", "event_type": "note", "content": "x"}, "not_found", "session"),
        ("todo_add", {"title": "t", "priority": 5000}, "invalid_argument", "'priority'"),
        ("todo_update", {"id": 1, "title": ""}, "invalid_argument", "'title'"),
        ("search", {"query": "x", "collections": ["docs"]}, "invalid_argument", "entries"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_arguments_are_refused_by_name(call, tool, args, code, named):
    call("todo_add", title="kept")
    with refused(code, named):
        call(tool, **args)
    assert ids(call("todo_list"), "title") == ["kept"]


def test_saving_again_changes_only_that_entrys_tags(call):
    call("entry_save", id="a", text="x", tags=["a1"])
    call("entry_save", id="b", text="x", tags=["b1"])
    call("entry_save", id="a", text="y", tags=["a2"])
    assert ids(call("entry_list"), "tags") == [["a2"], ["b1"]]
    assert ids(call("entry_by_tags", tags=["a1"]), "entry_id") == []


def test_import_reads_a_real_folder_and_counts_truly(call, tmp_path):
    folder = tmp_path / "home" / ".whimsicality" / "storage"
    folder.mkdir(parents=True)
    stamps = {"createdAt": "2025-01-02T03:04:05.678Z", "updatedAt": "2025-02-02T03:04:05.000Z"}
    store = {"memory": {"prefs\x1fpier": {"value": "north", **stamps}}, "docs": {"d": {"id": "d", "value": "body"}}}
    (folder / "whim-mcp-store.json").write_text(json.dumps(store))
    first, second = call("import", source_dir="~/.whimsicality/mcp-storage"), call("import", source_dir=str(folder))
    assert [(each["memory"], each["entries"], each["errors"]) for each in (first, second)] == [(1, 1, []), (0, 0, [])]
    fact = call("memory_get", key="pier", namespace="prefs")
    assert [fact["created_at"], fact["updated_at"]] == list(stamps.values())


def test_a_compressed_body_is_searchable(call):
    call("entry_save", id="log", text="all is well\n" * 9000 + "the capstan seized")
    (hit,) = call("search", query="capstan")["results"]
    assert "<<capstan>>" in hit["excerpt"]
    assert "capstan" in call("entry_read", id="log", offset=hit["offset"])["content"]


def test_scores_compare_across_collections(call):
    call("event_log", event_type="note", content="harbour")
    for title in ("Repaint the long wall behind the old harbour office before winter", "Buy rope", "Buy paint"):
        call("todo_add", title=title)
    assert ids(call("search", query="harbour"), "collection") == ["events", "todos"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("auth", "k1"),
        ("deploying", "k2"),
        ("数据库", "k3"),
        ("gangway", "gangway"),
        ("runbook", "runbook"),
        ("ops", "runbook"),
        ("milestone", 1),
    ],
)
def test_stems_prefixes_cjk_and_labels_are_found(call, query, found):
    values = {"k1": "authentication", "k2": "deployed", "k3": "我们的数据库很快", "gangway": "open"}
    for key, value in values.items():
        call("memory_set", key=key, value=value)
    call("entry_save", id="runbook", text="steps", tags=["ops"])
    call("event_log", event_type="milestone", content="shipped")
    assert ids(call("search", query=query)) == [found]


def test_search_has_filters_and_clear_errors_and_hits_say_when(call):
    call("session_create", id="s", name="S")
    call("event_log", session_id="s", event_type="note", content="tide")
    call("event_log", event_type="note", content="tide")
    call("memory_set", key="a", value="tide", namespace="one")
    call("memory_set", key="b", value="tide")
    (hit,) = call("search", query="tide", session_id="s")["results"]
    assert (hit["session_id"], hit["created_at"]) == ("s", call("event_list", sid="s")["results"][0]["created_at"])
    assert ids(call("search", query="tide", namespace="one")) == ["a"]
    with refused("invalid_argument", "malformed"):
        call("search", query="tide AND (", raw=True)


def test_unknown_arguments_are_named_and_objects_keep_their_content(call):
    assert call("event_log", event_type="note", content="x", metadata={"ticket": 12}, tgs=[])["ignored"] == ["tgs"]
    assert json.loads(call("event_list")["results"][0]["metadata"]) == {"ticket": 12}


def test_pages_never_cut_a_character(call):
    call("entry_save", id="e", text="🚢" * 70_000)
    page = call("entry_read", id="e", offset=65_535, length=3)
    assert (page["content"], page["total_length"], page["has_more"]) == ("🚢" * 3, 70_000, True)


def test_logging_bumps_the_session_and_ties_keep_their_order():
    with Journal(":memory:", clock="2026-01-05T09:00:00Z") as j:
        for name in "ab":
            j.call("db_session_create", {"id": name, "name": name})
        for _ in range(3):
            j.call("db_event_log", {"session_id": "a", "event_type": "note", "content": "x"})
        assert ids(j.call("db_session_list")) == ["a", "b"]
        events = j.call("db_event_list")
    assert ids(events) == [3, 2, 1] and len(set(ids(events, "created_at"))) == 1


def test_a_hit_does_not_carry_a_whole_long_value(call):
    call("memory_set", key="big", value="filler " * 50_000 + "capstan")
    (hit,) = call("search", query="capstan")["results"]
    assert len(json.dumps(hit)) < 3000
    assert "<<capstan>>" in hit["excerpt"] and "db_memory_get" in hit["cut"]
