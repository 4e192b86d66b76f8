"""The replaced servers' environment variables and default stores."""

import asyncio
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import stores
from host_configs import hooks_of
from support import COMMAND, command, environment, mcp_call, mcp_client, sql

from journal import Journal

STAMP = "2025-01-02T03:04:05.678Z"
LESSON = "c2ea62ff-19c1-4eff-8558-0ed57a03d7af"
STORES = {
    "db": f"""
        CREATE TABLE schema_version (version INTEGER); INSERT INTO schema_version VALUES (3);
        CREATE TABLE memory (id INTEGER PRIMARY KEY, namespace, key, value, created_at, updated_at);
        INSERT INTO memory VALUES (1, 'default', 'pier', 'the north capstan', '{STAMP}', '{STAMP}');""",
    "memory": f"""
        CREATE TABLE memories (id, project, scope, content, applies_when, tags, trust_score, trust_label,
            evidence_refs, created_at, updated_at, status, superseded_by, session_id);
        INSERT INTO memories VALUES ('{LESSON}', 'ferry', 'global', 'Oil the capstan', 'docking', '[]', 0.5, 'high',
            '[]', 1700000000000, 1700000000000, 'active', NULL, NULL);""",
    "notes": """
        CREATE TABLE notes (namespace, id, title, body);
        INSERT INTO notes VALUES ('n', 'x', 'Capstan', 'It sticks');""",
}
DEFAULT_PLACES = {"db": ".whimsicality/db-storage/whimsicality.db", "memory": ".local/share/memory-worth/memory.db"}
VARIABLES = [
    ("WHIMSICALITY_DB_DIR", "~/old", "db", "old/whimsicality.db", "old/journal.db"),
    ("MEMORY_WORTH_DB", "~/old/m.db", "memory", "old/m.db", "old/m.db.journal.db"),
    ("MEMORY_WORTH_HOME", "~/old", "memory", "old/memory.db", "old/journal.db"),
    ("MEMORY_WORTH_DIR", "~/old", "memory", "old/memory.db", "old/journal.db"),
    ("NOTES_DATABASE", "~/old/n.db", "notes", "old/n.db", "old/n.db.journal.db"),
]


def make_store(toolset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(STORES[toolset])
    return path


def found(path=None):
    with Journal(path) as j:
        return j.search("capstan", scope="all")["results"]


def serve(*arguments, **env):
    """Starts a server and closes its input. Gives what it said on stderr."""
    pytest.importorskip("mcp")
    done = command("serve", *arguments, **env)
    assert (done.returncode, done.stdout) == (0, "")
    return done.stderr


@pytest.mark.parametrize(("variable", "value", "toolset", "store", "journal"), VARIABLES)
def test_a_variable_places_the_journal_and_its_store_is_imported_once(
    tmp_path, monkeypatch, capsys, variable, value, toolset, store, journal
):
    source = make_store(toolset, tmp_path / "home" / store)
    before = source.read_bytes()
    monkeypatch.setenv(variable, value)
    (hit,) = found()
    assert found(tmp_path / "home" / journal) == [hit]
    assert source.read_bytes() == before
    source.write_bytes(b"never read again")
    assert found() == [hit]
    assert capsys.readouterr().err == ""


def test_journal_db_wins_and_an_empty_variable_is_unset(tmp_path, db):
    make_store("db", tmp_path / "old" / "whimsicality.db")
    request = {"tool": "db_memory_list"}
    reply = json.loads(command(stdin=request, JOURNAL_DB=db, WHIMSICALITY_DB_DIR=tmp_path / "old").stdout)
    assert reply == {"database": str(db), "results": [{"keys": []}]}
    usual = command(stdin=request).stdout
    assert command(stdin=request, WHIMSICALITY_DB_DIR="").stdout == usual


def test_a_missing_folder_is_made(tmp_path, monkeypatch):
    monkeypatch.setenv("WHIMSICALITY_DB_DIR", str(tmp_path / "not" / "there"))
    with Journal() as j:
        j.call("db_memory_set", {"key": "k", "value": "v"})
    assert (tmp_path / "not" / "there" / "journal.db").is_file()


def test_sigterm_ends_the_server(db):
    pytest.importorskip("mcp")
    arguments = [*COMMAND, "serve", "--tools", "db", "--db", db]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment()) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        server.wait(30)  # raises if it lives on


def test_memory_worth_project_names_the_project_unless_ours_does(monkeypatch):
    for variable, name in (("MEMORY_WORTH_PROJECT", "ferry"), ("JOURNAL_PROJECT", "kiosk")):
        monkeypatch.setenv(variable, name)
        with Journal(":memory:") as j:
            assert j.call("memory_stats")["project"] == name


def test_a_store_that_cannot_be_read_is_reported_and_tried_again(tmp_path, monkeypatch, capsys):
    source = tmp_path / "notes.db"
    source.write_text("not a database")
    monkeypatch.setenv("NOTES_DATABASE", str(source))
    assert found() == []
    assert f"could not import {source}" in capsys.readouterr().err
    source.unlink()
    make_store("notes", source)
    assert len(found()) == 1


