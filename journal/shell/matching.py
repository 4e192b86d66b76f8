"""Whether a guard's command or glob takes in what a call does."""

from fnmatch import fnmatchcase
from itertools import pairwise, takewhile

from journal.shell import calls, programs
from journal.text import globs

_FLAGS = frozenset("-q --quiet --silent --verbose -y --yes --force --".split())  # they take no value in any program
_MANY_TASKS = frozenset("make rake gradle gradlew mvn mvnw".split())  # each of their operands may be a task
# Each spelling of an option, and the one that it is compared as.
_SPELLINGS = programs.table(
    """git push = -f:--force -d:--delete; git commit = -n:--no-verify -a:--all; git add = -A:--all -f:--force
    git clean, git checkout, git switch, git rm, git tag = -f:--force; git rebase = -i:--interactive
    rm, cp = -r:--recursive -R:--recursive -f:--force; chmod, chown = -R:--recursive; pip, uv = -U:--upgrade
    npm, pnpm, bun = -g:--global -f:--force; git branch = -d:--delete -f:--force; sed = -i:--in-place"""
)


def starts_with(call: programs.Call, start: str) -> bool:
    """True if the call, or a wrapper of it, has the start's program, its other words in order, and its options."""
    wanted = next((each.spellings[0] for each in calls.of_line(start) if each.spellings and each.then != "$"), None)
    return any(_starts(words, wanted) for words in call.spellings if wanted and words[0] == wanted[0])


def may_touch(glob: str, written_path: str, is_tree: bool) -> bool:
    """True if a change to the path, or with `is_tree` to all below it, may reach what the glob names.

    Any folder might hold a match of `*.lock`, so only the top and the folders that a glob spells out count as parents.
    """
    names, parts = written_path.strip("/").split("/"), glob.strip("/").split("/")
    if names[0] in ("", ".", ".."):
        return is_tree and set(names) <= {"", ".", ".."}
    fixed = list(takewhile("**".__ne__, parts)) if "/" in glob.rstrip("/") else []
    if "**" in names:
        place = names.index("**")
        rest = [name for name in names[place:] if name != "**"]
        paths = (names[:place] + fixed[place:end] + rest for end in range(len(fixed) + 1))
        return any(may_touch(glob, "/".join(path), is_tree) for path in paths)
    names[: len(fixed)] = [part if _fits(name, part) else name for name, part in zip(names, fixed, strict=False)]
    if _fits(names[-1], parts[-1]) and (names[-1] != "*" or len(names) <= len(fixed) + 1):
        names[-1] = parts[-1]
    is_parent = is_tree and len(names) <= len(fixed)
    return globs.matches("/" + "/".join(fixed[: len(names)]) if is_parent else glob, "/".join(names))


def _fits(wildcard: str, name: str) -> bool:
    return fnmatchcase(name, wildcard) and (name[:1] != "." or wildcard[:1] == ".")


def _parsed(words: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    options, operands = programs.parse(words)
    row = _SPELLINGS.get(" ".join([words[0], *operands[:1]])) or _SPELLINGS.get(words[0], frozenset())
    usual = {short: long for short, _, long in (pair.partition(":") for pair in row)}
    return {usual.get(option, option): value for option, value in options.items()}, operands


def _starts(words: tuple[str, ...], start: tuple[str, ...]) -> bool:
    (options, operands), (wanted_options, wanted) = _parsed(words), _parsed(start)
    for option, value in wanted_options.items():
        if option not in options or (option != "--" and value not in ("", options[option])):
            return False
    # What follows an option that is not known may be its value. Those of git are known.
    values = {word for one, word in pairwise(words) if one[:1] == "-" and "=" not in one and one not in _FLAGS}
    found = 0
    for word in operands:
        if wanted[found : found + 1] == [word]:
            found += 1
        elif (word not in values and words[0] not in _MANY_TASKS) or (words[0] == "git" and not found):
            break
    return found == len(wanted)
