"""Credentials that show by the name they are given: PASSWORD=..., "api_key": "...", --token ...

Code gives such names to variables, calls and types, so each value is judged by how it is written.
"""

import re
from collections.abc import Iterator

from journal.redact.masking import MASK, has_letter_and_digit, is_stand_in, mask_spans

_HINTS = ("pass", "secret", "token", "key", "pwd", "credential")
# The name must end in the word: token_count and password_file name no secret.
_SETTING = r"""(?ax) (?=[aAcCeEkKmMpPsStT])
    (?i: (?P<password> pass (?:word|wd|phrase) | (?<=[_.-]) pass | (?<![a-z]) pass (?=[ ]?=) | pwd )
       | (?P<key> secret (?:[_-]?(?:access[_-]?)?key (?:_base)?)?
           | (?:api|access|account|auth|client|encryption|master|private|signing) [_-]? (?:key|token) )
       | token | credentials? | (?<=(?-i:[A-Z])_) (?-i:KEY) )
    (?i: _?[0-9] | _(?:prod|production|staging|dev|test) )?
    (?: [\\"'\]]{0,3} (?: :[ ]?(?:str|string|String) (?=[ ]?=) )?
        (?P<sign> [ \t]{0,24} (?: := | => | =(?![=~]) | :(?!:) ) [ \t]{0,24} ) | (?P<space>[ ]) (?!-) )
"""
_QUOTED = r"""[bru]?(?P<quote>\\?["'])(?P<value>[^\s,;)+\]}"'\\].*?)(?<!\\)(?P=quote)"""
# To the next space or quote, or to the next setting of a query or a connection string.
_BARE = r"""(?P<value>[^\s"'`]+?)(?=[)}\].,;:]{0,3}(?:[\s"'`]|\\[nr"]|$)|[&;,][\w -]{1,30}=|&&)"""
_CODE = r"""(?ax) [(\[{&*!@:-]{0,2} [A-Za-z_$]\w* (?: (?:\??\.|::|->) [A-Za-z_]\w* )*
    (?: [(\[<] (?:[\w.,:*=()\[\]<>+-]*) )? [?!:]? | [(\[{|>\\].{0,2} | [(\[{].*"""
_PATH = r"(?:~|\.\.?|[A-Z]:)?[/\\][\w./\\ -]*|[\w./-]+\.(?:pem|key|json|txt|env|ya?ml)|https?://.*"
_NO_VALUE = frozenset(
    """none null nil undefined true false yes no on off str string bytes int bool boolean number any object unknown
    required optional missing invalid expired incorrect hidden include omit same-origin""".split()
)
_LONGEST_CODE = 200
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"


def could_be_in(lowered: str) -> bool:
    """Failed tests say "KeyError" and "2 passed", and a hook should not compile the patterns for that."""
    return _has_hint(lowered) and _has_hint(lowered.replace("keyerror", "").replace("passed", ""))


def secret_values(text: str) -> tuple[str, int]:
    return mask_spans(text, list(_spans(text, 0, len(text), look_inside=True)))


def _has_hint(lowered: str) -> bool:
    return any(map(lowered.__contains__, _HINTS))


def _spans(text: str, position: int, end: int, *, look_inside: bool) -> Iterator[tuple[int, int]]:
    settings, quoted, bare = re.compile(_SETTING), re.compile(_QUOTED), re.compile(_BARE)
    while setting := settings.search(text, position, end):
        position = setting.end()
        if setting["space"] and not _name(setting).startswith("--"):
            continue
        if value := quoted.match(text, position, end) or bare.match(text, position, end):
            if _is_secret(setting, value):
                yield value.span("value")
            elif look_inside:  # only one level deep, or a chain of names would take quadratic time
                yield from _spans(text, *value.span("value"), look_inside=False)
            position = value.end("value")


def _name(setting: re.Match[str]) -> str:
    """The whole name, of which the pattern matched the last word."""
    before = setting.string[max(setting.start() - 60, 0) : setting.start()]
    word = setting[0][: len(setting[0]) - len(setting[0].lstrip(_NAME_CHARACTERS))]
    return before[len(before.rstrip(_NAME_CHARACTERS)) :] + word


