"""Finds what was said after a hit on the same matter, since that may have overruled it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from journal.context import Context
from journal.conversations.model import LABELS
from journal.records import indexing, lookup
from journal.records.model import Record
from journal.search.query import Query
from journal.search.scoring import Match
from journal.text import english, words

# Each of the query's words that a hit has: its forms, and its share of their weight.
_Matter = list[tuple[tuple[str, ...], float]]

_NEXT_TURNS = 3
_OPENING = 700  # how much of each is read
# The share of the weight of a hit's matching words that a later turn must have too. The further off, the more.
_IN_REPLY = 0.3  # in the user's words, in one of the next turns
_SOON = 0.5
_SAME_CONVERSATION = 0.6
_ELSEWHERE = 0.8
# A long turn has a query's words by chance. Past the next turns, it must also share this much of the hit's vocabulary.
_OVERLAP = 0.3
_LEAST_VOCABULARY = 6
_LABELS = frozenset(["user", "agent"])
# An objection seldom repeats what it objects to, so in the very next turn it needs none of the words, and then one.
_OBJECTION = re.compile(
    r"(?i)\W*(?:no+(?:pe)?\b(?! (?:problem|worries))|(?:actually|wait|stop|don['\u2019]?t|do not|never(?! ?mind)|undo"
    r"|revert)\b)|.{0,120}\b(?:instead|rather|(?:don['\u2019]?t|do not) (?:want|like))\b"
).match


def on_the_matter(ctx: Context, query: Query, hit: Record, match: Match, ranked: list[Match]) -> tuple[Record, ...]:
    """Return the first later turn of the hit's conversation that speaks to its matter, and the last turn anywhere."""
    if hit.kind not in ("event", "fact"):
        return ()
    whole = sum(query.words[index].weight for index in match.held)
    matter = [((word.term, *word.variants), word.weight / whole) for word in map(query.words.__getitem__, match.held)]
    others = sorted(_further_off(hit, match, ranked, matter))
    first = _among_the_next(ctx, hit, matter) or next((turn for _, turn, is_same in others if is_same), None)
    ids = [turn for turn in (first, others and others[-1][1]) if turn]
    return tuple(sorted(lookup.by_ids(ctx, ids).values(), key=lambda turn: (turn.at, turn.id))) if ids else ()


def _among_the_next(ctx: Context, hit: Record, matter: _Matter) -> int | None:
    """Return the id of the first of the next turns that objects, or that starts with the matter."""
    following = hit.conversation and ctx.db.rows(
        "SELECT id, substr(text, 1, ?) FROM records INDEXED BY by_conversation WHERE conversation = ? AND "
        "type = 'exchange' AND forgotten = 0 AND project = ? AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?",
        (_OPENING, hit.conversation, hit.project, hit.at, hit.id, _NEXT_TURNS),
    )
    for place, (turn, text) in enumerate(following or ()):
        request, _, answer = text.removeprefix(LABELS["user"]).partition(LABELS["agent"])
        asked = set(words.terms(request).split())
        share = _share(matter, asked)
        if (
            ((place == 0 or share) and _OBJECTION(request))
            or share >= _IN_REPLY
            or _share(matter, asked.union(words.terms(answer).split())) >= _SOON
        ):
            return int(turn)
    return None


def _further_off(hit: Record, match: Match, ranked: list[Match], matter: _Matter) -> Iterator[tuple[int, int, bool]]:
    """Yield the time and id of each later match on the matter, and whether it is in the hit's conversation."""
    shares = {index: share for index, (_, share) in zip(match.held, matter, strict=True)}
    for other in ranked:
        turn = other.passage
        if turn.at <= hit.at or turn.type != "exchange" or turn.home != hit.home:
            continue
        is_same = turn.conversation == hit.conversation
        least = _SAME_CONVERSATION if is_same else _ELSEWHERE
        if sum(map(shares.__getitem__, other.held & match.held)) < least:
            continue
        own = _vocabulary(match.passage.terms)
        # Steps do not count: a commit's message repeats a matter, and adds nothing to it.
        said = (_vocabulary(one.passage.terms) for one in (other, *other.others) if one.passage.source == turn.record)
        if any(_share(matter, terms) >= least and _overlap(own, terms) >= _OVERLAP for terms in said):
            yield turn.at, turn.record, is_same


def _share(matter: _Matter, terms: set[str]) -> float:
    return sum(share for forms, share in matter if not terms.isdisjoint(forms))


@lru_cache(maxsize=100)  # a search's hits have the same later turns
def _vocabulary(terms: str) -> set[str]:
    """Return the terms that carry a passage's meaning, without its labels and facets."""
    return set(terms.rpartition(indexing.LABELS_END)[2].partition(" @")[0].split()) - english.stop_terms() - _LABELS


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(min(len(one), len(other)), _LEAST_VOCABULARY)
