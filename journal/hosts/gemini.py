"""The Gemini CLI."""

import os
import re
from collections.abc import Mapping

from journal.hosts.events import Run
from journal.hosts.host import HOOK_SECONDS, ConfigFiles, HookEvent, Host, home, path
from journal.hosts.payload import Payload, text_of
from journal.util.jsonio import Json

# The status stands in a footer, after the command's own output.
_FOOTER = r"\n(?:Exit Code: (-?\d{1,10})|(Signal: .*))(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\Z"
_UNFINISHED = ("Command was cancelled", "Command was automatically cancelled", "Command moved to background")


class Gemini(Host):
    name = "gemini"
    next_step = "Restart Gemini CLI. A project's settings count once its folder is trusted."
    project_variable = "GEMINI_PROJECT_DIR"
    expands = r"\$[\w{]"
    events: Mapping[str, HookEvent] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "tool",
        "PreCompress": "compressing",
        "AfterAgent": "stop",
    }
    shell_tools = ("run_shell_command",)
    edit_tools = ("write_file", "replace")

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

    def answer(self, payload: Payload) -> str:
        return payload.text("prompt_response")

    def finished_run(self, command: str, payload: Payload, *, failed: bool) -> Run | None:
        content, error = (text_of(payload.value("tool_response", key)) for key in ("llmContent", "error"))
        return _run(command, content.strip(), error)


def _run(command: str, content: str, error: str) -> Run | None:
    if content.startswith("<untrusted_context"):
        content = content.partition("\n")[2].removesuffix("</untrusted_context>").strip()
    if content.startswith(_UNFINISHED):
        return None
    status = 0
    if footer := re.compile(_FOOTER).search("\n" + content, max(0, len(content) - 1000)):
        content, status = content[: max(0, footer.start() - 1)], int(footer[1] or 1)
    output = content.removeprefix("Output: ").removeprefix("(empty)")
    return Run(command, output if error in output else f"{output}\n{error}", status or int(bool(error)))


HOST = Gemini()
