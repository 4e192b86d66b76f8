"""The Codex CLI."""

import os
import re
from collections.abc import Mapping

from journal.hosts.host import ConfigFiles, HookEvent, Host, home, path
from journal.hosts.payload import Payload


class Codex(Host):
    name = "codex"
    next_step = "Restart Codex, and trust the new hooks in /hooks. A project's files count once its folder is trusted."
    expands = ""
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "Stop": "stop",
    }
    shell_tools = ("Bash",)
    edit_tools = ("apply_patch",)
    cap_encoding, cap_bytes = "utf-8", 9_000  # it takes 2,500 tokens of four bytes

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder, ".codex") if project_folder else _user_folder()
        return ConfigFiles(path(folder, "config.toml"), path(folder, "hooks.json"))

    def edited_paths(self, payload: Payload) -> list[str]:
        return _patched_paths(payload.text("tool_input", "command"))


def _user_folder() -> str:
    return os.environ.get("CODEX_HOME") or path(home(), ".codex")


def _patched_paths(patch: str) -> list[str]:
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)


HOST = Codex()
