"""Lays the contents out as one page, which is whole without its script and loads nothing."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from journal import __version__
from journal.context import Context
from journal.operations.reading import View
from journal.report import activity, lists, needs, parts, prose, work
from journal.report.contents import MAX_NEEDS, Contents, gather
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page
from journal.text import english
from journal.text.display import plural

_WIDE = ("Work", "Decisions", "Dead ends")


def render(ctx: Context, view: View) -> str:
    """Return the report as one HTML document."""
    contents = gather(ctx, view)
    script = asset("report/common.js", "report/report.js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    # Only this script can run, and it evaluates nothing; browser automation does.
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}' 'unsafe-eval'"
    head = [
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("style", asset("report/report.css")),
        tag("script", script),  # before the body, so that the chosen theme is the first to be drawn
    ]
    return document(contents.project, head, _body(contents))


def document(title: str, head: Content, body: Content) -> str:
    fitted = tag("meta", name="viewport", content="width=device-width, initial-scale=1")
    top = tag("head", tag("meta", charset="utf-8"), fitted, tag("title", f"{title} · journal"), head)
    return f"<!doctype html>\n{tag('html', top, tag('body', body), lang='en')}\n"


def asset(*paths: str) -> Html:
    """Return files of the package, one after the other."""
    return Html("\n".join(files("journal").joinpath(path).read_text(encoding="utf-8") for path in paths))


def _body(contents: Contents) -> Content:
    refs = {*work.refs(contents), *(entry.record.ref for entry in lists.every_entry(contents))}
    page = Page(contents.view, contents.now, refs)
    sections = _sections(contents, page)
    main: Content = _empty_state(contents.view)
    toolbar = None
    if sections or needs.total(contents):
        toolbar = _toolbar(list(sections))
        main = [_tiles(contents, page), tag("p", id="found", role="status"), _columns(contents, page, sections)]
    made = tag("p.made", _limits(contents.view), "Made ", parts.time_tag(contents.now, f"{parts.MINUTE} %Z"))
    return [
        tag("header.wide", tag("h1", tag("bdi", contents.project), " ", tag("span", "journal")), made),
        toolbar,
        tag("main.wide", main),
        tag("footer.wide", prose.inline(f"journal {__version__} · `journal read REF` shows any record in full")),
    ]


def _sections(contents: Contents, page: Page) -> dict[str, Html]:
    """Return the sections that have anything to show, by their names in the toolbar, in reading order."""

    def records(name: str) -> Html | None:
        return lists.records(name, contents.standing[name], contents.retired[name], page)

    every = {
        "Work": work.section(contents, page),
        "Decisions": records("decision"),
        "Dead ends": records("failure"),
        "Todos": lists.todos(contents.todos, page),
        "Rules": records("rule"),
        "Lessons": records("lesson"),
        "Errors": lists.errors(contents, page),
        "Noted errors": records("error"),
        "Commits": records("commit"),
        "Shared": lists.shared(contents, page),
        **{f"{kind.title()}s": records(kind) for kind in ("fact", "document", "note")},
    }
    return {name: section for name, section in every.items() if section}


def _columns(contents: Contents, page: Page, sections: dict[str, Html]) -> Html:
    """Render the two columns, which a phone shows one after the other. The first section is always in the wide one."""
    wide = max(sum(name in _WIDE for name in sections), 1)
    waiting = needs.section(contents.waiting, contents.folder, page, MAX_NEEDS, needs.reach(contents, page))
    ordered = list(sections.values())
    side = [*ordered[wide:], activity.chart(contents.activity, contents.now)]
    return tag(
        "div.columns",
        tag("div.main.group", waiting, ordered[:wide]),
        tag("div.side.group", side) if any(side) else None,
    )


def _limits(view: View) -> Content:
    bounds = (("Since ", view.since), ("Until ", view.until))
    limits: list[Content] = [["Session ", parts.isolated(view.session)]] if view.session else []
    limits += [[word, parts.time_tag(at, parts.MINUTE)] for word, at in bounds if at is not None]
    return [[tag("strong", limit), " · "] for limit in limits]


def _toolbar(headings: list[str]) -> Html:
    """Render the toolbar. Its controls need the script, which reveals them."""
    box = tag(
        "input",
        type="search",
        id="filter",
        placeholder="Filter (press /)",
        aria_label="Filter",
        autocomplete="off",
        dir="auto",
        hidden=True,
        data_stop_words=" ".join(sorted(english.STOP_WORDS)),
    )
    links = [tag("a", name, href=f"#{name.lower().replace(' ', '-')}") for name in headings]
    theme = tag("button", type="button", id="theme", hidden=True)
    return tag("div.toolbar", tag("div.wide", box, tag("nav", links, aria_label="Sections"), theme))


def _empty_state(view: View) -> Html:
    if view.is_narrow:
        return tag("div.empty.card", tag("h2", "Nothing in this period"), tag("p", "Widen --since or --until."))
    advice = (
        "Connect an agent with `journal setup`, and take in its past conversations with `journal backfill`.",
        "Imported records may belong to another project. `journal projects` lists them, and `--project` chooses one.",
    )
    return tag("div.empty.card", tag("h2", "Nothing recorded yet"), [tag("p", prose.inline(line)) for line in advice])


def _tiles(contents: Contents, page: Page) -> Html:
    """Render the counts that are not zero, each as a link that filters the page to what it counts."""
    waiting, standing = needs.total(contents), contents.standing
    figures = [
        ("error", "errors", "failed command", lists.failed_runs(contents)),
        ("session", "work", "session", contents.session_count),
        ("conversation", "work", "conversation", contents.conversation_count),
        ("decision", "decisions", "decision", standing["decision"].total),
        ("failure", "dead-ends", "dead end", standing["failure"].total),
        ("open", "todos", "open todo", contents.open_todos),
        ("lesson", "lessons", "lesson", standing["lesson"].total),
    ]
    tiles = [("waiting", "needs", "needs you" if waiting == 1 else "need you", waiting)] if waiting else []
    tiles += [(state, section, plural(noun, number), number) for state, section, noun, number in figures if number]
    links = [
        page.filter_link(f"a.card.{state}", parts.facets(state), section, tag("b", f"{number:,}"), " ", words)
        for state, section, words, number in tiles
    ]
    return tag("nav.tiles", links, aria_label="Totals")
