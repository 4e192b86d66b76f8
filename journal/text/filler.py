"""How much a word says of a prompt's subject, by its form alone.

In every language the short words are the common ones. Of English, in which programs are written, the grammar and the
words of every request are known too. Which longer words of another language are filler, only a journal's counts tell.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain

from journal.text import english, words
from journal.text.stemmer import stem

# A word weighs 1 from this length on.
_FULL_LENGTH = 6
# Two texts may share a rare word by chance, but hardly the name of a function.
_IDENTIFIER = 3.0
_EVERY_REQUEST = 0.15
# Words that weigh less together name no subject.
LEAST_SUBJECT = 0.6

# The steps that end any task, and the words with which people agree, ask and wonder.
ROUTINE = frozenset(map(stem, "branch changelog commit merge pr push rebase review test".split()))
_POLITE = frozenset(
    map(
        stem,
        """ahead continue cool fine give go good great let lgtm like look maybe need nice ok okay perfect please
        proceed right still sure take thanks think want wonder yeah yes""".split(),
    )
)
_ANY_TASK = frozenset(map(stem, "add change check code create error fail file fix open run update work write".split()))
EVERY_REQUEST = english.LIGHT_VERBS | ROUTINE | _POLITE | _ANY_TASK
# English prose has at least one word of its grammar in so many. The shortest are words of other languages too.
_GRAMMAR_IN, _SHORT = 12, 3


def has_subject(text: str) -> bool:
    """False for a text such as "ok, continue", on which no record can bear."""
    return any(total >= LEAST_SUBJECT for total in accumulate(weight for _, weight in weighted_terms(text)))


def is_go_ahead(text: str) -> bool:
    """True for a text such as "ok, continue" or "oui", which names neither a subject nor a step, as "push" does."""
    said = [(term, weight) for term, weight in weighted_terms(text) if term not in _POLITE]
    return len(said) < 2 and all(weight < LEAST_SUBJECT and term not in EVERY_REQUEST for term, weight in said)


def is_polite(word: str) -> bool:
    """True for a word with which people agree, ask or wonder, whatever the subject."""
    return stem(word.lower().strip(",.!?")) in _POLITE


def is_other_language(text: str) -> bool:
    """Whether a text is prose, by its little words or its letters, but not English."""
    said = [word for word in (piece.strip(",.?!") for piece in text.lower().split()) if word.isalpha()]
    if _GRAMMAR_IN * sum(len(word) >= _SHORT and word in english.STOP_WORDS for word in said) >= max(len(said), 1):
        return False
    little = [word for word in said if len(word) <= _SHORT and not is_grammar(word) and word not in EVERY_REQUEST]
    return len(little) > 1 or any(letter.isalpha() and not letter.isascii() for letter in text)


def names(text: str) -> set[str]:
    """Return the terms of what no language has as filler: identifiers, and capitals within a sentence."""
    found = re.findall(r"(?<=[^.!?\s] )[A-Z]\w{2,}|\b\w+(?:[A-Z_\d]|[./]\w)\w*", text, re.ASCII)
    return set(words.terms(" ".join(found)).split())


def weighted_terms(text: str) -> Iterator[tuple[str, float]]:
    """Return each term that is not grammar, with what its form suggests that it weighs."""
    return chain.from_iterable(map(_of_piece, text.split()))


@lru_cache(maxsize=1000)
def _of_piece(typed: str) -> list[tuple[str, float]]:
    # The upper folders of a path and the site of an address are the same for every subject.
    piece = "/".join(typed.rstrip("/").split("/")[-2:]) or typed
    # A name, such as S3 or JWT, means one thing however short it is.
    is_name = piece[1:] != piece[1:].lower() or (piece[0].isupper() and not piece.strip(".,:;?!").isalpha())
    found = []
    for spellings in words.spellings(piece):
        for form in spellings:
            if len(form) < 2 or is_grammar(form):
                continue
            term, is_whole = stem(form), form is spellings[-1]
            if term in EVERY_REQUEST:
                found.append((term, _EVERY_REQUEST))
            elif is_whole and len(spellings) > 1 and piece[0].islower():
                found.append((term, _IDENTIFIER))
            else:
                found.append((term, 1.0 if is_name and is_whole else _by_length(form, term)))
    return found


def _by_length(form: str, term: str) -> float:
    """Return how much a word says by its length. A character of Chinese is worth about two letters."""
    length = 2 * len(form) if words.is_lone_character(form[0]) else min(len(form), len(term) + 1)
    return min(1.0, (length - 1) / (_FULL_LENGTH - 1))


def is_grammar(form: str) -> bool:
    """True if a word, or a pair of characters of a script without spaces, only holds a sentence together."""
    # In Japanese, hiragana spell the endings and the particles.
    return form in english.STOP_WORDS or (not form.isascii() and any("ぁ" <= letter <= "ゖ" for letter in form))
