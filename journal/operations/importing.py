"""Takes in an export, or another memory tool's store."""

from typing import NamedTuple

from journal.context import Context, Progress
from journal.records.model import KINDS, Kind
from journal.sync.report import Renumbered


class ImportResult(NamedTuple):
    """What an import did, or in a dry run would do."""

    format: str
    dry_run: bool
    added: dict[Kind, int]
    updated: int
    skipped: int
    credentials: int  # records that had one, which is masked
    renumbered: list[Renumbered]
    warnings: list[str]
    errors: list[str]  # one for each record or line that could not be taken


def import_from(
    ctx: Context, path: str | None, *, dry_run: bool = False, progress: Progress | None = None
) -> ImportResult:
    """Import a file or a folder, or stdin if `path` is None."""
    from journal.importers import runner  # the API loads this file for its result type

    if path is None:
        report = runner.import_stdin(ctx, dry_run=dry_run, progress=progress)
    else:
        report = runner.import_path(ctx, path, dry_run=dry_run, progress=progress)
    return ImportResult(
        format=report.format,
        dry_run=dry_run,
        added={kind: report.added[kind] for kind in KINDS if report.added[kind]},
        updated=report.updated,
        skipped=report.skipped,
        credentials=report.credentials,
        renumbered=report.renumbered,
        warnings=report.warnings,
        errors=report.errors,
    )
