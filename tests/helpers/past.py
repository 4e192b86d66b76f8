"""Writes transcripts where their hosts keep them, and reads back what the journal made of them."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 1, 5, 9, tzinfo=UTC)


def stamp(minute):
    return (START + timedelta(minutes=minute)).isoformat()


def append(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)
    return path


class Claude:
    """A transcript of Claude Code, in which each line takes a minute."""

    def __init__(self, session="one", folder=None, minute=0, **fields):
        self.path = Path.home() / ".claude/projects/any" / f"{session}.jsonl"
        self.fields = {"sessionId": session, "cwd": str(folder or os.getcwd()), "gitBranch": "main", **fields}
        self.minute = minute

    def write(self, kind, content, **more):
        self.minute += 1
        ident = f"{self.fields['sessionId']}-{self.minute}"
        entry = {"type": kind, "uuid": ident, "timestamp": stamp(self.minute), "message": {"content": content}}
        append(self.path, entry | self.fields | more)
        return self

    def user(self, text, **more):
        return self.write("user", text, **more)

    def agent(self, text):
        return self.write("assistant", [{"type": "text", "text": text}])

    def turn(self, prompt, answer="Done."):
        return self.user(prompt).agent(answer)

    def call(self, name, **arguments):
        return self.write("assistant", [{"type": "tool_use", "id": "call", "name": name, "input": arguments}])

    def result(self, text="", failed=False):
        return self.user([{"type": "tool_result", "tool_use_id": "call", "content": text, "is_error": failed}])

    def run(self, command, error=None):
        return self.call("Bash", command=command).result(f"Exit code 1\n{error}" if error else "ok", bool(error))

    def edit(self, name):
        return self.call("Edit", file_path=os.path.join(self.fields["cwd"], name)).result()


def codex(session, prompt, folder=None, home=None, **meta):
    payloads = [
        ("session_meta", {"id": session, "cwd": str(folder or os.getcwd()), "source": "cli", **meta}),
        ("event_msg", {"type": "user_message", "message": prompt}),
        ("event_msg", {"type": "task_complete", "last_agent_message": "Done."}),
    ]
    path = (home or Path.home() / ".codex") / "sessions/2026/01/05" / f"rollout-{session}.jsonl"
    return append(path, *({"timestamp": stamp(0), "type": kind, "payload": payload} for kind, payload in payloads))


def stored(j, event_type="exchange", scope="auto"):
    """Return the events of a type, oldest first."""
    return list(j.iter_records("event", type=event_type, scope=scope))[::-1]


def texts(j, event_type="exchange"):
    return [record.text for record in stored(j, event_type)]


def prompts(j):
    return [text.partition("\n")[0].removeprefix("User: ") for text in texts(j)]
