"""Words that say nothing of a prompt's subject: the grammar of common languages, and the words of every request.

A journal that is small, or mostly in another language, makes them look rare.
"""

from journal.text import english
from journal.text.stemmer import stem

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


def is_grammar(form: str) -> bool:
    """True if a word, or a pair of characters of a script without spaces, only holds a sentence together."""
    if form in english.STOP_WORDS or form in _OTHER_LANGUAGES:
        return True
    # In Japanese, hiragana spell the endings and the particles.
    return not form.isascii() and any(letter in _CHINESE or "ぁ" <= letter <= "ゖ" for letter in form)
