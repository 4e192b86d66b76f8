"""Has real hosts write the same conversation for tests/fixtures/hosts, against a scripted model.

Usage: python scripts/make_host_fixtures.py FOLDER [HOST ...]

It needs what check_hosts.py needs, and installs the CLIs into FOLDER. A fixture holds the host's files one after the
other, each below its path from the home folder. A database is there as SQL.
"""

import json
import platform
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from host_trial import CLIS, ROOT, Trial, save
from scripted_model import codex_step, model, start_loopback

CLIS |= {
    "pi": ("@earendil-works/pi-coding-agent", ".bin/pi"),
    "cline": ("cline@latest", "@cline/cli-linux-*/bin/cline"),
}
FILES = {
    "claude": [".claude/projects/*/*.jsonl"],
    "codex": [".codex/sessions/**/*.jsonl"],
    "gemini": [".gemini/tmp/*/chats/*.jsonl", ".gemini/tmp/*/.project_root"],
    "copilot": [f".copilot/session-state/*/{name}" for name in ("events.jsonl", "workspace.yaml", "session.db")],
    "opencode": [".local/share/opencode/opencode.db"],
    "pi": [".pi/agent/sessions/*/*.jsonl"],
    "cline": [".cline/data/sessions/*/*.messages.json", ".cline/data/sessions/*/*_?????.json"],
}
TABLES = ("session", "message", "part", "credential", "todos")
TURNS = (("Add a retry", "The retry is in."), ("What is next?", "The backoff is next."))
TITLE, REMARK, COMMAND = "Webhook retries", "I will run the check first.", "sh check.sh"
CHECK = "test -e retry.py || { echo 'error: the retry is missing' >&2; exit 3; }\n"
TODOS = (
    "INSERT INTO todos (id, title, status) VALUES ('a', 'Add the retry', 'done'), ('b', 'Add the backoff', 'pending')"
)
# What is long is the host's own prompts and lists of tools, which no reader needs.
MAX_WORDS, MAX_ITEMS = 8, 3


def steps(host, file):
    """Return calls that run the check, write the file, run the check again, and note a plan where a tool does that."""
    shell = {"command": COMMAND, "description": "Check"}
    plan = [("Add the retry", "completed"), ("Add the backoff", "pending")]
    todos = [{"content": text, "status": status, "priority": "high"} for text, status in plan]
    patch = "*** Begin Patch\n*** Add File: retry.py\n+retry = 3\n*** End Patch\n"
    run, write, *more = {
        "claude": [("Bash", shell), ("Write", {"file_path": file, "content": "3"})],
        "codex": [codex_step("exec_command", {"cmd": COMMAND}), codex_step("apply_patch", patch)],
        "gemini": [("run_shell_command", shell), ("write_file", {"file_path": file, "content": "3"})],
        "copilot": [
            ("bash", shell),
            ("create", {"path": file, "file_text": "3"}),
            ("sql", {"description": "Plan", "query": TODOS}),
        ],
        "opencode": [("bash", shell), ("write", {"filePath": file, "content": "3"}), ("todowrite", {"todos": todos})],
        "pi": [("bash", {"command": COMMAND}), ("write", {"path": file, "content": "3"})],
        "cline": [("run_commands", {"commands": [COMMAND]}), ("editor", {"path": file, "new_text": "3"})],
    }[host]
    return [(*run, REMARK), write, run, *more]


