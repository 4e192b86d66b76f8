"""Matches paths against globs, which are read much as .gitignore reads them."""

import re
from fnmatch import fnmatchcase

_NOT_LITERAL = re.compile(r"\[.*\]|[*?/]+", re.S)


def may_match(glob: str, paths: str) -> bool:
    """False if the glob can name none of the paths in a text. It is far quicker than `matches`."""
    for piece in _NOT_LITERAL.split(glob):  # noqa: SIM110 - a generator takes twice as long
        if piece not in paths:
            return False
    return True


def matches(glob: str, path: str) -> bool:
    """True if the glob names the path, or a folder above it. Both have forward slashes and start at the same place.

    `*` stays within one name and `**` spans folders. A glob with no slash before its end matches at any depth.
    """
    names, parts = path.strip("/").split("/"), glob.strip("/").split("/")
    # How many of the path's names the parts so far can have taken.
    taken = {0} if "/" in glob.rstrip("/") else set(range(len(names)))
    for part in parts:
        if part == "**":
            taken = set(range(min(taken), len(names) + 1))
        else:
            # A folder may really be called [id].
            taken = {n + 1 for n in taken if n < len(names) and (names[n] == part or fnmatchcase(names[n], part))}
        if not taken:
            return False
    return True


def alternatives(glob: str) -> list[str]:
    """Return one glob for each choice in the first pair of braces, as in `*.{ts,tsx}`, or just the glob."""
    braces = re.search(r"\{([^{},]*,[^{}]*)\}", glob)
    if braces is None:
        return [glob]
    return [glob[: braces.start()] + choice + glob[braces.end() :] for choice in braces[1].split(",")]
