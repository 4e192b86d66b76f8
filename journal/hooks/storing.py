"""Turns one call of a hook into a delivery, and stores that or leaves it to wait."""

import os
from contextlib import suppress

from journal.capture import delivery as deliveries
from journal.capture import waiting
from journal.capture.delivery import Delivery
from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.conversations import capturing
from journal.conversations.capturing import Mode
from journal.errors import Busy, Fault
from journal.git.history import Git
from journal.hooks.call import HookCall
from journal.hosts import events
from journal.records import lookup, projects
from journal.util import files

_GIT_SECONDS = 0.5
# With the journal free, a hook can erase one of this size in a moment.
_SMALL_BYTES = 10_000_000


def of_call(ctx: Context, call: HookCall, mode: Mode) -> tuple[Delivery, list[events.Event]]:
    """Return the call's delivery, and the events that `store` is to clean for it.

    With capture off, it says only how far the transcript is to be skipped.
    """
    delivery = Delivery(call.conversation, ctx.clock.now(), ctx.folder, ctx.given_project)
    if mode != "off" and ctx.db.exists:
        delivery = delivery._replace(own_calls=tuple(call.own_calls))
    if not ctx.settings.capture:
        return delivery, []
    source = call.payload.text("source") if call.event == "start" else ""
    moment = source if source in ("resume", "fork", "compact") else str(call.event)
    if path := call.transcript:
        delivery = delivery._replace(transcript=os.path.abspath(path), size=files.size_of(path))
    # Of a subagent, only its work and its conclusion are the conversation's.
    shared = events.Edit | events.Run | events.Report
    happened = [event for event in call.events if mode == "on" and (not call.subagent or isinstance(event, shared))]
    moves_on = not call.subagent and moment in ("prompt", "stop", "end", "resume", "fork", "compact")
    if not (happened or (moves_on and (ctx.db.exists or (mode == "on" and path and moment in ("stop", "end"))))):
        return delivery, []
    return delivery._replace(
        branch=ctx.checkout.branch(),
        is_one_shot=call.host.is_one_shot(call.payload),
        moment=moment,
        goes_on=call.goes_on,
        opened=os.environ.get(call.host.project_variable) or ctx.folder,
    ), happened


def store(
    ctx: Context, delivery: Delivery, happened: list[events.Event], mode: Mode, *, is_reachable: bool = True
) -> None:
    """Store the delivery behind those that wait. If the journal cannot be written now, it waits too."""
    opt_outs, tail = OptOuts(ctx, delivery.conversation), None
    delivery = delivery._replace(showings=tuple(ctx.unsaved_showings.pop(ctx, ())))
    if happened:
        from journal.capture import cleaning

        cleaning.learn(opt_outs, happened)
    with suppress(Busy):
        if is_reachable and mode == "on":
            tail = deliveries.read_tail(ctx, delivery, opt_outs)
            delivery = delivery._replace(changed=_changed(ctx, delivery) if delivery.moment == "stop" else ())
    if happened:
        delivery = delivery._replace(happened=tuple(cleaning.cleaned(opt_outs, each) for each in happened))
    had_new_secrets = opt_outs.has_new_secrets
    try:
        with ctx.db.write(None if is_reachable else 0):
            if is_next := waiting.take(ctx, delivery.conversation):
                if tail and tail.start != capturing.progress(ctx, delivery.conversation).offset:
                    tail = deliveries.read_tail(ctx, delivery, opt_outs)
                deliveries.store(ctx, delivery, opt_outs, tail)
    except Fault as error:
        if error.code not in ("busy", "io_error"):
            raise
        _leave(ctx, delivery, is_reachable)
        if error.code != "busy":
            raise
        return
    if not is_next:
        _leave(ctx, delivery, is_reachable)
    elif had_new_secrets:
        _erase(ctx)


def note_switch(ctx: Context, conversation: str) -> None:
    """Note when JOURNAL_CAPTURE differs from what it was, so that no transcript brings in what it kept out."""
    opt_outs, is_off = OptOuts(ctx, conversation), not ctx.settings.capture
    if opt_outs.is_off() != is_off:
        since = 0 if is_off else ctx.clock.now()
        with suppress(Fault), ctx.db.read():
            # The host may have written the prompt down before it ran this hook.
            since = since or capturing.progress(ctx, conversation).at
        opt_outs.switch(is_off=is_off, since=since)


def _leave(ctx: Context, delivery: Delivery, is_reachable: bool) -> None:
    with suppress(Fault):
        if is_reachable and not delivery.project:  # its worktree may be gone by the time that it is stored
            with ctx.db.read():
                delivery = delivery._replace(project=projects.name_of(ctx.db, ctx.project))
    waiting.leave(ctx.db.path, delivery)


def _erase(ctx: Context) -> None:
    """Erase the bytes of a credential that was stored before it was known as one."""
    from journal.storage import erasing

    with ctx.db.read():
        if not erasing.is_pending(ctx.db):
            return
        is_small = ctx.db.size() <= _SMALL_BYTES
    if not (is_small and erasing.scrub(ctx.db)):
        from journal.sync import background

        background.start(["--db", ctx.db.path, "forget", "--finish"], 0)


def _changed(ctx: Context, delivery: Delivery) -> tuple[tuple[str, int], ...]:
    """Return the uncommitted files that changed in the turn, and when. A command need not name what it writes."""
    with ctx.db.read():
        ref = capturing.progress(ctx, delivery.conversation).exchange
        turn = lookup.by_ref(ctx, ref) if ref else None
    checkout, changed = ctx.checkout, []
    if turn and turn.details.get("ran") and checkout.git_dir:
        with suppress(OSError, LookupError):  # a timeout is an OSError
            for name in Git(checkout.root, _GIT_SECONDS).uncommitted():
                with suppress(OSError):
                    path = os.path.join(checkout.root, name)
                    if (modified := os.stat(path).st_mtime_ns // 1000) >= turn.at and not name.endswith("/"):
                        changed.append((path, modified))
    masked = OptOuts(ctx, delivery.conversation).masked
    return tuple((masked(path), modified) for path, modified in changed)
