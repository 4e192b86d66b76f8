"""What an import did."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from journal.errors import JournalError
from journal.records.model import KINDS


class Renumbered(NamedTuple):
    """A todo or an event whose integer id was taken."""

    kind: str
    old: int
    new: int
    ref: str


class Report:
    def __init__(self, *, dry_run: bool = False) -> None:
        self.format = ""
        self.dry_run = dry_run
        # New records, by kind.
        self.added: Counter[str] = Counter()
        # Records that the journal had, and that gained a version or an outcome.
        self.updated = 0
        # Records that the journal has already or has purged, and those that the source marks as deleted.
        self.skipped = 0
        # Records that were added or changed from another tool's store, and that look like they hold a credential.
        self.credentials = 0
        self.renumbered: list[Renumbered] = []
        # One for each adjustment to a record that was taken.
        self.warnings: list[str] = []
        # One for each record or line that could not be taken.
        self.errors: list[str] = []

    @contextmanager
    def attempt(self, where: str) -> Iterator[None]:
        """Note an error in reading one record, so that it ends only the block."""
        try:
            yield
        except JournalError as error:
            self.errors.append(f"{where}: {error}")

    def as_json(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "dry_run": self.dry_run,
            "added": {kind: self.added[kind] for kind in KINDS if self.added[kind]},
            "updated": self.updated,
            "skipped": self.skipped,
            "credentials": self.credentials,
            "renumbered": [entry._asdict() for entry in self.renumbered],
            "warnings": list(self.warnings),
            "errors": list(self.errors),
        }
