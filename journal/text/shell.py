"""Splits a command line into its simple commands, as a shell would, and runs nothing."""

import re
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

_TOKEN = r"""(?xs)
    (?P<space> [ \t]+ | \\\n | \#[^\n]* )
  | <<-? [ \t]* (?P<delimiter> [\w'"\\-]+ )
  | (?P<redirection> \d*[<>]&[\d-]+ | &>>? | \d*(?:>>|>\||>|<<<|<) )
  | (?P<operator> && | \|\| | \|& | [;&|\n()`] | \$\( )
  | (?P<word> (?: '[^']*+' | "(?:[^"\\]++|\\.)*+" | \\. | \$(?!\() | [^\s;&|()<>`'"\\$]++ )++ )
  | ."""
# In "$(cat <<'EOF' ...)", as agents write a commit's message, a quote in the text does not end the word.
_SUBSTITUTED_DOCUMENT = r"""(?s)("\$\(\s*cat\s+<<-?\s*['"]?(\w+)['"]?\n)(.*?(?:\n\s*\2\b|\Z))"""
_QUOTED = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)"""
_MAX_NESTING = 8
# Words that come before a program's name.
_PREFIXES = frozenset("env time sudo nohup exec nice if then else elif do while until ! {".split())


class Command(NamedTuple):
    """One simple command."""

    words: list[str]  # without quotes, from the program's name on
    text: str  # as it was written, without redirections
    outputs: list[str]  # the files that its output goes to
    then: str  # the operator after it, or ""
    subshells: tuple[int, ...] = ()  # where in the line each pair of parentheses around it opens


@lru_cache(maxsize=128)
def commands(line: str) -> list[Command]:
    """Return the simple commands of a command line, in order. The text of a here-document is none.

    One line is asked about many times, so the result is shared and must not be changed.
    """
    return [
        command._replace(words=words)
        for command in commands_as_written(line)
        if (words := _from_program(command.words))
    ]


def commands_as_written(line: str) -> list[Command]:
    """As `commands`, but the words start with any that come before the program's name, such as `sudo`."""
    if "<<" in line:
        line = re.sub(_SUBSTITUTED_DOCUMENT, lambda text: text[1] + re.sub(r'["\\]', " ", text[3]), line)
    found: list[Command] = []
    raw: list[str] = []
    outputs: list[str] = []
    delimiters: list[str] = []
    subshells: list[int] = []
    redirection, position, pattern = "", 0, re.compile(_TOKEN)
    while True:
        token = pattern.match(line, position)
        kind, text = (token.lastgroup, token[0]) if token else ("operator", "")
        position += len(text)
        if kind == "word" and not redirection:
            raw.append(text)
        elif kind == "word":
            outputs += [_unquoted(text)] * (">" in redirection and not text.startswith("/dev/"))
            redirection = ""
        elif kind == "redirection":
            redirection = "" if "&" in text[1:] else text
        elif token and kind == "delimiter":
            delimiters.append(re.sub(r"['\"\\]", "", token["delimiter"]))
        elif kind == "operator":
            if raw:
                words = [_unquoted(word) for word in raw]
                found.append(Command(words, " ".join(raw), outputs, text, tuple(subshells[:_MAX_NESTING])))
            if text.endswith("("):
                subshells.append(position)
            elif text == ")":
                del subshells[-1:]
            if token is None:
                return found
            raw, outputs, redirection = [], [], ""
            while text == "\n" and delimiters:
                end = re.compile(rf"(?m)^\t*{re.escape(delimiters.pop(0))}$").search(line, position)
                position = end.end() if end else len(line)


def is_prefix(word: str) -> bool:
    """True for a word that comes before a program's name, such as `then` or `DEBUG=1`."""
    name, equals, _ = word.partition("=")
    return word in _PREFIXES or bool(equals and name.isidentifier())


def _unquoted(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return re.sub(_QUOTED, lambda part: part[1] or part[3] or re.sub(r'\\([\\"$`])', r"\1", part[2] or ""), word)


def _from_program(words: list[str]) -> list[str]:
    return list(dropwhile(is_prefix, words))
