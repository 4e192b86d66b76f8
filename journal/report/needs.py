"""Renders the top of the page: what needs the reader, with what settles it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.conversations.model import ref_of
from journal.operations import review
from journal.operations.public_records import Record
from journal.operations.review import ReviewItem
from journal.operations.sharing import SharedFolder
from journal.report import entries, parts, prose
from journal.report.contents import Contents
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text.display import counted
from journal.text.words import shorten
from journal.util import times

_UNFOLDED = 3
_TEXT = 240
_MAX_STEPS = 5
_TONES = {
    "failing": "failing",
    "question": "waiting",
    "unanswered": "waiting",
    "plan": "waiting",
    "proposal": "proposal",
}


class _Group(NamedTuple):
    heading: str
    tone: str
    items: list[Html]
    total: int
    command: str  # shows them all


def total(contents: Contents) -> int:
    """Return how many things need the reader."""
    return len(contents.waiting) + sum(not one.is_waiting for one in contents.folder.skipped)


def section(
    waiting: Sequence[ReviewItem], folder: SharedFolder, page: Page, limit: int, legend: Content = None
) -> Html:
    """Render the review's items under their headings, with at most `limit` under each."""
    groups = [
        tag(
            f"div.group.concern.{group.tone}",
            tag("h3", group.heading, parts.count(group.total)),
            tag(
                "div",
                parts.folded_list(group.items, min(page.unfolded // 2, _UNFOLDED)),
                parts.left_out(group.total - len(group.items), "more item", group.command, page),
            ),
        )
        for group in _groups(waiting, folder, page, limit)
        if group.total
    ]
    return parts.section("needs", "What needs me?", tag("div.card", groups or _calm(page)), legend)


def _calm(page: Page) -> Html:
    # A check that last ran outside the report may well be failing.
    checks = "No check that this report covers" if page.view.session or page.view.until else "No check"
    return tag("p.calm", tag("b", "Nothing needs you."), f" {checks} is known to fail, and nothing waits for a review.")


def reach(contents: Contents, page: Page) -> Html | None:
    """Render how far back the section looks, if the page has conversations from before then."""
    since = contents.recently
    if page.view.since is not None or all(one.turns[0].at >= since for one in contents.conversations):
        return None
    words = "Questions, requests and plans are listed from "
    return tag(
        "p.legend", words, parts.time_tag(since, "%b %d"), " on. ", tag("code", "--since"), " looks further back."
    )


def _groups(waiting: Sequence[ReviewItem], folder: SharedFolder, page: Page, limit: int) -> Iterator[_Group]:
    view = page.view
    for concern, heading in review.HEADINGS.items():
        found = [one for one in waiting if one.concern == concern]
        items = [_to_review(one, page) for one in found[:limit]]
        tone = _TONES.get(concern, "idle" if concern.startswith("idle") else "doubtful")
        yield _Group(heading, tone, items, len(found), view.command("review", "--all"))
    skipped = [one for one in folder.skipped if not one.is_waiting]
    items = [
        _need(None, tag("p", tag("code", one.file)), tag("p.pointer", shorten(one.reason, _TEXT)))
        for one in skipped[:limit]
    ]
    yield _Group("Shared files that were skipped", "doubtful", items, len(skipped), view.command("share"))


def _open_work(found: ReviewItem, page: Page) -> Content:
    (turn,), (first, *more) = found.records, found.lines
    if found.concern == "failing":
        diagnostic = tag("p.diagnostic", "\n".join(more), dir="auto") if more else None
        lines: Content = [tag("p.title", tag("code", shorten(first, _TEXT))), diagnostic]
    else:
        show = str if found.concern == "unanswered" else prose.inline  # a request is in the user's words
        lines = [tag("p.title", show(shorten(line, 2 * _TEXT)), dir="auto") for line in found.lines[:_MAX_STEPS]]
    rest = len(found.lines) - _MAX_STEPS
    link = page.turn_link(ref_of(turn.conversation or ""), turn.ref)
    about = parts.meta(f"and {counted(rest, 'more step')}" if rest > 0 else None, found.reason.rstrip("."), link)
    return [tag(f"div.{found.concern}", lines), about]


def _to_review(found: ReviewItem, page: Page) -> Html:
    subjects = [_subject(record, page, with_ref=len(found.records) > 1) for record in found.records]
    quotes = entries.quotes(found.proposal.quotes, page) if found.proposal else None
    return _need(
        found.records[0].ref if found.records else None,
        _open_work(found, page) if found.lines else [subjects, quotes, tag("p.pointer", prose.inline(found.reason))],
        page.remedies([(remedy.purpose, remedy.command) for remedy in found.remedies]),
    )


def _subject(record: Record, page: Page, *, with_ref: bool) -> Content:
    words = shorten(record.name or (record.title if record.kind == "todo" else record.text or record.title), _TEXT)
    words = record.text if record.status == "proposed" else words
    named = tag("a.plain", words, href=target, dir="auto") if (target := page.href(record.ref)) else tag("bdi", words)
    about = parts.meta(parts.when(times.from_datetime(record.created), page), tag("code.ref", record.ref))
    return [tag("p.title", named), about if with_ref else None]


def _need(ref: str | None, *content: Content) -> Html:
    return tag("li.item", content, data_ref=ref, data_facets=parts.facets("waiting"))
