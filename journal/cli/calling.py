"""Runs tools for commands, and says what came of it."""

import argparse
from collections.abc import Callable
from contextlib import closing

from journal import tools
from journal.cli import inputs, layout, terminal
from journal.cli.layout import Span
from journal.context import Context
from journal.errors import short_repr
from journal.operations.opening import open_context
from journal.records import sessions
from journal.text.display import counted
from journal.util.jsonio import Json


def opened(options: argparse.Namespace) -> "closing[Context]":
    project = inputs.decode_argument(options.project)
    with terminal.progress("Indexing") as progress:
        return closing(open_context(options.db, project=project, read_only=options.read_only, progress=progress))


def call(ctx: Context, name: str, options: argparse.Namespace | None = None, /, **arguments: object) -> Json:
    """Calls a tool with these arguments, and with each option that is named like one of its own."""
    tool = tools.find(name)
    given = {key: value for key, value in vars(options).items() if key in tool.parameters} if options else {}
    # A path's bytes are the file system's, whatever they spell.
    result: Json = tool.call(
        ctx,
        {key: value if key == "path" else inputs.decode_argument(value) for key, value in (given | arguments).items()},
    )
    if result.get("redacted"):
        terminal.warn(f"Redacted {counted(result['redacted'], 'secret')} before storing.")
    if tool.effect == "write" and "warning" in result:
        terminal.warn(f"warning: {result['warning']}")
    return result


def call_once(name: str, options: argparse.Namespace, /, **arguments: object) -> Json:
    with opened(options) as ctx:
        return call(ctx, name, options, **arguments)


def lacks_session(ctx: Context, given: str | None) -> bool:
    with ctx.db.read():
        name = sessions.name_for(ctx, inputs.decode_argument(given))
        return name is not None and sessions.find(ctx, name) is None


def explain_empty(ctx: Context, options: argparse.Namespace, reply: Json) -> None:
    """A mistyped --session would pass for a session that holds nothing."""
    if not reply["results"] and lacks_session(ctx, vars(options).get("session")):
        terminal.warn(f"This project has no session {short_repr(options.session)}; 'journal session' lists them.")


def answer(options: argparse.Namespace, result: Json, show: Callable[[Json], None]) -> int:
    if options.json:
        terminal.print_json(result)
    else:
        show(result)
    return 0


def confirm(options: argparse.Namespace, result: Json, done: str, more: str = "") -> int:
    return answer(options, result, lambda _: announce(result["ref"], done, more))


def announce(ref: str, done: str, more: str = "") -> None:
    """A sentence for a person; for a script, the ref alone."""
    if layout.on_terminal():
        layout.line(f"{done} ", Span(ref, "yellow"), more)
    else:
        terminal.say(ref)
