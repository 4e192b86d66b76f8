"""What to tell the model when it first reads or changes a file."""

import os

from journal.context import Context
from journal.records import evidence, outcomes, rules
from journal.records.about_files import Subject
from journal.records.model import Record
from journal.reminders import wording
from journal.reminders.wording import mark as mark
from journal.team import shared
from journal.text.display import quote_for_prompt
from journal.util.refs import fingerprint

_MOST = 3
_PATHS_WIDTH = 200


def reminder(ctx: Context, paths: list[str], shown: list[str]) -> wording.Reminder | None:
    """Return what to say about the files, if anything.

    A record comes once for a file even if the digest had it: this is when it counts.
    """
    found: dict[str, Record] = {}
    named = []
    for path in filter(ctx.checkout.contains, paths):
        subject = Subject(ctx, os.path.relpath(path, ctx.checkout.root).replace(os.sep, "/"))
        if mark(fingerprint(subject.path)) in shown or len(found) == _MOST:
            continue
        guards = subject.guards(shared.standing_rules(ctx))
        about = [record for record in guards + subject.notes() if not _has_mostly_failed(ctx, record)]
        if new := [record for record in about if mark(record.ref) not in shown and record.ref not in found]:
            found |= {record.ref: record for record in new[: _MOST - len(found)]}
            named.append(subject.path)
    if not found:
        return None
    outcomes.note_shown(ctx, found.values())
    items = [
        wording.Item(record, record.text, rules.who_set(record) if record.kind == "rule" else "")
        for record in found.values()
    ]
    files = quote_for_prompt(", ".join(named), _PATHS_WIDTH, keep_end=True)
    marks = [*(mark(fingerprint(path)) for path in named), *found, *map(mark, found)]
    return wording.Reminder(wording.listed(ctx, files, items), marks)


def _has_mostly_failed(ctx: Context, record: Record) -> bool:
    return record.kind == "lesson" and evidence.label(ctx.db, record) == "low"
