"""journal rule and its actions"""

import argparse
import sys

from journal.cli import AddCommand, inputs, layout, output
from journal.cli.commands import common, lists
from journal.operations import proposals, rules
from journal.operations.guard_past import Past
from journal.records.details import Via
from journal.team import shared
from journal.text.display import counted
from journal.tools.rule_reply import rule_reply
from journal.util.jsonio import Json

_STATUSES = "active (the default), proposed, superseded or forgotten"


def register(add: AddCommand) -> None:
    examples = (
        'journal rule add "Ask me before pushing" --command "git push"\n'
        'journal rule add "Test before pushing" --command "git push" --requires "make test"\n'
        'journal rule add "Never edit vendored code" --path "vendor/**"\n'
        'journal rule add "Write in British English" --scope global'
    )
    command = add("rule", "List your standing instructions to agents, or add one", _list, f"journal rule\n{examples}")
    lists.add_options(command, _STATUSES)
    lists.add_options(add("rule list", "List the rules, newest first", _list, "journal rule list --json"), _STATUSES)

    _add_options(add("rule add", "Add a rule, which may guard commands or paths", _add, examples))
    examples = 'journal rule propose "Add a changeset to each pull request" --evidence e-4k9x --evidence e-7mq2'
    command = add("rule propose", "Propose a rule, which does nothing until it is accepted", _propose, examples)
    _add_options(command)
    command.add_argument(
        "--evidence", action="append", metavar="REF", help="an exchange in which the user said so; may be repeated"
    )
    command = add("rule accept", "Make proposals your own rules", _accept, "journal rule accept r-4k9x r-7mq2")
    command.add_argument("refs", nargs="+", metavar="REF", help="a ref or its start; 'journal forget' declines one")


def _add_options(command: argparse.ArgumentParser) -> None:
    inputs.add_text(command, "WORD", "the instruction")
    for option, name, metavar, meaning in (
        ("--command", "commands", "START", "stop the first command that starts so"),
        ("--path", "paths", "GLOB", "stop the first change to such a file"),
        ("--requires", "requires", "COMMAND", "stop them only if this has not passed since the last edit"),
    ):
        command.add_argument(option, action="append", dest=name, metavar=metavar, help=f"{meaning}; may be repeated")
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
        if not options.status and (proposed := proposals.pending(ctx)):
            output.warn(f"Left out {counted(len(proposed), 'proposal')}; see 'journal review'.")
    return status


def _propose(options: argparse.Namespace) -> int:
    return _add(options, is_proposal=True)


def _add(options: argparse.Namespace, *, is_proposal: bool = False) -> int:
    values = common.checked("journal_rule", options, text=inputs.text(options.words, "the rule"))
    if options.no_guard:
        values = {"commands": [], "paths": []} | values
    with common.opened(options) as ctx:
        result: Json = dict(rule_reply(ctx, rules.add(ctx, **values, via=_via(), is_proposal=is_proposal)))
    common.warn_of_changes(result)
    verbs = ("Proposed", "Already proposed:") if "status" in result else ("Added", "Already a rule:")
    status = common.confirm(options, result, verbs["existing" in result])
    if "past" in result and not options.json:
        output.warn(Past(**result["past"]).in_words())
    return status


def _accept(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        accepted, changed = rules.accept(ctx, options.refs, _via())
    refs = [rule.ref for rule in accepted]
    return common.confirm_each(options, common.with_changes({"refs": refs}, changed), refs, "Accepted")


def _via() -> Via:
    return "terminal" if output.is_terminal(sys.stdin) or layout.on_terminal() else "script"
