"""The Record: one shape for all eight kinds, so that history, search, export and merging are each written once.

    kind      name      title    text      and
    session   name      title    goal      status
    event     (1)       -        text      type, session, author, status, successor, number
    todo      -         title    details   status, priority, session, number, claimant, details["after"] and ["until"]
    fact      key       -        value     namespace
    lesson    -         when     advice    status, successor, session, score
    rule      -         -        text      status, successor, author, details["commands"], ["paths"] and ["via"]
    document  name      title    text (2)  details["source"]
    note      its id    title    body      namespace

(1) Only an automatic event that is updated in place has a name.
(2) A document that is stored in chunks has no text here.

details.py lists what each kind keeps in `details`.
"""

import json
import operator
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeGuard, cast, get_args

from journal import limits
from journal.storage.database import Row
from journal.text.words import shorten

if TYPE_CHECKING:
    from journal.records.details import DocumentDetails, LessonDetails, RuleDetails, TodoDetails

Kind = Literal["session", "event", "todo", "fact", "lesson", "document", "note", "rule"]
SessionStatus = Literal["active", "paused", "completed", "abandoned"]
TodoStatus = Literal["pending", "in_progress", "completed", "cancelled"]
LessonStatus = Literal["active", "archived", "superseded"]
EventStatus = Literal["active", "superseded"]
RuleStatus = Literal["active", "superseded", "proposed"]
Status = Literal[SessionStatus, EventStatus, TodoStatus, LessonStatus, RuleStatus]
Scope = Literal["project", "global"]

KINDS: tuple[Kind, ...] = get_args(Kind)
SESSION_STATUSES: tuple[SessionStatus, ...] = get_args(SessionStatus)
TODO_STATUSES: tuple[TodoStatus, ...] = get_args(TodoStatus)
STATUSES: dict[Kind, tuple[Status, ...]] = {
    "session": SESSION_STATUSES,
    "event": get_args(EventStatus),
    "todo": TODO_STATUSES,
    "lesson": get_args(LessonStatus),
    "rule": get_args(RuleStatus),
}
NAMED_KINDS: tuple[Kind, ...] = ("fact", "document", "session", "note")
NAMELESS_KINDS: tuple[Kind, ...] = ("todo", "lesson", "rule")
# The statuses of a lesson, an event or a rule that no longer stands.
RETIRED: tuple[Status, ...] = ("superseded", "archived")
# The types of captured events that come in bulk. Lists leave them out unless they are asked for.
# Only formats 1 and 2 captured errors.
BULK_TYPES = ("exchange", "commit", "plan", "subagent", "summary", "steps", "error")
# Word for word as in the indexes by_time and by_session.
NOT_BULK = f"(automatic = 0 OR coalesce(type, '') NOT IN {BULK_TYPES})"
DEFAULT_NAMESPACE = "default"
# The namespace of the captured documents, which follow a project's instruction and decision files.
CAPTURED_FILES = "files"
# The `home` of a global record.
EVERYWHERE = 0
NO_DETAILS: Mapping[str, Any] = MappingProxyType({})
# A captured record has this detail if all of its text was masked by these rules, so that nothing need search it again.
AT_CAPTURE, RULES_VERSION = "masked", 1
# The fields that can hold a credential, and the details that cannot, since they are paths, guards or bookkeeping.
_TEXT_FIELDS = ("text", "title", "name", "namespace", "type", "session", "claimant", "author", "tags")
_NOT_TEXTS = frozenset(
    "body files fingerprints names absent cited_in git after commands paths shared_file shared_as shared_id".split()
)


class MaskedText(str):
    """A stored text with its credentials masked. See masking.py."""

    given: str

    def __new__(cls, masked: str, given: str) -> "MaskedText":
        text = super().__new__(cls, masked)
        text.given = given
        return text

    def __str__(self) -> str:
        return self

    def __conform__(self, _protocol: object) -> str:
        """Give sqlite3 what is stored, so that a masked name or tag still finds its records."""
        return self.given

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave the credentials out of a copy or a pickle."""
        return str, (str.__str__(self),)


def given(text: str) -> str:
    """Return a record's text as it is stored."""
    return text.given if isinstance(text, MaskedText) else text


