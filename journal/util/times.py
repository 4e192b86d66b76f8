"""Times are whole microseconds since 1970, in UTC."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from journal.errors import InvalidArgument, short_repr

MILLISECOND = 1000
SECOND = 1000 * MILLISECOND
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# How far ahead a time may be before it counts as being in the future.
CLOCK_SLACK = MINUTE

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_EARLIEST, _LATEST = ((end.replace(tzinfo=UTC) - _EPOCH) // _TICK for end in (datetime.min, datetime.max))
_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}
_DURATION = r"([0-9]{1,4}) ?(mo|[smhdwy])"


class Clock:
    """Gives rising times, so that one process's writes keep their order, unless the system's clock is set back."""

    def __init__(self, fixed: int | None = None) -> None:
        self.fixed = fixed is not None
        self._last = fixed - 1 if fixed is not None else 0

    def now(self) -> int:
        """Return the time. A fixed clock advances by one microsecond a call."""
        wall = self._last if self.fixed else time.time_ns() // 1000
        # Holding on to a time that was wrong would make every claim look lapsed.
        self._last = self._last + 1 if 0 <= self._last - wall < SECOND else wall
        return self._last


def from_datetime(moment: datetime) -> int:
    """Return the datetime in microseconds. One with no zone is taken as UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) - _EPOCH) // _TICK


def to_datetime(at: int) -> datetime:
    """Return the time as a datetime in UTC."""
    return _EPOCH + at * _TICK


def parse(text: str, what: str) -> int:
    """Parse an ISO 8601 date or time, in UTC unless it names a zone. `what` names the argument in an error."""
    try:
        return from_datetime(datetime.fromisoformat(text.strip().upper()))
    except (ValueError, OverflowError):
        raise InvalidArgument(
            f"'{what}' must be an ISO 8601 time such as 2026-01-05T09:00:00Z, not {short_repr(text)}"
        ) from None


def parse_bound(text: str, what: str, now: int, *, end: bool = False) -> int:
    """Parse one end of a range: a time, or an age such as 3d. A day that ends a range is included whole.

    A date is UTC's, and "today" and "yesterday" are the local days.
    """
    text = text.strip()
    if text.lower() in ("today", "yesterday"):
        day = -1 if text.lower() == "yesterday" else 0
        return start_of_day(now, day + 1) - 1 if end else start_of_day(now, day)
    if age := re.fullmatch(rf"{_DURATION}(?: ago)?", text):
        return _in_calendar(now - int(age[1]) * _UNITS[age[2]])
    try:
        at = parse(text, what)
    except InvalidArgument:
        raise InvalidArgument(
            f"'{what}' must be a date such as 2026-01-05, today, yesterday, an ISO 8601 time, "
            f"or an age such as 90m, 12h, 3d or 2w, not {short_repr(text)}"
        ) from None
    return at + DAY - 1 if end and len(text) <= len("2026-01-05") else at


def to_wall(at: int) -> int:
    """Return what the local clock reads at a time, counted as if it were UTC's."""
    return _in_calendar(at + time.localtime(at // SECOND).tm_gmtoff * SECOND)


def from_wall(wall: int) -> int:
    """Return the time at which the local clock has this reading."""
    return from_datetime(to_datetime(wall).replace(tzinfo=None).astimezone())


def start_of_day(at: int, days_later: int = 0) -> int:
    """Return the local midnight that starts this time's day, or a day so many after it."""
    return from_wall((to_wall(at) // DAY + days_later) * DAY)


def local_date(text: str, *, end: bool = False) -> str:
    """Return a date as the time at which it starts or ends here. Any other text stays as it is."""
    try:
        midnight = from_datetime(datetime.combine(date.fromisoformat(text.strip()), datetime.min.time()))
        return to_datetime(from_wall(midnight + end * DAY) - end).isoformat()
    except (ValueError, OverflowError, OSError):
        return text


def parse_future(text: str, what: str, now: int) -> int:
    """Parse a time, or a delay from now such as 3d."""
    if delay := re.fullmatch(rf"(?:in )?{_DURATION}", text.strip()):
        return _in_calendar(now + int(delay[1]) * _UNITS[delay[2]])
    try:
        return parse(text, what)
    except InvalidArgument as error:
        raise InvalidArgument(f"{error}; a delay such as 12h, 3d or 2w works too") from None


def iso(at: int, *, always_milliseconds: bool = False) -> str:
    """Return the time in ISO 8601 with a Z, and with milliseconds if it has any."""
    precise = always_milliseconds or at % SECOND >= MILLISECOND
    return to_datetime(at).isoformat(timespec="milliseconds" if precise else "seconds")[:-6] + "Z"


def age(at: int, now: int) -> str:
    """Return how long ago a time was, in the largest unit that still says something: "now", "5m ago", "3d ago"."""
    elapsed = now - at
    for unit, minimum in (("y", 2), ("mo", 2), ("d", 1), ("h", 1), ("m", 1)):
        if abs(elapsed) >= minimum * _UNITS[unit]:
            count = abs(elapsed) // _UNITS[unit]
            return f"{count}{unit} ago" if elapsed > 0 else f"in {count}{unit}"
    return "now"


def _in_calendar(at: int) -> int:
    """Return the nearest time that a datetime can hold."""
    return max(_EARLIEST, min(at, _LATEST))
