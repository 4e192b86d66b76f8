"""Finds the names that may announce a credential, and says how strongly each does."""

import re
from functools import lru_cache

# What the value must be like. Under a PASSWORD any literal will do, under a SECRET any single word, under a LIKELY
# name a mix of letters with digits or signs, and under a POSSIBLE one only a long random string.
NONE, POSSIBLE, LIKELY, SECRET, PASSWORD = range(5)

_HINTS = """dockerconfig pass pw secret token key cred auth sess sig salt psk hmac bearer identified webhook _pat
    login securestring""".split()
_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
_NAMES_TO_X = bytes(ord("x") if byte in _CHARACTERS else ord(" ") for byte in range(256))
_MAX_NAME_LENGTH = 80
_KINDS_OF_KEY = tuple("api access account app auth client encryption license master private secret signing".split())
_LIKELY = frozenset("pass pw pwd psk token credential credentials creds auth secrets passwords tokens".split())
_POSSIBLE = frozenset(
    "key keys salt sig hmac bearer pat sessionid sessid session webhook dockerconfigjson login".split()
)
# After a word for a credential, these make the name one of something about it, as in token_count.
_METADATA_WORDS = frozenset(
    """id ids name names file path dir url uri endpoint host type kind count length len size limit min max field label
    header prefix suffix pattern regex format policy error message prompt hint ref arn env var version expiry expires
    ttl timeout at method mode provider algorithm alg encoding fingerprint user username class usage""".split()
)
_DIGESTS = frozenset("hash sha digest checksum commit etag address".split())
HARMLESS_KEYS = frozenset(
    """public pub publishable site cache primary foreign sort partition idempotency object s3 row map routing host gpg
    page next continuation existing""".split()
)


def find(lowered: str) -> list[tuple[int, int]]:
    """Return the spans, in order, of the names that hold a hint. This compiles no pattern."""
    if not (hints := [hint for hint in _HINTS if hint in lowered]):
        return []
    shape = lowered.encode().translate(_NAMES_TO_X) + b" "
    spans = set()
    for hint in hints:
        end = 0
        while (at := lowered.find(hint, end)) >= 0:
            start, end = shape.rfind(b" ", 0, at) + 1, shape.find(b" ", at)
            spans.add((max(start, end - _MAX_NAME_LENGTH), end))
    return sorted(spans)


def words(name: str) -> list[str]:
    """Return the words of a name in any of the usual styles, in lower case and without digits."""
    if name.isalpha() and (name.islower() or name.istitle()):
        return [name.lower()]
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def names_metadata(name: str) -> bool:
    """True if a name says that its value is an id, a hash, a path or something public."""
    parts = words(name)
    return not (_METADATA_WORDS.isdisjoint(parts) and HARMLESS_KEYS.isdisjoint(parts) and _DIGESTS.isdisjoint(parts))


@lru_cache(maxsize=4096)
def strength(name: str) -> int:
    """Return how strongly a name says that its value is a credential. Its last word that says anything decides."""
    parts = words(name)
    for index in reversed(range(len(parts))):
        if parts[index] in _METADATA_WORDS:
            break
        if found := _word_strength(parts[index], parts[index - 1] if index else "", name):
            if index == len(parts) - 1:
                return found
            return LIKELY if found >= SECRET else POSSIBLE
    return NONE


def _word_strength(word: str, previous: str, name: str) -> int:
    if word.endswith(("password", "passwd", "passphrase", "passcode", "passwort")) or word == "identified":
        return PASSWORD
    if previous + word == "securestring":  # PowerShell's
        return PASSWORD
    if word.endswith("secret"):
        return POSSIBLE if previous in HARMLESS_KEYS else SECRET
    if word.endswith(("key", "token")):
        kind = word.removesuffix("key").removesuffix("token") or previous
        if kind in HARMLESS_KEYS:
            return NONE
        if kind.endswith(_KINDS_OF_KEY):
            return SECRET
        return LIKELY if word.endswith("token") else POSSIBLE
    if word in ("pass", "pw", "pwd", "token") and previous and name.isupper():
        return SECRET
    if word in _LIKELY or (word.endswith(("pass", "pw", "pwd", "auth")) and word not in ("bypass", "compass", "oauth")):
        return LIKELY
    if word == "signature":  # of a signed URL, unlike a commit's or a function's
        return POSSIBLE if previous in ("amz", "goog") else NONE
    return POSSIBLE if word in _POSSIBLE else NONE
