"""The database of one conversation of Cursor's CLI: a tree of blobs, whose leaves are messages without times."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from journal.hosts.cursor import HOST, own_folder
from journal.hosts.events import Event, Run, Summary
from journal.hosts.payload import Payload
from journal.hosts.readers import database
from journal.hosts.readers.base import as_object, as_time, matching, objects, side_file, words_in
from journal.hosts.readers.cursor import SHELLS, CursorReader

# A blob that is no message starts with its children, each as a field of protobuf that holds a digest.
_CHILD = rb"(?s)\x0a\x20(.{32})"


class Reader(CursorReader):
    format = "cursor-cli"
    pattern = r"(?:^|/)store\.db$"
    _root = ""

    @classmethod
    def paths(cls) -> list[str]:
        return matching(own_folder(), "chats/*/*/store.db")

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        meta = Payload({})
        with database.opened(path, "meta", "blobs") as db, suppress(ValueError):
            for row in database.rows(db, "SELECT value FROM meta WHERE key = '0'") if db else ():
                meta = as_object(bytes.fromhex(row.text("value")))
        if meta.text("agentId") and meta.text("latestRootBlobId"):
            reader = cls(HOST, path, meta.text("agentId"))
            reader._root, reader.is_subagent = meta.text("latestRootBlobId"), bool(meta.value("subagentInfo"))
            reader.folder = as_object(side_file(os.path.join(os.path.dirname(path), "meta.json"))).text("cwd")
            reader.title = "" if meta.text("name") == "New Agent" else meta.text("name")
            reader.began = as_time(meta.value("createdAt"))
            reader._date(meta.value("createdAt"))
            with suppress(OSError):  # while the host runs, only this file changes
                log = os.stat(f"{path}-wal")
                reader.size += log.st_size
                reader.modified = max(reader.modified, log.st_mtime_ns // 1000)
            yield reader

    def find_folder(self, path: str, known: Iterable[str]) -> str:
        digest = os.path.basename(os.path.dirname(os.path.dirname(path)))
        same = (one for one in known if hashlib.md5(os.fsencode(one), usedforsecurity=False).hexdigest() == digest)
        self.folder = self.folder or next(same, "")
        return self.folder

    def entries(self) -> Iterable[Payload]:
        messages, waiting, seen = [], [self._root], set()
        with database.opened(self.path, "blobs") as db:
            while db and waiting:
                rows = database.rows(db, "SELECT CAST(data AS BLOB) AS data FROM blobs WHERE id = ?", waiting.pop())
                data = (rows and rows[0].value("data")) or b""
                if not (children := re.match(rb"(?s)(?:\x0a\x20.{32})+", data)):
                    messages.append(as_object(data))
                elif data not in seen:
                    seen.add(data)
                    waiting += [child.hex() for child in reversed(re.findall(_CHILD, children[0]))]
        return messages

    def read(self, entry: Payload) -> Iterator[Event]:
        blocks = objects(entry.value("content"))
        text = words_in(entry.value("content"))
        if entry.value("providerOptions", "cursor", "isSummary"):
            yield Summary(text)
        elif entry.text("role") == "user" and "<user_query>" in text:
            yield from self._prompt(text)
        elif entry.text("role") == "assistant":
            self._date()
            yield from self._say(text)
        for block in blocks:
            if block.text("type") == "tool-call":
                self._calls[block.text("toolCallId")] = (block.text("toolName"), block.value("args"))
                yield from self._go_on()
            elif block.text("type") == "tool-result":
                self._date()
                ending = as_object(entry.value("providerOptions", "cursor", "highLevelToolCallResult", "output"))
                if not ending.fields.keys() & {"error", "rejected"}:
                    yield from self._result(
                        *self._calls.pop(block.text("toolCallId"), ("", None)), block.text("result")
                    )

    def _result(self, tool: str, arguments: object, result: str) -> Iterator[Event]:
        if tool not in SHELLS:
            yield from () if result.startswith(("Error:", "Rejected:")) else self._change(tool, arguments)
        elif status := re.match(r"Exit code: (-?\d{1,10})", result):
            call, output = as_object(arguments), result.partition("```\n")[2].rpartition("```")[0]
            folder = os.path.join(self.folder, call.text("working_directory"))
            yield Run(call.text("command"), output or result[status.end() :], int(status[1]), folder)
