"""Where the servers that the journal replaces keep their stores."""

import os

from journal import settings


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
