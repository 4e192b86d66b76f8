"""What every operation works with: the file, the time, and whose project it is."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from journal import git, settings
from journal.errors import InvalidArgument
from journal.records import projects
from journal.storage.database import Counters, Database
from journal.storage.fts import Index
from journal.util import refs, times

# What a long operation tells (done, total) now and then. A total of 0 is unknown.
Progress = Callable[[int, int], None]
# The key in the transaction's memo of the session last entered. Whatever changes a session drops it.
ENTERED = "entered"


class Context:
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
    ) -> None:
        self.settings = settings.from_environment()
        self.db = Database(
            settings.database_path(path),
            synchronous=self.settings.synchronous,
            wait_seconds=self.settings.wait_seconds if wait_seconds is None else wait_seconds,
            read_only=read_only,
        )
        if (clock is not None or seed is not None) and self.db.path != settings.MEMORY:
            raise InvalidArgument("'clock' and 'seed' are allowed only with the database ':memory:'")
        self.clock = times.Clock(None if clock is None else times.parse(clock, "clock"))
        self.ids = refs.Ids(seed)
        self.counters = Counters(self.db)
        self.index = Index(self.db, self.counters)
        self.given_project = settings.project_name(project)
        self._folder = folder
        # The session that this process last named, by project.
        self.named_sessions: dict[int, str] = {}
        # Showings that could not be noted without waiting: (session, lesson's ref) by the project as it was given.
        self.unsaved_showings: dict[str | None, set[tuple[str, str]]] = {}
        # Set where a model chooses the paths: files are then read only inside the project folder.
        self.confined = False

    @cached_property
    def folder(self) -> str:
        """Where the agent works, which may lie deep in its checkout."""
        return os.path.realpath(self._folder or settings.host_folder())

    def base_of(self, path: str) -> str:
        """The folder that a relative path starts from: the agent's if the file is there, else the checkout's root."""
        nested = self.folder != self.checkout.root and not self.clock.fixed
        return self.folder if nested and os.path.lexists(os.path.join(self.folder, path)) else self.checkout.root

    @cached_property
    def checkout(self) -> git.Checkout:
        found = git.locate(self.folder)
        # A repeatable run must not depend on the state of the repository that it happens to start in.
        return git.Checkout(found.root, found.root) if self.clock.fixed else found

    @property
    def project(self) -> int:
        """The current project's id. A write creates it; to a read, an unknown project is simply empty."""
        key = ("project", self.given_project)
        project: int | None = self.db.memo.get(key)
        if project is None:
            if self.given_project is not None:
                project = projects.by_name(self.db, self.given_project, self.ids, self.clock)
            else:
                project = projects.by_checkout(self.db, self.checkout, self.ids, self.clock)
            self.db.memo[key] = project
        return project

    @property
    def project_name(self) -> str:
        known = projects.name_of(self.db, self.project)
        return known or self.given_project or projects.default_name(self.checkout)

    @contextmanager
    def in_project(self, name: str | None) -> Iterator[None]:
        """Makes a named project current for a while. Only inside a transaction, which keeps other threads out."""
        usual = self.given_project
        self.given_project = name or usual
        try:
            yield
        finally:
            self.given_project = usual

    def close(self) -> None:
        self.db.close()
