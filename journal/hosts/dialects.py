"""How each host's hooks speak. `journal setup` registers the same events that `journal hook` understands."""

from typing import Literal

HookEvent = Literal["start", "prompt", "tool", "tool_failed", "compressing", "compacted", "stop"]


class Dialect:
    def __init__(
        self,
        events: dict[str, HookEvent],
        *,
        project_variable: str = "",
        shell_tools: tuple[str, ...] = (),
        edit_tools: tuple[str, ...] = (),
        cap_encoding: str = "utf-16-le",
        cap_bytes: int = 19_000,
    ) -> None:
        self.events = events
        self.project_variable = project_variable
        self.shell_tools = shell_tools
        self.edit_tools = edit_tools
        self._cap_encoding = cap_encoding
        self._cap_bytes = cap_bytes

    def share_of_cap(self, context: str) -> float:
        """Above 1, the host would put the text in a file and show the model only its start."""
        return len(context.encode(self._cap_encoding)) / self._cap_bytes


# The default cap leaves a margin below 10,000 of JavaScript's characters. Codex takes 2,500 tokens of four bytes.
DIALECTS = {
    "claude": Dialect(
        {
            "SessionStart": "start",
            "UserPromptSubmit": "prompt",
            "PostToolUse": "tool",
            "PostToolUseFailure": "tool_failed",
            "PostCompact": "compacted",
            "Stop": "stop",
        },
        project_variable="CLAUDE_PROJECT_DIR",
        shell_tools=("Bash", "PowerShell"),
        edit_tools=("Edit", "MultiEdit", "Write", "NotebookEdit"),
    ),
    "codex": Dialect(
        {"SessionStart": "start", "UserPromptSubmit": "prompt", "PostToolUse": "tool", "Stop": "stop"},
        shell_tools=("Bash",),
        edit_tools=("apply_patch",),
        cap_encoding="utf-8",
        cap_bytes=9_000,
    ),
    "gemini": Dialect(
        {
            "SessionStart": "start",
            "BeforeAgent": "prompt",
            "AfterTool": "tool",
            "PreCompress": "compressing",
            "AfterAgent": "stop",
        },
        project_variable="GEMINI_PROJECT_DIR",
        shell_tools=("run_shell_command",),
        edit_tools=("write_file", "replace"),
    ),
    "cursor": Dialect({"sessionStart": "start"}, project_variable="CURSOR_PROJECT_DIR"),
}
