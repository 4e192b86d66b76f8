"""Conversations, exchanges, steps and plans, and how records hold them. Nothing here touches the journal.

An exchange's record has what the user said, the agent's answers and a summary of the work. Its steps are in further
records, its pages, so that one more step costs the same however long the turn is. Refs follow from the conversation and
the user's words, so a hook, a transcript and another machine arrive at one record, and a purged one stays away.

An imported record can hold anything, so what is malformed is left out.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice, repeat
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, get_args

from journal.records.model import MaskedText, Record
from journal.util import refs

# An "aside" is what the agent said last after another hook had made it go on.
Role = Literal["user", "correction", "choice", "queued", "agent", "aside"]
StepKind = Literal["remark", "run", "edit", "plan"]
_Value = TypeVar("_Value")

LABELS: dict[Role, str] = {
    "user": "User: ",
    "correction": "User, rejecting a step: ",
    "choice": "User, answering: ",
    "queued": "User, meanwhile: ",
    "agent": "Agent: ",
    "aside": "Agent, to a hook: ",
}
PAGE = "steps"  # the type of a page's record
# Raised when more is kept of a transcript, so that the next backfill fills in the stored exchanges.
READER_VERSION = 3
_GAP = "\n\n"
_BOXES = {"pending": "[ ] ", "in_progress": "[>] ", "completed": "[x] "}
_KEY_LETTERS = 200
_LATEST = 1 << 58  # later than any time in a calendar
_ROLES, _STEP_KINDS = get_args(Role), get_args(StepKind)


class Conversation(NamedTuple):
    """One run of a host, as its first and last exchanges describe it. It is a row of `conversations`."""

    id: str  # the host's name, a colon and the host's own id
    project: int
    ref: str
    started: int
    ended: int
    position: int  # orders conversations as `ended` would, had every clock been right
    exchanges: int
    worktree: str
    branch: str
    first_branch: str
    is_one_shot: bool  # a script started it, not a person

    @property
    def host(self) -> str:
        return self.id.partition(":")[0]


class Origin(TypedDict, total=False):
    """The details that every record of a conversation has."""

    conversation: str
    worktree: str
    branch: str
    one_shot: bool


class Part(NamedTuple):
    """A message of the user's, or an answer."""

    role: Role
    text: str
    at: int = 0

    @property
    def is_users(self) -> bool:
        return self.role not in ("agent", "aside")


class Check(NamedTuple):
    """A build, a test or a linter within a run."""

    command: str
    folder: str | None
    passed: bool | None


class Step(NamedTuple):
    """One thing that the agent said or did on its way. The fields from `folder` on are a run's."""

    kind: StepKind
    at: int
    text: str  # for an edit, its paths, one on each line
    worktree: str = ""
    branch: str = ""
    is_live: bool = False  # a hook reported it, and no transcript has yet
    folder: str | None = "."  # from the top of the worktree if it lies inside, and None if it is not known
    status: int | None = None
    passed: bool | None = None
    job: str = ""  # the part of the command that failed
    error: str = ""  # the lines that state the error
    checks: tuple[Check, ...] = ()


class PlanStep(NamedTuple):
    id: str
    status: str
    text: str


class Exchange:
    """An exchange's record, taken apart."""

    def __init__(self, record: Record) -> None:
        self.record = record
        details = record.details
        self.conversation, self.worktree = _typed(details, "conversation", str), _typed(details, "worktree", str)
        self.branch, self.is_one_shot = _typed(details, "branch", str), details.get("one_shot") is True
        self.title = _typed(details, "title", str)  # what the host or the user calls its conversation
        self.folder = _typed(details, "folder", str)  # in which the host was started
        self.parts = list(_parts(record)) if record.text else []
        self.files, self.commits = _texts(details, "files"), _texts(details, "commits")
        # The checks, and whether each passed when it last ran in this turn.
        self.commands: dict[str, bool | None] = {
            command: passed
            for command, passed in _typed(details, "commands", dict).items()
            if passed is None or isinstance(passed, bool)
        }
        self.pages = min(_number(details, "pages"), 1_000_000)
        # Format 2 noted no end, but a hook's last change to the record tells it.
        self.ended = max(record.at, _number(details, "ended") or record.updated * (details.get("hooked") is True))
        self.is_of_format_2 = details.get("format") == 2 or bool(record.id and "ended" not in details)
        self.edited = _number(details, "edited") or record.at * bool(self.files)  # when a file last changed
        self.ahead = _number(details, "ahead")  # how far its clock lay behind that of earlier work
        self.dismissed = _texts(details, "dismissed")  # those of its open ends that a person has waved aside

    @property
    def request(self) -> str:
        """What the user asked, or "" for a turn that the user didn't start."""
        return self.parts[0].text if self.parts and self.parts[0].role == "user" else ""

    @property
    def answer(self) -> str:
        """The agent's last answer, or "" if none has come."""
        return next((part.text for part in reversed(self.parts) if part.role == "agent"), "")

    @property
    def has_changed_work(self) -> bool:
        return bool(self.files or self.commits)

    def content(self, **more: object) -> tuple[str, dict[str, Any]]:
        """Return the text and the details of its record, as it is now."""
        at = self.record.created
        own = {
            "parts": [[part.role, len(part.text)] for part in self.parts],
            "times": [max(part.at - at, 0) for part in self.parts],
            "title": self.title,
            "folder": self.folder,
            "files": self.files,
            "commands": self.commands,
            "commits": self.commits,
            "pages": self.pages,
            "ended": self.ended,
            "edited": self.edited,
            "ahead": self.ahead,
            "dismissed": self.dismissed,
            "format": 2 * self.is_of_format_2,
        }
        details = {key: value for key, value in {**self.record.details, **own, **more}.items() if value}
        return _GAP.join(LABELS[part.role] + part.text for part in self.parts), details


