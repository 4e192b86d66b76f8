"""Reads beads' issues.jsonl: issues, their comments, and memories."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from journal.errors import InvalidArgument, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, Waits, each, record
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
# How many ancestors of an issue count. It bounds the work on a very deep tree.
_MAX_ANCESTORS = 50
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
        if _is_header(value):
            return True
        if value.get("_type") == "memory":
            return "key" in value
        if not isinstance(value.get("id"), str) or "title" not in value:
            return False
        # An id and a title alone would take in any list of things.
        has_status = value.get("status") in (*_STATUSES, *_TAGGED_STATUSES)
        return has_status or value.get("_type") == "issue" or "issue_type" in value or "priority" in value

    def take(self, values: Values, job: Job) -> None:
        ingest.store_drafts(_drafts(values.rows(), job.project, job.report), job)


def _is_header(value: Json) -> bool:
    return str(value.get("_schema")).startswith("beads") and "id" not in value


def _drafts(rows: Iterable[Fields], project: str, report: Report) -> Iterator[Draft]:
    graph = _Graph()
    for row in rows:
        with report.attempt(row.where):
            if _is_header(row.values):
                continue
            line_type = row.text("_type") or "issue"
            if line_type == "memory":
                yield _memory(row, project)
            elif line_type == "issue":
                issue = _issue(row)
                yield graph.add(issue)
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
    source_id, status, priority = row.required("id"), _status(row), row.number("priority")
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


def _status(row: Fields) -> str:
    """Return the status, in beads' own spelling if it is one of those."""
    given = row.text("status")
    word = given.strip().lower()
    return word if word in _STATUSES or word in _TAGGED_STATUSES else given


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


class _OpenIssue(NamedTuple):
    status: str
    is_pinned: bool
    defer_until: str | None
    # The ids that it depends on, by the type of link.
    links: dict[str, list[str]]


class _Graph:
    """The open issues, from which it follows what each one waits for, as in `bd ready`."""

    def __init__(self) -> None:
        self._open: dict[str, _OpenIssue] = {}
        self._children: dict[str, list[str]] = defaultdict(list)

    def add(self, draft: Draft) -> Draft:
        """Note an issue, and return its draft with `waits` set if it is open."""
        row, details = draft.fields, draft.record.details
        links: dict[str, list[str]] = defaultdict(list)
        for link in details.get("dependencies", ()):
            links[link["type"]].append(link["id"])
        for parent in links["parent-child"]:
            self._children[parent].append(draft.source_id)
        if draft.record.status == "completed":
            return draft
        status, until = _status(row), row.time("defer_until")
        is_pinned = status == "pinned" or bool(row.get("pinned"))
        self._open[draft.source_id] = _OpenIssue(status, is_pinned, todos.until_at(until) if until else None, links)
        return draft._replace(waits=partial(self._waits, draft.source_id))

    def _waits(self, name: str) -> Waits:
        after = self._blockers(name)
        untils = [todos.SOMEDAY if self._open[name].is_pinned else self._until(name)]
        for ancestor in self._ancestors(name):
            # An epic often waits for its own children, which must not wait for each other because of that.
            after += [
                blocker
                for blocker in self._blockers(ancestor)
                if blocker in self._open and ancestor not in self._ancestors(blocker)
            ]
            untils.append(self._until(ancestor))
        return Waits(tuple(after), max(filter(None, untils), default=None))

    def _blockers(self, name: str) -> list[str]:
        links = self._open[name].links
        # `waits-for` is a gate on the other issue's children. While there are none, it is on the issue itself.
        gates = [
            child
            for other in links["waits-for"]
            for child in [child for child in self._children[other] if child != name] or [other]
        ]
        return [*links["blocks"], *links["conditional-blocks"], *gates]

    def _until(self, name: str) -> str | None:
        issue = self._open[name]
        if issue.status == "blocked" and not any(blocker in self._open for blocker in self._blockers(name)):
            return todos.SOMEDAY  # it waits for something that is no issue
        return issue.defer_until or (todos.SOMEDAY if issue.status == "deferred" else None)

    def _ancestors(self, name: str) -> list[str]:
        """Return its open parents, theirs and so on, nearest first."""
        found = [name]
        for child in found:
            for parent in self._open[child].links["parent-child"]:
                if parent in self._open and parent not in found and len(found) <= _MAX_ANCESTORS:
                    found.append(parent)
        return found[1:]
