"""Credentials on their way to a server: in URLs, headers and clients' arguments."""

import re

from journal.redact import values
from journal.redact.masking import Masked, has_letter_and_digit, is_placeholder, mask, mask_spans

# A port followed by a path, a query or a setting is no password, even when an address comes later.
_URL = r"""://[^\s/:"'<>]{0,256}:(?![0-9]{1,5}[?#,;/])(?P<secret>[^\s/"']{1,2048}|[^\s"'<>@]{1,128})@(?=[\w\[$/{<])"""
_URL_USER = r"""://(?P<secret>[\w.~%-]{16,512})(?::(?:x-oauth-basic)?)?@"""
# Go's MySQL driver and Oracle's clients write no scheme.
_DSN = r"""\w:(?P<secret>[^\s:"'/]{1,128})@(?:tcp|unix)\("""
_ORACLE = r"""(?:sqlplus |thin:)\w{1,64}/(?P<secret>[^\s"']{1,128})@"""
_COOKIES = r"""(?i)(?:cookie[\\"'\]]{0,3}(?: ?[:=] ?| )| -b )[\\"']{0,3}(?P<jar>[\w.-]{1,80}=[^\n"'\\]*)"""
_COOKIE = r"=(?P<secret>[^\s;,]+)"
PGPASS_PORTS = (":5432:", ":5433:", ":6432:", ":*:")
_PGPASS = r"(?m):(?:[0-9]{4}|\*):(?:[A-Za-z_][\w-]{0,63}|\*):[A-Za-z_][\w.-]{0,63}:(?P<secret>[^\s\"'\\]{4,256})"
_LOGIN = r"""(?x) (?: (?:[Aa]uth(?:[ ]?=[ ]?)?|login|Credential)\( | getConnection\([^\s,]{1,256},[ ]? )
    \\?["'][^"'\n]{1,80}["'],[ ]?\\?["'](?P<secret>[^\s"'\\]{1,256})"""
