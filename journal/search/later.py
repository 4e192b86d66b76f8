"""Finds what was said after a hit on the same matter, since that may have overruled it."""

import re
from collections.abc import Iterator

from journal.context import Context
from journal.conversations.model import Exchange
from journal.records import indexing, lookup
from journal.records.model import Record
from journal.search.query import Query
from journal.search.scoring import Match
from journal.text import english, passages, words

_NEXT_TURNS = 3
# The share of the weight of a hit's matching words that a later turn must have too. The further off, the more.
_IN_REPLY = 0.3  # in the user's words, in one of the next turns
_SOON = 0.5
_SAME_CONVERSATION = 0.6
_ELSEWHERE = 0.8
# A long turn has a query's words by chance. Past the next turns, it must also share this much of the hit's vocabulary.
_OVERLAP = 0.3
_LEAST_VOCABULARY = 6
_LABELS = frozenset(["user", "agent"])
# An objection seldom repeats what it objects to.
_OBJECTION = (
    r"(?i)\W*(?:no+(?:pe)?\b(?! (?:problem|worries))|(?:actually|wait|stop|don['\u2019]?t|do not|never(?! ?mind)|undo"
    r"|revert)\b)"
)


def on_the_matter(ctx: Context, query: Query, hit: Record, match: Match, ranked: list[Match]) -> tuple[Record, ...]:
    """Return the first later turn of the hit's conversation that speaks to its matter, and the last turn anywhere."""
    if hit.kind not in ("event", "fact"):
        return ()
    matter = [query.words[index] for index in match.held]
    whole = sum(word.weight for word in matter)

    def share(terms: set[str]) -> float:
        return sum(word.weight for word in matter if word.term in terms or not terms.isdisjoint(word.variants)) / whole

    def further_off() -> Iterator[tuple[int, int, bool]]:
        own: set[str] = set()
        for other in ranked:
            turn = other.passage
            if turn.at <= hit.at or turn.type != "exchange" or turn.home != hit.home:
                continue
            is_same = turn.conversation == hit.conversation
            least = _SAME_CONVERSATION if is_same else _ELSEWHERE
            if sum(query.words[index].weight for index in other.held & match.held) < least * whole:
                continue
            own = own or _vocabulary(match.passage.terms)
            # Steps do not count: a commit's message repeats a matter, and adds nothing to it.
            said = (
                _vocabulary(one.passage.terms) for one in (other, *other.others) if one.passage.source == turn.record
            )
            if any(share(terms) >= least and _overlap(own, terms) >= _OVERLAP for terms in said):
                yield turn.at, turn.record, is_same

    def takes_it_up(turn: Record, is_next: bool) -> bool:
        request = Exchange(turn).request[: passages.SIZE]
        if is_next and re.match(_OBJECTION, request):
            return True
        asked = set(words.terms(request).split())
        return share(asked) >= _IN_REPLY or (
            share(asked.union(words.terms(turn.text[len(request) : passages.SIZE]).split())) >= _SOON
        )

    following = _next_turns(ctx, hit) if hit.conversation else []
    found = [next((turn for turn in following if takes_it_up(turn, turn is following[0])), None)]
    others = sorted(further_off())
    ids = {record for _, record, _ in others[-1:]}
    if not found[0]:
        ids.update([record for _, record, is_same in others if is_same][:1])
    turns = {turn.id: turn for turn in found if turn}
    turns |= lookup.by_ids(ctx, ids) if ids - turns.keys() else {}
    return tuple(sorted(turns.values(), key=lambda turn: (turn.at, turn.id)))


def _next_turns(ctx: Context, hit: Record) -> list[Record]:
    return lookup.select(
        ctx,
        "INDEXED BY by_conversation WHERE conversation = ? AND type = 'exchange' AND forgotten = 0 AND project = ? "
        "AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?",
        (hit.conversation, hit.project, hit.at, hit.id, _NEXT_TURNS),
    )


def _vocabulary(terms: str) -> set[str]:
    """Return the terms that carry a passage's meaning, without its labels and facets."""
    return set(terms.rpartition(indexing.LABELS_END)[2].partition(" @")[0].split()) - english.stop_terms() - _LABELS


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(min(len(one), len(other)), _LEAST_VOCABULARY)
