"""Text that is stored as given is masked wherever it is shown, and stays whole for the tools that stored it."""

import asyncio
import json
import pickle
from pathlib import Path

import pytest
import stores
from host_events import Host
from support import command, mcp_client

import journal.redact
from journal import Journal
from journal.storage.compression import CHUNK

TOKEN = "ghp_" + "Zq8vK2mXw7Lp4Rt9Bn3Yc6Hd1Fs5Gj0TaUeW"


def assert_masked(text):
    text = str(text)
    assert "REDACTED" in text
    assert not any(TOKEN[start : start + 6].lower() in text.lower() for start in range(4, len(TOKEN) - 5)), text


@pytest.fixture
def planted(j):
    """One record of each kind, with the token in each field that a stand-in tool can fill."""
    text = f"Rotate the deploy token {TOKEN} in deploy.py"
    Path("deploy.py").write_text("")
    j.call("db_session_create", {"id": "deploy", "name": text, "description": text})
    for value in (f"{text} soon", text):
        j.call("db_memory_set", {"key": "deploy-token", "value": value})
    j.call("db_memory_set", {"key": f"deploy {TOKEN}", "value": "named"})
    j.call("db_entry_save", {"id": "steps", "text": text, "title": text, "source": text, "tags": [TOKEN]})
    j.call("db_todo_add", {"title": text, "description": text, "tags": [TOKEN]})
    for event_type in ("decision", "failure", "checkpoint"):
        j.call("db_event_log", {"session_id": "deploy", "event_type": event_type, "content": text, "metadata": text})
    j.call("memory_write", {"content": text, "appliesWhen": text})
    j.notes.add("ops", text, text)
    return [one for kind in "session fact document todo event lesson note".split() for one in j.iter_records(kind)]


def test_no_command_hook_or_method_shows_it(j, db, planted):
    for words in (["resume"], ["recap"], ["report", "-o", "-"], ["search", "deploy"], ["why", "deploy.py"], ["todo"]):
        assert_masked(command("--db", db, *words).stdout)
    assert_masked(Host("claude", db).start())
    assert_masked(Host("claude", db, "two").prompt("How do I rotate the deploy token in deploy.py?"))
    assert_masked(pickle.dumps(planted))
    for record in planted:
        assert_masked([record, j.read(record.ref), j.read(record.ref, version=1), j.list(record.kind)])
    assert_masked(j.todo(claim=True))
    assert j.read("steps", find=TOKEN[:8])["matches"] == []


def test_the_server_masks_it_for_all_but_the_stand_in_tools(db, planted):
    async def steps():
        async with mcp_client("--db", db, "--tools", "agent,db") as client:
            assert_masked((await client.call_tool("journal_search", {"query": "deploy"})).content[0].text)
            assert TOKEN in (await client.call_tool("db_memory_get", {"key": "deploy-token"})).content[0].text

    asyncio.run(steps())


def test_changing_a_record_keeps_what_was_given(j, planted):
    for record in planted:
        if record.kind == "todo":
            j.todo(ref=record.ref, priority=90)
        if record.kind == "lesson":
            j.outcome("success", refs=[record.ref])
            assert j.call("memory_get", {"id": record.ref})["successes"] == 1
        j.forget(j.forget(record.ref)["ref"], restore=True)
    exported = Path(j.export("all.jsonl").path).read_text()
    assert TOKEN in exported and "REDACTED" not in exported
    assert j.doctor().ok


def test_an_export_merges_exactly(j, tmp_path, planted):
    first = j.export("first.jsonl").path
    with Journal(tmp_path / "second.db") as second:
        second.import_from(first)
        assert Path(second.export("second.jsonl").path).read_bytes() == Path(first).read_bytes()
        second.call("db_memory_set", {"key": "deploy-token", "value": f"Now {TOKEN}x"})
        second.import_from(first)
        j.import_from(second.export("second.jsonl").path)
        assert_masked(second.get("deploy-token"))
    again = j.import_from("second.jsonl")
    assert (again.added, again.updated) == ({}, 0)
    assert Path(j.export("first.jsonl").path).read_bytes() == Path("second.jsonl").read_bytes()


