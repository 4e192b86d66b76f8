"""What whimsicality-db and its predecessor have in common."""

from typing import Any

from journal import limits
from journal.errors import InvalidArgument
from journal.importers.drafts import Draft, Fields, record
from journal.records import model
from journal.storage import compression

# One for both, so that a record that moved from the predecessor to the database is still the same record.
FAMILY = "whimsicality"
MAX_BYTES = limits.DOCUMENT_BYTES
# Where the two keep their files, seen from a store's own folder or from ~/.whimsicality.
_FOLDERS = ("db-storage/", "", "mcp-aux/", "storage/", "storage/mcp-aux/", "kernel-storage/", "kernel-storage/mcp-aux/")


def patterns_for(*file_names: str) -> tuple[str, ...]:
    """Return each place where files of these names may lie."""
    return tuple(folder + name for folder in _FOLDERS for name in file_names)


def times_of(row: Fields) -> dict[str, Any]:
    return {"created": row.time("created_at", "createdAt"), "updated": row.time("updated_at", "updatedAt")}


def fact(row: Fields, namespace: str, key: str) -> Draft:
    """Return the draft of a memory key or a snippet. A description becomes the title, and a language a tag."""
    language = row.text("language")
    drafted = record(
        "fact",
        namespace=namespace or model.DEFAULT_NAMESPACE,
        name=key,
        text=row.required("value", "code"),
        title=row.text("description"),
        tags=(language,) if language else (),
        **times_of(row),
    )
    return Draft(row, (FAMILY, drafted.namespace, key, drafted.created), drafted)


def document(row: Fields, collection: str, name: str, **fields: Any) -> Draft:
    """Return the draft of a document, which its collection, name and time identify."""
    drafted = record("document", name=name, **fields, **times_of(row))
    return Draft(row, (FAMILY, collection, name, drafted.created), drafted)


def doc(row: Fields, name: str) -> Draft:
    """Return the draft of a row of the `docs` collection."""
    text, details = row.required("value", "text"), {"source": row.text("language")}
    return document(row, "docs", name, text=text, title=row.text("description"), details=details)


def cached(row: Fields, name: str, data: bytes, tags: tuple[str, ...]) -> Draft:
    """Return the draft of a cache chunk, whose data is compressed with brotli."""
    topic = row.text("topic")
    title = row.text("summary") or topic
    details = {"topic": None if topic == title else topic}
    drafted = document(row, "cache", name, text=unpack(row, data), title=title, tags=tags, details=details)
    return drafted._replace(compress=True)


def unpack(row: Fields, data: bytes) -> str:
    """Return the text in a row's brotli data."""
    try:
        return row.as_text(compression.unpack_brotli(data, MAX_BYTES))
    except ValueError as error:
        raise InvalidArgument(str(error)) from None
