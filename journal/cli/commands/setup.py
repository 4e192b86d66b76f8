"""journal setup"""

import argparse
import sys
from importlib.util import find_spec
from typing import NamedTuple

from journal import hosts
from journal.cli import AddCommand, notices, output
from journal.cli.commands import backfill
from journal.errors import InvalidArgument, MissingExtra
from journal.hosts.host import Host
from journal.hosts.setup import command as host_command
from journal.hosts.setup import project_list
from journal.hosts.setup.change import Change, Outcome
from journal.hosts.setup.command import Launch
from journal.hosts.setup.install import Registration, is_installed
from journal.hosts.setup.places import Places
from journal.util.jsonio import Json

_DONE = {
    "written": "Registered {} in {}",
    "updated": "Updated {} in {}",
    "removed": "Removed {} from {}",
    "unchanged": "No change to {} in {}",
}


class _Target(NamedTuple):
    """One registration to make."""

    host: Host
    for_user: bool
    launch: Launch


def register(add: AddCommand) -> None:
    command = add(
        "setup",
        "Register the server and the hooks with a coding agent",
        _setup,
        "journal setup --user\njournal setup claude\njournal setup codex --portable\njournal setup gemini --print\n"
        "journal setup claude --remove",
    )
    meaning = f"{', '.join(hosts.NAMES)} (default: offer those that are installed)"
    command.add_argument("host", nargs="?", choices=hosts.NAMES, metavar="HOST", help=meaning)
    command.add_argument("--user", action="store_true", help="for every project, not just this one")
    command.add_argument("--portable", action="store_true", help="write no path of this machine, to commit the files")
    command.add_argument("-y", "--yes", action="store_true", help="with no HOST, take every one without asking")
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")
    instead = command.add_mutually_exclusive_group()
    instead.add_argument("--print", "--dry-run", action="store_true", help="show the changes, and make none")
    instead.add_argument("--remove", action="store_true", help="take out what setup added")


def _setup(options: argparse.Namespace) -> int:
    launch = host_command.of(options.db, options.project, options.tools, options.read_only, portable=options.portable)
    chosen = [hosts.get(options.host)] if options.host else _chosen(options)
    if options.portable and not (options.remove or options.user) and not all(host.has_project_files for host in chosen):
        raise InvalidArgument(
            f"{options.host} reads no file in a project, so there is none to commit; leave out --portable"
        )
    if chosen and not (options.remove or options.portable) and find_spec("mcp") is None:
        output.warn(f"journal: {MissingExtra('mcp', 'the MCP server')}")
    files: dict[Host, list[Json]] = {host: [] for host in chosen}
    written = []
    for host in chosen:
        for for_user in _scopes(host, options):
            target = _Target(host, for_user, _launch_for(host, for_user, launch, options))
            files[host] += (done := _register(target, options))
            written += [target] * any(file["status"] == "written" for file in done)
    if options.json:
        results = [{"host": host.name, "files": files[host]} for host in chosen]
        found = [host.name for host in hosts.every() if not options.host and is_installed(host)]
        output.print_json(results[0] if options.host else {"installed": found, "hosts": results})
    elif written and not options.remove:
        _say_what_follows(written, options)
    return int(any(file["status"] == "left_alone" for host in chosen for file in files[host]))


def _chosen(options: argparse.Namespace) -> list[Host]:
    """Return the installed hosts that the user agrees to. Where nobody can be asked, it only names them."""
    found = [host for host in hosts.every() if is_installed(host) and (host.has_project_files or not options.portable)]
    if options.yes or options.print:
        chosen = found
    elif output.is_terminal(sys.stdin) and not options.json:
        chosen = [host for host in found if _agrees(host, options)]
    else:
        chosen = []
        if found and not options.json:
            output.say(f"Found {', '.join(host.name for host in found)}. Name one, or add --yes for all of them.")
    if not found and not options.json:
        output.say(f"Found no coding agent. Name one: {', '.join(hosts.NAMES)}.")
    return chosen


