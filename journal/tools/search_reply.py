"""The reply of journal_search. It is apart from the others so that they do not pay for loading search."""

from collections.abc import Iterator, Sequence
from typing import cast

from journal import limits
from journal.context import Context
from journal.conversations.model import Exchange, ref_of
from journal.conversations.reading import offset_of
from journal.operations import reading, searching
from journal.records import outcomes
from journal.search import quotes, speakers
from journal.search.engine import Found, Hit
from journal.tools import replies
from journal.tools.results import SearchHit, SearchResult
from journal.util import times

_LATER_OPENING = 120
_PAGE_SIZE = 4000  # of steps


def search_reply(
    ctx: Context,
    query: str,
    selection: reading.Selection,
    limit: int,
    history: bool,
    files: Sequence[str] = (),
    speaker: speakers.Speaker | None = None,
    conversation: str | None = None,
) -> SearchResult:
    """Return the hits that fit in a reply, and count the lessons among them as shown."""
    found = searching.find(ctx, query, selection, limit, history, files, speaker, conversation)
    results = replies.fitting(_hits(ctx, found))
    outcomes.note_shown(ctx, (hit.record for hit in found.hits[: len(results)]))
    if selection.scope == "all":
        ctx.found_anywhere.update(
            one.ref for hit in found.hits for one in (hit.record, hit.replaced, *hit.later) if one
        )
        ctx.found_anywhere.update(hit["conversation"] for hit in results if "conversation" in hit)
    reply: SearchResult = {"results": results}
    if found.corrected:
        reply["corrected"] = found.corrected
    if len(results) < len(found.hits):
        reply["cut"] = f"{len(found.hits) - len(results)} more did not fit; narrow with kinds, session, tags or since"
    return reply


def _hits(ctx: Context, found: Found) -> Iterator[SearchHit]:
    """Yield the results. Among the first, room that one leaves or overdraws passes to the next."""
    rooms = quotes.ROOMS if found.terms or found.literals else ()
    spare = 0
    for place, hit in enumerate(found.hits):
        due = spare + rooms[place] if place < len(rooms) else quotes.LEAST_ROOM
        quote = quotes.quote(ctx, hit, found, min(max(due, quotes.LEAST_ROOM), quotes.ROOMS[0]))
        spare = due - len(quote.text)
        yield _hit(ctx, hit, quote)


def _hit(ctx: Context, hit: Hit, quote: quotes.Quote) -> SearchHit:
    record, result = hit.record, replies.card(ctx, hit.record)
    if record.conversation:
        result["conversation"] = ref_of(record.conversation)
    result["excerpt"], offset = quote.text, quote.position
    if record.type == "exchange":
        # Finding the place takes all of a turn's steps, and a short turn is read in one call anyway.
        is_long = record.size + _PAGE_SIZE * Exchange(record).pages > limits.REPLY
        offset = offset_of(ctx, record, None if quote.source is record else quote.source, offset) if is_long else 0
    if record.kind == "document" or offset > 1000:
        result["offset"] = offset
    if hit.replaced:
        result["replaces"] = {"ref": hit.replaced.ref, "excerpt": hit.replaced.opening(120)}
    if hit.later:
        result["later"] = [
            {"ref": turn.ref, "at": times.iso(turn.at), "excerpt": turn.opening(_LATER_OPENING)} for turn in hit.later
        ]
    return cast(SearchHit, result)
