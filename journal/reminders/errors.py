"""What to tell the model when a command fails: what fixed that error or what was concluded, and what was written."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from journal.context import Context
from journal.conversations import fixes, store, tables
from journal.conversations.model import Step
from journal.records import listing, lookup, reminders
from journal.records.filters import Filter, homes
from journal.records.model import Record
from journal.reminders import wording
from journal.reminders.wording import Item, Reminder, mark

_DIAGNOSTIC_WIDTH = 100
# A path that only says where an error is: before a line or a test, after a runner's verdict, or as an aside.
_PLACE = r"""(?m)[^\s'"(]+\.\w+(?=:\d|::|\(\d|", line)|^(?:ERROR|FAIL|FAILED) +\S+\.\w+|\(\S*/\S+\.\w+\)"""


class ErrorReminder(NamedTuple):
    """A reminder, with what is needed to judge it later: the error's key, and the refs that it gave."""

    reminder: Reminder
    error: str
    refs: list[str]


def reminder(ctx: Context, job: str, error: str, conversation: str, shown: list[str]) -> ErrorReminder | None:
    """Return what to say about a job that failed with these lines. A record comes even if the digest had it."""
    key, found = tables.error_key(error.splitlines(), job), dict[str, Item]()
    for item in chain(_fix(ctx, key, job, error), _written(ctx, error)):
        found.setdefault(item.record.ref, item)
    if not found and (said := fixes.conclusion(ctx, key, error, conversation)):
        found[said.turn.ref] = Item(said.turn, said.text, "what the agent concluded when it last came")
    if not found:
        return None
    # What a file has brought does not come again, but for a lesson, which is judged by the error that it is given for.
    once = {ref: f"error:{ref}" if item.record.kind == "lesson" else mark(ref) for ref, item in found.items()}
    once |= {ref: f"error:{key}" for ref, item in found.items() if item.record.automatic}
    refs = [ref for ref in list(found)[: wording.MAX_ITEMS] if once[ref] not in shown]
    if not refs:
        return None
    text = wording.listed(ctx, "that error", [found[ref] for ref in refs])
    marks = dict.fromkeys(each for ref in refs for each in (ref, mark(ref), once[ref]))
    return ErrorReminder(Reminder(text, list(marks)), key, refs)


def judge(ctx: Context, reminded: list[tuple[str, int]], step: Step, steps: list[Step]) -> None:
    """Settle the reminders, each an error's key and a time, by a later run, and judge the lessons that they gave.

    They have helped if the command passes, and failed if it fails in the same way after something was changed.
    """
    from journal.records import evidence

    again = tables.error_key(step.error.splitlines(), step.job) if step.passed is False else None
    for error, at in reminded:
        has_passed = any(fixes.has_passed(step, one.command, one.folder) for one in store.failures(ctx, 1, error=error))
        was_acted_on = any(at < one.at < step.at and (one.kind == "edit" or one.passed) for one in steps)
        for ref in (
            reminders.settle(ctx, error, at, has_passed) if has_passed or (error == again and was_acted_on) else ()
        ):
            lesson = lookup.by_ref(ctx, ref)
            if lesson and lesson.kind == "lesson" and lesson.status == "active" and not lesson.forgotten:
                evidence.add(ctx.db, lesson, ctx.ids.new(), "success" if has_passed else "failure", step.at)


def _fix(ctx: Context, key: str, job: str, error: str) -> Iterator[Item]:
    """Yield the known fix for the error, and the records that explain it."""
    if (fix := fixes.find(ctx, key, error)) is None or job in fix.commands:
        return
    from journal.records import supersede

    noted = filter(None, (lookup.by_ref(ctx, ref) for ref in fix.attempt.notes))
    notes = [note for note in (supersede.latest(ctx, record) for record in noted) if note and not note.forgotten]
    if fix.commands or fix.attempt.instead:
        line = (fix.attempt.error or error).partition("\n")[0][:_DIAGNOSTIC_WIDTH].rstrip(".:")
        failed = "A command" if fix.attempt.instead else f"`{fix.attempt.job}`"
        text = f"{failed} failed this way before: {line}. {fix.sentence}"
        yield Item(fix.attempt.turn, text, f"automatic; worked {fix.times} times" if fix.times > 1 else "automatic")
    yield from (Item(note, note.text, "written while this error was being fixed") for note in notes)


def _written(ctx: Context, error: str) -> Iterator[Item]:
    filter_ = Filter(homes(ctx), ("lesson", "event"), types=("decision", "failure", "error", "note"))
    if not listing.count(ctx, filter_)[0]:
        return
    from journal.reminders.relevance import Topic

    # What was written about a file need not bear on an error in it.
    for hit in Topic(ctx, re.sub(_PLACE, "", error)).written(filter_):
        if not _is_about_another_case(hit.record, error):
            yield Item(hit.record, hit.record.text)


def _is_about_another_case(record: Record, error: str) -> bool:
    """Whether it quotes the same message with another subject: No module named 'yaml', when the error has 'redis'."""
    text = f"{record.title[:1000]} {record.text[:2000]}"
    subjects = re.findall(r"(\w+:? ['\"`])([^'\"`]+)['\"`]", error)
    return any(lead in text and subject not in text for lead, subject in subjects)
