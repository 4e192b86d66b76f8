"""Chooses the screen for an address, and lays out those that list records with the report's views."""

import re
from collections.abc import Callable

from journal.conversations.model import Exchange, ref_of
from journal.conversations.store import is_ref
from journal.errors import NotFound, short_repr
from journal.operations import browsing, conversations, entries, proposals, reading, review, sharing, why
from journal.operations.reading import View
from journal.records.model import KINDS, Record
from journal.report import contents, lists, needs, parts, prose, talk
from journal.report import entries as items
from journal.report.markup import Content, Html, tag
from journal.text import markdown
from journal.text.display import counted
from journal.text.words import shorten
from journal.ui import forms, frame, reader, search
from journal.ui.dialogs import DIALOGS
from journal.ui.live import LivePage, Moved
from journal.util import times

_LATEST = 8
_TODOS_OF_A_STATE = 12
_EXCERPT = 200
_REF_OR_QUOTE = re.compile(r'\b([a-z]-[0-9a-z]{10})\b|("(?:[^"\\]|\\.)*")')
_REPLIES = {"guard": "Stopped a call", "prompt": "On a prompt", "error": "On an error", "file": "On a file"}
_PURPOSES = {
    "rule": "A rule is an instruction that every agent is given. It can also stop a command or an edit.",
    "decision": "A decision says what was chosen and why, so that no agent chooses again.",
    "failure": "A dead end says what was tried in vain, so that no agent tries it again.",
    "lesson": "A lesson is advice for a situation. It earns trust as it works.",
    "fact": "A fact is a value under a key, such as the command that runs the tests.",
    "document": "A document is a longer text under a name, which agents can search and read in parts.",
    "todo": "Agents claim todos by priority, once what they wait for is done.",
    "forgotten": "What you forget waits here, and can be restored.",
}
_MODES = {"off": "The journal is off in this project, so agents are told nothing. `journal on` turns it on."}


def render(page: LivePage, stamp: str) -> str:
    if page.screen in DIALOGS:
        return DIALOGS[page.screen](page)
    if page.screen not in _SCREENS:
        raise NotFound(f"there is no screen {short_repr(page.screen)}")
    if not page.ctx.db.exists:
        advice = (
            "`journal setup` connects an agent, and `journal backfill` takes in its past. `--db` names another file."
        )
        missing = frame.notice("There is no journal yet", tag("code", page.ctx.db.path), prose.inline(advice))
        return frame.around(page, "No journal", tag("div.narrow", missing), stamp)
    return frame.around(page, *_SCREENS[page.screen](page), stamp)


def _needs(page: LivePage) -> tuple[str, Content]:
    ctx = page.ctx
    found, latest = review.review(ctx, View()), browsing.shelf(ctx, _LATEST).conversations
    waiting = needs.section(found, sharing.contents(ctx), page, page.limit)
    if not latest:
        return "What needs me", tag("div.narrow", waiting, frame.nothing_yet(page, "No conversations"))
    talks = tag("nav.card.shelf", reader.by_day(latest, page), aria_label="Latest conversations")
    side = parts.section("latest", "Latest conversations", talks)
    return "What needs me", tag("div.wide.columns", tag("div.main", waiting), tag("div.side", side))


def _knowledge(page: LivePage) -> tuple[str, Content]:
    ctx, view = page.ctx, View()
    totals = {name: contents.standing(ctx, view, name, 0).total for name in contents.LISTS}
    proposed = len(proposals.pending(ctx))
    totals["rule"] += proposed
    chosen = page.given.get("sort") or next((name for name in forms.FORMS if totals.get(str(name))), None) or "rule"
    labels = {
        name: [lists.heading(name), parts.count(total)]
        for name, total in totals.items()
        if total or name in forms.FORMS
    }
    tabs = [
        tag("a", label, href=page.url("knowledge", sort=name), aria_current=name == chosen and "true")
        for name, label in (labels | {"forgotten": ["Forgotten"]}).items()
    ]
    if chosen == "forgotten":
        shown = _forgotten(page)
    elif chosen in totals:
        retired = contents.retired(ctx, view, chosen, page.limit)
        shown = lists.records(chosen, contents.standing(ctx, view, chosen, page.limit), retired, page)
        if chosen == "rule" and proposed:
            card = tag("ul.card.list", [items.rule(entry, page) for entry in entries.proposed(ctx)])
            shown = tag("div", parts.section("proposals", ["Proposed rules", parts.count(proposed)], card), shown)
    else:
        raise NotFound(f"there is no list {short_repr(chosen)}")
    body = tag(
        "div.listing",
        _adder(page, chosen),
        shown or _none(chosen, "Forgotten" if chosen == "forgotten" else lists.heading(chosen)),
    )
    return "Knowledge", tag("div.sided", tag("nav.sorts", tabs, aria_label="Sorts"), body)


