"""The one recorder, which stores a conversation's events whether they come from hooks or from a transcript.

Recording an event twice changes nothing, so both may report the same turn, in either order.
"""

import os
from itertools import takewhile
from typing import Literal, NamedTuple

from journal import limits
from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.hosts import events
from journal.records import captured, conversations, exchanges, lookup, matching
from journal.records.exchanges import Exchange, Origin, Part, PlanStep, Role
from journal.records.model import Record
from journal.util import jsonio, refs, times

# Wake-ups and notices can prolong a turn for days. Past this size, their answers start another exchange.
_MAX_EXCHANGE = 30_000
_MAX_STEP = 300
_MAX_LISTED = 100


class Conversation(NamedTuple):
    """Where a conversation takes place."""

    id: str  # as `Host.conversation_id` gives it
    root: str  # the top of its worktree
    opt_outs: OptOuts
    branch: str = ""
    is_one_shot: bool = False
    session: str | None = None

    @property
    def origin(self) -> Origin:
        origin: Origin = {"conversation": self.id, "worktree": refs.fingerprint(self.root)}
        if self.branch:
            origin["branch"] = self.branch[: limits.NAME]
        if self.is_one_shot:
            origin["one_shot"] = True
        return origin


class Recorder:
    """Records one conversation, inside a write. `flush` must come before that ends.

    `exchange` is the ref of the turn in progress. Errors are counted, so only one source may learn them: hooks do
    if `source` is "hooks", and a transcript then leaves their turns alone. "hooks without errors" leaves it to that.
    """

    def __init__(
        self,
        ctx: Context,
        conversation: Conversation,
        source: Literal["hooks", "hooks without errors", "transcript"],
        exchange: str | None = None,
    ) -> None:
        self.conversation = conversation
        self.added = 0  # exchanges
        self._ctx, self._source = ctx, source
        self.exchange: str | None = None
        self._current: Exchange | None = None
        self.is_repeat = False  # a transcript has had this turn before
        self._turn_to(exchange)

    def record(self, event: events.Event, at: int) -> None:
        """Store an event that happened at this time, and has been through `cleaning`."""
        # A prompt always counts, since it tells that a turn is withheld.
        is_past = self._source == "transcript" and not isinstance(event, events.Prompt)
        if is_past and not self._was_on(at):
            return
        match event:
            case events.Prompt(text, message):
                self._turn_to(None)
                self._start_turn(Part("user", text), message, at)
            case events.Remark(role, text):
                self._say(role, text, at)
            case events.Answer(text):
                self._say("agent", text, at)
                self._end_turn(at)
            case events.Edit(paths):
                self._edit(paths, at)
            case events.Run():
                self._run(event, at)
            case events.Plan() if not self._is_withheld:
                self._plan(event, at)
            case events.Report(text) if not self._is_withheld:
                self._add_once("subagent", text, at)
            case events.Summary(text) if not self._is_withheld:
                self._add_once("summary", text, at)

    def match_unprompted(self, prompt: events.Prompt, at: int, until: int) -> None:
        """Before a transcript's prompt is recorded, give it the turn that hooks began without one in its time.

        No hook reports some prompts, such as /goal, so the first tool call starts an exchange that has no words.
        """
        ctx, conversation = self._ctx, self.conversation.id
        for ref in takewhile(self._was_stored, exchanges.refs_for(conversation, "exchange")):
            record = lookup.by_ref(ctx, ref)
            if record and at <= record.created < until and not conversations.has_message(ctx, ref):
                own = exchanges.refs_for(conversation, "exchange", prompt.text)
                if all(conversations.has_message(ctx, other) for other in takewhile(self._was_stored, own)):
                    conversations.match_message(ctx, prompt.id, ref)
                return

    def leave_unless_said(self, answer: str) -> None:
        """Leave the turn in progress, unless it has this answer already."""
        if not (self._current and any(is_within(answer, part.text) for part in self._current.parts[1:])):
            self._turn_to(None)

    def leave_errors_to_hooks(self) -> None:
        """Note that hooks have seen the commands of the turn in progress, although not its prompt."""
        if self._current:
            self._current.hooked = True

    def record_changed(self, changed: dict[str, int], at: int) -> None:
        """Store the files that are found to have changed in the turn, each with the time at which it last did."""
        changed = {path: when for path, when in changed.items() if conversations.mode(self._ctx, when) == "on"}
        self._list_files(list(changed), at)
        for error in self._unresolved_errors(at) if changed else ():
            # What changed before a command failed was no attempt to fix it.
            if later := self._inside_worktree([path for path in changed if changed[path] > error.at][:_MAX_LISTED]):
                from journal.capture import failures

                failures.note_edits(self._ctx, [error], later, self._place(at))

    def flush(self) -> None:
        """Store what the turn in progress holds so far. One that holds nothing has not begun."""
        current = self._current
        if current and (current.parts or current.files or current.commands or current.commits):
            self.added += not current.record.id
            current.save(self._ctx)
        elif current and not current.record.id:
            self.exchange = self._current = None

    @property
    def _is_withheld(self) -> bool:
        """Whether the turn was forgotten, purged, or made while capture was off. Nothing more of it is kept then."""
        return self.exchange is not None and self._current is None

    @property
    def _learns_errors(self) -> bool:
        if self._source == "transcript":
            return not (self.is_repeat or self._is_withheld or (self._current and self._current.hooked))
        return self._source == "hooks" and not self._is_withheld

    def _turn_to(self, ref: str | None) -> Record | None:
        self.flush()
        record = lookup.by_ref(self._ctx, ref) if ref else None
        self.exchange, self._current = ref, Exchange(record) if record and not record.forgotten else None
        return record

    def _start_turn(self, opening: Part | None, message: str, at: int) -> None:
        """Make a new exchange the current one, or the one that is already there for this message."""
        ctx = self._ctx
        self.flush()
        known = conversations.exchange_of_message(ctx, message) if message else None
        self.is_repeat = known is not None
        # The same words may come many times. A hook's are new; a transcript's are the first that no message has.
        candidates = exchanges.refs_for(self.conversation.id, "exchange", opening.text if opening else "")
        if message:
            ref = known or next(ref for ref in candidates if not conversations.has_message(ctx, ref))
            conversations.match_message(ctx, message, ref)
        else:
            ref = next(ref for ref in candidates if not self._was_stored(ref))
        is_wanted = self._was_on(at) and not matching.was_erased(ctx, self.conversation.id, at)
        if not (self._turn_to(ref) or known or lookup.is_purged(ctx, ref)) and is_wanted:
            self._current = Exchange(self._draft("exchange", ref, at))
            self._current.hooked = self._source == "hooks"
        if opening and self._current and not self._current.request:
            self._current.parts.insert(0, opening)

    def _turn(self, at: int) -> Exchange | None:
        """Return the turn in progress, starting one if capture began after the user's message."""
        if self.exchange is None and self._source != "transcript":
            self._start_turn(None, "", at)
        return self._current

    def _say(self, role: Role, text: str, at: int) -> None:
        if not text or not (current := self._turn(at)):
            return
        said = (part.text for part in current.parts if (part.role == "agent") == (role == "agent"))
        if any(is_within(text, earlier) if role == "agent" else text == earlier for earlier in said):
            return
        if sum(len(part.text) for part in current.parts) > _MAX_EXCHANGE:
            ref = next(exchanges.refs_for(self.conversation.id, "continuation", text))
            if self._turn_to(ref) or lookup.is_purged(self._ctx, ref):
                return
            hooked, current = current.hooked, Exchange(self._draft("exchange", ref, at))
            self._current, current.hooked = current, hooked
        current.parts.append(Part(role, text))

    def _end_turn(self, at: int) -> None:
        """Leave in doubt the errors that the turn worked on and did not try again."""
        has_worked = self._current and (self._current.files or self._current.starts)
        if has_worked and (errors := self._unresolved_errors(at)):
            from journal.capture import failures

            failures.note_answer(self._ctx, errors)

    def _unresolved_errors(self, at: int) -> list[Record]:
        """Return the last day's errors that this source follows. With none, `failures` need not be loaded."""
        since = at - times.DAY
        return captured.unresolved_errors(self._ctx, self._place(at), since, _MAX_LISTED) if self._learns_errors else []

    def _edit(self, paths: list[str], at: int) -> None:
        if (files := self._list_files(paths, at)) and (errors := self._unresolved_errors(at)):
            from journal.capture import failures

            failures.note_edits(self._ctx, errors, files, self._place(at))

    def _list_files(self, paths: list[str], at: int) -> list[str]:
        """Add the paths that lie in the worktree to the turn's files, and return those."""
        if (files := self._inside_worktree(paths)) and (current := self._turn(at)):
            current.files = list(dict.fromkeys([*current.files, *files]))[:_MAX_LISTED]
        return files

    def _run(self, run: events.Run, at: int) -> None:
        from journal.capture import commands, failures, jobs

        if jobs.is_read_only(run):
            return
        self._edit(commands.written_paths(run), at)
        if current := self._turn(at):
            ran = {self._line(command): passed for command, passed in commands.checks(run).items()}
            current.commands |= {
                command: passed for command, passed in ran.items() if len(current.commands) < _MAX_LISTED
            }
            starts = commands.starts(run)
            current.starts = list(dict.fromkeys([*current.starts, *starts]))[:_MAX_LISTED]
            current.commits = list(dict.fromkeys([*current.commits, *commands.commits(run)]))[:_MAX_LISTED]
            current.ran = current.ran or self._source != "transcript"
        if self._learns_errors:
            failures.note_run(self._ctx, run, self._place(at))

    def _plan(self, change: events.Plan, at: int) -> None:
        ctx, ref = self._ctx, next(exchanges.refs_for(self.conversation.id, "plan"))
        record = exchanges.plan(ctx, self.conversation.id)
        if record is None and self._was_stored(ref):
            return
        steps = {step.id: step for step in exchanges.steps_of(record)} if record and not change.is_whole else {}
        for ident, text, status in change.steps:
            earlier = steps.get(ident, PlanStep(ident, "pending", ""))
            steps[ident] = PlanStep(ident, status or earlier.status, self._line(text) or earlier.text)
        kept = [step for step in steps.values() if step.text and step.status != "deleted"][-_MAX_LISTED:]
        if kept or record:
            exchanges.put_plan(ctx, record or self._draft("plan", ref, at), kept)

    def _add_once(self, event_type: str, text: str, at: int) -> None:
        ref = next(exchanges.refs_for(self.conversation.id, event_type, refs.quick_id("".join(text.split()))))
        if text and not self._was_stored(ref):
            exchanges.put(self._ctx, self._draft(event_type, ref, at), text, self.conversation.origin)

    def _was_stored(self, ref: str) -> bool:
        return lookup.by_ref(self._ctx, ref) is not None or lookup.is_purged(self._ctx, ref)

    def _draft(self, event_type: str, ref: str, at: int) -> Record:
        return exchanges.draft(self._ctx, event_type, ref, self.conversation.origin, at, self.conversation.session)

    def _place(self, at: int) -> captured.Place:
        origin = self.conversation.origin
        branch = origin.get("branch", "")
        return captured.Place(origin["conversation"], origin["worktree"], at, branch, self.conversation.root)

    def _inside_worktree(self, paths: list[str]) -> list[str]:
        """Return the paths that lie in the worktree, relative to it. Scratch files are no part of the work."""
        top, inside = os.path.join(self.conversation.root, ""), []
        for path in (os.path.normpath(os.path.join(top, path)) for path in paths if "\0" not in path):
            path = path if path.startswith(top) else os.path.realpath(path)
            if path.startswith(top) and len(path) <= len(top) + limits.NAME:
                inside.append(self._line(path.removeprefix(top).replace(os.sep, "/")))
        return inside

    def _was_on(self, at: int) -> bool:
        return conversations.mode(self._ctx, at) == "on" and not self.conversation.opt_outs.is_off(at)

    def _line(self, text: str) -> str:
        return " ".join(captured.cleaned(self._ctx, jsonio.encodable(text), _MAX_STEP).split())


def is_within(text: str, earlier: str) -> bool:
    """True if an answer is already there. A hook may have had all of a message that a transcript has in parts."""
    return "".join(text.split()) in "".join(earlier.split())
