"""Finds what lies behind a file, a line or a commit: written records, exchanges and commits."""

import os
import re
import shlex
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.conversations import store as conversations
from journal.conversations.model import Exchange
from journal.errors import InvalidArgument, NotFound, short_repr
from journal.git.history import Commit, Git
from journal.records import bookmarks, citations, listing
from journal.records.about_files import IN_FOLDER, Subject
from journal.records.filters import Filter
from journal.records.model import Record
from journal.team import shared
from journal.util import jsonio, times
from journal.util.files import open_binary

_GIT_SECONDS = 30
# Of a larger commit, only so many files are followed up.
_MAX_FILES = 30
# How long a branch may wait to be merged, and how many of a file's edits in that time are looked at.
_BRANCH_LIFE, _MAX_EDITS = 30 * times.DAY, 200
_SHALLOW = "this clone is shallow, so older commits are unknown; `git fetch --unshallow` gets them"


class Explanation(NamedTuple):
    """What was found, each list newest or closest first."""

    path: str | None
    line: int | None
    records: list[Record]
    exchanges: list[Record]
    commits: list[Commit]  # for a line, the one that last changed it, or none if it is not committed
    warnings: tuple[str, ...] = ()  # what git could not tell, and why


def why(ctx: Context, target: str, limit: int) -> Explanation:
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
            behind = _behind_commit(ctx, git, commit, commit.files, limit)
            return Explanation(None, None, *behind, [commit], (_SHALLOW,) * commit.is_cut)
        found = _of_path(ctx, git, citations.relative(ctx, target), limit)  # it may have been deleted
    except TimeoutError:
        raise InvalidArgument(f"git took more than {_GIT_SECONDS} seconds over {short_repr(target)}") from None
    if not (found.records or found.exchanges or found.commits):
        unknown = f"{short_repr(target)} is neither a file nor a commit here, and no record is about it"
        raise NotFound("; ".join((unknown, *found.warnings)))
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


def _of_path(ctx: Context, git: Git, path: str, limit: int) -> Explanation:
    commits: list[Commit] = []
    warnings: tuple[str, ...] = ()
    try:
        commits = git.commits_of(path, limit)
        warnings = (_SHALLOW,) * bool(len(commits) < limit and ctx.checkout.shallow_stamp())
    except FileNotFoundError:
        pass  # no git
    except LookupError as error:
        if "commit" in ctx.checkout.head() and not os.path.isabs(path):
            warnings = (_unfetched("log", path) if git.is_partial() else f"git tells no history here: {error}",)
    is_folder = os.path.isdir(os.path.join(ctx.checkout.root, path))
    earlier_names = [] if is_folder else [name for commit in commits for name in commit.files[:1]]
    subjects = [Subject(ctx, name) for name in dict.fromkeys([path, *earlier_names])]
    with ctx.db.read():
        guards = subjects[0].guards(shared.standing_rules(ctx))
        notes = _distinct([*guards, *(note for subject in subjects for note in subject.notes())])
        turns = Filter((ctx.project,)).exchanges()
        edits = [edit for subject in subjects for edit in islice(subject.records(turns), limit)]
    return Explanation(path, None, notes[:limit], _newest_first(edits)[:limit], commits, warnings)


def _unfetched(command: str, path: str) -> str:
    return f"this partial clone lacks the file's past; `git {command} -- {shlex.quote(path)}` fetches it"


