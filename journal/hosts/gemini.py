"""The Gemini CLI."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from journal.hosts.events import Event, Prompt, Remark, Run, Summary
from journal.hosts.host import HOOK_SECONDS, ConfigFiles, HookEvent, Host, home, path, whole_plan
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader, parsed
from journal.hosts.user_text import tagged
from journal.util.files import open_binary
from journal.util.jsonio import Json

# The status stands in a footer, after the command's own output.
_FOOTER = r"\n(?:Exit Code: (-?\d{1,10})|(Signal: .*))(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
_UNFINISHED = (
    "Command was cancelled",
    "Command was automatically cancelled",
    "Command moved to background",
    "Command is running in background",
)


class Gemini(Host):
    name = "gemini"
    programs = ("gemini",)
    start_words, resume_words = ("gemini", "--prompt-interactive", "{}"), ("gemini", "--resume", "{}")
    next_step = "Restart Gemini CLI. It runs hooks and servers once the folder is trusted."
    project_variable = "GEMINI_PROJECT_DIR"
    reads_files_above = False
    reads_comments = True
    expands = r"\$[\w{]"
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_tool",
        "AfterTool": "tool",
        "PreCompress": "compressing",
        "AfterAgent": "stop",
    }
    shell_tools = ("run_shell_command",)
    edit_tools = ("write_file", "replace")
    read_tools = ("read_file",)
    plan_tools = ("write_todos",)
    notices = ("System: Please continue.",)
    trailers = ("--- Content from referenced files ---",)

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        both = path(project_folder or os.environ.get("GEMINI_CLI_HOME") or home(), ".gemini", "settings.json")
        return ConfigFiles(both, both)

    def hook_timeout(self) -> Json:
        return {"timeout": HOOK_SECONDS * 1000}

    def matcher(self, event: HookEvent) -> str:
        if event == "compressing":
            return "manual"
        # It looks for the pattern anywhere in a tool's name.
        return f"^({tools})$" if (tools := super().matcher(event)) else ""

    def denial(self, event: str, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def transcript_reader(self, path: str) -> TranscriptReader | None:
        # The older format is one document, which is written anew each time.
        return _Reader(self) if path.endswith(".jsonl") else None

    def transcript_folders(self) -> list[str]:
        return [path(os.environ.get("GEMINI_CLI_HOME") or home(), ".gemini", "tmp")]

    def has_conversation(self, own_id: str) -> bool:
        return super().has_conversation(f"-{own_id[:8]}.json")

    def instruction_places(self, project_folder: str) -> list[str]:
        return [path(project_folder, "GEMINI.md")]

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        return whole_plan(payload.value("tool_input", "todos"), "description")

    def answer(self, payload: Payload) -> str:
        return payload.text("prompt_response")

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        content, error = (text_of(payload.value("tool_response", key)) for key in ("llmContent", "error"))
        return _run(command, content.strip(), error)


class _Reader(TranscriptReader):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._seen: set[str] = set()  # a message is written again whenever it grows
        self._in_turn: set[str] = set()  # the agent's messages since the user's last
        self._rewound: set[str] = set()
        self._project_hash = ""

    def look_ahead(self, lines: Iterable[str]) -> None:
        order: dict[str, None] = {}
        for entry in filter(None, map(parsed, lines)):
            order |= dict.fromkeys(message.text("id") for message in _messages(entry))
            while (target := entry.text("$rewindTo")) and target in order:
                self._rewound.add(order.popitem()[0])

    def find_folder(self, path: str, known: Iterable[str]) -> str:
        from hashlib import sha256

        with suppress(OSError), open_binary(os.path.join(os.path.dirname(path), os.pardir, ".project_root")) as file:
            return os.fsdecode(file.readline().strip())
        return next((each for each in known if sha256(os.fsencode(each)).hexdigest() == self._project_hash), "")

    def read(self, entry: Payload) -> Iterator[Event]:
        if entry.text("sessionId") and entry.text("projectHash"):
            self.conversation, self.is_subagent = entry.text("sessionId"), entry.text("kind") == "subagent"
            self._project_hash, self._timestamp = entry.text("projectHash"), entry.text("startTime")
        for message in () if self.is_subagent else _messages(entry):
            if message.text("id") not in self._rewound:
                yield from self._message(message)

    def _message(self, message: Payload) -> Iterator[Event]:
        ident, content = message.text("id"), text_of(message.value("content"))
        if not (self._is_new(ident) or ident in self._in_turn):
            return
        self._timestamp = message.text("timestamp") or self._timestamp
        if content.lstrip().startswith("<state_snapshot>"):
            yield Summary(tagged(content, "state_snapshot"))
        elif message.text("type") == "user" and (text := self.host.user_text(content)):
            yield from self._end_turn()
            self._in_turn.clear()
            yield Prompt(text, ident or f"{self._timestamp} {text}")
        elif message.text("type") == "gemini":
            self._in_turn.add(ident)
            if self._is_new(f"{ident} {content}"):
                yield from self._say(content)
            for call in calls if isinstance(calls := message.value("toolCalls"), list) else ():
                yield from self._go_on()
                yield from self._call(Payload(call if isinstance(call, dict) else {}))

    def _call(self, call: Payload) -> Iterator[Event]:
        parts = call.value("result")
        if not (isinstance(parts, list) and parts and isinstance(parts[0], dict) and self._is_new(call.text("id"))):
            return
        output, error = (Payload(parts[0]).text("functionResponse", "response", key) for key in ("output", "error"))
        if call.text("name") == "ask_user" and (reply := parsed(output)):
            answers = reply.value("answers")
            yield Remark("choice", text_of(list(answers.values()) if isinstance(answers, dict) else None, "; "))
        elif call.text("status") != "cancelled":
            yield from self._tool_events(call.text("name"), call.value("args"), {"llmContent": output, "error": error})

    def _is_new(self, ident: str) -> bool:
        is_new = not ident or ident not in self._seen
        self._seen.add(ident)
        return is_new


def _messages(entry: Payload) -> list[Payload]:
    """Return the messages of an entry: one message, a whole document, or a change that lists them all anew."""
    listed = entry.value("messages") or entry.value("$set", "messages") or [entry.fields]
    return (
        [Payload(item) for item in listed if isinstance(item, dict) and "type" in item]
        if isinstance(listed, list)
        else []
    )


def _run(command: str, content: str, error: str) -> Run | None:
    if content.startswith("<untrusted_context"):
        content = content.partition("\n")[2].removesuffix("</untrusted_context>").strip()
    if content.startswith(_UNFINISHED):
        return None
    status = 0
    if footer := re.compile(_FOOTER).search("\n" + content, max(0, len(content) - 1000)):
        content, status = content[: max(0, footer.start() - 1)], int(footer[1] or 1)
    if content.startswith("Command: "):  # older versions repeat the command, and fill in every field
        content = content.partition("\nOutput: ")[2].removesuffix("\nError: (none)")
    output = content.removeprefix("Output: ").removeprefix("(empty)")
    return Run(command, output if error in output else f"{output}\n{error}", status or int(bool(error)))


HOST = Gemini()
