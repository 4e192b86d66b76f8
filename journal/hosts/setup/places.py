"""Where each host keeps its servers and its hooks."""

import os
import sys
from typing import NamedTuple

HOSTS = ("claude", "codex", "gemini", "cursor", "claude-desktop", "vscode")


class Places(NamedTuple):
    server: str
    hooks: str | None = None


def of(host: str, project_folder: str | None) -> Places:
    """The project's files, or the user's when there is no folder. Claude Desktop has only the user's."""
    home, variable = os.path.expanduser("~"), os.environ.get
    if host == "claude-desktop":
        return Places(_path(_settings_folder(), "Claude", "claude_desktop_config.json"))
    if host == "vscode":
        folder = _path(project_folder, ".vscode") if project_folder else _path(_settings_folder(), "Code", "User")
        return Places(_path(folder, "mcp.json"))
    if host == "claude" and project_folder:
        return Places(_path(project_folder, ".mcp.json"), _path(project_folder, ".claude", "settings.json"))
    if host == "claude":
        moved = variable("CLAUDE_CONFIG_DIR")
        return Places(_path(moved or home, ".claude.json"), _path(moved or _path(home, ".claude"), "settings.json"))
    if host == "codex":
        folder = (None if project_folder else variable("CODEX_HOME")) or _path(project_folder or home, ".codex")
        return Places(_path(folder, "config.toml"), _path(folder, "hooks.json"))
    if host == "gemini":
        both = _path(project_folder or variable("GEMINI_CLI_HOME") or home, ".gemini", "settings.json")
        return Places(both, both)
    folder = _path(project_folder or home, ".cursor")
    return Places(_path(folder, "mcp.json"), _path(folder, "hooks.json"))


def _settings_folder() -> str:
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.expanduser(r"~\AppData\Roaming")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")


def _path(*parts: str) -> str:
    return os.path.abspath(os.path.join(*parts))