_TOKEN = r"(?P<secret>[A-Za-z0-9._~+/-]*[A-Za-z0-9_~+/-]=*)"
_HEADER = (
    r"""(?ai)authorization[\\"'\]]{0,3}(?:[:=,]| {1,3}[:=](?= {0,3}["'])) {0,3}[\\"']{0,2}"""
    rf"(?P<scheme>(?:bearer|basic|token|bot|api-?key|key|ssws|oauth|splunk|negotiate|ntlm) {{1,3}})?{_TOKEN}"
)
_BEARER = rf"(?a)\b(?:[Bb]earer|BEARER) {{1,3}}{_TOKEN}"
_ARGUMENT = r"""["']?(?P<secret>(?<=')[^'\n]{1,256}(?=')|(?<=")[^"\n]{1,256}(?=")|[^\s"'`-][^\s"'`]*)"""
_USER = r"""["']?[\w.@\\-]{0,256}[:%](?P<secret>[^\s"'`]+)"""
# How each program takes a password. To others, `-u app:staff` is a user and a group, and `-p` a port.
_CLIENTS = {
    ("curl",): rf"(?: -[A-Za-z]{{0,6}}[uU] ?| --(?:proxy-)?user[ =]){_USER}",
    ("http ", "https "): rf" (?:-a|--auth) {_USER}",
    ("ssh-keygen",): rf" -[NP] {_ARGUMENT}",
    ("htpasswd",): rf" -[A-Za-z]{{0,3}}b[A-Za-z]{{0,3}}(?: [^\s|>]{{1,256}}){{1,2}} (?![|>]){_ARGUMENT}",
    ("lftp",): rf""" -u ["']?[\w.@-]{{1,256}},{_ARGUMENT}""",
    ("xfreerdp",): rf" /p:{_ARGUMENT}",
    ("openssl",): r" -[kK] (?P<secret>[^\s\"'`-][^\s\"'`]*)",
    ("k3s",): rf" -t {_ARGUMENT}",
    ("smbclient",): rf" -U ?{_USER}",
    ("mysql", "mariadb", "7z"): rf" -p{_ARGUMENT}",
    (" login", "mongo", "mongosh", "mongorestore", "unlock-keychain", "create-keychain"): rf" -p ?{_ARGUMENT}",
    ("sshpass",): rf"(?<=sshpass) -p ?{_ARGUMENT}",
    ("redis-cli",): rf" -a {_ARGUMENT}",
    ("sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "ipmitool", "zip", "unzip"): rf" -P ?{_ARGUMENT}",
    ("ldapsearch", "ldapadd", "ldapmodify"): rf" -w {_ARGUMENT}",
}
_READS_A_PASSWORD = ("--password-stdin", "sudo -S", "--with-token", "chpasswd")
_ECHO = r"""echo (?:-n )?["']?(?P<secret>[^\s"']{1,256})["']? ?"""
_PIPED = rf"{_ECHO}\|[^|\n]{{0,200}}?(?:{'|'.join(_READS_A_PASSWORD)})"
_PORTS = r"[0-9.]+(?::[0-9]+)+"  # docker run --name mysql -p3306:3306


def url_credentials(text: str) -> Masked:
    """Mask passwords and tokens in URLs and connection strings."""
    found: list[str] = []
    for sign, pattern in (("://", _URL), ("@tcp(", _DSN), ("@unix(", _DSN), ("sqlplus ", _ORACLE), ("thin:", _ORACLE)):
        if sign in text:
            text, more = mask(pattern, text, lambda match: not is_placeholder(match["secret"]))
            found += more
    if "://" in text:
        text, more = mask(_URL_USER, text, lambda match: values.is_random(match["secret"], 16))
        found += more
    return text, found


def client_passwords(text: str) -> Masked:
    """Mask the passwords that are given or piped to known programs on a command line."""
    found: list[str] = []
    if "echo " in text and any(map(text.__contains__, _READS_A_PASSWORD)):
        text, found = mask(_PIPED, text, lambda match: not is_placeholder(match["secret"]))
    for programs, option in _CLIENTS.items():
        for program in programs:
            if program in text:
                text, more = _passwords_of(program, option, text)
                found += more
    return text, found


def cookies(text: str) -> Masked:
    """Mask the cookies whose values are random. A theme or a path stays."""
    spans = [
        cookie.span("secret")
        for header in re.finditer(_COOKIES, text)
        for cookie in re.compile(_COOKIE).finditer(text, *header.span("jar"))
        if values.is_random(cookie["secret"], 10) and not values.is_harmless(cookie["secret"])
    ]
    return mask_spans(text, spans)


def pgpass_lines(text: str) -> Masked:
    """Mask the password in each line of a PostgreSQL password file."""
    return mask(_PGPASS, text, lambda match: not is_placeholder(match["secret"]))


def login_pairs(text: str) -> Masked:
    """Mask the second string of a user and a password, as in `auth=("app", "...")`."""
    if '",' not in text and "'," not in text:
        return text, []
    return mask(_LOGIN, text, lambda match: values.is_mixed(match["secret"]) and not is_placeholder(match["secret"]))


def authorization_headers(text: str) -> Masked:
    """Mask the token in each Authorization header."""
    return mask(_HEADER, text, lambda match: _is_token(match["secret"], sure=bool(match["scheme"])))


def bearer_tokens(text: str) -> Masked:
    """Mask a token that follows the word "Bearer"."""
    return mask(_BEARER, text, lambda match: _is_token(match["secret"], sure=False))


def _passwords_of(program: str, option: str, text: str) -> Masked:
    """Mask the values of a password option, but only in the program's own command."""
    named = rf"(?:(?<!/)|(?<=bin/)){program.rstrip()}(?:dump|admin|\.exe)?(?:\s|$)"

    def is_password(match: re.Match[str]) -> bool:
        before = text[max(match.start() - 500, 0) : match.start()].replace("\\\n", " ")
        is_its_command = program.rstrip() in before and re.search(named, re.split(r"\n|&&|\|", before)[-1])
        return (
            bool(is_its_command) and not is_placeholder(match["secret"]) and not re.fullmatch(_PORTS, match["secret"])
        )

    return mask(option, text, is_password)


def _is_token(value: str, *, sure: bool) -> bool:
    """True if the value is a token. With `sure`, one belongs here, so only a word such as TOKEN isn't one."""
    if is_placeholder(value) or re.fullmatch("[A-Z_]{1,19}|[A-Z]?[a-z]{1,14}", value):
        return False
    return sure or (len(value) >= 12 and has_letter_and_digit(value)) or (len(value) >= 24 and value.isalpha())
