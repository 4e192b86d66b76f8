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
    for path, absolute, is_tree in changes:
        is_plain = not is_tree and set("*?[").isdisjoint(path)
        for glob in details.get("paths", ()):
            if glob[:1] == "~" or os.path.isabs(glob):
                glob, own = os.path.expanduser(glob).replace(os.sep, "/"), absolute.replace(os.sep, "/")
            elif os.path.isabs(path):
                continue
            else:
                glob, own = glob[glob.startswith("./") :], path
            if globs.may_match(glob, own) and globs.matches(glob, own):
                return True
            if not is_plain and own and matching.may_touch(glob, own, is_tree):
                return True
    return False
