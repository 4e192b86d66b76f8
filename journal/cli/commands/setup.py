"""journal setup"""

import argparse
from importlib.util import find_spec

from journal import hosts
from journal.cli import AddCommand, output
from journal.cli.commands import backfill
from journal.errors import MissingExtra
from journal.hosts.setup import command as host_command
from journal.hosts.setup.install import Registration

_WHAT_IS_KEPT = (
    "The journal will keep your messages and the agent's answers, plans, edited paths and errors, on this machine.\n"
    "'journal off' stops that in a project, and text inside <private>...</private> is never kept."
)
_DONE = {
    "written": "Registered the {} in {}",
    "removed": "Removed the {} from {}",
    "unchanged": "No change to the {} in {}",
}


def register(add: AddCommand) -> None:
    command = add(
        "setup",
        "Register the server and the hooks with a coding agent",
        _setup,
        "journal setup claude\njournal setup codex --user\njournal setup gemini --print\njournal setup claude --remove",
    )
    command.add_argument("host", choices=hosts.NAMES, metavar="HOST", help=", ".join(hosts.NAMES))
    command.add_argument("--user", action="store_true", help="for every project, not just this one")
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")
    instead = command.add_mutually_exclusive_group()
    instead.add_argument("--print", action="store_true", help="show what would be added, and change nothing")
    instead.add_argument("--remove", action="store_true", help="take out what setup added")


def _setup(options: argparse.Namespace) -> int:
    commands = host_command.of(options.db, options.project, options.tools, options.read_only)
    host = hosts.get(options.host)
    registration = Registration(host, commands, for_user=options.user)
    if not options.remove:
        for word in registration.words_that_expand():
            output.warn(f"journal: {options.host} may take the $ in {word} for a variable when it starts the server")
        if find_spec("mcp") is None:
            output.warn(f"journal: {MissingExtra('mcp', 'the MCP server')}")
    files = []
    for path in registration.paths:
        holds, snippet = registration.holds(path), registration.snippet(path)
        if options.print:
            status, reason, message = "printed", None, f"# {path}\n{snippet}\n"
        else:
            status, reason = registration.apply(path, remove=options.remove)
            message = _DONE.get(status, "").format(holds, path)
        if status == "left_alone":
            output.warn(f"journal: left {path} alone: {reason}")
            request = f"Take the journal's entries out of {path}, such as" if options.remove else f"Add this to {path}"
            message = f"{request}:\n{snippet}\n"
        files.append({"path": path, "status": status, "reason": reason, "snippet": snippet})
        if not options.json:
            output.say(message)
    statuses = {file["status"] for file in files}
    if options.json:
        output.print_json({"host": options.host, "files": files})
    elif "written" in statuses:
        if host.events and not options.read_only:
            output.say(_WHAT_IS_KEPT)
        output.say(host.next_step)
        if not options.user and host.has_project_files:
            output.say("These files hold paths of this machine: keep them out of commits, or use --user.")
        if not options.read_only and (offer := backfill.offer(hosts.working_folder(), for_user=options.user)):
            output.say(offer)
    return 1 if "left_alone" in statuses else 0
