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
    from journal.storage.database import Database

_MAX_LINE = 100_000
_MAX_TOUCHED = 20


class ToolUse:
    """A tool call, taken apart. Paths are absolute."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call._replace(command=call.command[:_MAX_LINE])

    @cached_property
    def commands(self) -> list[list[str]]:
        from journal.text import invocations

        return list(invocations.of_line(self._call.command))

    @cached_property
    def edited(self) -> list[str]:
        """The files that it changes, as far as the call shows."""
        if not self._call.command:
            return self._absolute(self._call.edits)
        from journal.text import shell_files

        return self._absolute(shell_files.written(self._call.command, ""))

    @cached_property
    def touched(self) -> list[str]:
        """The files that it changed or read, once it has run."""
        read = list(self._call.reads)
        if self._call.command:
            from journal.text import shell_files

            read = shell_files.read(self._call.command, "")
        return list(dict.fromkeys(filter(os.path.isfile, self.edited + self._absolute(read))))[:_MAX_TOUCHED]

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
        if on_paths := [rule for rule in rules if "paths" in rule]:
            from journal.text.guards import guarded_path

            if any(guarded_path(rule, self.touched if has_run else self.edited, None) for rule in on_paths):
                return True
        if has_run or not self._call.command or not any("commands" in rule for rule in rules):
            return False
        from journal.text.guards import guarded_command

        return any(guarded_command(rule, self.commands) for rule in rules)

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
