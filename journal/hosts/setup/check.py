"""Finds the journal's registrations in the hosts' config files, and what is wrong with them."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from journal import hosts, settings
from journal.doctor import Check
from journal.hosts.host import HOOK_SECONDS, Host
from journal.hosts.setup import command, entries, script
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import ConfigFile, Unsafe
from journal.hosts.setup.install import project_folder
from journal.hosts.setup.json_edit import JsonText


class _Entry(NamedTuple):
    """A server, or the hooks of one file that share a command."""

    host: Host
    path: str
    for_user: bool
    is_hook: bool
    words: tuple[str, ...]

    @property
    def launch(self) -> Launch | None:
        return command.launch_in(list(self.words))

    @property
    def remedy(self) -> str:
        """The command that writes the entry anew, for the same journal."""
        launch = self.launch or Launch([], [], {})
        flags = ["--user"] * self.for_user + ["--portable"] * (launch == launch.as_portable())
        return shlex.join(["journal", "setup", self.host.name, *flags, *launch.options])


def registrations() -> Check:
    """Check what is registered for the user and for this project. It runs each command that setup could have made."""
    problems: list[str] = []
    names = []
    start = cache(_start)
    for host in hosts.every():
        found, with_plugin = [], []
        for folder in _scopes(host):
            for path in dict.fromkeys(filter(None, host.config_files(folder))):
                try:
                    text = ConfigFile(path).text
                    if "journal" in text:
                        found += (in_file := list(_entries(host, folder, path, text)))
                        problems += _stale(in_file, text)
                        with_plugin += [path] * (path.endswith(".json") and host.has_plugin(JsonText(text).get(())))
                except (Unsafe, OSError) as error:
                    problems += [f"unread: {path}: {error}"] * _mentions_journal(path)
        for entry in found:
            if cause := _why_dead(entry) or ((probe := _probe(entry)) and start(probe)):
                what = "hooks" if entry.is_hook else "server"
                problems.append(f"dead: the {what} in {entry.path}: {cause}; run `{entry.remedy}`")
        sources = [*{entry.path: None for entry in found if entry.is_hook}, *["the plugin"] * bool(with_plugin)]
        if len(sources) > 1:
            advice = "each event is handled once, but starts a process for each"
            problems.append(f"doubled: {host.name} has hooks in {' and in '.join(sources)}; {advice}")
        names += [host.name] * bool(found or with_plugin)
    if problems:
        return Check("setup", "warning", "some registrations need attention", tuple(problems))
    return Check("setup", "ok", ", ".join(names) or "no host is connected here; `journal setup` does that")


def registered_launch(host: Host, *, for_user: bool) -> Launch | None:
    """Return the program and the options with which the host starts the journal now, if it does."""
    found = _registered(host, None if for_user else project_folder())
    return next((entry.launch for entry in found if entry.launch), None)


def registered_files(host: Host, *, for_user: bool) -> set[str]:
    """Return the host's files that have entries of the journal, for the user or for this project."""
    return {entry.path for entry in _registered(host, None if for_user else project_folder())}


def registered_scopes(host: Host) -> list[bool]:
    """Return the `for_user` of each registration that the host has here."""
    found = [folder is None for folder in _scopes(host) if _registered(host, folder)]
    if found and not host.has_project_files:  # its one file serves both, and a variable ties it to a project
        path = host.config_files(None).server
        server = entries.present_server(path, ConfigFile(path).text, host) or {}
        return [host.project_variable not in (server.get(host.variables_key) or ())]
    return found


def has_hooks_of_1_0() -> bool:
    """True if a host has hooks here but none that comes before a tool, which is how version 1.0 registered them."""
    for host in hosts.every():
        before_tool = [name for name, event in host.events.items() if event == "before_tool"]
        for entry in (entry for folder in _scopes(host) for entry in _registered(host, folder)):
            if entry.is_hook and entry.path.endswith(".json"):
                config = JsonText(ConfigFile(entry.path).text)
                with suppress(Unsafe):
                    if not all(entries.our_hooks(config, host, name) for name in before_tool):
                        return True
    return False


