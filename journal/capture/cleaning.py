"""Makes events fit to store, and takes a credential that is recognised late out of what is stored."""

from collections.abc import Iterable
from typing import Any

from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.hosts import events
from journal.records import exchanges
from journal.records.exchanges import Exchange

# A longer text keeps its start and its end.
_MAX_MESSAGE = 16_000
_MAX_SUMMARY = _MAX_COMMAND = 20_000
_MAX_OUTPUT = 32_000
# What an error's details keep of commands and their output. The rest are ids and paths.
_QUOTING = ("command", "job", "error", "commands", "folders", "instead", "trying", "fix")


def learn(opt_outs: OptOuts, happened: Iterable[events.Event]) -> None:
    """Remember what the events hold that must stay out. It comes first, so that it holds for the earlier ones too."""
    for event in happened:
        match event:
            case events.Prompt(text) | events.Remark(_, text):
                opt_outs.learn(text, _MAX_MESSAGE, is_users=True)
            case events.Answer(text) | events.Report(text) | events.Summary(text):
                opt_outs.learn(text, _MAX_SUMMARY)
            case events.Run(command, output, status):
                opt_outs.learn(f"{command}\n{output}" if status else command, _MAX_OUTPUT)
            case events.Plan(steps):
                opt_outs.learn("\n".join(step.text for step in steps), _MAX_MESSAGE)


def cleaned(opt_outs: OptOuts, event: events.Event) -> events.Event:
    """Return the event without private text, credentials and controls."""
    match event:
        case events.Summary(text):
            return events.Summary(opt_outs.cleaned(text, _MAX_SUMMARY))
        case events.Edit(paths):
            return events.Edit(list(map(opt_outs.masked, paths)))
        case events.Run(command, output):
            command, output = opt_outs.cleaned(command, _MAX_COMMAND), opt_outs.cleaned(output, _MAX_OUTPUT)
            return event._replace(command=command, output=output)
        case events.Plan(steps):
            return event._replace(steps=[one._replace(text=opt_outs.cleaned(one.text, _MAX_MESSAGE)) for one in steps])
    return event._replace(text=opt_outs.cleaned(event.text, _MAX_MESSAGE))


def mask_stored(ctx: Context, conversation: str, opt_outs: OptOuts) -> bool:
    """Mask the newly known credentials in what is stored of the conversation. True if their bytes must be erased."""
    if not opt_outs.has_new_secrets:
        return False
    opt_outs.has_new_secrets, has_changed = False, False

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: masked(each) if key in _QUOTING else each for key, each in value.items()}
        if isinstance(value, list):
            return list(map(masked, value))
        return opt_outs.masked(value, only_secrets=True) if isinstance(value, str) else value

    for record in exchanges.records_of(ctx, conversation):
        if record.type != "exchange":
            has_changed |= exchanges.put(ctx, record, masked(record.text), masked(dict(record.details))) != record
            continue
        exchange = Exchange(record)
        exchange.parts = [part._replace(text=masked(part.text)) for part in exchange.parts]
        exchange.commands = {masked(command): passed for command, passed in exchange.commands.items()}
        exchange.starts, exchange.files = masked(exchange.starts), masked(exchange.files)
        exchange.save(ctx)
        has_changed |= exchange.record != record
    if has_changed:
        from journal.storage import erasing

        ctx.counters[erasing.PURGES] += 1
    return has_changed
