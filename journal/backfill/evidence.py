"""Weighs which repository a conversation ran in, when its folder is gone. Nothing here touches the journal.

A conversation in the wrong project is a leak, and any one sign misleads: repositories share names, branch names and,
through templates, history. So it takes a commit that the conversation made, or two signs more than speak against it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from journal import git
from journal.backfill.transcript_files import READ_ERRORS, Stream, Transcript
from journal.git.history import Git
from journal.hosts.events import Edit, Run
from journal.shell import calls, effects
from journal.util import times

TRUNKS = ("main", "master")
_ENOUGH = 2
# So much of a transcript is read, and of a repository's history.
_MAX_EVENTS, _MAX_BYTES, _MAX_COMMITS = 2000, 20 << 20, 20_000
_GIT_SECONDS = 60
_COMMITTED_WITHIN = 7 * times.DAY
# Fewer unknown commits or files than this may just have been thrown away.
_MANY = 3
# How far below the top of its worktree a conversation may have started.
_MAX_DEPTH = 3
_MADE = r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\] (.*)"
_LISTED = r"(?m)^(?:[*| ]*|commit )([0-9a-f]{7,64})\b(.*)"
# Branches that many repositories have.
_COMMON_BRANCH = r"[A-Za-z]*|gh-pages|(?:release|dependabot|renovate|te?mp|wip|test)\b.*|[\w-]*?v?[\d.x]+"


@dataclass(eq=False)
class Clues:
    """What a transcript shows of its repository."""

    folder: str
    url: str = ""
    began: int = 0
    ended: int = 0
    branches: set[str] = field(default_factory=set)  # without the common ones
    # Commits by the start of their hash, each with the text that followed it.
    made: dict[str, str] = field(default_factory=dict)
    seen: dict[str, str] = field(default_factory=dict)
    edited: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, transcript: Transcript, folder: str, url: str) -> "Clues":
        """Return what the transcript's header shows."""
        head = transcript.head
        clues = cls(folder, url, head.at or 0, head.at or 0, seen={head.commit: ""} if git.is_hash(head.commit) else {})
        clues._add_branch(head.branch)
        return clues

    def read(self, transcript: Transcript) -> None:
        """Add what the conversation did."""
        stream = Stream(transcript, 0, 0, lambda _: None)
        with suppress(*READ_ERRORS), closing(stream.events(0)) as events:  # type: ignore[type-var]
            for event in islice(events, _MAX_EVENTS):
                is_at_home = stream.reader.folder in ("", self.folder)
                self._add_branch(stream.reader.branch if is_at_home else "")
                if isinstance(event, Edit):
                    self.edited.update(os.path.join(self.folder, path) for path in event.paths)
                elif isinstance(event, Run) and is_at_home and "git" in event.command:
                    self._add_commits(event)
                if stream.bytes_read > _MAX_BYTES:
                    break
        self.ended = stream.reader.at or self.began

    def _add_branch(self, branch: str) -> None:
        if not re.fullmatch(_COMMON_BRANCH, branch[:200]):
            self.branches.add(branch)

    def _add_commits(self, run: Run) -> None:
        """Note the commits in a command's output, unless git ran elsewhere, which may be another repository."""
        asked = [call for call in calls.of_line(run.command) if call.program == "git"]
        places = (None if call.folder is None else os.path.join(run.folder, call.folder) for call in asked)
        if all(at is not None and os.path.normpath(os.path.join(self.folder, at)) == self.folder for at in places):
            actions = set(map(effects.git_action, asked))
            self.made.update(re.findall(_MADE, run.output) if "commit" in actions else ())
            self.seen.update(re.findall(_LISTED, run.output)[:10] if actions & {"log", "show"} else ())


