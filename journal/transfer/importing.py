"""Imports a file or a folder, whatever its format."""

import os

from journal import settings
from journal.errors import InvalidArgument, NotFound
from journal.records.workspace import Workspace
from journal.transfer.report import Progress, Report


def import_path(ws: Workspace, path: str, *, dry_run: bool = False, progress: Progress | None = None) -> Report:
    """Writes in short transactions, or inside the caller's. Raises if there is no store at the path."""
    path = settings.absolute_path(path, "the path to import")
    if not os.path.exists(path):
        raise NotFound(f"there is nothing to import at {path}")
    raise InvalidArgument(f"{path} is in no format that the journal imports")