def ask(trial, prompt, address, is_first):
    if trial.host == "pi":
        provider = {
            "baseUrl": f"{address}/v1",
            "api": "openai-completions",
            "apiKey": "unused",
            "models": [{"id": "m"}],
        }
        save(trial.home / ".pi/agent/models.json", {"providers": {"scripted": provider}})
        trial.cli("--offline", "--model", "scripted/m", *(["--name", TITLE] if is_first else ["-c"]), "-p", prompt)
    elif trial.host == "cline":
        trial.cli("auth", "-p", "openai-compatible", "-k", "unused", "-m", "m", "-b", f"{address}/v1")
        if is_first:
            trial.cli("--act", prompt)
            return
        (folder,) = trial.home.glob(".cline/data/sessions/*")
        with trial.terminal(trial.program, "--id", folder.name) as terminal:  # it resumes in no other way
            terminal.wait(TURNS[0][1])
            terminal.press("", "", prompt, "\r")
            terminal.wait(lambda: any(TURNS[1][1] in file.read_text() for file in folder.glob("*.messages.json")))
    elif trial.host == "codex":
        with trial.served(address):
            trial.cli("exec", *([] if is_first else ["resume", "--last"]), prompt)
    else:
        first, later = {
            "claude": (["--allowedTools", "Bash,Write", "--permission-mode", "default"], ["--continue"]),
            "gemini": (["-m", "scripted", "--yolo"], ["-m", "scripted", "--resume", "latest"]),
            "copilot": (["--name", TITLE], ["--continue"]),
            "opencode": (["--title", TITLE], ["--continue"]),
        }[trial.host]
        trial.ask(prompt, address, *(first if is_first else later))


def shortened(value):
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        is_messages = all(isinstance(item, dict) and "role" in item for item in value)
        return [shortened(item) for item in value] if is_messages or len(value) <= MAX_ITEMS else []
    if isinstance(value, str) and len(value.split()) > MAX_WORDS and not re.search("retry|sh check", value[:400]):
        mode = re.search(r"running in non-interactive mode", value)
        return mode[0] if mode else "".join(re.findall(r"^\s*<[\w-]+>|</[\w-]+>\s*$", value)) or "…"
    return value


def content_of(file):
    if file.suffix == ".db":
        with closing(sqlite3.connect(file)) as database:
            wanted = rf"""(?:CREATE TABLE|INSERT INTO) [`"]?(?:{"|".join(TABLES)})\b"""
            return "".join(f"{line}\n" for line in database.iterdump() if re.match(wanted, line))
    text = file.read_text()
    if file.suffix not in (".json", ".jsonl"):
        return text.rstrip("\n") + "\n"
    entries = map(json.loads, text.splitlines() if file.suffix == ".jsonl" else [text])
    return "".join(json.dumps(shortened(entry), ensure_ascii=False, separators=(",", ":")) + "\n" for entry in entries)


def record(folder, host):
    trial = Trial(folder, host)
    save(trial.project / "check.sh", CHECK)
    save(trial.home / ".codex/config.toml", "")
    save(trial.home / ".codex/hooks.json", {"hooks": {}})
    for place, (prompt, answer) in enumerate(TURNS):
        with model([] if place else steps(host, str(trial.project / "retry.py")), answer) as (address, _):
            ask(trial, prompt, address, not place)
    files = [file for pattern in FILES[host] for file in sorted(trial.home.glob(pattern))]
    text = "".join(f"==> {file.relative_to(trial.home)} <==\n{content_of(file)}" for file in files)
    # The home folder is in paths, in URLs, in SQL and in folders' names.
    words = re.findall("[A-Za-z0-9]+", str(trial.home))
    home = r"(?:%2[07]|&apos;|[\W_])+".join(words)
    text = re.sub(home, lambda found: "home/dev" if "/" in found[0] else "home-dev", text)
    text = text.replace(str(folder), "/opt").replace(platform.release(), "6.0")
    (ROOT / "tests/fixtures/hosts" / f"{host}.txt").write_text(text)
    print(f"{host} {trial.cli('--version').splitlines()[0]}: {len(files)} files, {len(text)} characters")


def main(folder, *names):
    folder = Path(folder).resolve()
    if names[:1] == ("--offline",):
        start_loopback()
        for host in names[1:]:
            record(folder, host)
        return 0
    for host in names or FILES:
        if not (folder / host / "node_modules").exists():
            subprocess.run(["npm", "install", "--prefix", folder / host, "--ignore-scripts", CLIS[host][0]], check=True)
    # With processes of its own, no server that a host starts outlives the run.
    apart = ["unshare", "-rnpf", "--mount-proc"]
    return subprocess.run([*apart, sys.executable, __file__, folder, "--offline", *(names or FILES)]).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
