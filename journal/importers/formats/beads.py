"""Reads beads' issues.jsonl: issues, their comments, and memories."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from journal.errors import InvalidArgument, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, each, record
from journal.importers.json_source import Values
from journal.importers.reader import Job, JsonReader
from journal.records import model, todos
from journal.sync.report import Report
from journal.util import times
from journal.util.jsonio import Json

NAME = "beads"
_STATUSES = {"open": "pending", "in_progress": "in_progress", "closed": "completed", "tombstone": "completed"}
# These say more than the status that they become, so they stay as tags.
_TAGGED_STATUSES = {"hooked": "in_progress", "blocked": "pending", "deferred": "pending", "pinned": "pending"}
_PRIORITY_STEP = 25
_SECTIONS = {
    "design": "Design",
    "acceptance_criteria": "Acceptance criteria",
    "notes": "Notes",
    "close_reason": "Close reason",
}
# A todo has no field for these, so they stay among its details.
_DETAILS = ("assignee", "owner", "external_ref")
_DETAIL_TIMES = ("due_at", "defer_until", "closed_at")


class BeadsReader(JsonReader):
    name = label = NAME
    patterns = ("issues.jsonl", ".beads/issues.jsonl")

    def recognises(self, value: Json, path: str) -> bool:
        if value.get("_type") == "memory":
            return "key" in value
        if not isinstance(value.get("id"), str) or "title" not in value:
            return False
        # An id and a title alone would take in any list of things.
        has_status = value.get("status") in (*_STATUSES, *_TAGGED_STATUSES)
        return has_status or value.get("_type") == "issue" or "issue_type" in value or "priority" in value

    def take(self, values: Values, job: Job) -> None:
        ingest.store_drafts(_drafts(values.rows(), job.project, job.report), job)


def _drafts(rows: Iterable[Fields], project: str, report: Report) -> Iterator[Draft]:
    for row in rows:
        with report.attempt(row.where):
            line_type = row.text("_type") or "issue"
            if line_type == "memory":
                yield _memory(row, project)
            elif line_type == "issue":
                issue = _issue(row)
                yield issue
                comments = enumerate([] if issue.deleted else row.items("comments"), 1)
                parts = (Fields(f"{row.where}, comment {number}", comment) for number, comment in comments)
                yield from each(parts, partial(_comment, issue, Counter()), report)
            else:
                raise InvalidArgument(f"its _type is {short_repr(line_type)}, not issue or memory")


def _memory(row: Fields, project: str) -> Draft:
    key = row.required("key")
    fact = record("fact", namespace=model.DEFAULT_NAMESPACE, name=key, text=row.required("value"))
    return Draft(row, (NAME, project, key), fact, sole_store=True)


def _issue(row: Fields) -> Draft:
    source_id, status, priority = row.required("id"), row.text("status"), row.number("priority")
    links = [
        {"type": link.text("type") or "blocks", "id": link.text("depends_on_id")}
        for link in map(row.part, row.items("dependencies"))
        if link.text("depends_on_id")
    ]
    tags = (
        row.text("issue_type"),
        status if status in _TAGGED_STATUSES else "",
        "ephemeral" if row.get("ephemeral") else "",
        *row.texts("labels"),
    )
    deleted = status == "tombstone"
    todo = record(
        "todo",
        title=row.text("title"),
        text=_text(row),
        status=_STATUSES.get(status) or _TAGGED_STATUSES.get(status) or status,
        priority=todos.DEFAULT_PRIORITY if priority is None else round(100 - _PRIORITY_STEP * priority),
        tags=tuple(dict.fromkeys(filter(None, tags))),
        author=row.text("created_by") or None,
        forgotten=int(deleted),
        details={
            "dependencies": links,
            **{field: row.text(field) for field in _DETAILS},
            **{field: times.iso(at) for field in _DETAIL_TIMES if (at := row.time(field))},
        },
        created=row.time("created_at"),
        updated=max(row.time("updated_at"), row.time("closed_at"), row.time("deleted_at")),
    )
    after = tuple(link["id"] for link in links if link["type"] == "blocks")
    # Versions of beads write the same time with more or fewer decimals.
    identity = (NAME, source_id, todo.created // times.SECOND)
    return Draft(row, identity, todo, source_id=source_id, after=after, deleted=deleted)


def _text(row: Fields) -> str:
    sections = [f"{heading}:\n{text}" for field, heading in _SECTIONS.items() if (text := row.text(field))]
    return "\n\n".join(filter(None, [row.text("description"), *sections]))


def _comment(issue: Draft, seen: Counter[tuple[object, ...]], row: Fields) -> Draft:
    event = record(
        "event",
        type="comment",
        text=row.required("text"),
        author=row.text("author") or None,
        tags=(issue.source_id,),
        created=row.time("created_at") or issue.record.created,
    )
    # Its own id differs between clones, so only their order tells two equal comments apart.
    identity = (*issue.identity, event.created // times.SECOND, event.author, event.text)
    seen[identity] += 1
    return Draft(row, (*identity, seen[identity]), event)
