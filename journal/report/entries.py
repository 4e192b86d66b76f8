"""Renders each kind of record as a list item. `on_page` holds the refs that a link can lead to."""

from collections.abc import Container

from journal.records.events import MEANINGFUL_TYPES
from journal.records.model import RETIRED, Record
from journal.report.contents import Entry, local_time
from journal.report.markup import Content, Html, tag
from journal.text.display import counted
from journal.text.words import shorten
from journal.util import times

_MAX_RELATED = 10


def event(entry: Entry, on_page: Container[str]) -> Html:
    record = entry.record
    style = record.type if record.type in MEANINGFUL_TYPES else "other"
    heading = tag("p.meta", tag("span.type", record.type), " ", _metadata(record, "%H:%M", record.author))
    return _item(record, f"event.{style}", heading, text(entry), _successor(entry, on_page))


def todo(entry: Entry, on_page: Container[str]) -> Html:
    record = entry.record
    state = entry.label or (record.claimant and f"claimed by {record.claimant}")
    blockers = [_link("Blocked by", blocker, on_page) for blocker in entry.related[:_MAX_RELATED]]
    more = len(entry.related) - len(blockers)
    return _item(
        record,
        f"todo.{'blocked' if blockers else record.status}",
        tag("p.title", record.title),
        text(entry),
        blockers,
        tag("p.omitted", f"and {more:,} more") if more else None,
        tag("p.meta", _metadata(record, None, f"priority {record.priority}", state or record.session)),
    )


def lesson(entry: Entry, on_page: Container[str]) -> Html:
    record = entry.record
    return _item(
        record,
        f"lesson.{entry.label}",
        text(entry),
        tag("p.when", "When: ", record.title),
        _trust(entry) if record.status == "active" else _successor(entry, on_page),
        tag("p.meta", _metadata(record, None, "archived" if record.status == "archived" else None)),
    )


def fact(entry: Entry, on_page: Container[str]) -> Html:
    """Render a fact, or a note, which has a title where a fact has its key."""
    record = entry.record
    title = tag("p.title", record.title if record.kind == "note" else tag("code", record.name))
    return _item(
        record, record.kind, title, text(entry), tag("p.meta", _metadata(record, "%b %d", record.own_namespace))
    )


def document(entry: Entry, on_page: Container[str]) -> Html:
    record = entry.record
    name = tag("summary.title", tag("code", record.name), " ", record.title)
    about = tag("p.meta", _metadata(record, "%b %d", counted(entry.size, "character")))
    return _item(record, "document", tag("details", name, text(entry)), about)


def text(entry: Entry) -> Content:
    """Render the entry's text, and how to read the rest if it was cut."""
    shown, rest = entry.record.text, entry.size - len(entry.record.text)
    command = tag("code", f"journal read {entry.record.ref}")
    omitted = tag("p.omitted", f"{counted(rest, 'more character')} left out: ", command) if rest else None
    return [tag("p.text", shown, dir="auto") if shown else None, omitted]


def time_tag(at: int, pattern: str) -> Html:
    """Render a time in the local zone by a strftime pattern, in which %d has no leading zero."""
    here = local_time(at)
    return tag("time", here.strftime(pattern.replace("%d", str(here.day))), datetime=times.iso(at))


def _item(record: Record, classes: str, *content: Content) -> Html:
    faded = ".replaced" if record.status in RETIRED else ".automatic" if record.automatic else ""
    return tag(f"li.item.{classes}{faded}", content, id=record.ref)


def _metadata(record: Record, time_pattern: str | None, *remarks: str | None) -> Content:
    parts = [
        time_tag(record.at, time_pattern) if time_pattern else None,
        *remarks,
        "global" if record.scope == "global" else None,
        *(f"#{name}" for name in record.tags),
        *(tag("code", shorten(path, 200)) for path in record.details.get("files", ())[:_MAX_RELATED]),
    ]
    return [[tag("span", part), " "] for part in parts if part] + [[tag("code.ref", record.ref)]]


def _successor(entry: Entry, on_page: Container[str]) -> Content:
    if entry.record.status == "superseded" and not entry.related:
        return tag("p.pointer", "Replaced")
    return [_link("Replaced by", successor, on_page) for successor in entry.related]


def _link(relation: str, target: Record, on_page: Container[str]) -> Html:
    label = shorten(target.title if target.kind == "todo" else target.text, 90)
    if target.ref in on_page:
        return tag("p.pointer", f"{relation} ", tag("a", label, href=f"#{target.ref}"))
    return tag("p.pointer", f"{relation} ", tag("code", target.ref), f" (not on this page): {label}")


def _trust(entry: Entry) -> Html:
    """Render the interval as a band on a scale from 0 to 1, with the score as a dot."""
    found = entry.evidence
    low, high = found.interval
    described = f"Trust {found.score:.2f}; 95% interval of the success rate {low:.2f} to {high:.2f}"
    scale = tag(
        "span.scale",
        tag("span.band", style=f"left:{low:.1%};width:{high - low:.1%}"),
        tag("span.score", style=f"left:{found.score:.1%}"),
        role="img",
        aria_label=described,
        title=described,
    )
    tried = found.successes + found.failures
    record = f"worked {found.successes:,} of {tried:,}" if tried else "untried"
    figures = f"{found.score:.2f} · {'score set directly' if found.set_directly else record}"
    return tag("p.trust", tag("span.label", entry.label), " ", scale, " ", tag("span.figures", figures))
