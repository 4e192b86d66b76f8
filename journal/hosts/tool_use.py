"""What a tool call did, from each host's way of reporting it."""

import os
import re
from typing import Any, NamedTuple

from journal import limits
from journal.hosts.payload import Payload
from journal.util import jsonio

_MAX_FILES = 50
# The status stands in a header (Claude Code, Codex) or in a footer (Gemini), outside the command's own output.
_HEADER = r"(?m)^(?:Exit code:? |Process exited with code )(-?\d{1,10})\b"
_FOOTER = r"\n(?:Exit Code: (-?\d{1,10})|(Signal: .*))(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
_UNFINISHED = ("Command was cancelled", "Command was automatically cancelled", "Command moved to background")


class Run(NamedTuple):
    command: str
    output: str
    status: int | None  # None where the host doesn't say


def edited_files(payload: Payload) -> list[str]:
    """Absolute, where the event names its working folder."""
    if payload.moment != "tool" or payload.value("tool_response", "error"):
        return []
    paths = [payload.text("tool_input", key) for key in ("file_path", "notebook_path")]
    if patch := payload.text("tool_input", "command"):
        paths += re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)
    folder = payload.working_folder() or ""
    return [os.path.join(folder, path) for path in paths if 0 < len(path) <= limits.PATH][:_MAX_FILES]


def finished_run(payload: Payload) -> Run | None:
    """Nothing for a command that was interrupted or is still running."""
    command, response = _text_of(payload.value("tool_input", "command"), " "), payload.value("tool_response")
    unfinished = (("is_interrupt",), ("tool_response", "interrupted"), ("tool_response", "backgroundTaskId"))
    if not command.strip() or any(payload.value(*path) for path in unfinished):
        return None
    if payload.moment == "tool_failed":
        output, status = _split_header(payload.text("error"))
        return Run(command, output, status or 1)
    if payload.host == "gemini":
        return _gemini_run(command, payload)
    if not isinstance(response, dict):
        output, status = _split_header(_text_of(response))
    else:
        output = _text_of([response.get(key) for key in ("output", "stdout", "stderr")])
        codes = (
            response.get("exit_code"),
            response.get("exitCode"),
            payload.value("tool_response", "metadata", "exit_code"),
        )
        status = next((code for code in codes if isinstance(code, int) and code.bit_length() <= 32), None)
    # Claude Code has another event for a failure.
    return Run(command, output, 0 if status is None and payload.host == "claude" else status)


def _gemini_run(command: str, payload: Payload) -> Run | None:
    content = _text_of(payload.value("tool_response", "llmContent")).strip()
    if content.startswith("<untrusted_context"):
        content = content.partition("\n")[2].removesuffix("</untrusted_context>").strip()
    if content.startswith(_UNFINISHED):
        return None
    status, error = 0, _text_of(payload.value("tool_response", "error"))
    if footer := re.compile(_FOOTER).search("\n" + content, max(0, len(content) - 1000)):
        content, status = content[: max(0, footer.start() - 1)], int(footer[1] or 1)
    output = content.removeprefix("Output: ").removeprefix("(empty)")
    return Run(command, output if error in output else f"{output}\n{error}", status or int(bool(error)))


def _split_header(text: str) -> tuple[str, int | None]:
    header, divider, output = text.partition("\nOutput:\n")
    if divider and len(header) < 300 and (status := re.search(_HEADER, header)) and not text.startswith("Exit code "):
        return output, int(status[1])
    if text.startswith(("Exit code", "Process exited")) and (status := re.match(_HEADER, text)):
        return text[status.end() :], int(status[1])
    return text, None


def _text_of(value: Any, between: str = "\n") -> str:
    """Text, alone, in an object or in a list of parts."""
    parts = value if isinstance(value, list) else [value]
    parts = [part.get("text") or part.get("message") if isinstance(part, dict) else part for part in parts]
    return jsonio.encodable(between.join(part for part in parts if part and isinstance(part, str)))
