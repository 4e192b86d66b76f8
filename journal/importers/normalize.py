"""Makes a draft fit the model, and notes each change. It needs no transaction."""

from typing import Any, NamedTuple

from journal import limits
from journal.errors import short_repr
from journal.importers.drafts import Draft
from journal.records import documents, masking, model, store
from journal.records.model import Record
from journal.storage import compression
from journal.util import jsonio, refs

NO_TEXT = "(empty)"
# Where ids and times cannot tell two records apart, the title does for these kinds, and the text for the others.
KNOWN_BY_TITLE = ("todo", "session")

_DONE = ("done", "complete", "completed", "closed", "finished", "resolved")
_NEAREST_STATUS: dict[model.Kind, dict[str, model.Status]] = {
    "todo": {
        **dict.fromkeys(_DONE, "completed"),
        **dict.fromkeys(("in_progress", "doing", "active", "started"), "in_progress"),
        **dict.fromkeys(("cancelled", "canceled", "abandoned", "wontfix"), "cancelled"),
    },
    "session": {
        **dict.fromkeys(_DONE, "completed"),
        **dict.fromkeys(("paused", "on_hold", "blocked", "waiting"), "paused"),
        **dict.fromkeys(("abandoned", "cancelled", "canceled"), "abandoned"),
    },
    "lesson": {"archived": "archived", "deleted": "archived", "superseded": "superseded"},
}
_PLACEHOLDERS = {
    "session": {"name": "unnamed"},
    "event": {"text": NO_TEXT, "type": "note"},
    "todo": {"title": "(untitled)"},
    "fact": {"name": "unnamed", "text": NO_TEXT},
    "lesson": {"text": NO_TEXT, "title": "(not stated)"},
    "document": {"name": "unnamed", "text": NO_TEXT},
    "note": {},
}


class Normalized(NamedTuple):
    """A draft whose record is valid, and has its ref, version and times."""

    draft: Draft
    text: str
    packed: compression.Packed | None
    # The ref to use if another store's record has the same identity.
    fallback_ref: str
    # Whether the source says when the record last changed.
    dated: bool


def normalize(draft: Draft, modified: int) -> Normalized:
    """Return the draft made valid, with its ref and version. `modified` replaces any times that it lacks."""
    notes = draft.fields.adjustments
    record = draft.record
    for step in (_known_status, _clamped_priority, _placeholders, _short_names, _fitting_tags):
        record = step(record, notes)
    wording = record.title if record.kind in KNOWN_BY_TITLE else record.text
    text, packed = record.text, None
    if record.kind == "document":
        body = documents.prepare(record.text, draft.compress)
        record, packed = record._replace(text=body.text, details={**record.details, **body.details}), body.packed
    if draft.source_id:
        record = record._replace(details=model.with_details(record, source_id=draft.source_id))
    store.validate(record)
    updated = record.updated or record.created
    content = jsonio.compact(model.content_of(record))
    record = record._replace(
        ref=derived_ref(record.kind, draft.identity),
        version=refs.derived_id(*draft.identity, updated, content, draft.scope, draft.after, draft.successor),
        created=record.created or updated or modified,
        updated=updated or modified,
    )
    draft = draft._replace(project=_short(draft.project, notes) if draft.project.strip() else "")
    fallback_ref = derived_ref(record.kind, (*draft.identity, wording))
    return Normalized(draft._replace(record=record), text, packed, fallback_ref, bool(updated))


def masked(draft: Draft, incoming: Normalized, modified: int) -> Normalized:
    """Return the normalized draft without its credentials.

    Its ids stay those of the source's text, so they don't depend on what a release masks.
    """
    record = masking.for_storing(draft.record)
    if record is draft.record:
        return incoming
    clean, known = normalize(draft._replace(record=record), modified), incoming.draft.record
    record = clean.draft.record._replace(version=known.version)
    return clean._replace(draft=clean.draft._replace(record=record), fallback_ref=incoming.fallback_ref)


def derived_ref(kind: str, identity: tuple[object, ...]) -> str:
    """Return the ref of an imported record, which is the same on every machine."""
    return f"{kind[0]}-{refs.derived_id(kind, *identity)}"


def _known_status(record: Record, notes: list[str]) -> Record:
    known, given = model.STATUSES.get(record.kind), record.status
    if known is None or given in known:
        return record
    if not given:
        return record._replace(status=known[0])
    word = given.strip().lower().replace("-", "_").replace(" ", "_")
    nearest = _NEAREST_STATUS[record.kind].get(word, known[0])
    kept = "in the goal" if record.kind == "session" else "as a tag"
    notes.append(f"the status {short_repr(given)} became {nearest}, and is kept {kept}")
    if record.kind == "session":
        return record._replace(status=nearest, text=f"{record.text}\n(status: {given})".lstrip("\n"))
    return record._replace(status=nearest, tags=(*record.tags, given))


def _clamped_priority(record: Record, notes: list[str]) -> Record:
    if record.priority is None or 0 <= record.priority <= 100:
        return record
    clamped = max(0, min(100, record.priority))
    notes.append(f"the priority {record.priority} became {clamped}")
    return record._replace(priority=clamped)


def _placeholders(record: Record, notes: list[str]) -> Record:
    empty: dict[str, Any] = {
        field: text for field, text in _PLACEHOLDERS[record.kind].items() if not getattr(record, field)
    }
    notes.extend(f"the empty {field} became {short_repr(text)}" for field, text in empty.items())
    return record._replace(**empty) if empty else record


def _short_names(record: Record, notes: list[str]) -> Record:
    shortened: dict[str, Any] = {
        field: _short(name, notes)
        for field in ("name", "namespace", "type", "session", "author")
        if len(name := getattr(record, field) or "") > limits.NAME
    }
    return record._replace(**shortened) if shortened else record


def _fitting_tags(record: Record, notes: list[str]) -> Record:
    tags = store.clean_tags(_short(tag, notes) for tag in record.tags)
    if len(tags) < len(record.tags):
        notes.append("repeated or empty tags were folded")
    if len(tags) > limits.TAGS:
        notes.append(
            f"a record has at most {limits.TAGS} tags, so these were left out: {', '.join(tags[limits.TAGS :])}"
        )
    return record._replace(tags=tags[: limits.TAGS])


def _short(name: str, notes: list[str]) -> str:
    """Return the name cut to the limit. Long names that begin alike still differ afterwards."""
    if len(name) <= limits.NAME:
        return name
    ending = f"-{refs.derived_id(name)}"
    notes.append(f"{short_repr(name)} was shortened to {limits.NAME} characters, ending in {ending}")
    return name[: limits.NAME - len(ending)] + ending
