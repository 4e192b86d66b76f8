"""Takes credentials out of text before it is stored. docs/secrets.md lists what counts as one.

This runs on every argument of every write, so substring checks come first, and a pattern is compiled only for text
that could match it. Each takes linear time.
"""

from functools import lru_cache

from journal.redact import assignments, providers, transport, unnamed

_MIN_TEXT_LENGTH = 8
_MAX_NAME_LENGTH = 60
_MAX_PASSES = 4
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_WORDS_TO_X = bytes(ord("x") if byte in _WORD_CHARACTERS else 0 for byte in range(256))
# Every provider's key has a run of word characters that is at least this long.
_LONG_RUN = b"x" * 20


def redact(text: str) -> tuple[str, int]:
    """Return the text with its credentials masked, and how many there were. A second call finds none."""
    if len(text) < _MIN_TEXT_LENGTH:
        return text, 0
    text, total = (_apply_rules_to_name if len(text) <= _MAX_NAME_LENGTH else _apply_rules)(text)
    # Masking one credential can uncover another that it ran into. The bound keeps the time linear.
    count, passes = total, 1
    while count and passes < _MAX_PASSES:
        text, count = _apply_rules(text)
        total, passes = total + count, passes + 1
    return text, total


def _apply_rules(text: str) -> tuple[str, int]:
    """Apply once each rule that could match. Like every rule, it returns the text and the number masked."""
    lowered = _lowered(text)
    has_long_run = lowered.encode().translate(_WORDS_TO_X).find(_LONG_RUN) >= 0
    # A rule that takes a whole value comes before one that could match a part of it.
    rules = [transport.client_passwords] if " -" in text or "| chpasswd" in text else []
    if "private key" in lowered:
        rules.append(providers.private_keys)
    if ":" in text or "=" in text:
        if "@" in text:
            rules.append(transport.url_credentials)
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
    total = 0
    for rule in rules:
        text, count = rule(text)
        total += count
    text, count = assignments.secret_values(text, _lowered(text) if total else lowered)
    total += count
    if has_long_run:
        for rule in (providers.keys, assignments.random_variables):
            text, count = rule(text)
            total += count
    text, count = unnamed.passwords(text)
    return text, total + count


# Sessions, types, tags and authors come again with every record.
_apply_rules_to_name = lru_cache(maxsize=256)(_apply_rules)


def _lowered(text: str) -> str:
    """Return the text in lower-case ASCII, one character for each, so that positions agree."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()
