"""Claude Code."""

import os
import re
from collections.abc import Iterator, Mapping

from journal.hosts.events import Comment, Event, OneShot, Plan, Prompt, Remark, Report, Run, Summary, Title
from journal.hosts.host import ConfigFiles, HookEvent, Host, home, path, plan_step, whole_plan
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader
from journal.hosts.user_text import PICTURE, tagged
from journal.util.jsonio import Json

_CONTINUED = "This session is being continued from a previous conversation"
_AFTER_SUMMARY = (
    "If you need specific details from before",
    "Please continue the conversation",
    "Continue the conversation",
)
_FEEDBACK = "Stop hook feedback:"
_REJECTED = "The user doesn't want to proceed"
# A turn is over at these entries of the type "system".
_TURN_ENDS = ("turn_duration", "stop_hook_summary")
# This only stores, and no later event depends on it. An answer has to be stored before the next prompt, and a script's
# run may end right after a compaction, which stops the hooks that are still running.
_IN_BACKGROUND = ("subagent_stop",)
_MAX_LEADS = 10
# By entry point: `claude -p`, and the Agent SDK.
_ONE_SHOT: dict[str, OneShot] = {"sdk-cli": True, "sdk-ts": "unless it works", "sdk-py": "unless it works"}


class Claude(Host):
    name = "claude"
    programs = ("claude",)
    start_words, resume_words = ("claude", "{}"), ("claude", "--resume", "{}")
    next_step = "Restart Claude Code."
    project_variable = "CLAUDE_PROJECT_DIR"
    conversation_variable = "CLAUDE_CODE_SESSION_ID"
    reads_files_above = False
    server_keys: Mapping[str, object] = {"type": "stdio"}
    shows_notices = True
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool_failed",
        "PostCompact": "compacted",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    # Cursor and Copilot run its hooks too.
    needs_simple_command = denies_on_failure = True
    shell_tools = ("Bash", "PowerShell", "Monitor")
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    read_tools = ("Read",)
    plan_tools = ("TodoWrite", "TaskCreate", "TaskUpdate")
    notices = (
        *("[Request interrupted", _CONTINUED, "Caveat: The messages below", _FEEDBACK),
        *("<<autonomous-loop", '{"task_id"', "Base directory for this skill:"),
        *("Another Claude session sent a message", "[SUGGESTION MODE:"),
    )
    trailers = ("If you need specific details from before", "Read the output file to retrieve the result")

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        if project_folder:
            return ConfigFiles(path(project_folder, ".mcp.json"), path(project_folder, ".claude", "settings.json"))
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        return ConfigFiles(
            path(moved or home(), ".claude.json"), path(moved or path(home(), ".claude"), "settings.json")
        )

    def local_files(self, main_worktree: str) -> ConfigFiles:
        return ConfigFiles(self.config_files(None).server, path(main_worktree, ".claude", "settings.local.json"))

    def local_section(self, main_worktree: str) -> tuple[str, ...]:
        return ("projects", main_worktree)

    def has_plugin(self, config: Json) -> bool:
        plugins = config.get("enabledPlugins")
        return isinstance(plugins, dict) and any(name.startswith("journal@") and on for name, on in plugins.items())

    def hook(self, event: HookEvent, command: str) -> Json:
        return super().hook(event, command) | ({"async": True} if event in _IN_BACKGROUND else {})

    def caller(self, payload: Payload) -> str:
        if "cursor_version" in payload.fields:
            return "cursor"
        # Copilot dates its events. Should Claude Code start to, its variable still tells them apart.
        is_own = os.environ.get("CLAUDE_CODE_SESSION_ID") == payload.text("session_id")
        return "copilot" if {"timestamp", "tool_result"} & payload.fields.keys() and not is_own else self.name

    def is_one_shot(self, payload: Payload) -> OneShot:
        return _ONE_SHOT.get(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""), False)

    def transcript_reader(self, path: str) -> TranscriptReader:
        return _Reader(self)

    def transcript_folders(self) -> list[str]:
        return [_projects_folder()]

    def instruction_places(self, project_folder: str) -> list[str]:
        own = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules")
        memory = path(_projects_folder(), re.sub("[^a-zA-Z0-9]", "-", project_folder), "memory")
        return [*(path(project_folder, name) for name in own), memory]

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        if event == "compacted":
            return [_summary(payload.text("compact_summary"))]
        # Its own helpers, which suggest a prompt, answer /btw or compact, have no type.
        if event == "subagent_stop" and payload.value("agent_type") == "":
            return []
        return super().hook_events(event, payload)

    def user_text(self, message: str) -> str:
        if message.lstrip().startswith("<command-message>"):  # a command of the user's own, which hooks get as typed
            return _as_typed(message)
        return super().user_text(message)

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        if tool == "TodoWrite":
            return whole_plan(payload.value("tool_input", "todos"), "content")
        ident = payload.value("tool_input", "taskId") or payload.value("tool_response", "task", "id")
        if ident is None and (number := re.search(r"#(\d+)", text_of(payload.value("tool_response")))):
            ident = number[1]
        step = plan_step(str(ident), payload.text("tool_input", "subject"), payload.text("tool_input", "status"))
        return [Plan([step], False)] if ident and payload.value("tool_response", "success") is not False else []

    def edited_paths(self, payload: Payload) -> list[str]:
        return [payload.text("tool_input", key) for key in ("file_path", "notebook_path")]

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        if payload.text("tool_name") == "Monitor":  # it has only started
            return None
        run = super().finished_run(command, payload, failed=failed)
        # A failure has an event of its own, so no status means success.
        return run._replace(status=0) if run and run.status is None else run