class Repository:
    """A repository on this machine. Git is asked each question once, for all the conversations."""

    def __init__(self, checkout: git.Checkout, asking: list[Clues]) -> None:
        self.checkout, self.urls, self._asking = checkout, [url.lower() for url in checkout.urls()], asking
        self.names = {_name(each) for each in (checkout.main, *self.urls)}

    def is_named_by(self, clues: Clues) -> bool:
        """True if the remote has its name, or a folder that does not hold the repository as well."""
        own, theirs = (re.split(r"[/\\]", path.lower()) for path in (self.checkout.main, clues.folder))
        shared = next((n for n, part in enumerate(theirs) if own[n : n + 1] != [part]), len(theirs))
        return bool(self.names & {_name(clues.url), *theirs[shared:]})

    def has_any(self, commits: dict[str, str]) -> bool:
        """True if it has one of them. A short hash fits by chance in a long history, so the subject must fit too."""
        return any(
            name.startswith(start) and (len(start) >= 12 or subject[:20].strip() in text)
            for start, text in commits.items()
            for name, subject in self._commits.get(start[:7], ())
        )

    def top(self, clues: Clues) -> str:
        """Return the top of the conversation's worktree: the folder from which most of its edits are files here."""
        above = (one for one in git.folders_above(clues.folder)[:_MAX_DEPTH] if not os.path.isdir(one))
        return max((clues.folder, *above), key=lambda top: len(_below(top, clues.edited) & self._tracked))

    def weigh_files(self, clues: Clues) -> int:
        """Return 1 if most of the edited files were committed here soon after, and -1 if it has none of many."""
        edited = _below(self.top(clues), clues.edited) if clues.edited else set()
        # Every repository has the same files at its top and in its dot folders.
        telling = [path for path in edited if "/" in path and not path.startswith(".")]
        if len(telling) < 2:
            return 0
        since, until = clues.began - times.SECOND, clues.ended + _COMMITTED_WITHIN
        committed = sum(any(since <= at <= until for at in self._changes.get(path, ())) for path in telling)
        if committed >= 2 and 2 * committed > len(telling):
            return 1
        return -(len(telling) >= _MANY and not committed and self._tracked.isdisjoint(telling))

    @cached_property
    def branches(self) -> set[str]:
        """Its branches, and the deleted ones that a merge or the reflog names."""
        refs = self._ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        merges = self._ask("log", "--all", "--merges", "--format=%s", *self._period)
        moves = self._ask("log", "--walk-reflogs", "--format=%gs", f"--max-count={_MAX_COMMITS}", "HEAD", "--")
        return {
            *re.findall(r"(?m)^refs/(?:heads|remotes/[^/]+)/(.+)", refs),
            *re.findall(r"(?m)^Merge (?:branch '|pull request #\d+ from [^/\s]+/)([^'\s]+)", merges),
            *re.findall(r"(?m)^checkout: moving from (\S+)", moves),
        }

    @cached_property
    def _commits(self) -> dict[str, list[tuple[str, str]]]:
        starts = "".join(f"{start}\n" for clues in self._asking for start in clues.made | clues.seen)
        options = ("--no-walk", "--ignore-missing", "--format=%H %s", "--stdin")
        found = defaultdict(list)
        for name, subject in re.findall(r"(?m)^(\w+) (.*)", starts and self._ask("log", *options, given=starts)):
            found[name[:7]].append((name, subject))
        return found

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self._ask("ls-files", "-z").split("\0"))

    @cached_property
    def _changes(self) -> dict[str, list[int]]:
        found, at = defaultdict(list), 0
        listed = self._ask("log", "-z", "--all", "--name-only", "--no-renames", "--format=/%at", *self._period)
        for entry in listed.split("\0"):
            if entry.startswith("/"):  # as no path does
                at = int(entry[1:] or 0) * times.SECOND
            else:
                found[entry.removeprefix("\n")].append(at)
        return found

    @property
    def _period(self) -> tuple[str, ...]:
        earliest = min(clues.began for clues in self._asking) // times.SECOND
        return f"--max-age={max(earliest, 0)}", f"--max-count={_MAX_COMMITS}"

    def _ask(self, *arguments: str, given: str = "") -> str:
        with suppress(OSError, LookupError):
            return Git(self.checkout.root, _GIT_SECONDS).run(*arguments, given=given)
        return ""


