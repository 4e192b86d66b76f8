"""Formats a record as one line of the digest: its ref and age, whatever says how far to rely on it, and its text."""

from journal.context import Context
from journal.records import citations, evidence, remote, todos
from journal.records.model import Record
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
        subject, text = "", record.text or record.title
        if record.kind == "event":
            notes += self._event_notes(record)
            if record.automatic and record.type == "checkpoint":
                text = text.replace("\n", " | ")  # its lines are fields, which would run together
        elif record.kind == "todo":
            notes += self._todo_notes(record)
        elif record.kind == "lesson":
            notes.append(self._trust(record))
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
        if stale := citations.check(self._ctx, record).note():
            notes.append(stale)
        label = f"{record.ref} ({', '.join(notes)}){subject}"
        return Item(label, text, record, keep_end=record.kind == "event")

    def _event_notes(self, event: Record) -> list[str]:
        notes = ["automatic"] if event.automatic else []
        if event.session not in (None, self._session):
            notes.append(f"session {quote_for_prompt(str(event.session), _NOTE_WIDTH)}")
        return notes

    def _todo_notes(self, todo: Record) -> list[str]:
        notes = [f"priority {todo.priority}"]
        if todo.status == "in_progress":
            if remote.is_started_elsewhere(self._ctx, todo):
                notes.append("on another machine")
            if not todos.is_held(self._ctx, todo):
                notes.append("claim lapsed")
            elif todo.claimant not in (None, self._session):
                notes.append(f"claimed by session {quote_for_prompt(str(todo.claimant), _NOTE_WIDTH)}")
        if blockers := todos.open_blockers(self._ctx, todo):
            names = [f"{blocker.ref} {quote_for_prompt(blocker.title, _NOTE_WIDTH)}" for blocker in blockers]
            notes.append(f"blocked by {first_few(names, _MAX_NAMED, ' and ')}")
        if until := todos.deferred_until(self._ctx, todo):
            notes.append(f"deferred until {until}")
        return notes

    def _trust(self, lesson: Record) -> str:
        found, label = evidence.of(self._ctx.db, lesson), evidence.label(self._ctx.db, lesson)
        trials = found.successes + found.failures
        history = f", worked {found.successes} of {trials}" if trials else ""
        if label == "low":
            return f"WARNING: low trust{history}, do not rely on it"
        return ("high trust" if label == "high" else label) + history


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
