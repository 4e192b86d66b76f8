"""What to tell the model when a command fails: what fixed that error before, and what was written about it."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from journal.capture import failures
from journal.capture.failures import Failure
from journal.context import Context
from journal.records import lessons, lookup, supersede
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.reminders import wording
from journal.reminders.relevance import Topic
from journal.reminders.wording import Item, Reminder

_DIAGNOSTIC_WIDTH = 100
# A path that only says where an error is: before a line or a test, after a runner's verdict, or as an aside.
_PLACE = r"""(?m)[^\s'"(]+\.\w+(?=:\d|::|\(\d|", line)|^(?:ERROR|FAIL|FAILED) +\S+\.\w+|\(\S*/\S+\.\w+\)"""


class ErrorReminder(NamedTuple):
    """A reminder, with what is needed to judge it later: the error's key, and the refs that it gave."""

    reminder: Reminder
    error: str
    refs: list[str]


def reminder(ctx: Context, failure: Failure, shown: list[str]) -> ErrorReminder | None:
    """Return what to say, if anything. A record comes even if the digest had it."""
    found: dict[str, Item] = {}
    for item in chain(_fix(ctx, failure), _written(ctx, failure)):
        found.setdefault(item.record.ref, item)
    if not found:
        return None
    from journal.reminders.files import mark

    # What a file has brought does not come again, but for a lesson, which is judged by the error that it is given for.
    once = {ref: f"error:{ref}" if item.record.kind == "lesson" else mark(ref) for ref, item in found.items()}
    refs = [ref for ref in list(found)[: wording.MAX_ITEMS] if once[ref] not in shown]
    if not refs:
        return None
    text = wording.listed(ctx, "that error", [found[ref] for ref in refs])
    marks = dict.fromkeys(key for ref in refs for key in (ref, mark(ref), once[ref]))
    return ErrorReminder(Reminder(text, list(marks)), failure.names[0], refs)


def _fix(ctx: Context, failure: Failure) -> Iterator[Item]:
    """Yield the first known fix for a line of the diagnostic, and the records that explain it."""
    for line, error in zip(failure.lines, failures.known(ctx, failure), strict=False):
        if error is None or error.fix is None or not error.fix.is_advice or failure.job in error.fix.commands:
            continue
        noted = filter(None, (lookup.by_ref(ctx, ref) for ref in error.fix.notes))
        notes = [note for note in (supersede.latest(ctx, record) for record in noted) if note and not note.forgotten]
        fix = error.fix._replace(notes=tuple(note.ref for note in notes))
        if fix.is_advice:
            text = f"`{error.job.text}` failed this way before: {line[:_DIAGNOSTIC_WIDTH].rstrip('.:')}. {fix.sentence}"
            yield Item(error.record, text, f"automatic; worked {fix.helped + 1} times" if fix.helped else "automatic")
            yield from (Item(note, note.text) for note in notes)
            return


def _written(ctx: Context, failure: Failure) -> Iterator[Item]:
    error = "\n".join(failure.lines)
    types = ("decision", "failure", "error", "note")
    filter_ = lessons.unasked(ctx, Filter(homes(ctx), ("lesson", "event"), types=types))
    # What was written about a file need not bear on an error in it.
    for hit in Topic(ctx, re.sub(_PLACE, "", error)).written(filter_):
        if not _is_about_another_case(hit.record, error):
            yield Item(hit.record, hit.record.text)


def _is_about_another_case(record: Record, error: str) -> bool:
    """Whether it quotes the same message with another subject: No module named 'yaml', when the error has 'redis'."""
    text = f"{record.title[:1000]} {record.text[:2000]}"
    subjects = re.findall(r"(\w+:? ['\"`])([^'\"`]+)['\"`]", error)
    return any(lead in text and subject not in text for lead, subject in subjects)
