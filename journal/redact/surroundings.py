"""Reads the words around a value that could be a credential, to say whether it is one or an id or a hash."""

import re
from itertools import pairwise
from typing import Literal

from journal.redact import languages, names
from journal.redact.masking import MASK

Verdict = Literal["credential", "identifier", "unknown"]

_REACH = 160
_IDENTIFIERS = frozenset(
    """id ids uid uuid guid oid cid sid hash hashes hashed sha shas md blake digest checksum sum integrity etag commit
    commits committed merge merged rev revision ref refs head base tree blob parent branch tag version build release
    fingerprint thumbprint serial trace span request correlation nonce cursor address tx txn transaction block wallet
    contract image container layer volume cache public pub publishable sitekey idempotency signature sig uuids
    verification challenge conversation thread job task tenant subscription peer boundary hex fromhex
    unhexlify""".split()
)
# These make an id only of the value right after them.
_OWNERS = frozenset(
    """account zone project org organization workspace team user u session database db page order customer
    device""".split()
)
_HISTORY = r"""(?ix) \b (?: revert | fix | chang | regression | bug | introduc | land | push | pick | rebas | patch
    | commit | merg | bisect | refactor ) (?:e|e?s|t?ed|ing)? \b"""
_REVISIONS = frozenset("old new prev from start end last good bad expected actual target main upstream".split())
_ACCOUNT = r"""(?ix) (?<![a-z/]) (?: (?:add)?user(?:name)?s? | admin | root | log[ ]?in | sign[ ]?in | auth
    | ssh | s?ftp | account | connect | bind | wi-?fi | ssid | vpn | creds ) (?![a-z/.]) | \w@[\w-]+\.\w"""
# To these, a key is what a value is looked up by.
_LOOKUP = r"(?i)cache|duplicate|unique|constraint|KeyError|keyserver|(?:md5|sha[0-9]+) ?\("
_PIPE = r"""(?:\\n)?["']? ?\| ?(?!base64 -|(?:tee|tr|sed|awk|cut|wc|grep|xargs)\b)\w"""
_ECHO = r"""\b(?:echo|printf)(?: -\w+| ["']%s\s*["'])? ["']?$"""
# Beside the names of credentials, these say that one is being given or was refused.
_ACTS = frozenset(
    """authenticate authentication authenticating authorize authorization unauthorized signin license licence activate
    activation unseal unlock encrypt decrypt encryption cipher jwt oauth stringdata appid""".split()
)
_SAYS_NOTHING = frozenset("session sessionid sessid sig tokens".split())
# Nobody gives these a credential, and they are often given hashes, ids and names with digits.
_EVERYDAY_PROGRAM = r"""(?x) (?:^|[|(`"$]|\bdo|\bxargs) [ ]* (?: git (?![ ](?:config|credential|-c[ ]))
    | grep | rg | ag | find | ls | cd | mkdir | pytest | cargo[ ](?:test|build|run) | go[ ]test | \w+sum ) [ ]"""
_SOURCE_FILE = r"(?<![\w./-])[\w./-]+\.(?:go|py|[jt]sx?|rs|rb|java|kt|c|h|cs|php|md|html|lock)\b"
_SETTER = r"(?:\b(?:env|vars?|variables?)[ :](?:set|add|put|create)|\w config[ :]|\bset -\w*x\w*|\bsetx|\bsetenv)\b"
_CALL = r"""(?x) (?<![\w.]) (?P<callee>[\w.:]+) (?:\(["'][\w@/-]+["']\))? \( \s* (?P<earlier>(?:[^()\n]{1,60},\s*)?)
    [bu]?\\?["']$"""
_CLIENT_WORDS = frozenset(
    """client api sdk init initialize configure setup start connect connection begin sign verify hmac require cookie
    service provider bot""".split()
)
_TEST_WORDS = frozenset("assert equal equals expect expected want test".split())
# What leads from a value to the words that say what it is: a verb, an arrow, a pipe or a redirection.
_SEQUEL = r"""(?x) (?:\\n)? ["'`)\]]{0,2} [ ]?
    (?: (?:is|was|as|isn't|has|does|doesn't|in|into|for|to|<-+|←)[ ] (?:[\w'-]+[ ]){0,6} [\w-]*
    | \|[ ]?[^|;&\n]* | >>?[ ]?\S+ )"""


