"""Renders the sections that list records: decisions, failed commands, todos, lessons, rules and the like."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from journal.operations.entries import OPEN_STATES, Entry, Listing
from journal.report import entries, parts
from journal.report.contents import MAX_OTHERS, Contents
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text.display import counted

_TRUST_LEGEND = "On a scale from 0 to 1, the dot is the trust score and the band the 95% interval of the success rate."
# For each list, its section's id and heading, and what one of its records is called.
_LISTS = {
    "decision": ("decisions", "Decisions", "decision"),
    "failure": ("dead-ends", "Dead ends", "dead end"),
    "error": ("noted-errors", "Errors that were written down", "error"),
    "commit": ("commits", "Commits", "commit"),
    **{kind: (f"{kind}s", f"{kind.title()}s", kind) for kind in ("rule", "lesson", "fact", "document", "note")},
}


def every_entry(contents: Contents) -> Iterator[Entry]:
    """Yield the entries that these sections show."""
    retired = (listing for listings in contents.retired.values() for listing in listings)
    for listing in (*contents.todos.values(), *contents.standing.values(), *retired):
        yield from listing.entries


def heading(name: str) -> str:
    return _LISTS[name][1]


def records(name: str, standing: Listing, retired: Sequence[Listing], page: Page) -> Html | None:
    """Render the section of one kind or type. What no longer stands is folded under what does."""
    anchor, title, noun = _LISTS[name]
    gone = sum(listing.total for listing in retired)
    if not standing.total + gone:
        return None
    past = [
        [tag("ul", [entries.of_any_kind(entry, page) for entry in one.entries]), _rest(one, noun, page)]
        for one in retired
        if one.total
    ]
    card = tag(
        "div.card.list",
        parts.folded_list((entries.of_any_kind(entry, page) for entry in standing.entries), page.unfolded),
        _rest(standing, noun, page),
        parts.fold(f"{gone:,} replaced" + " or archived" * (name == "lesson"), past) if gone else None,
    )
    legend = tag("p.legend", _TRUST_LEGEND) if name == "lesson" and standing.total else None
    return parts.section(anchor, [title, parts.count(standing.total)], card, legend)


def failed_runs(contents: Contents) -> int:
    """Return how often a command failed."""
    return sum(failed.runs for failed in contents.failed)


def errors(contents: Contents, page: Page) -> Html | None:
    if not contents.failed:
        return None
    runs, distinct = failed_runs(contents), len(contents.failed)
    items = (entries.failed_command(failed, page) for failed in contents.failed)
    legend = tag("p.legend", f"The latest {counted(runs, 'failed run')} gave {counted(distinct, 'distinct error')}.")
    card = tag("div.card.list", parts.folded_list(items, page.unfolded))
    return parts.section("errors", ["Failed commands", parts.count(runs)], card, legend if runs > distinct else None)


def todos(by_state: Mapping[str, Listing], page: Page) -> Html | None:
    """Render the todos by state. Each state counts as `journal todo --status` does, and a todo is listed only once."""
    found = {state: listing for state, listing in by_state.items() if listing.total}
    states: defaultdict[str, list[str]] = defaultdict(list)
    for state, listing in found.items():
        for entry in listing.entries:
            states[entry.record.ref].append(state)
    if not found:
        return None
    jumps = tag(
        "nav.states", [_state_link(state, one, page) for state, one in found.items()], aria_label="States of todos"
    )
    groups = [_todos_of(state, listing, states, page) for state, listing in found.items() if listing.entries]
    return parts.section("todos", "Todos", jumps, tag("div.card.list", groups))


def shared(contents: Contents, page: Page) -> Html | None:
    """Render an index of the files in the repository that share records with the team."""
    files = contents.folder.shared
    if not files:
        return None
    known = {entry.record.ref: entry.record for entry in every_entry(contents)}
    lines = [
        tag(
            "li.echo",
            tag("p", parts.link(ref, known[ref].opening() if ref in known else "A record", page)),
            parts.meta(tag("code", path)),
        )
        for ref, path in files[:MAX_OTHERS]
    ]
    rest = parts.left_out(len(files) - len(lines), "more file", page.view.command("share"), page)
    card = tag("div.card.list", parts.folded_list(lines, page.unfolded), rest)
    return parts.section("shared", ["Shared with the team", parts.count(len(files))], card)


def _todos_of(state: str, listing: Listing, states: dict[str, list[str]], page: Page) -> Html:
    own = [entry for entry in listing.entries if states[entry.record.ref][0] == state]
    is_open, above = state in OPEN_STATES, len(listing.entries) - len(own)
    items = (entries.todo(entry, page, states[entry.record.ref] + ["open"] * is_open) for entry in own)
    return tag(
        "div.group",
        tag(
            "h3.state",
            _state_link(state, listing, page),
            tag("span.above", f"{above:,} listed earlier") if above else None,
        ),
        parts.folded_list(items, page.unfolded if is_open else page.unfolded // 2),
        _rest(listing, "todo", page, state),
        id=f"todos-{state}",
    )


def _state_link(state: str, listing: Listing, page: Page) -> Html:
    label = state.replace("_", " ").capitalize()
    return page.filter_link(f"a.{state}", parts.facets(state), f"todos-{state}", label, parts.count(listing.total))


def _rest(listing: Listing, noun: str, page: Page, state: str | None = None) -> Content:
    return parts.left_out(listing.total - len(listing.entries), f"more {noun}", listing.command, page, state=state)
