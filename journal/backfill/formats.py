"""Tries the readers on each host's latest transcripts, which are the first to show a new format."""

import os
from collections import deque
from collections.abc import Container
from contextlib import suppress

from journal.backfill import transcript_files
from journal.backfill.coverage import Gaps
from journal.backfill.transcript_files import READ_ERRORS, Stream
from journal.util import jsonio

_LATEST = 5
_MAX_BYTES = 50 << 20
# A shorter file may be a conversation that never began.
_MANY_ENTRIES = 10


def check(now: int) -> list[str]:
    """Return a warning for each way in which the latest transcripts are not understood. It stores nothing."""
    gaps, paths = Gaps(), transcript_files.in_default_places()
    known: set[str] = set()
    for path in (path for each in paths.values() for path in _latest(each)):
        with suppress(*READ_ERRORS):  # a backfill names those
            found = sorted(transcript_files.recognise(path), key=lambda one: one.state()["modified"])
            known.update(one.path for one in found)
            for transcript in found[-_LATEST:]:
                if transcript.size <= _MAX_BYTES and not transcript.head.is_subagent:
                    stream = Stream(transcript, 0, 0, lambda _: None)
                    deque(stream.events(now), maxlen=0)
                    gaps.add(transcript.host.name, path, stream.coverage.gaps(is_whole=True))
    return unrecognised(paths, known) + gaps.warnings()


def unrecognised(paths: dict[str, list[str]], known: Container[str]) -> list[str]:
    """Return a warning for each host whose latest files are mostly logs in which no reader finds a conversation."""
    warnings = []
    for host, latest in zip(paths, map(_latest, paths.values()), strict=True):
        odd = [path for path in latest if path not in known and transcript_files.count_entries(path) >= _MANY_ENTRIES]
        if 2 * len(odd) >= len(latest) > 0:
            warnings.append(
                f"{host} may have changed its format: found no conversation in {len(odd)} of its latest files, such as "
                f"{jsonio.encodable(odd[-1])}; upgrade the journal and backfill again"
            )
    return warnings


def _latest(paths: list[str]) -> list[str]:
    modified = {}
    for path in paths:
        with suppress(OSError):
            modified[path] = os.path.getmtime(path)
    return sorted(modified, key=modified.__getitem__)[-_LATEST:]
