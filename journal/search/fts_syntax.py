"""Queries in FTS5's own syntax. Their operators stay, and their words become the index's terms."""

import re
import sqlite3

from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.search import spelling
from journal.search.query import Query, weigh
from journal.storage.fts import fts_phrase
from journal.text import words

_TOKEN = re.compile(r'("(?:[^"]|"")*"|[\w\x80-\U0010ffff]+)(\s*\*)?|(\S)')
_OPERATORS = frozenset(["AND", "OR", "NOT", "NEAR"])
_SYNTAX = 'it may have words, "phrases", prefix*, AND, OR, NOT, NEAR(a b, 5) and brackets'


def matches(ctx: Context, expression: str) -> tuple[list[int], list[str]]:
    """Return the matching passages, newest first, and the words that the expression names (prefixes end in *)."""
    translated: list[str] = []
    named: list[str] = []
    for text, star, symbol in _TOKEN.findall(expression):
        if symbol and symbol not in "(),+":
            raise InvalidArgument(
                f"the raw query cannot have {short_repr(symbol)} outside closed double quotes; {_SYNTAX}"
            )
        if symbol or text in _OPERATORS or (text.isdigit() and translated[-1:] == [","]):
            translated.append(symbol or text)
            continue
        terms = words.terms(text)
        if star and terms:
            # The index holds stems, which may be shorter than the prefix that was typed.
            typed = words.spellings(text)[-1][-1]
            if spelling.completions(ctx.index, typed):
                terms = " ".join([*terms.split()[:-1], typed])
            named.append(terms.split()[-1] + "*")
        named.append(text.strip('"'))
        translated.append(fts_phrase(terms) + star.strip())
    try:
        return ctx.index.matches(" ".join(translated))[::-1], named
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise
        raise InvalidArgument(f"the raw query {short_repr(expression)} is malformed; {_SYNTAX}") from None


def with_prefixes(ctx: Context, query: Query, named: list[str]) -> Query:
    """Return the query with the terms that its prefixes stand for, so that they rank the matches too."""
    starts = [word[:-1] for word in named if word.endswith("*")]
    added = [
        weigh(ctx, start, ctx.index.frequency(fts_phrase(start)), spelling.completions(ctx.index, start))
        for start in starts
    ]
    return query._replace(
        words=query.words + added, total_weight=query.total_weight + sum(word.weight for word in added)
    )
