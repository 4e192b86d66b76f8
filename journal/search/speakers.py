"""Who said each part of a conversation's records, and how a search keeps to one speaker or one conversation."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from journal.context import Context
from journal.conversations import model, reading, store
from journal.conversations.model import PAGE, Exchange, Step
from journal.records import lookup
from journal.records.filters import Filter, marks
from journal.records.model import Record, given, unmasked
from journal.search import candidates
from journal.search.candidates import Passage
from journal.text import words

Speaker = Literal["user", "agent", "command"]

# An excerpt's labels. They are a turn's, but a command that stands alone must say that it worked.
LABELS = {**reading.LABELS, "passed": "Ran, and it passed: ", "error": "Error: ", "summary": "Agent's summary: "}
RESULTS = {True: "passed", False: "failed", None: "unknown"}
# The records that are all one speaker's. Only formats 1 and 2 kept an error as a record.
_RECORDS: dict[str | None, Speaker] = {"subagent": "agent", "summary": "agent", "plan": "agent", "error": "command"}
_TYPES: dict[Speaker, tuple[str, ...]] = {
    "user": ("exchange",),
    "agent": ("exchange", "subagent", "summary", "plan"),
    "command": ("exchange", "error"),
}


class Saying(NamedTuple):
    """A stretch of a record's text that has one speaker."""

    start: int
    end: int
    speaker: Speaker | None
    kind: str  # a key of LABELS, or "" outside a conversation
    at: int = 0
    error: int = 0  # how many characters at a command's end are a line break and its error

    @property
    def is_command(self) -> bool:
        return self.kind in RESULTS.values()

    @property
    def label(self) -> str:
        return LABELS.get(self.kind, "")


def sayings(record: Record) -> list[Saying]:
    """Return the parts of a record's stored text, in order. Outside a conversation there is one, without a speaker."""
    found: list[Saying] = []
    record = unmasked(record) if record.automatic else record
    if record.conversation and record.type == "exchange":
        found = list(_messages(record))
    elif record.conversation and record.type == PAGE:
        found = [_of_step(start, step) for start, step in model.steps_in(record)]
    elif record.automatic and record.type in _RECORDS:
        found = [Saying(0, len(record.text), _RECORDS[record.type], str(record.type))]
    return found or [Saying(0, record.size, None, "")]


def _messages(exchange: Record) -> Iterator[Saying]:
    end = 0
    for part in Exchange(exchange).parts:
        label = model.LABELS[part.role]
        start = exchange.text.find(label, end) + len(label)
        end = start + len(part.text)
        yield Saying(start, end, "user" if part.is_users else "agent", part.role, part.at)


def _of_step(start: int, step: Step) -> Saying:
    end = start + len(step.text)
    if step.kind != "run":
        return Saying(start, end, None if step.kind == "edit" else "agent", step.kind, step.at)
    error = len(step.error) + bool(step.error)
    return Saying(start, end + error, "command", RESULTS[step.passed], step.at, error)


def narrowed(ctx: Context, filter_: Filter, speaker: Speaker | None, conversation: str | None) -> Filter:
    """Return a search's filter: with turns and their steps, and kept to what a speaker or a conversation can have."""
    if conversation is not None:
        filter_ = filter_._replace(conversation=store.id_of(ctx, conversation))
    if speaker:
        filter_ = filter_.where(f"automatic AND type IN ({marks(_TYPES[speaker])})", *_TYPES[speaker])
    if speaker == "command":
        filter_ = filter_.where("type <> 'exchange' OR json_extract(records.details, '$.pages')")
    has_turns = "event" in (filter_.kinds or ["event"]) and "exchange" in (filter_.types or ["exchange"])
    return filter_._replace(bulk=True, steps=has_turns and speaker != "user")


def own_words(ctx: Context, speaker: Speaker, wanted: set[str]) -> candidates.Sieve:
    """Return a function that leaves a passage only the speaker's terms, or drops it if none of those is wanted."""

    def sieve(passage: Passage) -> Passage | None:
        if speaker == "command" and passage.type == "exchange" and passage.source == passage.record:
            return None
        said = said_by(speaker, lookup.by_id(ctx, passage.source), passage.start, passage.start + passage.size)
        terms = words.terms(" ".join(said))
        return None if wanted.isdisjoint(terms.split()) else passage._replace(terms=terms)

    return sieve


def said_by(speaker: Speaker, record: Record, start: int, end: int) -> list[str]:
    """Return what the speaker said within a stretch of a record's text."""
    text = given(record.text)
    return [text[max(one.start, start) : min(one.end, end)] for one in sayings(record) if one.speaker == speaker]
