"""Renders each kind of record as a list item."""

from collections.abc import Callable, Sequence

from journal.operations.entries import CLOSED_STATES, Entry
from journal.operations.proposals import Quote
from journal.operations.work import FailedCommand
from journal.records.model import Record
from journal.report import parts, prose
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text.display import counted
from journal.text.words import Excerpt, shorten
from journal.util import times

_LINK = 110
_MAX_BLOCKERS = 10
_MAX_TAGS = 10


def of_any_kind(entry: Entry, page: Page) -> Html:
    record = entry.record
    if record.kind == "todo":
        states = [str(record.status), *["blocked"] * bool(entry.facts.blockers)]
        return todo(entry, page, states + ["open"] * (record.status not in CLOSED_STATES))
    return _VIEWS.get("commit" if record.type == "commit" else record.kind, key_event)(entry, page)


def key_event(entry: Entry, page: Page) -> Html:
    """Render a decision, a dead end, or any record that is only its text."""
    record = entry.record
    name = record.kind == "session" and tag("p.title", parts.isolated(str(record.name)))
    states = [record.type] if record.type in parts.KEY_EVENTS else []
    return item(entry, states, name or None, text(entry, page), _standing(entry, page), _about(record, page))


def event(entry: Entry, page: Page, heading: Content = None, style: str = "") -> Html:
    """Render an event of a session's timeline."""
    record = entry.record
    sort = record.type if record.type in ("checkpoint", "milestone") else "other"
    label = heading or tag("span.type", parts.isolated(str(record.type)))
    author = record.author and parts.isolated(record.author)
    about = parts.meta([label, " ", parts.when(record.at, page)], author, *_details(record, page))
    body = _checkpoint(entry, page) if entry.next_steps else text(entry, page)
    return item(entry, [sort], about, body, _standing(entry, page), style=f"event.{style}")


def failed_command(failed: FailedCommand, page: Page) -> Html:
    """Render an error as a line that unfolds."""
    state = ["failing"] * failed.is_failing
    remarks = [f"{failed.runs:,}× " if failed.runs > 1 else None, [parts.mark("still failing", one) for one in state]]
    first = failed.error.partition("\n")[0]
    under = tag("span.under.echo", first, dir="auto") if first else None
    about = parts.meta(parts.when(failed.at, page), parts.link(failed.ref, failed.ref, page))
    line = _line(page, tag("code", failed.job), remarks, under, prose.typed(failed.error), about)
    return tag(".".join(["li.item.error", *state]), line, data_facets=parts.facets("error", *state))


def todo(entry: Entry, page: Page, states: Sequence[str]) -> Html:
    """Render a todo as a line, with what it waits for, that unfolds."""
    record = entry.record
    blockers, waiters = (
        [parts.link(one.ref, shorten(one.title, _LINK), page) for one in others[:_MAX_BLOCKERS]]
        for others in (entry.facts.blockers, entry.waiters)
    )
    others = len(entry.facts.blockers) - 1
    under: Content = None
    if blockers:
        under = tag("span.under", "after ", blockers[0], f" and {others:,} more" if others else None)
    elif entry.facts.deferred_until:
        under = tag("span.under", f"deferred until {entry.facts.deferred_until.removesuffix('T00:00:00Z')}")
    body = [
        parts.whole_text(entry.text, record.ref, page),
        [tag("p.pointer", "Also after ", blocker) for blocker in blockers[1:]],
        [tag("p.pointer.echo", "Holds up ", waiter) for waiter in waiters],
        _about(
            record,
            page,
            f"priority {record.priority}",
            ["claimed by ", parts.isolated(record.claimant)] if record.claimant and "open" in states else None,
            f"deferred until {entry.facts.deferred_until}" if blockers and entry.facts.deferred_until else None,
        ),
    ]
    lapsed = parts.mark("claim lapsed", "stale") if entry.facts.has_lapsed else None
    holding = tag("span.echo", f" holds up {len(entry.waiters):,}") if waiters else None
    return item(entry, ["todo", *states], page.tick(record), _line(page, record.title, [lapsed, holding], under, body))


