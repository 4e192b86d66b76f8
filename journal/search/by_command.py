"""Finds a command by any part of it, though the index knows neither punctuation nor the middle of a word."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from journal.context import Context
from journal.conversations import store
from journal.conversations.model import PAGE
from journal.records import lookup
from journal.records.filters import Filter, marks
from journal.records.model import EVERYWHERE, Record, given
from journal.records.store import pages as pages_of
from journal.search import speakers
from journal.search.candidates import index_filter
from journal.search.engine import Found, Hit
from journal.shell import calls
from journal.storage.fts import facet, fts_phrase
from journal.text import words

# How many of the newest pages of steps are read first. Older ones are read only in a search for commands alone.
_MAX_PAGES = 2000
# In how many pages the commands are parsed, to find the ones that start with the part.
_MAX_PARSED = 100
_BATCH = 200
_MAX_WORDS = 8
_MAX_PATTERN = 1000  # SQLite refuses a long one
# An option, an operator, a variable or a relative path shows that a query is a piece of a command line.
_OF_A_SHELL = r"(?:^|\s)(?:--?[A-Za-z]|&&|\|\|?\s|\$[({A-Z]|\./|[A-Z_]+=)"


def with_commands(ctx: Context, text: str, filter_: Filter, limit: int, found: Found, *, only: bool) -> Found:
    """Return what was found, with the commands that hold the text's very characters.

    If `only` commands are wanted, they lead. Otherwise they stand in where the words found nothing, and one of them
    joins the hits for what looks like a command line.
    """
    part = text.strip().removeprefix('"').removesuffix('"') if text.count('"') == 2 else text.strip()
    # A corrected spelling is a guess, and a command may show that the text is meant as it stands.
    is_unknown = not found.hits or bool(found.corrected and len(part.split()) == 1)
    if not part or not (only or is_unknown or re.search(_OF_A_SHELL, part)):
        return found
    wanted = limit if only or is_unknown else 1
    choices = _candidates(ctx, part, filter_, [_MAX_PAGES, -1] if only else [_MAX_PAGES])
    literal = next(filter(None, (list(islice(_hits(ctx, part, ids, filter_), wanted)) for ids in choices)), None)
    if not literal:
        return found
    taken = {hit.record.id for hit in literal}
    rest = [] if is_unknown else [hit for hit in found.hits if hit.record.id not in taken]
    # What was written down about a command, such as not to run it, keeps its lead.
    lead = next((place for place, hit in enumerate(rest) if hit.record.automatic), len(rest))
    lead = min(lead, max(limit - 1, 1))
    return found._replace(
        hits=[*rest[:lead], *literal, *rest[lead:]][:limit], corrected={}, literals=(*found.literals, part)
    )


def at_commands(ctx: Context, hits: list[Hit]) -> Iterator[Hit]:
    """Yield the hits that no words were asked of, with each turn's at its first commands. One that ran none is left."""
    for hit in hits:
        if hit.record.type != "exchange":
            yield hit
        elif page := next(filter(_commands, pages_of(ctx, hit.record)), None):
            yield hit._replace(page=page, start=0, size=page.size)


def _candidates(ctx: Context, part: str, filter_: Filter, limits: list[int]) -> Iterator[list[int]]:
    """Yield ever wider choices of the pages of steps that may hold the part, as ids from the newest."""
    pages = f"SELECT id FROM records INDEXED BY {{}} WHERE type = '{PAGE}' AND {{}} ORDER BY at DESC LIMIT ?"
    if filter_.conversation:
        yield ctx.db.column(pages.format("by_conversation", "conversation = ?"), (filter_.conversation, -1))
        return
    # Only the first and the last word can be pieces of longer ones, which the index does not know.
    spelled = words.spellings(part)
    is_sure = len(spelled) > 2
    terms = words.sure_terms((spelled[1:-1] if is_sure else spelled)[:_MAX_WORDS])
    terms = [term for term in terms if not words.is_lone_character(term)]
    for limit in limits if terms else ():
        having = " AND ".join(map(fts_phrase, [*terms, facet("y", PAGE)])) + index_filter(ctx, filter_)[0]
        query = "SELECT record FROM json_each(?) CROSS JOIN passages ON passages.id = value"
        yield sorted(set(ctx.db.column(query, (json.dumps(ctx.index.matches(having, limit)),))), reverse=True)
    homes = [home for home in filter_.homes if home != EVERYWHERE]
    for limit in () if terms and is_sure else limits:
        among = f"automatic = 1 AND home IN ({marks(homes)})"
        yield ctx.db.column(pages.format("automatic_by_time", among), (*homes, limit)) if homes else []


def _holding(ctx: Context, part: str, ids: list[int], filter_: Filter) -> Iterator[tuple[int, str]]:
    """Yield the id and text of each of these pages that may hold the part, if its turn passes the filter."""
    allowed, values = filter_.sql()
    query = (
        "SELECT page.id, text FROM json_each(?) CROSS JOIN records AS page ON page.id = value "
        "WHERE text LIKE ? ESCAPE '!' AND NOT forgotten AND EXISTS (SELECT 1 FROM records "
        f"WHERE ref = json_extract(page.details, '$.exchange') AND {allowed}) ORDER BY page.at DESC"
    )
    pattern = "%" + re.sub("[%_!]", r"!\g<0>", part[:_MAX_PATTERN]) + "%"
    for start in range(0, len(ids), _BATCH):
        yield from ctx.db.rows(query, (json.dumps(ids[start : start + _BATCH]), pattern, *values))


def _hits(ctx: Context, part: str, ids: list[int], filter_: Filter) -> Iterator[Hit]:
    """Yield a hit for each turn with a command that none before it has. Those where the part starts a call lead."""
    wanted = part.lower()
    stands_alone = re.compile(rf"(?i)(?<![^\s;&|(]){re.escape(part)}(?!\S)").search

    def starts_a_call(command: str) -> bool:
        spellings = (one for call in calls.of_line(command) for one in call.spellings) if stands_alone(command) else ()
        return any(f"{' '.join(one)} ".lower().startswith(f"{wanted} ") for one in spellings)

    newest, pages = _holding(ctx, part, ids[:_MAX_PAGES], filter_), _holding(ctx, part, ids, filter_)
    likely = islice((page for page in newest if stands_alone(page[1])), _MAX_PARSED)
    seen: set[object] = set()
    for among, holds in ((likely, starts_a_call), (pages, lambda command: wanted in command.lower())):
        for page_id, _ in among:
            page = lookup.by_id(ctx, page_id)
            commands = {key: one for key, one in _commands(page).items() if key not in seen and holds(key[0])}
            if commands and (turn := store.exchange_of(ctx, page)).id not in seen:
                seen.update([turn.id, *commands])
                first, *others = ((page.id, one.start, one.end - one.start) for one in commands.values())
                yield Hit(turn, 1.0, 1.0, *first[1:], page=page, others=tuple(others), is_command=True)


def _commands(page: Record) -> dict[tuple[str, str], speakers.Saying]:
    """Return a page's commands by their text and result."""
    text = given(page.text)
    return {(text[one.start : one.end - one.error], one.kind): one for one in speakers.sayings(page) if one.is_command}
