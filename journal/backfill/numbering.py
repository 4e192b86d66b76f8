"""Knows the prompts that have no id by their words and place, where a host keeps one conversation in several files."""

from collections import Counter
from itertools import islice

from journal.capture import cleaning
from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.conversations import capturing, model
from journal.conversations.model import Exchange
from journal.hosts.events import Event, Prompt, Title
from journal.hosts.readers.base import StoreReader
from journal.hosts.transcript import TranscriptReader
from journal.records import lookup
from journal.util import times

# A hook may date a prompt so much earlier than its host does.
_SLACK = 10 * times.SECOND


class Numbering:
    """Sees one conversation's events from the first. A turn belongs to the format that gave it first."""

    def __init__(self, ctx: Context, opt_outs: OptOuts, last_read: int) -> None:
        self._ctx, self._opt_outs, self._last_read = ctx, opt_outs, last_read
        self._typed: Counter[str] = Counter()
        self._kept: Counter[str] = Counter()  # what is masked may make two prompts the same
        self._is_elsewhere = False

    def __call__(self, reader: TranscriptReader, event: Event) -> Event | None:
        """Return the event as it is to be stored, or None if its turn came from another format."""
        if isinstance(reader, StoreReader) and isinstance(event, Prompt) and not event.id:
            event = self._named(reader, event)
        return None if self._is_elsewhere and not isinstance(event, Title) else event

    def _named(self, reader: StoreReader, prompt: Prompt) -> Prompt:
        ctx, conversation = self._ctx, reader.host.conversation_id(reader.conversation)
        cleaned = cleaning.cleaned(self._opt_outs, prompt)
        assert isinstance(cleaned, Prompt)
        typed, kept = model.key_of(prompt.text), model.key_of(cleaned.text)
        while True:
            ident = f"{reader.format} {conversation} {self._typed[typed]} {typed}"
            ref = next(islice(model.refs_for(conversation, "exchange", cleaned.text), self._kept[kept], None))
            self._typed[typed] += 1
            self._kept[kept] += 1
            with ctx.db.read():
                own = capturing.exchange_of_message(ctx, ident)
                self._is_elsewhere = not own and capturing.has_message(ctx, ref)
                record = lookup.by_ref(ctx, own or ref)
            # A turn that was over before this one began had the same words, and the host has dropped it.
            if not (own and record and reader.is_dated and Exchange(record).ended + _SLACK < (reader.at or 0)):
                break
        if not reader.is_dated:  # a hook knew better, and a second reading must give the times of the first
            reader.move_to(record.created if record else max(reader.at or 0, self._last_read))
        return prompt._replace(id=ident)
