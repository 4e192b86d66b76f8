"""Passwords under no name, which show by their own look or by where they stand."""

import re

from journal.redact import values
from journal.redact.masking import Masked, mask

_SIGNS = "!#$%&*?@^~"
_CANDIDATE = r"""(?ax) ["'`\s:,|=] (?=\w\S{7}) (?=[^\s0-9]{0,40}+[0-9])
    (?P<secret> \w [\w!#$%&*?@^~+/()-]{6,86} [\w!#$%&*@^~+/] =* ) (?=["'`\s|]|\\[n"]|[.,;)?](?:\s|$)|$)"""
# What comes just before a password: an option, a user's name and a separator, or the start of a client's call.
_LEAD = r"""(?ix) (?: [ ]-[pw][ ] | (?:[_/-]|net[ ])user[ :=]\S+[ ] | (?:client|sign|verify)\((?:[^\s,]+,[ ]?)?["']
    | (?: \b(?:admin|root|creds|credentials|(?:log|sign)[ ]?in) | \S@[\w.]+ | [ ]-u ) (?:[ ][^\n]{0,30}?|\.\w+)?
      (?: [ ]/[ ] | : | ["'],[ ]? ) ) ["']? $"""
# And just after one: its name, or a pipe to a program that stores it.
_TRAIL = r"""(?ix) ["'`]? [ ] (?: (?:as|is|for)[ ] (?:\w+[ ]){0,3}? (?:password|secret|token|key)\b
    | \|[ ] (?: base64\s*$ | base64\n | [^|\n]{0,40}(?:secret|passw|token) ) )"""
_REACH = 60
_MAX_PASSWORD_LENGTH = 32
_CLASSES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", b"a" * 26 + b"A" * 26 + b"0" * 10
)
_OTHER_CHARACTERS = bytes(byte for byte in range(ord("!"), 128) if _CLASSES[byte] not in b"A0")


def passwords(text: str) -> Masked:
    """Mask each word that reads as a password, if it is plainly generated or stands where a password does."""
    if not _has_mixed_word(text):  # most text has none, and so compiles no pattern
        return text, []

    def is_password(match: re.Match[str]) -> bool:
        value, start = match["secret"], match.start("secret")
        if not values.is_password(value):
            return False
        before, after = text[max(start - _REACH, 0) : start], text[match.end() : match.end() + _REACH]
        return _is_generated(value) or bool(re.search(_LEAD, before) or re.match(_TRAIL, after))

    return mask(_CANDIDATE, text, is_password)


def _has_mixed_word(text: str) -> bool:
    """True if some word has both cases and a digit."""
    data = text.encode("ascii", "replace")
    capitals_and_digits = data.translate(_CLASSES, _OTHER_CHARACTERS).decode()
    if "A0" not in capitals_and_digits and "0A" not in capitals_and_digits:
        return False
    return any("0" in word and "a" in word and "A" in word for word in set(data.translate(_CLASSES).decode().split()))


def _is_generated(value: str) -> bool:
    """True if it is random and has a sign inside, as no id, base64, escaped URL or short formula does."""
    unescaped = re.sub("%[0-9A-F]{2}", "", value)
    has_sign = any(sign in unescaped[:-1] for sign in _SIGNS)
    changes_case = len(re.findall("[a-z0-9][A-Z]|[A-Z]{2}[a-z]", value)) >= 2
    return has_sign and changes_case and len(value) <= _MAX_PASSWORD_LENGTH and values.is_random(value, 10)
