"""One shape for all seven kinds, so that history, search, export and merging are each written once.

    kind      name      title    text      and
    session   name      title    goal      status
    event     (1)       -        text      type, session, author, status, successor, number
    todo      -         title    details   status, priority, session, number, claimant, details["after"]
    fact      key       -        value     namespace
    lesson    -         when     advice    status, successor, session, score
    document  name      title    text (2)  details["source"]
    note      its id    title    body      namespace

(1) Only an automatic event that is updated in place has a name.
(2) A chunked document has no text here, and details["body"], ["size"], ["bytes"] and maybe ["uncompressed"].

Other keys of `details`: "files" and "fingerprints" (citations.py), "reason" (succession.py), "set_score",
"set_label", "evidence" and "merged_from" (lessons.py), "git" (a checkpoint's), "metadata" (an event's), "source_id"
(an imported record's own id). Hooks (hosts/checkpoint.py, hosts/failures.py) and importers add some of their own.
"""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args

from journal import limits
from journal.storage.database import Row
from journal.text.words import shorten

Kind = Literal["session", "event", "todo", "fact", "lesson", "document", "note"]
SessionStatus = Literal["active", "paused", "completed", "abandoned"]
TodoStatus = Literal["pending", "in_progress", "completed"]
LessonStatus = Literal["active", "archived", "superseded"]
Scope = Literal["project", "global"]

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: dict[str, tuple[str, ...]] = {
    "session": get_args(SessionStatus),
    "event": ("active", "superseded"),
    "todo": get_args(TodoStatus),
    "lesson": get_args(LessonStatus),
}
NAMED_KINDS: tuple[Kind, ...] = ("fact", "document", "session", "note")
NAMELESS_KINDS: tuple[Kind, ...] = ("todo", "lesson")
# The statuses of a lesson or an event that no longer stands.
RETIRED = ("superseded", "archived")
DEFAULT_NAMESPACE = "default"
# The `home` of a global record.
EVERYWHERE = 0
NO_DETAILS: Mapping[str, Any] = MappingProxyType({})


class Record(NamedTuple):
    """A row of `records`. Change one through `store.revise`."""

    kind: str
    project: int
    home: int
    text: str = ""
    title: str = ""
    name: str | None = None
    namespace: str = ""
    status: str | None = None
    type: str | None = None
    session: str | None = None
    author: str | None = None
    priority: int | None = None
    successor: str | None = None
    forgotten: int = 0
    automatic: int = 0
    created: int = 0
    ref: str = ""
    version: str | None = None
    updated: int = 0
    at: int = 0
    id: int = 0
    number: int | None = None
    claimant: str | None = None
    score: float | None = None
    tags: tuple[str, ...] = ()
    details: Mapping[str, Any] = NO_DETAILS

    @property
    def scope(self) -> Scope:
        return "global" if self.home == EVERYWHERE else "project"

    @property
    def own_namespace(self) -> str | None:
        """Its namespace, unless that is the usual one."""
        return None if self.namespace in ("", DEFAULT_NAMESPACE) else self.namespace

    @property
    def version_id(self) -> str:
        return self.version or self.ref

    @property
    def size(self) -> int:
        """The length of its text, chunked or not."""
        return int(self.details["size"]) if "body" in self.details else len(self.text)

    def opening(self, length: int = limits.EXCERPT) -> str:
        """Return the start of its text, or of its title when it has no text. No chunk is unpacked."""
        return shorten(self.text or self.title, length)

    @property
    def blockers(self) -> list[str]:
        return list(self.details.get("after", ()))


COLUMNS = ", ".join(Record._fields)
# What a version consists of, beside the scope. The other fields are the record's identity, or local to a file.
CONTENT_FIELDS = (
    *("namespace", "name", "title", "text", "status", "type", "session", "author", "priority", "successor"),
    *("forgotten", "automatic", "tags", "details"),
)


def from_row(row: Row) -> Record:
    tags, details = row[-2:]
    return Record._make(
        (*row[:-2], tuple(json.loads(tags)) if tags else (), json.loads(details) if details else NO_DETAILS)
    )


def home_of(project: int, scope: str | None) -> int:
    return EVERYWHERE if scope == "global" else project


def with_details(record: Record, **changes: object) -> dict[str, Any]:
    """The record's details with some changed. None, or an empty list or object, removes one."""
    return {key: value for key, value in {**record.details, **changes}.items() if value not in (None, [], {})}


def content_of(record: Record) -> dict[str, Any]:
    """A version as JSON, without the fields that have their default."""
    content = {
        field: value for field in CONTENT_FIELDS if (value := getattr(record, field)) != Record._field_defaults[field]
    }
    if record.tags:
        content["tags"] = list(record.tags)
    return {**content, "scope": "global"} if record.home == EVERYWHERE else content


def with_content(record: Record, content: Mapping[str, Any]) -> Record:
    """The reverse of `content_of`: the same record as it was in that version."""
    fields = {field: content.get(field, Record._field_defaults[field]) for field in CONTENT_FIELDS}
    fields["tags"] = tuple(fields["tags"])
    return record._replace(**fields, home=home_of(record.project, content.get("scope")))