def test_read_only_imports_nothing_and_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NOTES_DATABASE", str(make_store("notes", tmp_path / "notes.db")))
    Journal(read_only=True).close()
    assert "read-only" in capsys.readouterr().err
    assert not (tmp_path / "notes.db.journal.db").exists()


def test_serving_a_toolset_by_name_imports_its_default_store_once(tmp_path, db):
    paths = {toolset: make_store(toolset, tmp_path / "home" / place) for toolset, place in DEFAULT_PLACES.items()}
    assert (serve("--tools", "all", "--db", db), found(db)) == ("", [])
    said = serve("--tools", "agent,db", "--db", db)
    assert f"imported 1 record from {paths['db']}" in said
    assert [hit["kind"] for hit in found(db)] == ["fact"]
    said = serve("--db", db, JOURNAL_TOOLS="db,memory")
    assert str(paths["memory"]) in said and str(paths["db"]) not in said


def test_imported_memories_keep_their_ids_and_labels(tmp_path):
    make_store("memory", tmp_path / "home" / DEFAULT_PLACES["memory"])

    async def converse():
        async with mcp_client("--tools", "memory") as client:
            woken = await mcp_call(client, "memory_wakeup", project="ferry", sessionId="s")
            assert [memory["id"] for memory in woken["highTrustMemories"]] == [LESSON]
            old = (await mcp_call(client, "memory_write", content="Kick the capstan", appliesWhen="docking"))["id"]
            await mcp_call(client, "memory_invalidate", id=old, supersededBy=LESSON, reason="It hurts")
            assert (await mcp_call(client, "memory_get", id=old))["superseded_by"] == LESSON
            assert (await mcp_call(client, "memory_get", id=LESSON))["created_at"] == 1700000000000

    asyncio.run(converse())


def test_a_memory_whose_id_is_taken_shows_an_id_that_finds_it(tmp_path, j):
    first, second = make_store("memory", tmp_path / "a.db"), make_store("memory", tmp_path / "b.db")
    sql(second, "UPDATE memories SET content = 'Paint the capstan', created_at = 1600000000000")
    for store in (first, second):
        j.call("db_import", {"source_dir": str(store)})
    rows = j.call("memory_search", {"query": "capstan"})
    assert len(rows) == 2 and rows == [j.call("memory_get", {"id": row["id"]}) for row in rows]


def test_importing_the_store_that_a_variable_names_reports_its_records(tmp_path):
    folder = make_store("db", tmp_path / "old" / "whimsicality.db").parent
    for options, added in ((["--dry-run"], {"fact": 1}), ([], {"fact": 1}), ([], {})):
        done = command("import", folder, "--json", *options, WHIMSICALITY_DB_DIR=folder)
        assert (json.loads(done.stdout)["added"], done.stderr) == (added, "")


def test_a_variable_hides_no_default_store_from_the_list(tmp_path):
    usual = make_store("memory", tmp_path / "home" / DEFAULT_PLACES["memory"])
    named = make_store("memory", tmp_path / "m.db")
    listed = json.loads(command("import", "--json", MEMORY_WORTH_DB=named).stdout)["stores"]
    assert [store["path"] for store in listed] == [str(named), str(usual)]


def test_the_first_start_says_which_ids_moved(tmp_path, monkeypatch, capsys):
    stores.whimsicality_db(tmp_path / "old", todos=[{"title": "Weld"}])
    with Journal(tmp_path / "old" / "journal.db") as j:
        j.todo(title="Paint")
    monkeypatch.setenv("WHIMSICALITY_DB_DIR", str(tmp_path / "old"))
    Journal().close()
    assert "todo 1 is now 2" in capsys.readouterr().err


def test_the_first_start_counts_records_that_may_hold_a_credential(tmp_path, monkeypatch, capsys):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    stores.whimsicality_db(tmp_path / "old", memory=[{"key": "ci", "value": token}, {"key": "port", "value": "80"}])
    monkeypatch.setenv("WHIMSICALITY_DB_DIR", str(tmp_path / "old"))
    Journal().close()
    said = capsys.readouterr().err
    assert "1 record may hold a credential" in said and token not in said


def set_up(*arguments, **env):
    """Registers with a host. Gives the server's arguments and variables, and the command of a hook."""
    assert command("setup", "claude", "--user", *arguments, **env).returncode == 0
    server = json.loads((Path.home() / ".claude.json").read_text())["mcpServers"]["journal"]
    hook = hooks_of("claude")["SessionStart"]["command"]
    return server["args"][server["args"].index("serve") + 1 :], server.get("env", {}), hook


@pytest.mark.parametrize(("variable", "value", "toolset", "store", "journal"), VARIABLES)
def test_setup_with_a_variable_gives_server_and_hooks_its_store(tmp_path, variable, value, toolset, store, journal):
    make_store(toolset, tmp_path / "home" / store)
    arguments, env, hook = set_up(**{variable: value})
    assert "imported 1 record" in serve(*arguments, **env)
    assert len(found(tmp_path / "home" / journal)) == 1
    assert str(tmp_path / "home" / journal) in hook


def test_setup_with_all_tools_imports_no_default_store(tmp_path):
    make_store("db", tmp_path / "home" / DEFAULT_PLACES["db"])
    arguments, env, _ = set_up("--tools", "all")
    assert (serve(*arguments, **env), found()) == ("", [])
