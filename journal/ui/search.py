"""The search screen, which shows what the journal's own search gives, and marks the words that were looked for."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from journal import tools
from journal.errors import Ambiguous, InvalidArgument, NotFound, TooLarge
from journal.operations import browsing
from journal.report import parts, prose
from journal.report.markup import Content, Html, tag
from journal.search import excerpts
from journal.search.speakers import LABELS
from journal.text import english, words
from journal.text.display import counted
from journal.text.markdown import BOLD
from journal.ui import actions, frame
from journal.ui.live import LivePage
from journal.util import times
from journal.util.jsonio import Json

_LIMIT = 30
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


def _results(page: LivePage, query: str) -> Content:
    given, sort = page.given, page.given.get("sort")
    arguments: Json = {
        name: given.get(name) for name in ("scope", "said_by", "conversation", "since", "until", "session")
    }
    arguments |= {name: [given[name]] for name in ("files", "tags") if name in given}
    arguments |= {"type": sort} if sort in _EVENTS else {"kinds": sort and [sort]}
    arguments |= {"query": query or None, "history": "history" in given, "limit": _LIMIT}
    reply = tools.find("journal_search").call(page.ctx, arguments)
    hits, corrected = reply["results"], " ".join(reply.get("corrected", {}).values())
    if not hits:
        wider = None if given.get("scope") else tag("a", "Search all projects", href=page.here(scope="all"))
        return frame.notice("Nothing found", "Try fewer words or filters.", wider)
    is_cut = "cut" in reply or len(hits) == _LIMIT
    count = f"The best {len(hits)} results" if is_cut else counted(len(hits), "result")
    looked_for = f"{query} {corrected}".strip()
    return [
        tag("p.tally", count, corrected and [", with ", tag("b", corrected), " for what was typed"], role="status"),
        tag("ol.card.list", [_hit(hit, page, looked_for) for hit in hits]),
    ]


def _hit(hit: Json, page: LivePage, query: str) -> Html:
    def address(ref: str) -> str:
        return page.url("record", ref=ref, q=query)

    sort = hit.get("type") or hit["kind"]
    name = hit.get("title") or hit.get("key") or hit.get("name") or hit.get("when")
    if "conversation" in hit:
        name = browsing.title_of(page.ctx, hit["conversation"])
    about = parts.meta(
        [tag("span.type", parts.sort_of(sort)), " ", parts.when(times.parse(hit["at"], "at"), page)],
        hit.get("project") and parts.mark(hit["project"]),
        hit.get("status", "").replace("_", " ") if hit.get("status") != "active" else None,
        hit.get("label") and f"{hit['label']} trust",
        parts.mark("stale", "stale") if hit.get("stale") and "conversation" not in hit else None,
    )
    terms, excerpt = _terms(query), hit["excerpt"]
    lines: Content = _sayings(excerpt, terms)
    if "conversation" not in hit:
        lines = prose.typed(excerpts.cut(excerpt, terms, 2 * _SAYING)) if excerpt != name else None
    pointers = [("Later: ", turn) for turn in hit.get("later", ())]
    pointers += [("Replaces: ", hit["replaces"])] if "replaces" in hit else []
    return tag(
        f"li.item.hit.{'conversation' if 'conversation' in hit else sort if sort in _EVENTS else ''}",
        about,
        marked(tag("a.found", name and tag("h3.title", name, dir="auto"), lines, href=address(hit["ref"])), query),
        [
            tag("p.under", lead, tag("a", _request(one["excerpt"]), href=address(one["ref"]), dir="auto"))
            for lead, one in pointers
        ],
    )


def _request(opening: str) -> str:
    return opening.removeprefix(LABELS["user"]).partition(f" {LABELS['agent']}")[0]


def _sayings(excerpt: str, terms: set[str]) -> Iterator[Html]:
    """Render the lines of an excerpt that have most of the terms, each under its speaker. A model gets more."""
    kinds = {label: kind for kind, label in LABELS.items()}
    first, *rest = re.split(f"(?:^|\n)({'|'.join(map(re.escape, kinds))})", excerpt)
    every = [("Agent: ", first)] * bool(first) + list(zip(rest[::2], rest[1::2], strict=True))
    held = {said: len(terms.intersection(words.terms(said[1]).split())) for said in every}
    best = sorted(filter(held.get, held), key=lambda said: -held[said]) or every
    for label, whole in sorted(best[:_SAYINGS], key=every.index):
        kind, speaker = kinds[label], _SPEAKERS.get(kinds[label], "Agent")
        is_markdown = kind not in _COMMANDS and speaker != "You"
        # Bold goes first, since a cut would leave its stars.
        text = excerpts.cut(re.sub(BOLD, r"\1", whole) if is_markdown else whole, terms, _SAYING)
        shown = prose.inline(text) if is_markdown else tag("code", text) if kind in _COMMANDS else text
        yield tag(f"p.saying.by-{kind}", tag("span.speaker.echo", speaker), tag("span", shown, dir="auto"))
