"""Failed commands: one automatic event for each diagnostic, which learns its fix when the command next passes.

Details: "command", the line as it was run; "job", its step that failed; "error", "exit_code" and "count"; "trying"
while the error is open, with its worktree, branch and folders and what has been done since; and "fix" once it has
passed (see fixes.py). Format 1 had no "job", said "status" for "exit_code", and made its keys another way.
"""

import re
from typing import Any, NamedTuple

from journal.capture import commands, fixes, jobs, shell_errors
from journal.capture.fixes import Fix
from journal.context import Context
from journal.hosts.events import Run
from journal.records import captured, evidence, listing, lookup, reminders, store
from journal.records.captured import Place
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.text import shell
from journal.util import times
from journal.util.refs import fingerprint

# After this long, what is done says little about what fixed an error.
_OPEN_FOR = 6 * times.HOUR
_MAX_RECENT = 30
_MAX_FILES = 6
_MAX_FOLDERS = 4
_MAX_COMMANDS = 4
_MAX_NOTES = 2
# Another form of a failed command comes within this many commands, or it is other work.
_STAND_IN_WITHIN = 2
# What "trying" says of the time since the last failure: its result is in doubt, commands ran, a step was taken.
_SINCE_LAST_RUN = ("unsure", "runs", "acted")
# Git's commands that can stop at a conflict, what they then say, and the options that take them past it.
_MERGING = frozenset("merge pull rebase cherry-pick revert am stash".split())
_CONFLICT = r"(?m)^(?:CONFLICT \(|Automatic merge failed|(?:error: c|C)ould not (?:apply|revert) )"
_ENDS_CONFLICT = frozenset(["--continue", "--abort", "--skip"])


class Failure(NamedTuple):
    """One failed run, in words that are fit to store."""

    command: str
    job: str
    lines: list[str]
    exit_code: int | None
    folder: str = ""

    @property
    def names(self) -> list[str]:
        """The key of each line of the diagnostic. The error is stored under the first."""
        job = " ".join(jobs.essential(_parsed(self.job)))
        return ["error:" + fingerprint(shell_errors.signature(line, job)) for line in self.lines or [""]]


class Error:
    """An error's record, taken apart. An imported record can hold anything."""

    def __init__(self, record: Record) -> None:
        self.record = record
        details = record.details
        self.command, self.diagnostic = (str(details.get(key, "")) for key in ("command", "error"))
        self.job = _parsed(str(details["job"])) if "job" in details else _failed_job(self.command, self.diagnostic)
        self.trying: dict[str, Any] = dict(trying) if isinstance(trying := details.get("trying"), dict) else {}
        stored = details.get("fix")
        fix = fixes.read(stored) if isinstance(stored, dict) else None
        self.fix = fixes.distilled(fix, self.job, self.diagnostic) if fix and "job" not in details else fix

    @property
    def headline(self) -> str:
        """The job, where it fails, and the first line of its diagnostic."""
        return ": ".join([f"`{self.job.text}`{self.where}", *self.diagnostic.splitlines()[:1]])

    @property
    def where(self) -> str:
        """The words that follow the job's name if it fails in a folder other than the worktree's top, or ""."""
        return f" in {', '.join(self.folders)}" if set(self.folders) - {"."} else ""

    @property
    def folders(self) -> list[str]:
        """The folders in which it has failed and not passed since, as far as its commands named them."""
        return list(map(str, folders)) if isinstance(folders := self.trying.get("folders"), list) else []

    def folders_apart_from(self, others: list[str]) -> list[str]:
        """Return those of its folders that a run in these others is sure not to have covered."""
        return [own for own in self.folders if others and all(jobs.are_apart(own, other) for other in others)]

    @property
    def symptom(self) -> str:
        """What its diagnostic's first line has in common with the same error under another command, or ""."""
        return shell_errors.signature(self.diagnostic.partition("\n")[0], "").strip()

    def is_of(self, command: str) -> bool:
        """Whether the command is the job that failed, however it is spelled."""
        job = _parsed(command)
        return jobs.covers(job, self.job) and jobs.covers(self.job, job)

    def is_open(self, place: Place) -> bool:
        return self.trying.get("worktree") == place.worktree and 0 <= place.at - self.record.at <= _OPEN_FOR

    def save(self, ctx: Context) -> None:
        details = {key: value for key, value in self.record.details.items() if key not in ("trying", "fix")}
        details |= {"trying": self.trying} if self.trying else {}
        details |= {"fix": self.fix.as_details()} if self.fix is not None else {}
        if details != self.record.details:
            self.record = store.revise(ctx, self.record, text=_text(details), details=details)


