"""Lessons: advice, when it applies, and its life from active to archived or superseded."""

from collections.abc import Mapping, Sequence
from typing import Any

from journal import limits
from journal.context import Context
from journal.errors import InvalidArgument
from journal.records import citations, evidence, listing, lookup, model, store, supersede, trust
from journal.records.details import LessonDetails
from journal.records.filters import Filter
from journal.records.model import Record


def _detect_scope(text: str, when: str, files: Sequence[str] | None = None) -> str:
    from journal.text.code_references import is_grounded  # hooks load this module, and learn nothing

    return "project" if files or is_grounded(text) or is_grounded(when) else "global"


def _declared_scope(lesson: Record | None) -> str | None:
    """Return the lesson's scope, unless it is global only by detection."""
    return lesson.scope if lesson and (lesson.scope == "project" or "declared_global" in lesson.details) else None


def add(
    ctx: Context,
    text: str,
    when: str,
    *,
    scope: str | None = None,
    tags: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    session: str | None = None,
    details: Mapping[str, Any] = model.NO_DETAILS,
    replaced: Record | None = None,
) -> Record:
    """Store a new lesson.

    With no `scope`, it has that of the lesson `replaced`, or else is the project's if it cites code, and otherwise
    global.
    """
    scope = scope or _declared_scope(replaced)
    home = model.home_of(ctx.project, scope or (replaced.scope if replaced else _detect_scope(text, when, files)))
    details = {**details, **citations.cite(ctx, files or (), f"{text}\n{when}")}
    if scope == "global":
        details = {**details, "declared_global": True}
    draft = Record("lesson", ctx.project, home, text, when, status="active", session=session, details=details)
    return store.create(ctx, draft._replace(tags=store.clean_tags(tags), author=ctx.user_name))


def unasked(ctx: Context, filter_: Filter) -> Filter:
    """Narrow a filter to what may come here unasked, in a digest or a reminder. Records of other kinds pass.

    Another project's lesson may only if it was declared global or has the label "high".
    """
    high = "coalesce((SELECT high FROM projects WHERE projects.id = records.project), ?)"
    return filter_.where(
        "kind <> 'lesson' OR project = ? OR json_extract(details, '$.declared_global') "
        f"OR (score > ? AND score >= {high}) OR (score >= ? AND json_extract(details, '$.set_label') = 'high')",
        *(ctx.project, trust.NEUTRAL_SCORE, trust.Thresholds().high, trust.NEUTRAL_SCORE),
    )


def known_id(ctx: Context, lesson: Record) -> str:
    """Return the id that it had where it was imported from, unless another record has that; else its ref."""
    source_id = lesson.lesson_details.get("source_id")
    return str(source_id) if source_id and source_id in store.aliases_of(ctx, lesson) else lesson.ref


def successor_id(ctx: Context, lesson: Record) -> str | None:
    """Return the `known_id` of the lesson that replaced this one, if any did."""
    successor = lookup.by_ref(ctx, lesson.successor) if lesson.successor else None
    return known_id(ctx, successor) if successor else lesson.successor


def is_same(lesson: Record, text: str, when: str) -> bool:
    """True if the lesson has this advice and condition, but for case, spacing or a final full stop."""
    return (evidence.wording(lesson.text), evidence.wording(lesson.title)) == (
        evidence.wording(text),
        evidence.wording(when),
    )


def reaffirm(
    ctx: Context,
    lesson: Record,
    *,
    scope: str | None,
    tags: Sequence[str] | None,
    files: Sequence[str] | None,
    replaced: Record | None = None,
) -> Record:
    """Note that a lesson was learned again: it takes any new tags and files, and is no longer stale.

    Learning it again in another project declares it global. In the place of a global lesson, `replaced`, it is global.
    """
    if lesson.project != ctx.project:
        if (scope or _declared_scope(replaced)) == "project":
            return lesson
        return store.revise(ctx, lesson, details=model.with_details(lesson, declared_global=True))
    if scope is None and replaced and replaced.scope == "global":
        scope, reach = _declared_scope(replaced), "global"
    else:
        reach = scope or lesson.scope
    declared = {"declared_global": scope == "global" or None} if scope else {}
    cited = citations.cite(ctx, [*lesson.files, *(files or ())], f"{lesson.text}\n{lesson.title}")
    return store.revise(
        ctx,
        lesson,
        home=model.home_of(lesson.project, reach),
        tags=store.clean_tags([*lesson.tags, *(tags or ())]),
        details=model.with_details(lesson, **{**citations.NOTHING_CITED, **cited, **declared}),
    )


