"""Finds the command that a command line names, runs it, and reports its errors."""

from journal import __version__
from journal.cli import COMMANDS, manual, parsing, terminal
from journal.errors import BadRequest, JournalError


def main(argv: list[str]) -> int:
    try:
        return _run(argv)
    except JournalError as error:
        if "--json" in parsing.split_at_dashes(argv)[0]:
            terminal.print_error(error)
        else:
            terminal.warn(f"journal: {_in_peoples_words(str(error))}")
        return error.exit_status


def _in_peoples_words(message: str) -> str:
    """Tools word their advice for models."""
    return message.replace("journal_forget with restore: true", "'journal forget --restore'")


def _run(argv: list[str]) -> int:
    name, words = parsing.take_name(argv)
    if name is None and words and words[-1] in parsing.VALUE_OPTIONS:
        raise BadRequest(f"{words[-1]} needs a value")
    if name is None or name == "--version":
        terminal.say(f"journal {__version__}" if name else manual.overview())
        return 0
    if name not in COMMANDS:
        raise manual.unknown_command(name)
    commands = parsing.declared(name)
    action, rest = parsing.take_name(words)
    if f"{name} {action}" in commands:
        name, words = f"{name} {action}", rest
    if {"-h", "--help"} & set(parsing.split_at_dashes(words)[0]):
        terminal.say(manual.page(name))
        return 0
    return commands[name].run(commands[name].read(words))
