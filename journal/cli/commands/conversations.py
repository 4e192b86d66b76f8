"""journal conversations and continue"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys

from journal import hosts
from journal.cli import AddCommand, inputs, layout, output
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.errors import NotFound
from journal.operations import conversations
from journal.text.display import counted
from journal.tools import replies
from journal.util.jsonio import Json

_USUAL_LIMIT = 30


def register(add: AddCommand) -> None:
    examples = "journal conversations --since 1w\njournal conversations --host codex --scope all"
    command = add("conversations", "List the conversations, the latest first", _list, examples)
    inputs.add_period(command)
    command.add_argument("--branch", help="only those on this branch")
    command.add_argument("--host", help="only those in this host, such as claude or codex")
    command.add_argument("--scope", default="auto", choices=("auto", "all"), help="all is for every project")
    command.add_argument("-n", "--limit", type=int, metavar="N", help=f"how many to show (default: {_USUAL_LIMIT})")
    command.add_argument("--all", action="store_true", help="show all of them, however many")

    examples = "journal continue\njournal continue c-4k9x --with codex\njournal continue e-7m2p --print"
    command = add("continue", "Reopen a conversation in its host, or hand it to another", _continue, examples)
    command.add_argument("ref", nargs="?", metavar="REF", help="a conversation or an exchange (default: the last here)")
    command.add_argument(
        "--with",
        dest="host",
        choices=hosts.ALL_NAMES,
        metavar="HOST",
        help="start a new one in this host, with the digest",
    )
    command.add_argument("--print", action="store_true", help="only show the command")


def _list(options: argparse.Namespace) -> int:
    choice = conversations.Choice(options.since, options.until, options.branch, options.host, options.scope)
    limit = None if options.all else _USUAL_LIMIT if options.limit is None else options.limit
    common.checked("journal_list", options, kind="conversation", limit=limit and min(limit, 1))
    with common.opened(options) as ctx, ctx.db.read():
        reply = replies.conversations_reply(ctx, choice, limit, None, capped=False)
    return common.answer(options, reply, _show)


def _show(reply: Json) -> None:
    if found := reply["results"]:
        layout.table(list(map(_row, found)))
    else:
        output.warn("No conversations match. `journal backfill` takes in past ones, and --scope all looks everywhere.")
    if reply["cursor"]:
        output.warn(f"Showing {len(found):,} of {reply['total']:,}; for more, add -n N or --all.")


def _row(item: Json) -> list[Span]:
    where = (item.get("project", ""), item["host"] + " script" * ("one_shot" in item), item.get("branch", ""))
    about = (layout.when(item["at"]), *where, counted(item["exchanges"], "turn"))
    return [Span(item["ref"], "yellow"), *(Span(text, "dim") for text in about), Span(item["title"])]


def _continue(options: argparse.Namespace) -> int:
    from journal.hosts.setup import check
    from journal.operations import continuing

    with common.opened(options) as ctx:
        way = continuing.plan(ctx, options.ref, options.host, check.has_hooks)
    if way.why_new:
        output.warn(f"A new conversation gets the digest of {way.conversation}, since {way.why_new}.")
    if options.print or options.json:
        line = f"cd {shlex.quote(way.folder)} && {shlex.join(way.command)}"
        return common.answer(options, way, lambda _: output.say(line))
    program = shutil.which(way.command[0])
    # Windows runs a batch file through its shell, which would read the digest as commands.
    if program is None or (way.why_new and program.lower().endswith((".cmd", ".bat"))):
        raise NotFound(f"no program {way.command[0]} is on the PATH; --print shows the command, --with tries another")
    program = os.path.abspath(program)
    os.chdir(way.folder)
    os.environ["PWD"] = way.folder
    if sys.platform == "win32":
        return subprocess.call([program, *way.command[1:]])
    os.execv(program, way.command)
