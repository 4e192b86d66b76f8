"""The jobs of a command line: its steps that do something, without those that only look or filter.

Agents spell one command in many ways, so errors and fixes compare jobs and never whole lines.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from journal import limits
from journal.hosts.events import Run
from journal.text import shell

# Programs that only look. They fix nothing, their output may quote any error, and status 1 means "no".
_LOOKING = frozenset(
    """cat head tail less ls ll tree find fd grep egrep fgrep rg ag sed awk wc sort uniq cut nl diff cmp test [ [[
    which type command echo printf pwd cd stat file du df ps pgrep env printenv jq sleep true date journal tr xxd
    journalctl dmesg zcat zgrep for done fi""".split()
)
_LOOKING_GIT = frozenset("status diff log show blame grep branch ls-files rev-parse remote".split())
_LOOKING_GH = frozenset("view list diff status".split())
_READS_LOG = frozenset(["logs", "--log"])
_PIPES = ("|", "|&")
# Options that change how a check reports, and not what it checks.
_REPORTING = r"-[qvxs]+|--(?:verbose|quiet|silent|no-header|)|--?(?:tb|colou?r|count|timeout|reporter)=.*|-race"
_CHECK = r"(?i)test|spec\b|build|lint|check|compile|fmt|format|verify|\b(?:make|tsc|vet|clippy|mypy|ruff|jest|tox|ci)\b"
_NEVER_CHECKS = frozenset("git gh mkdir rm cp mv touch chmod for export open curl kill pkill".split())
# What follows one of these is a package or a page, as in `pip install pytest`, and is not run.
_TAKES_PACKAGES = frozenset("install uninstall reinstall add remove i get update upgrade show info man".split())
_MAX_CHECK = 160
# Their task `test` runs the project's tests, whichever program that takes.
_TASK_RUNNERS = frozenset("make just mise task rake tox nox".split())
_EVERYTHING = (".", "...")


def of_line(line: str) -> list[shell.Command]:
    """Return the line's jobs, in order. What a job's output is piped into is none."""
    return [step for step, is_job in _steps(line) if is_job]


def _steps(line: str) -> Iterator[tuple[shell.Command, bool]]:
    """Yield each of the line's steps, and whether it is a job."""
    is_fed = False
    for step in shell.commands(line[: limits.QUERY]):
        is_job = not is_fed and not only_looks(step.words)
        yield step, is_job
        is_fed = (is_fed or is_job) and step.then in _PIPES


def is_read_only(run: Run) -> bool:
    """True if the command only looked, and either saw something or found no match, no file or a difference."""
    if run.status not in (None, 0, 1) and run.output.strip():
        return False
    return all(not step.outputs and only_looks(step.words) for step in shell.commands(run.command[: limits.QUERY]))


def only_looks(words: list[str]) -> bool:
    """True if a simple command changes nothing."""
    if (action := git_action(words)) is not None:
        return not action or action in _LOOKING_GIT
    if words[0] in _LOOKING:
        return not (words[0] == "sed" and any(word.startswith("-i") for word in words))
    if words[0] == "gh":
        return not _LOOKING_GH.isdisjoint(words[1:3])
    return words[0] not in _NEVER_CHECKS and not _READS_LOG.isdisjoint(words[1:])


def git_action(words: list[str]) -> str | None:
    """Return git's subcommand, also behind a wrapper, or None if the program is not git."""
    if words[0] != "git" and (words[1:2] != ["git"] or len(words) < 3):
        return None
    start = words.index("git") + 1
    pairs = zip(words[start - 1 :], words[start:], strict=False)
    return next((word for before, word in pairs if word[:1] != "-" and before not in ("-C", "-c")), "")


def has_own_status(line: str, status: int) -> bool:
    """Whether the line's status is that of its jobs. In `pytest | tail` and `make; ls` it is not."""
    steps = shell.commands(line[: limits.QUERY])
    if status:
        return status > 1 or not steps or not only_looks(steps[-1].words)
    first = next((place for place, step in enumerate(steps) if not only_looks(step.words)), len(steps))
    return all(step.then == "&&" for step in steps[first:-1])


def is_check(job: shell.Command) -> bool:
    """True for a build, a test or a linter, which says so in its program's name or in its first words."""
    words = job.words
    if os.path.basename(words[0]) in _NEVER_CHECKS or len(job.text) > _MAX_CHECK or set("\n$") & set(job.text):
        return False
    # Behind a wrapper, the programs that only look are still no checks. `go test` does not wrap `test`.
    is_wrapped = words[1:2] not in ([], ["test"]) and only_looks(words[1:])
    return not (is_wrapped or only_looks(words) or git_action(words) is not None) and _check_place(words) is not None


def rewrites_files(job: shell.Command) -> bool:
    """True for a formatter that is told to rewrite particular files, such as `gofmt -w main.go`."""
    words = job.words
    is_formatter = any(re.search("fmt$|format$", word) for word in words[:4])
    only_reports = not {"-l", "-d", "--check", "--diff"}.isdisjoint(words) and "-w" not in words
    return is_formatter and not only_reports and any(re.search(r"\w\.\w+$", word) for word in words[1:])


def essential(job: shell.Command) -> list[str]:
    """Return the job's words without what agents vary from one run to the next."""
    return list(_essential(*job.words))


@lru_cache(maxsize=256)  # every run is compared with every open error
def _essential(program: str, *arguments: str) -> tuple[str, ...]:
    return os.path.basename(program), *(word for word in arguments if not re.fullmatch(_REPORTING, word))


def covers(job: shell.Command, other: shell.Command) -> bool:
    """Whether the job does all that the other does: it is the same, or a suite that holds the other's tests."""
    words, others = essential(job), essential(other)
    # If `lint` passes, `lint:fix` has nothing left to fail on.
    if words in (others, [word.removesuffix(":fix") for word in others if word != "--fix"]):
        return True
    place, other_place = _check_place(words), _check_place(others)
    if place is None or other_place is None or not is_check(job):
        return False
    if others[-len(words) :] == words:
        return True  # the other ran it through a wrapper
    name, other_name = words[place], others[other_place]
    targets, other_targets = words[place + 1 :], others[other_place + 1 :]
    if words[0] in _TASK_RUNNERS and not targets and words[0] != others[0]:
        return name.partition(":")[0] in other_name
    # `uv run pytest` and `pytest` are one program, but `go test` and `npm test` are two.
    is_same_program = words[0] in others[: other_place + 1] or others[0] in words[: place + 1]
    return is_same_program and name == other_name and _includes(targets, other_targets)


def with_folders(line: str, root: str) -> list[tuple[shell.Command, str]]:
    """Return the line's jobs, each with the path that the line enters before it, or "" if that is not known.

    `root`, the top of the worktree, is ".", and only a path outside it stays absolute. Where a line starts is not
    known, so a relative path is only the end of the true one, and its steps up are left out.
    """
    entered: dict[tuple[int, ...], str] = {(): ""}  # in each subshell
    found = []
    for step, is_job in _steps(line):
        around = (step.subshells[:depth] for depth in range(len(step.subshells), -1, -1))
        folder = next(entered[subshell] for subshell in around if subshell in entered)
        if is_job:
            found.append((step, _below(root, folder)))
        elif step.words[0] == "cd":
            is_plain = step.words[1:] and not re.search(r"[$~`]|^-$", step.words[-1])
            entered[step.subshells] = posixpath.normpath(posixpath.join(folder, step.words[-1])) if is_plain else ""
    return found


def _below(root: str, folder: str) -> str:
    if not folder.startswith("/"):
        return "/".join(name for name in folder.split("/") if name not in (".", ".."))
    return f"{folder}/".removeprefix(f"{root}/").rstrip("/") or "."


def are_apart(folder: str, other: str) -> bool:
    """Whether two paths from `with_folders` are sure to be different folders, neither of them within the other."""
    if "." in (folder, other):
        return folder.startswith("/") or other.startswith("/")
    one, two = f"/{folder.strip('/')}/", f"/{other.strip('/')}/"
    return bool(folder and other) and one not in two and two not in one


def _check_place(words: list[str]) -> int | None:
    """Return the place of the last leading word that names a check, such as `test` in `go test`. A file names none."""
    return _place_among(*words[:4])


@lru_cache(maxsize=256)
def _place_among(program: str, *arguments: str) -> int | None:
    names = (os.path.basename(program), *arguments)
    plain = [place for place, name in enumerate(names) if not place or re.fullmatch(r"\w[\w:-]*", name)]
    named = [place for place in plain if re.search(_CHECK, names[place])]
    if named and not _TAKES_PACKAGES.isdisjoint(names[: named[0]]):
        return None
    # After `pytest`, `tests` is a folder. After a task runner, it is the task.
    return next((place for place in named if names[place] not in _TASK_RUNNERS), named[0] if named else None)


def _includes(targets: list[str], others: list[str]) -> bool:
    """Whether a check of these targets takes in the others. One that is not among them must be a folder above."""
    extra = [os.path.normpath(target) for target in targets if target not in others]
    names = [other for other in others if other[:1] != "-"]
    if any(target.startswith("-") for target in extra):
        return False
    if not targets or not set(extra).isdisjoint(_EVERYTHING):
        return True
    starts = [os.path.normpath(target).removesuffix("/...") for target in targets if target[:1] != "-"]
    files = [os.path.normpath(name) for name in [name for name in names if set(name) & set("/.")] or names]
    is_filtered = any(target[:1] == "-" for target in targets) and bool(extra)
    return (
        bool(files)
        and not is_filtered
        and all(any(re.match(rf"{re.escape(start)}(?:$|/|::)", path) for start in starts) for path in files)
    )
