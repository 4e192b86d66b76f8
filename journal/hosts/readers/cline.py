"""Cline, which keeps a conversation as one document, with a manifest beside it."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Self

from journal.hosts.events import Event, Remark, Run
from journal.hosts.host import Host, home, patched_paths
from journal.hosts.payload import Payload, text_of
from journal.hosts.readers.base import StoreReader, as_object, document, matching, objects, side_file, words_in

_ENDING = ".messages.json"


class Cline(Host):
    name = "cline"
    # With a first message, it would otherwise approve every tool by itself.
    start_words, resume_words = ("cline", "--tui", "--auto-approve", "false", "{}"), ("cline", "--id", "{}")
    edit_tools = ("editor", "apply_patch")

    def has_conversation(self, own_id: str) -> bool:
        return os.path.isfile(os.path.join(_sessions(), own_id, own_id + _ENDING))

    def edited_paths(self, payload: Payload) -> list[str]:
        patch = payload.text("tool_input") or payload.text("tool_input", "input")
        return [payload.text("tool_input", "path"), *patched_paths(patch)]

    def user_text(self, message: str) -> str:
        message = re.sub(r'<user_command slash="([^"]*)">', r"/\1 ", message)
        message = re.sub(r"<mode_notice>[^<]*</mode_notice>|</?user_(?:input|command)\b[^<>]*>", "", message)
        return super().user_text(message)


class Reader(StoreReader):
    format = "cline"
    pattern = r"\.messages\.json$"

    @classmethod
    def paths(cls) -> list[str]:
        return matching(_sessions(), f"*/*{_ENDING}")

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        manifest = as_object(side_file(path.removesuffix(_ENDING) + ".json"))
        own = Payload({}) if manifest.text("session_id") else document(path)
        if conversation := manifest.text("session_id") or own.text("sessionId"):
            reader = cls(HOST, path, conversation)
            reader.folder, reader.title = manifest.text("cwd"), manifest.text("metadata", "title")
            reader.is_one_shot = manifest.value("interactive") is False
            reader.is_subagent = own.text("agent") not in ("", "lead")
            reader._date(manifest.text("started_at") or None)
            yield reader

    def entries(self) -> Iterable[Payload]:
        self._timestamp = ""  # a fork's first messages are older than it is
        return objects(document(self.path).value("messages"))

    def read(self, entry: Payload) -> Iterator[Event]:
        self._date(entry.value("ts"))
        blocks = objects(entry.value("content"))
        text = words_in(entry.value("content"))
        span = entry.value("metadata", "userRunSpan")
        if entry.text("metadata", "kind").startswith("compaction") or span not in (None, 0, 1):
            self.sees_start = False  # it stands for turns that are no longer there
        if entry.text("role") == "assistant":
            yield from self._say(text)
        elif span != 0 and not entry.text("metadata", "kind"):  # else the host's own
            yield from self._begin_turn(text, entry.text("id") and f"cline {entry.text('id')}")
        for block in blocks:
            if block.text("type") == "tool_use":
                self._calls[block.text("id")] = (block.text("name"), block.value("input"))
                yield from self._go_on()
            elif block.text("type") == "tool_result" and block.text("tool_use_id") in self._calls:
                yield from self._result(*self._calls.pop(block.text("tool_use_id")), block)

    def _result(self, name: str, arguments: object, block: Payload) -> Iterator[Event]:
        if name == "run_commands":
            for run in objects(block.value("content")):
                code = re.fullmatch(r"Command exited with code (-?\d{1,10})", run.text("error"))
                if code or run.value("success"):
                    output = re.sub(r"^\[Command exited with code -?\d+\]|(?m:^\[stderr\]$)", "", run.text("result"))
                    yield Run(run.text("query"), output, int(code[1]) if code else 0, self.folder)
        elif block.value("is_error"):
            return
        elif name == "submit_and_exit":
            yield from self._say(as_object(arguments).text("summary"))
        elif name == "ask_question":
            yield Remark("choice", text_of(block.value("content")))
        elif as_object(block.value("content")).value("success"):
            yield from self._tool_events(name, arguments, None)


def _sessions() -> str:
    own = os.environ.get("CLINE_DIR") or os.path.join(home(), ".cline")
    data = os.environ.get("CLINE_DATA_DIR") or os.path.join(own, "data")
    return os.environ.get("CLINE_SESSION_DATA_DIR") or os.path.join(data, "sessions")


HOST = Cline()
