"""What a format's reader provides, and what it is given.

A reader's `take` says how its content is stored. Most make drafts and pass them to `ingest.store_drafts`;
a format with rules of its own, such as an export, streams into its own writer.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Protocol

from journal.context import Context, Progress
from journal.importers.json_source import Values
from journal.importers.sqlite_source import Tables
from journal.sync.report import Report
from journal.util.jsonio import Json


class Job(NamedTuple):
    """The import of one file."""

    ctx: Context
    # "-" for standard input.
    path: str
    # When the file last changed, or now if that is unknown.
    modified: int
    # The name of the current project.
    project: str
    report: Report
    progress: Progress | None
    # Steps that run when every file of this import is stored, for what one file says about another's records.
    afterwards: list[Callable[[], None]]
    # Whether credentials are taken out of what is stored.
    masks: bool


class Reader(Protocol):
    """What every format says of itself. Subclass `JsonReader` or `DatabaseReader`."""

    # The format's name in a report.
    name: str
    # Its name in a sentence that lists the formats.
    label: str
    # Glob patterns for its files, relative to a folder that a user would import.
    patterns: tuple[str, ...] = ()
    # Why a model's tool may not import it, as the words that follow the file's path. Empty if it may.
    tool_refusal: str = ""
    # True if a stand-in tool must give its text back, so that credentials stay in what is stored.
    keeps_text: bool = False

    def companions(self, path: str) -> list[str]:
        """Return the other files to import with this one, if it is the main file of a store."""
        return []

    def alternatives(self, path: str) -> list[str]:
        """Return the paths to import in place of one that does not exist, if it is a known mistake."""
        return []


class JsonReader(Reader, Protocol):
    """Reads JSON Lines, or one JSON document."""

    @abstractmethod
    def recognises(self, value: Json, path: str) -> bool:
        """True if this object, from near the start of the file, shows the format."""

    @abstractmethod
    def take(self, values: Values, job: Job) -> None:
        """Store the file's values. A bad one goes into the job's report, and the rest go on."""


class DatabaseReader(Reader, Protocol):
    """Reads a SQLite database."""

    @abstractmethod
    def recognises(self, tables: Tables) -> bool:
        """True if these tables show the format."""

    @abstractmethod
    def take(self, tables: Tables, job: Job) -> None:
        """Store the tables' rows. A bad one goes into the job's report, and the rest go on."""
