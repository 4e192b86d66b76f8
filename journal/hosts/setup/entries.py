"""The server's and the hooks' entries in a host's config, and putting them in or taking them out."""

from journal.hosts.host import Host
from journal.hosts.setup import command as commands
from journal.hosts.setup import toml_edit
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import Unsafe
from journal.hosts.setup.json_edit import JsonText, Path
from journal.util.jsonio import Json

_NAME = "journal"
_TOML_TABLE = ("mcp_servers", _NAME)


def server_entry(host: Host, launch: Launch, project_folder: str | None) -> Json:
    """Return the entry that starts the server."""
    given = {**launch.variables, **host.server_variables(project_folder)}
    variables = {name: value for name, value in given.items() if value is not None}
    return {**host.server_keys, **launch.server(), **({"env": variables} if variables else {})}


def set_toml_server(text: str, entry: Json | None) -> str:
    """Adds or updates the entry, or removes it for None."""
    present = toml_edit.get(text, _TOML_TABLE)
    if entry is None:
        return toml_edit.without_table(text, _TOML_TABLE) if commands.is_our_server(present) else text
    _refuse_namesake(present)
    if "env" in entry and present and isinstance(present.get("env"), dict):
        entry = {**entry, "env": {**present["env"], **entry["env"]}}
    return toml_edit.with_table(text, _TOML_TABLE, entry)


def set_server(config: JsonText, host: Host, entry: Json | None) -> None:
    """Adds or updates the entry, or removes it for None. Keys that its user added to it stay."""
    path = (host.servers_key, _NAME)
    present = config.get(path)
    if entry is None:
        if commands.is_our_server(present):
            config.delete_and_prune(path)
        return
    _refuse_namesake(present)
    for key, value in entry.items():
        config.set((*path, key), {**(config.get((*path, key), dict) or {}), **value} if key == "env" else value)
    for name in host.server_variables(None).keys() - entry.get("env", {}).keys():
        if config.get((*path, "env", name)):
            config.delete_and_prune((*path, "env", name))


def add_hooks(config: JsonText, host: Host, launch: Launch) -> None:
    """Register one hook for each event. One that exists gets the present command, and keeps its other keys."""
    command = launch.hook(host)
    for key, value in host.hooks_file_keys.items():
        if config.get((key,)) is None:
            config.set((key,), value)
    for event in host.events:
        ours = _our_hooks(config, host, event)
        for duplicate in ours[:0:-1]:
            config.delete_and_prune(duplicate)
        if ours:
            config.set((*ours[0], "command"), command)
        else:
            config.append(("hooks", event), host.hook_entry(event, command))


def remove_hooks(config: JsonText, host: Host) -> None:
    for event in list(config.get(("hooks",), dict) or ()):
        # Beside the events, Gemini has had settings such as "enabled" here.
        while isinstance(config.get(("hooks", event)), list) and (ours := _our_hooks(config, host, event)):
            is_whole_group = host.groups_hooks and len(config.get(ours[0][:-1])) == 1
            config.delete_and_prune(ours[0][:-2] if is_whole_group else ours[0])


def _our_hooks(config: JsonText, host: Host, event: str) -> list[Path]:
    hooks: list[tuple[Path, object]] = []
    for place, group in enumerate(config.get(("hooks", event), list) or ()):
        if not host.groups_hooks:
            hooks.append((("hooks", event, place), group))
        elif isinstance(group, dict) and isinstance(group.get("hooks"), list):
            hooks += [(("hooks", event, place, "hooks", inner), hook) for inner, hook in enumerate(group["hooks"])]
    return [
        path for path, hook in hooks if isinstance(hook, dict) and commands.is_our_hook(hook.get("command"), host.name)
    ]


def _refuse_namesake(present: object) -> None:
    if present is not None and not commands.is_our_server(present):
        raise Unsafe(f"it has another server named '{_NAME}'")
