"""The commands and files of a tool call, and a first look at whether the journal can have anything on them.

This runs before and after most tool calls, and usually finds nothing, so it loads as little as it can.
"""

import os
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING

from journal import limits
from journal.hosts.events import ToolCall

if TYPE_CHECKING:
    from journal.git import Checkout
    from journal.shell.guards import Change
    from journal.storage.database import Database

_MAX_WRITTEN = 200
_MAX_LINE = 100_000
_MAX_TOUCHED = 20


class ToolUse:
    """A tool call, taken apart. Paths are absolute."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call._replace(command=call.command[:_MAX_LINE])

    @property
    def line(self) -> str:
        return self._call.command

    def changes(self, checkout: "Checkout") -> "list[Change]":
        """Return what it changes, as far as the call shows, seen from a worktree of the repository."""
        from journal.shell.guards import Change

        found = []
        for written, is_tree in self._written:
            for path in self._absolute([written]):
                holds_all = is_tree and checkout.root.startswith(os.path.join(path, ""))
                found.append(Change("." if holds_all else checkout.place_of(path)[1], path, is_tree))
        return found

    @cached_property
    def touched(self) -> list[str]:
        """The files that it changed or read, once it has run."""
        read = list(self._call.reads)
        if self.line:
            from journal.shell import calls, effects

            read = [path for call in calls.of_line(self.line) for path in effects.reads(call)]
        paths = self._absolute([*(path for path, _ in self._written), *read])
        return list(filter(os.path.isfile, paths))[:_MAX_TOUCHED]

    @cached_property
    def _written(self) -> list[tuple[str, bool]]:
        """The paths that it changes, each with whether all below it changes too."""
        if not self.line:
            return [(path, False) for path in self._call.edits]
        from journal.shell import calls, effects

        real = (call for call in calls.of_line(self.line) if not effects.previews(call))
        return [
            (path, path in trees)
            for call in real
            for trees in [effects.writes_below(call)]
            for path in effects.writes(call)
        ][:_MAX_WRITTEN]

    def may_matter(self, database: str, *, has_run: bool) -> bool:
        """As `may_matter_in`, for a journal that is not open yet."""
        if not os.path.exists(database) or (has_run and not self.touched):
            return False
        from journal.storage.database import Database

        with closing(Database(database, synchronous="full", wait_seconds=0, read_only=True)) as db, db.read():
            return self.may_matter_in(db, has_run=has_run)

    def may_matter_in(self, db: "Database", *, has_run: bool) -> bool:
        """False if no project has a guard for the call or, once it has run, anything on its files."""
        from journal.storage import glance

        if has_run and any(glance.may_have_notes_on(db, path) for path in self.touched):
            return True
        if not has_run and (self._call.command or self._call.edits) and self._has_unseen_files(db):
            return True
        rules = glance.guards(db)
        if not rules:
            return False
        from journal.shell.guards import Change, guards_command, guards_path

        # Which folder is the project's top is not known yet, so it may be any.
        paths = self.touched if has_run else self._absolute(path for path, _ in self._written)
        is_tree = not has_run and any(is_tree for _, is_tree in self._written)
        ends = [
            Change("/".join(path.split(os.sep)[depth:]), path)
            for path in paths
            for depth in range(1, path.count(os.sep) + 1)
        ]
        return any(
            ("paths" in rule and (is_tree or guards_path(rule, ends)))
            or (not has_run and guards_command(rule, self.line))
            for rule in rules
        )

    def _has_unseen_files(self, db: "Database") -> bool:
        """True if the worktree's shared files are not those that were last taken, and so may hold another guard."""
        from journal import git
        from journal.storage import glance
        from journal.team import folder

        listing = folder.listing(root := git.locate(self._call.folder).root)
        return bool(listing) and not glance.has_followed(db, folder.stamp(root, listing))

    def _absolute(self, paths: Iterable[str]) -> list[str]:
        """Return each path as it is named and, if that differs, where its links lead."""
        folder = os.path.realpath(self._call.folder)
        usable = (os.path.expanduser(path) for path in paths if "\0" not in path and len(path) <= limits.PATH)
        named = (os.path.normpath(os.path.join(folder, path)) for path in usable)
        return list(dict.fromkeys(form for path in named for form in (path, os.path.realpath(path))))
