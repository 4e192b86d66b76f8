"""What one call of a hook stores: its own events, the new part of the transcript, and what commands changed."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from journal import git
from journal.context import Context
from journal.hooks.call import HookCall
from journal.hosts import events
from journal.records import conversations, lookup
from journal.records.conversations import Progress

if TYPE_CHECKING:
    from journal.capture.tail import Tail

# Stands for a turn that is not kept. No record has this ref.
_WITHHELD = "withheld"
_GIT_SECONDS = 0.5


class Capture:
    """`gather` does the slow reading with no lock, and `store` then writes."""

    def __init__(self, ctx: Context, call: HookCall, *, is_on: bool) -> None:
        self._ctx, self._call, self._is_on = ctx, call, is_on
        # Of a subagent, only its work and its conclusion are the conversation's.
        shared = events.Edit | events.Run | events.Report
        self._events = [event for event in call.events if not call.subagent or isinstance(event, shared)]
        self._tail: Tail | None = None
        self._changed: dict[str, int] = {}
        path = "" if call.subagent else call.payload.text("transcript_path")
        self._transcript = path if "\0" not in path and os.path.isfile(path) else ""
        source = call.payload.text("source") if call.event == "start" else ""
        self._reads = call.event in ("stop", "end") or source == "compact"
        # What a transcript holds when it is resumed or forked is the past, and was either kept or not meant to be.
        self._skips = source in ("resume", "fork") if is_on else self._reads or call.event == "prompt"

    def gather(self) -> bool:
        """Read what is to be stored. False if there is nothing."""
        if self._skips or not self._is_on:
            return self._skips and self._ctx.db.exists
        if not self._reads:
            return bool(self._events)
        with self._ctx.db.read():
            progress = conversations.progress(self._ctx, self._call.conversation)
            turn = lookup.by_ref(self._ctx, progress.exchange) if progress.exchange else None
        if progress.exchange == _WITHHELD:  # capture came on in the middle of this turn
            self._skips = True
            return True
        if turn and turn.details.get("ran") and self._call.event == "stop":
            self._changed = self._changed_since(turn.at)
        if self._transcript and (reader := self._call.host.transcript_reader(self._transcript)):
            from journal.capture.tail import Tail

            with suppress(OSError):  # the hook's own event is still good
                self._tail = Tail(self._transcript, reader, progress.offset)
        return bool(self._events or self._changed or self._tail)

    def store(self) -> None:
        ctx, call = self._ctx, self._call
        progress = conversations.progress(ctx, call.conversation)
        if self._skips:
            size = os.path.getsize(self._transcript) if self._transcript else 0
            progress = Progress(progress.at, None if self._is_on and not self._reads else _WITHHELD, size, _WITHHELD)
        elif self._is_on:
            progress = self._record(progress)
        conversations.save_progress(ctx, call.conversation, progress._replace(at=ctx.clock.now()))

    def _record(self, progress: Progress) -> Progress:
        from journal.capture.recorder import Conversation, Recorder
        from journal.records import sessions

        ctx, call = self._ctx, self._call
        is_one_shot = call.host.is_one_shot(call.payload) or bool(self._tail and self._tail.is_one_shot)
        session = sessions.current_name(ctx)
        if session and self._events and not is_one_shot:
            edits = any(isinstance(event, events.Edit) and event.paths for event in call.events)
            sessions.follow(ctx, session, on_branch=edits)
        conversation = Conversation(
            call.conversation, ctx.checkout.root, sessions.branch_here(ctx), is_one_shot, session
        )
        if self._tail:
            progress = self._tail.record(ctx, conversation, progress)
        # Where only the transcript says whether a command passed, errors are learned from that.
        waits = self._transcript and not call.host.reports_status
        recorder = Recorder(ctx, conversation, "hooks without errors" if waits else "hooks", progress.exchange)
        recorder.record_changed(self._changed, ctx.clock.now())
        for event in self._events:
            recorder.record(event, ctx.clock.now())
        recorder.flush()
        return progress._replace(exchange=recorder.exchange)

    def _changed_since(self, at: int) -> dict[str, int]:
        """Return the uncommitted files that changed after a time, and when. A command need not name what it writes."""
        checkout, changed = self._ctx.checkout, {}
        with suppress(OSError, LookupError):  # a timeout is an OSError
            for name in git.Git(checkout.root, _GIT_SECONDS).uncommitted() if checkout.git_dir else ():
                with suppress(OSError):
                    path = os.path.join(checkout.root, name)
                    if (modified := os.stat(path).st_mtime_ns // 1000) >= at and not name.endswith("/"):
                        changed[path] = modified
        return changed


def follow_session(ctx: Context, call: HookCall) -> None:
    """Give the conversation, and the turn that it is in, the session that its call of the journal worked in."""
    from journal.records import sessions, store

    found = (sessions.worked_in(ctx, own.session, own.ref) for own in reversed(call.own_calls))
    if (session := next(filter(None, found), None)) is None:
        return
    sessions.follow(ctx, session, on_branch=False)
    ref = conversations.progress(ctx, call.conversation).exchange
    if turn := lookup.by_ref(ctx, ref) if ref else None:
        store.revise(ctx, turn, session=session)
