"""Finds the second arrival of an event whose host runs two registrations of the hook.

The two processes may run at the same moment, and neither may wait for the journal. So each appends a line to a small
file beside it, and the order of the lines decides. A line holds checksums and a time, and no text.
"""

import json
import os
import time
from collections import Counter

from journal.hosts.payload import Payload
from journal.util.files import HOOK_ARRIVALS, beside, private_opener
from journal.util.refs import fingerprint

# A host may run the two in turn, and allows each ten seconds.
_SECONDS = 15
# The hosts whose events have no id start them together.
_SECONDS_WITHOUT_ID = 2
_READ_BYTES = 8_000
_MAX_BYTES = 64_000
# With one of these, equal payloads are one event. Without, the user may have said the same thing again.
_EVENT_IDS = ("timestamp", "tool_use_id", "turn_id", "generation_id")


def is_repeat(database_path: str, project: str | None, payload: Payload, registration: str) -> bool:
    """Note the event's arrival, and return True if another registration has had it. In doubt, it is new."""
    event, now, arrival = fingerprint(json.dumps([project, payload.fields])), int(time.time()), os.urandom(4).hex()
    has_id = any(payload.value(key) for key in _EVENT_IDS)
    source, seconds = (arrival, _SECONDS) if has_id else (fingerprint(registration), _SECONDS_WITHOUT_ID)
    try:
        earlier = _append(beside(database_path, HOOK_ARRIVALS), f"{event} {source} {now} {arrival}\n")
    except OSError:
        return False
    lines = [line.split() for line in earlier.splitlines() if line.startswith(event)]
    counts = Counter(
        line[1] for line in lines if len(line) == 4 and line[2].isdigit() and abs(now - int(line[2])) <= seconds
    )
    return max(counts.values(), default=0) > counts[source]


def _append(path: str, line: str) -> str:
    """Append the line to the file, and return the latest lines before it."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "a+b", buffering=0, opener=private_opener) as file:
        status = os.fstat(file.fileno())
        if status.st_size > _MAX_BYTES and time.time() - status.st_mtime > _SECONDS:
            file.truncate(0)
        file.write(line.encode())
        file.seek(max(0, file.tell() - _READ_BYTES))
        return file.read().decode("ascii", "replace").partition(line)[0]
