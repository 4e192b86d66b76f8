"""What changed while a conversation was closed, for a model that still has the digest that it was given."""

from itertools import chain, islice

from journal.context import Context
from journal.records import filters, lessons, listing, sessions
from journal.records.filters import Filter
from journal.records.model import KINDS
from journal.resume import rules
from journal.resume.budget import Page, Section, fit
from journal.resume.conversations import Work
from journal.resume.lines import Describer

_MAX_OF_A_KIND = 12
_TOP = "# Journal: what changed since this conversation was last open\n"


def changes(ctx: Context, conversation: str, since: int, budget: int) -> Page:
    """Return what was written and which conversations took place after a time, or an empty page."""
    written = lessons.unasked(ctx, Filter(filters.homes(ctx), since=since + 1, automatic=False))
    found = (islice(listing.every(ctx, written._replace(kinds=(kind,))), _MAX_OF_A_KIND) for kind in KINDS)
    # A session's time moves with any work in it, which is no news by itself.
    changed = (one for one in chain(*found) if one.updated > since and (one.kind, one.status) != ("rule", "active"))
    records = sorted(changed, key=lambda one: one.at, reverse=True)
    describe = Describer(ctx, sessions.current_name(ctx)).item
    items = [
        describe(one, *([one.status] if one.status and one.status != "active" else []), with_kind=True)
        for one in records
    ]
    written_since = Section("Written or changed", items, 5, "record", (len(items), True))
    top = _TOP + rules.how_to_take_quotes(ctx)
    page = fit(top, [rules.section(ctx, since), written_since, Work(ctx, conversation).others(since)], budget)
    return Page("", [], []) if page.text == top else page
