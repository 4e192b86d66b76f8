"""Everything that commands print passes through here, so that stored text cannot drive the terminal."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from journal import jsonio
from journal.errors import Fault

_ESCAPE_SEQUENCE = re.compile(
    r"""(?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                                          # colours, cursor movement
      | (?:\x1b[]PX^_]|[\x90\x98\x9d-\x9f]) [^\x07\x1b\x90-\x9f\n]* (?:\x07|\x1b\\|\x9c)   # titles, links, clipboard
      | \x1b [ -/]* [0-~]""",
    re.VERBOSE,
)
# With the controls go the marks that reorder a line, which can make text read as something else.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.1


def without_escapes(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)


def plain(text: str) -> str:
    """The text without escape sequences and controls. Tabs and line breaks stay."""
    lines = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL.sub("", jsonio.encodable(lines))


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def can_show(text: str, stream: TextIO | None) -> bool:
    """Whether the stream's encoding has all of these characters."""
    try:
        text.encode(stream.encoding if stream else "ascii")
    except UnicodeEncodeError:
        return False
    return True


def say(text: str = "") -> None:
    write(plain(text) + "\n")


def warn(text: str) -> None:
    _to_stderr(plain(text) + "\n")


def write(safe: str) -> None:
    """Puts on stdout text that is already plain, but for the command's own colours."""
    if sys.stdout is not None:
        _deliver(sys.stdout, safe.encode(sys.stdout.encoding, "replace"))


def print_json(value: object) -> None:
    """One JSON value in UTF-8, whatever the locale."""
    if sys.stdout is not None:
        _deliver(sys.stdout, jsonio.printed(value, indent=True).encode() + b"\n")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total) that draws a bar on stderr, if that is a terminal. A total of 0 is unknown."""
    drawn_at: float | None = None

    def draw(done: int, total: int) -> None:
        nonlocal drawn_at
        if shown and (drawn_at is None or time.monotonic() - drawn_at >= _REDRAW_SECONDS):
            drawn_at = time.monotonic()
            _to_stderr(f"\r{plain(label)} {_bar(done, total)}\x1b[K")

    shown = is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
    try:
        yield draw
    finally:
        if drawn_at is not None:
            _to_stderr("\r\x1b[K")


def _bar(done: int, total: int) -> str:
    if not total:
        return f"{done:,}"
    share = min(done / total, 1)
    return f"[{'#' * round(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:4.0%}"


def _deliver(stream: TextIO, data: bytes) -> None:
    try:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would otherwise try the same bytes again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise Fault(f"the work is done, but its result could not be printed: {error.strerror}") from None


def _to_stderr(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()
