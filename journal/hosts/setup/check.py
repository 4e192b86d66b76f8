"""Finds the journal's registrations in the hosts' config files, and what is wrong with them."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import cache

from journal import hosts, settings
from journal.doctor import Check
from journal.hosts.host import HOOK_SECONDS, Host
from journal.hosts.setup import command, entries, git_ignore, project_list, script
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import ConfigFile, Unsafe
from journal.hosts.setup.json_edit import JsonText
from journal.hosts.setup.places import Entry, Places

_Start = Callable[[tuple[str, ...]], str | None]


def registrations() -> Check:
    """Check what is registered for the user and for this project. It runs each command that setup could have made."""
    start = cache(_start)
    found = [_HostCheck(Places(host)) for host in hosts.every()]
    if problems := tuple(dict.fromkeys(problem for check in found for problem in check.problems(start))):
        return Check("setup", "warning", "some registrations need attention", problems)
    names = [check.host.name for check in found if check.is_connected]
    return Check("setup", "ok", ", ".join(names) or "no host is connected here; `journal setup` does that")


def has_hooks(host: Host, folder: str) -> bool:
    """True if the host would run the journal's hooks when it is started in the folder."""
    with chdir(folder):
        return bool(host.events) and _HostCheck(Places(host)).has_hooks


class _HostCheck:
    def __init__(self, places: Places) -> None:
        self.host = places.host
        self._places = places
        self._listed, self._root, in_project = None, "", []
        with suppress(FileNotFoundError):  # the working directory is gone
            self._listed, self._root, in_project = places.listed, places.checkout.root, places.in_project
        self._unread: list[str] = []
        self._texts: dict[str, str] = {}
        self._has_plugin = False
        # What acts in this project, in any of its worktrees.
        self._entries: list[Entry] = []
        for place in (*places.user, *in_project):
            try:
                text = self._texts[place.path] = ConfigFile(place.path).text
                found = places.entries_in(place, text)
                if place.part == "hooks" and place.path.endswith(".json") and "journal" in text:
                    self._has_plugin |= self.host.has_plugin(self._config(text).get(()))
            except (Unsafe, OSError) as error:
                self._unread += [f"unread: {place.path}: {error}"] * ("journal" in self._texts.get(place.path, ""))
            else:
                self._entries += [one for one in found if one.is_everywhere or self._listed or place.scope != "user"]

    @property
    def is_connected(self) -> bool:
        return bool(self._entries or self._has_plugin)

    @property
    def has_hooks(self) -> bool:
        places = (entry.place for entry in self._entries if entry.place.part == "hooks" and not _why_dead(entry))
        start = self._root if self.host.reads_files_above else os.getcwd()
        return self._has_plugin or any(place.scope != "shared" or place.folder == start for place in places)

    def problems(self, start: _Start) -> Iterator[str]:
        yield from self._unread
        try:
            project_list.parse(ConfigFile(self._places.list_path).text)
        except (Unsafe, OSError, ValueError) as error:
            yield f"unread: {self._places.list_path}: {error}; delete it, and run setup again in each project"
        here = [entry for entry in self._entries if entry.place.scope != "shared" or entry.place.folder == self._root]
        for entry in here:
            what = f"the {entry.place.part} in {entry.place.path}"
            if cause := _why_dead(entry) or ((probe := self._probe(entry)) and start(probe)):
                yield f"dead: {what}: {cause}; {self._remedy(entry)}"
            if entry.place.part == "hooks" and (problem := self._staleness(entry)):
                yield f"{problem}: {what}; {self._remedy(entry)}"
        for entry in self._entries:
            place = entry.place
            if place.folder and not place.section and entry.holds_paths and git_ignore.is_seen(place.path):
                where = f" in {place.folder}" * (entry not in here)
                yield f"exposed: git would commit this machine's paths in {place.path}; {self._remedy(entry)}{where}"
        yield from self._doubled(here)
        yield from self._uncovered()

    def _doubled(self, here: list[Entry]) -> Iterator[str]:
        hooks = [entry for entry in here if entry.place.part == "hooks"]
        # A team's portable hooks stay for the others, though this user's own reach further.
        own = [entry for entry in hooks if entry.place.scope != "shared" or entry.holds_paths] or hooks
        sources = [*dict.fromkeys(entry.place.path for entry in own), *["the plugin"] * self._has_plugin]
        if len(sources) > 1:
            advice = "each event starts a process for each" if self._has_plugin else self._remedy(own[-1])
            yield f"doubled: {self.host.name} has hooks in {' and in '.join(sources)}; {advice}"

    def _uncovered(self) -> Iterator[str]:
        """Say where in the project the host would start without a part that it has, or that setup gave it."""
        host, places = self.host, self._places
        own = [entry for entry in self._entries if not entry.is_everywhere]
        if self._has_plugin or not (own or self._listed):
            return
        is_whole = self._listed or any(entry.place.scope == "local" for entry in own)
        gaps: dict[str, list[str]] = {}
        for part in (place.part for place in places.user):
            found = [entry.place for entry in self._entries if entry.place.part == part]
            if any(place.scope != "shared" for place in found) or not (found or is_whole):
                continue
            bare = [top for top in places.worktrees if top not in {place.folder for place in found}]
            where = [*["a subfolder"] * (not host.reads_files_above), *bare] if found else ["this project"]
            if where:
                gaps.setdefault(" or in ".join(where), []).append(part)
        for folders, parts in gaps.items():
            if places.chosen and places.chosen[0].scope != "shared":
                advice = f"run `{self._setup(places.launch(for_user=False))}`"
            else:
                advice = f"run `journal setup {host.name} --user`, or setup in each worktree"
            yield f"uncovered: {host.name} has no {' and no '.join(parts)} when it starts in {folders}; {advice}"

    def _staleness(self, entry: Entry) -> str | None:
        """Say if a file's hooks are there twice, or differ from what setup would write now."""
        host, launch, text = self.host, entry.launch, self._texts[entry.place.path]
        if entry.place.path.endswith(".js"):
            is_current = launch is None or script.edited(text, host, launch) == text.replace("\r\n", "\n")
        else:
            config = self._config(text)
            counts = [len(entries.our_hooks(config, host, event)) for event in host.events]
            if max(counts) > 1:
                return "doubled"
            if launch:
                entries.add_hooks(config, host, launch)
            is_current = all(counts) and config.text == text
        return None if is_current else "outdated"

    def _remedy(self, entry: Entry) -> str:
        """Name the command that writes the entry anew, for the same journal."""
        launch = entry.launch.without_list() if entry.launch else Launch([], [], {})
        if entry.is_everywhere:
            return f"run `{self._setup(launch, '--user', *['--portable'] * (launch == launch.as_portable()))}`"
        if entry.place.scope == "user":
            return f"run `{self._setup(self._places.launch(for_user=False))}`"
        if launch == launch.as_portable() or not self._places.chosen:
            return f"run `{self._setup(launch.as_portable(), '--portable')}`"
        return f"run `{self._setup(launch)}`"

    def _setup(self, launch: Launch | None, *flags: str) -> str:
        return shlex.join(["journal", "setup", self.host.name, *flags, *(launch.options if launch else ())])

    def _config(self, text: str) -> JsonText:
        return JsonText(text, comments=self.host.reads_comments)

    def _probe(self, entry: Entry) -> tuple[str, ...] | None:
        """Return a command that starts what the entry starts and touches no journal, or None if that is not safe.

        A project's files may come from a stranger. So no shell is used, and nothing that lies in the project is run.
        """
        launch, folder = entry.launch, entry.place.folder
        if launch is None:
            return None
        program = [shutil.which(launch.program[0]) or "", *launch.program[1:]]
        if folder and not command.is_running(launch.program):
            inside = tuple(os.path.join(top, "") for top in (folder, *self._places.worktrees))
            files = [word for word in program if os.path.dirname(word)]
            if any(os.path.join(os.path.realpath(os.path.dirname(file)), "").startswith(inside) for file in files):
                return None
        verb = ["hook", self.host.name] if entry.place.part == "hooks" else ["serve"]
        return (*program, *verb, "--db", settings.MEMORY)


def _why_dead(entry: Entry) -> str | None:
    """Name the file that an entry starts, if that is missing."""
    program = entry.launch.program if entry.launch else [word for word in entry.words[:1] if os.path.isabs(word)]
    if program and not shutil.which(program[0]):
        return f"{program[0]} is {'missing' if os.path.dirname(program[0]) else 'not on the PATH'}"
    if program and command.clone_of(program) and not os.path.isfile(program[-1]):
        return f"{program[-1]} is missing"
    return None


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
