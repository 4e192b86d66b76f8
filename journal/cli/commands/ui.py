"""journal ui"""

import argparse
import sys
import threading
import webbrowser
from contextlib import suppress

from journal import settings
from journal.cli import AddCommand, output
from journal.cli.commands import common
from journal.errors import InvalidArgument
from journal.ui.server import Server


def register(add: AddCommand) -> None:
    examples = "journal ui\njournal ui --read-only\njournal ui --port 8400 --no-open"
    command = add("ui", "Read, search and correct the journal in your browser", _serve, examples)
    command.add_argument("--port", type=int, default=0, metavar="N", help="the port on 127.0.0.1 (default: a free one)")
    command.add_argument("--no-open", action="store_true", help="only print the address")


def _serve(options: argparse.Namespace) -> int:
    if not 0 <= options.port <= 65535:
        raise InvalidArgument(f"--port must be from 0 to 65535, not {options.port}")
    if settings.database_path(options.db) == settings.MEMORY:
        raise InvalidArgument("there is nothing to show in the database ':memory:'")
    place = [option for option in common.place_options(options) if option.startswith("--db")]
    with (
        suppress(KeyboardInterrupt),
        common.cleanup_on_termination(),
        common.opened(options) as ctx,
        Server(ctx, options.port, place) as server,
    ):
        common.answer(options, {"url": server.address}, lambda _: output.say(server.address))
        sys.stdout.flush()
        output.warn("Anyone on this machine who has that address can use your journal. Ctrl-C stops it.")
        if not options.no_open:
            threading.Thread(target=webbrowser.open, args=[server.first_address], daemon=True).start()
        server.serve_forever()
    return 0
