"""Reads Claude Code and Codex transcripts as the steps that their hosts went through.

It shares no code with the product, so that a benchmark can take it as the truth.
"""

import gzip
import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

# The user spoke outside a prompt: a correction, an answer to a question, or queued text. No hook is told.
ASIDE = "Aside"
_HOST_BLOCK = re.compile(r"(?s)<(system[-_]\w+|ide_\w+)>.*?</\1>")
_NO_PROMPT = ("<local-command-", "<command-name>", "<bash-", "[Request interrupted")
_NEVER_RAN = ("The user doesn't want to", "<tool_use_error>")


@dataclass
class Step:
    name: str  # the hook event's, or ASIDE
    fields: dict  # the event's own
    at: int  # nanoseconds since 1970
    written: int  # how many lines the transcript has by then
    cwd: str
    branch: str | None
    said: str = ""  # the user's own words in it


@dataclass(eq=False)
class Conversation:
    host: str
    name: str
    lines: list[str]
    id: str = ""
    is_subagent: bool = False
    steps: list[Step] = field(default_factory=list)


def files_in(folder):
    return sorted(path for path in Path(folder).iterdir() if path.name.endswith((".jsonl", ".jsonl.gz")))


def lines_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        yield from file


def entries_of(lines):
    """Yields each line that parses, with its number from 0."""
    for number, line in enumerate(lines):
        try:
            yield number, json.loads(line)
        except ValueError:
            continue


def starting_folder(path):
    folders = (entry.get("payload", entry).get("cwd") for _, entry in entries_of(lines_of(path)))
    return next(filter(None, folders), None)


def read(name, lines):
    reader = _Codex(name, lines) if name.startswith("rollout-") else _Claude(name, lines)
    for reader.number, entry in entries_of(lines):
        if stamp := entry.get("timestamp"):
            reader.at = max(reader.at, round(datetime.fromisoformat(stamp).timestamp() * 1000) * 10**6)
        reader.take(entry)
    reader.finish()
    reader.conversation.steps.sort(key=lambda step: (step.written, step.at))
    return reader.conversation


def edited_files(step):
    """Returns the absolute paths that a step changed with one of the host's editing tools."""
    if step.name != "PostToolUse":
        return []
    tool, given = step.fields["tool_name"], step.fields["tool_input"]
    paths = []
    if tool == "apply_patch":
        paths = re.findall(r"(?m)^\*\*\* (?:Add File|Update File|Move to): (.+)$", given["command"])
    elif tool in ("Edit", "MultiEdit", "Write", "NotebookEdit"):
        paths = [given.get("file_path") or given["notebook_path"]]
    return [Path(step.cwd, path) for path in paths]


def command_run(step):
    """Returns the shell command that a step finished, well or badly, or an empty string."""
    is_run = step.name in ("PostToolUse", "PostToolUseFailure") and step.fields["tool_name"] == "Bash"
    return step.fields["tool_input"].get("command", "") if is_run else ""


class _Reader:
    host = ""

    def __init__(self, name, lines):
        self.conversation = Conversation(self.host, name, lines)
        self.number, self.at, self.cwd, self.branch = 0, 0, "", None
        self.calls = {}

    def step(self, name, *, before_line=False, said="", **fields):
        return Step(name, fields, self.at, self.number + (not before_line), self.cwd, self.branch, said)

    def add(self, name, **fields):
        self.conversation.steps.append(self.step(name, **fields))

    def compact(self, **fields):
        self.add("PreCompact", before_line=True, trigger=fields["trigger"])
        self.add("SessionStart", before_line=True, source="compact")
        self.add("PostCompact", before_line=True, **fields)

    def finish(self):
        pass


