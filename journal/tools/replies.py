"""Records as the agent toolset shows them. No reply passes limits.REPLY characters."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument
from journal.limits import EXCERPT
from journal.operations import reading
from journal.operations.reading import Selection
from journal.records import evidence, listing, model, projects, rules, standing
from journal.records.model import Kind, Record
from journal.text.words import shorten
from journal.tools.arguments import choose
from journal.tools.results import JudgedLesson, ListResult, OutcomeResult
from journal.util import times
from journal.util.jsonio import Json

if TYPE_CHECKING:
    from journal.operations.conversations import Choice, Conversation

_Item = TypeVar("_Item")
_MAX_LISTED = 10
# What a reply needs beside its list of items.
_ENVELOPE = 600
_SPACED = json.JSONEncoder(ensure_ascii=False)


def card(ctx: Context, record: Record) -> Json:
    """Return what identifies a record and says whether to rely on it: the part shared by search, list and read."""
    facts = standing.of(ctx, record)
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
        shown.update(label=facts.label, score=round(record.score or 0.0, 4))
    if record.kind == "rule":
        shown["set_by"] = rules.who_set(record)
        shown.update({key: record.details[key] for key in (*rules.GUARD, "evidence") if key in record.details})
    if record.home == model.EVERYWHERE:
        shown["scope"] = "global"
    elif record.project != ctx.project:
        shown["project"] = projects.name_of(ctx.db, record.project)
    if author := ctx.if_someone_else(record.author):
        shown["author"] = author
    if record.shared_file:
        shown["shared"] = record.shared_file
    changed, gone = facts.stale
    for key, cited in (("stale", changed + gone), ("gone", gone)):
        if cited:
            shown[key] = [shorten(path, EXCERPT) for path in cited[:_MAX_LISTED]]
    shown.update({flag: True for flag in ("automatic", "forgotten") if getattr(record, flag)})
    return shown


def similar_records(ctx: Context, related: list[tuple[Record, str]]) -> list[Any]:
    """Return records as `similar` lists them, each with its relation to the one that was written."""
    return fitting({**card(ctx, other), "excerpt": other.opening(), "relation": how} for other, how in related)


def summary(ctx: Context, record: Record) -> Json:
    """Return a record as a list shows it."""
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
    """Return a todo's priority, what it waits for and who holds it."""
    facts = standing.of(ctx, todo, check_files=False)
    state: Json = {"priority": todo.priority}
    if facts.blockers:
        state["blocked_by"] = [blocker.ref for blocker in facts.blockers[: 5 * _MAX_LISTED]]
    if facts.deferred_until:
        state["until"] = facts.deferred_until
    if todo.status == "in_progress":
        state.update({"claim_lapsed": True} if facts.has_lapsed else {"claimed_by": facts.claimed_by})
    return state


def json_size(value: object) -> int:
    """Return its length as JSON, with the spaces that a client may put between items."""
    return len(_SPACED.encode(value))


def fitting(items: Iterable[_Item]) -> list[_Item]:
    """Return as many of the first items as fit in a reply."""
    taken, room = [], limits.REPLY - _ENVELOPE
    for item in items:
        room -= json_size(item) + 2
        if room < 0:
            break
        taken.append(item)
    return taken


def list_selection(
    kind: Kind,
    *,
    status: str | None = None,
    type: str | None = None,
    session: str | None = None,
    tags: Sequence[str] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Selection:
    """Return what journal_list's arguments select. The statuses to choose from depend on the kind."""
    status = choose("status", status, reading.statuses_of(kind)) if status else None
    return Selection((kind,), status, type, session, tags, since, until)


def list_reply(
    ctx: Context, selection: Selection, limit: int | None, cursor: str | None, *, capped: bool = True
) -> ListResult:
    """Return one page of a list. Unless it is `capped`, only the limit ends it."""
    records = reading.page(ctx, selection, limit and limit + 1, cursor)
    summaries = (summary(ctx, record) for record in records[:limit])
    results = fitting(summaries) if capped else list(summaries)
    if records and not results:
        results = [{"ref": records[0].ref, "kind": records[0].kind, "cut": "too long to list; journal_read shows it"}]
    total, exact = reading.count(ctx, selection)
    more = len(results) < len(records)
    reply = {
        "results": results,
        "total": total,
        "cursor": listing.cursor_after(records[len(results) - 1]) if more else None,
    }
    return cast(ListResult, reply if exact else {**reply, "total_is_at_least": True})


def conversation_card(ctx: Context, conversation: "Conversation") -> Json:
    """Return what a list and a read say of a conversation."""
    shown = {
        "ref": conversation.ref,
        "kind": "conversation",
        "at": times.iso(times.from_datetime(conversation.ended)),
        "title": conversation.title,
        "id": conversation.id,
        "host": conversation.host,
        "started": times.iso(times.from_datetime(conversation.started)),
        "exchanges": conversation.length,
    }
    optional = {
        "branch": conversation.branch,
        "one_shot": conversation.is_one_shot,
        "project": conversation.project != ctx.project_name and conversation.project,
    }
    return shown | {key: value for key, value in optional.items() if value}


def conversations_reply(
    ctx: Context, choice: "Choice", limit: int | None, cursor: str | None, *, capped: bool = True
) -> ListResult:
    """Return one page of the list of conversations."""
    from journal.operations import conversations

    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise InvalidArgument("'cursor' is not one that a list of conversations gave")
    skip = int(cursor or 0)
    found, total = conversations.listed(ctx, choice, limit, skip)
    cards = (conversation_card(ctx, one) for one in found)
    results = fitting(cards) if capped else list(cards)
    reached = skip + len(results)
    return cast(ListResult, {"results": results, "total": total, "cursor": str(reached) if reached < total else None})


def outcome_reply(ctx: Context, judged: Sequence[Record]) -> OutcomeResult:
    """Return the trust that each lesson has after an outcome."""
    listed = fitting(
        JudgedLesson(ref=lesson.ref, score=evidence.of(ctx.db, lesson).score, label=evidence.label(ctx.db, lesson))
        for lesson in judged
    )
    if len(listed) < len(judged):
        return {"lessons": listed, "cut": f"all {len(judged)} were credited; journal_list shows every lesson"}
    return {"lessons": listed}
