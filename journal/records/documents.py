"""Documents: text of any size under a name."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from journal import limits, settings
from journal.context import Context
from journal.errors import InvalidArgument, NotFound, TooLarge, short_repr
from journal.records import citations, masking, model, store
from journal.records.details import DocumentDetails
from journal.records.model import Record
from journal.storage import compression
from journal.util import files

_MAX_FILE_BYTES = limits.DOCUMENT_BYTES + 3  # and a byte-order mark


class Body(NamedTuple):
    """A document's text in the form in which it is stored. Making one is slow, so it needs no transaction."""

    text: str
    details: DocumentDetails
    packed: compression.Packed | None


def prepare(text: str, compress: bool | None = None) -> Body:
    """Return a text in the form in which it is stored.

    `compress` forces or forbids compression; by default a text is compressed when it fills more than a chunk.
    """
    limits.check("the document", len(text), limits.DOCUMENT)
    if len(text) <= compression.CHUNK and not compress:
        return Body(text, {}, None)
    packed = compression.pack(text, compress=compress is not False)
    details: DocumentDetails = {"body": packed.body, "size": len(text), "bytes": packed.byte_size}
    return Body("", {**details, "uncompressed": True} if compress is False else details, packed)


def is_compressed(document: Record) -> bool:
    return document.body is not None and "uncompressed" not in document.document_details


def save(
    ctx: Context,
    name: str,
    body: Body,
    *,
    title: str | None = None,
    tags: Sequence[str] | None = None,
    source: str | None = None,
    any_project: bool = False,
    path: str | None = None,
    is_masked: bool = False,
) -> Record:
    """Create the document or replace its text. A title, tags or source that is None stays as it was.

    `path` is the file that the text came from. If that is in the project, the document can tell when it has changed.
    """
    draft = Record("document", ctx.project, ctx.project, name=name)
    existing = store.find_namesake(ctx, draft, any_project=any_project)
    base = existing or draft
    states = citations.cite(ctx, [_real_path(ctx, path)], "").get("fingerprints") if path else None
    noted = {**dict.fromkeys(("body", "size", "bytes", "uncompressed")), **body.details, "fingerprints": states}
    details = model.with_details(base, **noted, **({} if source is None else {"source": source or None}))
    changed = base._replace(
        text=body.text,
        title=base.title if title is None else title,
        tags=base.tags if tags is None else store.clean_tags(tags),
        details=details,
        forgotten=0,
    )
    mark = masking.mark_of(changed) if is_masked else None
    changed = changed._replace(details=model.with_details(changed, masked=mark))
    if existing is None:
        return store.create(ctx, changed, body.packed)
    if body.packed:
        compression.save(ctx.db, existing.id, body.packed)
    return existing if changed == existing else store.new_version(ctx, existing, changed)


def read_file(ctx: Context, path: str) -> bytes:
    """Return the content of a file that is to be saved."""
    real = _real_path(ctx, path)
    if ctx.confined and not ctx.checkout.contains(real):
        raise InvalidArgument(
            f"'path' must be inside the project folder {ctx.checkout.root}; {short_repr(path)} is not"
        )
    if ctx.confined and os.path.dirname(ctx.checkout.root) == ctx.checkout.root:
        raise InvalidArgument("'path' needs a project folder, and this server was started in none; pass 'text'")
    if not os.path.isfile(real):
        raise NotFound(f"'path' must name a file, and there is none at {short_repr(path)}")
    try:
        with files.open_binary(real) as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidArgument(f"cannot read {short_repr(path)}: {error.strerror}") from None
    if len(data) > _MAX_FILE_BYTES:
        raise TooLarge(f"{short_repr(path)} is past the document limit of {limits.DOCUMENT:,} characters")
    return data


def _real_path(ctx: Context, path: str) -> str:
    return os.path.realpath(settings.absolute_path(path, "'path'", ctx.base_of(path) if ctx.confined else ""))
