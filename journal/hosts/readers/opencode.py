"""opencode's database, which has all conversations, and its logins in other tables."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self

from journal import hosts
from journal.hosts.events import Edit, Event, Remark, Report, Summary
from journal.hosts.host import home
from journal.hosts.payload import Payload, text_of
from journal.hosts.readers import database
from journal.hosts.readers.base import StoreReader, as_object, as_time, listed, matching, objects
from journal.hosts.user_text import PICTURE, tagged

_TABLES = ("session", "message", "part")
_SESSIONS = """
    SELECT session.*, count(*) AS messages, max(message.time_updated) AS latest
    FROM session JOIN message ON message.session_id = session.id GROUP BY session.id
"""
_PARTS = """
    SELECT message.id, message.data AS message, part.id AS part_id, part.data AS part
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_CORRECTION = "with the following feedback: "


class Reader(StoreReader):
    format = "opencode"
    pattern = r"(?:^|/)opencode[^/]*\.db$"
    _undone = ""  # the id of the message or part from which the user has taken the rest back

    @classmethod
    def paths(cls) -> list[str]:
        data = os.environ.get("XDG_DATA_HOME") or os.path.join(home(), ".local", "share")
        return matching(os.path.join(data, "opencode"), "opencode*.db")

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        with database.opened(path, *_TABLES) as db:
            if not db:
                raise OSError(0, "it lacks the tables that opencode is known to have; upgrade the journal")
            sessions = database.rows(db, _SESSIONS)
        for session in sessions:
            reader = cls(hosts.get("opencode"), path, session.text("id"))
            reader.folder, reader.is_subagent = session.text("directory"), bool(session.text("parent_id"))
            reader.title = "" if session.text("title").startswith("New session - ") else session.text("title")
            # `opencode run` has nobody to ask.
            rules = objects(session.value("permission"))
            reader.is_one_shot = any(
                rule.text("permission") == "question" and rule.text("action") == "deny" for rule in rules
            )
            reader.size = session.value("messages")
            reader.modified = max(as_time(session.value(key)) for key in ("time_updated", "latest"))
            revert = as_object(session.value("revert"))
            reader._undone = revert.text("partID") or revert.text("messageID")
            reader._date(session.value("time_created"))
            yield reader

    def entries(self) -> Iterable[Payload]:
        with database.opened(self.path, *_TABLES) as db:
            rows = database.rows(db, _PARTS, self.conversation) if db else []
        messages: dict[str, Payload] = {}
        for row in rows:
            if self._undone and self._undone in (row.text("id"), row.text("part_id")):
                break
            if row.text("id") not in messages:
                messages[row.text("id")] = Payload({**as_object(row.value("message")).fields, "parts": []})
            messages[row.text("id")].fields["parts"].append(as_object(row.value("part")).fields)
        self._timestamp = ""  # a fork's first messages are older than it is
        return messages.values()

    def read(self, entry: Payload) -> Iterator[Event]:
        parts, created = objects(entry.value("parts")), entry.value("time", "created")
        texts = [part.text("text") for part in parts if part.text("type") == "text" and not part.value("synthetic")]
        self._date(created)
        if entry.text("role") == "user":
            # A fork gives its copies new ids, but keeps their times.
            has_picture = any(part.text("mime").startswith("image/") for part in parts)
            yield from self._begin_turn(
                "\n".join(texts).strip() or PICTURE * has_picture, f"opencode {created} {texts}"
            )
        elif entry.value("summary") is True:
            yield from [Summary("\n".join(texts))] if entry.value("time", "completed") else ()
        else:
            yield from self._reply(parts)

    def _reply(self, parts: list[Payload]) -> Iterator[Event]:
        edited: set[str] = set()
        for part in parts:
            if part.text("type") == "text" and part.value("time", "end"):
                self._date(part.value("time", "end"))
                yield from self._say(part.text("text"))
            elif part.text("type") == "tool":
                yield from self._go_on()
                self._date(part.value("state", "time", "end"))
                for event in self._result(part.text("tool"), as_object(part.value("state"))):
                    edited.update(event.paths if isinstance(event, Edit) else ())
                    yield event
            elif part.text("type") == "patch":  # all that changed meanwhile, by commands too
                yield Edit([path for path in map(text_of, listed(part.value("files"))) if path not in edited])

    def _result(self, tool: str, state: Payload) -> Iterator[Event]:
        if state.text("status") != "completed":
            yield from [Remark("correction", said)] if (said := state.text("error").partition(_CORRECTION)[2]) else ()
        elif tool == "task":
            yield Report(tagged(state.text("output"), "task_result"))
        elif tool == "question":
            answers = [text_of(answer, ", ") for answer in listed(state.value("metadata", "answers"))]
            yield Remark("choice", text_of(answers))
        else:
            response = {"output": state.text("output"), "exit_code": state.value("metadata", "exit")}
            yield from self._tool_events(tool, state.value("input"), response)


def has(conversation: str) -> bool:
    for path in Reader.paths():
        with suppress(OSError), database.opened(path, "session") as db:
            if db and database.rows(db, "SELECT id FROM session WHERE id = ?", conversation):
                return True
    return False
