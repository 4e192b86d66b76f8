"""What changed while a conversation was closed, or came with a sync, for a model that still has its digest."""

from itertools import chain, islice
from typing import TYPE_CHECKING

from journal.context import Context
from journal.records import filters, lessons, listing, sessions
from journal.records.filters import Filter
from journal.records.model import KINDS
from journal.records.rules import has_stood
from journal.resume import rules
from journal.resume.budget import Page, Section, fit
from journal.resume.conversations import Work
from journal.resume.lines import Describer

if TYPE_CHECKING:
    from journal.records.arrivals import News

_MAX_OF_A_KIND = 12
_TOP = "# Journal: what changed since this conversation was last open\n"
_SYNCED_TOP = "# Journal: what a sync has brought from another machine since your digest\n"


def changes(ctx: Context, conversation: str, since: int | None, budget: int, news: "News | None" = None) -> Page:
    """Return what was written and which conversations took place after a time, with the news, or an empty page."""
    top = (_TOP if since else _SYNCED_TOP) + rules.how_to_take_quotes(ctx)
    since = since or ctx.clock.now()
    came, talks = (news.records, news.conversations) if news else ([], [])
    written = lessons.unasked(ctx, Filter(filters.homes(ctx), since=since + 1, automatic=False))
    found = (islice(listing.every(ctx, written._replace(kinds=(kind,))), _MAX_OF_A_KIND) for kind in KINDS)
    # A session's time moves with any work in it, which is no news by itself.
    changed = {one.ref: one for one in chain((one for one in chain(*found) if one.updated > since), came)}
    real = (one for one in changed.values() if one.kind != "rule" or has_stood(one))
    others = (one for one in real if one.forgotten or (one.kind, one.status) != ("rule", "active"))
    records = sorted(others, key=lambda one: one.at, reverse=True)
    describe = Describer(ctx, sessions.current_name(ctx)).item
    states = ("forgotten" if one.forgotten else one.status or "active" for one in records)
    items = (
        describe(one, *[state] * (state != "active"), with_kind=True)
        for one, state in zip(records, states, strict=True)
    )
    written_since = Section("Written or changed", items, 5, "record", (len(records), True))
    work = Work(ctx, conversation)
    # Before its first turn, the conversation that came may be the task that this one takes up.
    task = work.task_sections(5) if not work.is_own and set(talks).intersection(work.conversations) else ()
    page = fit(top, [rules.section(ctx, since, changed), written_since, *task, work.others(since, talks)], budget)
    return Page("", [], []) if page.text == top else page
