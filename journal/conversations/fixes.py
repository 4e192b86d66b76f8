"""What is known of an error: what stood between it and the same command's pass, and what the agent said of it."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from journal.context import Context
from journal.conversations import messages, model, store, tables
from journal.conversations.model import Step
from journal.conversations.tables import Run
from journal.records import listing, lookup
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.shell import calls, checks, effects, errors
from journal.shell.programs import Call
from journal.text import words
from journal.util import times

# After this long, what is done says little about what fixed an error.
_WITHIN = 6 * times.HOUR
DEPTH = 8  # how many of the latest conversations with an error are read
_MAX_FAILURES, _MAX_PAGES = 60, 6
_MAX_COMMAND, _MAX_CONCLUSION = 200, 300
_MAX_COMMANDS = _MAX_NOTES = 2
# Another form of a failed command comes within this many commands, or it is other work.
_STAND_IN_WITHIN = 2
# A check that changes files, and a command that prepares what others need, with what an error then says.
_REPAIRS = frozenset("fix fmt format write gofmt".split())
_PREPARES = frozenset("install add sync tidy generate codegen migrate up start build".split())
_LACKS = r"(?i)not found|no such|no module|cannot find|can't find|missing|not installed|refused|unknown|does not exist"
_LINTS = frozenset("lint check eslint ruff biome clippy rubocop".split())
_UNTIDY = r"(?i)format|fmt|prettier|sort|indent|whitespace|fixable|--fix"
_INQUIRES = frozenset("man env list ls show info status version view doc why".split())
# Git can only fix git, and only these of its commands neither lose work nor belong to one task.
_SAFE_GIT = frozenset("pull fetch submodule lfs config".split())
_OVERRIDES = r"--force.*|-f|--hard|--no-verify|HUSKY=0|\w*SKIP\w*=.*"
# An agent explains an error within this many steps, or in its answer.
_EXPLAINED_WITHIN, _MAX_READ = 6, 4000
# A sentence that only says what the agent will look at.
_ANNOUNCES = r"(?i)(?:now,? )?(?:let me|let.s|I.ll|I.m|I need to) (?:check|look|see|find|read|investigat|verif|try|run)"


class Attempt(NamedTuple):
    """What one conversation did about an error."""

    turn: Record  # where the error came
    job: str
    commands: tuple[str, ...] = ()
    instead: str = ""  # the form of the job that worked in its place
    notes: tuple[str, ...] = ()  # the refs of what was written meanwhile
    has_edited: bool = False
    in_vain: tuple[str, ...] = ()  # the commands after which it failed in the same way
    ended: Record | None = None  # the page on which the job passed
    weight: int = 1  # how many conversations it stands for
    error: str = ""  # the lines that stated it then


class Fix(NamedTuple):
    """What to do about an error, by the latest attempt that shows it, and in how many conversations that worked."""

    attempt: Attempt
    commands: tuple[str, ...]
    times: int

    @property
    def sentence(self) -> str:
        if self.attempt.instead:
            return f"In place of `{self.attempt.job}`, `{self.attempt.instead}` worked."
        steps = "; ".join(f"running `{command}`" for command in self.commands)
        return f"It passed after {steps}." if steps else "It passed on a later run."


class Conclusion(NamedTuple):
    """What an agent said of an error, and in which exchange."""

    turn: Record
    text: str


def attempts(ctx: Context, error: str, depth: int) -> Iterator[Attempt]:
    """Yield what the latest conversations that had an error did about its last and its first time there."""
    found: dict[str, list[Run]] = {}
    for run in store.failures(ctx, _MAX_FAILURES, error=error):
        found.setdefault(run.conversation, []).append(run)
    again = {(run.record, run.step) for runs in found.values() for run in runs}
    for run in (run for runs in list(found.values())[:depth] for run in dict.fromkeys([runs[0], runs[-1]])):
        record = lookup.by_id(ctx, run.record)
        yield _stored(record, run) if record.type == "error" else _attempt(ctx, record, run, again)


def find(ctx: Context, error: str, lines: str, depth: int = DEPTH) -> Fix | None:
    """Return the fix for the error that these lines state, if the latest `depth` conversations show one.

    A command counts if it has cured the error in more than one conversation or plainly answers it, and more often than
    it was in vain or not needed. Edits are particular to one occurrence, unless something written explains them.
    """
    found = list(attempts(ctx, error, depth)) if errors.is_particular(lines.splitlines()) else []

    def count(chosen: Iterable[Attempt]) -> int:
        # What format 2 counted may be the very conversations that a backfill has filled in.
        weights = {(one.turn.conversation or one.turn.ref, one.weight) for one in chosen}
        return max([len({name for name, _ in weights}), *(weight for _, weight in weights)])

    def cures(command: str) -> int:
        """Return in how many conversations a command cured the error, or 0 if that is not enough to go by."""
        cured = [one for one in found if one.ended and command in one.commands]
        is_plain = any(_answers(command, one, lines) for one in cured)
        times = count(one for one in cured if is_plain or not one.has_edited)
        against = count(one for one in found if command in one.in_vain)
        if is_plain:
            return times * (times > against)
        against += count(one for one in found if one.ended and not one.has_edited and command not in one.commands)
        return times * (times > max(against, 1) and calls.one(command).program != "rm")

    for attempt in (one for one in found if one.ended):
        if attempt.instead:
            return Fix(attempt, (), count(one for one in found if one.instead == attempt.instead))
        commands = {command: times for command in attempt.commands if (times := cures(command))}
        if 0 < len(commands) <= _MAX_COMMANDS:
            return Fix(attempt, tuple(commands), min(commands.values()))
        if attempt.notes:
            return Fix(attempt, (), 1)
    return None


def conclusion(ctx: Context, error: str, lines: str, but_for: str = "", depth: int = DEPTH) -> Conclusion | None:
    """Return what an agent last said to explain the error, in a conversation other than `but_for`.

    What it said of a fault that it then mended in the code does not hold for the next one, and a test that states
    no cause may fail for another.
    """
    cause = errors.cause_in(lines.splitlines())
    if not (cause and errors.is_particular([cause])):
        return None
    subject = _telling(lines)
    # A conversation explains an error when it first meets it.
    firsts = {run.conversation: run for run in store.failures(ctx, _MAX_FAILURES, error=error)}
    for run in islice((run for run in firsts.values() if run.conversation != but_for), depth):
        if (page := lookup.by_id(ctx, run.record)).type != model.PAGE:
            continue
        turn = store.exchange_of(ctx, page)
        steps = islice(store.steps_from(ctx, page, run.step, 1), 1, _EXPLAINED_WITHIN + 2)
        later = [step for each, _, step in steps if each.details.get("exchange") == turn.ref]
        near = list(takewhile(lambda step: step.kind != "edit", later))
        is_mended = near != later and not any(has_passed(step, run.command, run.folder) for step in near)
        said = [(step.text, step is near[0]) for step in near if step.kind == "remark"]
        if near == later and len(near) <= _EXPLAINED_WITHIN:  # the turn ended on it
            said.append((model.Exchange(turn).answer, not near))
        found = (text for message, is_next in said if (text := _explanation(message, subject, is_next)))
        if not is_mended and (text := next(found, "")):
            return Conclusion(turn, text)
    return None


def has_passed(step: Step, job: str, folder: str | None) -> bool:
    """Whether a run shows that a job which failed in a folder now passes."""
    results = [(command, where) for command, where, passed in step.checks if passed]
    results += [(call.text, None) for call in calls.jobs(step.text) if not checks.is_check(call)] if step.passed else []
    return any(tables.covers(command, where, job, folder) for command, where in results)


def _attempt(ctx: Context, page: Record, run: Run, again: set[tuple[int, int]]) -> Attempt:
    """Return what followed a failed run. `again` has the page and the place of each run with the same error."""
    later = store.steps_from(ctx, page, run.step, _MAX_PAGES)
    *_, failure = next(later)
    attempt, failed = Attempt(store.exchange_of(ctx, page), run.command, error=failure.error), calls.one(run.command)
    runs = 0
    for page, place, step in later:
        # A command that only looks is not cured: another form of it works at once, or the agent looks elsewhere.
        if step.at > failure.at + _WITHIN or (runs >= _STAND_IN_WITHIN and not effects.is_job(failed)):
            break
        if step.kind == "edit":
            attempt = attempt._replace(has_edited=True)
        ran = calls.of_line(step.text) if step.kind == "run" and step.worktree == failure.worktree else ()
        if not (jobs := [call for call in ran if effects.is_job(call) or call.program == failed.program]):
            continue
        if step.passed is False:
            if (page.id, place) in again:
                attempt, runs = attempt._replace(commands=(), in_vain=attempt.in_vain + attempt.commands), 0
            continue
        is_at_once = runs < _STAND_IN_WITHIN and not (attempt.commands or attempt.has_edited)
        if step.passed and is_at_once and (form := _working_form(step, jobs, failure, failed)):
            return attempt._replace(instead=form, ended=page)
        steps = [job.text for job in jobs if _is_step(job, failed)]
        attempt, runs = attempt._replace(commands=tuple(dict.fromkeys([*attempt.commands, *steps]))), runs + 1
        if has_passed(step, run.command, run.folder):
            return attempt._replace(notes=_written(ctx, failure.at, step.at), ended=page)
    return attempt


def _stored(record: Record, run: Run) -> Attempt:
    """Return the fix that format 1 or 2 kept with an error."""
    if not isinstance(fix := record.details.get("fix"), dict):
        return Attempt(record, run.command)
    lists = (fix.get(key) for key in ("commands", "instead", "notes", "files"))
    lines, instead, notes, files = (tuple(map(str, each)) if isinstance(each, list) else () for each in lists)
    helped, missed = (min(count, 99) if isinstance(count := fix.get(key), int) else 0 for key in ("helped", "missed"))
    if missed > helped:
        return Attempt(record, run.command)
    commands = tuple(job.text for line in lines for job in calls.jobs(line) if _is_step(job, calls.one(run.command)))
    form = next((one for one in instead[1:] if not effects.destroys(calls.one(one))), "")
    return Attempt(record, run.command, commands, form, notes, bool(files), (), record, helped + 1)


def _written(ctx: Context, since: int, until: int) -> tuple[str, ...]:
    meanwhile = Filter(homes(ctx), since=since, until=until, automatic=False, statuses=("active",))
    noted = listing.page(ctx, meanwhile._replace(kinds=("lesson",), project=ctx.project), _MAX_NOTES)
    noted += listing.page(ctx, meanwhile._replace(kinds=("event",), types=("failure", "decision", "note")), _MAX_NOTES)
    return tuple(record.ref for record in noted[:_MAX_NOTES])


def _is_step(job: Call, failed: Call) -> bool:
    """Whether a job could have fixed the failed one, and is fit to be run again by someone else."""
    if job.words == failed.words:
        return False
    if not _is_repeatable(job) or job.arguments[-1:] == ("-",) or job.arguments[:1] == ("-c",):
        return False
    if job.program != "rm" and any(re.fullmatch(_OVERRIDES, word) for word in job.text.split()):
        return False
    if (action := effects.git_action(job)) is not None:
        return action in _SAFE_GIT and effects.git_action(failed) not in (None, action)
    if checks.is_check(job):
        return bool(_verbs(job) & (_REPAIRS | _PREPARES)) and not checks.covers(job, failed)
    # An interpreter alone was fed a script.
    return (bool(job.arguments) or "/" in job.text) and _INQUIRES.isdisjoint([job.program, *job.arguments[:2]])


def _is_repeatable(job: Call) -> bool:
    is_whole = len(job.text) <= _MAX_COMMAND and set("\n…").isdisjoint(job.text)
    return is_whole and not (effects.previews(job) or effects.destroys(job))


def _answers(command: str, attempt: Attempt, lines: str) -> bool:
    """Whether a command plainly answers an error. One that deletes must delete only what the error names."""
    job, failed = calls.one(command), calls.one(attempt.job)
    if job.program == "rm":
        named = {name.rstrip(".") for name in re.findall(r"[\w.@+-]+", lines)} - {""}
        deleted = {os.path.basename(word.rstrip("/*")) for word in job.arguments if word[:1] != "-"}
        return bool(deleted) and deleted <= named
    if "job" in attempt.turn.details:  # format 2 kept only the commands that it had found to be meant
        return True
    own = _verbs(job) - _verbs(failed) - {"run"}
    supplies = bool(own & _PREPARES and re.search(_LACKS, lines))
    if attempt.has_edited:  # then the error must name the command, or what it supplies
        names = re.findall(r"['\"`]([\w@/.-]{3,})['\"`]", lines)
        return command in lines or (supplies and any(name in command for name in names))
    repairs = own & _REPAIRS and (_verbs(job) & _verbs(failed) & _LINTS or re.search(_UNTIDY, lines))
    return bool(supplies or repairs or command in lines or own & _PREPARES & set(re.findall(r"\w+", lines.lower())))


def _explanation(message: str, subject: set[str], is_next: bool) -> str:
    """Return what a message says of an error: a sentence that has its words or, if it came next, how it begins."""
    prose = (" ".join(one.split()) for one in words.sentences("".join(message[:_MAX_READ].split("```")[::2])))
    said = [one for one in prose if messages.says_much(one) and not re.match(_ANNOUNCES, one)]
    start = next((place for place, one in enumerate(said) if len(_telling(one) & subject) > 1), 0 if is_next else None)
    return "" if start is None else words.shorten(" ".join(said[start : start + 1 + is_next]), _MAX_CONCLUSION)


def _telling(text: str) -> set[str]:
    from journal.text import filler  # a start needs it only for a trap that has no cure

    return {term for term, weight in filler.weighted_terms(text) if weight >= filler.LEAST_SUBJECT}


def _working_form(step: Step, jobs: list[Call], failure: Step, failed: Call) -> str:
    """Return the failed job as a run that passed had it, in other words or in the folder that has what it lacked."""
    is_elsewhere = step.folder and failure.folder and step.folder != failure.folder
    if is_elsewhere and jobs[0].text == failed.text and re.search(_LACKS, failure.error) and _is_repeatable(failed):
        import shlex

        return f"cd {shlex.quote(str(step.folder))} && {failed.text}"
    return next((job.text for job in jobs if _stands_in(job, failed, failure.error) and _is_repeatable(job)), "")


def _stands_in(job: Call, failed: Call, error: str) -> bool:
    """Whether a job is the failed one in a form that works: run another way, or changed as the error asks."""
    old, new = failed.text.split(), job.text.split()
    dropped, added = [word for word in old if word not in new], [word for word in new if word not in old]
    if old == new or not old or any(re.fullmatch(_OVERRIDES, word) for word in added):
        return False
    if job.words == failed.words and len(old) == len(new) and re.search("['\"]", "".join(added)):
        return True  # it is only quoted
    # `pip install pytest` and `man pytest` end as `pytest` does, but they do not run it.
    if not (_PREPARES | _INQUIRES - {"env"}).isdisjoint(added):
        return False
    # Only the start differs: a wrapper, a variable or the program's name.
    shared = max(size for size in range(min(len(old), len(new)) + 1) if old[::-1][:size] == new[::-1][:size])
    if shared and (shared == min(len(old), len(new)) or len(old) - shared == len(new) - shared == 1):
        return shared == min(len(old), len(new)) or old[0] in error
    # The option that was refused gave way to another, as `grep -P` to `grep -E`.
    refused = {word for word in dropped if word[0] == "-" and _is_named(word, error)}
    if old[0] == new[0] and refused and len(added) == 1 and added[0][0] == "-":
        return set(dropped) <= {*refused, old[-1]}  # its input may now come by a pipe
    is_mostly_kept = old[0] == new[0] and not (dropped and added) and len(dropped) <= min(2, len(old) - 2)
    return is_mostly_kept and any(_is_named(word, error) for word in dropped + added if word[0] == "-")


def _is_named(option: str, error: str) -> bool:
    name = re.escape(option.lstrip("-"))
    return bool(name and re.search(rf"(?:[-`']|-- ){name}\b", error))


def _verbs(job: Call) -> set[str]:
    """Return the words that say what a job does: `lint:fix` and `--fix` both have "fix", and a path has none."""
    plain = (word for word in (job.program, *job.arguments) if re.fullmatch(r"[\w:-]+", word))
    return {part for word in plain for part in word.lstrip("-").split(":")}