@pytest.mark.parametrize("place", [3000, CHUNK - 20, 2 * CHUNK])
def test_no_cut_shows_part_of_it_and_offsets_stay_true(j, place):
    before = f"old {TOKEN}\n".ljust(place - 1, "\n") + " "
    j.call("db_entry_save", {"id": "log", "text": f"{before}{TOKEN} zeppelin\n" + "end\n" * 50})
    assert j.read("log", offset=place + 10, length=15)["text"] == "[REDACTED]"
    (match,) = j.read("log", find="zeppelin")["matches"]
    assert match == {"offset": place - 1, "text": " [REDACTED] zeppelin"}
    (hit,) = j.search("zeppelin")["results"]
    assert_masked(hit["excerpt"])
    assert "zeppelin" in hit["excerpt"] and "zeppelin" in j.read("log", offset=hit["offset"], length=300)["text"]
    assert j.read("log", offset=place)["next"] is None


def test_a_key_shows_its_value_to_be_a_credential(j):
    j.call("db_memory_set", {"key": "db_password", "value": "tangerine42"})
    j.call("db_memory_set", {"key": "region", "value": "tangerine42"})
    assert (j.read("db_password")["text"], j.read("region")["text"]) == ("[REDACTED]", "tangerine42")


def test_a_shared_file_does_not_get_it(j):
    number = j.call("db_todo_add", {"title": "Deploy"})["id"]
    (shared,) = j.share(j.list("todo")["results"][0]["ref"])
    j.call("db_todo_update", {"id": number, "description": f"With {TOKEN}"})
    assert_masked(Path(shared.file).read_text())


def test_what_was_imported_unmasked_is_masked_when_shown_and_is_not_imported_twice(j, db, tmp_path):
    path = stores.lines_file(tmp_path / "issues.jsonl", stores.issue("bd-1", title=f"Rotate {TOKEN}"))
    command("--db", db, "import", path, JOURNAL_REDACT=0)
    assert TOKEN in command("--db", db, "todo", JOURNAL_REDACT=0).stdout
    assert_masked(Host("claude", db).start())
    again = json.loads(command("--db", db, "import", path, "--json").stdout)
    assert (again["updated"], again["skipped"]) == (0, 1)


def test_an_import_stores_it_only_for_a_stand_in_tool(j, db, tmp_path):
    stores.imported(db, stores.lines_file(tmp_path / "issues.jsonl", stores.issue("bd-1", title=f"Rotate {TOKEN}")))
    stores.imported(db, stores.lines_file(tmp_path / "memory.jsonl", stores.entity("Deploy", "x " * CHUNK, TOKEN)))
    assert_masked(command("--db", db, "export").stdout)
    stores.imported(db, stores.whimsicality_db(tmp_path / "old", memory=[{"key": "k", "value": TOKEN}]))
    assert j.call("db_memory_get", {"key": "k"})["value"] == TOKEN
    assert_masked(j.read("k"))


@pytest.mark.parametrize("size", [10_000, 2 * CHUNK])
def test_a_long_document_is_masked_once_and_again_when_its_text_is_stored_as_given(j, db, monkeypatch, size):
    text = f"{'log line ' * (size // 9)}{TOKEN}"
    j.save("log", text)
    with monkeypatch.context() as patch:
        searched, redact = [], journal.redact.redact
        patch.setattr(journal.redact, "redact", lambda text: (searched.append(len(text)), redact(text))[1])
        assert_masked(j.get("log").text)
        assert max(searched) < 1000
    j.call("db_entry_save", {"id": "log", "text": text})
    assert_masked(j.get("log").text)
    command("--db", db, "save", "log", stdin=f"{text} again".encode(), JOURNAL_REDACT="0")
    assert_masked(j.get("log").text)
