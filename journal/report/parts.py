"""The small parts that every section is made of: texts, times, links, marks, commands and folds."""

from collections.abc import Container, Iterable, Sequence
from datetime import datetime

from journal.operations.reading import View
from journal.records.model import Record
from journal.report import prose
from journal.report.markup import Content, Html, tag
from journal.text.display import counted
from journal.text.words import Excerpt, shorten
from journal.util import times

MINUTE = "%b %d, %Y, %H:%M"
# What the types of events are called that have a section of their own, and so only a line in a timeline.
KEY_EVENTS = {"decision": "decision", "failure": "dead end", "error": "error"}
_PREVIEW = 260
# A text with more characters or lines than this is folded.
_LONG = 520
_MANY_LINES = 8
_MAX_NAMED = 8
_NAME = 200


class Page:
    """What a part needs to know of the whole page: where links lead, and what the reader can do.

    This one is a file, so its links stay within it and it gives commands. `journal ui` has a live one.
    """

    unfolded = 5  # how many items of a list show before the rest is folded
    is_whole = False  # nothing is folded

    def __init__(self, view: View, now: int, refs: Container[str]) -> None:
        self.view, self.now, self._refs = view, now, refs

    def href(self, ref: str) -> str | None:
        """Return the address of a record or a conversation, if a link can lead to it."""
        return f"#{ref}" if ref in self._refs else None

    def turn_link(self, conversation: str, turn: str) -> Content:
        """Render the way to a turn, given the refs of its conversation and its exchange."""
        if target := self.href(conversation):
            return tag("a.echo", "see the conversation", href=target)
        return command(self.view.command("read", turn))

    def filter_link(self, selector: str, query: str, section: str, *content: Content) -> Html:
        """Render a link that sets the filter. Without the script, it leads to a section."""
        return tag(selector, content, href=f"#{section}", data_filter=query)

    def origin(self, target: str, label: Html) -> Html:
        """Render a path or a commit, with the way to what lies behind it."""
        return label

    def rest(self, line: str, ref: str | None, state: str | None) -> Html:
        """Render the way to what is left out of a list, of the todos in a state, or of a record's text."""
        return command(line)

    def remedies(self, remedies: Sequence[tuple[str, str]]) -> Content:
        """Render the ways to settle something, each a purpose and a command."""
        return tag("dl.remedies.echo", [[tag("dt", purpose), tag("dd", command(line))] for purpose, line in remedies])

    def controls(self, record: Record) -> Content:
        """Render the means to change a record."""
        return None

    def tick(self, todo: Record) -> Content:
        """Render the means to complete a todo without unfolding it."""
        return None


def sort_of(name: str) -> str:
    """Return what a person calls a kind of record or a type of event."""
    return {**KEY_EVENTS, "exchange": "turn"}.get(name, name)


def local_time(at: int) -> datetime:
    """Return the time in this machine's zone, or in UTC where the platform cannot say."""
    moment = times.to_datetime(at)
    try:
        return moment.astimezone()
    except (OverflowError, OSError, ValueError):
        return moment


def time_tag(at: int, pattern: str) -> Html:
    """Render a time in the local zone by a strftime pattern, in which %d has no leading zero."""
    here = local_time(at)
    return tag("time", here.strftime(pattern.replace("%d", str(here.day))), datetime=times.iso(at))


def when(at: int, page: Page) -> Html:
    """Render a time, with its year unless that is the page's."""
    return time_tag(at, "%b %d, %H:%M" if local_time(at).year == local_time(page.now).year else MINUTE)


def isolated(text: str) -> Html:
    """Render stored words within a line, so that right-to-left ones reorder nothing around them."""
    return tag("bdi", shorten(text, _NAME))


def is_long(text: Excerpt) -> bool:
    return bool(text.left_out) or len(text.start) > _LONG or text.start.count("\n") >= _MANY_LINES


def whole_text(text: Excerpt, ref: str, page: Page, *, is_markdown: bool = False) -> Content:
    """Render all there is of a text, and how to read the rest if it was cut."""
    start, end = (
        part and (prose.blocks(part, is_ending=is_ending) if is_markdown else prose.typed(part))
        for part, is_ending in ((text.start, False), (text.end, True))
    )
    return [start, left_out(text.left_out, "more character", page.view.command("read", ref), page, ref=ref), end]


def text_or_fold(text: Excerpt, ref: str, page: Page, *, is_markdown: bool = False) -> Content:
    """Render a short text whole, and a long one folded behind its start."""
    whole = whole_text(text, ref, page, is_markdown=is_markdown)
    if page.is_whole or not is_long(text):
        return whole
    start = prose.preview(text.start, _PREVIEW) if is_markdown else shorten(text.start, _PREVIEW)
    preview = tag("span.preview.echo", start)
    return tag("details.long", tag("summary", preview, dir="auto"), whole)


def link(ref: str, label: str, page: Page) -> Content:
    """Render a link to a record, or its ref if it is not on the page."""
    if target := page.href(ref):
        return tag("a", label, href=target, dir="auto")
    return [tag("bdi", label), " (", tag("code.ref", ref), ")"]


def facets(*states: str | None, session: str | None = None) -> str:
    """Return the words by which the filter finds an item, which are also a query for such items."""
    return " ".join(
        [f"is:{state}" for state in states if state] + ([f"in:{'-'.join(session.split())}"] if session else [])
    )


def mark(word: str, tone: str = "") -> Html:
    return tag(f"span.mark.{tone}", word)


def meta(*parts: Content, selector: str = "p.meta") -> Html:
    """Render remarks on one line, with dots between them."""
    return tag(selector, [[tag("span", part), " "] for part in parts if part])


def foot(about: Html, record: Record, page: Page) -> Html:
    """Render the line under a record, beside the means to change it."""
    return tag("div.foot", about, controls) if (controls := page.controls(record)) else about


def names(every: Sequence[str], page: Page | None = None) -> list[Content]:
    """Render the first few names as code, and how many others there are. With a page, they are paths."""
    rest = len(every) - _MAX_NAMED
    shown = [(name, tag("code", shorten(name, _NAME))) for name in every[:_MAX_NAMED]]
    return [*(page.origin(*one) if page else one[1] for one in shown), f"and {rest:,} more" if rest > 0 else None]


def command(line: str) -> Html:
    """Render a command, which the script lets a click or a key copy."""
    first, *options = line.split(" --")
    return tag("code.command", first, [[" ", tag("span", f"--{option}")] for option in options])


def left_out(
    number: int, noun: str, line: str, page: Page, *, ref: str | None = None, state: str | None = None
) -> Content:
    return tag("p.omitted", f"{counted(number, noun)} left out: ", page.rest(line, ref, state)) if number > 0 else None


def fold(label: str, content: Content) -> Html:
    return tag("details.fold.group", tag("summary", label), content)


def folded_list(items: Iterable[Html], unfolded: int, selector: str = "ul") -> Content:
    """Render a list whose first items show, and whose others are a click away."""
    every = list(items)
    first, rest = (every, []) if len(every) <= unfolded + 1 else (every[:unfolded], every[unfolded:])
    return [tag(selector, first) if first else None, fold(f"{len(rest):,} more", tag(selector, rest)) if rest else None]


def count(number: int) -> Content:
    return ["\xa0", tag("span.count", f"{number:,}")]


def section(name: str, heading: Content, *content: Content) -> Html:
    return tag("section.group", tag("h2", heading), content, id=name)
