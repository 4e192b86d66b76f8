"""Credentials that no syntax ties to a name, which show by their own look and by where they stand.

The more a value looks like something else, the more its surroundings must say. A long random string in mixed case is
a key unless they call it an id. A hexadecimal one is a hash unless they call it a key, and a UUID needs that at once.
"""

import binascii
import re
from collections.abc import Iterator

from journal.redact import values
from journal.redact.languages import PASSWORD_WORDS
from journal.redact.masking import Masked, mask_spans
from journal.redact.surroundings import Surroundings

_SIGNS = "!#$%&*?@^~"
_MAX_PASSWORD_LENGTH = 32
_LEAD_LENGTH = 60
_MIN_KEY_LENGTH, _MAX_KEY_LENGTH = 20, 512
_KEY = r"(?a)(?<![\w+/%-])[\w+/-]{20,}+={0,2}"
_HEX = r"(?:0x|[a-z]{2,8}[-_])?(?:[0-9a-f]{32,}|[0-9A-F]{32,})"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Digests, public keys and certificates, pictures, the ids of IPFS and Google Drive, and coins' addresses.
_PUBLIC = r"""(?x) sha[0-9]+-.* | (?:AAAA|MII|MF[kw]w|MCow|iVBOR|R0lGOD|/9j/|pk_).* | Qm\w{44}
    | 1[\w-]{32}(?:[\w-]{11})? | [1-9A-HJ-NP-Za-km-z]{44} | [13T][1-9A-HJ-NP-Za-km-z]{33}"""
# A key is part of the URL of a stream, of a webhook, and of an API that has it right after the version.
_KEYED_PATH = r"""(?ix) (?: rtmps?://\S* | ://\S*(?:hooks?|/v[0-9]|/(?:api[-_]?)?key|/token) ) /$
    | \bs/[^/\s]*(?:key|token|secret|password)[^/\s]*/(?:\w+=)?$"""
# What comes just before a password: an option, or a user's name and a separator.
_LEAD = r"""(?x) (?: [ ][-/][pPwWkA][ :]? | ["']-p(?:["'],[ ])? | <<<[ ]? | \bsend(?:line)?[ (]
    | (?i: user(?:[ :=]|add[ ])\S+[ ] | (?:client|sign|verify)\((?:[^\s,]+,[ ]?)?["']
      | (?:log|sign)[ ]?in[ ]\S+[ ] | \w[ ]config[ ]\S+[ ]\w+: | [ ]-[ua][ ]["']?[\w.@-]+[,:%]
      | (?: \b(?:admin|root|creds|credentials|(?:log|sign)[ ]?in) | \S@[\w.]+ | [ ]-u ) (?:[ ][^\n]{0,30}?|\.\w+)?
        (?: [ ]/[ ] | : | ["'],[ ]? ) ) ) ["']? $"""
# People choose such passwords, but products, releases and hosts have such names too: Windows11, admin@Build01.
_PRODUCT = "(?:[a-z]+@)?(?:[A-Z][a-z]{2,}[0-9]?)+[0-9]+"
_DATA_ABOVE = r"""(?:(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{56,}+|\[REDACTED\])[^\w\n]{0,4}(?:\n|\\n)[ \t]*(?:b?["'])?\Z"""
_USER_OPTION = r" (?:-[uU]|--user|--username)[ =]\S+ -[pP] [\"']?$"


def credentials(text: str, words: list[tuple[int, int]]) -> Masked:
    """Mask the passwords and keys among the words, which are the spans that have both a letter and a digit."""
    return mask_spans(text, [span for start, end in words for span in _spans(text, start, end)])


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if text[start - 1 : start + 1] in ("\\n", "\\t"):
        start += 1
    if end - start <= _MAX_PASSWORD_LENGTH + 2 and (span := _password(text, start, end)):
        yield span
    elif _MIN_KEY_LENGTH <= end - start <= _MAX_KEY_LENGTH and not _continues_data(text, start):
        for match in re.compile(_KEY).finditer(text, start, end + 2):
            if match.start() < end and (span := _key(text, *match.span())):
                yield span


