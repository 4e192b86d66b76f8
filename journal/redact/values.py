"""Judges a value by itself: whether it is random, mixed as passwords are, or code, a path or a placeholder."""

import re
from itertools import pairwise

from journal.redact.masking import has_letter_and_digit, is_placeholder

# Only this much of a value is read to judge its randomness.
_SAMPLE_LENGTH = 200
_CODE = r"""(?ax) [(\[{&*!@:-]{0,2} [A-Za-z_$]\w* (?: (?:[?!]?\.|::|->) [A-Za-z_]\w* )*
    (?: !?[(\[<{] [\w.,:*&$=(){}\[\]<>+-]* )? [?!:]? | [(\[{|>\\].{0,2} | [(\[{].*"""
_PATH = r"""(?x) (?:~|\.\.?|[A-Z]:)?[/\\][\w./\\ -]*
    | [\w./-]+\.(?:pem|key|json|txt|env|ya?ml|[jt]sx?|py|go|md)(?::\d+)*
    | [\w.-]+(?:/[\w.-]+)+\.[a-z]{2,4} | [\w./-]+/[\w-]+:[0-9a-f]{40}
    | [a-z]{2,12}://.* | arn:.* | [a-z@][a-z_.-]*(?:/[a-z_.-]+[0-9]?)+"""
# Versions and their ranges, dates, quantities, patterns, shortcuts, and the names of encodings and ciphers.
_NOTATION = r"""(?x) (?:[a-z]+:)?[~^<>=v]{0,2}[0-9]+(?:\.[0-9x*]+)+(?:[-+ ].*)? | [0-9]{4}-[0-9]{2}-[0-9]{2}.*
    | [0-9.,-]+[A-Za-z%]{1,6} | [0-9]+(?:[,.][0-9]+)+
    | .*(?:\[(?:\^|a-z|A-Z|0-9)|a-zA-Z|\\[sSdw][+*{]|\.[*+][?)]).*
    | (?:Ctrl|Cmd|Alt|Shift)\+.* | .*(?:(?:0-9|a-f)[aA]-[fFzZ]|A-Za-z).* | (?:X|Ed|Curve)25519\w*
    | (?i: (?:sha|md|aes|rsa|utf|base|hs|rs|es|ed|x|u?int|float|oauth|pbkdf|argon|ipv|v)
        -?[0-9]{1,5}(?:-?[a-z]{2,8})? )"""
# A fingerprint of a key or a certificate, and an Ethereum address.
PUBLIC_HEX = "[0-9A-F]{40}|0x[0-9A-Fa-f]{40}"
_NO_VALUE = frozenset(
    """none null nil undefined true false yes no on off str string bytes int bool boolean number any object unknown
    required optional missing invalid expired incorrect hidden include omit same-origin text empty inherit""".split()
)
# The letters that commonly follow each letter, counted in the words of Python's standard library.
_FOLLOWERS = {
    entry[0]: entry[2:]
    for entry in """a:bcdfgiklmnprstuvwxy b:aceijlmoprstuy c:acehiklorstuy d:abdefilnorstu e:abcdefgilmnopqrstuvwxy
    f:aefilorstuy g:aeghilmnorsu h:aeiortu i:abcdefglmnoprstvxz j:u k:eils l:acdeilopstuvy
    m:abeilmopsu n:acdefgiklnopstuvy o:abcdfgiklmnoprstuvwx p:aehiloprstuy q:u
    r:acdefgiklmnoprstuvy s:acdefhiklmopstuwy t:acdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio
    w:aehinors x:aceipt y:eimnpst z:aei""".split()
}
_CREDENTIAL_WORD = r"(?i)pass(?:word|wd|phrase)|secret|token|key|credential"


def is_harmless(value: str) -> bool:
    """True if the value is a placeholder, a keyword, a path or a notation, under whatever name."""
    if is_placeholder(value) or value.lower().rstrip("?") in _NO_VALUE:
        return True
    if len(value) > _SAMPLE_LENGTH:
        return False
    return bool(re.fullmatch(_NOTATION, value) or (re.fullmatch(_PATH, value) and not _is_encoded(value)))


