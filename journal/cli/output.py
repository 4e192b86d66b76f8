"""Everything that commands print passes through here, so that stored text cannot drive the terminal."""

import errno
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from journal.errors import Fault, JournalError
from journal.text.display import plain as plain
from journal.util import jsonio

_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.1
_held: list[bytearray] = []  # what is kept back for a pager


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def say(text: str = "") -> None:
    """Print a line on stdout, without any control characters."""
    write(plain(text) + "\n")


def warn(text: str) -> None:
    """Print a line on stderr, without any control characters."""
    _to_stderr(plain(text) + "\n")


def write(safe: str) -> None:
    """Put on stdout text that is already plain, but for the command's own colours. A pipe or a file gets
    UTF-8 in any locale, so that nothing is lost."""
    if sys.stdout is not None:
        deliver(safe.encode(sys.stdout.encoding if sys.stdout.isatty() else "utf-8", "replace"))


def print_json(value: object, *, indent: bool = True) -> None:
    """Print one JSON value in UTF-8, whatever the locale."""
    deliver(jsonio.printed(value, indent=indent).encode() + b"\n")


def print_error(error: JournalError) -> None:
    """Print the error as one line of JSON on stderr."""
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.buffer.write(jsonio.printed({"error": error.as_json()}).encode() + b"\n")
            sys.stderr.buffer.flush()


def abandon(stream: TextIO) -> None:
    """Send a stream that has failed to the null device, or Python would try the same bytes again on the way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that draws a bar on stderr, if that is a terminal. A total of 0 is unknown."""
    drawn_at: float | None = None
    # Spaces erase the line, since a terminal that wants no colour may know no escape sequences.
    widest = 0

    def draw(done: int, total: int) -> None:
        nonlocal drawn_at, widest
        if shown and (drawn_at is None or time.monotonic() - drawn_at >= _REDRAW_SECONDS):
            line = f"{plain(label)} {_bar(done, total)}".ljust(widest)
            drawn_at, widest = time.monotonic(), len(line)
            _to_stderr(f"\r{line}")

    shown = is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
    try:
        yield draw
    finally:
        if widest:
            _to_stderr(f"\r{' ' * widest}\r")


@contextmanager
def paged() -> Iterator[None]:
    """Show what is printed meanwhile in the user's pager, if it is more than the terminal holds."""
    if not (is_terminal(sys.stdout) and is_terminal(sys.stdin)):
        yield
        return
    _held.append(held := bytearray())
    try:
        yield
    finally:
        _held.pop()
    import shlex
    import shutil
    import subprocess

    size = shutil.get_terminal_size()
    height = sum(len(line) // size.columns + 1 for line in held.splitlines())
    with suppress(OSError, ValueError):
        if height >= size.lines and (pager := shlex.split(os.environ.get("PAGER", "less"))):
            # Ctrl-C is the pager's own key.
            handler = signal.signal(signal.SIGINT, lambda *_: None)
            try:
                subprocess.run(pager, input=bytes(held), env={"LESS": "FRX", **os.environ}, check=False)
                return
            finally:
                signal.signal(signal.SIGINT, handler)
    deliver(bytes(held))


def _bar(done: int, total: int) -> str:
    if not total:
        return f"{done:,}"
    share = min(done / total, 1)
    return f"[{'#' * round(share * _BAR_WIDTH):<{_BAR_WIDTH}}] {share:4.0%}"


def deliver(data: bytes, failure: str = "the work is done, but its result could not be printed") -> None:
    """Write bytes to stdout. Raises BrokenPipeError if the reader has gone, and a Fault for any other failure."""
    if _held:
        _held[-1] += data
    if _held or sys.stdout is None:
        return
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise BrokenPipeError from None
        abandon(sys.stdout)
        raise Fault(f"{failure}: {error.strerror}") from None


def _to_stderr(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()
