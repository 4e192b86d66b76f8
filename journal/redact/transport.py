"""Credentials on their way to a server: in URLs, headers and clients' arguments."""

import re

from journal.redact.masking import has_letter_and_digit, is_stand_in, mask

# A port followed by a query is no password, even when the query holds an address.
_URL = r"""://[^\s/:@"'<>]{0,256}:(?![0-9]{1,5}[?#,])(?P<secret>[^\s/"'<>]+)@"""
_TOKEN = r"(?P<secret>[A-Za-z0-9._~+/-]*[A-Za-z0-9_~+/-]=*)"
_HEADER = (
    r"""(?ai)authorization[\\"'\]]{0,3}(?:[:=,]| {1,3}[:=](?= {0,3}["'])) {0,3}[\\"']{0,2}"""
    rf"(?P<scheme>(?:bearer|basic|token|bot|apikey) {{1,3}})?{_TOKEN}"
)
_BEARER = rf"(?a)\b(?:[Bb]earer|BEARER) {{1,3}}{_TOKEN}"
_DASH_P = r""" -p["']?(?P<secret>(?<=')[^'\n]{1,256}(?=')|(?<=")[^"\n]{1,256}(?=")|[^\s"'`]+)"""
# How each program takes a password. To others, `-u app:staff` is a user and a group, and `-p` a port.
_CLIENTS = {
    "curl": r"""(?: -u ?| --user[ =])["']?[\w.@-]{0,256}:(?P<secret>[^\s"'`]+)""",
    "mysql": _DASH_P,
    "mariadb": _DASH_P,
    "docker login": _DASH_P.replace("-p", "-p ?"),
    "sshpass": _DASH_P.replace(" -p", "(?<=sshpass) -p ?"),
}
_PORTS = r"[0-9.]+(?::[0-9]+)+"  # docker run --name mysql -p3306:3306


def url_passwords(text: str) -> tuple[str, int]:
    return mask(_URL, text, lambda match: not is_stand_in(match["secret"]))


def client_passwords(text: str) -> tuple[str, int]:
    total = 0
    for program in _CLIENTS:
        if program in text:
            text, count = _passwords_of(program, text)
            total += count
    return text, total


def authorization_headers(text: str) -> tuple[str, int]:
    return mask(_HEADER, text, lambda match: _is_token(match["secret"], sure=bool(match["scheme"])))


def bearer_tokens(text: str) -> tuple[str, int]:
    return mask(_BEARER, text, lambda match: _is_token(match["secret"], sure=False))


def _passwords_of(program: str, text: str) -> tuple[str, int]:
    """Only in the program's own command."""
    named = rf"(?:(?<!/)|(?<=bin/)){program}(?:dump|admin|\.exe)?(?:\s|$)"

    def is_password(match: re.Match[str]) -> bool:
        before = text[max(match.start() - 500, 0) : match.start()].replace("\\\n", " ")
        is_its_command = re.search(named, re.split(r"\n|&&|\|", before)[-1])
        return bool(is_its_command) and not is_stand_in(match["secret"]) and not re.fullmatch(_PORTS, match["secret"])

    return mask(_CLIENTS[program], text, is_password)


def _is_token(value: str, *, sure: bool) -> bool:
    """`sure` says that a token belongs here, so that only a word such as TOKEN or "header" isn't one."""
    if is_stand_in(value) or re.fullmatch("[A-Z_]{1,19}|[A-Z]?[a-z]{1,14}", value):
        return False
    return sure or (len(value) >= 12 and has_letter_and_digit(value)) or (len(value) >= 24 and value.isalpha())
