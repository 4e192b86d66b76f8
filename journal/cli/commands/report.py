"""journal report"""

import argparse
import os

from journal.cli import AddCommand, inputs, output
from journal.cli.commands import common
from journal.operations import exporting, reading
from journal.operations.reading import View
from journal.report.page import render


def register(add: AddCommand) -> None:
    examples = "journal report\njournal report -o overnight.html --since 12h --session auth"
    command = add("report", "Write one HTML page of what needs you, and where the work stands", _report, examples)
    meaning = "where to write it; - is stdout (default: in a folder beside the journal)"
    command.add_argument("-o", "--output", metavar="FILE", help=meaning)
    inputs.add_session(command, "only this session, with its todos and lessons")
    inputs.add_period(command)


def _report(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        given = exporting.usual_report_path(ctx) if options.output is None else options.output
        path = None if given == "-" else exporting.destination(ctx, given)
        if path and os.path.exists(path):
            exporting.require_journal(ctx, "report on")
        reading.check_choice(ctx, None, options.since, options.until)
        since, until = reading.period(ctx, options.since, options.until)
        page = render(ctx, View(options.session, since, until, common.place_options(options)))
    if path is None:
        output.write(page)
    else:
        with common.cleanup_on_termination():
            saved = exporting.write_file(path, [page.encode()])
        common.announce_file(options, "Wrote", *saved)
    return 0
