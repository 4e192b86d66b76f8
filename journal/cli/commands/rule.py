"""journal rule and its actions"""

import argparse
import sys

from journal.cli import AddCommand, inputs, layout, output
from journal.cli.commands import common, lists
from journal.operations import rules
from journal.team import shared
from journal.text.display import counted
from journal.tools.rule_reply import rule_reply
from journal.util.jsonio import Json

_STATUSES = "active (the default), superseded or forgotten"


def register(add: AddCommand) -> None:
    examples = (
        'journal rule add "Ask me before pushing" --command "git push"\n'
        'journal rule add "Never edit vendored code" --path "vendor/**"\n'
        'journal rule add "Write in British English" --scope global'
    )
    command = add("rule", "List your standing instructions to agents, or add one", _list, f"journal rule\n{examples}")
    lists.add_options(command, _STATUSES)
    lists.add_options(add("rule list", "List the rules, newest first", _list, "journal rule list --json"), _STATUSES)

    command = add("rule add", "Add a rule, which may guard commands or paths", _add, examples)
    inputs.add_text(command, "WORD", "the instruction")
    for option, metavar, meaning in (
        ("command", "START", "stop the first command that starts so; may be repeated"),
        ("path", "GLOB", "stop the first change to such a file; may be repeated"),
    ):
        command.add_argument(f"--{option}", action="append", dest=f"{option}s", metavar=metavar, help=meaning)
    command.add_argument("--scope", help="project (the default), or global for every project")
    command.add_argument("--replaces", metavar="REF", help="the rule that this one takes the place of")
    command.add_argument("--no-guard", action="store_true", help="keep none of that rule's commands and paths")


def _list(options: argparse.Namespace) -> int:
    status = lists.show_list(options, "rule", "No rules")
    with common.opened(options) as ctx, ctx.db.read():
        if waiting := shared.waiting(ctx):
            output.warn(
                f"Left out {counted(len(waiting), 'shared rule')} that you have not accepted; see 'journal share'."
            )
    return status


def _add(options: argparse.Namespace) -> int:
    values = common.checked("journal_rule", options, text=inputs.text(options.words, "the rule"))
    if options.no_guard:
        values = {"commands": [], "paths": []} | values
    is_typed = output.is_terminal(sys.stdin) or layout.on_terminal()
    with common.opened(options) as ctx:
        result: Json = dict(rule_reply(ctx, rules.add(ctx, **values, via="terminal" if is_typed else "script")))
    common.warn_of_changes(result)
    status = common.confirm(options, result, "Already a rule:" if result.get("existing") else "Added")
    if "past" in result and not options.json:
        output.warn(_in_words(**result["past"]))
    return status


def _in_words(conversations: int, stopped: int, exchanges: int) -> str:
    if not conversations:
        return "No conversation is captured here yet, so there is no past to try the guard on."
    among = f"{stopped:,} of {counted(conversations, 'captured conversation')}"
    matched = f" It matches calls in {counted(exchanges, 'exchange')}." if stopped else ""
    return f"This guard would have fired in {among}.{matched}"
