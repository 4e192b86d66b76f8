"""What an agent may read and change through the server. People and programs are not bound by it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from journal.context import Context
from journal.errors import Forbidden
from journal.records.model import EVERYWHERE, Record

_is_lifted = ContextVar("is_lifted", default=False)


@contextmanager
def lifted() -> Iterator[None]:
    """Let this thread reach every project: for a read that asks to, or a tool whose original knew no projects."""
    token = _is_lifted.set(True)
    try:
        yield
    finally:
        _is_lifted.reset(token)


def is_within(ctx: Context, record: Record) -> bool:
    """False if the client is an agent, and the record shows only in another project."""
    return not _apply_to(ctx) or record.home in (EVERYWHERE, ctx.project)


def check_within(ctx: Context, record: Record) -> None:
    if not is_within(ctx, record):
        raise Forbidden(
            f"{record.ref} belongs to another project: journal_read shows it with scope 'all', and no tool changes it"
        )


def check_change(ctx: Context, record: Record, changed: Record | None, successor: Record | None = None) -> None:
    """Raise if the client may not make the record into `changed`, which is None for a purge."""
    if not _apply_to(ctx):
        return
    check_within(ctx, record)
    if _is_users_rule(record) and (changed is None or not _holds_no_less(record, changed)):
        raise Forbidden(
            f"{record.ref} is a rule that the user set, so only they can forget, restore or replace it: "
            f"ask them to run `journal forget {record.ref}` or `journal rule add TEXT --replaces {record.ref}`"
        )
    if record.status == "proposed" and (changed is None or changed.forgotten != record.forgotten):
        raise Forbidden(f"{record.ref} is a proposal, which only the user can decline, restore or purge")
    if record.project != ctx.project and (
        changed is None
        or changed.forgotten > record.forgotten
        or any(one and one.home != EVERYWHERE for one in (changed, successor))
    ):
        raise Forbidden(
            f"{record.ref} is global and was made in another project: a global record can correct it, "
            "but only the user can take it away"
        )


def _apply_to(ctx: Context) -> bool:
    return ctx.confined and not _is_lifted.get()


def _is_users_rule(record: Record) -> bool:
    """True for any rule but one that an agent recorded and nobody has shared."""
    return record.kind == "rule" and (record.details.get("via") != "agent" or record.shared_file is not None)


def _holds_no_less(rule: Record, changed: Record) -> bool:
    """True if the change at most widens the rule's guard, or lets it stand again."""
    # A guard that requires nothing is never silent, so a first requirement weakens it.
    required, now_required = (set(one.details.get("requires", ())) for one in (rule, changed))
    is_guard = "commands" in rule.details or "paths" in rule.details
    return (
        (not now_required or not is_guard or (bool(required) and required <= now_required))
        and (changed.text, changed.home, changed.forgotten) == (rule.text, rule.home, rule.forgotten)
        and changed.status in (rule.status, "active")
        and _is_users_rule(changed)
        and all(set(rule.details.get(key, ())) <= set(changed.details.get(key, ())) for key in ("commands", "paths"))
    )
