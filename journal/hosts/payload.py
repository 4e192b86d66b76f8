"""The JSON that a host sends to a hook."""

import json
import re
import sys
from typing import Any, BinaryIO

from journal import limits
from journal.errors import BadRequest
from journal.util import jsonio


class Payload:
    """A host's event. Hosts add and change fields freely, so one that is missing or of another type is just empty."""

    def __init__(self, fields: jsonio.Json) -> None:
        self.fields = fields

    def value(self, key: str, *deeper: str) -> Any:
        """Return the value at a path of keys, or None."""
        found = self.fields.get(key)
        for inner in deeper:
            found = found.get(inner) if isinstance(found, dict) else None
        return found

    def text(self, key: str, *deeper: str) -> str:
        """Return the string at a path of keys, or ""."""
        found = self.value(key, *deeper) if deeper else self.fields.get(key)
        if not isinstance(found, str):
            return ""
        return found if found.isascii() else jsonio.encodable(found)

    def working_folder(self) -> str | None:
        """Return the folder in which the event happened, if the host names one."""
        roots = self.value("workspace_roots")
        for folder in (self.value("cwd"), roots[0] if isinstance(roots, list) and roots else None):
            if isinstance(folder, str) and folder and "\0" not in folder:
                # It may be the path of a URL, such as /c:/src.
                return re.sub(r"^/(?=\w:)", "", folder) if sys.platform == "win32" else folder
        return None


def read(source: BinaryIO) -> Payload:
    """Read one event. It is more lenient than a request, because a command's output may hold any bytes."""
    data = source.read(limits.REQUEST_BYTES + 1)
    limits.check("the event", len(data), limits.REQUEST_BYTES, "bytes")
    try:
        fields = json.loads(data.decode(jsonio.encoding_of(data), "replace"), strict=False)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise BadRequest("the event on stdin is not a JSON object")
    return Payload(fields)


def text_of(value: Any, between: str = "\n") -> str:
    """Return the text of a string, an object or a list of parts."""
    parts = value if isinstance(value, list) else [value]
    parts = [part.get("text") or part.get("message") if isinstance(part, dict) else part for part in parts]
    return jsonio.encodable(between.join(part for part in parts if part and isinstance(part, str)))
