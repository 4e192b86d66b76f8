"""Records as the toolsets that know no projects see them: all projects at once, and one record to a name."""

from itertools import islice

from journal.context import Context
from journal.errors import NotFound, short_repr
from journal.records import filters, interop, listing, lookup, model, store
from journal.records.filters import Filter
from journal.records.model import Record


def in_all_projects(ctx: Context, *kinds: model.Kind) -> Filter:
    """Return a filter for these kinds in every project, without the documents that a backfill took in."""
    filter_ = Filter(filters.homes(ctx, "all"), kinds)
    return interop.without_captured_documents(filter_) if "document" in kinds else filter_


def require(ctx: Context, kind: model.Kind, name: str, what: str, namespace: str = "") -> Record:
    """Return the record that a name means, or raise NotFound. `what` is the toolset's own word for it."""
    record = lookup.in_any_project(ctx, kind, name, namespace)
    if record is None:
        raise NotFound(
            f"{what} {short_repr(name)} not found" + (f" in namespace {short_repr(namespace)}" if namespace else "")
        )
    return record


def todo_numbered(ctx: Context, number: int) -> Record | None:
    """Return the todo with this integer id, unless it is forgotten."""
    todo = interop.todo_by_number(ctx, number)
    return todo if todo and not todo.forgotten else None


def page(ctx: Context, filter_: Filter, limit: int, *, oldest_first: bool = False) -> list[Record]:
    """Return the first page of a list, without the records whose name would find another project's."""
    records = listing.every(ctx, filter_, oldest_first=oldest_first, batch=limit)
    return list(islice((record for record in records if _is_found_by_its_name(ctx, record)), limit))


def mark_written(ctx: Context, record: Record) -> None:
    """Move a record's time of activity to now, even if the write changed nothing and so made no version."""
    store.overwrite(ctx, record, record._replace(at=max(record.at, ctx.clock.now())))


def purge(ctx: Context, record: Record | None) -> bool:
    """Erase the record, and return whether there was one. A transaction's deletes share one rewrite of the file."""
    from journal.operations import forgetting  # reads should not pay for loading it

    if record is not None:
        forgetting.purge(ctx, record.ref, lambda _erased, _warnings: None)
    return record is not None


def _is_found_by_its_name(ctx: Context, record: Record) -> bool:
    if record.kind not in model.NAMED_KINDS or record.home == ctx.project:
        return True
    found = lookup.in_any_project(ctx, record.kind, str(record.name), record.namespace)
    return found is not None and found.id == record.id
