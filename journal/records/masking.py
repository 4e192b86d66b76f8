"""Masks credentials in records as they are loaded, so that nothing that shows a record has to.

Text is stored as given by the stand-in tools, by a merge, and by earlier releases. Each masked string remembers what
is stored, and `model.unmasked` puts that back wherever a record is written, indexed or exported.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from journal.context import Context
from journal.records.model import RULES_VERSION, MaskedText, Record, map_texts
from journal.util.refs import fingerprint

_SHORT = 4000  # characters
_is_as_given = ContextVar("is_as_given", default=False)


@contextmanager
def as_given() -> Iterator[None]:
    """Make this thread load and import text unmasked: for a stand-in tool, or for work that shows none of it."""
    token = _is_as_given.set(True)
    try:
        yield
    finally:
        _is_as_given.reset(token)


def is_on(ctx: Context) -> bool:
    return ctx.settings.redact and not _is_as_given.get()


def shown(ctx: Context, record: Record) -> Record:
    """Return a stored record as it may be shown. Captured ones come in bulk, and most need no second look."""
    if record.is_shown_as_stored or not is_on(ctx):
        return record
    return masked(record._replace(text=""))._replace(text=record.text) if was_masked(record) else masked(record)


def mark_of(document: Record) -> str | None:
    """Return what a document notes once its text is masked, if it is so long that masking each read would be slow."""
    name = document.body or (len(document.text) > _SHORT and fingerprint(document.text))
    return f"{RULES_VERSION} {name}" if name else None


def was_masked(record: Record) -> bool:
    """True for a document whose very text was masked by these rules before it was stored."""
    return isinstance(mark := record.details.get("masked"), str) and mark == mark_of(record)


def masked(record: Record) -> Record:
    """Return the record with its credentials masked, or the very same if it has none."""
    from journal.redact import redact  # many hooks load no written record

    def mask(text: str, label: str = "") -> str:
        if text is record.conversation:  # an id may look like a key
            return text
        cleaned, count = redact(label + text)
        return MaskedText(cleaned[len(label) :], text) if count and cleaned.startswith(label) else text

    result = map_texts(record, mask)
    # A key such as "db_password" may be all that shows its one word to be a credential.
    if record.kind == "fact" and result.text is record.text and len(record.text.split(None, 1)) == 1:
        text = mask(record.text, f"{result.name}: ")
        return result if text is record.text else result._replace(text=text)
    return result


def for_storing(record: Record) -> Record:
    """Return the record with its credentials taken out for good, or the very same if it has none."""

    def plain(text: Any) -> str:
        return str.__str__(text) if isinstance(text, MaskedText) else text

    return map_texts(masked(record), plain)
