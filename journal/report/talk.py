"""Renders what the user and the agent said to each other."""

from collections.abc import Sequence

from journal.report import parts
from journal.report.markup import Content, Html, tag
from journal.report.parts import Page

_MAX_COMMITS = 10
UNTITLED = "A conversation"
SPEAKERS = {
    "user": "Asked",
    "agent": "Answered",
    "correction": "Corrected",
    "choice": "Chose",
    "queued": "Added",
    "aside": "To a hook",
}
# Only these write Markdown. A person's stars and backticks mean what they say.
AGENTS = ("agent", "aside")


def said(role: str, content: Content, style: str = "") -> Html:
    return tag(f"div.said.{role}.{style}", tag("span.speaker.echo", SPEAKERS[role]), tag("div", content))


def changes(files: Sequence[str], commits: Sequence[str], page: Page) -> list[Content]:
    """Render what a turn changed, as remarks for the line under it."""
    made = (["commit ", page.origin(name, tag("code", name[:7]))] for name in commits[-_MAX_COMMITS:])
    return [*parts.names(files, page), *made]
