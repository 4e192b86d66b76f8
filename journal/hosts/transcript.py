"""What the readers of hosts' transcripts share."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from journal.errors import InvalidArgument
from journal.hosts.events import Answer, Event
from journal.hosts.payload import Payload
from journal.util import times

if TYPE_CHECKING:
    from journal.hosts.host import Host


class TranscriptReader:
    """Turns the entries of one transcript into events. It may start at any entry, and skips what it doesn't know.

    Its attributes describe the conversation as of the latest entry, as far as that is known.
    """

    def __init__(self, host: "Host") -> None:
        self.host = host
        self.conversation = ""  # the host's own id
        self.folder = ""
        self.branch = ""
        self.url = self.commit = ""  # of the repository, at the start
        self.is_one_shot = False  # a script started it, not a person
        self.is_subagent = False
        self._timestamp = ""
        # The agent's latest text, which is its answer if the turn ends here, and whether it has called a tool since.
        self._said = ""
        self._went_on = False
        self._said_at = ""

    @property
    def at(self) -> int | None:
        """The time of the latest entry that had one."""
        with suppress(InvalidArgument):
            return times.parse(self._timestamp, "timestamp")
        return None

    @property
    def holds_prompt(self) -> bool:
        """True while an entry that was read may yet turn out to be a prompt."""
        return False

    def may_matter(self, line: bytes) -> bool:
        """False for a line that is sure to give no event, and so need not be parsed."""
        return True

    def look_ahead(self, lines: Iterable[str]) -> None:
        """Go through a whole file before it is read, where a later line can take back an earlier one."""

    def find_folder(self, path: str, known: Iterable[str]) -> str:
        """Return the conversation's folder, which may be one of those `known`, or "" if it can't be told."""
        return self.folder

    def read(self, entry: Payload) -> Iterator[Event]:
        """Yield what the entry says happened."""
        raise NotImplementedError

    def finish(self, *, has_ended: bool = False) -> Iterator[Event]:
        """Yield the answer with which the entries so far end. While the file may grow, only a closing text counts."""
        if has_ended or not self._went_on:
            yield from self._end_turn()

    def _say(self, text: str) -> None:
        if text.strip():
            self._said, self._went_on, self._said_at = text, False, self._timestamp

    def _end_turn(self) -> Iterator[Event]:
        said, self._said = self._said, ""
        if said:
            # What ends the turn may be a prompt that comes days later.
            latest, self._timestamp = self._timestamp, self._said_at
            yield Answer(said)
            self._timestamp = latest

    def _tool_events(self, name: str, arguments: object, response: object, error: str | None = None) -> list[Event]:
        """Return what a tool call did, by way of the event that a hook would have had for it."""
        fields = {"tool_name": name, "tool_input": arguments, "tool_response": response, "error": error}
        return self.host.tool_events(Payload({**fields, "cwd": self.folder}), failed=error is not None)


def parsed(text: str | bytes) -> Payload | None:
    """Return the JSON object in the text, or None if it holds none."""
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return Payload(value) if isinstance(value, dict) else None
