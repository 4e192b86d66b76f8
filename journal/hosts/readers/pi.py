"""pi, whose log is a tree of entries. The conversation is the branch that ends in the last one."""

import os
import re
from collections.abc import Iterable, Iterator

from journal.hosts.events import Event, Run, Summary
from journal.hosts.host import Host, home
from journal.hosts.payload import Payload
from journal.hosts.readers.base import FileReader, as_object, as_status, objects, words_in
from journal.hosts.transcript import TranscriptReader, parsed


class Pi(Host):
    name = "pi"
    start_words, resume_words = ("pi", "{}"), ("pi", "--session", "{}")
    edit_tools = ("edit", "write")

    def transcript_reader(self, path: str) -> TranscriptReader:
        return _Reader(self, path)

    def transcript_folders(self) -> list[str]:
        own = os.environ.get("PI_CODING_AGENT_DIR") or os.path.join(home(), ".pi", "agent")
        return [os.path.expanduser(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or os.path.join(own, "sessions"))]

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", "path")]

    def user_text(self, message: str) -> str:
        return super().user_text(re.sub(r'(?s)^<skill name="([^"]+)".*?\n</skill>\s*', r"/skill:\1 ", message))


class _Reader(FileReader):
    kinds = frozenset(
        """session session_info message compaction model_change thinking_level_change usage context_edit branch_summary
        custom custom_message label""".split()
    )
    _left: frozenset[str] = frozenset()  # the entries on other branches

    def look_ahead(self, lines: Iterable[str]) -> None:
        parents, last = {}, ""
        for entry in filter(None, map(parsed, lines)):
            if "parentId" in entry.fields:
                last = entry.text("id")
                parents[last] = entry.text("parentId")
            if entry.text("type") == "session_info":
                self.title = entry.text("name")
        while last in parents:
            last = parents.pop(last)
        # Where a damaged line breaks the chain, what came before it was not taken back.
        self._left = frozenset(() if last else parents)

    def read(self, entry: Payload) -> Iterator[Event]:
        if entry.text("id") in self._left:
            return
        self._date(entry.text("timestamp") or None)
        if entry.text("type") == "session" and entry.text("cwd"):
            self.conversation, self.folder = entry.text("id"), entry.text("cwd")
        elif entry.text("type") == "compaction":
            yield Summary(entry.text("summary"))
        elif entry.text("type") == "message":
            yield from self._message(as_object(entry.value("message")), f"pi {entry.text('timestamp')}")

    def _message(self, message: Payload, when: str) -> Iterator[Event]:
        role, text = message.text("role"), words_in(message.value("content"))
        if role == "user":
            yield from self._begin_turn(text, f"{when} {text}")
        elif role == "assistant":
            yield from self._say(text)
            for call in objects(message.value("content")):
                if call.text("type") == "toolCall":
                    self._calls[call.text("id")] = (call.text("name"), call.value("arguments"))
                    yield from self._go_on()
        elif role == "toolResult":
            name, arguments = self._calls.pop(message.text("toolCallId"), ("", None))
            command = as_object(arguments).text("command") if name in ("bash", "powershell") else ""
            output, _, code = text.rpartition("Command exited with code ")
            if not message.value("isError"):
                yield from [Run(command, text, 0, self.folder)] if command else self._tool_events(name, arguments, None)
            elif command and re.fullmatch(r"-?\d{1,10}", code):
                yield Run(command, output, int(code), self.folder)
        elif role == "bashExecution" and not (message.value("cancelled") or message.value("excludeFromContext")):
            yield Run(
                message.text("command"), message.text("output"), as_status(message.value("exitCode")), self.folder
            )


HOST = Pi()
