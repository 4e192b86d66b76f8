"""journal setup"""

import argparse
import sys
from importlib.util import find_spec
from typing import NamedTuple

from journal import hosts
from journal.cli import AddCommand, notices, output
from journal.cli.commands import backfill
from journal.errors import MissingExtra
from journal.hosts.host import Host
from journal.hosts.setup import check
from journal.hosts.setup import command as host_command
from journal.hosts.setup.command import Launch
from journal.hosts.setup.install import Registration, is_installed
from journal.util.jsonio import Json

_DONE = {
    "written": "Registered the {} in {}",
    "updated": "Updated the {} in {}",
    "removed": "Removed the {} from {}",
    "unchanged": "No change to the {} in {}",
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
    instead.add_argument("--print", action="store_true", help="show what would be added, and change nothing")
    instead.add_argument("--remove", action="store_true", help="take out what setup added")


def _setup(options: argparse.Namespace) -> int:
    launch = host_command.of(options.db, options.project, options.tools, options.read_only, portable=options.portable)
    chosen = [hosts.get(options.host)] if options.host else _chosen(options)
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
    elif written:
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
    return ([] if is_chosen else check.registered_scopes(host)) or [options.user]


def _launch_for(host: Host, for_user: bool, launch: Launch, options: argparse.Namespace) -> Launch:
    """Return the commands for one host. One that was only found, not named, keeps its options and stays portable."""
    present = None if _is_given(options) else check.registered_launch(host, for_user=for_user)
    if present is None:
        return launch
    if options.portable or present == present.as_portable():
        return present.as_portable()
    return launch._replace(options=present.options or launch.options)


def _register(target: _Target, options: argparse.Namespace) -> list[Json]:
    """Print, write or remove one host's entries, and return what happened to each of its files."""
    host, for_user, launch = target
    registration = Registration(host, launch, for_user=for_user)
    present = check.registered_files(host, for_user=for_user)
    for word in () if options.remove else registration.words_that_expand():
        output.warn(f"journal: {host.name} may take part of {word} for a variable when it starts the server")
    files = []
    for path in registration.paths:
        holds, snippet = registration.holds(path), registration.snippet(path)
        if options.print:
            status, reason, message = "printed", None, f"# {path}\n{snippet}\n"
        else:
            status, reason = registration.apply(path, remove=options.remove)
            message = _DONE.get("updated" if status == "written" and path in present else status, "").format(
                holds, path
            )
        if status == "left_alone":
            output.warn(f"journal: left {path} alone: {reason}")
            request = f"Take the journal's entries out of {path}, such as" if options.remove else f"Add this to {path}"
            message = f"{request}:\n{snippet}\n"
        files.append({"path": path, "status": status, "reason": reason, "snippet": snippet})
        if not options.json:
            output.say(message)
    return files


def _say_what_follows(written: list[_Target], options: argparse.Namespace) -> None:
    if any(one.host.events for one in written) and not options.read_only:
        output.say(notices.WHAT_IS_KEPT)
    for host in dict.fromkeys(one.host for one in written):
        output.say(host.next_step)
    if options.portable:
        output.say("These files can be committed. They work for whoever has `journal` on the PATH.")
    elif any(host.has_project_files and not (for_user or launch.is_portable) for host, for_user, launch in written):
        output.say("These files hold paths of this machine: keep them out of commits, or use --user or --portable.")
    if not options.read_only and (offer := backfill.offer(hosts.working_folder(), for_user=options.user)):
        output.say(offer)
