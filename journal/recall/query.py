"""Turns any text into what to look for, weighted by how rare it is in this journal."""

import re
from math import log
from typing import NamedTuple

from journal.recall import spelling, weights
from journal.records.workspace import Workspace
from journal.storage.index import any_of, quoted
from journal.text import english, words
from journal.text.periods import Period
from journal.text.stemmer import stem

# A longer query, such as a stack trace, keeps its most telling words.
_MOST_WORDS = 40
_MOST_LOOKUPS = 400
# Up to this many words, a query is a name for something, and its words may be the starts of longer ones.
_SHORT = 3
# Past this many, it is pasted, not typed: it has no typos, and its line numbers and addresses are chance.
_PASTED = 25
_POSITION = r"\b0x[0-9a-fA-F]+|\bline [0-9]+|(?<=\w):[0-9]+\b"
_MOST_CORRECTIONS = 3
_QUOTED = re.compile(r'["“”]([^"“”]+)["“”]')


class Word(NamedTuple):
    term: str
    frequency: int  # passages that hold it
    weight: float
    variants: list[str]
    variant_frequency: int
    variant_weight: float


class Query(NamedTuple):
    words: list[Word]  # in the order of the text; each is in the journal, itself or as a variant
    total_weight: float  # those that are not count here too
    literals: list[str]  # identifiers, paths and quoted parts: a text that spells them the same ranks higher
    phrase: str | None  # must be matched as written
    corrected: dict[str, str]
    pasted: bool


def parse(ws: Workspace, text: str, *, exact: bool = False, period: Period | None = None) -> Query:
    """`exact` takes the words as typed. `period` is the time that the text names, whose words then count less."""
    whole = _QUOTED.fullmatch(text.strip())
    phrase = whole[1].strip() if whole else None
    spellings = _meaningful(text, keep_all=phrase is not None)
    pasted = len(spellings) > _PASTED
    if pasted and not phrase:
        spellings = _meaningful(re.sub(_POSITION, " ", text), keep_all=False)
    guessing = not (exact or phrase or pasted)
    found: list[Word] = []
    corrected: dict[str, str] = {}
    corrections_left = _MOST_CORRECTIONS if guessing else 0
    for term, spelled in spellings.items():
        frequency = ws.index.frequency(quoted(term))
        variants = [] if phrase else list(english.equivalents(term))
        if _is_lone_character(term) or (guessing and _may_be_a_start(spelled, frequency, len(spellings))):
            variants += spelling.completions(ws.index, spelled)
        word = weigh(ws, term, frequency, [variant for variant in variants if variant not in spellings])
        if corrections_left and not _is_present(word) and _may_be_a_typo(spelled, len(spellings)):
            corrections_left -= 1
            if meant := spelling.correction(ws, spelled):
                corrected[spelled] = meant
                word = _scaled(weigh(ws, stem(meant), ws.index.frequency(quoted(stem(meant))), []), weights.VARIANT)
        if (period and spelled in period.wording) or (pasted and term[0].isdigit()):
            word = _scaled(word, weights.INCIDENTAL)
        found.append(word)
    present = list({word.term: word for word in found if _is_present(word)}.values())
    dropped = {word.term for word in sorted(present, key=lambda word: -word.weight)[_MOST_WORDS:]}
    total = sum(word.weight for word in found if word.term not in dropped)
    literals = [phrase] if phrase else [] if pasted else _literals(text, len(spellings))
    return Query([word for word in present if word.term not in dropped], total, literals, phrase, corrected, pasted)


def _meaningful(text: str, *, keep_all: bool) -> dict[str, str]:
    """Each term, with the word that it comes from. Stop words count only where there is nothing else."""
    forms: list[str] = []
    for word in words.spellings(text):
        # The last character of a run without spaces is indexed alone only so that it can be searched alone.
        if not (_is_lone_character(word[0]) and forms and forms[-1][1:] == word[0]):
            forms += word
    content = forms if keep_all else [form for form in forms if form not in english.STOP_WORDS]
    found = list({stem(form): form for form in content or forms}.items())
    # An error's own words stand at its start or its end.
    return dict(found[: _MOST_LOOKUPS // 2] + found[-_MOST_LOOKUPS // 2 :])


def weigh(ws: Workspace, term: str, frequency: int, variants: list[str]) -> Word:
    total = ws.index.passage_count
    others = ws.index.frequency(any_of(variants)) if variants else 0
    variant_weight = _rarity(min(frequency + others, total), total) * (weights.VARIANT if frequency else 1.0)
    weight = _rarity(frequency, total) if frequency or not others else variant_weight
    return Word(term, frequency, weight, variants if others else [], others, variant_weight)


def _scaled(word: Word, factor: float) -> Word:
    return word._replace(weight=word.weight * factor, variant_weight=word.variant_weight * factor)


def _rarity(frequency: int, total: int) -> float:
    """BM25's inverse document frequency, in the form that stays above zero."""
    return log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def _is_present(word: Word) -> bool:
    return bool(word.frequency or word.variant_frequency)


def _is_lone_character(form: str) -> bool:
    if len(form) > 1 or form.isascii():
        return False
    from journal.text.folding import is_unspaced

    return is_unspaced(form)


def _may_be_a_start(form: str, frequency: int, word_count: int) -> bool:
    if form.isdigit() and len(form) < 7:  # a number, unless it is long enough for a commit hash
        return False
    return len(form) >= (4 if form.isalpha() else 3) and (not frequency or word_count <= _SHORT)


def _may_be_a_typo(form: str, word_count: int) -> bool:
    return (5 if word_count <= _SHORT else 6) <= len(form) <= 24 and form.isascii() and form.isalpha()


def _literals(text: str, word_count: int) -> list[str]:
    pieces = (piece.strip("\"'`“”()[]{}<>,;:!?.*") for piece in text.split())
    literals = [*_QUOTED.findall(text), *(piece for piece in pieces if " " in words.terms(piece))]
    if not literals and word_count <= _SHORT:
        literals = [text.strip(" \t\n?!.")]
    return [literal for literal in dict.fromkeys(literals) if words.terms(literal)]
