"""What each format's records become."""

import gzip
import json
import sqlite3
import sys
from contextlib import closing
from hashlib import sha256

import pytest
import stores
from stores import CAMEL_TIMES, MONDAY, MONDAY_MS, TIMES, TUESDAY, entity, imported, issue, observation, packed
from support import refused

from journal import limits
from journal.importers.formats import whimsicality

LONG = "".join(f"berth {number} is free, café\n" for number in range(4000)) + "the lighthouse is last"


def has(found, **expected):
    assert {key: found.get(key) for key in expected} == expected


@pytest.mark.bare
def test_whimsicality_db_keeps_times_tags_statuses_and_ids(tmp_path, db, j):
    source = stores.whimsicality_db(
        tmp_path / "old",
        memory=[{"namespace": "prefs", "key": "grüße", "value": "Café 🚢"}],
        sessions=[{"id": "ferry", "name": "Ferry rewrite", "description": "New queue", "status": "paused"}],
        entries=[{"id": 7, "entry_id": "1", "title": "Runbook", "content_text": "Check the tide", "source": "wiki"}],
        entry_tags=[{"entry_id": 7, "tag": "ops"}, {"entry_id": 1, "tag": "stray"}, {"entry_id": 7, "tag": "deploy"}],
        todos=[{"id": 3, "title": "Keys", "status": "in_progress", "tags": '["b","a"]', "session_id": "absent"}],
        todo_tags=[{"todo_id": 3, "tag": "a"}, {"todo_id": 3, "tag": "b"}],
        events=[{"id": 9, "session_id": "ferry", "event_type": "error", "content": "Timeout", "metadata": "not json"}],
    )
    report = imported(db, source)
    assert report["added"] == {"session": 1, "event": 1, "todo": 1, "fact": 1, "document": 1}
    has(report, format="whimsicality-db", warnings=[], errors=[], renumbered=[])
    has(j.call("db_memory_get", {"key": "grüße", "namespace": "prefs"}), value="Café 🚢", **TIMES)
    has(j.call("db_session_list", {"id": "ferry"}), name="Ferry rewrite", description="New queue", status="paused")
    has(j.call("db_entry_read", {"id": "1"}), content="Check the tide", tags=["ops", "deploy"], source="wiki")
    (todo,) = j.call("db_todo_list")["results"]
    has(todo, id=3, status="in_progress", tags=["b", "a"], session_id="absent", **TIMES)
    (event,) = j.call("db_event_list")["results"]
    has(event, id=9, session_id="ferry", event_type="error", metadata="not json", created_at=MONDAY)
    assert j.call("db_todo_add", {"title": "Next"})["id"] == 4


def test_a_compressed_entry_is_whole_and_its_body_can_be_searched(tmp_path, db, j):
    entry = {"entry_id": "log", "content": packed(LONG), "content_text": LONG[:200], "is_compressed": 1}
    imported(db, stores.whimsicality_db(tmp_path / "old", entries=[entry]))
    has(j.call("db_entry_read", {"id": "log", "length": 200_000}), content=LONG, is_compressed=True)
    assert [hit["name"] for hit in j.search("lighthouse")["results"]] == ["log"]


@pytest.mark.parametrize("version", [1, 2])
def test_old_collections_that_share_an_id_all_keep_their_own_text_and_tags(tmp_path, db, j, version):
    source = stores.whimsicality_db(
        tmp_path / "old",
        version,
        docs=[{"doc_id": "same", "text": "A doc", "language": "markdown", "description": "Doc"}],
        cache=[{"chunk_id": "same", "topic": "Dock", "summary": "Log", "tags": '["c"]', "content": packed("A chunk")}],
        context_entries=[{"entry_id": "same", "title": "Context", "content": "An entry", "tags": '["e"]'}],
    )
    report = imported(db, source)
    has(j.read("same"), text="A doc", title="Doc", tags=[], source="markdown")
    has(j.read("same-2"), text="A chunk", title="Log", tags=["c"], topic="Dock")
    has(j.read("same-3"), text="An entry", title="Context", tags=["e"])
    assert len(report["warnings"]) == 2 and "'same-3'" in report["warnings"][1]


