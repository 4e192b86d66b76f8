"""Reads and runs the hooks that stand in hosts' config files."""

import json
import subprocess
from pathlib import Path

HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/journal.json",
}


def hooks_of(host):
    """Return the hook of each event in the project's file."""
    events = json.loads(Path(HOOK_FILES[host]).read_text(encoding="utf-8"))["hooks"]
    return {event: entry.get("hooks", [entry])[0] for event, (entry,) in events.items()}


def start_event(host, session="one"):
    name = "sessionStart" if host == "cursor" else "SessionStart"
    return {"hook_event_name": name, "session_id": session, "cwd": str(Path.cwd())}


def run_hook(command, event, **options):
    return subprocess.run(command, shell=True, input=json.dumps(event), capture_output=True, text=True, **options)
