"""Takes credentials out of the text that an operation is given to store."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, Self, TypeVar

from journal.capture.opt_outs import OptOuts
from journal.context import Context
from journal.records.model import Record
from journal.redact import redact
from journal.util import times


class _Counted(Protocol):
    """A NamedTuple whose `redacted` counts the credentials that were taken out."""

    @property
    def redacted(self) -> int: ...

    def _replace(self, *, redacted: int) -> Self: ...


class Written(NamedTuple):
    """The record that an operation stored."""

    record: Record
    redacted: int = 0


# The arguments that choose something, and are not stored as the caller's words.
_NO_TEXT = ("path", "scope", "status", "via", "at", "until", "ref", "replaces", "after", "evidence")
# A turn that was interrupted never ends, so one in which nothing has happened for this long is taken to be over.
_LONGEST_SILENCE = 12 * 60 * times.MINUTE
_MAX_AT_ONCE = 32
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result", bound=_Counted)


def redacting(
    operation: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate[Context, _Arguments], _Result]:
    """Decorate an operation so that every text that it is given is redacted first."""

    @wraps(operation)
    def run(ctx: Context, /, *values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        cleaned, total = _redacted_value(ctx, values)
        for name, value in named.items():
            if value and name not in _NO_TEXT:
                named[name], count = _redacted_value(ctx, value)
                total += count
        result = operation(ctx, *cleaned, **named)
        return result._replace(redacted=result.redacted + total) if total else result

    return run


def _redacted_value(ctx: Context, value: Any) -> tuple[Any, int]:
    """Redact a string, or each one in a list. Any other value stays as it is."""
    if isinstance(value, str):
        return redacted(ctx, value)
    if not isinstance(value, (list, tuple)):
        return value, 0
    items, total = [], 0
    for given in value:
        item, count = _redacted_value(ctx, given)
        items.append(item)
        total += count
    return items, total


def redacted(ctx: Context, text: str) -> tuple[str, int]:
    """Return the text as it may be stored, and how many credentials were taken out."""
    text, count = redact(text) if ctx.settings.redact else (text, 0)
    for conversation in conversations_in_hand(ctx):
        if (masked := OptOuts(ctx, conversation).masked(text)) != text:
            text, count = masked, count + 1
    return text, count


def conversations_in_hand(ctx: Context) -> set[str]:
    """Return the conversations that the client may be acting for.

    Most hosts do not tell a server theirs, and it outlasts a /clear. So any that is in a turn in this worktree counts.
    """
    found = {ctx.conversation} if ctx.conversation else set()
    if ctx.confined and ctx.db.exists:
        from journal.conversations import capturing, store

        with ctx.db.read():
            since = ctx.clock.now() - _LONGEST_SILENCE
            recent = store.latest(ctx, _MAX_AT_ONCE, worktree=ctx.checkout.worktree_id, since=since)
            found |= {one.id for one in recent if not capturing.progress(ctx, one.id).is_answered}
    return found
