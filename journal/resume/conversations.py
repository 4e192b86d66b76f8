"""The digest's sections on captured work: the conversation being taken up, and the others."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from journal.context import Context
from journal.records import captured, exchanges, projects
from journal.records.exchanges import Exchange, Part
from journal.records.model import Record
from journal.resume import messages, pastes
from journal.resume.budget import BRIEF, Item, Section
from journal.resume.lines import quote_unless_word, tool_call
from journal.resume.working_set import WorkingSet
from journal.text import markdown
from journal.text.display import counted, quote_for_prompt
from journal.util import refs, times

# How many of the first requests may be the one that names the task.
OPENING_REQUESTS = 3
_MAX_ACTIVITY = 200
_MAX_EXCHANGES = 80
_MAX_CHAIN = 3
_MAX_OTHERS = 4
_MAX_FORMER_FOLDERS = 5
# A reply no longer than this leans on the question before it, of which this much is shown.
_SHORT_REPLY = 100
_QUESTION = 250
# An answer longer than this reports work of its own, however little was asked.
_REPORT = 500
# After this long, or on another branch, a user mostly begins something new.
_COLD = 24 * times.HOUR
# After this long, a failed run or an unanswered request says little about how things stand.
_STALE = 7 * times.DAY
# What follows a plan's title, up to the end of its first paragraph.
_PURPOSE = r"(?:\s*#.*)*\s*(?:.+\n?)*"
# A link to a file by its whole path, which only repeats the link's text.
_FILE_LINK = r"\[([^\][\n]+)\]\(/[^()\n]*\)"
_ROLE_NOTES = {"correction": "on rejecting a step", "choice": "answering a question", "queued": "meanwhile"}
_LIST = tool_call("journal_list", kind="event", type="exchange")


class _Thread(NamedTuple):
    """A conversation's first exchanges and its latest, oldest first."""

    id: str
    exchanges: list[Exchange]

    @property
    def said(self) -> list[tuple[Exchange, Part]]:
        """All that the user said, oldest first."""
        return [(one, part) for one in self.exchanges for part in one.parts if part.role != "agent"]

    @property
    def fullest(self) -> str:
        """The message in which the user said most."""
        return max((part.text for _, part in self.said), key=messages.width, default="")


