"""Whether git would commit a config file, and the lines of `info/exclude` that keep it from doing so."""

import os
import re
from contextlib import suppress

from journal import git
from journal.git.history import Git

_SECONDS = 30
_MARK = "# Written by `journal setup`: this file holds paths of this machine."


def is_tracked(path: str) -> bool:
    return bool(_ask(path, "ls-files", "--"))


def is_seen(path: str) -> bool:
    """True if `git add -A` would take the file, or the one that it links to."""
    in_repository = git.locate(os.path.dirname(os.path.realpath(path)))
    # Whoever keeps the home folder in git adds each file by name.
    takes_new_files = in_repository.git_dir and in_repository.root != os.path.realpath(os.path.expanduser("~"))
    return is_tracked(path) or bool(takes_new_files and not _ask(path, "check-ignore", "--"))


def can_hide(path: str) -> bool:
    """True if git is known not to track the file, and no rule would take back a line that excludes it."""
    if os.path.realpath(path) != path or _ask(path, "ls-files", "--") != "":
        return False
    return not re.search(r":\d+:!", _ask(path, "check-ignore", "--verbose", "--") or "")


def with_exclusion(text: str, name: str) -> str:
    """Return the text of `info/exclude` with a line for the file that has this path in a worktree."""
    return text if without_exclusion(text, name) != text else f"{_MARK}\n/{name}\n{text}"


def without_exclusion(text: str, name: str) -> str:
    return re.sub(rf"(?m)^{re.escape(_MARK)}\r?\n/{re.escape(name)}(?:\r?\n|\Z)", "", text)


def worktrees(checkout: git.Checkout) -> list[str]:
    """Return the top folders of the repository's worktrees, this one first."""
    listed = ""
    with suppress(OSError, LookupError):
        listed = Git(checkout.root, _SECONDS).run("worktree", "list", "--porcelain") if checkout.git_dir else ""
    folders = map(os.path.realpath, re.findall(r"(?m)^worktree (.*)$", listed))
    return list(dict.fromkeys([checkout.root, *(top for top in folders if os.path.exists(os.path.join(top, ".git")))]))


def _ask(path: str, *arguments: str) -> str | None:
    """Return what git says of a file that need not exist, or None if it cannot be run or refuses."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    try:
        return Git(folder, _SECONDS).run(*arguments, os.path.relpath(path, folder))
    except (OSError, LookupError):
        return None
