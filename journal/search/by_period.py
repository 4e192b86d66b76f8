"""Answers a question that names a time and no topic, such as "what did we do yesterday?", with that time's work."""

import re
from itertools import islice

from journal.context import Context
from journal.records import listing, model
from journal.records.filters import Filter
from journal.records.model import Record
from journal.search.engine import Found, Hit, period_in
from journal.text import english, passages, periods

# Words for work in general, which ask about no topic.
_GENERAL = frozenset(
    """work worked working happen happened happening change changed changes accomplish accomplished achieve achieved
    get got go went going make made progress activity recap summary summarize summarise show tell list remind
    everything anything things stuff agent agents whats weve ive please far""".split()
)
# The types of event that say most about a day, in that order. Routine notes and errors come after all else.
_TYPES = ("checkpoint", "milestone", "decision", "failure", "commit", "exchange")
_MAX_EXCHANGES = 500


def work_in(ctx: Context, text: str, filter_: Filter, limit: int, *, history: bool = False) -> Found | None:
    """Return the records of the period that the text asks about, or None if it asks for anything else.

    A time with no question around it may be a text to look for, as a date is.
    """
    said = re.findall(r"[\w-]+", re.sub("['\u2019]", "", text.lower()))
    others = [word for word in said if not periods.is_of_time(word)]
    if not others or '"' in text or not (english.STOP_WORDS | _GENERAL).issuperset(others):
        return None
    if (period := period_in(ctx, text, filter_)) is None:
        return None
    start = period.start - period.uncertainty // 2
    end = ctx.clock.now() if "since" in said else period.end + period.uncertainty // 2 - 1
    then = filter_.where("at BETWEEN ? AND ?", start, end)
    if not history:
        then = then.where(f"coalesce(status, '') NOT IN {model.RETIRED}")
    sorts = _sorts(ctx, then, limit)
    # Each sort gives its best before any gives a second, so that thirty checkpoints don't hide the one decision.
    records = [same[rank] for rank in range(limit) for same in sorts if rank < len(same)]
    if "event" in (then.kinds or model.KINDS) and not then.types:
        records += listing.page(ctx, then._replace(kinds=("event",), without_types=_TYPES, bulk=False), limit)
    return Found([Hit(record, 1.0, 1.0, 0, passages.SIZE) for record in records[:limit]], {}, {})


def _sorts(ctx: Context, then: Filter, limit: int) -> list[list[Record]]:
    """Return the period's records by type of event and then by kind, each best first."""
    kinds, sorts = then.kinds or model.KINDS, []
    for name in (then.types or _TYPES) if "event" in kinds else ():
        found = listing.every(ctx, then._replace(kinds=("event",), types=(name,)))
        is_talk = name == "exchange"
        sorts.append(_by_conversation(list(islice(found, _MAX_EXCHANGES))) if is_talk else list(islice(found, limit)))
    others = (then._replace(kinds=(kind,), bulk=False) for kind in kinds if kind != "event")
    return sorts + [listing.page(ctx, of_kind, limit) for of_kind in others]


def _by_conversation(exchanges: list[Record]) -> list[Record]:
    """Return the exchanges that edited most first, with one of each conversation before any other."""
    ranked = sorted(exchanges, key=lambda one: -len(one.files))
    best = {str(one.details.get("conversation")): one.id for one in reversed(ranked)}.values()
    return sorted(ranked, key=lambda one: one.id not in best)
