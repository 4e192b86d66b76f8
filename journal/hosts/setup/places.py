"""Where a host's entries can stand, which of them are there now, and where a project's belong."""

import os
import re
import sys
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from journal import git
from journal.hosts.host import ConfigFiles, Host
from journal.hosts.setup import command, entries, git_ignore, project_list, script
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import ConfigFile, Unsafe
from journal.hosts.setup.json_edit import JsonText

# The user's own config; what a host keeps for one user in one project; and the project's files, made to be committed.
Scope = Literal["user", "local", "shared"]


class Place(NamedTuple):
    part: str  # "server" or "hooks"
    path: str
    scope: Scope
    folder: str | None = None  # the project's, unless the entry is for all of them
    section: tuple[str, ...] = ()  # the keys that lead to the host's usual ones


class Entry(NamedTuple):
    """A server, or the hooks of one file that share a command."""

    place: Place
    words: tuple[str, ...]
    variables: dict[str, str]

    @property
    def launch(self) -> Launch | None:
        return command.launch_in(list(self.words))

    @property
    def holds_paths(self) -> bool:
        return any(re.match(r"(?:--db=)?(?:[/\\]|[A-Za-z]:[/\\])", word) for word in self.words)

    @property
    def reads_list(self) -> bool:
        return project_list.OPTION in self.words

    @property
    def is_everywhere(self) -> bool:
        return self.place.scope == "user" and (not self.reads_list or project_list.EVERYWHERE in self.words)


class Places:
    """One host's places, for the user and for the project in the working directory."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.user = _places(host.config_files(None), "user")
        self.list_path = project_list.path_for(host)

    @cached_property
    def checkout(self) -> git.Checkout:
        return git.locate(".")

    @cached_property
    def worktrees(self) -> list[str]:
        return git_ignore.worktrees(self.checkout)

    @cached_property
    def local(self) -> list[Place]:
        main = self.checkout.main
        # The host's docs promise a local file in every subfolder and worktree only under these conditions.
        is_usual = os.path.isdir(os.path.join(main, ".git")) and sys.platform != "win32" and not _is_home(main)
        files = self.host.local_files(main) if is_usual else None
        return [
            place._replace(section=self.host.local_section(main)) if place.part == "server" else place
            for place in (_places(files, "local", main) if files else ())
        ]

    def shared(self, worktree: str | None = None) -> list[Place]:
        folder = worktree or self.checkout.root
        return _places(self.host.config_files(folder), "shared", folder)

    @cached_property
    def in_project(self) -> list[Place]:
        """The local places, and the shared ones of every worktree. In the home folder, those are the user's own."""
        tops = [top for top in self.worktrees if self.host.has_project_files and not _is_home(top)]
        users = {os.path.realpath(place.path) for place in self.user}
        shared = (place for top in tops for place in self.shared(top))
        return [*self.local, *(place for place in shared if os.path.realpath(place.path) not in users)]

    @cached_property
    def listed(self) -> project_list.Listed | None:
        return project_list.find(self.list_path, self.checkout.root)

    @cached_property
    def chosen(self) -> list[Place]:
        """Where this project's entries belong: the first places that git will not commit, the widest in reach first."""
        present = self.found(self.user)
        runs_already = any(entry.is_everywhere and entry.place.part == "hooks" for entry in present)
        if self.local and not runs_already and all(map(self._is_private, self.local)):
            return self.local
        if self.host.names_its_folder and all(entry.launch for entry in present):
            with_paths = {entry.place for entry in present if entry.holds_paths}
            if all(place in with_paths or self._is_private(place) for place in self.user):
                return self.user
        shared = [place for place in self.shared() if place in self.in_project]
        return shared if all(map(self._is_private, shared)) else []

    def found(self, places: list[Place]) -> list[Entry]:
        """Return the entries in those of the places that can be read."""
        found: list[Entry] = []
        for place in places:
            with suppress(Unsafe, OSError):
                found += self.entries_in(place, ConfigFile(place.path).text)
        return found

    def entries_in(self, place: Place, text: str) -> list[Entry]:
        host = self.host
        if "journal" not in text:
            return []
        if place.part == "server":
            server = entries.present_server(place.path, text, host, place.section)
            given = server.get(host.variables_key) if server else None
            variables = {name: str(value) for name, value in given.items()} if isinstance(given, dict) else {}
            return [Entry(place, tuple(command.server_words(server)), variables)] if server else []
        if place.path.endswith(".js"):
            commands = [script.hook_words(text)]
        else:
            config = JsonText(text, comments=host.reads_comments)
            hooks = (hook for event in host.events for hook in entries.our_hooks(config, host, event))
            commands = [command.hook_words(config.get((*hook, "command"))) for hook in hooks]
        return [Entry(place, words, {}) for words in dict.fromkeys(map(tuple, filter(None, commands)))]

    def name_in_worktree(self, place: Place) -> str | None:
        """Return the path from the top of its worktree, for a file that lies in the repository."""
        if not (self.checkout.common_dir and place.folder) or place.section:
            return None
        return os.path.relpath(place.path, place.folder).replace(os.sep, "/")

    def scopes(self) -> list[bool]:
        """Return the `for_user` of each registration that the host has here."""
        users = self.found(self.user)
        if not self.host.has_project_files:  # its one file serves both, and a variable ties it to a project
            return [self.host.project_variable not in entry.variables for entry in users]
        has_own = bool(self.listed or self.found(self.in_project))
        return [True] * any(entry.is_everywhere for entry in users) + [False] * has_own

    def launch(self, *, for_user: bool) -> Launch | None:
        """Return the program and the options with which the host starts the journal now, if it does."""
        if for_user or not self.host.has_project_files:
            found = [entry for entry in self.found(self.user) if entry.is_everywhere]
        elif self.listed:
            return Launch([], self.listed.options, {})
        else:
            found = sorted(self.found(self.in_project), key=lambda entry: not entry.holds_paths)
        return next((entry.launch.without_list() for entry in found if entry.launch), None)

    def _is_private(self, place: Place) -> bool:
        if self.name_in_worktree(place):
            return git_ignore.can_hide(place.path)
        is_writable = os.access(place.path, os.W_OK) or not os.path.exists(place.path)
        return is_writable and not git_ignore.is_seen(place.path)


def _places(files: ConfigFiles, scope: Scope, folder: str | None = None) -> list[Place]:
    return [Place(part, path, scope, folder) for part, path in files._asdict().items() if path]


def _is_home(folder: str) -> bool:
    return folder == os.path.realpath(os.path.expanduser("~"))
