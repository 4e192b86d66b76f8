"""Says what a captured conversation was about, and what it left open. Each function needs the caller's transaction."""

from collections.abc import Container
from functools import cached_property

from journal.context import Context
from journal.records import exchanges, listing
from journal.records.exchanges import Exchange
from journal.records.filters import Filter
from journal.records.model import Record
from journal.resume import messages
from journal.resume.conversations import Work, went_on_after
from journal.resume.conversations import opening as opening
from journal.resume.messages import names_a_task as names_a_task

_MAX_LATER = 3000


def ended(exchange: Exchange) -> int:
    """Return when the exchange was last worked on, which can be hours after its request. Only hooks see that."""
    return max(exchange.record.at, exchange.record.updated) if exchange.hooked else exchange.record.at


class OpenEnds:
    """What conversations left open, as far as no later work in the same place has followed it.

    A place is a branch, on any machine, or a worktree where there is no branch.
    """

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._digests: dict[tuple[str | None, str, str], Work] = {}

    def is_failing(self, error: Record) -> bool:
        """True if the digest holds the error to be open, where it happened."""
        if not isinstance(trying := error.details.get("trying"), dict):
            return False
        place = str(trying.get("worktree", "")), str(trying.get("branch", ""))
        work, conversation = self._work(None, *place), str(error.details.get("conversation"))
        # A digest takes up a person's last conversation, so a script that ran after it is judged by its own.
        if work.latest and error.at > work.latest.record.at and conversation not in work.conversations:
            work = self._work(conversation, *place)
        return work.is_failing(error)

    def is_unanswered(self, last: Exchange) -> bool:
        """True if its conversation ends with it, and it is a real request that has no answer."""
        return names_a_task(last.request) and not last.answer and self._is_last_word(last)

    def question(self, last: Exchange) -> str:
        """Return the question in the answer's last line, if the conversation ends with that, or else ""."""
        question = messages.closing_question(last.answer)
        return question if question and self._is_last_word(last) else ""

    def steps(self, last: Exchange) -> list[tuple[Record, str]]:
        """Return the steps of its conversation's plan that are not completed, each after the plan's record."""
        plan = exchanges.plan(self._ctx, last.conversation)
        if plan is None or went_on_after(plan.updated, self._turns.get(_place(last), [])):
            return []
        return [(plan, step.text) for step in exchanges.steps_of(plan) if step.status != "completed"]

    def _is_last_word(self, last: Exchange) -> bool:
        """True if its conversation ends with it, and in its place no person has spoken and nothing changed since."""
        turns, at = self._turns.get(_place(last), []), ended(last)
        if went_on_after(at, turns) or any(one.record.at > at and not one.is_one_shot for one in turns):
            return False
        return any(
            one.record.id == last.record.id for one in exchanges.of_conversation(self._ctx, last.conversation, 1)
        )

    @cached_property
    def _turns(self) -> dict[tuple[str, str], list[Exchange]]:
        """The latest exchanges of each place."""
        found: dict[tuple[str, str], list[Exchange]] = {}
        for one_shot in (False, True):
            for one in exchanges.activity(self._ctx, _MAX_LATER, one_shot=one_shot):
                found.setdefault(_place(one), []).append(one)
        return found

    def _work(self, own: str | None, worktree: str, branch: str) -> Work:
        if (key := (own, worktree, branch)) not in self._digests:
            self._digests[key] = Work(self._ctx, own, (worktree, branch))
        return self._digests[key]


def errors(ctx: Context, period: Filter, conversations: Container[str] | None) -> list[Record]:
    """Return the period's failed commands, newest first: all, or those that last failed in these conversations.

    A failed command belongs to no session, so only its conversation can tie it to one.
    """
    found = listing.every(ctx, period._replace(types=("error",), session=None, automatic=True))
    return [one for one in found if conversations is None or str(one.details.get("conversation")) in conversations]


def _place(exchange: Exchange) -> tuple[str, str]:
    return exchange.branch, "" if exchange.branch else exchange.worktree
