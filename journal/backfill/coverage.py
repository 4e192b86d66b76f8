"""Notices when a reader makes too little of a transcript, as it will once a host has changed its format.

It finds tool calls by their shape and not through the reader, which is what is in doubt.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

from journal.hosts import events
from journal.hosts.payload import Payload
from journal.hosts.transcript import TranscriptReader
from journal.text.display import counted, first_few, quote_for_prompt
from journal.util import jsonio

# Less than this may be chance: a few commands that still run, or a new kind of bookkeeping.
_MANY_ENTRIES, _MANY_CALLS, _MANY_TURNS = 20, 5, 5
_MANY_OTHER_CALLS = 20  # some hosts do not mark the tools of MCP servers
_NAMED = 3
_HOLDERS = ("message", "content", "payload", "data", "toolCalls", "tool_calls", "toolFormerData", "parts")
_NAMES, _ARGUMENTS = ("name", "toolName", "tool"), ("input", "arguments", "args", "state", "params")
# What a tool's name says that it does. The first that fits counts.
_SORTS = {
    "passive": "mcp|__|read|view|grep|glob|search|find|list|^ls$|fetch|get|web|browser|wait|stdin|output|kill|stop|"
    "agent|task|todo|plan|goal|skill|message|question|ask|input|memory|journal|topic|intent|sql|lints",
    "command": "bash|shell|exec|terminal|command|^run",
    "edit": "edit|write|patch|replace",
}


class Coverage:
    """Compares the entries of one transcript with the events that its reader made of them."""

    def __init__(self, reader: TranscriptReader) -> None:
        self._reader, self._entries, self._failed = reader, 0, 0
        self._unknown: Counter[str] = Counter()
        self._calls: dict[str, Counter[str]] = defaultdict(Counter)  # the tools' names, by their sort
        self._events: Counter[type] = Counter()

    def note_entry(self, entry: Payload) -> None:
        self._entries += 1
        if self._reader.kinds and (kind := self._reader.kind_of(entry)) not in self._reader.kinds:
            self._unknown[kind] += 1
        self._note_calls(entry.fields, len(_HOLDERS))

    def note_event(self, event: events.Event) -> None:
        self._events[type(event)] += 1

    def gaps(self, *, is_whole: bool) -> dict[str, Counter[str]]:
        """Return each way in which it falls short, with the names in question. `is_whole` if it saw every entry."""
        seen, found = self._events, {}
        has_turn = seen[events.Prompt] and seen[events.Answer]
        if self._unknown.total() >= max(_MANY_ENTRIES, self._entries / 2 if has_turn or not is_whole else 0):
            found["entries of unknown kinds"] = self._unknown
        if is_whole and seen[events.Answer] >= _MANY_TURNS and not (seen[events.Prompt] or self._reader.is_one_shot):
            found["answers without any prompt"] = self._unknown
        if seen[events.Prompt] >= _MANY_TURNS and not seen[events.Answer]:
            found["prompts without any answer"] = self._unknown
        runs, edits = seen[events.Run], seen[events.Edit]
        for sort, learned in (("command", runs), ("edit", edits), ("other", runs + edits)):
            least = max(_MANY_CALLS * (1 + 2 * learned), _MANY_OTHER_CALLS if sort == "other" else 0)
            if (calls := self._calls[sort]).total() - self._failed >= least:
                found.setdefault("tool calls from which nothing was learned", Counter()).update(calls)
        return found

    def _note_calls(self, fields: dict[str, Any], depth: int) -> None:
        self._failed += fields.get("is_error") is True  # a call that was refused has nothing to teach
        for key in _NAMES:
            if isinstance(name := fields.get(key), str) and not fields.keys().isdisjoint(_ARGUMENTS):
                is_foreign = "mcp" in str(fields.get("namespace", ""))
                self._calls["passive" if is_foreign else _sort(name, _has_command(fields))][name] += 1
                return
        for key in _HOLDERS if depth else ():
            if isinstance(held := fields.get(key), dict):
                self._note_calls(held, depth - 1)
            elif isinstance(held, list):
                for each in held:
                    if isinstance(each, dict):
                        self._note_calls(each, depth - 1)


class Gaps:
    """What was missed in many transcripts, by host."""

    def __init__(self) -> None:
        self._paths: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._names: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add(self, host: str, path: str, gaps: dict[str, Counter[str]]) -> None:
        for gap, names in gaps.items():
            self._paths[host, gap].append(jsonio.encodable(path))
            self._names[host, gap] += names

    def warnings(self) -> list[str]:
        found = []
        for (host, gap), paths in self._paths.items():
            names = [f"{count:,} of {quote_for_prompt(name)}" for name, count in self._names[host, gap].most_common()]
            found.append(
                f"{host} may have changed its format: found {gap}{f' ({first_few(names, _NAMED)})' * bool(names)} in "
                f"{counted(len(paths), 'transcript')}, such as {paths[-1]}; upgrade the journal and backfill again"
            )
        return found


def _has_command(call: dict[str, Any]) -> bool:
    arguments = next(call[key] for key in _ARGUMENTS if key in call)
    if isinstance(arguments, str):
        return arguments.startswith(('{"command"', '{"cmd"'))
    return isinstance(arguments, dict) and ("command" in arguments or "cmd" in arguments)


@lru_cache(maxsize=256)
def _sort(name: str, has_command: bool) -> str:
    named = (sort for sort, pattern in _SORTS.items() if re.search(pattern, name.lower()))
    return next(named, "command" if has_command else "other")
