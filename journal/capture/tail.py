"""Reads the new part of a running conversation's transcript, for what no hook is told."""

from collections.abc import Iterator
from itertools import islice, takewhile

from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.capture.turn import is_within
from journal.context import Context
from journal.conversations import capturing, model
from journal.conversations.capturing import Progress
from journal.conversations.model import Exchange
from journal.hosts import events
from journal.hosts.transcript import TranscriptReader, parsed
from journal.records import lookup
from journal.util.files import open_binary

# More than this unread is a past that hooks never saw, which is for `journal backfill`. Only its end is read.
_MAX_UNREAD = 8 << 20
_END = 1 << 20


class Tail:
    """The events in a span of bytes, fit to store. Reading them needs no lock on the journal.

    While the turn `goes_on`, they end where the next reader can start.
    """

    def __init__(self, path: str, reader: TranscriptReader, span: range, opt_outs: OptOuts, *, goes_on: bool) -> None:
        self.start = span.start
        self._has_gap = False
        # Each event with its time, if known, and the offset from which a reader would give it again.
        found: list[tuple[events.Event, int | None, int]] = []
        self._end = offset = span.start
        rest = (0, offset)  # how many events there were when the reader last had nothing pending, and where
        for line_start, line in self._lines(path, span.stop):
            offset = offset if reader.holds_prompt else line_start
            if reader.may_matter(line) and (entry := parsed(line)):
                found += [(event, reader.at, offset) for event in reader.read(entry)]
            rest = rest if reader.is_midway else (len(found), line_start + len(line))
        if not goes_on:
            found += [(event, reader.at, self._end) for event in reader.finish()]
        elif 0 <= self._end - rest[1] < _END:  # some calls are never answered
            found, self._end = found[: rest[0]], rest[1]
        cleaning.learn(opt_outs, (event for event, _, _ in found))
        self._events = [(cleaning.cleaned(opt_outs, event), at, offset) for event, at, offset in found]
        self.is_one_shot = reader.is_one_shot

    def record(self, ctx: Context, source: Source, progress: Progress, answer: str) -> Progress:
        """Store the events, and return how far the conversation has then been captured. `answer` is the hook's."""
        recorder = Recorder(ctx, source, None if self._has_gap else progress.offset_exchange, is_live=False)
        record = lookup.by_ref(ctx, progress.exchange) if progress.exchange else None
        live = Exchange(record) if record else None
        is_answered = live is None or bool(live.answer)
        if live and not capturing.has_message(ctx, live.record.ref):
            self._match_last_prompt(ctx, live)
        exchange, end = progress.exchange, self._end
        is_past_hooks = exchange is None or exchange == recorder.exchange
        answered_at = next((place for place, (event, _, _) in enumerate(self._events) if _gives(event, answer)), -1)
        for place, (event, at, offset) in enumerate(self._events):
            if isinstance(event, events.Prompt) and is_past_hooks and not is_answered and place > answered_at:
                end = offset  # the next turn has begun, and its own hooks are still to come
                break
            if isinstance(event, events.Prompt) and at:
                recorder.match_unprompted(event, at, self._next_prompt_at(place) or ctx.clock.now())
            if isinstance(event, events.Rewind) and not at and live and not is_answered:
                at = live.record.at - 1  # no one rewinds within a turn
            recorder.record(event, min(at or ctx.clock.now(), ctx.clock.now()))
            if isinstance(event, events.Prompt) and is_past_hooks:
                exchange = recorder.exchange  # no hook reported this prompt
            is_past_hooks = is_past_hooks or exchange == recorder.exchange
        recorder.flush()
        return progress._replace(exchange=exchange, offset=end, offset_exchange=recorder.exchange)

    def _next_prompt_at(self, place: int) -> int | None:
        later = islice(self._events, place + 1, None)
        return next((at for event, at, _ in later if isinstance(event, events.Prompt)), None)

    def _match_last_prompt(self, ctx: Context, live: Exchange) -> None:
        """Give the hooks' turn a prompt if its ref follows from none: a host may reword one, or report none."""
        prompts = [event for event, _, _ in self._events if isinstance(event, events.Prompt)]
        same = [prompt for prompt in prompts if model.key_of(prompt.text) == model.key_of(live.request)]
        refs = model.refs_for(live.conversation, "exchange", live.request)
        is_named = live.record.ref in takewhile(lambda ref: lookup.by_ref(ctx, ref) or lookup.is_purged(ctx, ref), refs)
        if prompts and not (same and is_named):
            capturing.match_message(ctx, (same or prompts)[-1].id, live.record.ref)

    def _lines(self, path: str, size: int) -> Iterator[tuple[int, bytes]]:
        """Yield each whole line with its offset. One that is still being written is left for the next time."""
        with open_binary(path) as file:
            if self._end > size:  # the file was written anew
                self._end, self._has_gap = 0, True
            file.seek(self._end)
            if size - self._end > _MAX_UNREAD:
                file.seek(size - _END)
                self._end, self._has_gap = size - _END + len(file.readline()), True
            for line in file:
                if self._end + len(line) > size or (not line.endswith(b"\n") and not parsed(line)):
                    return
                yield self._end, line
                self._end += len(line)


def _gives(event: cleaning.Clean, answer: str) -> bool:
    return isinstance(event, events.Answer) and bool(answer) and is_within(event.text, answer)
