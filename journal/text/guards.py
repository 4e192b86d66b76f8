"""Whether a guard's commands and paths take in what a tool is about to do."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from journal.text import globs, invocations, shell


def guarded_command(details: Mapping[str, Any], commands: list[list[str]]) -> str | None:
    """Return the first start, among a rule's details, that one of the commands has."""
    for start in details.get("commands", ()):
        for wanted in shell.commands_as_written(start)[:1]:
            if any(invocations.starts_with(words, wanted.words) for words in commands):
                return str(start)
    return None


def guarded_path(details: Mapping[str, Any], paths: Sequence[str], root: str | None) -> str | None:
    """Return the first of the absolute paths that a rule's globs name. With no root, any folder may be the project."""
    joined = "\0".join(paths).replace(os.sep, "/")
    likely = [
        glob for glob in details.get("paths", ()) if glob[:1] == "~" or globs.may_match(glob.removeprefix("./"), joined)
    ]
    return next((path for path in paths if any(_names(glob, path, root) for glob in likely)), None)


def _names(glob: str, path: str, root: str | None) -> bool:
    if glob.startswith("~") or os.path.isabs(glob):
        glob = os.path.expanduser(glob).replace(os.sep, "/")
    elif root is None:
        glob = f"**/{glob.removeprefix('./')}"
    elif path.startswith(top := os.path.join(root, "")):
        glob, path = glob[glob.startswith("./") :], path.removeprefix(top)
    else:
        return False
    return globs.matches(glob, path.replace(os.sep, "/"))
