"""What every screen has around it: the projects, the other screens and the search box."""

from journal.errors import JournalError
from journal.operations import projects
from journal.report import parts, prose
from journal.report.markup import Content, Html, tag
from journal.report.page import document
from journal.ui import actions
from journal.ui.live import LivePage

ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect x="4" y="2" width="24" height="28" rx="5" '
    'fill="#2456c9"/><path d="M10 10h12M10 16h12M10 22h7" stroke="#fff" '
    'stroke-width="2.5" stroke-linecap="round"/></svg>'
)
_TABS = {"": "Needs me", "conversations": "Conversations", "knowledge": "Knowledge", "todos": "Todos", "told": "Digest"}
_KEYS = {
    "/": "Search",
    "1 to 5": "Go to a screen",
    "j and k": "Go to the next or the previous turn, result or item",
    "] and [": "Open the next or the previous conversation",
    "a": "Add a todo, a rule or the like",
    "u": "Undo, while the notice shows",
    "Ctrl+Enter": "Save a form",
    "Esc": "Close a form, which keeps what you typed",
    "?": "Show these keys",
}


def around(page: LivePage, title: str, content: Content, stamp: str) -> str:
    return _document(f"{title} · {page.project}", _top(page, _chooser(page)), content, stamp)


def failure(page: LivePage | None, error: JournalError) -> str:
    """Return the screen for an error. It asks nothing of the journal, which may be what is wrong."""
    said = prose.inline(actions.message(error))
    content = tag(
        "div.narrow",
        notice("This cannot be shown", said, tag("a", "Go to the start", href=page.url("") if page else "./")),
    )
    return _document(
        "Cannot be shown", _top(page, tag("h1.project", tag("bdi", page.project))) if page else None, content, ""
    )


def notice(heading: str, *lines: Content) -> Html:
    return tag("div.empty.card", tag("h2", heading), [tag("p", line) for line in lines if line])


def nothing_yet(page: LivePage, heading: str) -> Html:
    advice = prose.inline("`journal backfill` takes in this project's past, and `journal setup` records what comes.")
    others = _projects(page, but=page.project)
    return notice(heading, advice, others and "The journal has other projects:", others and tag("span.states", others))


def _document(title: str, top: Content, content: Content, stamp: str) -> str:
    head = [
        tag("link", rel="icon", href="icon.svg"),
        tag("link", rel="stylesheet", href="style.css"),
        tag("script", src="script.js"),
    ]
    keys = [[tag("dt", key), tag("dd", meaning)] for key, meaning in _KEYS.items()]
    body = [
        tag("a.skip", "Skip to the content", href="#main"),
        top,
        tag("main", content, id="main", data_stamp=stamp, tabindex="-1"),
        tag("div.toast", id="toast", role="status"),
        tag("dialog.card", aria_labelledby="asked"),
        tag("div.card", tag("h2", "Keys"), tag("dl", keys), id="keys", popover=True),
    ]
    return document(title, head, body)


def _top(page: LivePage, project: Content) -> Html:
    tabs = [
        tag("a", label, href=page.url(name), aria_current=name == page.screen and "page")
        for name, label in _TABS.items()
    ]
    box = tag(
        "input",
        type="search",
        name="q",
        id="q",
        value=page.given.get("q"),
        placeholder="Search (press /)",
        aria_label="Search",
        autocomplete="off",
        dir="auto",
    )
    kept = tag("input", type="hidden", name="project", value=page.given["project"]) if "project" in page.given else None
    return tag(
        "header.top",
        project,
        tag("nav", tabs, aria_label="Screens"),
        tag("form", box, kept, action="./search", id="search", role="search"),
        None if page.can_write else parts.mark("read-only"),
        tag("span.mark.failing", "not connected", id="offline", hidden=True, title="Run `journal ui` again"),
        tag("button.icon", "?", popovertarget="keys", aria_label="Keys", title="Keys"),
        tag("button.icon", type="button", id="theme", title="Light or dark"),
    )


def _chooser(page: LivePage) -> Html:
    summary = tag("summary", tag("h1", tag("bdi", page.project)), title="Choose a project")
    return tag("details.project", summary, tag("nav.card", _projects(page), aria_label="Projects"))


def _projects(page: LivePage, but: str | None = None) -> list[Html]:
    screen = page.screen if page.screen in _TABS else ""
    return [
        tag("a", tag("bdi", one.name), parts.count(one.records), href=page.url(screen, project=one.name))
        for one in projects.list_projects(page.ctx)
        if one.name != but
    ]
