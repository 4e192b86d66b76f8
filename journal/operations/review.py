"""Finds what needs a person's eye, with the commands that settle it, and marks a record as still right."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from journal.context import Context
from journal.errors import InvalidArgument
from journal.operations import attention, proposals, public_records, trust
from journal.operations.reading import View
from journal.records import citations, conflicts, evidence, filters, listing, lookup, masking, model, store, todos
from journal.records.filters import Filter
from journal.records.model import Record
from journal.team import shared, shared_rules
from journal.text.code_references import without_line
from journal.text.display import counted, first_few
from journal.util import times

Concern = Literal[
    "failing",
    "question",
    "unanswered",
    "plan",
    "proposal",
    "waiting_rules",
    "unshared_rule",
    "conflict",
    "contradiction",
    "stale",
    "low_lesson",
    "temporary",
    "idle_claim",
    "idle_session",
]

# In the order in which they are given: open work, then what can mislead an agent, then what is only untidy.
HEADINGS: dict[Concern, str] = {
    "failing": "Still failing",
    "question": "Questions for you",
    "unanswered": "Requests with no answer",
    "plan": "Unfinished plans",
    "proposal": "Proposed rules",
    "waiting_rules": "Shared rules that wait for you",
    "unshared_rule": "Rules of yours whose shared file is gone",
    "conflict": "Merge conflicts",
    "contradiction": "Likely contradictions",
    "stale": "Stale records",
    "low_lesson": "Lessons that keep failing",
    "temporary": "Decisions that were meant to be temporary",
    "idle_claim": "Idle claims",
    "idle_session": "Idle sessions",
}
_IDLE_AFTER = 7 * times.DAY
_TEMPORARY_FOR = 14 * times.DAY
_MAX_NAMED = 5
_TEMPORARY = re.compile(
    r"(?i)\b(?:for now|for the (?:time being|moment)|temporarily|provisional(?:ly)?|stop-?gap|interim|revisit"
    r"|until (?:we|they|upstream)|until [^.;\n]{1,60} (?:lands|ships|is (?:fixed|merged|released|ready))"
    r"|(?<!not )temporary(?! (?:file|dir|folder|table|path|variable|buffer|credential|token|redirect)))"
)


@dataclass(frozen=True, kw_only=True)
class Remedy:
    """One way to settle an item. `command` is a line for a POSIX shell."""

    purpose: str
    command: str


@dataclass(frozen=True, kw_only=True)
class ReviewItem:
    """Something that needs a person's eye. Any one of its remedies settles it."""

    concern: Concern
    records: tuple[public_records.Record, ...]
    reason: str
    remedies: tuple[Remedy, ...]
    lines: tuple[str, ...] = ()  # what is open in its record: the check, the question, the request or the plan's steps
    proposal: proposals.Proposal | None = None


class _Finding(NamedTuple):
    concern: Concern
    records: Sequence[Record]
    reason: str
    remedies: dict[str, list[str]]  # by purpose, the words after `journal`
    lines: Sequence[str] = ()
    proposal: proposals.Proposal | None = None


def review(ctx: Context, view: View) -> list[ReviewItem]:
    """Return all that needs a look in this project, in the order of HEADINGS. Only open work keeps to the period."""
    finders: tuple[Callable[[Context], Iterator[_Finding]], ...] = (
        lambda ctx: _open_work(ctx, view),
        _proposals,
        _waiting_rules,
        _unshared_rules,
        _conflicts,
        _contradictions,
        _stale,
        _low_lessons,
        _temporary,
        _idle_claims,
        _idle_sessions,
    )
    with ctx.db.read():
        return [
            ReviewItem(
                concern=found.concern,
                records=tuple(public_records.public(ctx, record) for record in found.records),
                reason=found.reason,
                remedies=tuple(
                    Remedy(purpose=purpose, command=view.command(*words)) for purpose, words in found.remedies.items()
                ),
                lines=tuple(found.lines),
                proposal=found.proposal,
            )
            for finder in finders
            for found in finder(ctx)
            if view.session in (None, *(one.name if one.kind == "session" else one.session for one in found.records))
        ]


def keep(ctx: Context, refs: Sequence[str]) -> tuple[list[Record], list[str]]:
    """Confirm records as they stand, for the files as they now are, and as not contradicting one another.

    Return them, and the shared files that changed.
    """
    if not refs:
        raise InvalidArgument("name the records to keep")
    with shared.writing(ctx) as changed:
        records = {record.ref: record for record in (lookup.resolve(ctx, ref) for ref in refs)}
        kept = [_keep(ctx, record, records.keys() - {ref}) for ref, record in records.items()]
    return kept, changed


def why_stale(changed: list[str], gone: list[str]) -> str:
    """Return the sentences that name what a record cites and is no longer as it was, or "" if there is nothing."""
    sorts = {"Gone": gone, "Changed since": changed}
    return " ".join(f"{how}: {first_few(cited, _MAX_NAMED)}." for how, cited in sorts.items() if cited)


