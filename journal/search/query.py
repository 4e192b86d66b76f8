"""Turns any text into what to look for, weighted by how rare it is in this journal."""

import re
from collections import Counter
from math import log
from typing import NamedTuple

from journal.context import Context
from journal.records import filters, indexing, listing
from journal.search import spelling, weights
from journal.search.candidates import Lookup
from journal.storage.fts import any_of, fts_phrase
from journal.text import english, words
from journal.text.periods import Period
from journal.text.stemmer import stem

# A longer query, such as a stack trace, keeps its most distinctive words.
_MAX_WORDS = 40
_MAX_LOOKUPS = 400
# Up to this many words, a query is a name for something, and its words may be the starts of longer ones.
_SHORT_QUERY_WORDS = 3
# Past this many, it is pasted, not typed: it has no typos, and its line numbers and addresses are chance.
_PASTED_QUERY_WORDS = 25
_POSITION = r"\b0x[0-9a-fA-F]+|\bline [0-9]+|(?<=\w):[0-9]+\b"
_FIRST_LINE_LENGTH = 150
_MAX_REPEATS = 9
_MAX_CORRECTIONS = 3
_MAX_LITERALS = 12
# A lone Chinese character starts far more pairs than a prefix starts words.
_MAX_PAIRS = 400
_SHORT_HASH = 7
_HASH = r"(?=.*[a-f])[0-9a-f]{7,}"
# Past this share of the passages, documents would decide which words count as common.
_MANY_DOCUMENTS = 0.2
_DOCUMENTS = fts_phrase(indexing.kind_facet("document"))
_QUOTED = re.compile(r'["“”]([^"“”]+)["“”]')


class Word(NamedTuple):
    """A term of the query, with the other terms that may count for it."""

    term: str
    frequency: int  # passages that hold it
    weight: float
    variants: list[str]
    variant_frequency: int
    variant_weight: float
    synonyms: tuple[str, ...] = ()  # these add to a record's score, but make no record a match
    synonym_weight: float = 0.0

    @property
    def is_present(self) -> bool:
        """True if the journal has it, itself or as a variant."""
        return bool(self.frequency or self.variant_frequency)


class Query(NamedTuple):
    """A parsed query."""

    words: list[Word]  # in the order of the text; each is in the journal, itself or as a variant or synonym
    total_weight: float  # those that are not count here too
    literals: list[str]  # identifiers, paths and quoted parts: a text that spells them the same ranks higher
    phrase: str | None  # must be matched as written
    corrected: dict[str, str]
    is_identifier: bool  # the whole query is one identifier or path
    is_question: bool  # several typed words, which need not be those of the record that they ask for

    @property
    def lookups(self) -> list[Lookup]:
        """What to ask the index for: each word that it has, and each word's variants."""
        exact = [Lookup(word.frequency, word.weight, fts_phrase(word.term)) for word in self.words if word.frequency]
        return exact + [
            Lookup(word.variant_frequency, word.variant_weight, any_of(word.variants))
            for word in self.words
            if word.variants
        ]


