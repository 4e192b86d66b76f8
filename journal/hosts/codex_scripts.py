"""Tells which commands a script of Codex's code mode ran, where a transcript has only the script and what it printed.

Nothing is evaluated. A command counts if the script spells it out, and a template keeps its placeholders.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from journal.hosts.payload import Payload
from journal.hosts.transcript import parsed
from journal.util import jsonio

# A quote that is never closed runs to the end, so that no text is gone through twice.
_STRING_OR_COMMENT = r"""(?s)(["'`])((?:(?!\1)[^\\]|\\.?)*+)(?:\1|\Z)|//[^\n]*|/\*.*?(?:\*/|\Z)"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
# In what follows, each string has become its number between quotes.
_CALL = r"\btools\.(\w+)\(|\{([^{}]*)\}"
_FIELD = r'(?:^|,)\s*(\w+)\s*(?::\s*("\d+"|\w+)\s*)?(?=,|$)'
_KEYS = ("cmd", "workdir", "session_id")


class Call(NamedTuple):
    """A command, or a look at one that still runs, or with neither a call of another tool."""

    command: str = ""
    folder: str = ""
    session: str = ""


class Result(NamedTuple):
    output: str = ""
    status: int | None = None
    session: str = ""  # in which the command still runs


def calls_in(script: str) -> Iterator[Call]:
    """Yield the script's calls in the order in which they are written."""
    strings: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        if not found[1] or found[2] in _KEYS:
            return found[2] or ""
        strings.append(found[2])
        return f'"{len(strings) - 1}"'

    code = re.sub(_STRING_OR_COMMENT, numbered, script)
    constants = dict(re.findall(r'\b(?:const|let|var)\s+(\w+)\s*=\s*("\d+")\s*[;\n]', code))

    def text(value: str) -> str:
        value = constants.get(value, value)
        return _unescaped(strings[int(value[1:-1])]) if value.startswith('"') else ""

    listed = _listed(code)
    for tool, inside in re.findall(_CALL, code):
        fields = {key: value or key for key, value in re.findall(_FIELD, inside)}
        if tool not in ("", "exec_command", "write_stdin"):
            yield Call()
        elif command := text(fields.get("cmd", "")):
            yield Call(command, text(fields.get("workdir", "")))
        elif "cmd" in fields and "exit_code" not in fields:
            yield from (Call(text(one), text(fields.get("workdir", ""))) for one in listed.pop(fields["cmd"], [""]))
        elif fields.get("session_id", "").isdigit():
            yield Call(session=fields["session_id"])


def results(script: str, calls: int, printed: list[str]) -> list[Result]:
    """Return what each call gave. Unless the script printed one text for each, there is no telling."""
    if calls == 1:
        printed = ["\n".join(printed)]
    if len(printed) != calls:
        return [Result()] * calls
    return [_result(text, script) for text in printed]


def _result(text: str, script: str) -> Result:
    whole = parsed(text) or Payload({})
    if "output" in whole.fields:
        status, session = whole.value("exit_code"), whole.value("session_id")
        return Result(whole.text("output"), status if isinstance(status, int) else None, str(session or ""))
    first, last = text.partition("\n")[0], text.rstrip().rpartition("\n")[2]
    stated = re.search(r"(?i)\bexit(?:_code)?[=: ]+(\d{1,3})\b", f"{first}\n{last}") if "exit_code" in script else None
    return Result(text, int(stated[1]) if stated else None)


def _listed(code: str) -> dict[str, list[str]]:
    """Return the strings that a loop's variable takes, where the script has one list of strings or of pairs."""
    pairs = re.findall(r'\[\s*"\d+"\s*,\s*("\d+")\s*\]', code)
    if pair := re.search(r"(?:\(\s*|const\s*)\[\s*\w+\s*,\s*(\w+)\s*\]\s*(?:\)|of\b)", code):
        return {pair[1]: pairs} if pairs else {}
    lists = re.findall(r'=\s*\[((?:\s*"\d+"\s*,?)++)\s*\]', code)
    each = re.search(r"\.map\(\s*(?:async\s*)?\(?(\w+)|const\s+(\w+)\s+of\b", code)
    return {each[1] or each[2]: re.findall(r'"\d+"', lists[0])} if each and len(lists) == 1 else {}


def _unescaped(text: str) -> str:
    def meant(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2])

    return jsonio.encodable(re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))", meant, text))