def is_random(value: str, min_length: int) -> bool:
    """True if the value is long enough, has no spaces, and is mostly not made of words."""
    sample = value[:_SAMPLE_LENGTH]
    if len(sample) < min_length or " " in sample or not sample.isascii():
        return False
    pieces = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", sample)
    letters = sum(len(piece) for piece in pieces if not piece.isdigit())
    if not letters or (len(sample) < 16 and not has_letter_and_digit(sample)):
        return False
    if re.fullmatch("[0-9a-f]{16,}", sample):
        return True
    # Without digits, it takes one unbroken run or letters that keep changing case.
    if not has_letter_and_digit(sample) and 1 < len(pieces) < letters / 3.5:
        return False
    if re.fullmatch(r"[\w.]+(?:Key|Token|Secret)", sample):  # a type, such as Ed25519PrivateKey
        return False
    # The more pieces a value has, the more of them are words by chance.
    size = sum(map(len, pieces))
    return sum(len(piece) for piece in pieces if _is_word(piece)) < size * (0.6 if len(pieces) > 8 else 0.45)


def is_mixed(value: str) -> bool:
    """True if the value has digits or signs among its letters as a password does, and a word or a name does not."""
    if len(value) < 6 or " " in value or not value.isascii():
        return False
    if is_random(value, 12):
        return True
    if is_identifier(value):
        return False
    return has_letter_and_digit(value) or bool(re.search(r"[A-Za-z][!@#$%^&]+[A-Za-z]", value))


def is_password(value: str) -> bool:
    """True if the value by itself reads as a password: both cases and a digit, in no form that code gives them."""
    if len(value) < 8 or value.islower() or value.isupper() or not has_letter_and_digit(value):
        return False
    is_chosen = re.fullmatch(r"[A-Z][a-z]{3,}[0-9]{2,4}|\w+(?:[!#$%&*@^]+\w*)+", value)
    if not (is_chosen or is_random(value, 10)) or re.search(r"\(.*\)", value):
        return False
    return not (is_harmless(value.rstrip("!")) or is_expression(value) or is_identifier(value))


def is_identifier(value: str) -> bool:
    """True if the value reads as a name in a program, as `user_pw2`, `self.token2` and `X509Key` do."""
    if len(value) > _SAMPLE_LENGTH or is_random(value, 16):
        return False
    return bool(
        re.fullmatch(r"[a-z_]+[0-9]{0,3}(?:_[a-z]+[0-9]{0,3})+|[a-z]{1,3}[0-9]|[A-Z][A-Z0-9]*_[A-Z0-9_]+", value)
        or re.fullmatch(r"(?:[A-Za-z_]+[0-9]{0,3}\.)+[A-Za-z_]+(?:[0-9]{1,3}[A-Za-z_]*)?", value)
        or re.fullmatch(r"[\w.]+(?:Key|Token|Secret)", value)
        or (re.fullmatch(r"[A-Za-z_.]+(?:[0-9]+[A-Za-z_]{3,}|[0-9])?", value) and names_a_credential(value))
    )


def is_expression(value: str) -> bool:
    """True if an unquoted value reads as a call, a subscript or the like."""
    if len(value) > _SAMPLE_LENGTH:
        return "(" in value
    if not re.search(r"[(\[<{]|^[&*!@:|>\\-]|::|->|[?!]\.", value) or not re.fullmatch(_CODE, value):
        return False
    is_generated = is_random(value, 8) and not value.islower() and not value.isupper()
    return not is_generated or value.endswith(("(", "["))


def names_a_credential(value: str) -> bool:
    """True if the value speaks of a credential, as labels, messages and the names of fields do."""
    return re.search(_CREDENTIAL_WORD, value) is not None


def _is_word(piece: str) -> bool:
    lowered = piece.lower()
    vowels = sum(map(lowered.count, "aeiouy"))
    if not 3 <= len(piece) <= 15 or vowels * 5 < len(piece) or re.search("[^aeiouy]{5}", lowered):
        return False
    return sum(second not in _FOLLOWERS[first] for first, second in pairwise(lowered)) <= len(piece) // 6


def _is_encoded(path: str) -> bool:
    """True if a seeming path is base64. One key in 64 starts with a slash, but its letters keep changing case."""
    return path.startswith("/") and "." not in path and len(re.findall("[a-z0-9][A-Z]", path)) * 10 >= len(path)
