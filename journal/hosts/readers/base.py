"""What these readers share."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from journal import limits
from journal.hosts.events import Event, Prompt, Title
from journal.hosts.payload import Payload, text_of
from journal.hosts.transcript import TranscriptReader, parsed
from journal.hosts.user_text import PICTURE
from journal.util import jsonio, times
from journal.util.files import open_binary
from journal.util.refs import fingerprint

if TYPE_CHECKING:
    from journal.hosts.host import Host

_LAST_MILLISECOND = 1 << 47


class FileReader(TranscriptReader):
    """A reader that knows its file. A backfill gives it all entries whenever that has changed."""

    # Whether it is sure to read the conversation from its first turn, and so knows each turn's place.
    sees_start = True

    def __init__(self, host: "Host", path: str = "") -> None:
        super().__init__(host)
        self.path = path
        self.title = ""  # if it is known before the first prompt
        self._turns, self._last_prompt = 0, ""

    def move_to(self, at: int) -> None:
        self._timestamp = times.to_datetime(at).isoformat()

    def _date(self, time: object = None) -> None:
        """Take an entry's time, in ISO 8601 or in milliseconds. Without a later one, it comes just after the last.

        No two entries then share a time, which is how a step that was stored before is told from a repeat.
        """
        earlier = self.at
        if isinstance(time, str):
            self._timestamp = time
        elif at := as_time(time):
            self.move_to(at)
        if earlier and (self.at or 0) <= earlier:
            self.move_to(earlier + times.MILLISECOND)

    def _begin_turn(self, message: str, ident: str = "") -> Iterator[Event]:
        """Start a turn, if the message is the user's. Without an id, a backfill knows it by its words and place."""
        if text := self.host.user_text(message):
            yield from self._end_turn()
            # What follows the same words in the same position takes the place of what stood there before.
            place = f"{self._turns}:{fingerprint(self._last_prompt)}" if self.sees_start else ""
            self._turns, self._last_prompt = self._turns + 1, text
            yield Prompt(text, ident, place)
            # A host makes its title from the first request, so it must share that one's fate and privacy.
            title, self.title = self.title, ""
            is_quote = " ".join(message.split()).startswith(" ".join(title.rstrip(".…").split()))
            if not (is_quote or "<private>" in message.lower()):
                yield Title(title)


class StoreReader(FileReader):
    """Reads one conversation of a file that is told by its name: a database, a document or a log without a header.

    As `found_in` gives it, it has read no entry, but knows the conversation's id, folder and start.
    """

    # Its name, which stored journals rely on.
    format: str
    # The pattern of its files' paths, with forward slashes.
    pattern: str
    # Whether the entries are the lines of a file that only grows.
    is_log = False
    # Whether each turn has its own time. If not, it took place between `began` and `modified`.
    is_dated = True

    def __init__(self, host: "Host", path: str, conversation: str) -> None:
        super().__init__(host, path)
        self.conversation = jsonio.encodable(conversation)
        self.began = 0
        # These change whenever the conversation does. In a database they are its own, and the size is in entries.
        status = os.stat(path)
        self.size, self.modified = status.st_size, status.st_mtime_ns // 1000

    @classmethod
    def paths(cls) -> list[str]:
        """Return the files that are where the host keeps them."""
        raise NotImplementedError

    @classmethod
    def found_in(cls, path: str) -> Iterable[Self]:
        """Return a reader for each conversation in the file. Raises OSError if it cannot be read."""
        raise NotImplementedError

    def entries(self) -> Iterable[Payload]:
        """Return the conversation's entries, unless it `is_log`. Raises OSError."""
        raise NotImplementedError


def matching(folder: str, pattern: str) -> list[str]:
    """Return the files in a folder that match a glob."""
    return sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(folder), pattern))))


def listed(value: object) -> list[Any]:
    """Return a list, which may have been written as JSON within JSON. Anything else is an empty one."""
    if isinstance(value, str) and value.startswith("["):
        value = as_object(f'{{"": {value}}}').value("")
    return value if isinstance(value, list) else []


def objects(value: object) -> list[Payload]:
    """Return the objects in a list."""
    return [Payload(item) for item in listed(value) if isinstance(item, dict)]


def words_in(content: object) -> str:
    """Return what a message says, whose content is a text or a list of blocks."""
    blocks = objects(content) if isinstance(content, list) else []
    text = text_of([block.fields for block in blocks if block.text("type") == "text"] if blocks else content)
    return text if text.strip() else PICTURE * any(block.text("type") == "image" for block in blocks)


def as_object(value: object) -> Payload:
    """Return an object, which may have been written as JSON within JSON. Anything else is an empty one."""
    if isinstance(value, str | bytes):
        return parsed(value) or Payload({})
    return Payload(value if isinstance(value, dict) else {})


def as_status(value: object) -> int | None:
    return value if isinstance(value, int) and value.bit_length() <= 32 else None


def as_time(milliseconds: object) -> int:
    """Return the time, or 0 if it is none."""
    if isinstance(milliseconds, int | float) and 0 < milliseconds < _LAST_MILLISECOND:
        return int(milliseconds) * times.MILLISECOND
    return 0


def as_path(uri: object) -> str:
    """Return the path of a URI, which an editor may have taken apart, or ""."""
    from urllib.parse import unquote

    path = unquote(re.sub(r"^[\w-]+://[^/]*", "", uri)) if isinstance(uri, str) else as_object(uri).text("path")
    path = jsonio.encodable(path or as_object(uri).text("fsPath"))
    return re.sub(r"^/(?=\w:)", "", path)


def workspace_folder(storage: str) -> str:
    """Return the folder of the workspace that has this storage in VS Code or an editor made from it, or ""."""
    named = as_object(side_file(os.path.join(storage, "workspace.json")))
    if not (file := as_path(named.value("workspace"))):
        return as_path(named.value("folder"))
    # That file lists several folders, and may have comments.
    first = re.search(rb'"path"\s*:\s*"(?:[^"\\]|\\.)*"', side_file(file))
    folder = as_object(b"{%s}" % first[0]).text("path") if first else ""
    return os.path.normpath(os.path.join(os.path.dirname(file), folder))


def whole_file(path: str) -> bytes:
    with open_binary(path) as file:
        data = file.read(limits.REQUEST_BYTES + 1)
    if len(data) > limits.REQUEST_BYTES:
        raise OSError(0, f"it is one document, larger than the limit of {limits.REQUEST_BYTES >> 20} MiB")
    return data


def document(path: str) -> Payload:
    """Return the JSON object in a file. Raises OSError if it holds none."""
    if (found := parsed(whole_file(path))) is None:
        raise OSError(0, "its JSON is broken, or it is being written")
    return found


def side_file(path: str) -> bytes:
    """Return a file that only adds to a conversation, and so may be missing."""
    try:
        return whole_file(path) if os.path.isfile(path) else b""
    except (OSError, ValueError):
        return b""
