"""Reads the JSON files of a whimsicality-mcp folder, in every layout, and the three that whimsicality-db looks for."""

import os
from collections.abc import Iterable, Iterator
from hashlib import sha256

from journal import limits, settings
from journal.errors import InvalidArgument, NotFound, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields
from journal.importers.formats import whimsicality
from journal.importers.json_source import Values
from journal.importers.reader import Job, JsonReader
from journal.sync.report import Report
from journal.util.files import open_binary
from journal.util.jsonio import Json

NAME = "whimsicality-mcp"
_STORE = "whim-mcp-store.json"
_CACHE_INDEX = "cache-index.json"
_FILES = (_STORE, "memory.json", "docs.json", _CACHE_INDEX)
_FOLDER_VARIABLE = "WHIMSICALITY_STORAGE_DIR"
_SEPARATOR = "\x1f"
_OLD_MAPS = ("context", "facts", "plans", "snippets")
_MAPS = ("memory", *_OLD_MAPS, "docs")


class WhimsicalityMcpReader(JsonReader):
    name = label = NAME
    keeps_text = True
    patterns = whimsicality.patterns_for(*_FILES)

    def recognises(self, value: Json, path: str) -> bool:
        # The main file shows in its content. The others are bare maps, known by their names.
        file_name = os.path.basename(path)
        if file_name in _FILES:
            return file_name == _STORE or not value or any(isinstance(item, dict) for item in value.values())
        return bool(value) and all(name in _MAPS and isinstance(item, dict) for name, item in value.items())

    def take(self, values: Values, job: Job) -> None:
        ingest.store_drafts(_drafts(job.path, values.rows(), job.report), job)

    def companions(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        cache = os.path.join(folder, _CACHE_INDEX)
        return [cache] if name == _STORE and os.path.isfile(cache) else []

    def alternatives(self, path: str) -> list[str]:
        # whimsicality-db's manual names this folder by mistake.
        return existing_folders() if path == _in_home("mcp-storage") else []


def existing_folders() -> list[str]:
    """Return those of the server's usual folders that hold a store."""
    named = os.environ.get(_FOLDER_VARIABLE)
    main = settings.absolute_path(named, _FOLDER_VARIABLE) if named else _in_home("storage")
    return [
        folder
        for folder in dict.fromkeys((main, _in_home("kernel-storage")))
        if any(os.path.exists(os.path.join(folder, name)) for name in (_STORE, _CACHE_INDEX, "mcp-aux"))
    ]


def _in_home(folder: str) -> str:
    return settings.absolute_path(os.path.join("~", ".whimsicality", folder), "the home folder")


def _drafts(path: str, files: Iterable[Fields], report: Report) -> Iterator[Draft]:
    for whole in files:
        with report.attempt(whole.where):
            yield from _file(path, whole.values, report)


def _file(path: str, value: Json, report: Report) -> Iterator[Draft]:
    folder, file_name = os.path.split(path)
    if file_name == _CACHE_INDEX:
        yield from _cache(folder, value, report)
    elif file_name == "docs.json":
        yield from _docs(value, report)
    elif file_name == "memory.json":
        for namespace, entries in value.items():
            for key, row in _entries(f"memory {short_repr(namespace)}", entries, report):
                with report.attempt(row.where):
                    yield whimsicality.fact(row, row.as_text(namespace), key)
    else:
        for name in ("memory", *_OLD_MAPS):
            for key, row in _entries(name, value.get(name), report):
                with report.attempt(row.where):
                    yield whimsicality.fact(row, *_namespace_and_key(name, key))
        yield from _docs(value.get("docs"), report)


def _entries(name: str, entries: object, report: Report) -> Iterator[tuple[str, Fields]]:
    if isinstance(entries, dict):
        for key, entry in entries.items():
            row = Fields(f"{name} {short_repr(key)}", {"value": entry} if isinstance(entry, str) else entry)
            yield row.as_text(key), row
    elif entries is not None:
        report.errors.append(f"{name}: expected an object, found {short_repr(entries)}")


def _namespace_and_key(map_name: str, key: str) -> tuple[str, str]:
    """Return them as version 0.7.4 has them, but for the old `context` keys that it made unreachable."""
    if map_name != "memory":
        key = f"{map_name}{_SEPARATOR}{key}"
    if key.count(_SEPARATOR) > 1:
        key = key.removeprefix(f"context{_SEPARATOR}")
    namespace, separator, rest = key.partition(_SEPARATOR)
    return (namespace, rest) if separator else ("", key)


def _docs(entries: object, report: Report) -> Iterator[Draft]:
    for name, row in _entries("docs", entries, report):
        with report.attempt(row.where):
            yield whimsicality.doc(row, name)


def _cache(folder: str, index: Json, report: Report) -> Iterator[Draft]:
    nested = index.get("entries")
    # A flat index may have a chunk whose id is "entries".
    is_nested = isinstance(nested, dict) and not any(isinstance(nested.get(key), str) for key in ("topic", "summary"))
    for name, row in _entries("cache", nested if is_nested else index, report):
        with report.attempt(row.where):
            yield whimsicality.cached(row, name, _chunk(folder, name), row.texts("tags"))


def _chunk(folder: str, name: str) -> bytes:
    """Return a chunk's bytes, from the file named by the id's hash, or by the id itself as in version 0.6."""
    inside = os.path.join(os.path.realpath(folder), "cache-chunks", "")
    for stem in (sha256(name.encode()).hexdigest(), name):
        try:
            path = os.path.realpath(os.path.join(inside, f"{stem}.br"))
        except ValueError:
            break  # no file can have that name
        if not path.startswith(inside):
            raise InvalidArgument("its chunk would lie outside the store's cache-chunks folder")
        if os.path.isfile(path):
            try:
                limits.check("its chunk", os.path.getsize(path), whimsicality.MAX_BYTES, "bytes")
                with open_binary(path) as file:
                    return file.read()
            except OSError as error:
                raise InvalidArgument(f"its chunk cannot be read: {error.strerror}") from None
    raise NotFound("its chunk is missing from cache-chunks")
