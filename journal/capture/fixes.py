"""What fixed an error, out of all that was done between the failure and the pass, and how to say it."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from journal.capture import jobs
from journal.text import shell

MAX_COMMAND = 200
_MAX_COMMANDS = 2
_MAX_FILES = 2
# A check that changes files, and a command that prepares what others need.
_REPAIRS = frozenset("fix fmt format write gofmt".split())
_PREPARES = frozenset("install add sync tidy generate codegen migrate up start".split())
_INQUIRES = frozenset("man env list ls show info status version view doc why".split())
# Git can only fix git, and only these of its commands neither lose work nor belong to one task.
_SAFE_GIT = frozenset("pull fetch submodule lfs config".split())
_OVERRIDES = r"--force.*|-f|--hard|--no-verify|--help|-h|--version|--dry-run|HUSKY=0|\w*SKIP\w*=.*"
# Whatever the tool, a command that takes something away says so: in its name, a task, an option or a statement.
_DESTROYS = (
    r"(?i)(?<![a-z])(?:rm(?:i|dir|tree)?|rimraf|remove|del(?:ete)?|unlink|uninstall|erase|shred|wipe|nuke|destroy|purge"
    r"|prune|clean(?:up)?|clear|flush(?:all|db)?|truncate|drop(?:db|user|database)?|(?:tear)?down|downgrade|reset|fresh"
    r"|recreate|renew|rollback|revert|restore|undo|discard|overwrite|loss|mv|dd|mkfs|p?kill(?:all)?)(?![a-z])"
)
# What a program leaves behind and makes again is neither data nor work.
_LEFTOVER = r"[./](?:lock|pid|sock)$|(?:^|[/._])(?:cache|pycache__|build|dist|target|node_modules)(?:/|$)"


class Fix(NamedTuple):
    """What an error keeps under "fix". Format 1 kept the first three, with all that was done meanwhile."""

    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # the refs of what was written meanwhile
    instead: tuple[str, ...] = ()  # a command that failed, and the one that worked in its place
    helped: int = 0  # how often it worked again
    missed: int = 0  # how often it was offered and did not help

    @property
    def is_advice(self) -> bool:
        """True if it says what to do, and has not missed more often than it helped."""
        return bool(self.commands or self.instead or self.notes) and self.missed <= self.helped

    @property
    def sentence(self) -> str:
        steps = [f"editing {', '.join(self.files)}"] if self.files else []
        steps += [f"running `{command}`" for command in self.commands]
        said = f"It passed after {'; '.join(steps)}." if steps else "It passed on a later run."
        if len(self.instead) == 2:
            said = "In place of `{}`, `{}` worked.".format(*self.instead)
        return f"{said} Written meanwhile: {', '.join(self.notes)}." if self.notes else said

    def as_details(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {key: list(value) if isinstance(value, tuple) else value for key, value in fields if value}


def read(details: Mapping[str, Any]) -> Fix:
    """Return the counts and the harmless steps in a record's details. An imported record can hold anything."""
    lists = (details.get(key) for key in ("files", "commands", "notes", "instead"))
    files, commands, notes, instead = (tuple(map(str, each)) if isinstance(each, list) else () for each in lists)
    helped, missed = (count if isinstance(count := details.get(key), int) else 0 for key in ("helped", "missed"))
    commands = tuple(command for command in commands if not _destroys(command))
    return Fix(files, commands, notes, () if any(map(_destroys, instead[1:])) else instead, helped, missed)


def is_step(job: shell.Command, failed: shell.Command) -> bool:
    """Whether a job could have fixed the failed one, and is fit to be run again by someone else."""
    if len(job.text) > MAX_COMMAND or set("\n…") & set(job.text) or job.words[-1] == "-" or "-c" in job.words[1:2]:
        return False
    if any(re.fullmatch(_OVERRIDES, word) for word in job.words) and job.words[0] != "rm":
        return False
    if _destroys(job.text):
        return False
    if (action := jobs.git_action(job.words)) is not None:
        return action in _SAFE_GIT and jobs.git_action(failed.words) not in (None, action)
    if jobs.is_check(job):
        return bool(_verbs(job) & (_REPAIRS | _PREPARES)) and not jobs.covers(job, failed)
    # An interpreter alone was fed a script.
    return (len(job.words) > 1 or "/" in job.words[0]) and _INQUIRES.isdisjoint(job.words[:3])


