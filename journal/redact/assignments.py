"""Credentials that show by the name they are given: PASSWORD=..., "api_key": "...", --token ..., <secret>...

Code gives such names to variables, calls and types. So the name, what joins it to the value, and the value itself are
each weighed: the less the first two say, the more the value must look like a credential.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from journal.redact import names, values
from journal.redact.masking import MASK, Masked, has_letter_and_digit, mask, mask_spans
from journal.redact.names import LIKELY, PASSWORD, POSSIBLE, SECRET

_GAP = r"(?:\s|\\{1,2}[nrt]|(?<=\n)(?:[ ]{0,8}[0-9]{1,6}[→\t:]|[+-]))"  # with the margin of a listing or a diff
_SEPARATOR = rf"""(?x) (?:[ ][0-9](?=:))? [\\"'`\]*\[]{{0,5}} (?:
      (?P<pair> (?:</\w{{1,20}}>|[ ]\{{|,)? {_GAP}{{0,60}} [\\"'<-]{{0,4}} (?:Parameter)?
          (?i:value|default|string|body) [\\"']{{0,4}} (?:[ ]{{0,24}}[=:>][ ]?|(?<=-value)[ ]|(?<=-body)[ ]) )
    | (?P<block> :[ ]?(?:[|>][-+]?)? \r?\n {_GAP}{{1,60}} )
    | (?: (?::[ ]?|[ ])&?(?:str|string|String) (?=[ ]?=) )?
      (?P<sign> [ \t]{{0,32}} (?: [:?]= | => | =(?![=~]) | :(?!:) | ： ) (?:\*\*(?=[ ]))? [ \t]{{0,32}} )
    | (?P<element> (?:[ ][\w:]{{1,20}}="[^"\n]{{0,200}}")? > (?:<!\[CDATA\[)? )
    | (?P<argument> (?<=["']),[ ]? | \( ) (?=\\*["'])
    | (?P<prose> (?:[ ][\w@.'-]{{1,30}}){{0,5}}? [ ](?:is|was|to|be)(?:[ ](?:now|still))?:?[ ]
        | [ ](?:for|of|on)(?:[ ][\w@.'-]{{1,30}}){{1,4}}:[ ] | [ ]{{1,40}}\|[ ]{{1,8}} | (?<=d')s[ ] )
    | (?P<space> (?i:[ ](?:with[ ]\w{{1,30}}[ ])?by)? [ \t]{{1,40}} ) (?!-) )
"""
_QUOTED = r"""(?x) [\[(]?[bruN@]?(?P<quote>\\{0,7}["'`])
    (?P<value>(?![,;)+\]}](?:[\s"']|$))[^\s"'`\\].{0,8192}?)(?<!\\)(?P=quote)"""
# To the next space, quote or tag, or to the next setting of a query or a connection string.
_BARE = r"""(?P<value>[^\s"'`]+?)(?=[)}\].,;:]{0,3}(?:[\s"'`，。]|\\+[nr"]|$|</)|\]\]>|[&;,][\w -]{1,30}=|&&)"""
_LOOSE = r"""(?x) (?:["'`\s,|]|:-?) (?=\S{8}) (?=[^\s0-9]{0,40}+[0-9])
    (?P<value>[\w+/!#$%&*?@^~-][\w+/!#$%&*?@^~()-]{6,}[\w+/!#$%&*@^~-]=*) (?=["'`\\\s,|}]|[.;)?](?:\s|$)|$)"""
_OWN_NAME = r"""\w(?<!default)(?<!value)\\?["']?[ ]*[:=][ ]*\\?["'`]?$"""
_VALUE_FIRST = r'"value": ?"(?P<value>[^"\s]+)",\s*"name": ?"$'
_WINDOW = 200
# How far after its name a loose value may start.
_MAX_DISTANCE = 40
_SIGNS_OF_A_VALUE = frozenset("0123456789=:\"'`>_@$!#?")
_VARIABLE = r"=(?<=[A-Z]{2}=)[\"']?(?P<secret>[A-Za-z0-9][\w-]{23,128})(?![^\s\"'\\])"
_MAX_NESTING = 3


class _Assignment(NamedTuple):
    """A name, a separator and a value, with the text around them."""

    name: str
    # The kind of separator, as _SEPARATOR's groups name them, and its text.
    kind: str
    separator: str
    value: str
    # Empty for a bare value.
    quote: str
    # What stands before the name in its line, and the characters after the value.
    before: str
    after: str


def secret_values(text: str, lowered: str) -> Masked:
    """Mask the values that their names show to be credentials. `lowered` is the text in lower-case ASCII."""
    found = names.find(lowered)
    return mask_spans(text, list(_spans(text, lowered, found))) if found else (text, [])


def random_variables(text: str) -> Masked:
    """Mask an environment variable whose name says nothing, but whose value can hardly be anything but a key."""

    def is_key(match: re.Match[str]) -> bool:
        value, name = match["secret"], re.split(r"\W", text[max(match.start() - 60, 0) : match.start()])[-1]
        is_mixed_case = len(re.findall("[a-z][A-Z]", value)) >= 3
        return is_mixed_case and name.isupper() and values.is_random(value, 24) and not names.names_metadata(name)

    return mask(_VARIABLE, text, is_key) if "=" in text else (text, [])


def _spans(text: str, lowered: str, name_spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Yield the span of each value to mask, in order."""
    masked_to = 0
    # The ends of the values that were read and kept. A name inside one is looked at, but not inside several, or a
    # chain of names would take quadratic time.
    enclosing: list[int] = []
    for start, end in name_spans:
        if start < masked_to:
            continue
        if text[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        name = text[start:end]
        strength = names.strength(name)
        if not strength or not _could_have_value(name, strength, lowered, end):
            continue
        enclosing = [stop for stop in enclosing if stop > start]
        if len(enclosing) >= _MAX_NESTING:
            continue
        span = None
        if read := _assignment_at(text, start, end):
            assignment, span = read
            if not _is_secret(assignment, strength):
                enclosing.append(span[1])
                span = None
        if span is None and strength >= LIKELY:
            span = _nearby(text, start, end, strength)
        if span and span[0] >= masked_to:
            masked_to = span[1]
            yield span


def _assignment_at(text: str, start: int, end: int) -> tuple[_Assignment, tuple[int, int]] | None:
    """Return the assignment that a name begins and the span of its value, or None."""
    if not (separator := re.compile(_SEPARATOR).match(text, end)):
        return None
    quoted = re.compile(_QUOTED).match(text, separator.end())
    if not (found := quoted or re.compile(_BARE).match(text, separator.end())):
        return None
    kind, after = str(separator.lastgroup), text[found.end() : found.end() + 2]
    before = text[max(start - _WINDOW, 0) : start].rpartition("\n")[2].rpartition("\\n")[2]
    return _Assignment(
        text[start:end], kind, separator[kind], found["value"], quoted["quote"] if quoted else "", before, after
    ), found.span("value")


def _nearby(text: str, start: int, end: int, strength: int) -> tuple[int, int] | None:
    """Return the span of what reads as a credential soon after a name, in any syntax, or of a value before it."""
    if text.endswith('"name"', 0, text.rfind(":", max(start - 4, 0), start)):
        earlier = re.compile(_VALUE_FIRST).search(text, max(start - _WINDOW, 0), start)
        if earlier and values.is_mixed(earlier["value"]) and not values.is_harmless(earlier["value"]):
            return earlier.span("value")
    window = text[end : end + _WINDOW]
    for found in re.finditer(_LOOSE, window):
        value, between = found["value"], window[: found.start("value")]
        if found.end() == _WINDOW or MASK in between:
            break
        if "\n" in between or "\\n" in between:
            # Below a column's heading or a block's name, a value is the name's unless it has a name of its own.
            is_near = strength == PASSWORD and not re.search(_OWN_NAME, between[-20:])
        else:
            is_near = found.start() <= _MAX_DISTANCE
        is_prose = re.search("[a-z] $", between[-2:]) and re.fullmatch("[A-Za-z][a-z]+[0-9]{2}", value)  # on Windows11
        if is_near and not is_prose and _is_generated(value, between[-1] in "\"'`", strength):
            is_anothers = re.search(r"(?i)(?:id|hash|sha|commit|integrity|user|name)\W{1,5}$", between[-20:])
            if not is_anothers:
                return end + found.start("value"), end + found.end("value")
    return None


def _is_generated(value: str, is_quoted: bool, strength: int) -> bool:
    if value.islower() or value.isupper():  # unquoted, this is as likely a commit
        is_key = is_quoted and len(value) >= 32 and value.isalnum() and values.is_random(value, 32)
        return is_key and not values.is_harmless(value)
    return values.is_password(value) and (strength >= SECRET or values.is_random(value, 16) or not value.isalnum())


def _could_have_value(name: str, strength: int, lowered: str, end: int) -> bool:
    """True unless the text only speaks of keys or passwords. This spares a hook from compiling the patterns."""
    following = lowered[end : end + _WINDOW]
    if strength == POSSIBLE:
        return max(map(len, following.split()), default=0) >= 16
    if strength == PASSWORD and lowered.find("machine ", max(end - _WINDOW, 0), end) >= 0:  # netrc
        return True
    return not name.isalpha() or name.isupper() or not _SIGNS_OF_A_VALUE.isdisjoint(following)


def _is_secret(assignment: _Assignment, strength: int) -> bool:
    """True if the value is a credential, given how strongly its name says so."""
    value = assignment.value
    if assignment.name.lower() == "identified" and "by" not in assignment.separator.lower():
        return False
    if assignment.separator == ":" and _is_image(assignment):
        return False
    if assignment.quote == "`" and " " in value and _is_variable(assignment):  # a shell's command
        return False
    # A bare value stops short of a closing bracket, even a mask's.
    if MASK[:-1] in value or (not assignment.quote and values.is_expression(value) and not _is_unclosed(assignment)):
        return False
    if not _is_binding(assignment):
        is_explicit = strength == PASSWORD or assignment.name.isupper() or re.search(r"\Bpass$|pwd?$", assignment.name)
        strength = min(strength, LIKELY if is_explicit else POSSIBLE)
    elif strength == LIKELY and _is_variable(assignment) and assignment.name.endswith("TOKEN"):
        strength = SECRET
    if strength == POSSIBLE:
        looks_right = _is_key(assignment)
    elif strength == LIKELY:
        looks_right = values.is_mixed(value) and (values.is_random(value, 8) or not _is_phrase(assignment))
    else:
        looks_right = _is_literal(assignment, strength)
    return looks_right and not values.is_harmless(value)


def _is_image(assignment: _Assignment) -> bool:
    """True if the name ends a path and the value is its tag, as in `example.com/auth:Release2024`."""
    is_tag = re.fullmatch("[0-9a-f]{40}", assignment.value) or not values.is_random(assignment.value, 12)
    return bool(is_tag and re.search(r"\w/$", assignment.before))


def _is_unclosed(assignment: _Assignment) -> bool:
    """True if a bracket in the value is only one of a password's signs: code would go on to close it."""
    is_open = not assignment.after[:1].strip() and re.fullmatch(r"\w+[(\[{<][\w*+-]+", assignment.value)
    return bool(is_open) and has_letter_and_digit(assignment.value) and not assignment.value.islower()


def _is_binding(assignment: _Assignment) -> bool:
    """True if the syntax gives the value to the name, as opposed to only putting them side by side."""
    if assignment.kind == "space":
        if assignment.quote and assignment.name in ("PASSWORD", "IDENTIFIED"):
            return True
        is_command = re.search(r"(?:\bENV|\bsetenv|\bSetEnv|#define|\bmachine \S+ login \S+) $", assignment.before)
        return bool(is_command) or assignment.name.startswith("--")
    if assignment.kind == "element":
        return assignment.after.startswith(("</", "]]"))
    if assignment.kind == "sign":  # but not the middle of `a ? "password" : "text"`
        return not (assignment.separator.startswith(" :") and assignment.before.rstrip("\"' ").endswith("?"))
    return assignment.kind == "pair"


def _is_variable(assignment: _Assignment) -> bool:
    """True if it is set as in a shell or an .env file, where a bare word is no code."""
    return assignment.name.isupper() and (assignment.separator == "=" or assignment.kind == "space")


def _is_key(assignment: _Assignment) -> bool:
    """True if the value is long, random and written as keys are, which it must be under a name that says little."""
    value, name = assignment.value, assignment.name.lower()
    if len(value) < 16 or not re.fullmatch(r"(?:base64:)?[\w+/%.~-]+=*", value) or not values.is_random(value, 16):
        return False
    if not has_letter_and_digit(value) and (value.islower() or value.isupper()) and not value.isalpha():
        return False
    if "session" in name and not name.startswith(("_", ".")) and (assignment.separator != "=" or "-" in value):
        return False  # an agent's or a log's session, and no cookie
    if re.fullmatch(values.PUBLIC_HEX, value) or (name in ("key", "keys") and "cache" in assignment.before.lower()):
        return False
    if assignment.kind == "space" and assignment.before.endswith("/"):  # the name of a folder
        return False
    is_hash = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value)
    is_generic = name in ("key", "keys") and not assignment.before.lower().endswith(("api ", "access ", "secret ", "?"))
    return not (is_hash and is_generic) and not assignment.before.lower().endswith("public ")


def _is_phrase(assignment: _Assignment) -> bool:
    """True if a value with a digit in it is words all the same, as `step-2-done` and `TestLogin2` are."""
    value = assignment.value
    if re.fullmatch(r"[A-Za-z]+[0-9]?(?:[-_/:.][A-Za-z]*[0-9]{0,3})+|(?:[A-Z][a-z]+){2,}[0-9]", value):
        return True
    may_be_short = re.search("(?i)pass|pw", assignment.name) and (assignment.quote or assignment.name != "pass")
    if len(value) < 8 and not may_be_short:
        return True
    is_code = re.search(r"[=(\[{<]", value) and not _is_variable(assignment)
    return bool(is_code) or (assignment.name == "PASS" and assignment.separator != "=")


def _is_literal(assignment: _Assignment, strength: int) -> bool:
    """True if the value under a name that surely means a credential is one, and no label, message or variable."""
    name, value = assignment.name, assignment.value
    if values.is_random(value, 8) and not values.is_identifier(value):
        return True
    if _is_variable(assignment):
        return value != name and (strength == PASSWORD or len(value) >= 6) and not value.startswith("process.env")
    if len(value) < 3 or (strength == SECRET and (" " in value or len(value) < (8 if value.isdigit() else 6))):
        return False
    if assignment.quote or assignment.kind in ("element", "pair"):
        return not _is_label(assignment) and (bool(assignment.quote) or not values.is_identifier(value))
    if values.is_mixed(value) or (value.isdigit() and len(value) >= 6):
        return True
    if not re.fullmatch(r"[\w!-]+", value) or values.names_a_credential(value) or assignment.after[:1] in (",", ")"):
        return False
    if assignment.separator == "=" or assignment.kind == "space":  # but not prose about a flag
        return len(value) >= (9 if name.startswith("--") and assignment.kind == "space" else 4)
    # In YAML, a setting has a line to itself.
    is_alone = assignment.after[:1] in ("", "\n", "\r") and not assignment.before.strip(" \t+-→0123456789")
    return is_alone and assignment.separator == ": " and value.islower() and "_" not in value and len(value) >= 6


def _is_label(assignment: _Assignment) -> bool:
    """True if a string is a message, a translation, or the name of a field or a variable."""
    value = assignment.value
    if " " in value:
        is_sentence = value[0].isupper() or value.endswith((".", ":", " "))
        return is_sentence or values.names_a_credential(value) or bool(re.search(r"[{%+|]", value))
    if re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[^\x00-\x7f]+|[a-z]+(?:\|[\w:]+)+", value):
        return True
    if value.isalpha() and value.istitle() and (not value.isascii() or value.startswith("Passw")):
        return True
    is_name = re.fullmatch(r"[#.]?[A-Za-z_.:/-]+", value) and values.names_a_credential(value)
    return bool(is_name) and not set(names.words(value)).isdisjoint(names.words(assignment.name))
