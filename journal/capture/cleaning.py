"""Makes events fit to store, and takes a credential that is recognised late out of what is stored."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.conversations import model, store
from journal.conversations.model import Exchange
from journal.hosts import events
from journal.records import masking
from journal.records.model import map_texts
from journal.text.words import shorten

# A longer text keeps its start and its end.
_MAX_MESSAGE = 16_000
_MAX_SUMMARY = 20_000
_MAX_COMMAND = 3000
_MAX_OUTPUT = 32_000
_MAX_STEP = 300
# What follows the first lines of a here-document is mostly the contents of a file.
_LONG_DOCUMENT = r"""(<<-?\s*['"]?(\w+)['"]?.*\n(?:(?!\s*\2\b).*\n){12})(?:(?!\s*\2\b).*\n)++"""


class Ran(NamedTuple):
    """What is kept of a command. Its folders and paths are absolute, where the host names its working folder."""

    command: str
    folder: str | None  # of the job that failed, or else the first
    status: int | None
    passed: bool | None
    job: str
    error: str
    checks: list[tuple[str, str | None, bool | None]]
    written: list[str]
    commits: list[str]


Clean = (
    events.Prompt
    | events.Rewind
    | events.Remark
    | events.Answer
    | events.Comment
    | events.Title
    | events.Edit
    | Ran
    | events.Plan
    | events.Report
    | events.Summary
)


def learn(opt_outs: OptOuts, happened: Iterable[events.Event]) -> None:
    """Remember what the events hold that must stay out. It comes first, so that it holds for the earlier ones too."""
    for event in happened:
        match event:
            case events.Prompt(text) | events.Remark(_, text):
                opt_outs.learn(text, _MAX_MESSAGE, is_users=True)
            case events.Answer(text) | events.Comment(_, text) | events.Report(text) | events.Summary(text):
                opt_outs.learn(text, _MAX_SUMMARY)
            case events.Run(command, output, status):
                opt_outs.learn(f"{command}\n{output}" if status else command, _MAX_OUTPUT)
            case events.Plan(steps):
                opt_outs.learn("\n".join(step.text for step in steps), _MAX_MESSAGE)


def cleaned(opt_outs: OptOuts, event: events.Event) -> Clean:
    """Return what is kept of the event, without private text, credentials and controls."""
    match event:
        case events.Rewind():
            return event
        case events.Summary(text):
            return events.Summary(opt_outs.cleaned(text, _MAX_SUMMARY))
        case events.Edit(paths):
            return events.Edit([opt_outs.cleaned(path, _MAX_MESSAGE) for path in paths])
        case events.Run():
            return ran(opt_outs, event)
        case events.Plan(steps):
            lines = (shorten(opt_outs.cleaned(step.text, _MAX_MESSAGE), _MAX_STEP) for step in steps)
            return event._replace(steps=[step._replace(text=line) for step, line in zip(steps, lines, strict=True)])
    return event._replace(text=opt_outs.cleaned(event.text, _MAX_MESSAGE))


def ran(opt_outs: OptOuts, run: events.Run) -> Ran:
    """Return what a command did. Of its output only the lines that state an error are kept."""
    from journal.shell import calls, effects, errors

    line = opt_outs.cleaned(run.command, _MAX_OUTPUT)
    outcome = errors.outcome(line, run.output, run.status)
    if outcome.passed is False:
        outcome = errors.outcome(line, opt_outs.cleaned(run.output, _MAX_OUTPUT), run.status)
    every, start = calls.of_line(line), opt_outs.masked(run.folder)
    main = outcome.failed or next(iter(calls.jobs(line) or every), None)
    # What is removed with all that it holds is a folder, and mostly one that a build made.
    written = (
        path
        for call in every
        for path in effects.writes(call)
        if not effects.previews(call) and path not in effects.writes_below(call)
    )
    checks = [(call.text, _within(start, call.folder), passed) for call, passed in outcome.checks]
    if main and outcome.failed and all(passed is not False for _, _, passed in checks):
        # Nothing shows which of the line's checks failed, but one that is likely must not pass for fine.
        folders = {folder for text, folder, passed in checks if (text, passed) == (main.text, None)}
        checks += [(main.text, folders.pop() if len(folders) == 1 else None, False)] if folders else []
    kept = re.sub(_LONG_DOCUMENT, "\\1…\n", line) if "<<" in line else line
    return Ran(
        kept if len(kept) <= _MAX_COMMAND else f"{kept[: _MAX_COMMAND // 2]} … {kept[-_MAX_COMMAND // 2 :]}",
        _within(start, main.folder if main else ""),
        run.status,
        outcome.passed,
        outcome.failed.text[:_MAX_STEP] if outcome.failed else "",
        "\n".join(outcome.lines),
        checks,
        [] if run.status else [os.path.join(start, path) for path in written if not set(path) & set("$*?~")],
        outcome.commits,
    )


def mask_stored(ctx: Context, conversation: str, opt_outs: OptOuts) -> None:
    """Mask the newly known credentials in what is stored of the conversation, and have their bytes erased."""
    if not opt_outs.has_new_secrets:
        return
    opt_outs.has_new_secrets = False
    with masking.as_given():
        _mask_records(ctx, conversation, opt_outs)


def _mask_records(ctx: Context, conversation: str, opt_outs: OptOuts) -> None:
    def masked(text: str) -> str:
        return opt_outs.masked(text, only_secrets=True)

    for record in store.records_of(ctx, conversation):
        if masked(text := f"{record.text} {record.details}") == text:
            continue
        # The id stays, even if the agent gave it to a program as a key.
        whole = map_texts(record, lambda text: text if text == conversation else masked(text))
        if record.type == "exchange":
            exchange = Exchange(record._replace(details=whole.details))
            exchange.parts = [part._replace(text=masked(part.text)) for part in exchange.parts]
            exchange.commands = {masked(command): passed for command, passed in exchange.commands.items()}
            exchange.files = list(map(masked, exchange.files))
            content = exchange.content()
        elif record.type == model.PAGE:
            steps = [
                step._replace(
                    text=masked(step.text),
                    job=masked(step.job),
                    error=masked(step.error),
                    folder=step.folder and masked(step.folder),
                    checks=tuple(
                        model.Check(masked(one), where and masked(where), passed) for one, where, passed in step.checks
                    ),
                )
                for _, step in model.steps_in(record)
            ]
            content = model.page_content(Exchange(store.exchange_of(ctx, record)), steps)
        else:
            content = whole.text, dict(whole.details)
        if store.put(ctx, record, *content) != record:
            from journal.storage import erasing

            ctx.counters[erasing.PURGES] += 1


def _within(start: str, folder: str | None) -> str | None:
    """Return the folder that a line enters. A host may name the folder in which the line ended, and not its start."""
    if folder is None:
        return None
    has_entered = folder and not os.path.isabs(folder) and start.endswith("/" + re.sub(r"^(?:\.\./)+", "", folder))
    return start if has_entered else os.path.normpath(os.path.join(start, folder))