def ref_of(conversation: str) -> str:
    return f"c-{refs.quick_id(conversation)}"


def key_of(text: str) -> str:
    """Return what identifies a text, whichever way a host spaced it or what it appended."""
    return "".join(islice(filter(str.isalnum, text), _KEY_LETTERS)) or text[:_KEY_LETTERS]


def refs_for(conversation: str, event_type: str, text: str = "") -> Iterator[str]:
    """Yield the refs of the first, the second and each later time that the text comes in the conversation."""
    key = key_of(text)
    return (f"e-{refs.quick_id(f'{number} {event_type} {conversation} {key}')}" for number in count())


def page_ref(exchange: str, number: int) -> str:
    return f"e-{refs.quick_id(f'{number} {PAGE} {exchange}')}"


def page_content(exchange: Exchange, steps: Sequence[Step]) -> tuple[str, dict[str, Any]]:
    """Return the text and the details of a page. Its record's time must be its first step's."""
    usual = Step("run", 0, "", exchange.worktree, exchange.branch)
    parts = []
    for step in steps:
        more: dict[str, object] = {
            name: value
            for name, value, same in zip(Step._fields[3:], step[3:], usual[3:], strict=True)
            if value != same
        }
        more |= {"error": len(step.error)} if step.error else {}
        more |= {"checks": list(map(list, step.checks))} if step.checks else {}
        parts.append([step.kind, len(step.text), step.at - steps[0].at, more])
    origin = {"conversation": exchange.conversation, "worktree": exchange.worktree, "branch": exchange.branch}
    details = {**origin, "exchange": exchange.record.ref, "ahead": exchange.ahead, "steps": parts}
    text = _GAP.join(f"{step.text}\n{step.error}" if step.error else step.text for step in steps)
    return text, {key: value for key, value in details.items() if value}


def steps_in(page: Record) -> Iterator[tuple[int, Step]]:
    """Yield the steps of a page, each after its place in the text."""
    position, worktree, branch = 0, _typed(page.details, "worktree", str), _typed(page.details, "branch", str)
    for part in _typed(page.details, "steps", list):
        match part:
            case [kind, int(length), int(offset), dict(more)] if kind in _STEP_KINDS and 0 <= offset < _LATEST:
                error = _number(more, "error")
                end, status, passed = position + length, more.get("status"), more.get("passed")
                yield (
                    position,
                    Step(
                        kind,
                        page.created + offset,
                        _piece(page, position, end),
                        str(more.get("worktree", worktree)),
                        str(more.get("branch", branch)),
                        more.get("is_live") is True,
                        _folder(more.get("folder", ".")),
                        status if isinstance(status, int) else None,
                        passed if isinstance(passed, bool) else None,
                        _typed(more, "job", str),
                        _piece(page, end + 1, end + 1 + error),
                        tuple(_checks(_typed(more, "checks", list))) if "checks" in more else (),
                    ),
                )
                position = end + error + bool(error) + len(_GAP)


def plan_steps(plan: Record) -> list[PlanStep]:
    """Return a plan's steps, from its text of one line for each."""
    statuses = {box: status for status, box in _BOXES.items()}
    lines = zip(_typed(plan.details, "steps", list), plan.text.split("\n"), strict=False)
    return [PlanStep(str(ident), statuses.get(line[:4], "pending"), line[4:]) for ident, line in lines]


def plan_text(steps: Sequence[PlanStep]) -> str:
    return "\n".join(_BOXES[step.status] + step.text for step in steps)


def planned(plan: Record) -> int:
    """Return when the agent last changed the plan."""
    return _number(plan.details, "ended") or plan.updated


def _piece(record: Record, start: int, end: int) -> str:
    """Return a stretch of a record's text, by its place in what is stored, and masked if the whole is."""
    if not isinstance(record.text, MaskedText):
        return record.text[start:end]
    from journal.redact import redact

    return redact(record.text.given[start:end])[0]


def _typed(details: Mapping[str, Any], key: str, expected: type[_Value]) -> _Value:
    value = details.get(key)
    return value if isinstance(value, expected) else expected()


def _number(details: Mapping[str, Any], key: str) -> int:
    value = details.get(key)
    return value if isinstance(value, int) and 0 <= value < _LATEST else 0


def _texts(details: Mapping[str, Any], key: str) -> list[str]:
    return [item for item in _typed(details, key, list) if isinstance(item, str)]


def _folder(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _checks(stored: list[Any]) -> Iterator[Check]:
    for check in stored:
        match check:
            case [str(command), folder, (True | False | None) as passed]:
                yield Check(command, _folder(folder), passed)


def _parts(record: Record) -> Iterator[Part]:
    position, times = 0, chain(_typed(record.details, "times", list), repeat(0))
    for part, after in zip(_typed(record.details, "parts", list), times, strict=False):
        match part:
            case [role, int(length)] if role in _ROLES:
                position += len(LABELS[role])
                at = record.created + (after if isinstance(after, int) else 0)
                yield Part(role, _piece(record, position, position + length), at)
                position += length + len(_GAP)
