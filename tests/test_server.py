"""The MCP server, through the SDK's client. Each test starts a process, so each covers a whole topic."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
import stress
from support import command, environment, mcp_call, mcp_client, repository

from journal import Journal

READS = {"journal_resume", "journal_search", "journal_read", "journal_list"}
WRITES = {f"journal_{name}" for name in "session log todo remember learn rule outcome save forget".split()}


HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Wire:
    """A server's pipes, for what the SDK's client cannot do: choose the order of messages, or close one pipe."""

    def __init__(self, process):
        self.process = process

    def send(self, method, params=None, **more):
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **more}) + "\n"
        )
        self.process.stdin.flush()

    def call(self, request_id, tool, **arguments):
        self.send("tools/call", {"name": tool, "arguments": arguments}, id=request_id)

    def reply(self):
        return json.loads(self.process.stdout.readline())

    def ping(self):
        """Fails unless the next reply is the ping's."""
        self.send("ping", id="ping")
        assert self.reply()["id"] == "ping"

    def finish(self):
        """Closes stdin, and returns the remaining replies."""
        self.process.stdin.close()
        return [json.loads(line) for line in self.process.stdout]


@contextmanager
def wire(db, program=("-m", "journal.server"), **env):
    pytest.importorskip("mcp")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, *program, "--db", db], **pipes, text=True, env=environment(**env)
    ) as process:
        watchdog = threading.Timer(25, process.kill)
        watchdog.start()
        try:
            server = Wire(process)
            server.send("initialize", HELLO, id="hello")
            server.reply()
            server.send("notifications/initialized")
            yield server
        finally:
            watchdog.cancel()
            process.kill()


async def error_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_the_listing_is_small_flat_and_truthful(db):
    async def ask():
        async with mcp_client("--db", db) as client:
            return await client.list_tools(), client.instructions

    listing, instructions = asyncio.run(ask())
    tools = listing.model_dump(mode="json", by_alias=True, exclude_none=True)["tools"]
    assert {tool["name"] for tool in tools} == READS | WRITES
    assert len(json.dumps({"tools": tools}, separators=(",", ":"))) <= 8500
    for tool in tools:
        name, hints, schema = tool["name"], tool["annotations"], tool["inputSchema"]
        assert tool["description"].startswith("Call ") and "outputSchema" not in tool
        assert hints["readOnlyHint"] == (name in READS)
        assert name in READS or hints["destructiveHint"] == (name == "journal_forget")
        assert set(schema.get("required", ())) <= schema["properties"].keys()
        for described in schema["properties"].values():
            assert described.keys() <= {"type", "items", "enum", "minimum", "maximum", "description"}
            assert described["type"] in ("string", "integer", "boolean") or described["items"]["type"] == "string"
    for habit in ("journal_resume first", "decision", "failed", "checkpoint", "journal_search before retrying"):
        assert habit in instructions[:500]


def test_work_survives_a_restart_and_the_digest_is_a_tool_a_resource_and_a_prompt(db):
    async def work():
        async with mcp_client("--db", db, mode="legacy") as client:
            await mcp_call(client, "journal_session", name="auth", goal="Move to tokens")
            await mcp_call(client, "journal_todo", title="Publish keys", priority="80", tags="a, b", details=None)
            assert "'priority'" in await error_of(client, "journal_todo", title="x", priority="high")
            assert "unknown_tool" in await error_of(client, "journal_nothing")
        async with mcp_client("--db", db) as client:
            result = await client.call_tool("journal_resume", {})
            assert result.structured_content is None and [part.type for part in result.content] == ["text"]
            (resource,), (prompt, _) = (await client.list_resources()).resources, (await client.list_prompts()).prompts
            return [
                result.content[0].text,
                (await client.read_resource(resource.uri)).contents[0].text,
                (await client.get_prompt(prompt.name, {"session": "auth"})).messages[0].content.text,
            ]

    for digest in asyncio.run(work()):
        assert digest.startswith("# Journal") and "Move to tokens" in digest and "priority 80" in digest


def test_path_reads_only_inside_the_project_folder(db, tmp_path):
    outside = tmp_path / "shop-other.txt"
    outside.write_text("outside")
    (tmp_path / "shop" / "inside.txt").write_text("inside")
    (tmp_path / "shop" / "link.txt").symlink_to(outside)

    async def save():
        async with mcp_client("--db", db) as client:
            assert (await mcp_call(client, "journal_save", name="in", path="inside.txt"))["size"] == 6
            for path in (str(outside), "../shop-other.txt", "link.txt"):
                assert "inside the project folder" in await error_of(client, "journal_save", name="out", path=path)

    asyncio.run(save())
    with Journal(db) as j:
        assert j.list("document")["total"] == 1 and j.save("out", path=str(outside))["size"] == 7


def test_path_starts_from_the_agents_folder_in_a_larger_repository(db, tmp_path):
    repository(tmp_path)
    (tmp_path / "shop" / "build.log").write_text("inside")

    async def save():
        async with mcp_client("--db", db) as client:
            for path in ("build.log", "shop/build.log"):
                assert (await mcp_call(client, "journal_save", name="log", path=path))["size"] == 6

    asyncio.run(save())