def test_an_interrupted_migration_gives_each_entry_once(tmp_path, db):
    source = stores.database(
        tmp_path / "old.db",
        stores.WHIMSICALITY_TABLES[2] | stores.WHIMSICALITY_TABLES[3],
        docs=[{"doc_id": name, "text": f"Text of {name}"} for name in ("moved", "left")],
        entries=[{"entry_id": "moved", "content_text": "Text of moved"}],
    )
    has(imported(db, source), added={"document": 2}, skipped=1, warnings=[])


def test_a_newer_whimsicality_version_is_not_passed_off_as_complete(tmp_path, db):
    source = stores.whimsicality_db(tmp_path, schema_version=[{"version": 4}], memory=[{"key": "k", "value": "v"}])
    report = imported(db, source)
    assert report["added"] == {"fact": 1} and "version 4" in report["errors"][0]


@pytest.mark.bare
def test_rows_in_the_wal_are_taken_and_the_folder_is_left_as_it_was(tmp_path, db, j):
    folder = tmp_path / "old"
    with closing(stores.connect(folder / "whimsicality.db", stores.WHIMSICALITY_TABLES[3])) as running:
        stores.insert(running, "memory", [{"key": "port", "value": "8080"}])
        before = stores.snapshot(folder)
        assert b"8080" not in (folder / "whimsicality.db").read_bytes()
        imported(db, folder)
        assert stores.snapshot(folder) == before
    assert j.read("port")["text"] == "8080"
    before = stores.snapshot(folder)
    imported(db, folder / "whimsicality.db")
    assert stores.snapshot(folder) == before


def test_what_the_model_refuses_is_adjusted_with_a_warning_each(tmp_path, db, j):
    tags = [f"tag{number}" for number in range(22)]
    source = stores.whimsicality_db(
        tmp_path / "old",
        1,
        sessions=[{"id": "ferry", "description": "Sail", "status": "on-hold"}],
        memory=[{"key": "k" * 300 + ending, "value": ending} for ending in "ab"],
        todos=[
            {"title": "", "status": "done", "priority": 500, "tags": '["a","a"]'},
            {"title": "Odd", "status": "someday", "priority": -3, "created_at": "yesterday"},
            {"title": b"caf\xe9", "tags": json.dumps(tags)},
        ],
    )
    report = imported(db, source)
    has(report, added={"session": 1, "todo": 3, "fact": 2}, errors=[])
    has(j.read("ferry"), status="paused", text="Sail\n(status: on-hold)")
    first, second, third = sorted(j.call("db_todo_list")["results"], key=lambda todo: todo["id"])
    has(first, title="(untitled)", status="completed", priority=100, tags=["a", "done"])
    has(second, status="pending", priority=0, tags=["someday"], created_at=TUESDAY)
    has(third, title="caf\ufffd", tags=tags[:20])
    warnings = "\n".join(report["warnings"])
    for fragment in ("'on-hold'", "shortened", "'done'", "500", "empty title", "folded", "'yesterday'", "tag20, tag21"):
        assert fragment in warnings


def test_a_record_past_a_limit_is_an_error_and_the_rest_is_taken(tmp_path, db):
    memory = [{"key": "huge", "value": "x" * (limits.TEXT + 1)}, {"key": "small", "value": "x"}]
    report = imported(db, stores.whimsicality_db(tmp_path / "old", memory=memory))
    assert report["added"] == {"fact": 1}
    assert report["errors"] == ["memory row 1: the fact's text has 1,000,001 characters; the limit is 1,000,000"]


def predecessor(folder, **cache):
    memory = {"prefs\x1feditor": {"value": "Tabs", **CAMEL_TIMES}, "bare": {"value": "No namespace", **CAMEL_TIMES}}
    docs = {"runbook": {"id": "runbook", "value": "Tides", "language": "md", "description": "Deploy", **CAMEL_TIMES}}
    index = {name: {"id": name, "topic": "Dock", "summary": "Log", "tags": ["logs"], **CAMEL_TIMES} for name in cache}
    stores.json_file(folder / "whim-mcp-store.json", {"memory": memory, "docs": docs})
    stores.json_file(folder / "cache-index.json", {"entries": index})
    for name, data in cache.items():
        if data is not None:
            stores.chunk(folder, name, data)
    return folder


