"""Whether a record clearly bears on a prompt or an error.

Search ranks, and something always comes first. An injection that nobody asked for needs a test that can say "none":
how much of the text's rare weight the record covers. A word that no other record has weighs about 1, and a common one
next to nothing.
"""

from math import log
from typing import NamedTuple

from journal import limits
from journal.context import Context
from journal.records import indexing
from journal.records.exchanges import Exchange
from journal.records.filters import Filter
from journal.records.model import Record
from journal.storage.fts import fts_phrase
from journal.text import filler, words
from journal.text.stemmer import stem

_CANDIDATES = 12
_MAX_TERMS = 400
_MAX_LABELS = 1000
# What a word counts for if only the user said it.
_UNANSWERED = 0.5
# In every language the short words are the common ones. A word counts in full from this length on.
_FULL_LENGTH = 6
# Two texts may share a rare word by chance, but hardly the name of a function.
_IDENTIFIER = 2.0


class Standard(NamedTuple):
    """How words are weighed for one sort of record, and what such a record must cover."""

    padding: int  # passages to add to a journal, which may be too small to show which words are common
    power: int  # of a word's rarity
    bars: tuple[tuple[float, float], ...]  # each is a weight, and the share of the whole that this must be

    def is_met(self, weight: float, whole: float) -> bool:
        return any(weight >= least and weight >= share * whole for least, share in self.bars)


# What was written on purpose is short and scarce, so one rare word is enough if it is most of what was asked.
_WRITTEN = Standard(100, 1, ((0.6, 0.55), (1.5, 0.3)))
# Among thousands of long exchanges and commits, some share a few words with any prompt. Only the rarest tell.
_CAPTURED = Standard(20, 2, ((2.0, 0.15),))
_RESTATED = _CAPTURED._replace(bars=((2.0, 0.25),))


class Match(NamedTuple):
    """A record that bears on the text."""

    record: Record
    weight: float
    start: int  # of the passage that matched
    size: int


class Topic:
    """A text's words, each with its weight in this journal."""

    def __init__(self, ctx: Context, text: str) -> None:
        if len(text) > limits.QUERY:
            # What is asked stands before or after what was pasted.
            text = f"{text[: limits.QUERY // 3]}\n{text[-limits.QUERY // 3 :]}"
        self._ctx, self._text = ctx, text
        self._words = self._words_of(text)
        self._weights = self._weigh(self._words, _CAPTURED)

    def covered_by(self, text: str) -> float:
        """Return the weight of the topic's words that a text has."""
        return sum(self._weights[term] for term in self._weights.keys() & words.terms(text).split())

    def share_in(self, text: str) -> float:
        """Return the share of the topic's weight that a text has."""
        return self.covered_by(text) / (sum(self._weights.values()) or 1)

    def written(self, filter_: Filter) -> list[Match]:
        """Return the written records that bear on the topic, best first."""
        return self._matches(filter_._replace(automatic=False), _WRITTEN)

    def captured(self, filter_: Filter) -> list[Match]:
        """Return the captured records that bear on the topic, best first."""
        return self._matches(filter_._replace(automatic=True, bulk=True), _CAPTURED)

    def restated(self, filter_: Filter) -> list[Match]:
        """Return the captured records that go over much of the same ground, best first."""
        return self._matches(filter_._replace(automatic=True, bulk=True), _RESTATED)

    def _matches(self, filter_: Filter, standard: Standard) -> list[Match]:
        weights = self._weigh(self._words, standard)
        total = sum(weights.values())
        if not standard.is_met(total, total):
            return []
        from journal.search import search

        found = []
        # Quotes around the whole would ask for an exact phrase.
        for hit in search(self._ctx, self._text.strip().strip('"“”'), filter_, _CANDIDATES, exact=True).hits:
            record = hit.replaced or hit.record
            passage = record.text[: hit.size] if hit.replaced else record.text[hit.start : hit.start + hit.size]
            labels = indexing.labels(record._replace(type=None, author=None))
            weight = _covered_in(record, f"{labels[:_MAX_LABELS]}\n{passage}", weights)
            if standard.is_met(weight, total) or (not record.automatic and self._names(record)):
                found.append(Match(hit.record, weight, hit.start, hit.size))
        return sorted(found, key=lambda match: -match.weight)

    def _names(self, record: Record) -> bool:
        """Whether the topic, however long, has much of what a record is about: a lesson's occasion, a fact's key."""
        subject = self._weigh(self._words_of((record.title or record.name or record.text)[:_MAX_LABELS]), _WRITTEN)
        weight = sum(subject[term] for term in subject.keys() & self._weights.keys())
        return _WRITTEN.is_met(weight, sum(subject.values()))

    def _words_of(self, text: str) -> dict[str, tuple[float, int]]:
        """Return each term that is no filler, with what its form suggests it weighs, and how many passages have it."""
        priors: dict[str, float] = {}
        for piece in text.split():
            # A name, such as S3 or JWT, means one thing however short it is.
            is_name = piece[1:] != piece[1:].lower() or (piece[0].isupper() and not piece.strip(".,:;?!").isalpha())
            for spellings in words.spellings(piece):
                for form in spellings:
                    if len(priors) < _MAX_TERMS and len(form) > 1 and not filler.includes(form):
                        prior = 1.0 if is_name and form is spellings[-1] else _prior(form)
                        is_identifier = len(spellings) > 1 and form is spellings[-1] and piece[0].islower()
                        priors.setdefault(stem(form), _IDENTIFIER if is_identifier else prior)
        return {term: (prior, self._ctx.index.frequency(fts_phrase(term))) for term, prior in priors.items()}

    def _weigh(self, found: dict[str, tuple[float, int]], standard: Standard) -> dict[str, float]:
        size = self._ctx.index.passage_count + standard.padding
        return {
            term: prior * (log(size / max(frequency, 1)) / log(size)) ** standard.power
            for term, (prior, frequency) in found.items()
        }


def _covered_in(record: Record, passage: str, weights: dict[str, float]) -> float:
    """Return the weight that a passage covers. What no answer took up is mostly manner of speech."""
    shared = weights.keys() & words.terms(passage).split()
    answered = shared
    if record.automatic and record.type == "exchange":
        answers = " ".join(part.text for part in Exchange(record).parts if part.role == "agent")
        answered = shared.intersection(words.terms(answers).split())
    return sum(weights[term] * (1 if term in answered else _UNANSWERED) for term in shared)


def _prior(form: str) -> float:
    """Return how much a word says by its length. A character of Chinese is worth about two letters."""
    length = 2 * len(form) if words.is_lone_character(form[0]) else min(len(form), len(stem(form)) + 1)
    return min(1.0, (length - 1) / (_FULL_LENGTH - 1))
