"""GitHub Copilot: its CLI, and VS Code, which runs the same file of hooks with tools and replies of its own."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from journal.errors import InvalidArgument
from journal.hosts.events import Event, Run
from journal.hosts.host import HOOK_SECONDS, ConfigFiles, HookEvent, Host, home, patched_paths, path
from journal.hosts.payload import Payload, text_of
from journal.util import files, times
from journal.util.jsonio import Json

if TYPE_CHECKING:
    from journal.hosts.transcript import TranscriptReader

# The CLI calls every command a success. Only the output's last line tells how it ended.
_FOOTER = r"<[^<>\n]*exit code (-?\d{1,10})>"
_SAVED = r"Output too large to read at once [^\n]*?Saved to: ([^\n]*[/\\]\d+-copilot-tool-output-[\w-]+\.txt)\n"
_END_BYTES = 100_000
_FLUSH_SECONDS = 1
_OTHER_SPELLINGS = {
    "hookEventName": "hook_event_name",
    "sessionId": "session_id",
    "parent_agent_id": "session_id",  # a subagent's events have a session of their own
}


class Copilot(Host):
    name = "copilot"
    programs = ("copilot",)
    start_words, resume_words = ("copilot", "--interactive", "{}"), ("copilot", "--resume={}")
    next_step = "Restart Copilot. A project's files count once its folder is trusted."
    project_variable = "COPILOT_PROJECT_DIR"
    conversation_variable = "COPILOT_AGENT_SESSION_ID"
    server_keys: Mapping[str, object] = {"type": "stdio", "tools": ["*"]}
    expands = r"\$[\w{]"
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "PreCompact": "compressing",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "Stop": "stop",
    }
    groups_hooks = False
    hooks_file_keys: Mapping[str, int] = {"version": 1}
    powershell_key = "powershell"
    denies_on_failure = True
    shell_tools = ("Bash", "powershell", "run_in_terminal")
    edit_tools = (
        *("Write", "Edit", "apply_patch"),
        *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
    )
    read_tools = ("Read", "read_file")

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        if project_folder:
            folder, server = path(project_folder, ".github"), "mcp.json"
        else:
            folder, server = _own_folder(), "mcp-config.json"
        return ConfigFiles(path(folder, server), path(folder, "hooks", "journal.json"))

    def instruction_places(self, project_folder: str) -> list[str]:
        return [path(project_folder, ".github", name) for name in ("copilot-instructions.md", "instructions")]

    def hook_timeout(self) -> Json:
        return {"timeoutSec": HOOK_SECONDS}

    def normalized(self, payload: Payload) -> Payload:
        renamed = {name: payload.text(other) for other, name in _OTHER_SPELLINGS.items() if payload.text(other)}
        if payload.text("tool_name"):
            renamed["transcript_path"] = ""  # only VS Code names one here, in which no command can be read later
        return Payload({"tool_response": payload.value("tool_result"), **payload.fields, **renamed})

    def event_name(self, payload: Payload) -> str:
        name = super().event_name(payload)
        if payload.text("agent_id") and name in ("", "UserPromptSubmit", "Stop"):
            # A subagent's start has no name, and its prompt and its answer are not the user's exchange.
            return "" if name else "SubagentStart"
        return name

    def will_compress(self, payload: Payload) -> bool:
        return True

    def reply(self, event: str, context: str) -> Json:
        # The CLI reads the flat key, and VS Code the nested one.
        return {"additionalContext": context, **super().reply(event, context)}

    def denial(self, event: str, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason, **super().denial(event, reason)}

    def transcript_reader(self, path: str) -> "TranscriptReader":
        from journal.hosts.readers.copilot import Reader

        return Reader(self, path)

    def transcript_folders(self) -> list[str]:
        return [path(_own_folder(), "session-state")]

    def has_conversation(self, own_id: str) -> bool:
        return os.path.isfile(path(_own_folder(), "session-state", own_id, "events.jsonl"))

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        if event == "stop" and os.environ.get("COPILOT_CLI"):
            _wait_for_transcript(payload)
        return super().hook_events(event, payload)

    def edited_paths(self, payload: Payload) -> list[str]:
        patch = payload.text("tool_input") or payload.text("tool_input", "input")
        several = payload.value("tool_input", "replacements")
        edits = [payload.value("tool_input"), *(several if isinstance(several, list) else ())]
        named = [Payload(edit).text(key) for edit in edits if isinstance(edit, dict) for key in ("path", "filePath")]
        return named + patched_paths(patch)

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        if payload.value("tool_result") is None:  # VS Code, which gives no status
            is_background = payload.value("tool_input", "isBackground")
            return None if is_background else Run(command, text_of(payload.value("tool_response")), None)
        output, _, last_line = payload.text("tool_result", "text_result_for_llm").rstrip().rpartition("\n")
        status = re.fullmatch(_FOOTER, last_line)
        return Run(command, _whole_output(output), int(status[1])) if status else None


def _own_folder() -> str:
    return os.environ.get("COPILOT_HOME") or path(home(), ".copilot")


def _whole_output(preview: str) -> str:
    """Return both ends of a long output, for which the CLI gives a preview and the name of a temporary file."""
    if not (saved := re.match(_SAVED, preview)):
        return preview
    with suppress(OSError, ValueError):
        if os.path.isfile(saved[1]):
            with files.open_binary(saved[1]) as file:
                start = file.read(_END_BYTES)
                file.seek(max(len(start), file.seek(0, os.SEEK_END) - _END_BYTES))
                return (start + file.read(_END_BYTES)).decode(errors="replace")
    return preview.partition(" chars):\n")[2]


def _wait_for_transcript(payload: Payload) -> None:
    """Wait briefly for a write after the event. The CLI writes in batches, so the answer may not be there yet."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    with suppress(OSError, ValueError, InvalidArgument):
        at = times.parse(payload.text("timestamp"), "timestamp")
        while os.stat(payload.text("transcript_path")).st_mtime_ns // 1000 <= at and time.monotonic() < deadline:
            time.sleep(0.02)


HOST = Copilot()
