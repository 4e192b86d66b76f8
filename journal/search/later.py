"""Finds what was said after a hit on the same matter, since that may have overruled it."""

import re

from journal.context import Context
from journal.conversations.model import Exchange
from journal.records import lookup
from journal.records.model import Record
from journal.search.query import Query
from journal.search.scoring import Match
from journal.text import passages, words

_NEXT_TURNS = 3
# The share of the weight of a hit's matching words that a later turn must have too. The further off, the more.
_SOON = 0.35
_SAME_CONVERSATION = 0.6
_ELSEWHERE = 0.8
# A long turn has many words by chance, so one that is not among the next must also score this share of the hit's.
_SCORE = 0.5
# An objection seldom repeats what it objects to.
_OBJECTION = (
    r"(?i)\W*(?:no+(?:pe)?\b(?! (?:problem|worries))|(?:actually|wait|stop|don['\u2019]?t|do not|never|undo|revert)\b)"
)


def on_the_matter(ctx: Context, query: Query, match: Match, ranked: list[Match]) -> tuple[Record, ...]:
    """Return the first later turn of the match's conversation that has its matter, and the last turn anywhere."""
    own = match.passage
    if not own.conversation:
        return ()

    def share(held: set[int]) -> float:
        return sum(query.words[word].weight for word in held & match.held) / whole

    whole = sum(query.words[word].weight for word in match.held)
    others = sorted(
        (other.passage.at, other.passage.record, other.passage.conversation)
        for other in ranked
        if (other.passage.type, other.passage.home) == ("exchange", own.home)
        and other.passage.at > own.at
        and other.score >= _SCORE * match.score
        and share(other.held) >= (_SAME_CONVERSATION if other.passage.conversation == own.conversation else _ELSEWHERE)
    )
    following = lookup.select(
        ctx,
        "INDEXED BY by_conversation WHERE conversation = ? AND type = 'exchange' AND forgotten = 0 AND project = ? "
        "AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?",
        (own.conversation, own.home, own.at, own.record, _NEXT_TURNS),
    )
    soon = (
        turn.id
        for turn in following
        if (turn is following[0] and re.match(_OBJECTION, Exchange(turn).request)) or share(_held(query, turn)) >= _SOON
    )
    first = next(soon, None) or next((record for _, record, where in others if where == own.conversation), None)
    ids = [one for one in (first, others and others[-1][1]) if one]
    return tuple(sorted(lookup.by_ids(ctx, ids).values(), key=lambda turn: (turn.at, turn.id))) if ids else ()


def _held(query: Query, turn: Record) -> set[int]:
    """Return the query's words that stand at the start of a turn."""
    terms = set(words.terms(turn.text[: passages.SIZE]).split())
    return {index for index, word in enumerate(query.words) if not terms.isdisjoint((word.term, *word.variants))}