def lesson(entry: Entry, page: Page) -> Html:
    record, stands = entry.record, entry.record.status == "active"
    return item(
        entry,
        ["lesson", entry.facts.label],
        text(entry, page),
        tag("p.pointer", "When: ", tag("bdi", record.title)),
        _trust(entry, page) if stands else None,
        _standing(entry, page),
        _foot(record, page, "archived" if record.status == "archived" else None),
    )


def rule(entry: Entry, page: Page) -> Html:
    def named(names: Sequence[str]) -> Content:
        return [[", " * bool(place), name] for place, name in enumerate(filter(None, parts.names(names)))]

    unless: Content = (
        [", unless ", named(entry.requires), " has passed since the last edit"] if entry.requires else None
    )
    guard: Content = ["Guards ", named(entry.guarded), unless] if entry.guarded else None
    if entry.prospect:
        guard = prose.inline(entry.prospect)
    record, is_proposal = entry.record, entry.record.status == "proposed"
    # Nobody should accept what a fold hides.
    words = parts.whole_text(entry.text, record.ref, page) if is_proposal else text(entry, page)
    origin = ["proposed ", parts.when(record.at, page)] if is_proposal else parts.isolated(entry.origin)
    body = [words, tag("p.pointer", guard) if guard else None, quotes(entry.quotes, page)]
    return item(entry, ["rule"], body, _standing(entry, page), _foot(record, page, origin))


def quotes(every: Sequence[Quote], page: Page) -> Content:
    """Render the words that a rule rests on, each with the way to where they were said."""
    for_each = ((one, parts.when(times.from_datetime(one.at), page), page.href(one.ref)) for one in every)
    return [
        tag(
            "p.pointer.quote",
            f"{one.label}: ",
            tag("q", one.text, dir="auto"),
            " ",
            tag("a", at, href=to) if to else at,
        )
        for one, at, to in for_each
    ]


def fact(entry: Entry, page: Page) -> Html:
    """Render a fact, or a note, which has a title where a fact has its key."""
    record = entry.record
    title = tag("p.title", record.title if record.kind == "note" else tag("code", record.name), dir="auto")
    namespace = record.own_namespace and parts.isolated(record.own_namespace)
    return item(entry, [record.kind], title, text(entry, page), _about(record, page, namespace))


def document(entry: Entry, page: Page) -> Html:
    record, size = entry.record, len(entry.text.start) + entry.text.left_out + len(entry.text.end)
    under = tag("span.under", record.title, dir="auto") if record.title else None
    body = parts.whole_text(entry.text, record.ref, page)
    about = [_standing(entry, page), _about(record, page, counted(size, "character"))]
    stale = parts.mark("stale", "stale") if entry.stale else None
    return item(entry, ["document"], _line(page, tag("code", record.name), stale, under, body, about))


def commit(entry: Entry, page: Page) -> Html:
    record = entry.record
    name = str(record.details.get("commit", ""))
    body = parts.whole_text(entry.text, record.ref, page)
    subject = shorten(entry.text.start.partition("\n")[0], _LINK)
    return item(
        entry,
        ["commit"],
        _line(page, subject, page.origin(name, tag("code", name[:7])), None, body, _about(record, page)),
    )


def text(entry: Entry, page: Page) -> Content:
    return parts.text_or_fold(entry.text, entry.record.ref, page)


def item(entry: Entry, states: Sequence[str], *content: Content, style: str = "") -> Html:
    """Render a record's list item. The `states` are its classes, and what the filter finds it by while it stands."""
    record = entry.record
    is_retired = record.status in ("superseded", "archived")
    marks = ["stale"] * bool(entry.stale) + ["replaced"] * is_retired + ["shared"] * bool(record.shared_file)
    found_by = parts.facets(*(() if is_retired else states), *marks, session=record.session)
    return tag(".".join(["li.item", style, *states, *marks]), content, id=record.ref, data_facets=found_by)


def _line(page: Page, title: Content, remarks: Content, under: Content, *body: Content) -> Html:
    heading = tag("span.line", tag("span.title", title, dir="auto"), " ", tag("span.remarks", remarks))
    return tag("details.row", tag("summary", heading, " ", under), body, open=page.is_whole)


