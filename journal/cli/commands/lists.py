"""The options and the output that `journal list`, `log`, `todo` and `session` share when they list records."""

import argparse

from journal.cli import inputs, layout, output, render
from journal.cli.commands import common
from journal.context import Context
from journal.operations import reading
from journal.tools import replies
from journal.util.jsonio import Json

_USUAL_LIMIT = 50
_MAX_LIMIT = 2**62  # SQLite takes no integer much larger


def add_options(command: argparse.ArgumentParser, statuses: str) -> None:
    command.add_argument("--status", help=statuses)
    inputs.add_session(command, "only those of this session")
    inputs.add_tags(command, "only those with this tag")
    inputs.add_period(command)
    command.add_argument("-n", "--limit", type=int, metavar="N", help=f"how many to show (default: {_USUAL_LIMIT})")
    command.add_argument("--all", action="store_true", help="show all of them, however many")
    command.add_argument("--cursor", help="go on from where an earlier --json result stopped")


def show_list(options: argparse.Namespace, kind: str, nothing: str, **arguments: object) -> int:
    """Print a list of one kind. `nothing` starts the sentence that says that it is empty."""
    with common.opened(options) as ctx, ctx.db.read():
        reply = _fetch(ctx, options, kind=kind, **arguments)
        project = ctx.project_name
        captured = []
        if not reply["results"]:
            common.explain_empty(ctx, options)
            if captured := reading.types_left_out(ctx, _selection(options, kind=kind, **arguments)):
                _point_to_captured(captured)

    def show(reply: Json) -> None:
        found = reply["results"]
        if found:
            layout.table([render.row(item) for item in found], remarks=True)
        elif layout.on_terminal() and not captured:
            is_narrow = any(map(vars(options).get, ("type", "session", "tags", "since", "until")))
            output.warn(f"{nothing} in project {project}{' with these filters' if is_narrow else ''}.")
        if reply["cursor"]:
            total = f"{reply['total']:,}{' or more' if reply.get('total_is_at_least') else ''}"
            way = "add -n N or --all" if "all" in options else f"use 'journal list {kind}s --all'"
            output.warn(f"Showing {len(found):,} of {total}; for more, {way}.")

    return common.answer(options, reply, show)


def _fetch(ctx: Context, options: argparse.Namespace, **arguments: object) -> Json:
    """Return as many records as the options ask for. --json alone gives journal_list's own reply."""
    limit, everything = vars(options).get("limit"), vars(options).get("all")
    if options.json and limit is None and not everything:
        return common.call(ctx, "journal_list", options, **arguments)
    wanted = None if everything else _USUAL_LIMIT if limit is None else min(limit, _MAX_LIMIT)
    # Only the lower bound of the tool's limit applies here.
    cursor = common.checked("journal_list", options, **arguments, limit=wanted and min(wanted, 1)).get("cursor")
    return dict(replies.list_reply(ctx, _selection(options, **arguments), wanted, cursor, capped=False))


def _selection(options: argparse.Namespace, **arguments: object) -> reading.Selection:
    return replies.list_selection(**common.checked("journal_list", options, **arguments, limit=None, cursor=None))


def _point_to_captured(types: list[str]) -> None:
    """Say that captured events match, or a day that only hooks recorded would look like a day with no work."""
    output.warn(f"Only captured events match. To list them, add {' or '.join(f'--type {name}' for name in types)}.")
    conversations = "'journal conversations' lists the conversations, and " * ("exchange" in types)
    output.warn(f"{conversations}'journal recap' sums up the work.")
