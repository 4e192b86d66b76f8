"""Times whole hook processes against `python -c "import sqlite3, json"`, taking turns so that both see the same load.

Usage: python scripts/benchmarks/bench_hooks.py [EVENTS [RUNS]]
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT

import journal

COMMAND = {"tool_name": "Bash", "tool_input": {"command": "make check"}}
CASES = {
    "go-ahead": {"hook_event_name": "UserPromptSubmit", "prompt": "ok, continue"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Add a retry to the word7 word19 webhook handler"},
    "edit": {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}},
    "failed command": {"hook_event_name": "PostToolUseFailure", **COMMAND, "error": "KeyError: 'word7' in word19"},
    "passed command": {"hook_event_name": "PostToolUse", **COMMAND, "tool_input": {"command": "make docs"}},
    "stop": {"hook_event_name": "Stop", "last_assistant_message": "The retry is in."},
    "start": {"hook_event_name": "SessionStart", "source": "startup"},
}


def fill(database, events):
    chance = random.Random(1)
    calls = []
    for number in range(events):
        text = " ".join(f"word{int(chance.paretovariate(0.4)) % 5000}" for _ in range(20))
        calls.append({"tool": "journal_log", "args": {"text": text, "type": "note" if number % 20 else "decision"}})
    for number in range(30):
        calls.append({"tool": "journal_learn", "args": {"text": f"word{3 * number} first", "when": f"word{number}"}})
    calls.append({"tool": "journal_log", "args": {"text": "word7 is done; next is word19", "type": "checkpoint"}})
    journal.run({"database": database, "project": "shop", "calls": calls})


def milliseconds(command, stdin, environment):
    start = time.perf_counter()
    subprocess.run(command, input=stdin, stdout=subprocess.DEVNULL, env=environment, check=True)
    return (time.perf_counter() - start) * 1000


def main(events=5000, runs=21):
    with tempfile.TemporaryDirectory() as folder:
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run([*git, "init", "-q"], check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
        database = os.path.join(folder, ".git", "journal.db")
        fill(database, events)
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "PYTHONPATH": str(ROOT)}
        bare = [sys.executable, "-c", "import sqlite3, json"]
        hook = [sys.executable, "-P", "-m", "journal", "hook", "claude", "--db", database, "--project", "shop"]
        for name, event in CASES.items():
            stdin = json.dumps({**event, "session_id": "one", "cwd": folder}).encode()
            pairs = [[milliseconds(command, stdin, environment) for command in (bare, hook)] for _ in range(runs)]
            base, whole = map(statistics.median, zip(*pairs, strict=True))
            print(f"{name:15} {whole:6.1f} ms against {base:5.1f} ms: {whole / base:.1f} times")
        if os.path.exists(database + "-hooks.log"):
            sys.exit(Path(database + "-hooks.log").read_text())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
