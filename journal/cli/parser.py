"""Declares commands with argparse, and reads a command line in which words and options are mixed."""

import argparse
import re
from collections.abc import Iterable
from importlib import import_module
from textwrap import indent
from typing import Any, NoReturn

from journal.cli import COMMANDS, Run, inputs
from journal.errors import BadRequest, short_repr, suggestion
from journal.util.options import scan

VALUE_OPTIONS = {
    "--db": ("FILE", "the journal's file (default: JOURNAL_DB, else in your data folder)"),
    "--project": ("NAME", "the project (default: JOURNAL_PROJECT, else this checkout's)"),
}
FLAGS = {"--json": "print the result as JSON", "--read-only": "refuse to write"}

# The arguments that name a file, whose bytes are the file system's whatever they spell. All others are read as text.
_PATHS = ("db", "path", "file", "output", "remote")
# No argument can hold NUL, so it can mark the words that only look like options.
_SHIELD = "\0"
_SENTENCE = re.compile(r"-[^=\s]*\s")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """Leaves out of the usage line the options that may be left out, since they are listed below it."""

    def __init__(self, prog: str) -> None:
        super().__init__(f"{prog} [options]", max_help_position=32)

    def add_usage(
        self, usage: str | None, actions: Iterable[argparse.Action], groups: Iterable[Any], prefix: str | None = None
    ) -> None:
        super().add_usage(usage, [action for action in actions if action.required or not action.option_strings], ())


class Command(argparse.ArgumentParser):
    """The parser of one command or action, which raises BadRequest where argparse would exit."""

    def __init__(self, name: str, summary: str, run: Run, examples: str) -> None:
        super().__init__(
            f"journal {name}",
            description=f"{summary}.",
            epilog=f"examples:\n{indent(examples, '  ')}",
            formatter_class=_Formatter,
            allow_abbrev=False,
            add_help=False,
        )
        self.summary, self.run = summary, run
        self.actions: list[str] = []
        self._spellings: list[str] = []
        common = self.add_argument_group("options of every command")
        for option, (metavar, meaning) in VALUE_OPTIONS.items():
            common.add_argument(option, metavar=metavar, help=meaning)
        for option, meaning in FLAGS.items():
            common.add_argument(option, action="store_true", help=meaning)
        common.add_argument("-h", "--help", action="store_true", help="show this help")

    def add_argument(self, *names: str, **settings: Any) -> argparse.Action:
        self._spellings += names
        return super().add_argument(*names, **settings)

    def error(self, message: str) -> NoReturn:
        raise BadRequest(f"{message.rstrip('.')}{'' if message.endswith('?') else '.'} See '{self.prog} --help'.")

    def read(self, words: list[str]) -> argparse.Namespace:
        """Parse the words. A sentence that starts with a dash is text, as is all that follows `--`."""
        given, literal = split_at_dashes(words)
        shielded = [_SHIELD + word if _SENTENCE.match(word) else word for word in given]
        shielded += [_SHIELD + word if word.startswith("-") else word for word in literal]
        options, extra = self.parse_known_intermixed_args(shielded)
        if unknown := next((word.partition("=")[0] for word in extra if word.startswith("-")), None):
            hint = suggestion(unknown, [*self._spellings, *VALUE_OPTIONS, *FLAGS])
            self.error(
                f"there is no option {short_repr(unknown)}.{hint or ' Text that starts with a dash goes after --'}"
            )
        if extra and extra[0] in self.actions:
            self.error(f"the action comes before the options: {self.prog} {extra[0]} ...")
        if extra and self.actions and all(spelling.startswith("-") for spelling in self._spellings):
            hint = suggestion(extra[0], self.actions) or f" The actions are {', '.join(self.actions)}."
            self.error(f"there is no action {short_repr(_unshielded(extra[0]))}.{hint}")
        if extra:
            self.error(f"{short_repr(_unshielded(extra[0]))} is one argument too many")
        given_values = {name: _unshielded(value) for name, value in vars(options).items()}
        texts = {name: inputs.decode_argument(value) for name, value in given_values.items() if name not in _PATHS}
        return argparse.Namespace(**given_values | texts)


def declared(name: str) -> dict[str, Command]:
    """Return a command and its actions, by their whole names. Only their module is loaded."""
    commands: dict[str, Command] = {}

    def add(whole_name: str, summary: str, run: Run, examples: str) -> Command:
        parent, _, action = whole_name.partition(" ")
        if action:
            commands[parent].actions.append(action)
        return commands.setdefault(whole_name, Command(whole_name, summary, run, examples))

    import_module(f"journal.cli.{COMMANDS[name]}").register(add)
    return {whole_name: command for whole_name, command in commands.items() if whole_name.split()[0] == name}


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    """Return what comes before `--`, and what comes after it."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end + 1 :]


def take_name(words: list[str]) -> tuple[str | None, list[str]]:
    """Return the first word that is no option of every command, and all the other words."""
    _, others = scan(words, VALUE_OPTIONS, [*FLAGS, "-h", "--help"])
    if not others:
        return None, words
    return words[others[0]], words[: others[0]] + words[others[0] + 1 :]


def _unshielded(value: Any) -> Any:
    if isinstance(value, list):
        return [_unshielded(item) for item in value]
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value
