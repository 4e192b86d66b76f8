"""Records in the shapes that whimsicality-db gives them."""

from journal.context import Context
from journal.records import documents
from journal.records.model import Kind, Record, Status
from journal.search import excerpts
from journal.search.engine import Found, Hit
from journal.storage import compression
from journal.sync.report import Report
from journal.util import times
from journal.util.jsonio import Json

KIND_OF_COLLECTION: dict[str, Kind] = {"memory": "fact", "entries": "document", "todos": "todo", "events": "event"}
_COLLECTION_OF_KIND = {kind: collection for collection, kind in KIND_OF_COLLECTION.items()}
# A search hit carries no more of a value than this.
_MAX_HIT_VALUE = 2000


def memory(fact: Record) -> Json:
    return {"key": fact.name, "namespace": fact.namespace, "value": fact.text, **_times(fact)}


def entry(document: Record) -> Json:
    return {"entry_id": document.name, **entry_labels(document), "original_size": _bytes(document), **_times(document)}


def entry_labels(document: Record) -> Json:
    return {
        "title": document.title,
        "is_compressed": documents.is_compressed(document),
        "tags": list(document.tags),
        "source": document.details.get("source", ""),
    }


def entry_sizes(ctx: Context, document: Record) -> Json:
    original = stored = _bytes(document)
    if documents.is_compressed(document):
        stored = compression.stored_size(ctx.db, document.id, document.details["body"])
    return {"original_size": original, "compressed_size": stored, "ratio": stored / original}


def reported_status(status: Status | None) -> Status | None:
    """Return a status as this toolset gives it. The original has no cancelled todos, so those are completed."""
    return "completed" if status == "cancelled" else status


def todo(record: Record) -> Json:
    return {
        "id": record.number,
        "title": record.title,
        "description": record.text,
        "status": reported_status(record.status),
        "priority": record.priority,
        "tags": list(record.tags),
        "session_id": record.session,
        **_times(record),
        "ref": record.ref,
    }


def session(record: Record) -> Json:
    labels = {"id": record.name, "name": record.title, "description": record.text, "status": record.status}
    return {**labels, **_times(record)}


def event(record: Record) -> Json:
    return {**_event_labels(record), "content": record.text, "metadata": record.details.get("metadata") or "{}"}


def hit(ctx: Context, match: Hit, found: Found) -> Json:
    record = match.record
    reply: Json = {"collection": _COLLECTION_OF_KIND[record.kind], "score": match.score}
    if record.kind == "todo":
        return {
            **reply,
            "id": record.number,
            "title": record.title,
            "status": reported_status(record.status),
            "ref": record.ref,
        }
    if record.kind == "fact":
        reply.update(id=record.name, namespace=record.namespace, value=record.text[:_MAX_HIT_VALUE])
        if len(record.text) <= _MAX_HIT_VALUE:
            return reply
        reply["cut"] = f"the value has {len(record.text):,} characters; db_memory_get gives them all"
    reply["excerpt"], offset = excerpts.excerpt(ctx, match, found, ("<<", ">>"))
    if record.kind == "document":
        reply.update(id=record.name, title=record.title, offset=offset)
    return {**reply, **_event_labels(record)} if record.kind == "event" else reply


def imported(report: Report) -> Json:
    return {**{name: report.added[kind] for name, kind in KIND_OF_COLLECTION.items()}, **report.as_json()}


def _event_labels(record: Record) -> Json:
    labels = {"id": record.number, "session_id": record.session, "event_type": record.type}
    labels.update(created_at=_time(record.created), ref=record.ref)
    return {**labels, "replaced_by": record.successor} if record.status == "superseded" else labels


def _bytes(document: Record) -> int:
    return int(document.details.get("bytes") or len(document.text.encode()))


def _times(record: Record) -> Json:
    return {"created_at": _time(record.created), "updated_at": _time(record.at)}


def _time(at: int) -> str:
    return times.iso(at, always_milliseconds=True)
