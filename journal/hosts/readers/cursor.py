"""What Cursor's three formats share. It may keep one conversation in two of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from journal.hosts.events import Comment, Event, Plan
from journal.hosts.host import edit_of, patched_paths, plan_step
from journal.hosts.payload import Payload
from journal.hosts.readers.base import StoreReader, as_object, objects
from journal.hosts.user_text import tagged

SHELLS = ("Shell", "run_terminal_cmd", "run_terminal_command_v2")
_EDITORS = (
    *("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "ApplyPatch", "EditNotebook"),
    *("write", "search_replace", "edit_file", "edit_file_v2", "delete_file", "apply_patch"),
)
_PATH_KEYS = ("path", "file_path", "relativeWorkspacePath", "target_file", "target_notebook")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_STAMP = r"\w+, (\w{3})\w* (\d+), (\d+), (\d+):(\d+)\s([AP])M \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"


class CursorReader(StoreReader):
    is_dated = False
    sees_start = False  # a compaction or an upgrade may have dropped messages

    def _prompt(self, message: str) -> Iterator[Event]:
        """Start a turn with a message as the model got it, where the user's words follow the host's blocks."""
        self._date(_minute(tagged(message.partition("<user_query>")[0], "timestamp")))
        if not (text := tagged(message, "user_query")):
            text = message.lstrip()
            while (block := re.match(r"<(timestamp|rules|\w+_\w+)\b", text)) and f"</{block[1]}>" in text:
                text = text.partition(f"</{block[1]}>")[2].lstrip()
        yield from self._begin_turn(text)

    def _change(self, tool: str, arguments: object) -> Iterator[Event]:
        """Yield what a call that succeeded did to files or to the plan."""
        call = as_object(arguments)
        if tool in _EDITORS:
            patch = arguments if isinstance(arguments, str) else call.text("patch") or call.text("input")
            yield edit_of(self.folder, [*map(call.text, _PATH_KEYS), *patched_paths(patch)])
        elif tool in ("TodoWrite", "todo_write") and (items := objects(call.value("todos"))):
            steps = [plan_step(item.text("id"), item.text("content"), _status(item)) for item in items]
            yield Plan(steps, not call.value("merge"))
        elif tool in ("CreatePlan", "create_plan"):
            yield Comment("plan", call.text("plan"))


def _status(item: Payload) -> str:
    return item.text("status").lower().removeprefix("todo_status_")


def _minute(stamp: str) -> str | None:
    """Return in ISO 8601 a time such as "Friday, Jul 10, 2026, 1:29 PM (UTC-7)"."""
    if found := re.fullmatch(_STAMP, stamp):
        month, day, year, hour, minute, half, sign, hours, minutes = found.groups("0")
        with suppress(ValueError, OverflowError):
            zone = timezone(timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1))
            clock = int(hour) % 12 + 12 * (half == "P"), int(minute)
            return datetime(int(year), _MONTHS.index(month) + 1, int(day), *clock, tzinfo=zone).isoformat()
    return None
