"""journal todo and its actions"""

import argparse
from functools import partial

from journal.cli import AddCommand, inputs, layout, output
from journal.cli.commands import common, lists
from journal.errors import InvalidArgument
from journal.operations.todos import MOVES
from journal.util import times

_STATUSES = "open (the default), ready, blocked, deferred, pending, in_progress, completed, cancelled or forgotten"
# Each action's summary, and its word for having done so.
_MOVES = {
    "start": ("Mark todos as in progress", "Started"),
    "done": ("Mark todos as completed", "Completed"),
    "cancel": ("Mark todos as cancelled, so that they block nothing", "Cancelled"),
    "reopen": ("Make todos pending again, and drop their claims", "Reopened"),
}
_FIELDS = ("title", "details", "status", "priority", "after", "until", "tags", "session")


def register(add: AddCommand) -> None:
    examples = 'journal todo\njournal todo add "Rotate keys" --after t-4k9x\njournal todo done t-4k9x'
    command = add("todo", "List the open todos, or add, claim and finish them", _list, examples)
    lists.add_options(command, _STATUSES)
    lists.add_options(add("todo list", "List todos by priority", _list, "journal todo list --status ready"), _STATUSES)

    command = add("todo add", "Add a todo", _add, 'journal todo add "Rotate keys" --after t-4k9x --priority 80')
    inputs.add_text(command, "WORD", "its title")
    _add_fields(command)

    examples = 'journal todo edit t-4k9x --priority 90\njournal todo edit t-4k9x --after ""'
    command = add("todo edit", "Change a todo; --after and --tag replace the earlier lists", _edit, examples)
    command.add_argument("ref", metavar="REF", help="the todo's ref, or its start")
    command.add_argument("--title", metavar="TEXT", help="its new title")
    _add_fields(command)

    examples = "journal todo claim\njournal todo claim t-4k9x --session auth"
    command = add("todo claim", "Take a todo that no other session holds", _claim, examples)
    command.add_argument("ref", nargs="?", metavar="REF", help="the todo (default: the next one that is ready)")
    inputs.add_session(command, "the session that claims (default: the current one)")
    inputs.add_tags(command, "take the next with this tag")

    for action, (summary, done) in _MOVES.items():
        command = add(f"todo {action}", summary, partial(_move, MOVES[action], done), f"journal todo {action} t-4k9x")
        command.add_argument("refs", nargs="+", metavar="REF", help="a todo's ref, or its start")


def _add_fields(command: argparse.ArgumentParser) -> None:
    command.add_argument("-d", "--details", metavar="TEXT", help="more about it")
    command.add_argument("-p", "--priority", type=int, metavar="N", help="0 to 100, higher first (a new todo has 50)")
    command.add_argument("--status", help="pending, in_progress, completed or cancelled")
    inputs.add_list(command, "--after", metavar="REF", meaning="a todo that must be completed first")
    command.add_argument(
        "--until",
        type=times.local_date,
        metavar="WHEN",
        help='not ready before a date, a delay (3d) or someday; "" clears',
    )
    inputs.add_tags(command)
    inputs.add_session(command, "the session that it belongs to")


def _list(options: argparse.Namespace) -> int:
    status = options.status or "open"
    return lists.show_list(options, "todo", f"No {status} todos", status=status)


def _add(options: argparse.Namespace) -> int:
    result = common.call_once("journal_todo", options, title=inputs.text(options.words, "the title"))
    return common.confirm(options, result, "Added")


def _edit(options: argparse.Namespace) -> int:
    if all(getattr(options, field) is None for field in _FIELDS):
        raise InvalidArgument(f"say what to change, with one of --{', --'.join(_FIELDS)}")
    return common.confirm(options, common.call_once("journal_todo", options), "Changed")


def _claim(options: argparse.Namespace) -> int:
    if options.ref and options.tags:
        raise InvalidArgument("give a ref or --tag, not both")
    result = common.call_once("journal_todo", options, claim=True)
    if result["ref"] is None:
        return common.answer(options, result, lambda _: output.warn("No todo is ready."))
    return common.confirm(
        options, result, "Claimed", f" {layout.one_line(result['title'])}" if "title" in result else ""
    )


def _move(status: str, done: str, options: argparse.Namespace) -> int:
    with common.opened(options) as ctx, ctx.db.write():
        results = [common.call(ctx, "journal_todo", ref=ref, status=status) for ref in options.refs]
    result = results[0] if len(results) == 1 else {"results": results}
    return common.confirm_each(options, result, [one["ref"] for one in results], done)
