"""journal call"""

import argparse
import sys

from journal import tools
from journal.cli import AddCommand, calling, inputs, layout, terminal
from journal.cli.layout import Span
from journal.errors import BadRequest, short_repr
from journal.util import jsonio
from journal.util.jsonio import Json


def register(add: AddCommand) -> None:
    examples = (
        """journal call journal_search '{"query": "redis", "limit": 3}'\n"""
        """journal call memory_tune '{"highThreshold": 0.8, "lowThreshold": 0.2}'\njournal help memory_tune"""
    )
    command = add("call", "Call any tool with JSON arguments", _call, examples)
    command.add_argument("tool", nargs="?", metavar="TOOL", help="the tool; with none, they are listed")
    command.add_argument("arguments", nargs="?", metavar="JSON", help="an object (default: read stdin, if piped)")


def _call(options: argparse.Namespace) -> int:
    if options.tool is None:
        listed = [tool.listing() for name in tools.TOOLSETS for tool in tools.toolset(name).values()]
        return calling.answer(options, {"tools": listed}, _show_tools)
    tool = tools.find(options.tool)
    arguments = _arguments(options.arguments)
    with calling.opened(options) as ctx:
        result = tool.call(ctx, arguments)
    terminal.print_json(result)
    return 0


def _arguments(given: str | None) -> Json:
    if sys.stdin and (given == "-" or (given is None and inputs.stdin_is_piped())):
        given = jsonio.read_text(sys.stdin.buffer, "the arguments")
    arguments = jsonio.parse(inputs.decode_argument(given)) if given and given.strip() else {}
    if not isinstance(arguments, dict):
        raise BadRequest(f"a tool's arguments are a JSON object, not {short_repr(arguments)}")
    return arguments


def _show_tools(reply: Json) -> None:
    layout.table([[Span(tool["name"], "bold"), Span(tool["description"])] for tool in reply["tools"]])
