"""Reads one line of an export. People edit exports and git merges them, so nothing in a line is taken on trust."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from journal import git, limits
from journal.errors import InvalidArgument, short_repr, suggestion
from journal.records import model, rules, store, todos, trust
from journal.records.model import Record
from journal.util import jsonio, refs, times
from journal.util.jsonio import Json


class ProjectLine(NamedTuple):
    uids: list[str]
    urls: list[str]
    first_commits: list[str]
    name: str
    named: int
    thresholds: tuple[int, float, float] | None  # when they were set, high, low


class RecordLine(NamedTuple):
    """A record, or with no project an earlier version of one. The record's own `project` is a placeholder."""

    record: Record
    project: str | None
    aliases: list[str]
    parents: tuple[str, ...]


class TextLine(NamedTuple):
    ref: str
    text: str


class TombstoneLine(NamedTuple):
    ref: str
    project: str
    at: int


class OutcomeLine(NamedTuple):
    ref: str
    uid: str
    at: int
    result: str
    advice: int


Line = ProjectLine | RecordLine | TextLine | TombstoneLine | OutcomeLine


class _Shape(NamedTuple):
    wording: str
    fits: Callable[[Any], object]


def _list_of(item: _Shape) -> _Shape:
    return _Shape(f"a list, each item {item.wording}", lambda value: type(value) is list and all(map(item.fits, value)))


def _one_of(*choices: str) -> _Shape:
    return _Shape(" or ".join(choices), lambda value: value in choices)


def _integer(limit: int) -> _Shape:
    return _Shape(f"an integer from 0 to {limit:,}", lambda value: type(value) is int and 0 <= value <= limit)