def _none(name: str, heading: str) -> Html:
    return parts.section("none", heading, frame.notice("None yet", _PURPOSES.get(name)))


def _forgotten(page: LivePage) -> Html | None:
    found = [entries.listed(page.ctx, View(), page.limit, kind, status="forgotten") for kind in KINDS]
    every = sorted((entry for one in found for entry in one.entries), key=lambda entry: -entry.record.updated)
    rest = parts.left_out(sum(one.total for one in found) - len(every), "more record", "", page)
    card = tag("div.card.list", tag("ul", [items.of_any_kind(entry, page) for entry in every]), rest)
    legend = tag("p.legend", "No agent is given these. A purge erases one for good.")
    return parts.section("forgotten", "Forgotten", card, legend) if every else None


def _todos(page: LivePage) -> tuple[str, Content]:
    only = page.given.get("state")
    states = (*entries.OPEN_STATES, *entries.CLOSED_STATES)
    limits = {state: page.limit * (state == only) if only else _TODOS_OF_A_STATE for state in states}
    found = {state: entries.listed(page.ctx, View(), limits[state], "todo", status=state) for state in states}
    return "Todos", tag("div.narrow.listing", _adder(page, "todo"), lists.todos(found, page) or _none("todo", "Todos"))


def _adder(page: LivePage, sort: str) -> Content:
    form = forms.FORMS.get(sort)
    return form and page.dialog(f"Add a {form.noun}", "editor", "button.primary.add", sort=sort)


def _told(page: LivePage) -> tuple[str, Content]:
    mode, digest, replies = browsing.told(page.ctx, page.limit)
    legend = tag("p.legend", f"{counted(len(digest), 'character')}, word for word. A host with less room gets less.")
    text = tag("div.card.digest", [_told_line(line, page) for line in digest.splitlines()])
    start = [tag("p.calm.card", prose.inline(_MODES[mode]))] if mode in _MODES else [text, legend]
    lines = [
        tag(
            "li.item" + ".failing" * (reply.kind == "guard"),
            parts.meta(
                tag("span.type", _REPLIES.get(reply.kind, reply.kind)),
                parts.when(reply.at, page),
                None if reply.passed is None else "it then passed" if reply.passed else "it failed again",
            ),
            [tag("p", _named(record, page)) for record in records],
        )
        for reply, records in replies
    ]
    recent = tag("ul.card.list", lines) if lines else tag("p.calm.card", "None in the last 30 days.")
    return "What agents are told", tag(
        "div.wide.columns",
        tag("div.main", parts.section("digest", "What a new agent would be told now", start)),
        tag("div.side", parts.section("reminders", "Recent reminders and stops", recent)),
    )


def _told_line(line: str, page: LivePage) -> Html:
    """Render a line of the digest letter for letter, with its refs as links and what it quotes set off."""
    first, *rest = _REF_OR_QUOTE.split(line)
    pieces = [
        [tag("a", ref, href=page.href(ref)) if ref else tag("bdi", quote), after]
        for ref, quote, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    ]
    return tag("p.head" if line.startswith("#") else "p.entry" if line.startswith("- ") else "p", first, pieces)


def _named(record: Record, page: LivePage) -> Content:
    label = f"{record.ref}, since forgotten" if record.forgotten else record.opening(_EXCERPT)
    return tag("a.plain", label, href=page.href(record.ref), dir="auto")


