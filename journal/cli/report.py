"""journal report"""

import argparse
import os

from journal.cli import AddCommand, calling, inputs, saving, terminal
from journal.util import times


def register(add: AddCommand) -> None:
    examples = "journal report -o report.html\njournal report -o overnight.html --since 12h --session auth"
    command = add("report", "Write one HTML page of this project's journal", _report, examples)
    command.add_argument("-o", "--output", required=True, metavar="FILE", help="where to write it; - is stdout")
    inputs.add_session(command, "only this session, with its todos and lessons")
    inputs.add_period(command)


def _report(options: argparse.Namespace) -> int:
    from journal.report.contents import ReportFilter
    from journal.report.page import render

    with calling.opened(options) as ctx:
        path = None if options.output == "-" else saving.destination(options.output, ctx.db.path)
        if path and os.path.exists(path):
            saving.require_journal(ctx, "report on")
        now = ctx.clock.now()
        since = times.parse_bound(options.since, "since", now) if options.since else None
        until = times.parse_bound(options.until, "until", now, end=True) if options.until else None
        page = render(ctx, ReportFilter(inputs.decode_argument(options.session), since, until))
    if path is None:
        terminal.write(page)
    else:
        saving.tell(options, "Wrote", path, saving.save([page.encode()], path))
    return 0
