"""Reads a file's JSON values: line by line for JSON Lines, and whole for one document spread over lines."""

import errno
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from typing import Any, NamedTuple

from journal import limits
from journal.errors import BadRequest, JournalError, TooLarge
from journal.importers.drafts import Fields
from journal.sync.report import Report
from journal.util import jsonio, unpacking

_Line = tuple[int, str | JournalError]

# How many lines may be bad before the first that shows the format.
_LOOK_AHEAD = 100


class Values(NamedTuple):
    """A file's values with their numbers, read as they are drawn."""

    # The first value that shows the format.
    first: Any
    # What the numbers count: "line", or "item" of a JSON list.
    unit: str
    numbered: Iterator[tuple[int, Any]]

    def rows(self) -> Iterator[Fields]:
        return (Fields(f"{self.unit} {number}", value) for number, value in self.numbered)


def read(stream: io.BufferedReader, is_known: Callable[[Any], object], report: Report) -> Values | None:
    """Return the stream's values, or None if none near the start is known. Bad lines are reported as they pass."""
    lines = _lines(stream)
    start = list(islice(lines, 1))
    if not start:
        raise BadRequest("it is empty")
    first_line = start[0][1]
    opens_document = isinstance(first_line, str) and _opens_document(first_line)
    known = None if opens_document else _known_in(start[0], is_known)
    while known is None and len(start) < _LOOK_AHEAD and (line := next(lines, None)):
        start.append(line)
        known = _known_in(line, is_known)
    lines = chain(start, lines)
    if known is None:
        if isinstance(last := start[-1][1], TooLarge):
            raise last
        is_json = not isinstance(first_line, str) or _stripped(first_line).startswith(("{", "["))
        return _document(lines, is_known) if is_json else None
    if opens_document:
        # If it is no document after all, its first line is just a bad one.
        trial, lines = tee(lines)
        with suppress(JournalError):
            return _document(trial, is_known)
    return Values(known, "line", _by_line(lines, report))


def _known_in(line: _Line, is_known: Callable[[Any], object]) -> Any:
    return next((value for _, value in _by_line([line], Report()) if is_known(value)), None)


def _document(lines: Iterable[_Line], is_known: Callable[[Any], object]) -> Values | None:
    whole = jsonio.parse_all(_joined(lines))
    items = whole[0] if len(whole) == 1 and isinstance(whole[0], list) else whole
    return next((Values(item, "item", enumerate(items, 1)) for item in items[:_LOOK_AHEAD] if is_known(item)), None)


def refusal(what: str, error: Exception) -> JournalError:
    """Return one of the READ_ERRORS as the journal's own. `what` says what it prevents."""
    sort = TooLarge if getattr(error, "errno", None) == errno.EFBIG else BadRequest
    return sort(f"{what}: {unpacking.reason(error)}")


def _lines(stream: io.BufferedReader) -> Iterator[_Line]:
    number = 0
    try:
        for number, line in jsonio.read_lines(stream):
            yield number, line
    except unpacking.READ_ERRORS as error:
        yield number + 1, refusal(f"nothing can be read after line {number}" if number else "it cannot be read", error)


def _stripped(line: str) -> str:
    return line.strip(" \t\r\n\ufeff")


def _opens_document(line: str) -> bool:
    start = _stripped(line)
    return start == "{" or start.startswith("[")


def _by_line(lines: Iterable[_Line], report: Report) -> Iterator[tuple[int, Any]]:
    for number, line in lines:
        if isinstance(line, JournalError):
            report.errors.append(str(line))
            continue
        with report.attempt(f"line {number}"):
            # Writers that raced leave two values on a line. Without its ending, a line that was cut short
            # has its error on itself.
            for value in jsonio.parse_all(line.rstrip("\r\n"), number):
                yield number, value


def _joined(lines: Iterable[_Line]) -> str:
    """Return the lines as one text, with the blank ones put back, so that an error's line number is true."""
    text, last = io.StringIO(newline=""), 0
    for number, line in lines:
        if isinstance(line, JournalError):
            raise line
        if text.tell() + number - last - 1 + len(line) > limits.REQUEST_BYTES:
            raise TooLarge(f"it is one JSON document, larger than the limit of {limits.REQUEST_BYTES >> 20} MiB")
        text.write("\n" * (number - last - 1) + line)
        last = number
    return text.getvalue()
