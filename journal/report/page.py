"""Lays the contents out as one page, which is whole without its script and loads nothing."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from itertools import groupby

from journal import __version__
from journal.context import Context
from journal.records.todos import CLOSED
from journal.report import activity, entries
from journal.report.contents import Contents, Entry, Part, ReportFilter, Session, gather, local_time
from journal.report.markup import Content, Html, tag
from journal.text.display import counted, plural

_OPEN_SESSIONS = 5
_UNFOLDED_EVENTS = 30
_UNFOLDED_ITEMS = 10
_DAY = "%a %b %d, %Y"
_MINUTE = "%b %d, %Y, %H:%M"
_TRUST_LEGEND = "On a scale from 0 to 1, the dot is the trust score and the band the 95% interval of the success rate."

_Renderer = Callable[[Entry, Container[str]], Html]


def render(ctx: Context, report_filter: ReportFilter) -> str:
    """Return the report as one HTML document."""
    with ctx.db.read():
        contents = gather(ctx, report_filter)
    script = _asset("report.js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    # Only this script can run, and it evaluates nothing; browser automation does.
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}' 'unsafe-eval'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{contents.project} · journal"),
        tag("style", _asset("report.css")),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', _body(contents), tag('script', script)), lang='en')}\n"


def _asset(name: str) -> Html:
    return Html(files("journal.report").joinpath(name).read_text(encoding="utf-8"))


def _body(contents: Contents) -> Content:
    listed = [entry for part in contents.parts for entry in part.entries]
    on_page = {entry.record.ref for entry in listed + [e for session in contents.sessions for e in session.events]}
    sessions, sides = _sessions(contents, on_page), _side_sections(contents, on_page)
    sections = ({"Sessions": sessions} if sessions else {}) | sides
    chart = activity.chart(contents.days, local_time(contents.now).date()) if contents.days else None
    made = tag(
        "p.made", _filter_summary(contents.report_filter), "Made ", entries.time_tag(contents.now, f"{_MINUTE} %Z")
    )
    return [
        tag("header.wide", tag("h1", contents.project, " ", tag("span", "journal")), made),
        _toolbar(list(sections)) if sections else None,
        tag(
            "main.wide",
            tag("p.found", id="found", role="status"),
            tag("div.overview", _totals(contents), chart) if sections else _empty_state(contents),
            _left_out(contents),
            tag("div.columns", sessions, tag("div.side", sides.values()) if sides else None),
        ),
        tag("footer.wide", f"journal {__version__} · ", tag("code", "journal read REF"), " shows any record in full"),
    ]


def _filter_summary(report_filter: ReportFilter) -> Content:
    bounds = (("Since ", report_filter.since), ("Until ", report_filter.until))
    limits: list[Content] = [[word, entries.time_tag(at, _MINUTE)] for word, at in bounds if at is not None]
    return [
        [tag("strong", limit), " · "]
        for limit in [report_filter.session and f"Session {report_filter.session}", *limits]
        if limit
    ]


def _toolbar(headings: list[str]) -> Html:
    """Render the toolbar. Its controls need the script, which reveals them."""
    box = tag("input", type="search", id="filter", placeholder="Filter (press /)", aria_label="Filter", hidden=True)
    links = tag("nav", [tag("a", name, href=f"#{name.lower()}") for name in headings], aria_label="Sections")
    theme = tag("button", type="button", id="theme", hidden=True)
    return tag("div.toolbar", tag("div.wide", box, links, theme))


def _empty_state(contents: Contents) -> Html:
    if contents.report_filter != ReportFilter():
        return tag("div.empty.card", tag("h2", "Nothing in this period"), tag("p", "Try an earlier --since."))
    advice = tag(
        "p", "Connect an agent with ", tag("code", "journal setup"), ", or write with ", tag("code", "journal log"), "."
    )
    return tag("div.empty.card", tag("h2", "Nothing recorded yet"), advice)


def _totals(contents: Contents) -> Html:
    types = _event_types(contents)
    open_todos = sum(part.total for state, part in contents.todos.items() if state.lower() not in CLOSED)
    figures = [
        ("", "session", contents.session_total),
        ("", "event", types.total()),
        (".decision", "decision", types["decision"]),
        (".failure", "failure", types["failure"]),
        ("", "open todo", open_todos),
        ("", "lesson", contents.lessons.total),
    ]
    tiles = [tag(f"li{style}", tag("b", f"{n:,}"), " ", plural(noun, n)) for style, noun, n in figures]
    return tag("ul.totals.card", tiles)


def _event_types(contents: Contents) -> Counter[str]:
    total: Counter[str] = Counter()
    for types in contents.days.values():
        total.update(types)
    return total


def _left_out(contents: Contents) -> Content:
    """Render the notice of what the page's limits left out, if anything."""
    missing = {
        "older event": _event_types(contents).total() - sum(len(session.events) for session in contents.sessions),
        "older session": contents.session_total - len(contents.sessions),
        "other record": sum(part.total - len(part.entries) for part in contents.parts),
    }
    summary = ", ".join(counted(number, noun) for noun, number in missing.items() if number)
    options = [tag("code", "--session"), ", ", tag("code", "--since"), " or ", tag("code", "--until")]
    advice = [" The filter sees only what is here. Narrow the report with ", options, ", or use "]
    advice += [tag("code", "journal list"), "."]
    return tag("p.notice", tag("strong", f"Left out to keep this page quick: {summary}."), advice) if summary else None


