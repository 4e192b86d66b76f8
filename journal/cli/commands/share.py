"""journal share"""

import argparse

from journal.cli import AddCommand, layout, output
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.errors import InvalidArgument
from journal.operations import sharing
from journal.text.display import counted


def register(add: AddCommand) -> None:
    examples = "journal share e-4k9x l-7m2q\njournal share\njournal share --accept"
    command = add("share", "Write records into .journal/ for the team, or list those there", _share, examples)
    command.add_argument("refs", nargs="*", metavar="REF", help="decisions, failures, lessons, rules, facts or todos")
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--accept", action="store_true", help="let this repository's shared rules instruct and guard")
    choice.add_argument("--decline", action="store_true", help="withdraw that, or stop being asked for it")


def _share(options: argparse.Namespace) -> int:
    if options.accept or options.decline:
        return _choose(options)
    with common.opened(options) as ctx:
        found = sharing.SharedFolder(sharing.share(ctx, options.refs), []) if options.refs else sharing.contents(ctx)
        ignored = sharing.ignored_warning(ctx, [one.file for one in found.shared])
        for warning in filter(None, (ignored, options.refs and sharing.branch_warning(ctx))):
            output.warn(f"warning: {warning}")
    if options.json:
        output.print_json(common.as_json(found))
        return 0
    rows = [[Span(one.ref, "yellow"), Span(one.file)] for one in found.shared]
    for one in found.skipped:
        label = Span("waiting", "yellow") if one.is_waiting else Span("skipped", "red")
        rows.append([label, Span(f"{one.file}: {one.reason}")])
    layout.table(rows)
    if options.refs and not ignored:
        output.warn("Nothing was committed. Your team gets these once you commit and push .journal/.")
    elif not rows:
        output.warn("Nothing is shared here. 'journal share REF' shares a record.")
    return 0


def _choose(options: argparse.Namespace) -> int:
    if options.refs:
        raise InvalidArgument("--accept and --decline are for all of a repository's rules, and take no ref")
    with common.opened(options) as ctx:
        rules = sharing.choose(ctx, is_accepted=options.accept)
    if options.json:
        files = [{"ref": rule.ref, "file": rule.shared_file} for rule in rules]
        output.print_json({"accepted": options.accept, "rules": files})
    elif options.accept:
        layout.table([[Span(rule.ref, "yellow"), Span(layout.one_line(rule.text))] for rule in rules])
        output.warn(
            f"Accepted {counted(len(rules), 'shared rule')}, and any that this repository gets later. "
            "'journal share --decline' withdraws that."
        )
    else:
        output.warn("This repository's shared rules neither instruct nor guard. Your own still hold.")
    return 0