def of_run(ctx: Context, run: Run, root: str = "") -> Failure | None:
    """Return the command's failure, or None if it is not known to have failed. `root` is the top of its worktree."""
    if shell_errors.has_passed(run) is not False:
        return None
    output = captured.cleaned_ends(ctx, run.output, 2 * shell_errors.OUTPUT_END)
    job = _failed_job(run.command, shell_errors.closing(output))
    # Where a `cd` failed, or the line runs the job in several folders, nothing tells in which it was.
    folders = {folder for each, folder in jobs.with_folders(run.command, root) if each.words == job.words}
    entered = folders.pop() if len(folders) == 1 and not re.search(r"\bcd:", output) else ""
    command, step, folder = (_brief(ctx, text) for text in (run.command, job.text, entered))
    return Failure(command, step, shell_errors.diagnostic(output), run.status or None, folder)


def known(ctx: Context, failure: Failure) -> list[Error | None]:
    """Return the stored error for each of the failure's names. A fix from format 1 is found by its text."""
    older: dict[str, Record] = {}
    for record in captured.format_1_fixes(ctx):
        error = Error(record)
        lines = shell_errors.diagnostic(error.diagnostic)
        older.setdefault(Failure(error.command, error.job.text, lines, None).names[0], record)
    records = (captured.find(ctx, name) or older.get(name) for name in failure.names)
    return [Error(record) if record else None for record in records]


def note_run(ctx: Context, run: Run, place: Place) -> None:
    """Store a command's failure, and what the run says about the open errors."""
    errors = list(map(Error, captured.unresolved_errors(ctx, place, 0, _MAX_RECENT)))
    passed = shell_errors.has_passed(run) if errors else None
    failure = of_run(ctx, run, place.root)
    own = _log(ctx, failure, place) if failure else None
    placed = jobs.with_folders(run.command, place.root) if errors else []
    ran = [(job, _brief(ctx, folder)) for job, folder in placed]
    has_committed = bool(errors) and commands.has_committed(run)
    for error in errors:
        if own is not None and error.record.id == own.id:
            continue
        is_settled = _is_left_behind(error, [job for job, _ in ran if passed], has_committed)
        if is_settled and not any(jobs.covers(job, error.job) for job, _ in ran):
            _close(ctx, error, place, Fix())
        else:
            _follow(ctx, error, _narrow_folders(error, ran), passed, place)
    # One broken test fails under every command that runs it, and the agent reruns only one of them.
    gone = {error.symptom for error in errors if not error.trying} - {""}
    for error in errors if gone and not failure else ():
        if error.trying and error.symptom in gone:
            error.trying["unsure"] = True
            error.save(ctx)


def note_edits(ctx: Context, errors: list[Record], files: list[str], place: Place) -> None:
    """Add the files to what has been done about those of the errors that are open."""
    for error in map(Error, errors[:_MAX_RECENT]):
        if error.is_open(place):
            _add_steps(error, "files", files, _MAX_FILES, place)
            error.save(ctx)


def note_answer(ctx: Context, errors: list[Record]) -> None:
    """Leave in doubt the open errors that were worked on and not tried again: the agent's answer is the later word."""
    for error in map(Error, errors):
        if "acted" in error.trying:
            error.trying["unsure"] = True
            error.save(ctx)


def still_failing(errors: list[Record]) -> list[Error]:
    """Return the builds, tests and linters among the errors that failed when they last ran, each once.

    A command whose working form is known was only mistyped, and says nothing about the code.
    """
    found: list[Error] = []
    for error in map(Error, errors):
        is_failing = error.trying and not error.trying.get("unsure") and jobs.is_check(error.job)
        is_mistyped = error.fix and error.fix.instead
        alike = (newer for newer in found if not error.folders_apart_from(newer.folders))
        if is_failing and not is_mistyped and not any(jobs.covers(newer.job, error.job) for newer in alike):
            found.append(error)
    return found


