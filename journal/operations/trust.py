"""Finds the records that should not be relied on as they stand: stale ones, and those that may contradict another."""

from collections.abc import Iterator
from itertools import chain

from journal.context import Context
from journal.records import citations, filters, listing, masking
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import similar

_MAX_COMPARED = 20


class _Compared:
    """How many decisions the transaction has compared with the standing ones."""

    count = 0


def stale_records(ctx: Context) -> list[tuple[Record, list[str], list[str]]]:
    """Return the project's standing lessons, decisions and failures that are stale, each with why."""
    with ctx.db.read():
        checked = ((record, *citations.check(ctx, record)) for record in _citing(ctx))
        return [one for one in checked if any(one[1:])]


def contradictions(ctx: Context) -> list[tuple[Record, Record]]:
    """Return the pairs of standing lessons, and of standing decisions, that likely disagree, the newer first."""
    with ctx.db.read():
        # This project's lessons are also held against the global ones that other projects made.
        lessons = listing.to_sift(ctx, Filter(filters.homes(ctx), ("lesson",), ("active",)))
        decisions = listing.to_sift(ctx, Filter((ctx.project,), ("event",), ("active",), ("decision",)))
        pairs = {}
        for pair in chain(similar.contradicting_lessons(lessons), similar.contradicting_decisions(decisions)):
            older, newer = sorted(pair, key=lambda one: (one.created, one.id))
            if newer.kind != "lesson" or ctx.project in (newer.project, older.project):
                pairs[newer.id, older.id] = masking.shown(ctx, newer), masking.shown(ctx, older)
        return list(pairs.values())


def similar_to(ctx: Context, decision: Record) -> list[tuple[Record, str]]:
    """Return a few standing decisions that this one nearly repeats or may contradict, each with its relation.

    Each comparison is a search under the write lock, so a transaction compares only its first few decisions.
    """
    with ctx.db.read():
        compared = ctx.db.state(_Compared)
        compared.count += 1
        return similar.to_decision(ctx, decision)[: similar.MAX_SIMILAR] if compared.count <= _MAX_COMPARED else []


def _citing(ctx: Context) -> Iterator[Record]:
    lessons = Filter(filters.homes(ctx), ("lesson",), ("active",), project=ctx.project)
    for filter_ in (
        lessons,
        *(Filter((ctx.project,), ("event",), ("active",), (one,)) for one in ("decision", "failure")),
    ):
        yield from listing.every(ctx, citations.citing(filter_))
