"""journal_list's reply."""

from journal.jsonio import Json
from journal.recall import views
from journal.records import listing, model, todos
from journal.records.filters import Filter
from journal.records.workspace import Workspace


def statuses_of(kind: str) -> tuple[str, ...]:
    """What a list of this kind can ask for as its status."""
    derived = ("ready", "blocked", "open") if kind == "todo" else ()
    return (*model.STATUSES.get(kind, ()), *derived, "forgotten")


def list_reply(ws: Workspace, among: Filter, status: str | None, limit: int, cursor: str | None) -> Json:
    chosen = _with_status(ws, among, status)
    records = listing.page(ws, chosen, limit + 1, cursor)
    results = views.fitting(views.summary(ws, record) for record in records[:limit])
    if records and not results:
        results = [{"ref": records[0].ref, "kind": records[0].kind, "cut": "too long to list; journal_read shows it"}]
    total, exact = todos.count_ready(ws, among) if status == "ready" else listing.count(ws, chosen)
    more = len(results) < len(records)
    reply = {
        "results": results,
        "total": total,
        "cursor": listing.cursor_after(records[len(results) - 1]) if more else None,
    }
    return reply if exact else {**reply, "total_is_at_least": True}


def _with_status(ws: Workspace, among: Filter, status: str | None) -> Filter:
    if status == "ready":
        return todos.ready(ws, among)
    if status == "blocked":
        return todos.blocked(among)
    if status == "open":
        return among._replace(statuses=todos.OPEN)
    if status == "forgotten":
        return among._replace(forgotten=True)
    if status is None and among.kinds[0] == "lesson":
        status = "active"
    return among._replace(statuses=(status,)) if status else among
