"""Keeps a project's shared records in step with the .journal folder of the worktree that is asking.

The files are the truth, and git is their history. A project's worktrees share its rows, so each brings them to its own
files before it reads or writes. That makes no versions, and sync sends none of it.

`follow` is the quick check that each way in makes. When something has changed, shared_survey.py finds out what, and
shared_files.py stores it. Hooks load those only then.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from journal.context import Context
from journal.errors import Fault
from journal.records import filters, listing, lookup, rules, store
from journal.records.model import Record
from journal.team import folder

# A read waits this long at most.
_WAIT_SECONDS = 0.5


class Problem(NamedTuple):
    """A file in the .journal folder that was skipped, and why."""

    file: str
    reason: str


class _Transaction:
    def __init__(self) -> None:
        self.has_followed = False
        self.rewritten: list[str] = []
        self.rules: dict[Context, list[Record] | None] = {}


class TeamContext(Context):
    """A context whose changes to shared records reach their files."""

    def write_back(self, old: Record, new: Record) -> None:
        from journal.team import shared_files

        shared_files.write_back(self, old, new, rewritten(self))


def follow(ctx: Context) -> list[Problem]:
    """Bring the records to this worktree's files if need be, and return the problems that are new.

    A journal that cannot be written now is read from a copy in which that is done.
    """
    if (problems := try_to_follow(ctx)) is None:
        with suppress(Fault), ctx.db.write_to_copy():
            return follow(ctx)
    return problems or []


def try_to_follow(ctx: Context) -> list[Problem] | None:
    """Do what `follow` does in the journal itself, or return None if its records stay behind."""
    db = ctx.db
    if ctx.clock.fixed:
        return []
    if db.in_transaction:
        state = db.state(_Transaction)
        if not db.writing or state.has_followed:
            return []
        state.has_followed = True
        listed = folder.listing(ctx.checkout.root)
        return _catch_up(ctx, listed) if _is_behind(ctx, listed) else []
    listed, is_behind = folder.listing(ctx.checkout.root), False
    if listed or db.exists:
        with suppress(Fault):
            with db.read():
                is_behind = _is_behind(ctx, listed)
            if is_behind and not db.read_only:
                with db.write(min(db.wait_seconds, _WAIT_SECONDS)):
                    return follow(ctx)
    return None if is_behind else []


@contextmanager
def writing(ctx: Context, wait_seconds: float | None = None) -> Iterator[list[str]]:
    """Open or join a write in which the records are this worktree's, so that no other can come between.

    Once the block has ended, the list has the files that it wrote or deleted.
    """
    with ctx.db.write(wait_seconds):
        follow(ctx)
        earlier, changed = len(rewritten(ctx)), list[str]()
        yield changed
        changed += dict.fromkeys(rewritten(ctx)[earlier:])


def follow_anew(ctx: Context) -> None:
    """Bring the records to the files in this write, though no file has changed."""
    store.expire_shared(ctx, ctx.project)
    ctx.db.state(_Transaction).has_followed = False
    follow(ctx)


def standing_rules(ctx: Context) -> list[Record]:
    """Return the rules that hold in this worktree, global ones too: the user's own first, and then the newest."""
    found = listing.page(ctx, filters.Filter(filters.homes(ctx), ("rule",), ("active",)), -1)
    known = ctx.db.state(_Transaction).rules
    if ctx not in known and not (ctx.db.writing or ctx.clock.fixed):
        known[ctx] = None
        # The records are behind when the journal was locked or is read-only, or another worktree has asked since.
        if _is_behind(ctx, listed := folder.listing(ctx.checkout.root)):
            from journal.team.shared_survey import Survey

            known[ctx] = Survey(ctx, listed, every(ctx)).standing_rules()
    if (in_files := known.get(ctx)) is not None:
        found = list({rule.ref: rule for rule in in_files + [one for one in found if not one.shared_file]}.values())
    return sorted(found, key=lambda rule: (not rules.is_own(rule), -rule.at))


def every(ctx: Context) -> list[Record]:
    """Return the project's shared records, with those that have no file here and so count as forgotten."""
    clauses = """INDEXED BY shared_records WHERE home = ? AND instr(details, '"shared_file":') ORDER BY id"""
    return [record for record in lookup.select(ctx, clauses, (ctx.project,)) if record.shared_file]


def problems(ctx: Context) -> list[Problem]:
    """Return the files of this worktree that were skipped, but for those that wait."""
    return [problem for problem in _skipped(ctx) if problem.reason != folder.WAITS]


def waiting(ctx: Context) -> list[str]:
    """Return the files of this worktree whose rules count only once the user accepts them."""
    return [problem.file for problem in _skipped(ctx) if problem.reason == folder.WAITS]


def _skipped(ctx: Context) -> list[Problem]:
    query = "SELECT path, problem FROM shared_files WHERE worktree = ? AND problem IS NOT NULL ORDER BY path"
    return [Problem(*row) for row in ctx.db.rows(query, (ctx.checkout.worktree_id,))]


def rewritten(ctx: Context) -> list[str]:
    """Return the list of the files that this transaction has written or deleted."""
    return ctx.db.state(_Transaction).rewritten


def _is_behind(ctx: Context, listed: dict[str, str]) -> bool:
    if not listed and ctx.db.value("SELECT 1 FROM shared_folders LIMIT 1") is None:
        return False
    followed = ctx.db.value("SELECT stamp FROM shared_folders WHERE project = ?", (ctx.project,))
    return bool(listed or followed) and followed != folder.stamp(ctx.checkout.root, listed) and ctx.is_home


def _catch_up(ctx: Context, listed: dict[str, str]) -> list[Problem]:
    from journal.team import shared_files

    before = set(problems(ctx))
    shared_files.take(ctx, listed, records := every(ctx))
    ctx.db.execute("DELETE FROM shared_folders WHERE project = ?", (ctx.project,))
    # A rule of the user's holds without its file, and each worktree that lacks that has to say so.
    if listed or any(record.kind == "rule" for record in records):
        stamp = folder.stamp(ctx.checkout.root, listed)
        ctx.db.execute("INSERT INTO shared_folders VALUES (?, ?)", (ctx.project, stamp))
    return [problem for problem in problems(ctx) if problem not in before]
