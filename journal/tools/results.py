"""The results of the tools that `Journal` has methods for. They are plain dicts; docs/tools.md explains the keys."""

from typing import Any, Literal, NotRequired, Required, TypedDict, TypeVar

from journal.records.model import Kind, Scope

Listed = Literal[Kind, "conversation"]


class _Write(TypedDict):
    redacted: NotRequired[int]
    changed_files: NotRequired[list[str]]


_Result = TypeVar("_Result", bound=_Write)


def with_redacted(result: _Result, count: int) -> _Result:
    """Return a write's result, which says how many credentials were taken out if there were any."""
    if count:
        result["redacted"] = count
    return result


class ResumeResult(TypedDict):
    text: str


class SessionResult(_Write):
    ref: str
    name: str
    status: str


class LogResult(_Write):
    ref: str
    session: str
    warning: NotRequired[str]
    similar: NotRequired[list["SimilarRecord"]]


class TodoResult(_Write):
    ref: str | Any  # None when `claim` alone finds no todo; the Any spares every other caller a check
    status: str | None
    title: NotRequired[str]
    details: NotRequired[str]


class RememberResult(_Write):
    ref: str


class GuardPast(TypedDict):
    conversations: int
    stopped: int
    exchanges: int
    kept: NotRequired[int]


class RuleResult(_Write):
    ref: str
    existing: NotRequired[Literal[True]]
    status: NotRequired[Literal["proposed"]]
    note: NotRequired[str]
    past: NotRequired[GuardPast]
    warning: NotRequired[str]


class Card(TypedDict, total=False):
    """The keys that a record has wherever it is shown. Most depend on its kind."""

    ref: Required[str]
    kind: Required[Listed]
    at: str
    type: str
    session: str | None
    key: str
    name: str
    namespace: str
    when: str
    title: str
    status: str
    replaced_by: str
    label: str
    score: float
    scope: Scope
    project: str
    stale: list[str]
    gone: list[str]
    author: str
    shared: str
    set_by: str
    commands: list[str]
    paths: list[str]
    requires: list[str]
    evidence: list[str]
    automatic: bool
    forgotten: bool


class WhyRecord(Card):
    excerpt: str


class WhyExchange(TypedDict):
    ref: str
    at: str
    conversation: str
    request: str
    answer: str


class WhyCommit(TypedDict):
    commit: str
    at: str
    author: str
    message: str


class WhyResult(TypedDict):
    path: str | None
    line: int | None
    records: list[WhyRecord]
    exchanges: list[WhyExchange]
    commits: list[WhyCommit]
    warnings: list[str]


class SimilarRecord(Card):
    excerpt: str
    relation: str


class LearnResult(_Write):
    ref: str
    scope: Scope
    similar: list[SimilarRecord]
    existing: NotRequired[Literal[True]]


class JudgedLesson(TypedDict):
    ref: str
    score: float
    label: str


class OutcomeResult(TypedDict):
    lessons: list[JudgedLesson]
    cut: NotRequired[str]


class SaveResult(_Write):
    ref: str
    size: int
    warning: NotRequired[str]


class Excerpt(TypedDict):
    ref: str
    excerpt: str


class LaterTurn(Excerpt):
    at: str


class SearchHit(Card):
    excerpt: str
    conversation: NotRequired[str]
    later: NotRequired[list[LaterTurn]]
    offset: NotRequired[int]
    replaces: NotRequired[Excerpt]


class SearchResult(TypedDict):
    results: list[SearchHit]
    corrected: NotRequired[dict[str, str]]
    cut: NotRequired[str]


class _Described(Card, total=False):
    tags: list[str]
    priority: int
    blocked_by: list[str]
    until: str
    claimed_by: str | None
    claim_lapsed: bool
    cut: str


class _OfConversation(TypedDict, total=False):
    id: str
    host: str
    branch: str
    folder: str
    started: str
    exchanges: int
    one_shot: bool


class ListItem(_Described, _OfConversation, total=False):
    excerpt: str
    size: int


class ListResult(TypedDict):
    results: list[ListItem]
    total: int
    cursor: str | None
    total_is_at_least: NotRequired[Literal[True]]


class Match(TypedDict):
    offset: int
    text: str


class Neighbour(Excerpt):
    type: str
    status: NotRequired[str]


class Neighbours(TypedDict):
    before: list[Neighbour]
    after: list[Neighbour]


class Version(TypedDict, total=False):
    version: Required[int]
    at: Required[str]
    text: Required[str]
    title: str
    status: str
    size: int
    forgotten: bool


class ReadResult(_Described, _OfConversation, total=False):
    """A record that a hook or an import made may have further keys, which `Journal.call` gives untyped."""

    text: Required[str]
    total: Required[int]
    next: Required[int | None]
    created: Required[str]
    updated: Required[str]
    version: Required[int]
    offset: int
    matches: list[Match]
    versions: list[Version]
    versions_cut: str
    files: list[str]
    after: list[str]
    replaces: list[str]
    reason: str
    source: str
    neighbours: Neighbours
    interval: list[float]
    set_directly: bool
    successes: int
    failures: int
    neutrals: int
    git: dict[str, Any]
    metadata: Any
    details: dict[str, Any]


class ForgetResult(TypedDict):
    ref: str
    erased: NotRequired[bool]
    warning: NotRequired[str]
    changed_files: NotRequired[list[str]]


class AddNoteResult(TypedDict):
    id: str


class Note(TypedDict):
    id: str
    title: str
    body: str


class SearchNotesResult(TypedDict):
    matches: list[Note]


class DeleteNoteResult(TypedDict):
    deleted: bool
