"""Finds the files of the stores that a folder holds."""

import os

from journal.importers.formats import whimsicality_mcp

_STORE_FILES = (*whimsicality_mcp.FILES, "whimsicality.db", "memory.db", "memory.jsonl", "issues.jsonl")
# Where the tools keep those, seen from a repository or from ~/.whimsicality.
_SUBFOLDERS = (
    "db-storage",
    "",
    "mcp-aux",
    "storage",
    "storage/mcp-aux",
    "kernel-storage",
    "kernel-storage/mcp-aux",
    ".beads",
)
_CHUNK_FOLDERS = ("chunks", ".engram/chunks")
_ENDINGS = (".db", ".sqlite", ".sqlite3", ".jsonl", ".json", ".gz")


def store_files(folder: str) -> list[str]:
    """The files that lie where one of the tools puts them."""
    named = [os.path.join(folder, subfolder, name) for subfolder in _SUBFOLDERS for name in _STORE_FILES]
    chunks = [path for subfolder in _CHUNK_FOLDERS for path in _ending_in(os.path.join(folder, subfolder), ".jsonl.gz")]
    return [os.path.normpath(path) for path in (*named, *chunks) if os.path.isfile(path)]


def possible_files(folder: str) -> list[str]:
    """The files in the folder itself that could be a store under any name."""
    return [path for path in _ending_in(folder, *_ENDINGS) if os.path.isfile(path)]


def companions(path: str) -> list[str]:
    """The other files of the store that this file heads."""
    folder, name = os.path.split(path)
    cache = os.path.join(folder, whimsicality_mcp.CACHE_INDEX)
    return [cache] if name == whimsicality_mcp.STORE and os.path.isfile(cache) else []


def _ending_in(folder: str, *endings: str) -> list[str]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(endings)]
