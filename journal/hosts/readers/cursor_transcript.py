"""Cursor's transcripts, of the editor and the CLI alike. They have no results of tools."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Self

from journal.hosts.cursor import HOST, own_folder
from journal.hosts.events import Event, Run
from journal.hosts.payload import Payload
from journal.hosts.readers.base import matching, objects, whole_file, words_in
from journal.hosts.readers.cursor import SHELLS, CursorReader
from journal.util import jsonio

# In the older format, which is plain text, such a line starts what is not said to the user.
_ASIDE = r"(?m)^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t].*)*"


class Reader(CursorReader):
    format = "cursor-transcript"
    pattern = r"/agent-transcripts/(?:[^/]+/)?[^/]+\.(?:jsonl|txt)$"

    @classmethod
    def paths(cls) -> list[str]:
        names = ("*.txt", "*.jsonl", "*/*.jsonl")
        return [path for name in names for path in matching(own_folder(), f"projects/*/agent-transcripts/{name}")]

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        conversation, ending = os.path.splitext(os.path.basename(path))
        reader = cls(HOST, path, conversation)
        reader.is_log = ending == ".jsonl"
        yield reader

    def find_folder(self, path: str, known: Iterable[str]) -> str:
        slug = _slug(os.path.basename(os.path.dirname(path.rpartition("agent-transcripts")[0])))
        # Other letters are not in a slug, so it cannot tell such folders apart.
        self.folder = next((one for one in known if one and one.isascii() and _slug(one) == slug), "")
        return self.folder

    def entries(self) -> Iterable[Payload]:
        data = whole_file(self.path)
        _, *parts = re.split(r"(?m)^(user|assistant):[ \t]*\r?$", data.decode(jsonio.encoding_of(data), "replace"))
        for role, message in zip(parts[::2], parts[1::2], strict=True):
            for text in re.split(_ASIDE, message) if role == "assistant" else [message]:
                yield Payload({"role": role, "message": {"content": text.strip()}})

    def read(self, entry: Payload) -> Iterator[Event]:
        blocks = objects(entry.value("message", "content"))
        text = words_in(entry.value("message", "content"))
        if not (self.at or "<timestamp>" in text):
            self.move_to(self.modified)
        if entry.text("role") == "user":
            yield from self._prompt(text)
        elif entry.text("role") == "assistant":
            self._date()
            yield from self._say(text.replace("[REDACTED]", "").strip())  # it stands for the model's reasoning
            for call in (block for block in blocks if block.text("type") == "tool_use"):
                yield from self._go_on()
                self._date()
                if call.text("name") in SHELLS and (command := call.text("input", "command")):
                    yield Run(command, "", None, os.path.join(self.folder, call.text("input", "working_directory")))
                else:
                    yield from self._change(call.text("name"), call.value("input"))


@lru_cache(maxsize=4096)
def _slug(folder: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", folder.lower()))
