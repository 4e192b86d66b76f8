"""What the commands share: opening the journal, calling a tool, and saying what came of it."""

import argparse
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any

from journal import hosts, settings, tools
from journal.cli import layout, output
from journal.cli.layout import Span
from journal.context import Context
from journal.errors import InvalidArgument, NotFound
from journal.operations import reading
from journal.operations.opening import open_context
from journal.team import shared
from journal.text.display import counted
from journal.tools.tool import Tool
from journal.util import times
from journal.util.jsonio import Json


@contextmanager
def opened(options: argparse.Namespace) -> Iterator[Context]:
    """Yield the context that the options name, and warn of shared files that had to be skipped."""
    with output.progress("Indexing") as progress:
        ctx = open_context(options.db, project=options.project, read_only=options.read_only, progress=progress)
    ctx.conversation = hosts.conversation()
    with closing(ctx):
        for problem in shared.follow(ctx):
            output.warn(f"Skipped {problem.file}: {problem.reason}")
        yield ctx


def place_options(options: argparse.Namespace) -> list[str]:
    """Return the --db and --project that were given, for a command that is printed to be run next."""
    database = options.db and settings.database_path(options.db)
    given = {"--db": database, "--project": options.project}
    return [f"{option}={value}" for option, value in given.items() if value]


def call(ctx: Context, name: str, options: argparse.Namespace | None = None, /, **arguments: object) -> Json:
    """Call a tool with these arguments, and with each option that is named like one of its own."""
    tool = tools.find(name)
    result: Json = tool.call(ctx, _given(tool, options, arguments))
    if tool.effect != "read":
        warn_of_changes(result)
    return result


def with_changes(result: Json, changed_files: list[str]) -> Json:
    """Warn of the shared files that a write changed, and add them to its result."""
    result = {**result, "changed_files": changed_files} if changed_files else result
    warn_of_changes(result)
    return result


def warn_of_changes(result: Json) -> None:
    """Say what a write's result has to warn of."""
    if result.get("redacted"):
        output.warn(f"Redacted {counted(result['redacted'], 'secret')} before storing.")
    for path in result.get("changed_files", ()):
        output.warn(f"Changed {path}; commit it for your team.")
    if "warning" in result:
        output.warn(f"warning: {result['warning']}")


def call_once(name: str, options: argparse.Namespace, /, **arguments: object) -> Json:
    """Open the journal, `call` one tool, and close it."""
    with opened(options) as ctx:
        return call(ctx, name, options, **arguments)


def checked(name: str, options: argparse.Namespace, /, **arguments: object) -> Json:
    """Return the arguments that `call` would give the tool, for a command that wants more than fits in its reply."""
    tool = tools.find(name)
    return tool.bind(_given(tool, options, arguments))[0]


def _given(tool: Tool, options: argparse.Namespace | None, arguments: Json) -> Json:
    named = {key: value for key, value in vars(options).items() if key in tool.parameters} if options else {}
    return named | arguments


def explain_empty(ctx: Context, options: argparse.Namespace) -> None:
    """Warn of a mistyped --session or a period that is back to front, which would pass for having no records."""
    try:
        reading.check_choice(ctx, *map(vars(options).get, ("session", "since", "until")))
    except (InvalidArgument, NotFound) as error:
        output.warn(f"warning: {error}")


def as_json(value: Any) -> Any:
    """Return an operation's result as JSON has it: its classes become objects, and its times ISO 8601."""
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return times.iso(times.from_datetime(value))
    if names := getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", None):
        return {name: as_json(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value


def answer(options: argparse.Namespace, result: object, show: Callable[[Json], None]) -> int:
    """Print the result as JSON if --json asks for that, or else have `show` print that JSON. Return the exit status."""
    (output.print_json if options.json else show)(as_json(result))
    return 0


def confirm(options: argparse.Namespace, result: Json, done: str, more: str = "") -> int:
    """Answer a write with the ref of its record."""
    return answer(options, result, lambda _: _announce(result["ref"], done, more))


def confirm_each(options: argparse.Namespace, result: Json, refs: list[str], done: str) -> int:
    """Answer a write with the refs of its records."""
    if options.json:
        output.print_json(result)
    for ref in () if options.json else refs:
        _announce(ref, done)
    return 0


def _announce(ref: str, done: str, more: str = "") -> None:
    """Print a sentence for a person, or the ref alone for a script."""
    if layout.on_terminal():
        layout.line(f"{done} ", Span(ref, "yellow"), more)
    else:
        output.say(ref)


@contextmanager
def cleanup_on_termination() -> Iterator[None]:
    """Turn a request to terminate into an exception, so that a partial file is removed on the way out."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    # One that is ignored, as under nohup, stays so.
    handled = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


def announce_file(options: argparse.Namespace, done: str, path: str, size: int | None) -> None:
    """Say that a file was written. A pipe or a device has no size, and may be stdout itself."""
    if size is not None:
        answer(options, {"file": path, "bytes": size}, lambda _: output.say(f"{done} {path} ({size:,} bytes)"))
