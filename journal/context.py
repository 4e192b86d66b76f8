"""One client's view of a journal: its project, folder and current session, over a database that others may share."""

import os
from collections.abc import Callable
from functools import cached_property

from journal import git, hosts, limits, settings
from journal.conversations import tables
from journal.errors import Conflict, InvalidArgument
from journal.records import checkouts, projects
from journal.records.model import Record
from journal.storage.database import Counters, Database
from journal.storage.fts import Index
from journal.util import refs, times

# Called by a long operation now and then with (done, total). A total of 0 is unknown.
Progress = Callable[[int, int], None]


class _ProjectIds(dict[str | git.Checkout, int]):
    """The projects that a transaction has looked up, by name or by checkout."""


class Context:
    """What every operation works with. The constructor opens a database; `for_client` and `for_project` share it.

    A `confined` client is a model: its files are read only inside the project folder, and records/boundaries.py holds.
    With `sharing`, the database, clock and ids are that context's, and the arguments that describe them are unused.
    """

    def __init__(
        self,
        path: "str | os.PathLike[str] | None" = None,
        *,
        project: str | None = None,
        folder: "str | os.PathLike[str] | None" = None,
        read_only: bool = False,
        clock: str | None = None,
        seed: int | None = None,
        wait_seconds: float | None = None,
        confined: bool = False,
        sharing: "Context | None" = None,
    ) -> None:
        if sharing is None:
            self.settings = settings.from_environment()
            self.db = Database(
                settings.database_path(path),
                synchronous=self.settings.synchronous,
                wait_seconds=self.settings.wait_seconds if wait_seconds is None else wait_seconds,
                read_only=read_only,
                derive=tables.rebuild,
            )
            if (clock is not None or seed is not None) and self.db.path != settings.MEMORY:
                raise InvalidArgument("'clock' and 'seed' are allowed only with the database ':memory:'")
            self.clock = times.Clock(None if clock is None else times.parse(clock, "clock"))
            self.ids = refs.Ids(seed)
            self.counters = Counters(self.db)
            self.index = Index(self.db, self.counters)
        else:
            self.settings, self.db, self.clock, self.ids = sharing.settings, sharing.db, sharing.clock, sharing.ids
            self.counters, self.index = sharing.counters, sharing.index
        self._owns_database = sharing is None
        self.given_project = settings.project_name(project)
        self.confined = confined
        # A dry run writes to a copy of the journal, and must leave the repository's shared files alone.
        self.is_dry_run: bool = sharing is not None and sharing.is_dry_run
        self._folder = folder
        # The host's conversation that this client acts for, where that is known.
        self.conversation: str | None = None
        # The session that this client last named or wrote to, by project.
        self._named_sessions: dict[int, str | None] = {}
        # The refs that a search of all projects has given this client, which it may then read.
        self.found_anywhere: set[str] = set()
        # Showings that could not be noted without waiting: (session, lesson's ref) by the context that showed them.
        self.unsaved_showings: dict[Context, set[tuple[str, str]]] = {}

    def for_client(
        self, *, project: str | None = None, folder: "str | os.PathLike[str] | None" = None, confined: bool = False
    ) -> "Context":
        """Return a context for another client of the same database, with a current session of its own."""
        return type(self)(project=project, folder=folder, confined=confined, sharing=self)

    def for_project(self, name: str | None) -> "Context":
        """Return this client's context in the named project, or this very one if no name is given."""
        if not name or name == self.given_project:
            return self
        derived = self.for_client(project=name, folder=self._folder, confined=self.confined)
        derived._named_sessions, derived.unsaved_showings = self._named_sessions, self.unsaved_showings
        derived.conversation = self.conversation
        return derived

    @cached_property
    def folder(self) -> str:
        """Where the agent works, which may lie deep in its checkout."""
        return os.path.realpath(self._folder or hosts.working_folder())

    def base_of(self, path: str) -> str:
        """Return where a relative path starts: the agent's folder if the file is there, else the checkout's root."""
        nested = self.folder != self.checkout.root and not self.clock.fixed
        return self.folder if nested and os.path.lexists(os.path.join(self.folder, path)) else self.checkout.root

    @cached_property
    def checkout(self) -> git.Checkout:
        found = git.locate(self.folder)
        # A repeatable run must not depend on the state of the repository that it happens to start in.
        return git.Checkout(found.root, found.root) if self.clock.fixed else found

    @cached_property
    def user_name(self) -> str | None:
        """Git's name for the person who works here, if it has one."""
        return None if self.clock.fixed else self.checkout.user_name()[: limits.NAME] or None

    @property
    def project(self) -> int:
        """The current project's id. A write creates it; to a read, an unknown project is simply empty."""
        known, key = self.db.state(_ProjectIds), self.given_project or self.checkout
        if key not in known:
            if isinstance(key, str):
                known[key] = checkouts.named(self.db, key, self.checkout, self.ids, self.clock)
            else:
                known[key] = checkouts.project_of(self.db, key, self.ids, self.clock)
        return known[key]

    @property
    def existing_project(self) -> int:
        """The current project's id, or UNKNOWN. Even in a write, it creates none."""
        if self.given_project:
            return projects.find(self.db, self.given_project) or projects.UNKNOWN
        return checkouts.find(self.db, self.checkout) or projects.UNKNOWN

    @property
    def project_name(self) -> str:
        known = projects.name_of(self.db, self.project)
        return known or self.given_project or projects.default_name(self.checkout)

    @property
    def is_home(self) -> bool:
        """True if this worktree holds the project. One that was named for a single call may lie anywhere."""
        if self.given_project in (None, settings.project_name(None)):
            return True
        return self.checkout.stored_path in projects.locators(self.db, self.project, "path")

    def write_back(self, old: Record, new: Record) -> None:
        """Carry a change of a shared record to its file, which only a `TeamContext` can."""
        raise Conflict(f"{new.ref} is shared, and its file cannot be changed from here")

    def if_someone_else(self, author: str | None) -> str | None:
        """Return the author's name, unless it is this user's."""
        return author if author and author != self.user_name else None

    def reload_projects(self) -> None:
        """Make `project` look its id up again, after this transaction has removed a project."""
        self.db.state(_ProjectIds).clear()

    @property
    def named_session(self) -> str | None:
        """The session that this client last named or wrote to in the current project."""
        return self._named_sessions.get(self.project)

    def name_session(self, name: str | None) -> None:
        """Set `named_session`. If the transaction fails, it goes back to what it was."""
        project, before = self.project, self.named_session
        if name != before:
            self._named_sessions[project] = name
            self.db.on_rollback(lambda: self._named_sessions.update({project: before}))

    def close(self) -> None:
        """Close the database, if this context opened it."""
        if self._owns_database:
            self.db.close()
