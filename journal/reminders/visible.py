"""The lines that tell the user what the journal did to their agent, and which rules an agent has recorded."""

import re
from collections.abc import Sequence

from journal.context import Context
from journal.records import filters, listing, lookup
from journal.records.model import Record
from journal.reminders import guard_stops
from journal.text.display import counted, quote_for_prompt
from journal.util import refs, times

_WIDTH = 100
_MAX_NAMED = 3
_NEW_FOR = 7 * times.DAY
_SUBJECTS = {"prompt": "", "file": " about a file", "error": " about an error"}


def of_guards(stopped_by: Sequence[Record], overridden: Sequence[Record]) -> list[str]:
    """Return the line for a call that guards stopped, or that went ahead without what they require."""
    if not (named := stopped_by or overridden):
        return []
    what = "stopped a call" if stopped_by else "let a repeated call through, though this rule is not met"
    more = f" and {len(named) - 1} more" * (len(named) > 1)
    return [f"The journal {what}: {quote_for_prompt(named[0].text, _WIDTH)} ({named[0].ref}{more})"]


def of_reminder(ctx: Context, kind: str, said: str) -> list[str]:
    """Return the line for a reminder, which names the first record that it gave."""
    if kind not in _SUBJECTS:
        return []
    start = f"The journal reminded the agent{_SUBJECTS[kind]}"
    given = list(filter(None, (lookup.by_ref(ctx, ref) for ref in dict.fromkeys(re.findall(refs.IN_TEXT, said)))))
    if not given:
        return [f"{start}."]
    first, more = given[0], f" and {len(given) - 1} more" * (len(given) > 1)
    age = times.age(first.at, ctx.clock.now())
    what = f"an earlier turn, {age}" if first.conversation else quote_for_prompt(first.text, _WIDTH)
    return [f"{start}: {what} ({first.ref}{more})"]


def of_new_rules(ctx: Context) -> list[str]:
    """Return a line for each rule that an agent has lately recorded or proposed, unless the user has had it."""
    lately = filters.Filter(filters.homes(ctx), ("rule",), ("active", "proposed"), since=ctx.clock.now() - _NEW_FOR)
    own = (one for one in listing.page(ctx, lately, -1, oldest_first=True) if one.details.get("via") == "agent")
    new = [one for one in own if guard_stops.note_first(ctx.db.path, "the user", one.ref) is not False]
    proposed = [one for one in new if one.status == "proposed"]
    lines = [
        f"The agent recorded a rule: {quote_for_prompt(one.text, 2 * _WIDTH)}. 'journal forget {one.ref}' drops it."
        for one in new
        if one.status == "active"
    ]
    if more := len(lines[_MAX_NAMED:]):
        lines[_MAX_NAMED:] = [f"It recorded {counted(more, 'more rule')}, which 'journal rule' lists."]
    if len(proposed) == 1:
        text, ref = quote_for_prompt(proposed[0].text, 2 * _WIDTH), proposed[0].ref
        lines.append(f"The agent proposed a rule: {text} ({ref}). 'journal review' shows it, and how to accept it.")
    elif proposed:
        lines.append(f"The agent proposed {len(proposed)} rules. 'journal review' shows them, and how to accept them.")
    return lines