@pytest.mark.parametrize("given", ["", "storage", "storage/whim-mcp-store.json"])
def test_a_real_predecessor_folder(tmp_path, db, j, given):
    folder = predecessor(tmp_path / "old/storage", **{"logs/03": packed(LONG), "unhashed": None})
    stores.chunk(folder, "unhashed", packed("From 0.6"), hashed=False)
    stores.chunk(folder, "without an index row", packed("Stray"))
    has(imported(db, tmp_path / "old" / given), format="whimsicality-mcp", added={"fact": 2, "document": 3}, errors=[])
    has(j.call("db_memory_get", {"key": "editor", "namespace": "prefs"}), value="Tabs", **TIMES)
    has(j.call("db_memory_get", {"key": "bare"}), value="No namespace")
    has(j.read("runbook"), text="Tides", title="Deploy", source="md", created=MONDAY, updated=TUESDAY)
    has(j.call("db_entry_read", {"id": "logs/03", "length": 200_000}), content=LONG, title="Log", tags=["logs"])
    assert j.read("unhashed")["text"] == "From 0.6"


@pytest.mark.parametrize(
    ("file", "store", "namespace", "key"),
    [
        ("whim-mcp-store.json", {"context": {"app\x1fgoal": {"value": "Ship", **CAMEL_TIMES}}}, "app", "goal"),
        ("whim-mcp-store.json", {"memory": {"context\x1fapp\x1fgoal": {"value": "Ship"}}}, "app", "goal"),
        ("whim-mcp-store.json", {"plans": {"q1": {"value": "Ship", "createdAt": ""}}}, "plans", "q1"),
        ("mcp-aux/whim-mcp-store.json", {"context": {"app.goal": "Ship"}}, "context", "app.goal"),
        ("renamed.json", {"snippets": {"go": {"code": "Ship", "language": "sh"}}}, "snippets", "go"),
        ("memory.json", {"app": {"goal": {"value": "Ship", **TIMES}}}, "app", "goal"),
    ],
)
def test_facts_of_each_older_layout(tmp_path, db, j, file, store, namespace, key):
    stores.json_file(tmp_path / "old" / file, store, indent=2)
    has(imported(db, tmp_path / "old"), added={"fact": 1}, warnings=[], errors=[])
    assert j.call("db_memory_get", {"namespace": namespace, "key": key})["value"] == "Ship"


def test_the_shapes_that_whimsicality_db_looks_for(tmp_path, db, j):
    folder = tmp_path / "old"
    stores.json_file(folder / "docs.json", {"runbook": {"text": "Tides", "language": "md", "description": "Deploy"}})
    stores.json_file(folder / "cache-index.json", {"entries": {"topic": "Dock", "tags": ["logs"], **TIMES}})
    stores.chunk(folder, "entries", packed("Cached"))
    has(j.call("db_import", {"source_dir": str(folder)}), memory=0, entries=2, errors=[])
    has(j.read("runbook"), text="Tides", title="Deploy", source="md")
    has(j.read("entries"), text="Cached", title="Dock", created=MONDAY)
    has(j.call("db_import", {"source_dir": str(folder)}), memory=0, entries=0, errors=[])


def test_a_chunk_never_comes_from_outside_the_store(tmp_path, db):
    outside = stores.chunk(tmp_path, "private", packed("Not the store's"), hashed=False)
    names = ["../../cache-chunks/private", str(outside)[:-3], "linked", "nul\0"]
    folder = predecessor(tmp_path / "old", **dict.fromkeys(names), inside=packed("Fine"))
    (folder / "cache-chunks/linked.br").symlink_to(outside)
    report = imported(db, folder)
    assert report["added"] == {"fact": 2, "document": 2}
    assert ["outside" in error for error in report["errors"]] == [True, True, True, False]


