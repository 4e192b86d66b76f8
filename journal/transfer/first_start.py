"""Imports, once, the store of a server that the journal has taken over from."""

import os
from collections.abc import Callable, Sequence

from journal import jsonio, settings
from journal.errors import JournalError
from journal.records.workspace import Workspace
from journal.text.plurals import counted
from journal.transfer import places

_MOST_SAID = 10


def stores_to_adopt(ws: Workspace, toolsets: Sequence[str], importing: str | None) -> list[str]:
    """Those that a variable names, if the journal lies where the variables say, and those of these toolsets.
    One at the path `importing` is left to that import, whose report would otherwise count nothing."""
    if ws.db.path == settings.MEMORY:
        return []
    named = settings.named_stores().values()
    paths = [store.path for store in named] if any(store.journal == ws.db.path for store in named) else []
    paths += [path for toolset, path in places.server_stores().items() if toolset in toolsets]
    if importing:
        given = os.path.realpath(settings.absolute_path(importing, "the path to import"))
        paths = [path for path in paths if given not in map(os.path.realpath, (path, os.path.dirname(path)))]
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def adopt(ws: Workspace, path: str, say: Callable[[str], None], *, quietly: bool) -> None:
    """A store that cannot be read is tried again at the next start; the journal serves meanwhile."""
    mark = f"imported {jsonio.encodable(os.path.realpath(path))}"
    with ws.db.read():
        if ws.counters[mark]:
            return
    if ws.db.read_only:
        say(f"{path} is not imported yet, because the journal is open read-only")
        return
    from journal.transfer.importing import import_path

    try:
        report = import_path(ws, path)
        with ws.db.write():
            ws.counters[mark] = 1
    except JournalError as error:
        say(f"could not import {path}: {error}")
        return
    if report.errors or report.renumbered or not quietly:
        added = counted(report.added.total(), "record")
        say(f"imported {added} from {path} into {ws.db.path}; the source is unchanged")
        moved = [f"{entry.kind} {entry.old} is now {entry.new}" for entry in report.renumbered]
        for what, lines in (("renumbered", moved), ("adjusted", report.warnings), ("left out", report.errors)):
            for line in _first(lines, what):
                say(line)
    if report.errors:
        say(f"to try the records that were left out again, run `journal import` on {path}")


def _first(problems: list[str], what: str) -> list[str]:
    lines = [f"{what}: {problem}" for problem in problems[:_MOST_SAID]]
    return [*lines, f"{what}: {len(problems) - _MOST_SAID:,} more"] if len(problems) > _MOST_SAID else lines
