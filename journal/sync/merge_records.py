"""Merges two records into one: copies of a record from two journals, or two records that have one name.

The result depends only on what is united, never on the order, so journals that swap exports agree.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType

from journal.context import Context
from journal.records import lineage, lookup, model, projects, remote, store
from journal.records.lineage import Parents, Version
from journal.records.model import Record
from journal.storage import erasing
from journal.sync import versions
from journal.sync.versions import Resolution


def unite(
    ctx: Context, stored: Record, other: Record, history: Iterable[Record] = (), parents: Parents = MappingProxyType({})
) -> Record:
    """Merge another record into the stored one, with its earlier versions and their parents by version id.

    One that is stored too has an id, and brings its own history. The older one's ref stays and the other becomes an
    alias. versions.py says what stands, and the rest is history.
    """
    theirs = [Version.of(version, parents) for version in history]
    as_stored = other._replace(id=stored.id, number=stored.number, claimant=stored.claimant, score=stored.score)
    if not theirs and not parents and as_stored == stored:
        return stored  # as for nearly every line of an export that comes again
    kept, own_parents = _history(ctx, stored)
    known = dict(kept)
    united, standing = stored, Version.of(stored, own_parents)
    joining: Record | None = other
    while joining is not None:
        if joining.id not in (0, stored.id):
            earlier, parents = _history(ctx, joining)
            theirs = list(earlier.values())
            store.delete_into(ctx, joining, stored)
        ours, theirs = [*known.values(), standing], [*theirs, Version.of(joining, parents)]
        *own_history, standing = versions.without_purged_sessions(ours, theirs)
        *their_history, arriving = versions.without_purged_sessions(theirs, ours)
        if [*own_history, standing] != ours:
            ctx.counters[erasing.PURGES] += 1
            remote.note_purge(ctx)
        known = {}
        for version in (*their_history, *own_history):
            versions.add(known, version)
        resolution = _resolve(known, (united, standing), (joining, arriving))
        standing = resolution.standing
        united = _joined(ctx, united, joining, standing)
        joining = namesake(ctx, united) if _place(united) != _place(stored) else None
    _save_history(ctx, united, kept, own_parents, known, resolution)
    return stored if united == stored else store.overwrite(ctx, stored, united)


def namesake(ctx: Context, record: Record) -> Record | None:
    """Return the other record that has this one's name where this one shows."""
    if record.name is None:
        return None
    holder = lookup.in_home(ctx, record.kind, record.name, record.home, record.namespace)
    return holder if holder and holder.id != record.id else None


def _place(record: Record) -> tuple[object, ...]:
    return record.name, record.namespace, record.home


def _history(ctx: Context, record: Record) -> tuple[dict[str, Version], Parents]:
    parents = lineage.parents_of(ctx, record)
    return {earlier.version_id: Version.of(earlier, parents) for earlier in store.history(ctx, record)}, parents


def _resolve(known: dict[str, Version], *sides: tuple[Record, Version]) -> Resolution:
    """Return what stands of two sides, and add to `known` what is to be kept of them."""
    if all(record.automatic for record, _ in sides):
        # Captured records keep no history, so one state stands whole.
        return Resolution(max(sides, key=lambda side: _progress(*side))[1])
    merged = [version for _, version in sides if version.is_merged]
    for _, version in sides:
        # A merged version is kept only once an edit is made on it, or each order of merging would leave its own.
        if version not in merged:
            versions.add(known, version)
    return versions.resolve(known or {version.id: version for version in merged})


def progress_of(record: Record) -> tuple[object, ...]:
    """Return what orders the states of a captured record. Of two, the greater stands."""
    return _progress(record, Version.of(record, {}))


def _progress(record: Record, version: Version) -> tuple[object, ...]:
    """Return how far a captured record has got. What someone did to it outranks what was captured since, and an
    exchange outranks a shorter copy that was read later."""
    curated, parts = record.details.get(store.CURATED), record.details.get("parts")
    return (
        curated if isinstance(curated, int) else 0,
        len(parts) if isinstance(parts, list) else 0,
        version.order,
        lineage.spelled(version.content),
    )


def _joined(ctx: Context, record: Record, other: Record, standing: Version) -> Record:
    # An automatic event moves in time whenever it happens again, so its time is part of its version.
    moves = record.automatic and other.automatic

    def age(one: Record) -> tuple[int, str, bool]:
        # Two machines may have captured one turn in different projects. It belongs where its standing state is.
        return (
            0 if moves else one.created,
            one.ref,
            bool(moves) and (one.updated, model.content_of(one)) != (standing.updated, standing.content),
        )

    older, younger = sorted((record, other), key=age)
    if age(older) == age(younger) and older.project != younger.project:
        older = min(record, other, key=lambda one: projects.uids(ctx.db, one.project))
    if older.ref != younger.ref:
        store.remove_alias(ctx, older.ref)
        store.add_alias(ctx, record, younger.ref)
    created = older.created
    if moves:
        created = max(one.created for one in (record, other) if (one.updated, one.version_id) == standing.order)
    identity = record._replace(
        ref=older.ref,
        created=created,
        project=older.project,
        at=created if record.kind == "event" else max(record.at, other.at, standing.updated),
        updated=standing.updated,
        version=None if standing.id == older.ref else standing.id,
    )
    return model.with_content(identity, standing.content)


def _save_history(
    ctx: Context,
    record: Record,
    kept: Mapping[str, Version],
    parents: Parents,
    known: Mapping[str, Version],
    resolution: Resolution,
) -> None:
    """Bring the stored history, which is `kept` and `parents`, up to what is known."""
    standing = resolution.standing
    for version in {**known, standing.id: standing}.values():
        wanted, present = None if version is standing else version[:3], kept.get(version.id)
        if wanted != (present and present[:3]):
            store.remove_version(ctx, record, version.id)
            if wanted:
                earlier = model.with_content(record, version.content)
                store.keep_version(ctx, earlier._replace(version=version.id, updated=version.updated))
        if version.parents != parents.get(version.id, ()):
            lineage.put_parents(ctx, record, version.id, version.parents)
    if resolution.fork != lineage.fork_of(ctx, record):
        lineage.put_fork(ctx, record, resolution.fork)
    if list(resolution.rivals) != lineage.rivals_of(ctx, record):
        lineage.put_rivals(ctx, record, resolution.rivals)
