"""Finds the programs that a command line runs, and whether one of them starts as a guard says."""

import re
from collections.abc import Iterator
from itertools import pairwise

from journal.text import shell

# Programs that run the rest of their arguments.
_WRAPPERS = frozenset(
    "env time sudo doas nohup exec nice timeout xargs command watch stdbuf setsid rtk npx bunx pnpx uvx".split()
)
_RUNNERS = frozenset(
    [
        ("uv", "run"),
        ("poetry", "run"),
        ("pipenv", "run"),
        ("bundle", "exec"),
        ("pnpm", "exec"),
        ("rtk", "proxy"),
        ("mise", "exec"),
    ]
)
_SHELLS = frozenset("sh bash zsh dash ksh fish".split())
_MAX_DEPTH = 4
# What an outline keeps of a command.
_OUTLINE_WORDS, _OUTLINE_WORD = 10, 40


def of_line(line: str, depth: int = 0) -> Iterator[list[str]]:
    """Yield the words of each command that the line runs, itself or through a wrapper, a shell or a substitution."""
    for command in shell.commands_as_written(line):
        inner = [
            found[1] or found[2]
            for quoted in (_double_quoted(command.text) if "$(" in command.text or "`" in command.text else ())
            for found in re.finditer(r"\\.|\$\(([^()]+)|`([^`]+)`", quoted)
            if found[1] or found[2]
        ]
        for words in _unwrapped(command.words):
            yield words
            inner += _script_in(words)
        for script in dict.fromkeys(inner) if depth < _MAX_DEPTH else ():
            yield from of_line(script, depth + 1)


def starts_with(words: list[str], start: list[str]) -> bool:
    """True if a command has the start's program, then its other words in order, and its options anywhere."""
    if not start or _program(words[0]) != _program(start[0]):
        return False
    options = [word for word in words[1:] if word.startswith("-")]
    if not all(_has_option(options, word) for word in start[1:] if word.startswith("-")):
        return False
    wanted = [word for word in reversed(start[1:]) if not word.startswith("-")]
    may_be_value = False
    for word in words[1:]:
        if wanted and word == wanted[-1]:
            wanted.pop()
        elif wanted and not word.startswith("-") and not may_be_value:
            return False
        may_be_value = word.startswith("-") and "=" not in word
    return not wanted


def outline(words: list[str]) -> str:
    """Return enough of a command for `starts_with`, as words with spaces between. Messages and scripts are left out."""
    kept = (word if re.fullmatch(rf"\S{{1,{_OUTLINE_WORD}}}", word) else "…" for word in words[1:_OUTLINE_WORDS])
    return " ".join([_program(words[0])[:_OUTLINE_WORD], *kept])


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """Yield the command, and what it may run if it is a wrapper."""
    may_be_value = is_wrapped = False
    place = 0
    while place < min(len(words), 10 * _MAX_DEPTH):
        word, rest = words[place], words[place:]
        place += 1
        if is_wrapped and (word.startswith("-") or word[:1].isdigit()):
            if words[place - 2] == "command":  # with -v, it only looks the program up
                return
            may_be_value = word.startswith("-") and "=" not in word and word != "--"
        elif _program(word) in _WRAPPERS or tuple(rest[:2]) in _RUNNERS:
            yield rest
            place += tuple(rest[:2]) in _RUNNERS
            may_be_value, is_wrapped = False, True
        elif not shell.is_prefix(word):
            yield rest
            if _program(word).startswith("python") and rest[1:2] == ["-m"] and rest[2:]:
                yield rest[2:]
            if not may_be_value:
                return
            may_be_value = False


def _script_in(words: list[str]) -> list[str]:
    """Return the command line that a shell or `eval` is given, if there is one."""
    if words[0] == "eval":
        return [" ".join(words[1:])]
    pairs = pairwise(words[1:]) if _program(words[0]) in _SHELLS else ()
    return [script for option, script in pairs if re.fullmatch(r"-[a-z]*c", option)][:1]


def _double_quoted(text: str) -> list[str]:
    """Return the passages in double quotes. One that holds a here-document is a message, such as a commit's."""
    found = re.findall(r"""(?s)'[^']*+'|\\.|"((?:[^"\\]++|\\.)*+)\"""", text)
    return [passage for passage in found if "<<" not in passage]


def _has_option(options: list[str], wanted: str) -> bool:
    """True if the option is given. Letters may stand apart or together, as in `rm -r -f` and `rm -fr`."""
    if any(wanted in (option, option.partition("=")[0]) for option in options):
        return True
    letters = "".join(option for option in options if re.fullmatch(r"-[A-Za-z]{1,4}", option))
    return re.fullmatch(r"-[A-Za-z]{1,3}", wanted) is not None and set(wanted) <= set(letters)
