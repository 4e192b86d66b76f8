"""Merges the files that other machines have added to the remote. A bad one is named, and keeps no other out."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from journal import __version__
from journal.context import Context, Progress
from journal.errors import BadRequest, JournalError, NewerFormat
from journal.git.mirror import File, Mirror
from journal.records import arrivals, remote, synced_projects
from journal.sync import export, merge, outgoing, snapshot, steps
from journal.sync.report import Report
from journal.util import jsonio


def take(ctx: Context, mirror: Mirror, report: Report, progress: Progress | None = None) -> str | None:
    """Fetch and merge what is new, and return the remote's last commit, if it has any."""
    with ctx.db.write():
        remote.restore_triggers(ctx)
    commit, files = _unread(ctx, mirror)
    if commit is None or files is None:
        return commit
    files = outgoing.in_order(files)
    with ctx.db.write():
        arrivals.mark_contexts(ctx)
    merger, bad = merge.Merger(ctx, report, partial(_note_arrival, ctx)), []
    described: set[tuple[str, str]] = set()
    refs: set[str] = set()
    for done, (file, content) in enumerate(zip(files, mirror.read(files), strict=True)):
        start = len(report.errors)
        refs |= snapshot.refs_in(content, tombstones=True)
        try:
            merger.merge(_noting_projects(_values(content, report), described))
        except (BadRequest, NewerFormat) as error:
            report.errors.append(str(error))
        if problems := report.errors[start:]:
            problem = problems[0] + (f" (and {len(problems) - 1:,} more)" if problems[1:] else "")
            bad.append(remote.BadFile(file.path, problem, __version__))
            report.errors[start:] = [f"{file.path}: {bad[-1].problem}"]
        if progress:
            progress(done + 1, len(files))
    merger.finish()
    # Last, so that after a kill the same files are merged again.
    with ctx.db.write():
        remote.add_project_lines(ctx, described)
        remote.add_bad_files(ctx, bad)
        synced_projects.settle(ctx)
        # Whoever sent a purge may have been stopped short of erasing, or may not know how to.
        if remote.purged_among(ctx, refs):
            remote.note_purge(ctx)
        remote.note_taken(ctx, commit)
    return commit


def _unread(ctx: Context, mirror: Mirror) -> tuple[str | None, list[File] | None]:
    """Return the remote's last commit, and the files to merge, or None if that commit has been taken."""
    with ctx.db.read():
        known = remote.stored(ctx)
        taken = known.taken if known else None
        is_upgraded = any(file.reader != __version__ for file in remote.bad_files(ctx))
    if not taken:
        mirror.discard()  # nothing says that it is a copy of what the remote has now
    commit = mirror.fetch()
    if taken and not (commit and mirror.follows(commit, taken)):
        # A snapshot replaced the history, perhaps to be rid of purged text, which the mirror would keep.
        mirror.discard()
        commit = mirror.fetch()
    elif taken and commit and not is_upgraded:
        if commit == taken:
            return commit, None
        if (added := mirror.files_added(taken, commit)) is not None:
            return commit, added
    if taken:
        with ctx.db.write():
            remote.start_over(ctx)
    return commit, mirror.files(commit) if commit else None


def _values(content: bytes, report: Report) -> Iterator[tuple[int, Any]]:
    """Yield a file's values with their line numbers."""
    for number, line in jsonio.read_lines(io.BufferedReader(io.BytesIO(content))):
        try:
            yield number, jsonio.parse_line(number, line)
        except JournalError as error:
            report.errors.append(str(error))


def _noting_projects(values: Iterator[tuple[int, Any]], described: set[tuple[str, str]]) -> Iterator[tuple[int, Any]]:
    """Yield the values, and add the projects among them to `described`."""
    for number, value in export.with_first_commits(values):
        if type(value) is dict and value.get("kind") == "project" and steps.is_export(value):
            described.update(outgoing.project_entry(value))
        yield number, value


def _note_arrival(ctx: Context, arrival: merge.Arrival) -> None:
    # What the merge made of it beyond what came stays unsent, so that the others learn that too.
    if arrival.is_all:
        remote.note_present(ctx, arrival.ref)
    if arrival.was_started:
        remote.note_started_elsewhere(ctx, arrival.ref)
    if arrival.changed:
        arrivals.note(ctx, arrival.changed)
