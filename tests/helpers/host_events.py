"""Sends hooks their hosts' events, in the shapes that the hosts use."""

import io
import json
import os
import sys
import tempfile
from unittest import mock

from journal.__main__ import main


class Host:
    """Runs the real entry point in this process, which keeps long scenarios quick."""

    def __init__(self, name, db, session="one", *arguments):
        self.name, self.db, self.session, self.arguments = name, db, session, arguments

    def event(self, event, **fields):
        return {"hook_event_name": event, "session_id": self.session, "cwd": os.getcwd(), **fields}

    def send(self, event, **fields):
        """Send an event, and return the context that the hook injects, or None."""
        return context_of(self._printed(event, fields), event)

    def reply_to(self, event, **fields):
        """Send an event, and return the hook's whole reply, or None."""
        return json.loads(self._printed(event, fields) or "null")

    def _printed(self, event, fields):
        stdin = io.TextIOWrapper(io.BytesIO(json.dumps(self.event(event, **fields)).encode()))
        stdout = os.dup(1)
        with tempfile.TemporaryFile() as printed, mock.patch.object(sys, "stdin", stdin):
            os.dup2(printed.fileno(), 1)
            try:
                assert main(["hook", self.name, "--db", str(self.db), *self.arguments]) == 0
            finally:
                os.dup2(stdout, 1)
                os.close(stdout)
            printed.seek(0)
            return printed.read()

    def start(self, source="startup", **fields):
        return self.send("sessionStart" if self.name == "cursor" else "SessionStart", source=source, **fields)

    def prompt(self, text, **fields):
        return self.send("BeforeAgent" if self.name == "gemini" else "UserPromptSubmit", prompt=text, **fields)

    def stop(self, answer):
        if self.name == "gemini":
            return self.send("AfterAgent", prompt_response=answer)
        return self.send("Stop", last_assistant_message=answer)

    def edit(self, path):
        if self.name == "codex":
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"
            return self.send("PostToolUse", tool_name="apply_patch", tool_input={"command": patch})
        event, tool = ("AfterTool", "replace") if self.name == "gemini" else ("PostToolUse", "Edit")
        return self.send(event, tool_name=tool, tool_input={"file_path": os.path.abspath(path)}, tool_response={})

    def run(self, command, output="", status=0, **fields):
        fields["tool_input"] = {"command": command}
        if self.name == "gemini":
            footer = f"\nExit Code: {status}" * bool(status) + "\nProcess Group PGID: 4242"
            content = f"<untrusted_context>\nOutput: {output or '(empty)'}{footer}\n</untrusted_context>"
            return self.send(
                "AfterTool", tool_name="run_shell_command", tool_response={"llmContent": content}, **fields
            )
        if self.name == "codex":
            response = f"Wall time: 0.1 seconds\nProcess exited with code {status}\nOutput:\n{output}"
            return self.send("PostToolUse", tool_name="Bash", tool_response=response, **fields)
        if status:
            return self.send("PostToolUseFailure", tool_name="Bash", error=f"Exit code {status}\n{output}", **fields)
        return self.send("PostToolUse", tool_name="Bash", tool_response={"stdout": output, "stderr": ""}, **fields)


def context_of(printed, event):
    """Return the context in a hook's output, or None if it printed nothing."""
    if not printed:
        return None
    reply = json.loads(printed)
    if reply.pop("systemMessage", None) and not reply:
        return None
    if event[0].islower():  # Cursor's
        return reply.get("additional_context")
    assert list(reply) in (["hookSpecificOutput"], ["additionalContext", "hookSpecificOutput"])
    assert reply["hookSpecificOutput"]["hookEventName"] == event
    return reply["hookSpecificOutput"]["additionalContext"]


def captured(j, event_type):
    """Return the automatic events of a type, newest first, each read in full."""
    listed, cursor = [], None
    while True:
        page = j.call("journal_list", {"kind": "event", "type": event_type, "limit": 50, "cursor": cursor})
        listed += [event for event in page["results"] if event.get("automatic") and event["type"] == event_type]
        if not (cursor := page["cursor"]):
            return [j.call("journal_read", {"ref": event["ref"]}) for event in listed]


def log(j, text, event_type="note", **more):
    return j.call("journal_log", {"text": text, "type": event_type, **more})["ref"]


def learn(j, text, when, **more):
    return j.call("journal_learn", {"text": text, "when": when, **more})["ref"]


def runs(j):
    """Return every command of the project's conversations, oldest first."""
    turns = (turn for conversation in j.conversations()[::-1] for turn in conversation.exchanges)
    return [step for turn in turns for step in turn.steps if step.kind == "run"]


def errors(j):
    """Return the lines that stated each failed command's error."""
    return [run.error for run in runs(j) if run.passed is False]
