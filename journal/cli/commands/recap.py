"""journal recap"""

import argparse

from journal.cli import AddCommand, inputs, output
from journal.cli.commands import common
from journal.operations.recap import recap


def register(add: AddCommand) -> None:
    examples = "journal recap\njournal recap --since 1w\njournal recap --branch auth | gh pr create --body-file -"
    command = add("recap", "Say what was done, as Markdown for a standup or a pull request", _recap, examples)
    inputs.add_period(command)
    command.add_argument("-b", "--branch", metavar="NAME", help="only the work on this branch")
    inputs.add_session(command, "only the work in this session")
    command.add_argument("--all", action="store_true", help="cut no list short")


def _recap(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        found = recap(
            ctx, options.since, options.until, options.branch, options.session, brief=not (options.all or options.json)
        )
    text = found.markdown(all=options.all)
    result = {"title": found.title, "sections": found.sections, "markdown": text}
    return common.answer(options, result, lambda _: output.say(text.rstrip()))
