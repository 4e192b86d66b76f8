"""Names, calls and counts, as the digest writes them."""

from journal.text.quotes import NAME, as_json, quoted, visible


def word(text: str) -> str:
    """A plain word as it is, and anything else quoted."""
    return text if len(text) <= NAME and text.isascii() and text.replace("-", "_").isidentifier() else quoted(text)


def call(tool: str, **arguments: str | None) -> str:
    """A call that can be made exactly as it is written."""
    given = {name: value for name, value in arguments.items() if value is not None}
    printable = all(value.isprintable() and visible(value) == value for value in given.values())
    return f"{tool} {as_json(given, ascii_only=not printable)}"