def test_bad_chunks_are_each_an_error_and_unpacking_stops_at_the_limit(tmp_path, db, monkeypatch):
    monkeypatch.setattr(whimsicality, "MAX_BYTES", 2_000_000)
    folder = predecessor(tmp_path / "old", bomb=packed("0" * 9_000_000), cut=packed(LONG)[:50], gone=None)
    bomb, cut, gone = imported(db, folder)["errors"]
    assert "'bomb'" in bomb and "limit of 2,000,000" in bomb
    assert "cut short" in cut and "missing" in gone


@pytest.mark.bare
def test_brotli_data_without_the_extra_is_an_error_that_names_it(tmp_path, db, monkeypatch):
    monkeypatch.setitem(sys.modules, "brotli", None)
    report = imported(db, predecessor(tmp_path / "old", log=b"\x0b\x01\x80abc\x03"))
    assert report["added"] == {"fact": 2, "document": 1}
    (error,) = report["errors"]
    assert "'log'" in error and "'brotli' extra" in error


def test_an_unreadable_file_of_a_folder_is_an_error_and_not_an_empty_store(tmp_path, db):
    folder = predecessor(tmp_path / "old", log=packed("Cached"))
    (folder / "whim-mcp-store.json").write_text('{\n"memory": {\n\n  oops')
    report = imported(db, folder)
    assert report["added"] == {"document": 1}
    assert "whim-mcp-store.json: malformed JSON at line 4, column 3" in report["errors"][0]


@pytest.mark.bare
def test_memory_worth_keeps_ids_links_trust_and_outcomes(tmp_path, db, j):
    evidence = '["invalidated:old:Endless: retries"]'
    source = stores.memory_worth(
        tmp_path / "old",
        sessions=[{"id": "s1", "project": "ferry", "started_at": MONDAY_MS, "last_active_at": MONDAY_MS}],
        memories=[
            {"id": "old", "content": "Retry", "status": "superseded", "superseded_by": "new", "trust_score": 0.1}
            | {"trust_label": "low"},
            {"id": "new", "content": "Retry thrice", "tags": '["x"]', "evidence_refs": evidence, "session_id": "s1"}
            | {"trust_score": 0.7225, "trust_label": "high"},
            {"id": "all", "content": "", "scope": "global", "project": "kiosk", "status": "archived"},
        ],
        trust_calibration=[{"memory_id": "new", "outcome": "success"}] * 10,
    )
    has(imported(db, source), format="memory-worth", added={"session": 1, "lesson": 3}, errors=[])
    get = {name: j.call("memory_get", {"id": name}) for name in ("old", "new", "all")}
    has(get["old"], id="old", status="superseded", superseded_by="new", trust_score=0.1, trust_label="low")
    has(get["new"], project="ferry", tags='["x"]', evidence_refs=evidence, session_id="s1", trust_label="high")
    has(get["all"], content="(empty)", scope="global", project="kiosk", status="archived", created_at=MONDAY_MS)
    has(j.read("old"), reason="Endless: retries", replaced_by=j.read("new")["ref"])
    has(j.read("new"), successes=10, set_directly=False)


def test_successors_that_dangle_or_loop_are_reported_and_the_lessons_kept(tmp_path, db, j):
    links = {"a": "gone", "b": "b", "c": "d", "d": "c"}
    memories = [{"id": one, "content": one, "status": "superseded", "superseded_by": to} for one, to in links.items()]
    report = imported(db, stores.memory_worth(tmp_path / "old", memories=memories))
    assert report["added"] == {"lesson": 4} and len(report["warnings"]) == 3
    assert [j.call("memory_get", {"id": one})["superseded_by"] for one in links] == ["gone", "b", "d", None]
    assert [j.read(one)["replaced_by"] for one in links] == [None, None, j.read("d")["ref"], None]


def test_a_tuned_label_stands_until_the_score_is_set(tmp_path, db, j):
    imported(db, stores.memory_worth(tmp_path / "old", memories=[{"id": "m", "content": "x", "trust_label": "high"}]))
    has(j.call("memory_get", {"id": "m"}), trust_score=0.5, trust_label="high")
    has(j.call("memory_update", {"id": "m", "trustScore": 0.4}), trust_label="unproven")


