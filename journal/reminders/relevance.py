"""Whether a record clearly bears on a prompt or an error.

Search ranks, and something always comes first. An injection that nobody asked for needs a test that can say "none":
how much of the text's rare weight the record covers. A word that no other record has weighs about 1, and a common one
next to nothing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from math import log
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.conversations import messages
from journal.records import indexing, lookup
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search import candidates
from journal.storage.fts import fts_phrase
from journal.text import filler, words

_MAX_TERMS = 400
_MAX_SUBJECT = 1000
_BEGINNING, _STEMMED = 4, 3
# The records that are weighed, and how many of the text's words find them.
_CANDIDATES = 30
_WORDS_LOOKED_FOR = 40
# Passages to add to a journal, which may be too small to show which words are common.
_PADDING = 100

# Among thousands of passages, some have a word or two of any text. This much weight is added to a text for each
# tenfold of their number.
_CHANCE = 0.65
# A passage with more different words than this has more by chance, and one with fewer has fewer.
_USUAL_WORDS, _MIN_WORDS = 75, 25
_REPEATED = 0.2
# An identifier of the text counts this many times in a turn that has it. To lack one says less: it may be new.
_NAMED = 1.5

# A word of another language is filler if this share of the passages have it, and at least this many.
_COMMON = (0.03, 3)
# While the journal shows no filler in a text, any of its words may be. Then a record must have a name of it, or this
# much of a sentence. A question has words that no answer repeats.
_NEARLY_ALL, _NEARLY_ALL_ASKED = 0.65, 0.5

# What was written on purpose is short and scarce, so a word counts in full if one passage in this many has it.
_RARE = 30
# Each is a weight, and the share of the whole that it must be. One word will do if it is most of what was asked, and
# more than one if they are much of a sentence.
_ONE_WORD = (filler.LEAST_SUBJECT, 0.55)
_SEVERAL_WORDS = (1.25, 0.33)


class Match(NamedTuple):
    """A record, and how much of the text it covers."""

    record: Record
    weight: float
    passage: candidates.Passage


class Topic:
    """A text's words, each with its weight in this journal."""

    def __init__(self, ctx: Context, text: str) -> None:
        if len(text) > limits.QUERY:
            # What is asked stands before or after what was pasted.
            text = "\n".join(words.both_ends(text, 2 * limits.QUERY // 3)[::2])
        self._ctx, self._text = ctx, text
        self._priors: dict[str, float] = {}
        self._sentences: list[set[str]] = []
        counts: Counter[str] = Counter()
        for sentence in words.sentences(text):
            self._sentences.append(set())
            for term, prior in filler.weighted_terms(sentence):
                if term in self._priors or len(self._priors) < _MAX_TERMS:
                    counts[term] += 1
                    self._priors.setdefault(term, prior)
                    self._sentences[-1].add(term)
        self._frequencies = {term: _frequency(ctx, term) for term in self._priors if term not in filler.EVERY_REQUEST}
        self._size = ctx.index.passage_count + _PADDING
        self._names = {term for term, prior in self._priors.items() if prior > 1}
        self._may_be_filler = False
        if filler.is_other_language(text):
            many = max(_COMMON[0] * self._size, _COMMON[1])
            common = {term for term, count in self._frequencies.items() if count >= many} - filler.names(text)
            self._priors |= dict.fromkeys(common, 0.0)
            self._may_be_filler = len(common) < 2
        self._weights = {
            term: min(self._priors[term], 1.5) * _stress(counts[term]) * self._rarity(term, self._size) ** 0.5
            for term in self._frequencies
        }
        # The weight of its words, and what a passage would have to cover to have all of them beyond chance.
        self.said = sum(self._weights.values())
        self.weight = self.said + _CHANCE * log(self._size, 10)

    def covered_by(self, text: str) -> float:
        """Return the weight of the topic's words that a text has."""
        return _sum(self._weights, self._weights.keys() & words.terms(text).split())

    def nearest(self, texts: list[str]) -> str:
        """Return the text that covers most. Only the few that have most of its terms' beginnings are stemmed."""

        def roughly(text: str) -> float:
            plain = words.comparable(text)
            return sum(weight for term, weight in self._weights.items() if term[:_BEGINNING] in plain)

        return max(sorted(texts, key=roughly, reverse=True)[:_STEMMED], key=self.covered_by)

    def share_in(self, text: str) -> float:
        """Return the share of the topic's weight that a text has."""
        return self.covered_by(text) / (self.said or 1)

    def written(self, filter_: Filter) -> list[Match]:
        """Return the written records that bear on the topic, best first. A replaced one gives its successor."""
        from journal.records import lessons, supersede

        filter_ = lessons.unasked(self._ctx, filter_)
        weights = self._priors | {term: self._priors[term] * self._rarity(term, _RARE) for term in self._frequencies}
        # A record with none but the lightest words cannot weigh enough, and those are the slowest to look up.
        lightest_first = sorted(weights, key=weights.__getitem__)
        totals = accumulate(map(weights.__getitem__, lightest_first))
        needed = [term for term, total in zip(lightest_first, totals, strict=True) if total >= _ONE_WORD[0]]
        found = []
        for passage in self._passages(needed, filter_._replace(automatic=False)):
            shared = {term: weights[term] for term in weights.keys() & _subject_terms(passage)}
            if sum(shared.values()) >= _ONE_WORD[0] and self._is_more_than_filler(shared):
                record = lookup.by_id(self._ctx, passage.record)
                standing = supersede.latest(self._ctx, record) if self._is_met(record, shared, weights) else None
                if standing and standing.home in filter_.homes:
                    found.append(Match(standing, sum(shared.values()), passage))
        return _best_of_each(found)

    def captured(self, filter_: Filter) -> list[Match]:
        """Return the captured records that cover most of the topic, best first, each with the share that it covers."""
        best: dict[int, tuple[float, candidates.Passage]] = {}
        passages = self._passages(self._weights, filter_._replace(automatic=True, bulk=True))
        counted = [(passage, Counter(passage.terms.split())) for passage in passages]
        # A conversation may name a function in one turn and discuss its fault in another.
        names: dict[str | None, set[str]] = {}
        for passage, counts in counted:
            if passage.conversation:
                names.setdefault(passage.conversation, set()).update(self._names & counts.keys())
        for passage, counts in counted:
            counts.update(names.get(passage.conversation, set()) - counts.keys())
            shared = {term: self._weights[term] * _stress(counts[term]) for term in self._weights.keys() & counts}
            shared |= {term: _NAMED * shared[term] for term in self._names & shared.keys()}
            share = sum(shared.values()) * ((_USUAL_WORDS + _MIN_WORDS) / (len(counts) + _MIN_WORDS)) ** 0.25
            if len(shared) > 1 and share > best.get(passage.record, (0,))[0] and self._is_more_than_filler(shared):
                best[passage.record] = share, passage
        records = lookup.by_ids(self._ctx, list(best))
        return _best_of_each(Match(records[one], share / self.weight, at) for one, (share, at) in best.items())

    def _is_more_than_filler(self, shared: Mapping[str, float]) -> bool:
        if not self._may_be_filler or not filler.names(self._text).isdisjoint(shared):
            return True
        most = _NEARLY_ALL_ASKED if messages.asks(self._text) else _NEARLY_ALL
        return any(_sum(self._priors, one & shared.keys()) > most * _sum(self._priors, one) for one in self._sentences)

    def _is_met(self, record: Record, shared: dict[str, float], weights: dict[str, float]) -> bool:
        """Whether the shared words are much of the topic or of a sentence, or a sentence names the record's subject."""
        if _covers(sum(shared.values()), sum(weights.values())):
            return True
        # A lesson's occasion, a fact's key or a decision's text.
        subject = {
            term: shared.get(term, prior)
            for term, prior in filler.weighted_terms((record.title or record.name or record.text)[:_MAX_SUBJECT])
        }
        size = sum(subject.values())
        for sentence in self._sentences:
            common = sentence.intersection(shared)
            named = _sum(shared, common.intersection(subject))
            # Some sentence of a long text has two words of any long record.
            whole = max(_sum(weights, sentence), size / 2)
            if _covers(named, size) or _covers(_sum(shared, common), whole, one_will_do=False):
                return True
        return False

    def _rarity(self, term: str, one_in: int) -> float:
        """Return from 0 to 1 how rare a term is. It has 1 if only one passage in so many holds it."""
        return min(1.0, log(self._size / max(self._frequencies[term], 1)) / log(one_in))

    def _passages(self, terms: Iterable[str], filter_: Filter) -> list[candidates.Passage]:
        """Return the passages that hold most of the terms' weight. They need no ranking, since each is weighed."""
        present = sorted(filter(self._frequencies.get, terms), key=lambda term: -self._weights[term])
        if not present:
            return []
        lookups = [
            candidates.Lookup(self._frequencies[term], self._weights[term], fts_phrase(term))
            for term in present[:_WORDS_LOOKED_FOR]
        ]
        order, _ = candidates.rough_order(self._ctx, lookups, filter_, rare_only=True)
        return candidates.first_records(self._ctx, order, filter_, _CANDIDATES)


class _Frequencies(dict[str, int]):
    """The terms that this transaction has counted. A prompt and the answers that it recalls share many."""


def _frequency(ctx: Context, term: str) -> int:
    known = ctx.db.state(_Frequencies)
    if term not in known:
        known[term] = ctx.index.frequency(fts_phrase(term))
    return known[term]


def _stress(count: int) -> float:
    """Return the factor for a word that a text has several times. A text repeats what it is about."""
    return float(min(count, 4) ** _REPEATED)


def _subject_terms(passage: candidates.Passage) -> list[str]:
    """Return a passage's terms without the labels that say nothing of its subject: the author and the type."""
    labels, _, body = f" {passage.terms}".rpartition(indexing.LABELS_END)
    for label in (passage.author, passage.type if passage.type != "note" else None):
        labels = labels.replace(f" {words.terms(label)} ", " ", 1) if label else labels
    return (labels + body).split()


def _sum(weights: Mapping[str, float], terms: Iterable[str]) -> float:
    return sum(map(weights.__getitem__, terms))


def _covers(weight: float, whole: float, *, one_will_do: bool = True) -> bool:
    bars = (_SEVERAL_WORDS, _ONE_WORD) if one_will_do else (_SEVERAL_WORDS,)
    return any(weight >= max(least, share * whole) for least, share in bars)


def _best_of_each(matches: Iterable[Match]) -> list[Match]:
    """Return each record's best match, the best first and of equals the newest."""
    best: dict[int, Match] = {}
    for match in sorted(matches, key=lambda match: (-match.weight, -match.record.at)):
        best.setdefault(match.record.id, match)
    return list(best.values())
