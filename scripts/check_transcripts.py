"""Counts the prompts, commands, patches and plans of real transcripts, and compares that with what the journal keeps.

Usage: python scripts/check_transcripts.py FOLDER

It reads the gzipped transcripts of Claude Code, Codex and Gemini CLI under FOLDER with code of its own, which shares
nothing with the readers, and imports each into an empty journal. What the journal is not meant to keep is counted
apart, under its reason. It prints each file whose counts differ, and the totals.
"""

import gzip
import json
import re
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from journal import Journal

KINDS = ("prompts", "commands", "patches", "plans")
NOT_TYPED = (
    "<command-name>",
    "<local-command",
    "<task-notif",
    "<bash-",
    "[Request interrupted",
    "This session is being",
)


def entries_in(path):
    text = gzip.decompress(path.read_bytes()).decode()
    for line in [text] if path.name.endswith(".json.gz") else text.split("\n"):
        with suppress(ValueError):
            yield json.loads(line)


def text_in(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def patch(paths, folder):
    """Name a patch that was applied, by whether it lies in the repository or in a worktree within it."""
    top = re.split(r"/\.(?:claude/)?worktrees/", folder)[0] + "/"
    inside = [path for path in paths if (path.startswith(top) or not path.startswith("/")) and "/.git/" not in path]
    return "patches" if inside else "patches outside the project"


def count_claude(entries):
    entries = [entry for entry in entries if "message" in entry and not entry.get("isSidechain")]
    blocks = [
        (e, block) for e in entries if isinstance(e["message"]["content"], list) for block in e["message"]["content"]
    ]
    results = {block["tool_use_id"]: block for _, block in blocks if block["type"] == "tool_result"}
    within = {entry["uuid"] for entry, block in blocks if block["type"] == "tool_result"}
    has_list = any(block.get("name") in ("TodoWrite", "TaskCreate") for _, block in blocks)
    yield from ["plans"] * has_list  # a conversation has one list of steps, however often it changes
    parents = set()
    for entry in entries:
        text = text_in(entry["message"]["content"]).strip()
        if entry["type"] != "user" or not text or entry.get("isMeta"):
            continue
        if entry["uuid"] in within:
            yield "prompts within a turn, which are its steps"
        elif text.startswith("<command-name>/goal") or not text.startswith(NOT_TYPED):
            yield "prompts taken back" if entry["parentUuid"] in parents else "prompts"
            parents.add(entry["parentUuid"])
    for call in (block for _, block in blocks if block["type"] == "tool_use"):
        result, given = results.get(call["id"]), call["input"]
        said, has_failed = text_in(result and result.get("content")), not result or result.get("is_error")
        if call["name"] == "ExitPlanMode":
            yield "plans"
        elif call["name"] in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
            yield "patches that failed" if has_failed else patch([given["file_path"]], entries[0]["cwd"])
        elif call["name"] in ("Bash", "Monitor"):
            if has_failed and (not said.startswith("Exit code") or "[Request interrupted" in said):
                yield "commands refused or interrupted"
            elif call["name"] == "Monitor" or re.match(r"Command .{0,80}background", said):
                yield "commands left running"
            else:
                yield "commands"


def count_codex(entries):
    items = [entry["payload"] for entry in entries]
    if isinstance(items[0]["source"], dict):
        yield "files of subagents"
        return
    outputs = {
        item["call_id"]: text_in(item["output"]) for item in items if item.get("type", "").endswith("call_output")
    }
    polls = [item for item in items if item.get("name") == "write_stdin"]
    ended = {
        str(json.loads(poll["arguments"])["session_id"])
        for poll in polls
        if "Process exited" in outputs.get(poll["call_id"], "")
    }
    yield from ["plans"] * any(item.get("name") == "update_plan" for item in items)
    said_in_turn = set()
    for item in items:
        kind, said = item.get("name") or item.get("type"), outputs.get(item.get("call_id"), "")
        header = said.partition("\nOutput:")[0]
        if kind == "task_complete":
            said_in_turn.clear()
        elif kind == "user_message":
            yield "prompts that the host wrote twice" if item["message"] in said_in_turn else "prompts"
            said_in_turn.add(item["message"])
        elif kind == "exec_command":
            running = re.search(r"Process running with session ID (\d+)", header)
            if running and running[1] not in ended:
                yield "commands left running"
            else:
                yield "commands" if running or "Process exited" in header else "commands refused or interrupted"
        elif kind == "exec":
            # A loop runs one call for each of a list of pairs.
            pairs = re.findall(r'(?m)^ *\["\w+", ?["{]', item["input"])
            yield from ["commands"] * (len(pairs) or item["input"].count("tools.exec_command("))
        elif kind == "apply_patch":
            paths = re.findall(r"\*\*\* \w+ File: (.*)", item["input"])
            yield patch(paths, items[0]["cwd"]) if "Success. " in said else "patches that failed"
        elif kind == "patch_apply_end" and item["call_id"] not in outputs:
            yield patch(item["changes"], items[0]["cwd"]) if item["success"] else "patches that failed"


def count_gemini(entries):
    for message in entries[0]["messages"]:
        yield from ["prompts"] * (message["type"] == "user" and not message["content"].startswith("System:"))
        for call in message.get("toolCalls", ()):
            if call["name"] == "run_shell_command":
                yield "commands refused or interrupted" if call["status"] == "cancelled" else "commands"
            elif call["name"] in ("write_file", "replace"):
                yield "patches" if call["status"] == "success" else "patches that failed"


def count_kept(path):
    with Journal(":memory:") as journal:
        journal.import_from(path)
        for turn in (turn for one in journal.conversations(scope="all") for turn in one.exchanges):
            yield from ["prompts"] * bool(turn.request)
            ran = {step.at for step in turn.steps if step.kind == "run"}
            for step in turn.steps:
                if step.kind != "edit" or step.at not in ran:  # the files that a command writes are no patch
                    yield {"run": "commands", "edit": "patches", "plan": "plans"}.get(step.kind)


def main(folder):
    own, kept, agreeing = Counter(), Counter(), 0
    paths = sorted(Path(folder).rglob("*.json*.gz"))
    for path in paths:
        count = {"rollout": count_codex, "session": count_gemini}.get(path.name.partition("-")[0], count_claude)
        here, there = Counter(count(list(entries_in(path)))), Counter(count_kept(path))
        differing = [f"{kind} {here[kind]} here, {there[kind]} kept" for kind in KINDS if here[kind] != there[kind]]
        if differing:
            print(f"{path.relative_to(folder)}: {'; '.join(differing)}")
        own, kept, agreeing = own + here, kept + there, agreeing + (not differing)
    for kind, number in sorted(own.items()):
        print(f"{number:6} {kind}" + f", of which the journal has {kept[kind]}" * (kind in KINDS))
    print(f"{agreeing} of {len(paths)} files agree")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
