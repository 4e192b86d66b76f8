"""What the form of a message tells, in any language: how much it says, and what it asks."""

import re
from itertools import accumulate

from journal.conversations.model import Exchange
from journal.text.words import sentences

# A message up to this wide is a go-ahead, a thank-you or a chore.
_GO_AHEAD = 25
# One up to this wide is as often a remark as a task, so it is shown but displaces nothing.
_REMARK = 40
# "Shall I?" means nothing alone, so a question keeps the sentences before it that fit in this many characters.
_LEAD_IN = 240
# A mark inside a word, as in a URL, asks nothing.
_QUESTION = r"？|[?؟][*_)\"']*(?:\s|$)"


def width(text: str) -> int:
    """Return how much a message says: its length, with a syllable or an ideograph counted thrice."""
    return len(text) + 2 * sum(letter >= "\u2e80" for letter in text[:_REMARK])


def names_a_task(request: str) -> bool:
    """Whether a request is more than a go-ahead, a thank-you or a chore."""
    return width(request) > _GO_AHEAD


def says_much(text: str) -> bool:
    """Whether a message says enough to take the place of an earlier one."""
    return width(text) > _REMARK


def is_chore(exchange: Exchange) -> bool:
    """Whether a turn only ran commands at a word, such as "commit". Its answer names the work, and settles nothing."""
    said = " ".join(part.text for part in exchange.parts if part.is_users)
    return bool(exchange.pages and exchange.answer) and not (exchange.files or names_a_task(said) or asks(said))


def asks(text: str) -> bool:
    return _first_question(text) is not None


def closing_question(answer: str) -> str:
    """Return the answer's last line from its question on, or "" if that line asks nothing."""
    line = answer.rstrip().rpartition("\n")[2]
    if (mark := _first_question(line)) is None:
        return ""
    starts = [0, *accumulate(map(len, sentences(line[: mark + 1])[:-1]))]
    return line[next((start for start in starts if mark - start <= _LEAD_IN), starts[-1]) :]


def _first_question(text: str) -> int | None:
    found = None if set(text).isdisjoint("?？؟") else re.search(_QUESTION, text)  # spares a hook the compiling
    return found.start() if found else None
