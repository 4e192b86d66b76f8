"""Finds the records that are about a file or a folder: those that list it, and written ones whose text names it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from journal.context import Context
from journal.git.history import Git
from journal.records import filters, listing, model
from journal.records.filters import Filter
from journal.records.model import Record
from journal.shell.guards import Change, guards_path
from journal.storage import glance
from journal.text.code_references import mentioned_paths, without_line

# How closely a record is about a path.
LISTED, NAMED, IN_FOLDER = 3, 2, 1
_GIT_SECONDS = 0.5
_MAX_TEXT = 50_000


class Subject:
    """A file or a folder. Its path has forward slashes, and is relative to the worktree if it lies inside."""

    def __init__(self, ctx: Context, path: str) -> None:
        self._ctx, self.path = ctx, path.rstrip("/")

    def records(self, filter_: Filter) -> Iterator[Record]:
        """Yield the records about it, of the filter's one kind, in the order of a list."""
        if filter_.kinds[0] != "rule":
            filter_ = filter_.where(glance.MAY_CITE, *glance.path_parameters(self.path))
        return (record for record in listing.every(self._ctx, filter_, batch=50) if self.closeness(record))

    def guards(self, rules: list[Record]) -> list[Record]:
        """Return those of the rules whose paths take it in."""
        return [rule for rule in rules if self.closeness(rule) == LISTED]

    def notes(self) -> list[Record]:
        """Return the decisions, failures and lessons about it that stand: the closest first, and then the newest."""
        ctx = self._ctx
        # A global lesson from another project means that project's files.
        own = Filter(filters.homes(ctx), statuses=("active",), project=ctx.project)
        found = [
            *self.records(own._replace(kinds=("event",), types=("decision", "failure"))),
            *self.records(own._replace(kinds=("lesson",))),
        ]
        return sorted(found, key=lambda record: (self.closeness(record), record.at), reverse=True)

    def closeness(self, record: Record) -> int:
        """Return LISTED, NAMED, IN_FOLDER where the record lists a folder above it, or else 0."""
        root = self._ctx.checkout.root
        if record.kind == "rule" and guards_path(record.details, [Change(self.path, os.path.join(root, self.path))]):
            return LISTED
        listed = [without_line(path).rstrip("/") for path in record.files]
        if any(self._is_or_holds(path) for path in listed):
            return LISTED
        if not record.automatic and record.kind != "document":
            named = [path.rstrip("/") for path in mentioned_paths(f"{record.title} {record.text[:_MAX_TEXT]}")]
            if any(self._is_meant_by(path.replace("\\", "/")) for path in listed + named):
                return NAMED
        return IN_FOLDER if any(self.path.startswith(f"{path}/") for path in listed) else 0

    def _is_or_holds(self, path: str) -> bool:
        return f"{path}/".startswith(f"{self.path}/")

    def _is_meant_by(self, path: str) -> bool:
        """True for its own path, and for an end of that, such as the bare name, that no other file has."""
        path = path.removeprefix(f"{self._ctx.checkout.root}/").removeprefix("./")
        if not self.path.endswith(f"/{path}"):
            return self._is_or_holds(path)
        return not any(f"/{other}".endswith(f"/{path}") for other in self._namesakes)

    @cached_property
    def _namesakes(self) -> list[str]:
        """The other files that have its name."""
        checkout, name = self._ctx.checkout, self.path.rpartition("/")[2]
        found = [name] if os.path.lexists(os.path.join(checkout.root, name)) else []
        with suppress(OSError, LookupError):
            found += Git(checkout.root, _GIT_SECONDS).files_named(name) if checkout.git_dir else []
        return [path for path in found if path != self.path]


def newest_about(subjects: Sequence[Subject], filter_: Filter, limit: int | None) -> list[Record]:
    """Return the records of any kind that are about one of the subjects: written ones first, and then the newest."""
    lists = [filter_._replace(kinds=(kind,), bulk=False) for kind in filter_.kinds or model.KINDS]
    if filter_.bulk and "event" in (filter_.kinds or model.KINDS):
        # Of the records that come in bulk, only these two list files.
        captured = filter_._replace(kinds=("event",), automatic=True)
        lists += [captured._replace(types=(name,)) for name in ("exchange", "commit")]
    found = {one.id: one for subject in subjects for part in lists for one in islice(subject.records(part), limit)}
    return sorted(found.values(), key=lambda record: (not record.automatic, record.at, record.id), reverse=True)[:limit]
