"""The entry point of `journal hook HOST`. Whatever happens, it exits 0 and prints valid output or nothing."""

import json
import os
import sys
from contextlib import closing, suppress

from journal import settings
from journal.errors import BadRequest, short_repr
from journal.hosts.dialects import DIALECTS

# Long enough for the hooks of parallel tool calls to take turns.
_WAIT_SECONDS = 0.75


def main(arguments: list[str], database: str | None, project: str | None, read_only: bool) -> int:
    label = "hook"
    try:
        from journal.hosts import payload as payloads

        payload = payloads.read(_host(arguments), sys.stdin.buffer)
        if payload.moment is None:
            return 0
        label = f"{payload.host} {payload.event}"

        from journal.context import Context
        from journal.hooks.handlers import Response

        ctx = Context(
            database, project=project, folder=payload.project_folder(), read_only=read_only, wait_seconds=_WAIT_SECONDS
        )
        with closing(ctx):
            response = Response(ctx, payload, _lists_agent_tools(arguments))
            # Reads never wait, so the model has its context even if the journal then proves to be locked.
            if context := response.prepare():
                _inject(payload.host, payload.event, context)
            response.store()
    except BaseException as error:
        with suppress(Exception):
            from journal.hooks import error_log

            error_log.append(settings.database_path(database), label, error)
    return 0


def _host(arguments: list[str]) -> str:
    host = next((word for word in arguments if word in DIALECTS), None)
    if host is not None and not sys.stdin.isatty():
        return host
    problem = "it reads a host's event on stdin" if host else f"{short_repr(' '.join(arguments))} names no host"
    print(f"journal hook {'|'.join(DIALECTS)}: {problem}; `journal setup HOST` registers it", file=sys.stderr)
    raise BadRequest(problem)


def _lists_agent_tools(arguments: list[str]) -> bool:
    given = ",".join(arguments).partition("--tools")[2].lstrip("=,")
    toolsets = settings.toolsets_in(settings.toolset_list(given))
    return "agent" in toolsets or "all" in toolsets


def _inject(host: str, event: str, context: str) -> None:
    reply: dict[str, object] = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    if host == "cursor":
        reply = {"additional_context": context}
    # Unbuffered, so that a closed pipe fails here and not while Python exits.
    data = json.dumps(reply).encode() + b"\n"
    while data:
        data = data[os.write(1, data) :]