def _record(page: LivePage) -> tuple[str, Content]:
    """Show one record whole. A turn or a conversation leads on to the reader, in its own project."""
    ctx, ref, query = page.ctx, page.given.get("ref", ""), page.given.get("q", "")
    if is_ref(ref):
        found = conversations.find(ctx, ref)
        project = browsing.other_project(ctx, found.project) or page.given.get("project")
        raise Moved(page.url("conversations", project=project, ref=found.ref, q=query))
    record = reading.get(ctx, ref, forgotten=True)
    if project := browsing.other_project(ctx, record.home):
        raise Moved(page.here(project=project))
    within = ref_of(record.conversation) if record.conversation and not record.forgotten else None
    if within and (turn := browsing.turn_of(ctx, record)):
        raise Moved(page.turn_address(within, turn.ref, query))
    page.is_whole = True
    entry = entries.describe(ctx, record, is_whole=True)
    sort = parts.sort_of("proposal" if record.status == "proposed" else record.type or record.kind).capitalize()
    card = search.marked(tag("ul.card.list", items.of_any_kind(entry, page)), query)
    title = within and browsing.title_of(ctx, str(record.conversation))
    origin = tag("p.legend", "From the conversation ", parts.link(within, title, page)) if within and title else None
    heading = [sort, " ", parts.mark("forgotten", "stale") if record.forgotten else None]
    return sort, tag("div.narrow.whole", parts.section("record", heading, card, origin))


def _why(page: LivePage) -> tuple[str, Content]:
    target = page.given.get("target", "")
    heading = tag("h2.subject", "Why ", tag("code", target))
    wider = tag("a", "Search for its name", href=page.url("search", q=target))
    try:
        behind = why.why(page.ctx, target, page.limit)
    except NotFound as error:
        unknown = frame.notice("Nothing is known of it", prose.inline(str(error)), wider)
        return f"Why {target}", tag("div.narrow", heading, unknown)
    turns = [_edit(Exchange(turn), page) for turn in behind.exchanges]
    commits = [
        tag(
            "li.item",
            prose.typed(commit.message if behind.path is None else commit.message.partition("\n")[0]),
            parts.meta(
                parts.when(commit.second * times.SECOND, page),
                parts.isolated(commit.author),
                page.origin(commit.hash, tag("code", commit.hash[:7])),
                *parts.names(commit.files if behind.path is None else (), page),
            ),
        )
        for commit in behind.commits
        if page.ctx.is_home  # or else they are those of whatever repository this folder is in
    ]
    written = [items.of_any_kind(entries.describe(page.ctx, record), page) for record in behind.records]
    groups = {"What was written about it": written, "The turns that changed it": turns, "Commits": commits}
    sections = [
        tag("section", tag("h2", name), tag("ul.card.list", listed)) for name, listed in groups.items() if listed
    ]
    warnings = [tag("p.warning", prose.inline(warning)) for warning in behind.warnings]
    found = sections or frame.notice("Nothing is known of it", wider)
    return f"Why {target}", tag("div.narrow", heading, warnings, found)


def _edit(turn: Exchange, page: LivePage) -> Html:
    title = browsing.title_of(page.ctx, turn.conversation) or talk.UNTITLED
    said = [
        talk.said("user", tag("p", shorten(turn.request, _EXCERPT), dir="auto")) if turn.request else None,
        talk.said("agent", tag("p", prose.inline(markdown.gist(turn.answer, _EXCERPT)), dir="auto"))
        if turn.answer
        else None,
    ]
    link = tag("a.found", tag("h3.title", title, dir="auto"), said, href=page.href(turn.record.ref))
    return tag("li.item.hit", parts.meta(parts.when(turn.record.at, page)), link)


_SCREENS: dict[str, Callable[[LivePage], tuple[str, Content]]] = {
    "": _needs,
    "conversations": reader.screen,
    "search": search.screen,
    "knowledge": _knowledge,
    "todos": _todos,
    "told": _told,
    "record": _record,
    "why": _why,
}
