"""Whether a command line runs the command that a guard requires."""

import os
from collections.abc import Sequence

from journal.shell import calls, checks, effects, matching
from journal.shell.programs import PACKAGE_MANAGERS, Call


def places(ran: Sequence[Call], required: str) -> list[int]:
    """Return where the calls run all of the required command. Some of a check's tests do not count for it."""
    wanted = calls.one(required)
    is_check = checks.is_check(wanted)
    return [
        place
        for place, call in enumerate(ran)
        if not effects.previews(call)
        and (
            checks.covers(call, wanted)
            if is_check
            else matching.starts_with(call, required) or _is_script(call, wanted)
        )
    ]


def comes_first(ran: Sequence[Call], place: int, required: str) -> bool:
    """True if the call at this place starts only once the required command has passed, with no edit in between."""
    for earlier in places(ran[:place], required):
        modes = {word for call in ran[:earlier] if call.program == "set" for word in (*call.options, *call.arguments)}
        heeded = {"&&", *"|" * ("pipefail" in modes), *(";", "\n") * ("-e" in modes)}
        between = ran[earlier + 1 : place]
        is_chained = ran[earlier].then in heeded and all(call.then in {*heeded, "|", "$"} for call in between)
        if is_chained and not ran[earlier].is_conditional and not edits(between):
            return True
    return False


def edits(ran: Sequence[Call]) -> bool:
    """True if one of the calls changes a file below the folder where the line starts, other than by filtering a job."""
    written = (path for call in ran if not call.is_filter for path in effects.writes(call))
    return any(not os.path.isabs(path) and not path.startswith("..") for path in written)


def _is_script(call: Call, wanted: Call) -> bool:
    """True if both name one script of a package, which takes `run` or does without."""
    own, other = (each.operands[each.operands[:1] == ["run"] :] for each in (call, wanted))
    is_same = call.program == wanted.program and own[: len(other)] == other
    return is_same and call.program in PACKAGE_MANAGERS and wanted.options.keys() <= call.options.keys()
