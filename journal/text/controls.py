"""Removes from text what a terminal would obey instead of showing."""

import re

from journal import jsonio

# Compiled on first use: every hook loads this module, and most text needs neither pattern.
_ESCAPE_SEQUENCE = r"""(?x)
    (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                                          # colours, cursor movement
    | (?:\x1b[]PX^_]|[\x90\x98\x9d-\x9f]) [^\x07\x1b\x90-\x9f\n]* (?:\x07|\x1b\\|\x9c)   # titles, links, clipboard
    | \x1b [ -/]* [0-~]"""
# With the controls go the marks that reorder a line, which can make text read as something else.
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def without_escapes(text: str) -> str:
    return re.sub(_ESCAPE_SEQUENCE, "", text)


def plain(text: str) -> str:
    """The text without escape sequences and controls. Tabs and line breaks stay."""
    if text.replace("\n", "").isprintable():
        return text
    if not re.search(_CONTROL, text):
        return jsonio.encodable(text)
    lines = without_escapes(text).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL, "", jsonio.encodable(lines))
