"""Adds, changes and deletes one table of a TOML file as text, so that comments and layout stay."""

import json
import re
import tomllib
from typing import Any, NamedTuple

from journal.hosts.setup.config_file import Unsafe, line_ending

_LONGEST_STATEMENT = 2000


class _Statement(NamedTuple):
    text: str
    table: tuple[str, ...]  # the one that it opens, or stands in
    key: str | None  # None for a header, a comment or a blank line
    is_header: bool = False


def get(text: str, table: tuple[str, str]) -> Any:
    parent = _parse(text).get(table[0], {})
    if not isinstance(parent, dict):
        raise Unsafe(f"its '{table[0]}' is not a table")
    return parent.get(table[1])


def _rendered(table: tuple[str, str], values: dict[str, Any]) -> str:
    return "\n".join([f"[{'.'.join(table)}]", *(_assignment(key, value) for key, value in values.items())])


def with_table(text: str, table: tuple[str, str], values: dict[str, Any]) -> str:
    """Return the text with these keys set in the table. Its other keys stay."""
    present, newline = get(text, table), line_ending(text)
    wanted = {**(present or {}), **values}
    if wanted == present:
        return text
    if present is None:
        block = _rendered(table, values).replace("\n", newline)
        # Without a final line break the file stays without one, so that deleting the table restores it.
        changed = text + newline + (block + newline if text.endswith("\n") else newline + block)
        return _checked(text, changed if text else block + newline, table, wanted)
    parts = []
    for statement in _statements(text):
        if statement.table == table and statement.is_header:
            parts.append(statement.text.rstrip("\r\n") + newline)
            parts += [_assignment(key, value) + newline for key, value in values.items()]
        elif statement.table != table or statement.key not in values:
            parts.append(statement.text)
    return _checked(text, _ending_like(text, "".join(parts)), table, wanted)


def without_table(text: str, table: tuple[str, str]) -> str:
    parts: list[str] = []
    for statement in _statements(text):
        if statement.table[:2] != table or not (statement.is_header or statement.key):
            parts.append(statement.text)
        elif statement.is_header and parts and not parts[-1].strip():
            parts.pop()
    return _checked(text, _ending_like(text, "".join(parts)), table, None)


def _ending_like(before: str, after: str) -> str:
    return after if before.endswith("\n") else after.removesuffix(line_ending(before))


def _checked(before: str, after: str, table: tuple[str, str], wanted: object) -> str:
    """Check an edit by parsing it: inline tables and dotted keys can spell a table in ways that edits miss."""
    try:
        if get(after, table) == wanted and _all_but(before, table) == _all_but(after, table):
            return after
    except Unsafe:
        pass
    raise Unsafe(f"it does not write '{'.'.join(table)}' as a table of its own")


def _all_but(text: str, table: tuple[str, str]) -> str:
    whole = _parse(text)
    whole.setdefault(table[0], {}).pop(table[1], None)
    return json.dumps(whole, default=str, sort_keys=True)


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Unsafe(f"malformed TOML: {error}") from None


def _statements(text: str) -> list[_Statement]:
    """Split the text into statements: as few lines as parse alone, so that a multi-line string stays whole."""
    statements, lines = [], []
    table: tuple[str, ...] = ()
    for line in re.findall(r"[^\n]*\n|[^\n]+", text):
        lines.append(line)
        try:
            parsed: Any = _parse(source := "".join(lines))
        except Unsafe:
            if len(lines) > _LONGEST_STATEMENT:
                raise Unsafe(f"it has a value of more than {_LONGEST_STATEMENT:,} lines") from None
            continue
        lines = []
        if is_header := source.lstrip().startswith("["):
            table = ()
            while isinstance(parsed, dict) and parsed:
                ((name, parsed),) = parsed.items()
                table += (name,)
        statements.append(_Statement(source, table, None if is_header else next(iter(parsed), None), is_header))
    return statements


def _assignment(key: str, value: object) -> str:
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(_assignment(json.dumps(name), item) for name, item in value.items())} }}"
    # JSON's strings and lists of them are TOML's too, but for one control character that JSON leaves bare.
    return f"{key} = " + json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