def distilled(done: Fix, failed: shell.Command, error: str) -> Fix:
    """Return the part of what was done that may be what to do the next time.

    Edits to code are particular to one occurrence. Where there were any, a command counts only with a sign that it
    was meant for this error. One that deletes counts only if the error names all that it deletes.
    """
    subject = (_verbs(failed) | set(re.findall(r"\w{3,}", error.lower()))) - {failed.words[0], "run"}
    commands = [
        job.text
        for command in done.commands
        for job in jobs.of_line(command)
        if is_step(job, failed) and _is_meant(job, subject, error, is_alone=not done.files)
    ]
    commands = list(dict.fromkeys(commands))
    commands = commands if len(commands) <= _MAX_COMMANDS else []
    # A file's name alone says nothing to do, and the files that a check is about are where anyone would look.
    is_explained = done.notes or (commands and not jobs.is_check(failed) and jobs.git_action(failed.words) is None)
    files = done.files if is_explained and len(done.files) <= _MAX_FILES else ()
    return done._replace(files=files, commands=tuple(commands))


def stands_in(job: shell.Command, failed: shell.Command, error: str) -> bool:
    """Whether a job is the failed one in a form that works: run another way, or changed as the error asks."""
    old, new = failed.text.split(), job.text.split()
    if old == new or len(job.text) > MAX_COMMAND or "\n" in job.text or _destroys(job.text):
        return False
    dropped, added = [word for word in old if word not in new], [word for word in new if word not in old]
    if any(re.fullmatch(_OVERRIDES, word) for word in added):
        return False
    # `pip install pytest` and `man pytest` end as `pytest` does, but they do not run it.
    if not (_PREPARES | _INQUIRES - {"env"}).isdisjoint(added):
        return False
    # Only the start differs: a wrapper, a variable or the program's name.
    shared = max(size for size in range(min(len(old), len(new)) + 1) if old[::-1][:size] == new[::-1][:size])
    if shared and (shared == min(len(old), len(new)) or len(old) - shared == len(new) - shared == 1):
        return shared == min(len(old), len(new)) or failed.words[0] in error
    is_mostly_kept = old[0] == new[0] and not (dropped and added) and len(dropped) <= min(2, len(old) - 2)
    options = [word.lstrip("-") for word in dropped + added if word[0] == "-" and len(word) > 1]
    return is_mostly_kept and any(re.search(rf"[-`']{re.escape(option)}\b", error) for option in options)


def _destroys(command: str) -> bool:
    """Whether a command says that it removes or replaces something, other than a program's leftovers."""
    program, _, rest = command.partition(" ")
    if program == "rm":
        paths = [word for word in rest.split() if word[0] != "-"]
        return not all(re.search(_LEFTOVER, path) and ".." not in path for path in paths)
    return re.search(_DESTROYS, command) is not None


def _is_meant(job: shell.Command, subject: set[str], error: str, *, is_alone: bool) -> bool:
    if job.words[0] == "rm":
        named = {name.rstrip(".") for name in re.findall(r"[\w.@+-]+", error)} - {""}
        deleted = {os.path.basename(word.rstrip("/*")) for word in job.words[1:] if word[:1] != "-"}
        return bool(deleted) and deleted <= named
    return is_alone or not _verbs(job).isdisjoint(subject | _PREPARES)


def _verbs(job: shell.Command) -> set[str]:
    """Return the words that say what a job does: `lint:fix` and `--fix` both have "fix", and a path has none."""
    return {part for word in job.words if re.fullmatch(r"[\w:-]+", word) for part in word.lstrip("-").split(":")}
