"""What the readers of hosts' transcripts share."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from journal.errors import InvalidArgument
from journal.hosts.events import Answer, Comment, Event, OneShot
from journal.hosts.payload import Payload
from journal.util import times

if TYPE_CHECKING:
    from journal.hosts.host import Host


class TranscriptReader:
    """Turns the entries of one transcript into events. It may start at any entry, and skips what it doesn't know.

    Its attributes describe the conversation as of the latest entry, as far as that is known.
    """

    # Every kind of entry that the host is known to write, of use or not. Without them, none counts as unknown.
    kinds: frozenset[str] = frozenset()

    def __init__(self, host: "Host") -> None:
        self.host = host
        self.conversation = ""  # the host's own id
        self.folder = ""
        self.branch = ""
        self.url = self.commit = ""  # of the repository, at the start
        self.is_one_shot: OneShot = False
        self.is_subagent = False
        self._timestamp = ""
        # The agent's latest text, which is its answer if the turn ends here, and whether it has called a tool since.
        self._said = ""
        self._went_on = False
        self._said_at = ""
        self._is_aside = False  # another hook has made the agent go on
        self._calls: dict[str, tuple[str, Any]] = {}  # the tools still to answer and their input, by the call's id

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

    @property
    def is_midway(self) -> bool:
        """True if a reader that began at the next entry would miss something."""
        return self.holds_prompt or bool(self._calls or (self._said and not self._went_on))

    def may_matter(self, line: bytes) -> bool:
        """False for a line that is sure to give no event, and so need not be parsed."""
        return True

    def kind_of(self, entry: Payload) -> str:
        return entry.text("type")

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

    def _say(self, text: str) -> Iterator[Event]:
        """Take the agent's latest text. An earlier one that it does not continue was a remark."""
        if text.strip():
            if not text.strip().startswith(self._said.strip()):
                yield from self._go_on()
            self._said, self._went_on, self._said_at = text, False, self._timestamp

    def _go_on(self) -> Iterator[Event]:
        """Note that the agent works on, which makes its latest text a remark."""
        went_on, self._went_on = self._went_on, True
        if self._said and not went_on:
            yield from self._when_said(Comment("remark", self._said))

    def _end_turn(self) -> Iterator[Event]:
        said, self._said = self._said, ""
        if said:
            yield from self._when_said(Answer(said, self._is_aside))

    def _when_said(self, event: Event) -> Iterator[Event]:
        # What ends the turn may be a prompt that comes days later.
        latest, self._timestamp = self._timestamp, self._said_at
        yield event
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
