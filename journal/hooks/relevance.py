"""Whether a record clearly bears on a prompt or an error.

Search ranks, and something always comes first. An injection that nobody asked for needs a test that can say
"none": enough telling words in common, and those a large part of either the sentence or the record.
"""

from itertools import pairwise
from math import log

from journal.context import Context
from journal.hooks import smalltalk
from journal.records import indexing
from journal.records.filters import Filter
from journal.search import Hit, search
from journal.storage.fts import fts_phrase
from journal.text import english, words
from journal.text.stemmer import stem

# Words of every task. A small journal is too small to show that they are common.
_EVERYDAY = frozenset(
    """add added adding always api app approach back bad better big break broke broken bug bugs build built call
    called calls case change changed changes changing check checking class clean code command create current data
    default different edit editing error errors exception exit explain fail failed failing fails failure feature file
    files find first fix fixed fixing function get gets give help idea implement instead issue keep know last like
    line lines list little look looking made make making maybe method module move name need needed needs never new
    number old open part problem project put py quick read really remove rename repo return returns run running runs
    say see set show small something src start still stop switch take tell test testing tests thing things think
    time times today touching tried trying ts two type update updating use used uses using value version want way
    wrong write writing""".split()
)
# Search drops only English stop words. These are the commonest of other languages, without their accents.
_FUNCTION_WORDS = frozenset(
    """der die das den dem ein eine einen und oder nicht ist sind mit fur von zu im auf wir ich bitte als le la les un
    une des du de et ou ne pas est pour dans avec que qui sur nous el los las una del en por para con es como se il
    di che non per da os um uma nao com het een van niet и в не на с что для это по как из""".split()
)
_EVERYDAY_WEIGHT = 0.25
# Things that most programs have. They narrow the subject, but one of them alone does not name it.
_GENERAL = frozenset(
    """branch button client column config connection customer customers database directory docs endpoint field folder
    form handler header input key keys load log logs memory message model output package page path process query
    request requests response script server service settings status string table tables text user users view""".split()
)
# Also for a word of three letters or less, and for a part of an identifier.
_GENERAL_WEIGHT = 0.65
# A name, such as Redis or RS256, means one thing.
_NAME_WEIGHT = 1.5
# A word counts in full if no more than one passage in this many holds it. A small journal is padded to judge that.
_RARE = 30
_PADDING = 100

# Each pair is an amount of weight in common, and the share of the whole that this must be.
_OF_A_SENTENCE = ((1.25, 0.6), (1.7, 0.4), (2.7, 0.25))
_OF_THE_OCCASION = ((0.95, 0.5), (1.7, 0.4))
_OF_THE_RECORD = ((2.7, 0.4),)
_OF_THE_PROMPT = ((0.95, 0.6),)
# The weight of two or three words that stand together in both, which is enough in a text of any length.
_PHRASE = 1.35


