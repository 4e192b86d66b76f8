"""The Python API."""

import os
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from journal import tools
from journal.compat import notes
from journal.context import Context
from journal.errors import InvalidArgument, short_repr
from journal.operations.opening import open_context
from journal.tools import agent

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _method(
    function: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate["_Caller", _Arguments], _Result]:
    """A tool as a method with the tool's own signature, so that the two cannot drift apart."""
    positional = function.__code__.co_varnames[1 : function.__code__.co_argcount]

    @wraps(function)
    def method(caller: "_Caller", /, *values: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        given = dict(zip(positional, values, strict=False))
        if len(values) > len(positional) or not given.keys().isdisjoint(named):
            raise TypeError(
                f"{function.__name__} takes by position only, and once: {', '.join(positional) or 'nothing'}"
            )
        result: _Result = caller._call(function.__name__, given | named)
        return result

    return method


class _Caller:
    _ctx: Context

    def _call(self, tool: str, args: Mapping[str, Any]) -> Any:
        return tools.find(tool).call(self._ctx, args)


class Notes(_Caller):
    """`Journal.notes`: the tools of the notes toolset."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    add = _method(notes.add_note)
    search = _method(notes.search_notes)
    delete = _method(notes.delete_note)


class Journal(_Caller):
    """A journal file, safe to share between threads. Each method is the tool of that name, and commits.

    `path` defaults to JOURNAL_DB, else the user's data folder. `project` defaults to JOURNAL_PROJECT, else the
    project of `folder` (the working directory). `clock` and `seed` make a ":memory:" journal repeatable.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        folder: str | os.PathLike[str] | None = None,
        read_only: bool = False,
        clock: str | None = None,
        seed: int | None = None,
    ) -> None:
        self._ctx = open_context(path, project=project, folder=folder, read_only=read_only, clock=clock, seed=seed)
        self.notes = Notes(self._ctx)

    def call(self, tool: str, args: Mapping[str, Any] | None = None) -> Any:
        """Calls any tool of any toolset."""
        if args is not None and not isinstance(args, Mapping):
            raise InvalidArgument(f"a tool's arguments must be a mapping, not {short_repr(args)}")
        return self._call(tool, args or {})

    resume = _method(agent.journal_resume)
    session = _method(agent.journal_session)
    log = _method(agent.journal_log)
    todo = _method(agent.journal_todo)
    remember = _method(agent.journal_remember)
    learn = _method(agent.journal_learn)
    outcome = _method(agent.journal_outcome)
    save = _method(agent.journal_save)
    search = _method(agent.journal_search)
    read = _method(agent.journal_read)
    list = _method(agent.journal_list)
    forget = _method(agent.journal_forget)

    def close(self) -> None:
        self._ctx.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
