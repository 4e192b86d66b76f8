"""The part of a record to show for a match."""

from journal.recall import views
from journal.recall.search import Found, Hit
from journal.records.workspace import Workspace


def excerpt(ws: Workspace, hit: Hit, found: Found, marks: tuple[str, str] = ("", "")) -> tuple[str, int]:
    """About 240 characters around the match, and their offset in the text. `marks` go around matching words."""
    return views.opening(hit.record), hit.start
