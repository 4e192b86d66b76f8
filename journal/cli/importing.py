"""journal import"""

from __future__ import annotations

import argparse
import shlex
from contextlib import closing
from typing import TYPE_CHECKING

from journal.cli import AddCommand, inputs, terminal
from journal.text.display import counted

if TYPE_CHECKING:
    from journal.sync.report import Report


def register(add: AddCommand) -> None:
    command = add(
        "import",
        "Take in an export or another memory tool's store; with no path, list the stores found",
        _import,
        "journal import\njournal import ~/.whimsicality/db-storage --dry-run\njournal import .beads/issues.jsonl",
    )
    command.add_argument("path", nargs="?", metavar="PATH", help="a file, a folder that holds one, or - for stdin")
    command.add_argument("--dry-run", action="store_true", help="report what would happen, and write nothing")


def _import(options: argparse.Namespace) -> int:
    from journal.importers import runner
    from journal.operations.opening import open_context

    if options.path is None:
        return _list_stores(options)
    project, read_only = inputs.decode_argument(options.project), options.read_only or options.dry_run
    with (
        closing(open_context(options.db, project=project, read_only=read_only, importing=options.path)) as ctx,
        terminal.progress("Importing") as progress,
    ):
        if options.path == "-":
            report = runner.import_stdin(ctx, dry_run=options.dry_run, progress=progress)
        else:
            report = runner.import_path(ctx, options.path, dry_run=options.dry_run, progress=progress)
    if options.json:
        terminal.print_json(report.as_json())
    else:
        _tell(report)
    return 1 if report.errors else 0


def _list_stores(options: argparse.Namespace) -> int:
    from journal.compat.legacy_stores import found_stores

    stores = found_stores()
    if options.json:
        terminal.print_json({"stores": [{"toolset": toolset, "path": path} for toolset, path in stores]})
    elif stores:
        terminal.say("Stores found in their default places. To import one, run:")
        for _, path in stores:
            terminal.say(f"  journal import {shlex.quote(path)}")
    else:
        terminal.say("No store found in the default places. To import one from elsewhere: journal import PATH")
    return 0


def _tell(report: Report) -> None:
    counts = [counted(count, kind) for kind, count in report.as_json()["added"].items()]
    added = counted(report.added.total(), "record") + (f" ({', '.join(counts)})" if counts else "")
    source = "a journal's export" if report.format == "journal" else report.format
    terminal.say(f"{'Would add' if report.dry_run else 'Added'} {added} from {source}.")
    for count, what in (
        (report.updated, "changed since the last import"),
        (report.skipped, "skipped: already here, or deleted"),
        (len(report.errors), "could not be taken"),
    ):
        if count:
            terminal.say(f"{count:,} {what}.")
    if report.credentials:
        terminal.say(
            f"{counted(report.credentials, 'record')} may hold a credential. "
            "Imported text is stored as given; `journal doctor` lists such records."
        )
    for entry in report.renumbered:
        terminal.say(f"{entry.kind} {entry.old} {'would be' if report.dry_run else 'is now'} {entry.new} ({entry.ref})")
    for warning in report.warnings:
        terminal.warn(f"warning: {warning}")
    for error in report.errors:
        terminal.warn(f"error: {error}")
    if report.dry_run:
        terminal.say("This was a dry run: nothing was written.")
