"""What a shell command means for the work: which checks it ran, which files it wrote and which commits it made."""

import os
import re

from journal.capture import jobs, shell_errors
from journal.hosts.events import Run
from journal.text import shell

_MAX_LINE = 20_000
_TAKE_FILES = frozenset("tee touch rm mv".split())
_IN_PLACE = r"-[a-z]?i|--in-place"
_COMMIT = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] "


def checks(run: Run) -> dict[str, bool | None]:
    """Return the builds, tests and linters that the command ran, each with whether it passed, if that is known."""
    steps = shell.commands(run.command[:_MAX_LINE])
    found = [place for place, step in enumerate(steps) if jobs.is_check(step)]
    results: dict[str, bool | None] = {}
    for place in found:
        # Only through && does a step's status become the whole line's.
        if run.status is None or any(step.then != "&&" for step in steps[place:-1]):
            passed = None if run.status is None or run.status else shell_errors.has_passed(run)
        else:
            passed = not run.status if not run.status or len(found) == 1 else None
        results[steps[place].text] = passed
    return results


def written_paths(run: Run) -> list[str]:
    """Return the files that the command line itself shows were changed. A program may have changed others."""
    folder, paths = run.folder, []
    for step in shell.commands(run.command[:_MAX_LINE]) if not run.status else ():
        program, *arguments = step.words
        names = [word for word in arguments if word and not word.startswith("-")]
        if program == "cd" and names:
            folder = os.path.join(folder, names[0])
        elif program in _TAKE_FILES or step.words[:2] in (["git", "mv"], ["git", "rm"]):
            paths += [os.path.join(folder, name) for name in names[program == "git" :]]
        elif program == "cp":
            paths += [os.path.join(folder, name) for name in names[-1:]]
        elif program in ("sed", "perl") and any(re.match(_IN_PLACE, word) for word in arguments):
            paths += [os.path.join(folder, name) for name in names[1:] if re.fullmatch(r"[\w./@+-]+\.\w+", name)]
        paths += [os.path.join(folder, name) for name in step.outputs]
    return [path for path in paths if not set(path) & set("$*?~")]


def commits(run: Run) -> list[str]:
    """Return the hashes that git printed for the commits that the command made."""
    return re.findall(_COMMIT, run.output) if "commit" in run.command else []
