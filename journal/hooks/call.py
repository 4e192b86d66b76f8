"""One call of a hook: which host sent which event, from which conversation and folder."""

import os

from journal import git
from journal.hosts.host import Host
from journal.hosts.payload import Payload
from journal.util.refs import fingerprint

_HOST_BLOCKS = ("hook_context", "system-reminder", "task-notification", "ide_opened_file", "ide_selection")


class HookCall:
    def __init__(self, host: Host, payload: Payload) -> None:
        self.host = host
        self.payload = payload
        self.event_name = host.event_name(payload)
        self.event = host.events.get(self.event_name)
        self.conversation = f"{host.name}:{_short(payload.text('session_id') or payload.text('conversation_id'))}"
        self.subagent = _short(payload.text("agent_id"))
        # A subagent shares the conversation, but its model has a context of its own.
        self.model_context = f"{self.conversation}/{self.subagent}" if self.subagent else self.conversation

    def prompt(self) -> str:
        """Return what the user wrote, without the blocks that hosts put before it. One of those is the digest."""
        prompt = self.payload.text("prompt").strip()
        for tag in _HOST_BLOCKS:
            if prompt.startswith(f"<{tag}>"):
                prompt = prompt.rpartition(f"</{tag}>")[2].lstrip()
        return prompt

    def project_folder(self) -> str | None:
        """Return the folder whose project the event belongs to.

        An agent that steps into a subfolder or a submodule stays in the project that its host opened, as the server
        does. One that enters another worktree of it takes that worktree.
        """
        working, opened = self.payload.working_folder(), os.environ.get(self.host.project_variable)
        if not working or not opened or working == opened:
            return working or opened
        is_inside = os.path.realpath(working).startswith(os.path.join(os.path.realpath(opened), ""))
        return opened if is_inside and git.locate(working).main != git.locate(opened).main else working


def _short(identifier: str) -> str:
    return fingerprint(identifier) if identifier else ""
