"""The digest's sections on captured work: the conversation being taken up, the others, and what fails."""

import os
import re
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice
from typing import Literal

from journal.context import Context
from journal.conversations import messages, open_ends, pastes, store
from journal.conversations.model import Conversation, Exchange, Part
from journal.conversations.open_ends import MAX_EXCHANGES, Failing, OpenEnds, Thread
from journal.records import captured
from journal.resume import experience
from journal.resume.budget import BRIEF, Item, Section
from journal.resume.lines import quote_unless_word, tool_call
from journal.text import markdown
from journal.text.display import counted, quote_for_prompt
from journal.text.words import shorten
from journal.util import times

_MAX_CHAIN = 3
_MAX_OTHERS = 4
_MAX_FILES, _FILES_IN_A_LINE = 14, 7
# A reply no longer than this leans on the question before it, of which this much is shown.
_SHORT_REPLY = 100
_QUESTION = 250
# The width of each of the two lines on a finished conversation.
_SHORT = 240
_LAST_WORDS = 60
# After this long, even interrupted work is seldom taken up.
_STALE = 7 * times.DAY
# What follows a plan's title, up to the end of its first paragraph.
_PURPOSE = r"(?:\s*#.*)*\s*(?:.+\n?)*"
# A link to a file by its whole path, which only repeats the link's text.
_FILE_LINK = r"\[([^\][\n]+)\]\(/[^()\n]*\)"
_ROLE_NOTES = {"correction": "on rejecting a step", "choice": "answering a question", "queued": "meanwhile"}

Start = Literal["new", "clear"]
_Said = tuple[Exchange, Part]


