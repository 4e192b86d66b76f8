"""journal backfill"""

import argparse
from contextlib import closing

from journal.cli import AddCommand, output
from journal.cli.commands import common
from journal.operations import backfilling, reflecting
from journal.operations.opening import open_context
from journal.text.display import counted, listed

_MAX_MESSAGES = 20


def register(add: AddCommand) -> None:
    command = add(
        "backfill",
        "Take in this project's past: agents' transcripts, commits, instruction and decision files",
        _backfill,
        "journal backfill\njournal backfill --all --dry-run",
    )
    command.add_argument("--all", action="store_true", help="every project that has transcripts")
    gone = "only the transcripts of this deleted folder, or of those below it, as this project's"
    command.add_argument("--from", dest="from_folder", metavar="FOLDER", help=gone)
    command.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")


def offer(folder: str, *, for_user: bool) -> str:
    """Return a sentence on what a backfill would take in for the folder, or "" if there is nothing."""
    past = backfilling.survey(folder)
    found = [counted(past.transcripts, "transcript")] if past.transcripts else []
    found += ["a git history"] if past.has_commits else []
    found += [counted(past.documents, "instruction or decision file")] if past.documents else []
    own = [f"This project has {listed(found)}: 'journal backfill' makes that searchable."] if found else []
    own += [f"Then a{reflecting.SUGGESTION[1:]}"] * (past.transcripts >= reflecting.ENOUGH_CONVERSATIONS)
    every = f"This machine has {counted(past.all_transcripts, 'transcript')}: 'journal backfill --all' takes them in."
    return "\n".join(own + [every] * (for_user and past.all_transcripts > past.transcripts))


def _backfill(options: argparse.Namespace) -> int:
    read_only = options.read_only or options.dry_run
    with (
        closing(open_context(options.db, project=options.project, read_only=read_only)) as ctx,
        output.progress("Taking in the past") as progress,
    ):
        result = backfilling.backfill(
            ctx, every_project=options.all, from_folder=options.from_folder, dry_run=options.dry_run, progress=progress
        )
        suggestion = "" if options.dry_run else reflecting.suggestion(ctx)
    common.answer(options, result, lambda _: _show(result, suggestion))
    return 1 if result.errors else 0


def _show(result: backfilling.BackfillResult, suggestion: str) -> None:
    is_new = False
    for each in result.projects:
        source = f"{counted(each.exchanges, 'exchange')} from {counted(each.transcripts, 'transcript')}"
        new = [source] if each.exchanges else []
        new += [counted(*pair) for pair in ((each.commits, "commit"), (each.documents, "document")) if pair[0]]
        verb = "would take in" if result.dry_run else "took in"
        done = [f"{verb} {listed(new)}"] if new else []
        if each.transcripts and not each.exchanges:
            filled = "would fill in" if result.dry_run else "filled in"
            done.append(f"{filled} the stored exchanges from {counted(each.transcripts, 'transcript')}")
        output.say(f"{each.project}: {', and '.join(done) or 'nothing new'}.")
        is_new = is_new or bool(done)
    if not (result.projects or result.warnings):
        output.say("No transcripts were found in the hosts' default places. 'journal import PATH' takes others.")
    for label, messages in (("warning", result.warnings), ("error", result.errors)):
        for message in messages[:_MAX_MESSAGES]:
            output.warn(f"{label}: {message}")
        if len(messages) > _MAX_MESSAGES:
            output.warn(f"... and {counted(len(messages) - _MAX_MESSAGES, f'more {label}')}; --json lists them all")
    if result.dry_run:
        output.say("This was a dry run: nothing was written.")
    elif is_new:
        output.say('Ask about it with: journal search "why did we ..."')
    if suggestion:
        output.say(suggestion)
