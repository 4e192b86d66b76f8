"""Puts stored text into Markdown so that it stays text, and takes the gist out of a message written in Markdown."""

import re

from journal.text.display import visible
from journal.text.words import sentences, shorten

# Patterns are compiled on first use, because the start hook loads this module.
# Code that the text has in backticks, and mentions, which would notify someone. Both must start a word: inside a
# URL, a renderer would take the opening backtick for part of the link.
_LITERAL = r"(?:^|(?<= )|(?<= \())(?:`([^`]+)`(?!`)|(@\w[\w/-]*))"
_MARKUP = r"[\\`*\[\]~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)"
_BLOCK_START = r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=-]))"
# A top heading, after at most one line.
_TITLE = r"(?:[^`\n]*\n\n)?# +(.+)"
# The stars of a power, as in 2**10, and of a glob are no emphasis.
BOLD = r"(?<![A-Za-z0-9*/)\]])\*\*(?![\s/])([^*\n]+)(?<![\s/])\*\*(?![A-Za-z0-9])"
_READ = 4000
# A sentence shorter than this says little without the next.
_LITTLE = 50


def inline(text: str) -> str:
    """Return the text on one line that makes no heading, list, link, image or HTML. Its own `code` stays code."""
    text, parts, position = " ".join(visible(text).split()), [], 0
    for found in re.finditer(_LITERAL, text):
        parts += [_escaped(text[position : found.start()]), f"`{found[1] or found[2]}`"]
        position = found.end()
    return re.sub(_BLOCK_START, r"\g<0>\\", "".join(parts) + _escaped(text[position:]))


def code(text: str) -> str:
    """Return the text as one span of code, whatever backticks it has."""
    text = " ".join(visible(text).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def split_title(message: str) -> tuple[str, str]:
    """Return the title that a message gives itself, as a plan does, and what follows it. With none, "" and all."""
    found = re.match(_TITLE, message)
    return (found[1], message[found.end() :]) if found else ("", message)


def gist(message: str, size: int) -> str:
    """Return a message's first sentences that say something, without its headings, code blocks, links and bold."""
    prose = re.sub(r"(?ms)^ *```.*?(?:^ *```|\Z)", "", message[:_READ])
    prose = re.sub(BOLD, r"\1", re.sub(r"(?<![\w\])])\[([^\][\n]*)\]\([^()\n]*\)", r"\1", prose))
    lines = (re.sub(r"^(?:[-*>]|\d+\.) +", "", line.strip()) for line in prose.splitlines())
    said = ""
    for line in (line for line in lines if re.search(r"\w", line) and not line.startswith(("#", "|"))):
        for sentence in sentences(f"{line} "):
            if is_filler(sentence.rstrip()):
                continue
            said += sentence
            if len(said) > _LITTLE and not said.rstrip().endswith(":"):
                return shorten(said, size)
    return shorten(said or message, size)


def is_filler(sentence: str) -> bool:
    """True for an interjection or a label, such as "Found it." or "What I changed:"."""
    return bool(re.fullmatch(r"[A-Za-z']+(?: [a-z]+)?[.!]|(?:[A-Za-z']+ ){0,4}[A-Za-z]+:", sentence))


def _escaped(text: str) -> str:
    return re.sub(_MARKUP, r"\\\g<0>", text).replace("<", "&lt;")
