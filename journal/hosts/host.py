"""What the journal needs to know about a host. The defaults are the conventions that most hosts share."""

import os
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from journal import limits
from journal.hosts import user_text
from journal.hosts.events import Answer, Edit, Event, OneShot, Plan, Prompt, Report, Run, Step, StepStatus, ToolCall
from journal.hosts.payload import Payload, text_of
from journal.util.jsonio import Json
from journal.util.refs import fingerprint

if TYPE_CHECKING:
    from journal.hosts.transcript import TranscriptReader

HookEvent = Literal[
    "start",
    "subagent_start",
    "prompt",
    "before_tool",
    "tool",
    "tool_failed",
    "edited",
    "compressing",
    "compacted",
    "subagent_stop",
    "stop",
    "end",
]

HOOK_SECONDS = 10
# The journal's tools that tell a conversation's session. Each host, and a plugin, puts its own prefix before them.
OWN_TOOLS = ("journal_session", "journal_log", "journal_todo", "journal_resume")
_MAX_FILES = 50
_MAX_ID = 100
_MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_STEP_STATUSES: dict[str, StepStatus] = {
    "pending": "pending",
    "open": "pending",
    "blocked": "pending",
    "in_progress": "in_progress",
    "completed": "completed",
    "closed": "completed",
    "cancelled": "deleted",
    "deleted": "deleted",
}
_STATUS_LINE = r"(?m)^(?:Exit code:? |Process exited with code )(-?\d{1,10})\b"


class ConfigFiles(NamedTuple):
    server: str
    hooks: str | None = None


