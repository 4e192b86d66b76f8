"""Tells a person who has purged records whether the remote still has their text."""

import os
import re
from collections.abc import Sequence

from journal.context import Context
from journal.errors import Fault
from journal.git.mirror import Mirror
from journal.records import remote
from journal.sync import background
from journal.text.display import first_few

_MAX_NAMED = 5
_RECORD_LINE = re.compile(rb'(?m)^\{"kind":"(?!tombstone")\w+","ref":"([\w-]+)"')
_AFRESH = (
    "To be rid of it, start the remote afresh: run `journal sync` here and then on every other machine, replace the "
    'repository with an empty one, and sync each machine again (see "Purged text stays in git" in docs/sync.md)'
)


def warnings(ctx: Context, refs: Sequence[str]) -> list[str]:
    """Return a warning if any of the records was sent to a remote, or may have been."""
    with ctx.db.read():
        stored = remote.stored(ctx)
    if not (stored or os.path.isdir(background.folder_of(ctx))):
        return []
    in_remote = _refs_in(ctx, stored) if stored else None
    if in_remote is None:
        return [f"if it was ever synced, the purged text is still in the remote. {_AFRESH}"]
    sent = [ref for ref in refs if ref in in_remote]
    what = f"{first_few(sent, _MAX_NAMED)} {'was' if len(sent) == 1 else 'were'} sent to the remote"
    return [f"{what}, where git keeps the text. {_AFRESH}"] if sent else []


def _refs_in(ctx: Context, stored: remote.Remote) -> set[str] | None:
    """Return the refs of the records in the local copy of the remote, or None if there is none to tell."""
    if stored.taken is None:
        return set() if stored.succeeded and not stored.pushed else None
    mirror = Mirror(background.folder_of(ctx), stored.url, interactive=False)
    try:
        return {ref.decode() for text in mirror.read(mirror.files(stored.taken)) for ref in _RECORD_LINE.findall(text)}
    except (Fault, OSError):
        return None
