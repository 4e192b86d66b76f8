"""Stops the first call in a context that a rule guards, and lets every later one through."""

from journal.context import Context
from journal.records import rules
from journal.records.model import Record
from journal.reminders import guard_stops
from journal.text import guards
from journal.text.display import quote_for_prompt
from journal.util import times

# Within every host's cap, even at four bytes a character.
_ROOM = 2000
_MAX_LISTED = 8
_HOW_TO_GO_ON = (
    "If the call keeps to that, or the user has asked for it in spite of that, make it again and it will go through. "
    "Otherwise, do it another way or ask the user."
)


def objection(ctx: Context, commands: list[list[str]], edited: list[str], context: str) -> str | None:
    """Return why a call is stopped, if rules guard it that have not stopped this context yet. They now have."""
    root = ctx.checkout.root
    stopped_by = [
        rule
        for rule in rules.standing(ctx)
        if (guards.guarded_command(rule.details, commands) or guards.guarded_path(rule.details, edited, root))
        and guard_stops.note_first(ctx.db.path, context, rule.ref)
    ]
    return _reason(ctx, stopped_by) if stopped_by else None


def _reason(ctx: Context, stopped_by: list[Record]) -> str:
    """Return what the model is told in place of the call's result."""
    listed = stopped_by[:_MAX_LISTED]
    lines = [
        f"- {rule.ref} ({rules.who_set(rule)}, {times.age(rule.created, ctx.clock.now())}): "
        f"{quote_for_prompt(rule.text, _ROOM // len(listed))}"
        for rule in listed
    ]
    if more := len(stopped_by) - len(listed):
        lines.append(f"- and {more} more: `journal rule` lists them")
    return "\n".join(["This call was not run. The project's journal has a standing rule on it:", *lines, _HOW_TO_GO_ON])
