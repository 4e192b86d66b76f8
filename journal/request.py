"""Requests, which are many calls in one transaction, and streams, which commit each line."""

import io
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

from journal import tools
from journal.context import Context
from journal.errors import BadRequest, JournalError, short_repr, suggestion
from journal.operations.opening import open_context
from journal.settings import MEMORY
from journal.tools.tool import Tool
from journal.util import jsonio
from journal.util.jsonio import Json

Plan = list[tuple[Tool, Json]]

_SETTINGS = {"database": str, "project": str, "clock": str, "seed": int}
_CALL_KEYS = frozenset(["tool", "args", "as"])
_NOTES_KEYS = ("namespace", "notes", "query")


def run(
    request: Mapping[str, Any],
    *,
    database: str | os.PathLike[str] | None = None,
    project: str | None = None,
    read_only: bool = False,
) -> dict[str, Any]:
    """Run a request and return what the command would print. `database` and `project` override its own."""
    if not isinstance(request, Mapping):
        raise BadRequest(f"a request is an object with 'calls', or with 'tool' and 'args', not {short_repr(request)}")
    if request.keys().isdisjoint(("calls", "tool")) and not request.keys().isdisjoint(_NOTES_KEYS):
        reply = run(_notes_as_calls(request), database=database, project=project, read_only=read_only)
        *added, found = reply["results"]
        return {"ids": [note["id"] for note in added], "matches": found["matches"]}
    calls, given = _calls_of(request), _settings_of(request)
    plan = plan_of(calls)
    ctx = open_context(
        given["database"] if database is None else database,
        project=project or given["project"],
        read_only=read_only,
        clock=given["clock"],
        seed=given["seed"],
    )
    with closing(ctx):
        return {"database": ctx.db.path, "results": run_plan(ctx, plan)}


def plan_of(calls: list[Any]) -> Plan:
    """Find each call's tool, which needs no journal."""
    plan: Plan = []
    try:
        for call in calls:
            plan.append((_tool_of(call), call))
    except JournalError as error:
        error.call = len(plan)
        raise
    return plan


def run_plan(ctx: Context, plan: Plan) -> list[Any]:
    """Return each call's result. All of them are stored, or none."""
    with _transaction(ctx, plan):
        return _run_calls(ctx, plan)


def from_values(values: list[Any]) -> Any:
    """Return the request in a file: its one object, or its calls as a list or as JSON Lines."""
    if not values:
        raise BadRequest("the request is empty; see `journal --help`")
    if len(values) == 1:
        return {"calls": values[0]} if isinstance(values[0], list) else values[0]
    head = values[0]
    if isinstance(head, dict) and head.keys() <= _SETTINGS.keys():
        return {**head, "calls": values[1:]}
    return {"calls": values}


def stream(ctx: Context, source: io.BufferedReader, answer: Callable[[Json], None]) -> None:
    """Run and answer one call a line. A line that fails does not end the stream."""
    for number, line in jsonio.read_lines(source, endless=True):
        try:
            call = jsonio.parse_line(number, line)
            reply = {"result": _tool_of(call).call(ctx, call.get("args") or {})}
        except JournalError as error:
            reply = {"error": error.as_json()}
        answer(reply)


def _transaction(ctx: Context, plan: Plan) -> AbstractContextManager[None]:
    if len(plan) == 1:  # the tool has its own, and does its slow work outside it
        return nullcontext()
    return ctx.db.write() if not ctx.db.read_only and any(tool.effect != "read" for tool, _ in plan) else ctx.db.read()


