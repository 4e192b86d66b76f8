"""One run of `journal setup`: what happens to each of a host's files."""

import os
import re
import shutil
from contextlib import suppress
from typing import Literal, NamedTuple

from journal import git
from journal.hosts.host import Host
from journal.hosts.setup import entries, script
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import ConfigFile, Unsafe
from journal.hosts.setup.json_edit import JsonText

# What is left of a file that held nothing else. Cursor's hooks need a version, which setup adds.
_EMPTY = ("", "{}", '{"version":1}')


class Outcome(NamedTuple):
    status: Literal["written", "removed", "unchanged", "left_alone"]
    reason: str | None = None


class Registration:
    def __init__(self, host: Host, launch: Launch, *, for_user: bool) -> None:
        self._host = host
        self._launch = launch
        self._folder = None if for_user else project_folder()
        self._places = host.config_files(self._folder)
        self.paths = list(dict.fromkeys(filter(None, self._places)))

    def holds(self, path: str) -> str:
        return " and ".join(what for what, place in self._places._asdict().items() if place == path)

    def snippet(self, path: str) -> str:
        """Return what setup would put in an empty file."""
        return self._edited(path, "", remove=False).rstrip()

    def apply(self, path: str, *, remove: bool) -> Outcome:
        try:
            file = ConfigFile(path)
            text = self._edited(path, file.text, remove=remove)
            if text == file.text or (remove and not file.text.strip()):
                return Outcome("unchanged")
            if remove and not file.is_link and _was_made_by_setup(path, file.text, text):
                file.delete()
                self._remove_empty_folders(os.path.dirname(path))
            else:
                file.write(text, private=self._folder is None)
        except Unsafe as unsafe:
            return Outcome("left_alone", str(unsafe))
        except OSError as error:
            return Outcome("left_alone", error.strerror)
        return Outcome("removed" if remove else "written")

    def words_that_expand(self) -> list[str]:
        """Return the arguments in which the host would take a dollar for a variable."""
        pattern = self._host.expands
        return [word for word in self._launch.program + self._launch.options if pattern and re.search(pattern, word)]

    def _remove_empty_folders(self, folder: str) -> None:
        """Remove the host's folder in the project or the home folder, and its subfolder, if they are now empty."""
        top = self._folder or os.path.expanduser("~")
        if top in (os.path.dirname(folder), os.path.dirname(os.path.dirname(folder))):
            with suppress(OSError):
                while folder != top:
                    os.rmdir(folder)
                    folder = os.path.dirname(folder)

    def _edited(self, path: str, text: str, *, remove: bool) -> str:
        if path.endswith(".js"):
            return script.edited(text, self._host, None if remove else self._launch)
        server = None if remove else entries.server_entry(self._host, self._launch, self._folder)
        if path.endswith(".toml"):
            return entries.set_toml_server(text, server)
        try:
            config = JsonText(text)
        except Unsafe:
            if remove and "journal" not in text:
                return text
            raise
        if path == self._places.server:
            entries.set_server(config, self._host, server)
        if path == self._places.hooks and remove:
            entries.remove_hooks(config, self._host)
        elif path == self._places.hooks:
            entries.add_hooks(config, self._host, self._launch)
        return config.text


def is_installed(host: Host) -> bool:
    """True if the host's command is on the PATH, or its folder of user settings exists."""
    files = host.config_files(None)
    folders = {os.path.dirname(path) for path in files if path} - {os.path.expanduser("~")}
    return any(map(shutil.which, host.programs)) or any(map(os.path.isdir, folders))


def _was_made_by_setup(path: str, before: str, left: str) -> bool:
    return "".join(left.split()) in _EMPTY and (not path.endswith(".json") or not JsonText(before).was_found_empty())


def project_folder() -> str:
    """Return the worktree's top, unless that is the home folder, whose files would be the user's own."""
    here = os.path.realpath(".")
    root = git.locate(here).root
    return here if root == os.path.realpath(os.path.expanduser("~")) else root
