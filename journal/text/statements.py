"""Compares the wording of instructions: whether a person said one, and whether two say the same."""

import re
from collections.abc import Iterator

from journal.text import english, filler, words
from journal.text.stemmer import stem

# As `words.spellings` gives them. Beyond English the lists are short, and part of a clause may pass for all of it.
_NEGATIONS = frozenset(
    """not no never dont doesnt shouldnt mustnt wont cannot cant avoid without stop nicht nie niemals kein keine
    non mai nunca jamais pas nao niet не никогда нельзя""".split()
)
_CONDITIONS = frozenset("only if unless when whenever until except once today solo se si nur wenn если только".split())
_LASTING = (
    r"\b(?:always|never|from now on|in (?:the )?future|going forward|next time|every ?time|each time|whenever|any ?time"
    r"|by default|remember|prefer\w*|conventions?|as a rule|in general|stick to"
    r"|(?:told|asked) you|forg[eo]t|keep \w+ing"
    r"|sempre|mai|immer|nie(?:mals)?|toujours|jamais|siempre|nunca|altijd|nooit|всегда|никогда)\b"
    r"|总是|永远|以后|每次|常に|必ず|항상"
)
_OBLIGING = frozenset("should must sure ensure instead rather only before".split())
_OBJECTING = _NEGATIONS | frozenset("didnt isnt instead wrong revert undo still again forgot".split())
_COURTESIES = frozenset("please a an the".split())
_CLAUSE = r".+?(?:[,;:!?.](?=\s|$)|[，；：！？。\n]|\s[-–—]\s|$)"
_ALIKE = 0.7
_ROOT, _ENDING = 4, 3  # letters: the least, and the most


def is_said(statement: str, message: str) -> bool:
    """True if each of the statement's sentences stands in the message, with no negation or condition cut off."""
    said = list(_sentences(message))
    wanted = list(filter(None, map(_forms, words.sentences(statement))))
    return bool(wanted) and all(any(_holds(clauses, terms) for clauses in said) for terms in wanted)


def likeness(one: str, other: str) -> float:
    """Return the share of their telling words that two statements have in common, or 0 if just one forbids."""
    if _NEGATIONS.isdisjoint(_forms(one)) != _NEGATIONS.isdisjoint(_forms(other)):
        return 0.0
    first, second = telling(one), telling(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else float(one == other)


def are_alike(one: str, other: str) -> bool:
    return likeness(one, other) >= _ALIKE


def telling(text: str) -> frozenset[str]:
    """Return the terms that say what a statement is about."""
    return frozenset(telling_in_order(text))


def telling_in_order(text: str) -> list[str]:
    forms = (form for form in _forms(text) if not (filler.is_grammar(form) or form in _NEGATIONS or form == "always"))
    return [term for term in map(stem, forms) if term not in english.LIGHT_VERBS]


def force(text: str) -> int:
    """Return 3 for words that sound meant to last, 2 for a duty not to, 1 for a duty or a denial, and else 0."""
    if re.search(_LASTING, text.lower()):
        return 3
    forms = set(_forms(text))
    return 2 if "dont" in forms else (not forms.isdisjoint(_OBLIGING)) + (not forms.isdisjoint(_NEGATIONS))


def objects(text: str) -> bool:
    """True if a reply seems to find fault. Of questions, only those do that ask why."""
    stated = (one for one in words.sentences(text) if not one.rstrip().endswith("?") or one.lower().startswith("why"))
    return not _OBJECTING.isdisjoint(_forms("".join(stated)))


def closest(statement: str, message: str, size: int) -> tuple[int, str]:
    """Return how many telling words the message's closest sentence shares, and the text from there on that fits."""
    wanted, parts = telling(statement), words.sentences(message)
    shared, place = max(((_shared(wanted, telling(part)), -place) for place, part in enumerate(parts)), default=(0, 0))
    start = 0 if len("".join(parts[: 1 - place])) <= size else -place
    return shared, "… " * bool(start) + words.shorten("".join(parts[start:]), size)


def _shared(wanted: frozenset[str], terms: frozenset[str]) -> int:
    """Count the wanted terms that are there, or a word of the same root, as "lint" is of "linter"."""

    def roots(term: str) -> set[str]:
        return {term, *(term[:-cut] for cut in range(1, _ENDING + 1) if len(term) - cut >= _ROOT)}

    every = {root for term in terms for root in roots(term)}
    return sum(term in every or not terms.isdisjoint(roots(term)) for term in wanted)


def _forms(text: str) -> list[str]:
    spelled = words.spellings(re.sub(r"(?i)\bdo not\b", "don't", text))
    return [word[-1] for word in spelled if word[-1] not in _COURTESIES and not words.is_lone_character(word[-1])]


def _sentences(message: str) -> Iterator[list[list[str]]]:
    """Yield each sentence as the words of its clauses. A question keeps none but those before a closing "ok?"."""
    for sentence in words.sentences(message):
        clauses = list(filter(None, map(_forms, re.findall(_CLAUSE, sentence))))
        if not sentence.rstrip().endswith(("?", "？")):
            yield clauses
        elif len(clauses) > 1 and len(clauses[-1]) == 1:
            yield clauses[:-1]


def _holds(clauses: list[list[str]], wanted: list[str]) -> bool:
    numbered = [(number, term) for number, clause in enumerate(clauses) for term in clause]
    terms = [term for _, term in numbered]
    for start in (place for place, term in enumerate(terms) if term == wanted[0]):
        end = start + len(wanted)
        if terms[start:end] != wanted:
            continue
        lead_in = [term for number, term in numbered[:start] if number == numbered[start][0]]
        tail = [term for number, term in numbered[end:] if number == numbered[end - 1][0]]
        if _NEGATIONS.isdisjoint(lead_in + tail[-1:]) and _CONDITIONS.isdisjoint(terms[:start] + terms[end:]):
            return True
    return False
