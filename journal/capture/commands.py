"""What a shell command means for the work: which checks it ran, which files it wrote and which commits it made."""

import os
import re

from journal.capture import shell_errors
from journal.hosts.events import Run
from journal.text import shell

_MAX_LINE = 20_000
_MAX_CHECK = 160
# A build or a test says so in its program's name or in its first words, whichever runner it goes through.
_CHECK = r"(?i)test|spec\b|build|lint|check|compile|fmt|format|verify|\b(?:make|tsc|vet|clippy|mypy|ruff|jest|tox|ci)\b"
_NEVER_CHECKS = frozenset("git gh mkdir rm cp mv touch chmod for export open curl kill pkill".split())
_TAKE_FILES = frozenset("tee touch rm mv".split())
_IN_PLACE = r"-[a-z]?i|--in-place"
_COMMIT = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] "
_FAILURES = r"\b[1-9]\d* (?:fail|error)|(?m:^FAIL\b)"


def checks(run: Run) -> dict[str, bool | None]:
    """Return the builds, tests and linters that the command ran, each with whether it passed, if that is known."""
    steps = shell.commands(run.command[:_MAX_LINE])
    found = [place for place, step in enumerate(steps) if _is_check(step)]
    results: dict[str, bool | None] = {}
    for place in found:
        # Only through && does a step's status become the whole line's.
        if run.status is None or any(step.then != "&&" for step in steps[place:-1]):
            passed = None if run.status is None or run.status else not _reports_failure(run.output)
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


def _is_check(step: shell.Command) -> bool:
    program = os.path.basename(step.words[0])
    if program in _NEVER_CHECKS or len(step.text) > _MAX_CHECK or "\n" in step.text or "$" in step.text:
        return False
    # Behind a wrapper, git and the programs that only look are still no checks; nor is a file's name a sign of one.
    if any(shell_errors.only_looks(step.words[start:]) or step.words[start] == "git" for start in _starts(step)):
        return False
    names = [program, *(word for word in step.words[1:4] if re.fullmatch(r"\w[\w:-]*", word))]
    return re.search(_CHECK, " ".join(names)) is not None


def _starts(step: shell.Command) -> list[int]:
    """Return where the program's name may stand: first, or after a wrapper. `go test` does not wrap `test`."""
    return [0, 1] if step.words[1:2] not in ([], ["test"]) else [0]


def _reports_failure(output: str) -> bool:
    return shell_errors.states_an_error(output[-4000:]) or re.search(_FAILURES, output[-4000:]) is not None
