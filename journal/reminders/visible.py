"""The lines that tell the user what the journal did to their agent, and which rules an agent has recorded."""

import re
from collections.abc import Sequence

from journal.context import Context
from journal.records import filters, listing, lookup, rules
from journal.records.model import Record
from journal.reminders import guard_stops
from journal.text.display import counted, quote_to_read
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
    return [f"The journal {what}: {quote_to_read(named[0].text, _WIDTH)} ({named[0].ref}{more})"]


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
    what = f"an earlier turn, {age}" if first.conversation else quote_to_read(first.text, _WIDTH)
    return [f"{start}: {what} ({first.ref}{more})"]


def of_new_rules(ctx: Context) -> list[str]:
    """Return a line for each rule that an agent has lately set, changed or proposed, unless the user has had it."""
    every = listing.page(
        ctx, filters.Filter(filters.homes(ctx), ("rule",), ("active", "proposed")), -1, oldest_first=True
    )
    new = [
        one
        for one in every
        if _may_be_agents(ctx, one) and guard_stops.note_first(ctx.db.path, "the user", _version(one)) is not False
    ]
    proposed = [one for one in new if one.status == "proposed"]
    lines = [
        f"{_what_happened(one)}: {quote_to_read(one.text, 2 * _WIDTH)}. 'journal forget {one.ref}' drops it."
        for one in new
        if one.status == "active"
    ]
    if more := len(lines[_MAX_NAMED:]):
        lines[_MAX_NAMED:] = [f"So it is with {counted(more, 'more rule')}, which 'journal rule' lists."]
    if len(proposed) == 1:
        text, ref = quote_to_read(proposed[0].text, 2 * _WIDTH), proposed[0].ref
        lines.append(f"The agent proposed a rule: {text} ({ref}). 'journal review' shows it, and how to accept it.")
    elif proposed:
        lines.append(f"The agent proposed {len(proposed)} rules. 'journal review' shows them, and how to accept them.")
    return lines


def _may_be_agents(ctx: Context, rule: Record) -> bool:
    """An agent's shell looks like any script, so a script's rule counts if it came during this conversation."""
    if rule.updated < ctx.clock.now() - _NEW_FOR:
        return False
    if (via := rule.details.get("via")) != "script":
        return via == "agent"
    from journal.conversations import store

    conversation = store.get(ctx, ctx.conversation or "")
    return conversation is not None and rule.updated > conversation.started


def _version(rule: Record) -> str:
    return rule.ref + refs.fingerprint(repr([rule.status, *map(rule.details.get, rules.GUARD)]))


def _what_happened(rule: Record) -> str:
    if rule.details["via"] == "agent":
        return "The agent recorded a rule"
    return f"The agent's shell or a script {'accepted' if rule.details.get('accepted') else 'set'} a rule"
