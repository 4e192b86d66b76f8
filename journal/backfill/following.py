"""Keeps up, at each start, with the commits and files of a project that has had a backfill."""

from journal.context import Context
from journal.records import bookmarks


def catch_up(ctx: Context) -> None:
    """Take in as many new commits and changed files as a hook has time for. Without a backfill, it loads nothing."""
    with ctx.db.read():
        is_followed = bookmarks.exist(ctx, ctx.project)
    if is_followed:
        from journal.backfill import commits, documents

        commits.follow(ctx)
        documents.follow(ctx)
