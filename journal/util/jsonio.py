"""Reads JSON as people really save it, and writes JSON that can always be encoded."""

import errno
import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, NoReturn

from journal import limits
from journal.errors import BadRequest, JournalError, TooLarge, short_repr

Json = dict[str, Any]

_MAX_DIGITS = 100
_TERMINAL_CONTROL = r"[\x80-\x9f]"
_GAP = r"[ \t\r\n\ufeff]*"


def encoding_of(start: bytes | bytearray) -> str:
    """Return the codec of JSON that starts with these bytes.

    JSON starts with ASCII, so UTF-16 shows even without a mark. One stray NUL is not enough to go by.
    """
    encoding = json.detect_encoding(bytes(start[:4]))
    return "utf-8" if encoding.endswith(("-le", "-be")) and start[:4].count(0) < 2 else encoding


def decode(data: bytes | bytearray, what: str) -> str:
    """Return the text of a JSON file. `what` names the file in an error."""
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadRequest(f"{what} is not UTF-8 or UTF-16 text (line {line}); save it as UTF-8") from None


def read_text(source: BinaryIO, what: str) -> str:
    """Return a whole JSON file or pipe as text, or raise TooLarge as soon as it passes the limit."""
    data = bytearray()
    while block := source.read(1 << 20):
        data += block
        if len(data) > limits.REQUEST_BYTES:
            raise _too_large(what)
    return decode(data, what)


def read_lines(source: "io.BufferedReader", *, endless: bool = False) -> Iterator[tuple[int, str | JournalError]]:
    """Yield each line that isn't blank with its number, as soon as it arrives. An unreadable one comes as an error.

    A line that is past the limit may never end, so it raises OSError, unless the source is `endless` and must go on.
    """
    encoding = encoding_of(source.peek(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    text = io.TextIOWrapper(source, encoding, errors, newline="\n")
    number = 0
    try:
        while line := text.readline(limits.REQUEST_BYTES + 1):
            number += 1
            if len(line) > limits.REQUEST_BYTES:
                if not endless:
                    raise OSError(errno.EFBIG, str(_too_large(f"line {number}")))
                yield number, _too_large(f"line {number}")
                while line and not line.endswith("\n"):
                    line = text.readline(1 << 20)
            elif not is_encodable(line):
                yield number, BadRequest(f"line {number} is not UTF-8 or UTF-16 text; save it as UTF-8")
            elif not re.fullmatch(_GAP, line):
                yield number, line
    except UnicodeError:
        yield number + 1, BadRequest(f"line {number + 1} ends in the middle of a character")
    finally:
        if not source.closed:
            text.detach()


def parse_all(text: str, first_line: int = 1) -> list[Any]:
    """Return every JSON value in the text: one for a JSON file, many for JSON Lines.

    Refuses duplicate keys, NaN, huge numbers and deep nesting too. In errors, the text starts at line `first_line`.
    """
    values = []
    position = _skip_gap(text, 0)
    while position < len(text):
        try:
            value, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            where = f"line {first_line + error.lineno - 1}, column {error.colno}"
            raise BadRequest(f"malformed JSON at {where}: {error.msg.removesuffix(' at')}") from None
        except _Refused as error:
            # The decoder does not tell its hooks where they are.
            line = first_line + text.count("\n", 0, position)
            raise BadRequest(f"the JSON that starts at line {line} has {error}") from None
        except RecursionError:
            raise _too_deep() from None
        if _nests_too_deep(value):
            raise _too_deep()
        values.append(value)
        position = _skip_gap(text, end)
    return values


def parse(text: str, first_line: int = 1) -> Any:
    """Return the one JSON value in the text, under the rules of `parse_all`."""
    values = parse_all(text, first_line)
    if len(values) != 1:
        raise BadRequest(f"expected one JSON value at line {first_line}, found {len(values)}")
    return values[0]


def parse_line(number: int, line: str | JournalError) -> Any:
    """Return the value of a line that `read_lines` gave, or raise its error."""
    if isinstance(line, JournalError):
        raise line
    return parse(line.rstrip("\r\n"), number)


def compact(value: object) -> str:
    """Return JSON with no spaces, and with characters outside ASCII as they are."""
    return _COMPACT.encode(value)


def is_encodable(text: str) -> bool:
    """True unless the text has a lone surrogate, which neither SQLite nor a pipe accepts."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return False
    return True


def encodable(text: str) -> str:
    """Return the text with any lone surrogate replaced."""
    return text if is_encodable(text) else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printed(value: object, *, indent: bool = False) -> str:
    """Return JSON for stdout.

    Floats have 12 decimals, so that it is the same on every platform, and the controls that JSON allows but a terminal
    obeys are escaped.
    """
    value = _rounded(value)
    text = json.dumps(value, ensure_ascii=False, indent=2) if indent else compact(value)
    return text if text.isascii() else re.sub(_TERMINAL_CONTROL, lambda c: f"\\u{ord(c[0]):04x}", encodable(text))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if type(item) is str else _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 12) if isinstance(value, float) else value


class _Refused(Exception):
    """Raised by the decoder's hooks for something that Python's parser would let through."""


def _too_large(what: str) -> TooLarge:
    return TooLarge(f"{what} is larger than the limit of {limits.REQUEST_BYTES >> 20} MiB")


def _too_deep() -> TooLarge:
    return TooLarge(f"the JSON nests deeper than the limit of {limits.NESTING}")


def _skip_gap(text: str, position: int) -> int:
    gap = re.compile(_GAP).match(text, position)
    return gap.end() if gap else position


def _nests_too_deep(value: Any) -> bool:
    """True if lists and objects lie inside each other to more levels than the limit."""
    level = [value]
    for _ in range(limits.NESTING):
        children = (item.values() if type(item) is dict else item for item in level if type(item) in (dict, list))
        if not (level := [child for child in chain.from_iterable(children) if type(child) in (dict, list)]):
            return False
    return True


def _object(pairs: list[tuple[str, Any]]) -> Json:
    built = dict(pairs)
    if len(built) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise _Refused(f"the key {short_repr(key)} twice in one object")
            seen.add(key)
    return built


def _integer(digits: str) -> int:
    if len(digits) > _MAX_DIGITS:
        raise _Refused(f"an integer of {len(digits):,} digits; the limit is {_MAX_DIGITS}")
    return int(digits)


def _float(digits: str) -> float:
    value = float(digits)
    if abs(value) == float("inf"):
        raise _Refused(f"the number {short_repr(digits)}, which is too large")
    return value


def _constant(name: str) -> NoReturn:
    raise _Refused(f"{name}, which is not a JSON number")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer, parse_float=_float, parse_constant=_constant)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
