"""One run of `journal setup` for one host: which files change, and in what order."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from functools import partial

from journal.hosts.host import Host
from journal.hosts.setup import entries, git_ignore, project_list, script
from journal.hosts.setup.change import Change, Outcome
from journal.hosts.setup.command import Launch
from journal.hosts.setup.config_file import Unsafe
from journal.hosts.setup.json_edit import JsonText
from journal.hosts.setup.places import Entry, Place, Places
from journal.hosts.setup.project_list import Listed

_NO_PLACE = "git would commit this machine's paths with it; use --portable or --user"


class Registration:
    def __init__(self, places: Places, launch: Launch, *, for_user: bool) -> None:
        self._places = places
        self._host = places.host
        self._launch = launch
        self._for_user = for_user

    def run(self, *, remove: bool, pretend: bool) -> Iterator[tuple[Change, Outcome]]:
        """Make the changes. Each step relies on those before it, so none follows one in which a file was left alone."""
        for step in self._removal() if remove else self._addition():
            done = [(change, change.apply(pretend=pretend)) for change in step]
            yield from (
                (change, outcome) for change, outcome in done if not (change.removes and outcome.status == "unchanged")
            )
            if any(outcome.status == "left_alone" for _, outcome in done):
                return

    def words_that_expand(self) -> list[str]:
        """Return the arguments in which the host would take a dollar for a variable."""
        pattern = self._host.expands
        return [word for word in self._launch.program + self._launch.options if pattern and re.search(pattern, word)]

    def _addition(self) -> Iterator[list[Change]]:
        places, launch = self._places, self._launch
        if self._for_user:
            reading = {entry.place for entry in places.found(places.user) if entry.reads_list}
            wider = launch.with_list(places.list_path, everywhere=True)
            yield self._changes({place: wider if place in reading else launch for place in places.user})
        elif not self._host.has_project_files:
            yield self._changes(dict.fromkeys(places.shared(), launch))
        elif launch.is_portable:
            yield self._changes(dict.fromkeys(places.shared(), launch))
            yield self._stale_exclusions()
        elif not places.chosen:
            yield [Change(place.path, f"the {place.part}", _refuse) for place in places.shared()]
        else:
            yield from self._private_addition()

    def _private_addition(self) -> Iterator[list[Change]]:
        places, chosen = self._places, self._places.chosen
        own = [entry for entry in places.found(places.in_project) if entry.holds_paths]
        launch = self._launch._replace(variables={**self._variables_of(own), **self._launch.variables})
        if chosen == places.user:
            yield from self._listing(launch)
        else:
            names = filter(None, map(places.name_in_worktree, chosen))
            yield [self._exclusion(name, remove=False) for name in dict.fromkeys(names)]
            yield self._changes(dict.fromkeys(chosen, launch))
            yield self._delisting()
        if chosen[0].scope == "shared":  # each worktree needs its own
            own = [entry for entry in own if entry.place.folder == chosen[0].folder or entry.place.scope == "local"]
        yield self._removals([entry for entry in own if entry.place not in chosen])
        yield self._stale_exclusions()

    def _removal(self) -> Iterator[list[Change]]:
        places = self._places
        if not self._host.has_project_files:
            yield self._changes(dict.fromkeys(places.user))
        elif self._for_user:
            wanted: dict[Place, Launch | None] = dict.fromkeys(places.user)
            for entry in places.found(places.user):
                if entry.reads_list and entry.launch and project_list.read(places.list_path):
                    wanted[entry.place] = Launch(entry.launch.program, [], {}).with_list(places.list_path)
            yield self._changes(wanted)
        elif self._launch.is_portable:
            yield self._changes(dict.fromkeys(places.shared()))
            yield self._stale_exclusions()
        else:
            found = places.found(places.in_project)
            # What a team has committed for everyone is not this user's setup.
            teams = [entry for entry in found if not entry.holds_paths and git_ignore.is_tracked(entry.place.path)]
            readable = {entry.place for entry in found}
            others = [place for place in places.in_project if place not in readable]  # to name one that is broken
            removals = self._removals([entry for entry in found if entry not in teams])
            yield [*self._delisting(), *removals, *self._changes(dict.fromkeys(others))]
            yield self._stale_exclusions()

    def _variables_of(self, found: list[Entry]) -> dict[str, str]:
        """Return the variables that the project's server has now, so that they move with it."""
        listed = self._places.listed
        variables = dict(listed.variables) if listed else {}
        for entry in reversed(found):
            variables |= entry.variables
        return {name: value for name, value in variables.items() if name not in self._host.server_variables(None)}

    def _listing(self, launch: Launch) -> Iterator[list[Change]]:
        """Put the project on the list, and have the user's entries read it. One that acts everywhere still does."""
        places = self._places
        keys = project_list.keys_of(places.list_path, places.checkout)
        key, changes = keys[0], []
        if id_file := project_list.id_file(places.list_path, places.checkout):
            ident = key.removeprefix("id:") if key.startswith("id:") and key != "id:" else os.urandom(8).hex()
            key = f"id:{ident}"
            changes.append(Change(id_file, "this project's id", lambda _: f"{ident}\n", snippet=ident))
        edit = partial(_list_with, keys, {key: Listed(places.checkout.main, launch.options, launch.variables)})
        yield [*changes, Change(places.list_path, "this project", edit, False, edit(""), bool(places.listed))]
        wanted = dict.fromkeys(places.user, Launch(launch.program, [], {}).with_list(places.list_path))
        for entry in places.found(places.user):
            if entry.is_everywhere and (present := entry.launch):
                present = present if present.is_portable else present._replace(program=launch.program)
                wanted[entry.place] = present.with_list(places.list_path, everywhere=True)
        yield self._changes(wanted)

    def _delisting(self) -> list[Change]:
        """Take the project off the list. After the last, the user's entries are as they were before the first."""
        places = self._places
        keys = project_list.keys_of(places.list_path, places.checkout)
        projects = project_list.read(places.list_path)
        wanted: dict[Place, Launch | None] = {}
        for entry in places.found(places.user):
            if entry.reads_list and entry.launch and projects.keys() <= set(keys):
                wanted[entry.place] = entry.launch.without_list() if entry.is_everywhere else None
        changes = [Change(places.list_path, "this project", partial(_list_with, keys, {}), removes=True)]
        if id_file := project_list.id_file(places.list_path, places.checkout):
            changes.append(Change(id_file, "this project's id", lambda _: "", removes=True))
        return changes + self._changes(wanted)

    def _removals(self, found: list[Entry]) -> list[Change]:
        """Take entries out of the project's files. Another worktree's tracked files belong to the branch there."""
        here = self._places.checkout.root
        return self._changes(
            dict.fromkeys(
                place
                for place in (entry.place for entry in found)
                if place.folder == here or place.scope == "local" or not git_ignore.is_tracked(place.path)
            )
        )

    def _stale_exclusions(self) -> list[Change]:
        """Let git see again each file that holds no paths of setup's in any worktree."""
        places = self._places
        with_paths = (entry.place for entry in places.found(places.in_project) if entry.holds_paths)
        needed = set(map(places.name_in_worktree, with_paths))
        names = dict.fromkeys(map(places.name_in_worktree, places.in_project))
        return [self._exclusion(name, remove=True) for name in names if name and name not in needed]

    def _exclusion(self, name: str, *, remove: bool) -> Change:
        path = os.path.join(self._places.checkout.common_dir or "", "info", "exclude")
        edit = partial(git_ignore.without_exclusion if remove else git_ignore.with_exclusion, name=name)
        snippet = git_ignore.with_exclusion("", name)
        return Change(path, f"a line that ignores {name}", edit, remove, snippet, folder=self._places.checkout.main)

    def _changes(self, wanted: Mapping[Place, Launch | None]) -> list[Change]:
        """Return a change for each file, which gives each place its commands, or removes them for None."""
        changes = []
        for path in dict.fromkeys(place.path for place in wanted):
            in_file = {place: launch for place, launch in wanted.items() if place.path == path}
            first = next(iter(in_file))
            changes.append(
                Change(
                    path,
                    "the " + " and ".join(place.part for place in in_file),
                    partial(self._edited, in_file),
                    removes=not any(in_file.values()),
                    snippet=self._edited({place: launch or self._launch for place, launch in in_file.items()}, ""),
                    is_update=bool(self._places.found(list(in_file))),
                    folder=first.folder if self._host.has_project_files and not first.section else None,
                )
            )
        return changes

    def _edited(self, wanted: Mapping[Place, Launch | None], text: str) -> str:
        host = self._host
        if not any(wanted.values()) and "journal" not in text:
            return text
        config = None
        for place, launch in wanted.items():
            if place.path.endswith(".js"):
                return script.edited(text, host, launch)
            server = entries.server_entry(host, launch, place.folder) if launch else None
            if place.path.endswith(".toml"):
                return entries.set_toml_server(text, server)
            config = config or JsonText(text, comments=host.reads_comments)
            if place.part == "server":
                entries.set_server(config, host, server, place.section)
            elif launch:
                entries.add_hooks(config, host, launch)
            else:
                entries.remove_hooks(config, host)
        return config.text if config else text


def is_installed(host: Host) -> bool:
    """True if the host's command is on the PATH, or its folder of user settings exists."""
    files = host.config_files(None)
    folders = {os.path.dirname(path) for path in files if path} - {os.path.expanduser("~")}
    return any(map(shutil.which, host.programs)) or any(map(os.path.isdir, folders))


def _list_with(old_keys: list[str], new: dict[str, Listed], text: str) -> str:
    try:
        projects = project_list.parse(text)
    except ValueError as error:
        raise Unsafe(str(error)) from None
    wanted = {key: one for key, one in projects.items() if key not in old_keys} | new
    return text if wanted == projects else project_list.rendered(wanted)


def _refuse(text: str) -> str:
    raise Unsafe(_NO_PLACE)