def judge(
    asking: list[Clues], repositories: list[Repository], known: Iterable[tuple[Clues, Repository]]
) -> dict[Clues, Repository]:
    """Return the repository of each conversation that shows one. Those that are `known` speak for their neighbours."""
    # Two clones are one project, so they are no rivals.
    clones = {one: next(iter(one.urls), one.checkout.main) for one in repositories}
    signs = {clues: _signs(clues, repositories) for clues in asking}

    def best(clues: Clues, more: dict[Repository, int]) -> Repository | None:
        scores = {one: signs[clues].get(one, 0) + more.get(one, 0) for one in repositories}
        for one in scores:
            scores[one] += one.weigh_files(clues) if scores[one] > 0 else 0
        top = max([_ENOUGH, *scores.values()])
        first = [one for one in repositories if scores[one] == top]
        return first[0] if len({clones[one] for one in first}) == 1 else None

    found = {clues: repository for clues in asking if (repository := best(clues, {}))}
    neighbours = _Neighbours([*known, *found.items()])
    for clues in asking:
        if clues not in found and (repository := best(clues, neighbours.signs(clues))):
            found[clues] = repository
    return found


def _signs(clues: Clues, repositories: list[Repository]) -> dict[Repository, int]:
    """Return for each repository how many signs speak for it, less those against, but for the files."""
    named, signs = [one for one in repositories if one.is_named_by(clues)], {}
    for one in repositories:
        has_made, has_seen = one.has_any(clues.made), one.has_any(clues.seen)
        count = _ENOUGH * has_made + has_seen + (one in named) + bool(clues.branches and clues.branches & one.branches)
        has_other_history = not (has_made or has_seen) and bool(clues.url or len(clues.seen) >= _MANY)
        has_other_name = one not in named and bool(named or clues.url)
        signs[one] = count - has_other_history - has_other_name
    return signs


class _Neighbours:
    """What the conversations that are placed say of the others with their remote, in their folder or beside it."""

    def __init__(self, placed: list[tuple[Clues, Repository]]) -> None:
        self._by_url: dict[str, set[Repository]] = defaultdict(set)
        self._by_folder: dict[str, set[Repository]] = defaultdict(set)
        self._by_parent: dict[str, dict[str, Repository]] = defaultdict(dict)
        self._branches: dict[Repository, set[str]] = defaultdict(set)
        for clues, repository in placed:
            self._by_url[clues.url].add(repository)
            self._by_folder[clues.folder].add(repository)
            self._by_parent[os.path.dirname(clues.folder)][clues.folder] = repository
            self._branches[repository] |= clues.branches

    def signs(self, clues: Clues) -> dict[Repository, int]:
        if clues.url and len(same := self._by_url[clues.url]) == 1:
            return dict.fromkeys(same, 2 * _ENOUGH)  # which outweighs the other name and history
        parent, near = os.path.dirname(clues.folder), self._by_folder[clues.folder]
        if not near and len(beside := self._by_parent[parent]) >= 2:
            # Only a folder that is named for the repository and does not hold it is one for its worktrees.
            near = set(beside.values())
            if not all(_name(parent) in one.names and one.is_named_by(Clues(parent)) for one in near):
                return {}
        if len(near) != 1:
            return {}
        return {one: 1 + bool(clues.branches & self._branches[one] - one.branches) for one in near}


def _name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1].lower() or "/"


def _below(folder: str, paths: set[str]) -> set[str]:
    """Return the paths that lie in the folder, as git would name them from there."""
    start = folder.replace("\\", "/").rstrip("/") + "/"
    return {path[len(start) :] for path in (each.replace("\\", "/") for each in paths) if path.startswith(start)}
