"""journal reflect"""

import argparse

from journal.cli import AddCommand, layout, output
from journal.cli.commands import common
from journal.operations import reflecting


def register(add: AddCommand) -> None:
    summary = "Print what you keep telling agents, for your agent to propose rules from"
    command = add("reflect", summary, _reflect, "journal reflect\njournal reflect --all")
    command.add_argument("--all", action="store_true", help="start over, with what earlier runs covered")


def _reflect(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        # A person who looks at it must not use it up for their agent.
        found = reflecting.reflect(ctx, again=options.all, is_read=not layout.on_terminal())
    return common.answer(options, found, lambda _: output.say(found.text))
