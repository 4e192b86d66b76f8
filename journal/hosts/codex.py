"""The Codex CLI."""

import os
import re
from collections.abc import Iterator, Mapping

from journal.hosts.events import Event, Prompt, Remark, Report
from journal.hosts.host import ConfigFiles, HookEvent, Host, home, patched_paths, path, whole_plan
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader, parsed

_MAX_OUTPUT = 50_000
_SHELL_CALLS = ("exec_command", "shell", "shell_command", "container.exec")
_STILL_RUNNING = r"(?m)^Process running with session ID (\d+)"
# In plan mode the plan is the answer.
_ITEMS = {"UserMessage": "user_message", "AgentMessage": "agent_message", "Plan": "agent_message"}
# Its editor extension puts the open files first.
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


class Codex(Host):
    name = "codex"
    programs = ("codex",)
    start_words, resume_words = ("codex", "{}"), ("codex", "resume", "{}")
    next_step = "Restart Codex, and trust the new hooks in /hooks."
    conversation_variable = "CODEX_THREAD_ID"
    expands = ""
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "Stop": "stop",
    }
    shell_tools = ("Bash",)
    edit_tools = ("apply_patch",)
    plan_tools = ("update_plan",)
    reports_status = False
    notices = ("# AGENTS.md instructions",)
    cap_encoding, cap_bytes = "utf-8", 9_000  # it takes 2,500 tokens of four bytes

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder, ".codex") if project_folder else _user_folder()
        return ConfigFiles(path(folder, "config.toml"), path(folder, "hooks.json"))

    def transcript_reader(self, path: str) -> TranscriptReader:
        return _Reader(self)

    def transcript_folders(self) -> list[str]:
        return [path(_user_folder(), name) for name in ("sessions", "archived_sessions")]

    def instruction_places(self, project_folder: str) -> list[str]:
        return [path(project_folder, name) for name in ("AGENTS.md", "AGENTS.override.md")]

    def user_text(self, message: str) -> str:
        return super().user_text(message.rpartition(_AFTER_EDITOR_CONTEXT)[2])

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        return whole_plan(payload.value("tool_input", "plan"), "step")

    def edited_paths(self, payload: Payload) -> list[str]:
        return patched_paths(payload.text("tool_input", "command"))


class _Reader(TranscriptReader):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._running: dict[str, tuple[Payload, str]] = {}  # a command's arguments and output so far, by its session
        self._turn = ""

    @property
    def is_midway(self) -> bool:
        return super().is_midway or bool(self._running)

    def may_matter(self, line: bytes) -> bool:
        return not any(kind in line[:150] for kind in (b'"token_count"', b'"reasoning"', b'"exec_command_end"'))

    def read(self, entry: Payload) -> Iterator[Event]:
        self._timestamp = entry.text("timestamp") or self._timestamp
        item = Payload(fields if isinstance(fields := entry.value("payload"), dict) else {})
        kind = item.text("type") or entry.text("type")
        self._turn = item.text("turn_id") or self._turn
        if kind == "session_meta" and not self.conversation:  # a fork repeats its parent's after its own
            self.conversation, self.folder, self.branch = item.text("id"), item.text("cwd"), item.text("git", "branch")
            self.url, self.commit = item.text("git", "repository_url"), item.text("git", "commit_hash")
            self.is_subagent = isinstance(item.value("source"), dict)
            self.is_one_shot = item.text("source") == "exec"
        elif kind == "turn_context":
            self.folder = item.text("cwd") or self.folder
        elif not self.is_subagent:
            yield from self._item(kind, item)

    def _item(self, kind: str, item: Payload) -> Iterator[Event]:
        text = item.text("message")
        if kind == "item_completed":  # a paginated history has these in place of the two kinds of message
            kind = _ITEMS.get(item.text("item", "type"), "")
            text = text_of(item.value("item", "content")) or item.text("item", "text")
        if kind == "user_message" and (text := self.host.user_text(text)):
            yield from self._end_turn()
            yield Prompt(text, f"{self._turn or self._timestamp} {text}")
        elif kind == "agent_message":
            yield from self._say(text)
        elif kind in ("task_complete", "turn_aborted"):
            yield from self._say(item.text("last_agent_message"))
            yield from self._end_turn()
        elif kind in ("function_call", "custom_tool_call"):
            arguments = parsed(item.text("arguments")) or Payload({"command": item.text("input")})
            self._calls[item.text("call_id")] = item.text("name"), arguments
            yield from self._go_on()
        elif kind in ("function_call_output", "custom_tool_call_output") and item.text("call_id") in self._calls:
            yield from self._result(*self._calls.pop(item.text("call_id")), text_of(item.value("output")))

    def _result(self, tool: str, arguments: Payload, output: str) -> Iterator[Event]:
        if tool in _SHELL_CALLS:
            yield from self._command(arguments, "", output)
        elif tool == "write_stdin" and (started := self._running.pop(str(arguments.value("session_id")), None)):
            yield from self._command(*started, output)
        elif tool == "update_plan" or (tool == "apply_patch" and "Success" in output[:200]):
            yield from self._tool_events(tool, arguments.fields, output)
        elif tool in ("wait_agent", "request_user_input") and (reply := parsed(output)):
            for agent in agents if isinstance(agents := reply.value("status"), dict) else ():
                yield Report(reply.text("status", agent, "completed"))
            for asked in questions if isinstance(questions := arguments.value("questions"), list) else ():
                question = Payload(asked if isinstance(asked, dict) else {})
                if answer := text_of(reply.value("answers", question.text("id"), "answers"), ", "):
                    yield Remark("choice", f"{answer} (asked: {question.text('question')})")

    def _command(self, arguments: Payload, earlier: str, output: str) -> Iterator[Event]:
        header, divider, rest = output.partition("\nOutput:\n")
        if running := re.search(_STILL_RUNNING, header):
            self._running[running[1]] = (arguments, (earlier + rest)[-_MAX_OUTPUT:])
            return
        command = arguments.value("cmd") or arguments.value("command")
        if isinstance(command, list) and command[1:2] in (["-lc"], ["-c"]):
            command = command[-1]
        # The header starts with the command, which may be of any length.
        status = re.findall(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$", header) if divider else []
        older = None if divider else parsed(output)
        response = {"output": earlier + rest, "exit_code": int(status[-1])} if status else older and older.fields
        if response:
            yield from self._tool_events("Bash", {"command": command}, response)


def _user_folder() -> str:
    return os.environ.get("CODEX_HOME") or path(home(), ".codex")


HOST = Codex()
