"""journal resume, search, read and list"""

import argparse
from contextlib import nullcontext

from journal import limits
from journal.cli import AddCommand, inputs, output, render
from journal.cli.commands import common, lists
from journal.errors import InvalidArgument
from journal.records.events import MEANINGFUL_TYPES
from journal.records.model import BULK_TYPES, KINDS
from journal.tools.read_reply import read_reply
from journal.util.jsonio import Json


def register(add: AddCommand) -> None:
    examples = "journal resume\njournal resume --session auth --focus tokens --budget 2000"
    command = add("resume", "Show where the work stands, as an agent gets it", _resume, examples)
    command.add_argument("name", nargs="?", metavar="SESSION", help="the session (default: the current one)")
    inputs.add_session(command, "the same")
    command.add_argument("--conversation", metavar="REF", help="take up this conversation, not the last one here")
    command.add_argument("--focus", metavar="TOPIC", help="a topic to favour")
    command.add_argument("--budget", type=int, metavar="N", help="the most characters to print (default: 6000)")

    examples = (
        "journal search why not redis --since 3d\njournal search '\"connection reset\"' --kind document\n"
        "journal search changesets --said-by user\npytest 2>&1 | tail -5 | journal search"
    )
    command = add("search", "Find records by a question, a name or an error", _search, examples)
    inputs.add_text(command, "WORD", "what to look for")
    inputs.add_list(command, "-k", "--kind", "--kinds", dest="kinds", metavar="KIND", meaning=", ".join(KINDS))
    command.add_argument(
        "-f", "--file", action="append", dest="files", metavar="PATH", help="only about this path; may be repeated"
    )
    command.add_argument("-t", "--type", help="only events of this type, such as decision, exchange or commit")
    command.add_argument("--said-by", metavar="WHO", help="only in the words of: user, agent or command")
    command.add_argument("--conversation", metavar="REF", help="only in this conversation, or in this turn's")
    inputs.add_session(command, "only in this session")
    inputs.add_tags(command, "only with this tag")
    inputs.add_period(command)
    command.add_argument("--scope", help="auto (this project and global records), project, global or all")
    command.add_argument("--history", action="store_true", help="include what was replaced")
    command.add_argument("-n", "--limit", type=int, metavar="N", help="how many results (default: 10, at most 50)")

    examples = "journal read e-4k9x\njournal read c-7m2p --steps\njournal read build-log --find error"
    command = add("read", "Show a record, a turn or a conversation in full", _read, examples)
    command.add_argument("ref", metavar="REF", help="a ref or its start, a fact's key, or a name")
    command.add_argument("--steps", action="store_true", help="show every step of a conversation, not only a count")
    command.add_argument("--find", metavar="TEXT", help="show only the lines that hold this")
    command.add_argument("--offset", type=int, metavar="N", help="start at this character")
    command.add_argument("--length", type=int, metavar="N", help="stop after this many characters (default: all)")
    command.add_argument("--version", type=int, metavar="N", help="show an earlier version; the first is 1")

    examples = "journal list lessons\njournal list events --type decision --all\njournal list facts --status forgotten"
    command = add("list", "List the records of one kind", _list, examples)
    command.add_argument(
        "kind", nargs="?", default="event", metavar="KIND", help=f"{', '.join(KINDS)} (default: event)"
    )
    command.add_argument("-t", "--type", help="only events of this type")
    lists.add_options(command, "only those with this status, or those forgotten")


def _resume(options: argparse.Namespace) -> int:
    reply = common.call_once("journal_resume", options, session=options.name or options.session)
    return common.answer(options, reply, render.digest)


def _search(options: argparse.Namespace) -> int:
    hint = ". For all the work of a period, use 'journal recap'" if options.since or options.until else ""
    query = "" if options.files and not options.words else inputs.text(options.words, "the query", limits.QUERY, hint)
    with common.opened(options) as ctx:
        reply = common.call(ctx, "journal_search", options, query=query)
        if not reply["results"]:
            common.explain_empty(ctx, options)
    return common.answer(options, reply, lambda reply: render.hits(reply, query))


def _read(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx, ctx.db.read():
        if options.json:
            reply = common.call(ctx, "journal_read", options)
        else:
            values: Json = {"length": limits.DOCUMENT} | common.checked("journal_read", options)
            reply = dict(read_reply(ctx, **values, capped=False))
    with output.paged() if not options.json else nullcontext():
        return common.answer(options, reply, lambda reply: render.record(reply, options.find))


def _list(options: argparse.Namespace) -> int:
    if options.kind.removesuffix("s") == "conversation":
        raise InvalidArgument("conversations have a command of their own: journal conversations")
    if (word := options.kind.removesuffix("s")) in (*MEANINGFUL_TYPES, *BULK_TYPES) and word not in KINDS:
        raise InvalidArgument(f"{word} is a type of event: journal list events --type {word}")
    return lists.show_list(options, options.kind, "Nothing to list")
