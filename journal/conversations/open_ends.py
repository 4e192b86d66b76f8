"""The one answer to "what is open?": failing checks, and a conversation's plan steps, question or unanswered request.

The digest, the recap, `review` and the report choose among these and word them. None decides for itself.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import islice, product
from typing import NamedTuple

from journal.context import Context
from journal.conversations import messages, model, pastes, store, tables
from journal.conversations.model import Conversation, Exchange, PlanStep
from journal.conversations.tables import Run
from journal.git.renames import former_names
from journal.records import listing, lookup, projects
from journal.records.filters import Filter
from journal.records.model import Record
from journal.text import markdown
from journal.util import refs, times

# Among what is dismissed of an exchange, it stands for its question or its lack of an answer.
TURN = ""
# How many of the first requests may be the one that names the task.
OPENING_REQUESTS = 3
# How far to look: into one conversation, and among those that came after it.
MAX_EXCHANGES = 80
_MAX_LATER = 20
_MAX_FORMER_FOLDERS = 5
# After a go-ahead or a chore, an answer up to this long says little of the work.
_BRIEF_ANSWER = 500
# Two requests are on one subject if their telling words in common weigh this much, and this share of the shorter's.
_SHARED_WEIGHT, _SHARED_SHARE = 1.5, 0.3
_SUBJECT = 300
# A request takes up earlier work if that has this weight of its words, and this share.
_CARRIED_WEIGHT, _CARRIED_SHARE = 2, 0.6
# A go-ahead has at most one term beside these, in whatever language.
_GOING_ON = frozenset("ok okay yes yeah sure go continu pleas thank good great".split())
_TAKING_UP = r"(?i)^\W*(?:\S+ ){0,3}(?:continu|carry on|resume|pick up|keep going)|\b(?:left off|were we|last time)\b"


class Failing(NamedTuple):
    """A check whose last run in its worktree and on its branch failed."""

    run: Run
    turn: Record  # its exchange, or the error's own record where format 2 stored it
    error: str  # the lines that state it
    doubt: str  # why it may pass by now, if there is a reason

    @property
    def at(self) -> int:
        """When it failed, by the clock of the time."""
        return self.run.at - Exchange(self.turn).ahead

    @property
    def where(self) -> str:
        """The words that follow the command if it fails in a folder other than the worktree's top, or ""."""
        return "" if self.run.folder in (None, ".") else f" in {self.run.folder}"


class OpenEnds(NamedTuple):
    """What a conversation left open."""

    last: Exchange
    question: str  # with which the agent ended
    is_unanswered: bool  # the last request has no answer
    plan: Record | None
    steps: list[PlanStep]  # those of the plan that are not completed
    is_overtaken: bool  # the work went on without the plan, so they may be done

    @property
    def left_to_do(self) -> list[PlanStep]:
        return [] if self.is_overtaken else self.steps


class Thread:
    """A conversation's first exchanges and its latest, oldest first."""

    def __init__(self, ctx: Context, conversation: Conversation) -> None:
        self._ctx, self.conversation = ctx, conversation
        self._own = Filter((conversation.project,))

    @cached_property
    def first(self) -> list[Exchange]:
        return store.exchanges(self._ctx, self.conversation.id, OPENING_REQUESTS, oldest_first=True, among=self._own)

    @cached_property
    def last(self) -> Exchange:
        return store.exchanges(self._ctx, self.conversation.id, 1, among=self._own)[0]

    @cached_property
    def exchanges(self) -> list[Exchange]:
        found = store.exchanges(self._ctx, self.conversation.id, MAX_EXCHANGES, among=self._own)[::-1]
        if len(found) < MAX_EXCHANGES:
            return found
        return [one for one in self.first if one.record.at < found[0].record.at] + found

    @cached_property
    def files(self) -> set[str]:
        return {path for one in self.exchanges for path in one.files}

    @cached_property
    def subject(self) -> dict[str, float]:
        """The terms of the request that set its task, with their weights."""
        return _subject_of(opening(self.first).request)

    def is_carried_on_by(self, request: str) -> bool:
        """Whether the first request of another conversation takes up this one's work.

        It says so, names no subject, or is mostly about the task and what was said last.
        """
        from journal.text import filler, words

        subject = _subject_of(request)
        if request.startswith("/"):  # a command of the host brings its own task
            return False
        if is_go_ahead(request) or subject.keys() <= filler.EVERY_REQUEST or re.search(_TAKING_UP, request[:_SUBJECT]):
            return True
        left = " ".join(f"{one.request[:_SUBJECT]} {one.answer}" for one in how_it_was_left(self.exchanges))
        said = sum(subject.get(term, 0) for term in {*self.subject, *words.terms(left).split()})
        return said > max(_CARRIED_WEIGHT, _CARRIED_SHARE * sum(subject.values()))

    @property
    def only_goes_on(self) -> bool:
        """Whether the user only said something like "continue", and the agent then set to work."""
        return all(is_go_ahead(one.request) for one in self.first) and any(one.pages or one.files for one in self.first)


