"""Reads engram's export, which is also what each chunk of its git sync holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from journal.errors import Conflict, InvalidArgument, JournalError, NotFound, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, each, record
from journal.importers.json_source import Values
from journal.importers.normalize import derived_ref
from journal.importers.reader import Job, JsonReader
from journal.records import batches, events, lookup, supersede
from journal.records.model import Kind, Record
from journal.sync.report import Report
from journal.util import jsonio
from journal.util.jsonio import Json

NAME = "engram"
_LISTS = ("sessions", "observations", "prompts")
# The field that identifies each entity.
_KEYS = {"session": "id", "observation": "sync_id", "prompt": "sync_id", "relation": "sync_id"}


class EngramReader(JsonReader):
    name = label = NAME
    patterns = ("chunks/*.jsonl.gz", ".engram/chunks/*.jsonl.gz")

    def recognises(self, value: Json, path: str) -> bool:
        present = [name for name in _LISTS if name in value]
        enough = len(present) > 1 or (bool(present) and "exported_at" in value)
        return enough and all(isinstance(value[name], list | None) for name in present)

    def take(self, values: Values, job: Job) -> None:
        changes = _Changes(job)
        ingest.store_drafts(_drafts(values.rows(), changes, job.report), job)
        # A chunk's name says nothing of its age, so the records that it changes may still be to come.
        job.afterwards.append(changes.apply)


class _Deletion(NamedTuple):
    entity: str
    key: str
    at: int


class _Replacement(NamedTuple):
    where: str
    # The sync ids of two observations.
    old: str
    new: str
    at: int


class _Changes:
    """What a file says about records apart from their own rows: deletions, and relations between observations."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._deletions: list[_Deletion] = []
        self._replacements: list[_Replacement] = []
        self._left_out: Counter[str] = Counter()

    def delete(self, entity: str, key: str, at: int) -> None:
        self._deletions.append(_Deletion(entity, key, at or self._job.modified))

    def replace(self, where: str, old: str, new: str, at: int) -> None:
        self._replacements.append(_Replacement(where, old, new, at or self._job.modified))

    def relate(self, row: Fields) -> None:
        relation, status = row.required("relation"), row.text("judgment_status") or "judged"
        if (relation, status) == ("supersedes", "judged"):
            at = row.time("updated_at", "created_at")
            self.replace(row.where, row.required("target_id"), row.required("source_id"), at)
        else:
            self._left_out[relation if status == "judged" else status] += 1

    def apply(self) -> None:
        job = self._job
        # In the order of their times, as a change never undoes a later one.
        changes: list[_Replacement | _Deletion] = [*self._replacements, *self._deletions]
        batches.write_each(job.ctx, sorted(changes, key=lambda change: change.at), self._apply)
        if self._left_out:
            counts = ", ".join(f"{count:,} {short_repr(name)}" for name, count in self._left_out.items())
            job.report.warnings.append(f"relations left out, as the journal has no such links: {counts}")

    def _apply(self, change: _Replacement | _Deletion) -> None:
        ctx, report = self._job.ctx, self._job.report
        if isinstance(change, _Deletion):
            if found := self._find(change.entity, change.key):
                report.updated += ingest.amend(ctx, found, "deleted", change.at, forgotten=1)
            return
        old, new = self._find("observation", change.old), self._find("observation", change.new)
        try:
            if old is None or new is None:
                raise NotFound("the source has no such record")
            if (old.kind, new.kind) != ("event", "event"):
                raise Conflict("only an event can replace an event, and one of these is a document")
            supersede.check_no_loop(ctx, old, new)
        except JournalError as error:
            report.warnings.append(
                f"{change.where}: {short_repr(change.new)} does not replace {short_repr(change.old)}: {error}"
            )
        else:
            report.updated += ingest.amend(ctx, old, new.ref, change.at, status="superseded", successor=new.ref)

    def _find(self, entity: str, key: str) -> Record | None:
        """Return the record that an import made of this one, and never another that merely has its name."""
        ctx = self._job.ctx
        if entity == "session":
            found = lookup.in_any_project(ctx, "session", key)
            return found if found and found.ref == derived_ref("session", (NAME, key, found.created)) else None
        found = lookup.by_ref(ctx, key)
        return found if found and found.details.get("source_id") == key else None


def _drafts(exports: Iterable[Fields], changes: _Changes, report: Report) -> Iterator[Draft]:
    for export in exports:
        with report.attempt(export.where):
            rows = _rows_by_entity(export, changes, report)
            sessions = list(each(rows["session"], _session, report))
            yield from sessions
            projects = {session.record.name: session.project for session in sessions}
            observations = list(each(rows["observation"], partial(_observation, projects), report))
            event_drafts = [draft for draft in observations if draft.record.kind == "event"]
            _replace_earlier_decisions(event_drafts, changes)
            yield from event_drafts
            # Of those that share a topic key, the one that stands gets it as its name.
            documents = [draft for draft in observations if draft.record.kind == "document"]
            yield from sorted(documents, key=lambda draft: (draft.record.forgotten, -draft.record.updated))
            yield from each(rows["prompt"], partial(_prompt, projects), report)
            for row in rows["relation"]:
                with report.attempt(row.where):
                    changes.relate(row)


