"""journal report"""

import argparse
import os

from journal.cli import AddCommand, inputs, output
from journal.cli.commands import common
from journal.operations import exporting, reading
from journal.operations.entries import View
from journal.report.page import render


def register(add: AddCommand) -> None:
    examples = "journal report -o report.html\njournal report -o overnight.html --since 12h --session auth"
    command = add("report", "Write one HTML page of what needs you, and where the work stands", _report, examples)
    command.add_argument("-o", "--output", required=True, metavar="FILE", help="where to write it; - is stdout")
    inputs.add_session(command, "only this session, with its todos and lessons")
    inputs.add_period(command)


def _report(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        path = None if options.output == "-" else exporting.destination(ctx, options.output)
        if path and os.path.exists(path):
            exporting.require_journal(ctx, "report on")
        since, until = reading.period(ctx, options.since, options.until)
        page = render(ctx, View(inputs.decode_argument(options.session), since, until, common.place_options(options)))
    if path is None:
        output.write(page)
    else:
        with common.cleanup_on_termination():
            saved = exporting.write_file(path, [page.encode()])
        common.announce_file(options, "Wrote", *saved)
    return 0
