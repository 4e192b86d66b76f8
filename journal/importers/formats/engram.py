"""Reads engram's export, which is also what each chunk of its git sync holds."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, each, record
from journal.importers.json_source import Values
from journal.importers.reader import Job, JsonReader
from journal.records import events
from journal.records.model import Kind
from journal.sync.report import Report
from journal.util.jsonio import Json

NAME = "engram"
_LISTS = ("sessions", "observations", "prompts")


class EngramReader(JsonReader):
    name = label = NAME
    patterns = ("chunks/*.jsonl.gz", ".engram/chunks/*.jsonl.gz")

    def recognises(self, value: Json, path: str) -> bool:
        present = [name for name in _LISTS if name in value]
        enough = len(present) > 1 or (bool(present) and "exported_at" in value)
        return enough and all(isinstance(value[name], list | None) for name in present)

    def take(self, values: Values, job: Job) -> None:
        ingest.store_drafts(_drafts(values.rows(), job.report), job)


def _drafts(exports: Iterable[Fields], report: Report) -> Iterator[Draft]:
    for export in exports:
        with report.attempt(export.where):
            sessions = list(each(_rows(export, "sessions"), _session, report))
            yield from sessions
            projects = {session.record.name: session.project for session in sessions}
            observations = list(each(_rows(export, "observations"), partial(_observation, projects), report))
            yield from (draft for draft in observations if draft.record.kind == "event")
            # Of those that share a topic key, the one that stands gets it as its name.
            documents = [draft for draft in observations if draft.record.kind == "document"]
            yield from sorted(documents, key=lambda draft: (draft.record.forgotten, -draft.record.updated))
            yield from each(_rows(export, "prompts"), partial(_prompt, projects), report)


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
    if topic := row.text("topic_key"):
        return _draft(
            projects, row, "document", name=topic, title=title, text=content, tags=(its_type,) if its_type else ()
        )
    text = content if title in ("", content) else f"{title}\n\n{content}".rstrip("\n")
    return _draft(projects, row, "event", text=text, type=events.known_type(its_type))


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
        scope="global" if row.text("scope") == "personal" else "project",
        source_id=sync_id,
    )