class Work:
    """What was captured, as seen from this worktree and branch, or from the `place` of others.

    `own` is the reader's conversation, if it has begun.
    """

    def __init__(self, ctx: Context, own: str | None, place: tuple[str, str] | None = None) -> None:
        self._ctx, self._now = ctx, ctx.clock.now()
        self._recent = exchanges.activity(ctx, _MAX_ACTIVITY)
        self._worktree, self._branch = place or (ctx.checkout.worktree_id, ctx.checkout.branch())
        self._here = self._activity_in(self._worktree)
        # A repository that was moved keeps the conversations of the folder that it left.
        former = [found for worktree in self._former_worktrees() if (found := self._activity_in(worktree))]
        begun = self._here[-1].record.at if self._here else self._now
        earlier = (found for found in former if found[0].record.at <= begun)
        self._here += max(earlier, key=lambda found: found[0].record.at, default=[])
        self._worktrees = {self._worktree, *(one.worktree for one in self._here)}
        thread = self._thread(own) if own else None
        self.is_own = bool(thread and thread.exchanges)
        # The conversations that the digest takes up, oldest first.
        self._threads = [thread] if thread and self.is_own else self._last_task()

    @property
    def conversations(self) -> list[str]:
        return [thread.id for thread in self._threads]

    @property
    def latest(self) -> Exchange | None:
        return self._threads[-1].exchanges[-1] if self._threads else None

    @property
    def topic(self) -> str:
        return next((part.text for thread in self._threads for _, part in thread.said), "")

    @property
    def _answered(self) -> list[Exchange]:
        return [one for thread in self._threads for one in thread.exchanges if one.answer]

    @property
    def _age(self) -> int:
        """How long ago the work that is taken up was left. The reader's own conversation is under way."""
        return self._now - self.latest.record.at if self.latest and not self.is_own else 0

    def is_failing(self, error: Record) -> bool:
        """True if the command has not passed since, and failed lately on this branch, in the work taken up."""
        trying = error.details.get("trying")
        if not isinstance(trying, dict) or self._now - error.at >= _STALE:
            return False
        if self._branch and trying.get("branch") not in (None, self._branch):
            return False
        # Only a run in its own worktree closes an error, so work on the branch elsewhere has to count.
        elsewhere = [one for one in self._recent if one.worktree != trying.get("worktree")]
        if went_on_after(error.at, [one for one in elsewhere if one.branch == trying.get("branch")]):
            return False
        if self._threads:
            is_overtaken = went_on_after(error.at, self._answered)
            return error.details.get("conversation") in self.conversations and not is_overtaken
        return trying.get("worktree") == self._worktree

    def task_sections(self, weight: float, checkpoint: Record | None) -> Iterator[Section]:
        """Yield the task as it was asked, corrected and left, and its open plan."""
        if not self._threads:
            return
        whose = "This conversation" if self.is_own else "Last conversation here"
        openings = [self._said(*thread.said[0], where=True) for thread in self._threads if thread.said]
        if not self.is_own and self._here and self._here[0].conversation not in self.conversations:
            openings.append(Item("that was the last on this branch: later work here was on another"))
        steps, is_overtaken = self._open_steps(checkpoint)
        is_brief = (not steps or is_overtaken) and self._is_set_aside()
        is_long_over = is_brief and self._age >= _STALE
        share = 0.15 if self.is_own else 0 if is_brief else 0.1
        yield Section(f"{whose}: opening request", openings, weight, "request", max_share=share)
        later = self._later_words()
        yield Section(
            f"{whose}: the user's later words",
            (self._said(*later[place])._replace(sort_key=(place,)) for place in self._most_telling(later, is_brief)),
            weight * (3 if self.is_own else 0.6),
            "message",
            (len(later), len(self._threads[-1].exchanges) < _MAX_EXCHANGES),
            _LIST,
            limit=None if self.is_own else 3 if is_long_over else 4 if is_brief else 8,
            max_share=0.3 if self.is_own else 0,
            max_width=BRIEF if is_brief else None,
        )
        if not self.is_own:  # after a compaction, the model has just been told how far it got
            left = Section(f"{whose}: how it was left", self._answers(), weight, "answer", max_share=share)
            yield left._replace(max_width=2 * BRIEF) if is_long_over else left
        heading = f"{whose}: {'earlier' if is_overtaken else 'open'} plan"
        yield Section(heading, steps, 2 * weight, "plan step", (len(steps), True), max_share=0)

    def others(self, since: int | None = None, also: Container[str] = ()) -> Section:
        """Return one line for each other conversation. Only those that overlap it concern a conversation under way."""
        if since is None:
            since = self._threads[0].exchanges[0].record.at if self.is_own else 0
        # A script's run from before all of the recent work is not worth looking for.
        horizon = self._recent[-1].record.at if len(self._recent) == _MAX_ACTIVITY else 0
        scripted = exchanges.activity(self._ctx, 1, one_shot=True, since=horizon)
        latest = _latest_of_each([*self._here[:1], *self._recent, *self._here, *scripted])
        wanted = (one for one in latest if one.record.at > since or one.conversation in also)
        others = [one for one in wanted if one.conversation not in self.conversations]
        # Of those that are long over, only the one that came just before is likely to be meant.
        others[1:] = [one for one in others[1:] if since or also or self._now - one.record.at < _STALE]
        items = filter(None, map(self._other, others))
        limit = _MAX_OTHERS // 2 if self.is_own else _MAX_OTHERS
        return Section("Other conversations, not this one", islice(items, limit), 2.5, "conversation", max_width=BRIEF)

    def _activity_in(self, worktree: str) -> list[Exchange]:
        found = [one for one in self._recent if one.worktree == worktree]
        if len(found) < _MAX_ACTIVITY // 4 and len(self._recent) == _MAX_ACTIVITY:
            return exchanges.activity(self._ctx, _MAX_ACTIVITY, worktree=worktree)
        return found

    def _former_worktrees(self) -> list[str]:
        """Return the ids of the project's folders that are gone, unless this is a linked worktree or has much work."""
        ctx = self._ctx
        if ctx.checkout.root != ctx.checkout.main or not self._recent or len(self._here) >= _MAX_ACTIVITY // 4:
            return []
        gone = (path for path in projects.locators(ctx.db, ctx.project, "path") if not os.path.exists(path))
        return list(map(refs.fingerprint, islice(gone, _MAX_FORMER_FOLDERS)))

    def _is_set_aside(self) -> bool:
        """Whether a week has passed since the last conversation or, if it was finished, a day or a change of branch."""
        latest = self.latest
        if self.is_own or not (latest and latest.answer):
            return self._age >= _STALE
        return self._age >= _COLD or latest.branch not in ("", self._branch)

    def _last_task(self) -> list[_Thread]:
        """Return the latest conversation here and, while they only say to go on, those before it."""
        on_branch = [one for one in self._here + self._recent if self._branch and one.branch == self._branch]
        candidates = [one for one in on_branch if one.worktree in self._worktrees] or self._here or on_branch
        threads: list[_Thread] = []
        scripted = [] if candidates else exchanges.activity(self._ctx, 1, one_shot=True, worktree=self._worktree)
        for latest in _latest_of_each(candidates or scripted)[:_MAX_CHAIN]:
            threads += [thread] if (thread := self._thread(latest.conversation)).exchanges else []
            if messages.says_much(thread.fullest):
                return threads[::-1]
        fullest = max(range(len(threads)), key=lambda place: messages.width(threads[place].fullest), default=0)
        return threads[fullest::-1]

    def _thread(self, conversation: str) -> _Thread:
        found = exchanges.of_conversation(self._ctx, conversation, _MAX_EXCHANGES)[::-1]
        if len(found) == _MAX_EXCHANGES:
            first = exchanges.of_conversation(self._ctx, conversation, OPENING_REQUESTS, oldest_first=True)
            found = [one for one in first if one.record.at < found[0].record.at] + found
        return _Thread(conversation, found)

    def _later_words(self) -> list[tuple[Exchange, Part]]:
        """Return what the user said after opening each conversation. Of the same words, the last time stands."""
        later = [said for thread in self._threads for said in thread.said[1:]]
        distinct = {(part.text, self._question_before(one, part)): (one, part) for one, part in later}
        kept = set(map(id, (part for _, part in distinct.values())))
        return [(one, part) for one, part in later if id(part) in kept]

    def _question_before(self, exchange: Exchange, part: Part) -> str:
        """Return the end of the answer that a short reply responds to, if it asked something and the reader gave it."""
        if not self.is_own or part.role != "user" or len(part.text) > _SHORT_REPLY or messages.asks(part.text):
            return ""
        own = self._threads[0].exchanges
        place = own.index(exchange)
        # What came just before the oldest of the latest exchanges may not have been read.
        is_known = place not in (0, len(own) - _MAX_EXCHANGES)
        return messages.closing_question(own[place - 1].answer) if is_known else ""

    def _most_telling(self, later: list[tuple[Exchange, Part]], is_brief: bool) -> list[int]:
        """Return the places of the later messages in the order in which they get room.

        First come the last, and one that named the task if the opening did not. Then come corrections and those that
        say much, newest first, and then questions that were only answered. Go-aheads and bare pastes come last, or
        not at all.
        """
        places = list(reversed(range(len(later))))
        much = [place for place in places if messages.says_much(pastes.typed(later[place][1].text))]
        steering = [place for place in much if not _was_only_answered(*later[place])]
        corrections = [place for place in places if later[place][1].role != "user"]
        little = places if self.is_own or not much else []
        tasks = [opening(thread.exchanges) for thread in self._threads]
        naming = [place for place in much if later[place][0] in tasks and later[place][1].role == "user"]
        first = [*places[:1], *naming, *(steering[:1] if is_brief else [*much[:1], *steering[:2], *steering[-1:]])]
        return list(dict.fromkeys([*first, *corrections[:2], *steering, *corrections, *much, *little]))

    def _said(self, exchange: Exchange, part: Part, *, where: bool = False) -> Item:
        notes = [_ROLE_NOTES[part.role]] if part.role in _ROLE_NOTES else []
        if question := self._question_before(exchange, part):
            notes.append(f"in reply to {quote_for_prompt(question, _QUESTION, keep_end=True)}")
        label = self._label(exchange, *notes, *(self._where(exchange) if where else ()))
        title, rest = markdown.split_title(part.text)
        if title and part.role == "user" and self._has_moved_on(exchange):
            # What came of the plan may have departed from its steps, so only its purpose still holds.
            steps = re.sub(_PURPOSE, "", rest, count=1)
            return Item(label, part.text.removesuffix(steps) + "…" * bool(steps))
        text = pastes.shortened(part.text, keep_start=where)
        return Item(label, text, keep_end=not title and (not where or len(text) < 1500))

    def _has_moved_on(self, exchange: Exchange) -> bool:
        """Whether the request was answered with changes to files, or a later one has a title, as a new plan does."""
        later = (one for thread in self._threads for one in thread.exchanges if one.record.at > exchange.record.at)
        return bool(exchange.answer and exchange.files) or any(markdown.split_title(one.request)[0] for one in later)

    def _answers(self) -> list[Item]:
        """Return the last answer, after the last one about real work if the conversation ended with a chore."""
        answered = self._answered
        real = [one for one in answered if messages.says_much(one.request) or len(one.answer) > _REPORT]
        # Without what came of it, a question that the user has answered would look open.
        sequel = [
            later for one, later in pairwise(answered) if one in real[-1:] and messages.closing_question(one.answer)
        ]
        shown = list({id(one): one for one in (*real[-1:], *sequel, *answered[-1:])}.values())
        items = [
            Item(
                self._label(one, "the agent"),
                _unlinked(one.answer),
                keep_end=True,
                mark=captured.ANSWER + one.record.ref,
            )
            for one in shown
        ]
        if self.latest and self.latest.request and not self.latest.answer:
            items.append(Item("the last request has no answer: it was interrupted, or is still being worked on"))
        return items

    def _open_steps(self, checkpoint: Record | None) -> tuple[list[Item], bool]:
        """Return the latest plan's open steps, and whether the work has left them behind."""
        plan = next(filter(None, (exchanges.plan(self._ctx, thread.id) for thread in reversed(self._threads))), None)
        steps = [step for step in exchanges.steps_of(plan) if step.status != "completed"] if plan else []
        if not (plan and steps):
            return [], False
        is_checkpointed = checkpoint and checkpoint.at > plan.updated and not self.is_own
        if not (is_checkpointed or went_on_after(plan.updated, self._answered)):
            return [Item(step.status.replace("_", " "), step.text) for step in steps], False
        label = f"may be done, not updated since {'the checkpoint' if is_checkpointed else 'later work'}"
        # A conversation that is under way may well have put a step off.
        is_put_off = {step: self.is_own and step.status == "pending" for step in steps}
        return [Item("pending" if is_put_off[step] else label, step.text) for step in steps], not self.is_own

    @cached_property
    def working_set(self) -> WorkingSet:
        # The project's latest exchanges and then this worktree's older ones, each once.
        activity = list({(one.conversation, one.record.at): one for one in self._recent + self._here}.values())
        taken_up = [one for thread in self._threads for one in thread.exchanges]
        return WorkingSet(self._ctx.checkout.root, activity, taken_up, is_own=self.is_own)

    def _other(self, latest: Exchange) -> Item | None:
        first = exchanges.of_conversation(self._ctx, latest.conversation, OPENING_REQUESTS, oldest_first=True)
        asked = [one for one in first if one.request]
        if not asked:
            return None
        notes = [times.age(latest.record.at, self._now), *self._where(latest)]
        plan = exchanges.plan(self._ctx, latest.conversation)
        same_work = [one for one in self._recent if (one.worktree, one.branch) == (latest.worktree, latest.branch)]
        steps = exchanges.steps_of(plan) if plan and not went_on_after(plan.updated, same_work) else []
        if left := sum(step.status != "completed" for step in steps):
            notes.append(f"{counted(left, 'step')} of its plan open")
        requests = dict.fromkeys([asked[0].request, opening(asked).request])
        titles = (markdown.split_title(text)[0] or pastes.shortened(text, keep_start=True) for text in requests)
        return Item(f"{asked[0].record.ref} ({', '.join(notes)})", " | ".join(titles))

    def _where(self, exchange: Exchange) -> list[str]:
        notes = {
            f"branch {quote_unless_word(exchange.branch)}": exchange.branch not in ("", self._branch),
            "another worktree": exchange.worktree not in self._worktrees,
            "one-shot run": exchange.is_one_shot,
        }
        return [note for note, applies in notes.items() if applies]

    def _label(self, exchange: Exchange, *notes: str) -> str:
        return f"{exchange.record.ref} ({', '.join([times.age(exchange.record.at, self._now), *notes])})"


def _latest_of_each(activity: list[Exchange]) -> list[Exchange]:
    latest: dict[str, Exchange] = {}
    for exchange in activity:
        latest.setdefault(exchange.conversation, exchange)
    return list(latest.values())


def went_on_after(at: int, turns: list[Exchange]) -> bool:
    """Whether one of the turns began after this time, and edited or committed something."""
    return any(one.record.at > at and (one.files or one.commits) for one in turns)


def opening(thread: Sequence[Exchange]) -> Exchange:
    """Return the exchange that names the task, given a conversation's exchanges from the oldest on."""
    asked = [one for one in thread if one.request] or thread
    return next((one for one in asked[:OPENING_REQUESTS] if messages.names_a_task(one.request)), asked[0])


def _was_only_answered(exchange: Exchange, part: Part) -> bool:
    """Whether the user asked something, and the turn ended with nothing changed."""
    return bool(exchange.answer) and not (exchange.files or exchange.commits) and messages.asks(part.text)


def _unlinked(answer: str) -> str:
    return re.sub(_FILE_LINK, r"\1", answer) if "](/" in answer else answer
