"""Opens a workspace for requests, the server, commands and the Python API. Hooks skip this upkeep."""

import os
import sys
from collections.abc import Sequence

from journal.context import Progress, Workspace
from journal.records import indexing
from journal.settings import MEMORY, named_stores


def open_workspace(
    path: "str | os.PathLike[str] | None" = None,
    *,
    project: str | None = None,
    folder: "str | os.PathLike[str] | None" = None,
    read_only: bool = False,
    clock: str | None = None,
    seed: int | None = None,
    serving: Sequence[str] | None = None,
    importing: str | None = None,
    progress: Progress | None = None,
) -> Workspace:
    """Refuses at once a file that is no usable journal, brings an older index up to date, and imports a replaced
    server's store the first time. A server passes `serving`, the toolsets that it was asked for by name,
    and `journal import` passes `importing`, its path."""
    ws = Workspace(path, project=project, folder=folder, read_only=read_only, clock=clock, seed=seed)
    try:
        if ws.db.path != MEMORY and ws.db.exists:
            indexing.catch_up_if_free(ws, progress)
        if serving or named_stores():
            from journal.compat import legacy_stores

            for store in legacy_stores.stores_to_adopt(ws, serving or (), importing):
                legacy_stores.adopt(ws, store, _say, quietly=serving is None)
    except BaseException:
        ws.close()
        raise
    return ws


def _say(text: str) -> None:
    # The text can quote a store's records, which must not reach a terminal as controls.
    if sys.stderr is not None:
        print("journal:", "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), file=sys.stderr)
