"""Takes credentials out of the text that an operation is given to store."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, Self, TypeVar

from journal.context import Context
from journal.records.model import Record
from journal.redact import redact


class _Counted(Protocol):
    """A NamedTuple whose `redacted` counts the credentials that were taken out."""

    @property
    def redacted(self) -> int: ...

    def _replace(self, *, redacted: int) -> Self: ...


class Written(NamedTuple):
    """The record that an operation stored."""

    record: Record
    redacted: int = 0


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result", bound=_Counted)


def redacting(
    operation: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate[Context, _Arguments], _Result]:
    """Decorate an operation so that every string that it is given, but a `path` to open, is redacted first."""

    @wraps(operation)
    def run(ctx: Context, /, *values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        total = 0

        def clean(value: Any) -> Any:
            nonlocal total
            if isinstance(value, list | tuple):
                return [clean(item) for item in value]
            if isinstance(value, str):
                value, count = redacted(ctx, value)
                total += count
            return value

        cleaned: Any = {name: value if name == "path" else clean(value) for name, value in named.items()}
        result = operation(ctx, *clean(values), **cleaned)
        return result._replace(redacted=result.redacted + total) if total else result

    return run


def redacted(ctx: Context, text: str) -> tuple[str, int]:
    """Return the text as it may be stored, and how many credentials were taken out."""
    return redact(text) if ctx.settings.redact else (text, 0)
