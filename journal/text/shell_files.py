"""The files that a command line itself shows it writes or reads. A program may use others."""

import os
import re
from collections.abc import Iterator

from journal.text import shell

_TAKE_FILES = frozenset("tee touch rm mv".split())
_IN_PLACE = r"-[a-z]?i|--in-place"
_SHOW_FILES = frozenset("cat head tail sed awk nl less more bat grep rg Get-Content".split())


def written(line: str, folder: str) -> list[str]:
    """Return the paths that the line changes. Variables and wildcards stay as they are written."""
    paths = []
    for step, names, inside in _steps(line, folder):
        program, *arguments = step.words
        if program in _TAKE_FILES or step.words[:2] in (["git", "mv"], ["git", "rm"]):
            names = names[program == "git" :]
        elif program == "cp":
            names = names[-1:]
        elif program in ("sed", "perl") and any(re.match(_IN_PLACE, word) for word in arguments):
            names = [name for name in names[1:] if re.fullmatch(r"[\w./@+-]+\.\w+", name)]
        else:
            names = []
        paths += [os.path.join(inside, name) for name in names + step.outputs]
    return paths


def read(line: str, folder: str) -> list[str]:
    """Return the arguments of the programs that show files, as paths. Some will be patterns or numbers instead."""
    shown = ((names, inside) for step, names, inside in _steps(line, folder) if step.words[0] in _SHOW_FILES)
    return [os.path.join(inside, name) for names, inside in shown for name in names]


def _steps(line: str, folder: str) -> Iterator[tuple[shell.Command, list[str], str]]:
    """Yield each command, its arguments that are no options, and the folder that it runs in."""
    for step in shell.commands(line):
        names = [word for word in step.words[1:] if word and not word.startswith("-")]
        yield step, names, folder
        if step.words[0] == "cd" and names:
            folder = os.path.join(folder, names[0])