@pytest.mark.parametrize("columns", ["namespace, id, title, body", "bucket, digest, heading, words"])
def test_a_notes_table_is_found_by_its_columns_or_its_ids(tmp_path, db, j, columns):
    note_id = sha256(b"Tide table\0Check it before every deploy.").hexdigest()[:24]
    with closing(sqlite3.connect(tmp_path / "any.sqlite")) as connection, connection:
        connection.execute("CREATE TABLE settings (name, value)")
        connection.execute(f'CREATE TABLE "my ""notes""" ({columns})')
        rows = [(namespace, note_id, "Tide table", "Check it before every deploy.") for namespace in ("a", "b")]
        connection.executemany('INSERT INTO "my ""notes""" VALUES (?, ?, ?, ?)', rows)
    j.call("add_note", {"namespace": "a", "title": "Tide table", "body": "Check it before every deploy."})
    has(imported(db, tmp_path / "any.sqlite"), format="notes", added={"note": 1}, skipped=1)
    for namespace in "ab":
        (match,) = j.call("search_notes", {"namespace": namespace, "query": "deploy"})["matches"]
        has(match, id=note_id, title="Tide table")


@pytest.mark.bare
def test_the_memory_servers_entities_become_documents(tmp_path, db, j):
    relation = {"type": "relation", "from": "API", "to": "Gone", "relationType": "replaced"}
    source = stores.lines_file(
        tmp_path / "memory.json",
        {"type": "_marker"},
        relation,
        json.dumps(entity("API", "Port 8443")) + json.dumps(entity("api", "Another")),
        entity("API", "Port 8443", "Retries"),
        relation | {"from": "Unlisted"},
        {"type": "relation", "from": "API"},
    )
    report = imported(db, source)
    has(report, format="server-memory", added={"document": 3}, errors=["line 6: it has no 'relationType'"])
    has(j.read("API"), text="Port 8443\nRetries\nAPI replaced Gone", tags=["service"])
    has(j.read("api"), text="Another")
    has(j.read("Unlisted"), text="Unlisted replaced Gone", tags=[])


@pytest.mark.bare
def test_beads_issues_become_todos_with_blockers_and_comments(tmp_path, db, j):
    comment = {"author": "dev", "text": "Seen twice", "created_at": "2024-03-04T12:00:00.123456789+02:00"}
    child = [{"depends_on_id": "bd-2", "type": "parent-child"}]
    source = stores.lines_file(
        tmp_path / "repository/.beads/issues.jsonl",
        issue("bd-1", after=["bd-2", "bd-never"], priority=0, description="Leaks", design="Weld", comments=[comment]),
        issue("bd-2", priority=4, labels=["hull"], ephemeral=True, status="deferred"),
        issue("bd-3", dependencies=child),
        issue("bd-4", status="closed", close_reason="Fixed", closed_at="2024-03-05T09:00:00-01:00"),
        issue("bd-5", status="hooked"),
        issue("bd-6", status="tombstone"),
        {"_type": "memory", "key": "port", "value": "8443"},
    )
    report = imported(db, source.parent.parent)
    has(report, format="beads", added={"event": 1, "todo": 5, "fact": 1}, skipped=1, errors=[])
    assert report["warnings"] == ["line 1: the link to 'bd-never' is not made: the source has no such record"]
    has(j.read("bd-1"), title="Mend bd-1", text="Leaks\n\nDesign:\nWeld", priority=100, created=MONDAY)
    has(j.read("bd-1"), blocked_by=[j.read("bd-2")["ref"]])
    has(j.read("bd-2"), priority=0, status="pending", tags=["task", "deferred", "ephemeral", "hull"])
    has(j.read("bd-3"), blocked_by=None, dependencies=[{"type": "parent-child", "id": "bd-2"}])
    has(j.read("bd-4"), status="completed", text="Close reason:\nFixed", closed_at="2024-03-05T10:00:00Z")
    has(j.read("bd-5"), status="in_progress")
    (event,) = j.list("event", tags=["bd-1"])["results"]
    has(j.read(event["ref"]), text="Seen twice", author="dev", type="comment", at="2024-03-04T10:00:00.123Z")
    assert j.read("port")["text"] == "8443"


