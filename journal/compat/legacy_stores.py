"""Imports, once, the store of a server that the journal has taken over from."""

import os
from collections.abc import Callable, Sequence

from journal import settings
from journal.context import Context
from journal.errors import JournalError
from journal.text.display import counted
from journal.util import jsonio

_MAX_SAID = 10


def stores_to_adopt(ctx: Context, toolsets: Sequence[str], importing: str | None) -> list[str]:
    """Those that a variable names, if the journal lies where the variables say, and those of these toolsets.
    One at the path `importing` is left to that import, whose report would otherwise count nothing."""
    if ctx.db.path == settings.MEMORY:
        return []
    named = settings.named_stores().values()
    paths = [store.path for store in named] if any(store.journal == ctx.db.path for store in named) else []
    paths += [path for toolset, path in server_stores().items() if toolset in toolsets]
    if importing:
        given = os.path.realpath(settings.absolute_path(importing, "the path to import"))
        paths = [path for path in paths if given not in map(os.path.realpath, (path, os.path.dirname(path)))]
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]


def adopt(ctx: Context, path: str, say: Callable[[str], None], *, quietly: bool) -> None:
    """A store that cannot be read is tried again at the next start; the journal serves meanwhile."""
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
    if report.errors or report.renumbered or not quietly:
        added = counted(report.added.total(), "record")
        say(f"imported {added} from {path} into {ctx.db.path}; the source is unchanged")
        moved = [f"{entry.kind} {entry.old} is now {entry.new}" for entry in report.renumbered]
        for what, lines in (("renumbered", moved), ("adjusted", report.warnings), ("left out", report.errors)):
            for line in _first(lines, what):
                say(line)
    if report.errors:
        say(f"to try the records that were left out again, run `journal import` on {path}")


def _first(problems: list[str], what: str) -> list[str]:
    lines = [f"{what}: {problem}" for problem in problems[:_MAX_SAID]]
    return [*lines, f"{what}: {len(problems) - _MAX_SAID:,} more"] if len(problems) > _MAX_SAID else lines


def server_stores() -> dict[str, str]:
    """By toolset, the file that its server would use with this environment. It need not exist."""
    return _usual_files() | {toolset: store.path for toolset, store in settings.named_stores().items()}


def found_stores() -> list[tuple[str, str]]:
    """The toolset and path of each store that a variable names or that lies in its usual place."""
    files = dict.fromkeys([*server_stores().items(), *_usual_files().items()])
    found = [(toolset, path) for toolset, path in files if os.path.isfile(path)]
    return found + [("db", folder) for folder in _predecessor_folders()]


def _usual_files() -> dict[str, str]:
    data = _variable("LOCALAPPDATA") or _variable("XDG_DATA_HOME") or _in_home(".local", "share")
    return {
        "db": os.path.join(_whimsicality("db-storage"), "whimsicality.db"),
        "memory": os.path.join(data, "memory-worth", "memory.db"),
    }


def _predecessor_folders() -> list[str]:
    """The folders of whimsicality-mcp that exist and hold something."""
    folders = (_variable("WHIMSICALITY_STORAGE_DIR") or _whimsicality("storage"), _whimsicality("kernel-storage"))
    return [
        folder
        for folder in dict.fromkeys(folders)
        if any(
            os.path.exists(os.path.join(folder, name))
            for name in ("whim-mcp-store.json", "cache-index.json", "mcp-aux")
        )
    ]


def meant_by(path: str) -> list[str]:
    """The path itself, or the real folders for the one that whimsicality-db's manual names by mistake."""
    if path == _whimsicality("mcp-storage") and not os.path.exists(path):
        return _predecessor_folders() or [path]
    return [path]


def _whimsicality(folder: str) -> str:
    return _in_home(".whimsicality", folder)


def _in_home(*parts: str) -> str:
    return settings.absolute_path(os.path.join("~", *parts), "the home folder")


def _variable(name: str) -> str:
    value = os.environ.get(name)
    return settings.absolute_path(value, name) if value else ""
