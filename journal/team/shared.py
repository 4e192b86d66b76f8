"""Keeps a project's shared records in step with the .journal folder of the worktree that is asking.

The files are the truth, and git is their history. A project's worktrees share its rows, so each brings them to its own
files before it reads or writes. That makes no versions, and sync sends none of it.

This module is the quick check that every call makes. When something has changed, shared_survey.py finds out what, and
shared_files.py stores it.
"""

from contextlib import suppress
from typing import NamedTuple

from journal import settings
from journal.context import Context
from journal.errors import Fault
from journal.records import lookup, projects
from journal.records.model import Record
from journal.team import folder

# A read waits this long at most, and then answers from the rows as they are.
_WAIT_SECONDS = 0.5
# The problem of a rule's file in a repository that is not accepted. Nothing of such a rule is stored.
WAITS = "its rule waits for `journal share --accept`"


class Problem(NamedTuple):
    """A file in the .journal folder that was skipped, and why."""

    file: str
    reason: str


class _Transaction:
    def __init__(self) -> None:
        self.has_followed = False
        self.rewritten: list[str] = []
        self.rules: dict[Context, list[Record] | None] = {}


def follow(ctx: Context) -> list[Problem]:
    """Bring the records to this worktree's files if need be, and return the problems that are new."""
    db = ctx.db
    if db.read_only or ctx.clock.fixed:
        return []
    if db.in_transaction:
        state = db.state(_Transaction)
        if not db.writing or state.has_followed:
            return []
        state.has_followed = True
        listing = folder.listing(ctx.checkout.root)
        return _catch_up(ctx, listing) if _is_behind(ctx, listing) else []
    listing = folder.listing(ctx.checkout.root)
    if listing or db.exists:
        with suppress(Fault):
            with db.read():
                if not _is_behind(ctx, listing):
                    return []
            with db.write(min(db.wait_seconds, _WAIT_SECONDS)):
                return follow(ctx)
    return []


def follow_anew(ctx: Context) -> None:
    """Bring the records to the files in this write, though no file has changed."""
    expire(ctx, ctx.project)
    ctx.db.state(_Transaction).has_followed = False
    follow(ctx)


def rules_if_behind(ctx: Context) -> list[Record] | None:
    """Return the shared rules that stand in this worktree, if its records cannot be relied on for them.

    They cannot when the journal was locked or is read-only, or when another worktree has asked since.
    """
    if ctx.db.writing or ctx.clock.fixed:
        return None
    known = ctx.db.state(_Transaction).rules
    if ctx not in known:
        known[ctx] = None
        if _is_behind(ctx, listing := folder.listing(ctx.checkout.root)):
            from journal.team.shared_survey import Survey

            known[ctx] = Survey(ctx, listing, every(ctx)).standing_rules()
    return known[ctx]


def is_home(ctx: Context) -> bool:
    """True if this worktree holds the project. One that was named for a single call may lie anywhere."""
    if ctx.given_project in (None, settings.project_name(None)):
        return True
    return ctx.checkout.main in projects.locators(ctx.db, ctx.project, "path")


def every(ctx: Context) -> list[Record]:
    """Return the project's shared records, with those that have no file here and so count as forgotten."""
    clauses = """INDEXED BY shared_records WHERE home = ? AND instr(details, '"shared_file":') ORDER BY id"""
    return [record for record in lookup.select(ctx, clauses, (ctx.project,)) if record.shared_file]


def problems(ctx: Context) -> list[Problem]:
    """Return the files of this worktree that were skipped, but for those that wait."""
    return [problem for problem in _skipped(ctx) if problem.reason != WAITS]


def waiting(ctx: Context) -> list[str]:
    """Return the files of this worktree whose rules count only once the user accepts them."""
    return [problem.file for problem in _skipped(ctx) if problem.reason == WAITS]


def _skipped(ctx: Context) -> list[Problem]:
    query = "SELECT path, problem FROM shared_files WHERE worktree = ? AND problem IS NOT NULL ORDER BY path"
    return [Problem(*row) for row in ctx.db.rows(query, (ctx.checkout.worktree_id,))]


def rewritten(ctx: Context) -> list[str]:
    """Return the list of the files that this transaction has written or deleted."""
    return ctx.db.state(_Transaction).rewritten


def expire(ctx: Context, project: int) -> None:
    """Make the next transaction compare the project's records with the files again."""
    ctx.db.execute("REPLACE INTO shared_folders VALUES (?, 'expired')", (project,))


def _is_behind(ctx: Context, listing: dict[str, str]) -> bool:
    if not listing and ctx.db.value("SELECT 1 FROM shared_folders LIMIT 1") is None:
        return False
    followed = ctx.db.value("SELECT stamp FROM shared_folders WHERE project = ?", (ctx.project,))
    return bool(listing or followed) and followed != folder.stamp(ctx.checkout.root, listing) and is_home(ctx)


def _catch_up(ctx: Context, listing: dict[str, str]) -> list[Problem]:
    from journal.team import shared_files

    before = set(problems(ctx))
    shared_files.take(ctx, listing, records := every(ctx))
    ctx.db.execute("DELETE FROM shared_folders WHERE project = ?", (ctx.project,))
    # A rule of the user's holds without its file, and each worktree that lacks that has to say so.
    if listing or any(record.kind == "rule" for record in records):
        stamp = folder.stamp(ctx.checkout.root, listing)
        ctx.db.execute("INSERT INTO shared_folders VALUES (?, ?)", (ctx.project, stamp))
    return [problem for problem in problems(ctx) if problem not in before]
