"""English stems, by the rules of Porter's second algorithm, with the common irregular forms folded in."""

from functools import lru_cache

_VOWELS = "aeiouy"


def _table(entries: str) -> dict[str, str]:
    """Parse entries of the form "base:form,form" into a map from each form to its base."""
    return {form: base for entry in entries.split() for base, forms in [entry.split(":")] for form in forms.split(",")}


# Forms that are mostly other words (left, bit, rose) are left out.
_IRREGULAR = _table("""
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    choose:chose,chosen come:came deal:dealt dig:dug draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
    fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown forget:forgot,forgotten
    freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
    hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lose:lost make:made mean:meant
    meet:met override:overrode,overridden overwrite:overwrote,overwritten pay:paid rebuild:rebuilt rerun:reran
    rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:saw,seen sell:sold send:sent shoot:shot
    show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen
    stick:stuck swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    understand:understood wake:woke wear:wore,worn win:won write:wrote,written
    child:children foot:feet index:indices man:men matrix:matrices mouse:mice person:people tooth:teeth
    vertex:vertices woman:women die:dying lie:lying tie:tying fail:failure,failures add:added,adding
""")
_UNCHANGED = frozenset(["news", "bias", "alias", "atlas", "canvas", "https", "redis", "evening", "sky"])
_DERIVING = _table("""
    tion:tional ence:enci ance:anci able:abli ent:entli ize:izer,ization ate:ational,ation,ator
    al:alism,aliti,alli ful:fulness,fulli ous:ousli,ousness ive:iveness,iviti ble:biliti,bli less:lessli log:logi
""")
_REDUCING = _table("tion:tional ate:ational al:alize ic:icate,iciti,ical :ful,ness")
_RESIDUAL = _table(":al,ance,ence,er,ic,able,ible,ant,ement,ment,ent,ism,ate,iti,ous,ive,ize,ion")


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return the stem of a lower-case word. Anything but plain English letters stays as it is."""
    if word == "ids":
        return "id"
    if len(word) < 3 or not (word.isascii() and word.isalpha()) or word in _UNCHANGED:
        return word
    word = _IRREGULAR.get(word, word)
    if "y" in word:
        word = _mark_consonant_y(word)
    # Suffixes come off only after the first syllable, and the weakest only after the second.
    first = next((len(p) for p in ("gener", "commun", "arsen") if word.startswith(p)), 0) or _after_syllable(word, 0)
    second = _after_syllable(word, first)
    word = _without_tense(_without_plural(word), first)
    if len(word) > 2 and word[-1] in "yY" and word[-2] not in _VOWELS:
        word = word[:-1] + "i"
    return _without_final_letter(_without_derivation(word, first, second), first, second).lower()


def _mark_consonant_y(word: str) -> str:
    letters = list(word)
    for place, letter in enumerate(letters):
        if letter == "y" and (place == 0 or letters[place - 1] in _VOWELS):
            letters[place] = "Y"
    return "".join(letters)


def _after_syllable(word: str, start: int) -> int:
    """Return where the region after the next vowel and consonant starts: Porter's R1 or R2."""
    for place in range(start + 1, len(word)):
        if word[place] not in _VOWELS and word[place - 1] in _VOWELS:
            return place + 1
    return len(word)


def _has_vowel(part: str) -> bool:
    return any(letter in _VOWELS for letter in part)


def _ends_short(word: str) -> bool:
    if len(word) < 2 or word[-1] in _VOWELS or word[-2] not in _VOWELS:
        return False
    return len(word) == 2 or (word[-3] not in _VOWELS and word[-1] not in "wxY")


def _without_plural(word: str) -> str:
    if word.endswith("sses"):
        return word[:-2]
    if word.endswith(("ied", "ies")):
        return word[:-2] if len(word) > 4 else word[:-1]
    if word.endswith("s") and not word.endswith(("us", "ss")) and _has_vowel(word[:-2]):
        return word[:-1]
    return word


def _without_tense(word: str, first: int) -> str:
    if word.endswith(("eed", "eedly")):
        base = word[: word.rindex("eed")]
        return base + "ee" if len(base) >= first and base not in ("proc", "exc", "succ") else word
    for suffix in ("ingly", "edly", "ing", "ed"):
        if word.endswith(suffix) and _has_vowel(base := word[: -len(suffix)]):
            if base.endswith(("at", "bl", "iz")):
                return base + "e"
            if base[-1] in "bdfgmnprt" and base.endswith(base[-1] * 2):
                return base[:-1]
            return base + "e" if first >= len(base) and _ends_short(base) else base
    return word


def _longest_suffix(word: str, suffixes: dict[str, str]) -> str:
    for size in (7, 6, 5, 4, 3, 2):
        if word[-size:] in suffixes:
            return word[-size:]
    return ""


def _without_derivation(word: str, first: int, second: int) -> str:
    if suffix := _longest_suffix(word, _DERIVING):
        if len(word) - len(suffix) >= first:
            word = word[: -len(suffix)] + _DERIVING[suffix]
    elif word.endswith("li") and len(word) - 2 >= first and word[-3] in "cdeghkmnrt":
        word = word[:-2]
    if (suffix := _longest_suffix(word, _REDUCING)) and len(word) - len(suffix) >= first:
        word = word[: -len(suffix)] + _REDUCING[suffix]
    elif word.endswith("ative") and len(word) - 5 >= second:
        word = word[:-5]
    suffix = _longest_suffix(word, _RESIDUAL)
    if suffix and len(word) - len(suffix) >= second and (suffix != "ion" or word[-4] in "st"):
        word = word[: -len(suffix)]
    return word


def _without_final_letter(word: str, first: int, second: int) -> str:
    last = len(word) - 1
    if word.endswith("e") and (last >= second or (last >= first and not _ends_short(word[:-1]))):
        return word[:-1]
    return word[:-1] if word.endswith("ll") and last >= second else word
