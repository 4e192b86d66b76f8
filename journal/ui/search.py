"""The search screen, which shows what the journal's own search gives, and marks the words that were looked for."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import cast

from journal import limits
from journal.conversations.model import Exchange
from journal.errors import Ambiguous, InvalidArgument, NotFound, TooLarge, short_repr
from journal.operations import browsing, entries, searching
from journal.operations.reading import Selection
from journal.records.model import KINDS, Record
from journal.report import parts, prose
from journal.report.markup import Content, Html, tag
from journal.search import excerpts, quotes
from journal.search.engine import Found, Hit
from journal.search.speakers import LABELS, Speaker
from journal.text import english, words
from journal.text.display import counted
from journal.text.markdown import BOLD
from journal.text.words import shorten
from journal.ui import actions, frame
from journal.ui.live import LivePage

_LIMIT, _MOST = 20, 50
_SAYINGS, _SAYING = 2, 260  # how many a hit shows, and how much of each
_COMMANDS = ("passed", "failed", "unknown", "error", "edit")
_EVENTS = {"exchange": "Conversations", "decision": "Decisions", "failure": "Dead ends", "commit": "Commits"}
_KINDS = {kind: f"{kind.title()}s" for kind in ("rule", "lesson", "fact", "todo", "document", "note", "session")}
_CHOICES = {
    "scope": ("Where", {"": "This project", "all": "All projects"}),
    "sort": ("What", {"": "Everything", **_EVENTS, **_KINDS}),
    "said_by": ("Said by", {"": "Anyone", "user": "You", "agent": "The agent", "command": "A command"}),
}
_TYPED = {"since": "Since", "until": "Until", "files": "About the file", "tags": "Tag", "session": "Session"}
_SPEAKERS = dict.fromkeys(("user", "correction", "choice", "queued"), "You") | {"unknown": "Ran", "edit": "Edited"}
_SPEAKERS |= {kind: kind.title() for kind in ("passed", "failed", "error", "plan", "subagent", "summary")}
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"
# Markup, an entity, a word, or one letter of a script that has no spaces.
_PIECE = re.compile(rf"<[^>]*>|&#?\w+;|([^\W{_UNSPACED}]+)|([{_UNSPACED}])")


def screen(page: LivePage) -> tuple[str, Content]:
    query = page.given.get("q", "").strip()
    try:
        found = _results(page, query) if query or "files" in page.given else _invitation()
    except (InvalidArgument, NotFound, Ambiguous, TooLarge) as error:
        found = frame.notice("This cannot be searched", prose.inline(actions.message(error)))
    return query[:80] or "Search", tag("div.narrow", _filters(page.given), found)


def marked(html: Html, query: str) -> Html:
    """Return the markup with the query's words marked in its text, in any of their forms."""
    terms = _terms(query)

    @cache
    def shown(piece: str, word: str | None, letter: str | None) -> str:
        is_wanted = not terms.isdisjoint(words.terms(word).split()) if word else letter and letter in query
        return f"<mark>{piece}</mark>" if is_wanted else piece

    return Html(_PIECE.sub(lambda found: shown(*found.group(0, 1, 2)), html)) if terms else html


def _terms(query: str) -> set[str]:
    typed = re.findall(r"\w+", query)
    telling = [word for word in typed if word.lower() not in english.STOP_WORDS] or typed
    return set(words.terms(" ".join(telling)).split())


def _invitation() -> Html:
    return frame.notice(
        "Search the journal", 'Ask a question, or give a name, an error, a command or an "exact phrase".'
    )


def _filters(given: Mapping[str, str]) -> Html:
    def choice(name: str, label: str, options: Mapping[str, str]) -> Html:
        each = [tag("option", text, value=key, selected=key == given.get(name)) for key, text in options.items()]
        return tag("label", label, tag("select", each, name=name, form="search"))

    def box(name: str, label: Content, value: str) -> Html:
        return tag(
            "label.box",
            tag("input", type="checkbox", name=name, value=value, form="search", checked=name in given),
            label,
        )

    typed = [
        tag(
            "label",
            label,
            tag(
                "input",
                name=name,
                value=given.get(name),
                form="search",
                type="date" if name in ("since", "until") else "text",
            ),
        )
        for name, label in _TYPED.items()
    ]
    more = tag("div", typed, box("history", "With what was replaced", "1"))
    within = given.get("conversation")
    return tag(
        "div.filters",
        [choice(name, *how) for name, how in _CHOICES.items()],
        within and box("conversation", ["Only in ", tag("code", within)], within),
        tag("button", "Search", form="search", hidden=True),  # without one, Enter would not send the form
        tag("details.fold", tag("summary", "More filters"), more, open=bool(given.keys() & {*_TYPED, "history"})),
        id="filters",
        data_kept=True,
    )


