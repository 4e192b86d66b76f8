"""The digest's section on records that two machines replaced in two ways."""

from journal.context import Context
from journal.records import conflicts
from journal.resume.budget import ESSENTIAL_WEIGHT, Item, Section
from journal.text.display import quote_for_prompt

_WIDTH = 80
_MAX_NAMED = 3


def section(ctx: Context) -> Section:
    items = []
    for conflict in conflicts.double_replacements(ctx):
        rivals = [f"{one.ref} {quote_for_prompt(one.text, _WIDTH)}" for one in conflict.replacements[-_MAX_NAMED:]]
        items.append(Item(f"{' and '.join(rivals)} each replaced {conflict.record.ref}", conflict.record.text))
    heading = "Conflicts (ask the user which stands, then journal_forget the other)"
    return Section(heading, items, ESSENTIAL_WEIGHT, "conflict", (len(items), True), "journal review")
