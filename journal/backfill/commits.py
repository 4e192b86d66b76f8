"""Takes in the commits that lead to the one that is checked out, newest first and a page at a time.

The bookmark has the "tips" whose history is in, and while a run is unfinished its "head" and how many are "done".
"""

from contextlib import suppress

from journal import git
from journal.context import Context
from journal.conversations import capturing
from journal.git.history import Git
from journal.records import batches, bookmarks, commits, store
from journal.records.model import Record
from journal.util.jsonio import Json

MAX_COMMITS = 10_000
_SOURCE = "commits"
# Git walks all earlier pages again to skip them, so pages are few.
_PAGE, _PAGE_SECONDS = 2500, 120
_ASKED_AT_ONCE = 500  # hashes on one command line
_HOOK_PAGE, _HOOK_SECONDS = 50, 0.5
_KEPT_TIPS = 50


def take(ctx: Context) -> tuple[int, bool]:
    """Take in what is new, and return how many commits that was and whether older ones lie past the bound.

    Raises as `Git` does.
    """
    added, is_cut = 0, False
    while bookmark := _next_page(ctx, _bookmark(ctx)):
        new, read = _take_page(ctx, bookmark, _PAGE, _PAGE_SECONDS)
        added, is_cut = added + new, is_cut or read > MAX_COMMITS
    return added, is_cut


def follow(ctx: Context) -> None:
    """Take in as many new commits as a hook has time for."""
    if bookmark := _next_page(ctx, _bookmark(ctx)):
        with suppress(OSError, LookupError):  # a timeout is an OSError
            _take_page(ctx, bookmark, _HOOK_PAGE, _HOOK_SECONDS)


def _bookmark(ctx: Context) -> Json:
    with ctx.db.read():
        return bookmarks.get(ctx, ctx.project, _SOURCE)


def _next_page(ctx: Context, bookmark: Json) -> Json | None:
    """Return the bookmark of the page to read next, or None if there is none. It starts no git."""
    if "head" in bookmark:
        return bookmark
    head = ctx.checkout.head().get("commit")
    # A clone that has been deepened has more history behind the same tips.
    cut = ctx.checkout.shallow_stamp()
    tips = bookmark.get("tips", []) if (bookmark.get("shallow") or "") == cut else []
    return {"tips": tips, "shallow": cut, "head": head, "done": 0} if head and head not in tips else None


def _take_page(ctx: Context, bookmark: Json, size: int, seconds: float) -> tuple[int, int]:
    """Store a page. Return how many of its commits were new, and how many the run has seen, with one to look ahead."""
    repository, head, done = Git(ctx.checkout.root, seconds), bookmark["head"], bookmark["done"]
    size = min(size, MAX_COMMITS - done)
    listed = repository.commits(head, bookmark["tips"], done, size + 1)
    # A merge with no body says only that there was one.
    drafts = [commits.draft(ctx, commit) for commit in listed[:size] if not commit.is_merge or "\n" in commit.message]
    reworded = _reworded(ctx, repository, drafts)
    if len(listed) > size and done + size < MAX_COMMITS:
        bookmark = {**bookmark, "done": done + size}
    else:
        bookmark = {"tips": [*bookmark["tips"], head][-_KEPT_TIPS:], "shallow": bookmark["shallow"]}
    added = 0

    def put(draft: Record) -> None:
        nonlocal added
        added += capturing.mode(ctx, draft.created) == "on" and commits.put(ctx, draft)

    batches.write_each(ctx, drafts, put)
    with ctx.db.write():
        for record in commits.made_with(ctx, drafts) if reworded else ():
            if record.details.get("commit") in reworded:
                store.delete(ctx, record)
        bookmarks.put(ctx, ctx.project, _SOURCE, bookmark)
    return added, done + len(listed)


def _reworded(ctx: Context, repository: Git, drafts: list[Record]) -> set[str]:
    """Return the hashes of stored commits that these replace: made in the same second, and now on no branch."""
    with ctx.db.read():
        hashes = [str(record.details.get("commit")) for record in commits.made_with(ctx, drafts)]
    hashes = list(filter(git.is_hash, hashes))
    groups = (hashes[first : first + _ASKED_AT_ONCE] for first in range(0, len(hashes), _ASKED_AT_ONCE))
    return {commit for group in groups for commit in repository.abandoned(group)}