class _Claude(_Reader):
    host = "claude"

    def __init__(self, name, lines):
        super().__init__(name, lines)
        self.stop = None  # what the turn would end with, if nothing followed
        self.trigger = "auto"
        self.queue = []
        self.background_agents = {}

    def take(self, entry):
        self.cwd, self.branch = entry.get("cwd") or self.cwd, entry.get("gitBranch") or self.branch
        kind, data = entry.get("type"), entry.get("data") or entry.get("attachment") or {}
        self._start(entry, data.get("hookName", ""))
        if kind in ("user", "assistant") and entry.get("isSidechain"):
            self._tools(entry, agent_id=entry.get("agentId", "agent"))
        elif kind == "user":
            self._tools(entry)
            self._user(entry)
        elif kind == "assistant":
            self._assistant(entry)
            self._tools(entry)
        elif data.get("type") == "agent_progress":
            self._tools(data["message"], agent_id=data.get("agentId", "agent"))
        elif kind == "queue-operation":
            self._queued(entry["operation"], _text(entry.get("content")))
        elif entry.get("subtype") == "compact_boundary":
            self.trigger = entry.get("compactMetadata", {}).get("trigger", "auto")
        elif entry.get("subtype") in ("stop_hook_summary", "turn_duration"):
            self.finish()

    def finish(self):
        if self.stop:
            self.conversation.steps.append(self.stop)
        self.stop = None

    def _start(self, entry, hook):
        """Adds the start. Where the user had a start hook of their own, the transcript names its source."""
        steps = self.conversation.steps
        if not self.conversation.id and entry.get("cwd"):
            self.conversation.id = entry["sessionId"]
            self.conversation.is_subagent = bool(entry.get("isSidechain"))
            if not self.conversation.is_subagent:
                source = "clear" if hook == "SessionStart:clear" or "planContent" in entry else "startup"
                self.add("SessionStart", before_line=True, source=source)
        elif hook == "SessionStart:resume" and steps and steps[-1].name != "SessionStart":
            self.finish()
            self.add("SessionStart", before_line=True, source="resume")

    def _assistant(self, entry):
        message = entry["message"]
        if message.get("model") == "<synthetic>":
            return
        if any(block["type"] == "tool_use" for block in _blocks(entry)):
            self.stop = None
        elif text := _text(message["content"]).strip():
            self.stop = self.step("Stop", stop_hook_active=False, last_assistant_message=text)

    def _user(self, entry):
        text = _text(entry["message"]["content"]).strip()
        if entry.get("isCompactSummary"):
            self.compact(trigger=self.trigger, compact_summary=text)
        elif text.startswith("[Request interrupted"):
            self.stop = None
        elif text and not entry.get("isMeta") and not text.startswith(_NO_PROMPT):
            self.finish()
            if text.startswith("<command-message>"):
                text = f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}".strip()
            is_notice = text.startswith("<task-notification>")
            if is_notice:
                self._notice(text)
            said = "" if is_notice else _HOST_BLOCK.sub("", text).strip()
            self.add("UserPromptSubmit", before_line=True, said=said, prompt=text)

    def _notice(self, text):
        agent = _tagged(text, "task-id")
        if kind := self.background_agents.pop(agent, None):
            self._subagent_stop(agent, kind, _tagged(text, "result"))

    def _subagent_stop(self, agent, kind, conclusion):
        self.add("SubagentStop", before_line=True, agent_id=agent, agent_type=kind, last_assistant_message=conclusion)

    def _queued(self, operation, text):
        """Follows the queue. What is removed went to the working agent; what is dequeued becomes a prompt."""
        if operation == "enqueue" and text.startswith("<task-notification>"):
            self._notice(text)
        elif operation == "enqueue" and text and not text.startswith(("{", "/")):
            self.queue.append(text)
        elif operation == "remove" and self.queue:
            self.add(ASIDE, said=self.queue.pop(0))
        elif operation in ("dequeue", "popAll"):
            self.queue.clear()

    def _tools(self, entry, **agent):
        for block in _blocks(entry):
            if block["type"] == "tool_use" and block["id"] not in self.calls:
                call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"], **agent}
                self.calls[block["id"]] = call
                self.add("PreToolUse", **call)
            elif block["type"] == "tool_result" and (call := self.calls.pop(block["tool_use_id"], None)):
                self._result(call, block, entry.get("toolUseResult"))

    def _result(self, call, block, response):
        text = _text(block.get("content"))
        if block.get("is_error"):
            if not text.startswith(_NEVER_RAN):
                self.add("PostToolUseFailure", before_line=True, error=text, is_interrupt=False, **call)
            elif correction := text.partition("the user said:")[2].strip():
                self.add(ASIDE, said=correction)
            return
        if response is None:  # the parent's copy of a subagent's call has only the text
            response = {"stdout": text, "stderr": "", "interrupted": False} if call["tool_name"] == "Bash" else text
        details = response if isinstance(response, dict) else {}
        if agent := details.get("agentId"):
            kind = call["tool_input"].get("subagent_type", "general-purpose")
            if details.get("isAsync"):
                self.background_agents[agent] = kind
            else:
                self._subagent_stop(agent, kind, _text(details.get("content")))
        self.add("PostToolUse", before_line=True, tool_response=response, **call)
        for answer in details.get("answers", {}).values():
            self.add(ASIDE, said=answer)


