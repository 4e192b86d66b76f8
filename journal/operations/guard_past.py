"""Tries guards on the project's captured conversations."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from journal.context import Context
from journal.conversations import model, requirements
from journal.conversations import store as conversations
from journal.conversations.model import Exchange, Step
from journal.records.model import Record
from journal.shell.guards import Change, guards_command, guards_path
from journal.text.display import counted

_MAX_CONVERSATIONS = 200
_LOOKED_BACK = 500  # steps


@dataclass(frozen=True, kw_only=True)
class Past:
    """What a guard would have done in the project's latest conversations."""

    conversations: int
    stopped: int  # the conversations in which it would have stopped a call
    exchanges: int  # the exchanges with such a call
    kept: int = 0  # the conversations in which what it requires had passed before each matching call

    def in_words(self) -> str:
        if not self.conversations:
            return "No conversation is captured here yet, so there is no past to try the guard on."
        among = f"{self.stopped:,} of {counted(self.conversations, 'captured conversation')}"
        matched = f" It matches calls in {counted(self.exchanges, 'exchange')}." * bool(self.stopped)
        kept = f" In {counted(self.kept, 'other conversation')}, what it requires had passed first." * bool(self.kept)
        return f"This guard would have fired in {among}.{matched}{kept}"


class _Done(NamedTuple):
    step: Step
    conversation: str
    exchange: str


class History:
    """The steps of the latest conversations, which are read once for any number of guards."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def past(self, rule: Record) -> Past:
        """Count the conversations and exchanges that ran a command or changed a file that the rule guards."""
        root, details = self._ctx.checkout.root, rule.details

        @cache
        def is_guarded(kind: str, text: str) -> bool:
            if kind == "run":
                return guards_command(details, text)
            return guards_path(details, [Change(name, os.path.join(root, name)) for name in text.split("\n")])

        matched, stopped = set(), {}
        total, worktrees = self._read
        for done in worktrees:
            for place, (step, conversation, exchange) in enumerate(done):
                if not is_guarded(step.kind, step.text):
                    continue
                matched.add(conversation)
                line, earlier = step.text * (step.kind == "run"), done[max(place - _LOOKED_BACK, 0) : place]
                if "requires" not in details or not requirements.was_met(details, line, [one.step for one in earlier]):
                    stopped[exchange] = conversation
        fired = set(stopped.values())
        return Past(conversations=total, stopped=len(fired), exchanges=len(stopped), kept=len(matched - fired))

    @cached_property
    def _read(self) -> tuple[int, list[list[_Done]]]:
        """How many conversations there are, and the commands and edits of each worktree in order."""
        worktrees = defaultdict(list)
        with self._ctx.db.read():
            latest = conversations.latest(self._ctx, _MAX_CONVERSATIONS)
            for record in (record for one in latest for record in conversations.records_of(self._ctx, one.id)):
                exchange = str(record.details.get("exchange", record.ref))
                for step in _steps(record) if record.project == self._ctx.project and not record.forgotten else ():
                    worktrees[step.worktree].append(_Done(step, str(record.conversation), exchange))
        return len(latest), [sorted(done, key=lambda one: one.step.at) for done in worktrees.values()]


def _steps(record: Record) -> Iterator[Step]:
    if record.type == model.PAGE:
        yield from (step for _, step in model.steps_in(record) if step.kind in ("run", "edit"))
    elif record.type == "exchange" and not (turn := Exchange(record)).pages:
        # Format 2 kept only the files, and the first words of commands.
        yield from (Step("edit", record.at, name, turn.worktree) for name in turn.files)
        yield from (Step("run", record.at, str(start), turn.worktree) for start in record.details.get("starts", ()))
