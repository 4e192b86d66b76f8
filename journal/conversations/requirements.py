"""Whether the commands that a guard requires have passed in a worktree since its last edit."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from journal.context import Context
from journal.conversations import model
from journal.conversations.model import Step
from journal.git.history import Git
from journal.records import listing
from journal.records.filters import Filter
from journal.shell import calls, guards, requirements

# A pass that lies further back than this many pages of steps, in all worktrees together, has to be repeated.
_MAX_PAGES = 100
_GIT_SECONDS = 1.0


class Unmet(NamedTuple):
    """A required command that has to be run, and the edit or the failure that makes it so, if there is one."""

    command: str
    why: Literal["not run", "edited", "failed"] = "not run"
    at: int = 0
    file: str = ""


def unmet_now(ctx: Context, details: Mapping[str, Any], line: str) -> list[Unmet]:
    """Return what a guard still requires before a call in this worktree."""
    pages = Filter((ctx.project,), ("event",), types=(model.PAGE,), automatic=True, bulk=True)
    every = (step for page in listing.page(ctx, pages, _MAX_PAGES)[::-1] for _, step in model.steps_in(page))
    steps = sorted((step for step in every if step.worktree == ctx.checkout.worktree_id), key=lambda step: step.at)
    found = list(_standings(details, line, steps))
    if passes := [(command, at) for command, at in found if isinstance(at, int)]:
        # No hook sees an edit by hand, a pull or a change of branch.
        changed, file = _last_change(ctx)
        found += [(command, Unmet(command, "edited", changed, file)) for command, at in passes if changed > at]
    return [standing for _, standing in found if isinstance(standing, Unmet)]


def was_met(details: Mapping[str, Any], line: str, earlier: list[Step]) -> bool:
    """True if a guard would have been silent on a call that followed these steps of a worktree."""
    return not any(isinstance(standing, Unmet) for _, standing in _standings(details, line, earlier))


def _standings(details: Mapping[str, Any], line: str, steps: list[Step]) -> Iterator[tuple[str, Unmet | int]]:
    """Yield each required command that the line does not see to itself, with when it passed or why it has not."""
    ran = calls.of_line(line)
    guarded = [place for place, call in enumerate(ran) if guards.guards_call(details, call)]
    for command in details.get("requires", ()):
        if not (open_ := [place for place in guarded if not requirements.comes_first(ran, place, command)]) and guarded:
            continue
        edits_first = open_ and requirements.edits(ran[: open_[-1]])
        yield command, Unmet(command, "edited") if edits_first else _last_pass(command, reversed(steps))


def _last_pass(command: str, latest_first: Iterable[Step]) -> Unmet | int:
    program = calls.one(command).program
    for step in latest_first:
        if step.kind == "edit":
            return Unmet(command, "edited", step.at, step.text.partition("\n")[0])
        if step.kind != "run" or not (step.checks or program in step.text):
            continue
        ran = calls.of_line(step.text)
        for place in requirements.places(ran, command)[-1:]:
            if (passed := _has_passed(step, place)) is False:
                return Unmet(command, "failed", step.at)
            if passed:
                return Unmet(command, "edited", step.at) if requirements.edits(ran[place + 1 :]) else step.at
    return Unmet(command)


def _has_passed(step: Step, place: int) -> bool | None:
    """Return whether one of a run's calls passed, or None if it may not have run to its end where that could be seen.

    A pipe hides a status, and some hosts give none. Then output that shows no failure counts as a pass.
    """
    ran = calls.of_line(step.text)
    call = ran[place]
    result = next((check.passed for check in reversed(step.checks) if check.command == call.text), None)
    if result is not None:
        return result
    if step.passed is False:
        culprit = next((number for number, other in enumerate(ran) if other.text == step.job), place)
        return False if culprit == place else (culprit > place and call.then == "&&") or None
    if step.status == 0 and call.decides:
        return True
    return None if call.is_conditional or call.is_silenced else True


def _last_change(ctx: Context) -> tuple[int, str]:
    """Return when a file that git tracks last changed, and which. A time in the future says nothing."""
    root, now, latest = ctx.checkout.root, ctx.clock.now(), (0, "")
    with suppress(OSError, LookupError):  # a timeout is an OSError
        for name in Git(root, _GIT_SECONDS).tracked() if ctx.checkout.git_dir else ():
            try:
                changed = os.lstat(f"{root}/{name}").st_mtime_ns // 1000
            except OSError:
                continue
            if latest[0] < changed <= now:
                latest = changed, name
    return latest
