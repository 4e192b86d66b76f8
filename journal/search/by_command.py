"""Finds a command by any part of it, though the index knows neither punctuation nor the middle of a word."""

import json
import re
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
from journal.shell import calls
from journal.storage.fts import facet, fts_phrase
from journal.text import words

# How many of the newest pages of steps are read, of those that may have the part.
_MAX_PAGES = 2000
# In how many of those the commands are parsed, to find the ones that start with the part.
_MAX_PARSED = 100
_MAX_WORDS = 8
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
    pages = _pages(ctx, part, filter_, read_all=only)
    literal = list(islice(_hits(ctx, part, pages), limit if only or is_unknown else 1))
    if not literal:
        return found
    taken = {hit.record.id for hit in literal}
    rest = [] if is_unknown else [hit for hit in found.hits if hit.record.id not in taken]
    # What was written down about a command, such as not to run it, keeps its lead.
    lead = next((place for place, hit in enumerate(rest) if hit.record.automatic), len(rest))
    lead = min(lead, max(limit - 1, 1))
    hits = [*rest[:lead], *literal, *rest[lead:]]
    return found._replace(hits=hits[:limit], corrected={}, literals=(*found.literals, part))


def _pages(ctx: Context, part: str, filter_: Filter, *, read_all: bool) -> list[tuple[int, str]]:
    """Return the id and text of the pages of steps that hold the part, newest first."""
    own, values = Filter(filter_.homes, ("event",), automatic=True, bulk=True).sql()
    allowed, more = filter_.sql()

    def among(ids: str, *parameters: object) -> list[tuple[int, str]]:
        return ctx.db.rows(
            f"SELECT id, text FROM records AS page NOT INDEXED WHERE id IN ({ids}) AND {own} "
            "AND instr(lower(text), lower(?)) AND EXISTS (SELECT 1 FROM records "
            f"WHERE ref = json_extract(page.details, '$.exchange') AND {allowed}) ORDER BY at DESC LIMIT ?",
            (*parameters, *values, part, *more, _MAX_PAGES),
        )

    def having(spelled: list[list[str]]) -> list[tuple[int, str]]:
        terms = [term for term in words.sure_terms(spelled[:_MAX_WORDS]) if not words.is_lone_character(term)]
        wanted = " AND ".join(map(fts_phrase, [*terms, facet("y", PAGE)]))
        order = ctx.index.matches(wanted)[::-1] if terms else []
        ids = "SELECT record FROM passages WHERE id IN (SELECT value FROM json_each(?))"
        rows: list[tuple[int, str]] = []
        for start in range(0, len(order) if read_all else min(len(order), 1), _MAX_PAGES):
            if rows := among(ids, json.dumps(order[start : start + _MAX_PAGES])):
                break
        return rows

    # Only the first and the last word can be pieces of longer ones, which the index does not know.
    spelled = words.spellings(part)
    if len(spelled) > 2:
        return having(spelled[1:-1])
    newest = f"SELECT id FROM records INDEXED BY automatic_by_time WHERE type = '{PAGE}' AND {own} ORDER BY at DESC"
    return having(spelled) or among(f"{newest} LIMIT ?", *values, -1 if read_all else _MAX_PAGES)


def _hits(ctx: Context, part: str, pages: list[tuple[int, str]]) -> Iterator[Hit]:
    """Yield a hit for each turn with a command that none before it has. Those where the part starts a call lead."""
    wanted = part.lower()
    stands_alone = re.compile(rf"(?i)(?<![^\s;&|(]){re.escape(part)}(?!\S)").search

    def starts_a_call(command: str) -> bool:
        spellings = (one for call in calls.of_line(command) for one in call.spellings) if stands_alone(command) else ()
        return any(f"{' '.join(one)} ".lower().startswith(f"{wanted} ") for one in spellings)

    likely = islice((page for page in pages if stands_alone(page[1])), _MAX_PARSED)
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
    return {
        (page.text[one.start : one.end - one.error], one.kind): one for one in speakers.sayings(page) if one.is_command
    }
