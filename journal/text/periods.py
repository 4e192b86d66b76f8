"""Finds the time that a question names: "last week", "in March", "3 days ago", "2026-01-05". Days are local."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from journal.util import times
from journal.util.times import DAY

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()
_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3} | {word: value for value, word in enumerate(_NUMBERS, 1)}
_UNITS = {"hour": times.HOUR, "night": DAY, "day": DAY, "weekend": 7 * DAY, "week": 7 * DAY, "month": 30 * DAY}
_UNITS |= {"year": 365 * DAY}
_MONTH_NUMBERS = {spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])}
# Without a number beside it, a month counts only after one of these: "may" and "march" are verbs too.
_BEFORE_MONTH = frozenset("in during of since from last this early late mid".split())
_RELATIVE = frozenset("ago last past today yesterday".split())
_PARTS_OF_DAY = ("morning", "afternoon", "evening")
_TOKEN = re.compile(r"[a-z]+|[0-9]{4}-[0-9]{2}-[0-9]{2}(?![t0-9]| [0-9]+:)|[0-9]+(?:st|nd|rd|th)?")


class Period(NamedTuple):
    """A span of time that a text names."""

    start: int
    end: int
    uncertainty: int = 0  # how far off the speaker may be, where that is more than the period's length suggests
    wording: tuple[str, ...] = ()  # the words that name it

    @property
    def slack(self) -> int:
        """How far outside the period a time may lie and still count."""
        return max((self.end - self.start) // 2, 3 * DAY, self.uncertainty)

    def closeness(self, at: int) -> float:
        """Return 1 inside the period, fading to 0 outside: people misremember, and write things down later."""
        distance = max(self.start - at, at - self.end)
        return 1.0 if distance <= 0 else max(0.0, 0.7 * (1 - distance / self.slack))


def named_in(text: str, now: int, newest: Callable[[], int | None]) -> Period | None:
    """Return the first period in the text, or None. A month with no year is the last one up to the `newest` record."""
    now = times.to_wall(now)  # the rest reckons by the local clock's reading

    def latest() -> int:
        return min(now, times.to_wall(at)) if (at := newest()) else now

    tokens = ["", *_TOKEN.findall(text.lower()), "", "", ""]
    for place in range(1, len(tokens) - 3):
        try:
            period = _relative(tokens, place, now) or _calendar(tokens, place, latest)
            if period:
                period = period._replace(start=times.from_wall(period.start), end=times.from_wall(period.end))
        except (ValueError, OverflowError, OSError):
            continue  # the 31st of February
        if period:
            around = tokens[max(place - 3, 0) : place + 3]
            return period._replace(wording=tuple(token for token in around if _is_time_word(token)))
    return None


def is_of_time(word: str) -> bool:
    """True for any word that can be part of a period's name."""
    is_name = word in _WEEKDAYS or word in _MONTH_NUMBERS or word in _PARTS_OF_DAY or word in _BEFORE_MONTH
    return (
        is_name
        or _is_time_word(word)
        or bool("-" in word and _TOKEN.fullmatch(word))
        or _is_year(word)
        or bool(_day(word))
    )


def _is_time_word(token: str) -> bool:
    """True for a word of a relative time.

    Names of months and weekdays are left out: unlike "yesterday", they mean the same whenever they are written.
    """
    return token.removesuffix("s") in _UNITS or bool(_count(token)) or token in _RELATIVE


def _count(token: str) -> int | None:
    return int(token) if token.isdecimal() and len(token) < 4 else _COUNTS.get(token)


def _relative(tokens: list[str], place: int, now: int) -> Period | None:
    """Return the period that the token at `place` names relative to now, as in "3 days ago", or None."""
    before, word, after = tokens[place - 1 : place + 2]
    today = now - now % DAY
    if word in ("today", "yesterday") or (before == "this" and word in _PARTS_OF_DAY):
        start = today - DAY * (word == "yesterday")
        return Period(start, start + DAY)
    if word in _WEEKDAYS and before in ("last", "on", "this", "past"):
        start = today - DAY * ((times.to_datetime(now).weekday() - _WEEKDAYS.index(word) - 1) % 7 + 1)
        return Period(start, start + DAY)
    unit = _UNITS.get(word.removesuffix("s"))
    if unit is None:
        return None
    earlier = tokens[max(place - 2, 0)]
    count = _count(earlier if before == "of" else before)
    if count and after == "ago":
        then = now - count * unit
        return Period(then - unit // 7, then + unit // 7, unit)
    if count and earlier in ("last", "past"):
        return Period(now - count * unit, now)
    if before == "last" and earlier != "the":
        return _previous(word, now) or Period(now - 2 * unit, now)
    return Period(now - unit, now) if before in ("this", "past", "last") else None


def _previous(unit: str, now: int) -> Period | None:
    """Return the last whole week, weekend, month or year, or None for another unit."""
    date = times.to_datetime(now)
    monday = now - now % DAY - date.weekday() * DAY
    if unit in ("week", "weekend"):
        return Period(monday - (7 if unit == "week" else 2) * DAY, monday)
    if unit == "month":
        return Period(_date(date.year - (date.month == 1), date.month - 1 or 12), _date(date.year, date.month))
    return Period(_date(date.year - 1, 1), _date(date.year, 1)) if unit == "year" else None


def _calendar(tokens: list[str], place: int, latest: Callable[[], int]) -> Period | None:
    """Return the date, month or year that the token at `place` names, or None."""
    before, word = tokens[place - 1 : place + 1]
    if "-" in word:
        start = times.from_datetime(datetime.fromisoformat(word))
        return Period(start, start + DAY)
    if _is_year(word) and before in ("in", "during"):
        return Period(_date(int(word), 1), _date(int(word) + 1, 1))
    month = _MONTH_NUMBERS.get(word)
    if month is None:
        return None
    day = _day(tokens[place + 1]) or _day(tokens[max(place - 2, 0)] if before == "of" else before)
    year = next((int(token) for token in tokens[place + 1 : place + 3] if _is_year(token)), None)
    if not (day or year or before in _BEFORE_MONTH):
        return None
    if year is None:
        newest = times.to_datetime(latest())
        year = newest.year - (month > newest.month)
    if day:
        return Period(_date(year, month, day), _date(year, month, day) + DAY)
    return Period(_date(year, month), _date(year + month // 12, month % 12 + 1))


def _is_year(token: str) -> bool:
    return len(token) == 4 and token.isdecimal() and token[:2] in ("19", "20")


def _day(token: str) -> int | None:
    digits = token.rstrip("stndrh")
    return int(digits) if digits.isdecimal() and len(digits) <= 2 and 1 <= int(digits) <= 31 else None


def _date(year: int, month: int, day: int = 1) -> int:
    return times.from_datetime(datetime(year, month, day))
