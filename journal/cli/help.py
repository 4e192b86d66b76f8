"""journal help: the overview, a command's page, and a tool's."""

import argparse
import os
import textwrap
from collections.abc import Iterable

from journal.cli import COMMANDS, GROUPS, AddCommand, layout, output, parser
from journal.errors import BadRequest, short_repr, suggestion

_USAGE = """\
A work journal and memory for coding agents.

usage: journal COMMAND [ARGUMENTS]
       journal FILE | - | --lines    answer a JSON request, or a stream of them"""
_EXAMPLES = """\
Examples:
  journal resume
  journal log --type decision "Sign with RS256"
  journal todo add "Rotate keys" --after t-4k9x
  make 2>&1 | journal save build-log
  journal search why not redis --since 3d

'journal COMMAND --help' has each command's options and examples.
'journal help TOOL' describes a tool."""
_NARROWEST = 50
# What people type who know other tools.
_OTHER_WORDS = {
    "read": ("show", "get", "cat"),
    "list": ("ls", "events", "facts", "lessons", "documents", "notes", "decisions", "failures"),
    "search": ("find", "grep"),
    "forget": ("rm", "delete"),
    "resume": ("status",),
    "log": ("add", "note"),
    "setup": ("init",),
    "--version": ("version",),
}


def register(add: AddCommand) -> None:
    command = add("help", "Explain a command or a tool", _help, "journal help todo add\njournal help memory_tune")
    command.add_argument("topic", nargs="*", metavar="NAME", help="a command or a tool")


def overview() -> str:
    """Return the text of `journal --help`."""
    groups = [
        _section(heading, ((name, parser.declared(name)[name].summary) for name in names), max(map(len, COMMANDS)))
        for heading, names in GROUPS.items()
    ]
    options = {f"{option} {metavar}": meaning for option, (metavar, meaning) in parser.VALUE_OPTIONS.items()}
    options |= {**parser.FLAGS, "--version": "print the version"}
    return "\n\n".join([_USAGE, *groups, _section("Options", options.items(), 15), _EXAMPLES])


def page(name: str) -> str:
    """Return the help of a command, or of an action such as "todo add"."""
    commands = parser.declared(name.split()[0])
    name = name if name in commands else name.split()[0]
    command = commands[name]
    actions = [(action, commands[f"{name} {action}"].summary) for action in command.actions]
    if actions:
        command.description = f"{command.description}\n\n{_section('actions', actions, 8)}"
    return command.format_help().rstrip()


def unknown_command(name: str) -> BadRequest:
    """Return the error for a first word that is no command, with a guess at what was meant."""
    if name.startswith("-") and name != "-":
        hint = suggestion(name, [*parser.VALUE_OPTIONS, *parser.FLAGS, "--version", "--help", "--lines"])
        return BadRequest(f"there is no option {short_repr(name)} before a command.{hint} See 'journal --help'.")
    if name == "-" or os.path.isfile(name):
        return BadRequest(f"the request {short_repr(name)} takes no other arguments. See 'journal --help'.")
    return BadRequest(f"{short_repr(name)} is neither a command nor a request file.{_hint(name)} See 'journal --help'.")


def _hint(name: str) -> str:
    meant = next((command for command, words in _OTHER_WORDS.items() if name in words), None)
    return f" Did you mean '{meant}'?" if meant else suggestion(name.lower(), COMMANDS)


def _help(options: argparse.Namespace) -> int:
    if not options.topic:
        output.say(overview())
    elif options.topic[0] in COMMANDS:
        output.say(page(" ".join(options.topic)))
    else:
        output.say(_tool_page(options.topic[0]))
    return 0


def _tool_page(name: str) -> str:
    from journal import tools  # --help and --version need no tools
    from journal.tools import reference

    if "_" not in name:  # Every tool's name has one.
        raise BadRequest(f"there is no command or tool {short_repr(name)}.{_hint(name)} See 'journal --help'.")
    tool = tools.find(name)
    arguments = [(name, ". ".join(filter(None, about))) for name, *about in reference.arguments(tool)]
    listed = [_section("arguments (* is required)", arguments, 16)] if arguments else []
    return "\n\n".join([f"usage: journal call {name} [JSON]", *map(_wrapped, reference.paragraphs(tool)), *listed])


def _section(heading: str, entries: Iterable[tuple[str, str]], width: int) -> str:
    return "\n".join([f"{heading}:", *(_wrapped(meaning, f"  {name:<{width}} ") for name, meaning in entries)])


def _wrapped(text: str, lead: str = "") -> str:
    room = max(layout.columns(), _NARROWEST)
    return textwrap.fill(text, room, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
