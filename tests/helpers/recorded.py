"""Calls recorded from the servers that the journal replaces, in fixtures/calls, and what counts as the same result.

`<text>`, `<number>` and `<any>` stand for a value of that type, and `<id:N>` for an id that is bound where it
first appears. A result may have more keys than were recorded.
"""

import json
import re

import pytest
from support import FIXTURES

PROJECT = "ferry"
_TYPES = {"<text>": (str,), "<number>": (int, float)}


def calls(toolset):
    lines = (FIXTURES / "calls" / f"{toolset}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


class Replay:
    """Checks results against recorded calls, and remembers the ids that they bind."""

    def __init__(self):
        self._ids = {}

    def arguments(self, call):
        return json.loads(self._bound(json.dumps(call["args"])))

    def check(self, call, failed, result):
        said = f"{call['tool']} {str(call['args'])[:200]} gave {str(result)[:2000]}"
        assert failed == ("error" in call), said
        assert failed or self._matches(call["result"], result), said

    def _bound(self, text):
        return re.sub(r"<id:\d+>", lambda mark: self._ids[mark[0]], text)

    def _matches(self, expected, found):
        if isinstance(expected, str):
            if expected == "<any>" or expected in _TYPES:
                return expected == "<any>" or type(found) in _TYPES[expected]
            if re.fullmatch(r"<id:\d+>", expected) and isinstance(found, str):
                self._ids.setdefault(expected, found)
            return found == self._bound(expected)
        if isinstance(expected, list):
            return type(found) is list and len(found) == len(expected) and all(map(self._matches, expected, found))
        if isinstance(expected, dict):
            if "<any order>" in expected:
                return self._includes(expected["<any order>"], found) and len(found) == len(expected["<any order>"])
            if "<includes>" in expected:
                return self._includes(expected["<includes>"], found)
            return type(found) is dict and all(k in found and self._matches(v, found[k]) for k, v in expected.items())
        if type(expected) in _TYPES["<number>"]:
            return type(found) in _TYPES["<number>"] and found == pytest.approx(expected, abs=1e-9)
        return found is expected

    def _includes(self, items, found):
        return type(found) is list and all(any(self._matches(item, each) for each in found) for item in items)
