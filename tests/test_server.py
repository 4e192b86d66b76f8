"""The MCP server, through the SDK's client. Each test starts a process, so each covers a whole topic."""

import asyncio
import json
import subprocess
import sys

import pytest
from support import command, environment, mcp_call, mcp_client, repository

from journal import Journal

READS = {"journal_resume", "journal_search", "journal_read", "journal_list"}
WRITES = {f"journal_{name}" for name in "session log todo remember learn outcome save forget".split()}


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
    assert len(json.dumps({"tools": tools}, separators=(",", ":"))) <= 7000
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
            (resource,), (prompt,) = (await client.list_resources()).resources, (await client.list_prompts()).prompts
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
        async with mcp_client("--db", db, "--read-only", JOURNAL_TOOLS="notes") as client:
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert "add_note" in listed and listed.isdisjoint(READS)
            assert (await mcp_call(client, "journal_list", kind="event"))["total"] == 1
            assert "read_only" in await error_of(client, "journal_log", text="More")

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
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [{"id": 0, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    for number in range(1, 21):
        tool = {"name": "journal_save", "arguments": {"name": f"part-{number}", "text": "text"}}
        messages.append({"id": number, "method": "tools/call", "params": tool})
    done = command("serve", "--db", db, stdin="".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n" for m in messages))
    assert sorted(json.loads(line)["id"] for line in done.stdout.splitlines()) == list(range(21))
    assert done.returncode == 0
