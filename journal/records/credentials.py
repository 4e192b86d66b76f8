"""Tells whether a record looks like it holds a credential."""

from collections.abc import Iterable
from contextlib import suppress

from journal.context import Context
from journal.errors import MissingExtra
from journal.records import bodies, model
from journal.records.model import Record
from journal.redact import redact
from journal.util import jsonio

# A secret that lies across two chunks is seen whole if it is no longer than this.
_OVERLAP = 4096


def in_stored(ctx: Context, version: Record) -> bool:
    """True if a stored version holds one. A text that cannot be read without an extra is passed over."""
    if version.automatic and version.details.get(model.AT_CAPTURE) == model.RULES_VERSION:
        return False
    with suppress(MissingExtra):
        return in_record(version, bodies.pieces(ctx.db, version))
    return False


def in_record(record: Record, pieces: Iterable[str]) -> bool:
    """True if the record's fields, or its text in these pieces, hold one."""
    record = model.unmasked(record)
    details = {key: value for key, value in record.details.items() if key not in ("body", "fingerprints", "git")}
    names = (record.name, record.session, record.namespace, record.author)
    labels = [*names, record.title, *record.tags, jsonio.compact(details) if details else None]
    if any(redact(label)[1] for label in labels if label):
        return True
    tail = ""
    for piece in pieces:
        if redact(tail + piece)[1]:
            return True
        tail = piece[-_OVERLAP:]
    return False
