"""Names, calls and counts, as the digest writes them."""

import json

from journal.text.quotes import NAME, quoted


def word(text: str) -> str:
    """A plain word as it is, and anything else quoted."""
    return text if len(text) <= NAME and text.replace("-", "_").isidentifier() else quoted(text)


def call(tool: str, **arguments: str | None) -> str:
    """A call that can be made exactly as it is written."""
    given = {name: value for name, value in arguments.items() if value is not None}
    printable = all(value.isprintable() for value in given.values())
    return f"{tool} {json.dumps(given, ensure_ascii=not printable, separators=(',', ':'))}"
