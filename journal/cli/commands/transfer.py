"""journal import, export and backup"""

import argparse
import shlex
import sys
from contextlib import closing

from journal.cli import AddCommand, output
from journal.cli.commands import common
from journal.compat.legacy_stores import found_stores
from journal.context import Context
from journal.operations import exporting, importing
from journal.operations.opening import open_context
from journal.text.display import counted


def register(add: AddCommand) -> None:
    command = add(
        "import",
        "Take in an export, transcripts or another memory tool's store; with no path, list the stores found",
        _import,
        "journal import\njournal import ~/.whimsicality/db-storage --dry-run\njournal import .beads/issues.jsonl",
    )
    command.add_argument("path", nargs="?", metavar="PATH", help="a file, a folder that holds one, or - for stdin")
    command.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")
    command = add(
        "export",
        "Write everything, or with --project one project, as JSON Lines",
        _export,
        "journal export > journal.jsonl\njournal export --project shop shop.jsonl",
    )
    command.add_argument("file", nargs="?", default="-", metavar="FILE", help="where to write (default: stdout)")
    command.add_argument("--written", action="store_true", help="leave out what was captured, such as conversations")
    command = add(
        "backup", "Copy the journal to a file, while others go on writing", _backup, "journal backup ~/journal-copy.db"
    )
    command.add_argument("file", metavar="FILE", help="the copy, which is a journal itself")


def _import(options: argparse.Namespace) -> int:
    if options.path is None:
        return _list_stores(options)
    read_only = options.read_only or options.dry_run
    with (
        closing(open_context(options.db, project=options.project, read_only=read_only, importing=options.path)) as ctx,
        output.progress("Importing") as progress,
    ):
        path = None if options.path == "-" else options.path
        report = importing.import_from(ctx, path, dry_run=options.dry_run, progress=progress)
    common.answer(options, report, lambda _: _show_import(report))
    return 1 if report.errors else 0


def _list_stores(options: argparse.Namespace) -> int:
    stores = found_stores()
    if options.json:
        output.print_json({"stores": [{"toolset": toolset, "path": path} for toolset, path in stores]})
    elif stores:
        output.say("Stores found in their default places. To import one, run:")
        for _, path in stores:
            output.say(f"  journal import {shlex.quote(path)}")
    else:
        output.say("No store found in the default places. To import one from elsewhere: journal import PATH")
    return 0


def _show_import(report: importing.ImportResult) -> None:
    counts = [counted(count, kind) for kind, count in report.added.items()]
    added = counted(sum(report.added.values()), "record") + (f" ({', '.join(counts)})" if counts else "")
    source = "a journal's export" if report.format == "journal" else report.format
    output.say(f"{'Would add' if report.dry_run else 'Added'} {added} from {source}.")
    for count, what in (
        (report.updated, "changed since the last import"),
        (report.skipped, "skipped: already here, or deleted"),
        (len(report.errors), "could not be taken"),
    ):
        if count:
            output.say(f"{count:,} {what}.")
    if report.credentials:
        output.say(
            f"{counted(report.credentials, 'record')} may hold a credential in the source. "
            "`journal doctor` lists any that had to be stored as given."
        )
    for entry in report.renumbered:
        output.say(f"{entry.kind} {entry.old} {'would be' if report.dry_run else 'is now'} {entry.new} ({entry.ref})")
    for warning in report.warnings:
        output.warn(f"warning: {warning}")
    for error in report.errors:
        output.warn(f"error: {error}")
    if report.dry_run:
        output.say("This was a dry run: nothing was written.")


def _export(options: argparse.Namespace) -> int:
    with closing(Context(options.db, read_only=options.read_only)) as ctx:
        if options.file == "-":
            with output.progress("Exporting") as progress:
                # A bar would land among the lines of an export that goes to the screen.
                bar = None if output.is_terminal(sys.stdout) else progress
                blocks = exporting.export_blocks(ctx, options.project, bar, written=options.written)
            for block in blocks:
                output.deliver(block, "the export is incomplete")
            return 0
        with output.progress("Exporting") as progress, common.cleanup_on_termination():
            saved = exporting.export_to(ctx, options.file, options.project, progress, written=options.written)
    common.announce_file(options, "Exported to", *saved)
    return 0


def _backup(options: argparse.Namespace) -> int:
    with (
        closing(Context(options.db, read_only=options.read_only)) as ctx,
        common.cleanup_on_termination(),
        output.progress("Copying") as progress,
    ):
        saved = exporting.backup(ctx, options.file, progress)
    common.announce_file(options, "Backed up to", *saved)
    return 0
