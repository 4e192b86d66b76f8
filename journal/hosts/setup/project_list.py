"""The projects in which the entries in a user's own config act, each with its options.

Most hosts read a project's files only in one worktree, or only in its top folder. The user's config counts everywhere,
so setup puts the entries there, and they look the project up in this list before they do anything else.
"""

import json
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from journal import git, hosts
from journal.errors import JournalError
from journal.hosts.host import Host
from journal.util.files import open_binary
from journal.util.options import scan

OPTION = "--project-list"
# With this flag, a project that is not listed gets the command's own options.
EVERYWHERE = "--everywhere"


class Listed(NamedTuple):
    folder: str
    options: list[str]
    variables: dict[str, str]  # for the server


def path_for(host: Host) -> str:
    server, hooks = host.config_files(None)
    folder = os.path.dirname(server)
    if hooks and folder == os.path.abspath(os.path.expanduser("~")):
        folder = os.path.dirname(hooks)
    return os.path.join(folder, f"journal-{host.name}-projects.json")


def id_file(path: str, checkout: git.Checkout) -> str | None:
    """Return the file with a repository's id in the list. The id follows a folder that moves, and no clone has it."""
    name = os.path.basename(path).removesuffix("-projects.json")
    return os.path.join(checkout.common_dir, f"{name}-id") if checkout.common_dir else None


def keys_of(path: str, checkout: git.Checkout) -> list[str]:
    """Return the keys under which a project may be listed: its id, and its path if it was set up without git."""
    with suppress(OSError):
        if file := id_file(path, checkout):
            return [f"id:{_read(file).strip()}", checkout.main]
    return [checkout.main]


def parse(text: str) -> dict[str, Listed]:
    """Return the projects in the list's text, by key. Raise ValueError if it is no such list."""
    try:
        return {key: Listed(**fields) for key, fields in json.loads(text or "{}").items()}
    except (AttributeError, TypeError, ValueError):
        raise ValueError("it is not a list of projects as setup writes one") from None


def rendered(projects: dict[str, Listed]) -> str:
    return json.dumps({key: one._asdict() for key, one in projects.items()}, indent=2) + "\n" if projects else ""


def read(path: str) -> dict[str, Listed]:
    """Return the listed projects. A list that cannot be read has none, and `doctor` names it."""
    try:
        return parse(_read(path))
    except (OSError, ValueError):
        return {}


def find(path: str, folder: str) -> Listed | None:
    """Return the listed project that a folder is in. A repository inside another is a project of its own."""
    projects, checkout = read(path), git.locate(folder)
    keys = keys_of(path, checkout) + ([] if checkout.git_dir else git.folders_above(checkout.root))
    return next((projects[key] for key in keys if key in projects), None)


def command_here(words: list[str]) -> list[str] | None:
    """Return the command line that a hook or a server has in this project, or None if it is not to act here."""
    options, others = scan(words, [OPTION], [EVERYWHERE])
    own = [words[position] for position in others]
    is_hook, listed = own[0] == "hook", None
    with suppress(OSError, LookupError, JournalError):  # the folder is gone, or the command is not setup's
        # Where the conversation was opened. An event names the folder of its command, which may be anywhere.
        opened = os.environ.get(hosts.get(own[1]).project_variable, ".") if is_hook else hosts.working_folder()
        listed = find(options[OPTION], opened)
    if listed is None:
        return own if EVERYWHERE in options else None
    if is_hook:
        return [*own[:2], *listed.options]
    os.environ.update(listed.variables)
    return ["serve", *listed.options]


def stand_by(words: list[str]) -> int:
    """Give the host the least that it expects of a hook or a server, and open no journal."""
    if words[0] == "serve":
        from journal.hosts.empty_server import serve

        return serve()
    from journal.hooks.call import HookCall
    from journal.hosts import payload

    with suppress(Exception):  # a hook never fails
        call = HookCall(hosts.get(words[1]), payload.read(sys.stdin.buffer))
        if (reply := call.host.empty_reply(call.event_name)) is not None:
            print(json.dumps(reply))
    return 0


def _read(path: str) -> str:
    with open_binary(path) as file:
        return file.read().decode("utf-8-sig", "replace")
