"""What a format's reader works with: a source's row, and the draft that it makes of one."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from journal.errors import InvalidArgument, JournalError, short_repr
from journal.records import model
from journal.records.model import Kind, Record
from journal.sync.report import Report
from journal.util import jsonio, times

_LATEST_TIME = 253_370_764_799 * times.SECOND  # the end of the year 9998, which leaves room for later edits


class Fields:
    """One row or object of a source. Its values come out as the type asked for, whatever was stored."""

    def __init__(self, where: str, values: Any, adjustments: list[str] | None = None) -> None:
        self.where = where
        self.adjustments = [] if adjustments is None else adjustments
        self._values = values

    @property
    def values(self) -> dict[str, Any]:
        if not isinstance(self._values, dict):
            raise InvalidArgument(f"expected an object, found {short_repr(self._values)}")
        return self._values

    def get(self, *keys: str) -> Any:
        """Return the value of the first of these keys that has one."""
        for key in keys:
            if (value := self.values.get(key)) is not None:
                return value
        return None

    def text(self, *keys: str) -> str:
        return self.as_text(self.get(*keys))

    def required(self, *keys: str) -> str:
        if self.get(*keys) is None:
            raise InvalidArgument(f"it has no '{keys[0]}'")
        return self.text(*keys)

    def as_text(self, value: object) -> str:
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        text = "" if value is None else value if isinstance(value, str) else jsonio.compact(value)
        if not jsonio.is_encodable(text):
            self.adjustments.append("what was not valid Unicode became U+FFFD")
        return jsonio.encodable(text)

    def number(self, key: str) -> float | None:
        value = self.get(key)
        try:
            return None if value is None else max(-1e18, min(1e18, float(json.loads(self.as_text(value)))))
        except (ValueError, TypeError, OverflowError, RecursionError):
            self.adjustments.append(f"the {key} {short_repr(value)} is no number, and was left out")
            return None

    def time(self, *keys: str) -> int:
        """Return a time given as ISO 8601 text or as milliseconds since 1970, or 0 where the source has none."""
        value = self.get(*keys)
        if value in (None, ""):
            return 0
        try:
            at = int(value * times.MILLISECOND) if isinstance(value, int | float) else times.parse(str(value), keys[0])
        except (InvalidArgument, OverflowError):
            at = -1
        if 0 <= at <= _LATEST_TIME:
            return at
        self.adjustments.append(f"the {keys[0]} {short_repr(value)} is no usable time, and was left out")
        return 0

    def items(self, key: str) -> list[Any]:
        """Return a list, which a database keeps as JSON text. A lone value is a list of one."""
        value = self.get(key)
        if isinstance(value, str) and value.lstrip().startswith("["):
            try:
                value = jsonio.parse(value)
            except JournalError:
                self.adjustments.append(f"the {key} are not a JSON list, and were taken as one")
        return value if isinstance(value, list) else [] if value in (None, "") else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(self.as_text(item) for item in self.items(key))

    def part(self, values: object) -> "Fields":
        """Return the fields of an object inside this one."""
        return Fields(self.where, values, self.adjustments)


class Outcome(NamedTuple):
    uid: str
    result: str
    at: int


class Waits(NamedTuple):
    """What keeps a todo from being ready: the source's ids of its blockers, and a value for details["until"]."""

    after: tuple[str, ...] = ()
    until: str | None = None


class Draft(NamedTuple):
    """A record as its source has it. `normalize` makes it fit the model, and `ingest` stores it."""

    fields: Fields
    # What tells it from every other record of its kind, in this store and any other, and stays when it is edited.
    identity: tuple[object, ...]
    record: Record
    # A name, or "" for the current project.
    project: str = ""
    scope: str = "project"
    compress: bool | None = None
    # Its own string id, and those of the records that it waits for and that replaced it.
    source_id: str = ""
    after: tuple[str, ...] = ()
    successor: str = ""
    # Replaces `after` where the answer depends on other records. It is called once the whole source is read, and
    # is no part of the version, so a todo follows those records even if it has not changed itself.
    waits: Callable[[], Waits] | None = None
    outcomes: tuple[Outcome, ...] = ()
    # Set where a project has only one such store, so that the identity needs no second look.
    sole_store: bool = False
    # Set for the trace of a deleted record, which only hides what an earlier import brought.
    deleted: bool = False
    # The kind that an earlier import may have given the same record.
    former_kind: Kind | None = None


def record(kind: model.Kind, *, details: Mapping[str, Any] = model.NO_DETAILS, **fields: Any) -> Record:
    """Return a record with no project yet. Details that are None or empty are left out."""
    kept = {key: value for key, value in details.items() if value not in (None, "", [])}
    return Record(kind, 0, 0, details=kept, **fields)


def each(rows: Iterable[Fields], draft: Callable[[Fields], Draft], report: Report) -> Iterator[Draft]:
    """Yield the draft of each row. A row that cannot give one is reported, and the rest go on."""
    for row in rows:
        with report.attempt(row.where):
            yield draft(row)