def _password(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Return the span of the password that a word is, without the option or the punctuation that it runs into."""
    start += 2 if text.startswith("-p", start) else text.startswith("(", start)
    if "(" in text[start:end] and text[end - 1] == ")":  # a call
        return None
    value = text[start:end].rstrip(")")
    is_login = text[start - 1 : start] == ":" and "@" in value and text[end : end + 1] in (":", ".")  # app:…@host:5432
    if is_login:
        value = value.rpartition("@")[0]
    end = start + len(value)
    if _is_part_of_a_name(text, start, end):
        return None
    label = text[max(start - 24, 0) : start].rstrip("\"'` ")
    is_labelled = label.endswith((":", "=", "：")) and label.rstrip(":=：\"' *").lower().endswith(PASSWORD_WORDS)
    if is_labelled or (label.endswith((" -p", " -P")) and re.search(_USER_OPTION, text[max(start - 80, 0) : start])):
        return (start, end) if values.is_mixed(value) and not values.is_harmless(value) else None
    if value.islower() or value.isupper() or not value[:1].isalnum() or not values.is_password(value):
        return None
    if re.fullmatch(r"\w+_[a-z]+(?:_\w+)?", value):  # a name in a program
        return None
    is_password = is_login or _is_generated(value) or _stands_as_a_password(value, Surroundings(text, start, end))
    padding = re.match(r"={1,2}(?!\w)", text[end : end + 3])
    return (start, end + (padding.end() if padding else 0)) if is_password else None


def _stands_as_a_password(value: str, around: Surroundings) -> bool:
    if around.is_everyday_command() or around.is_called_an_id(1):
        return False
    if re.search(_LEAD, around.line[-_LEAD_LENGTH:]) or around.is_clients_argument(after_another=True):
        return True
    if not re.fullmatch(_PRODUCT, value):
        is_announced = around.names_a_password() or around.verdict(3) == "credential" or around.is_piped()
        return is_announced or around.speaks_of_an_account() or bool(re.fullmatch("[A-Za-z]+[0-9]+[!#$@]", value))
    if re.search(r"\b(?:in|on|from|and|or|of|the) $", around.line):
        return False
    if around.names_a_password():
        return True
    if re.search("[a-z](?:[0-9]{1,2}|20[0-9]{2})$", value):  # a version or a year
        return around.is_piped()
    return around.is_piped() or around.speaks_of_an_account()


def _key(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Return the span of the key that a run of a key's characters is or holds."""
    if _is_part_of_a_name(text, start, end) or ("/" in text[start:end] and not _is_base64(text[start:end])):
        return _key_in_path(text, start, end)
    value = text[start:end]
    if re.fullmatch(values.PUBLIC_HEX, value):
        return None
    is_hex, is_uuid = re.fullmatch(_HEX, value), re.fullmatch(_UUID, value)
    if not (is_hex or is_uuid or _is_mixed_case(value) or _is_one_case(value)) or len(set(value)) < 8:
        return None
    around = Surroundings(text, start, end)
    if around.is_everyday_command() or (is_hex and len(value) == 40 and around.speaks_of_history()):
        return None
    if _is_user(around):
        is_key = True
    elif _is_mixed_case(value):
        is_key = _is_mixed_case_key(value, around)
    elif re.search(r"\b(?:in|at|on|of|since|by|after|before|from) [`\"']?$|[@#]$", around.line):
        is_key = False  # fixed the token in 9fceb02d…
    elif is_uuid:
        is_named = around.verdict(3) == "credential" and not re.search(r"(?i)session|key\W{2,4}$", around.line)
        is_key = is_named or around.line.endswith(" -k ") or around.is_clients_argument(by_name=True)
    elif around.is_clients_argument():
        is_key = True
    elif (verdict := around.verdict(10)) == "unknown":
        is_key = around.is_setting()
    else:
        is_key = verdict == "credential" and not (len(value) == 40 and re.search(r'"key": "$', around.line))
    return (start, end) if is_key else None


def _key_in_path(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Return the span of a key between slashes: in a URL that is known to hold one, or in sed's replacement."""
    for part in re.compile("[^/]{20,}").finditer(text, start, end):
        is_random = re.fullmatch(_HEX, part[0]) or _is_mixed_case(part[0])
        is_keyed = is_random and re.search(_KEYED_PATH, text[max(part.start() - 120, 0) : part.start()])
        if is_keyed and not _is_part_of_a_name(text, *part.span()):
            return part.span()
    return None


def _is_mixed_case_key(value: str, around: Surroundings) -> bool:
    if around.is_clients_argument() and not re.fullmatch(_PUBLIC, value):
        return True
    if around.is_called_an_id(2) or around.line.endswith(("h1:", "base64,")):
        return False
    is_id = len(re.sub("^[A-Za-z]{1,10}[-_]", "", value)) < 32
    verdict = around.verdict(4 if is_id else 10)
    if verdict == "credential" and not value.startswith(("AAAA", "MII", "sha", "pk_")):
        return True
    if re.fullmatch(_PUBLIC, value) or _is_encoded_text(value):
        return False
    if is_id:
        return around.is_setting()
    # Alone on a line of this length, it is more likely the first of a block of data.
    return len(value) <= 128 and not (len(value) in (60, 64, 76) and not around.line.strip(" \t\"'b"))


def _continues_data(text: str, start: int) -> bool:
    """True if a word starts the line after a long run of base64 or hexadecimal digits."""
    return re.search(_DATA_ABOVE, text[max(start - 120, 0) : start]) is not None


def _is_user(around: Surroundings) -> bool:
    """True if the value stands for the user in a login with no password, as in `curl -u KEY:`."""
    return around.after.startswith(":") and around.line.rstrip("\"' ").endswith((" -u", " --user"))


def _is_part_of_a_name(text: str, start: int, end: int) -> bool:
    """True if a dot joins the span to more, as in the name of a file, a host or an attribute."""
    is_after_dot = text[start - 1 : start] == "." and text[start - 2 : start - 1].isalnum()
    return is_after_dot or (text[end : end + 1] == "." and text[end + 1 : end + 2].replace("_", "a").isalnum())


def _is_mixed_case(value: str) -> bool:
    """True if the value is long and random, and its letters keep changing case."""
    changes = len(re.findall("[a-z][0-9]*[A-Z]", value))
    return len(value) >= _MIN_KEY_LENGTH and changes * 16 >= len(value) and values.is_random(value, _MIN_KEY_LENGTH)


def _is_one_case(value: str) -> bool:
    is_plain = value.isalnum() and (value.islower() or value.isupper())
    return is_plain and len(re.findall("[0-9][A-Za-z]", value)) >= 3 and values.is_random(value, 28)


def _is_base64(value: str) -> bool:
    """True if a value with slashes is base64, and no path with a random part."""
    has_folder = re.search(r"(?:^|/)(?:[a-z]{3,}/[a-z0-9]+|[a-z]{5,}|v[0-9])/|^//|[-_]", value)
    return not has_folder and _is_mixed_case(value)


def _is_encoded_text(value: str) -> bool:
    start = binascii.a2b_base64(re.sub("[-_=]", "A", value[:20]))
    return start.isascii() and start.decode().replace("\n", "").isprintable()


def _is_generated(value: str) -> bool:
    """True if it is random and has a sign inside, as no id, base64, escaped URL or short formula does."""
    unescaped = re.sub("%[0-9A-F]{2}", "", value)
    has_sign = any(sign in unescaped[:-1] for sign in _SIGNS)
    changes_case = len(re.findall("[a-z0-9][A-Z]|[A-Z]{2}[a-z]", value)) >= 2
    return has_sign and changes_case and values.is_random(value, 10)
