"""Claude Code."""

import os
from collections.abc import Mapping

from journal.hosts.events import Run
from journal.hosts.host import ConfigFiles, HookEvent, Host, home, path
from journal.hosts.payload import Payload


class Claude(Host):
    name = "claude"
    next_step = "Restart Claude Code, and approve the server if it asks."
    project_variable = "CLAUDE_PROJECT_DIR"
    server_keys: Mapping[str, str] = {"type": "stdio"}
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool_failed",
        "PostCompact": "compacted",
        "Stop": "stop",
    }
    windows_shell = "bash"
    shell_tools = ("Bash", "PowerShell")
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        if project_folder:
            return ConfigFiles(path(project_folder, ".mcp.json"), path(project_folder, ".claude", "settings.json"))
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        return ConfigFiles(
            path(moved or home(), ".claude.json"), path(moved or path(home(), ".claude"), "settings.json")
        )

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", key) for key in ("file_path", "notebook_path")]

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        run = super().finished_run(command, payload, failed=failed)
        # A failure has an event of its own, so no status means success.
        return run._replace(status=0) if run and run.status is None else run


HOST = Claude()