class _Codex(_Reader):
    host = "codex"

    def __init__(self, name, lines):
        super().__init__(name, lines)
        self.thread = ""
        self.agent = {}
        self.is_inherited = False  # within a fork's copy of its parent's history
        self.running = {}

    def take(self, entry):
        payload = entry.get("payload", {})
        kind = payload.get("type", entry.get("type"))
        if kind == "session_meta" and not self.thread:
            self._start(payload)
        elif kind == "task_started" and self.is_inherited:
            self.is_inherited = payload["turn_id"] < self.thread  # these ids begin with their time
        elif self.is_inherited:
            return
        elif kind == "turn_context":
            self.cwd = payload["cwd"]
        elif kind == "user_message" and not self.agent:
            self.add("UserPromptSubmit", before_line=True, said=payload["message"].strip(), prompt=payload["message"])
        elif kind == "task_complete":
            name, answer = "SubagentStop" if self.agent else "Stop", payload.get("last_agent_message")
            self.add(name, before_line=True, stop_hook_active=False, last_assistant_message=answer, **self.agent)
        elif kind == "compacted" and not self.agent:
            self.compact(trigger="auto")
        elif kind in ("function_call", "custom_tool_call"):
            self._call(payload)
        elif kind in ("function_call_output", "custom_tool_call_output") and payload["call_id"] in self.calls:
            self._result(self.calls.pop(payload["call_id"]), _text(payload["output"]))
        # Only the first line names the branch, which says nothing of later turns.
        if self.conversation.steps:
            self.branch = None

    def _start(self, meta):
        self.conversation.id = self.thread = meta["id"]
        self.cwd, self.branch = meta["cwd"], (meta.get("git") or {}).get("branch")
        self.is_inherited = bool(meta.get("forked_from_id"))
        if isinstance(meta.get("source"), dict):
            origin = meta["source"].get("subagent")
            spawn = origin.get("thread_spawn", {}) if isinstance(origin, dict) else {"agent_role": origin}
            self.conversation.id = spawn.get("parent_thread_id") or meta.get("parent_thread_id") or self.thread
            self.conversation.is_subagent = True
            self.agent = {"agent_id": self.thread, "agent_type": spawn.get("agent_role") or "default"}
        else:
            self.add("SessionStart", source="startup")

    def _call(self, payload):
        tool = payload["name"]
        given = json.loads(payload["arguments"]) if "arguments" in payload else {"command": payload["input"]}
        if tool == "exec_command":
            tool, given = "Bash", {"command": given["cmd"]}
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": payload["call_id"], **self.agent}
        self.calls[payload["call_id"]] = call
        if tool != "write_stdin":
            self.add("PreToolUse", **call)

    def _result(self, call, output):
        earlier = ""
        if call["tool_name"] == "write_stdin":
            call, earlier = self.running.pop(str(call["tool_input"].get("session_id")), (None, ""))
            if call is None:
                return
        if call["tool_name"] == "Bash":
            header, _, output = output.partition("\nOutput:\n")
            output = earlier + output
            if session := re.search(r"Process running with session ID (\d+)", header):
                self.running[session[1]] = call, output
            if "Process exited with code" not in header:
                return
        elif call["tool_name"] == "apply_patch" and "Success." not in output:
            return
        self.add("PostToolUse", before_line=True, tool_response=output, **call)


def _blocks(entry):
    content = entry.get("message", {}).get("content")
    return content if isinstance(content, list) else []


def _text(content):
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""


def _tagged(text, tag):
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
