"""journal serve"""

import argparse

from journal.cli import AddCommand


def register(add: AddCommand) -> None:
    command = add(
        "serve", "Speak MCP on stdin and stdout", _serve, "journal serve\njournal serve --tools db --read-only"
    )
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")


def _serve(options: argparse.Namespace) -> int:
    from journal.server import serve

    return serve(options.db, options.project, options.tools, options.read_only)
