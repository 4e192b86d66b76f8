"""Which shared rules count: those of a repository that the user has accepted, and always the user's own.

A file can name anyone as its author, so a rule is the user's own only if this journal had it in private. Its words are
kept apart from its record, which follows whatever others make of the file.
"""

import json

from journal import settings
from journal.context import Context
from journal.records import filters, model, projects, rules, store
from journal.records.model import Record
from journal.util import jsonio

_COURSE = ("status", "successor", "forgotten")


def choice(ctx: Context) -> bool | None:
    """Return whether this repository's shared rules are accepted, or None if the user has not said."""
    uids = projects.uids(ctx.db, ctx.project)
    said = ctx.db.value(
        f"SELECT is_accepted FROM shared_choices WHERE uid IN ({filters.marks(uids)}) AND place IN ('', ?) "
        "ORDER BY place DESC, is_accepted LIMIT 1",
        (*uids, ctx.checkout.stored_path),
    )
    return (settings.accepts_shared() or None) if said is None else bool(said)


def choose(ctx: Context, is_accepted: bool) -> None:
    """Accept this repository's shared rules, or decline those of its whole project."""
    uids = projects.uids(ctx.db, ctx.project)
    # A project that is given by name may span repositories that have nothing else in common.
    place = ctx.checkout.stored_path if is_accepted and ctx.given_project else ""
    ctx.db.execute(
        f"DELETE FROM shared_choices WHERE uid IN ({filters.marks(uids)}) AND ? IN ('', place)", (*uids, place)
    )
    ctx.db.execute("INSERT INTO shared_choices VALUES (?, ?, ?)", (uids[0], place, is_accepted))


def own_version(ctx: Context, record: Record) -> Record | None:
    """Return a rule as the user last gave it, or None if it was never theirs."""
    if record.kind != "rule":
        return None
    if not record.shared_file:
        return record
    if content := ctx.db.value("SELECT content FROM own_rules WHERE record = ?", (record.id,)):
        own = model.with_content(record, json.loads(content))
    elif record.version and (private := store.private_versions(ctx, record)):
        own = _with_course_of(record, private[-1])._replace(version=record.version, updated=record.updated)
    else:
        return None
    place = {key: record.details.get(key) for key in ("shared_file", "shared_id")}
    return own._replace(home=record.home, details=model.with_details(own, **place, via=via_of(own)))


def via_of(own: Record) -> str:
    """Return how the user's rule came in. On a shared record, that detail marks the words as theirs."""
    return str(own.details.get("via", "script"))


def keep_own(ctx: Context, own: Record) -> None:
    """Note a version of a shared rule as the user's."""
    details = model.with_details(own, shared_file=None, shared_id=None, shared_as=None)
    content = jsonio.compact(model.content_of(own._replace(details=details)))
    ctx.db.execute("REPLACE INTO own_rules VALUES (?, ?)", (own.id, content))


def note_change(ctx: Context, old: Record, new: Record) -> None:
    """Carry a change that was made here to the user's own version, which never takes on another's words."""
    if new.kind != "rule":
        return
    if rules.is_own(old) or rules.is_own(new):
        keep_own(ctx, new)
    elif own := own_version(ctx, old):
        keep_own(ctx, _with_course_of(new, own))


def say_the_same(one: Record, other: Record) -> bool:
    """True if two rules have the same words, guard the same, and both stand or neither does."""

    def said(rule: Record) -> tuple[object, ...]:
        guarded = (set(rule.details.get(key, ())) for key in rules.GUARD)
        return rule.text.split(), rule.status, *guarded

    return said(one) == said(other)


def _with_course_of(record: Record, version: Record) -> Record:
    """Return the version, replaced or forgotten as the record is."""
    return version._replace(**{field: getattr(record, field) for field in _COURSE})
