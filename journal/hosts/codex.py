"""The Codex CLI."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from journal.hosts.codex_scripts import Call, Result, calls_in, results
from journal.hosts.events import Comment, Event, Prompt, Remark, Report, Rewind, Run
from journal.hosts.host import ConfigFiles, HookEvent, Host, edit_of, home, patched_paths, path, whole_plan
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader, parsed
from journal.hosts.user_text import PICTURE, own_words
from journal.util.files import open_binary
from journal.util.jsonio import encodable

_MAX_OUTPUT, _MAX_HEADER = 50_000, 1 << 20
_SHELL_CALLS = ("exec_command", "shell", "shell_command", "container.exec")
_STILL_RUNNING = r"(?m)^Process running with session ID (\d+)"
# Its editor extension puts the open files first, and its app the attachments.
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"
_AFTER_ATTACHMENTS = "\n## My request:"


class Codex(Host):
    name = "codex"
    programs = ("codex",)
    start_words, resume_words = ("codex", "{}"), ("codex", "resume", "{}")
    next_step = "Restart Codex, and trust the new hooks in /hooks."
    conversation_variable = "CODEX_THREAD_ID"
    expands = ""
    shows_notices = True
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "SubagentStart": "subagent_start",
        "SubagentStop": "subagent_stop",
        "Stop": "stop",
    }
    shell_tools = ("Bash",)
    edit_tools = ("apply_patch",)
    plan_tools = ("update_plan",)
    names_folder_of_call = True
    notices = ("# AGENTS.md instructions", "<heartbeat>", "<codex_delegation>")
    cap_encoding, cap_bytes = "utf-8", 9_000  # it takes 2,500 tokens of four bytes

    def config_files(self, project_folder: str | None) -> ConfigFiles:
        folder = path(project_folder, ".codex") if project_folder else _user_folder()
        return ConfigFiles(path(folder, "config.toml"), path(folder, "hooks.json"))

    def transcript_reader(self, path: str) -> TranscriptReader:
        return _Reader(self)

    def transcript_folders(self) -> list[str]:
        return [path(_user_folder(), name) for name in ("sessions", "archived_sessions")]

    def instruction_places(self, project_folder: str) -> list[str]:
        return [path(project_folder, name) for name in ("AGENTS.md", "AGENTS.override.md")]

    def hook_events(self, event: HookEvent, payload: Payload) -> list[Event]:
        if event == "start" and payload.text("source") == "resume":
            with suppress(OSError, ValueError), open_binary(payload.text("transcript_path")) as file:
                return _rewinds(parsed(file.readline(_MAX_HEADER)) or Payload({}))
        return super().hook_events(event, payload)

    def user_text(self, message: str) -> str:
        return super().user_text(message.rpartition(_AFTER_EDITOR_CONTEXT)[2].rpartition(_AFTER_ATTACHMENTS)[2])

    def plan_events(self, tool: str, payload: Payload) -> list[Event]:
        return whole_plan(payload.value("tool_input", "plan"), "step")

    def edited_paths(self, payload: Payload) -> list[str]:
        return patched_paths(payload.text("tool_input", "command"))


class _Reader(TranscriptReader):
    """A paginated history has an item for each command and patch. An older one has only the calls and their output."""

    kinds = frozenset(
        """session_meta turn_context world_state compacted token_usage_record inter_agent_communication_metadata message
        reasoning additional_tools function_call function_call_output custom_tool_call custom_tool_call_output
        web_search_call web_search_end user_message agent_message agent_reasoning task_started task_complete token_count
        turn_aborted context_compacted patch_apply_end exec_command_end mcp_tool_call_end sub_agent_activity
        entered_review_mode exited_review_mode thread_settings_applied thread_goal_updated thread_rolled_back
        UserMessage AgentMessage Reasoning Plan CommandExecution FileChange McpToolCall WebSearch""".split()
    )

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._running: dict[str, Run] = {}  # with the output so far, by session
        self._cells: dict[str, tuple[str, list[str]]] = {}  # the scripts that still run, with what they printed
        self._has_items = False
        self._aliases: set[str] = set()  # a fork gives all of its copies one time
        self._asked: list[str] = []  # each message that stands: its prompt's id, or "" if it is not the user's
        self._turn = self._place = self._goal = self._plan = ""

    @property
    def is_midway(self) -> bool:
        return super().is_midway or bool(self._running or self._cells)

    def may_matter(self, line: bytes) -> bool:
        return not any(kind in line[:150] for kind in (b'"token_count"', b'"reasoning"', b'"exec_command_end"'))

    def kind_of(self, entry: Payload) -> str:
        return entry.text("payload", "item", "type") or entry.text("payload", "type") or entry.text("type")

    def read(self, entry: Payload) -> Iterator[Event]:
        self._timestamp = entry.text("timestamp") or self._timestamp
        item = _object(entry.value("payload"))
        kind = item.text("type") or entry.text("type")
        self._turn = item.text("turn_id") or self._turn
        self._has_items |= "ordinal" in entry.fields
        if kind == "session_meta" and not self.conversation:  # a fork repeats its parent's after its own
            self.conversation, self.folder, self.branch = item.text("id"), item.text("cwd"), item.text("git", "branch")
            self.url, self.commit = item.text("git", "repository_url"), item.text("git", "commit_hash")
            self.is_subagent = isinstance(item.value("source"), dict)
            self.is_one_shot = item.text("source") == "exec"
            yield from _rewinds(entry)
        elif kind == "task_started":
            self._place = str(entry.value("ordinal") or "")
        elif kind == "turn_context":
            self.folder = item.text("cwd") or self.folder
        elif kind == "item_completed" and not self.is_subagent:
            yield from self._item(item.text("item", "type"), _object(item.value("item")))
        elif not self.is_subagent:
            yield from self._item(kind, item)

    def _item(self, kind: str, item: Payload) -> Iterator[Event]:
        text = item.text("message") or text_of(item.value("content"))
        match kind:
            case "user_message" | "UserMessage":
                yield from self._prompt(text, item)
            case "thread_rolled_back" if isinstance(turns := item.value("num_turns"), int) and turns > 0:
                yield from self._end_turn()
                taken, self._asked = self._asked[-turns:], self._asked[:-turns]
                prompts = tuple(filter(None, taken))
                yield Rewind(prompts=prompts) if len(taken) == turns else Rewind(turns=turns - taken.count(""))
            case "thread_goal_updated":
                yield from self._set_goal(item)
            case "agent_message" | "AgentMessage" if text.strip():
                self._leave_plan()
                yield from self._say(text)
            case "Plan":  # it is the answer too, unless one follows
                self._plan = item.text("text")
                yield from self._say(self._plan)
                yield Comment("plan", self._plan)
            case "task_complete" | "turn_aborted":
                yield from self._say(item.text("last_agent_message"))
                yield from self._end_turn()
            case "function_call" | "custom_tool_call":
                arguments = parsed(item.text("arguments")) or Payload({"command": item.text("input")})
                self._calls[item.text("call_id")] = item.text("name"), arguments
                self._leave_plan()
                yield from self._go_on()
            case "function_call_output" | "custom_tool_call_output" if item.text("call_id") in self._calls:
                yield from self._result(*self._calls.pop(item.text("call_id")), item.value("output"))
            case "CommandExecution":
                yield from self._execution(item)
            case "patch_apply_end" | "FileChange":
                self._calls.pop(item.text("call_id") or item.text("id"), None)
                if item.value("success") or item.text("status") == "completed":
                    changes = _object(item.value("changes"))
                    moved = (changes.text(name, "move_path") for name in changes.fields)
                    yield edit_of(self.folder, [*map(encodable, changes.fields), *moved])

    def _prompt(self, message: str, item: Payload) -> Iterator[Event]:
        parts = content if isinstance(content := item.value("content"), list) else ()
        has_picture = item.value("images") or item.value("local_images")
        has_picture = has_picture or any("image" in _object(part).text("type") for part in parts)
        self._asked.append("")
        if text := self.host.user_text(message) or (PICTURE if has_picture else ""):
            yield from self._end_turn()
            self._goal = ""
            # Stored turns are known by this id, so it must not follow a change in what counts as the user's words.
            words = own_words(message.rpartition(_AFTER_EDITOR_CONTEXT)[2])
            self._asked[-1] = f"{self._turn or self._timestamp} {words}"
            alias = f"{self._timestamp} {words}"
            yield Prompt(text, self._asked[-1], self._place, "" if alias in self._aliases else alias)
            self._aliases.add(alias)
            self._place = ""  # what the user adds within the turn takes nothing back

    def _set_goal(self, update: Payload) -> Iterator[Event]:
        """Yield the request that /goal makes. An update within a turn is the agent's."""
        objective, is_active = update.text("goal", "objective"), update.text("goal", "status") == "active"
        if is_active and objective not in ("", self._goal) and not update.value("turnId"):
            yield from self._end_turn()
            yield Prompt(f"/goal {objective}", f"{update.value('goal', 'updatedAt') or self._timestamp} {objective}")
        self._goal = objective

    def _leave_plan(self) -> None:
        if self._said == self._plan:
            self._said = ""

    def _result(self, tool: str, arguments: Payload, answer: object) -> Iterator[Event]:
        output = text_of(answer)
        if tool == "update_plan" or (tool == "apply_patch" and "Success" in output[:200]):
            yield from self._tool_events(tool, arguments.fields, output)
        elif tool in ("wait_agent", "request_user_input") and (reply := parsed(output)):
            for agent in agents if isinstance(agents := reply.value("status"), dict) else ():
                yield Report(reply.text("status", agent, "completed"))
            for question in map(_object, asked if isinstance(asked := arguments.value("questions"), list) else ()):
                if chosen := text_of(reply.value("answers", question.text("id"), "answers"), ", "):
                    yield Remark("choice", f"{chosen} (asked: {question.text('question')})")
        elif self._has_items:
            return
        elif tool in (*_SHELL_CALLS, "write_stdin") and (result := _shell_result(output)):
            command = _line(arguments.value("cmd") or arguments.value("command"))
            yield from self._ran(Call(command, arguments.text("workdir"), str(arguments.value("session_id"))), result)
        elif tool == "exec":
            yield from self._script(arguments.text("command"), [], answer)
        elif tool == "wait" and (cell := self._cells.pop(str(arguments.value("cell_id")), None)):
            yield from self._script(*cell, answer)

    def _script(self, script: str, earlier: list[str], answer: object) -> Iterator[Event]:
        first, *others = map(text_of, answer if isinstance(answer, list) and answer else [answer])
        header, _, rest = first.partition("\nOutput:\n")
        printed = [*earlier, *filter(None, [rest]), *others]
        if cell := re.match(r"Script running with cell ID (\S+)", header):
            self._cells[cell[1]] = script, printed
        elif header.startswith("Script completed"):  # of one that failed, it is not known how far it came
            calls = list(calls_in(script))
            for call, result in zip(calls, results(script, len(calls), printed), strict=True):
                yield from self._ran(call, result)

    def _ran(self, call: Call, result: Result) -> Iterator[Event]:
        started = Run(call.command, "", None, os.path.join(self.folder, call.folder))
        if run := started if call.command.strip() else self._running.pop(call.session, None):
            run = run._replace(output=run.output[-_MAX_OUTPUT:] + result.output, status=_status(result.status))
            if result.session:
                self._running[result.session] = run
            else:
                yield run

    def _execution(self, item: Payload) -> Iterator[Event]:
        from urllib.parse import unquote

        self._has_items = True
        folder = item.text("cwd")
        if folder.startswith("file://"):
            folder = re.sub(r"^/(?=\w:)", "", unquote(folder.removeprefix("file://")))
        if item.text("status") in ("completed", "failed") and item.text("source") != "unified_exec_interaction":
            result = Result(item.text("aggregated_output"), item.value("exit_code"))
            yield from self._ran(Call(_line(item.value("command")), folder), result)


