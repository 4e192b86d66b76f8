"""Shares records with a team, through the repository's .journal folder."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from journal.context import Context
from journal.errors import InvalidArgument, TooLarge
from journal.git.history import Git
from journal.records import credentials, lookup, model, rules, store
from journal.records.model import Record
from journal.team import folder, shared, shared_fields, shared_rules
from journal.team.shared_survey import LIMITS, Survey

# Of the files that git is asked about, which keeps its command line short enough for every platform.
_MAX_ASKED = 100


class SharedFile(NamedTuple):
    """A shared record, and its file relative to the top of the worktree."""

    ref: str
    file: str


class SkippedFile(NamedTuple):
    """A file in the .journal folder that could not be taken, and why."""

    file: str
    reason: str

    @property
    def is_waiting(self) -> bool:
        """True if nothing is wrong with it, but its rule is not accepted."""
        return self.reason == folder.WAITS


class SharedFolder(NamedTuple):
    """What a worktree's .journal folder holds."""

    shared: list[SharedFile]
    skipped: list[SkippedFile]


def share(ctx: Context, refs: Sequence[str]) -> list[SharedFile]:
    """Write each record to a file of its own, or none if any cannot be shared."""
    with shared.writing(ctx):
        _refuse_elsewhere(ctx)
        records = {record.ref: record for record in (lookup.resolve(ctx, ref) for ref in refs)}
        done = [_share(ctx, record) for record in records.values()]
        # A file past the limits is not read, and its record would then stop counting.
        if folder.NAME in Survey(ctx, folder.listing(ctx.checkout.root), shared.every(ctx)).files:
            raise TooLarge(f"{folder.NAME} would be past its limits of {LIMITS}")
    return [SharedFile(record.ref, str(record.shared_file)) for record in done]


def can_share(ctx: Context, record: Record) -> bool:
    """True if it is not shared yet, and `share` would take it."""
    return ctx.is_home and not record.shared_file and _why_not(ctx, record) is None


def choose(ctx: Context, *, is_accepted: bool) -> list[Record]:
    """Accept this repository's shared rules, present and future, or decline them. Return those of others that stand."""
    with ctx.db.write():
        _refuse_elsewhere(ctx)
        shared_rules.choose(ctx, is_accepted)
        if not is_accepted:
            # Those of other branches too, which a list of forgotten rules would show.
            for record in shared.every(ctx):
                if record.kind == "rule" and not shared_rules.own_version(ctx, record):
                    store.delete(ctx, record)
        shared.follow_anew(ctx)
        return [rule for rule in shared.standing_rules(ctx) if not rules.is_own(rule)]


def ignored_warning(ctx: Context, files: Sequence[str]) -> str | None:
    """Return a warning if git ignores any of these shared files, so that no commit would take it."""
    with suppress(OSError, LookupError):  # git refuses where it ignores none
        if files and ctx.checkout.git_dir:
            said = Git(ctx.checkout.root).run("check-ignore", "--", *files[:_MAX_ASKED]).splitlines()
            return (
                f"git ignores {said[0]}, so your team will not get it. `git check-ignore -v` on it names the line to "
                f"remove, or `git add --force {folder.NAME}` adds it anyway."
            )
    return None


def branch_warning(ctx: Context) -> str | None:
    """Return a warning if what is shared here will not hold on the main branch, since its files are on another."""
    head = ctx.checkout.head()
    if "commit" not in head or (main := ctx.checkout.main_branch() or "") == head.get("branch"):
        return None
    here = f"the branch {head['branch']}" if "branch" in head else "a detached HEAD"
    return (
        f"you are on {here}. Apart from your own rules, a shared record counts only where its file is, even for you: "
        f"once the files are committed here, a search finds none of these on {main + ' or ' if main else ''}any "
        "other branch until you merge them there."
    )


def contents(ctx: Context) -> SharedFolder:
    """Return the records that are shared in this worktree, and the files that were skipped."""
    with ctx.db.read():
        skipped = [SkippedFile(*problem) for problem in shared.problems(ctx)]
        skipped += [SkippedFile(file, folder.WAITS) for file in shared.waiting(ctx)]
        left_out = {one.file for one in skipped}
        here = (one for one in shared.every(ctx) if not one.forgotten and one.shared_file not in left_out)
        files = [SharedFile(one.ref, str(one.shared_file)) for one in here]
    return SharedFolder(sorted(files, key=lambda one: one.file), skipped)


def _refuse_elsewhere(ctx: Context) -> None:
    if not ctx.is_home:
        raise InvalidArgument("records are shared from their project's own folder, and this is not it")


def _share(ctx: Context, record: Record) -> Record:
    if record.shared_file:
        if record.project == ctx.project and folder.read(ctx.checkout.root, record.shared_file) is None:
            # Sharing it again writes its file, where this worktree lacks that.
            ctx.write_back(record._replace(details=model.with_details(record, shared_file=None)), record)
        return record
    if reason := _why_not(ctx, record):
        raise InvalidArgument(f"{record.ref} cannot be shared: {reason}")
    via = shared_rules.via_of(record) if record.kind == "rule" else None
    details = model.with_details(record, shared_file=shared_fields.path_for(record), via=via)
    return store.revise(ctx, record, home=record.project, author=record.author or ctx.user_name, details=details)


def _why_not(ctx: Context, record: Record) -> str | None:
    # A lesson that is global only by detection becomes its project's.
    is_detected = record.kind == "lesson" and not record.details.get("declared_global")
    if record.automatic:
        return "it was captured; write down what matters in it, and share that"
    if record.status == "proposed":
        return f"it is only proposed; `journal rule accept {record.ref}` makes it a rule"
    if shared_fields.KINDS.get(record.type or record.kind) != record.kind:
        return f"only these can be: {', '.join(f'{name}s' for name in shared_fields.KINDS)}"
    if record.scope == "global" and not is_detected:
        return "it is global; write it again with the scope 'project'"
    if record.project != ctx.project:
        return "it belongs to another project"
    if credentials.in_stored(ctx, record):
        return "it looks like it holds a credential"
    return None
