"""Turns what has changed into the files that a sync adds to the remote. Each is a small export."""

import os
import platform
import posixpath
import re
import time
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from journal.context import Context, Progress
from journal.git.mirror import File
from journal.records import credentials, projects, remote, store
from journal.records.model import Record
from journal.sync import export
from journal.util import files, jsonio, refs
from journal.util.jsonio import Json

FOLDER, SUFFIX = "machines/", ".jsonl"
# A file ends with the first record that takes it past this. Hosts refuse very large files.
FILE_BYTES = 4 << 20


class Outgoing(NamedTuple):
    """What a push sends."""

    written: dict[str, int]  # by kind
    captured: int
    purges: int
    projects: list[str]
    held: list[str]  # the refs of records that stay here, since they look like they hold a credential

    @property
    def total(self) -> int:
        return sum(self.written.values()) + self.captured + self.purges


def machine_name(ctx: Context) -> str:
    """Return the name of this machine's folder in the remote. A copy of the journal's file has another."""
    host = platform.node()
    label = re.sub(r"[^a-z0-9]+", "-", host.partition(".")[0].lower()).strip("-")[:30] or "machine"
    inode = (files.identity(ctx.db.path) or (0, 0))[1]
    return f"{label}-{refs.derived_id(host, os.path.realpath(ctx.db.path), inode)}"


def in_order(found: Iterable[File]) -> list[File]:
    """Return those of the remote's files that are exports. Names start with their time, so the oldest come first."""
    exports = (file for file in found if file.path.startswith(FOLDER) and file.path.endswith(SUFFIX))
    return sorted(exports, key=lambda file: posixpath.basename(file.path))


def project_entry(line: Json) -> list[tuple[str, str]]:
    """Return what `remote.add_project_lines` takes for a project's line, or nothing if that gives only its id."""
    if line == export.unnamed_project_line(line["id"]):
        return []
    return [(uid, jsonio.compact(line)) for uid in (line["id"], *line.get("aliases", ()))]


class Parcel:
    """The unsent changes of the `sent` projects, within one read.

    `allowed` are refs that go even if they seem to hold a credential. The purge of a record in another project goes
    only if the remote has had that project, or the record is among the `exposed`.
    """

    def __init__(
        self,
        ctx: Context,
        sent: Collection[int],
        allowed: Collection[str] = (),
        exposed: Collection[str] = (),
        progress: Progress | None = None,
    ) -> None:
        self._progress = progress
        self._ctx, self._sent, self._allowed, self._exposed = ctx, sent, allowed, exposed
        self._lines = {project.id: export.project_line(ctx, project) for project in projects.every(ctx.db)}
        self._known = set(remote.project_lines(ctx))
        uids = {uid for uid, _ in self._known}
        # A project is described only once a record of it goes, so that even its name may stay private.
        self._listed: set[int] = set()
        for project, line in self._lines.items():
            there = [uid for uid, _ in project_entry(line) if uid in uids]
            if there:
                self._listed.add(project)
            if project not in sent:
                self._lines[project] = export.unnamed_project_line(there[0] if there else line["id"])
        self.used: set[int] = set()  # the projects whose records go
        self.refs: list[str] = []  # of all that goes, or never has to
        self._purged_from: set[int] = set()
        self._written: Counter[str] = Counter()
        self._captured = self._purges = 0
        self._held: list[str] = []

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each new file. No other file can have its name."""
        folder = f"{FOLDER}{machine_name(self._ctx)}/{time.strftime('%Y-%m/%d', time.gmtime())}"
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        for number, content in enumerate(self._contents()):
            yield f"{folder}/{stamp}-{number:04}-{self._ctx.ids.new()}{SUFFIX}", content

    def preview(self) -> Outgoing:
        """Return what `files` would hold, without making them."""
        deque(self._changes(), maxlen=0)
        return self.summary()

    def summary(self) -> Outgoing:
        """Return what `files` held, once they have all been made."""
        names = sorted(self._lines[project]["name"] for project in self.used)
        return Outgoing(dict(self._written), self._captured, self._purges, names, self._held)

    def project_entries(self) -> set[tuple[str, str]]:
        return {entry for project in self._listed | self.used for entry in project_entry(self._lines[project])}

    def _contents(self) -> Iterator[bytes]:
        body, is_first = bytearray(), True
        for lines in self._changes():
            body += b"".join(map(export.encoded, lines))
            if len(body) >= FILE_BYTES:
                yield self._head() + body
                body, is_first = bytearray(), False
        if body or (is_first and self.project_entries() - self._known):
            yield self._head() + body

    def _head(self) -> bytes:
        # All that the remote has, since a merge tells namesakes apart by their being listed together.
        named = self._listed | self.used
        described = [self._lines[one] for one in named]
        described += [export.unnamed_project_line(self._lines[one]["id"]) for one in self._purged_from - named]
        return b"".join(map(export.encoded, export.head(described)))

    def _changes(self) -> Iterator[Iterator[Json]]:
        ctx = self._ctx
        for ref, project, at in remote.unsent_tombstones(ctx):
            if project in self._sent or project in self._listed or ref in self._exposed:
                self._purges += 1
                self._purged_from.add(project)
                self.refs.append(ref)
                yield iter([export.tombstone_line(ref, self._lines[project]["id"], at)])
        total = remote.count_unsent(ctx, self._sent) if self._progress else 0
        for unsent in remote.unsent_records(ctx, self._sent):
            self.refs.append(unsent.ref)
            if self._progress:
                self._progress(len(self.refs), total)
            if not (versions := self._versions_to_send(unsent)):
                continue
            *history, record = versions
            if record.ref not in self._allowed and any(credentials.in_stored(ctx, one) for one in versions):
                self._held.append(record.ref)
                continue
            if record.automatic:
                self._captured += 1
            else:
                self._written[record.kind] += 1
            self.used.add(record.project)
            yield export.record_lines(ctx, record, history, self._lines[record.project]["id"])

    def _versions_to_send(self, record: Record) -> list[Record]:
        """Return the versions that go, oldest first. None of what follows a file does, as each machine reads that."""
        if record.shared_file:
            # What it was in private goes only to tell the copies elsewhere that it was forgotten, or restored again.
            private = store.private_versions(self._ctx, record)
            return private if any(version.forgotten for version in private) else []
        return [] if record.automatic and record.kind == "document" else [*store.history(self._ctx, record), record]
