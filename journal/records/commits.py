"""Commits, as captured events with the details "commit" (the whole hash) and "files".

A commit's ref follows from its author, its author's time and its subject, which a rebase keeps. Two machines therefore
arrive at the same record, a rewritten commit updates it, and a tombstone keeps a purged one away.
"""

from journal import limits
from journal.context import Context
from journal.git.history import Commit
from journal.records import captured, lookup, store
from journal.records.model import Record
from journal.util import jsonio, refs, times

_MAX_MESSAGE = 16_000
_MAX_FILES = 100


def draft(ctx: Context, commit: Commit) -> Record:
    """Return the commit as a record that is fit to store. It needs no transaction, and has no project yet."""
    text = captured.cleaned_ends(ctx, commit.message, _MAX_MESSAGE)
    author = captured.cleaned(ctx, commit.author, limits.NAME)
    names = "\n".join(name for name in commit.files[:_MAX_FILES] if len(name) <= limits.NAME)
    files = captured.cleaned(ctx, names, _MAX_FILES * limits.PATH).splitlines()
    at = min(max(commit.second * times.SECOND, 1), ctx.clock.now())
    subject = commit.message.partition("\n")[0]
    return Record("event", 0, 0, text, status="active", type="commit", author=author or None, automatic=1)._replace(
        ref=f"e-{refs.quick_id(f'commit {commit.second} {commit.written_author} {subject}')}",
        created=at,
        updated=at,
        details={"commit": commit.hash, "files": files} if files else {"commit": commit.hash},
    )


def put(ctx: Context, commit: Record) -> bool:
    """Store a draft, or update the record of its earlier form. True if it is new."""
    project, ref = ctx.project, commit.ref
    known, purged = lookup.by_ref(ctx, ref), lookup.tombstone(ctx, ref)
    if (known and known.project != project) or (purged and purged[1] != project):  # a fork shares its history
        ref = f"e-{refs.quick_id(f'{ref} {ctx.project_name}')}"
        known, purged = lookup.by_ref(ctx, ref), lookup.tombstone(ctx, ref)
    if known and not known.forgotten:
        store.revise(ctx, known, text=commit.text, details=commit.details)
    if known or purged:
        return False
    store.create(ctx, commit._replace(ref=ref, project=project, home=project))
    return True


def made_with(ctx: Context, commits: list[Record]) -> list[Record]:
    """Return the other stored commits that have the author and the time of one of these drafts."""
    made, own = {(commit.author, commit.created) for commit in commits}, {commit.ref for commit in commits}
    found = lookup.select(
        ctx,
        "INDEXED BY automatic_by_time WHERE automatic = 1 AND home = ? AND type = 'commit' AND NOT forgotten "
        "AND at IN (SELECT value FROM json_each(?))",
        (ctx.project, jsonio.compact([at for _, at in made])),
    )
    return [record for record in found if (record.author, record.at) in made and record.ref not in own]
