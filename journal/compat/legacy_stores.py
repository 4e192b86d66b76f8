"""Imports, once, the store of a server that the journal has taken over from."""

import os
from collections.abc import Callable, Sequence

from journal import settings
from journal.context import Context
from journal.errors import JournalError
from journal.text.display import counted
from journal.util import jsonio

_MAX_LINES = 10


def stores_to_adopt(ctx: Context, toolsets: Sequence[str], importing: str | None) -> list[str]:
    """Return the stores to import at this start.

    They are those that a variable names, if the journal lies where the variables say, and those of these toolsets.
    One at the path `importing` is left to that import, whose report would otherwise count nothing.
    """
    if ctx.db.path == settings.MEMORY:
        return []
    named = settings.named_stores().values()
    paths = [store.path for store in named] if any(store.journal == ctx.db.path for store in named) else []
    paths += [path for toolset, path in _server_stores().items() if toolset in toolsets]
    if importing:
        given = os.path.realpath(settings.absolute_path(importing, "the path to import"))
        paths = [path for path in paths if given not in map(os.path.realpath, (path, os.path.dirname(path)))]
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def adopt(ctx: Context, path: str, say: Callable[[str], None], *, quietly: bool) -> None:
    """Import a store unless that was done before. One that cannot be read is tried again at the next start."""
    mark = f"imported {jsonio.encodable(os.path.realpath(path))}"
    with ctx.db.read():
        if ctx.counters[mark]:
            return
    if ctx.db.read_only:
        say(f"{path} is not imported yet, because the journal is open read-only")
        return
    from journal.importers.runner import import_path

    try:
        report = import_path(ctx, path)
        with ctx.db.write():
            ctx.counters[mark] = 1
    except JournalError as error:
        say(f"could not import {path}: {error}")
        return
    if report.errors or report.renumbered or report.credentials or not quietly:
        added = counted(report.added.total(), "record")
        say(f"imported {added} from {path} into {ctx.db.path}; the source is unchanged")
        moved = [f"{entry.kind} {entry.old} is now {entry.new}" for entry in report.renumbered]
        for what, lines in (("renumbered", moved), ("adjusted", report.warnings), ("left out", report.errors)):
            for line in _first_lines(lines, what):
                say(line)
    if report.credentials:
        say(f"{counted(report.credentials, 'record')} may hold a credential; `journal doctor` lists such records")
    if report.errors:
        say(f"to try the records that were left out again, run `journal import` on {path}")


def _first_lines(problems: list[str], what: str) -> list[str]:
    lines = [f"{what}: {problem}" for problem in problems[:_MAX_LINES]]
    return [*lines, f"{what}: {len(problems) - _MAX_LINES:,} more"] if len(problems) > _MAX_LINES else lines


def _server_stores() -> dict[str, str]:
    """Return by toolset the file that its server would use with this environment. It need not exist."""
    return _usual_files() | {toolset: store.path for toolset, store in settings.named_stores().items()}


def found_stores() -> list[tuple[str, str]]:
    """Return the toolset and path of each store that a variable names or that lies in its usual place."""
    from journal.importers.formats import whimsicality_mcp

    files = dict.fromkeys([*_server_stores().items(), *_usual_files().items()])
    found = [(toolset, path) for toolset, path in files if os.path.isfile(path)]
    return found + [("db", folder) for folder in whimsicality_mcp.existing_folders()]


def _usual_files() -> dict[str, str]:
    data = _variable("LOCALAPPDATA") or _variable("XDG_DATA_HOME") or _in_home(".local", "share")
    return {
        "db": _in_home(".whimsicality", "db-storage", "whimsicality.db"),
        "memory": os.path.join(data, "memory-worth", "memory.db"),
    }


def _in_home(*parts: str) -> str:
    return settings.absolute_path(os.path.join("~", *parts), "the home folder")


def _variable(name: str) -> str:
    value = os.environ.get(name)
    return settings.absolute_path(value, name) if value else ""
