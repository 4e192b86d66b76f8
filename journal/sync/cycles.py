"""Breaks the cycles of blockers or replacements that a merge makes when two journals each hold half of one."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from journal.context import Context
from journal.records import lookup, model, store
from journal.records.model import Record
from journal.util import refs

# From a record's ref to the ref that it names, as it names it, and the record that this stands for.
_Link = tuple[str, str, str]


def break_cycles(ctx: Context) -> list[tuple[str, str]]:
    """Drop the newest link of each cycle, and return the dropped links.

    Every machine drops the same ones, with the same new versions.
    """
    links = _without_loose_ends(lookup.chained_links(ctx))
    links = _reversed(_without_loose_ends(_reversed(links)))
    kept: dict[str, list[str]] = defaultdict(list)
    dropped = []
    for source, written, target in sorted(links, key=lambda link: (_since(ctx, *link[:2]), link)):
        if _reaches(kept, target, source):
            _drop(ctx, source, written)
            dropped.append((source, written))
        else:
            kept[source].append(target)
    return dropped


def _reversed(links: Iterable[_Link]) -> list[_Link]:
    return [(target, written, source) for source, written, target in links]


def _without_loose_ends(links: list[_Link]) -> list[_Link]:
    """Return only the links that some cycle leads to. Usually none are left."""
    targets = defaultdict(list)
    for source, _, target in links:
        targets[source].append(target)
    leading_in = Counter(target for _, _, target in links)
    loose = [source for source in targets if not leading_in[source]]
    for source in loose:
        for target in targets[source]:
            leading_in[target] -= 1
            if not leading_in[target]:
                loose.append(target)
    return [link for link in links if leading_in[link[0]]]


def _reaches(links: dict[str, list[str]], start: str, goal: str) -> bool:
    seen, frontier = {start}, [start]
    for ref in frontier:
        new = set(links[ref]) - seen
        seen |= new
        frontier += new
    return goal in seen


def _record(ctx: Context, ref: str) -> Record:
    record = lookup.by_ref(ctx, ref)
    assert record is not None, "links start from stored records"
    return record


def _since(ctx: Context, source: str, written: str) -> int:
    """Return when the link was made: the time of the earliest version from which it has stood."""
    record = _record(ctx, source)
    since = record.updated
    for version in store.earlier_versions(ctx, record):
        if written not in (*version.blockers, version.successor):
            break
        since = version.updated
    return since


def _drop(ctx: Context, source: str, written: str) -> None:
    record = _record(ctx, source)
    if record.successor == written:
        status = "active" if record.status == "superseded" else record.status
        mended = record._replace(successor=None, status=status, details=model.with_details(record, reason=None))
    else:
        after = [ref for ref in record.blockers if ref != written]
        mended = record._replace(details=model.with_details(record, after=after))
    # Only just later than the version that it mends, so that any real edit elsewhere wins over it.
    version = refs.derived_id(record.version_id, "without", written)
    store.put_version(ctx, record, mended._replace(version=version, updated=record.updated + 1))
