"""A stand-in tool's delete erases."""

import asyncio
import json

from support import command, mcp_call, mcp_client

from journal import run
from journal.storage.database import Database


def has_bytes(db, word):
    return any(word.encode() in path.read_bytes() for path in db.parent.glob(f"{db.name}*") if path.is_file())


def test_each_delete_leaves_no_byte_and_the_name_can_be_used_again(db):
    async def steps():
        async with mcp_client("--db", db, "--tools", "all") as client:
            for _ in range(2):
                await mcp_call(client, "db_memory_set", key="k", value="zebrafact")
                await mcp_call(client, "db_entry_save", id="e", text="zebraentry")
                todo = await mcp_call(client, "db_todo_add", title="zebratodo")
                note = await mcp_call(client, "add_note", namespace="n", title="t", body="zebranote")
                lesson = await mcp_call(client, "memory_write", content="zebralesson", appliesWhen="always")
                for word, tool, arguments in [
                    ("zebrafact", "db_memory_delete", {"key": "k"}),
                    ("zebraentry", "db_entry_delete", {"id": "e"}),
                    ("zebratodo", "db_todo_delete", todo),
                    ("zebranote", "delete_note", {"namespace": "n", **note}),
                    ("zebralesson", "memory_delete", {"id": lesson["id"], "hard": True}),
                ]:
                    assert has_bytes(db, word)
                    assert not (await client.call_tool(tool, arguments)).is_error
                    assert not has_bytes(db, word)

    asyncio.run(steps())


def test_a_requests_deletes_cost_one_rewrite(db, monkeypatch):
    def request(tool, count, **more):
        return {"calls": [{"tool": tool, "args": {"key": f"k{number}", **more}} for number in range(count)]}

    assert command("--db", db, "-", stdin=json.dumps(request("db_memory_set", 21, value="zebra"))).returncode == 0
    steps, maintenance = [], Database.maintenance
    monkeypatch.setattr(Database, "maintenance", lambda *given: steps.append(1) or maintenance(*given))
    run(request("db_memory_delete", 1), database=db)
    for_one = len(steps)
    run(request("db_memory_delete", 21), database=db)
    assert len(steps) == 2 * for_one > 0 and not has_bytes(db, "zebra")


def test_deleting_a_successor_revives_nothing(j):
    old, new = (j.call("memory_write", {"content": text, "appliesWhen": "always"})["id"] for text in ("Old", "New"))
    j.call("memory_invalidate", {"id": old, "supersededBy": new, "reason": "wrong"})
    j.call("memory_delete", {"id": new, "hard": True})
    assert j.call("memory_get", {"id": old})["status"] == "superseded"
