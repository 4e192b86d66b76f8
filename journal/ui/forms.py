"""Each sort of record that a person can write: its fields, what they start with, and the operation that stores them."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from journal import limits
from journal.context import Context
from journal.errors import Conflict, InvalidArgument, NotFound, short_repr
from journal.operations import lessons, reading, rules, todos, writing
from journal.records import bodies
from journal.records import lessons as stored_lessons
from journal.records.model import Kind, Record

Values = Mapping[str, str]


class Field(NamedTuple):
    name: str
    label: str
    value: Callable[[Record], object]
    shape: Literal["line", "text", "lines", "number", "key", "todos"] = "line"  # a key cannot be changed
    hint: str = ""  # only a field that may stay empty has one


class Form(NamedTuple):
    noun: str
    fields: tuple[Field, ...]
    # Takes the record that is edited, if any. Returns the stored one, and how many secrets were masked in it.
    save: Callable[[Context, Values, Record | None], tuple[Record, int]]
    replaces: bool = True  # an edit makes a new record, and the old one stays as its history


def form_of(record: Record) -> Form | None:
    """Return the form that edits the record, if it has one."""
    if record.automatic or record.size > limits.TEXT:
        return None
    if record.kind == "note":
        return _NOTE
    if record.own_namespace or (record.kind == "document" and record.scope == "global"):
        return None
    return _EVENTS.get(record.type) if record.kind == "event" else FORMS.get(record.kind)


def values_of(ctx: Context, form: Form, record: Record) -> dict[str, str]:
    """Return what the form's fields start with."""
    whole = record._replace(text=bodies.read(ctx, record)) if record.body else record
    return {field.name: str(field.value(whole)) for field in form.fields}


def _rule(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    # An edited proposal is proposed anew and then accepted, so that it keeps its evidence and what it replaces.
    is_proposal = old is not None and old.status == "proposed"
    added = rules.add(
        ctx,
        values["text"],
        commands=_lines(values["commands"]),
        paths=_lines(values["paths"]),
        requires=_lines(values["requires"]),
        replaces=old and old.ref,
        via="terminal",
        is_proposal=is_proposal,
    )
    if not is_proposal:
        return added.record, added.redacted
    (accepted,), _ = rules.accept(ctx, [added.record.ref], "terminal")
    return accepted, added.redacted


def _event(event_type: str, noun: str, label: str) -> Form:
    def save(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
        tags, files = old and old.tags, _lines(values["files"])
        return writing.log(ctx, values["text"], event_type=event_type, tags=tags, files=files, replaces=old and old.ref)

    return Form(noun, (_text(label), _FILES), save)


def _lesson(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    text, when, files = values["text"], values["when"], _lines(values["files"])
    if old and stored_lessons.is_same(old, text, when):
        return lessons.touch_up(ctx, ref=old.ref, text=text, when=when, files=files)
    learned = lessons.learn(ctx, text, when, tags=old and old.tags, files=files, replaces=old and old.ref)
    return learned.record, learned.redacted


def _fact(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    if old:
        return writing.remember(ctx, str(old.name), values["text"], scope=old.scope)
    return writing.remember(ctx, _unused(ctx, values["key"], "fact"), values["text"])


def _document(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    name = str(old.name) if old else _unused(ctx, values["name"], "document")
    saved = writing.save_document(ctx, name, values["text"], title=values["title"])
    return saved.record, saved.redacted


def _note(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    assert old
    return writing.rewrite_note(ctx, ref=old.ref, title=values["title"], text=values["text"])


def _unused(ctx: Context, name: str, kind: Kind) -> str:
    try:
        taken = reading.get(ctx, name, kind)
    except (NotFound, InvalidArgument):
        return name
    raise Conflict(f"the {kind} {short_repr(taken.name)} is there already; edit it, or choose another name")


def _todo(ctx: Context, values: Values, old: Record | None) -> tuple[Record, int]:
    if not re.fullmatch(r"\d{0,3}", values["priority"]):
        raise InvalidArgument(f"the priority must be a number from 0 to 100, not {short_repr(values['priority'])}")
    after = [line.split()[0] for line in _lines(values["after"])]  # a title follows each ref
    saved = todos.save_todo(
        ctx,
        values["title"],
        ref=old and old.ref,
        details=values["details"],
        priority=int(values["priority"]) if values["priority"] else None,
        after=None if old and after == old.blockers else after,  # one that it had may since have been forgotten
        until=values["until"],
    )
    assert saved.record
    return saved.record, saved.redacted


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _text(label: str) -> Field:
    return Field("text", label, lambda record: record.text, "text")


def _listed(name: str, label: str, hint: str) -> Field:
    return Field(name, label, lambda record: "\n".join(record.details.get(name, ())), "lines", hint)


_FILES = _listed("files", "Files", "The paths that it is about, one on each line")
_GUARDS = (
    _listed("commands", "Commands to stop", "The start of each, such as git push, one on each line"),
    _listed("paths", "Paths to guard", "Globs such as vendor/**, one on each line"),
    _listed("requires", "Unless these have passed since the last edit", "Commands such as make test, one on each line"),
)
_TODO = (
    Field("title", "Title", lambda todo: todo.title),
    Field("details", "Details", lambda todo: todo.text, "text", "Optional"),
    Field("after", "Waits for", lambda todo: "\n".join(todo.blockers), "todos", "Type to find another todo"),
    Field("priority", "Priority", lambda todo: todo.priority, "number", "0 to 100"),
    Field("until", "Deferred until", lambda todo: todo.details.get("until", ""), hint="A date, 3d or someday"),
)
_TITLE = Field("title", "Title", lambda record: record.title, hint="Optional")
_NAME = Field("name", "Name", lambda record: record.name, "key")
_NOTE = Form("note", (_TITLE, _text("Text")), _note, replaces=False)
_EVENTS: dict[str | None, Form] = {
    "decision": _event("decision", "decision", "What was decided, and why"),
    "failure": _event("failure", "dead end", "What was tried, and why it failed"),
    "note": _event("note", "note", "Text"),
    "error": _event("error", "error", "What went wrong"),
}
# What a person can also add.
FORMS: dict[str | None, Form] = {
    "rule": Form("rule", (_text("What agents must keep to"), *_GUARDS), _rule),
    "decision": _EVENTS["decision"],
    "failure": _EVENTS["failure"],
    "lesson": Form("lesson", (_text("Advice"), Field("when", "When", lambda one: one.title), _FILES), _lesson),
    "fact": Form("fact", (Field("key", "Key", lambda fact: fact.name, "key"), _text("Value")), _fact, replaces=False),
    "document": Form("document", (_NAME, _TITLE, _text("Text")), _document, replaces=False),
    "todo": Form("todo", _TODO, _todo, replaces=False),
}
