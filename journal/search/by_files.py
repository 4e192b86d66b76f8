"""A search that keeps to the records about some files."""

import json
from collections.abc import Sequence

from journal.context import Context
from journal.errors import InvalidArgument
from journal.records import about_files, citations
from journal.records.filters import Filter
from journal.search.engine import Found, Hit, search
from journal.search.speakers import Speaker
from journal.text import passages
from journal.text.code_references import without_line

# A query looks among this many of the newest records about the files.
_MAX_SEARCHED = 2000


def search_files(
    ctx: Context,
    text: str,
    files: Sequence[str],
    filter_: Filter,
    limit: int,
    *,
    history: bool = False,
    speaker: Speaker | None = None,
) -> Found:
    """Return the best matches among the records about the files, or with no text the newest of them."""
    if not all(path.strip() for path in files):
        raise InvalidArgument("'files' has an empty path")
    subjects = [about_files.Subject(ctx, citations.relative(ctx, without_line(path))) for path in files]
    if text.strip():
        ids = [record.id for record in about_files.newest_about(subjects, filter_, _MAX_SEARCHED)]
        among = filter_.where("records.id IN (SELECT value FROM json_each(?))", json.dumps(ids))
        return (
            search(ctx, text, among, limit, history=history, broad=True, speaker=speaker) if ids else Found([], {}, {})
        )
    if not history:
        filter_ = filter_.where("coalesce(status, '') NOT IN ('archived', 'superseded')")
    records = about_files.newest_about(subjects, filter_, limit)
    return Found([Hit(record, 1.0, 1.0, 0, passages.SIZE) for record in records], {}, {})
