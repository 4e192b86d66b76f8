"""Edits JSON as text, so that every byte outside the edit stays, and deleting what was added restores the file."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from journal.errors import JournalError
from journal.hosts.setup.config_file import Unsafe, line_ending
from journal.util import jsonio

Path = Sequence[str | int]

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"')
_STRING_OR_COMMENT = re.compile(rf"{_STRING.pattern}|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_STRING_OR_LAST_COMMA = re.compile(rf"{_STRING.pattern}|,(?=\s*[]}}])")
# Follows the bracket of an object or list that was there already, but empty. JSON has no other room for a note.
_FOUND_EMPTY = " "
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonText:
    def __init__(self, text: str, *, comments: bool = False) -> None:
        self._allows_comments = comments
        self._newline = line_ending(text)
        self._is_new = not text.strip()
        self.text = "{}" + self._newline if self._is_new else text
        try:
            self._parse()
        except JournalError as error:
            has_comments = re.search(r"//|/\*", _STRING.sub("", self._plain))
            raise Unsafe("it has comments" if has_comments else str(error)) from None
        if not isinstance(self._value, dict) or not self._plain.strip(" \t\r\n").startswith("{"):
            raise Unsafe("it is not a JSON object")
        indented = re.search(r'\n([ \t]+)"', self.text)
        self._indent = indented[1] if indented else "  "

    def get(self, path: Path, expected: type | None = None) -> Any:
        """Return the value, or None where there is none."""
        value: Any = self._value
        for depth, key in enumerate(path):
            if isinstance(value, list) and isinstance(key, int):
                value = value[key]
            elif not isinstance(value, dict):
                raise _misshapen(path[:depth])
            elif key in value:
                value = value[key]
            else:
                return None
        if expected and not isinstance(value, expected):
            raise _misshapen(path)
        return value

    def set(self, path: Sequence[str | int], value: object) -> None:
        *parent, key = path
        container = self.get(parent, dict)
        if container is None:
            self.set(parent, {key: value})
        elif key not in container:
            self._insert(parent, f"{json.dumps(key)}: ", value)
        elif container[key] != value:
            member = self._member(path)
            self._splice(member.value_start, member.end, self._rendered(value, self._margin(member.start)))

    def append(self, path: Path, value: object) -> None:
        if self.get(path, list) is None:
            self.set(path, [value])
        else:
            self._insert(path, "", value)

    def delete(self, path: Path) -> None:
        start, end = self._span(path[:-1])
        members = self._members(start)
        place = [member.key for member in members].index(path[-1])
        if len(members) == 1:
            self._splice(start + 1, end - 1, "")
        elif place:
            self._splice(members[place - 1].end, members[place].end, "")
        else:
            self._splice(members[0].start, members[1].start, "")

    def delete_and_prune(self, path: Path) -> None:
        """Delete the value, and each object or list that this leaves empty, unless it was found empty."""
        stays = len(path) == 1 or self.was_found_empty(path[:-1])
        self.delete(path)
        if not stays and not self.get(path[:-1]):
            self.delete_and_prune(path[:-1])

    def was_found_empty(self, path: Path = ()) -> bool:
        return self.text.startswith(_FOUND_EMPTY + self._newline, self._span(path)[0] + 1)

    def _insert(self, path: Path, label: str, value: object) -> None:
        start, end = self._span(path)
        if members := self._members(start):
            margin = self._margin(members[-1].start)
            gap = " " if margin is None else self._newline + margin
            self._splice(members[-1].end, members[-1].end, f",{gap}{label}{self._rendered(value, margin)}")
        else:
            line = self.text[self.text.rfind("\n", 0, start) + 1 : start]
            outer = line[: len(line) - len(line.lstrip())]
            inner = outer + self._indent
            lines = ("" if self._is_new else _FOUND_EMPTY, inner + label + self._rendered(value, inner), outer)
            self._splice(start + 1, end - 1, self._newline.join(lines))

    def _margin(self, position: int) -> str | None:
        """Return the indentation before a position, or None if more than that precedes it on its line."""
        before = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return None if before.strip() else before

    def _rendered(self, value: object, margin: str | None) -> str:
        text = json.dumps(value, ensure_ascii=False, indent=None if margin is None else self._indent)
        return text.replace("\n", self._newline + (margin or ""))

    def _splice(self, start: int, end: int, text: str) -> None:
        # A comment in the replaced part is the user's, so it stays, before the new text.
        found = _STRING_OR_COMMENT.findall(self.text, start, end)
        kept = "".join(f" {piece}{self._newline}" for piece in found if piece.startswith("/"))
        self.text = self.text[:start] + kept + text + self.text[end:]
        self._parse()

    def _parse(self) -> None:
        """Read the value, from a copy of the text that has spaces for comments and for commas before a bracket."""
        self._plain = self.text
        for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA) if self._allows_comments else ():
            self._plain = pattern.sub(
                lambda found: found[0] if found[0][0] == '"' else " " * len(found[0]), self._plain
            )
        self._value = jsonio.parse(self._plain)

    def _span(self, path: Path) -> tuple[int, int]:
        if not path:
            return self._skip(0), self._plain.rindex("}") + 1
        member = self._member(path)
        return member.value_start, member.end

    def _member(self, path: Path) -> _Member:
        return next(member for member in self._members(self._span(path[:-1])[0]) if member.key == path[-1])

    def _members(self, start: int) -> list[_Member]:
        members: list[_Member] = []
        position = self._skip(start + 1)
        while self._plain[position] not in "]}":
            key, value_start = len(members), position
            if self.text[start] == "{":
                key, key_end = _DECODER.raw_decode(self._plain, position)
                value_start = self._skip(self._skip(key_end) + 1)
            end = _DECODER.raw_decode(self._plain, value_start)[1]
            members.append(_Member(key, position, value_start, end))
            position = self._skip(end)
            if self._plain[position] == ",":
                position = self._skip(position + 1)
        return members

    def _skip(self, position: int) -> int:
        space = _SPACE.match(self._plain, position)
        return space.end() if space else position


def _misshapen(path: Path) -> Unsafe:
    return Unsafe(f"its '{'.'.join(map(str, path))}' is not of the type that the host expects")
