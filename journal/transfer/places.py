"""Where the servers that the journal replaces keep their stores."""

import os

from journal import settings

_WHIMSICALITY = os.path.join("~", ".whimsicality")


def default_stores() -> list[tuple[str, str]]:
    """The toolset and path of each store that lies where its server would look for it.

    For the `db` toolset, whimsicality-db's file comes before the folders of its predecessor.
    """
    data = _variable("LOCALAPPDATA") or _variable("XDG_DATA_HOME") or _absolute("~/.local/share")
    files = {
        "db": os.path.join(_whimsicality("db-storage"), "whimsicality.db"),
        "memory": os.path.join(data, "memory-worth", "memory.db"),
        **{toolset: store.path for toolset, store in settings.named_stores().items()},
    }
    found = [(toolset, path) for toolset, path in files.items() if os.path.isfile(path)]
    return found + [("db", folder) for folder in predecessor_folders()]


def predecessor_folders() -> list[str]:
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
        return predecessor_folders() or [path]
    return [path]


def _whimsicality(folder: str) -> str:
    return _absolute(os.path.join(_WHIMSICALITY, folder))


def _variable(name: str) -> str:
    value = os.environ.get(name)
    return _absolute(value) if value else ""


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