def _keep(ctx: Context, record: Record, others: set[str]) -> Record:
    notes: dict[str, object] = {}
    if record.kind in ("lesson", "event"):
        notes = {"kept": times.iso(ctx.clock.now()), "kept_with": sorted({*_kept_with(record), *others})}
        if citations.stale(ctx, record):
            notes |= {**citations.NOTHING_CITED, **_cited_anew(ctx, record)}
    # A new version is what ends a merge conflict, so there is one even if nothing differs.
    return store.new_version(ctx, record, record._replace(details=model.with_details(record, **notes)))


def _cited_anew(ctx: Context, record: Record) -> dict[str, object]:
    """Return the record's citations as they are now, without what has gone."""
    gone, is_decision = citations.check(ctx, record).gone, record.type == "decision"
    files = [path for path in record.files if without_line(path) not in gone]
    text = f"{record.text}\n{record.title}" if is_decision or record.kind == "lesson" else None
    cited = citations.cite(ctx, files, text, is_decision=is_decision)
    return {**cited, "absent": [one for one in cited.get("absent", ()) if one not in gone]}


def _kept_with(record: Record) -> list[str]:
    refs = record.details.get("kept_with")
    return list(map(str, refs)) if isinstance(refs, list) else []


def _proposals(ctx: Context) -> Iterator[_Finding]:
    for one in proposals.described(ctx):
        remedies = {"accept it": ["rule", "accept", one.ref], "decline it for good": ["forget", one.ref]}
        yield _Finding("proposal", [lookup.resolve(ctx, one.ref)], one.summary, remedies, proposal=one)


def _waiting_rules(ctx: Context) -> Iterator[_Finding]:
    if (files := shared.waiting(ctx)) and shared_rules.choice(ctx) is None:
        reason = (
            f"This repository has {counted(len(files), 'shared rule')} that no agent is given until you accept. "
            f"Read {first_few(files, _MAX_NAMED)}."
        )
        remedies = {"follow them, and later ones": ["share", "--accept"], "leave them out": ["share", "--decline"]}
        yield _Finding("waiting_rules", [], reason, remedies)


def _unshared_rules(ctx: Context) -> Iterator[_Finding]:
    named = {problem.file for problem in shared.problems(ctx)}
    for rule in shared.every(ctx) if named else ():
        path = str(rule.shared_file)
        if path in named and not rule.forgotten and not os.path.lexists(os.path.join(ctx.checkout.root, path)):
            remedies = {"write it again": ["share", rule.ref], "it no longer holds": ["forget", rule.ref]}
            yield _Finding("unshared_rule", [rule], f"It still holds for you, but {path} is not here.", remedies)


def _open_work(ctx: Context, view: View) -> Iterator[_Finding]:
    failing, ends = attention.left_open(ctx, attention.recently(ctx) if view.since is None else view.since, view.until)
    here = ctx.checkout.worktree_id, ctx.checkout.branch()
    for one in failing:
        notes = {
            f"on {one.run.branch}": one.run.branch not in ("", here[1]),
            "in another worktree": one.run.worktree != here[0],
            one.doubt: bool(one.doubt),
        }
        reason = ", ".join([f"It failed {times.age(one.at, ctx.clock.now())}", *filter(notes.get, notes)]) + "."
        remedies = {"it no longer matters": ["review", "dismiss", one.turn.ref, f"--check={one.run.command}"]}
        yield _Finding("failing", [one.turn], reason, remedies, [one.run.command + one.where, *one.error.splitlines()])
    found: dict[Concern, list[_Finding]] = {"question": [], "unanswered": [], "plan": []}
    for last, question, is_unanswered, plan, steps, is_overtaken in ends:
        age = times.age(last.ended, ctx.clock.now())
        settled = {"it is settled": ["review", "dismiss", last.record.ref, "--keep-checks"]}
        if question:
            found["question"].append(_Finding("question", [last.record], f"Asked {age}.", settled, [question]))
        if is_unanswered:
            reason = f"It was interrupted {age}, or is still being worked on."
            found["unanswered"].append(_Finding("unanswered", [last.record], reason, settled, [last.request]))
        if plan and steps and not is_overtaken:
            remedies, lines = {"it is done or given up": ["forget", plan.ref]}, [step.text for step in steps]
            found["plan"].append(_Finding("plan", [last.record], f"Left {age}.", remedies, lines))
    yield from chain(*found.values())


def _conflicts(ctx: Context) -> Iterator[_Finding]:
    for record, rivals, fields in conflicts.open_conflicts(ctx):
        if rivals:
            remedies = {
                f"{one.ref} stands": ["forget", *(other.ref for other in rivals if other is not one)] for one in rivals
            }
            yield _Finding("conflict", rivals, f"Each replaced {record.ref}, on another machine.", remedies)
        else:
            reason = (
                f"Two machines changed its {', '.join(fields)}. The later change stands; `journal read` shows both."
            )
            yield _Finding("conflict", [record], reason, _keep_or_forget(record))


