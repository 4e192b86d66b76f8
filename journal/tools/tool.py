"""A tool is one typed function. Its signature gives validation and JSON Schema, and its docstring gives help."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Literal, TypeVar

from journal.capture import waiting
from journal.context import Context
from journal.errors import InvalidArgument, ReadOnly, short_repr, suggestion
from journal.records import boundaries, masking
from journal.team import shared
from journal.tools.arguments import ArgumentPolicy, Parameter
from journal.util.jsonio import Json

Effect = Literal["read", "write", "erase"]
_Function = TypeVar("_Function", bound=Callable[..., Any])
# Gemini CLI adds this to every schema, and sends it back.
_HOST_ARGUMENTS = ("wait_for_previous",)
# Redacting this many characters takes up to about 0.1 s.
_LONG_ARGUMENTS = 15_000


class Toolset:
    """Tools that are listed together, and take their arguments under one policy."""

    def __init__(self, policy: ArgumentPolicy | None = None) -> None:
        self.policy = policy or ArgumentPolicy()
        self.tools: dict[str, Tool] = {}

    def tool(
        self, effect: Effect, *, idempotent: bool = False, own_transaction: bool = False, redacts: bool = False
    ) -> Callable[[_Function], _Function]:
        """Declare as a tool a function of a Context and its arguments. A write with `own_transaction` has slow
        work to do first, or writes in batches. One that `redacts` has such work when it is given a long text."""

        def declare(function: _Function) -> _Function:
            self.tools[function.__name__] = Tool(function, effect, idempotent, own_transaction, redacts, self.policy)
            return function

        return declare


class Tool:
    """A declared function, with its parameters, its listing and its transaction."""

    def __init__(
        self,
        function: Callable[..., Any],
        effect: Effect,
        idempotent: bool,
        own_transaction: bool,
        redacts: bool,
        policy: ArgumentPolicy,
    ) -> None:
        self.name = function.__name__
        self.function, self.effect = function, effect
        self._own_transaction, self._redacts = own_transaction, redacts
        self._idempotent, self._policy = idempotent, policy

    @property
    def description(self) -> str:
        """The docstring's first paragraph, which is all that a model sees."""
        return " ".join((self.function.__doc__ or "").split("\n\n")[0].split())

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        # Read from the function itself, and only when the tool is used: `inspect` would slow every start.
        # The annotations are strings, so a toolset's module needs `from __future__ import annotations`.
        function, code = self.function, self.function.__code__
        names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        defaults = dict(
            zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False)
        )
        defaults.update(function.__kwdefaults__ or {})
        declared = (
            Parameter(
                name,
                eval(function.__annotations__[name], function.__globals__),
                name not in defaults,
                defaults.get(name),
                self._policy,
            )
            for name in names
        )
        return {parameter.name: parameter for parameter in declared}

    def listing(self) -> Json:
        """Return the tool as MCP's tools/list gives it."""
        schema: Json = {
            "type": "object",
            "properties": {
                name: parameter.schema() for name, parameter in self.parameters.items() if parameter.arg.listed
            },
        }
        if self._required:
            schema["required"] = self._required
        hints = {"readOnlyHint": self.effect == "read"}
        if self.effect != "read":
            hints["destructiveHint"] = self.effect == "erase"
            if self._idempotent:
                hints["idempotentHint"] = True
        hints["openWorldHint"] = False
        return {"name": self.name, "description": self.description, "inputSchema": schema, "annotations": hints}

    def opens_own_transaction(self, arguments: Mapping[str, Any]) -> bool:
        """True if the call has slow work to do before it takes the write lock."""
        return self._own_transaction or (self._redacts and len(str(arguments)) > _LONG_ARGUMENTS)

    def call(self, ctx: Context, arguments: Mapping[str, Any], wait_seconds: float | None = None) -> Any:
        """Check the arguments, and run the tool in its transaction or the caller's."""
        if not ctx.db.in_transaction:
            waiting.take_all(ctx, wait_seconds=0)
        if not self._policy.compat:
            return self._call(ctx, arguments, wait_seconds)
        with boundaries.lifted(), masking.as_given():  # the originals know neither projects nor credentials
            return self._call(ctx, arguments, wait_seconds)

    def _call(self, ctx: Context, arguments: Mapping[str, Any], wait_seconds: float | None) -> Any:
        values, ignored = self.bind(arguments)
        if self.effect != "read" and ctx.db.read_only:
            raise ReadOnly(f"{self.name} writes, and the journal is open read-only")
        is_own = self.opens_own_transaction(arguments)
        if ctx.db.writing or not (is_own or self.effect == "read"):
            result = self._run_in_transaction(ctx, values, wait_seconds)
        else:
            shared.follow(ctx)
            with nullcontext() if is_own else ctx.db.read():
                result = self.function(ctx, **values)
        if ignored and isinstance(result, dict):
            result["ignored"] = ignored
        return result

    def _run_in_transaction(self, ctx: Context, values: Json, wait_seconds: float | None) -> Any:
        """Run the function under the write lock, and add to its result the shared files that it changed."""
        with shared.writing(ctx, wait_seconds) as changed:
            result = self.function(ctx, **values)
        if changed and not self._policy.compat:
            result["changed_files"] = changed
        return result

    @cached_property
    def _required(self) -> list[str]:
        return [name for name, parameter in self.parameters.items() if parameter.required]

    @cached_property
    def _by_spelling(self) -> dict[str, Parameter]:
        return {
            spelling: parameter
            for parameter in self.parameters.values()
            for spelling in (parameter.name, parameter.keyword, *parameter.arg.aliases)
        }

    def bind(self, arguments: Mapping[str, Any]) -> tuple[Json, list[str]]:
        """Return the checked arguments by keyword, and the names of those that a compatibility toolset ignores."""
        values: Json = {}
        ignored = []
        for name, given in arguments.items():
            parameter = self._by_spelling.get(name)
            if parameter is None:
                if name in _HOST_ARGUMENTS:
                    continue
                if not self._policy.compat:
                    raise InvalidArgument(
                        f"{self.name} has no argument {short_repr(name)}.{suggestion(str(name), self.parameters)} "
                        f"It takes: {', '.join(self.parameters)}"
                    )
                ignored.append(name)
                continue
            value = parameter.convert(given)
            if value is not None and values.setdefault(parameter.keyword, value) != value:
                raise InvalidArgument(f"'{parameter.name}' is given twice, once as '{name}', with different values")
        for name in self._required:
            if self.parameters[name].keyword not in values:
                raise InvalidArgument(f"{self.name} needs the argument '{name}'")
        return values, ignored
