"""opencode. It has no command hooks, so a plugin (setup/opencode.js) turns its events into those of other hosts."""

import os
from collections.abc import Mapping

from journal.hosts.events import Event, Prompt, Rewind, Run, Summary
from journal.hosts.host import ConfigFiles, HookEvent, Host, home, patched_paths, path, whole_plan
from journal.hosts.payload import Payload
from journal.util.jsonio import Json


class Opencode(Host):
    name = "opencode"
    programs = ("opencode",)
    start_words, resume_words = ("opencode", "--prompt", "{}"), ("opencode", "--session", "{}")
    next_step = "Restart opencode."
    reads_comments = True
    servers_key = "mcp"
    variables_key = "environment"
    expands = r"\{(?:env|file):"
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "PostCompact": "compacted",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "Stop": "stop",
    }
    shell_tools = ("bash",)
    edit_tools = ("edit", "write", "apply_patch")
    read_tools = ("read",)
    plan_tools = ("todowrite",)
    folder_argument = "workdir"

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        if project_folder:
            server, folder = path(project_folder, "opencode.json"), path(project_folder, ".opencode")
        else:
            folder = path(os.environ.get("XDG_CONFIG_HOME") or path(home(), ".config"), "opencode")
            server = path(folder, "opencode.json")
        if os.path.exists(f"{server}c") and not os.path.exists(server):
            server += "c"
        return ConfigFiles(server, path(folder, "plugin", "journal.js"))

    def server(self, words: list[str]) -> Json:
        return {"type": "local", "command": words}

    def is_one_shot(self, payload: Payload) -> bool:
        return payload.value("one_shot") is True

    def has_conversation(self, own_id: str) -> bool:
        from journal.hosts.readers import opencode

        return opencode.has(own_id)

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        if event == "compacted":
            return [Summary(payload.text("compact_summary"))]
        place, found = payload.text("turn_id"), super().hook_events(event, payload)
        found = [one._replace(place=place) if isinstance(one, Prompt) else one for one in found]
        return [Rewind(removed), *found] if (removed := payload.text("removed_from")) else found

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        return whole_plan(payload.value("tool_input", "todos"), "content")

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", "filePath"), *patched_paths(payload.text("tool_input", "patchText"))]

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        run = super().finished_run(command, payload, failed=failed)
        return run if run and run.status is not None else None  # one that was stopped has no status


HOST = Opencode()
