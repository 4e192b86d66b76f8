"""Turns a record into the fields of its shared file, and a file's fields into a record."""

import os
import re
from collections.abc import Mapping
from functools import cache

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.records import model, rules, store, todos
from journal.records.model import Record
from journal.redact import redact
from journal.team import folder, markdown
from journal.team.markdown import BODY, Value
from journal.util import refs, times

# What can be shared, as files and folders name it, with the kind of its record.
KINDS: dict[str, model.Kind] = {
    "decision": "event",
    "failure": "event",
    "lesson": "lesson",
    "rule": "rule",
    "fact": "fact",
    "todo": "todo",
}
# The details that a file sets. A record's others stay on this machine.
DETAILS = ("files", *rules.GUARD, "after", "until")
_SLUG_LENGTH = 48
# The fields of a guard. The singular is how the options of `journal rule add` spell them.
_GUARD_FIELDS = ("commands", "command", "paths", "path", "requires")
# What else people and other tools call them.
_MEANT_TO_GUARD = ("cmd", "glob", "file", "folder", "pattern", "guard", "block", "deny", "applyto")


def path_for(record: Record) -> str:
    """Return the path of a new file: its first words for people, and its ref so that two branches never collide."""
    label = record.name or (record.title if record.kind == "todo" else record.text)
    words = "-".join(re.findall(r"[a-z0-9]+", label[:200].lower()))
    slug = words if len(words) <= _SLUG_LENGTH else words[:_SLUG_LENGTH].rpartition("-")[0]
    return f"{folder.NAME}/{record.type or record.kind}s/{'-'.join(filter(None, (slug, record.ref)))}.md"


def fields_of(record: Record) -> dict[str, Value]:
    """Return all that a record's file says. Its session, claim, trust and paths outside the project are left out."""
    details = record.details
    return {
        "id": details.get("shared_id", record.ref),
        "kind": record.type or record.kind,
        "key": record.name or "",
        "when" if record.kind == "lesson" else "title": record.title,
        "status": "" if record.status == "active" else record.status or "",
        "replaced_by": record.successor or "",
        "priority": "" if record.priority is None else str(record.priority),
        "after": record.blockers,
        "until": details.get("until", ""),
        **{key: list(details.get(key, ())) for key in rules.GUARD},
        "files": [path for path in record.files if not os.path.isabs(path) and not path.startswith(("~", "../"))],
        "tags": list(record.tags),
        "author": record.author or "",
        "date": times.iso(record.created - record.created % times.SECOND),
        BODY: record.text,
    }


def record_of(ctx: Context, path: str, fields: Mapping[str, Value]) -> Record:
    """Return a draft of the project's record that a file describes, whose ref is the file's id.

    Its `created` is 0 if the file has no date. Raises a JournalError that says what is wrong.
    """

    def clean(text: str) -> str:
        return redact(text)[0] if ctx.settings.redact else text

    def one(key: str) -> str:
        value = fields.get(key, "")
        if isinstance(value, list) and len(value) > 1:
            raise InvalidArgument(f"'{key}' takes one value, not a list")
        return clean("".join(value))

    def many(key: str) -> list[str]:
        items = list(store.clean_tags(map(clean, markdown.items(fields.get(key, [])))))
        limits.check(f"'{key}'", len(items), limits.LIST_ITEMS, "items")
        limits.check(f"an item of '{key}'", max(map(len, items), default=0), limits.PATH)
        return items

    name = (one("kind") or one("type") or path.split("/")[1]).lower().removesuffix("s")
    if name not in KINDS:
        raise InvalidArgument(f"it needs a 'kind', or a folder named for one: {', '.join(KINDS)}")
    kind, text, title = KINDS[name], one(BODY), ""
    status = one("status").lower().replace("-", "_").replace(" ", "_")
    draft = Record(kind, ctx.project, ctx.project, type=name if kind == "event" else None, author=one("author") or None)
    details: dict[str, object] = {}
    if kind == "todo":
        if not (title := one("title")):
            title, _, text = (part.strip() for part in text.lstrip("# ").partition("\n"))
        priority = one("priority") or str(todos.DEFAULT_PRIORITY)
        if not re.fullmatch(r"[0-9]{1,3}", priority):
            raise InvalidArgument(f"'priority' must be from 0 to 100, not {short_repr(priority)}")
        draft, status = draft._replace(priority=int(priority)), {"": "pending", "done": "completed"}.get(status, status)
        until = one("until").lower()
        if until not in ("", todos.SOMEDAY):
            until = todos.until_at(times.parse(one("until"), "until"))
        details = {"after": [id_for(kind, ref) for ref in many("after")], "until": until or None}
    elif kind == "fact":
        key = one("key") or os.path.basename(path)[: -len(".md")]
        draft = draft._replace(name=key, namespace=model.DEFAULT_NAMESPACE)
    else:
        if successor := one("replaced_by"):
            draft = draft._replace(successor=id_for(kind, successor))
        status = status or ("superseded" if successor else "active")
        title, text = (one("when"), text) if kind == "lesson" else ("", "\n\n".join(filter(None, (one("title"), text))))
        if kind == "rule":
            limits.check("a rule", len(text), limits.RULE)
            _refuse_lost_guard(fields)
            commands, paths = many("commands") + many("command"), many("paths") + many("path")
            details = {**rules.checked_guard(ctx, commands, paths, many("requires"))}
        else:
            details = {"files": many("files")}
    if not (title if kind == "todo" else text):
        raise InvalidArgument("it has no text")
    allowed = [one for one in model.STATUSES.get(kind, ()) if one != "proposed"]
    if allowed and status not in allowed:
        raise InvalidArgument(f"'status' must be one of {', '.join(allowed)}, not {short_repr(status)}")
    draft = draft._replace(
        ref=id_for(kind, one("id") or path),
        text=text,
        title=title,
        status=status if model.is_status(status, kind) else None,
        tags=tuple(many("tags")),
        created=min(times.parse(one("date"), "date"), ctx.clock.now()) if one("date") else 0,
        details=model.with_details(draft, **details),
    )
    store.validate(draft)
    return draft


def _refuse_lost_guard(fields: Mapping[str, Value]) -> None:
    """Raise for a rule's file that seems meant to guard something that it would not."""
    for key, value in fields.items():
        if key == BODY:
            if len(fields) == 1 and re.match(rf"(?:-+\s+)?(?:\w+:.*\n)*(?:{'|'.join(_GUARD_FIELDS)}):", str(value)):
                raise InvalidArgument("its header must stand between two lines of three dashes")
        elif key in _GUARD_FIELDS:
            if isinstance(value, str) and value.count("[") > value.count("]") and value.startswith("["):
                raise InvalidArgument(f"the list in '{key}' has no closing bracket")
        elif value and _is_like_a_guard_field(key):
            raise InvalidArgument(
                f"a rule has no field {short_repr(key)}; it guards 'commands' and 'paths', and has 'requires'"
            )


@cache
def _is_like_a_guard_field(key: str) -> bool:
    from difflib import get_close_matches

    words = [word.removesuffix("s") for word in key.split("_")]
    is_named = any(word in _MEANT_TO_GUARD or word in _GUARD_FIELDS for word in words)
    return is_named or bool(get_close_matches(key, _GUARD_FIELDS, cutoff=0.76))


def id_for(kind: str, given: str) -> str:
    """Return the text if it is a ref of that kind, and otherwise a ref that every machine makes of it alike."""
    return given if refs.is_whole(given) and given[0] == kind[0] else f"{kind[0]}-{refs.derived_id('shared', given)}"
