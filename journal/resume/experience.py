"""The digest's sections on what the project's conversations have learned: its traps, and the commands that work."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from journal.context import Context
from journal.conversations import store, tables, traps
from journal.conversations.open_ends import Failing
from journal.conversations.traps import Trap
from journal.resume.budget import BRIEF, Item, Section
from journal.text.display import quote_for_prompt
from journal.text.words import both_ends, shorten

_MAX_TRAPS, _TRAPS_TRIED = 3, 6
# A trap that none of so many conversations has met is gone.
_LATEST_CONVERSATIONS = 30
# Unless a command cures it, an error must have come in so many conversations.
_OFTEN = 3
# A host waits for the start, so only so many conversations are read for a cure.
_READ = 3
_JOB, _ERROR, _ADVICE = 40, 80, 110
_MAX_COMMANDS, _CHECKS_COUNTED = 6, 300
# A check's task is its first words, without variables before them and without options or paths after them.
_TASK = r"(?:env )?(?:\w+=\S* )*(\S+(?: [a-z][\w:-]*(?= |$)){0,3})"


def trap_section(ctx: Context) -> Section:
    return Section("Traps that came back", islice(_traps(ctx), _MAX_TRAPS), 3, "trap")


def command_section(ctx: Context, failing: Sequence[Failing]) -> Section:
    """Return the checks that passed in most conversations, each task in its commonest form, but for those that fail."""
    tasks: dict[str, dict[str, list[str]]] = {}
    for run in store.checks(ctx, _CHECKS_COUNTED):
        if run.passed and len(run.command) <= BRIEF and "$" not in run.command:
            task = found[1] if (found := re.match(_TASK, run.command)) else run.command
            tasks.setdefault(task, {}).setdefault(run.command, []).append(run.conversation)
    ranked = sorted(tasks.values(), key=lambda forms: _use(*forms.values()), reverse=True)
    usual = (max((_use(used)[0], -len(form), form) for form, used in forms.items())[2] for forms in ranked)
    working = (form for form in usual if not any(tables.covers(one.run.command, None, form, None) for one in failing))
    line = ", ".join(map(quote_for_prompt, islice(working, _MAX_COMMANDS), [BRIEF] * _MAX_COMMANDS))
    return Section("Builds and tests that this project uses", [Item(line)] if line else [], 3, "command")


def _use(*conversations: list[str]) -> tuple[int, int]:
    """Return in how many conversations something ran, and how often."""
    return len(set().union(*conversations)), sum(map(len, conversations))


def _traps(ctx: Context) -> Iterator[Item]:
    since = min((one.started for one in store.latest(ctx, _LATEST_CONVERSATIONS)), default=0)
    given = set()
    for trap in islice(traps.of_project(ctx, since=since, depth=_READ), _TRAPS_TRIED):
        cure = trap.fix and (trap.fix.commands or trap.fix.attempt.instead)
        if cure not in given if cure else trap.conversations >= _OFTEN:
            given.add(cure)
            yield _item(trap)


def _item(trap: Trap) -> Item:
    from journal.shell import errors

    job, turn, error, advice = trap.job, trap.turn, trap.error, ""
    if fix := trap.fix:
        job, turn, form = fix.attempt.job, fix.attempt.turn, fix.attempt.instead
        error = fix.attempt.error or error
        advice = f"`{both_ends(form, _ADVICE)}` worked." if form else fix.sentence
    elif said := trap.conclusion:
        turn, advice = said.turn, f"An earlier agent said: {shorten(said.text, _ADVICE)}"
    error = str(both_ends(errors.cause_in(error.splitlines()) or error, _ERROR)).rstrip(".:")
    text = f"`{shorten(job, _JOB)}` failed: {error}. {advice}".rstrip()
    return Item(f"{turn.ref} (in {trap.conversations} conversations)", text)
