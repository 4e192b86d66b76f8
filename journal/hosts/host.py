"""What the journal needs to know about a host. The defaults are the conventions that most hosts share."""

import os
import re
import sys
from collections.abc import Mapping
from typing import Literal, NamedTuple

from journal import limits
from journal.hosts.events import Edit, Run
from journal.hosts.payload import Payload, text_of
from journal.util.jsonio import Json

HookEvent = Literal["start", "prompt", "tool", "tool_failed", "compressing", "compacted", "stop"]

HOOK_SECONDS = 10
_MAX_FILES = 50
_STATUS_LINE = r"(?m)^(?:Exit code:? |Process exited with code )(-?\d{1,10})\b"


class ConfigFiles(NamedTuple):
    server: str
    hooks: str | None = None


class Host:
    """One coding agent: where it keeps its config, which events it sends, and how to read and answer them."""

    name: str
    # What its user has to do after `journal setup`.
    next_step: str
    # The variable in which it names the folder that it opened.
    project_variable = ""

    # The key of its MCP servers, and the keys that a server's entry needs beside its command.
    servers_key = "mcpServers"
    server_keys: Mapping[str, str] = {}
    # What it takes for a variable in a server's arguments. No host has a way to escape one.
    expands = r"\$\{"
    # Whether a project's entries go in files inside the project.
    has_project_files = True

    # Its names for events. `journal setup` registers the same ones that `journal hook` understands.
    events: Mapping[str, HookEvent] = {}
    # Whether an event's hooks stand in groups, each with a matcher.
    groups_hooks = True
    # The keys that its file of hooks needs beside "hooks".
    hooks_file_keys: Mapping[str, int] = {}
    windows_shell: Literal["powershell", "bash"] = "powershell"
    shell_tools: tuple[str, ...] = ()
    edit_tools: tuple[str, ...] = ()
    # The most context that it passes on whole. The default leaves a margin below 10,000 of JavaScript's characters.
    cap_encoding, cap_bytes = "utf-16-le", 19_000

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        """Return the project's config files, or the user's when there is no folder."""
        raise NotImplementedError

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        """Return the variables that tell a server where the project is. None removes one that was set earlier."""
        return {}

    def hook_entry(self, event: str, command: str) -> Json:
        """Return what registers a shell command for one of the host's events."""
        group = {"hooks": [{"type": "command", "command": command, **self.hook_timeout()}]}
        matcher = self.matcher(self.events[event])
        return {"matcher": matcher, **group} if matcher else group

    def hook_timeout(self) -> Json:
        return {"timeout": HOOK_SECONDS}

    def matcher(self, event: HookEvent) -> str:
        """Return the pattern that narrows an event to the calls that matter, or "" for all of them."""
        tools = {"tool": self.shell_tools + self.edit_tools, "tool_failed": self.shell_tools}
        return "|".join(tools.get(event, ()))

    def event_name(self, payload: Payload) -> str:
        return payload.text("hook_event_name")

    def reply(self, event: str, context: str) -> Json:
        """Return the hook's output that puts the text before the model."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def share_of_cap(self, context: str) -> float:
        """Return the text's size as a share of the cap. Above 1, the model would see only its start."""
        return len(context.encode(self.cap_encoding)) / self.cap_bytes

    def answer(self, payload: Payload) -> str:
        """Return the agent's final answer, from the event that ends a turn."""
        return payload.text("last_assistant_message")

    def tool_events(self, payload: Payload, *, failed: bool) -> list[Edit | Run]:
        """Return what a finished tool call did. `failed` is for the host's own event for a failure."""
        tool = payload.text("tool_name")
        if tool in self.shell_tools:
            command = text_of(payload.value("tool_input", "command"), " ")
            is_finished = command.strip() and not payload.value("is_interrupt")
            run = self.finished_run(command, payload, failed=failed) if is_finished else None
            return [run] if run else []
        if tool in self.edit_tools and not failed and not payload.value("tool_response", "error"):
            folder, paths = payload.working_folder() or "", self.edited_paths(payload)
            return [Edit([os.path.join(folder, path) for path in paths if 0 < len(path) <= limits.PATH][:_MAX_FILES])]
        return []

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", "file_path")]

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        """Return a shell command's output and status, or None if it was interrupted or is still running."""
        response = payload.value("tool_response")
        if failed:
            output, status = split_status(payload.text("error"))
            return Run(command, output, status or 1)
        if not isinstance(response, dict):
            return Run(command, *split_status(text_of(response)))
        if response.get("interrupted") or response.get("backgroundTaskId"):
            return None
        codes = [
            payload.value("tool_response", *path) for path in (["exit_code"], ["exitCode"], ["metadata", "exit_code"])
        ]
        status = next((code for code in codes if isinstance(code, int) and code.bit_length() <= 32), None)
        return Run(command, text_of([response.get(key) for key in ("output", "stdout", "stderr")]), status)


def split_status(text: str) -> tuple[str, int | None]:
    """Split a command's output from the header in which a host states its exit status."""
    header, divider, output = text.partition("\nOutput:\n")
    if (
        divider
        and len(header) < 300
        and not text.startswith("Exit code ")
        and (status := re.search(_STATUS_LINE, header))
    ):
        return output, int(status[1])
    if text.startswith(("Exit code", "Process exited")) and (status := re.match(_STATUS_LINE, text)):
        return text[status.end() :], int(status[1])
    return text, None


def path(*parts: str) -> str:
    return os.path.abspath(os.path.join(*parts))


def home() -> str:
    return os.path.expanduser("~")


def settings_folder() -> str:
    """Return the platform's folder for applications' settings."""
    if sys.platform == "win32":
        return os.environ.get("APPDATA") or os.path.expanduser(r"~\AppData\Roaming")
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
