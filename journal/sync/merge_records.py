"""Merges two records into one: copies of a record from two journals, or two records that have one name.

The result depends only on what is united, never on the order, so journals that swap exports agree.
"""

from journal.context import Context
from journal.records import lookup, model, projects, store
from journal.records.model import Record
from journal.util import jsonio, refs


def unite(ctx: Context, stored: Record, other: Record) -> Record:
    """Merge another record, which has an id if it is stored too, into the stored one.

    The older one's ref stays and the other becomes an alias. The later version stands and the other is history.
    """
    if other._replace(id=stored.id, number=stored.number, claimant=stored.claimant, score=stored.score) == stored:
        return stored  # as for nearly every line of an export that comes again
    united = stored
    joining: Record | None = other
    while joining is not None:
        if joining.id not in (0, stored.id):
            store.delete_into(ctx, joining, stored)
        united = _joined(ctx, united, joining)
        joining = namesake(ctx, united) if _place(united) != _place(stored) else None
    return stored if united == stored else store.overwrite(ctx, stored, united)


def namesake(ctx: Context, record: Record) -> Record | None:
    """Return the other record that has this one's name where this one shows."""
    if record.name is None:
        return None
    holder = lookup.in_home(ctx, record.kind, record.name, record.home, record.namespace)
    return holder if holder and holder.id != record.id else None


def _place(record: Record) -> tuple[object, ...]:
    return record.name, record.namespace, record.home


def _joined(ctx: Context, record: Record, other: Record) -> Record:
    # An automatic event moves in time whenever it happens again, so its time is part of its version.
    moves = record.automatic and other.automatic

    def age(one: Record) -> tuple[int, str]:
        return 0 if moves else one.created, one.ref

    older, younger = sorted((record, other), key=age)
    if age(older) == age(younger) and older.project != younger.project:
        older = min(record, other, key=lambda one: projects.uids(ctx.db, one.project))
    if older.ref != younger.ref:
        store.remove_alias(ctx, older.ref)
        store.add_alias(ctx, record, younger.ref)
    # A first version's id is its record's ref, which may be about to change.
    standing = _with_version(
        ctx, record._replace(version=record.version_id), other._replace(id=record.id, version=other.version_id)
    )
    created = standing.created if moves else older.created
    identity = record._replace(
        ref=older.ref,
        created=created,
        project=older.project,
        at=created if record.kind == "event" else max(record.at, other.at, standing.updated),
        updated=standing.updated,
        version=None if standing.version == older.ref else standing.version,
    )
    return model.with_content(identity, model.content_of(standing))


def _with_version(ctx: Context, standing: Record, version: Record) -> Record:
    """Add a version to the record, and return the one that stands then."""
    twin = standing if version.version == standing.version else store.earlier_version(ctx, standing, version.version_id)
    if twin is None:
        return _later_of(ctx, standing, version)
    same = model.content_of(twin) == model.content_of(version)
    if same and version.updated <= twin.updated:
        return standing
    # One id for two contents: an export was edited, or two machines imported two states of another tool's store.
    loser, winner = sorted((twin, version), key=lambda one: (one.updated, _spelled(one)))
    store.remove_version(ctx, standing, version.version_id)
    standing = winner if twin is standing else _later_of(ctx, standing, winner)
    if same:
        return standing
    return _with_version(ctx, standing, loser._replace(version=refs.derived_id(loser.version, _spelled(loser))))


def _later_of(ctx: Context, one: Record, other: Record) -> Record:
    earlier, later = sorted((one, other), key=lambda version: (version.updated, version.version_id))
    if not earlier.automatic:
        store.keep_version(ctx, earlier)
    return later


def _spelled(version: Record) -> str:
    return jsonio.compact(model.content_of(version))
