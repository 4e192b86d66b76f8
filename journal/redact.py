"""Takes credentials out of text before it is stored."""

import re

_ASSIGNED = re.compile(r"(?i)(password=)(?!\[REDACTED)\S+")


def redact(text: str) -> tuple[str, int]:
    """The text without its credentials, and how many there were."""
    return _ASSIGNED.subn(r"\1[REDACTED]", text) if "=" in text else (text, 0)
