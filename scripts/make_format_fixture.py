"""Writes tests/fixtures/format-N.db, a small journal with every kind of record, and its export beside it.

Run it once for each new format. The fixture of a released format is never written again.
"""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))
sys.modules["brotli"] = None  # zlib, so that the fixture opens with no extra

from journal import tools
from journal.context import Context
from journal.operations import importing
from journal.records import lookup, projects, store
from journal.records.model import Record
from journal.storage import schema
from journal.sync import export

BUILD_LOG = "".join(f"step {number:04}: compiled, café ☕\n" for number in range(2400)) + "linker gave up on libzebra\n"


def transcript() -> str:
    """Return a conversation of Claude Code in which a test fails, is mended, and fails again."""

    def call(name: str, error: str = "", **arguments: object) -> list[tuple[str, object]]:
        result = {"type": "tool_result", "tool_use_id": "call", "content": error or "ok", "is_error": bool(error)}
        return [
            ("assistant", [{"type": "tool_use", "id": "call", "name": name, "input": arguments}]),
            ("user", [result]),
        ]

    entries = [
        ("user", "Rotate the signing keys, and always run the linter before you push"),
        ("assistant", [{"type": "text", "text": "I will run the tests first."}]),
        *call("TodoWrite", todos=[{"content": "Publish the public key", "status": "pending"}]),
        *call("Bash", "Exit code 1\nE   sqlite3.OperationalError: no such table: keys", command="pytest -q"),
        *call("Edit", file_path="/shop/src/keys.py"),
        *call("Bash", command="pytest -q"),
        *call("Bash", "Exit code 1\nsrc/keys.py:3: error: Name kid is not defined", command="mypy src"),
        ("assistant", [{"type": "text", "text": "The keys are rotated. Shall I mend the types?"}]),
    ]
    origin = {"sessionId": "keys", "cwd": "/shop", "gitBranch": "main"}
    lines = (
        {"type": kind, "uuid": str(n), "timestamp": f"2026-01-05T07:{n:02}:00Z", "message": {"content": said}} | origin
        for n, (kind, said) in enumerate(entries)
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def fill(ctx: Context) -> None:
    def call(tool: str, **arguments: object) -> str:
        return tools.find(tool).call(ctx, arguments).get("ref")

    call("journal_session", name="auth", goal="Move sign-in to tokens")
    first = call("journal_log", type="decision", text="Sign tokens with HS256", tags=["auth"])
    call("journal_log", type="decision", text="Sign with RS256: partners must verify", replaces=first)
    call("journal_log", type="failure", text="Caching keys broke rotation", files=["src/keys.py"], author="agent")
    call("journal_forget", ref=call("journal_log", text="A forgotten remark"))
    call("journal_forget", ref=call("journal_log", text="A purged remark"), purge=True)
    keys = call("journal_todo", title="Generate the key pair", priority=80)
    call("journal_todo", title="Publish the public key", details="At /keys", after=[keys])
    call("journal_todo", claim=True)
    call("journal_remember", key="test command", text="make test")
    call("journal_remember", key="test command", text="pytest -q")
    call("journal_remember", key="editor", text="vim", scope="global")
    lesson = call("journal_learn", text="Rotate keys before they expire", when="deploying", scope="project")
    for result in ("success", "success", "failure"):
        call("journal_outcome", result=result, refs=[lesson])
    call("journal_save", name="build log", text="not built yet")
    call("journal_save", name="build log", text=BUILD_LOG, title="Nightly build")
    call("add_note", namespace="team", title="Standup", body="Weekdays at nine")
    call("journal_rule", text="Test before a release", commands=["make release"], requires=["pytest"])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "keys.jsonl")).write_text(transcript())
        importing.import_from(ctx, str(path))
    with ctx.db.write():
        ctx.db.execute("DELETE FROM bookmarks")  # they name this machine's folders
        turn = lookup.first(ctx, "WHERE type = 'exchange'")
    call("journal_rule", text="Run the linter before you push", commands=["git push"], evidence=[turn.ref])
    call("memory_tune", high_threshold=0.8, low_threshold=0.25)
    with ctx.db.write():
        projects.add_locator(ctx.db, ctx.project, "url", "example.com/acme/shop")
        noted = Record("event", ctx.project, ctx.project, "Edited src/keys.py", name="edits", status="active")
        store.add_alias(ctx, store.create(ctx, noted._replace(type="note", automatic=1)), "tracker-7")
        tools.find("journal_remember").call(ctx.for_project("blog"), {"key": "test command", "text": "npm test"})


def main() -> None:
    path = ROOT / "tests" / "fixtures" / f"format-{len(schema.MIGRATIONS)}.db"
    if path.exists():
        sys.exit(f"{path} exists. Delete it first, and only if its format was never released.")
    with closing(Context(":memory:", project="shop", folder="/shop", clock="2026-01-05T09:00:00Z", seed=1)) as ctx:
        fill(ctx)
        with ctx.db.maintenance() as connection:
            connection.execute("VACUUM")
        ctx.db.copy_to(str(path))
        with ctx.db.read():
            path.with_suffix(".jsonl").write_bytes(b"".join(export.lines(ctx)))


if __name__ == "__main__":
    main()
