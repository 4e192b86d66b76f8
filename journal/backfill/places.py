"""Tells the project and the worktree of a past conversation, whose folder may be gone."""

import glob
import os
import re
from contextlib import suppress
from typing import NamedTuple

from journal import git
from journal.backfill.transcript_files import Transcript
from journal.context import Context
from journal.records import checkouts, projects
from journal.util.files import open_binary

# Where tools and people keep a repository's worktrees inside it.
_NESTED_WORKTREE = r"(.+?)[/\\]\.(?:claude[/\\])?worktrees[/\\][^/\\]+"


class Placed(NamedTuple):
    transcript: Transcript
    folder: str  # in which it started, or "" if that can't be told
    project: str


class Places:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._checkouts: dict[str, git.Checkout] = {}
        # The main worktrees whose repository once had each remote, as the transcripts' commits show.
        self._former: dict[str, list[str]] = {}
        self._linked = _linked_worktrees(ctx.checkout)

    def checkout(self, folder: str) -> git.Checkout:
        """Return the checkout that holds the folder, or that held it."""
        if folder not in self._checkouts:
            self._checkouts[folder] = self._locate(folder)
        return self._checkouts[folder]

    def folders(self, transcripts: list[Transcript]) -> list[tuple[Transcript, str]]:
        """Return each transcript with its folder. One that can claim others, by its path alone, comes before them."""
        ctx = self._ctx
        with ctx.db.read():
            paths = [path for each in projects.every(ctx.db) for path in projects.locators(ctx.db, each.id, "path")]
        named = (transcript.head.folder for transcript in transcripts)
        known = dict.fromkeys((ctx.folder, ctx.checkout.root, ctx.checkout.main, *self._linked, *paths, *named))
        found = [(transcript, transcript.head.find_folder(transcript.path, known)) for transcript in transcripts]
        found = [(transcript, "" if "\0" in folder else folder) for transcript, folder in found]
        self._find_former_remotes(found)
        return sorted(found, key=lambda pair: (bool(pair[0].head.url), len(pair[1])))

    def project(self, transcript: Transcript, folder: str) -> int:
        """Return the id of the conversation's project. A write creates it, and a read gets UNKNOWN."""
        ctx, checkout, url = self._ctx, self.checkout(folder), self.remote(transcript, folder)
        main, owners = checkout.main, self._former.get(url, [])
        if owners and not checkout.git_dir and not projects.located(ctx.db, "url", url):
            main = owners[0]
        return checkouts.project_of_past_folder(
            ctx.db, main, None if main in owners else transcript.head.url, ctx.ids, ctx.clock
        )

    @staticmethod
    def remote(transcript: Transcript, folder: str) -> str:
        """Return the repository's URL that the transcript notes, without any credential, or ""."""
        return transcript.head.url and git.normalise_url(transcript.head.url, folder)

    def is_current(self, transcript: Transcript, folder: str) -> bool:
        """False if the folder holds another project now than it did in the conversation."""
        ctx = self._ctx
        with ctx.db.read():
            return self.project(transcript, folder) == ctx.for_client(folder=self.checkout(folder).main).project

    def _find_former_remotes(self, found: list[tuple[Transcript, str]]) -> None:
        """Note each remote under which a repository's own commit was checked out, so that only its URL has changed.

        One such commit speaks for all transcripts with that remote, since a squashed branch leaves none. Where the
        folder is gone, the repository in question is the one that the backfill runs in.
        """
        commits: dict[tuple[str, str], dict[str, None]] = {}
        for transcript, folder in found:
            if folder and (url := self.remote(transcript, folder)):
                checkout = self.checkout(folder)
                checkout = checkout if checkout.git_dir or os.path.isdir(folder) else self._ctx.checkout
                if checkout.git_dir:
                    commits.setdefault((url, checkout.main), {})[transcript.head.commit] = None
        for (url, main), named in commits.items():
            with suppress(OSError, LookupError):
                if git.Git(main).existing(list(named)[-checkouts.MAX_COMMITS :]):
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


def _linked_worktrees(checkout: git.Checkout) -> list[str]:
    """Return the folders of the repository's linked worktrees. Git lists deleted ones until it prunes them."""
    found = []
    for note in glob.glob(f"{glob.escape(checkout.common_dir)}/worktrees/*/gitdir") if checkout.common_dir else ():
        with suppress(OSError), open_binary(note) as file:
            marker = os.path.join(os.path.dirname(note), os.fsdecode(file.readline().strip()))
            found.append(os.path.dirname(os.path.normpath(marker)))
    return found
