"""Stops the first call in a context that a rule guards, and lets a repeat through.

A guard that requires a command is silent once that has passed, and stops again after each edit or failure.
"""

from typing import TYPE_CHECKING, NamedTuple

from journal.context import Context
from journal.records import rules
from journal.records.model import Record
from journal.reminders import guard_stops
from journal.shell.guards import Change, guards_command, guards_path
from journal.team import shared
from journal.text.display import quote_for_prompt
from journal.util import times
from journal.util.refs import fingerprint

if TYPE_CHECKING:
    from journal.conversations.requirements import Unmet

# Within every host's cap, even at four bytes a character.
_ROOM = 2000
_MAX_LISTED = 8
_MAX_UNMET = 3
_HOW_TO_GO_ON = (
    "If the call keeps to that, or the user has asked for it in spite of that, make it again and it will go through. "
    "Otherwise, do it another way or ask the user."
)
_RUN_FIRST = (
    "Run that, mend what fails, and make the call again once it passes. Repeat the call without a pass only if the "
    "user has asked for that."
)
_CANNOT_GO_ON = (
    "A repeat will be stopped too, because the journal can note this neither beside its file nor among the temporary "
    "files. Tell the user that, or do it another way."
)


class Verdict(NamedTuple):
    """What the guards made of a call."""

    reason: str | None  # why it is stopped
    stopped_by: list[Record]
    kept: list[Record]  # what they require has passed
    overridden: list[Record]  # it has not, and the call is a repeat


def judge(ctx: Context, line: str, changes: list[Change], context: str) -> Verdict:
    """Stop a call if rules guard it that have not stopped this context yet, as things stand. They now have."""
    stopped: list[tuple[Record, list[Unmet]]] = []
    kept, overridden, can_go_on = [], [], True
    for rule in shared.standing_rules(ctx):
        if not (guards_command(rule.details, line) or guards_path(rule.details, changes)):
            continue
        unmet, key = [], rule.ref
        if "requires" in rule.details:
            from journal.conversations import requirements

            if not (unmet := requirements.unmet_now(ctx, rule.details, line)):
                kept.append(rule)
                continue
            key += fingerprint(repr([(one.command, one.why, one.at) for one in unmet]))
        if (is_first := guard_stops.note_first(ctx.db.path, context, key)) is not False:
            stopped.append((rule, unmet))
            can_go_on = can_go_on and bool(is_first)
        elif unmet:
            overridden.append(rule)
    if not stopped:
        return Verdict(None, [], kept, overridden)
    stopped.sort(key=lambda one: (not rules.is_own(one[0]), one[0].details.get("via") == "agent"))
    return Verdict(_reason(ctx, stopped, can_go_on), [rule for rule, _ in stopped], [], [])


def _reason(ctx: Context, stopped: "list[tuple[Record, list[Unmet]]]", can_go_on: bool) -> str:
    """Return what the model is told in place of the call's result."""
    listed = stopped[:_MAX_LISTED]
    lines = [
        f"- {rule.ref} ({rules.who_set(rule)}, {times.age(rule.created, ctx.clock.now())}): "
        f"{quote_for_prompt(rule.text, _ROOM // len(listed))}"
        for rule, _ in listed
    ]
    if more := len(stopped) - len(listed):
        lines.append(f"- and {more} more: `journal rule` lists them")
    unmet = list({one.command: one for _, own in stopped for one in own}.values())
    lines += map(_what_to_run, unmet[:_MAX_UNMET])
    lines += [f"{len(unmet) - _MAX_UNMET} more must pass, which `journal rule` lists."] * (len(unmet) > _MAX_UNMET)
    way_on = _CANNOT_GO_ON if not can_go_on else _RUN_FIRST if unmet else _HOW_TO_GO_ON
    return "\n".join(["This call was not run. The project's journal has a standing rule on it:", *lines, way_on])


def _what_to_run(unmet: "Unmet") -> str:
    file = f" ({quote_for_prompt(unmet.file, keep_end=True)})" if unmet.file else ""
    why = {
        "not run": "no pass of it is known in this worktree",
        "edited": f"it has not passed since the last edit{file}",
        "failed": "it failed when it last ran",
    }
    return f"First {quote_for_prompt(unmet.command, 200)} must pass, and {why[unmet.why]}."
