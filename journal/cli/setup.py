"""journal setup"""

import argparse
from importlib.util import find_spec

from journal.cli import AddCommand, terminal
from journal.errors import MissingExtra
from journal.hosts.setup.places import HOSTS

_NEXT_STEP = {
    "claude": "Restart Claude Code, and approve the server if it asks.",
    "codex": "Restart Codex, and trust the new hooks in /hooks. A project's files count once its folder is trusted.",
    "gemini": "Restart Gemini CLI. A project's settings count once its folder is trusted.",
    "cursor": "Restart Cursor.",
    "claude-desktop": "Restart Claude Desktop.",
    "vscode": "Start the server from VS Code's 'MCP: List Servers'.",
}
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
    command.add_argument("host", choices=HOSTS, metavar="HOST", help=", ".join(HOSTS))
    command.add_argument("--user", action="store_true", help="for every project, not just this one")
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")
    instead = command.add_mutually_exclusive_group()
    instead.add_argument("--print", action="store_true", help="show what would be added, and change nothing")
    instead.add_argument("--remove", action="store_true", help="take out what setup added")


def _setup(options: argparse.Namespace) -> int:
    from journal.hosts.setup import command
    from journal.hosts.setup.install import Registration

    commands = command.of(options.db, options.project, options.tools, options.read_only)
    registration = Registration(options.host, commands, for_user=options.user)
    if not options.remove:
        for word in registration.words_that_expand():
            terminal.warn(f"journal: {options.host} may take the $ in {word} for a variable when it starts the server")
        if find_spec("mcp") is None:
            terminal.warn(f"journal: {MissingExtra('mcp', 'the MCP server')}")
    files = []
    for path in registration.paths:
        holds, snippet = registration.holds(path), registration.snippet(path)
        if options.print:
            status, reason, message = "printed", None, f"# {path}\n{snippet}\n"
        else:
            status, reason = registration.apply(path, remove=options.remove)
            message = _DONE.get(status, "").format(holds, path)
        if status == "left_alone":
            terminal.warn(f"journal: left {path} alone: {reason}")
            request = f"Take the journal's entries out of {path}, such as" if options.remove else f"Add this to {path}"
            message = f"{request}:\n{snippet}\n"
        files.append({"path": path, "status": status, "reason": reason, "snippet": snippet})
        if not options.json:
            terminal.say(message)
    statuses = {file["status"] for file in files}
    if options.json:
        terminal.print_json({"host": options.host, "files": files})
    elif "written" in statuses:
        terminal.say(_NEXT_STEP[options.host])
        if not options.user and options.host != "claude-desktop":
            terminal.say("These files hold paths of this machine: keep them out of commits, or use --user.")
    return 1 if "left_alone" in statuses else 0