class Work:
    """What was captured, as seen from this worktree and branch.

    `own` is the reader's conversation, if it has begun, and `chosen` one that it was asked to take up. At a new
    `start`, a user mostly begins something else, so finished work takes two lines.
    """

    def __init__(self, ctx: Context, own: str | None, chosen: str | None = None, *, start: Start | None = None) -> None:
        self._ctx, self._now = ctx, ctx.clock.now()
        self._start = start
        self._worktree, self._branch = ctx.checkout.worktree_id, ctx.checkout.branch()
        self._branches = open_ends.Branches(ctx)
        begun = store.get(ctx, own) if own else None
        self.is_own = begun is not None
        self._chosen = store.get(ctx, chosen) if chosen else None
        begun = begun or self._chosen
        self._goes_on = begun is not None  # the reader is sure to need all that the user said
        # The conversations that the digest takes up, oldest first.
        self._threads = [Thread(ctx, begun)] if begun else self._last_task()

    @property
    def conversations(self) -> list[str]:
        return [thread.conversation.id for thread in self._threads]

    @property
    def latest(self) -> Exchange | None:
        return self._exchanges[-1] if self._threads else None

    @property
    def topic(self) -> str:
        return next((part.text for thread in self._threads for _, part in _said_in(thread)), "")

    @cached_property
    def files(self) -> list[str]:
        """The files of the work that is being resumed, the last to be edited first."""
        edited = list(dict.fromkeys(path for one in self._exchanges[::-1] for path in one.files[::-1]))
        present = (path for path in edited if os.path.isfile(os.path.join(self._ctx.checkout.root, path)))
        return [] if self.is_short else list(islice(present, _MAX_FILES)) or edited[:_MAX_FILES]

    def task_sections(self, weight: float) -> Iterator[Section]:
        """Yield the task as it was asked, corrected and left, and its open plan."""
        if not self._threads:
            return
        whose = "This conversation" if self.is_own else "Last conversation here"
        whose = f"Conversation {self._chosen.ref}" if self._chosen else whose
        openings = [self._said(*said[0], where=True) for said in map(_said_in, self._threads) if said]
        if not self._goes_on and self._here and self._here[0].id not in self.conversations:
            openings.append(Item("that was the last on this branch: later work here was on another"))
        if self.is_short:
            yield Section(whose, [*openings, *self._in_short()], weight, "line", max_width=_SHORT)
        else:
            yield from self._in_full(whose, openings, weight)
        if ends := self._plan:
            # A conversation that is under way may well have put a step off.
            steps = [
                Item(
                    "may be done, not updated since later work"
                    if ends.is_overtaken and not (self.is_own and step.status == "pending")
                    else step.status.replace("_", " "),
                    step.text,
                )
                for step in ends.steps
            ]
            heading = f"{whose}: {'earlier' if ends.is_overtaken and not self.is_own else 'open'} plan"
            yield Section(heading, steps, 2 * weight, "plan step", (len(steps), True), max_share=0)

    def is_carried_on_by(self, request: str) -> bool:
        return any(thread.is_carried_on_by(request) for thread in self._threads)

    def _in_short(self) -> list[Item]:
        """Return the request that named the task, if the opening did not, and how the work ended."""
        first = self._threads[0].first
        named = open_ends.opening(first)
        items = [self._said(named, named.parts[0])] if named.request and named is not first[0] else []
        left = open_ends.how_it_was_left(self._exchanges)
        # A question that the user has answered is no longer how it ended.
        for one in left[bool(left[1:] and messages.closing_question(left[0].answer)) :][:1]:
            answer = _unlinked(one.answer)
            mark = captured.ANSWER + one.record.ref if len(answer) <= _SHORT else ""
            # A few last words, such as "do 0.54.0", may undo what the answer says.
            last = left[-1].request if one is not left[-1] else ""
            note = (
                f"how it stood before the user said {quote_for_prompt(last, _LAST_WORDS)}" if last else "how it ended"
            )
            items.append(Item(self._label(one, note), answer, keep_end=True, mark=mark))
        return items + self._unanswered

    def _in_full(self, whose: str, openings: list[Item], weight: float) -> Iterator[Section]:
        share = 0.15 if self._goes_on else 0 if self._start else 0.1
        yield Section(f"{whose}: opening request", openings, weight, "request", max_share=share)
        # At a start, a chore that was done is told by its answer alone.
        later = [
            said
            for said in self._later_words()
            if not (self._start and not self._goes_on and messages.is_chore(said[0]))
        ]
        yield Section(
            f"{whose}: the user's later words",
            (self._said(*later[place])._replace(sort_key=(place,)) for place in self._most_telling(later)),
            weight * (3 if self._goes_on else 0.6),
            "message",
            (len(later), self._threads[-1].conversation.exchanges <= MAX_EXCHANGES),
            tool_call("journal_read", ref=self._threads[-1].conversation.ref),
            limit=None if self._goes_on else 5 if self._start else 8,
            max_share=0.3 if self._goes_on else 0,
        )
        if not self.is_own:  # after a compaction, the model has just been told how far it got
            yield Section(f"{whose}: how it was left", self._answers(), weight, "answer", max_share=share)

    def working_sections(self, uncommitted: Container[str]) -> Iterator[Section]:
        """Yield what fails here, the files of the work, and what the project has learned."""
        failing = open_ends.failing(self._ctx, (self._worktree, self._branch))
        items, total = map(self._failure, failing), (len(failing), True)
        yield Section("Still failing", items, 3, "failing check", total, "journal review", limit=5, max_share=0)
        yield self.file_section(uncommitted)
        yield experience.trap_section(self._ctx)
        yield experience.command_section(self._ctx, failing[:5])

    def file_section(self, uncommitted: Container[str] = ()) -> Section:
        lines = [
            _listed(files[start : start + _FILES_IN_A_LINE], label)
            for label, files in (
                ("uncommitted: ", [path for path in self.files if path in uncommitted]),
                ("", [path for path in self.files if path not in uncommitted]),
            )
            for start in range(0, len(files), _FILES_IN_A_LINE)
        ]
        return Section("Files edited lately", lines, 5, "line of files", (len(lines), True))

    def others(self, since: int | None = None, also: Container[str] = ()) -> Section:
        """Return one line for each other conversation. Only those that overlap it concern a conversation under way."""
        if since is None:
            since = self._threads[0].conversation.started if self.is_own else 0
        recent = store.latest(self._ctx, 10 * _MAX_OTHERS if also else 3 * _MAX_OTHERS, is_one_shot=False)
        # A script's run from before all of the recent work is not worth looking for.
        horizon = recent[-1].ended if len(recent) >= 3 * _MAX_OTHERS else None
        scripted = store.latest(self._ctx, 1, is_one_shot=True, since=horizon)
        wanted = dict.fromkeys([*self._here[:1], *recent, *scripted])
        others = [one for one in wanted if (one.ended > since or one.id in also) and one.id not in self.conversations]
        # Of those that are long over, only the one that came just before is likely to be meant.
        others[1:] = [one for one in others[1:] if since or also or self._now - one.ended < _STALE]
        # A start that has a task names only the nearest two, a clear the nearest, and both those that are unfinished.
        is_few = bool(self._start and self._threads and not self.is_own)
        few = 1 if self._start == "clear" else 2
        items = filter(None, (self._other(one, if_open=is_few and place >= few) for place, one in enumerate(others)))
        limit = _MAX_OTHERS // 2 if self.is_own else _MAX_OTHERS
        return Section("Other conversations, not this one", islice(items, limit), 2.5, "conversation", max_width=BRIEF)

    @cached_property
    def _exchanges(self) -> list[Exchange]:
        return [one for thread in self._threads for one in thread.exchanges]

    @cached_property
    def _worktrees(self) -> list[str]:
        return open_ends.worktrees(self._ctx)

    @cached_property
    def _here(self) -> list[Conversation]:
        return self._latest_here()

    def _latest_here(self, branch: str | None = None) -> list[Conversation]:
        found = (
            store.latest(self._ctx, _MAX_CHAIN, worktree=one, branch=branch, is_one_shot=False)
            for one in self._worktrees
        )
        own, *former = found
        return (own + max(former, key=lambda one: one[0].position if one else 0, default=[]))[:_MAX_CHAIN]

    def _last_task(self) -> list[Thread]:
        """Return the latest conversation here and, while they only say to go on, those before it."""
        ctx, branch = self._ctx, self._branch
        candidates = (
            (self._latest_here(branch) if branch else [])
            or self._here
            or (store.latest(ctx, _MAX_CHAIN, branch=branch, is_one_shot=False) if branch else [])
            or store.latest(ctx, 1, worktree=self._worktree, is_one_shot=True)
        )
        threads: list[Thread] = []
        for conversation in candidates:
            threads.append(Thread(ctx, conversation))
            if messages.says_much(_fullest(threads[-1])):
                return threads[::-1]
        fullest = max(range(len(threads)), key=lambda place: messages.width(_fullest(threads[place])), default=0)
        return threads[fullest::-1]

    @cached_property
    def _plan(self) -> OpenEnds | None:
        """The open ends of the latest of the conversations that has a plan, if steps of it are open."""
        found = (open_ends.of(self._ctx, thread, self._branches) for thread in reversed(self._threads))
        ends = next((one for one in found if one.plan), None)
        return ends if ends and ends.steps else None

    @cached_property
    def is_short(self) -> bool:
        """Whether at a new start the work is finished, or was interrupted long ago, and has no plan open."""
        latest = self.latest
        if self._start != "new" or self._goes_on or not latest or (self._plan and self._plan.left_to_do):
            return False
        return not self._unanswered or self._now - latest.ended >= _STALE

    @property
    def _unanswered(self) -> list[Item]:
        is_open = self.latest and self.latest.request and not self.latest.answer
        return [Item("the last request has no answer: it was interrupted, or is still being worked on")] * bool(is_open)

    def _later_words(self) -> list[_Said]:
        """Return what the user said after opening each conversation. Of the same words, the last time stands."""
        later = [said for thread in self._threads for said in _said_in(thread)[1:]]
        distinct = {(part.text, self._question_before(one, part)): (one, part) for one, part in later}
        kept = set(map(id, (part for _, part in distinct.values())))
        return [(one, part) for one, part in later if id(part) in kept]

    def _question_before(self, exchange: Exchange, part: Part) -> str:
        """Return the end of the answer that a short reply responds to, if it asked something and the reader gave it."""
        if not self._goes_on or part.role != "user" or len(part.text) > _SHORT_REPLY or messages.asks(part.text):
            return ""
        place = self._exchanges.index(exchange)
        # What came just before the oldest of the latest exchanges may not have been read.
        is_known = place not in (0, len(self._exchanges) - MAX_EXCHANGES)
        return messages.closing_question(self._exchanges[place - 1].answer) if is_known else ""

    def _most_telling(self, later: list[_Said]) -> list[int]:
        """Return the places of the later messages in the order in which they get room.

        First come the last, and one that named the task if the opening did not. Then come corrections and those that
        say much, newest first. Go-aheads and bare pastes come last, or not at all.
        """
        places = list(reversed(range(len(later))))
        much = [
            one
            for one in places
            if later[one][1].role != "user" or messages.says_much(pastes.typed(later[one][1].text))
        ]
        tasks = [open_ends.opening(thread.exchanges) for thread in self._threads]
        naming = [place for place in much if later[place][0] in tasks and later[place][1].role == "user"]
        return list(dict.fromkeys([*places[:1], *naming, *much, *(places if self._goes_on or not much else [])]))

    def _said(self, exchange: Exchange, part: Part, *, where: bool = False) -> Item:
        notes = [_ROLE_NOTES[part.role]] if part.role in _ROLE_NOTES else []
        if question := self._question_before(exchange, part):
            notes.append(f"in reply to {quote_for_prompt(question, _QUESTION, keep_end=True)}")
        label = self._label(exchange, *notes, *(self._where(exchange) if where else ()))
        title, rest = markdown.split_title(part.text)
        if title and part.role == "user" and self._has_moved_on(exchange):
            # What came of the plan may have departed from its steps, so only its purpose still holds.
            steps = re.sub(_PURPOSE, "", rest, count=1)
            purpose = part.text.removesuffix(steps) + "…" * bool(steps)
            return Item(label, shorten(purpose, _SHORT) if self._start and not self._goes_on else purpose)
        text = pastes.shortened(part.text, keep_start=where)
        return Item(label, text, keep_end=not title and (not where or len(text) < 1500))

    def _has_moved_on(self, exchange: Exchange) -> bool:
        """Whether the request was answered with changes to files, or a later one has a title, as a new plan does."""
        later = self._exchanges[self._exchanges.index(exchange) + 1 :]
        return bool(exchange.answer and exchange.files) or any(markdown.split_title(one.request)[0] for one in later)

    def _answers(self) -> list[Item]:
        items: list[Item] = []
        for one in open_ends.how_it_was_left(self._exchanges):
            label, answer = self._label(one, "the agent"), _unlinked(one.answer)
            if items and self._start and messages.is_chore(one):
                items.append(Item(label, shorten(answer, BRIEF)))
            else:
                items.append(Item(label, answer, keep_end=True, mark=captured.ANSWER + one.record.ref))
        return items + self._unanswered

    def _failure(self, failing: Failing) -> Item:
        age = times.age(failing.at, self._now)
        label = f"{failing.turn.ref} ({age}{', ' * bool(failing.doubt)}{failing.doubt})"
        return Item(label, ": ".join([f"`{failing.run.command}`{failing.where}", *failing.error.splitlines()[:1]]))

    def _other(self, conversation: Conversation, *, if_open: bool) -> Item | None:
        thread = Thread(self._ctx, conversation)
        has_plan = store.plan(self._ctx, conversation.id)
        left = open_ends.of(self._ctx, thread, self._branches).left_to_do if has_plan else []
        if (if_open and not left) or not (asked := [one for one in thread.first if one.request]):
            return None
        notes = [times.age(conversation.ended, self._now), *self._where(conversation)]
        if left:
            notes.append(f"{counted(len(left), 'step')} of its plan open")
        requests = dict.fromkeys([asked[0].request, open_ends.opening(asked).request])
        return Item(f"{asked[0].record.ref} ({', '.join(notes)})", " | ".join(map(open_ends.title_of, requests)))

    def _where(self, work: Exchange | Conversation) -> list[str]:
        notes = {
            f"branch {quote_unless_word(work.branch)}": work.branch not in ("", self._branch),
            "another worktree": work.worktree != self._worktree and work.worktree not in self._worktrees,
            "one-shot run": work.is_one_shot,
        }
        return [note for note, applies in notes.items() if applies]

    def _label(self, exchange: Exchange, *notes: str) -> str:
        return f"{exchange.record.ref} ({', '.join([times.age(exchange.record.at, self._now), *notes])})"


def _said_in(thread: Thread) -> list[_Said]:
    """Return all that the user said, oldest first."""
    return [(one, part) for one in thread.exchanges for part in one.parts if part.is_users]


def _fullest(thread: Thread) -> str:
    return max((part.text for _, part in _said_in(thread)), key=messages.width, default="")


def _listed(names: list[str], label: str = "") -> Item:
    return Item(label + ", ".join(quote_for_prompt(name, 200, keep_end=True) for name in names))


def _unlinked(answer: str) -> str:
    return re.sub(_FILE_LINK, r"\1", answer) if "](/" in answer else answer