def parse(ctx: Context, text: str, *, exact: bool = False, broad: bool = False, period: Period | None = None) -> Query:
    """Parse any text into a query.

    `exact` takes the words as typed, and `broad` adds synonyms to those of a question. `period` is the time that the
    text names, whose words then count less.
    """
    whole = _QUOTED.fullmatch(text.strip())
    phrase = whole[1].strip() if whole else None
    spellings = _content_terms(text, keep_all=phrase is not None)
    pasted = len(spellings) > _PASTED_QUERY_WORDS
    if pasted and not phrase:
        spellings = _content_terms(re.sub(_POSITION, " ", text), keep_all=False)
    may_expand = not (exact or phrase or pasted)
    literals = [phrase] if phrase else [] if pasted else _literals(text, len(spellings))
    is_identifier = len(text.split()) == len(literals) == 1 and " " in words.terms(literals[0])
    is_question = broad and may_expand and not is_identifier and len(spellings) > 1
    found: list[Word] = []
    corrected: dict[str, str] = {}
    corrections_left = _MAX_CORRECTIONS if may_expand else 0
    emphasis = _emphasis(text) if pasted else {}
    documents = _dominant_documents(ctx)
    for term, spelled in spellings.items():
        frequency = ctx.index.frequency(fts_phrase(term))
        variants = [] if phrase else list(english.equivalents(term))
        if words.is_lone_character(term) and not pasted:
            variants += spelling.completions(ctx.index, term, _MAX_PAIRS // len(spellings))
        elif may_expand:
            variants += _longer_words(ctx, spelled, frequency, len(spellings))
        word = weigh(ctx, term, frequency, [variant for variant in variants if variant not in spellings])
        names_time = period is not None and spelled in period.wording
        if is_question and not names_time:
            word = _with_synonyms(word)
        if corrections_left and not (word.is_present or word.synonyms) and _may_be_a_typo(spelled, len(spellings)):
            corrections_left -= 1
            if correction := spelling.correction(ctx, spelled):
                meant, written = correction
                corrected[spelling.as_written(spelled, text)] = written
                word = _scaled(
                    weigh(ctx, stem(meant), ctx.index.frequency(fts_phrase(stem(meant))), []), weights.VARIANT
                )
        if documents and word.frequency > documents:
            word = _counted_once_per_document(ctx, word, documents)
        light = term in english.LIGHT_VERBS and len(spellings) <= _SHORT_QUERY_WORDS  # it would be much of the query
        if light or names_time or (pasted and term[0].isdigit()):
            word = _scaled(word, weights.INCIDENTAL)
        elif is_question and term in english.WORDS_OF_ASKING:
            word = _scaled(word, weights.ASKING)
        found.append(_scaled(word, emphasis[term]) if term in emphasis else word)
    present = list({word.term: word for word in found if word.is_present or word.synonyms}.values())
    dropped = {word.term for word in sorted(present, key=lambda word: -word.weight)[_MAX_WORDS:]}
    total = sum(word.weight for word in found if word.term not in dropped)
    kept = [word for word in present if word.term not in dropped]
    return Query(kept, total, literals, phrase, corrected, is_identifier, is_question)


def _content_terms(text: str, *, keep_all: bool) -> dict[str, str]:
    """Return each term with the word that it comes from. Stop words count only where there is nothing else."""
    forms: list[str] = []
    for word in words.spellings(text):
        # The last character of a run without spaces is indexed alone only so that it can be searched alone.
        if not (words.is_lone_character(word[0]) and forms and forms[-1][1:] == word[0]):
            forms += word
    content = forms if keep_all else [form for form in forms if form not in english.STOP_WORDS]
    found = list({stem(form): form for form in content or forms}.items())
    # An error's own words stand at its start or its end.
    return dict(found[: _MAX_LOOKUPS // 2] + found[-_MAX_LOOKUPS // 2 :])


def _emphasis(text: str) -> dict[str, float]:
    """Return a factor for each term of a long query, which shows its topic by its first line and what it repeats."""
    first_line = set(words.terms(text.lstrip().partition("\n")[0][:_FIRST_LINE_LENGTH]).split())
    return {
        term: min(count, _MAX_REPEATS) ** weights.REPEATS * (weights.FIRST_LINE if term in first_line else 1)
        for term, count in Counter(words.terms(text).split()).items()
    }


def weigh(ctx: Context, term: str, frequency: int, variants: list[str]) -> Word:
    """Return the term as a Word, with it and its variants weighted by their rarity."""
    total = ctx.index.passage_count
    others = ctx.index.frequency(any_of(variants)) if variants else 0
    variant_weight = _idf(min(frequency + others, total), total) * (weights.VARIANT if frequency else 1.0)
    weight = _idf(frequency, total) if frequency or not others else variant_weight
    return Word(term, frequency, weight, variants if others else [], others, variant_weight)


def _with_synonyms(word: Word) -> Word:
    """Return the word with its synonyms, whose weight `weigh_synonyms` completes."""
    from journal.text import synonyms  # hooks ask for none, and should not pay for loading them

    return word._replace(synonyms=synonyms.of(word.term), synonym_weight=weights.SYNONYM)


def weigh_synonyms(ctx: Context, query: Query, sample: list[str]) -> Query:
    """Return the query with each word's synonyms weighted by how rare they and the word are together.

    That is judged from the terms of a sample of passages, since asking the index would make a search a fifth slower.
    """
    wanted = {synonym for word in query.words for synonym in word.synonyms}
    holders = [held for terms in sample if (held := wanted.intersection(terms.split()))]
    total = ctx.index.passage_count
    weighed = []
    for word in query.words:
        share = sum(not held.isdisjoint(word.synonyms) for held in holders) / len(sample)
        if share or word.is_present:
            rarity = _idf(word.frequency + round(share * total), total)
            weighed.append(word._replace(synonym_weight=word.synonym_weight * rarity))
    return query._replace(words=weighed)


def _dominant_documents(ctx: Context) -> int:
    """Return the number of documents if they make up much of the index, else 0."""
    if ctx.index.frequency(_DOCUMENTS) <= _MANY_DOCUMENTS * ctx.index.passage_count:
        return 0
    return listing.count(ctx, filters.Filter(filters.homes(ctx, "all"), ("document",)))[0]


def _counted_once_per_document(ctx: Context, word: Word, documents: int) -> Word:
    """Reweigh the word as if each document held it once.

    A word on every line of a log may still be distinctive among the other records.
    """
    elsewhere = ctx.index.frequency(f"{fts_phrase(word.term)} NOT {_DOCUMENTS}")
    if not elsewhere:
        return word
    return word._replace(weight=max(word.weight, _idf(elsewhere + documents, ctx.index.passage_count)))


def _scaled(word: Word, factor: float) -> Word:
    return word._replace(
        weight=word.weight * factor,
        variant_weight=word.variant_weight * factor,
        synonym_weight=word.synonym_weight * factor,
    )


def _idf(frequency: int, total: int) -> float:
    """Return BM25's inverse document frequency, in the form that stays above zero."""
    return log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def _longer_words(ctx: Context, form: str, frequency: int, word_count: int) -> list[str]:
    """Return the terms that a word may be the start of. A number starts no longer number, but may start a hash."""
    is_number = form.isdigit() and len(form) < _SHORT_HASH
    if len(form) < (4 if form.isalpha() or is_number else 3) or (
        frequency and (is_number or word_count > _SHORT_QUERY_WORDS)
    ):
        return []
    longer = spelling.completions(ctx.index, form)
    return [term for term in longer if re.fullmatch(_HASH, term)] if is_number else longer


def _may_be_a_typo(form: str, word_count: int) -> bool:
    return (5 if word_count <= _SHORT_QUERY_WORDS else 6) <= len(form) <= 24 and form.isascii() and form.isalpha()


def _literals(text: str, word_count: int) -> list[str]:
    """Return the quoted parts, identifiers and paths of the text, or else a short query as a whole."""
    pieces = (piece.strip("\"'`“”()[]{}<>,;:!?.*") for piece in text.split())
    literals = [*_QUOTED.findall(text), *(piece for piece in pieces if " " in words.terms(piece))]
    if not literals and word_count <= _SHORT_QUERY_WORDS:
        literals = [text.strip(" \t\n?!.")]
    return [literal for literal in dict.fromkeys(literals) if words.terms(literal)][:_MAX_LITERALS]
