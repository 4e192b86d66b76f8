"""Reads the host's event for the journal's own tool call or command, which tells a conversation's session."""

import json
import re
from typing import NamedTuple

from journal import limits
from journal.hosts.events import Run
from journal.hosts.host import OWN_TOOLS
from journal.hosts.payload import Payload
from journal.shell import calls
from journal.util import refs

_REF = f"({refs.pattern('session', 'event', 'todo')})"
# A result starts with its ref. A host may pass it on as an object, or as JSON within JSON.
_IN_RESULT = rf'\{{\\*"ref\\*": ?\\*"{_REF}'
_IN_OUTPUT = rf'(?m)^(?:\{{\s*"ref": ?")?{_REF}(?:"|\r?$)'


class OwnCall(NamedTuple):
    """The session that a call named, and the ref of the record that it wrote. Either may be empty."""

    session: str = ""
    ref: str = ""


def of_tool(payload: Payload) -> list[OwnCall]:
    """Return what a call of one of the journal's tools tells."""
    tool = next(filter(payload.text("tool_name").endswith, OWN_TOOLS), None)
    if tool is None or (tool == "journal_todo" and not payload.value("tool_input", "claim")):
        return []
    if tool == "journal_resume":
        return [OwnCall(session)] if (session := payload.text("tool_input", "session")) else []
    return [OwnCall(ref=ref) for ref in re.findall(_IN_RESULT, json.dumps(payload.value("tool_response")))[:1]]


def of_command(run: Run) -> list[OwnCall]:
    """Return what the `journal` commands in a command line tell, in order."""
    named, writes = [], False
    for call in (call for call in calls.of_line(run.command[: limits.TEXT]) if call.program == "journal"):
        words = [part for word in call.arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        action = next((word for word in words if word in ("session", "log", "claim", "resume", "list", "search")), "")
        after = words[words.index(action) + 1 :] if action else []
        if action == "session":
            named += [OwnCall(name) for name in after[:1]]
        elif action == "resume" or (action in ("log", "claim") and not {"-n", "--limit"} & set(after)):
            named += [OwnCall(after[place + 1]) for place, word in enumerate(after[:-1]) if word in ("-s", "--session")]
        writes = writes or action in ("session", "log", "claim")
    # The line may name a session by a variable, and the output may have been sent elsewhere.
    printed = [OwnCall(ref=ref) for ref in re.findall(_IN_OUTPUT, run.output)] if writes else []
    return printed + named