class Surroundings:
    """The statement or command that a value stands in."""

    def __init__(self, text: str, start: int, end: int) -> None:
        window = text[max(start - _REACH, 0) : start].replace("\\\n", " ").replace("\\n", "\n")
        # A credential that was masked has used up the words before it.
        self.window = window.rpartition(MASK)[2]
        *above, line = self.window.split("\n")
        self.line = re.split(r"&&|\|\||; ", line)[-1]
        self.after = text[end : end + _REACH].partition("\n")[0].partition(MASK)[0]
        self.before = f"{_heading(above, line, self.after)} {self.line}"

    def verdict(self, reach: int) -> Verdict:
        """Return what the nearest telling word says, among so many before the value, or else among those after it."""
        verdict = _nearest(self.before, reach)
        if verdict == "unknown" and (sequel := re.match(_SEQUEL, self.after)):
            is_an_id = not _IDENTIFIERS.isdisjoint(names.words(sequel[0])) or re.search(_LOOKUP, self.line)
            return "identifier" if is_an_id else _nearest(sequel[0], 12)
        return verdict

    def is_called_an_id(self, reach: int) -> bool:
        return _nearest(self.before, reach) == "identifier"

    def names_a_password(self) -> bool:
        """True if a word for a password, in any language, is among the eight before the value or in what follows."""
        sequel = re.match(_SEQUEL, self.after)
        recent = " ".join([*self.before.split()[-8:], sequel[0] if sequel else ""])
        is_named = any(names.strength(word) == names.PASSWORD or word in ("pass", "pw") for word in names.words(recent))
        return is_named or _has_any(recent, languages.PASSWORD_WORDS)

    def speaks_of_an_account(self) -> bool:
        return re.search(_ACCOUNT, self.line) is not None

    def is_piped(self) -> bool:
        """True if the value is all that a program is given on its input, which is how many take a password."""
        return bool(re.search(_ECHO, self.line) and re.match(_PIPE, self.after))

    def speaks_of_history(self) -> bool:
        return re.search(_HISTORY, self.line + self.after) is not None

    def is_everyday_command(self) -> bool:
        return re.search(_EVERYDAY_PROGRAM, self.line) is not None or self.after.lstrip("\"' ").startswith("| git")

    def is_setting(self) -> bool:
        """True if a command stores the value, or it is given to an environment variable."""
        if variable := re.search(r"(?<![\w-])(?:TF_VAR_|(?=[A-Z0-9_]+=))(?P<name>\w{4,})=[\"']?$", self.line):
            is_revision = not _REVISIONS.isdisjoint(names.words(variable["name"]))
            return not (is_revision or names.names_metadata(variable["name"]) or "git " in self.window + self.after)
        return re.search(_SETTER, self.line) is not None or re.search(r"\|.*" + _SETTER, self.after) is not None

    def is_clients_argument(self, *, after_another: bool = False, by_name: bool = False) -> bool:
        """True if the value is a string that is passed to a constructor, or to a call that sets up a client.

        With `by_name`, being a constructor is not enough.
        """
        if not (call := re.search(_CALL, self.window)) or (after_another and not call["earlier"]):
            return False
        callee, words = call["callee"], set(names.words(call["callee"]))
        if not (words.isdisjoint(_IDENTIFIERS) and words.isdisjoint(_TEST_WORDS)):
            return False
        name = callee.rpartition(".")[2]
        is_constructor = name[:1].isupper() and not name.endswith(("Error", "Exception"))
        # A constructor that takes a password takes a host and a user first.
        is_assigned = re.search(r"(?: =|new) $", self.window[: call.start()]) and (
            not after_another or call["earlier"].count(",") > 1
        )
        is_setup = not _CLIENT_WORDS.isdisjoint(names.words(name or callee))
        is_client = re.search(r"(?i)(?:client|api|sdk)\w* ?:?= ?$", self.window[: call.start()])
        return bool(is_client or (is_constructor and is_assigned and not by_name)) or is_setup


def _heading(above: list[str], line: str, after: str) -> str:
    """Return the earlier line that a value belongs to: a label, a here-document's command or a block's name."""
    lines = [each for each in above if each.strip(" \t`-")]
    if not lines or lines[-1].strip() == "pass":
        return ""
    if not line.strip(" \t\"'`-*>"):
        return "" if after.strip(" \r\"'`,.") and not lines[-1].rstrip().endswith(":") else lines[-1]
    indent = len(line) - len(line.lstrip())
    parent = next((each for each in reversed(lines) if len(each) - len(each.lstrip()) < indent), "")
    if len(parent.split()) == 1 and len(line.split()) == 1:
        return parent
    return lines[-1] if lines[-1].isupper() and "=" not in lines[-1] else ""  # a table's column names


def _nearest(text: str, reach: int) -> Verdict:
    """Return what the last telling word says, among the text's last so many."""
    chunks = re.sub(_SOURCE_FILE, "", text).split()[-reach:]
    if chunks and not _OWNERS.isdisjoint(names.words(chunks[-1])[-1:]):
        return "identifier"
    is_lookup = re.search(_LOOKUP, text)
    for earlier, chunk in reversed(list(pairwise(["", *chunks]))):
        for previous, word in reversed(list(pairwise([["", *names.words(earlier)][-1], *names.words(chunk)]))):
            is_harmless = word in ("key", "keys", "token") and previous in names.HARMLESS_KEYS
            if word in _IDENTIFIERS or is_harmless or (is_lookup and word in ("key", "keys")):
                return "identifier"
            if word in _ACTS or (word not in _SAYS_NOTHING and names.strength(word)):
                return "credential"
        if _has_any(chunk, languages.PASSWORD_WORDS + languages.KEY_WORDS):
            return "credential"
    return "unknown"


def _has_any(text: str, foreign: tuple[str, ...]) -> bool:
    """True if the text has one of the words. One in plain letters must end a word, since English may contain it."""
    if any(word.endswith(foreign) for word in names.words(text)):
        return True
    lowered = text.lower()
    return not text.isascii() and any(word in lowered and not word.isascii() for word in foreign)
