"""The resume digest."""

from journal.recall import views
from journal.records import filters, listing, sessions
from journal.records.workspace import Workspace


def resume(ws: Workspace, session: str | None, focus: str | None, budget: int) -> str:
    """Markdown of at most `budget` characters. Runs inside a read."""
    current = sessions.find(ws, session) if session else sessions.current(ws)
    lines = [f"# {ws.project_name}"] + ([f"Goal: {views.opening(current)}"] if current else [])
    for kind in ("todo", "fact", "lesson", "event"):
        records = listing.page(ws, filters.Filter(filters.homes(ws), (kind,)), 10)
        lines += [f"- {record.ref} {views.opening(record)}" for record in records]
    return "\n".join(lines)[:budget]
