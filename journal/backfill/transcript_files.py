"""Finds transcripts, tells whose each is, and reads one as a stream of events. Nothing here touches the journal."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import deepcopy
from functools import cache
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from journal import hosts, limits
from journal.backfill.coverage import Coverage
from journal.errors import JournalError
from journal.hosts.events import Event
from journal.hosts.host import Host
from journal.hosts.payload import Payload
from journal.hosts.readers import STORES
from journal.hosts.readers.base import FileReader, StoreReader
from journal.hosts.transcript import TranscriptReader, parsed
from journal.util import files, jsonio, times, unpacking
from journal.util.unpacking import READ_ERRORS as READ_ERRORS

_NAME = r"(?:.*\.jsonl|session-.*\.json)(?:\.gz|\.zst)?"
# A conversation's id comes within this many lines.
_HEAD_LINES = 200
_LINE_START = 1000
# After this much silence, a turn that stops in the middle will not go on.
_ENDED_AFTER = times.HOUR

_Line = tuple[int, str | JournalError]
_Adjust = Callable[[TranscriptReader, Event], Event | None]


class Transcript(NamedTuple):
    path: str
    host: Host
    head: TranscriptReader  # it has read as far as the conversation's id
    is_document: bool  # it may be written anew, so no place in it lasts

    def state(self) -> jsonio.Json:
        """Return the "size" and the "modified" time, which change with the conversation. Raises OSError."""
        if isinstance(self.head, StoreReader):
            return {"size": self.head.size, "modified": self.head.modified * 1000}
        status = os.stat(self.path)
        return {"size": status.st_size, "modified": status.st_mtime_ns}

    @property
    def size(self) -> int:
        return self.head.size if isinstance(self.head, StoreReader) else files.size_of(self.path)


def under(folder: str) -> Iterator[str]:
    """Yield the files at any depth that are named as transcripts are, but no .zst that has been unpacked.

    It follows links, but none to a folder that it has seen or that holds this one.
    """
    top = Path(os.path.realpath(folder))
    seen = {str(each) for each in top.parents}
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        wanted = set(names) - {f"{name}.zst" for name in names}  # `zstd -d` keeps its input
        for name in sorted(wanted):
            path = os.path.join(parent, name)
            if (re.fullmatch(_NAME, name) or _store_of(path)) and os.path.isfile(path):
                yield path


def in_default_places() -> dict[str, list[str]]:
    """Return the files that lie where the hosts keep their transcripts, by the name of the host or of its store."""
    found = {one.name: [*chain(*map(under, one.transcript_folders()))] for one in hosts.every(hosts.ALL_NAMES)}
    for store in _stores():
        found.setdefault(store.format, []).extend(store.paths())
    return found


def is_surely_one(path: str) -> bool:
    """True if the file's name alone shows it to be a host's."""
    return path.endswith(".zst") or _store_of(path) is not None


def count_entries(path: str) -> int:
    """Return how many of the file's first lines are JSON objects with a time, as those of any transcript are."""
    with suppress(*READ_ERRORS), _opened(path) as (lines, _):
        return sum(bool("time" in line and parsed(line)) for line in _texts(islice(lines, _HEAD_LINES)))
    return 0


def recognise(path: str) -> list[Transcript]:
    """Return the hosts' conversations in the file, of which only a database has several. Raises one of READ_ERRORS."""
    if (store := _store_of(path)) and (heads := list(store.found_in(path))):
        return [Transcript(head.path, head.host, head, True) for head in heads]
    readers = [reader for host in hosts.every(hosts.ALL_NAMES) if (reader := host.transcript_reader(".jsonl"))]
    with _opened(path) as (lines, _):
        for entry in filter(None, map(parsed, _texts(islice(lines, _HEAD_LINES)))):
            for reader in readers:
                next(reader.read(entry), None)
                if reader.conversation or reader.is_subagent:
                    is_document = "messages" in entry.fields or isinstance(reader, FileReader)
                    return [Transcript(path, reader.host, reader, is_document)]
    return []


def fullest(found: list[Transcript]) -> list[Transcript]:
    """Return the transcripts without those whose host also has the conversation in a fuller format."""
    best: dict[tuple[str, str], StoreReader] = {}
    heads = [one.head for one in found if isinstance(one.head, StoreReader)]
    for head in sorted(heads, key=lambda head: (_stores().index(type(head)), -head.modified)):
        best.setdefault((head.host.name, head.conversation), head)
    lesser = set(heads) - set(best.values())
    return [one for one in found if one.head not in lesser]


@cache
def _stores() -> list[type[StoreReader]]:
    return [import_module(f"journal.hosts.readers.{name}").Reader for name in STORES]


def _store_of(path: str) -> type[StoreReader] | None:
    return next((store for store in _stores() if re.search(store.pattern, path.replace(os.sep, "/"))), None)


