"""What several commands take alike: text from words or stdin, and the options that name tools' arguments."""

import argparse
import os
import sys
from functools import partial
from typing import Any

from journal import limits
from journal.cli import output
from journal.errors import InvalidArgument, TooLarge
from journal.text import decoding
from journal.text.display import without_escapes
from journal.util import jsonio, times

_LONGEST_CHARACTER = 4  # bytes


def add_text(command: argparse.ArgumentParser, metavar: str, meaning: str) -> None:
    command.add_argument("words", nargs="*", metavar=metavar, help=f"{meaning} (default: read stdin)")


def add_list(command: argparse.ArgumentParser, *names: str, meaning: str, **settings: Any) -> None:
    command.add_argument(*names, action="extend", type=_items, help=f"{meaning}; repeat, or use commas", **settings)


def add_tags(command: argparse.ArgumentParser, meaning: str = "a tag") -> None:
    add_list(command, "--tag", "--tags", dest="tags", metavar="TAG", meaning=meaning)


def add_session(command: argparse.ArgumentParser, meaning: str) -> None:
    command.add_argument("-s", "--session", metavar="NAME", help=meaning)


def add_period(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--since",
        type=times.local_date,
        metavar="WHEN",
        help="a local date, today, yesterday, a time, or an age like 3d",
    )
    end = partial(times.local_date, end=True)
    command.add_argument("--until", type=end, metavar="WHEN", help="the same, for the other end")


def stdin_is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def text(words: list[str], what: str, limit: int = limits.TEXT, otherwise: str = "") -> str:
    """Return the words as one text, or for none or "-", what is piped in."""
    if words and words != ["-"]:
        return " ".join(words)
    piped = read_stdin(limit).rstrip("\r\n") if words or stdin_is_piped() else ""
    if not piped.strip():
        raise InvalidArgument(f"{what} is missing: give it as arguments, or pipe it in{otherwise}")
    return piped


def read_stdin(limit: int) -> str:
    """Return stdin's text, without the colour codes that would stick to its words and hide them from search."""
    max_bytes = _LONGEST_CHARACTER * (limit + 1)
    data = sys.stdin.buffer.read(max_bytes + 1) if sys.stdin else b""
    if len(data) > max_bytes:
        raise TooLarge(f"the input is past the limit of {limit:,} characters")
    decoded, replaced = decoding.decode(data)
    if replaced:
        output.warn(decoding.REPLACED)
    return without_escapes(decoded)


def decode_argument(value: Any) -> Any:
    """Return the argument, read as UTF-8 if the locale could not decode its bytes."""
    if isinstance(value, list):
        return [decode_argument(item) for item in value]
    if isinstance(value, str) and not jsonio.is_encodable(value):
        return os.fsencode(value).decode(errors="replace")
    return value


def _items(given: str) -> list[str]:
    return [item.strip() for item in given.split(",") if item.strip()]
