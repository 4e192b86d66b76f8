"""journal serve, and the help of journal hook"""

import argparse

from journal.cli import AddCommand


def register(add: AddCommand) -> None:
    command = add(
        "serve", "Speak MCP on stdin and stdout", _serve, "journal serve\njournal serve --tools db --read-only"
    )
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")

    examples = "journal setup claude    # registers the hooks, so that the host runs this"
    command = add("hook", "Answer a host's event on stdin; hosts run this", _hook, examples)
    command.add_argument("host", metavar="HOST", help="the coding agent that sends the event")
    command.add_argument("--tools", metavar="LIST", help="the toolsets that the host's server lists (default: agent)")


def _hook(options: argparse.Namespace) -> int:
    # Hosts never get here: __main__ starts their hooks without argparse.
    from journal.hooks.main import main

    return main([options.host, "--tools", options.tools or ""], options.db, options.project, options.read_only)


def _serve(options: argparse.Namespace) -> int:
    from journal.server import serve

    return serve(options.db, options.project, options.tools, options.read_only)