def _section(heading: str, total: int, *content: Content) -> Html:
    title = tag("h2", heading, " ", tag("span.count", f"{total:,}"))
    return tag("section.group", title, content, id=heading.lower())


def _sessions(contents: Contents, on_page: Container[str]) -> Html | None:
    cards = [_session(session, place < _OPEN_SESSIONS, on_page) for place, session in enumerate(contents.sessions)]
    return _section("Sessions", contents.session_total, cards) if cards else None


def _session(session: Session, unfolded: bool, on_page: Container[str]) -> Html:
    record = session.entry and session.entry.record
    counts = [counted(session.types.total(), "event")]
    counts += [counted(session.types[name], name) for name in ("decision", "failure") if session.types[name]]
    summary = tag(
        "summary",
        tag("h3.name", session.name or "No session", [" · ", record.title] if record and record.title else None),
        tag(f"span.status.{record.status}", record.status) if record else None,
        tag("span.meta", [[tag("span", part), " "] for part in (entries.time_tag(session.at, _MINUTE), *counts)]),
    )
    goal = tag("div.item.goal", entries.text(session.entry)) if session.entry and session.entry.size else None
    checkpoint = session.checkpoint and tag(
        "div.item.standing",
        tag(
            "p.meta", tag("span.type", "Last checkpoint"), " ", entries.time_tag(session.checkpoint.record.at, _MINUTE)
        ),
        entries.text(session.checkpoint),
    )
    earlier, recent = session.events[:-_UNFOLDED_EVENTS], session.events[-_UNFOLDED_EVENTS:]
    return tag(
        "details.session.group.card",
        summary,
        goal,
        checkpoint,
        _omitted(session.types.total() - len(session.events), "older event"),
        _fold(counted(len(earlier), "earlier event"), _timeline(earlier, on_page)) if earlier else None,
        _timeline(recent, on_page),
        open=unfolded,
        id=record and record.ref,
    )


def _timeline(events: Sequence[Entry], on_page: Container[str]) -> Iterator[Html]:
    for _, group in groupby(events, lambda entry: local_time(entry.record.at).date()):
        of_day = list(group)
        day = tag("h4", entries.time_tag(of_day[0].record.at, _DAY))
        yield tag("div.group", day, tag("ol.timeline", [entries.event(entry, on_page) for entry in of_day]))


def _side_sections(contents: Contents, on_page: Container[str]) -> dict[str, Html]:
    groups: dict[str, tuple[_Renderer, dict[str, Part]]] = {
        "Todos": (entries.todo, contents.todos),
        "Lessons": (entries.lesson, {"": contents.lessons, "Replaced or archived": contents.replaced_lessons}),
        "Facts": (entries.fact, {"": contents.facts}),
        "Documents": (entries.document, {"": contents.documents}),
        "Notes": (entries.fact, {"": contents.notes}),
    }
    sections = {}
    for heading, (show, parts) in groups.items():
        if total := sum(part.total for part in parts.values()):
            card = tag("div.card", [_list(name, part, show, on_page) for name, part in parts.items()])
            legend = tag("p.legend", _TRUST_LEGEND) if show is entries.lesson and contents.lessons.total else None
            sections[heading] = _section(heading, total, card, legend)
    return sections


def _list(heading: str, part: Part, show: _Renderer, on_page: Container[str]) -> Content:
    if not part.total:
        return None
    items = [show(entry, on_page) for entry in part.entries]
    first, rest = items[:_UNFOLDED_ITEMS], items[_UNFOLDED_ITEMS:]
    return tag(
        "div.group",
        tag("h3.state", heading, " ", tag("span.count", f"{part.total:,}")) if heading else None,
        tag("ul", first),
        _fold(f"{len(rest):,} more", tag("ul", rest)) if rest else None,
        _omitted(part.total - len(items), f"more {part.entries[0].record.kind}"),
    )


def _fold(label: str, content: Content) -> Html:
    return tag("details.fold.group", tag("summary", label), content)


def _omitted(number: int, noun: str) -> Content:
    return tag("p.omitted", f"{counted(number, noun)} left out.") if number else None
