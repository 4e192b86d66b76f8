"""Records and lists for a person to look over: each record with how it stands now, each list with its full count.

The caller says how many records it has room for, and holds one read transaction, so that counts and lists agree.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.operations import proposals, reading, review
from journal.operations.reading import View
from journal.records import bodies, listing, masking, rules, standing, supersede, todos
from journal.records.filters import Filter
from journal.records.model import RETIRED, Kind, Record
from journal.records.standing import Standing
from journal.text.words import Excerpt, both_ends, shorten

# The states of a todo, as `journal todo --status` takes them. The open ones overlap.
OPEN_STATES = ("in_progress", "ready", "blocked", "deferred")
CLOSED_STATES = todos.CLOSED
_TEXT = 2000
_TODO_TEXT = 600
_WHOLE = 200_000
_STEPS = 10  # of a chain of replacements, on either side of a record
_TITLE = 500
_ENDING = 200
_NEXT_STEPS = 1500
_UNLIMITED = 1 << 62
# "Next:" anywhere, such a label at the start of a line or a clause, or a Markdown heading.
_NEXT = re.compile(
    r"(?im)(?:^[ \t*-]*|(?<=[.,;!?]) +\**)(?:next(?: steps?| up)?|still to do|remaining)\**:"
    r"|(?-i:\bNext:)|^#+ next(?: steps?)?\b"
)


class Entry(NamedTuple):
    """A record and how it stands. The record keeps only the start of its text, so that many take little memory."""

    record: Record
    text: Excerpt
    facts: Standing
    successor: Record | None  # what stands in its place now
    next_steps: str  # of a checkpoint
    guarded: Sequence[str] = ()
    requires: Sequence[str] = ()
    origin: str = ""  # who set a rule
    quotes: Sequence[proposals.Quote] = ()  # that a rule rests on
    prospect: str = ""  # what a proposal would do
    waiters: Sequence[Record] = ()  # the open todos that wait for it
    history: Sequence[Record] = ()  # its chain of replacements from the oldest, if it is in one

    @property
    def stale(self) -> str:
        """Why it is stale, if it is."""
        return review.why_stale(*self.facts.stale)


class Listing(NamedTuple):
    """The first entries of a list, how many it has in all, and the command that shows them all."""

    entries: list[Entry]
    total: int
    command: str


def listed(
    ctx: Context, view: View, limit: int, kind: Kind, event_type: str | None = None, status: str | None = None
) -> Listing:
    """Return what `journal list` counts, with those first that it would be worst to miss.

    Lessons that fail more than they work lead, then stale ones, and then the most trusted.
    Closed todos come by when they changed.
    """
    filter_ = view.narrow(reading.list_filter(ctx, reading.Selection([kind], status, event_type)))
    if kind == "lesson" and limit:
        ranked = sorted(listing.to_sift(ctx, filter_), key=lambda lesson: _rank_of_lesson(_standing(ctx, lesson)))
        entries = [describe(ctx, masking.shown(ctx, lesson)) for lesson in ranked[:limit]]
    else:
        page = listing.last_changed if kind == "todo" and status in CLOSED_STATES else listing.page
        entries = [describe(ctx, record) for record in page(ctx, filter_, limit)]
    return Listing(entries, total(ctx, filter_), view.list_command(kind, event_type, status))


def proposed(ctx: Context) -> list[Entry]:
    """Return the proposals that wait."""
    return [
        describe(ctx, reading.get(ctx, one.ref), is_whole=True)._replace(prospect=one.summary)
        for one in proposals.described(ctx)
    ]


def total(ctx: Context, filter_: Filter) -> int:
    """Return exactly how many records match."""
    return listing.count(ctx, filter_, _UNLIMITED)[0]


def describe(ctx: Context, record: Record, *, is_whole: bool = False) -> Entry:
    """Return the record with all that says how far to rely on it."""
    facts = _standing(ctx, record)
    facts = facts._replace(blockers=list(map(_brief, facts.blockers)))
    successor = supersede.latest(ctx, record) if record.status == "superseded" else None
    next_steps = _next_steps(bodies.read(ctx, record)) if record.type == "checkpoint" else ""
    text = _text(ctx, record, _WHOLE if is_whole else _TODO_TEXT if record.kind == "todo" else _TEXT)
    entry = Entry(_brief(record), text, facts, successor and _brief(successor), next_steps)
    if record.kind == "todo":
        return entry._replace(waiters=list(map(_brief, todos.open_waiters(ctx, record))))
    if record.kind in ("rule", "lesson", "event") and len(chain := supersede.chain(ctx, record, _STEPS)) > 1:
        entry = entry._replace(history=list(map(_brief, chain)))
    if record.kind == "rule":
        return entry._replace(
            guarded=rules.guarded(record),
            requires=record.rule_details.get("requires", ()),
            origin=rules.who_set(record),
            quotes=list(proposals.quotes_of(ctx, record)),
        )
    return entry


def _standing(ctx: Context, record: Record) -> Standing:
    return standing.of(ctx, record, check_files=record.status not in RETIRED)


def _text(ctx: Context, record: Record, size: int) -> Excerpt:
    if record.body is None:
        return both_ends(record.text, size)
    start = bodies.read_or_empty(ctx, record, 0, size)
    return Excerpt(start, max(record.size - size, 0) if start else record.size)


def _brief(record: Record) -> Record:
    details = {key: value for key, value in record.details.items() if key in ("files", "shared_file", "commit", "body")}
    title = record.title if len(record.title) <= _TITLE else shorten(record.title, _TITLE)
    return record._replace(text=shorten(record.text, _TITLE), title=title, details=details)


def _next_steps(checkpoint: str) -> str:
    """Return the checkpoint from where it says what comes next, or its ending if it does not say."""
    found = _NEXT.search(checkpoint)
    if found is None:
        return "… " + end if (end := both_ends(checkpoint, 2 * _ENDING).end) else ""
    return str(both_ends(checkpoint[found.start() :].strip(), _NEXT_STEPS))


def _rank_of_lesson(lesson: Standing) -> tuple[float, ...]:
    found = lesson.evidence
    lead = found.failures - found.successes
    return lesson.label != "low", -max(lead, 0), not any(lesson.stale), -found.score, lead
