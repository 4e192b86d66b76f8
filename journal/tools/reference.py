"""A tool's declaration in words, for `journal help TOOL` and the reference page."""

import json

from journal import limits
from journal.tools.arguments import Parameter
from journal.tools.tool import Tool


def paragraphs(tool: Tool) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in (tool.function.__doc__ or "").split("\n\n")]


def arguments(tool: Tool) -> list[tuple[str, str, str]]:
    """Return each argument's name (with a star if it is required), what it takes, and any notes."""
    return [
        (name + "*" * parameter.required, _takes(parameter), _notes(parameter))
        for name, parameter in tool.parameters.items()
    ]


def _takes(parameter: Parameter) -> str:
    arg = parameter.arg
    if parameter.type is list:
        maximum = f"up to {arg.maximum:,.0f} " if arg.maximum else ""
        return f"list of {maximum}{', '.join(arg.choices) or 'strings'}"
    if arg.choices:
        return f"one of {', '.join(arg.choices)}"
    kind = str(parameter.schema()["type"])
    if parameter.type is str:
        return kind if arg.max_length == limits.NAME else f"{kind}, up to {arg.max_length:,} characters"
    lower = "" if arg.minimum is None else f" from {arg.minimum:,}"
    return kind + lower + ("" if arg.maximum is None else f" to {arg.maximum:,}")


def _notes(parameter: Parameter) -> str:
    arg, default = parameter.arg, parameter.default
    notes = [arg.help.rstrip(".")]
    if default not in (None, "") and default is not False and f"({default})" not in arg.help:
        notes.append(f"Default: {json.dumps(default)}")
    if arg.aliases:
        notes.append(f"Also spelled {', '.join(arg.aliases)}")
    if not arg.listed:
        notes.append("Accepted, but not listed over MCP")
    return ". ".join(filter(None, notes))
