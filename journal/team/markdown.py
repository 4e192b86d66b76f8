"""A shared record's file: a header in the plain part of YAML between two lines of dashes, and then its text."""

import json
import re
from collections.abc import Mapping

from journal.errors import InvalidArgument
from journal.text import decoding

Value = str | list[str]
# The key under which `parse` gives what follows the header. No header can have it.
BODY = ""

_ENTRY = re.compile(r"([A-Za-z_][\w-]*)[ \t]*:(.*)")
# A comma between braces belongs to a glob such as *.{ts,tsx}.
_BARE_ITEM = r"(?:[^,{]++|\{(?:[^{}]++|\{[^{}]*+\})*+\}|\{)+"
_ITEM = re.compile(rf"""\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|{_BARE_ITEM})\s*(?:,|$)""")
_QUOTED = re.compile(r"""(?:("(?:[^"\\]|\\.)*+")|'((?:[^']|'')*+)')(?:\s+#.*)?""")
_PLAIN = re.compile(r"\w(?:[\w ./()'+=-]|:(?=\S))*(?<! )")
_NOT_TEXT_IN_YAML = ("true", "false", "null", "yes", "no", "on", "off")
_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.M)


def parse(data: bytes) -> dict[str, Value]:
    """Return the header's fields, and the text under BODY. Raises InvalidArgument, which says what is wrong."""
    entries, body = _split(data)
    return {key: _entry_value(lines) for key, lines in entries.items() if key != BODY} | {BODY: body}


def items(value: Value) -> list[str]:
    """Return a list as it is, and the parts of a text that commas divide."""
    return re.findall(_BARE_ITEM, value) if isinstance(value, str) else value


def _split(data: bytes) -> tuple[dict[str, list[str]], str]:
    """Return each field's lines as they are written, with the comments that follow them, and the text.

    The comments before the first field are under BODY.
    """
    text = decoding.strictly(data).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(_CONFLICT.findall(text)) > 1:
        raise InvalidArgument("it has a merge conflict that is not resolved")
    first, *lines = text.lstrip().split("\n")
    if first.rstrip() != "---":
        return {}, text.strip()
    end = next((number for number, line in enumerate(lines) if line.rstrip() in ("---", "...")), None)
    if end is None:
        raise InvalidArgument("its header has no closing line of three dashes")
    entries: dict[str, list[str]] = {}
    current: list[str] | None = None
    for number, line in enumerate(lines[:end], 2):
        if _is_idle(line):
            (entries.setdefault(BODY, []) if current is None else current).append(line)
        elif entry := _ENTRY.fullmatch(line):
            key = entry[1].lower().replace("-", "_")
            if key in entries:
                raise InvalidArgument(f"line {number} gives a field for the second time")
            current = entries[key] = [line]
        elif current is not None and line[0] in " \t-":
            current.append(line)
        else:
            raise InvalidArgument(f"line {number} is not of the form 'name: value'")
    return entries, "\n".join(lines[end + 1 :]).strip("\n").rstrip()


def render(fields: Mapping[str, Value], like: bytes = b"") -> bytes:
    """Return the file for these fields, without the empty ones.

    It keeps the line endings and the comments of the file `like`, and its own lines for each field that is the same.
    """
    written, _ = _split(like)
    header = written.pop(BODY, [])
    for key, value in fields.items():
        lines = written.get(key, [])
        if lines and _entry_value(lines) == value:
            header += lines
        elif key != BODY:
            header += [f"{key}:{_spelled(value)}"] if value else []
            header += filter(None, map(_comment, lines))
    body = str(fields.get(BODY, "")).replace("\r\n", "\n")
    text = "\n".join(["---", *header, "---", *(["", body] if body else []), ""])
    return text.replace("\n", "\r\n" if b"\r\n" in like else "\n").encode()


def _is_idle(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")


def _comment(line: str) -> str:
    """Return the comment that a line of the header is, or that follows its value, or else ""."""
    if _is_idle(line):
        return line.rstrip()
    _, mark, rest = re.sub(r"""(?<![^\s\[,:])(?:"(?:[^"\\]|\\.)*+"|'[^']*+')""", "", line).partition(" # ")
    return mark.lstrip() + rest


def _entry_value(lines: list[str]) -> Value:
    return _value(lines[0].partition(":")[2].strip(), *(line.strip() for line in lines[1:] if not _is_idle(line)))


def _value(first: str, *rest: str) -> Value:
    if not first and rest and all(line.startswith("-") for line in rest):
        return [_scalar(line[1:].strip()) for line in rest]
    if first.rstrip("+-") in ("|", ">"):
        return ("\n" if first[0] == "|" else " ").join(rest)
    whole = " ".join((first, *rest)).strip()
    if listed := re.fullmatch(r"\[(.*)\](?: +#[^\]]*)?", whole):
        return [_scalar(item.strip()) for item in _ITEM.findall(listed[1].strip())]
    return _scalar(whole)


def _scalar(text: str) -> str:
    quoted = _QUOTED.fullmatch(text)
    if quoted is None:
        # "#12" is more often an issue's number than a comment.
        return "" if text in ("~", "null") else text.partition(" # ")[0].rstrip()
    if quoted[1] is None:
        return quoted[2].replace("''", "'")
    try:
        return str(json.loads(quoted[1], strict=False)).encode(errors="replace").decode()
    except ValueError:
        return quoted[1][1:-1]  # such as a path from Windows


def _spelled(value: Value) -> str:
    if isinstance(value, list):
        return "".join(f"\n  -{_spelled(item)}" for item in value)
    is_plain = _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT_IN_YAML
    return f" {value if is_plain else json.dumps(value, ensure_ascii=not value.isprintable())}"
