"""journal share"""

import argparse

from journal.cli import AddCommand, layout, output
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.operations import sharing


def register(add: AddCommand) -> None:
    examples = "journal share e-4k9x l-7m2q\njournal share"
    command = add("share", "Write records into .journal/ for the team, or list those there", _share, examples)
    command.add_argument("refs", nargs="*", metavar="REF", help="decisions, failures, lessons, rules, facts or todos")


def _share(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        found = sharing.SharedFolder(sharing.share(ctx, options.refs), []) if options.refs else sharing.contents(ctx)
        if options.refs and (warning := sharing.branch_warning(ctx)):
            output.warn(f"warning: {warning}")
    if options.json:
        output.print_json({key: [one._asdict() for one in part] for key, part in found._asdict().items()})
        return 0
    rows = [[Span(one.ref, "yellow"), Span(one.file)] for one in found.shared]
    layout.table(rows + [[Span("skipped", "red"), Span(f"{one.file}: {one.reason}")] for one in found.skipped])
    if options.refs:
        output.warn("Nothing was committed. Your team gets these once you commit and push .journal/.")
    elif not found.shared:
        output.warn("Nothing is shared here. 'journal share REF' shares a record.")
    return 0