def _agrees(host: Host, options: argparse.Namespace) -> bool:
    where = "for every project" if any(_scopes(host, options)) else "in this project"
    output.write(f"{'Disconnect' if options.remove else 'Connect'} {host.name} {where}? [Y/n] ")
    line = sys.stdin.readline()
    return bool(line) and line.strip().lower() in ("", "y", "yes")


def _is_given(options: argparse.Namespace) -> bool:
    """True if the user named the host or the journal, and so is not just bringing up to date what is there."""
    return bool(options.host or options.db or options.project or options.tools or options.read_only)


def _scopes(host: Host, options: argparse.Namespace) -> list[bool]:
    """Return the `for_user` of each registration to make. A host that was only found keeps those that it has."""
    is_chosen = _is_given(options) or options.user or options.portable or options.remove
    return ([] if is_chosen else Places(host).scopes()) or [options.user]


def _launch_for(host: Host, for_user: bool, launch: Launch, options: argparse.Namespace) -> Launch:
    """Return the commands for one host. One that was only found, not named, keeps its options and stays portable."""
    present = None if _is_given(options) else Places(host).launch(for_user=for_user)
    if present is None or options.remove:
        return launch
    if options.portable or present == present.as_portable():
        return present.as_portable()
    return launch._replace(options=present.options or launch.options)


def _register(target: _Target, options: argparse.Namespace) -> list[Json]:
    """Print, write or remove one host's entries, and return what happened to each of its files."""
    host, for_user, launch = target
    places = Places(host)
    registration = Registration(places, launch, for_user=for_user)
    for word in () if options.remove else registration.words_that_expand():
        output.warn(f"journal: {host.name} may take part of {word} for a variable when it starts the server")
    files: list[Json] = []
    for change, outcome in registration.run(remove=options.remove, pretend=options.print):
        if outcome.status == "left_alone":
            output.warn(f"journal: left {change.path} alone: {outcome.reason}")
        files.append({"path": change.path, **outcome._asdict(), "snippet": change.snippet.rstrip()})
        if not options.json and (message := _message(change, outcome)):
            output.say(message)
    if options.remove and not options.json:
        _say_what_stays(places, for_user=for_user, has_changed=bool(files))
    return files


def _say_what_stays(places: Places, *, for_user: bool, has_changed: bool) -> None:
    if for_user:
        folders = [listed.folder for listed in project_list.read(places.list_path).values()]
        lines = [f"{folder} stays connected, as {places.list_path} lists it." for folder in folders]
    else:
        teams = dict.fromkeys(entry.place.path for entry in places.found(places.shared()) if not entry.holds_paths)
        lines = [f"The portable entries in {path} stay; --portable takes them out for everyone." for path in teams]
    if not (lines or has_changed):
        lines = [f"Setup has added nothing for {places.host.name} {'with --user' if for_user else 'in this project'}."]
    for line in lines:
        output.say(line)


def _message(change: Change, outcome: Outcome) -> str:
    path, snippet = change.path, change.snippet.rstrip()
    if outcome.status == "printed":
        return f"# Would remove {change.what} from {path}\n" if change.removes else f"# {path}\n{snippet}\n"
    if outcome.status == "left_alone":
        request = f"Take the journal's entries out of {path}, such as" if change.removes else f"Add this to {path}"
        return snippet and f"{request}:\n{snippet}\n"
    status = "updated" if outcome.status == "written" and change.is_update else outcome.status
    return _DONE[status].format(change.what, path)


def _say_what_follows(written: list[_Target], options: argparse.Namespace) -> None:
    if any(one.host.events for one in written) and not options.read_only:
        output.say(notices.WHAT_IS_KEPT)
    for host in dict.fromkeys(one.host for one in written):
        output.say(host.next_step)
    if options.portable:
        output.say("These files can be committed. They work for whoever has `journal` on the PATH.")
    if not options.read_only and (offer := backfill.offer(hosts.working_folder(), for_user=options.user)):
        output.say(offer)
