"""Opens a context for requests, the server, commands and the Python API. Hooks skip this upkeep."""

import os
import sys
from collections.abc import Sequence

from journal.capture import waiting
from journal.context import Context, Progress
from journal.records import indexing
from journal.settings import MEMORY, named_stores
from journal.team.shared import TeamContext


class _Opened(TeamContext):
    def close(self) -> None:
        waiting.leave_showings(self)
        super().close()


def open_context(
    path: "str | os.PathLike[str] | None" = None,
    *,
    project: str | None = None,
    folder: "str | os.PathLike[str] | None" = None,
    read_only: bool = False,
    clock: str | None = None,
    seed: int | None = None,
    confined: bool = False,
    serving: Sequence[str] | None = None,
    importing: str | None = None,
    progress: Progress | None = None,
) -> Context:
    """Return a context whose journal is ready for use.

    It refuses at once a file that is no usable journal, brings an older index up to date, and imports a replaced
    server's store the first time. A server passes `serving`, the toolsets that it was asked for by name, and
    `journal import` passes `importing`, its path.
    """
    ctx = _Opened(path, project=project, folder=folder, read_only=read_only, clock=clock, seed=seed, confined=confined)
    try:
        if ctx.db.path != MEMORY and ctx.db.exists:
            indexing.catch_up_if_free(ctx, progress)
        waiting.take_all(ctx, wait_seconds=0)
        if serving is None and sys.stderr is not None and sys.stderr.isatty():
            from journal.reminders import notices

            for line in notices.upgrade(ctx):
                _say(line)
        if serving or named_stores():
            from journal.compat import legacy_stores

            for store in legacy_stores.stores_to_adopt(ctx, serving or (), importing):
                legacy_stores.adopt(ctx, store, _say, quietly=serving is None)
    except BaseException:
        ctx.close()
        raise
    return ctx


def _say(text: str) -> None:
    # The text can quote a store's records, which must not reach a terminal as controls.
    if sys.stderr is not None:
        print("journal:", "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), file=sys.stderr)
