"""The server's and the hooks' entries in a host's config, and putting them in or taking them out."""

from journal.hosts.dialects import DIALECTS
from journal.hosts.setup import command as launching
from journal.hosts.setup import toml_edit
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import Unsafe
from journal.hosts.setup.json_edit import JsonText, Path
from journal.util.jsonio import Json

_NAME = "journal"
_TOML_TABLE = ("mcp_servers", _NAME)
_TIMEOUT_SECONDS = 10


def server_entry(host: str, launch: Launch, project_folder: str | None) -> Json:
    entry = {"type": "stdio", **launch.server()} if host in ("claude", "vscode") else launch.server()
    variables = dict(launch.variables)
    # These two start a server outside the project, and don't tell it where that is.
    if host == "cursor":
        variables["CURSOR_PROJECT_DIR"] = project_folder or "${workspaceFolder}"
    elif host == "claude-desktop" and project_folder:
        variables["CLAUDE_PROJECT_DIR"] = project_folder
    return {**entry, "env": variables} if variables else entry


def set_toml_server(text: str, entry: Json | None) -> str:
    """Adds or updates the entry, or removes it for None."""
    present = toml_edit.get(text, _TOML_TABLE)
    if entry is None:
        return toml_edit.without_table(text, _TOML_TABLE) if launching.is_our_server(present) else text
    _refuse_namesake(present)
    if "env" in entry and present and isinstance(present.get("env"), dict):
        entry = {**entry, "env": {**present["env"], **entry["env"]}}
    return toml_edit.with_table(text, _TOML_TABLE, entry)


def set_server(config: JsonText, host: str, entry: Json | None) -> None:
    """Adds or updates the entry, or removes it for None. Keys that its user added to it stay."""
    path = ("servers" if host == "vscode" else "mcpServers", _NAME)
    present = config.get(path)
    if entry is None:
        if launching.is_our_server(present):
            config.delete_and_prune(path)
        return
    _refuse_namesake(present)
    for key, value in entry.items():
        config.set((*path, key), {**(config.get((*path, key), dict) or {}), **value} if key == "env" else value)
    # Set up for the user after it was for one project, Claude Desktop is no longer tied to that one.
    tie = (*path, "env", "CLAUDE_PROJECT_DIR")
    if host == "claude-desktop" and tie[-1] not in entry.get("env", ()) and config.get(tie):
        config.delete_and_prune(tie)


def add_hooks(config: JsonText, host: str, launch: Launch) -> None:
    """One hook for each event. One that is there already gets the present command, and keeps its other keys."""
    command = launch.hook(host)
    if host == "cursor" and config.get(("version",)) is None:
        config.set(("version",), 1)
    for event in DIALECTS[host].events:
        ours = _our_hooks(config, host, event)
        for duplicate in ours[:0:-1]:
            config.delete_and_prune(duplicate)
        if ours:
            config.set((*ours[0], "command"), command)
        else:
            config.append(("hooks", event), _hook_entry(host, event, command))


def remove_hooks(config: JsonText, host: str) -> None:
    for event in list(config.get(("hooks",), dict) or ()):
        # Beside the events, Gemini has had settings such as "enabled" here.
        while isinstance(config.get(("hooks", event)), list) and (ours := _our_hooks(config, host, event)):
            is_whole_group = host != "cursor" and len(config.get(ours[0][:-1])) == 1
            config.delete_and_prune(ours[0][:-2] if is_whole_group else ours[0])


def _hook_entry(host: str, event: str, command: str) -> Json:
    if host == "cursor":
        return {"command": command, "timeout": _TIMEOUT_SECONDS}
    dialect = DIALECTS[host]
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS * (1000 if host == "gemini" else 1)}
    tools = {"tool": dialect.shell_tools + dialect.edit_tools, "tool_failed": dialect.shell_tools}
    if names := tools.get(dialect.events[event]):
        # Gemini looks for the pattern anywhere in a tool's name; the others take plain names as exact.
        return {"matcher": f"^({'|'.join(names)})$" if host == "gemini" else "|".join(names), "hooks": [hook]}
    return {"matcher": "manual", "hooks": [hook]} if dialect.events[event] == "compressing" else {"hooks": [hook]}


def _our_hooks(config: JsonText, host: str, event: str) -> list[Path]:
    hooks: list[tuple[Path, object]] = []
    for place, group in enumerate(config.get(("hooks", event), list) or ()):
        if host == "cursor":
            hooks.append((("hooks", event, place), group))
        elif isinstance(group, dict) and isinstance(group.get("hooks"), list):
            hooks += [(("hooks", event, place, "hooks", inner), hook) for inner, hook in enumerate(group["hooks"])]
    return [path for path, hook in hooks if isinstance(hook, dict) and launching.is_our_hook(hook.get("command"), host)]


def _refuse_namesake(present: object) -> None:
    if present is not None and not launching.is_our_server(present):
        raise Unsafe(f"it has another server named '{_NAME}'")