def _registered(host: Host, folder: str | None) -> list[_Entry]:
    """Return the entries in those of a project's or the user's files that can be read."""
    found: list[_Entry] = []
    for path in dict.fromkeys(filter(None, host.config_files(folder))):
        with suppress(Unsafe, OSError):
            found += _entries(host, folder, path, ConfigFile(path).text)
    return found


def _scopes(host: Host) -> list[str | None]:
    """Return None for the user, and the project's folder if that has files of its own."""
    with suppress(FileNotFoundError):  # the working directory is gone
        folder = project_folder()
        if host.has_project_files and folder != os.path.realpath(os.path.expanduser("~")):
            return [None, folder]
    return [None]


def _mentions_journal(path: str) -> bool:
    with suppress(Unsafe, OSError):
        return "journal" in ConfigFile(path).text
    return False


def _entries(host: Host, folder: str | None, path: str, text: str) -> Iterator[_Entry]:
    files = host.config_files(folder)
    if path == files.server and (server := entries.present_server(path, text, host)):
        yield _Entry(host, path, folder is None, False, tuple(command.server_words(server)))
    if path == files.hooks:
        if path.endswith(".js"):
            commands = [script.hook_words(text)]
        else:
            config = JsonText(text)
            hooks = (hook for event in host.events for hook in entries.our_hooks(config, host, event))
            commands = [command.hook_words(config.get((*hook, "command"))) for hook in hooks]
        for words in dict.fromkeys(map(tuple, filter(None, commands))):
            yield _Entry(host, path, folder is None, True, words)


def _stale(in_file: list[_Entry], text: str) -> list[str]:
    """Name the hooks in a file's text if they are there twice, or differ from what setup would write now."""
    entry = next((entry for entry in in_file if entry.is_hook), None)
    if entry is None:
        return []
    host, launch = entry.host, entry.launch
    if entry.path.endswith(".js"):
        is_current = launch is None or script.edited(text, host, launch) == text.replace("\r\n", "\n")
    else:
        config = JsonText(text)
        counts = [len(entries.our_hooks(config, host, event)) for event in host.events]
        if max(counts) > 1:
            return [f"doubled: the hooks in {entry.path} are there more than once; run `{entry.remedy}`"]
        if launch:
            entries.add_hooks(config, host, launch)
        is_current = all(counts) and config.text == text
    return [] if is_current else [f"outdated: the hooks in {entry.path}; run `{entry.remedy}`"]


def _why_dead(entry: _Entry) -> str | None:
    """Name the file that an entry starts, if that is missing."""
    program = entry.launch.program if entry.launch else [word for word in entry.words[:1] if os.path.isabs(word)]
    if program and not shutil.which(program[0]):
        return f"{program[0]} is {'missing' if os.path.dirname(program[0]) else 'not on the PATH'}"
    if program and command.clone_of(program) and not os.path.isfile(program[-1]):
        return f"{program[-1]} is missing"
    return None


def _probe(entry: _Entry) -> tuple[str, ...] | None:
    """Return a command that starts what the entry starts and touches no journal, or None if that is not safe.

    A project's files may come from a stranger. So no shell is used, and nothing that lies in the project is run.
    """
    launch = entry.launch
    if launch is None:
        return None
    program = [shutil.which(launch.program[0]) or "", *launch.program[1:]]
    if not entry.for_user and not command.is_running(launch.program):
        inside = os.path.join(project_folder(), "")
        files = [word for word in program if os.path.dirname(word)]
        if any(os.path.join(os.path.realpath(os.path.dirname(file)), "").startswith(inside) for file in files):
            return None
    verb = ["hook", entry.host.name] if entry.is_hook else ["serve"]
    return (*program, *verb, "--db", settings.MEMORY)


def _start(words: tuple[str, ...]) -> str | None:
    """Run a command with an empty event, or with no request, and return why it failed, if it did."""
    stdin = b"{}" if "hook" in words else b""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                words, input=stdin, capture_output=True, cwd=folder, env=environment, timeout=3 * HOOK_SECONDS
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{words[0]} does not run: {error.strerror if isinstance(error, OSError) else 'it took too long'}"
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
    # A hook exits 0 whatever happens, but complains of a host that its version does not know.
    if done.returncode or said.startswith("journal hook"):
        return f"{words[0]} fails: {said or f'status {done.returncode}'}"
    return None