def problem(path: str, error: Exception) -> str:
    """Return one of the READ_ERRORS in words."""
    return jsonio.encodable(f"cannot read {path}: {unpacking.reason(error)}")


class Stream:
    """A transcript's events after the line `done`. Its reader warms up on the lines from `start` on."""

    def __init__(self, transcript: Transcript, start: int, done: int, on_error: Callable[[str], None]) -> None:
        head = transcript.head
        reader = deepcopy(head) if isinstance(head, StoreReader) else transcript.host.transcript_reader(".jsonl")
        assert reader is not None
        if isinstance(reader, FileReader):
            reader.path = transcript.path
        self.reader, self.coverage = reader, Coverage(reader)
        self.line = done  # the number of the last whole line that has been read
        self.has_ended = False
        self.bytes_read = 0
        self._path, self._start, self._done, self._on_error = transcript.path, start, done, on_error

    def events(self, now: int, adjust: _Adjust = lambda _, event: event) -> Iterator[Event]:
        """Yield the events, each while `line` and `reader` stand at its place. Raises one of READ_ERRORS.

        `adjust` sees those that are done too, and may change or drop each.
        """
        reader = self.reader
        with self._opened() as (entries, position):
            for number, entry in entries:
                self.line = max(number, self._done)
                if entry is None:
                    continue
                self.coverage.note_entry(entry)
                for event in reader.read(entry):
                    self.coverage.note_event(event)
                    if (kept := adjust(reader, event)) is not None and number > self._done:
                        self.bytes_read = position()
                        yield kept
        latest = reader.modified if isinstance(reader, StoreReader) else reader.at
        self.has_ended = now - (latest or 0) > _ENDED_AFTER
        for event in reader.finish(has_ended=self.has_ended):
            self.coverage.note_event(event)
            if (kept := adjust(reader, event)) is not None:
                yield kept

    @contextmanager
    def _opened(self) -> Iterator[tuple[Iterable[tuple[int, Payload | None]], Callable[[], int]]]:
        if isinstance(self.reader, StoreReader) and not self.reader.is_log:
            yield enumerate(self.reader.entries(), 1), lambda: 0
            return
        with _opened(self._path) as (lines, _):
            self.reader.look_ahead(_texts(lines))
        with _opened(self._path) as (lines, position):
            yield self._entries(lines), position

    def _entries(self, lines: Iterator[_Line]) -> Iterator[tuple[int, Payload | None]]:
        """Yield each whole line's number, with its entry if that matters. A broken last one is still being written."""
        broken = None
        for number, line in lines:
            if broken:
                self._report(broken)
                yield broken, None
            broken = None
            if number < self._start and self.reader.conversation:
                continue
            if isinstance(line, JournalError):
                broken = number
            elif line.endswith("\n") and not self.reader.may_matter(line[:_LINE_START].encode()):
                yield number, None
            elif (entry := parsed(line)) or line.endswith("\n"):
                if entry is None:
                    self._report(number)
                yield number, entry

    def _report(self, number: int) -> None:
        if number > self._done:
            self._on_error(jsonio.encodable(f"{self._path}, line {number}: it is no JSON object, and was skipped"))


@contextmanager
def _opened(path: str) -> Iterator[tuple[Iterator[_Line], Callable[[], int]]]:
    """Yield the file's numbered lines, and a function that tells how many of its bytes have been read."""
    with ExitStack() as stack:
        stream = raw = stack.enter_context(files.open_binary(path))
        if path.endswith(".zst"):
            stream = stack.enter_context(unpacking.through_zstd(raw))
        elif unpacking.is_gzip(raw):
            stream = stack.enter_context(unpacking.gunzipped(raw))
        yield _joining_document(stack.enter_context(closing(jsonio.read_lines(stream)))), raw.tell  # type: ignore[type-var]


def _joining_document(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Yield the lines, or as one line a conversation that is spread over them."""
    start = list(islice(lines, 5))
    opening = "".join(text[:_LINE_START] for text in _texts(start))
    if not (re.match(r"\{\s*\n", opening) and re.search('"(?:sessionId|messages)"', opening)):
        yield from chain(start, lines)
        return
    whole = io.StringIO()
    for text in _texts(chain(start, lines)):
        if whole.write(text) and whole.tell() > limits.REQUEST_BYTES:
            raise OSError(0, f"it is one JSON document, larger than the limit of {limits.REQUEST_BYTES >> 20} MiB")
    if parsed(text := whole.getvalue()) is None:
        raise OSError(0, "its JSON is broken, or it is being written")
    yield 1, text


def _texts(lines: Iterable[_Line]) -> Iterator[str]:
    return (line for _, line in lines if isinstance(line, str))