def _rows_by_entity(export: Fields, changes: _Changes, report: Report) -> dict[str, list[Fields]]:
    """Return the rows of the lists, and those that only a mutation has. Deletions go to `changes`."""
    rows = {entity: list(_rows(export, f"{entity}s")) for entity in _KEYS}
    listed = {
        (entity, str(item.get(key)))
        for entity, key in _KEYS.items()
        for item in export.items(f"{entity}s")
        if isinstance(item, dict)
    }
    latest: dict[tuple[str, str], Fields] = {}
    for mutation in _rows(export, "mutations"):
        with report.attempt(mutation.where):
            entity, operation = mutation.required("entity"), mutation.required("op")
            if entity not in _KEYS or operation not in ("upsert", "delete"):
                raise InvalidArgument(f"{short_repr(f'{operation} {entity}')} is not a known mutation")
            payload = mutation.part(jsonio.parse(mutation.text("payload") or "{}"))
            key = mutation.text("entity_key") or payload.required(_KEYS[entity])
            if operation == "delete":
                changes.delete(entity, key, payload.time("deleted_at") or mutation.time("occurred_at"))
            elif (entity, key) not in listed:
                latest[entity, key] = payload
    for (entity, _), payload in latest.items():
        rows[entity].append(payload)
    for row in _rows(export, "prompt_tombstones"):
        with report.attempt(row.where):
            changes.delete("prompt", row.required("sync_id"), row.time("deleted_at"))
    return rows


def _replace_earlier_decisions(drafts: Iterable[Draft], changes: _Changes) -> None:
    """Let the latest decision under each topic key replace the others."""
    latest: dict[tuple[str, ...], Draft] = {}
    for draft in sorted(drafts, key=lambda draft: draft.record.updated or draft.record.created, reverse=True):
        topic = draft.fields.text("topic_key")
        if topic and draft.source_id and not draft.record.forgotten:
            new = latest.setdefault((draft.project, draft.scope, topic), draft)
            if new.source_id != draft.source_id:
                at = new.record.updated or new.record.created
                changes.replace(draft.fields.where, draft.source_id, new.source_id, at)


def _rows(export: Fields, name: str) -> Iterator[Fields]:
    return (Fields(f"{name} item {number}", item) for number, item in enumerate(export.items(name), 1))


def _session(row: Fields) -> Draft:
    ended = row.time("ended_at")
    session = record(
        "session",
        name=row.required("id"),
        text=row.text("summary"),
        status="completed" if ended else "active",
        created=row.time("started_at"),
        updated=ended,
    )
    return Draft(row, (NAME, session.name, session.created), session, row.text("project"))


def _observation(projects: Mapping[str | None, str], row: Fields) -> Draft:
    title, content, its_type = row.text("title"), row.required("content", "title"), row.text("type")
    topic, event_type = row.text("topic_key"), events.known_type(its_type)
    # A decision stays an event even under a topic key, since only events reach the digest.
    if topic and event_type != "decision":
        tags = (its_type,) if its_type else ()
        document = _draft(projects, row, "document", name=topic, title=title, text=content, tags=tags)
        return document._replace(former_kind="event")
    text = content if title in ("", content) else f"{title}\n\n{content}".rstrip("\n")
    event = _draft(projects, row, "event", text=text, type=event_type, tags=(topic,) if topic else ())
    return event._replace(former_kind="document")


def _prompt(projects: Mapping[str | None, str], row: Fields) -> Draft:
    drafted = _draft(projects, row, "event", text=row.required("content"), type="prompt")
    return drafted._replace(identity=(*drafted.identity, "prompt"))


def _draft(projects: Mapping[str | None, str], row: Fields, kind: Kind, **fields: Any) -> Draft:
    session, sync_id, deleted = row.text("session_id") or None, row.text("sync_id"), row.time("deleted_at")
    drafted = record(
        kind,
        **fields,
        session=session,
        forgotten=int(bool(row.get("deleted_at"))),
        created=row.time("created_at"),
        updated=max(row.time("updated_at"), deleted),
    )
    return Draft(
        row,
        (NAME, sync_id) if sync_id else (NAME, row.text("id"), session, drafted.created),
        drafted,
        project=row.text("project") or projects.get(session, ""),
        scope="global" if row.text("scope") in ("personal", "global") else "project",
        source_id=sync_id,
    )
