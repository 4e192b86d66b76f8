"""journal_search's reply."""

from journal.jsonio import Json
from journal.recall import excerpts, views
from journal.recall.search import Found, Hit, search
from journal.records import outcomes
from journal.records.filters import Filter
from journal.records.workspace import Workspace


def search_reply(ws: Workspace, query: str, among: Filter, limit: int, history: bool) -> Json:
    found = search(ws, query, among, limit, history=history)
    results = views.fitting(_result(ws, hit, found) for hit in found.hits)
    outcomes.note_shown(ws, (hit.record for hit in found.hits[: len(results)]))
    reply: Json = {"results": results}
    if found.corrected:
        reply["corrected"] = found.corrected
    if len(results) < len(found.hits):
        reply["cut"] = f"{len(found.hits) - len(results)} more did not fit; narrow with kinds, session, tags or since"
    return reply


def _result(ws: Workspace, hit: Hit, found: Found) -> Json:
    result = views.card(ws, hit.record)
    result["excerpt"], offset = excerpts.excerpt(ws, hit, found)
    if hit.record.kind == "document" or offset > 1000:
        result["offset"] = offset
    if hit.replaced:
        result["replaces"] = {"ref": hit.replaced.ref, "excerpt": views.opening(hit.replaced, 120)}
    return result
