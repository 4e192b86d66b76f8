"""One call of a hook: which host sent which event, from which conversation and folder."""

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from journal import hosts
from journal.errors import Fault
from journal.hosts import events
from journal.hosts.host import Host
from journal.hosts.payload import Payload
from journal.util.refs import fingerprint

if TYPE_CHECKING:
    from journal.context import Context
    from journal.hooks.own_calls import OwnCall
    from journal.hooks.tool_use import ToolUse


class HookCall:
    def __init__(self, host: Host, payload: Payload) -> None:
        # Some hosts run the hooks that were registered for another.
        self.host = host = hosts.get(host.caller(payload))
        self.payload = payload = host.normalized(payload)
        self.event_name = host.event_name(payload)
        self.event = host.events.get(self.event_name)
        self.conversation = host.conversation_id(payload.text("session_id") or payload.text("conversation_id"))
        self.subagent = payload.text("agent_id")
        # A subagent shares the conversation, but its model has a context of its own.
        self.model_context = f"{self.conversation}/{fingerprint(self.subagent)}" if self.subagent else self.conversation

    @cached_property
    def events(self) -> list[events.Event]:
        """What the call says happened."""
        found = self.host.hook_events(self.event, self.payload) if self.event else []
        return [events.Answer(one.text, self._is_for_hook) if isinstance(one, events.Answer) else one for one in found]

    @cached_property
    def transcript(self) -> str:
        """The path of the conversation's transcript, or "" if there is none."""
        path = "" if self.subagent else self.payload.text("transcript_path")
        return path if "\0" not in path and os.path.isfile(path) else ""

    @property
    def goes_on(self) -> bool:
        """Whether the agent works on its last request again, for a notice of the host or for another stop hook."""
        if self.event == "prompt":
            return not (self.events or self.subagent) and bool(self.payload.text("prompt").strip())
        return self._is_for_hook

    @property
    def _is_for_hook(self) -> bool:
        return self.event == "stop" and bool(self.payload.value("stop_hook_active") or self.payload.value("loop_count"))

    @cached_property
    def own_calls(self) -> list["OwnCall"]:
        """The journal's own tool call or commands that just ended, if they can tell the conversation's session."""
        runs = [event for event in self.events if isinstance(event, events.Run) and "journal" in event.command]
        if self.event != "tool" or self.subagent or not (runs or "journal_" in self.payload.text("tool_name")):
            return []
        from journal.hooks import own_calls

        return own_calls.of_command(runs[0]) if runs else own_calls.of_tool(self.payload)

    @cached_property
    def tool_use(self) -> "ToolUse":
        from journal.hooks.tool_use import ToolUse

        return ToolUse(self.host.tool_call(self.payload))

    def is_idle(self, database: str) -> bool:
        """Whether there is nothing to say and nothing to store, so that no more need be loaded."""
        if not self._is_uneventful:
            return False
        is_tool = self.event in ("before_tool", "tool")
        return not (is_tool and self.tool_use.may_matter(database, has_run=self.event == "tool"))

    @property
    def _is_uneventful(self) -> bool:
        if self.own_calls or self.goes_on or self.event in ("start", "subagent_start", "stop", "end"):
            return False
        if self.event == "compressing":
            return not self.host.will_compress(self.payload)
        if any(not isinstance(event, events.Run) for event in self.events):
            return False
        if not self.events:
            return True
        # A command that only looks can wait to be read from the transcript.
        if not (self.subagent or (self.transcript and self.host.transcript_folders())):
            return False
        from journal.shell.errors import outcome

        return all(outcome(*event[:3]).only_looked for event in self.events if isinstance(event, events.Run))

    def project_folder(self, ctx: "Context") -> str | None:
        """Return the folder whose project the event belongs to. `ctx` may be of any project.

        An agent that steps into a subfolder, a submodule or a folder outside stays in the project that its host
        opened, as the server does. One that enters another worktree of that project takes that worktree.
        """
        working, opened = self.payload.working_folder(), os.environ.get(self.host.project_variable)
        if self.host.names_folder_of_call and self.event in ("before_tool", "tool"):
            opened = self._folder_of_turn(ctx) or os.getcwd()
        if not working or not opened or working == opened:
            return working or opened
        from journal import git

        return working if git.locate(working).main == git.locate(opened).main else opened

    def _folder_of_turn(self, ctx: "Context") -> str | None:
        from journal.conversations import capturing
        from journal.conversations.model import Exchange
        from journal.records import lookup

        with suppress(Fault), ctx.db.read():
            ref = capturing.progress(ctx, self.conversation).exchange
            if (turn := lookup.by_ref(ctx, ref) if ref else None) and os.path.isdir(folder := Exchange(turn).folder):
                return folder
        return None
