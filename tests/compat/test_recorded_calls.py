"""Clients of the replaced servers get their recorded results, and every way in gives the same ones."""

import asyncio
import json
import re
import subprocess

import pytest
import recorded
from support import COMMAND, environment, mcp_client

import journal
from journal import Journal, JournalError, tools

TOOLSETS = ["db", "memory"]


@pytest.mark.bare
@pytest.mark.parametrize("toolset", TOOLSETS)
def test_recorded_calls_over_lines(db, toolset):
    replay = recorded.Replay()
    arguments = [*COMMAND, "--lines", "--db", db, "--project", recorded.PROJECT]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment()) as stream:
        for call in recorded.calls(toolset):
            stream.stdin.write(json.dumps({"tool": call["tool"], "args": replay.arguments(call)}).encode() + b"\n")
            stream.stdin.flush()
            reply = json.loads(stream.stdout.readline())
            replay.check(call, "error" in reply, reply.get("result", reply))
    assert stream.returncode == 0


def content(reply):
    (block,) = reply.content
    return json.loads(block.text) if block.text.startswith(("{", "[")) else block.text


@pytest.mark.parametrize(("toolset", "count"), [("db", 21), ("memory", 13)])
def test_recorded_calls_over_mcp(db, toolset, count):
    async def converse():
        async with mcp_client("--tools", toolset, JOURNAL_DB=db, MEMORY_WORTH_PROJECT=recorded.PROJECT) as client:
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert len(listed) == count
            assert listed <= {call["tool"] for call in calls}
            for call in calls:
                reply = await client.call_tool(call["tool"], replay.arguments(call))
                replay.check(call, reply.is_error, content(reply))

    calls, replay = recorded.calls(toolset), recorded.Replay()
    asyncio.run(converse())


def script(store):
    """A successful call of every tool, as a request's calls."""
    calls = []
    for call in recorded.calls("db") + recorded.calls("memory"):
        if "result" in call:
            args = json.loads(re.sub(r'"<id:(\d)>"', r'{"$from": "m\1.id"}', json.dumps(call["args"])))
            calls.append({"tool": call["tool"], "args": args})
            if call["tool"] == "memory_write":
                calls[-1]["as"] = f"m{call['result']['id'][4]}"
            elif call["tool"] == "memory_get" and call["args"]["id"] == "<id:7>":
                args["id"] = {"$from": "merged.mergedId"}
            elif call["tool"] == "memory_merge":
                calls[-1]["as"] = "merged"
    store.mkdir()
    (store / "memory.json").write_text(json.dumps({"default": {"pier": {"value": "north"}}}))
    return calls + [
        {"tool": tool, "args": args, "as": tool}
        for tool, args in {
            "db_import": {"source_dir": str(store)},
            "add_note": {"namespace": "n", "title": "Tide table", "body": "Check it."},
            "search_notes": {"namespace": "n", "query": "check"},
            "delete_note": {"namespace": "n", "ident": {"$from": "add_note.id"}},
            "journal_session": {"name": "login", "goal": "Ship the login page"},
            "journal_log": {"type": "decision", "text": "Sign tokens with RS256"},
            "journal_todo": {"title": "Rotate the signing key"},
            "journal_remember": {"key": "tests", "text": "pytest -q"},
            "journal_learn": {"text": "Pin the clock", "when": "testing expiry"},
            "journal_outcome": {"result": "success", "refs": [{"$from": "journal_learn.ref"}]},
            "journal_save": {"name": "spec", "text": "Tokens expire after an hour"},
            "journal_search": {"query": "RS256"},
            "journal_read": {"ref": "spec"},
            "journal_list": {"kind": "todo"},
            "journal_forget": {"ref": "tests"},
            "journal_resume": {},
            # After the digest, which says whether a rule came from an agent, and so differs by the way in.
            "journal_rule": {"text": "Never push to main", "commands": ["git push"]},
        }.items()
    ]


def substituted(value, named):
    if isinstance(value, list):
        return [substituted(item, named) for item in value]
    if not isinstance(value, dict):
        return value
    if "$from" in value:
        name, key = value["$from"].split(".")
        return named[name][key]
    return {key: substituted(item, named) for key, item in value.items()}


def comparable(call, result):
    """Without what differs from run to run: refs, times, the file's size, and scores that favour the recent."""
    text = json.dumps(result["text"] if call["tool"] == "journal_resume" and type(result) is dict else result)
    text = re.sub(r"\b[setfldnr]-[0-9a-z]{4,10}\b|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b\d{13}\b", "*", text)
    text = re.sub(r'"(db_size_bytes|score)": [\d.e-]+', r'"\1"', text)
    return call["tool"], re.sub(r"\d\.\d{10,}", lambda number: f"{float(number[0]):.9g}", text)


def test_every_tool_gives_equal_results_in_python_a_request_and_mcp(tmp_path):
    calls = script(tmp_path / "store")
    assert {call["tool"] for call in calls} == {name for each in tools.TOOLSETS for name in tools.toolset(each)}

    async def one_by_one(ask):
        named, results = {}, []
        for call in calls:
            results.append(await ask(call["tool"], substituted(call["args"], named)))
            named[call.get("as")] = results[-1]
        return list(map(comparable, calls, results))

    async def in_python():
        async def ask(tool, args):
            return j.call(tool, args)

        with Journal(tmp_path / "python.db", project=recorded.PROJECT) as j:
            return await one_by_one(ask)

    async def over_mcp():
        async def ask(tool, args):
            return content(await client.call_tool(tool, args))

        async with mcp_client("--db", tmp_path / "mcp.db", "--project", recorded.PROJECT, "--tools", "all") as client:
            return await one_by_one(ask)

    expected = asyncio.run(in_python())
    request = {"database": str(tmp_path / "request.db"), "project": recorded.PROJECT, "calls": calls}
    assert list(map(comparable, calls, journal.run(request)["results"])) == expected
    assert asyncio.run(over_mcp()) == expected


SAMPLES = [None, True, 0, 1, 2.0, 0.5, -1, 50, 51, 100, 101, 200, 1000, 1001, 5_000_001, "3", "true", "a", {"a": 1}]
SAMPLES += [[], ["a"], ["a", "b"], [1], [None], [["a"]]]


@pytest.mark.parametrize("toolset", tools.TOOLSETS)
def test_the_validator_agrees_with_the_listed_schemas(toolset):
    """All that a schema allows is taken unchanged. Anything else is refused, or converted into what it allows."""
    validator = pytest.importorskip("jsonschema").Draft202012Validator
    for tool in tools.toolset(toolset).values():
        schema = tool.listing()["inputSchema"]
        validator.check_schema(schema)
        for name, described in schema["properties"].items():
            allows = validator(described).is_valid
            choices = described.get("enum") or [[choice] for choice in described.get("items", {}).get("enum", ())]
            for value in SAMPLES + choices:
                case = (tool.name, name, value)
                try:
                    taken = tool.parameters[name].convert(value)
                except JournalError:
                    assert not allows(value), case
                    continue
                if allows(value):
                    assert taken == value, case
                else:
                    assert toolset != "memory", case
                    assert taken is None or allows(taken), case
