"""Records as the agent toolset shows them. No reply passes limits.REPLY characters."""

import json
from collections.abc import Iterable

from journal import limits
from journal.context import Context
from journal.limits import EXCERPT
from journal.records import citations, evidence, listing, model, outcomes, projects, todos
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import Found, Hit, excerpts, search
from journal.text.words import shorten
from journal.util import times
from journal.util.jsonio import Json

_MAX_LISTED = 10
# What a reply needs beside its list of items.
_ENVELOPE = 600
_SPACED = json.JSONEncoder(ensure_ascii=False)


def card(ctx: Context, record: Record) -> Json:
    """What identifies a record and says whether to rely on it: the part shared by search, list and read."""
    shown: Json = {"ref": record.ref, "kind": record.kind, "at": times.iso(record.at)}
    if record.kind == "event":
        shown.update(type=record.type, session=record.session)
    elif record.name is not None:
        shown["key" if record.kind == "fact" else "name"] = record.name
    if record.own_namespace:
        shown["namespace"] = record.namespace
    if record.title:
        shown["when" if record.kind == "lesson" else "title"] = shorten(record.title, EXCERPT)
    if record.status and (record.kind != "event" or record.status != "active"):
        shown["status"] = record.status
    if record.status == "superseded":
        shown["replaced_by"] = record.successor
    if record.kind == "lesson":
        shown.update(label=evidence.label(ctx.db, record), score=round(record.score or 0.0, 4))
    if record.home == model.EVERYWHERE:
        shown["scope"] = "global"
    elif record.project != ctx.project:
        shown["project"] = projects.name_of(ctx.db, record.project)
    if stale := citations.stale(ctx, record):
        shown["stale"] = [shorten(path, EXCERPT) for path in stale[:_MAX_LISTED]]
    shown.update({flag: True for flag in ("automatic", "forgotten") if getattr(record, flag)})
    return shown


def summary(ctx: Context, record: Record) -> Json:
    """A record in a list."""
    shown = card(ctx, record)
    shown["excerpt"] = record.opening()
    if record.kind == "todo":
        shown.update(todo_state(ctx, record))
    if record.kind == "document":
        shown["size"] = record.size
    if record.tags:
        shown["tags"] = list(record.tags)
    return shown


def todo_state(ctx: Context, todo: Record) -> Json:
    state: Json = {"priority": todo.priority}
    if blockers := todos.open_blockers(ctx, todo):
        state["blocked_by"] = [blocker.ref for blocker in blockers[: 5 * _MAX_LISTED]]
    if todo.status == "in_progress":
        state.update({"claimed_by": todo.claimant} if todos.is_held(ctx, todo) else {"claim_lapsed": True})
    return state


def json_size(value: object) -> int:
    """Its length as JSON, with the spaces that a client may put between items."""
    return len(_SPACED.encode(value))


def fitting(items: Iterable[Json]) -> list[Json]:
    """As many of the first items as fit in a reply."""
    taken, room = [], limits.REPLY - _ENVELOPE
    for item in items:
        room -= json_size(item) + 2
        if room < 0:
            break
        taken.append(item)
    return taken


def statuses_of(kind: str) -> tuple[str, ...]:
    """What a list of this kind can ask for as its status."""
    derived = ("ready", "blocked", "open") if kind == "todo" else ()
    return (*model.STATUSES.get(kind, ()), *derived, "forgotten")


def list_reply(ctx: Context, filter_: Filter, status: str | None, limit: int, cursor: str | None) -> Json:
    chosen = _with_status(ctx, filter_, status)
    records = listing.page(ctx, chosen, limit + 1, cursor)
    results = fitting(summary(ctx, record) for record in records[:limit])
    if records and not results:
        results = [{"ref": records[0].ref, "kind": records[0].kind, "cut": "too long to list; journal_read shows it"}]
    total, exact = todos.count_ready(ctx, filter_) if status == "ready" else listing.count(ctx, chosen)
    more = len(results) < len(records)
    reply = {
        "results": results,
        "total": total,
        "cursor": listing.cursor_after(records[len(results) - 1]) if more else None,
    }
    return reply if exact else {**reply, "total_is_at_least": True}


def _with_status(ctx: Context, filter_: Filter, status: str | None) -> Filter:
    if status == "ready":
        return todos.ready(ctx, filter_)
    if status == "blocked":
        return todos.blocked(filter_)
    if status == "open":
        return filter_._replace(statuses=todos.OPEN)
    if status == "forgotten":
        return filter_._replace(forgotten=True)
    if status is None and filter_.kinds[0] == "lesson":
        status = "active"
    return filter_._replace(statuses=(status,)) if status else filter_


def search_reply(ctx: Context, query: str, filter_: Filter, limit: int, history: bool) -> Json:
    found = search(ctx, query, filter_, limit, history=history)
    results = fitting(_result(ctx, hit, found) for hit in found.hits)
    outcomes.note_shown(ctx, (hit.record for hit in found.hits[: len(results)]))
    reply: Json = {"results": results}
    if found.corrected:
        reply["corrected"] = found.corrected
    if len(results) < len(found.hits):
        reply["cut"] = f"{len(found.hits) - len(results)} more did not fit; narrow with kinds, session, tags or since"
    return reply


def _result(ctx: Context, hit: Hit, found: Found) -> Json:
    result = card(ctx, hit.record)
    result["excerpt"], offset = excerpts.excerpt(ctx, hit, found)
    if hit.record.kind == "document" or offset > 1000:
        result["offset"] = offset
    if hit.replaced:
        result["replaces"] = {"ref": hit.replaced.ref, "excerpt": hit.replaced.opening(120)}
    return result
