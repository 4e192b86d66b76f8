"""Finds the command that a command line names, runs it, and reports its errors."""

from journal import __version__
from journal.cli import COMMANDS, help, output, parser
from journal.errors import BadRequest, JournalError, NotFound


def main(argv: list[str]) -> int:
    try:
        return _run(argv)
    except JournalError as error:
        if "--json" in parser.split_at_dashes(argv)[0]:
            output.print_error(error)
        else:
            output.warn(f"journal: {_message(error)}")
        return error.exit_status


def _message(error: JournalError) -> str:
    """Return the error's message, with any advice that names a tool put in terms of a command."""
    if isinstance(error, NotFound) and error.forgotten:
        return f"{error.forgotten} is forgotten; 'journal forget --restore' brings it back"
    return str(error)


def _run(argv: list[str]) -> int:
    name, words = parser.take_name(argv)
    if name in parser.VALUE_OPTIONS:
        raise BadRequest(f"{name} needs a value")
    if name is None or name == "--version":
        output.say(f"journal {__version__}" if name else help.overview())
        return 0
    if name not in COMMANDS:
        raise help.unknown_command(name)
    commands = parser.declared(name)
    action, rest = parser.take_name(words)
    if f"{name} {action}" in commands:
        name, words = f"{name} {action}", rest
    if {"-h", "--help"} & set(parser.split_at_dashes(words)[0]):
        output.say(help.page(name))
        return 0
    return commands[name].run(commands[name].read(words))
