"""Opens a workspace for requests, the server, commands and the Python API. Hooks skip this upkeep."""

import os

from journal.records import indexing
from journal.records.workspace import Workspace
from journal.settings import MEMORY


def open_workspace(
    path: "str | os.PathLike[str] | None" = None,
    *,
    project: str | None = None,
    folder: "str | os.PathLike[str] | None" = None,
    read_only: bool = False,
    clock: str | None = None,
    seed: int | None = None,
) -> Workspace:
    """Refuses at once a file that is no usable journal, and brings an older index up to date."""
    ws = Workspace(path, project=project, folder=folder, read_only=read_only, clock=clock, seed=seed)
    try:
        if ws.db.path != MEMORY and ws.db.exists:
            indexing.catch_up_if_free(ws)
    except BaseException:
        ws.close()
        raise
    return ws