def test_an_issue_is_found_by_its_id(tmp_path, db, j):
    imported(db, stores.lines_file(tmp_path / "issues.jsonl", issue("bd-kwro", title="Weld"), issue("bd-2c0")))
    assert j.search("bd-kwro")["results"][0]["title"] == "Weld"


def test_a_cycle_of_blockers_loses_one_link(tmp_path, db, j):
    ring = [issue(f"bd-{number}", after=[f"bd-{(number + 1) % 3}"]) for number in range(3)]
    source = stores.lines_file(tmp_path / "issues.jsonl", *ring, issue("bd-own", after=["bd-own"]))
    assert ["loop" in warning for warning in imported(db, source)["warnings"]] == [True, True]
    imported(db, source)
    assert {todo["title"] for todo in j.list("todo", status="ready")["results"]} == {"Mend bd-2", "Mend bd-own"}


@pytest.mark.bare
def test_engram_gives_sessions_events_and_documents(tmp_path, db, j):
    export = stores.engram(
        observation(1),
        observation(2, topic_key="auth/design", type="architecture"),
        observation(3, topic_key="auth/design", type="pattern", updated_at="2024-03-05 10:00:00"),
        observation(4, scope="personal", project="elsewhere", session_id="absent", type="user"),
        observation(5, deleted_at="2024-03-05 10:00:00", content="Regretted"),
        observation(1, sync_id=None, project=None, content="Early"),
        prompts=[{"id": 1, "session_id": "s1", "content": "Fix login", "created_at": "2024-03-04 09:30:00"}],
    )
    report = imported(db, stores.json_file(tmp_path / "export.json", export, indent=1), project="other")
    has(report, format="engram", added={"session": 1, "event": 5, "document": 2}, errors=[])
    has(j.read("s1"), status="completed", created="2024-03-04T09:00:00Z")
    has(j.read("obs-1"), text="Title 1\n\nContent 1", type="decision", session="s1", at="2024-03-04T10:00:00Z")
    has(j.read("auth/design"), text="Content 3", title="Title 3")
    has(j.read("auth/design-2"), text="Content 2", tags=["architecture"])
    has(j.read("obs-4"), scope="global", project="elsewhere")
    assert [event["type"] for event in j.list("event", session="s1")["results"]] == ["decision", "decision", "prompt"]
    assert j.search("Regretted")["results"] == []


def test_engrams_chunks_give_the_latest_version_in_any_order(tmp_path, db, j):
    chunks = tmp_path / "repository/.engram/chunks"
    chunks.mkdir(parents=True)
    later = observation(1, content="Revised", updated_at="2024-03-06 10:00:00")
    for name, export in (("a", stores.engram(later, sessions=None)), ("b", stores.engram(observation(1)))):
        (chunks / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(export).encode()))
    has(imported(db, tmp_path / "repository"), added={"session": 1, "event": 1}, errors=[])
    has(j.read("obs-1"), text="Title 1\n\nRevised", version=2)
    has(imported(db, chunks), added={}, updated=0, skipped=3)


@pytest.mark.parametrize(
    "content", ["just words", '{"role": "user", "text": "hi"}\n{"role": "user"}', "[1, 2]", '{"id": "a", "title": "b"}']
)
def test_a_known_file_name_is_not_enough(tmp_path, db, content):
    (tmp_path / "memory.jsonl").write_text(content)
    with refused("bad_request", "memory.jsonl", "format is unknown"):
        imported(db, tmp_path / "memory.jsonl")
    assert not db.exists()


def test_a_first_line_with_content_is_never_taken_for_a_marker(tmp_path, db, j):
    first, second = stores.entity("api", "Listens on 8443"), stores.entity("db", "Is slow")
    report = imported(db, stores.lines_file(tmp_path / "a.jsonl", first | {"type": "ENTITY"}, second))
    assert report["errors"] == [] and j.read("api")["text"] == "Listens on 8443"
    report = imported(db, stores.lines_file(tmp_path / "b.jsonl", first | {"type": "thing"}, second))
    assert report["errors"] == ["line 1: its type is 'thing', not entity or relation"]
