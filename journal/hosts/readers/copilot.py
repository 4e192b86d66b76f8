"""Copilot CLI's log of events. VS Code gives its hooks the same format, but without the results of tools."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from journal.hosts.events import Comment, Event, Plan, Remark, Report, Summary
from journal.hosts.host import plan_step
from journal.hosts.payload import Payload
from journal.hosts.readers.base import FileReader, as_object, side_file
from journal.hosts.user_text import PICTURE

if TYPE_CHECKING:
    from journal.hosts.host import Host

_BOOKKEEPING = rb'\{"type":"(?:hook\.|permission\.|subagent\.|assistant\.(?:turn_|reasoning)|session\.usage_)'
_FROM_HOOKS = r'\n\nTool "[\w-]+" \w+\. Additional guidance from '
_SHELLS = ("bash", "powershell")
_EDITORS = ("create", "edit", "apply_patch", "str_replace_editor")


class Reader(FileReader):
    kinds = frozenset(
        """user.message assistant.message system.message system.notification tool.execution_start abort
        tool.execution_complete session.start session.resume session.shutdown session.context_changed session.info
        session.task_complete session.compaction_start session.compaction_complete session.model_change
        session.mode_changed session.plan_changed session.truncation session.error skill.invoked""".split()
    )
    sees_start = False  # a hook begins in the middle

    def __init__(self, host: "Host", path: str) -> None:
        super().__init__(host, path)
        self._running: dict[str, Payload] = {}  # the calls whose command outlasted them, by the shell's id

    def may_matter(self, line: bytes) -> bool:
        return not re.match(_BOOKKEEPING, line)

    def read(self, entry: Payload) -> Iterator[Event]:
        kind, data = entry.text("type"), as_object(entry.value("data"))
        if entry.text("agentId") or data.text("parentToolCallId"):
            return
        self._date(entry.text("timestamp") or None)
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._move(as_object(data.value("context") or data.fields))
            if kind == "session.start":
                self.conversation, self.title, self.sees_start = data.text("sessionId"), self._name(), True
        elif kind == "system.message":
            self.is_one_shot = "running in non-interactive mode" in data.text("content")[:500]
        elif kind == "user.message":
            if data.text("source") in ("", "user") and not data.value("isAutopilotContinuation"):
                text = data.text("content").strip() or PICTURE * bool(data.value("attachments"))
                yield from self._begin_turn(text, entry.text("id") or f"{self._timestamp} {text}")
        elif kind == "assistant.message":
            yield from self._say(data.text("content"))
            yield from self._go_on() if data.value("toolRequests") else ()
        elif kind == "tool.execution_start":
            self._calls[data.text("toolCallId")] = (data.text("toolName"), data.value("arguments"))
        elif kind == "tool.execution_complete":
            name, arguments = self._calls.pop(data.text("toolCallId"), ("", None))
            if data.value("success"):
                yield from self._result(name, arguments, re.split(_FROM_HOOKS, data.text("result", "content"))[0])
        elif kind == "session.task_complete":
            yield from self._say(data.text("summary"))
        elif kind == "session.compaction_complete":
            yield Summary(data.text("summaryContent"))

    def _move(self, context: Payload) -> None:
        self.folder, self.branch = context.text("cwd") or self.folder, context.text("branch")
        self.commit = self.commit or context.text("headCommit")

    def _result(self, name: str, arguments: object, result: str) -> Iterator[Event]:
        call = as_object(arguments)
        if name in _SHELLS or name.removeprefix("read_") in _SHELLS:
            call = call if name in _SHELLS else self._running.pop(call.text("shellId"), Payload({}))
            fields = {"tool_name": "Bash", "tool_input": call.fields, "tool_result": {"text_result_for_llm": result}}
            yield from (ran := self.host.tool_events(Payload({**fields, "cwd": self.folder}), failed=False))
            if not ran and (shell := re.search(r"shellId: ([\w-]+)[^<>]*>\s*$", result[-1000:])):
                self._running[shell[1]] = call
        elif name in _EDITORS and call.text("command") != "view":
            yield from self._tool_events("Edit", arguments, None)
        elif name == "sql" and re.search(r"(?i)\b(?:INTO|UPDATE|DELETE\s+FROM)\s+todos\b", call.text("query")):
            yield from self._plan
        elif name == "exit_plan_mode":
            yield Comment("plan", call.text("summary"))
        elif name == "ask_user" and (answer := re.match(r"(?s)User (?:selected|responded): (.+)", result)):
            yield Remark("choice", answer[1])
        elif name == "task" and call.text("mode") != "background":
            yield Report(result)

    def _name(self) -> str:
        notes = side_file(os.path.join(os.path.dirname(self.path), "workspace.yaml")).decode(errors="replace")
        found = re.search(r"""(?m)^(?:name|summary): (['"]?)([^|>\s].*?)\1\r?$""", notes)
        return found[2] if found else ""

    @cached_property
    def _plan(self) -> list[Plan]:
        """The plan as it stands now. The agent keeps it by SQL, in a database beside the log."""
        from journal.hosts.readers import database

        with suppress(OSError), database.opened(os.path.join(os.path.dirname(self.path), "session.db"), "todos") as db:
            rows = database.rows(db, "SELECT id, title, status FROM todos ORDER BY rowid") if db else []
            steps = [(row.text("id"), row.text("title"), row.text("status")) for row in rows]
            return [Plan([plan_step(*step[:2], step[2].replace("done", "completed")) for step in steps], True)]
        return []
