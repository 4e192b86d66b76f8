"""Draws events per day, as stacked bars."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from journal.report.markup import Html, tag
from journal.report.parts import KEY_EVENTS, local_time
from journal.text.display import counted

_MIN_DAYS = 14
_MAX_DAYS = 90


def chart(activity: Iterable[tuple[int, str, int]], now: int) -> Html | None:
    """Return the chart of the last days that have events, given rows of (time, type, count)."""
    days: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for at, event_type, number in activity:
        days[local_time(at).date()][event_type] += number
    if not days:
        return None
    today = local_time(now).date()
    # One event with a wrong date in the future must not push all the others out.
    last = max((day for day in days if day <= today), default=max(days))
    span = min(max((last - min(days)).days + 1, _MIN_DAYS), _MAX_DAYS, last.toordinal())
    shown = {day: days.get(day, Counter()) for day in (last - timedelta(back) for back in reversed(range(span)))}
    peak = max(types.total() for types in shown.values())
    outside = sum(types.total() for day, types in days.items() if day not in shown)
    present = {name for types in shown.values() for name in types}
    legend = [tag(f"span.key.{name}", f"{noun}s") for name, noun in KEY_EVENTS.items() if name in present]
    legend.append(tag("span.key.other", "exchanges and other events"))
    figure = tag(
        "figure.card",
        tag("div.bars", [_bar(day, types, peak) for day, types in shown.items()]),
        tag(
            "p.axis",
            tag("span", _date_label(min(shown))),
            tag("span", f"busiest day: {peak:,}"),
            tag("span", _date_label(last)),
        ),
        tag("figcaption", legend),
        tag("p.omitted", f"{counted(outside, 'event')} of other days left out of the chart.") if outside else None,
    )
    return tag("section.activity", tag("h2", "Activity per day"), figure)


def _bar(day: date, types: Counter[str], peak: int) -> Html:
    if not types:
        return tag("div.day")
    parts = {name: types[name] for name in KEY_EVENTS}
    described = ", ".join(
        [counted(types.total(), "event"), *(counted(n, KEY_EVENTS[name]) for name, n in parts.items() if n)]
    )
    parts["other"] = types.total() - sum(parts.values())
    stack = [tag(f"span.{name}", style=f"flex:{number}") for name, number in parts.items() if number]
    label = f"{day.isoformat()}: {described}"
    bar = tag("div.bar", stack, style=f"height:{types.total() / peak:.1%}")
    return tag("div.day", bar, role="img", aria_label=label, title=label)


def _date_label(day: date) -> str:
    return f"{day:%b} {day.day}, {day.year}"
