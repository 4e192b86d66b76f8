"""People's commands. Each module in MODULES has `register(add)`, which declares its commands."""

import argparse
import sys
from collections.abc import Callable
from importlib import import_module

from journal.errors import JournalError

# add(name, summary, run, examples) declares a command and returns its parser. `run` gives the exit status,
# and finds `db`, `project`, `read_only` and `json` among its options.
Run = Callable[[argparse.Namespace], int]
AddCommand = Callable[[str, str, Run, str], argparse.ArgumentParser]

MODULES = ("serve", "importing", "exporting", "doctor", "setup", "report")


def main(argv: list[str]) -> int:
    common = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    common.add_argument("--db")
    common.add_argument("--project")
    common.add_argument("--read-only", action="store_true")
    common.add_argument("--json", action="store_true")
    parser = argparse.ArgumentParser(prog="journal", parents=[common])
    commands = parser.add_subparsers(required=True)

    def add(name: str, summary: str, run: Run, examples: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, epilog=examples, parents=[common])
        command.set_defaults(run=run)
        return command

    for module in MODULES:
        try:
            import_module(f"journal.cli.{module}").register(add)
        except ModuleNotFoundError:
            continue
    options = parser.parse_args(argv, argparse.Namespace(db=None, project=None, read_only=False, json=False))
    try:
        return int(options.run(options))
    except JournalError as error:
        print(f"journal: {error}", file=sys.stderr)
        return error.exit_status
