"""Shares records with a team, through the repository's .journal folder."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.errors import InvalidArgument
from journal.records import credentials, lookup, model, shared, shared_fields, store
from journal.records.model import Record


class SharedFile(NamedTuple):
    """A shared record, and its file relative to the top of the worktree."""

    ref: str
    file: str


class SkippedFile(NamedTuple):
    """A file in the .journal folder that could not be taken, and why."""

    file: str
    reason: str


class SharedFolder(NamedTuple):
    """What a worktree's .journal folder holds."""

    shared: list[SharedFile]
    skipped: list[SkippedFile]


def share(ctx: Context, refs: Sequence[str]) -> list[SharedFile]:
    """Write each record to a file of its own, or none if any cannot be shared."""
    with ctx.db.write():
        if not shared.is_home(ctx):
            raise InvalidArgument("records are shared from their project's own folder, and this is not it")
        shared.follow(ctx)
        records = {record.ref: record for record in (lookup.resolve(ctx, ref) for ref in refs)}
        done = [record if record.shared_file else _share(ctx, record) for record in records.values()]
    return [SharedFile(record.ref, str(record.shared_file)) for record in done]


def branch_warning(ctx: Context) -> str | None:
    """Return a warning if what is shared here will not hold on the main branch, since its files are on another."""
    head = ctx.checkout.head()
    if "commit" not in head or (main := ctx.checkout.main_branch() or "") == head.get("branch"):
        return None
    here = f"the branch {head['branch']}" if "branch" in head else "a detached HEAD"
    return (
        f"you are on {here}. A shared record counts only where its file is, even for you: once the files are "
        f"committed here, a rule does not guard and a search finds none of these on {main + ' or ' if main else ''}any "
        "other branch until you merge them there."
    )


def contents(ctx: Context) -> SharedFolder:
    """Return the records that are shared in this worktree, and the files that were skipped."""
    shared.follow(ctx)
    with ctx.db.read():
        files = [SharedFile(one.ref, str(one.shared_file)) for one in shared.every(ctx) if not one.forgotten]
        skipped = [SkippedFile(problem.file, problem.reason) for problem in shared.problems(ctx)]
    return SharedFolder(sorted(files, key=lambda one: one.file), skipped)


def _share(ctx: Context, record: Record) -> Record:
    if reason := _why_not(ctx, record):
        raise InvalidArgument(f"{record.ref} cannot be shared: {reason}")
    details = model.with_details(record, shared_file=shared_fields.path_for(record))
    return store.revise(ctx, record, home=record.project, author=record.author or ctx.user_name, details=details)


def _why_not(ctx: Context, record: Record) -> str | None:
    # A lesson that is global only by detection becomes its project's.
    is_detected = record.kind == "lesson" and not record.details.get("declared_global")
    if record.automatic:
        return "it was captured; write down what matters in it, and share that"
    if shared_fields.KINDS.get(record.type or record.kind) != record.kind:
        return f"only these can be: {', '.join(f'{name}s' for name in shared_fields.KINDS)}"
    if record.scope == "global" and not is_detected:
        return "it is global; write it again with the scope 'project'"
    if record.project != ctx.project:
        return "it belongs to another project"
    if credentials.in_stored(ctx, record):
        return "it looks like it holds a credential"
    return None
