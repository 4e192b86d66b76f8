"""The coding agents that the journal works with. Each has one module, whose `HOST` holds all that is its own."""

import os
from importlib import import_module

from journal.errors import InvalidArgument
from journal.hosts.host import Host

# Each host's name in commands, and its module. A hook loads only its own.
_MODULES = {
    "claude": "claude",
    "codex": "codex",
    "gemini": "gemini",
    "cursor": "cursor",
    "copilot": "copilot",
    "opencode": "opencode",
    "claude-desktop": "desktop",
    "vscode": "vscode",
}
NAMES = tuple(_MODULES)
# Those that `journal setup` does not connect, but whose past is read.
_ONLY_READ = {name: f"readers.{name}" for name in ("pi", "cline", "antigravity")}
ALL_NAMES = (*NAMES, *_ONLY_READ)


def get(name: str) -> Host:
    """Return the host that has this name, which must be one of ALL_NAMES."""
    host: Host = import_module(f"journal.hosts.{(_MODULES | _ONLY_READ)[name]}").HOST
    return host


def every(names: tuple[str, ...] = NAMES) -> list[Host]:
    return [get(name) for name in names]


def conversation() -> str | None:
    """Return the conversation that started this process, if one host alone names it."""
    named = [host.conversation_id(own) for host in every() if (own := os.environ.get(host.conversation_variable))]
    return named[0] if len(named) == 1 else None


def working_folder() -> str:
    """Return the folder that the agent works in: the one that its host names, else the working directory."""
    for host in every():
        if folder := os.environ.get(host.project_variable):
            return folder
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise InvalidArgument("the working directory no longer exists; change to one that does") from None