_ThreadOf = Callable[[Conversation], Thread]


def is_go_ahead(request: str) -> bool:
    """Whether a request only says to go on, or thanks. "Fix the README" is as short, but has a subject of its own."""
    from journal.text import filler

    if messages.names_a_task(request):
        return False
    return len({term for term, _ in filler.weighted_terms(request)} - _GOING_ON) <= 1


def opening(exchanges: Sequence[Exchange]) -> Exchange:
    """Return the exchange that names the task, given a conversation's exchanges from the oldest on."""
    asked = [one for one in exchanges if one.request] or exchanges
    return next((one for one in asked[:OPENING_REQUESTS] if messages.names_a_task(one.request)), asked[0])


def title_of(request: str) -> str:
    """Return the title that a request gives itself, as a plan does, or else its words without long pastes."""
    return markdown.split_title(request)[0] or pastes.typed(request) or request


def how_it_was_left(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Return the exchange with the last real answer, and those after it that settled its question or did a chore."""
    answered = [one for one in exchanges if one.answer]
    firsts = {one.conversation: one for one in reversed(answered)}.values()
    if (real := next((one for one in reversed(answered) if one in firsts or not _says_little(one)), None)) is None:
        return []
    later = answered[answered.index(real) + 1 :]
    # Without what came of it, a question that the user has answered would look open.
    replies = later[: bool(messages.closing_question(real.answer))]
    return list(dict.fromkeys([real, *replies, *[one for one in later if one.pages or one.commits][-1:]]))


def failing(ctx: Context, place: tuple[str, str] | None = None, branches: "Branches | None" = None) -> list[Failing]:
    """Return the checks that still fail in a worktree and on its branch, or in all that there are, newest first."""
    found, branches = [], branches or Branches(ctx)
    places = product(worktrees(ctx), {place[1], "", *former_names(ctx.checkout, place[1])}) if place else [None]
    for stored in sorted((run for one in places for run in store.open_checks(ctx, one)), key=lambda run: -run.at):
        run = branches.followed(stored)
        if not (run.branch in (place[1], "") if place else branches.has(run.worktree, run.branch)):
            continue
        turn = store.exchange_of(ctx, record := lookup.by_id(ctx, stored.record))
        if not (run.command in Exchange(turn).dismissed or (run != stored and tables.is_covered(ctx.db, run))):
            found.append(Failing(run, turn, error_of(record, run), _doubt(ctx, run)))
    return found


def worktrees(ctx: Context) -> list[str]:
    """Return this worktree and, since a repository that was moved keeps its work, its folders that are gone."""
    paths = projects.locators(ctx.db, ctx.project, "path") if ctx.checkout.root == ctx.checkout.main else []
    gone = islice((path for path in paths if not os.path.exists(path)), _MAX_FORMER_FOLDERS)
    return list(dict.fromkeys([ctx.checkout.worktree_id, *map(refs.fingerprint, gone)]))


def error_of(record: Record, run: Run) -> str:
    """Return the lines that state the error of a run that this record holds."""
    steps = [step for _, step in model.steps_in(record)]
    return steps[run.step].error if steps else str(record.details.get("error", ""))


def of_each(ctx: Context, chosen: Iterable[Conversation], branches: "Branches") -> Iterator[OpenEnds]:
    """Yield what each conversation left open. Neighbours are compared with the same later ones, which are read once."""
    thread_of = lru_cache(4 * _MAX_LATER)(partial(Thread, ctx))
    return (of(ctx, thread_of(one), branches, thread_of) for one in chosen)


def of(
    ctx: Context, thread: Thread, branches: "Branches | None" = None, thread_of: _ThreadOf | None = None
) -> OpenEnds:
    """Return what a conversation left open, as far as later work has not taken it up."""
    last, conversation = thread.last, thread.conversation
    plan = store.plan(ctx, conversation.id)
    steps = [step for step in model.plan_steps(plan) if step.status != "completed"] if plan else []
    question = messages.closing_question(last.answer)
    is_unanswered = not (last.answer or is_go_ahead(last.request))
    if TURN in last.dismissed:
        question, is_unanswered = "", False
    if not (steps or question or is_unanswered):
        return OpenEnds(last, "", False, plan, [], False)
    is_gone = not (branches or Branches(ctx)).has(conversation.worktree, conversation.branch)
    every = () if is_gone else _sequels(ctx, thread, thread_of or partial(Thread, ctx))
    sequels = list(islice(every, None if steps else 1))  # only a plan needs more than the first
    if is_gone or sequels:
        question, is_unanswered = "", False
    is_overtaken = bool(plan and steps and (is_gone or _has_gone_on(ctx, plan, thread, sequels)))
    return OpenEnds(last, question, is_unanswered, plan, steps, is_overtaken)


class Branches:
    """Tells what has become of a branch. It asks git at most once, and only for another than this one."""

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._former_names = ctx, cache(partial(former_names, ctx.checkout))
        self._current = ctx.checkout.branch()

    def has(self, worktree: str, branch: str) -> bool:
        """True unless the branch is known to be gone. One of another machine's may be only in a remote."""
        if not branch or branch == self._current or self._known is None:
            return True
        known, own, remote = self._known
        return branch in own or (worktree not in known and branch in remote) or bool(self._renamed(branch, own))

    def followed(self, run: Run) -> Run:
        """Return the run in the place where it now counts, if the repository was moved or its branch renamed."""
        heirs = [self._current]
        if run.branch not in ("", *heirs) and not self._renamed(run.branch, heirs) and self._known:
            heirs = sorted(self._known[1]) * (run.branch not in self._known[1])
        worktree = self._ctx.checkout.worktree_id if run.worktree in self._worktrees else run.worktree
        return run._replace(worktree=worktree, branch=self._renamed(run.branch, heirs, run.at) or run.branch)

    def _renamed(self, branch: str, heirs: Iterable[str], at: int = 0) -> str | None:
        """Return the branch that has had this one's name at or after a time."""
        return next((one for one in heirs if self._former_names(one).get(branch, -1) >= at // times.SECOND), None)

    @cached_property
    def _worktrees(self) -> list[str]:
        return worktrees(self._ctx)

    @cached_property
    def _known(self) -> tuple[set[str], set[str], set[str]] | None:
        from journal.records import checkouts

        ctx = self._ctx
        # A project that was chosen by name may have nothing to do with this folder.
        return ctx.checkout.branches() if checkouts.find(ctx.db, ctx.checkout) == ctx.project else None


def _doubt(ctx: Context, run: Run) -> str:
    later = store.unclear_after(ctx, run, _MAX_LATER)
    if any(tables.covers(one.command, one.folder, run.command, run.folder) for one in later):
        return "run since with an unknown result"
    # The form of a linter that repairs changes files too.
    repairs = (one for one in store.checks(ctx, _MAX_LATER) if one.passed and one[:3] == run[:3])
    changes = [one.at for one in repairs if re.fullmatch(rf"{re.escape(run.command)}(?::| (?:-- )?--)fix", one.command)]
    return "not run since a change" * (max([store.last_edit(ctx, run.worktree, run.branch), *changes]) > run.at)


def _says_little(exchange: Exchange) -> bool:
    """Whether the turn changed no file, and was small talk or a chore."""
    if exchange.files or messages.asks(exchange.request):
        return False
    if messages.names_a_task(exchange.request):
        return not (exchange.pages or messages.names_a_task(exchange.answer) or messages.says_much(exchange.request))
    return len(exchange.answer) <= _BRIEF_ANSWER


def _subject_of(request: str) -> dict[str, float]:
    from journal.text import filler

    return dict(filler.weighted_terms(title_of(request)[:_SUBJECT]))


def _is_shared(subject: dict[str, float], other: dict[str, float]) -> bool:
    shared = sum(weight for term, weight in subject.items() if term in other)
    return shared >= max(_SHARED_WEIGHT, _SHARED_SHARE * min(sum(subject.values()), sum(other.values())))


def _sequels(ctx: Context, thread: Thread, thread_of: _ThreadOf) -> Iterator[Thread]:
    """Yield the later conversations on its branch that only say to go on, or are on its subject or its files."""
    for place, later in enumerate(store.after(ctx, thread.conversation, _MAX_LATER)):
        sequel = thread_of(later)
        goes_on = not place and not later.is_one_shot and sequel.only_goes_on
        if goes_on or _is_shared(sequel.subject, thread.subject) or (thread.files and sequel.files & thread.files):
            yield sequel


def _has_gone_on(ctx: Context, plan: Record, thread: Thread, sequels: list[Thread]) -> bool:
    """Whether a later turn changed the work, or a checkpoint was written, and the plan was not brought up to date."""
    at = model.planned(plan)
    turns = [
        *(one for one in thread.exchanges if one.record.at > at),
        *(one for each in sequels for one in each.exchanges),
    ]
    checkpoints = Filter((plan.project,), ("event",), ("active",), ("checkpoint",), since=at + 1, automatic=False)
    if any(one.has_changed_work and one.answer for one in turns):
        return True
    written = listing.page(ctx, checkpoints._replace(session=thread.last.record.session), _MAX_LATER)
    return any(not thread.last.branch or one.branch in (None, thread.last.branch) for one in written)
