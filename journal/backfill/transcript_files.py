"""Finds transcripts, tells whose each is, and reads one as a stream of events. Nothing here touches the journal."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from typing import NamedTuple

from journal import hosts, limits
from journal.errors import JournalError
from journal.hosts.events import Event
from journal.hosts.host import Host
from journal.hosts.payload import Payload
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


class Transcript(NamedTuple):
    path: str
    host: Host
    head: TranscriptReader  # it has read as far as the conversation's id
    is_document: bool  # one JSON value, which is written anew each time


def under(folder: str) -> Iterator[str]:
    """Yield the files at any depth that are named as transcripts are, but no .zst that has been unpacked."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        wanted = set(names) - {f"{name}.zst" for name in names}  # `zstd -d` keeps its input
        paths = (os.path.join(parent, name) for name in sorted(wanted) if re.fullmatch(_NAME, name))
        yield from filter(os.path.isfile, paths)


def in_default_places() -> list[str]:
    return [path for host in hosts.every() for folder in host.transcript_folders() for path in under(folder)]


def recognise(path: str) -> Transcript | None:
    """Return the transcript in the file, or None if it holds no host's conversation. Raises one of READ_ERRORS."""
    if path.endswith(".zst"):
        raise OSError(0, "it is compressed with Zstandard; unpack it with `zstd -d`, and import the result")
    readers = [reader for host in hosts.every() if (reader := host.transcript_reader(".jsonl"))]
    with _opened(path) as (lines, _):
        for entry in filter(None, map(parsed, _texts(islice(lines, _HEAD_LINES)))):
            for reader in readers:
                next(reader.read(entry), None)
                if reader.conversation or reader.is_subagent:
                    return Transcript(path, reader.host, reader, "messages" in entry.fields)
    return None


def problem(path: str, error: Exception) -> str:
    """Return one of the READ_ERRORS in words."""
    return jsonio.encodable(f"cannot read {path}: {unpacking.reason(error)}")


class Stream:
    """A transcript's events after the line `done`. Its reader warms up on the lines from `start` on."""

    def __init__(self, transcript: Transcript, start: int, done: int, on_error: Callable[[str], None]) -> None:
        reader = transcript.host.transcript_reader(".jsonl")
        assert reader is not None
        self.reader = reader
        self.line = done  # the number of the last whole line that has been read
        self.has_ended = False
        self.bytes_read = 0
        self._path, self._start, self._done, self._on_error = transcript.path, start, done, on_error

    def events(self, now: int) -> Iterator[Event]:
        """Yield the events, each while `line` and `reader` stand at its place. Raises one of READ_ERRORS."""
        reader = self.reader
        with _opened(self._path) as (lines, _):
            reader.look_ahead(_texts(lines))
        with _opened(self._path) as (lines, position):
            for number, entry in self._entries(lines):
                self.line = max(number, self._done)
                for event in reader.read(entry) if entry else ():
                    if number > self._done:
                        self.bytes_read = position()
                        yield event
        self.has_ended = now - (reader.at or 0) > _ENDED_AFTER
        yield from reader.finish(has_ended=self.has_ended)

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
        if unpacking.is_gzip(raw):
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
