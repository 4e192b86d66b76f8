"""The one recorder, which stores a conversation's events whether they come from hooks or from a transcript.

Recording a transcript twice changes nothing, and it may report a turn before or after the hooks have.
"""

import os
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from journal import git, limits
from journal.capture import rewinds
from journal.capture.cleaning import Clean, Ran
from journal.capture.opt_outs import OptOuts
from journal.capture.turn import MAX_LISTED, Turn
from journal.context import Context
from journal.conversations import capturing, model, store, tables
from journal.conversations.model import Check, Exchange, Origin, Part, PlanStep, Role, Step
from journal.hosts import events
from journal.records import lookup, matching, reminders
from journal.records.model import Record, unmasked
from journal.text.words import shorten
from journal.util import jsonio, refs, times

# Wake-ups and notices can prolong a turn for days. Past this size, their answers start another exchange.
_MAX_EXCHANGE = 30_000


class Source(NamedTuple):
    """A conversation, and where it stands."""

    id: str  # as `Host.conversation_id` gives it
    checkout: git.Checkout
    opt_outs: OptOuts
    branch: str = ""
    is_one_shot: events.OneShot = False
    session: str | None = None
    folder: str = ""  # in which the host was started

    @property
    def origin(self) -> Origin:
        origin: Origin = {"conversation": self.id, "worktree": self.checkout.worktree_id}
        if self.branch:
            origin["branch"] = self.branch[: limits.NAME]
        if self.is_one_shot:
            origin["one_shot"] = True
        return origin


class _Places:
    """Where the folders lie that a transaction has asked about."""

    def __init__(self) -> None:
        self.of = cache(git.Checkout.place_of)