def change(
    ctx: Context,
    lesson: Record,
    *,
    text: str | None = None,
    when: str | None = None,
    tags: Sequence[str] | None = None,
    score: float | None = None,
    status: model.LessonStatus | None = None,
    successor: Record | None = None,
) -> Record:
    """Change the fields that are given. New advice keeps neither the old one's outcomes nor its set score."""
    fields: dict[str, Any] = {"text": text, "title": when, "status": status}
    if tags is not None:
        fields["tags"] = store.clean_tags(tags)
    if score is not None or (text is not None and evidence.wording(text) != evidence.wording(lesson.text)):
        fields["details"] = model.with_details(lesson, set_score=score, set_label=None)
    if successor is not None:
        supersede.check_no_loop(ctx, lesson, successor)
        fields.update(successor=successor.ref, status=status or "superseded")
    return store.revise(ctx, lesson, **{field: value for field, value in fields.items() if value is not None})


def invalidate(ctx: Context, old: Record, new: Record, reason: str) -> None:
    """Supersede a lesson with one that exists, whose details["evidence"] then names it."""
    supersede.supersede(ctx, old, new, reason)
    entry = f"invalidated:{known_id(ctx, old)}:{reason}"
    store.revise(ctx, new, details=model.with_details(new, evidence=[*new.lesson_details.get("evidence", ()), entry]))


def merge(ctx: Context, sources: Sequence[Record], text: str, when: str) -> Record:
    """Store one new lesson in place of several. It has as many of their tags as fit, and earns its own trust."""
    if len({source.id for source in sources}) < max(len(sources), 2):
        raise InvalidArgument("a merge takes two or more lessons, each once")
    tags = store.clean_tags(tag for source in sources for tag in source.tags)
    details: LessonDetails = {"merged_from": [source.ref for source in sources]}
    if cited := [entry for source in sources for entry in source.lesson_details.get("evidence", ())]:
        details["evidence"] = cited
    if all(source.lesson_details.get("declared_global") for source in sources):
        details["declared_global"] = True
    files = [path for source in sources for path in source.files]
    merged = add(ctx, text, when, tags=tags[: limits.TAGS], files=files, details=details)
    for source in sources:
        supersede.supersede(ctx, source, merged, "merged")
    return merged


def of_project(ctx: Context) -> Filter:
    """Return a filter for the lessons that were learned in the current project, global ones too."""
    return Filter((ctx.project, model.EVERYWHERE), ("lesson",), project=ctx.project)


def quartiles(ctx: Context) -> trust.Thresholds:
    """Return the quartiles of the scores of the project's active lessons that have enough outcomes or a score set
    directly.
    """
    return trust.quartiles(_evidenced_scores(ctx))


def _evidenced_scores(ctx: Context) -> list[float]:
    known = (
        evidence.of(ctx.db, lesson) for lesson in listing.every(ctx, of_project(ctx)._replace(statuses=("active",)))
    )
    return [found.score for found in known if found.can_be_labelled]


def tune(ctx: Context, high: float | None = None, low: float | None = None) -> trust.Thresholds:
    """Store the project's thresholds.

    One that is not given is its quartile. If neither is given and the scores are too few or too alike to tell high from
    low, they stay as they are.
    """
    scores = _evidenced_scores(ctx)
    found = trust.quartiles(scores)
    if high is None and low is None and (not scores or found.low >= found.high):
        return evidence.thresholds(ctx.db, ctx.project)
    tuned = trust.Thresholds(found.high if high is None else high, found.low if low is None else low)
    evidence.set_thresholds(ctx.db, ctx.project, tuned, ctx.clock.now())
    return tuned
