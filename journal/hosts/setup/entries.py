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
    given = {**launch.variables, **host.server_variables(None if launch.is_portable else project_folder)}
    variables = {name: value for name, value in given.items() if value is not None}
    return host.server(launch.server_words()) | ({host.variables_key: variables} if variables else {})


def present_server(path: str, text: str, host: Host, section: Path) -> Json | None:
    """Return the journal's server in a file's text, if it is there."""
    if path.endswith(".toml"):
        entry = toml_edit.get(text, _TOML_TABLE)
    else:
        entry = JsonText(text, comments=host.reads_comments).get((*section, host.servers_key, _NAME))
    return entry if commands.is_our_server(entry) else None


def set_toml_server(text: str, entry: Json | None) -> str:
    """Adds or updates the entry, or removes it for None."""
    present = toml_edit.get(text, _TOML_TABLE)
    if entry is None:
        return toml_edit.without_table(text, _TOML_TABLE) if commands.is_our_server(present) else text
    _refuse_namesake(present)
    if "env" in entry and present and isinstance(present.get("env"), dict):
        entry = {**entry, "env": {**present["env"], **entry["env"]}}
    return toml_edit.with_table(text, _TOML_TABLE, entry)


def set_server(config: JsonText, host: Host, entry: Json | None, section: Path) -> None:
    """Adds or updates the entry, or removes it for None. Keys that its user added to it stay."""
    path = (*section, host.servers_key, _NAME)
    present = config.get(path)
    if entry is None:
        if commands.is_our_server(present):
            config.delete_and_prune(path)
        return
    _refuse_namesake(present)
    variables = (*path, host.variables_key)
    for key, value in entry.items():
        if key == host.variables_key:
            config.set(variables, {**(config.get(variables, dict) or {}), **value})
        elif key in ("command", "args") or config.get((*path, key)) is None:
            config.set((*path, key), value)
    for name in host.server_variables(None).keys() - entry.get(host.variables_key, {}).keys():
        if config.get((*variables, name)):
            config.delete_and_prune((*variables, name))


def add_hooks(config: JsonText, host: Host, launch: Launch) -> None:
    """Register one hook for each event. One that exists gets the present command and matcher, and keeps the rest."""
    for key, value in host.hooks_file_keys.items():
        if config.get((key,)) is None:
            config.set((key,), value)
    for name, event in host.events.items():
        hook, matcher = host.hook(event, launch.hook(host, name)), host.matcher(event)
        if launch.is_portable and host.powershell_key:
            hook[host.powershell_key] = launch.portable_powershell_hook(host)
        while len(ours := our_hooks(config, host, name)) > 1:
            _remove_hook(config, host, ours[-1])
        if not ours or not _update_hook(config, host, ours[0], hook, matcher):
            config.append(("hooks", name), hook_entry(host, hook, matcher))


def hook_entry(host: Host, hook: Json, matcher: str) -> Json:
    """Return what stands in an event's list for a hook."""
    return ({"matcher": matcher} if matcher else {}) | ({"hooks": [hook]} if host.groups_hooks else hook)


def remove_hooks(config: JsonText, host: Host) -> None:
    for event in list(config.get(("hooks",), dict) or ()):
        # Beside the events, Gemini has had settings such as "enabled" here.
        while isinstance(config.get(("hooks", event)), list) and (ours := our_hooks(config, host, event)):
            _remove_hook(config, host, ours[0])


def _update_hook(config: JsonText, host: Host, path: Path, hook: Json, matcher: str) -> bool:
    """Bring a hook up to date where it stands. Return False if it had to be taken out instead."""
    entry = path[:-2] if host.groups_hooks else path
    if matcher and config.get((*entry, "matcher")) != matcher:
        if host.groups_hooks and len(config.get(path[:-1])) > 1:  # the matcher is the other hooks' too
            config.delete(path)
            return False
        config.set((*entry, "matcher"), matcher)
    if host.powershell_key not in hook and commands.is_our_hook(config.get((*path, host.powershell_key)), host.name):
        config.delete((*path, host.powershell_key))
    for key, value in hook.items():
        if key in ("command", host.powershell_key) or config.get((*path, key)) is None:
            config.set((*path, key), value)
    return True


def _remove_hook(config: JsonText, host: Host, path: Path) -> None:
    is_whole_group = host.groups_hooks and len(config.get(path[:-1])) == 1
    config.delete_and_prune(path[:-2] if is_whole_group else path)


def our_hooks(config: JsonText, host: Host, event: str) -> list[Path]:
    """Return where the journal's hooks for one of the host's events stand."""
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
