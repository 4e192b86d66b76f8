"""Chooses the way in. Requests and hooks start often, so they go without argparse."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from journal.errors import BadRequest, JournalError

_VALUE_OPTIONS = ("--db", "--project")
_FLAGS = ("--lines", "--read-only", "--json")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        return _dispatch(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        from journal.cli import terminal

        terminal.abandon(sys.stdout)
        return 0


def _dispatch(argv: list[str]) -> int:
    options, rest = _split(argv)
    if rest[:1] == ["hook"] and not {"-h", "--help"} & set(rest):
        from journal.hooks.main import main as hook

        with _no_garbage_collection():
            return hook(rest[1:], options.get("--db"), options.get("--project"), "--read-only" in options)
    if _is_request(options, rest):
        with nullcontext() if "--lines" in options else _no_garbage_collection():
            return _answer(options, rest[0] if rest else "-")
    from journal.cli.runner import main as command

    return command(argv)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """For a process that does one thing and ends, collecting is not worth its time, even at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _split(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """The options that requests and hooks take, and everything else."""
    options, rest = {}, []
    waiting = argv[::-1]
    while waiting:
        word = waiting.pop()
        name, equals, value = word.partition("=")
        if name in _VALUE_OPTIONS and (equals or waiting):
            options[name] = value if equals else waiting.pop()
        elif word in _FLAGS:
            options[word] = ""
        else:
            rest.append(word)
    return options, rest


def _is_request(options: dict[str, str], rest: list[str]) -> bool:
    if not rest:
        return "--lines" in options or (sys.stdin is not None and not sys.stdin.isatty())
    source = rest[0]
    if len(rest) > 1 or (source.startswith("-") and source != "-"):
        return False
    if not source.replace("-", "").isalpha():
        return True
    from journal.cli import COMMANDS

    # A bare word that is no file is more likely a mistyped command.
    return source not in COMMANDS and os.path.exists(source)


def _answer(options: dict[str, str], source: str) -> int:
    from functools import partial

    from journal import request
    from journal.cli import terminal
    from journal.operations.opening import open_context
    from journal.util import jsonio
    from journal.util.files import open_binary

    database, project, read_only = options.get("--db"), options.get("--project"), "--read-only" in options
    try:
        try:
            file = open(0, "rb", closefd=False) if source == "-" else open_binary(source)  # noqa: SIM115
        except OSError as error:
            raise BadRequest(f"cannot read the request {source}: {error.strerror}") from None
        with file:
            if "--lines" in options:
                with closing(open_context(database, project=project, read_only=read_only)) as ctx:
                    request.stream(ctx, file, partial(terminal.print_json, indent=False))
                return 0
            asked = request.from_values(jsonio.parse_all(jsonio.read_text(file, "the request")))
        terminal.print_json(request.run(asked, database=database, project=project, read_only=read_only))
    except JournalError as error:
        terminal.print_error(error)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main())
