"""Stops the first call in a context that a rule guards, and lets every later one through."""

from journal.context import Context
from journal.records import rules
from journal.records.model import Record
from journal.reminders import guard_stops
from journal.shell.guards import Change, guards_command, guards_path
from journal.team import shared
from journal.text.display import quote_for_prompt
from journal.util import times

# Within every host's cap, even at four bytes a character.
_ROOM = 2000
_MAX_LISTED = 8
_HOW_TO_GO_ON = (
    "If the call keeps to that, or the user has asked for it in spite of that, make it again and it will go through. "
    "Otherwise, do it another way or ask the user."
)
_CANNOT_GO_ON = (
    "A repeat will be stopped too, because the journal can note this neither beside its file nor among the temporary "
    "files. Tell the user that, or do it another way."
)


def objection(ctx: Context, line: str, changes: list[Change], context: str) -> str | None:
    """Return why a call is stopped, if rules guard it that have not stopped this context yet. They now have."""
    noted = [
        (rule, guard_stops.note_first(ctx.db.path, context, rule.ref))
        for rule in shared.standing_rules(ctx)
        if guards_command(rule.details, line) or guards_path(rule.details, changes)
    ]
    stopped_by = [rule for rule, is_first in noted if is_first is not False]
    way_on = _CANNOT_GO_ON if any(is_first is None for _, is_first in noted) else _HOW_TO_GO_ON
    return _reason(ctx, stopped_by, way_on) if stopped_by else None


def _reason(ctx: Context, stopped_by: list[Record], way_on: str) -> str:
    """Return what the model is told in place of the call's result. The user's own rules come first."""
    ranked = sorted(stopped_by, key=lambda rule: (not rules.is_own(rule), rule.details.get("via") == "agent"))
    listed = ranked[:_MAX_LISTED]
    lines = [
        f"- {rule.ref} ({rules.who_set(rule)}, {times.age(rule.created, ctx.clock.now())}): "
        f"{quote_for_prompt(rule.text, _ROOM // len(listed))}"
        for rule in listed
    ]
    if more := len(stopped_by) - len(listed):
        lines.append(f"- and {more} more: `journal rule` lists them")
    return "\n".join(["This call was not run. The project's journal has a standing rule on it:", *lines, way_on])