def _log(ctx: Context, failure: Failure, place: Place) -> Record | None:
    name, error = failure.names[0], known(ctx, failure)[0]
    details: dict[str, Any] = {"trying": {"worktree": place.worktree, "since": place.at}, "count": 1}
    if error and error.fix and error.fix.is_advice and place.at < error.record.at:
        return error.record  # a backfill has come upon an earlier time, and what was learned later stands
    if error:
        if error.record.name != name:
            error.record = store.revise(ctx, error.record, name=name)
        if error.is_open(place):
            # A run with nothing done before it is only another look at the error.
            if isinstance(acted := error.trying.get("acted"), int):
                _judge(ctx, error, place, before=acted, has_passed=False)
            details["trying"] = {key: value for key, value in error.trying.items() if key not in _SINCE_LAST_RUN}
        details["count"] += count if isinstance(count := error.record.details.get("count"), int) else 0
        details |= {"fix": error.fix.as_details()} if error.fix is not None else {}
    details["trying"] |= {"branch": place.branch} if place.branch else {}
    if failure.folder:
        elsewhere = error.folders_apart_from([failure.folder]) if error and error.is_open(place) else []
        details["trying"]["folders"] = [*elsewhere, failure.folder][-_MAX_FOLDERS:]
    details.update(command=failure.command, job=failure.job, error="\n".join(failure.lines))
    details.update(exit_code=failure.exit_code, conversation=place.conversation)
    captured.put(ctx, "error", name, _text(details), details, place.at)
    return error.record if error else None


def _narrow_folders(error: Error, ran: list[tuple[shell.Command, str]]) -> list[shell.Command]:
    """Take the folder of each rerun off the error's list while others remain on it, and return the other jobs."""
    others = []
    for job, folder in ran:
        left = error.folders_apart_from([folder])
        if left and (jobs.covers(job, error.job) or fixes.stands_in(job, error.job, error.diagnostic)):
            error.trying["folders"] = left
        else:
            others.append(job)
    return others


def _is_left_behind(error: Error, passed: list[shell.Command], has_committed: bool) -> bool:
    """Whether a run has got past a failed command of git that nobody would run again in the same words."""
    if _is_conflict(error.job, error.diagnostic):
        return has_committed or any(_merges(job) and not _ENDS_CONFLICT.isdisjoint(job.words) for job in passed)
    return has_committed and jobs.git_action(error.job.words) in ("add", "commit")


def _is_conflict(job: shell.Command, output: str) -> bool:
    return _merges(job) and re.search(_CONFLICT, output) is not None


def _merges(job: shell.Command) -> bool:
    return jobs.git_action(job.words) in _MERGING


def _follow(ctx: Context, error: Error, ran: list[shell.Command], passed: bool | None, place: Place) -> None:
    """Note what a later run means for an open error."""
    trying, is_open = error.trying, error.is_open(place)
    runs = count if isinstance(count := trying.get("runs"), int) else 0
    may_stand_in = is_open and runs < _STAND_IN_WITHIN and not (trying.get("files") or trying.get("commands"))
    for job in ran:
        is_rerun = jobs.covers(job, error.job)
        if passed and may_stand_in and fixes.stands_in(job, error.job, error.diagnostic):
            return _close(ctx, error, place, Fix(instead=(error.job.text, _brief(ctx, job.text))))
        if passed and is_rerun:
            return _close(ctx, error, place, _done(ctx, error) if is_open else Fix())
        # It failed in another way, or nothing says how it went, or the work was changed and then committed.
        if is_rerun or (passed and trying.get("acted") and jobs.git_action(job.words) == "commit"):
            trying["unsure"] = True
        elif is_open and passed is not False and fixes.is_step(job, error.job):
            _add_steps(error, "commands", [_brief(ctx, job.text)], _MAX_COMMANDS, place)
            may_stand_in = False
    if ran and runs < _STAND_IN_WITHIN:
        trying["runs"] = runs + 1
    return error.save(ctx)


def _add_steps(error: Error, kind: str, steps: list[str], limit: int, place: Place) -> None:
    earlier = getattr(fixes.read(error.trying), kind)
    error.trying[kind] = list(dict.fromkeys([*earlier, *steps]))[:limit]
    error.trying.setdefault("acted", place.at)