class Recorder:
    """Records one conversation, inside a write. `flush` must come before that ends.

    `exchange` is the ref of the turn in progress, and `is_live` says that the events come from hooks.
    """

    def __init__(self, ctx: Context, source: Source, exchange: str | None, *, is_live: bool) -> None:
        self.source = source
        self.added = 0  # exchanges
        self.exchange: str | None = None
        self._ctx, self._is_live = ctx, is_live
        self._current: Turn | None = None
        self._place_of = ctx.db.state(_Places).of
        self._turn_to(exchange)

    def record(self, event: Clean, at: int) -> None:
        """Store an event that happened at this time."""
        # A prompt always counts, since it tells that a turn is withheld.
        if isinstance(event, events.Prompt):
            self._start_turn(Part("user", event.text, at), list(filter(None, (event.id, event.alias))), at)
            if event.place and self.exchange:
                rewinds.take_place(self._ctx, self.source.id, event.place, self.exchange, at)
        elif isinstance(event, events.Rewind):
            self._rewind(event, at)
        elif not self._is_withheld and (self._is_live or self._was_on(at)):
            match event:
                case events.Remark(role, text):
                    self._say(role, text, at)
                case events.Answer(text, is_aside):
                    self._say("aside" if is_aside else "agent", text, at)
                case events.Comment(kind, text):
                    if text and (turn := self._own_turn(at)):
                        turn.add(Step(kind, at, text, turn.worktree, turn.branch, self._is_live))
                case events.Title(text):
                    self._name(shorten(text, limits.NAME), at)
                case events.Edit(paths):
                    self._edit(paths, at)
                case Ran():
                    self._run(event, at)
                case events.Plan():
                    self._plan(event, at)
                case events.Report(text):
                    self._add_once("subagent", text, at)
                case events.Summary(text):
                    self._add_once("summary", text, at)

    def match_unprompted(self, prompt: events.Prompt, at: int, until: int) -> None:
        """Before a transcript's prompt is recorded, give it the turn that hooks began without one in its time.

        No hook reports some prompts, such as /goal, so the first tool call starts an exchange that has no words.
        """
        ctx, conversation = self._ctx, self.source.id
        for ref in takewhile(self._was_stored, model.refs_for(conversation, "exchange")):
            record = lookup.by_ref(ctx, ref)
            if record and at <= record.created < until and not capturing.has_message(ctx, ref):
                own = model.refs_for(conversation, "exchange", prompt.text)
                if all(capturing.has_message(ctx, other) for other in takewhile(self._was_stored, own)):
                    capturing.match_message(ctx, prompt.id, ref)
                return

    def leave_unless_said(self, answer: str) -> None:
        """Leave the turn in progress, unless it has this answer already."""
        if not self._current or self._current.place_of("agent", answer) is None:
            self._turn_to(None)

    def record_changed(self, changed: dict[str, int]) -> None:
        """Store the files that are found to have changed in the turn, each with the time at which it last did."""
        if (turn := self._current) and (changed := {path: at for path, at in changed.items() if self._was_on(at)}):
            turn.edited = max(turn.edited, *changed.values())
            self._edit([path for path in changed if self._file(path) not in turn.files][:MAX_LISTED], turn.edited)

    def flush(self) -> None:
        """Store what the turn in progress holds so far. One that holds nothing has not begun."""
        if (turn := self._current) and not turn.is_empty:
            self.added += not turn.record.id
            turn.folder = turn.folder or self.source.opt_outs.masked(jsonio.encodable(self.source.folder))
            # A transcript may tell this only after the prompt has been stored.
            if self.source.is_one_shot and turn.conversation == self.source.id:
                turn.notes["one_shot"] = self.source.is_one_shot is True or not self._is_a_persons(turn)
            turn.save()
        elif turn and not turn.record.id:
            self.exchange = self._current = None

    def _rewind(self, event: events.Rewind, at: int) -> None:
        self.flush()
        exchange, self._current = self.exchange, None
        lacks_turns = self.source.opt_outs.was_ever_off or (exchange and lookup.is_purged(self._ctx, exchange))
        if not (event.turns and lacks_turns):
            rewinds.rewind(self._ctx, self.source.id, event, at)
        self._turn_to(exchange)

    def _is_a_persons(self, turn: Turn) -> bool:
        """Whether the conversation has changed a file, or run a command for a second request. Helpers do neither."""
        before, _ = store.around(self._ctx, turn.record, 1)
        has_run = any(step.kind == "run" for step in turn.steps) or (turn.pages and not turn.is_one_shot)
        return bool(turn.files or (before and (has_run or not Exchange(before[0]).is_one_shot)))

    @property
    def _is_withheld(self) -> bool:
        """Whether the turn was forgotten, purged, or made while capture was off. Nothing more of it is kept then."""
        return self.exchange is not None and self._current is None

    def _turn_to(self, ref: str | None) -> Record | None:
        self.flush()
        record = lookup.by_ref(self._ctx, ref) if ref else None
        self.exchange, self._current = ref, Turn(self._ctx, record) if record and not record.forgotten else None
        return record

    def _start_turn(self, opening: Part | None, ids: list[str], at: int) -> None:
        """Make a new exchange the current one, or the one that is already there for the message with these ids."""
        ctx = self._ctx
        known = next(filter(None, (capturing.exchange_of_message(ctx, one) for one in ids)), None)
        earlier = self._current
        self.flush()
        # The same words may come many times. A hook's are new; a transcript's are the first that no message has.
        candidates = model.refs_for(self.source.id, "exchange", opening.text if opening else "")
        if ids:
            ref = known or next(ref for ref in candidates if not capturing.has_message(ctx, ref))
            for one in ids:
                capturing.match_message(ctx, one, ref)
        else:
            ref = next(ref for ref in candidates if not self._was_stored(ref))
        is_wanted = self._was_on(at) and not matching.was_erased(ctx, self.source.id, at)
        if not (self._turn_to(ref) or known or lookup.is_purged(ctx, ref)) and is_wanted:
            turn = self._begin(ref, at)
            if ids and earlier and (missed := earlier.give_up_live(at)):
                earlier.save()
                for step in missed:
                    turn.add(step)
        if opening and self._current and not self._current.request:
            self._current.parts.insert(0, opening)

    def _begin(self, ref: str, at: int) -> Turn:
        self._current = turn = Turn(self._ctx, self._draft("exchange", ref, at))
        # What hooks report now is the latest work, even if a clock that was ahead has dated other work later.
        for latest in store.latest(self._ctx, 1) if self._is_live else ():
            if latest.position > max(at, self._ctx.clock.now()) + times.CLOCK_SLACK:
                turn.ahead = latest.position + 1 - at
        return turn

    def _turn(self, at: int) -> Turn | None:
        """Return the turn in progress, starting one if capture began after the user's message."""
        if self.exchange is None and self._is_live:
            self._start_turn(None, [], at)
        return self._current

    def _own_turn(self, at: int) -> Turn | None:
        """Return the turn in progress, unless a fork only repeats it."""
        return turn if (turn := self._turn(at)) and turn.conversation == self.source.id else None

    def _say(self, role: Role, text: str, at: int) -> None:
        if not text or not (turn := self._turn(at)):
            return
        if (place := turn.place_of(role, text)) is not None:
            if place and turn.parts[place].at == turn.record.created:  # format 2 noted no times
                turn.parts[place], turn.ended = turn.parts[place]._replace(at=at), max(turn.ended, at)
            return
        if sum(len(part.text) for part in turn.parts) > _MAX_EXCHANGE:
            ref = next(model.refs_for(self.source.id, "continuation", text))
            if self._turn_to(ref) or lookup.is_purged(self._ctx, ref):
                return
            turn = self._begin(ref, at)
        turn.parts.append(Part(role if turn.answer or role != "aside" else "agent", text, at))
        turn.ended = max(turn.ended, at)

    def _name(self, title: str, at: int) -> None:
        """Give the conversation a title, which its first exchange holds."""
        if title and (turn := self._own_turn(at)):
            first = next(iter(store.exchanges(self._ctx, self.source.id, 1, oldest_first=True)), turn)
            if first.record.ref == turn.record.ref:
                turn.title = title
            else:
                store.put(self._ctx, first.record, *Exchange(unmasked(first.record)).content(title=title))

    def _edit(self, paths: list[str], at: int) -> None:
        if (files := list(dict.fromkeys(filter(None, map(self._file, paths))))) and (turn := self._own_turn(at)):
            place = self._place(os.path.dirname(os.path.join(self.source.checkout.root, paths[0])))
            turn.add(Step("edit", at, "\n".join(files), *place[:2], self._is_live))

    def _run(self, ran: Ran, at: int) -> None:
        if not (turn := self._own_turn(at)):
            return
        if turn.is_of_format_2 and ran.passed is False and not self._is_live:
            error = tables.error_key(ran.error.splitlines(), ran.job)
            if capturing.may_have_been_removed(self._ctx, error, at):
                return
        self._edit(ran.written, at)
        worktree, branch, folder = self._place(ran.folder)
        # A check outside the repository says nothing of the project.
        places = ((self._place(where), command, passed) for command, where, passed in ran.checks)
        checks = tuple(
            Check(command, place[2], passed)
            for place, command, passed in places
            if place[0] == worktree and not os.path.isabs(place[2] or "")
        )
        result = (folder, ran.status, ran.passed, ran.job, ran.error, checks)
        step = Step("run", at, ran.command, worktree, branch, self._is_live, *result)
        if turn.add(step):
            turn.commits = list(dict.fromkeys([*turn.commits, *ran.commits]))[:MAX_LISTED]
            turn.notes |= {"ran": True} if self._is_live else {}
            if step.passed is not None and (reminded := reminders.unsettled(self._ctx, worktree, at)):
                from journal.reminders import errors

                errors.judge(self._ctx, reminded, step, turn.steps)

    def _plan(self, change: events.Plan, at: int) -> None:
        ctx, ref = self._ctx, next(model.refs_for(self.source.id, "plan"))
        record = store.plan(ctx, self.source.id)
        if record is None and self._was_stored(ref):
            return
        steps = {step.id: step for step in model.plan_steps(record)} if record and not change.is_whole else {}
        for ident, text, status in change.steps:
            earlier = steps.get(ident, PlanStep(ident, "pending", ""))
            steps[ident] = PlanStep(ident, status or earlier.status, text or earlier.text)
        kept = [step for step in steps.values() if step.text and step.status != "deleted"][-MAX_LISTED:]
        if kept or record:
            record = record or self._draft("plan", ref, at)
            details = {**record.details, "steps": [step.id for step in kept], "ended": at}
            store.put(ctx, record, model.plan_text(kept), details)

    def _add_once(self, event_type: str, text: str, at: int) -> None:
        ref = next(model.refs_for(self.source.id, event_type, refs.quick_id("".join(text.split()))))
        if text and not self._was_stored(ref):
            store.put(self._ctx, self._draft(event_type, ref, at), text, self.source.origin)

    def _was_stored(self, ref: str) -> bool:
        return lookup.by_ref(self._ctx, ref) is not None or lookup.is_purged(self._ctx, ref)

    def _was_on(self, at: int) -> bool:
        return capturing.mode(self._ctx, at) == "on" and not self.source.opt_outs.is_off(at)

    def _draft(self, event_type: str, ref: str, at: int) -> Record:
        return store.draft(self._ctx, event_type, ref, self.source.origin, at, self.source.session)

    def _place(self, folder: str | None) -> tuple[str, str, str | None]:
        """Return a folder's worktree and branch, and its path from that worktree's top if it lies in one."""
        own = self.source.checkout
        here = own.worktree_id, self.source.origin.get("branch", "")
        if folder is None or "\0" in folder:
            return *here, None
        worktree, path = self._place_of(own, os.path.normpath(os.path.join(own.root, folder)))
        if worktree is None or worktree.root == own.root:
            return *here, jsonio.encodable(path)
        # Which branch another worktree had is known only at the time.
        return worktree.worktree_id, jsonio.encodable(worktree.branch()) * self._is_live, jsonio.encodable(path)

    def _file(self, path: str) -> str:
        """Return a path from the top of its worktree, or "" for a scratch file, which lies in none."""
        folder, name = os.path.split(os.path.normpath(os.path.join(self.source.checkout.root, path)))
        inside = self._place(folder)[2]
        if inside is None or os.path.isabs(inside) or len(inside) + len(name) > limits.NAME:
            return ""
        return " ".join(f"{inside}/{name}".removeprefix("./").split())
