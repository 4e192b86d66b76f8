"""Antigravity CLI. Its own record is protobuf, but it keeps a plain copy of each conversation as a log of steps."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Self

from journal.hosts.events import Event, Run
from journal.hosts.host import Host, edit_of, home
from journal.hosts.payload import Payload
from journal.hosts.readers import database
from journal.hosts.readers.base import StoreReader, as_object, as_path, listed, matching, objects, side_file
from journal.hosts.transcript import parsed
from journal.hosts.user_text import tagged
from journal.util.files import open_binary

_EDITED = r"(?m)^(?:Created file|The following changes were made)"
_ENDED = r"(?m)^[ \t]*The command (?:completed successfully|(?:failed with exit code:|exited with code) (-?\d{1,10}))"
_HEAD_LINES = 200


class Antigravity(Host):
    name = "antigravity"
    start_words, resume_words = ("agy", "-i", "{}"), ("agy", "--conversation", "{}")

    def has_conversation(self, own_id: str) -> bool:
        return bool(matching(os.path.join(_own_folder(), "conversations"), f"{own_id}.*"))


class Reader(StoreReader):
    format = "antigravity"
    pattern = r"/brain/[^/]+/\.system_generated/logs/transcript(?:_full)?\.jsonl$"
    is_log = True
    _rewound: frozenset[str] = frozenset()
    _waiting: tuple[Payload, ...] = ()  # the calls that the next steps answer, in order, since no step names its own

    @classmethod
    def paths(cls) -> list[str]:
        found = matching(_own_folder(), "brain/*/.system_generated/logs/transcript*.jsonl")
        return list(dict.fromkeys(map(_uncut, found)))

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        path = _uncut(path)
        own = os.path.abspath(os.path.join(path, "..", "..", ".."))
        reader = cls(HOST, path, os.path.basename(own))
        reader._look_up(os.path.dirname(os.path.dirname(own)))
        with open_binary(path) as file:
            steps = list(filter(None, map(parsed, islice(file, 1 if reader.folder else _HEAD_LINES))))
        folders = (_argument(call, "Cwd") for step in steps for call in objects(step.value("tool_calls")))
        reader.folder = reader.folder or next(filter(os.path.isabs, folders), "")
        reader._date(steps[0].text("created_at") if steps else None)
        yield reader

    def _look_up(self, root: str) -> None:
        """Take what the host's lists say of the conversation. Neither has all of them."""
        table = "conversation_summaries"
        with suppress(OSError), database.opened(os.path.join(root, f"{table}.db"), table) as db:
            query = f"SELECT * FROM {table} WHERE conversation_id = ?"
            for row in database.rows(db, query, self.conversation) if db else ():
                self.folder = next(map(as_path, listed(row.value("workspace_uris"))), "")
                self.title, self.is_subagent = row.text("title"), bool(row.text("parent_conversation_id"))
        if not self.folder:
            prompts = side_file(os.path.join(root, "history.jsonl"))
            if (place := prompts.find(self.conversation.encode())) >= 0:
                line = prompts[prompts.rfind(b"\n", 0, place) + 1 :].partition(b"\n")[0]
                self.folder = as_object(line).text("workspace")

    def look_ahead(self, lines: Iterable[str]) -> None:
        standing: list[tuple[int, str]] = []
        rewound = []
        for step in filter(None, map(parsed, lines)):
            if isinstance(index := step.value("step_index"), int):
                while step.text("type") == "USER_INPUT" and standing and standing[-1][0] >= index:
                    rewound.append(standing.pop()[1])
                standing.append((index, _identity(step)))
        self._rewound = frozenset(rewound).difference(identity for _, identity in standing)
        self._timestamp = ""

    def read(self, entry: Payload) -> Iterator[Event]:
        if _identity(entry) in self._rewound:
            return
        kind, content = entry.text("type"), entry.text("content")
        self._date(entry.text("created_at") or None)
        if kind == "USER_INPUT" and entry.text("source") == "USER_EXPLICIT":
            text = tagged(content, "USER_REQUEST") if "</USER_REQUEST>" in content else content
            yield from self._begin_turn(text, f"antigravity {_identity(entry)} {text}")
        elif kind == "PLANNER_RESPONSE":
            self._waiting = tuple(objects(entry.value("tool_calls")))
            yield from self._say(content)
            yield from self._go_on() if self._waiting else ()
        elif entry.text("source") == "MODEL" or kind == "ERROR_MESSAGE":
            calls, self._waiting = self._waiting[:1], self._waiting[1:]
            for call in calls if entry.text("status") == "DONE" else ():
                if (command := _argument(call, "CommandLine")) and (ended := re.search(_ENDED, content[:1000])):
                    output = re.sub(r"^\.?\s*Output:\s*", "", content[ended.end() :])
                    yield Run(command, output, int(ended[1] or 0), os.path.join(self.folder, _argument(call, "Cwd")))
                elif re.search(_EDITED, content[:1000]):
                    yield edit_of(self.folder, [_argument(call, "TargetFile")])


def _uncut(path: str) -> str:
    """Return the log whose long texts are whole, where there is one."""
    uncut = os.path.join(os.path.dirname(path), "transcript_full.jsonl")
    return uncut if os.path.isfile(uncut) else path


def _identity(step: Payload) -> str:
    return f"{step.value('step_index')} {step.text('created_at')}"


def _argument(call: Payload, name: str) -> str:
    """Return an argument, which the shorter log has as JSON within JSON."""
    text = call.text("args", name)
    return (text.startswith('"') and as_object(f'{{"": {text}}}').text("")) or text


def _own_folder() -> str:
    return os.path.join(home(), ".gemini", "antigravity-cli")


HOST = Antigravity()
