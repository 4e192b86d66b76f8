"""Writes docs/tools.md from the tools' declarations. A test fails when that page is stale."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import limits, tools
from journal.tools import reference
from journal.tools.tool import Tool

PAGE = ROOT / "docs" / "tools.md"
INTRODUCTION = f"""\
# Tool reference

<!-- Made by scripts/make_tool_reference.py. Change the declarations in journal/tools/ and run it again. -->

These are the tools that an agent calls over MCP. You can also call any of them [from a script](scripting.md), with
`journal call TOOL JSON`, or [from Python](python.md). `journal help TOOL` prints a tool's entry.

The tools come in four toolsets. The server lists `agent` unless `--tools` chooses others, and the other three
[stand in for other servers](moving.md).

A star marks a required argument. A string holds up to {limits.NAME} characters unless its row says otherwise."""
EFFECTS = {"read": "Only reads.", "write": "Writes.", "erase": "Writes, and can remove or overwrite."}


def page() -> str:
    toolsets = {name: tools.toolset(name) for name in tools.TOOLSETS}
    index = [(f"`{name}`", ", ".join(f"[{tool}](#{tool})" for tool in each)) for name, each in toolsets.items()]
    blocks = [INTRODUCTION, table(("Toolset", "Tools"), index)]
    for name, each in toolsets.items():
        blocks += [f"## The `{name}` toolset", *(block for tool in each.values() for block in entry(tool))]
    return "\n\n".join(blocks) + "\n"


def entry(tool: Tool) -> list[str]:
    rows = [(f"`{name}`", *about) for name, *about in reference.arguments(tool)]
    arguments = table(("Argument", "Takes", "Notes"), rows) if rows else "No arguments."
    first, *rest = reference.paragraphs(tool)
    return [f"### {tool.name}", f"{first} *{EFFECTS[tool.effect]}*", *rest, arguments]


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [headings, ("---",) * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
