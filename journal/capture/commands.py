"""What a shell command means for the work: which checks it ran, which files it wrote and which commits it made."""

import re

from journal.capture import jobs, shell_errors
from journal.hosts.events import Run
from journal.text import invocations, shell, shell_files

_MAX_LINE = 20_000
_COMMIT = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] "


def checks(run: Run) -> dict[str, bool | None]:
    """Return the builds, tests and linters that the command ran, each with whether it passed, if that is known."""
    steps = shell.commands(run.command[:_MAX_LINE])
    found = [place for place, step in enumerate(steps) if jobs.is_check(step) and not _only_tells(step)]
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
    paths = [] if run.status else shell_files.written(run.command[:_MAX_LINE], run.folder)
    return [path for path in paths if not set(path) & set("$*?~")]


def starts(run: Run) -> list[str]:
    """Return the outline of each command that the line ran, but for those that only look."""
    ran = invocations.of_line(run.command[:_MAX_LINE])
    return [invocations.outline(words) for words in ran if not jobs.only_looks(words)]


def commits(run: Run) -> list[str]:
    """Return the hashes that git printed for the commits that the command made."""
    return re.findall(_COMMIT, run.output) if "commit" in run.command else []


def _only_tells(step: shell.Command) -> bool:
    """True if the step checks nothing: it tells about itself, or stands in backticks, as a name in a message does."""
    asks = not {"--help", "--version"}.isdisjoint(step.words) or step.words[1:2] in (["help"], ["version"])
    return asks or step.then == "`"
