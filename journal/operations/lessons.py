"""Learns lessons, and credits them with outcomes."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.capture import waiting
from journal.context import Context
from journal.operations.redaction import Written, redacting
from journal.records import boundaries, citations, lessons, lookup, outcomes, sessions, store, supersede
from journal.records.model import Record, Scope, with_details
from journal.records.trust import Result
from journal.team import shared


class Learned(NamedTuple):
    record: Record
    existing: bool  # the same lesson was there already
    similar: list[tuple[Record, str]]  # other lessons, each with its relation to this one
    changed_files: Sequence[str]  # of shared lessons
    redacted: int = 0


@redacting
def learn(
    ctx: Context,
    text: str,
    when: str,
    *,
    scope: Scope | None = None,
    tags: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    replaces: str | None = None,
) -> Learned:
    """Add a lesson, or reaffirm the one that says the same, and supersede the one that it `replaces`.

    With no `scope`, a replacement shows where the replaced one did.
    """
    from journal.search import similar  # an outcome should not pay for loading search

    with ctx.db.read():  # comparing long lessons is slow, so it is done without the lock
        related = similar.to_lesson(ctx, text, when)
    with shared.writing(ctx) as changed:
        replaced = lookup.resolve(ctx, replaces, "lesson") if replaces else None
        ctx = ctx if scope else supersede.context_of(ctx, replaced)
        existing = similar.same_lesson(ctx, text, when)
        if existing:
            lesson = lessons.reaffirm(ctx, existing, scope=scope, tags=tags, files=files, replaced=replaced)
        else:
            session = sessions.current_name(ctx)
            lesson = lessons.add(
                ctx, text, when, scope=scope, tags=tags, files=files, session=session, replaced=replaced
            )
        if replaced and replaced.successor != lesson.ref:
            supersede.refuse_if_replaced(ctx, replaced)
            supersede.supersede(ctx, replaced, lesson)
    others = [pair for pair in related if pair[0].id not in (lesson.id, replaced and replaced.id)]
    return Learned(lesson, existing is not None, others[: similar.MAX_SIMILAR], changed)


@redacting
def touch_up(ctx: Context, *, ref: str, text: str, when: str, files: Sequence[str]) -> Written:
    """Change a lesson's files, or its words in no more than `lessons.is_same` allows. It keeps its trust."""
    with shared.writing(ctx):
        lesson = lookup.resolve(ctx, ref, "lesson")
        cited: dict[str, object] = {}
        if list(files) != list(lesson.files):
            cited = {**citations.NOTHING_CITED, **citations.cite(ctx, files, f"{text}\n{when}")}
        return Written(store.revise(ctx, lesson, text=text, title=when, details=with_details(lesson, **cited)))


def record_outcome(ctx: Context, result: Result, refs: Sequence[str] = ()) -> list[Record]:
    """Credit an outcome to the lessons named, or else to those shown since the last outcome, and return them."""
    with ctx.db.write():
        waiting.take_all(ctx)
        named = {lesson.id: lesson for lesson in (lookup.resolve(ctx, ref, "lesson") for ref in refs)}
        shown = [lesson for lesson in outcomes.take_shown(ctx) if boundaries.is_within(ctx, lesson)]
        judged = list(named.values()) or shown
        outcomes.record(ctx, result, judged)
    return judged
