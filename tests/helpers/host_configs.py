"""Reads and runs the hooks that stand in hosts' config files."""

import json
import subprocess
from pathlib import Path

from support import command

HOOK_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "copilot": ".github/hooks/journal.json",
}
LOCAL_HOOKS = ".claude/settings.local.json"


def hook_file(host):
    """Return the user's file of hooks. HOOK_FILES has the project's."""
    return Path.home() / HOOK_FILES[host].replace(".github", ".copilot")


def problems(db):
    """Return what `journal doctor` has against the registrations."""
    checks = json.loads(command("doctor", "--db", db, "--json").stdout)["checks"]
    (check,) = [check for check in checks if check["name"] == "setup"]
    assert check["status"] == ("warning" if check["details"] else "ok")
    return [line for line in check["details"] if "'mcp' extra" not in line]


def hooks_of(host, *, shared=False):
    """Return the hook of each event in the user's file, or in the project's."""
    events = json.loads((Path(HOOK_FILES[host]) if shared else hook_file(host)).read_text(encoding="utf-8"))["hooks"]
    return {event: entry.get("hooks", [entry])[0] for event, (entry,) in events.items()}


def start_event(host, session="one"):
    name = "sessionStart" if host == "cursor" else "SessionStart"
    return {"hook_event_name": name, "session_id": session, "cwd": str(Path.cwd())}


def run_hook(line, event, **options):
    return subprocess.run(line, shell=True, input=json.dumps(event), capture_output=True, text=True, **options)
