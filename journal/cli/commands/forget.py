"""journal forget"""

import argparse
import re

from journal.cli import AddCommand, inputs, layout, output, render
from journal.cli.commands import common
from journal.cli.layout import Span
from journal.context import Context
from journal.errors import InvalidArgument
from journal.operations import forgetting, projects, reading
from journal.operations.forgetting import Action, Criteria, Forgotten
from journal.records.model import KINDS, Record
from journal.text.display import counted
from journal.tools.arguments import choose
from journal.util import refs, times
from journal.util.jsonio import Json

_PREVIEWED = 20
_DONE = {"forget": "Forgot", "restore": "Restored", "purge": "Purged"}
_NOT_ERASED = "A reader has the file open, so the bytes are not erased yet; 'journal doctor' finishes that."


def register(add: AddCommand) -> None:
    examples = (
        "journal forget l-4k9x t-7mq2\njournal forget l-4k9x --restore\njournal forget e-4k9x2mqa7c --purge\n"
        "journal forget --session bad-run --since 2h\njournal forget --captured --until 90d --purge --yes"
    )
    command = add("forget", "Hide records, bring them back, or erase them", _forget, examples)
    command.add_argument("refs", nargs="*", metavar="REF", help="a ref or its start, a fact's key, or a name")
    command.add_argument("--restore", action="store_true", help="bring them back")
    command.add_argument("--purge", action="store_true", help="erase them for good; the start of a ref is not enough")
    command.add_argument("--conversation", metavar="ID", help="this conversation, by its id or one of its refs")
    inputs.add_session(command, "this session and its records")
    command.add_argument("-k", "--kind", metavar="KIND", help=", ".join(KINDS))
    command.add_argument("-t", "--type", help="events of this type")
    inputs.add_tags(command, "those with this tag")
    inputs.add_period(command)
    command.add_argument("--captured", action="store_true", help="what hooks or a backfill captured")
    command.add_argument("--yes", action="store_true", help="act on what the filters choose; without it, only preview")
    command.add_argument("--finish", action="store_true", help=argparse.SUPPRESS)  # for hooks, which cannot wait


def _forget(options: argparse.Namespace) -> int:
    if options.finish:
        with common.opened(options) as ctx:
            return 0 if forgetting.erase(ctx) else 1
    action = forgetting.action_of(restore=options.restore, purge=options.purge)
    options.kind = options.kind and choose("kind", options.kind, KINDS)
    if (
        len(options.refs) == 1
        and not options.conversation
        and re.fullmatch(refs.pattern("conversation"), options.refs[0])
    ):
        options.conversation = options.refs.pop()
    criteria = Criteria._make(getattr(options, field) for field in Criteria._fields)
    if options.refs and criteria != Criteria():
        raise InvalidArgument("give refs or filters, not both")
    if len(options.refs) == 1:
        result = common.call_once("journal_forget", options, ref=options.refs[0])
        if options.purge and not result["erased"]:
            output.warn(_NOT_ERASED)
        return common.confirm(options, result, _DONE[action], "; --restore brings it back" * (action == "forget"))
    with common.opened(options) as ctx:
        with output.progress("Records") as progress:
            if options.refs:
                done = forgetting.by_refs(ctx, options.refs, action, progress)
            else:
                done = forgetting.by_criteria(ctx, criteria, action, dry_run=not options.yes, progress=progress)
        if done.refs:
            return answer(ctx, options, done, action)
        common.explain_empty(ctx, options)
        nothing = f"No record of project {projects.current_name(ctx)} matches, so there is nothing to {action}."
        return common.answer(options, done, lambda _: output.warn(nothing))


def answer(ctx: Context, options: argparse.Namespace, done: Forgotten, action: Action, project: str = "") -> int:
    """Say what a bulk change did, or preview what it would do. `project` is the one that it deletes, if any."""
    sorts = ", ".join(counted(number, name) for name, number in done.counts.items())
    total = counted(len(done.refs), "record") + (f" ({layout.one_line(sorts)})" if sorts else "")

    def show(_: Json) -> None:
        if done.dry_run:
            layout.table([_row(reading.get(ctx, ref, forgotten=True)) for ref in done.refs[::-1][:_PREVIEWED]])
            cut = f" These are the newest {_PREVIEWED}." * (len(done.refs) > _PREVIEWED)
            what = f"delete the project {project} and purge its" if project else action
            output.warn(f"This would {what} {total}.{cut} Nothing has changed; --yes does it.")
        elif project:
            output.say(f"Deleted the project {project} and purged its {total}")
        elif layout.on_terminal():
            output.say(f"{_DONE[action]} {total}" + "; --restore brings them back" * (action == "forget"))
        else:
            layout.lines([[ref] for ref in done.refs])

    if action == "purge" and not (done.dry_run or done.erased):
        output.warn(_NOT_ERASED)
    common.warn_of_changes(vars(done))
    for warning in done.warnings:
        output.warn(f"warning: {warning}")
    return common.answer(options, done, show)


def _row(record: Record) -> list[Span]:
    name = record.title if record.kind == "todo" else None if record.kind == "event" else record.name
    at = Span(layout.when(times.iso(record.created)), "dim")
    return [Span(record.ref, "yellow"), at, render.labelled(record.type or record.kind), Span(name or record.opening())]
