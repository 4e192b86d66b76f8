"""A host's event. Hosts add and change fields freely, so one that is missing or of another type is just empty."""

import json
import os
import re
import sys
from typing import Any, BinaryIO

from journal import git, limits
from journal.errors import BadRequest
from journal.hosts.dialects import DIALECTS
from journal.util import jsonio
from journal.util.refs import fingerprint

_HOST_BLOCKS = ("hook_context", "system-reminder", "task-notification", "ide_opened_file", "ide_selection")


class Payload:
    def __init__(self, host: str, fields: jsonio.Json) -> None:
        self.host = host
        self.dialect = DIALECTS[host]
        self.fields = fields
        self.event = self.text("hook_event_name")
        if not self.event and len(self.dialect.events) == 1 and self.working_folder():
            (self.event,) = self.dialect.events  # the only one that setup registers
        self.moment = self.dialect.events.get(self.event)
        self.session = f"{host}:{_short(self.text('session_id') or self.text('conversation_id'))}"
        # A subagent shares the host's session, but has a context of its own.
        self.agent = _short(self.text("agent_id"))
        self.context = f"{self.session}/{self.agent}" if self.agent else self.session

    def value(self, *path: str) -> Any:
        found: Any = self.fields
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def text(self, *path: str) -> str:
        found = self.value(*path)
        return jsonio.encodable(found) if isinstance(found, str) else ""

    def prompt(self) -> str:
        """What the user wrote, without the blocks that hosts put before it. One of those is the digest itself."""
        prompt = self.text("prompt").strip()
        for tag in _HOST_BLOCKS:
            if prompt.startswith(f"<{tag}>"):
                prompt = prompt.rpartition(f"</{tag}>")[2].lstrip()
        return prompt

    def working_folder(self) -> str | None:
        roots = self.value("workspace_roots")
        for folder in (roots[0] if isinstance(roots, list) and roots else None, self.value("cwd")):
            if isinstance(folder, str) and folder and "\0" not in folder:
                # Cursor gives the path of a URL, such as /c:/src.
                return re.sub(r"^/(?=\w:)", "", folder) if sys.platform == "win32" else folder
        return None

    def project_folder(self) -> str | None:
        """Where the event happened. An agent that steps into a subfolder or a submodule stays in the project that
        its host opened, as the server does; one that enters another worktree of it takes that worktree."""
        working, opened = self.working_folder(), os.environ.get(self.dialect.project_variable)
        if not working or not opened or working == opened:
            return working or opened
        is_inside = os.path.realpath(working).startswith(os.path.join(os.path.realpath(opened), ""))
        return opened if is_inside and git.locate(working).main != git.locate(opened).main else working


def read(host: str, source: BinaryIO) -> Payload:
    """More lenient than a request: a command's output may hold any bytes, and the rest of the event is still good."""
    data = source.read(limits.REQUEST_BYTES + 1)
    limits.check("the event", len(data), limits.REQUEST_BYTES, "bytes")
    try:
        fields = json.loads(data.decode(jsonio.encoding_of(data), "replace"), strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise BadRequest("the event on stdin is not a JSON object")
    return Payload(host, fields)


def _short(identifier: str) -> str:
    return fingerprint(identifier) if identifier else ""
