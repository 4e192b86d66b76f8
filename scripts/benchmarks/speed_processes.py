"""The parts of bench_speed.py that start processes: requests, the MCP server, and memory (Linux only)."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from common import ROOT
from speed_data import PROJECT

JOURNAL = [sys.executable, "-m", "journal"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT), "JOURNAL_PROJECT": PROJECT}
EMPTY_SERVER = """
import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return types.ListToolsResult(tools=[])

async def call_tool(context, params):
    return types.CallToolResult(content=[types.TextContent(type="text", text="{}")])

async def main():
    server = Server("empty", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""


def _run(command, stdin=""):
    start = perf_counter()
    subprocess.run(command, input=stdin.encode(), env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
    return perf_counter() - start


def requests(corpus, path):
    """Yield (name, baseline, seconds) for one-call requests. The baseline is `python -c "import sqlite3, json"`."""
    for tool, arguments in (
        ("journal_log", [{"text": text} for text in corpus.texts(31)]),
        ("journal_read", [{"ref": "fact-0"}] * 31),
        ("journal_resume", [{}] * 31),
        ("journal_search", [{"query": query} for query in corpus.queries[::7]]),
    ):
        pairs = [
            (
                _run([sys.executable, "-c", "import sqlite3, json"]),
                _run([*JOURNAL, "--db", path], json.dumps({"tool": tool, "args": args})),
            )
            for args in arguments
        ]
        yield f"a request of one {tool}", *map(median, zip(*pairs, strict=True))


def _converse(command):
    """Return the time from start to the tools' list, and the median time of a call that reads one fact."""
    start = perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENVIRONMENT, text=True
    ) as process:

        def send(method, params, answered=True):
            sent = perf_counter()
            message = {"jsonrpc": "2.0", "method": method, "params": params, **({"id": 1} if answered else {})}
            print(json.dumps(message), file=process.stdin, flush=True)
            if answered and json.loads(process.stdout.readline())["result"].get("isError"):
                sys.exit(f"{method} failed")
            return perf_counter() - sent

        client = {"name": "bench", "version": "1"}
        send("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        send("notifications/initialized", {}, answered=False)
        send("tools/list", {})
        started = perf_counter() - start
        call = median(send("tools/call", {"name": "journal_read", "arguments": {"ref": "fact-0"}}) for _ in range(300))
        process.stdin.close()
    return started, call


def server(path):
    """Yield (name, baseline, seconds) for the MCP server. The baseline is an empty server on the same SDK."""
    rounds = [
        (*_converse([sys.executable, "-c", EMPTY_SERVER]), *_converse([*JOURNAL, "serve", "--db", path]))
        for _ in range(7)
    ]
    their_start, their_call, our_start, our_call = map(median, zip(*rounds, strict=True))
    yield "MCP, start to tools/list", their_start, our_start
    yield "MCP, a call that reads a fact", their_call, our_call


def _peak(command, stdin=None):
    """Run the command, and return its peak memory in MB and its seconds."""
    start, peak = perf_counter(), 0
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, env=ENVIRONMENT) as process:
        while process.poll() is None:
            with suppress(OSError, TypeError):  # it has just ended
                peak = max(
                    peak, int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
                )
            sleep(0.005)
    if process.returncode:
        sys.exit(f"{command} failed")
    return peak / 1000, perf_counter() - start


def memory(corpus, path, scratch):
    calls = [{"tool": "journal_search", "args": {"query": query}} for query in corpus.queries] + [
        {"tool": "journal_resume"}
    ]
    lines, export = scratch / "calls.jsonl", scratch / "export.jsonl"
    lines.write_text("\n".join(map(json.dumps, calls)))
    with lines.open() as stdin:
        yield "every query and a resume", *_peak([*JOURNAL, "--lines", "--db", path], stdin)
    yield "export", *_peak([*JOURNAL, "export", export, "--db", path])
    yield "import", *_peak([*JOURNAL, "import", export, "--db", scratch / "imported.db"])