def _contradictions(ctx: Context) -> Iterator[_Finding]:
    rivals = [{one.id for one in found.replacements} for found in conflicts.double_replacements(ctx)]
    pairs = [
        (newer, older)
        for newer, older in trust.contradictions(ctx)
        if older.ref not in _kept_with(newer) and not any({newer.id, older.id} <= ids for ids in rivals)
    ]
    for group in _joined(pairs):
        newest, *others = group
        keep = ["review", "keep", *(one.ref for one in group)]
        drop = ["forget", *(older.ref for newer, older in pairs if newer.id == newest.id)]
        if len(others) == 1:
            remedies = {"the newer is right": drop, "the older is right": ["forget", newest.ref], "both hold": keep}
            yield _Finding("contradiction", group, "Both stand, and they seem to disagree.", remedies)
        else:
            remedies = {"the newest is right": drop, "the newest is wrong": ["forget", newest.ref], "all hold": keep}
            yield _Finding("contradiction", group, f"All {len(group):,} stand, and they seem to disagree.", remedies)


def _joined(pairs: Sequence[tuple[Record, Record]]) -> Iterator[list[Record]]:
    """Yield each set of records that the pairs join, newest first."""
    groups: dict[int, dict[int, Record]] = {}
    for pair in pairs:
        smaller, larger = sorted((groups.setdefault(one.id, {one.id: one}) for one in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            groups |= dict.fromkeys(smaller, larger)
    for group in {id(group): group for group in groups.values()}.values():
        yield sorted(group.values(), key=lambda one: (one.created, one.id), reverse=True)


def _stale(ctx: Context) -> Iterator[_Finding]:
    for record, changed, gone in trust.stale_records(ctx):
        yield _Finding("stale", [record], why_stale(changed, gone), _keep_or_forget(record))


def _low_lessons(ctx: Context) -> Iterator[_Finding]:
    lessons = listing.to_sift(ctx, evidence.judged(Filter(filters.homes(ctx), ("lesson",), ("active",))))
    low = (masking.shown(ctx, one) for one in lessons if evidence.label(ctx.db, one) == "low")
    for lesson in sorted(low, key=lambda one: one.score or 0):
        found = evidence.of(ctx.db, lesson)
        judged = found.successes + found.failures
        reason = f"It failed in {found.failures} of {counted(judged, 'task')}." if judged else "Its trust was set low."
        if not _was_kept_lately(ctx, lesson):
            remedies = {"drop it": ["forget", lesson.ref], "keep it as a warning": ["review", "keep", lesson.ref]}
            yield _Finding("low_lesson", [lesson], reason, remedies)


def _temporary(ctx: Context) -> Iterator[_Finding]:
    old = Filter((ctx.project,), ("event",), ("active",), ("decision",), until=ctx.clock.now() - _TEMPORARY_FOR)
    saying = (masking.shown(ctx, one) for one in reversed(listing.to_sift(ctx, old)) if _TEMPORARY.search(one.text))
    for decision in saying:
        if (said := _TEMPORARY.search(decision.text)) and not _was_kept_lately(ctx, decision):
            reason = f'It said "{said[0]}" {times.age(decision.at, ctx.clock.now())}.'
            yield _Finding("temporary", [decision], reason, _keep_or_forget(decision))


def _idle_claims(ctx: Context) -> Iterator[_Finding]:
    for todo in listing.every(ctx, Filter((ctx.project,), ("todo",), ("in_progress",))):
        if not todos.is_held(ctx, todo):
            holder = f" in session {todo.claimant}" if todo.claimant else ""
            reason = f"In progress{holder}, and last changed {times.age(todo.updated, ctx.clock.now())}."
            moves = {"it is still to do": "reopen", "it is done": "done", "it is not needed": "cancel"}
            yield _Finding("idle_claim", [todo], reason, {why: ["todo", move, todo.ref] for why, move in moves.items()})


def _idle_sessions(ctx: Context) -> Iterator[_Finding]:
    now = ctx.clock.now()
    for session in listing.every(ctx, Filter((ctx.project,), ("session",), ("active",), until=now - _IDLE_AFTER)):
        talk = listing.first(
            ctx, Filter((ctx.project,), ("event",), types=("exchange",), session=session.name, bulk=True)
        )
        if (last := max(session.at, talk.at if talk else 0)) <= now - _IDLE_AFTER:
            moves = {"it is done": "completed", "it can wait": "paused", "it was given up": "abandoned"}
            remedies = {why: ["session", session.ref, "--status", status] for why, status in moves.items()}
            yield _Finding("idle_session", [session], f"Active, and last worked in {times.age(last, now)}.", remedies)


def _was_kept_lately(ctx: Context, record: Record) -> bool:
    # ISO times compare as texts.
    return str(record.details.get("kept", "")) > times.iso(ctx.clock.now() - _TEMPORARY_FOR)


def _keep_or_forget(record: Record) -> dict[str, list[str]]:
    return {"it still holds": ["review", "keep", record.ref], "it no longer holds": ["forget", record.ref]}