def _of_line(ctx: Context, git: Git, path: str, line: int, limit: int) -> Explanation:
    whole = _of_path(ctx, git, path, limit)
    try:
        name, name_then = git.blame(path, line)
    except (LookupError, FileNotFoundError):
        reasons = tuple(warning for warning in whole.warnings if warning != _SHALLOW)
        if (whole.commits or reasons) and git.is_partial() and line <= _line_count(ctx, path):
            reasons = (_unfetched("blame", path),)
        if reasons:
            return whole._replace(warnings=(*reasons, f"the whole file is explained in place of line {line}"))
        raise InvalidArgument(
            f"git cannot say where line {line} of {short_repr(path)} came from: "
            "it must be a tracked file that has such a line. Without the line, the whole file is explained"
        ) from None
    if commit := _commit(git, name):
        if commit.is_cut:
            return whole._replace(warnings=(f"line {line} is older than this clone's history", _SHALLOW), commits=[])
        notes, edits = _behind_commit(ctx, git, commit, [name_then], limit)
        return Explanation(path, line, _distinct(notes + whole.records)[:limit], edits, [commit])
    since = max((commit.second * times.SECOND for commit in whole.commits), default=0)
    # The exchange that made the last commit may have gone on, but a later one is likelier.
    went_on = [edit for edit in whole.exchanges if edit.updated > since]
    return whole._replace(line=line, exchanges=[edit for edit in went_on if edit.at > since] or went_on, commits=[])


def _line_count(ctx: Context, path: str) -> int:
    with suppress(OSError), open_binary(os.path.join(ctx.checkout.root, path)) as file:
        return sum(1 for _ in file)
    return 0


def _behind_commit(
    ctx: Context, git: Git, commit: Commit, files: list[str], limit: int
) -> tuple[list[Record], list[Record]]:
    """Return the records and the exchanges behind a commit's change to the files.

    An exchange counts if it made the commit, or edited one of the files after the commit before that changed it, or
    earlier on the branch that the commit brought in.
    """
    subjects = [Subject(ctx, path) for path in files[:_MAX_FILES]]
    earlier, merged, until = {}, [], (commit.second + 1) * times.SECOND
    with suppress(LookupError):  # a treeless clone can't tell
        earlier, merged = git.last_changed(commit.hash, files[:_MAX_FILES]), _merged_by(ctx, git, commit, subjects)
    with ctx.db.read():
        noted = Filter((ctx.project,), ("event",), types=("decision", "failure"))
        edits = conversations.that_made(ctx, commit.hash) + merged
        for subject in subjects:
            meanwhile = Filter(
                (ctx.project,), since=earlier.get(subject.path, 0) * times.SECOND, until=until
            ).exchanges()
            edits += islice(subject.records(meanwhile), limit)
        edits = _newest_first(edits)[:limit]
        notes = listing.page(ctx, noted.holding(commit.hash[:7]), limit)
        for edit in edits:
            during = noted._replace(session=edit.session, since=edit.at, until=min(edit.updated, until))
            notes += listing.page(ctx, during, limit)
        about = (note for one in subjects for note in one.notes() if one.closeness(note) > IN_FOLDER)
        return _distinct([*notes, *about])[:limit], edits


def _merged_by(ctx: Context, git: Git, commit: Commit, subjects: list[Subject]) -> list[Record]:
    """Return the exchanges whose edits waited for this commit, while others changed the same files."""
    until = (commit.second + 1) * times.SECOND
    with ctx.db.read():
        lately = Filter((ctx.project,), since=max(until - _BRANCH_LIFE, 0), until=until).exchanges()
        edits = _distinct([edit for subject in subjects for edit in islice(subject.records(lately), _MAX_EDITS)])
    if not edits:
        return []
    own, trunk = git.own_names(), ctx.checkout.main_branch()
    history = git.commits_to(commit.hash, [one.path for one in subjects], min(e.at for e in edits) // times.SECOND)
    # Only the user's commits can hold the user's edits.
    history = [each for each in reversed(history) if each.author in own]
    found = []
    for edit in edits:
        exchange, files = Exchange(edit), set(edit.files)
        later = [each for each in history if (each.second + 1) * times.SECOND > edit.at and files & set(each.files)]
        if any(each.hash.startswith(tuple(exchange.commits)) for each in later):
            continue
        if exchange.branch != trunk:  # the first squash that has most of its files is its branch's
            later = [one for one in later if one.is_squash and 2 * len(files & set(one.files)) > len(files)] or later
        if later and later[0].hash == commit.hash:
            found.append(edit)
    return found


def _distinct(records: list[Record]) -> list[Record]:
    return list({record.id: record for record in records}.values())


def _newest_first(records: list[Record]) -> list[Record]:
    return sorted(_distinct(records), key=lambda record: (record.at, record.id), reverse=True)