def _checkpoint(entry: Entry, page: Page) -> Content:
    """Render a checkpoint so that what comes next is in sight, however long the rest is."""
    ref, steps = entry.record.ref, tag("p.text.next", entry.next_steps, dir="auto")
    whole = entry.text.start.rstrip()
    if not entry.text.left_out and whole.endswith(entry.next_steps):
        return [parts.text_or_fold(Excerpt(whole.removesuffix(entry.next_steps).rstrip()), ref, page), steps]
    return [text(entry, page), steps if parts.is_long(entry.text) else None]


def _about(record: Record, page: Page, *remarks: Content) -> Content:
    session = record.session and page.filter_link(
        "a", parts.facets(session=record.session), "work", parts.isolated(record.session)
    )
    author = record.author and record.kind == "event" and parts.isolated(record.author)
    return _foot(record, page, parts.when(record.at, page), *remarks, session, author or None)


def _foot(record: Record, page: Page, *remarks: Content) -> Content:
    return parts.foot(parts.meta(*remarks, *_details(record, page)), record, page)


def _details(record: Record, page: Page) -> list[Content]:
    return [
        "global" if record.scope == "global" else None,
        record.shared_file and page.filter_link("a.mark", "is:shared", "shared", "shared"),
        *(parts.isolated(f"#{name}") for name in record.tags[:_MAX_TAGS]),
        *parts.names(record.files, page),
        tag("code.ref", record.ref),
    ]


def _standing(entry: Entry, page: Page) -> Content:
    return [_doubt(entry, page), _history(entry, page)]


def _history(entry: Entry, page: Page) -> Content:
    """Render the replacements that led to the record and from it, from the oldest."""
    steps = [
        tag(
            "p.version" + ".own" * (one.id == entry.record.id),
            parts.when(one.at, page),
            " ",
            tag("bdi", one.opening()) if one.id == entry.record.id else parts.link(one.ref, one.opening(), page),
        )
        for one in entry.history
    ]
    summary = tag("summary", f"Step by step: {counted(len(steps) - 1, 'replacement')}")
    return tag("details.history.echo", summary, tag("div", steps), open=page.is_whole) if steps else None


def _doubt(entry: Entry, page: Page) -> Content:
    """Render why the record should not be taken as it reads: it is stale, or another stands in its place."""
    if entry.stale:
        return tag("p.warning", page.filter_link("a.mark.stale", "is:stale", "needs", "stale"), " ", entry.stale)
    if successor := entry.successor:
        return tag("p.pointer.echo", "Replaced by ", parts.link(successor.ref, successor.opening(_LINK), page))
    return (
        tag("p.pointer", "Replaced, and nothing stands in its place") if entry.record.status == "superseded" else None
    )


def _trust(entry: Entry, page: Page) -> Html:
    """Render the interval as a band on a scale from 0 to 1, with the score as a dot."""
    found = entry.facts.evidence
    low, high = found.interval
    described = f"Trust {found.score:.2f}; 95% interval of the success rate {low:.2f} to {high:.2f}"
    scale = tag(
        "svg.scale",
        tag("title.echo", described),
        tag("rect.track", width="100%"),
        tag("rect.band", x=f"{low:.1%}", width=f"{high - low:.1%}"),
        tag("line", x1="50%", x2="50%", y2="100%"),
        tag("circle.score", cx=f"{found.score:.1%}", cy="50%", r="6"),
        role="img",
    )
    tried = found.successes + found.failures
    record = f"worked {found.successes:,} of {tried:,}" if tried else "untried"
    figures = f"{found.score:.2f} · {'score set directly' if found.set_directly else record}"
    label = page.filter_link("a.label", parts.facets(entry.facts.label), "lessons", entry.facts.label)
    return tag("p.trust", label, " ", scale, " ", tag("span.figures", figures))


_VIEWS: dict[str, Callable[[Entry, Page], Html]] = {
    "rule": rule,
    "lesson": lesson,
    "fact": fact,
    "note": fact,
    "document": document,
    "commit": commit,
}
