"""Reads the new part of a running conversation's transcript, for what no hook is told."""

import os
from collections.abc import Iterator
from itertools import islice

from journal.capture.recorder import MAX_MESSAGE, Conversation, Recorder
from journal.capture.secrets import Secrets
from journal.context import Context
from journal.hosts import events
from journal.hosts.transcript import TranscriptReader, parsed
from journal.records import conversations, exchanges, lookup
from journal.records.conversations import Progress
from journal.records.exchanges import Exchange
from journal.util.files import open_binary

# More than this unread is a past that hooks never saw, which is for `journal backfill`. Only its end is read.
_MAX_UNREAD = 8 << 20
_END = 1 << 20


class Tail:
    """The events after an offset. Reading them needs no lock on the journal."""

    def __init__(self, path: str, reader: TranscriptReader, start: int) -> None:
        self._start = start
        self._has_gap = False
        # Each event with its time, if known, and the offset from which a reader would give it again.
        self._events: list[tuple[events.Event, int | None, int]] = []
        self._end = offset = start
        for line_start, line in self._lines(path):
            offset = offset if reader.holds_prompt else line_start
            if reader.may_matter(line) and (entry := parsed(line)):
                self._events += [(event, reader.at, offset) for event in reader.read(entry)]
        self._events += [(event, reader.at, self._end) for event in reader.finish()]
        self.is_one_shot = reader.is_one_shot

    def record(self, ctx: Context, conversation: Conversation, progress: Progress) -> Progress:
        """Store the events, and return how far the conversation has then been captured."""
        if progress.offset != self._start:
            return progress  # another hook has read them meanwhile
        recorder = Recorder(ctx, conversation, "transcript", None if self._has_gap else progress.offset_exchange)
        record = lookup.by_ref(ctx, progress.exchange) if progress.exchange else None
        live = Exchange(record) if record else None
        is_answered = live is None or bool(live.answer)
        if live and not conversations.has_message(ctx, live.record.ref):
            self._match_last_prompt(ctx, live)
        exchange, end = progress.exchange, self._end
        is_past_hooks = exchange is None or exchange == recorder.exchange
        turn_start = progress.offset, recorder.exchange
        for place, (event, at, offset) in enumerate(self._events):
            if isinstance(event, events.Prompt) and is_past_hooks and not is_answered:
                end = offset  # the next turn has begun, and its own hooks are still to come
                break
            if isinstance(event, events.Prompt):
                turn_start = offset, recorder.exchange
                if at:
                    recorder.match_unprompted(event, at, self._next_prompt_at(place) or ctx.clock.now())
            recorder.record(event, min(at or ctx.clock.now(), ctx.clock.now()))
            if isinstance(event, events.Prompt) and is_past_hooks:
                exchange = recorder.exchange  # no hook reported this prompt
                if live and live.hooked:
                    recorder.leave_errors_to_hooks()
            is_past_hooks = is_past_hooks or exchange == recorder.exchange
        recorder.flush()
        # More of the turn may come, and only its text in the transcript tells what to mask in that.
        end, end_exchange = turn_start if conversation.secrets else (end, recorder.exchange)
        return progress._replace(exchange=exchange, offset=end, offset_exchange=end_exchange)

    def _next_prompt_at(self, place: int) -> int | None:
        later = islice(self._events, place + 1, None)
        return next((at for event, at, _ in later if isinstance(event, events.Prompt)), None)

    def _match_last_prompt(self, ctx: Context, live: Exchange) -> None:
        """Take the last prompt for the hooks' turn if none has its words: a host may reword one, or report none."""
        prompts = [event for event, _, _ in self._events if isinstance(event, events.Prompt)]
        keys = {exchanges.key_of(Secrets().cleaned(ctx, prompt.text, MAX_MESSAGE)) for prompt in prompts}
        if prompts and exchanges.key_of(live.request) not in keys:
            conversations.match_message(ctx, prompts[-1].id, live.record.ref)

    def _lines(self, path: str) -> Iterator[tuple[int, bytes]]:
        """Yield each whole line with its offset. One that is still being written is left for the next time."""
        with open_binary(path) as file:
            size = os.fstat(file.fileno()).st_size
            if self._end > size:  # the file was written anew
                self._end, self._has_gap = 0, True
            file.seek(self._end)
            if size - self._end > _MAX_UNREAD:
                file.seek(size - _END)
                self._end, self._has_gap = size - _END + len(file.readline()), True
            for line in file:
                if not line.endswith(b"\n") and not parsed(line):
                    return
                yield self._end, line
                self._end += len(line)
