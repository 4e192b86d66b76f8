"""Scores the candidates of a search by their own words."""

from collections.abc import Iterable
from itertools import compress
from math import log2

from journal.context import Context
from journal.records import indexing
from journal.search import weights
from journal.search.candidates import Passage
from journal.search.query import Query

_PROXIMITY_WINDOW = 4
_LONG_QUERY_WORDS = 20
_PARAGRAPH_LENGTH = 400
_MAX_DOUBLINGS = 5


class Match:
    """A record's best passage, and its score."""

    __slots__ = ("held", "length", "others", "passage", "score", "word_scores")

    def __init__(
        self, passage: Passage, word_scores: dict[int, float], held: set[int], length: int, score: float
    ) -> None:
        self.passage = passage
        self.word_scores = word_scores  # what each of the query's words adds, by its index in the query
        self.held = held  # those of the words that it has itself or as a variant, not merely by a synonym
        self.length = length
        self.score = score
        self.others: list[Match] = []  # the record's other passages that match


class Scorer:
    """Scores passages by the query's words alone: BM25, labels and proximity."""

    def __init__(self, ctx: Context, query: Query) -> None:
        self._is_long = len(query.words) > _LONG_QUERY_WORDS
        self._query = query
        self._mean_length = ctx.index.mean_length
        self._own_terms = {
            variant: (index, word.variant_weight) for index, word in enumerate(query.words) for variant in word.variants
        } | {word.term: (index, word.weight) for index, word in enumerate(query.words)}
        # A synonym of two of the words counts for the weightier.
        weightiest_last = sorted(enumerate(query.words), key=lambda pair: pair[1].synonym_weight)
        self._query_terms = {
            synonym: (index, word.synonym_weight) for index, word in weightiest_last for synonym in word.synonyms
        } | self._own_terms
        self._is_asked = set(self._query_terms).__contains__

    def best_of_each_record(self, passages: Iterable[Passage]) -> dict[int, Match]:
        """Return each record's best match, by id. A turn, or a long query's match, gets credit for its others."""
        best: dict[int, Match] = {}
        others = []
        for match in filter(None, map(self._match, passages)):
            known = best.setdefault(match.passage.record, match)
            if known is not match:
                if (match.score, known.passage.start) > (known.score, match.passage.start):
                    best[match.passage.record], match = match, known
                others.append(match)
        for other in others:
            best[other.passage.record].others.append(other)
            if self._is_long or other.passage.type == "exchange":
                _add_missing_words(best[other.passage.record], other)
        if self._query.is_question:
            self._scale_by_breadth(best.values())
        return best

    def _scale_by_breadth(self, matches: Iterable[Match]) -> None:
        """Scale each captured record's score by the share of the question's words that its passages have."""
        for match in matches:
            if match.passage.automatic:
                found = set(match.word_scores).union(*(other.word_scores for other in match.others))
                match.score *= (len(found) / len(self._query.words)) ** weights.BREADTH

    def _match(self, passage: Passage) -> Match | None:
        """Score one passage. Return None if it has none of the query's words."""
        query_terms, terms = self._query_terms, passage.terms.split()
        found = list(compress(enumerate(terms), map(self._is_asked, terms)))
        own = [pair for pair in found if pair[1] in self._own_terms] if self._query.is_question else found
        if not own:
            return None
        labels_end = terms.index(indexing.LABELS_END) if indexing.LABELS_END in passage.terms else 0
        counts: dict[str, float] = {}
        for position, term in found:
            counts[term] = counts.get(term, 0) + (1 + weights.LABEL if position < labels_end else 1)
        relative_length = len(terms) / self._mean_length
        if passage.is_decision_file:  # it is long because it gives the reasons
            relative_length = min(relative_length, 1)
        word_scores: dict[int, float] = {}
        for term, count in counts.items():
            word, weight = query_terms[term]
            word_scores[word] = max(word_scores.get(word, 0), weight * weights.bm25_tf(count, relative_length))
        score = sum(word_scores.values()) + weights.PROXIMITY * self._proximity(own)
        held = {query_terms[term][0] for _, term in own}
        return Match(passage, word_scores, held, len(terms), score * _factor(passage))

    def _proximity(self, found: list[tuple[int, str]]) -> float:
        """Return how closely the query's words stand, summed over each pair of them, from their positions and terms."""
        proximity: dict[tuple[int, int], float] = {}
        last_position, last_word, last_weight = -_PROXIMITY_WINDOW - 1, -1, 0.0
        for position, term in found:
            word, weight = self._own_terms[term]
            if position - last_position <= _PROXIMITY_WINDOW and word != last_word:
                pair = (last_word, word) if last_word < word else (word, last_word)
                closeness = min(weight, last_weight) / (position - last_position) ** 0.5
                if closeness > proximity.get(pair, 0):
                    proximity[pair] = closeness
            last_position, last_word, last_weight = position, word, weight
        return sum(proximity.values())


def _add_missing_words(match: Match, other: Match) -> None:
    """Credit a record's best passage with the words that only another of its passages has."""
    missing = {
        word: weights.OTHER_PASSAGE * score
        for word, score in other.word_scores.items()
        if word not in match.word_scores
    }
    match.word_scores |= missing
    match.held |= other.held
    match.score += sum(missing.values()) * _factor(match.passage)


def _factor(passage: Passage) -> float:
    """Return the factor, up to 1, by which a step, a long log or a speaker's long turn counts less."""
    if passage.source != passage.record:
        return weights.STEP
    if passage.whole <= _PARAGRAPH_LENGTH or not ((passage.speaker and passage.type == "note") or passage.is_captured):
        return 1.0
    loss = weights.LONG_EXCHANGE if passage.type == "exchange" else weights.LONG_TEXT
    return 1 - loss * min(log2(passage.whole / _PARAGRAPH_LENGTH), _MAX_DOUBLINGS)
