"""The Cursor editor's database. Its table ItemTable holds the user's login, and is never read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from journal.hosts.cursor import HOST
from journal.hosts.events import Event, Run
from journal.hosts.host import settings_folder
from journal.hosts.payload import Payload
from journal.hosts.readers import database
from journal.hosts.readers.base import as_object, as_path, as_status, as_time, matching, objects, workspace_folder
from journal.hosts.readers.cursor import SHELLS, CursorReader

_TABLE = "cursorDiskKV"
_CHATS = f"SELECT key FROM {_TABLE} WHERE key > 'composerData:' AND key < 'composerData;'"
_USER = 1


class Reader(CursorReader):
    format = "cursor-editor"
    pattern = r"(?:^|/)state\.vscdb$"

    @classmethod
    def paths(cls) -> list[str]:
        return matching(os.path.join(settings_folder(), "Cursor", "User", "globalStorage"), "state.vscdb")

    @classmethod
    def found_in(cls, path: str) -> list[Self]:
        found = []
        with database.opened(path, _TABLE) as db:
            for row in database.rows(db, _CHATS) if db else ():
                assert db
                reader = cls(HOST, path, row.text("key").partition(":")[2])
                chat = _value(db, row.text("key"))
                if first := next(reader._bubbles(db, chat), None):
                    reader._describe(chat, first)
                    found.append(reader)
        if unplaced := [reader for reader in found if not reader.folder]:
            folders = _listed_by_workspaces(os.path.dirname(os.path.dirname(path)))
            for reader in unplaced:
                reader.folder = folders.get(reader.conversation, "")
        return found

    def _describe(self, chat: Payload, first: Payload) -> None:
        repositories = (one.text("repoPath") for one in objects(chat.value("trackedGitRepos")))
        self.folder = as_path(chat.value("workspaceIdentifier", "uri")) or next(repositories, "")
        self.title, self.is_dated = chat.text("name"), bool(first.value("createdAt"))
        self.is_subagent = bool(chat.value("subagentInfo")) or self.conversation.startswith("task-")
        self.size, self.began = len(_headers(chat)), as_time(chat.value("createdAt"))
        self.modified = as_time(chat.value("lastUpdatedAt")) or self.began or self.modified
        self._date(chat.value("createdAt"))

    def entries(self) -> Iterable[Payload]:
        with database.opened(self.path, _TABLE) as db:
            if not db:
                return []
            chat = _value(db, f"composerData:{self.conversation}")
            bubbles = list(self._bubbles(db, chat))
        return bubbles[:-1] if chat.text("status") == "generating" else bubbles

    def _bubbles(self, db: database.Connection, chat: Payload) -> Iterator[Payload]:
        """Yield the messages that the chat lists. The rows of those that were taken back stay in the table."""
        for header in _headers(chat):
            key = f"bubbleId:{self.conversation}:{header.text('bubbleId')}"
            if (bubble := header if "text" in header.fields else _value(db, key)).fields:
                yield Payload({key: bubble.value(key) for key in ("type", "text", "createdAt", "toolFormerData")})

    def read(self, entry: Payload) -> Iterator[Event]:
        self._date(entry.value("createdAt"))
        if entry.value("type") == _USER:
            yield from self._begin_turn(entry.text("text"))
            return
        yield from self._say(entry.text("text"))
        if (tool := as_object(entry.value("toolFormerData"))).text("name"):
            yield from self._go_on()
            yield from self._result(tool) if tool.text("status") == "completed" else ()

    def _result(self, tool: Payload) -> Iterator[Event]:
        call = Payload(as_object(tool.value("params")).fields | as_object(tool.value("rawArgs")).fields)
        result, ending = as_object(tool.value("result")), tool.text("additionalData", "status")
        if result.value("rejected") or ending in ("rejected", "cancelled"):
            return
        if todos := result.value("finalTodos"):
            yield from self._change("todo_write", {"todos": todos})
        elif tool.text("name") not in SHELLS:
            yield from self._change(tool.text("name"), call.fields or tool.text("rawArgs"))
        elif call.text("command") and not (call.value("is_background") or call.value("isBackground")):
            codes = (result.value("exitCodeV2"), result.value("exitCode"), {"success": 0, "error": 1}.get(ending))
            status = next((code for code in map(as_status, codes) if code is not None), None)
            yield Run(call.text("command"), result.text("output"), status, os.path.join(self.folder, call.text("cwd")))


def _value(db: database.Connection, key: str, table: str = _TABLE) -> Payload:
    rows = database.rows(db, f"SELECT value FROM {table} WHERE key = ?", key)
    return as_object(rows[0].value("value") if rows else None)


def _headers(chat: Payload) -> list[Payload]:
    """Return what lists a chat's messages. In early versions these are the messages themselves."""
    return objects(chat.value("fullConversationHeadersOnly") or chat.value("conversation"))


def _listed_by_workspaces(user_folder: str) -> dict[str, str]:
    """Return the folders of older chats, which only each workspace's own database tells. That one has no login."""
    folders: dict[str, str] = {}
    for path in matching(user_folder, "workspaceStorage/*/state.vscdb"):
        with suppress(OSError), database.opened(path, "ItemTable") as db:
            chats = objects(_value(db, "composer.composerData", "ItemTable").value("allComposers")) if db else []
            ids = (chat.text("composerId") for chat in chats)
            folders |= dict.fromkeys(ids, workspace_folder(os.path.dirname(path)))
    return folders
