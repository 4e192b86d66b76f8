"""Takes credentials out of text before it is stored. docs/secrets.md lists what counts as one.

This runs on every argument of every write, so substring checks come first, and a pattern is compiled only for text
that could match it. Each takes linear time.
"""

from journal.redact import assignments, providers, transport

_SHORTEST = 8
_MOST_PASSES = 4
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_WORDS_TO_X = bytes(ord("x") if byte in _WORD_CHARACTERS else 0 for byte in range(256))
# Every provider's key has a run of word characters that is at least this long.
_LONG_RUN = b"x" * 20


def redact(text: str) -> tuple[str, int]:
    """The text without its credentials, and how many there were. A second pass finds none."""
    if len(text) < _SHORTEST:
        return text, 0
    text, total = _pass(text)
    # Masking one credential can uncover another that it ran into. The bound keeps the time linear.
    count, passes = total, 1
    while count and passes < _MOST_PASSES:
        text, count = _pass(text)
        total, passes = total + count, passes + 1
    return text, total


def _pass(text: str) -> tuple[str, int]:
    has_long_run = text.encode("ascii", "replace").translate(_WORDS_TO_X).find(_LONG_RUN) >= 0
    # A rule that takes a whole value comes before one that could match a part of it.
    rules = [transport.client_passwords] if " -p" in text or " -u" in text or " --user" in text else []
    if "=" in text or ":" in text or "--" in text:
        lowered = text.lower()
        if "private key" in lowered:
            rules.append(providers.private_keys)
        if "@" in text and "://" in text:
            rules.append(transport.url_passwords)
        if "authorization" in lowered:
            rules.append(transport.authorization_headers)
        if assignments.could_be_in(lowered):
            rules.append(assignments.secret_values)
    if "earer " in text or "EARER " in text:
        rules.append(transport.bearer_tokens)
    if has_long_run:
        rules.append(providers.keys)
    total = 0
    for rule in rules:
        text, count = rule(text)
        total += count
    return text, total
