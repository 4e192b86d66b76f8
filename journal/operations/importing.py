"""Takes in an export, or another memory tool's store."""

from typing import NamedTuple

from journal.context import Context, Progress
from journal.records.model import Kind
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

    report = runner.import_path(ctx, path, dry_run=dry_run, progress=progress)
    return ImportResult(**report.as_json())._replace(renumbered=report.renumbered)
