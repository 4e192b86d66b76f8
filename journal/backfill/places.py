"""Tells the project and the worktree of a past conversation, whose folder may be gone."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from journal import git
from journal.backfill import evidence
from journal.backfill.evidence import Clues, Repository
from journal.backfill.transcript_files import Transcript
from journal.context import Context
from journal.conversations import store as conversations
from journal.git.history import Git
from journal.records import checkouts, projects
from journal.util.files import open_binary
from journal.util.refs import fingerprint

# Where tools and people keep a repository's worktrees inside it.
_NESTED_WORKTREE = r"(.+?)[/\\]\.(?:claude[/\\])?worktrees[/\\][^/\\]+"


class Placed(NamedTuple):
    transcript: Transcript
    folder: str  # in which it started, or "" if that can't be told
    project: str

    @property
    def conversation(self) -> str:
        return self.transcript.host.conversation_id(self.transcript.head.conversation)


class Places:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._checkouts: dict[str, git.Checkout] = {}
        # The main worktrees whose repository once had each remote, as the transcripts' commits show.
        self._former: dict[str, list[str]] = {}
        self._linked = _linked_worktrees(ctx.checkout)
        # Of the conversations whose worktree is gone: where each belongs, the project that already has it, and those
        # that nothing places.
        self._homes: dict[Transcript, git.Checkout] = {}
        self._stored: dict[Transcript, int] = {}
        self._strays: set[Transcript] = set()
        self._had_trunk: set[str] = set()
        self._remotes: defaultdict[str, set[str]] = defaultdict(set)  # that the strays of each folder note

    def home(self, transcript: Transcript, folder: str) -> git.Checkout:
        """Return the checkout in which the conversation started."""
        return self._homes.get(transcript) or self.checkout(folder)

    def is_stray(self, transcript: Transcript) -> bool:
        """True if its folder is gone, and nothing ties it to a repository on this machine."""
        return transcript in self._strays

    def may_be_worktree(self, transcript: Transcript, folder: str) -> bool:
        """True for a stray that shows no repository of its own, as a remote or the main branch would."""
        checkout = self.checkout(folder)
        is_own = transcript.head.url or checkout.main in self._had_trunk or checkout.main != checkout.root
        return self.is_stray(transcript) and not is_own

    def checkout(self, folder: str) -> git.Checkout:
        """Return the checkout that holds the folder, or that held it."""
        if folder not in self._checkouts:
            self._checkouts[folder] = self._locate(folder)
        return self._checkouts[folder]

    def folders(self, transcripts: list[Transcript]) -> list[tuple[Transcript, str]]:
        """Return each transcript with its folder. One that can claim others, by its path alone, comes before them."""
        ctx, paths = self._ctx, self._known_paths()
        named = (transcript.head.folder for transcript in transcripts)
        known = dict.fromkeys((ctx.folder, ctx.checkout.root, ctx.checkout.main, *self._linked, *paths, *named))
        found = [(transcript, transcript.head.find_folder(transcript.path, known)) for transcript in transcripts]
        found = [(transcript, "" if "\0" in folder else folder) for transcript, folder in found]
        self._find_former_remotes(found)
        return sorted(found, key=lambda pair: (bool(pair[0].head.url), len(pair[1])))

    def trace(self, found: list[tuple[Transcript, str]], *, quickly: bool = False) -> None:
        """Find the repositories of the conversations whose worktrees are gone. `quickly` reads only their headers."""
        ctx = self._ctx
        with ctx.db.read():
            lost = {one: folder for one, folder in found if self._is_lost(one, folder)}
        if not lost:
            return
        asking: list[Clues] = []
        there = dict.fromkeys(self.checkout(folder) for one, folder in found if folder and one not in lost)
        candidates = (ctx.checkout, *map(self.checkout, self._known_paths()), *there)
        repositories = {main: Repository(one, asking) for main, one in _by_repository(candidates).items()}
        by_url = {url.lower(): repositories[main] for url, (main, *_) in self._former.items() if main in repositories}
        by_url |= {url: one for one in reversed(repositories.values()) for url in one.urls}
        known = [(Clues(one.root), repositories[one.main]) for one in there if one.main in repositories]
        unknown: dict[Transcript, Clues] = {}
        for transcript, folder in lost.items():
            clues = Clues.of(transcript, self.checkout(folder).root, self.remote(transcript, folder))
            with ctx.db.read():
                is_placed = self._recall(transcript, clues.folder) or projects.located(ctx.db, "url", clues.url)
            owner = by_url.get(clues.url.lower())
            if transcript in self._stored:
                owner = repositories.get(self._homes[transcript].main)
            elif owner and (clues.url.lower() in owner.urls or not is_placed):
                self._homes[transcript] = owner.checkout._replace(root=clues.folder)
            elif not is_placed:
                unknown[transcript] = clues
            known += [(clues, owner)] if owner and transcript in self._homes else []
            if transcript.head.branch in evidence.TRUNKS:
                self._had_trunk.add(self.checkout(folder).main)
        for transcript, clues in unknown.items() if repositories and not quickly else ():
            clues.read(transcript)
        asking += unknown.values()
        judged = evidence.judge(asking, list(repositories.values()), known)
        for transcript, clues in unknown.items():
            if owner := judged.get(clues):
                self._homes[transcript] = owner.checkout._replace(root=owner.top(clues))
            else:
                self._strays.add(transcript)
                self._remotes[clues.folder].update(filter(None, [transcript.head.url]))

    def project(self, transcript: Transcript, folder: str) -> int:
        """Return the id of the conversation's project. A write creates it, and a read gets UNKNOWN."""
        if transcript in self._stored:
            return self._stored[transcript]
        ctx, main, url = self._ctx, self.home(transcript, folder).main, self.remote(transcript, folder)
        is_settled = transcript in self._homes or main in self._former.get(url, [])
        noted = None if is_settled else self._noted_url(transcript, folder)
        return checkouts.project_of_past_folder(ctx.db, main, noted, ctx.ids, ctx.clock, self.name(transcript, folder))

    def name(self, transcript: Transcript, folder: str) -> str:
        """Return the name for its project, should that be new. A worktree's folder may have any, unlike its remote."""
        noted = self._noted_url(transcript, folder) if self.is_stray(transcript) else ""
        url = noted and git.normalise_url(noted, folder)
        return projects.default_name(git.Checkout(url, url) if url else self.home(transcript, folder))

    @staticmethod
    def remote(transcript: Transcript, folder: str) -> str:
        """Return the repository's URL that the transcript notes, without any credential, or ""."""
        return transcript.head.url and git.normalise_url(transcript.head.url, folder)

    def is_current(self, transcript: Transcript, folder: str) -> bool:
        """False if the folder holds another project now than it did in the conversation."""
        ctx = self._ctx
        with ctx.db.read():
            return self.project(transcript, folder) == ctx.for_client(folder=self.home(transcript, folder).main).project

    def _noted_url(self, transcript: Transcript, folder: str) -> str:
        """Return its remote as noted. In a clone that is gone, that is the only one that any host noted there."""
        if transcript.head.url or not self.is_stray(transcript) or self.may_be_worktree(transcript, folder):
            return transcript.head.url
        noted = {git.normalise_url(url, folder): url for url in self._remotes[self.checkout(folder).root]}
        return noted.popitem()[1] if len(noted) == 1 else ""

    def _known_paths(self) -> list[str]:
        db = self._ctx.db
        with db.read():
            return [path for each in projects.every(db) for path in projects.locators(db, each.id, "path")]

    def _is_lost(self, transcript: Transcript, folder: str) -> bool:
        """True if neither git nor the journal knows the folder, and it is gone or is what a worktree left behind."""
        if not folder or (checkout := self.checkout(folder)).git_dir or checkout.main == self._ctx.checkout.main:
            return False
        was_in_git = transcript.head.url or transcript.head.branch not in ("", "HEAD")
        return bool(was_in_git or not os.path.isdir(folder)) and not checkouts.remembered(self._ctx.db, checkout.main)

    def _recall(self, transcript: Transcript, folder: str) -> bool:
        """Keep a conversation where a hook or an earlier run put it. Return whether one did."""
        ident = transcript.host.conversation_id(transcript.head.conversation)
        if stored := conversations.get(self._ctx, ident, anywhere=True):
            root = next((one for one in git.folders_above(folder) if fingerprint(one) == stored.worktree), folder)
            paths = filter(os.path.isdir, projects.locators(self._ctx.db, stored.project, "path"))
            self._homes[transcript] = self.checkout(next(paths, folder))._replace(root=root)
            self._stored[transcript] = stored.project
        return stored is not None

    def _find_former_remotes(self, found: list[tuple[Transcript, str]]) -> None:
        """Note each remote under which a repository's own commit was checked out, so that only its URL has changed.

        One such commit speaks for all transcripts with that remote, since a squashed branch leaves none.
        """
        commits: dict[tuple[str, str], dict[str, None]] = {}
        for transcript, folder in found:
            if folder and (url := self.remote(transcript, folder)) and (checkout := self.checkout(folder)).git_dir:
                commits.setdefault((url, checkout.main), {})[transcript.head.commit] = None
        for (url, main), named in commits.items():
            with suppress(OSError, LookupError):
                if Git(main).existing(list(named)[-checkouts.MAX_COMMITS :]):
                    self._former.setdefault(url, []).append(main)

    def _locate(self, folder: str) -> git.Checkout:
        if os.path.isdir(folder):
            return git.locate(folder)
        for root in self._linked:
            if os.path.join(folder, "").startswith(os.path.join(root, "")):
                return self._ctx.checkout._replace(root=root)
        nested = re.match(_NESTED_WORKTREE, folder)
        if nested and nested[1] != os.path.expanduser("~"):
            return git.locate(nested[1])._replace(root=nested[0])
        found = git.locate(folder)
        # A path of another system is no place below the working directory.
        return found if os.path.isabs(folder) else git.Checkout(folder, folder)


def _by_repository(found: Iterable[git.Checkout]) -> dict[str, git.Checkout]:
    """Return one checkout that is still there for each repository, by its main worktree."""
    first: dict[str, git.Checkout] = {}
    for one in found:
        if one.git_dir and one.main not in first:
            first[one.main] = one if os.path.isdir(one.root) else one._replace(root=one.main)
    return first


def _linked_worktrees(checkout: git.Checkout) -> list[str]:
    """Return the folders of the repository's linked worktrees. Git lists deleted ones until it prunes them."""
    found = []
    for note in glob.glob(f"{glob.escape(checkout.common_dir)}/worktrees/*/gitdir") if checkout.common_dir else ():
        with suppress(OSError), open_binary(note) as file:
            marker = os.path.join(os.path.dirname(note), os.fsdecode(file.readline().strip()))
            found.append(os.path.dirname(os.path.normpath(marker)))
    return found
