"""Records as the agent toolset shows them. No reply passes limits.REPLY characters."""

import json
from collections.abc import Iterable

from journal import limits, times
from journal.jsonio import Json
from journal.records import citations, evidence, model, projects, todos
from journal.records.model import Record
from journal.records.workspace import Workspace
from journal.text.words import shorten

EXCERPT = 240
_MOST_LISTED = 10
# What a reply needs beside its list of items.
_ENVELOPE = 600
_SPACED = json.JSONEncoder(ensure_ascii=False)


def card(ws: Workspace, record: Record) -> Json:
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
        shown.update(label=evidence.label(ws.db, record), score=round(record.score or 0.0, 4))
    if record.home == model.EVERYWHERE:
        shown["scope"] = "global"
    elif record.project != ws.project:
        shown["project"] = projects.name_of(ws.db, record.project)
    if stale := citations.stale(ws, record):
        shown["stale"] = [shorten(path, EXCERPT) for path in stale[:_MOST_LISTED]]
    shown.update({flag: True for flag in ("automatic", "forgotten") if getattr(record, flag)})
    return shown


def summary(ws: Workspace, record: Record) -> Json:
    """A record in a list."""
    shown = card(ws, record)
    shown["excerpt"] = opening(record)
    if record.kind == "todo":
        shown.update(todo_state(ws, record))
    if record.kind == "document":
        shown["size"] = record.size
    if record.tags:
        shown["tags"] = list(record.tags)
    return shown


def opening(record: Record, length: int = EXCERPT) -> str:
    """The start of a record's text, or of its title when it has no text. A list unpacks no chunks."""
    return shorten(record.text or record.title, length)


def todo_state(ws: Workspace, todo: Record) -> Json:
    state: Json = {"priority": todo.priority}
    if blockers := todos.open_blockers(ws, todo):
        state["blocked_by"] = [blocker.ref for blocker in blockers[: 5 * _MOST_LISTED]]
    if todo.status == "in_progress":
        state.update({"claimed_by": todo.claimant} if todos.is_held(ws, todo) else {"claim_lapsed": True})
    return state


def size(value: object) -> int:
    """Its length as JSON, with the spaces that a client may put between items."""
    return len(_SPACED.encode(value))


def fitting(items: Iterable[Json]) -> list[Json]:
    """As many of the first items as fit in a reply."""
    taken, room = [], limits.REPLY - _ENVELOPE
    for item in items:
        room -= size(item) + 2
        if room < 0:
            break
        taken.append(item)
    return taken
