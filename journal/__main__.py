"""Chooses the way in. Requests and hooks start often, so they go without argparse."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from journal.errors import BadRequest, JournalError
from journal.util.options import scan

_VALUE_OPTIONS = ("--db", "--project")
_FLAGS = ("--lines", "--read-only", "--json")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        return _dispatch(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        from journal.cli import output

        output.abandon(sys.stdout)
        return 0


def _dispatch(argv: list[str]) -> int:
    if argv[:1] in (["hook"], ["serve"]) and "--project-list" in argv:
        from journal.hosts.setup import project_list

        if (here := project_list.command_here(argv)) is None:
            return project_list.stand_by(argv)
        argv = here
    options, others = scan(argv, _VALUE_OPTIONS, _FLAGS)
    rest = [argv[position] for position in others]
    if rest[:1] == ["hook"] and not {"-h", "--help"} & set(rest):
        return _hook(options, rest[1:])
    if _is_request(options, rest):
        with nullcontext() if "--lines" in options else _no_garbage_collection():
            return _answer(options, rest[0] if rest else "-")
    from journal.cli.main import main as command

    return command(argv)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Turn the collector off. For a process that does one thing and ends, it is not worth its time, even at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _hook(options: dict[str, str], words: list[str]) -> int:
    from journal.hooks.main import main as hook

    own, others = scan(words, ["--tools"], [])
    arguments = [words[position] for position in others]
    with _no_garbage_collection():
        return hook(
            arguments, options.get("--db"), options.get("--project"), "--read-only" in options, own.get("--tools")
        )


def _is_request(options: dict[str, str], rest: list[str]) -> bool:
    """True if the command line names a request or a stream, and not a command."""
    if not rest:
        return "--lines" in options or (sys.stdin is not None and not sys.stdin.isatty())
    source = rest[0]
    if len(rest) > 1 or (source.startswith("-") and source != "-"):
        return False
    if not source.replace("-", "").replace("_", "").isalnum():
        return True
    from journal.cli import COMMANDS

    # A bare word that is no file is more likely a mistyped command.
    return source not in COMMANDS and os.path.exists(source)


def _answer(options: dict[str, str], source: str) -> int:
    from functools import partial

    from journal import request
    from journal.cli import output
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
                    request.stream(ctx, file, partial(output.print_json, indent=False))
                return 0
            asked = request.from_values(jsonio.parse_all(jsonio.read_text(file, "the request")))
        output.print_json(request.run(asked, database=database, project=project, read_only=read_only))
    except JournalError as error:
        output.print_error(error)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main())