def _done(ctx: Context, error: Error) -> Fix:
    """Return the fix in what was done and written while the error was open."""
    since = since if isinstance(since := error.trying.get("since"), int) else error.record.at
    meanwhile = Filter(homes(ctx), since=since, automatic=False, statuses=("active",))
    noted = listing.page(ctx, meanwhile._replace(kinds=("lesson",), project=ctx.project), _MAX_NOTES)
    noted += listing.page(ctx, meanwhile._replace(kinds=("event",), types=("failure", "decision", "note")), _MAX_NOTES)
    done = fixes.read(error.trying)._replace(notes=tuple(record.ref for record in noted[:_MAX_NOTES]))
    return fixes.distilled(done, error.job, error.diagnostic)


def _close(ctx: Context, error: Error, place: Place, fix: Fix) -> None:
    if error.is_open(place):
        _judge(ctx, error, place, before=place.at, has_passed=True, fix=fix)
    earlier = error.fix or Fix()
    if earlier[:4] == fix[:4] != Fix()[:4]:
        fix = earlier._replace(helped=earlier.helped + 1)
    # What has worked again outlasts one pass by other means, and any advice outlasts a pass that teaches nothing.
    elif not fix.is_advice or earlier.helped > earlier.missed:
        fix = earlier
    error.fix, error.trying = fix, {}
    error.save(ctx)


def _judge(ctx: Context, error: Error, place: Place, *, before: int, has_passed: bool, fix: Fix | None = None) -> None:
    """Settle the reminders that were given for the error before a time, and judge the lessons and the fix in them."""
    given = reminders.settle(ctx, str(error.record.name), place.worktree, (place.at - _OPEN_FOR, before), has_passed)
    for record in filter(None, (lookup.by_ref(ctx, ref) for ref in given)):
        if record.kind == "lesson" and record.status == "active" and not record.forgotten:
            evidence.add(ctx.db, record, ctx.ids.new(), "success" if has_passed else "failure", place.at)
    if error.fix and error.record.ref in given and not error.fix.notes:
        steps = fix or fixes.read(error.trying)
        was_followed = bool(steps.instead or {*error.fix.commands, *error.fix.files} & {*steps.commands, *steps.files})
        # It was followed in vain, or the error went away without it.
        if was_followed != has_passed:
            error.fix = error.fix._replace(missed=error.fix.missed + 1)


def _failed_job(command: str, closing: str) -> shell.Command:
    """Return the job that failed: a merge that met a conflict, else a check, else any.

    Among equals it is the one that the output's end names, or else the last.
    """
    found = jobs.of_line(command) or shell.commands(command[: fixes.MAX_COMMAND]) or [_parsed("")]
    said = set(re.findall(r"[\w:-]*\w", closing))

    def is_named(job: shell.Command) -> bool:
        others = {word for other in found if other is not job for word in other.words}
        return any(word in said and word not in others for word in job.words[:4])

    return max(reversed(found), key=lambda job: (_is_conflict(job, closing), jobs.is_check(job), is_named(job)))


def _parsed(job: str) -> shell.Command:
    return found[0] if (found := shell.commands(job)) else shell.Command([job], job, [], "")


def _brief(ctx: Context, command: str) -> str:
    return " ".join(captured.cleaned(ctx, command, fixes.MAX_COMMAND).split())


def _text(details: dict[str, Any]) -> str:
    code = details.get("exit_code") or details.get("status")
    repeats = f", {count} times" if (count := details.get("count", 1)) != 1 else ""
    heading = f"`{details.get('command', '')}` failed{f' with status {code}' if code else ''}{repeats}"
    fix = fixes.read(details["fix"]).sentence if "fix" in details else ""
    error = str(details.get("error") or "")
    if fix == Fix().sentence and "trying" in details:
        fix = ""  # it has failed again since
    elif fix == Fix().sentence and _is_conflict(_parsed(str(details.get("job", ""))), error):
        fix = "The conflict was later resolved or given up."
    if error and fix and error[-1] not in ".!?":
        error += "."  # shown on one line, it would run into the fix
    return "\n".join(filter(None, (heading + (":" if error else "."), error, fix)))
