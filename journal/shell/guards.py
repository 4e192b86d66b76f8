"""Whether a guard's commands and paths take in what a tool is about to do."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from journal.shell import calls, effects, matching
from journal.shell.programs import Call
from journal.text import globs


class Change(NamedTuple):
    """A path that is written, from the top of its worktree if it lies in one. It may have wildcards."""

    path: str
    absolute: str = ""
    is_tree: bool = False  # all that it holds changes too


def guards_command(details: Mapping[str, Any], line: str) -> bool:
    """True if the line runs one of a rule's commands."""
    return "commands" in details and any(guards_call(details, call) for call in calls.of_line(line))


def guards_call(details: Mapping[str, Any], call: Call) -> bool:
    """True if the call is one of a rule's commands. A preview counts only for a guard that names it as one."""
    return any(
        matching.starts_with(call, start) and (not effects.previews(call) or effects.previews(calls.one(start)))
        for start in details.get("commands", ())
    )


def guards_path(details: Mapping[str, Any], changes: Sequence[Change]) -> bool:
    """True if one of the changes may reach what a rule's globs name."""
    from_root = _Paths([(change.absolute.replace(os.sep, "/"), change) for change in changes])
    from_top = _Paths([(change.path, change) for change in changes if not os.path.isabs(change.path)])
    return any(
        from_root.may_reach(os.path.expanduser(glob).replace(os.sep, "/"))
        if glob[:1] == "~" or os.path.isabs(glob)
        else from_top.may_reach(glob[glob.startswith("./") :])
        for glob in details.get("paths", ())
    )


class _Paths:
    """Changes whose paths start at one place. They are joined, so that one look rules out most globs."""

    def __init__(self, changes: list[tuple[str, Change]]) -> None:
        self._paths = [path for path, _ in changes]
        self._joined = "\n".join(self._paths)
        self._wide = [
            (path, change.is_tree)
            for path, change in changes
            if path and (change.is_tree or not set("*?[").isdisjoint(change.path))
        ]

    def may_reach(self, glob: str) -> bool:
        if globs.may_match(glob, self._joined) and any(globs.matches(glob, path) for path in self._paths):
            return True
        return any(matching.may_touch(glob, path, is_tree) for path, is_tree in self._wide)
