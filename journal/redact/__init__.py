"""Takes credentials out of text before it is stored. docs/secrets.md lists what counts as one.

This runs on every argument of every write, so substring checks come first, and a pattern is compiled only for text
that could match it. Each takes linear time.
"""

from functools import lru_cache

from journal.redact import assignments, providers, transport
from journal.redact.masking import Masked

_MIN_TEXT_LENGTH = 8
_MAX_CACHED_LENGTH = 16_000
_MAX_PASSES = 4
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_WORDS_TO_X = bytes(ord("x") if byte in _WORD_CHARACTERS else 0 for byte in range(256))
# Every provider's key has a run of word characters that is at least this long.
_LONG_RUN = b"x" * 20
# Digits become 0, the other characters of a password x, and the rest spaces.
_SHAPES = bytes(
    ord("0" if byte in b"0123456789" else "x" if byte in _WORD_CHARACTERS + b"!#$%&*@^~+/()" else " ")
    for byte in range(256)
)
_MIN_WORD_LENGTH = 6


def redact(text: str) -> tuple[str, int]:
    """Return the text with its credentials masked, and how many there were. A second call finds none."""
    text, found = _masked(text)
    return text, len(found)


def found_in(text: str) -> list[str]:
    """Return the values that `redact` masks, each once, in the order in which they first stand in the text."""
    found = _masked(text)[1]
    # Rules find values in their own order. Searching only a bounded number keeps the time linear.
    distinct = list(dict.fromkeys(found))
    return sorted(distinct, key=text.find) if len(distinct) <= 1000 else distinct


def _masked(text: str) -> Masked:
    if len(text) < _MIN_TEXT_LENGTH:
        return text, []
    text, found = (_apply_rules_cached if len(text) <= _MAX_CACHED_LENGTH else _apply_rules)(text)
    # Masking one credential can uncover another that it ran into. The bound keeps the time linear.
    more, passes = found, 1
    while more and passes < _MAX_PASSES:
        text, more = _apply_rules(text)
        found, passes = found + more, passes + 1
    return text, found


def _apply_rules(text: str) -> Masked:
    """Apply once each rule that could match."""
    lowered = _lowered(text)
    has_long_run = lowered.encode().translate(_WORDS_TO_X).find(_LONG_RUN) >= 0
    # A rule that takes a whole value comes before one that could match a part of it.
    rules = [transport.client_passwords] if " -" in text or "chpasswd" in text or " /p:" in text else []
    if "private key" in lowered:
        rules.append(providers.private_keys)
    if "@" in text:
        rules.append(transport.url_credentials)
    if ":" in text or "=" in text:
        if "authorization" in lowered:
            rules.append(transport.authorization_headers)
        if "cookie" in lowered or " -b " in text:
            rules.append(transport.cookies)
        if any(map(text.__contains__, transport.PGPASS_PORTS)):
            rules.append(transport.pgpass_lines)
    if "(" in text and any(map(lowered.__contains__, ("auth", "login(", "credential(", "getconnection("))):
        rules.append(transport.login_pairs)
    if "bearer " in lowered:
        rules.append(transport.bearer_tokens)
    found: list[str] = []
    for rule in rules:
        text, more = rule(text)
        found += more
    text, more = assignments.secret_values(text, _lowered(text) if found else lowered)
    found += more
    if has_long_run:
        for rule in (providers.keys, assignments.random_variables):
            text, more = rule(text)
            found += more
    if words := _words_with_digits(text):
        from journal.redact import unnamed

        text, more = unnamed.credentials(text, words)
        found += more
    return text, found


# Sessions, types, tags and authors come again with every record, and capture looks at a text before it masks it.
_apply_rules_cached = lru_cache(maxsize=256)(_apply_rules)


def _lowered(text: str) -> str:
    """Return the text in lower-case ASCII, one character for each, so that positions agree."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _words_with_digits(text: str) -> list[tuple[int, int]]:
    """Return the spans of the words that mix digits with other characters, as nearly every credential does."""
    # A letter of another script becomes a question mark, and ends a word as a real one doesn't.
    shape = text.replace("?", "!").encode("ascii", "replace").translate(_SHAPES)
    if ord("0") not in shape:
        return []
    shape = shape.replace(b"0x", b"x0") + b" "
    spans, end = [], 0
    while (at := shape.find(b"x0", end)) >= 0:
        start, end = shape.rfind(b" ", 0, at) + 1, shape.find(b" ", at)
        if end - start >= _MIN_WORD_LENGTH and _could_be_a_credential(text, start, end):
            spans.append((start, end))
    return spans


def _could_be_a_credential(text: str, start: int, end: int) -> bool:
    """True unless the word is like python3, a short hash or an id by itself. This spares a hook the slower rules."""
    word = text[start:end]
    is_one_case = word.islower() or word.isupper()
    if len(word) == len(text):
        return not is_one_case and not (len(word) <= 32 and "_" in word[:8] and word.replace("_", "").isalnum())
    if not is_one_case or len(word) >= len(_LONG_RUN):
        return True
    return text[max(start - 6, 0) : start].rstrip("\"'` ").endswith((":", "=", "：", " -p", " -P"))
