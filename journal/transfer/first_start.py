"""Imports, once, the store of a server that the journal has taken over from."""

import os
from collections.abc import Callable, Sequence

from journal import jsonio, settings
from journal.errors import JournalError
from journal.records.workspace import Workspace


def stores_to_adopt(ws: Workspace, toolsets: Sequence[str]) -> list[str]:
    """Those that a variable names, if the journal lies where the variables say, and those of these toolsets."""
    if ws.db.path == settings.MEMORY:
        return []
    named = settings.named_stores().values()
    paths = [store.path for store in named] if any(store.journal == ws.db.path for store in named) else []
    if toolsets:
        from journal.transfer.places import default_stores

        paths += [path for toolset, path in default_stores() if toolset in toolsets]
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
    if report.errors or not quietly:
        count = report.added.total()
        say(f"imported {count:,} record{'s' * (count != 1)} from {path} into {ws.db.path}; the source is unchanged")
        for line in _first(report.warnings, "adjusted") + _first(report.errors, "left out"):
            say(line)
    if report.errors:
        say(f"to try the records that were left out again, run `journal import` on {path}")


def _first(problems: list[str], what: str, most: int = 10) -> list[str]:
    lines = [f"{what}: {problem}" for problem in problems[:most]]
    return [*lines, f"{what}: {len(problems) - most:,} more"] if len(problems) > most else lines