class Record(NamedTuple):
    """A row of `records`. Change one through `store.revise`."""

    kind: Kind
    project: int
    home: int
    text: str = ""
    title: str = ""
    name: str | None = None
    namespace: str = ""
    status: Status | None = None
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
    def is_bulk(self) -> bool:
        return bool(self.automatic) and self.type in BULK_TYPES

    @property
    def conversation(self) -> str | None:
        """The id of the conversation that it was captured from."""
        found = self.details.get("conversation") if self.automatic else None
        return found if found and isinstance(found, str) else None

    @property
    def branch(self) -> str | None:
        """The branch that it was made on, if it says. A checkpoint notes that with its commit."""
        noted = head if isinstance(head := self.details.get("git"), dict) else self.details
        return str(noted["branch"]) if "branch" in noted else None

    @property
    def version_id(self) -> str:
        """The id of this version. A first version has its record's ref."""
        return self.version or self.ref

    @property
    def size(self) -> int:
        """The length of its text as it is stored, chunked or not."""
        return len(given(self.text)) if self.body is None else int(self.details["size"])

    def opening(self, length: int = limits.EXCERPT) -> str:
        """Return the start of its text, or of its title when it has no text. No chunk is unpacked."""
        return shorten(self.subject_set_off(self.text or self.title), length)

    def subject_set_off(self, start: str) -> str:
        """Return the start of its text, fit to be put on one line: a dash ends a commit's subject."""
        subject, _, body = start.partition("\n") if self.type == "commit" else (start, "", "")
        return f"{subject} — {body}" if body.strip() else start

    @property
    def is_shown_as_stored(self) -> bool:
        """True for what was captured, unless it is of a conversation and today's rules have not masked it."""
        return bool(self.automatic) and (self.details.get(AT_CAPTURE) == RULES_VERSION or not self.conversation)

    @property
    def blockers(self) -> list[str]:
        """The refs of the todos that it waits for."""
        return list(self.details.get("after", ()))

    @property
    def body(self) -> str | None:
        """The name of the chunks that hold its text, or None if the text is in its row."""
        return self.details.get("body")

    @property
    def files(self) -> list[str]:
        """The paths that it cites."""
        return list(self.details.get("files", ()))

    @property
    def shared_file(self) -> str | None:
        """The path of the file in the repository that it follows, if it is shared."""
        path = self.details.get("shared_file")
        return path if isinstance(path, str) else None

    @property
    def todo_details(self) -> "TodoDetails":
        return cast("TodoDetails", self._details_of("todo"))

    @property
    def lesson_details(self) -> "LessonDetails":
        return cast("LessonDetails", self._details_of("lesson"))

    @property
    def rule_details(self) -> "RuleDetails":
        return cast("RuleDetails", self._details_of("rule"))

    @property
    def document_details(self) -> "DocumentDetails":
        return cast("DocumentDetails", self._details_of("document"))

    def _details_of(self, kind: Kind) -> Mapping[str, Any]:
        assert self.kind == kind, f"{self.ref} is of kind {self.kind}, not {kind}"
        return self.details


COLUMNS = ", ".join(Record._fields)
# What a version consists of, beside the scope. The other fields are the record's identity, or local to a file.
CONTENT_FIELDS = (
    *("namespace", "name", "title", "text", "status", "type", "session", "author", "priority", "successor"),
    *("forgotten", "automatic", "tags", "details"),
)


def from_row(row: Row) -> Record:
    """Return the record for a row of COLUMNS."""
    tags, details = row[-2:]
    return Record._make(
        (*row[:-2], tuple(json.loads(tags)) if tags else (), json.loads(details) if details else NO_DETAILS)
    )


def unmasked(record: Record) -> Record:
    """Return a loaded record as it is stored, but for the changes made to it since."""
    return record if record.is_shown_as_stored and type(record.session) is not MaskedText else map_texts(record, given)


def map_texts(record: Record, change: Callable[[str], str]) -> Record:
    """Return the record with each of its texts changed, or the very same if `change` returns them all."""

    def mapped(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if not isinstance(value, (list, tuple, dict)):
            return value
        items = list(value.values() if isinstance(value, dict) else value)
        changed = list(map(mapped, items))
        if all(map(operator.is_, changed, items)):
            return value
        return dict(zip(value, changed, strict=True)) if isinstance(value, dict) else type(value)(changed)

    fields = {name: new for name in _TEXT_FIELDS if (old := getattr(record, name)) and (new := mapped(old)) is not old}
    for key, old in record.details.items():
        if key not in _NOT_TEXTS and (new := mapped(old)) is not old:
            fields["details"] = {**fields.get("details", record.details), key: new}
    return record._replace(**fields) if fields else record


def is_status(word: str | None, kind: Kind) -> TypeGuard[Status]:
    """True if a record of this kind can have this status."""
    return word in STATUSES.get(kind, ())


def home_of(project: int, scope: str | None) -> int:
    """Return the `home` of a record with this project and scope."""
    return EVERYWHERE if scope == "global" else project


def with_details(record: Record, **changes: object) -> dict[str, Any]:
    """Return the record's details with some changed. None, or an empty list or object, removes one."""
    return {key: value for key, value in {**record.details, **changes}.items() if value not in (None, [], {})}


def content_of(record: Record) -> dict[str, Any]:
    """Return a version as JSON, as it is stored and without the fields that have their default."""
    record = unmasked(record)
    content = {
        field: value for field in CONTENT_FIELDS if (value := getattr(record, field)) != Record._field_defaults[field]
    }
    if record.tags:
        content["tags"] = list(record.tags)
    return {**content, "scope": "global"} if record.home == EVERYWHERE else content


def with_content(record: Record, content: Mapping[str, Any]) -> Record:
    """Return the record as it was in a version that `content_of` gave."""
    fields = {field: content.get(field, Record._field_defaults[field]) for field in CONTENT_FIELDS}
    fields["tags"] = tuple(fields["tags"])
    return record._replace(**fields, home=home_of(record.project, content.get("scope")))
