"""VS Code's chats. A file is one object, or a log of changes to one, which is written anew now and then."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, Self

from journal.hosts.events import Event, Plan, Report, Run
from journal.hosts.host import edit_of, plan_step, settings_folder
from journal.hosts.payload import Payload
from journal.hosts.readers.base import (
    StoreReader,
    as_object,
    as_path,
    as_status,
    document,
    listed,
    matching,
    objects,
    workspace_folder,
)
from journal.hosts.transcript import parsed
from journal.hosts.vscode import HOST
from journal.util import jsonio
from journal.util.files import open_binary

_EDITORS = ("Code", "Code - Insiders", "VSCodium")
# Most small files are chats that were opened and never used.
_SMALL = 50_000
_WHOLE, _SET, _APPEND, _DELETE = range(4)
_PENDING = 0
_DENIED, _SKIPPED = 0, 5
_STATUSES = {"not-started": "pending", "in-progress": "in_progress"}


class Reader(StoreReader):
    format = "vscode"
    pattern = r"/(?:chatSessions|emptyWindowChatSessions)/[^/]+\.jsonl?$"

    @classmethod
    def paths(cls) -> list[str]:
        folders = (os.path.join(settings_folder(), name, "User", "workspaceStorage") for name in _EDITORS)
        return [path for folder in folders for path in matching(folder, "*/chatSessions/*.json*")]

    @classmethod
    def found_in(cls, path: str) -> Iterator[Self]:
        reader = cls(HOST, path, os.path.splitext(os.path.basename(path))[0])
        reader.folder = workspace_folder(os.path.dirname(os.path.dirname(path)))
        with open_binary(path) as file:
            if began := re.search(rb'"creationDate": ?(\d{1,15})', file.read(1000)):
                reader._date(int(began[1]))
        if reader.size > _SMALL or reader._state().value("requests"):
            yield reader

    def entries(self) -> Iterable[Payload]:
        state, kept = self._state(), []
        self.title, self._timestamp = state.text("customTitle"), ""
        for request in objects(state.value("requests")):
            undone = request.value("shouldBeRemovedOnSend")
            if not (undone or request.value("isHidden")) or as_object(undone).value("afterUndoStop"):
                kept.append(request)
        return kept

    def read(self, entry: Payload) -> Iterator[Event]:
        self._date(entry.value("timestamp"))
        # A button such as "Continue" sends a request too. Hooks know a prompt by another id, so none is given.
        if not (entry.value("confirmation") or entry.value("isSystemInitiated")):
            yield from self._begin_turn(entry.text("message", "text") or entry.text("message"))
        text = ""
        for part in objects(entry.value("response")):
            kind = part.text("kind")
            if kind in ("", "markdownContent"):
                piece = part.text("value") or part.text("content", "value")
                text += "" if re.fullmatch(r"\s*`{3,}\w*\s*", piece) else piece  # a lone fence stood around an edit
            elif kind == "inlineReference":
                target = as_object(part.value("inlineReference"))
                name = os.path.basename(as_path(target.value("uri") or target.fields))
                text += part.text("name") or target.text("name") or name
            elif kind in ("toolInvocationSerialized", "textEditGroup", "notebookEditGroup"):
                yield from self._say(text)
                yield from self._go_on()
                text = ""
                self._date(part.value("toolSpecificData", "terminalCommandState", "timestamp"))
                yield from self._step(part)
        if entry.value("modelState", "value") != _PENDING:
            self._date(entry.value("modelState", "completedAt"))
            yield from self._say(text)

    def _step(self, part: Payload) -> Iterator[Event]:
        data, consent = as_object(part.value("toolSpecificData")), part.value("isConfirmed")
        if part.text("kind").endswith("EditGroup"):
            yield edit_of(self.folder, [as_path(part.value("uri"))])
        elif consent is False or as_object(consent).value("type") in (_DENIED, _SKIPPED):
            return
        elif data.text("kind") == "terminal":
            lines = (data.text("commandLine", key) for key in ("userEdited", "original"))
            status = as_status(data.value("terminalCommandState", "exitCode"))
            if (command := next(filter(None, lines), data.text("command"))) and part.value("isComplete"):
                folder = as_path(data.value("cwd")) or self.folder
                yield Run(command, data.text("terminalCommandOutput", "text"), status, folder)
        elif data.text("kind") == "todoList":
            items = [(item.text("title"), item.text("status")) for item in objects(data.value("todoList"))]
            steps = [plan_step(str(n), text, _STATUSES.get(status, status)) for n, (text, status) in enumerate(items)]
            yield Plan(steps, True)
        elif data.text("kind") == "subagent":
            yield Report(data.text("result"))

    def _state(self) -> Payload:
        if self.path.endswith(".json"):
            return document(self.path)
        root: dict[str, Any] = {"": {}}
        with open_binary(self.path) as file:
            for number, line in jsonio.read_lines(file):
                change = parsed(line) if isinstance(line, str) else None
                if change is None and isinstance(line, str) and not line.endswith("\n"):
                    continue  # it is still being written
                try:
                    _apply(change or Payload({}), root)
                except (LookupError, TypeError, AttributeError):
                    raise OSError(0, f"line {number} is no change that fits the chat before it") from None
        return as_object(root[""])


def _apply(change: Payload, root: dict[str, Any]) -> None:
    kind, holder = change.fields["kind"], root
    *outer, key = ["", *listed(change.value("k"))]
    for step in outer:
        holder = holder[step]
    if kind == _APPEND:
        items = holder[key] = holder.get(key) or []
        items[change.fields.get("i", len(items)) :] = listed(change.value("v"))
    elif kind in (_WHOLE, _SET, _DELETE):
        holder[key] = change.value("v")
