"""Cursor: the editor and its CLI."""

import os
from collections.abc import Mapping

from journal.hosts.events import Edit, Event, Run
from journal.hosts.host import ConfigFiles, HookEvent, Host, home, path
from journal.hosts.payload import Payload
from journal.hosts.transcript import parsed
from journal.util.jsonio import Json


class Cursor(Host):
    name = "cursor"
    programs = ("cursor", "cursor-agent")
    start_words, resume_words = ("cursor-agent", "{}"), ("cursor-agent", "--resume", "{}")
    next_step = "Restart Cursor."
    project_variable = "CURSOR_PROJECT_DIR"
    reads_files_above = False
    events: Mapping[str, HookEvent] = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before_tool",
        "postToolUse": "tool",
        "postToolUseFailure": "tool_failed",
        "afterFileEdit": "edited",
        "subagentStop": "subagent_stop",
        "afterAgentResponse": "stop",
    }
    groups_hooks = False
    hooks_file_keys: Mapping[str, int] = {"version": 1}
    needs_simple_command = True
    shell_tools = ("Shell",)
    edit_tools = ("Write", "Delete")
    read_tools = ("Read",)
    folder_argument = "working_directory"

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder or home(), ".cursor")
        return ConfigFiles(path(folder, "mcp.json"), path(folder, "hooks.json"))

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        # It starts a server outside the project, and doesn't tell it where that is.
        return {self.project_variable: project_folder or "${workspaceFolder}"}

    def hook(self, event: HookEvent, command: str) -> Json:
        return {"command": command, **self.hook_timeout()}

    def normalized(self, payload: Payload) -> Payload:
        result = parsed(payload.text("tool_output"))  # JSON within JSON
        response = result.fields if result else payload.value("tool_output")
        return Payload({"tool_response": response, "error": payload.text("error_message"), **payload.fields})

    def event_name(self, payload: Payload) -> str:
        return super().event_name(payload) or ("sessionStart" if payload.working_folder() else "")

    def reply(self, event: str, context: str) -> Json:
        return {**(self.empty_reply(event) or {}), "additional_context": context}

    def empty_reply(self, event: str) -> Json | None:
        # It may take no output for a refusal. "allow" could approve the call on the user's behalf.
        replies: dict[str, Json] = {"beforeSubmitPrompt": {"continue": True}, "preToolUse": {}}
        return replies.get(event)

    def denial(self, event: str, reason: str) -> Json:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def has_conversation(self, own_id: str) -> bool:
        # The CLI cannot reopen the editor's chats.
        from journal.hosts.readers.base import matching

        return bool(matching(own_folder(), f"chats/*/{own_id}/store.db"))

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        if event == "edited":
            return [Edit([payload.text("file_path")])]
        return super().hook_events(event, payload)

    def answer(self, payload: Payload) -> str:
        return payload.text("text") or payload.text("summary")

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", key) for key in ("file_path", "path")]

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        if failed and payload.text("failure_type") in ("timeout", "permission_denied"):
            return None
        return super().finished_run(command, payload, failed=failed)


def own_folder() -> str:
    return os.environ.get("CURSOR_CONFIG_DIR") or path(home(), ".cursor")


HOST = Cursor()
