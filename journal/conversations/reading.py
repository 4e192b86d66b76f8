"""Puts a turn together again, in order and as text, and says what a conversation is called."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from journal.context import Context
from journal.conversations import model, open_ends, store
from journal.conversations.model import Conversation, Exchange, Role, Step, StepKind
from journal.conversations.open_ends import Thread
from journal.records.filters import Filter
from journal.records.model import Record
from journal.text import markdown
from journal.text.display import counted
from journal.text.words import shorten
from journal.util import times

_TITLE = 100
_GAP = "\n\n"
_MAX_FILES = 8
# What each thing in a turn starts with.
LABELS: dict[str, str] = {
    **{str(role): label for role, label in model.LABELS.items()},
    "remark": "Agent, while working: ",
    "plan": "Agent's plan: ",
    "subagent": "Subagent: ",
    "edit": "Edited: ",
    "passed": "Ran: ",
    "failed": "Ran, and it failed: ",
    "unknown": "Ran, with no known result: ",
    "folded": "Steps: ",
    "turn": "=== ",
}
# A line of someone's text that would pass for the start of the next thing.
_LIKE_A_LABEL = f"\n(?={'|'.join(map(re.escape, LABELS.values()))})"


class Moment(NamedTuple):
    """One thing that was said or done in a turn."""

    kind: Role | StepKind | Literal["subagent"]
    at: int
    text: str
    step: Step | None = None


def title(thread: Thread) -> str:
    """Return the name that the host gave the conversation, or else the gist of the request that set its task."""
    opening, given = open_ends.opening(thread.first), thread.first[0].title
    return shorten(given, _TITLE) or markdown.gist(open_ends.title_of(opening.request) or opening.answer, _TITLE)


def moments(ctx: Context, exchange: Exchange) -> list[Moment]:
    """Return all of a turn. The request comes first, and the last answer last."""
    said = [Moment(part.role, part.at, part.text) for part in exchange.parts]
    # The last remark of a turn that was cut short stands as its answer.
    answers = {part.text for part in exchange.parts if not part.is_users}
    steps = (step for step in store.steps(ctx, exchange.record) if step.kind != "remark" or step.text not in answers)
    done = [Moment(step.kind, step.at, step.text, step) for step in steps]
    done += [
        Moment("plan" if one.type == "plan" else "subagent", one.at, one.text)
        for one in store.reports(ctx, exchange.record)
    ]
    first = 1 if exchange.request else 0
    last = len(said)
    while last > first and not exchange.parts[last - 1].is_users and (last == len(said) or said[last].kind == "aside"):
        last -= 1
    return [*said[:first], *sorted([*done, *said[first:last]], key=lambda moment: moment.at), *said[last:]]


def turn_text(ctx: Context, exchange: Exchange) -> str:
    return _GAP.join(map(_written, moments(ctx, exchange))) or exchange.record.text


def conversation_text(ctx: Context, conversation: Conversation, *, with_steps: bool) -> str:
    """Return the exchanges from the oldest, each under its ref and time."""
    blocks = []
    for turn in store.exchanges(ctx, conversation.id, -1, oldest_first=True, among=Filter((conversation.project,))):
        every = moments(ctx, turn)
        blocks += [f"{LABELS['turn']}{turn.record.ref} {times.iso(turn.record.at)}"]
        blocks += map(_written, every) if with_steps else _folded(turn, every)
    return _GAP.join(blocks)


def offset_of(ctx: Context, exchange: Record, page: Record | None, position: int) -> int:
    """Return the place in a turn's text that answers to a position in its record or in a page, or one just before."""
    turn = Exchange(exchange)
    if page:
        placed = [(start, Moment(step.kind, step.at, step.text, step)) for start, step in model.steps_in(page)]
    else:
        starts = accumulate((len(model.LABELS[part.role] + part.text + _GAP) for part in turn.parts), initial=0)
        placed = [
            (start, Moment(part.role, part.at, part.text)) for start, part in zip(starts, turn.parts, strict=False)
        ]
    every = moments(ctx, turn)
    for start, moment in reversed(placed):
        if start <= position and moment in every:
            before = sum(len(_written(one) + _GAP) for one in every[: every.index(moment)])
            return before + position - start
    return 0


def _written(moment: Moment) -> str:
    kind, text, step = str(moment.kind), moment.text, moment.step
    if step and kind == "run":
        kind = {True: "passed", False: "failed", None: "unknown"}[step.passed]
        notes = [f"in {step.folder}"] * (step.folder not in (".", None)) + [f"exit {step.status}"] * bool(step.status)
        text += f"  # {', '.join(notes)}" * bool(notes) + "".join(f"\n  | {line}" for line in step.error.splitlines())
    elif kind == "edit":
        text = text.replace("\n", ", ")
    return LABELS[kind] + re.sub(_LIKE_A_LABEL, "\n> ", text)


def _folded(turn: Exchange, every: Sequence[Moment]) -> Iterator[str]:
    """Yield what was said to each other, with one line for all of the steps where the first of them was."""
    steps = [moment for moment in every if moment.kind not in model.LABELS]
    runs = [moment.step for moment in steps if moment.step and moment.kind == "run"]
    failed, more = sum(run.passed is False for run in runs), len(turn.files) - _MAX_FILES
    notes = {
        counted(len(runs), "command") + f", of which {failed:,} failed" * bool(failed): runs,
        **{
            counted(count, kind): count
            for kind in ("plan", "subagent")
            for count in [sum(one.kind == kind for one in steps)]
        },
        f"edited {', '.join(turn.files[:_MAX_FILES])}" + f" and {more:,} more" * (more > 0): turn.files,
    }
    held = "; ".join(note for note, applies in notes.items() if applies)
    for moment in every:
        if moment.kind in model.LABELS:
            yield _written(moment)
        elif moment is steps[0]:
            yield f"{LABELS['folded']}{len(steps):,}" + f" ({held})" * bool(held)
