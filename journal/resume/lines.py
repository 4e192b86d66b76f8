"""Formats a record as one line of the digest: its ref and age, whatever says how far to rely on it, and its text."""

from journal.context import Context
from journal.records import remote, standing
from journal.records.model import Record
from journal.records.standing import Standing
from journal.resume.budget import Item
from journal.text.display import NAME_WIDTH, as_json, first_few, quote_for_prompt, visible
from journal.util import times

_MAX_NAMED = 3
_NOTE_WIDTH = 40
_TRIGGER_WIDTH = 120


class Describer:
    """Describes records to someone who resumes `session`."""

    def __init__(self, ctx: Context, session: str | None) -> None:
        self._ctx, self._session = ctx, session
        self._now = ctx.clock.now()

    def item(self, record: Record, *marks: str, with_kind: bool = False) -> Item:
        """Return the record as an item, with `marks` among its notes. `with_kind` suits a section of mixed kinds."""
        notes = [quote_unless_word(record.type or record.kind)] if with_kind else []
        notes += [times.age(record.at, self._now), *marks]
        facts = standing.of(self._ctx, record)
        subject, text = "", record.text or record.title
        if record.kind == "event":
            notes += self._event_notes(record)
            if record.automatic and record.type == "checkpoint":
                text = text.replace("\n", " | ")  # its lines are fields, which would run together
        elif record.kind == "todo":
            notes += self._todo_notes(record, facts)
        elif record.kind == "lesson":
            notes.append(_trust(facts))
            subject = f" when {quote_for_prompt(record.title, _TRIGGER_WIDTH)}" if record.title else ""
        elif record.kind not in ("note", "rule"):
            subject = f" {quote_for_prompt(str(record.name))}"
        if record.kind != "lesson" and record.title and record.text:
            text = f"{record.title} - {record.text}"
        if record.own_namespace:
            notes.append(f"namespace {quote_unless_word(record.namespace)}")
        if record.kind == "fact" and record.scope == "global":
            notes.append("global")
        if author := self._ctx.if_someone_else(record.author):
            notes.append(f"by {quote_for_prompt(author, _NOTE_WIDTH)}")
        if record.shared_file:
            notes.append("shared")
        if stale := facts.stale.note():
            notes.append(stale)
        label = f"{record.ref} ({', '.join(notes)}){subject}"
        return Item(label, text, record, keep_end=record.kind == "event")

    def _event_notes(self, event: Record) -> list[str]:
        notes = ["automatic"] if event.automatic else []
        if event.session not in (None, self._session):
            notes.append(f"session {quote_for_prompt(str(event.session), _NOTE_WIDTH)}")
        return notes

    def _todo_notes(self, todo: Record, facts: Standing) -> list[str]:
        notes = [f"priority {todo.priority}"]
        if todo.status == "in_progress" and remote.is_started_elsewhere(self._ctx, todo):
            notes.append("on another machine")
        if facts.has_lapsed:
            notes.append("claim lapsed")
        if facts.claimed_by and facts.claimed_by != self._session:
            notes.append(f"claimed by session {quote_for_prompt(facts.claimed_by, _NOTE_WIDTH)}")
        if names := [f"{one.ref} {quote_for_prompt(one.title, _NOTE_WIDTH)}" for one in facts.blockers]:
            notes.append(f"blocked by {first_few(names, _MAX_NAMED, ' and ')}")
        if facts.deferred_until:
            notes.append(f"deferred until {facts.deferred_until}")
        return notes


def _trust(lesson: Standing) -> str:
    trials = lesson.evidence.successes + lesson.evidence.failures
    history = f", worked {lesson.evidence.successes} of {trials}" if trials else ""
    if lesson.label == "low":
        return f"WARNING: low trust{history}, do not rely on it"
    return ("high trust" if lesson.label == "high" else lesson.label) + history


def quote_unless_word(text: str) -> str:
    """Return a plain word as it is, and anything else quoted."""
    return (
        text
        if len(text) <= NAME_WIDTH and text.isascii() and text.replace("-", "_").isidentifier()
        else quote_for_prompt(text)
    )


def tool_call(tool: str, **arguments: str | None) -> str:
    """Return the text of a tool call that can be made exactly as it is written."""
    given = {name: value for name, value in arguments.items() if value is not None}
    printable = all(value.isprintable() and visible(value) == value for value in given.values())
    return f"{tool} {as_json(given, ascii_only=not printable)}"
