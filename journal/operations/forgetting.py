"""Forgets, restores or purges records, one or many at once, and deletes a project."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from journal.capture import waiting
from journal.context import Context, Progress
from journal.conversations import store as conversations
from journal.errors import InvalidArgument
from journal.operations import reading
from journal.records import batches, events, filters, forgetting, lookup, matching, projects, sessions, store
from journal.records.filters import Filter
from journal.records.matching import Match
from journal.records.model import Kind, Record
from journal.storage import erasing
from journal.sync import purged
from journal.team import shared

Action = Literal["forget", "restore", "purge"]
# Does an action to one record, inside a transaction.
_Change = Callable[[Context, Record, Action], object]


class Criteria(NamedTuple):
    """Which of the records made in this project to take. Every field that is set must hold."""

    conversation: str | None = None
    session: str | None = None
    kind: Kind | None = None
    type: str | None = None
    tags: Sequence[str] | None = None
    since: str | None = None
    until: str | None = None
    captured: bool = False


@dataclass(frozen=True, kw_only=True)
class Forgotten:
    """The records that were forgotten, restored or purged, or in a dry run would be."""

    refs: tuple[str, ...]
    counts: dict[str, int]  # by kind, and events by type
    dry_run: bool
    erased: bool = False  # after a purge: their bytes have left the file
    changed_files: tuple[str, ...] = ()  # the files of shared records that were deleted or written again
    warnings: tuple[str, ...] = ()  # after a purge: where else the text still is


def action_of(*, restore: bool, purge: bool) -> Action:
    """Return the action that the two flags ask for."""
    if restore and purge:
        raise InvalidArgument("give 'restore' or 'purge', not both")
    return "purge" if purge else "restore" if restore else "forget"


def forget(ctx: Context, ref: str, *, restore: bool = False) -> Record:
    """Hide a record, or with `restore` bring it back."""
    with ctx.db.write():
        record = lookup.resolve(ctx, ref, forgotten=True)
        return forgetting.restore(ctx, record) if restore else forgetting.forget(ctx, record)


def purge(ctx: Context, ref: str, on_done: Callable[[bool, list[str]], None]) -> Record:
    """Erase a record for good, and return it as it was. The start of a ref is not enough.

    Its bytes can leave the file only after the commit. `on_done` then learns whether they did, and gets a warning for
    each other place that still has the text.
    """
    with ctx.db.write():
        waiting.take_all(ctx)
        record = lookup.resolve(ctx, ref, whole=True, forgotten=True)
        forgetting.purge(ctx, record)
        ctx.db.afterwards(lambda: on_done(erase(ctx), purged.warnings(ctx, [record.ref])))
    return record


def by_refs(ctx: Context, refs: Sequence[str], action: Action, progress: Progress | None = None) -> Forgotten:
    """Act on the records named. If one of them can't be found, none is changed."""
    with ctx.db.read():
        records = [lookup.resolve(ctx, ref, whole=action == "purge", forgotten=True) for ref in refs]
    rows = sorted({(one.created, one.id, one.ref, one.type or one.kind) for one in records})
    return _apply(ctx, rows, action, _change, False, progress)


def by_criteria(
    ctx: Context, criteria: Criteria, action: Action, *, dry_run: bool, progress: Progress | None = None
) -> Forgotten:
    """Act on the records that match. A purge also takes those that were forgotten before."""
    for name, value in criteria._asdict().items():
        # An unset shell variable must not widen the choice.
        if value is not None and name != "captured" and not "".join(value).strip():
            raise InvalidArgument(f"'{name}' is empty")
    if criteria == Criteria():
        raise InvalidArgument("name the records, or choose them by conversation, session, kind, type, tag or period")
    waiting.take_all(ctx)
    with ctx.db.read():
        conversation = criteria.conversation and conversations.id_of(ctx, criteria.conversation)
        rows = _matches(ctx, _filter(ctx, criteria._replace(conversation=conversation)), action)
    is_whole = criteria._replace(captured=False) == Criteria(criteria.conversation)
    if conversation and is_whole and rows and action == "purge" and not dry_run:
        # Its transcript may have turns that were never captured, and so get no tombstone of their own.
        with ctx.db.write():
            matching.mark_erased(ctx, conversation)
    return _apply(ctx, rows, action, _change_matching, dry_run, progress)


