"""journal serve, hook and call"""

import argparse
import sys

from journal import tools
from journal.cli import AddCommand, inputs, layout, output
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.errors import BadRequest, short_repr
from journal.hooks.main import main as hook
from journal.util import jsonio
from journal.util.jsonio import Json


def register(add: AddCommand) -> None:
    command = add(
        "serve", "Speak MCP on stdin and stdout", _serve, "journal serve\njournal serve --tools db --read-only"
    )
    command.add_argument("--tools", metavar="LIST", help="toolsets to list: agent (default), db, memory, notes or all")

    examples = "journal setup claude    # registers the hooks, so that the host runs this"
    command = add("hook", "Answer a host's event on stdin; hosts run this", _hook, examples)
    command.add_argument("host", metavar="HOST", help="the coding agent that sends the event")
    command.add_argument("--tools", metavar="LIST", help="the toolsets that the host's server lists (default: agent)")

    examples = (
        """journal call journal_search '{"query": "redis", "limit": 3}'\n"""
        """journal call memory_tune '{"highThreshold": 0.8, "lowThreshold": 0.2}'\njournal help memory_tune"""
    )
    command = add("call", "Call any tool with JSON arguments", _call, examples)
    command.add_argument("tool", nargs="?", metavar="TOOL", help="the tool; with none, they are listed")
    command.add_argument("arguments", nargs="?", metavar="JSON", help="an object (default: read stdin, if piped)")


def _serve(options: argparse.Namespace) -> int:
    from journal.server import serve  # it loads asyncio, which no other command needs

    return serve(options.db, options.project, options.tools, options.read_only)


def _hook(options: argparse.Namespace) -> int:
    # Hosts never get here: __main__ starts their hooks without argparse.
    return hook([options.host], options.db, options.project, options.read_only, options.tools)


def _call(options: argparse.Namespace) -> int:
    if options.tool is None:
        listed = [tool.listing() for name in tools.TOOLSETS for tool in tools.toolset(name).values()]
        return common.answer(options, {"tools": listed}, _show_tools)
    tool = tools.find(options.tool)
    arguments = _arguments(options.arguments)
    with common.opened(options) as ctx:
        result = tool.call(ctx, arguments)
    output.print_json(result)
    return 0


def _arguments(given: str | None) -> Json:
    if sys.stdin and (given == "-" or (given is None and inputs.stdin_is_piped())):
        given = jsonio.read_text(sys.stdin.buffer, "the arguments")
    arguments = jsonio.parse(given) if given and given.strip() else {}
    if not isinstance(arguments, dict):
        raise BadRequest(f"a tool's arguments are a JSON object, not {short_repr(arguments)}")
    return arguments


def _show_tools(reply: Json) -> None:
    layout.table([[Span(tool["name"], "bold"), Span(tool["description"])] for tool in reply["tools"]])
