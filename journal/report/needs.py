"""Renders the top of the page: what needs the reader, with what settles it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.operations import review
from journal.operations.attention import Failing, LooseEnd
from journal.operations.public_records import Record
from journal.operations.review import ReviewItem
from journal.report import parts, prose
from journal.report.contents import Contents
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.report.work import anchor
from journal.text.display import counted
from journal.text.words import shorten
from journal.util import times

_MAX_OF_A_SORT = 200
_UNFOLDED = 2
_TEXT = 240
_JOB = 120
_MAX_STEPS = 5
_LOOSE_ENDS = {"question": "Questions for you", "unanswered": "Requests with no answer", "plan": "Unfinished plans"}


class _Group(NamedTuple):
    heading: str
    tone: str
    items: list[Html]
    total: int
    command: str  # shows them all


def total(contents: Contents) -> int:
    """Return how many things need the reader."""
    failing, unresolved, loose_ends, to_review, _ = contents.waiting
    return len([*failing, *unresolved, *loose_ends, *to_review, *contents.folder.skipped])


def section(contents: Contents, page: Page) -> Html:
    groups = [
        tag(
            f"div.group.concern.{group.tone}",
            tag("h3", group.heading, parts.count(group.total)),
            tag(
                "div",
                parts.folded_list(group.items, _UNFOLDED),
                parts.left_out(group.total - len(group.items), "more item", group.command),
            ),
        )
        for group in _groups(contents, page)
        if group.total
    ]
    return parts.section("needs", "What needs me?", tag("div.card", groups or _calm(page)), _reach(contents, page))


def _calm(page: Page) -> Html:
    # A check that last ran outside the report may well be failing.
    checks = "No check that this report covers is failing" if page.view.is_narrow else "No check is failing"
    return tag("p.calm", tag("b", "Nothing needs you."), f" {checks}, and nothing waits for a review.")


def _reach(contents: Contents, page: Page) -> Html | None:
    """Render how far back the section looks, if the page has conversations from before then."""
    since = contents.waiting.since
    if page.view.since is not None or all(one.turns[0].at >= since for one in contents.conversations):
        return None
    words = "Questions, requests, plans and commands that were not seen to pass are listed from "
    return tag(
        "p.legend", words, parts.time_tag(since, "%b %d"), " on. ", tag("code", "--since"), " looks further back."
    )


def _groups(contents: Contents, page: Page) -> Iterator[_Group]:
    view, waiting = page.view, contents.waiting
    for heading, tone, failed in (
        ("Still failing", "failing", waiting.failing),
        ("Failed, and not seen to pass", "unresolved", waiting.unresolved),
    ):
        items = [_failed(one, page) for one in failed[:_MAX_OF_A_SORT]]
        yield _Group(heading, tone, items, len(failed), view.list_command("event", "error"))
    for sort, heading in _LOOSE_ENDS.items():
        ends = [end for end in waiting.loose_ends if end.sort == sort]
        items = [_loose_end(end, page) for end in ends[:_MAX_OF_A_SORT]]
        yield _Group(heading, "waiting", items, len(ends), view.list_command("event", "exchange"))
    for concern, heading in review.HEADINGS.items():
        found = [one for one in waiting.to_review if one.concern == concern]
        items = [_to_review(one, page) for one in found[:_MAX_OF_A_SORT]]
        tone = "idle" if concern.startswith("idle") else "doubtful"
        yield _Group(heading, tone, items, len(found), view.command("review", "--all"))
    skipped = [one for one in contents.folder.skipped if not one.is_waiting]
    items = [
        _need(None, tag("p", tag("code", one.file)), tag("p.pointer", shorten(one.reason, _TEXT)))
        for one in skipped[:_MAX_OF_A_SORT]
    ]
    yield _Group("Shared files that were skipped", "doubtful", items, len(skipped), view.command("share"))


def _failed(failing: Failing, page: Page) -> Html:
    failed, record = failing.last, failing.last.entry.record
    return _need(
        record.ref,
        tag("p.title", tag("a.plain", tag("code", shorten(failed.job, _JOB)), href=f"#{record.ref}")),
        tag("p.diagnostic", failed.diagnostic, dir="auto") if failed.diagnostic else None,
        parts.meta(
            parts.when(record.at, page),
            f"{failed.runs:,} times with this error" if failed.runs > 1 else None,
            "not rerun since a change" if failed.was_acted_on else None,
            _conversation_link(failed.conversation, page),
        ),
        _remedies([("it no longer matters", failing.dismissal)]),
    )


def _loose_end(end: LooseEnd, page: Page) -> Html:
    lines = [tag("p.title", prose.inline(shorten(line, 2 * _TEXT)), dir="auto") for line in end.lines[:_MAX_STEPS]]
    rest = len(end.lines) - len(lines)
    return _need(
        end.ref,
        tag(f"div.{end.sort}", lines),
        parts.meta(
            f"and {counted(rest, 'more step')}" if rest else None,
            "interrupted, or still being worked on" if end.sort == "unanswered" else None,
            parts.when(end.at, page),
            _conversation_link(end.conversation, page) or parts.command(page.view.command("read", end.ref)),
        ),
    )


def _to_review(found: ReviewItem, page: Page) -> Html:
    return _need(
        found.records[0].ref if found.records else None,
        [_subject(record, page, with_ref=len(found.records) > 1) for record in found.records],
        tag("p.pointer", prose.inline(found.reason)),
        _remedies([(remedy.purpose, remedy.command) for remedy in found.remedies]),
    )


def _subject(record: Record, page: Page, *, with_ref: bool) -> Content:
    words = shorten(record.name or (record.title if record.kind == "todo" else record.text or record.title), _TEXT)
    named = tag("a.plain", words, href=f"#{record.ref}", dir="auto") if record.ref in page.refs else tag("bdi", words)
    about = parts.meta(parts.when(times.from_datetime(record.created), page), tag("code.ref", record.ref))
    return [tag("p.title", named), about if with_ref else None]


def _conversation_link(conversation: str, page: Page) -> Html | None:
    name = anchor(conversation)
    return tag("a.echo", "see the conversation", href=f"#{name}") if name in page.refs else None


def _remedies(remedies: Sequence[tuple[str, str]]) -> Html:
    return tag("dl.remedies.echo", [[tag("dt", purpose), tag("dd", parts.command(line))] for purpose, line in remedies])


def _need(ref: str | None, *content: Content) -> Html:
    return tag("li.item", content, data_ref=ref, data_facets=parts.facets("waiting"))