def _find(page: LivePage, query: str, limit: int) -> Found:
    given = page.given
    for name, (_, options) in _CHOICES.items():
        if given.get(name, "") not in options:
            raise InvalidArgument(f"'{name}' cannot be {short_repr(given[name])}")
    limits.check("the query", len(query), limits.QUERY)
    files, tags = ([given[name]] if name in given else [] for name in ("files", "tags"))
    sort = given.get("sort")
    selection = Selection(
        kinds=[kind for kind in KINDS if kind == sort],
        event_type=sort if sort in _EVENTS else None,
        session=given.get("session"),
        tags=tags,
        since=given.get("since"),
        until=given.get("until"),
        scope=given.get("scope", "auto"),
    )
    speaker = cast(Speaker | None, given.get("said_by"))
    return searching.find(
        page.ctx, query, selection, limit, "history" in given, files, speaker, given.get("conversation")
    )


def _results(page: LivePage, query: str) -> Content:
    limit = _MOST if "more" in page.given else _LIMIT
    found = _find(page, query, limit)
    if not found.hits:
        wider = None if "scope" in page.given else tag("a", "Search all projects", href=page.here(scope="all"))
        return frame.notice("Nothing found", "Try fewer words or filters.", wider)
    count = f"The best {limit} results" if len(found.hits) == limit else counted(len(found.hits), "result")
    more = tag("a.turning", "More results", href=page.here(more=1), data_in_place=True)
    corrected = " ".join(found.corrected.values())
    return [
        tag("p.tally", count, corrected and [", with ", tag("b", corrected), " for what was typed"], role="status"),
        tag("ol.card.list", [_hit(hit, found, page, f"{query} {corrected}".strip()) for hit in found.hits]),
        more if len(found.hits) == limit < _MOST else None,
    ]


def _hit(hit: Hit, found: Found, page: LivePage, query: str) -> Html:
    def link(record: Record, *content: Content, selector: str = "a") -> Html:
        return tag(selector, content, href=page.url("record", ref=record.ref, q=query))

    ctx, record, terms = page.ctx, hit.record, _terms(query)
    sort, excerpt = record.type or record.kind, quotes.quote(ctx, hit, found, quotes.LEAST_ROOM).text
    facts = entries.describe(ctx, record).facts if not record.conversation else None
    project = browsing.other_project(ctx, record.home)
    about = parts.meta(
        [tag("span.type", parts.sort_of(sort)), " ", parts.when(record.at, page)],
        project and parts.mark(project),
        record.status.replace("_", " ") if record.status and record.status != "active" else None,
        f"{facts.label} trust" if facts and facts.label else None,
        parts.mark("stale", "stale") if facts and any(facts.stale) else None,
    )
    lines: Content
    if record.conversation:
        name, lines = browsing.title_of(ctx, record.conversation), _sayings(excerpt, terms)
    else:
        name = shorten(record.title or record.name or "", _SAYING)
        lines = prose.typed(excerpt) if excerpt != name else None
    pointers = [("Later: ", turn, Exchange(turn).request or Exchange(turn).answer) for turn in hit.later]
    pointers += [("Replaces: ", hit.replaced, hit.replaced.opening())] if hit.replaced else []
    return tag(
        f"li.item.hit.{'conversation' if record.conversation else sort if sort in _EVENTS else ''}",
        about,
        marked(link(record, name and tag("h3.title", name, dir="auto"), lines, selector="a.found"), query),
        [tag("p.under", lead, link(one, parts.isolated(text))) for lead, one, text in pointers],
    )


def _sayings(excerpt: str, terms: set[str]) -> Iterator[Html]:
    """Render the lines of an excerpt that have most of the terms, each under its speaker."""
    kinds = {label: kind for kind, label in LABELS.items()}
    first, *rest = re.split(f"(?:^|\n)({'|'.join(map(re.escape, kinds))})", excerpt)
    every = [("Agent: ", first)] * bool(first) + list(zip(rest[::2], rest[1::2], strict=True))
    held = {said: len(terms.intersection(words.terms(said[1]).split())) for said in every}
    best = sorted(filter(held.get, held), key=lambda said: -held[said]) or every
    for label, whole in sorted(best[:_SAYINGS], key=every.index):
        kind, speaker = kinds[label], _SPEAKERS.get(kinds[label], "Agent")
        is_markdown = kind not in _COMMANDS and speaker != "You"
        # Bold and fences go first, since a cut would leave half of a pair.
        text = excerpts.cut(re.sub(rf"{BOLD}|```\w*", r"\1", whole) if is_markdown else whole, terms, _SAYING)
        shown = prose.inline(text) if is_markdown else tag("code", text) if kind in _COMMANDS else text
        yield tag(f"p.saying.by-{kind}", tag("span.speaker.echo", speaker), tag("span", shown, dir="auto"))
