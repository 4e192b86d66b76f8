"""What a shell command means for the work: which checks it ran, which files it wrote and which commits it made."""

import re

from journal.capture import jobs, shell_errors
from journal.hosts.events import Run
from journal.text import invocations, shell, shell_files

_MAX_LINE = 20_000
_COMMIT = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,40})\] "
# After a quiet commit: the new end of a pushed range, or the first line of a log.
_LATER_NAMED = r"(?m)^(?: +(?:\+ )?[0-9a-f]{7,40}\.{2,3}|commit )?([0-9a-f]{7,40})(?: |$)"


def checks(run: Run) -> dict[str, bool | None]:
    """Return the builds, tests and linters that the command ran, each with whether it passed, if that is known."""
    steps = shell.commands(run.command[:_MAX_LINE])
    found = [place for place, step in enumerate(steps) if jobs.is_check(step) and not _checks_nothing(step)]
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
    steps = shell.commands(run.command[:_MAX_LINE]) if paths else []
    # What is removed with all that it holds is a folder, and mostly one that a build made.
    folders = tuple(f"/{word}" for step in steps if _removes_folders(step) for word in step.words[1:])
    return [path for path in paths if not set(path) & set("$*?~") and not f"/{path}".endswith(folders)]


def starts(run: Run) -> list[str]:
    """Return the outline of each command that the line ran, but for those that only look."""
    ran = invocations.of_line(run.command[:_MAX_LINE])
    return [invocations.outline(words) for words in ran if not jobs.only_looks(words)]


def commits(run: Run) -> list[str]:
    """Return the hashes that git printed for the commits that the command made."""
    if "commit" not in run.command:
        return []
    if announced := re.findall(_COMMIT, run.output):
        return announced
    actions = [jobs.git_action(step.words) for step in shell.commands(run.command[:_MAX_LINE])]
    naming = [place for place, action in enumerate(actions) if action in ("push", "log", "show", "rev-parse")]
    if naming and "commit" in actions[: naming[0]] and has_committed(run):
        return re.findall(_LATER_NAMED, run.output)[:1]
    return []


def has_committed(run: Run) -> bool:
    """True if the command made a commit, whether or not git printed its hash."""
    if "commit" not in run.command:
        return False
    steps = shell.commands(run.command[:_MAX_LINE])
    is_tried = any(jobs.git_action(step.words) == "commit" and "--dry-run" not in step.words for step in steps)
    is_refused = re.search("nothing (?:added )?to commit|no changes added", run.output)
    return is_tried and bool(re.search(_COMMIT, run.output) or (not is_refused and shell_errors.has_passed(run)))


def _removes_folders(step: shell.Command) -> bool:
    return step.words[0] == "rm" and any(re.fullmatch(r"-[a-z]*[rR][a-z]*|--recursive", word) for word in step.words)


def _checks_nothing(step: shell.Command) -> bool:
    """True if the step checks nothing: it tells about itself, rewrites a file, or stands in a message's backticks."""
    asks = not {"--help", "--version"}.isdisjoint(step.words) or step.words[1:2] in (["help"], ["version"])
    return asks or jobs.rewrites_files(step) or step.then == "`"
