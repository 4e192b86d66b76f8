"""The reply of journal_search. It is apart from the others so that they do not pay for loading search."""

from collections.abc import Sequence
from typing import cast

from journal.context import Context
from journal.operations import reading
from journal.records import outcomes
from journal.search import by_period, excerpts
from journal.search.engine import Found, Hit, search
from journal.tools import replies
from journal.tools.results import SearchHit, SearchResult


def search_reply(
    ctx: Context, query: str, selection: reading.Selection, limit: int, history: bool, files: Sequence[str] = ()
) -> SearchResult:
    """Return the hits that fit in a reply, and count the lessons among them as shown."""
    filter_ = reading.filter_of(ctx, selection)._replace(bulk=True, steps=True)
    if files:
        from journal.search.by_files import search_files

        found = search_files(ctx, query, files, filter_, limit, history=history)
    else:
        work = by_period.work_in(ctx, query, filter_, limit, history=history)
        found = search(ctx, query, filter_, limit, history=history, broad=True) if work is None else work
    results = replies.fitting(_hit(ctx, hit, found) for hit in found.hits)
    outcomes.note_shown(ctx, (hit.record for hit in found.hits[: len(results)]))
    if selection.scope == "all":
        ctx.found_anywhere.update(one.ref for hit in found.hits for one in (hit.record, hit.replaced) if one)
    reply: SearchResult = {"results": results}
    if found.corrected:
        reply["corrected"] = found.corrected
    if len(results) < len(found.hits):
        reply["cut"] = f"{len(found.hits) - len(results)} more did not fit; narrow with kinds, session, tags or since"
    return reply


def _hit(ctx: Context, hit: Hit, found: Found) -> SearchHit:
    result = replies.card(ctx, hit.record)
    result["excerpt"], offset = excerpts.excerpt(ctx, hit, found)
    if hit.record.kind == "document" or (offset > 1000 and not hit.page):
        result["offset"] = offset
    if hit.replaced:
        result["replaces"] = {"ref": hit.replaced.ref, "excerpt": hit.replaced.opening(120)}
    return cast(SearchHit, result)