def _notes_as_calls(request: Mapping[str, Any]) -> Json:
    """Return a notes request as an ordinary one, so that an error's `call` is the index of the note at fault."""
    _refuse_unknown(request, [*_NOTES_KEYS, "limit", *_SETTINGS], "a notes request")
    for key, expected in zip(_NOTES_KEYS, (str, list, str), strict=True):
        if not isinstance(request.get(key), expected):
            raise BadRequest(f"a notes request needs '{key}', {'a string' if expected is str else 'a list of notes'}")
    calls = []
    for index, note in enumerate(request["notes"]):
        if not (isinstance(note, Mapping) and all(isinstance(note.get(key), str) for key in ("title", "body"))):
            raise BadRequest(f"notes[{index}] must be an object with the strings 'title' and 'body'")
        _refuse_unknown(note, ["title", "body"], f"notes[{index}]")
        calls.append({"tool": "add_note", "args": {"namespace": request["namespace"], **note}})
    calls.append({"tool": "search_notes", "args": {key: request.get(key) for key in ("namespace", "query", "limit")}})
    given = _settings_of(request)
    return {**given, "database": MEMORY if given["database"] is None else given["database"], "calls": calls}


def _calls_of(request: Mapping[str, Any]) -> list[Any]:
    lone = "tool" in request and "calls" not in request
    _refuse_unknown(request, [*_SETTINGS, *(_CALL_KEYS if lone else ["calls"])], "a request")
    calls = [{key: request[key] for key in _CALL_KEYS if key in request}] if lone else request.get("calls")
    if not isinstance(calls, list):
        raise BadRequest('a request needs \'calls\', a list such as [{"tool": "journal_resume"}]')
    return calls


def _settings_of(request: Mapping[str, Any]) -> Json:
    for key, expected in _SETTINGS.items():
        if request.get(key) is not None and type(request[key]) is not expected:
            raise BadRequest(
                f"'{key}' must be {'a string' if expected is str else 'an integer'}, not {short_repr(request[key])}"
            )
    return {key: request.get(key) for key in _SETTINGS}


def _refuse_unknown(given: Mapping[str, Any], known: list[str], what: str) -> None:
    for key in given:
        if key not in known:
            raise BadRequest(
                f"{what} has no key {short_repr(key)}.{suggestion(str(key), known)} "
                f"It takes: {', '.join(sorted(known))}"
            )


def _tool_of(call: Any) -> Tool:
    if not isinstance(call, dict):
        raise BadRequest(f"a call is an object with 'tool' and 'args', not {short_repr(call)}")
    if not call.keys() <= _CALL_KEYS:
        _refuse_unknown(call, list(_CALL_KEYS), "a call")
    if not isinstance(call.get("tool"), str):
        raise BadRequest("a call needs 'tool', the name of a tool")
    if not isinstance(call.get("args"), dict | None):
        raise BadRequest(f"'args' must be an object, not {short_repr(call['args'])}")
    if "as" in call and not (isinstance(call["as"], str) and call["as"] and "." not in call["as"]):
        raise BadRequest(f"'as' must be a name without a dot, not {short_repr(call['as'])}")
    return tools.find(call["tool"])


def _run_calls(ctx: Context, plan: Plan) -> list[Any]:
    results: list[Any] = []
    named: Json = {}
    try:
        for tool, call in plan:
            arguments = {name: _substituted(value, named) for name, value in (call.get("args") or {}).items()}
            results.append(tool.call(ctx, arguments))
            if "as" in call:
                named[call["as"]] = results[-1]
    except JournalError as error:
        if error.exit_status == BadRequest.exit_status or error.code == "missing_extra":
            error.call = len(results)
        raise
    return results


def _substituted(value: Any, named: Json, *, in_list: bool = False) -> Any:
    """Replace {"$from": "name.key"}, as an argument or an item of one, by that part of an earlier result."""
    if isinstance(value, list) and not in_list:
        return [_substituted(item, named, in_list=True) for item in value]
    if not (isinstance(value, dict) and value.keys() == {"$from"}):
        return value
    found: Any = named
    for step in str(value["$from"]).split("."):
        try:
            found = found[int(step) if isinstance(found, list) else step]
        except (LookupError, TypeError, ValueError):
            raise BadRequest(
                f"'$from' {short_repr(value['$from'])} finds no {short_repr(step)}; "
                "it starts with an earlier call's 'as' name"
            ) from None
    return found