class Host:
    """One coding agent: where it keeps its config, which events it sends, and how to read and answer them."""

    name: str
    # The commands that show it to be installed.
    programs: tuple[str, ...] = ()
    # The command that starts a conversation with a first message, and the one that reopens one by its id.
    start_words: tuple[str, ...] = ()
    resume_words: tuple[str, ...] = ()
    # What its user has to do after `journal setup`.
    next_step: str
    # The variable in which it names the folder that it opened.
    project_variable = ""
    # The variable in which it names the conversation to the commands that its agent runs.
    conversation_variable = ""

    # The key of its MCP servers, and the keys that a server's entry needs beside its command.
    servers_key = "mcpServers"
    server_keys: Mapping[str, object] = {}
    variables_key = "env"
    # What it takes for a variable in a server's arguments. No host has a way to escape one.
    expands = r"\$\{"
    # Whether a project's entries go in files inside the project.
    has_project_files = True
    # Whether it reads those files when it is started in a subfolder.
    reads_files_above = True
    # Whether what it starts from the user's config can tell, by `project_variable` or its own folder, what is open.
    names_its_folder = True
    # Whether its JSON files may have comments.
    reads_comments = False

    # Its names for events. `journal setup` registers the same ones that `journal hook` understands.
    events: Mapping[str, HookEvent] = {}
    # Whether an event's hooks stand in groups, each with a matcher.
    groups_hooks = True
    # The keys that its file of hooks needs beside "hooks".
    hooks_file_keys: Mapping[str, int] = {}
    # The key under which a hook may have another command for Windows.
    powershell_key = ""
    # Whether the event may come as a here-document after the command, which in `A || B` would reach only B.
    needs_simple_command = False
    # Whether a "before_tool" hook that fails in any way may stop the call.
    denies_on_failure = False
    # Whether it shows a reply's "systemMessage" to the user.
    shows_notices = False
    shell_tools: tuple[str, ...] = ()
    edit_tools: tuple[str, ...] = ()
    read_tools: tuple[str, ...] = ()
    plan_tools: tuple[str, ...] = ()
    # The argument in which a shell tool is told where to run.
    folder_argument = ""
    # Whether a tool's event names the folder of the call, which may be anywhere, in place of the conversation's.
    names_folder_of_call = False
    # How the messages start that it sends in the user's name, and the passages that it appends to the user's own.
    notices: tuple[str, ...] = ()
    trailers: tuple[str, ...] = ()
    # The most context that it passes on whole. The default leaves a margin below 10,000 of JavaScript's characters.
    cap_encoding, cap_bytes = "utf-16-le", 19_000

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        """Return the project's config files, or the user's when there is no folder."""
        raise NotImplementedError

    def local_files(self, main_worktree: str) -> ConfigFiles | None:
        """Return the files that it reads for this user alone, in every folder and worktree of one repository."""
        return None

    def local_section(self, main_worktree: str) -> tuple[str, ...]:
        """Return the keys under which the local file of servers has that repository's."""
        return ()

    def server_variables(self, project_folder: str | None) -> dict[str, str | None]:
        """Return the variables that tell a server where the project is. None removes one that was set earlier."""
        return {}

    def server(self, words: list[str]) -> Json:
        """Return the entry that starts a server with this program and these arguments."""
        return {**self.server_keys, "command": words[0], "args": words[1:]}

    def has_plugin(self, config: Json) -> bool:
        """True if its file of hooks turns on the journal's plugin, which brings hooks of its own."""
        return False

    def hook(self, event: HookEvent, command: str) -> Json:
        """Return the entry that runs a shell command at an event, without its matcher."""
        return {"type": "command", "command": command, **self.hook_timeout()}

    def hook_timeout(self) -> Json:
        return {"timeout": HOOK_SECONDS}

    def matcher(self, event: HookEvent) -> str:
        """Return the pattern that narrows an event to the calls that matter, or "" for all of them."""
        own = tuple(f".*{tool}" for tool in OWN_TOOLS)
        tools = {
            "before_tool": self.shell_tools + self.edit_tools,
            "tool": self.shell_tools + self.edit_tools + self.read_tools + self.plan_tools + own,
            "tool_failed": self.shell_tools,
        }
        return "|".join(tools.get(event, ()))

    def caller(self, payload: Payload) -> str:
        """Return the name of the host that sent an event to this host's hook."""
        return self.name

    def normalized(self, payload: Payload) -> Payload:
        """Return the payload with the usual names for the event, the conversation and a tool's result."""
        return payload

    def will_compress(self, payload: Payload) -> bool:
        """True if a "compressing" event means that the context is about to be replaced."""
        return payload.text("trigger") == "manual"  # "auto" may come before every turn, compressed or not

    def event_name(self, payload: Payload) -> str:
        return payload.text("hook_event_name")

    def reply(self, event: str, context: str) -> Json:
        """Return the hook's output that puts the text before the model."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def empty_reply(self, event: str) -> Json | None:
        """Return the output of a hook that has nothing to say, where the host needs one."""
        return None

    def denial(self, event: str, reason: str) -> Json:
        """Return the output of a "before_tool" hook that stops the call and tells the model why.

        There is no opposite: a hook that has no objection prints nothing, so the host's own permissions decide.
        """
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}

    def share_of_cap(self, context: str) -> float:
        """Return the text's size as a share of the cap. Above 1, the model would see only its start."""
        return len(context.encode(self.cap_encoding)) / self.cap_bytes

    def conversation_id(self, own_id: str) -> str:
        """Return the journal's id for a conversation. The host's own stays readable, since it can resume by it."""
        is_plain = len(own_id) <= _MAX_ID and own_id.isascii() and own_id.replace("-", "").replace("_", "").isalnum()
        return f"{self.name}:{own_id if is_plain else fingerprint(own_id)}"

    def is_one_shot(self, payload: Payload) -> OneShot:
        """Whether a script started the conversation, not a person."""
        return False

    def transcript_reader(self, path: str) -> "TranscriptReader | None":
        """Return a reader for a transcript that grows line by line, or None if the host writes none."""
        return None

    def transcript_folders(self) -> list[str]:
        """Return the folders under which it keeps its transcripts."""
        return []

    def has_conversation(self, own_id: str) -> bool:
        """False if it is known not to have the conversation any more."""
        folders = self.transcript_folders()
        names = (name for folder in folders for _, _, files in os.walk(folder) for name in files)
        return not folders or any(own_id in name for name in names)

    def instruction_places(self, project_folder: str) -> list[str]:
        """Return the files, and the folders of files, that it loads as instructions or memory in a project."""
        return []

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        """Return what a hook's payload says happened."""
        if event == "prompt":
            is_users = payload.text("source") not in _MACHINE_SOURCES
            return [Prompt(text)] if is_users and (text := self.user_text(payload.text("prompt"))) else []
        if event in ("tool", "tool_failed"):
            return self.tool_events(payload, failed=event == "tool_failed")
        if event in ("stop", "subagent_stop") and (answer := self.answer(payload)).strip():
            return [Answer(answer) if event == "stop" else Report(answer)]
        return []

    def user_text(self, message: str) -> str:
        """Return the user's own words in a message, or "" if it is the host's."""
        text = user_text.own_words(message)
        for trailer in self.trailers:
            text = text.partition(trailer)[0].rstrip()
        return "" if text.startswith(self.notices) else text

    def answer(self, payload: Payload) -> str:
        """Return the agent's final answer, from the event that ends a turn."""
        return payload.text("last_assistant_message")

    def tool_call(self, payload: Payload) -> ToolCall:
        """Return what a tool is asked to do, from the event before it runs or the one after."""
        tool, folder = payload.text("tool_name"), payload.working_folder() or ""
        if tool in self.shell_tools:
            return ToolCall(self._command_folder(payload), text_of(payload.value("tool_input", "command"), " "))
        if tool in self.edit_tools:
            return ToolCall(folder, edits=tuple(filter(None, self.edited_paths(payload))))
        return ToolCall(folder, reads=tuple(filter(None, self.read_paths(payload) if tool in self.read_tools else ())))

    def tool_events(self, payload: Payload, *, failed: bool) -> list[Event]:
        """Return what a finished tool call did. `failed` is for the host's own event for a failure."""
        tool = payload.text("tool_name")
        if tool in self.shell_tools:
            command = text_of(payload.value("tool_input", "command"), " ")
            is_finished = command.strip() and not payload.value("is_interrupt")
            run = self.finished_run(command, payload, failed=failed) if is_finished else None
            return [run._replace(folder=self._command_folder(payload))] if run else []
        if tool in self.edit_tools and not failed and not payload.value("tool_response", "error"):
            return [edit_of(payload.working_folder() or "", self.edited_paths(payload))]
        return self.plan_events(tool, payload) if tool in self.plan_tools and not failed else []

    def _command_folder(self, payload: Payload) -> str:
        folder, named = payload.working_folder() or "", payload.text("tool_input", self.folder_argument)
        return os.path.join(folder, named) if named and "\0" not in named else folder

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        """Return what a call of one of `plan_tools` did to the plan."""
        return []

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", "file_path")]

    def read_paths(self, payload: Payload) -> list[str]:
        """Return the files that a call of one of `read_tools` names."""
        return self.edited_paths(payload)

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


def edit_of(folder: str, paths: list[str]) -> Edit:
    return Edit([os.path.join(folder, path) for path in paths if 0 < len(path) <= limits.PATH][:_MAX_FILES])


def whole_plan(items: object, text_key: str) -> list[Event]:
    """Return the plan in a list of objects, each with a text under this key and a status."""
    if not isinstance(items, list):
        return []
    steps = [Payload(item) for item in items if isinstance(item, dict)]
    return [
        Plan(
            [plan_step(str(place), step.text(text_key), step.text("status")) for place, step in enumerate(steps)], True
        )
    ]


def patched_paths(patch: str) -> list[str]:
    """Return the files that a patch in the format of OpenAI's `apply_patch` changes."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)


def plan_step(ident: str, text: str, status: str) -> Step:
    return Step(ident[:_MAX_ID], text, _STEP_STATUSES.get(status))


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
