"""What one call of a hook has to store. It is plain data, so that it can wait for a journal that is busy."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, get_args

from journal import hosts
from journal.context import Context
from journal.conversations import capturing
from journal.conversations.capturing import Progress
from journal.hosts import events
from journal.records import captured, lookup

if TYPE_CHECKING:
    from journal.capture.cleaning import Clean
    from journal.capture.opt_outs import OptOuts
    from journal.capture.tail import Tail

# Stands for a turn that is not kept. No record has this ref.
WITHHELD = "withheld"
# A long turn's transcript is read in pieces of this size, so that the hook at its end has no more to do than any other.
_PIECE_BYTES = 200_000


class Delivery(NamedTuple):
    """Its events have been through `cleaning`."""

    conversation: str
    at: int
    folder: str
    project: str | None = None
    branch: str = ""
    is_one_shot: events.OneShot = False
    # The hook's event, if it is to be captured. A start is "resume", "fork" or "compact" where it is one of those.
    moment: str = ""
    happened: "tuple[Clean, ...]" = ()
    goes_on: bool = False  # the host has set the agent to work again on the last request
    transcript: str = ""
    size: int = 0  # of the transcript
    changed: tuple[tuple[str, int], ...] = ()  # files, each with when
    own_calls: tuple[tuple[str, str], ...] = ()  # the session that each call of the journal named, and its ref
    context: str = ""  # the model's context that was given something
    marks: tuple[str, ...] = ()
    is_afresh: bool = False
    opened: str = ""  # the folder in which the host was started
    reply: tuple[str, int, str | None, list[str]] | None = None  # as `reminders.add` takes it
    showings: tuple[tuple[str, str], ...] = ()  # as `outcomes.save` takes them

    @property
    def ends_turn(self) -> bool:
        return self.moment in ("stop", "end", "compact")

    def to_json(self) -> str:
        return json.dumps({**self._asdict(), "happened": [[type(event).__name__, *event] for event in self.happened]})

    @classmethod
    def from_json(cls, text: str) -> "Delivery":
        from journal.capture.cleaning import Clean

        fields, kinds = json.loads(text), {kind.__name__: kind for kind in get_args(Clean)}
        happened = [kinds[name](*values) for name, *values in fields["happened"]]
        for plan in (event for event in happened if isinstance(event, events.Plan)):
            plan.steps[:] = map(events.Step._make, plan.steps)
        return cls(**{**fields, "happened": tuple(happened)})


def read_tail(ctx: Context, delivery: Delivery, opt_outs: "OptOuts") -> "Tail | None":
    """Return the part of the transcript that was new when the hook ran, if it is one that reads that."""
    if not (delivery.transcript and (delivery.ends_turn or delivery.moment in ("tool", "tool_failed"))):
        return None
    with ctx.db.read():
        progress = capturing.progress(ctx, delivery.conversation)
    span = range(progress.offset, delivery.size)
    if progress.exchange == WITHHELD or not (delivery.ends_turn or len(span) > _PIECE_BYTES):
        return None
    with suppress(OSError):  # the hook's own event is still good
        if reader := hosts.get(delivery.conversation.partition(":")[0]).transcript_reader(delivery.transcript):
            from journal.capture.tail import Tail

            return Tail(delivery.transcript, reader, span, opt_outs, goes_on=not delivery.ends_turn)
    return None


def store(ctx: Context, delivery: Delivery, opt_outs: "OptOuts", tail: "Tail | None") -> None:
    """Store it, inside a write."""
    if delivery.own_calls:
        _follow_session(ctx, delivery)
    if delivery.moment:
        # A conversation's own order must hold even if the clock is set back.
        delivery = delivery._replace(at=max(delivery.at, capturing.progress(ctx, delivery.conversation).at + 1))
        progress = _capture(ctx, delivery, opt_outs, tail)
        capturing.save_progress(ctx, delivery.conversation, progress._replace(at=delivery.at))
    if delivery.context:
        captured.mark_shown(ctx, delivery.context, list(delivery.marks), afresh=delivery.is_afresh)
    if delivery.reply:
        from journal.records import reminders

        reminders.add(ctx, *delivery.reply)
    if delivery.showings:
        from journal.records import outcomes

        outcomes.save(ctx, delivery.showings)


def _capture(ctx: Context, delivery: Delivery, opt_outs: "OptOuts", tail: "Tail | None") -> Progress:
    progress = capturing.progress(ctx, delivery.conversation)
    skipped = Progress(0, WITHHELD, delivery.size, WITHHELD)
    if capturing.mode(ctx, delivery.at) != "on" or (delivery.ends_turn and progress.exchange == WITHHELD):
        return skipped
    if delivery.moment in ("resume", "fork"):
        for event in (one for one in delivery.happened if isinstance(one, events.Rewind)):
            from journal.capture import rewinds

            rewinds.rewind(ctx, delivery.conversation, event, delivery.at)
        # What the transcript then holds is the past, and was either kept or not meant to be.
        return skipped._replace(exchange=None)
    if delivery.goes_on or any(isinstance(event, events.Prompt) for event in delivery.happened):
        progress = progress._replace(is_answered=False)
    if not (delivery.happened or delivery.changed or tail):
        return progress
    from journal.capture import cleaning
    from journal.capture.recorder import Recorder, Source
    from journal.records import sessions

    is_one_shot = delivery.is_one_shot or (tail.is_one_shot if tail else False)
    session = sessions.current_name(ctx)
    if session and delivery.happened and is_one_shot is not True:
        edits = any(isinstance(event, events.Edit) and event.paths for event in delivery.happened)
        sessions.follow(ctx, session, on_branch=edits)
    cleaning.mask_stored(ctx, delivery.conversation, opt_outs)
    source = Source(
        delivery.conversation, ctx.checkout, opt_outs, delivery.branch, is_one_shot, session, delivery.opened
    )
    answer = next((event.text for event in delivery.happened if isinstance(event, events.Answer)), "")
    if tail:
        progress = tail.record(ctx, source, progress, answer)
    recorder = Recorder(ctx, source, progress.exchange, is_live=True)
    if answer and progress.is_answered and not tail:
        recorder.leave_unless_said(answer)  # its prompt never arrived
    recorder.record_changed(dict(delivery.changed))
    for each in delivery.happened:
        recorder.record(each, delivery.at)
    recorder.flush()
    return progress._replace(exchange=recorder.exchange, is_answered=progress.is_answered or bool(answer))


def _follow_session(ctx: Context, delivery: Delivery) -> None:
    """Give the conversation, and the turn that it is in, the session that its call of the journal worked in."""
    from journal.records import sessions, store

    found = (sessions.worked_in(ctx, *call) for call in reversed(delivery.own_calls))
    if (session := next(filter(None, found), None)) is None:
        return
    sessions.follow(ctx, session, on_branch=False)
    ref = capturing.progress(ctx, delivery.conversation).exchange
    if turn := lookup.by_ref(ctx, ref) if ref else None:
        store.revise(ctx, turn, session=session)
