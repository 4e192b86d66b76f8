"""Finds what waits for a person: commands that fail, what conversations left open, and what a review finds."""

from typing import Literal, NamedTuple

from journal.context import Context
from journal.operations import conversations, recap, review
from journal.operations.entries import View
from journal.operations.review import ReviewItem
from journal.operations.work import FailedCommand, Work
from journal.records.exchanges import Exchange


class LooseEnd(NamedTuple):
    """What a conversation left open, with the ref and the time of its last exchange."""

    sort: Literal["question", "unanswered", "plan"]
    conversation: str
    ref: str
    at: int
    lines: list[str]  # the agent's question, the user's request, or the open steps


class Failing(NamedTuple):
    """A command's last error, and the line that forgets it with the others that would then take its place."""

    last: FailedCommand
    dismissal: str


class Waiting(NamedTuple):
    """What needs a person, each list newest first."""

    failing: list[Failing]  # builds, tests and linters
    unresolved: list[Failing]  # other commands, each once
    loose_ends: list[LooseEnd]
    to_review: list[ReviewItem]
    since: int  # how far back the unresolved commands and the loose ends go


def waiting(ctx: Context, view: View, work: Work, failed: list[FailedCommand]) -> Waiting:
    """Return what needs a person in this work, which had these failed commands.

    Unresolved commands and loose ends are mostly settled out of the journal's sight, so with no period they go back
    only as far as a recap does. What a review finds is of any age.
    """
    with ctx.db.read():
        since = recap.last_working_day(ctx) if view.since is None else view.since
        by_job: dict[str, list[FailedCommand]] = {}
        for one in failed:
            by_job.setdefault(one.job, []).append(one)
        jobs = [
            Failing(
                errors[0], view.command("forget", *(one.entry.record.ref for one in errors if one.state != "passed"))
            )
            for errors in by_job.values()
        ]
        return Waiting(
            [one for one in jobs if one.last.state == "failing"],
            [
                one
                for one in jobs
                if one.last.state == "unresolved" and one.last.is_open and one.last.entry.record.at >= since
            ],
            [end for last in work.last_exchanges(since) for end in _left_by(work.open_ends, last)],
            [item for item in review.review(ctx, view.options) if _concerns(item, view.session)],
            since,
        )


def _concerns(item: ReviewItem, session: str | None) -> bool:
    return session is None or session in (one.name if one.kind == "session" else one.session for one in item.records)


def _left_by(ends: conversations.OpenEnds, last: Exchange) -> list[LooseEnd]:
    place = (last.conversation, last.record.ref, conversations.ended(last))
    found = [
        LooseEnd("question", *place, [ends.question(last)]),
        LooseEnd("unanswered", *place, [last.request] if ends.is_unanswered(last) else []),
        LooseEnd("plan", *place, [step for _, step in ends.steps(last)]),
    ]
    return [end for end in found if any(end.lines)]
