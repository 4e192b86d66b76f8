"""Writes tests/fixtures/release-VERSION.db.gz, which a release's own hooks and commands fill, and its export.

    python scripts/make_release_fixture.py CHECKOUT    # a checkout of the release

Run it once for each release. Its fixtures are never written again.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests" / "helpers")]

import earlier


def journal(*arguments: object, stdin: object = None) -> str:
    words = [sys.executable, "-S", "-m", "journal", *map(str, arguments)]  # with no extras, so that it opens with none
    return subprocess.run(words, input=json.dumps(stdin), stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def converse(conversation: str, prompt: str, runs: dict[str, str], answer: str) -> None:
    """Send the hooks one turn. Each run is a command, perhaps with a space after it, and its error."""

    def hook(event: str, **fields: object) -> None:
        journal("hook", "claude", stdin={"hook_event_name": event, "session_id": conversation, "cwd": "/shop"} | fields)

    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt=prompt)
    hook("PostToolUse", tool_name="Edit", tool_input={"file_path": "/shop/prices.py"}, tool_response={})
    for command, error in runs.items():
        call = {"tool_name": "Bash", "tool_input": {"command": command.strip()}}
        if error:
            hook("PostToolUseFailure", **call, error=f"Exit code 1\n{error}")
        else:
            hook("PostToolUse", **call, tool_response={"stdout": "ok", "stderr": ""})
    hook("Stop", last_assistant_message=answer)
    hook("PostCompact", compact_summary=f"So far: {answer}")
    hook("SessionEnd", reason="exit")


def fill(version: str) -> None:
    journal("session", "prices", "--goal", "Show fresh prices")
    first = journal("log", "--type", "decision", "Cache prices in Redis")
    journal("log", "--type", "decision", "Read prices from Postgres", "--replaces", first)
    journal("log", "--type", "error", "The sale job timed out, written by hand")
    journal("log", "--type", "checkpoint", "The cache is gone. Next: load test")
    journal("todo", "add", "Load test", "--after", journal("todo", "add", "Add an index"))
    journal("remember", "test command", "make test")
    journal("remember", "test command", "pytest -q")
    journal("outcome", "success", journal("learn", "Vacuum after a sale", "--when", "queries are slow"))
    runs = {
        "pytest -q": "E   ModuleNotFoundError: No module named 'psycopg'",
        "pip install psycopg": "",
        "pytest -q ": "",
    }
    converse("first", "Why do customers see old prices?", runs, "The cache kept them, so I dropped it.")
    runs = {"mypy src": "src/prices.py:3: error: Name cache is not defined"}
    converse("second", "Check the types — préférably all", runs, "One name is left. Shall I remove it?")
    if version == "1.0":
        return
    journal("rule", "add", "Ask before pushing", "--command", "git push")
    for path in earlier.transcripts():
        journal("import", path)
    refs = {line.get("text", ""): line.get("ref") for line in map(json.loads, journal("export").splitlines())}
    for words, options in (
        (earlier.PURGED_ERROR, ["--purge"]),
        (earlier.FORGOTTEN_ERROR, []),
        ("A turn to forget", []),
        ("A turn to purge", ["--purge"]),
    ):
        journal("forget", next(ref for text, ref in refs.items() if words in text), *options)
    journal("forget", "--conversation", "claude:gone", "--purge", "--yes")


def main() -> None:
    release = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        os.environ.clear()
        os.environ.update(HOME=home, JOURNAL_DB=f"{home}/j.db", JOURNAL_PROJECT="shop", PYTHONPATH=release)
        version = journal("--version").split()[-1].rpartition(".")[0]
        fill(version)
        journal("backup", "copy.db")
        for ending, data in (("db", Path("copy.db").read_bytes()), ("jsonl", f"{journal('export')}\n".encode())):
            with open(ROOT / "tests" / "fixtures" / f"release-{version}.{ending}.gz", "xb") as file:
                file.write(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    main()
