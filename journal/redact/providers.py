"""Credentials that show by their own shape: providers' keys and tokens, and private keys."""

import binascii
import re

from journal.redact.masking import Masked, has_letter_and_digit, mask, mask_spans

# What a key starts with, and the pattern of the rest. A rest that can fail late is bounded, to keep time linear.
_KEYS = {
    "ghp_ gho_ ghu_ ghs_ ghr_": r"[A-Za-z0-9]{20,}",  # GitHub
    "github_pat_": r"\w{22,}",
    "glpat- gldt- glrt- glptt-": r"[\w-]{20,}",  # GitLab
    "sk-": r"[\w-]{20,}",  # OpenAI, Anthropic and others
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"[A-Za-z0-9]{16,}",  # Stripe
    "AKIA ASIA": r"[A-Z0-9]{16}",  # AWS
    "AIza": r"[\w-]{30,}",  # Google
    "GOCSPX- ya29.": r"[\w-]{20,}",
    "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-": r"[0-9][A-Za-z0-9-]{14,}",  # Slack
    "hooks.slack.com/services/": r"[A-Za-z0-9/]{30,}",
    "hf_ npm_ gsk_ xai- r8_ pplx- lin_api_ ntn_ sbp_": r"[A-Za-z0-9]{30,}",  # Hugging Face, npm, Groq, xAI, ...
    "pypi-Ag dckr_pat_ hvs. ATATT3": r"[\w-]{24,}",  # PyPI, Docker, Vault, Atlassian
    "dop_v1_ doo_v1_ shpat_ shpss_ dapi": r"[0-9a-f]{32,}",  # DigitalOcean, Shopify, Databricks
    "glsa_ glc_ sntrys_ sntryu_ dp.pt. dp.st. pul- PMAK- NRAK- figd_ nfp_ rubygems_ tskey- tvly- pcsk_ lsv2_ "
    "sq0atp- sq0csp- xkeysib- pscale_pw_ pscale_tkn_ sb_secret_ shpca_ hvb. ATBB": r"(?=[\w-]{0,40}[0-9])[\w-]{24,}",
    "discord.com/api/webhooks/ discordapp.com/api/webhooks/": r"[0-9]{15,22}/[\w-]{40,}",
    "api.telegram.org/bot": r"[0-9]{6,12}:[\w-]{30,}",
    "$2a$ $2b$ $2y$ $apr1$ $6$": r"[\w./]{2,16}\$[\w./]{22,}",  # password hashes
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{50,}",
    "SG.": r"[\w-]{16,32}\.[\w-]{32,}",  # SendGrid
    "LS0tLS1CRUdJTi": r"[A-Za-z0-9+/]{40,}=*",  # a PEM block in base64
    "eyJ": r"(?<![_-]eyJ)[\w-]{10,}\.eyJ[\w-]{4,}\.[\w-]{4,}",  # a signed JSON Web Token
}
_STARTS = " ".join(_KEYS).split()
_SHORTEST_KEY = 20
# In a JSON string or a log line, a key may follow an escaped line break or a colour code.
_BOUNDARY = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[0-9]m))"

_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_END = _BEGIN.replace("BEGIN", "END")
_KEY_LINE = r"[A-Za-z0-9+/=]{20,}"
_NEXT_KEY_LINE = rf"(?:\s|\\[nr]|[0-9]{{1,6}}[→\t]|[A-Za-z-]{{4,12}}: [\w,-]{{1,80}}){{1,24}}?{_KEY_LINE}"


def keys(text: str) -> Masked:
    """Mask the keys and tokens that start as a known provider's do."""
    long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST_KEY])
    if not any(map(long_words.__contains__, _STARTS)):
        return text, []
    shapes = "|".join(f"(?:{'|'.join(map(re.escape, starts.split()))}){rest}" for starts, rest in _KEYS.items())
    initials = "".join(sorted({start[0] for start in _STARTS}))
    return mask(rf"(?a)(?=[{initials}]){_BOUNDARY}(?P<secret>{shapes})(?![A-Za-z0-9])", text, _is_key)


def private_keys(text: str) -> Masked:
    """Mask private keys from BEGIN to END or, of a key that was cut short, to its last line."""
    spans: list[tuple[int, int]] = []
    for begin in re.finditer(_BEGIN, text):
        if spans and begin.start() < spans[-1][1]:
            continue
        dashes = text.find("-----", begin.end())
        end = re.compile(_END).match(text, dashes) if dashes >= 0 else None
        if end and _is_key_material(text[begin.end() : dashes]):
            spans.append((begin.start(), end.end()))
            continue
        position = begin.end()
        while line := re.compile(_NEXT_KEY_LINE).match(text, position):
            position = line.end()
        if position > begin.end():
            spans.append((begin.start(), position))
    return mask_spans(text, spans)


def _is_key(match: re.Match[str]) -> bool:
    """True unless the match only looks like a key, as the name sk-learn-compatible-estimator does."""
    key = match["secret"]
    if key.startswith("LS0t"):
        return b"PRIVATE KEY" in binascii.a2b_base64(key[:52])
    is_random = has_letter_and_digit(key) and not key.islower()
    return not key.startswith("sk-") or is_random or re.search("[A-Za-z0-9]{16}", key) is not None


def _is_key_material(body: str) -> bool:
    """True if the text between the markers is a key, and not code or prose that names both."""
    lines = body.replace("\\n", "\n").strip(" ")
    return bool(re.search(_KEY_LINE, body) or re.match(r"\r?\n[ \t]*[A-Za-z0-9+/]", lines))
