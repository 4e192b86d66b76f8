"""What to tell the model on a prompt: the few records that clearly bear on it."""

from journal import limits
from journal.context import Context
from journal.hooks import relevance, reminders
from journal.hooks.reminders import Item
from journal.records import lessons, outcomes
from journal.records.filters import Filter, homes


def items(ctx: Context, prompt: str, shown: set[str]) -> list[Item]:
    if len(prompt) > limits.QUERY:
        # What is asked stands before or after what was pasted.
        prompt = f"{prompt[: limits.QUERY // 3]}\n{prompt[-limits.QUERY // 3 :]}"
    filter_ = lessons.unasked(
        ctx, Filter(homes(ctx), ("lesson", "event"), types=("decision", "failure"), automatic=False)
    )
    records = [hit.record for hit in relevance.matches(ctx, prompt, filter_) if hit.record.ref not in shown]
    outcomes.note_shown(ctx, records[: reminders.MAX_ITEMS])
    return [Item(record, record.text) for record in records[: reminders.MAX_ITEMS]]
