"""Finds a command by any part of it, though the index knows neither punctuation nor the middle of a word."""

from collections.abc import Iterator
from itertools import islice

from journal.context import Context
from journal.conversations import store
from journal.conversations.model import PAGE
from journal.records import lookup
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import speakers
from journal.search.engine import Found, Hit


def with_literal_matches(ctx: Context, text: str, filter_: Filter, limit: int, found: Found) -> Found:
    """Return what was found, after the commands that hold the text's very characters, unless the first is one."""
    part = text.strip().removeprefix('"').removesuffix('"') if text.count('"') == 2 else text.strip()
    first = found.hits[0].page if found.hits else None
    if not part or (first and _places(first, part)):
        return found
    literal = list(islice(_holding(ctx, part, filter_), limit))
    if not literal:
        return found
    taken = {hit.record.id for hit in literal}
    # A corrected spelling was a guess, and the text is now known to be meant as it stands.
    rest = [] if found.corrected else [hit for hit in found.hits if hit.record.id not in taken]
    return found._replace(hits=(literal + rest)[:limit], corrected={}, literals=(part,), speaker="command")


def _holding(ctx: Context, part: str, filter_: Filter) -> Iterator[Hit]:
    """Yield a hit for each turn that has such a command, newest first. It may read every page of steps."""
    pages, values = Filter(filter_.homes, ("event",), automatic=True, bulk=True).holding(part).sql()
    allowed, more = filter_.sql()
    query = (
        f"SELECT id FROM records AS page INDEXED BY automatic_by_time WHERE type = '{PAGE}' AND {pages} AND EXISTS "
        f"(SELECT 1 FROM records WHERE ref = json_extract(page.details, '$.exchange') AND {allowed}) ORDER BY at DESC"
    )
    seen = set()
    for page_id in ctx.db.column(query, (*values, *more)):
        page = lookup.by_id(ctx, page_id)
        if (places := _places(page, part)) and (turn := store.exchange_of(ctx, page)).id not in seen:
            seen.add(turn.id)
            yield Hit(turn, 1.0, 1.0, places[0].start, places[-1].end - places[0].start, page=page)


def _places(page: Record, part: str) -> list[speakers.Saying]:
    commands = (saying for saying in speakers.sayings(page) if saying.is_command)
    return [saying for saying in commands if part.lower() in page.text[saying.start : saying.end].lower()]
