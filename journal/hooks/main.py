"""The entry point of `journal hook HOST`. Whatever happens, it exits 0 and prints valid output or nothing."""

import json
import os
import sys
from contextlib import closing, suppress

from journal import hosts, settings
from journal.errors import BadRequest, short_repr
from journal.hooks.call import HookCall
from journal.hosts import payload
from journal.hosts.host import Host

# Long enough for the hooks of parallel tool calls to take turns. After it, an event waits in a file.
_WAIT_SECONDS = 0.5


def main(
    arguments: list[str], database: str | None, project: str | None, read_only: bool, toolsets: str | None = None
) -> int:
    """Answer the event on stdin. `arguments` names the host, and `toolsets` are those that its server lists."""
    label, empty_reply = "hook", None
    try:
        call = HookCall(_host(arguments), payload.read(sys.stdin.buffer))
        label = f"{call.host.name} {call.event_name if call.event else 'event'}"
        empty_reply = call.host.empty_reply(call.event_name)
        path = settings.database_path(database)
        if call.is_idle(path) or (not read_only and _is_repeat(call, path, project)):
            return 0

        from journal.hooks.handlers import Response
        from journal.team.shared import TeamContext

        with closing(TeamContext(database, read_only=read_only, wait_seconds=_WAIT_SECONDS)) as opened:
            ctx = opened.for_client(project=project, folder=call.project_folder(opened))
            ctx.conversation = call.conversation
            listed = settings.toolsets_in(settings.toolset_list(toolsets))
            response = Response(ctx, call, "agent" in listed or "all" in listed)
            try:
                # Reads never wait, so the model has its context even if the journal then proves to be locked.
                context = response.prepare()
                lines = response.notices() if call.host.shows_notices else []
                notice = {"systemMessage": "\n".join(lines)} if lines else {}
                empty_reply = notice or empty_reply
                if context:
                    empty_reply = None
                    reply = call.host.denial if call.event == "before_tool" else call.host.reply
                    _print(reply(call.event_name, context) | notice)
            finally:
                response.store()
    except BaseException as error:
        with suppress(Exception):
            from journal.hooks import error_log

            error_log.append(settings.database_path(database), label, error)
    finally:
        if empty_reply is not None:
            with suppress(OSError):
                _print(empty_reply)
    return 0


def _is_repeat(call: HookCall, path: str, project: str | None) -> bool:
    from journal.hooks import repeats

    if path == settings.MEMORY or not (call.events or os.path.exists(path)):
        return False  # a call that stores nothing creates no file
    return repeats.is_repeat(path, project, call.payload, repr(sys.orig_argv))


def _host(arguments: list[str]) -> Host:
    host = next((hosts.get(word) for word in arguments if word in hosts.NAMES), None)
    is_known = host is not None and bool(host.events)
    if host and is_known and not sys.stdin.isatty():
        return host
    problem = "it reads a host's event on stdin" if is_known else f"{short_repr(' '.join(arguments))} names no host"
    names = "|".join(each.name for each in hosts.every() if each.events)
    print(f"journal hook {names}: {problem}; `journal setup HOST` registers it", file=sys.stderr)
    raise BadRequest(problem)


def _print(reply: object) -> None:
    # Unbuffered, so that a closed pipe fails here and not while Python exits.
    data = json.dumps(reply).encode() + b"\n"
    while data:
        data = data[os.write(1, data) :]
