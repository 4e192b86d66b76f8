"""Takes out the logs and code that a user pasted, so that the digest's room goes to their own words."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from journal.text.words import shorten

# A shorter paste is left as it is.
_LONG = 240
_KEPT = 130
_REPEATS = 8
_LEFT_OUT = "[pasted text left out]"
# In any language, prose has few digits and signs among its letters.
_SIGN = r"[!-@\[-`{-~]"
_SHARE_OF_SIGNS = 0.15
_LIST_ITEM = r"\s*(?:[-*•] |#+ |\d\d?[.)] |\*\*\w)"


def shortened(text: str, *, keep_start: bool = False) -> str:
    """Return the text with a mark in place of each long run of lines that a program wrote.

    The first run keeps the line that says what went wrong. It keeps its start with `keep_start`, or if it has no such
    line and opens the message.
    """
    if len(text) <= _LONG:
        return text
    parts: list[str] = []
    is_first = True
    for is_pasted, run in _runs(text):
        if is_pasted and is_first:
            kept = run if keep_start else _complaint(run) or ("" if parts else run)
            parts += [shorten(kept, _KEPT)] if kept else []
            is_first = False
        parts.append(_LEFT_OUT if is_pasted else run)
    return "\n".join(parts)


def typed(text: str) -> str:
    """Return the text without its long runs of lines that a program wrote."""
    return text if len(text) <= _LONG else "\n".join(run for is_pasted, run in _runs(text) if not is_pasted)


def _runs(text: str) -> Iterator[tuple[bool, str]]:
    """Yield the text's runs of lines, each after whether it is a long paste."""
    lines = list(filter(str.strip, text.splitlines()))
    are_typed = list(map(_is_typed, lines))
    for place in range(1, len(lines) - 1):
        # A runner's verdict, such as "FAIL", stands alone amid its output.
        if lines[place].isalpha() and lines[place].isupper() and not (are_typed[place - 1] or are_typed[place + 1]):
            are_typed[place] = False
    # A log says the same thing again and again, though in plain words.
    starts = Counter(tuple(line.split()[:2]) for line in lines)
    is_log = [starts[tuple(line.split()[:2])] >= _REPEATS and not re.match(_LIST_ITEM, line) for line in lines]
    are_typed = [is_typed and not is_logged for is_typed, is_logged in zip(are_typed, is_log, strict=True)]
    for is_typed, group in groupby(zip(are_typed, lines, strict=True), lambda pair: pair[0]):
        run = "\n".join(line for _, line in group)
        start, _, last = run.rpartition("\n")
        if is_typed or len(run) <= _LONG or not (_has_many_signs(run) or starts[tuple(run.split()[:2])] >= _REPEATS):
            yield False, run
        elif start and _reads_as_remark(last):  # a remark that begins with code or a name looks like a pasted line
            yield from ((True, start), (False, last))
        else:
            yield True, run


def _complaint(run: str) -> str:
    from journal.shell import errors

    return errors.first_complaint(run)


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
