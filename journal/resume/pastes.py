"""Shortens the logs and code that a user pasted, so that the digest's room goes to their own words."""

import re
from itertools import groupby

from journal.text.words import shorten

# A shorter paste is left as it is. Of a longer one, this much of each end is kept.
_LONG = 400
_KEPT = 120
# In any language, prose has few digits and signs among its letters.
_SIGN = r"[!-@\[-`{-~]"
_SHARE_OF_SIGNS = 0.15
_LIST_ITEM = r"\s*(?:[-*•#]+ |\d\d?[.)] |\*\*\w)"


def shortened(text: str) -> str:
    """Return the text with only the start and the end of each long run of lines that a program wrote."""
    if len(text) <= _LONG:
        return text
    parts = []
    for is_typed, lines in groupby(filter(str.strip, text.splitlines()), _is_typed):
        run = "\n".join(lines)
        if not is_typed and len(run) > _LONG and _has_many_signs(run):
            run = f"{shorten(run, _KEPT)} [pasted text left out] …{run[-_KEPT:].partition(' ')[2] or run[-_KEPT:]}"
        parts.append(run)
    return "\n".join(parts)


def _is_typed(line: str) -> bool:
    """Whether a line begins as a person's does: as a list's item, or with plain words. A log's begins with a label."""
    if re.match(_LIST_ITEM, line):
        return True
    opening = [piece.rstrip(",.!?").replace("'", "") for piece in line.split(maxsplit=4)[:4]]
    is_plain = [not re.search(_SIGN, piece) and piece[:1].isalpha() for piece in opening]
    return not line[0].isspace() and (all(is_plain) or (is_plain[0] and not _has_many_signs(line)))


def _has_many_signs(text: str) -> bool:
    return len(re.findall(_SIGN, text)) > _SHARE_OF_SIGNS * len("".join(text.split()))
