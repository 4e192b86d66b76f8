"""How much a word says of a prompt's subject, by its form alone.

The grammar of common languages says nothing, and the words of every request little, though a journal that is small, or
mostly in another language, makes them look rare.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain

from journal.text import english, words
from journal.text.stemmer import stem

# In every language the short words are the common ones. A word weighs 1 from this length on.
_FULL_LENGTH = 6
# Two texts may share a rare word by chance, but hardly the name of a function.
_IDENTIFIER = 3.0
_EVERY_REQUEST = 0.15
# Words that weigh less together name no subject.
LEAST_SUBJECT = 0.6

EVERY_REQUEST = english.LIGHT_VERBS | frozenset(
    map(stem, "add change check code continue error fail file fix look need please run test thanks want write".split())
)
# As `words.spellings` gives them. Those that are also words of a program, such as "todo" and "os", are left out.
_OTHER_LANGUAGES = frozenset(
    """der die das den dem des ein eine einen einem einer und oder aber nicht kein keine ist sind war wird werden wurde
    hat habe haben hast kann kannst konnen muss mussen soll sollen sollten mit fur von vom zu zum zur im auf aus bei
    nach uber gegen ich du wir uns sie es mir mich sich bitte als wie wo wenn weil dass auch noch schon jetzt dann
    diese dieser dieses unser unsere sehr mal
    el la los las un una unos del al en por para con sin sobre que como cuando donde porque pero es son esta este esto
    estos estas estan estamos hay ha he hemos han tiene tenemos puede puedes podemos vamos hacer se lo le nos su sus
    nuestro nuestra muy mas ya ahora tambien favor
    les une de et ou ne pas est sont pour dans avec qui sur nous vous je il ce cette ces mais parce avons peux faut
    di che non per da gli della sono questo perche um uma nao com na isso voce temos het een van niet
    и в во не на с со что чтобы для это этот эту эти по как из к у о от за но а или если мы вы ты я он она они нам нас
    мне наш уже еще так же бы был было были будет есть нужно надо можно можешь давай потому когда где очень теперь
    пожалуйста""".split()
)
# Chinese is indexed in pairs of characters, and a pair with one of these is a function word or straddles two words.
_CHINESE = frozenset("的了着吗呢吧啊我你他她它们們这這那是在不没沒个個一也都就和很把被给給请請已因所但么麼可要")


def has_subject(text: str) -> bool:
    """False for a text such as "ok, continue", on which no record can bear."""
    return any(total >= LEAST_SUBJECT for total in accumulate(weight for _, weight in weighted_terms(text)))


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
    if form in english.STOP_WORDS or form in _OTHER_LANGUAGES:
        return True
    # In Japanese, hiragana spell the endings and the particles.
    return not form.isascii() and any(letter in _CHINESE or "ぁ" <= letter <= "ゖ" for letter in form)