def test_tools_chooses_the_listing_and_read_only_refuses_writes(j, db):
    j.log("Stored")

    async def ask():
        async with mcp_client("--db", db, "--read-only", JOURNAL_TOOLS="db") as client:
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert "db_stats" in listed and listed.isdisjoint(READS)
            assert (await mcp_call(client, "db_stats"))["event_count"] == 1
            assert "read_only" in await error_of(client, "db_todo_add", title="More")

    asyncio.run(ask())


def test_it_exits_quietly_when_stdin_closes(db):
    pytest.importorskip("mcp")
    done = command("serve", "--db", db)
    assert (done.returncode, done.stdout, done.stderr, db.exists()) == (0, "", "", False)


@pytest.mark.bare
def test_without_the_extra_it_says_what_to_install():
    without_packages = [sys.executable, "-S", "-m", "journal.server"]
    done = subprocess.run(without_packages, input="", capture_output=True, text=True, env=environment())
    assert (done.returncode, done.stdout) == (1, "") and "pip install '.[mcp]'" in done.stderr


def test_calls_sent_just_before_stdin_closes_are_all_answered(db):
    pytest.importorskip("mcp")
    messages = [{"id": 0, "method": "initialize", "params": HELLO}, {"method": "notifications/initialized"}]
    for number in range(1, 21):
        tool = {"name": "journal_save", "arguments": {"name": f"part-{number}", "text": "text"}}
        messages.append({"id": number, "method": "tools/call", "params": tool})
    done = command("serve", "--db", db, stdin="".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n" for m in messages))
    assert sorted(json.loads(line)["id"] for line in done.stdout.splitlines()) == list(range(21))
    assert done.returncode == 0


def test_it_lists_no_resource_templates(db):
    async def ask():
        async with mcp_client("--db", db) as client:
            return (await client.list_resource_templates()).resource_templates

    assert asyncio.run(ask()) == []


@pytest.mark.parametrize("holder", ["journal", "immediate"])
def test_a_write_cancelled_while_it_waits_stores_nothing(j, db, holder):
    kept = j.log("kept")["ref"]
    with wire(db) as server, stress.held(db, holder) as child:
        server.call(0, "journal_log", text="cancelled")
        server.call(1, "journal_save", name="cancelled", text="text")
        server.call(2, "journal_forget", ref=kept, purge=True)
        server.call(3, "journal_log", text="wanted")
        time.sleep(0.3)
        server.ping()
        for number in range(3):
            server.send("notifications/cancelled", {"requestId": number})
        server.ping()
        stress.release(child)
        assert [reply["id"] for reply in server.finish()] == [3]
    assert {j.read(ref)["text"] for ref in stress.stored_refs(db, "event")} == {"kept", "wanted"}
    assert stress.stored_refs(db, "document") == set()


def test_waiting_writes_hold_up_neither_ping_nor_reads(j, db):
    j.log("first")
    with wire(db) as server, stress.held(db, "journal") as child:
        for number in range(100):
            server.call(number, "journal_log", text=f"entry {number}")
        time.sleep(0.3)
        server.ping()
        for tool, arguments in (("journal_list", {"kind": "event"}), ("journal_resume", {})):
            server.call(tool, tool, **arguments)
            reply = server.reply()
            assert reply["id"] == tool and not reply["result"]["isError"]
        stress.release(child)
        assert sorted(reply["id"] for reply in server.finish()) == list(range(100))
    assert j.list("event")["total"] == 101


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_a_slow_git_holds_up_no_ping_and_calls_keep_their_order(db, tmp_path):
    repository(tmp_path / "shop")
    with Journal(db) as j:
        j.log("first")
    git, started = tmp_path / "bin" / "git", tmp_path / "started"
    git.parent.mkdir()
    git.write_text(f"#!/bin/sh\ntouch '{started}'\nexec sleep 5\n")
    git.chmod(0o755)
    with wire(db, PATH=f"{git.parent}{os.pathsep}{os.environ['PATH']}") as server:
        server.call(0, "journal_resume")
        while not started.exists() and server.process.poll() is None:
            time.sleep(0.01)
        for number in range(1, 9):
            server.call(number, "journal_log", text=f"entry {number}")
        server.call(9, "journal_list", kind="event")
        server.ping()
        replies = server.finish()
    assert [reply["id"] for reply in replies] == list(range(10))
    assert json.loads(replies[-1]["result"]["content"][0]["text"])["total"] == 9


@pytest.mark.skipif(os.name == "nt", reason="Windows tells of a closed pipe only at the next write")
@pytest.mark.parametrize("state", ["idle", "replying", "waiting"])
def test_it_exits_quietly_when_stdout_closes(j, db, state):
    j.log("first")
    with wire(db) as server, stress.held(db, "journal"):
        if state == "waiting":
            server.call(1, "journal_log", text="dropped")
        server.ping()
        if state == "replying":
            for number in range(50):
                server.send("tools/list", id=number)
        server.process.stdout.close()
        assert (server.process.wait(), server.process.stderr.read()) == (0, "")
    assert j.list("event")["total"] == 1


def test_a_tool_that_returns_nothing_runs_once(j, db):
    code = """
import sys
from journal import tools
from journal.__main__ import main
tool = tools.find("journal_log")
tool.parameters
log = tool.function
tool.function = lambda ctx, **values: log(ctx, **values) and print("ran", file=sys.stderr)
main(["serve", *sys.argv[1:]])
"""
    with wire(db, ("-c", code)) as server:
        server.call(1, "journal_log", text="once")
        assert len(server.finish()) == 1
        assert server.process.stderr.read() == "ran\n"
