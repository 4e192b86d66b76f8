"""The Gemini CLI."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from journal.hosts.events import Comment, Event, Prompt, Remark, Rewind, Run, Summary
from journal.hosts.host import HOOK_SECONDS, ConfigFiles, HookEvent, Host, home, path, whole_plan
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader, parsed
from journal.hosts.user_text import PICTURE, tagged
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
    shows_notices = True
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
    folder_argument = "dir_path"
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

    def is_one_shot(self, payload: Payload) -> bool:
        # Only its command line tells. A turn takes the mark when it begins, so no other event need look.
        is_own = os.environ.get("GEMINI_SESSION_ID") == payload.text("session_id")
        if not is_own or self.event_name(payload) != "BeforeAgent":
            return False
        flag = re.search(r" (-p|--prompt|-i|--prompt-interactive)(?:[ =]|$)", _command_line())
        return flag is not None and flag[1] in ("-p", "--prompt")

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
    kinds = frozenset(("user", "gemini", "info", "warning", "error", ""))  # its header and its changes have none

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._seen: set[str] = set()  # a message is written again whenever it grows
        self._in_turn: set[str] = set()  # the agent's messages since the user's last
        self._rewound: set[str] = set()
        self._project_hash = ""
        self._written: dict[str, str] = {}  # the latest Markdown file, which may turn out to be a plan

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
        if target := entry.text("$rewindTo"):  # its turns may have been stored already
            yield from self._end_turn()
            yield Rewind(target)
        for message in () if self.is_subagent else _messages(entry):
            if message.text("id") not in self._rewound:
                yield from self._message(message)
            elif self._is_new(message.text("id")):  # a rewind has no time of its own, and comes after these
                self._timestamp = message.text("timestamp") or self._timestamp

    def _message(self, message: Payload) -> Iterator[Event]:
        ident, content = message.text("id"), text_of(message.value("content"))
        if not (self._is_new(ident) or ident in self._in_turn):
            return
        self._timestamp = message.text("timestamp") or self._timestamp
        if content.lstrip().startswith("<state_snapshot>"):
            yield Summary(tagged(content, "state_snapshot"))
        elif message.text("type") == "user" and (text := self.host.user_text(content) or _picture(message)):
            yield from self._end_turn()
            self._in_turn.clear()
            yield Prompt(text, ident or f"{self._timestamp} {text}", ident)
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
        elif call.text("name") == "exit_plan_mode":
            name = call.text("args", "plan_filename") or call.text("args", "plan_path")
            yield Comment("plan", self._written.get(os.path.basename(name), ""))
            if feedback := output.partition("User feedback: ")[2].partition("\n\nThe plan is stored at")[0]:
                yield Remark("correction", feedback)
        elif call.text("status") != "cancelled" and not error.startswith("Tool execution "):  # blocked, or denied
            self._follow_plan_file(call)
            yield from self._tool_events(call.text("name"), call.value("args"), {"llmContent": output, "error": error})

    def _follow_plan_file(self, call: Payload) -> None:
        name = os.path.basename(call.text("args", "file_path"))
        if call.text("name") == "write_file" and name.endswith(".md"):
            self._written = {name: call.text("args", "content")}
        elif call.text("name") == "replace" and name in self._written:
            old, new = call.text("args", "old_string"), call.text("args", "new_string")
            self._written[name] = self._written[name].replace(old, new, 1)

    def _is_new(self, ident: str) -> bool:
        is_new = not ident or ident not in self._seen
        self._seen.add(ident)
        return is_new


def _command_line() -> str:
    """Return the command line of the process that started this hook's shell, or "" where there is no `ps`."""
    import subprocess

    process, line = str(os.getppid()), ""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        while not line or " hook gemini" in line:
            shown = subprocess.run(
                ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", process], capture_output=True, timeout=1
            )
            process, line = os.fsdecode(shown.stdout).split(None, 1)
        return line.strip()
    return ""


def _messages(entry: Payload) -> list[Payload]:
    """Return the messages of an entry: one message, a whole document, or a change that lists them all anew."""
    listed = entry.value("messages") or entry.value("$set", "messages") or [entry.fields]
    return (
        [Payload(item) for item in listed if isinstance(item, dict) and "type" in item]
        if isinstance(listed, list)
        else []
    )


def _picture(message: Payload) -> str:
    """Return what stands for a message that has only pictures, or "". A tool's result may have one too."""
    parts = content if isinstance(content := message.value("content"), list) else []
    return PICTURE if parts and all(isinstance(part, dict) and "inlineData" in part for part in parts) else ""


def _run(command: str, content: str, error: str) -> Run | None:
    if content.endswith("</hook_context>"):  # a transcript has what hooks told the model too
        content = content.rpartition("\n\n<hook_context>")[0]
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