class Topic:
    def __init__(self, ctx: Context, text: str) -> None:
        self._ctx = ctx
        self._weights: dict[str, float] = {}
        self._parts: dict[str, list[str]] = {}
        self._sentences = [terms for part in _sentences(text) if (terms := self._terms(part))]
        self._phrases = {phrase for terms in self._sentences for phrase in _phrases(terms)}
        self._all = set(self._weights)
        self._rarities: dict[str, float] = {}
        self.is_distinctive = any(weight > _EVERYDAY_WEIGHT for weight in self._weights.values())

    def is_met_by(self, hit: Hit) -> bool:
        record = hit.replaced or hit.record
        passage = record.text[: hit.size] if hit.replaced else record.text[hit.start : hit.start + hit.size]
        # For a lesson, the title says when it applies.
        occasion, body = self._terms(record.title[:1000]), self._terms(passage)
        labels = self._terms(indexing.labels(record._replace(title="", type=None, author=None))[:1000])
        names = _names(f"{record.title[:1000]}. {passage}")
        shared = {
            term: self._rarity(term) * self._weights[term] * (_NAME_WEIGHT if term in names else 1)
            for term in self._all.intersection(occasion + body + labels)
        }
        # GitHub is one word in common, not three.
        shared |= {part: 0 for whole in shared for part in self._parts.get(whole, ()) if part in shared}
        if max(shared.values(), default=0) <= _EVERYDAY_WEIGHT * _NAME_WEIGHT:
            return False

        def covers(terms: list[str] | set[str], thresholds: tuple[tuple[float, float], ...]) -> bool:
            common = sum(shared.get(term, 0) for term in set(terms))
            whole = common + sum(self._weights[term] for term in set(terms) if term not in shared)
            return any(common >= amount and common >= share * whole for amount, share in thresholds)

        phrases = self._phrases.intersection(_phrases(occasion) + _phrases(body))
        return (
            any(covers(sentence, _OF_A_SENTENCE) for sentence in self._sentences)
            or covers(occasion, _OF_THE_OCCASION)
            or covers(body, _OF_THE_RECORD)
            or covers(self._all, _OF_THE_PROMPT)
            or any(_is_distinctive({term: shared[term] for term in phrase}) for phrase in phrases)
        )

    def _terms(self, text: str) -> list[str]:
        terms = []
        for spellings in words.spellings(text):
            if len(spellings) > 1:
                self._parts[stem(spellings[-1])] = list(map(stem, spellings[:-1]))
            for form in spellings:
                if form not in english.STOP_WORDS and len(form) > 1 and not (form.isdigit() and len(form) < 3):
                    is_part = len(spellings) > 1 and form is not spellings[-1]
                    terms.append(term := stem(form))
                    self._weights.setdefault(term, _weight(form, is_part))
        return terms

    def _rarity(self, term: str) -> float:
        if term not in self._rarities:
            index = self._ctx.index
            one_in = (index.passage_count + _PADDING) / max(index.frequency(fts_phrase(term)), 1)
            self._rarities[term] = min(1.0, log(one_in) / log(_RARE))
        return self._rarities[term]


def matches(ctx: Context, text: str, filter_: Filter) -> list[Hit]:
    topic = Topic(ctx, text)
    if not topic.is_distinctive:
        return []
    return [hit for hit in search(ctx, text.strip().strip('"“”'), filter_, 12, exact=True).hits if topic.is_met_by(hit)]


def _sentences(text: str) -> list[str]:
    for ending in (". ", "? ", "! ", "; ", "。", "？", "！"):
        text = text.replace(ending, "\n")
    return text.splitlines()


def _weight(form: str, is_part: bool) -> float:
    # In Japanese, hiragana spell the endings and the particles.
    is_grammar = form in _FUNCTION_WORDS or any("ぁ" <= letter <= "ゖ" for letter in form)
    if is_grammar or form in _EVERYDAY or form in smalltalk.WORDS:
        return _EVERYDAY_WEIGHT
    return _GENERAL_WEIGHT if is_part or len(form) <= 3 or form in _GENERAL else 1.0


def _is_distinctive(phrase: dict[str, float]) -> bool:
    return (
        sum(map(bool, phrase.values())) > 1
        and sum(phrase.values()) >= _PHRASE
        and max(phrase.values()) > _GENERAL_WEIGHT
    )


def _phrases(terms: list[str]) -> list[tuple[str, ...]]:
    return [*pairwise(terms), *zip(terms, terms[1:], terms[2:], strict=False)]


def _names(text: str) -> set[str]:
    """The terms of words that have a capital other than a sentence's first, or an underscore."""
    found = [
        word
        for before, word in pairwise([".", *text.split()])
        if (word[0].isupper() and before[-1] not in ".:?!") or word[1:] != word[1:].lower() or "_" in word
    ]
    return {stem(spellings[-1]) for spellings in words.spellings(" ".join(found))}
