"""Drives the real server through the SDK's client, across a restart.

    python scripts/mcp_smoke.py [COMMAND ...]

COMMAND starts the server, and defaults to this checkout's. The journal is a temporary one, named by JOURNAL_DB.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        sys.exit(f"{tool} failed: {result.content[0].text}")
    return result.content[0].text


async def smoke(server):
    async with Client(server) as client:
        print(f"{len((await client.list_tools()).tools)} tools, protocol {client.protocol_version}")
        await call(client, "journal_session", name="tokens", goal="Move signing to RS256")
        decision = json.loads(await call(client, "journal_log", type="decision", text="Publish the keys as JWKS"))
        await call(client, "journal_todo", title="Rotate the keys")
    async with Client(server) as client:
        digest = await call(client, "journal_resume")
        found = await call(client, "journal_search", query="how do we publish keys?")
    print(digest)
    for expected in ("Move signing to RS256", "Publish the keys as JWKS", "Rotate the keys"):
        if expected not in digest:
            sys.exit(f"after the restart, the digest lacks: {expected}")
    if json.loads(found)["results"][0]["ref"] != decision["ref"]:
        sys.exit(f"after the restart, search missed the decision: {found}")
    print("ok")


def main():
    command = sys.argv[1:] or [sys.executable, "-m", "journal.server"]
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "JOURNAL_DB": str(Path(folder, "journal.db"))}
        if not sys.argv[1:]:
            env["PYTHONPATH"] = str(Path(__file__).resolve().parent.parent)
        asyncio.run(smoke(StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=folder)))


if __name__ == "__main__":
    main()
