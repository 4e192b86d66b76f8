"""The toolsets. Each is loaded only when one of its tools is wanted."""

from functools import cache
from importlib import import_module

from journal.errors import InvalidArgument, UnknownTool, short_repr, suggestion
from journal.settings import toolsets_in
from journal.tools.tool import Tool

_MODULES = {
    "agent": "tools.agent",
    "db": "compat.whimsicality",
    "memory": "compat.memory_worth",
    "notes": "compat.notes",
}
TOOLSETS = tuple(_MODULES)


def toolset(name: str) -> dict[str, Tool]:
    tools: dict[str, Tool] = import_module(f"journal.{_MODULES[name]}").toolset.tools
    return tools


def toolset_names(choice: str | None) -> list[str]:
    """Return the toolsets in a comma list, which may say "all"."""
    names = toolsets_in(choice)
    if not names or not set(names) <= {*TOOLSETS, "all"}:
        raise InvalidArgument(f"the toolsets are {', '.join(TOOLSETS)} or all, not {short_repr(choice)}")
    return list(TOOLSETS) if "all" in names else list(dict.fromkeys(names))


def compat_toolsets_named(choice: str | None) -> list[str]:
    """Return the compatibility toolsets that a comma list names one by one, not as "all"."""
    return [name for name in toolsets_in(choice) if name not in ("agent", "all")]


def check_listed(name: str, listed: list[str]) -> None:
    """Raise UnknownTool unless one of these toolsets has the tool."""
    if not any(name in toolset(each) for each in listed):
        known = [known for each in listed for known in toolset(each)]
        raise UnknownTool(f"this server lists no tool {short_repr(name)}.{suggestion(name, known)}")


@cache
def find(name: str) -> Tool:
    """Return the tool of that name, loading only its toolset."""
    family = {"journal": "agent", "db": "db", "memory": "memory"}.get(name.partition("_")[0], "notes")
    tool = toolset(family).get(name)
    if tool is None:
        known = [known for each in TOOLSETS for known in toolset(each)]
        raise UnknownTool(f"there is no tool {short_repr(name)}.{suggestion(name, known)}")
    return tool
