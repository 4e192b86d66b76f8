"""Finds what lies behind a file, a line or a commit: written records, exchanges and commits."""

import os
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.conversations import store as conversations
from journal.errors import InvalidArgument, NotFound, short_repr
from journal.git import Commit, Git
from journal.records import bookmarks, citations, listing
from journal.records.about_files import IN_FOLDER, Subject
from journal.records.filters import Filter
from journal.records.model import Record
from journal.team import shared
from journal.util import jsonio, times

_GIT_SECONDS = 30
# Of a larger commit, only so many files are followed up.
_MAX_FILES = 30


class Behind(NamedTuple):
    """What was found, each list newest or closest first."""

    path: str | None
    line: int | None
    records: list[Record]
    exchanges: list[Record]
    commits: list[Commit]  # for a line, the one that last changed it, or none if it is not committed


def why(ctx: Context, target: str, limit: int) -> Behind:
    """Explain PATH, PATH:LINE or COMMIT. A file that is there wins over a commit of the same name."""
    if not target.strip() or "\0" in target:
        raise InvalidArgument("give a path, a path and a line as in src/a.py:12, or a commit")
    if not jsonio.is_encodable(target):
        raise InvalidArgument(f"{short_repr(target)} is not UTF-8, so no record can name it")
    if limit < 1:
        raise InvalidArgument(f"'limit' must be at least 1, not {limit}")
    limits.check("the path", len(target), limits.PATH)
    git, limit = Git(ctx.checkout.root, _GIT_SECONDS), min(limit, limits.COUNT)
    with_line = re.fullmatch(r"(?s)(.+?)(?::|#L)(\d{1,9})(?:[:-]\d+)?", target)
    try:
        if _exists(ctx, target):
            return _of_path(ctx, git, citations.relative(ctx, target), limit)
        if with_line and _exists(ctx, with_line[1]):
            return _of_line(ctx, git, citations.relative(ctx, with_line[1]), int(with_line[2]), limit)
        if commit := _commit(git, target):
            return Behind(None, None, *_behind_commit(ctx, git, commit, commit.files, limit), [commit])
        found = _of_path(ctx, git, citations.relative(ctx, target), limit)  # it may have been deleted
    except TimeoutError:
        raise InvalidArgument(f"git took more than {_GIT_SECONDS} seconds over {short_repr(target)}") from None
    if not (found.records or found.exchanges or found.commits):
        raise NotFound(f"{short_repr(target)} is neither a file nor a commit here, and no record is about it")
    return found


def has_backfill(ctx: Context) -> bool:
    """True if the project's past has been taken in on this machine."""
    with ctx.db.read():
        return bookmarks.exist(ctx, ctx.project)


def _exists(ctx: Context, path: str) -> bool:
    return os.path.lexists(os.path.join(ctx.base_of(path), path))


def _commit(git: Git, name: str) -> Commit | None:
    with suppress(LookupError, FileNotFoundError):
        return git.commit(name)
    return None


def _of_path(ctx: Context, git: Git, path: str, limit: int) -> Behind:
    commits: list[Commit] = []
    with suppress(LookupError, FileNotFoundError):  # no repository, no commit yet, or no git
        commits = git.commits_of(path, limit)
    is_folder = os.path.isdir(os.path.join(ctx.checkout.root, path))
    earlier_names = [] if is_folder else [name for commit in commits for name in commit.files[:1]]
    subjects = [Subject(ctx, name) for name in dict.fromkeys([path, *earlier_names])]
    with ctx.db.read():
        guards = subjects[0].guards(shared.standing_rules(ctx))
        notes = _distinct([*guards, *(note for subject in subjects for note in subject.notes())])
        edits = [edit for subject in subjects for edit in islice(subject.records(_exchanges(ctx)), limit)]
    return Behind(path, None, notes[:limit], _newest_first(edits)[:limit], commits)


def _of_line(ctx: Context, git: Git, path: str, line: int, limit: int) -> Behind:
    try:
        name, name_then = git.blame(path, line)
    except (LookupError, FileNotFoundError):
        raise InvalidArgument(
            f"git cannot say where line {line} of {short_repr(path)} came from: "
            "it must be a tracked file that has such a line. Without the line, the whole file is explained"
        ) from None
    whole = _of_path(ctx, git, path, limit)
    if commit := _commit(git, name):
        notes, edits = _behind_commit(ctx, git, commit, [name_then], limit)
        return Behind(path, line, _distinct(notes + whole.records)[:limit], edits, [commit])
    since = max((commit.second * times.SECOND for commit in whole.commits), default=0)
    # The exchange that made the last commit may have gone on, but a later one is likelier.
    went_on = [edit for edit in whole.exchanges if edit.updated > since]
    return whole._replace(line=line, exchanges=[edit for edit in went_on if edit.at > since] or went_on, commits=[])


def _behind_commit(
    ctx: Context, git: Git, commit: Commit, files: list[str], limit: int
) -> tuple[list[Record], list[Record]]:
    """Return the records and the exchanges behind a commit's change to the files.

    An exchange counts if it made the commit, or edited one of the files after the commit before that changed it.
    """
    subjects = [Subject(ctx, path) for path in files[:_MAX_FILES]]
    earlier, until = git.last_changed(commit.hash, files[:_MAX_FILES]), (commit.second + 1) * times.SECOND
    with ctx.db.read():
        noted = Filter((ctx.project,), ("event",), types=("decision", "failure"))
        edits = conversations.that_made(ctx, commit.hash)
        for subject in subjects:
            meanwhile = _exchanges(ctx)._replace(since=earlier.get(subject.path, 0) * times.SECOND, until=until)
            edits += islice(subject.records(meanwhile), limit)
        edits = _newest_first(edits)[:limit]
        notes = listing.page(ctx, noted.holding(commit.hash[:7]), limit)
        for edit in edits:
            during = noted._replace(session=edit.session, since=edit.at, until=min(edit.updated, until))
            notes += listing.page(ctx, during, limit)
        about = (note for one in subjects for note in one.notes() if one.closeness(note) > IN_FOLDER)
        return _distinct([*notes, *about])[:limit], edits


def _exchanges(ctx: Context) -> Filter:
    return Filter((ctx.project,), ("event",), types=("exchange",), automatic=True, bulk=True)


def _distinct(records: list[Record]) -> list[Record]:
    return list({record.id: record for record in records}.values())


def _newest_first(records: list[Record]) -> list[Record]:
    return sorted(_distinct(records), key=lambda record: (record.at, record.id), reverse=True)