def _rewinds(header: Payload) -> list[Event]:
    """After a rewind, a paginated history goes on in a new file, whose header says where it leaves the old one."""
    place = header.value("payload", "history_base", "end_ordinal_exclusive")
    return [Rewind(str(place))] if place else []


def _object(value: object) -> Payload:
    return Payload(value if isinstance(value, dict) else {})


def _status(value: object) -> int | None:
    return value if isinstance(value, int) and value.bit_length() <= 32 else None


def _line(command: object) -> str:
    """Return a command as the agent wrote it, without the shell that was started for it."""
    is_in_shell = isinstance(command, list) and command[-2:-1] in (["-lc"], ["-c"], ["-Command"])
    return text_of(command[-1] if isinstance(command, list) and is_in_shell else command, " ")


def _shell_result(output: str) -> Result | None:
    """Return what a shell tool's answer says, or None if the command did not run."""
    header, divider, rest = output.partition("\nOutput:\n")
    if running := re.search(_STILL_RUNNING, header):
        return Result(rest, None, running[1])
    if not divider:
        older = parsed(output)
        return Result(older.text("output"), older.value("metadata", "exit_code")) if older else None
    # The header starts with the command, which may be of any length.
    status = re.findall(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,9})$", header)
    return Result(rest, int(status[-1])) if status else None


def _user_folder() -> str:
    return os.environ.get("CODEX_HOME") or path(home(), ".codex")


HOST = Codex()