def _is_secret(setting: re.Match[str], found: re.Match[str]) -> bool:
    value, name = found["value"], _name(setting)
    # A bare value stops short of a closing bracket, even a mask's.
    if is_stand_in(value) or value.endswith(MASK[:-1]) or value.lower() in _NO_VALUE:
        return False
    if len(value) > _LONGEST_CODE:
        return bool(setting["password"]) or not re.search(r"[\s(]", value)
    is_variable = name.isupper() and setting["sign"] == "="  # as in a shell or an .env file
    if (re.fullmatch(_PATH, value) and not _is_encoded(value)) or not _suits_the_name(
        setting, name, value, is_variable
    ):
        return False
    if "quote" in found.re.groupindex:
        # Code often keeps a field's or a variable's name under such a name, and forms keep a label.
        is_label = value.lower() == name.lower().rpartition("_")[2] or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value)
        return is_variable or not is_label
    return not re.fullmatch(_CODE, value) or _is_literal_word(setting, found, name, is_variable)


def _is_encoded(path: str) -> bool:
    """One key in 64 starts with a slash. Unlike a path's, its letters keep changing case."""
    return path.startswith("/") and "." not in path and len(re.findall("[a-z0-9][A-Z]", path)) * 10 >= len(path)


def _suits_the_name(setting: re.Match[str], name: str, value: str, is_variable: bool) -> bool:
    """A password can be anything. A key is long, and a mere "token" must also look random."""
    if setting["password"] and re.search("(?i)pass(?:word|wd|phrase)", name):
        return len(value) >= (1 if is_variable else 3)
    if " " in value or (value.isdigit() and len(value) < 8):
        return False
    if setting["password"] or setting["key"]:
        return len(value) >= 4 and (is_variable or len(value) >= 12 or not value.isalpha() or bool(setting["key"]))
    if name.endswith("_KEY"):  # also a cache's or a table's
        return len(value) >= 16 and has_letter_and_digit(value) and not re.search("[.:]|PUBLIC", name + value)
    return (is_variable and len(value) >= 6) or (len(value) >= 8 and has_letter_and_digit(value))


def _is_literal_word(setting: re.Match[str], found: re.Match[str], name: str, is_variable: bool) -> bool:
    """Whether a value that could be code is a credential all the same, as `hunter2` is."""
    value, text = found["value"], found.string
    following = text[found.end() : found.end() + 1]
    if re.search(r"[(\[<]", value) or re.fullmatch(r"(?i)[a-z_.]*(?:pass(?:word|wd)?|secret|token|key)[0-9]", value):
        return False
    if re.fullmatch(r"(?:[a-z_]+[0-9]{0,2}\.)+[A-Za-z_]+[0-9]{0,2}", value):  # an attribute
        return False
    if is_variable:
        return value != name
    if re.fullmatch(r"[\w.]*[a-z](?:Key|Token|Secret)[A-Za-z]*", value) and setting["sign"] != "=":  # a type
        return False
    if has_letter_and_digit(value):
        is_identifier = re.fullmatch(
            r"[a-z]+[0-9]{0,3}(?:_[a-z]+[0-9]{0,3})+|[a-z]{1,3}[0-9]|[A-Z0-9]+_[A-Z0-9_]+", value
        )
        return not is_identifier or (setting["sign"] == "=" and following not in (",", ")"))
    if not (setting["password"] or setting["key"]) or name.lower().endswith(value.lower()):
        return False
    if setting["sign"] == "=" or setting["space"]:  # but not a keyword argument, nor prose about a flag
        return following not in (",", ")") and not (setting["space"] and len(value) < 9)
    # In YAML, a setting has a line to itself.
    line_start = text[max(setting.start() - 80, 0) : setting.start()].rpartition("\n")[2]
    is_alone = following in ("", "\n", "\r") and not line_start.lstrip(" -").strip(_NAME_CHARACTERS)
    return is_alone and setting["sign"] == ": " and value.islower() and len(value) >= 6