_STRING = _Shape("a string", lambda value: type(value) is str)
_NAME = _Shape(
    f"a string of 1 to {limits.NAME} characters",
    lambda value: type(value) is str and value.strip() and len(value) <= limits.NAME,
)
_LOCATOR = _Shape("a string that is not empty", lambda value: type(value) is str and 0 < len(value) <= limits.PATH)
_REF = _Shape("a whole ref", lambda value: type(value) is str and refs.is_whole(value))
_COMMIT = _Shape("the whole hash of a commit", lambda value: type(value) is str and git.is_hash(value))
_FLAG = _Shape("true or false", lambda value: type(value) is bool)
_SHARE = _Shape("a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1)
_OBJECT = _Shape("an object", lambda value: type(value) is dict)
_LABELS = _Shape("an object of strings", lambda value: type(value) is dict and all(map(_STRING.fits, value.values())))

_CONTENT = {
    "parents": _list_of(_NAME),
    **dict.fromkeys(("namespace", "name", "title", "text", "status", "type", "session", "author"), _STRING),
    "priority": _integer(100),
    "successor": _REF,
    "forgotten": _FLAG,
    "automatic": _FLAG,
    "tags": _list_of(_STRING),
    "details": _OBJECT,
    "scope": _one_of("project", "global"),
}
_WHOLE_SECOND = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z"
# Details that the journal itself acts on. Others are carried as they are.
_DETAILS = {
    **dict.fromkeys(("files", "absent", "evidence", "merged_from"), _list_of(_STRING)),
    **dict.fromkeys(("reason", "source", "shared_file"), _STRING),
    **dict.fromkeys(("after", "reinstated"), _list_of(_REF)),
    "shared_id": _REF,
    "until": _Shape(
        f"a time such as 2026-01-05T09:00:00Z, or {todos.SOMEDAY}",
        lambda value: type(value) is str and re.fullmatch(rf"{todos.SOMEDAY}|{_WHOLE_SECOND}", value),
    ),
    **dict.fromkeys(("fingerprints", "names", "git"), _LABELS),
    "set_score": _SHARE,
}
_BODY_DETAILS = {"body": _NAME, "size": _integer(limits.DOCUMENT), "bytes": _integer(limits.DOCUMENT_BYTES)}
# For each kind of line, the keys that it must have and those that it may have.
_KEYS: dict[str, tuple[dict[str, _Shape], dict[str, _Shape]]] = {
    "project": (
        {"id": _NAME, "name": _NAME, "named": _STRING},
        {"aliases": _list_of(_NAME), "urls": _list_of(_LOCATOR), "high": _SHARE, "low": _SHARE, "tuned": _STRING}
        | {"first_commits": _list_of(_COMMIT)},
    ),
    "tombstone": ({"ref": _REF, "project": _NAME, "at": _STRING}, {}),
    **dict.fromkeys(
        model.KINDS,
        (
            {"ref": _REF, "project": _NAME, "created": _STRING},
            {"updated": _STRING, "version": _NAME, "active": _STRING, "aliases": _list_of(_STRING), **_CONTENT},
        ),
    ),
    "version": ({"ref": _REF, "updated": _STRING, "version": _NAME}, _CONTENT),
    "text": ({"ref": _REF, "text": _STRING}, {}),
    "outcome": (
        {"ref": _REF, "id": _NAME, "at": _STRING, "advice": _integer(2**32 - 1)} | {"result": _one_of(*trust.RESULTS)},
        {},
    ),
}
_KIND_BY_LETTER = {kind[0]: kind for kind in model.KINDS}
_SOME_PROJECT = -1
# Each later edit needs a later time than this one, and there are no dates past the year 9999.
_LAST_YEAR = re.compile(r"\s*9999")


def read(value: Any) -> Line:
    """Return one line of an export, checked and typed. Raises InvalidArgument or TooLarge, naming what is wrong."""
    if type(value) is not dict:
        raise InvalidArgument(f"a line of an export is an object, not {short_repr(value)}")
    kind = value.get("kind")
    if type(kind) is not str or kind not in _KEYS:
        raise InvalidArgument(f"'kind' must be one of {', '.join(_KEYS)}, not {short_repr(kind)}")
    _check_keys(value, kind)
    if not jsonio.is_encodable(jsonio.compact(value)):
        raise InvalidArgument("it has a lone surrogate, which is not text")
    if kind == "project":
        return _project(value)
    if kind == "tombstone":
        return TombstoneLine(value["ref"], value["project"], _time(value, "at"))
    if kind == "text":
        return TextLine(value["ref"], value["text"])
    if kind == "outcome":
        return OutcomeLine(value["ref"], value["id"], _time(value, "at"), value["result"], value["advice"])
    return _record(value)


def _check_keys(line: Json, kind: str) -> None:
    required, optional = _KEYS[kind]
    for key, value in line.items():
        shape = required.get(key) or optional.get(key)
        if shape is not None:
            _check(key, value, shape)
        elif key != "kind":
            raise InvalidArgument(
                f"a {kind} line has no key {short_repr(key)}.{suggestion(key, [*required, *optional])}"
            )
    for key in required:
        if key not in line:
            raise InvalidArgument(f"a {kind} line needs '{key}'")


def _check(key: str, value: Any, shape: _Shape) -> None:
    if not shape.fits(value):
        raise InvalidArgument(f"'{key}' must be {shape.wording}, not {short_repr(value)}")


def _time(line: Json, key: str) -> int:
    return times.parse(line[key], key)


def _edit_time(line: Json, key: str) -> int:
    if _LAST_YEAR.match(line[key]):
        raise InvalidArgument(f"'{key}' must be before the year 9999")
    return _time(line, key)


def _project(line: Json) -> ProjectLine:
    thresholds = None
    if given := {"high", "low", "tuned"} & line.keys():
        if len(given) < 3 or line["low"] >= line["high"]:
            raise InvalidArgument("'high', 'low' and 'tuned' go together, with 'low' below 'high'")
        thresholds = (_edit_time(line, "tuned"), line["high"], line["low"])
    uids = [line["id"], *line.get("aliases", ())]
    urls, commits = line.get("urls", []), line.get("first_commits", [])
    return ProjectLine(uids, urls, commits, line["name"], _edit_time(line, "named"), thresholds)


def _record(line: Json) -> RecordLine:
    kind = _KIND_BY_LETTER[line["ref"][0]]
    if line["kind"] not in (kind, "version"):
        raise InvalidArgument(f"the ref of a {line['kind']} starts with {line['kind'][0]}-, and this is {line['ref']}")
    updated = _edit_time(line, "updated" if "updated" in line else "created")
    identity = Record(
        kind,
        _SOME_PROJECT,
        _SOME_PROJECT,
        ref=line["ref"],
        version=line.get("version"),
        created=_time(line, "created") if "created" in line else updated,
        updated=updated,
        at=_time(line, "active") if "active" in line else updated,
    )
    record = model.with_content(identity, line)
    record = record._replace(forgotten=int(record.forgotten), automatic=int(record.automatic))
    store.validate(record)
    _check_fit_for_kind(record)
    return RecordLine(record, line.get("project"), line.get("aliases", []), tuple(line.get("parents", ())))


def _check_fit_for_kind(record: Record) -> None:
    kind, details = record.kind, record.details
    if kind in model.NAMED_KINDS and record.name is None:
        raise InvalidArgument(f"a {kind} needs 'name'")
    if kind in model.NAMELESS_KINDS and record.name is not None:
        raise InvalidArgument(f"a {kind} has no 'name'")
    if kind == "event" and record.type is None:
        raise InvalidArgument("an event needs 'type'")
    if record.successor is not None and record.successor[0] != kind[0]:
        raise InvalidArgument(f"the 'successor' of {record.ref} must be another {kind}, not {record.successor}")
    for key in details.keys() & _DETAILS.keys():
        _check(f"details.{key}", details[key], _DETAILS[key])
    for key in details.keys() & {*rules.GUARD, "evidence"} if kind == "rule" else ():
        _check(f"details.{key}", details[key], _list_of(_NAME))
    if record.blockers and {kind[0], *(ref[0] for ref in record.blockers)} != {"t"}:
        raise InvalidArgument("only a todo has 'details.after', and it lists todos")
    if "body" in details:
        if kind != "document" or record.text:
            raise InvalidArgument("only a document has 'details.body', and then it has no 'text' of its own")
        for key, shape in _BODY_DETAILS.items():
            _check(f"details.{key}", details.get(key), shape)