def delete_project(ctx: Context, name: str, *, dry_run: bool, progress: Progress | None = None) -> Forgotten:
    """Purge all of a project's records, and take it off the list. The global records that were made in it stay."""
    waiting.take_all(ctx)
    with ctx.db.read():
        project = projects.require(ctx.db, name)
        uids, rows = projects.uids(ctx.db, project), _matches(ctx, Filter((project,), bulk=True), "purge")
    own = ctx.for_project(name)
    if not dry_run:
        with ctx.db.write():
            for uid in uids:
                matching.mark_erased(own, uid)

    def purge(ctx: Context, record: Record, _: Action) -> None:
        # Nothing is left to reinstate, and the team's files must stay. The time tells these from single purges.
        store.purge(ctx, record, matching.deleted_at(ctx, project))

    return _apply(own, rows, "purge", purge, dry_run, progress)


def _filter(ctx: Context, criteria: Criteria) -> Filter:
    if criteria.type and criteria.kind not in (None, "event"):
        raise InvalidArgument(f"'type' is for events, and 'kind' is {criteria.kind}")
    filter_ = Filter(
        filters.homes(ctx),
        ("event",) if criteria.type else (criteria.kind,) if criteria.kind else (),
        types=(events.known_type(criteria.type),) if criteria.type else (),
        project=ctx.project,
        conversation=criteria.conversation,
        tags=store.clean_tags(criteria.tags),
        automatic=criteria.captured or None,
        bulk=True,
    )
    if session := sessions.name_for(ctx, criteria.session):
        filter_ = matching.of_session(filter_, session)
    return matching.made_between(matching.unshared(filter_), *reading.period(ctx, criteria.since, criteria.until))


def _matches(ctx: Context, filter_: Filter, action: Action) -> list[Match]:
    states = (False, True) if action == "purge" else (action == "restore",)
    return sorted(row for state in states for row in matching.every(ctx, filter_._replace(forgotten=state)))


def _change(ctx: Context, record: Record, action: Action) -> None:
    """Do the action, with all that follows from it for other records."""
    if action == "purge":
        forgetting.purge(ctx, record)
    elif action == "forget" and not record.forgotten:
        forgetting.forget(ctx, record)
    elif action == "restore" and record.forgotten:
        forgetting.restore(ctx, record)


def _change_matching(ctx: Context, record: Record, action: Action) -> None:
    """Do the action, but let no session take its decisions and todos along: each must pass the filters itself."""
    if record.kind != "session" or action == "restore":
        _change(ctx, record, action)
    elif action == "purge":
        forgetting.purge_alone(ctx, record)
    else:
        store.revise(ctx, record, forgotten=1)


def _apply(
    ctx: Context, rows: list[Match], action: Action, change: _Change, dry_run: bool, progress: Progress | None
) -> Forgotten:
    """Act on the records, given oldest first, in short transactions. A purge ends with one scrub."""
    refs = tuple(ref for _, _, ref, _ in rows)
    result = Forgotten(refs=refs, counts=dict(Counter(row[3] for row in rows).most_common()), dry_run=dry_run)
    if dry_run:
        return result

    changed_files: list[str] = []

    def write(ref: str) -> None:
        if record := lookup.by_ref(ctx, ref):  # another process may have purged it meanwhile
            earlier = len(shared.rewritten(ctx))
            change(ctx, record, action)
            changed_files.extend(shared.rewritten(ctx)[earlier:])

    # Forgetting a replacement reinstates what it replaced, so the newest goes first and comes back last.
    batches.write_each(ctx, refs if action == "restore" else reversed(refs), write, progress)
    scrubbed: list[bool] = []
    warnings: list[str] = []
    if action == "purge" and ctx.db.exists:
        with ctx.db.write():  # in the caller's transaction, the scrub has to wait for its end
            ctx.db.afterwards(lambda: scrubbed.append(erase(ctx, progress)))
        warnings = purged.warnings(ctx, refs) if refs else []
    files = tuple(dict.fromkeys(changed_files))
    return replace(result, erased=any(scrubbed), changed_files=files, warnings=tuple(warnings))


def erase(ctx: Context, progress: Progress | None = None) -> bool:
    """Erase purged text from the journal's bytes and from all that it made beside them. False if any is left."""
    is_erased = erasing.scrub(ctx.db, progress or (lambda *_: None))
    waiting.take_all(ctx)  # what came for a purged turn meanwhile is dropped
    return is_erased
