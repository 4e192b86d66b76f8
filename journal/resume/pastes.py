"""Takes out the logs and code that a user pasted, so that the digest's room goes to their own words."""

import re
from itertools import groupby

from journal.text.words import shorten

# A shorter paste is left as it is.
_LONG = 240
_KEPT = 130
_LEFT_OUT = "[pasted text left out]"
# In any language, prose has few digits and signs among its letters.
_SIGN = r"[!-@\[-`{-~]"
_SHARE_OF_SIGNS = 0.15
_LIST_ITEM = r"\s*(?:[-*•#]+ |\d\d?[.)] |\*\*\w)"


def shortened(text: str, *, keep_start: bool = False) -> str:
    """Return the text with a mark in place of each long run of lines that a program wrote.

    The first run keeps the line that says what went wrong. It keeps its start with `keep_start`, or if it has no such
    line and opens the message.
    """
    if len(text) <= _LONG:
        return text
    parts: list[str] = []
    is_first = True
    for is_typed, group in groupby(filter(str.strip, text.splitlines()), _is_typed):
        lines = list(group)
        run = "\n".join(lines)
        if is_typed or len(run) <= _LONG or not _has_many_signs(run):
            parts.append(run)
            continue
        from journal.capture import shell_errors

        if is_first:
            kept = run if keep_start else shell_errors.first_complaint(run) or ("" if parts else run)
            parts += [shorten(kept, _KEPT)] if kept else []
        # A remark that begins with code or a name looks like the paste's last line.
        is_remark = len(lines) > 1 and _reads_as_remark(lines[-1])
        parts += [_LEFT_OUT, lines[-1]] if is_remark else [_LEFT_OUT]
        is_first = False
    return "\n".join(parts)


def _is_typed(line: str) -> bool:
    """Whether a line begins as a person's does: as a list's item, or with plain words. A log's begins with a label."""
    if re.match(_LIST_ITEM, line):
        return True
    opening = [piece.rstrip(",.!?").replace("'", "") for piece in line.split(maxsplit=4)[:4]]
    is_plain = [not re.search(_SIGN, piece) and piece[:1].isalpha() for piece in opening]
    return not line[0].isspace() and (all(is_plain) or (is_plain[0] and not _has_many_signs(line)))


def _reads_as_remark(line: str) -> bool:
    words = line.split()
    return not line[0].isspace() and (line.rstrip()[-1] in "?？" or 2 * sum(map(str.isalpha, words)) > len(words) >= 4)


def _has_many_signs(text: str) -> bool:
    return len(re.findall(_SIGN, text)) > _SHARE_OF_SIGNS * len("".join(text.split()))