class _Reader(TranscriptReader):
    kinds = frozenset(
        """user assistant system attachment queue-operation custom-title ai-title summary progress last-prompt mode
        permission-mode file-history-snapshot file-history-delta pr-link bridge-session api-request api-request-blob
        api-request-route api-request-shape atis-latch call-started cost-state tools-used""".split()
    )

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._prompts: int | None = None  # how many have come, if it has read from the start
        self._is_renamed = False
        self._queued: list[str] = []
        self._message = ""
        # A built-in command with words, such as /goal. It is a prompt only if the agent then goes to work.
        self._command: Prompt | None = None
        # Entries form a tree. A prompt stands after its parent, and after each note or command that leads up to it.
        self._places: list[str] = []
        self._lead = ""

    @property
    def holds_prompt(self) -> bool:
        return self._command is not None

    @property
    def is_midway(self) -> bool:
        return super().is_midway or bool(self._queued)

    def may_matter(self, line: bytes) -> bool:
        return b'"type":"progress"' not in line[:500]

    def read(self, entry: Payload) -> Iterator[Event]:
        kind = entry.text("type")
        self.is_subagent = entry.value("isSidechain") is True
        if self.is_subagent:
            return
        self._timestamp = entry.text("timestamp") or self._timestamp
        if self._prompts is None and entry.fields.get("parentUuid", "") is None and kind != "system":
            self._prompts = 0
        if (parent := entry.text("parentUuid") or "start" * ("parentUuid" in entry.fields)) and entry.text("uuid"):
            self._places = [*self._places[-_MAX_LEADS:], parent] if parent == self._lead else [parent]
            leads = kind == "attachment" or entry.text("subtype") == "local_command"
            self._lead = entry.text("uuid") if leads else ""
        elif entry.text("uuid"):  # with no parent named, it cannot have taken another's place
            self._places = []
        if kind in ("user", "assistant"):
            self.conversation = entry.text("sessionId") or self.conversation
            self.folder, self.branch = entry.text("cwd") or self.folder, entry.text("gitBranch")
            self.is_one_shot = _ONE_SHOT.get(entry.text("entrypoint"), False)
            content = entry.value("message", "content")
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            parts = [Payload(block) for block in blocks if isinstance(block, dict)]
            if kind == "user":
                yield from self._user(entry, parts)
            elif entry.text("message", "model") != "<synthetic>":
                yield from [self._command] if self._command else []
                self._command = None
                yield from self._assistant(entry, parts)
        elif kind == "system" and entry.text("subtype") in _TURN_ENDS:
            yield from self._end_turn()
        elif kind == "custom-title":
            self._is_renamed = True
            yield Title(entry.text("customTitle"))
        elif kind == "ai-title" and self._prompts == 1 and not self._is_renamed:
            # It sums up the first request, and must not outlive that. The host repeats it in every turn.
            yield Title(entry.text("aiTitle"))
        elif kind == "queue-operation":
            yield from self._queue(entry.text("operation"), text_of(entry.value("content")))
        elif kind == "attachment" and entry.text("attachment", "type") == "queued_command":
            is_users = entry.text("attachment", "origin", "kind") in ("", "human")
            yield from self._meanwhile(text_of(entry.value("attachment", "prompt")), is_users=is_users)

    def _assistant(self, entry: Payload, parts: list[Payload]) -> Iterator[Event]:
        for part in parts:
            if part.text("type") == "tool_use":
                self._calls[part.text("id")] = part.text("name"), part.value("input")
                yield from self._go_on()
                if part.text("name") == "ExitPlanMode" and (plan := part.text("input", "plan")):
                    yield Comment("plan", plan)
            elif part.text("type") == "text":
                message = entry.text("message", "id")
                goes_on = message and message == self._message and self._said and not self._went_on
                yield from self._say(f"{self._said}\n{part.text('text')}" if goes_on else part.text("text"))
                self._message = message

    def _user(self, entry: Payload, parts: list[Payload]) -> Iterator[Event]:
        if results := [part for part in parts if part.text("type") == "tool_result"]:
            for result in results:
                yield from self._result(result, entry.value("toolUseResult"))
            if not entry.value("isMeta"):  # the user can add words to a tool's result
                yield from self._meanwhile("\n".join(part.text("text") for part in parts))
            return
        message = "\n".join(part.text("text") for part in parts)
        if message.startswith(("<local-command-", "<command-name>")):
            self._lead = entry.text("uuid")
        if entry.value("isCompactSummary") or message.startswith(_CONTINUED):
            self._command = None
            yield _summary(message)
        elif message.startswith(_FEEDBACK) or not entry.value("isMeta"):
            yield from self._end_turn()
            self._is_aside = message.startswith(_FEEDBACK)
            yield from _reports(message)
            is_users = entry.text("promptSource") != "system" and entry.text("origin", "kind") in ("", "human")
            if not message.startswith("<local-command-"):  # the command's own output
                has_words = message.startswith("<command-name>") and tagged(message, "command-args")
                self._command = self._prompt(entry, _as_typed(message)) if has_words else None
            has_picture = any(part.text("type") == "image" for part in parts)
            if is_users and (text := self.host.user_text(message) or (PICTURE if has_picture else "")):
                yield self._prompt(entry, text)

    def _prompt(self, entry: Payload, text: str) -> Prompt:
        self._prompts = None if self._prompts is None else self._prompts + 1
        ident = entry.text("uuid") or f"{self.conversation} {self._timestamp} {text}"
        return Prompt(text, ident, " ".join(self._places))

    def _result(self, result: Payload, structured: object) -> Iterator[Event]:
        tool, arguments = self._calls.pop(result.text("tool_use_id"), ("", None))
        text, response = text_of(result.value("content")), Payload(structured if isinstance(structured, dict) else {})
        if text.startswith(_REJECTED):
            if correction := self.host.user_text(text.partition("the user said:")[2]):
                yield from self._end_turn()
                yield Remark("correction", correction)
        elif isinstance(answers := response.value("answers"), dict):
            for question, answer in answers.items():
                yield Remark("choice", f"{text_of(answer, ', ')} (asked: {question})")
        elif tool == "AskUserQuestion":
            for question, answer in re.findall(r'"([^"]+)"="([^"]+)"', text):
                yield Remark("choice", f"{answer} (asked: {question})")
        elif tool == "ExitPlanMode":  # its call may have had no plan, or the user may have edited it
            if (plan := response.text("plan")).strip() not in ("", Payload({"": arguments}).text("", "plan").strip()):
                yield Comment("plan", plan)
        elif tool in ("Task", "Agent"):
            if response.text("status") == "completed" or not (structured or result.value("is_error")):
                yield Report(text_of(response.value("content")) or text)
        elif not result.value("is_error"):
            yield from self._tool_events(tool, arguments, structured if isinstance(structured, dict) else text)
        elif text.startswith("Exit code") and "[Request interrupted" not in text:  # otherwise the tool did not run
            yield from self._tool_events(tool, arguments, None, text)

    def _queue(self, operation: str, content: str) -> Iterator[Event]:
        """Follow the queue. What is removed from it went into the turn; what is dequeued starts the next one."""
        if operation == "enqueue" and self.host.user_text(content):
            self._queued.append(content)
        elif operation == "popAll":
            self._queued.clear()
        elif operation in ("remove", "dequeue") and self._queued and (not content or content in self._queued):
            taken = self._queued.pop(self._queued.index(content) if content else 0)
            yield from self._meanwhile(taken) if operation == "remove" else ()

    def _meanwhile(self, message: str, *, is_users: bool = True) -> Iterator[Event]:
        yield from _reports(message)
        if is_users and (text := self.host.user_text(message)) and not re.match(r"/[\w:-]+(?:\s|$)", text):
            yield Remark("queued", text)


def _projects_folder() -> str:
    return path(os.environ.get("CLAUDE_CONFIG_DIR") or path(home(), ".claude"), "projects")


def _as_typed(command: str) -> str:
    return f"{tagged(command, 'command-name')} {tagged(command, 'command-args')}".strip()


def _reports(message: str) -> Iterator[Report]:
    """Yield the conclusion in a background subagent's notice."""
    if message.startswith(("<task-notification>", "<agent-notification>")) and (result := tagged(message, "result")):
        yield Report(result)


def _summary(text: str) -> Summary:
    """Return a compaction's summary without the model's scratch work before it and the host's words around it."""
    text = tagged(text.rpartition("</analysis>")[2], "summary") or text
    if text.startswith(_CONTINUED):
        text = text.partition("\nSummary:")[2] or text.partition("\n")[2]
    for trailer in _AFTER_SUMMARY:
        text = text.partition(f"\n{trailer}")[0]
    return Summary(text.strip())


HOST = Claude()
